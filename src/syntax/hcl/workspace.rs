//! All the Terraform modules of a repository, and the files that their evaluations share.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hcl_edit::template::Template;
use rayon::prelude::*;

use super::file::{HclFile, Origin};
use super::json::Contents;
use super::module::{self, Module};
use crate::discover::Files;
use crate::model::{Memo, SourceFile, Str, Unknown, paths};
use crate::syntax::yaml::ParsedStrings;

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
    pub(super) cache: FileCache,
}

/// The result of a call of `fileset`.
#[derive(Clone)]
pub(super) struct Fileset {
    pub names: Vec<Str>,
    /// How many files were compared with the pattern.
    pub searched: usize,
}

/// A root is evaluated once for each variable file, and reads mostly the same files each time.
#[derive(Default)]
pub(super) struct FileCache {
    variable_files: Memo<PathBuf, Result<Arc<HclFile>, Unknown>>,
    terragrunt_files: Memo<PathBuf, Arc<Module>>,
    pub texts: Memo<PathBuf, Option<Arc<SourceFile>>>,
    pub templates: Memo<PathBuf, Option<Arc<Template>>>,
    /// By folder and pattern.
    pub filesets: Memo<(PathBuf, Str), Option<Fileset>>,
    pub strings: ParsedStrings,
}

impl<'a> Workspace<'a> {
    /// Reads the modules that the `listed` files are in, and the local modules that those call.
    pub fn load(files: &'a Files, listed: &[&Path], catalogue: Catalogue) -> Self {
        let mut workspace = Self {
            catalogue,
            files,
            modules: BTreeMap::new(),
            cache: FileCache::default(),
        };
        workspace.add(
            listed
                .iter()
                .map(|path| paths::folder(path).into())
                .collect(),
        );
        workspace
    }

    /// Reads the modules in these folders, and the local modules that those call.
    pub fn add(&mut self, mut pending: BTreeSet<PathBuf>) {
        let (files, modules) = (self.files, &mut self.modules);
        pending.retain(|folder| !modules.contains_key(folder));
        while !pending.is_empty() {
            let loaded: Vec<_> = pending
                .par_iter()
                .map(|folder| Module::load(files, folder))
                .collect();
            pending.clear();
            for module in loaded {
                pending.extend(module.likely_callees());
                modules.insert(module.folder.clone(), module);
            }
            pending.retain(|folder| !modules.contains_key(folder) && files.is_folder(folder));
        }
    }

    /// The text of a module's file, unless it was translated from JSON.
    pub fn text_of(&self, path: &Path) -> Option<Arc<SourceFile>> {
        let files = &self.modules.get(paths::folder(path))?.files;
        let index =
            files.binary_search_by_key(&path.as_os_str(), |file| file.source.path.as_os_str());
        let file = files.get(index.ok()?)?;
        match file.origin() {
            Origin::Written => Some(Arc::clone(&file.source)),
            _ => None,
        }
    }

    /// Frees the syntax trees on another thread, since nothing need wait for that.
    pub fn discard(self) {
        let trees = (self.modules, self.cache);
        rayon::spawn(move || drop(trees));
    }

    pub(super) fn terragrunt_file(&self, path: &Path) -> Arc<Module> {
        let files = &self.cache.terragrunt_files;
        files.get(path, || Arc::new(Module::load_file(self.files, path)))
    }

    pub(super) fn variable_file(&self, path: &Path) -> Result<Arc<HclFile>, Unknown> {
        self.cache.variable_files.get(path, || {
            module::read(self.files, path, Contents::Variables).map(Arc::new)
        })
    }
}
