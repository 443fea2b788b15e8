//! What a pool says about the room on its nodes. Its machine types and zones are among its labels.

use derive_where::derive_where;

use super::machines::Candidates;
use super::{Amounts, Assumption, Cached, Mention, Quantity, Span, Taint, Text};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Capacity {
    /// Stated outright, by a Node or the configuration. It takes the place of any estimate.
    pub allocatable: Amounts,
    /// Where a pool's nodes differ, `allocatable` is the most that one has, and this the least.
    pub least_allocatable: Amounts,
    /// `allocatable` was read from real nodes, so they have none of a resource that it does not list.
    pub has_all_resources: bool,
    /// The NVIDIA GPUs that its settings attach to each machine, where the type lets them. `None` is unknown.
    pub attached_gpus: Option<u32>,
    pub kubelet: Kubelet,
    pub disk: Option<Disk>,
    pub has_one_thread_per_core: bool,
    /// A setting that may leave pods less room than the estimate.
    pub unmodelled: Option<Assumption>,
    /// A size of zero, which an autoscaler that is set up elsewhere may or may not raise.
    pub may_stay_empty: Option<Mention>,
    /// The most that all the nodes of a NodePool may have together.
    pub limits: Amounts,
    pub min_values: Vec<MinValues>,
    /// The startup taints that its autoscaler takes for lasting ones while the pool has no node.
    pub stalling_taints: Vec<Taint>,
    /// A NodePool with `replicas`, which makes no node to suit a pod.
    pub is_static: bool,
    pub node_class: Option<Text>,
    /// Where its node class is not declared, the name of a declared one that differs by a typo.
    pub similar_class: Option<Text>,
    pub template: Option<Box<NodeTemplate>>,
    /// The machines that its labels allow, once the scheduler has asked.
    pub candidates: Cached<Candidates>,
}

/// The disk that holds the pods' ephemeral storage.
#[derive(Clone, Debug)]
#[derive_where(PartialEq, Eq, Hash)]
pub struct Disk {
    pub size: Quantity,
    /// A machine with local disks may use those instead.
    pub yields_to_local: bool,
    #[derive_where(skip)]
    pub span: Span,
}

/// Karpenter makes a node only if the types that suit the pod have this many values of a label.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct MinValues {
    pub key: Text,
    pub count: u32,
}

/// The kubelet settings that a pool overrides.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Kubelet {
    pub max_pods: Option<u32>,
    pub kube_reserved: Amounts,
    pub system_reserved: Amounts,
    /// The hard eviction threshold for `memory.available`.
    pub eviction_memory: Option<Threshold>,
    /// It reserves memory for each of `max_pods`, also above what the network interfaces allow.
    pub reserves_for_all_pods: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Threshold {
    Bytes(Quantity),
    /// A share of the machine's memory, as a factor.
    Share(Quantity),
}

impl Threshold {
    /// Takes `100Mi` or `5%`.
    pub fn parse(text: &str) -> Option<Self> {
        match text.strip_suffix('%') {
            Some(percent) => Quantity::parse(&format!("{percent}e-2")).map(Self::Share),
            None => Quantity::parse(text).map(Self::Bytes),
        }
    }

    pub fn as_written(self) -> String {
        match self {
            Self::Bytes(bytes) => bytes.as_bytes(),
            Self::Share(share) => {
                format!("{}%", share.per_mille_of(Quantity::units(1)) as f64 / 10.0)
            }
        }
    }
}

/// What the cluster autoscaler takes a node of an empty group to be.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct NodeTemplate {
    pub labels: Vec<Tag>,
    /// Each value is `value:Effect`.
    pub taints: Vec<Tag>,
    /// It is written as tags of a cloud group, rather than as annotations.
    pub is_in_tags: bool,
    /// The autoscaler has no other source, so a label or taint that is missing here is missing for it.
    pub is_whole: bool,
}

#[derive(Clone, Debug)]
#[derive_where(PartialEq, Eq, Hash)]
pub struct Tag {
    pub key: Text,
    pub value: Text,
    #[derive_where(skip)]
    pub span: Span,
}
