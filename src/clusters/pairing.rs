//! Says which clusters a workload runs on. The configuration decides first, and otherwise `choice.rs` does.

use std::path::Path;

use itertools::Itertools;

use super::basis::{Basis, Choice, Pairing};
use super::index::ClusterIndex;
use super::located::LocatedCluster;
use crate::model::{AssumptionKind, ClusterId, Origin, Unknown, conventions, paths};

impl ClusterIndex {
    /// Where the objects of an origin run, or why that is not known. There are several pairings only if the
    /// configuration lists the origin under several clusters.
    pub fn pairings(&self, origin: &Origin) -> Result<Vec<Pairing>, Unknown> {
        if origin.is_recorded
            && let Some(id) = self.with_snapshot(&origin.home)
        {
            return Ok(vec![Choice::new(Basis::Snapshot, vec![id]).into()]);
        }
        self.sightings
            .settle(origin, self.pairings_by_layout(origin))
    }

    /// The clusters that an origin may be deployed to.
    pub fn clusters_of(&self, origin: &Origin) -> Vec<ClusterId> {
        let pairings = self.pairings(origin).unwrap_or_default().into_iter();
        pairings.flat_map(|pairing| pairing.clusters).collect()
    }

    /// As [`Self::pairings`], without what the snapshots show.
    pub(super) fn pairings_by_layout(&self, origin: &Origin) -> Result<Vec<Pairing>, Unknown> {
        if let Some(cache) = &self.pairing_cache
            && let Some(pairings) = cache.get(origin, || self.cacheable_pairings(origin))
        {
            return Ok(pairings);
        }
        self.pair(origin)
    }

    /// An assumption or a failure holds a span, which the next edit could leave out of date.
    fn cacheable_pairings(&self, origin: &Origin) -> Option<Vec<Pairing>> {
        let pairings = self.pair(origin).ok()?;
        let has_assumption = pairings.iter().any(|pairing| pairing.assumption.is_some());
        if has_assumption { None } else { Some(pairings) }
    }

    fn pair(&self, origin: &Origin) -> Result<Vec<Pairing>, Unknown> {
        let mut configured = Vec::new();
        for id in self.matching(|cluster| cluster.lists_workloads_of(origin)) {
            configured.push(Choice::new(Basis::Configuration, vec![id]).into());
        }
        if configured.is_empty() {
            Ok(vec![self.infer_pairing(origin)?])
        } else {
            Ok(configured)
        }
    }

    /// Pairs an origin that the configuration lists under no cluster.
    fn infer_pairing(&self, origin: &Origin) -> Result<Pairing, Unknown> {
        let home = &origin.home;
        let mut candidates =
            self.matching(|cluster| cluster.takes_unlisted_workloads() && cluster.reaches(home));
        let mut sample_assumption = None;
        if candidates.is_empty() {
            // A cluster in `examples/` is better than none.
            candidates = self.matching(LocatedCluster::is_sample);
            if let Some(&first) = candidates.first() {
                let span = &self[first].cluster.span;
                sample_assumption = Some(AssumptionKind::SampleCluster.at(span));
            }
        }

        let mut choice = self.choose(origin, candidates)?;
        if let Some(assumption) = sample_assumption.or_else(|| self.doubt(origin, &choice)) {
            choice.assumption = Some(assumption);
        }
        Ok(Pairing {
            samples: self.samples_left_out(home, &choice),
            is_stray: self.is_stray(home, &choice),
            ..choice.into()
        })
    }

    /// The partly declared clusters in folders of tests or examples that do not hold this file. Their pools could
    /// belong to the chosen cluster after all, unless the user has said what that cluster is.
    fn samples_left_out(&self, file: &Path, choice: &Choice) -> Vec<ClusterId> {
        for &id in &choice.clusters {
            if self[id].is_given || self[id].configured.is_some() {
                return Vec::new();
            }
        }
        self.matching(|cluster| {
            cluster.is_sample() && !cluster.is_declared_whole() && !cluster.reaches(file)
        })
    }

    /// See [`Pairing::is_stray`].
    fn is_stray(&self, file: &Path, choice: &Choice) -> bool {
        let clusters = &choice.clusters;
        match choice.basis {
            Basis::OnlyCluster => self.has_undeclared_cluster,
            Basis::AnyCluster | Basis::Nearest => {
                self.has_undeclared_cluster
                    || clusters.iter().all(|&id| self.has_workload_folder(id))
                    || self.are_in_sibling_folders(file, clusters)
            }
            _ => false,
        }
    }

    /// Whether a file lies in one folder and the clusters in several others beside it, as when the file is in
    /// `scenarios/backup`, and the clusters are declared in `scenarios/scaling` and `scenarios/ingress`.
    fn are_in_sibling_folders(&self, file: &Path, clusters: &[ClusterId]) -> bool {
        if clusters.len() < 2 {
            return false;
        }
        let homes = clusters.iter().map(|&id| &*self[id].home).collect_vec();
        let Some(parent) = self.innermost_folder_holding(file, &homes) else {
            return false;
        };
        let Some(file_folder) = subfolder_name(parent, file) else {
            return false;
        };
        let cluster_folders = homes
            .iter()
            .filter_map(|home| subfolder_name(parent, home))
            .collect_vec();
        !cluster_folders.contains(&file_folder) && !cluster_folders.iter().all_equal()
    }

    fn innermost_folder_holding<'a>(&self, file: &'a Path, others: &[&Path]) -> Option<&'a Path> {
        let mut folders = self.folders.base.folders_around(file);
        folders.find(|folder| others.iter().all(|other| other.starts_with(folder)))
    }
}

/// The name of the folder in `parent` that leads to a file, unless it is an environment or as generic as `base`.
fn subfolder_name<'a>(parent: &Path, file: &'a Path) -> Option<&'a str> {
    let below = file.parent()?.strip_prefix(parent).ok()?;
    let name = paths::file_name(Path::new(below.iter().next()?));
    conventions::is_distinctive(name).then_some(name)
}
