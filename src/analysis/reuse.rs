//! What the language server keeps from earlier runs. Builds are made anew each time.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Mutex;

use rustc_hash::FxHashSet;

use super::first_pass::FirstPassCache;
use super::results::ResultCache;
use super::versions::VersionCache;
use crate::clusters::ClusterCache;
use crate::discover::Changes;
use crate::extract::{FileUse, Inventory, snapshot};
use crate::model::{Finding, locked};
use crate::schedule::TargetCache;

#[derive(Default)]
pub struct Reuse {
    pub(super) first_pass: FirstPassCache,
    /// What each file gave after the builds, by its path and how they used it.
    pub(super) second_pass: ResultCache<(OsString, FileUse), Inventory>,
    pub(super) clusters: ClusterCache,
    pub(super) targets: TargetCache,
    /// The files that the last run parsed on behalf of others, as it does those with an Ansible play's variables.
    shared_files: Mutex<FxHashSet<PathBuf>>,
    pub(super) versions: VersionCache,
    pub(super) snapshots: ResultCache<OsString, Result<snapshot::Found, Box<Finding>>>,
}

impl Reuse {
    pub(super) fn note_shared_files(&self, files: Vec<PathBuf>) {
        *locked(&self.shared_files) = files.into_iter().collect();
    }

    pub fn forget(&mut self, changes: &Changes) {
        self.snapshots.forget(changes);
        let mut outdated = self.first_pass.forget(changes);
        let mut standing_alone = Vec::new();
        let mut is_shared = false;
        for ((path, file_use), inventory) in self.second_pass.forget(changes) {
            let path = PathBuf::from(path);
            is_shared |= file_use != FileUse::Whole || locked(&self.shared_files).contains(&path);
            standing_alone.push(path);
            outdated.push(inventory);
        }
        // Verdicts point at the lines of clusters and policies, so they are kept only if none can have moved.
        if is_shared
            || !changes.are_only_edits_to(&standing_alone)
            || !outdated.iter().all(Inventory::has_only_workloads)
        {
            self.targets = TargetCache::default();
        }
    }
}
