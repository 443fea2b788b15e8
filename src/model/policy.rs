//! Objects in the repository that change pods as they are admitted.

use std::sync::Arc;

use derive_where::derive_where;

use super::platforms::Plugin;
use super::{
    AdmissionObjects, Amounts, Grantor, Mutation, ObjectFilters, Origin, Requirement, Span,
    Storage, Str, Text, Toleration,
};

/// Which pods something applies to.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Scope {
    /// Patterns with `*` and `?`. None means every namespace.
    pub namespaces: Vec<Text>,
    pub excluded_namespaces: Vec<Text>,
    /// Label keys, each with a pattern for its value.
    pub labels: Vec<(Text, Text)>,
}

#[derive(Clone, Debug)]
#[derive_where(PartialEq)]
pub struct RuntimeClass {
    pub name: Str,
    pub tolerations: Vec<Toleration>,
    pub node_selector: Vec<Requirement>,
    pub overhead: Amounts,
    #[derive_where(skip)]
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InjectionKind {
    /// Needs the PodNodeSelector or PodTolerationRestriction plugin, which most clusters do not run.
    NamespaceAnnotation,
    OpenShiftProject,
    /// A namespace's label, for the pods on GKE that select no class.
    DefaultComputeClass,
    /// A rule of Kyverno, Gatekeeper or a mutating policy.
    Mutation(Grantor),
    /// A Kyverno PolicyException, which counts only if Kyverno is set to heed it.
    Exception,
    /// The settings of the cluster's API server switch it on.
    Plugin(Plugin),
    /// A flag of the cluster autoscaler names the taints that go away.
    StartupTaints,
}

#[derive(Clone, Debug)]
#[derive_where(PartialEq)]
pub struct Injection {
    pub kind: InjectionKind,
    pub scope: Scope,
    pub tolerations: Vec<Toleration>,
    pub node_selector: Vec<Requirement>,
    /// Which objects in its scope a mutation or an exception is for.
    pub filters: ObjectFilters,
    pub mutation: Option<Mutation>,
    /// The Kyverno policy and rule that it comes from, or the patterns for those that an exception names.
    pub rules: Vec<(Text, Text)>,
    pub origin: Arc<Origin>,
    /// The names of the clusters that it is deployed to, where that is not all of them.
    pub only_on: Vec<String>,
    #[derive_where(skip)]
    pub span: Span,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Policies {
    pub runtime_classes: Vec<RuntimeClass>,
    pub injections: Vec<Injection>,
    pub admission: AdmissionObjects,
    pub storage: Storage,
}
