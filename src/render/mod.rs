//! Builds what is really deployed: Kustomize overlays, Flux and Argo CD sources, helmfiles and Helm charts.
//!
//! Trees go in and trees come out, and each value still points at the line that someone typed.

mod argo;
mod cache;
mod deployer;
mod document;
mod entry_points;
mod flux;
pub mod helm;
mod helm_charts;
mod helmfile;
mod index;
mod k3s;
pub mod kustomize;
mod locate;
mod path_index;
mod queue;
mod release;
mod rendered;
mod secrets;
mod survey;

pub use self::cache::ParseCache;
pub use self::deployer::{DEPLOYER_KINDS, is_deployer};
pub use self::document::{
    Document, Doubt, SCHEDULING_FIELDS, Shape, group_and_kind, mentions_scheduling, objects_in,
};
pub use self::helmfile::has_reference;
use self::kustomize::merge_patch;
pub use self::queue::deploy;
pub use self::rendered::Rendered;
pub use self::survey::Plan;
