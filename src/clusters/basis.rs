//! The clusters that something runs on, and on what grounds.

use crate::model::{Assumption, ClusterId};

/// Why a workload is paired with its clusters, strongest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Basis {
    /// The configuration lists it under the cluster's `workloads`.
    Configuration,
    /// The cluster was given with `--nodes`.
    Given,
    /// The cluster is declared in the workload's own file.
    SameFile,
    /// Its Argo CD or Flux object names the cluster.
    Destination,
    /// It lies in, or is deployed from, the folder that stands for the cluster.
    ClusterFolder,
    /// Its path, or its deployer's, has the cluster's name or environment.
    Name,
    /// The cluster's snapshot has it, or a workload beside it.
    Snapshot,
    /// No other cluster could have it.
    OnlyCluster,
    /// The cluster's declaration shares the most folders with it.
    Nearest,
    /// Nothing tells the clusters apart.
    AnyCluster,
}

/// One place where a workload runs. It is on one of `clusters`, so it is unschedulable only if they all refuse it.
#[derive(Clone, Debug, PartialEq)]
pub struct Pairing {
    pub basis: Basis,
    pub clusters: Vec<ClusterId>,
    /// The clusters that lost only because they are declared further away. If one of them would give another
    /// verdict, the verdict rests on an assumption.
    pub rivals: Vec<ClusterId>,
    /// The partly declared clusters that were left out because they lie in a folder of tests or examples.
    pub samples: Vec<ClusterId>,
    /// Each of `clusters` has a folder of its own and the workload is in none of them, so it may well be for a
    /// cluster that is not declared.
    pub is_stray: bool,
    /// What must hold for the workload to be on any of `clusters`.
    pub assumption: Option<Assumption>,
}

/// The clusters that best match a file, whether that file holds a workload, a pool or a command.
pub(super) struct Choice {
    pub basis: Basis,
    pub clusters: Vec<ClusterId>,
    /// See [`Pairing::rivals`].
    pub rivals: Vec<ClusterId>,
    pub assumption: Option<Assumption>,
}

impl Choice {
    pub fn new(basis: Basis, clusters: Vec<ClusterId>) -> Self {
        Self {
            basis,
            clusters,
            rivals: Vec::new(),
            assumption: None,
        }
    }

    pub fn with_basis(self, basis: Basis) -> Self {
        Self { basis, ..self }
    }
}

impl From<Choice> for Pairing {
    fn from(choice: Choice) -> Self {
        Self {
            basis: choice.basis,
            clusters: choice.clusters,
            rivals: choice.rivals,
            samples: Vec::new(),
            is_stray: false,
            assumption: choice.assumption,
        }
    }
}
