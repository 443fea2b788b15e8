//! What a new snapshot's source does not list is kept from the last one, since nothing shows that it is gone.

use rustc_hash::FxHashSet;

use super::kubectl::RESOURCES;
use super::surroundings;
use super::workloads::{self, identity};
use crate::extract::snapshot::format::{SnapshotFile, WorkloadEntry};
use crate::model::Str;

/// The resources, by kubectl's names for them, about which a source says nothing.
pub struct Unlisted(Vec<Str>);

/// How many objects were kept.
#[derive(Default)]
pub struct Kept {
    pub workloads: usize,
    pub surroundings: usize,
}

impl Unlisted {
    pub fn of_cluster(snapshot: &SnapshotFile) -> Self {
        Self(snapshot.forbidden.clone())
    }

    /// A file or a checkout does not say what was asked for. With no workload at all, none were.
    pub fn of_file(snapshot: &SnapshotFile) -> Self {
        let mut resources = Vec::new();
        for (resource, _) in RESOURCES {
            let is_unlisted = if surroundings::kinds().any(|kind| is_plural_of(resource, kind)) {
                snapshot.surroundings.is_empty()
            } else {
                snapshot.workloads.is_empty()
            };
            if is_unlisted {
                resources.push(resource.into());
            }
        }
        Self(resources)
    }

    fn has_kind(&self, kind: &str) -> bool {
        self.0.iter().any(|resource| is_plural_of(resource, kind))
    }

    /// A workload shows in its pods and, unless an operator makes those, in its controller.
    pub fn hides(&self, workload: &WorkloadEntry) -> bool {
        let mut resources = RESOURCES.into_iter();
        let is_built_in = resources.any(|(resource, _)| is_plural_of(resource, &workload.kind));
        self.has_kind("Pod") && (self.has_kind(&workload.kind) || !is_built_in)
    }

    pub fn carry_over(&self, earlier: &SnapshotFile, current: &mut SnapshotFile) -> Kept {
        let mut kept = Kept::default();
        let listed: FxHashSet<_> = current.workloads.iter().map(identity).collect();
        for workload in &earlier.workloads {
            if self.hides(workload) && !listed.contains(&identity(workload)) {
                current.workloads.push(workload.clone());
                kept.workloads += 1;
            }
        }
        for object in &earlier.surroundings {
            if self.has_kind(object["kind"].as_str().unwrap_or_default()) {
                current.surroundings.push(object.clone());
                kept.surroundings += 1;
            }
        }
        if kept.workloads > 0 {
            workloads::sort(&mut current.workloads);
        }
        current.surroundings.sort_by_cached_key(surroundings::order);
        kept
    }
}

fn is_plural_of(resource: &str, kind: &str) -> bool {
    matches!(
        resource.strip_prefix(&kind.to_ascii_lowercase()),
        Some("s" | "es")
    )
}
