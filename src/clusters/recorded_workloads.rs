//! Finds the repository's workloads in the snapshots. A match shows which cluster a file goes to, and a recorded
//! workload with none is one that comes from elsewhere.

use std::collections::BTreeSet;
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::index::ClusterIndex;
use crate::model::{ClusterId, Object, Origin, RecordedWorkload, Snapshot, Workload};

/// A kind, a name, and the namespace if one is written.
type Key<'a> = (&'a str, &'a str, Option<&'a str>);

/// The origins of the repository's workloads, by their objects and by their Helm releases.
struct Declared<'a>(FxHashMap<Key<'a>, Vec<&'a Origin>>);

impl<'a> Declared<'a> {
    fn new(workloads: &'a [Arc<Workload>]) -> Self {
        let mut by_key = FxHashMap::<Key, Vec<&Origin>>::default();
        for workload in workloads {
            let object = &workload.object;
            let namespace = object.namespace.as_deref();
            let mut keys = vec![(object.kind.as_str(), object.name.as_str(), namespace)];
            if let Some(release) = &workload.origin.release {
                keys.push((Object::RELEASE, release, namespace));
            }
            for key in keys {
                by_key.entry(key).or_default().push(&workload.origin);
            }
        }
        Self(by_key)
    }

    /// For each workload of a snapshot, the origins that declare it.
    fn matches(&self, snapshot: &'a Snapshot) -> Vec<Vec<&'a Origin>> {
        let mut namespaces = FxHashMap::<_, BTreeSet<_>>::default();
        for object in snapshot.workloads.iter().flat_map(identities) {
            let with_name = namespaces.entry((&object.kind, &object.name)).or_default();
            with_name.insert(object.namespace());
        }
        let mut matches = Vec::new();
        for recorded in &snapshot.workloads {
            let mut origins = Vec::new();
            for object in identities(recorded) {
                origins.extend(self.origins(object, Some(object.namespace())));
                // What names no namespace may be applied to any, but it is not the namesake in each of several.
                let is_unique = namespaces[&(&object.kind, &object.name)].len() == 1;
                if is_unique || object.namespace() == "default" {
                    origins.extend(self.origins(object, None));
                }
            }
            matches.push(origins);
        }
        matches
    }

    fn origins(&self, object: &'a Object, namespace: Option<&'a str>) -> &[&'a Origin] {
        let key = (object.kind.as_str(), object.name.as_str(), namespace);
        self.0.get(&key).map_or(&[], Vec::as_slice)
    }
}

/// The objects by which a repository may declare a recorded workload.
fn identities(recorded: &RecordedWorkload) -> impl Iterator<Item = &Object> {
    let own = [&*recorded.workload.object].into_iter();
    own.chain(&recorded.owner).chain(&recorded.release)
}

impl ClusterIndex {
    /// Notes where the `declared` workloads were seen to run, and returns the workloads that are only recorded.
    pub fn match_workloads(&mut self, declared: &[Arc<Workload>]) -> Vec<Arc<Workload>> {
        let mut snapshots = Vec::new();
        for (id, located) in ClusterId::enumerate(&self.clusters) {
            snapshots.extend(located.snapshot.clone().map(|snapshot| (id, snapshot)));
        }
        if snapshots.is_empty() {
            return Vec::new();
        }
        let declared = Declared::new(declared);
        let matches = snapshots
            .iter()
            .map(|(_, snapshot)| declared.matches(snapshot))
            .collect_vec();
        let mut pairings_by_origin = FxHashMap::default();
        for ((id, _), origins_by_workload) in snapshots.iter().zip(&matches) {
            for origins in origins_by_workload {
                // Two overlays of one base both match, and only one of them can be what runs there.
                if origins.iter().map(|origin| &origin.home).all_equal()
                    && let Some(origin) = origins.first()
                {
                    let by_layout = pairings_by_origin
                        .entry(*origin)
                        .or_insert_with(|| self.pairings_by_layout(origin));
                    self.sightings.add(origin, by_layout, *id);
                }
            }
        }

        let mut clusters_by_origin = FxHashMap::default();
        let mut only_recorded = Vec::new();
        for ((id, snapshot), origins_by_workload) in snapshots.iter().zip(matches) {
            for (recorded, origins) in snapshot.workloads.iter().zip(origins_by_workload) {
                let is_declared = origins.into_iter().any(|origin| {
                    let clusters = clusters_by_origin.entry(origin);
                    clusters
                        .or_insert_with(|| self.clusters_of(origin))
                        .contains(id)
                });
                if !is_declared && !recorded.was_declared {
                    only_recorded.push(Arc::clone(&recorded.workload));
                }
            }
        }
        only_recorded
    }
}
