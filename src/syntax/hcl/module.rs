//! Terraform modules: those in the repository, those that `terraform init` has fetched, and outlines of well-known ones.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use hcl_edit::structure::Block;
use hcl_edit::template::Template;
use itertools::Itertools;
use rayon::prelude::*;
use regex::Regex;

use super::file::HclFile;
use super::installed::{self, Installed};
use crate::discover::Files;
use crate::model::{Memo, SourceFile, Str, Unknown, paths, pattern};
use crate::syntax::yaml::ParsedStrings;

static LOCAL_SOURCE: LazyLock<Regex> = LazyLock::new(|| pattern(r#"source\s*=\s*"(\.\.?(?:/[^"]*)?)""#));

pub struct Module {
    pub folder: PathBuf,
    files: Vec<HclFile>,
    unread: Vec<Unknown>,
    pub(super) installed: Vec<Installed>,
    pub(super) is_outline: bool,
}

impl Module {
    /// Our own short account of a remote module. `rules/terraform-modules.yaml` says how its language differs.
    pub fn outline(code: &str) -> Self {
        let files = vec![HclFile::new(SourceFile::named("outline", code))];
        Self { folder: PathBuf::new(), files, unread: Vec::new(), installed: Vec::new(), is_outline: true }
    }

    fn load(files: &Files, folder: &Path) -> Self {
        let listed = files.files_in(folder);
        let is_code = |path: &&PathBuf| {
            let name = paths::file_name(path);
            // OpenTofu reads `x.tofu` in place of `x.tf`.
            let replacement = || path.with_file_name(name.replace(".tf", ".tofu"));
            let stem = name.trim_end_matches(".json");
            stem.ends_with(".tofu") || stem.ends_with(".tf") && !listed.contains(&replacement())
        };
        let (code, unread) = listed.iter().filter(is_code).map(|path| HclFile::code(files, path)).partition_result();
        Self {
            folder: folder.to_owned(),
            files: code,
            unread,
            installed: installed::list(files, folder),
            is_outline: false,
        }
    }

    pub fn has_blocks(&self, kind: &str) -> bool {
        self.files.iter().any(|file| file.may_have(kind))
    }

    pub fn is_installed(&self) -> bool {
        installed::is_installed(&self.folder)
    }

    pub fn sources(&self) -> impl Iterator<Item = &Arc<SourceFile>> {
        self.files.iter().map(|file| &file.source)
    }

    /// The top-level blocks of one type, in the files whose text passes `worth_parsing`.
    pub(super) fn blocks<'a>(
        &'a self,
        kind: &str,
        worth_parsing: impl Fn(&str) -> bool,
    ) -> Vec<(&'a HclFile, &'a Block)> {
        let files = self.files.iter().filter(|file| {
            file.may_have(kind)
                && (self.is_outline
                    || file.parsed().is_some_and(|body| body.is_ok() && kind != "resource")
                    || worth_parsing(&file.source.text))
        });
        let bodies = files.filter_map(|file| Some((file, file.body().ok()?)));
        let blocks = bodies.flat_map(|(file, body)| body.blocks().map(move |block| (file, block)));
        blocks.filter(|(_, block)| block.has_ident(kind)).collect()
    }

    pub(super) fn block(&self, kind: &str, labels: &[&str]) -> Option<(&HclFile, &Block)> {
        let candidates = self.blocks(kind, |text| labels.iter().all(|label| text.contains(label)));
        candidates.into_iter().find(|(_, block)| block.has_exact_labels(labels))
    }

    /// The folder that a `module` block calls, if it is a local one.
    pub(super) fn callee(&self, call: &Block) -> Option<PathBuf> {
        let source = call.body.get_attribute("source")?.value.as_str()?;
        source.starts_with('.').then(|| paths::join(&self.folder, source))
    }

    pub fn callees(&self) -> Vec<PathBuf> {
        let calls = self.blocks("module", |text| LOCAL_SOURCE.is_match(text));
        calls.into_iter().filter_map(|(_, call)| self.callee(call)).collect()
    }

    /// As [`Module::callees`], but without parsing, so a comment may add some. The installed modules are among them.
    pub fn likely_callees(&self) -> impl Iterator<Item = PathBuf> {
        let sources = self.sources().flat_map(|source| LOCAL_SOURCE.captures_iter(&source.text));
        let local = sources.filter_map(|found| Some(paths::join(&self.folder, found.get(1)?.as_str())));
        local.chain(self.installed.iter().map(|installed| installed.dir.clone()))
    }

    /// The files that could not be read, and those that were needed and did not parse.
    pub fn problems(&self) -> Vec<Unknown> {
        let broken = |file: &HclFile| file.parsed()?.err().cloned();
        self.files.iter().filter_map(broken).chain(self.unread.iter().cloned()).collect()
    }
}

/// What the caller knows of modules and providers.
#[derive(Clone, Copy)]
pub struct Catalogue {
    /// The outline for a module's source.
    pub outline: fn(&str) -> Option<&'static Module>,
    /// The arguments that [`super::Run::referenced`] gives for a resource's id.
    pub linked: &'static [&'static str],
}

pub struct Workspace<'a> {
    pub(super) catalogue: Catalogue,
    pub files: &'a Files,
    pub modules: BTreeMap<PathBuf, Module>,
    pub(super) shared: Shared,
}

/// The names that match, and how many were tried.
pub(super) type Fileset = (Vec<Str>, usize);

/// A root is evaluated once for each variable file, and most of what it reads is the same each time.
#[derive(Default)]
pub(super) struct Shared {
    variable_files: Memo<OsString, Result<Arc<HclFile>, Unknown>>,
    pub texts: Memo<OsString, Option<Arc<SourceFile>>>,
    pub templates: Memo<OsString, Option<Arc<Template>>>,
    /// By folder and pattern.
    pub filesets: Memo<(OsString, Str), Option<Fileset>>,
    pub strings: ParsedStrings,
}

impl<'a> Workspace<'a> {
    /// Reads the modules in `folders`, and the local ones that they call.
    pub fn load(files: &'a Files, mut folders: BTreeSet<PathBuf>, catalogue: Catalogue) -> Self {
        let mut modules = BTreeMap::new();
        while !folders.is_empty() {
            let loaded: Vec<_> = folders.par_iter().map(|folder| Module::load(files, folder)).collect();
            folders = loaded.iter().flat_map(Module::likely_callees).collect();
            modules.extend(loaded.into_iter().map(|module| (module.folder.clone(), module)));
            folders.retain(|folder| !modules.contains_key(folder) && files.is_folder(folder));
        }
        Self { catalogue, files, modules, shared: Shared::default() }
    }

    /// Frees the syntax trees on another thread, since nothing need wait for that.
    pub fn discard(self) {
        let trees = (self.modules, self.shared);
        rayon::spawn(move || drop(trees));
    }

    pub(super) fn variable_file(&self, path: &Path) -> Result<Arc<HclFile>, Unknown> {
        self.shared.variable_files.get(path.into(), || HclFile::variables(self.files, path).map(Arc::new))
    }
}
