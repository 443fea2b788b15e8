//! Makes snapshots: from the objects of a cluster, or from the pools that another source declares. `extract/snapshot/`
//! has the format, and reads it.

mod declared;
pub mod drift;
pub mod dump;
mod entries;
pub mod kubectl;
mod nodes;
mod pod_spec;
mod recorder;
mod scaling;
mod surroundings;
mod unlisted;
mod workloads;

pub use self::declared::{InRepository, outline};
pub use self::entries::of_cluster;
pub use self::recorder::Recorder;
pub use self::scaling::carry_over;
pub use self::unlisted::{Kept, Unlisted};
use crate::extract::snapshot::format::SnapshotFile;

const HEADING: &str =
    "# Written by `taintlint snapshot`. Commit it, and run that command again to update it.\n";

pub fn to_yaml(snapshot: &SnapshotFile) -> Result<String, serde_yaml::Error> {
    Ok(HEADING.to_owned() + &serde_yaml::to_string(snapshot)?)
}
