//! What the base revision, or the other workloads, show about a finding. `gate/` decides it.

use super::AssumptionKind;

/// Why a finding that says that pods cannot run fails the change, or does not.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ruling {
    Fails(Ground),
    /// Nothing at the base revision bears out what the finding assumes.
    Untested,
    Refuted(Refutation),
}

/// What makes a finding sure enough to fail a change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ground {
    /// It assumes nothing.
    Proven,
    FittedBefore,
    /// The workload had no verdict at the base revision, where this many others fit.
    OthersFit(usize),
    /// The cluster may have other pools, but the change took away the one that the workload had.
    PoolChanged,
    /// The cluster may have other pools, but the workload still selects the one that it had.
    StillSelected,
    /// Only values that cannot be read could tolerate the taint, and they are older than it.
    NewTaint,
    /// The cluster may have other pools, but no node has the value that the workload selects.
    ImpossibleValue,
}

/// An assumption under which most of a cluster's workloads could not run, and which is therefore probably wrong.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Refutation {
    pub assumption: AssumptionKind,
    pub cluster: String,
    pub stranded: usize,
    /// How many workloads rest on the assumption there.
    pub workloads: usize,
}
