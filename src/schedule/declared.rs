//! Which of the repository's LimitRanges, quotas, classes and queues a workload meets on its cluster.

use std::cmp::Reverse;

use itertools::Itertools;
use rayon::prelude::*;

use crate::clusters::ClusterIndex;
use crate::model::{AdmissionObjects, Cluster, Declared, Workload, paths};

/// Sorts the objects, and notes on each the clusters that it is deployed to.
pub fn scope_all(objects: &mut AdmissionObjects, clusters: &[Cluster], index: &ClusterIndex) {
    scope(&mut objects.limit_ranges, clusters, index);
    scope(&mut objects.quotas, clusters, index);
    scope(&mut objects.priority_classes, clusters, index);
    scope(&mut objects.device_classes, clusters, index);
    scope(&mut objects.namespaces, clusters, index);
    scope(&mut objects.local_queues, clusters, index);
    scope(&mut objects.cluster_queues, clusters, index);
    scope(&mut objects.flavors, clusters, index);
}

fn scope<Spec: Send>(objects: &mut [Declared<Spec>], clusters: &[Cluster], index: &ClusterIndex) {
    objects.sort_by(|left, right| identity(left).cmp(&identity(right)));
    objects.par_iter_mut().for_each(|declared| {
        let paired = index.clusters_of(&declared.origin).into_iter();
        declared.clusters = paired.map(|id| clusters[id].name.clone()).collect();
    });
}

fn identity<Spec>(declared: &Declared<Spec>) -> (&str, &str) {
    (declared.object.namespace(), &declared.object.name)
}

pub fn in_namespace<'a, Spec>(all: &'a [Declared<Spec>], namespace: &str) -> &'a [Declared<Spec>] {
    let start = all.partition_point(|declared| declared.object.namespace() < namespace);
    let end = all.partition_point(|declared| declared.object.namespace() <= namespace);
    &all[start..end]
}

/// The versions of one object. `all` must be of one namespace, or of a kind that has none.
pub fn with_name<'a, Spec>(all: &'a [Declared<Spec>], name: &str) -> &'a [Declared<Spec>] {
    let start = all.partition_point(|declared| declared.object.name.as_str() < name);
    let end = all.partition_point(|declared| declared.object.name.as_str() <= name);
    &all[start..end]
}

/// A workload on its way into a cluster. With no cluster, it may be on any.
#[derive(Clone, Copy)]
pub struct Applicant<'a> {
    pub workload: &'a Workload,
    pub cluster: Option<&'a Cluster>,
}

/// An object in the workload's namespace, and whether the files show that the two go together.
pub struct Applying<'a, Spec> {
    pub declared: &'a Declared<Spec>,
    pub is_sure: bool,
}

impl Applicant<'_> {
    /// Whether an object may be on the same cluster.
    pub fn may_meet<Spec>(self, declared: &Declared<Spec>) -> bool {
        self.cluster.is_none() || self.surely_meets(declared)
    }

    pub fn surely_meets<Spec>(self, declared: &Declared<Spec>) -> bool {
        self.is_on_cluster(declared) || self.is_in_same_folder(declared)
    }

    /// The object of that name on the cluster. Of several versions the nearest count, and they must agree.
    pub fn find<'o, Spec: PartialEq>(
        self,
        all: &'o [Declared<Spec>],
        name: &str,
    ) -> Option<&'o Declared<Spec>> {
        let nearest = with_name(all, name)
            .iter()
            .filter(|declared| self.may_meet(declared))
            .max_set_by_key(|declared| self.is_in_same_folder(declared));
        let (first, others) = nearest.split_first()?;
        let agree = others.iter().all(|other| other.spec == first.spec);
        agree.then_some(first)
    }

    /// The objects that may apply to the workload because they are in its namespace.
    pub fn in_own_namespace<Spec: PartialEq>(
        self,
        all: &[Declared<Spec>],
    ) -> Vec<Applying<'_, Spec>> {
        let mut candidates = in_namespace(all, self.workload.object.namespace())
            .iter()
            .filter(|declared| self.may_share_namespace(declared))
            .collect_vec();
        // Of several versions with one name, the version nearest to the workload counts.
        candidates.sort_by_key(|declared| Reverse(self.nearness(declared)));
        let mut chosen = Vec::new();
        for &declared in candidates.iter().unique_by(|found| &found.object.name) {
            let is_sure = self.surely_shares_namespace(declared, &candidates);
            chosen.push(Applying { declared, is_sure });
        }
        chosen
    }

    /// With no namespace written, an object goes wherever it is applied, so only files in one folder share a namespace.
    fn may_share_namespace<Spec>(self, declared: &Declared<Spec>) -> bool {
        self.is_in_same_folder(declared)
            || self.both_name_namespace(declared) && self.may_meet(declared)
    }

    fn surely_shares_namespace<Spec: PartialEq>(
        self,
        declared: &Declared<Spec>,
        candidates: &[&Declared<Spec>],
    ) -> bool {
        if declared.origin.home == self.workload.origin.home {
            return true;
        }
        let has_other_version = candidates
            .iter()
            .any(|other| other.object.name == declared.object.name && other.spec != declared.spec);
        self.both_name_namespace(declared)
            && !has_other_version
            && declared.origin.assumptions.is_empty()
            && (self.is_in_same_folder(declared) || self.is_on_cluster(declared))
    }

    fn both_name_namespace<Spec>(self, declared: &Declared<Spec>) -> bool {
        declared.object.namespace.is_some() && self.workload.object.namespace.is_some()
    }

    fn is_on_cluster<Spec>(self, declared: &Declared<Spec>) -> bool {
        self.cluster
            .is_some_and(|cluster| declared.clusters.contains(&cluster.name))
    }

    fn is_in_same_folder<Spec>(self, declared: &Declared<Spec>) -> bool {
        // The snapshots of all clusters share a folder.
        !declared.origin.is_recorded
            && declared.origin.home.parent() == self.workload.origin.home.parent()
    }

    /// Whether they are in the same file, and then how many folders they share.
    fn nearness<Spec>(self, declared: &Declared<Spec>) -> (bool, usize) {
        let home = &self.workload.origin.home;
        (
            declared.origin.home == *home,
            paths::shared_depth(&declared.origin.home, home),
        )
    }
}
