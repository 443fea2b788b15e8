//! Which Kubernetes version each release is rendered for.
//!
//! Charts are rendered before the clusters are known, since a chart may declare pools. So a run starts from a guess,
//! and is repeated if the clusters show that a chart which looks at the version was given the wrong one.

use std::sync::{Mutex, PoisonError};

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::inputs::Inputs;
use crate::clusters::ClusterIndex;
use crate::model::{Cluster, Declaration, KubernetesVersion, Origin, locked};

/// A chart that renders only for the right version may hold releases of its own, which need a further run.
const MAX_REPEATS: usize = 3;

/// The versions of the clusters that an origin may be deployed to, with the newest first.
pub type VersionsByOrigin = FxHashMap<Origin, Vec<KubernetesVersion>>;

#[derive(Default)]
pub struct Versions {
    /// What an earlier run found.
    known: VersionsByOrigin,
    /// What this run has given to the charts that look at the version.
    given: Mutex<VersionsByOrigin>,
    repeats: usize,
}

impl Versions {
    fn starting_from(known: VersionsByOrigin) -> Self {
        Self {
            known,
            ..Self::default()
        }
    }

    pub fn of(&self, origin: &Origin, guess: Option<KubernetesVersion>) -> Vec<KubernetesVersion> {
        let versions = match self.known.get(origin) {
            Some(known) => known.clone(),
            None => Vec::from_iter(guess),
        };
        let mut given = locked(&self.given);
        given.insert(origin.clone(), versions.clone());
        versions
    }

    /// Compares what the charts were given with what their clusters run.
    pub fn check(self, clusters: &[Cluster], index: &ClusterIndex) -> Outcome {
        let given = self.given.into_inner();
        let given = given.unwrap_or_else(PoisonError::into_inner);
        let mut found = VersionsByOrigin::default();
        for origin in given.keys() {
            found.insert(origin.clone(), versions_of(origin, clusters, index));
        }
        if found == given || self.repeats == MAX_REPEATS {
            return Outcome::Right(found);
        }
        Outcome::RunAgain(Self {
            repeats: self.repeats + 1,
            ..Self::starting_from(found)
        })
    }
}

/// What the language server's latest run found, so that the next one need not be repeated.
#[derive(Default)]
pub struct VersionCache(Mutex<VersionsByOrigin>);

impl VersionCache {
    pub fn keep(&self, found: VersionsByOrigin) {
        *locked(&self.0) = found;
    }

    pub fn take(&self) -> Versions {
        let mut found = locked(&self.0);
        Versions::starting_from(std::mem::take(&mut found))
    }
}

pub enum Outcome {
    Right(VersionsByOrigin),
    RunAgain(Versions),
}

fn versions_of(
    origin: &Origin,
    clusters: &[Cluster],
    index: &ClusterIndex,
) -> Vec<KubernetesVersion> {
    let mut versions = Vec::new();
    for id in index.clusters_of(origin) {
        versions.extend(clusters[id.index()].kubernetes_version);
    }
    versions.into_iter().sorted().rev().dedup().collect()
}

/// The version that the configuration gives all its clusters, or else the one that all declarations so far agree on.
pub fn guess(inputs: &Inputs, declarations: &[Declaration]) -> Option<KubernetesVersion> {
    let clusters = inputs.config.clusters.iter();
    let mut configured = clusters.filter_map(|cluster| cluster.kubernetes_version);
    let mut declared = declarations
        .iter()
        .filter_map(|declaration| declaration.kubernetes_version);
    let configured = configured.all_equal_value().ok();
    configured.or(declared.all_equal_value().ok())
}
