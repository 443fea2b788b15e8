//! What platforms and distributions add by themselves, from `rules/platforms.yaml`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::{OneOrMany, Platform, Source, table};

/// Who sets a node up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum NodeKind {
    /// A managed node group.
    Eks,
    EksHybrid,
    AutoMode,
    Gke,
    Aks,
    /// The virtual node that runs pods in Azure Container Instances.
    AksVirtual,
    Oke,
    /// DigitalOcean Kubernetes.
    Doks,
    Kops,
    /// A control plane that kubeadm sets up.
    Kubeadm,
    Rke,
    K0s,
    /// k3s or RKE2.
    K3s,
    Talos,
    Other,
}

impl NodeKind {
    /// Whether the distribution brings its own control plane.
    pub fn is_self_hosted(self) -> bool {
        matches!(
            self,
            Self::Kops | Self::Kubeadm | Self::Rke | Self::K0s | Self::K3s | Self::Talos
        )
    }
}

/// A setting of a pool from which labels and taints follow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Setting {
    Name,
    Machine,
    Accelerator,
    Spot,
    Preemptible,
    Image,
    Sandbox,
    Queued,
    ArmTaint,
    Critical,
    Role,
    Schedulable,
    Version,
    Script,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct NodeRow {
    on: Vec<NodeKind>,
    pub when: BTreeMap<Setting, Vec<String>>,
    pub unless: BTreeMap<Setting, Vec<String>>,
    pub labels: BTreeMap<String, OneOrMany>,
    pub taints: Vec<String>,
    pub by: String,
    #[serde(rename = "source")]
    _source: Source,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TolerationRow {
    on: Platform,
    /// `key` or `key=value`.
    pub selects: String,
    pub tolerates: String,
    pub by: String,
    #[serde(rename = "source")]
    _source: Source,
}

/// An admission plugin that bears on scheduling, and that Kubernetes leaves off.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, strum::EnumString)]
pub enum Plugin {
    ExtendedResourceToleration,
    PodNodeSelector,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case", deny_unknown_fields)]
struct PluginRow {
    on: Platform,
    node_labels: Vec<String>,
    runs: Vec<Plugin>,
    may_run: Vec<Plugin>,
    #[serde(rename = "source")]
    _source: Source,
}

/// PriorityClasses that a platform allows only in a namespace whose ResourceQuota covers them.
#[derive(Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct PriorityRow {
    on: Platform,
    classes: Vec<String>,
    /// The namespaces to which the platform gives such a quota itself.
    covered_in: Vec<String>,
    #[serde(rename = "source")]
    _source: Source,
}

impl PriorityRow {
    pub fn is_covered_in(&self, namespace: &str) -> bool {
        self.covered_in.iter().any(|covered| covered == namespace)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    nodes: Vec<NodeRow>,
    tolerations: Vec<TolerationRow>,
    plugins: Vec<PluginRow>,
    priorities: Vec<PriorityRow>,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| table!("rules/platforms.yaml"));

pub fn node_rows(kind: NodeKind) -> impl Iterator<Item = &'static NodeRow> {
    TABLE.nodes.iter().filter(move |row| row.on.contains(&kind))
}

pub fn toleration_rows(platform: Platform) -> impl Iterator<Item = &'static TolerationRow> {
    TABLE
        .tolerations
        .iter()
        .filter(move |row| row.on == platform)
}

/// The admission plugins of one cluster's platform.
#[derive(Debug, Default)]
pub struct Plugins {
    pub running: Vec<Plugin>,
    pub perhaps_running: Vec<Plugin>,
}

/// `has_label` says if a node has a label that matches one of the patterns.
pub fn plugins(platform: Platform, has_label: impl Fn(&[String]) -> bool) -> Plugins {
    let mut plugins = Plugins::default();
    for row in TABLE.plugins.iter().filter(|row| row.on == platform) {
        if row.node_labels.is_empty() || has_label(&row.node_labels) {
            plugins.running.extend(&row.runs);
            plugins.perhaps_running.extend(&row.may_run);
        }
    }
    plugins
}

pub fn limited_priority(platform: Platform, class: &str) -> Option<&'static PriorityRow> {
    let mut rows = TABLE.priorities.iter();
    rows.find(|row| row.on == platform && row.classes.iter().any(|limited| limited == class))
}
