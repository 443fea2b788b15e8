//! Lays text that is not on disk over another file system. The text is standard input, a fix that
//! is being tried, or an editor's buffer.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::file_system::{FileSystem, OpenFile};
use super::listing::{EntryKind, is_in_tool_folder};
use super::{Globs, Listing};
use crate::model::{ReadError, paths};

/// Paths, each with the bytes that stand in for what is on disk.
pub type UnsavedTexts = Vec<(PathBuf, Arc<[u8]>)>;

pub struct Overlay {
    below: Arc<dyn FileSystem>,
    /// The keys are real paths, so that a link shows the same text as its target.
    texts: BTreeMap<PathBuf, Arc<[u8]>>,
}

impl Overlay {
    pub fn new(below: Arc<dyn FileSystem>, unsaved: UnsavedTexts) -> Self {
        let mut texts = BTreeMap::new();
        for (path, text) in unsaved {
            texts.insert(below.real_path(&path), text);
        }
        Self { below, texts }
    }

    fn text(&self, path: &Path) -> Option<&Arc<[u8]>> {
        if let Some(text) = self.texts.get(path) {
            return Some(text);
        }
        self.texts.get(&self.below.real_path(path))
    }

    /// The files under a folder that have never been saved.
    fn new_files<'a>(&'a self, folder: &'a Path) -> Vec<&'a Path> {
        let mut new_files = Vec::new();
        for (path, _) in paths::under(&self.texts, folder) {
            if paths::file_name(path) != paths::STDIN && self.below.kind(path).is_err() {
                new_files.push(path.as_path());
            }
        }
        new_files
    }
}

impl FileSystem for Overlay {
    fn kind(&self, path: &Path) -> Result<EntryKind, ReadError> {
        match self.below.kind(path) {
            Err(_) if self.text(path).is_some() => Ok(EntryKind::File),
            Err(_) if !self.new_files(path).is_empty() => Ok(EntryKind::Folder),
            saved => saved,
        }
    }

    fn real_path(&self, path: &Path) -> PathBuf {
        self.below.real_path(path)
    }

    fn open(&self, path: &Path) -> Result<OpenFile, ReadError> {
        match self.text(path) {
            Some(text) => Ok(OpenFile::in_memory(Arc::clone(text))),
            None => self.below.open(path),
        }
    }

    fn children(&self, folder: &Path) -> Vec<PathBuf> {
        let mut children = self.below.children(folder);
        for path in self.new_files(folder) {
            children.extend(paths::child_towards(folder, path));
        }
        children
    }

    fn walk(&self, folder: &Path, exclude: &Globs) -> Listing {
        let new_files = self.new_files(folder);
        let is_new_folder = !new_files.is_empty() && self.below.kind(folder).is_err();
        let mut listing = if is_new_folder {
            Listing::default()
        } else {
            self.below.walk(folder, exclude)
        };
        for path in new_files {
            if !exclude.matches(path) && !is_in_tool_folder(path, folder) {
                listing.add_file(path.to_owned());
            }
        }
        listing
    }
}
