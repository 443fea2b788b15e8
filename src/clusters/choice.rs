//! Chooses among candidate clusters for a file: by `--nodes`, its destination, its folders and the names in its path.
//!
//! Every list of candidates is in ascending order.

use std::path::Path;

use itertools::Itertools;

use super::basis::{Basis, Choice};
use super::cluster_folders;
use super::index::ClusterIndex;
use super::located::LocatedCluster;
use super::names::Names;
use crate::model::{AssumptionKind, Cause, ClusterId, Origin, Platform, Unknown, contexts, names};

/// A file whose path may say where something runs: its own file, or that of an object which deploys it.
struct Clue<'a> {
    path: &'a Path,
    names: Names,
}

impl ClusterIndex {
    /// The candidates that best match an origin. It fails if there are none, or if the origin is for another cluster.
    pub(super) fn choose(
        &self,
        origin: &Origin,
        mut candidates: Vec<ClusterId>,
    ) -> Result<Choice, Unknown> {
        // A cluster that was given with `--nodes` rules out those that were found in the repository.
        let is_any_given = candidates.iter().any(|&id| self[id].is_given);
        if is_any_given {
            candidates.retain(|&id| self[id].is_given);
        }
        let home = origin.home.as_os_str();
        let in_same_file = self.among(&candidates, |cluster| cluster.home.as_os_str() == home);
        if !in_same_file.is_empty() && !self.has_named_destination(origin, &candidates) {
            return Ok(Choice::new(Basis::SameFile, in_same_file));
        }
        if is_any_given && candidates.len() == 1 {
            return Ok(Choice::new(Basis::Given, candidates));
        }
        if let Some(destination) = &origin.destination {
            return self.by_destination(origin, destination, candidates);
        }
        let clues = origin.paths().map(|path| self.clue(path)).collect_vec();
        self.by_clues(&origin.home, &clues, candidates)
    }

