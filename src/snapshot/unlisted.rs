//! What a new snapshot's source does not list is kept from the last one, since nothing shows that it is gone.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::kubectl::RESOURCES;
use super::surroundings;
use super::workloads::{self, identity};
use crate::extract::snapshot::format::{SnapshotFile, WorkloadEntry};
use crate::model::Str;

/// The resources, by kubectl's names for them, about which a source says nothing.
pub struct Unlisted(Vec<Str>);

/// How many objects of each kind were kept.
pub type Kept = BTreeMap<Str, usize>;

impl Unlisted {
    pub fn forbidden_in(snapshot: &SnapshotFile) -> Self {
        Self(snapshot.forbidden.clone())
    }

    /// A file does not say what was asked for, so only the kinds that it holds count as listed.
    pub fn all_but(kinds: &[Str]) -> Self {
        let mut resources = Vec::new();
        for (resource, _) in RESOURCES {
            if !kinds.iter().any(|kind| is_plural_of(resource, kind)) {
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
                *kept.entry(workload.kind.clone()).or_default() += 1;
            }
        }
        for object in &earlier.surroundings {
            let kind = object["kind"].as_str().unwrap_or_default();
            if self.has_kind(kind) {
                current.surroundings.push(object.clone());
                *kept.entry(kind.into()).or_default() += 1;
            }
        }
        if !kept.is_empty() {
            workloads::sort(&mut current.workloads);
            current.surroundings.sort_by_cached_key(surroundings::order);
        }
        kept
    }
}

fn is_plural_of(resource: &str, kind: &str) -> bool {
    matches!(
        resource.strip_prefix(&kind.to_ascii_lowercase()),
        Some("s" | "es")
    )
}
