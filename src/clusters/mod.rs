//! Groups pools into clusters, decides which clusters are complete, and pairs workloads with them.
//!
//! Nothing here reads a file. Start with `grouping.rs`, which makes the clusters, and `pairing.rs`, which says where a
//! workload runs.

mod base;
mod basis;
mod cache;
mod choice;
mod cluster_folders;
mod completeness;
mod configured;
mod declared_names;
mod doubts;
mod earlier;
mod edit_targets;
mod edits;
mod environments;
mod export;
mod folders;
mod grouping;
mod index;
mod labelled_nodes;
mod layout;
mod located;
mod logging;
mod machine_templates;
mod membership;
mod names;
mod naming;
mod nearest;
mod node_pools;
mod pairing;
mod path_names;
mod pool_matching;
mod pool_merging;
mod pool_names;
mod recorded_workloads;
mod records;
mod sightings;
#[cfg(test)]
mod tests;
mod whole_clusters;

pub use self::basis::{Basis, Pairing};
pub use self::cache::ClusterCache;
pub use self::grouping::{group, of_snapshot_alone};
pub use self::index::ClusterIndex;
pub use self::layout::{ConfiguredCluster, Layout};
pub use self::logging::log_pairings;
pub use self::node_pools::{fold_nodes, made_on_demand, pool_of_node};
pub use self::pool_merging::PoolMatches;
