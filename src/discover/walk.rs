//! Walks the working tree as git does. `.gitignore` never hides a tracked file, and a repository
//! inside the repository is entered only if it is a submodule.

use std::fs::{DirEntry, FileType};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::file_system::FileSystem;
use super::git::{self, Index, Repository};
use super::ignore_files::IgnoreFiles;
use super::listing::{is_in_tool_folder, is_tool_folder};
use super::{FileKind, Globs, Listing};
use crate::model::{Cause, Memo, ReadError, Skipped, paths};

pub struct Walker {
    root: PathBuf,
    /// Builds list many small folders under the same ignore files, so each file is compiled once.
    gitignores: Memo<PathBuf, IgnoreFiles>,
    exclude_files: Memo<PathBuf, IgnoreFiles>,
    ignores_case: OnceLock<bool>,
    index: OnceLock<Result<Index, git::Error>>,
}

#[derive(Clone, Copy)]
struct Walk<'a> {
    start: &'a Path,
    exclude: &'a Globs,
    disk: &'a dyn FileSystem,
}

struct Entry {
    path: PathBuf,
    /// That of a link itself, not of what it leads to.
    file_type: FileType,
}

impl Entry {
    fn new(entry: DirEntry) -> io::Result<Self> {
        Ok(Self {
            path: entry.path(),
            file_type: entry.file_type()?,
        })
    }
}

impl Walker {
    pub fn new(root: &Path) -> Self {
        Self {
            root: root.to_owned(),
            gitignores: Memo::default(),
            exclude_files: Memo::default(),
            ignores_case: OnceLock::new(),
            index: OnceLock::new(),
        }
    }

    pub fn index(&self) -> Result<&Index, git::Error> {
        let index = self.index.get_or_init(|| Index::read(&self.root));
        index.as_ref().map_err(Clone::clone)
    }

    /// `disk` says what a link leads to, and whether that may be read.
    pub fn walk(&self, start: &Path, exclude: &Globs, disk: &dyn FileSystem) -> Listing {
        let walk = Walk {
            start,
            exclude,
            disk,
        };
        let (mut listing, index) = rayon::join(
            || self.unignored_files(walk, start, self.ignore_files_above(start)),
            || self.index(),
        );
        listing.skipped.extend(self.git_failure(start));
        // Without git, the ignore files are all that there is to go by.
        let Ok(index) = index else { return listing };
        for path in tracked_but_unlisted(index, start, &listing) {
            let is_wanted = !exclude.matches(path) && !is_in_tool_folder(path, start);
            if is_wanted && path.symlink_metadata().is_ok() {
                listing.add(path, disk.kind(path));
            }
        }
        listing.skipped.extend(index.absent_from(start, exclude));
        listing
    }

    /// Without the list of tracked files, those that `.gitignore` matches are missed.
    fn git_failure(&self, start: &Path) -> Option<Skipped> {
        let error = self.index().err()?;
        if !Repository::top(&self.root).exists() {
            return None;
        }
        Some(Skipped::new(start, Cause::GitFailed(error.to_string())))
    }

    /// Whether a folder is a clone or a linked worktree into which git does not look.
    pub fn is_separate_repository(&self, folder: &Path) -> bool {
        if folder == self.root || !git::is_nested_repository(folder) {
            return false;
        }
        match self.index() {
            Ok(index) => index.files_under(folder).is_empty(),
            Err(_) => true,
        }
    }

    /// Lists a folder, and then its subfolders side by side. `ignores` are the ignore files that it inherits.
    fn unignored_files(&self, walk: Walk, folder: &Path, mut ignores: IgnoreFiles) -> Listing {
        let mut listing = Listing::default();
        let entries = entries_of(folder, &mut listing);
        if has_entry(&entries, ".git") {
            if folder != walk.start && self.is_separate_repository(folder) {
                listing.skip(folder, Cause::NestedRepository);
                return listing;
            }
            self.enter_repository(folder, &mut ignores);
        }
        if has_entry(&entries, ".gitignore") {
            ignores.extend(self.gitignore(folder));
        }
        let mut subfolders = Vec::new();
        for entry in entries {
            let path = &entry.path;
            if !entry.file_type.is_dir() {
                if !walk.exclude.matches(path) && !ignores.hide(path, false) {
                    add_entry(&mut listing, entry, walk.disk);
                }
            } else if !is_tool_folder(paths::file_name(path))
                && !walk.exclude.matches_all_in(path)
                && !ignores.hide(path, true)
            {
                subfolders.push(entry.path);
            }
        }
        let below = subfolders
            .par_iter()
            .map(|subfolder| self.unignored_files(walk, subfolder, ignores.clone()))
            .reduce(Listing::default, Listing::merged);
        listing.merged(below)
    }

