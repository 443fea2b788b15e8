//! Notes which files a piece of work reads, so that the language server can tell whether an edit
//! outdates its result.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::file_system::{FileSystem, OpenFile};
use super::listing::EntryKind;
use super::watcher::PathHash;
use super::{Changes, Globs, Listing};
use crate::model::{ReadError, locked};

/// What a result was made from.
#[derive(Clone, Default)]
pub struct Reads {
    opened: Vec<PathHash>,
    /// The result also depends on which files exist.
    depends_on_layout: bool,
}

impl Reads {
    pub fn are_outdated_by(&self, changes: &Changes) -> bool {
        if self.depends_on_layout && changes.has_moves {
            return true;
        }
        self.opened.iter().any(|&path| changes.has_edited(path))
    }
}

/// A file system that notes what is read through it.
pub struct Recorder {
    below: Arc<dyn FileSystem>,
    reads: Mutex<Reads>,
}

impl Recorder {
    pub(super) fn new(below: Arc<dyn FileSystem>) -> Self {
        Self {
            below,
            reads: Mutex::default(),
        }
    }

    pub fn take(&self) -> Reads {
        std::mem::take(&mut locked(&self.reads))
    }

    fn note_use_of_layout(&self) {
        locked(&self.reads).depends_on_layout = true;
    }
}

impl FileSystem for Recorder {
    fn kind(&self, path: &Path) -> Result<EntryKind, ReadError> {
        self.note_use_of_layout();
        self.below.kind(path)
    }

    fn real_path(&self, path: &Path) -> PathBuf {
        self.note_use_of_layout();
        self.below.real_path(path)
    }

    fn open(&self, path: &Path) -> Result<OpenFile, ReadError> {
        let real_path = self.below.real_path(path);
        if real_path != path {
            locked(&self.reads).opened.push(PathHash::of(path));
        }
        locked(&self.reads).opened.push(PathHash::of(&real_path));
        self.below.open(path)
    }

    fn children(&self, folder: &Path) -> Vec<PathBuf> {
        self.note_use_of_layout();
        self.below.children(folder)
    }

    fn walk(&self, folder: &Path, exclude: &Globs) -> Listing {
        self.note_use_of_layout();
        self.below.walk(folder, exclude)
    }
}
