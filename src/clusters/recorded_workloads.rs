//! Finds the repository's workloads in the snapshots. A match shows which cluster a file goes to, and a recorded
//! workload with none is one that comes from elsewhere.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::index::ClusterIndex;
use crate::model::{ClusterId, Object, Origin, RecordedWorkload, Snapshot, Workload};

/// A kind, a name, and the namespace if one is written.
type Key<'a> = (&'a str, &'a str, Option<&'a str>);

/// A workload in a cluster's snapshot, with the keys under which a repository may declare it.
struct Seen<'a> {
    cluster: ClusterId,
    recorded: &'a RecordedWorkload,
    keys: Vec<Key<'a>>,
}

/// The origins of the repository's workloads, by their objects and by their Helm releases.
struct Declared<'a>(FxHashMap<Key<'a>, Vec<&'a Origin>>);

impl<'a> Declared<'a> {
    fn new(workloads: &'a [Arc<Workload>]) -> Self {
        let mut by_key = FxHashMap::<Key, Vec<&Origin>>::default();
        for workload in workloads {
            let object = &workload.object;
            let namespace = object.namespace.as_deref();
            let mut keys = vec![key(object, namespace)];
            if let Some(release) = &workload.origin.release {
                keys.push((Object::RELEASE, release, namespace));
            }
            for key in keys {
                by_key.entry(key).or_default().push(&workload.origin);
            }
        }
        Self(by_key)
    }

    fn origins(&self, key: &Key<'a>) -> impl Iterator<Item = &'a Origin> {
        self.0.get(key).into_iter().flatten().copied()
    }

    /// `None` if the keys lead to several files. Two overlays of one base both match, and only one of them can be what
    /// runs there.
    fn only_origin(&self, keys: &[Key<'a>]) -> Option<&'a Origin> {
        let mut origins = keys.iter().flat_map(|key| self.origins(key));
        let first = origins.next()?;
        origins
            .all(|origin| origin.home == first.home)
            .then_some(first)
    }
}

fn key<'a>(object: &'a Object, namespace: Option<&'a str>) -> Key<'a> {
    (&object.kind, &object.name, namespace)
}

fn seen_in(cluster: ClusterId, snapshot: &Snapshot) -> Vec<Seen<'_>> {
    let mut namespaces = FxHashMap::<_, BTreeSet<_>>::default();
    for object in snapshot.workloads.iter().flat_map(identities) {
        let with_name = namespaces.entry((&object.kind, &object.name)).or_default();
        with_name.insert(object.namespace());
    }
    let mut seen = Vec::new();
    for recorded in &snapshot.workloads {
        let mut keys = Vec::new();
        for object in identities(recorded) {
            keys.push(key(object, Some(object.namespace())));
            // What names no namespace may be applied to any, but it is not the namesake in each of several.
            let is_unique = namespaces[&(&object.kind, &object.name)].len() == 1;
            if is_unique || object.namespace() == "default" {
                keys.push(key(object, None));
            }
        }
        seen.push(Seen {
            cluster,
            recorded,
            keys,
        });
    }
    seen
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
        let mut all_seen = Vec::new();
        for (id, snapshot) in &snapshots {
            all_seen.extend(seen_in(*id, snapshot));
        }
        self.note_sightings(&declared, &all_seen);
        self.only_recorded(&declared, &all_seen)
    }

    fn note_sightings<'a>(&mut self, declared: &Declared<'a>, all_seen: &[Seen<'a>]) {
        let mut pairings_by_origin = FxHashMap::default();
        for seen in all_seen {
            if let Some(origin) = declared.only_origin(&seen.keys) {
                let by_layout = pairings_by_origin
                    .entry(origin)
                    .or_insert_with(|| self.pairings_by_layout(origin));
                self.sightings.add(origin, by_layout, seen.cluster);
            }
        }
    }

    fn only_recorded<'a>(
        &self,
        declared: &Declared<'a>,
        all_seen: &[Seen<'a>],
    ) -> Vec<Arc<Workload>> {
        // The clusters of a fleet run the same workloads, so the same keys come up in each snapshot.
        let mut clusters_by_key = FxHashMap::default();
        let mut only_recorded = Vec::new();
        for seen in all_seen {
            let is_declared = seen.keys.iter().any(|key| {
                clusters_by_key
                    .entry(key)
                    .or_insert_with(|| self.clusters_of_all(declared.origins(key)))
                    .contains(&seen.cluster)
            });
            if !is_declared && !seen.recorded.was_declared {
                only_recorded.push(Arc::clone(&seen.recorded.workload));
            }
        }
        only_recorded
    }

    fn clusters_of_all<'a>(
        &self,
        origins: impl Iterator<Item = &'a Origin>,
    ) -> FxHashSet<ClusterId> {
        origins
            .flat_map(|origin| self.clusters_of(origin))
            .collect()
    }
}