    /// The ignore files of an outer repository do not apply in a submodule.
    fn enter_repository(&self, top: &Path, ignores: &mut IgnoreFiles) {
        if top == self.root || git::is_repository(top) {
            let file = git::exclude_file(top);
            *ignores = self
                .exclude_files
                .get(top, || self.read_ignore_file(&file, top));
        }
    }

    fn gitignore(&self, folder: &Path) -> IgnoreFiles {
        let file = folder.join(".gitignore");
        // git does not follow a `.gitignore` that is a link.
        if file.is_symlink() || !file.exists() {
            return IgnoreFiles::default();
        }
        self.gitignores
            .get(folder, || self.read_ignore_file(&file, folder))
    }

    fn read_ignore_file(&self, file: &Path, folder: &Path) -> IgnoreFiles {
        let repository = Repository::top(&self.root);
        let ignores_case = *self.ignores_case.get_or_init(|| repository.ignores_case());
        IgnoreFiles::read(file, folder, ignores_case)
    }

    /// The ignore files that a folder inherits. If they hide the whole folder they do not count,
    /// because it was asked for by name.
    fn ignore_files_above(&self, folder: &Path) -> IgnoreFiles {
        if folder == self.root || !folder.starts_with(&self.root) {
            return IgnoreFiles::default();
        }
        let parent = paths::folder(folder);
        let mut inherited = self.ignore_files_above(parent);
        self.enter_repository(parent, &mut inherited);
        inherited.extend(self.gitignore(parent));
        if inherited.hide(folder, true) {
            return IgnoreFiles::default();
        }
        inherited
    }
}

/// What lies directly in a folder, by name. Whatever cannot be listed is noted as skipped.
fn entries_of(folder: &Path, listing: &mut Listing) -> Vec<Entry> {
    let found = match folder.read_dir() {
        Ok(found) => found,
        Err(error) => {
            listing.skip(folder, ReadError::from(error));
            return Vec::new();
        }
    };
    let mut entries = Vec::new();
    for entry in found {
        match entry.and_then(Entry::new) {
            Ok(entry) => entries.push(entry),
            Err(error) => listing.skip(folder, ReadError::from(error)),
        }
    }
    // The whole listing is sorted later, which is far quicker if it is nearly in order.
    entries.sort_unstable_by(|left, right| left.path.as_os_str().cmp(right.path.as_os_str()));
    entries
}

fn has_entry(entries: &[Entry], name: &str) -> bool {
    entries
        .iter()
        .any(|entry| paths::file_name(&entry.path) == name)
}

fn add_entry(listing: &mut Listing, entry: Entry, disk: &dyn FileSystem) {
    if entry.file_type.is_file() {
        listing.add_file(entry.path);
    } else {
        listing.add(&entry.path, disk.kind(&entry.path));
    }
}

/// The files under `start` that git tracks and taintlint can read, but that are not in the listing.
fn tracked_but_unlisted<'a>(index: &'a Index, start: &'a Path, listing: &Listing) -> Vec<&'a Path> {
    let mut listed = FxHashSet::default();
    listed.extend(listing.files.iter().map(|file| &file.path));
    listed.extend(listing.skipped.iter().map(|skipped| &skipped.path));
    let mut unlisted = Vec::new();
    for (path, _) in index.files_under(start) {
        if !listed.contains(path) && FileKind::of(path).is_some() {
            unlisted.push(path.as_path());
        }
    }
    unlisted
}
