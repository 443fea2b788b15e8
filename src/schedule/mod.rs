//! The scheduler, as pure functions that may answer "unknown".
//!
//! [`assess`] gives a [`Survey`], which holds one [`Assessment`] for each workload and cluster. Later stages only read
//! it: the filters are private to this module.

mod admission;
pub mod allocatable;
mod as_written;
mod assess;
mod assessment;
mod assessor;
mod cache;
pub mod change;
mod claims;
mod daemons;
mod declared;
mod distinct_pools;
mod evidence;
mod filters;
mod kueue;
pub mod labels;
mod limit_ranges;
pub mod machines;
mod mutation;
mod placement;
mod policy_scope;
mod pool_index;
pub mod priority;
pub mod problems;
mod quotas;
pub mod refusal;
pub mod request;
pub mod supply;
mod survey;
pub mod taints;
mod verdict;
mod view;
mod whole_cluster;

pub use self::admission::Admitted;
pub use self::as_written::AsWritten;
pub use self::assess::assess;
pub use self::assessment::{Assessment, OversizedPart, Target};
pub use self::cache::TargetCache;
pub use self::claims::{VolumeTopology, storage_by_cluster};
pub use self::daemons::yields_to_daemons;
pub use self::filters::{
    Check, Clause, Crowding, Filter, Fit, NoNode, Passage, PoolFit, Reason, Unsupported,
    VolumeConflict,
};
pub use self::survey::Survey;
pub use self::verdict::{Verdict, has_near_miss, is_set_by_a_pool};
pub use self::view::View;

#[cfg(test)]
mod properties;
