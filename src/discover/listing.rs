//! What a walk yields: the files that taintlint can read, and the paths that it had to skip.

use std::cmp::Ordering;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::FileKind;
use crate::model::{Cause, ReadError, Skipped, paths};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntryKind {
    File,
    Folder,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Listed {
    pub path: PathBuf,
    pub kind: FileKind,
    /// The file was named on the command line, so it is read whatever it is called.
    pub named: bool,
}

impl Listed {
    pub(super) fn named(path: &Path) -> Self {
        let kind = match FileKind::of(path) {
            None | Some(FileKind::Prose) => FileKind::Unmarked,
            Some(kind) => kind,
        };
        Self {
            path: path.to_owned(),
            kind,
            named: true,
        }
    }

    /// Orders by the bytes of the path. Of two entries for a file, the named entry comes first.
    fn order(&self, other: &Self) -> Ordering {
        let by_path = self.path.as_os_str().cmp(other.path.as_os_str());
        by_path.then(other.named.cmp(&self.named))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Listing {
    pub files: Vec<Listed>,
    pub skipped: Vec<Skipped>,
}

impl Listing {
    /// Adds a regular file, unless its name shows that taintlint has no use for it.
    pub(super) fn add_file(&mut self, path: PathBuf) {
        if let Some(kind) = FileKind::of(&path) {
            self.files.push(Listed {
                path,
                kind,
                named: false,
            });
        }
    }

    /// Adds a path that may be a link, a pipe or a device. `target` is what it leads to.
    pub(super) fn add(&mut self, path: &Path, target: Result<EntryKind, ReadError>) {
        match target {
            Ok(EntryKind::File) => self.add_file(path.to_owned()),
            Ok(EntryKind::Folder) => self.skip(path, Cause::LinkedFolder),
            Err(error) if FileKind::of(path).is_some() => self.skip(path, error),
            Err(_) => {}
        }
    }

    pub(super) fn skip(&mut self, path: &Path, cause: impl Into<Cause>) {
        self.skipped.push(Skipped::new(path, cause.into()));
    }

    /// Keeps only the files and the skipped paths that pass the test.
    pub(super) fn retain(&mut self, mut keeps: impl FnMut(&Path) -> bool) {
        self.files.retain(|file| keeps(&file.path));
        self.skipped.retain(|skipped| keeps(&skipped.path));
    }

    pub fn merged(mut self, other: Self) -> Self {
        self.files.extend(other.files);
        self.skipped.extend(other.skipped);
        self
    }

    /// Sorts the files, and drops the repeats that come from paths which overlap.
    pub fn tidied(mut self) -> Self {
        self.files.par_sort_by(Listed::order);
        self.files
            .dedup_by(|later, earlier| later.path.as_os_str() == earlier.path.as_os_str());
        self
    }
}

/// Whether a folder of this name holds git's own data, or downloaded Terraform modules.
pub(super) fn is_tool_folder(name: &str) -> bool {
    matches!(name, ".git" | ".terraform" | ".terragrunt-cache")
}

/// Whether there is such a folder on the way from `start` down to `path`.
pub(super) fn is_in_tool_folder(path: &Path, start: &Path) -> bool {
    paths::parts(path.strip_prefix(start).unwrap_or(path)).any(is_tool_folder)
}
