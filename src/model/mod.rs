//! Plain data shared by every stage. Nothing here reads files or judges anything.

mod admission;
mod answer;
mod capacity;
mod citation;
mod cloud;
mod containers;
pub mod contexts;
pub mod conventions;
mod declaration;
mod defect;
pub mod diff;
mod evidence;
mod finding;
mod ids;
pub mod keys;
pub mod languages;
pub mod machines;
mod memo;
mod mutation;
pub mod names;
mod origin;
pub mod paths;
mod placement;
pub mod platforms;
mod policy;
mod pool;
mod quantity;
mod resources;
mod rule;
mod ruling;
mod selector;
mod snapshot;
mod source;
mod storage;
mod taint;
mod version;
mod workload;

pub use self::admission::{
    AdmissionObjects, ClusterQueue, Declared, Flavor, LimitRange, PriorityClass, Quota,
    ResourceGroup,
};
pub use self::answer::Answer;
pub use self::capacity::{Capacity, Disk, MinValues, NodeTemplate, Tag, Threshold};
pub use self::citation::{OneOrMany, Source};
pub use self::cloud::Platform;
pub use self::containers::{
    Conflict, ConflictKind, Container, ContainerKind, PodResources, ResourceFault, Resources, Total,
};
pub use self::declaration::{Declaration, EntryPoint, Founding, NodeEdit, Nodes, Sign};
pub use self::defect::{Defect, Fault, Mismatch, OperatorPlace, SpreadFault, TaintFault};
pub use self::evidence::{
    Assumption, AssumptionKind, Cause, ChartFailure, Grantor, ReadError, Skipped, Staleness, Unit,
    Unknown,
};
pub use self::finding::{Edit, Finding, Fix, Help, Note, Safety};
pub use self::ids::{ClusterId, PoolId, WorkloadId};
pub use self::memo::{Cached, Memo, locked};
pub use self::mutation::{
    Mutation, ObjectFilter, ObjectFilters, Operation, POD_CONTROLLERS, PodEdit, PodField, SpecPath,
};
pub use self::origin::{Destination, Object, Origin, ValuesKeys};
pub use self::placement::{
    AffinityTerm, Constraints, HostPort, PodSelector, Skew, Spread, Surge, Volume,
};
pub use self::policy::{Injection, InjectionKind, Policies, RuntimeClass, Scope};
pub use self::pool::{Change, Cluster, Label, Pool, PoolKind, Values, matches_name};
pub use self::quantity::Quantity;
pub use self::resources::{Amount, Amounts, Limit, Resource};
pub use self::rule::{Rule, Severity};
pub use self::ruling::{Ground, Refutation, Ruling};
pub use self::selector::{Operator, Requirement, Selector, Term};
pub use self::snapshot::{
    EarlierDeclaration, RecordedPool, RecordedWorkload, SNAPSHOT_FOLDER, Snapshot,
};
pub use self::source::{Mention, SourceFile, Span, Text};
pub use self::storage::{
    Claim, PersistentVolume, Storage, StorageClass, StorageKey, StorageObject, StorageSpec,
};
pub use self::taint::{Comparison, Effect, EffectFilter, Grant, Spelling, Taint, Toleration};
pub use self::version::KubernetesVersion;
pub use self::workload::{Dropped, Metadata, Pod, TolerationPlace, Workload};

/// Keys and values are short, so they are stored without an allocation.
pub type Str = compact_str::CompactString;

/// Reads a table such as `rules/languages.yaml`, which `build.rs` has turned into JSON.
macro_rules! table {
    ($path:literal) => {
        $crate::model::read_table(include_str!(concat!(env!("OUT_DIR"), "/", $path, ".json")))
    };
}
pub(crate) use table;

#[expect(
    clippy::expect_used,
    reason = "the text is part of the binary, and the tests load every table"
)]
pub fn read_table<T: serde::de::DeserializeOwned>(json: &'static str) -> T {
    serde_json::from_str(json).expect("a built-in table is malformed")
}

/// Compiles a regular expression that is written in the source.
#[expect(
    clippy::expect_used,
    reason = "the pattern is part of the binary, and the tests use every one"
)]
pub fn pattern(text: &'static str) -> regex::Regex {
    // Unicode word classes take milliseconds to compile, and no pattern here needs them.
    regex::Regex::new(
        &text
            .replace(r"\w", "[[:word:]]")
            .replace(r"\d", "[0-9]")
            .replace("(?i)", "(?i-u)"),
    )
    .expect("a built-in pattern is malformed")
}

/// Compiles the patterns of a table together, which is much quicker than one by one.
#[expect(
    clippy::expect_used,
    reason = "the patterns are part of the binary, and the tests load every table"
)]
pub fn pattern_set(texts: impl Iterator<Item = &'static str>) -> regex::bytes::RegexSet {
    // Anchored patterns get no search for literals, which takes longer to build than it saves on short text.
    let anchored = texts.map(|text| format!("^.*(?:{text})"));
    regex::bytes::RegexSetBuilder::new(anchored)
        .unicode(false)
        .build()
        .expect("a built-in pattern is malformed")
}
