//! The objects by which a cluster admits a pod, or refuses to create it.

use std::sync::Arc;

use super::{
    Amounts, Assumption, Limit, Object, Origin, Requirement, Resource, Span, Str, Taint, Text,
    Toleration,
};

/// An object in the repository, with what is read from it.
#[derive(Clone, Debug, PartialEq)]
pub struct Declared<Spec> {
    /// It has no namespace if its kind has none.
    pub object: Arc<Object>,
    pub spec: Spec,
    pub origin: Arc<Origin>,
    /// The names of the clusters that it is deployed to.
    pub clusters: Vec<String>,
    /// The object's name.
    pub span: Span,
}

pub type LimitRange = Declared<Vec<Limit>>;

/// Once they have their clusters, the objects of each kind are sorted by namespace and name.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct AdmissionObjects {
    pub limit_ranges: Vec<LimitRange>,
    pub quotas: Vec<Declared<Quota>>,
    pub priority_classes: Vec<Declared<PriorityClass>>,
    /// Each DeviceClass that has an `extendedResourceName`.
    pub device_classes: Vec<Declared<Resource>>,
    /// The labels of each Namespace.
    pub namespaces: Vec<Declared<Vec<(Str, Text)>>>,
    /// The name of each LocalQueue's ClusterQueue.
    pub local_queues: Vec<Declared<Text>>,
    pub cluster_queues: Vec<Declared<ClusterQueue>>,
    pub flavors: Vec<Declared<Flavor>>,
}

impl AdmissionObjects {
    pub fn absorb(&mut self, other: Self) {
        self.limit_ranges.extend(other.limit_ranges);
        self.quotas.extend(other.quotas);
        self.priority_classes.extend(other.priority_classes);
        self.device_classes.extend(other.device_classes);
        self.namespaces.extend(other.namespaces);
        self.local_queues.extend(other.local_queues);
        self.cluster_queues.extend(other.cluster_queues);
        self.flavors.extend(other.flavors);
    }
}

/// The `spec` of a ResourceQuota.
#[derive(Clone, Debug, PartialEq)]
pub struct Quota {
    /// By the quota's own names, such as `requests.cpu`.
    pub hard: Amounts,
    /// `hard` may have more lines, which cannot be worked out.
    pub is_partial: bool,
    /// It counts the pods that meet all of these. Each key is the name of a scope.
    pub scopes: Vec<Requirement>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct PriorityClass {
    pub value: Text,
    pub preemption_policy: Text,
    pub is_default: bool,
}

impl PriorityClass {
    pub const DEFAULT_POLICY: &str = "PreemptLowerPriority";
}

/// The `spec` of a Kueue ClusterQueue.
#[derive(Clone, Debug, PartialEq)]
pub struct ClusterQueue {
    pub groups: Vec<ResourceGroup>,
    /// It may borrow more than its own quotas.
    pub has_cohort: bool,
    /// It is set where a setting, such as an admission check, may add to the pod.
    pub assumption: Option<Assumption>,
}

/// Resources that a pod gets from one flavor together.
#[derive(Clone, Debug, PartialEq)]
pub struct ResourceGroup {
    pub resources: Vec<Resource>,
    /// The name of each flavor, with its nominal quotas.
    pub flavors: Vec<(Text, Amounts)>,
}

/// The `spec` of a Kueue ResourceFlavor.
#[derive(Clone, Debug, PartialEq)]
pub struct Flavor {
    pub node_labels: Vec<Requirement>,
    pub node_taints: Vec<Taint>,
    pub tolerations: Vec<Toleration>,
    /// It is set where a setting that is not modelled may add to the pod.
    pub assumption: Option<Assumption>,
}