    fn clue<'a>(&self, path: &'a Path) -> Clue<'a> {
        let names = Names::of_path(&self.folders, path);
        Clue { path, names }
    }

    /// Whether the origin's destination is the declared name of one of several candidates.
    fn has_named_destination(&self, origin: &Origin, candidates: &[ClusterId]) -> bool {
        match &origin.destination {
            Some(destination) if candidates.len() > 1 => {
                let destination = Names::of_destination(destination);
                candidates
                    .iter()
                    .any(|&id| self[id].is_named_by(&destination))
            }
            _ => false,
        }
    }

    /// Leaves out the candidates that a destination cannot mean.
    fn possible_destinations(&self, written: &str, candidates: &[ClusterId]) -> Vec<ClusterId> {
        let destination = Names::of_destination(written);
        let named = self.among(candidates, |cluster| cluster.is_named_by(&destination));
        if !named.is_empty() {
            return named;
        }
        if contexts::cluster_of(written).is_some() {
            return self.among(candidates, |cluster| !cluster.has_name_in_files());
        }
        // A cluster that other deployers reach by its own name has no need of an alias, though it has an address.
        let is_alias = !written.contains("://") && !names::has_placeholder(written);
        self.among(candidates, |cluster| {
            !(is_alias && cluster.is_destination) || cluster.is_called(&destination)
        })
    }

    /// Chooses for something that is sent to a cluster by name: by Argo CD, Flux, helmfile, Terraform or Prow.
    fn by_destination(
        &self,
        origin: &Origin,
        destination: &str,
        all_candidates: Vec<ClusterId>,
    ) -> Result<Choice, Unknown> {
        let sender = origin.deployers.last().unwrap_or(&origin.home);
        let mut candidates = self.possible_destinations(destination, &all_candidates);
        if candidates.is_empty() && !all_candidates.is_empty() {
            let name = contexts::cluster_of(destination).unwrap_or(destination);
            return Err(Cause::OtherCluster(name.into()).in_file(sender));
        }
        let destination = Names::of_destination(destination);
        let own_clue = self.clue(&origin.home);
        let best = self
            .among(&candidates, |cluster| destination.point_at(&cluster.names))
            .into_iter()
            .max_set_by_key(|&id| destination.similarity(&self[id].names));

        let mut choice;
        let is_certain;
        if best.is_empty() {
            // The destination is some other cluster than the one that its deployers run on.
            for deployer in &origin.deployers {
                let deployer_names = Names::of_path(&self.folders, deployer);
                candidates.retain(|&id| !deployer_names.point_at(&self[id].names));
            }
            choice = self.by_clues(&origin.home, &[own_clue], candidates)?;
            is_certain = matches!(choice.basis, Basis::ClusterFolder | Basis::Name);
        } else {
            is_certain = best.iter().any(|&id| self[id].is_called(&destination));
            choice = self.nearest(own_clue.path, &own_clue.names, best);
            choice.basis = Basis::Destination;
        }
        if !is_certain {
            choice.assumption = Some(AssumptionKind::Destination.in_file(sender));
        }
        Ok(choice)
    }

    /// The first clue that points at a cluster decides. Those before it may still rule candidates out.
    fn by_clues(
        &self,
        home: &Path,
        clues: &[Clue],
        mut candidates: Vec<ClusterId>,
    ) -> Result<Choice, Unknown> {
        let mut folder_assumption = None;
        for clue in clues {
            if let Some(folder) = self.folders.cluster_around(clue.path) {
                let mut owners = self.owners(folder).to_vec();
                owners.retain(|id| candidates.binary_search(id).is_ok());
                if !owners.is_empty() {
                    let choice = self.nearest(clue.path, &clue.names, owners);
                    return Ok(choice.with_basis(Basis::ClusterFolder));
                }
                candidates.retain(|&id| self.may_own_under_another_name(id, folder));
                if candidates.is_empty() {
                    return Err(other_cluster(folder, clue));
                }
                if folder_assumption.is_none() && self.folders.has_sibling_cluster(folder) {
                    folder_assumption = Some(AssumptionKind::ClusterFolder.in_file(clue.path));
                }
            }
            if let Some((folder, platform)) = self.folders.platform_around(clue.path) {
                candidates.retain(|&id| self.suits_platform_folder(&self[id], folder, platform));
                if candidates.is_empty() {
                    return Err(other_cluster(folder, clue));
                }
            }
            let points_at_candidate = candidates
                .iter()
                .any(|&id| clue.names.point_at(&self[id].names));
            if points_at_candidate {
                let choice = self.by_environment(clue, candidates)?;
                return Ok(choice.with_basis(Basis::Name));
            }
        }

        // No clue names a cluster, but one that names an environment may still rule some out.
        let with_environment = clues
            .iter()
            .find(|clue| !clue.names.environments.is_empty());
        match with_environment.or(clues.last()) {
            Some(clue) if !candidates.is_empty() => {
                let mut choice = self.by_environment(clue, candidates)?;
                choice.assumption = choice.assumption.or(folder_assumption);
                Ok(choice)
            }
            _ => Err(Cause::NoCluster.in_file(home)),
        }
    }

    /// Whether a cluster folder may stand for a cluster whose name it lacks, as `clusters/home` may for the cluster
    /// `shop`. It cannot if that cluster is declared in another cluster folder, or if this folder or one beside it
    /// does match a declared cluster.
    fn may_own_under_another_name(&self, cluster: ClusterId, folder: &Path) -> bool {
        self[cluster].folder.is_none() && !self.is_among_owned_folders(folder)
    }

    /// A folder such as `clusters/eks` takes the clusters that are declared in it, and those on its platform that are
    /// declared in no platform's folder.
    fn suits_platform_folder(
        &self,
        cluster: &LocatedCluster,
        folder: &Path,
        platform: Platform,
    ) -> bool {
        match self.folders.platform_around(&cluster.home) {
            Some((own_folder, _)) => own_folder == folder,
            None => cluster.may_be_on(&[platform]),
        }
    }

    /// A file for `dev` does not go to a cluster for `prod` if there is any other candidate.
    ///
    /// If there is none, it goes there under an assumption, unless the repository keeps the two apart, as with
    /// `overlays/dev` beside `overlays/prod`. Then it is for a cluster that is not declared.
    fn by_environment(&self, clue: &Clue, candidates: Vec<ClusterId>) -> Result<Choice, Unknown> {
        let possible = self.among(&candidates, |cluster| {
            !clue.names.is_for_another_environment(&cluster.names)
        });
        if !possible.is_empty() {
            return Ok(self.nearest(clue.path, &clue.names, possible));
        }
        let environments = &clue.names.environments;
        for &id in &candidates {
            let of_cluster = &self[id].names.environments;
            if self
                .folders
                .keeps_apart(clue.path, environments, of_cluster)
            {
                let name = environments.iter().join(", ");
                return Err(Cause::OtherCluster(name.into()).in_file(clue.path));
            }
        }
        let mut choice = self.nearest(clue.path, &clue.names, candidates);
        choice.assumption = Some(AssumptionKind::Environment.in_file(clue.path));
        Ok(choice)
    }
}

/// Says that a clue lies in the folder of a cluster that is not declared.
fn other_cluster(folder: &Path, clue: &Clue) -> Unknown {
    Cause::OtherCluster(cluster_folders::name(folder).into()).in_file(clue.path)
}
