//! Parsed files, shared between the builds that refer to them.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::path_index::PathIndex;
use crate::discover::{Files, Globs};
use crate::model::{Cause, Memo, ReadError, SourceFile, Unknown};
use crate::syntax::Tree;
use crate::syntax::yaml::{self, Parsed, ParsedStrings, Relevance};

/// The kinds that a Flux or k3s object may refer to by name.
const REFERABLE: [&str; 8] = [
    "ConfigMap",
    "Secret",
    "SealedSecret",
    "GitRepository",
    "HelmRepository",
    "OCIRepository",
    "HelmChart",
    "HelmChartConfig",
];

type ByPath<T> = Memo<PathBuf, Result<Arc<T>, Unknown>>;

pub struct ParseCache<'a> {
    pub files: &'a Files,
    pub strings: ParsedStrings,
    pub relevance: &'a Relevance,
    reads_referable: AtomicBool,

    texts: ByPath<SourceFile>,
    objects: ByPath<Parsed>,
    whole: ByPath<Parsed>,
    listings: Memo<PathBuf, Arc<PathIndex>>,
}

impl<'a> ParseCache<'a> {
    pub fn new(files: &'a Files, relevance: &'a Relevance) -> Self {
        Self {
            files,
            strings: ParsedStrings::default(),
            relevance,
            reads_referable: AtomicBool::new(false),
            texts: Memo::default(),
            objects: Memo::default(),
            whole: Memo::default(),
            listings: Memo::default(),
        }
    }

    pub fn parsed_files(&self) -> Vec<PathBuf> {
        [self.objects.keys(), self.whole.keys()].concat()
    }

    /// Frees the trees on another thread, since nothing need wait for that.
    pub fn discard(self) {
        let memos = (self.texts, self.objects, self.whole);
        rayon::spawn(move || drop(memos));
    }

    pub fn matters(&self, document: &str) -> bool {
        self.relevance.matters(document)
    }

    pub fn is_referable(kind: &str) -> bool {
        Self::referable(kind).is_some()
    }

    pub fn referable(kind: &str) -> Option<&'static str> {
        REFERABLE.into_iter().find(|known| *known == kind)
    }

    /// ConfigMaps and the like are many and large, so builds parse them only once something may refer to them.
    pub fn read_referable(&self) {
        if !self.reads_referable.swap(true, Ordering::Relaxed) {
            self.objects.clear();
        }
    }

    pub fn reads_referable(&self) -> bool {
        self.reads_referable.load(Ordering::Relaxed)
    }

    /// Saves builds from reading a file again.
    pub fn remember(&self, file: &Arc<SourceFile>) {
        drop(self.texts.get(&file.path, || Ok(Arc::clone(file))));
    }

    pub fn text(&self, path: &Path) -> Result<Arc<SourceFile>, Unknown> {
        self.texts.get(path, || {
            self.files
                .read(path)
                .map_err(|why| Cause::from(why).in_file(path))
        })
    }

    /// The documents of a file that can matter to a build.
    pub fn objects(&self, path: &Path) -> Result<Arc<Parsed>, Unknown> {
        self.objects.get(path, || self.parse_objects(path))
    }

    fn parse_objects(&self, path: &Path) -> Result<Arc<Parsed>, Unknown> {
        let mut parsed = yaml::parse(&self.text(path)?, |text| {
            self.matters(text) || self.may_be_referred_to(text)
        });
        // A broken document counts by its words alone, whether or not the word filters are on.
        parsed.broken.retain(|broken| {
            let text = broken.document.text();
            self.relevance.looks_relevant(text) || self.may_be_referred_to(text)
        });
        Ok(Arc::new(parsed))
    }

    fn may_be_referred_to(&self, document: &str) -> bool {
        self.reads_referable()
            && yaml::top_level_field(document, "kind").is_some_and(Self::is_referable)
    }

    /// Every document of a file, all of which must parse.
    pub fn whole(&self, path: &Path) -> Result<Arc<Parsed>, Unknown> {
        self.whole.get(path, || {
            yaml::parse(&self.text(path)?, |_| true)
                .whole()
                .map(Arc::new)
        })
    }

    /// The files at or under a path. Many globs may start at one folder, which is walked only once.
    pub(super) fn files_under(&self, path: &Path) -> Arc<PathIndex> {
        self.listings.get(path, || {
            let files = self.files.list(path, &Globs::default()).files;
            Arc::new(PathIndex::new(files.into_iter().map(|file| file.path)))
        })
    }

    /// Whether there is such a file, even one that does not parse.
    pub fn has(&self, path: &Path) -> bool {
        match self.text(path) {
            Ok(_) => true,
            Err(unknown) => unknown.cause != ReadError::Missing.into() && self.files.is_file(path),
        }
    }

    /// The first document of a file, or `None` if the file is empty.
    pub fn first(&self, path: &Path) -> Result<Option<Tree>, Unknown> {
        match self.whole(path)?.documents.first() {
            Some(document) if document.branching => Err(Cause::Template.in_file(path)),
            document => Ok(document.map(|document| document.root.clone())),
        }
    }
}
