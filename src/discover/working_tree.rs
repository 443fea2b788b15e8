//! The files on disk, within the repository and the paths that the user named.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::file_system::{FileSystem, OpenFile};
use super::git::{self, Index};
use super::listing::EntryKind;
use super::walk::Walker;
use super::{Globs, Listing};
use crate::model::{Memo, ReadError, paths};

/// The number of a device, and the number of a file on it.
type Inode = (u64, u64);

pub struct WorkingTree {
    root: PathBuf,
    real_root: PathBuf,
    /// The paths from the command line, with links resolved. They may lie outside the root.
    named: FxHashSet<PathBuf>,
    real_folders: Memo<PathBuf, Option<PathBuf>>,
    /// For a file with hard links, the name by which it was first asked for.
    first_names: Memo<Inode, PathBuf>,
    walker: Walker,
}

impl WorkingTree {
    pub fn new(root: &Path) -> Self {
        Self {
            root: root.to_owned(),
            real_root: root.canonicalize().unwrap_or(root.to_owned()),
            named: FxHashSet::default(),
            real_folders: Memo::default(),
            first_names: Memo::default(),
            walker: Walker::new(root),
        }
    }

    /// Lets a path be read even if it lies outside the repository.
    pub fn allow(&mut self, path: &Path) -> io::Result<()> {
        self.named.insert(path.canonicalize()?);
        Ok(())
    }

    pub fn index(&self) -> Result<&Index, git::Error> {
        self.walker.index()
    }

    /// Whether a file lies in a nested clone or worktree that the user did not name.
    pub fn is_in_separate_repository(&self, file: &Path) -> bool {
        for path in self.real_path(file).ancestors() {
            if let Ok(real_path) = path.canonicalize()
                && (real_path == self.real_root || self.named.contains(&real_path))
            {
                return false;
            }
            if self.walker.is_separate_repository(path) {
                return true;
            }
        }
        false
    }

    fn is_allowed(&self, real_path: &Path) -> bool {
        real_path.starts_with(&self.real_root)
            || real_path.ancestors().any(|path| self.named.contains(path))
    }

    /// Resolves links. `canonicalize` makes a system call for each folder on the way, so the answer
    /// builds on the remembered answer for the parent wherever it can.
    fn resolve(&self, path: &Path, is_link: bool) -> Option<PathBuf> {
        match (path.parent(), path.file_name()) {
            (Some(folder), Some(name)) if !is_link && path != self.root => {
                Some(self.real_folder(folder)?.join(name))
            }
            _ => path.canonicalize().ok(),
        }
    }

    fn real_folder(&self, folder: &Path) -> Option<PathBuf> {
        self.real_folders
            .get(folder, || self.resolve(folder, folder.is_symlink()))
    }
}

impl FileSystem for WorkingTree {
    fn kind(&self, path: &Path) -> Result<EntryKind, ReadError> {
        let mut metadata = path.symlink_metadata()?;
        let is_link = metadata.is_symlink();
        if is_link {
            metadata = path.metadata()?;
        }
        let real_path = self.resolve(path, is_link).ok_or(ReadError::Missing)?;
        if !self.is_allowed(&real_path) {
            Err(ReadError::Outside)
        } else if metadata.is_dir() {
            Ok(EntryKind::Folder)
        } else if metadata.is_file() {
            Ok(EntryKind::File)
        } else {
            Err(ReadError::Special)
        }
    }

    fn real_path(&self, path: &Path) -> PathBuf {
        let resolved = self.resolve(path, path.is_symlink());
        let mut real_path = resolved.unwrap_or(path.to_owned());
        // The root may itself be reached through a link, and keeps the name that the user knows.
        if let Ok(relative) = real_path.strip_prefix(&self.real_root) {
            real_path = paths::join(&self.root, relative);
        }
        match hard_linked_inode(&real_path) {
            Some(inode) => self.first_names.get(&inode, || real_path),
            None => real_path,
        }
    }

    fn open(&self, path: &Path) -> Result<OpenFile, ReadError> {
        let file = File::open(path)?;
        Ok(OpenFile {
            size: file.metadata()?.len(),
            content: Box::new(file),
        })
    }

    fn children(&self, folder: &Path) -> Vec<PathBuf> {
        let Ok(entries) = folder.read_dir() else {
            return Vec::new();
        };
        entries.flatten().map(|entry| entry.path()).collect()
    }

    fn walk(&self, folder: &Path, exclude: &Globs) -> Listing {
        self.walker.walk(folder, exclude, self)
    }
}

#[cfg(unix)]
fn hard_linked_inode(path: &Path) -> Option<Inode> {
    use std::os::unix::fs::MetadataExt;
    let metadata = path.metadata().ok()?;
    let has_other_names = metadata.is_file() && metadata.nlink() > 1;
    has_other_names.then_some((metadata.dev(), metadata.ino()))
}

#[cfg(not(unix))]
fn hard_linked_inode(_: &Path) -> Option<Inode> {
    None
}
