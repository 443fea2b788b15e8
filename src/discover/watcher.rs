//! Tells the language server what has changed on disk since it last looked.

use std::fs::Metadata;
use std::hash::BuildHasher;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::file_system::{FileSystem, OpenFile};
use super::listing::EntryKind;
use super::{Globs, Listing};
use crate::model::{ReadError, locked};

/// Stands for a path where all that were read must be compared after each edit. If two share a hash, a file is read
/// again without need.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct PathHash(u64);

impl PathHash {
    pub(super) fn of(path: &Path) -> Self {
        Self(FxBuildHasher.hash_one(path))
    }
}

#[derive(Default)]
pub struct Changes {
    /// The files whose text has changed, both as they were named and with links resolved.
    edited: FxHashSet<PathHash>,
    /// A file or folder has been added or removed.
    pub has_moves: bool,
}

impl Changes {
    pub fn note_edit(&mut self, path: &Path, real_path: &Path) {
        self.edited.insert(PathHash::of(path));
        self.edited.insert(PathHash::of(real_path));
    }

    pub(super) fn has_edited(&self, path: PathHash) -> bool {
        self.edited.contains(&path)
    }

    pub fn are_only_edits_to(&self, files: &[PathBuf]) -> bool {
        let files = files.iter().map(|file| PathHash::of(file)).collect();
        !self.has_moves && self.edited.is_subset(&files)
    }

    pub fn is_empty(&self) -> bool {
        self.edited.is_empty() && !self.has_moves
    }
}

/// The metadata that changes whenever a file is written, or a folder gains or loses an entry.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Stamp {
    is_file: bool,
    size: u64,
    modified: Option<SystemTime>,
    /// This moves on even when a program restores the modification time, or only changes the mode.
    status_changed: (i64, i64),
}

impl Stamp {
    fn of(path: &Path) -> Option<Self> {
        let metadata = path.metadata().ok()?;
        Some(Self {
            is_file: metadata.is_file(),
            size: metadata.len(),
            modified: metadata.modified().ok(),
            status_changed: status_change_time(&metadata),
        })
    }
}

fn is_file(stamp: Option<Stamp>) -> bool {
    matches!(stamp, Some(Stamp { is_file: true, .. }))
}

#[cfg(unix)]
fn status_change_time(metadata: &Metadata) -> (i64, i64) {
    use std::os::unix::fs::MetadataExt;
    (metadata.ctime(), metadata.ctime_nsec())
}

#[cfg(not(unix))]
fn status_change_time(_: &Metadata) -> (i64, i64) {
    (0, 0)
}

struct Walk {
    exclude: Globs,
    listing: Listing,
}

/// A file system that walks each folder once, and remembers the metadata that each path had when
/// it was first used.
pub struct Watcher {
    below: Arc<dyn FileSystem>,
    walks: Mutex<FxHashMap<PathBuf, Vec<Walk>>>,
    stamps: Mutex<FxHashMap<PathBuf, Option<Stamp>>>,
}

impl Watcher {
    pub(super) fn new(below: Arc<dyn FileSystem>) -> Self {
        Self {
            below,
            walks: Mutex::default(),
            stamps: Mutex::default(),
        }
    }

    /// Looks again at all that an earlier watcher has seen, and adds the differences to `changes`.
    pub fn take_over(&self, earlier: &Self, changes: &mut Changes) {
        let earlier_walks = std::mem::take(&mut *locked(&earlier.walks));
        for (folder, walks) in earlier_walks {
            for walk in walks {
                changes.has_moves |= self.walk(&folder, &walk.exclude) != walk.listing;
            }
        }
        let mut stamps = std::mem::take(&mut *locked(&earlier.stamps));
        for (path, stamp) in &mut stamps {
            let current = Stamp::of(path);
            if current != *stamp {
                changes.has_moves |= !is_file(*stamp) || !is_file(current);
                changes.note_edit(path, &self.below.real_path(path));
                *stamp = current;
            }
        }
        *locked(&self.stamps) = stamps;
    }

    fn remember(&self, path: &Path) {
        if !locked(&self.stamps).contains_key(path) {
            let stamp = Stamp::of(path);
            locked(&self.stamps).entry(path.to_owned()).or_insert(stamp);
        }
    }

    fn earlier_listing(&self, folder: &Path, exclude: &Globs) -> Option<Listing> {
        let walks = locked(&self.walks);
        let mut of_folder = walks.get(folder)?.iter();
        let walk = of_folder.find(|walk| walk.exclude == *exclude)?;
        Some(walk.listing.clone())
    }
}

impl FileSystem for Watcher {
    fn kind(&self, path: &Path) -> Result<EntryKind, ReadError> {
        self.remember(path);
        self.below.kind(path)
    }

    fn real_path(&self, path: &Path) -> PathBuf {
        self.below.real_path(path)
    }

    fn open(&self, path: &Path) -> Result<OpenFile, ReadError> {
        self.remember(path);
        self.below.open(path)
    }

    fn children(&self, folder: &Path) -> Vec<PathBuf> {
        self.remember(folder);
        self.below.children(folder)
    }

    fn walk(&self, folder: &Path, exclude: &Globs) -> Listing {
        if let Some(listing) = self.earlier_listing(folder, exclude) {
            return listing;
        }
        // The listing is sorted so that it can be compared with a later one.
        let mut listing = self.below.walk(folder, exclude).tidied();
        listing.skipped.sort();
        let walk = Walk {
            exclude: exclude.clone(),
            listing: listing.clone(),
        };
        let mut walks = locked(&self.walks);
        walks.entry(folder.to_owned()).or_default().push(walk);
        listing
    }
}
