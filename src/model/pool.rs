//! Node pools, and the clusters they make up.

use std::collections::BTreeMap;
use std::fmt;

use derive_where::derive_where;
use itertools::Itertools;

use super::platforms::{self, Plugin, Plugins};
use super::{
    Answer, Assumption, AssumptionKind, Cached, Capacity, Cause, Effect, KubernetesVersion,
    Operator, Platform, Requirement, Scope, Span, Str, Taint, Text, Toleration, Unknown, keys,
    names,
};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum PoolKind {
    /// One Node object. A live one came from a cluster, so the labels it lacks are really absent.
    Node {
        live: bool,
    },
    /// One machine that a tool sets up.
    Machine,
    Group,
    /// Karpenter makes a node to suit the pod, within the pool's requirements.
    Karpenter,
    /// Takes the pods that it selects, and no others.
    Fargate(Vec<Scope>),
    /// Nodes that a command names. They belong to some pool, but nothing says which.
    Touched,
    /// Nodes that a command or a NodeFeatureRule only labels. Nothing here makes them, so they are no further place
    /// for a pod that does not select those labels.
    Labelled {
        may_be_tainted: bool,
    },
    /// Stands for pools that cannot be worked out.
    Unknown(Cause),
}

impl PoolKind {
    /// Labelled nodes, before anything is known of their cluster.
    pub const LABELLED: Self = Self::Labelled {
        may_be_tainted: true,
    };
}

/// The values that a label can have on the nodes of one pool.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Values {
    OneOf(Vec<Str>),
    /// A name to which the provider may add `-` and a suffix.
    Generated(Str),
    /// The start of a name, to which the provider adds a suffix.
    Prefixed(Str),
    /// Whichever value a pod asks for, among those that meet the requirements.
    Meeting(Vec<Requirement>),
    Unknown,
    Absent,
}

impl Values {
    pub fn of(text: &Text) -> Self {
        text.get().map_or(Self::Unknown, Self::one)
    }

    pub fn one(value: &str) -> Self {
        Self::OneOf(vec![value.into()])
    }

    /// Whether no node of the pool has the label.
    pub fn is_absent(&self) -> bool {
        match self {
            Self::Meeting(requirements) => requirements
                .iter()
                .any(|requirement| requirement.operator == Some(Operator::DoesNotExist)),
            _ => *self == Self::Absent,
        }
    }

    /// The values that are spelt out.
    pub fn listed(&self) -> Vec<&str> {
        match self {
            Self::OneOf(values) => values.iter().map(Str::as_str).collect(),
            Self::Generated(name) => vec![name],
            Self::Meeting(requirements) => requirements
                .iter()
                .filter(|requirement| requirement.is_positive())
                .flat_map(Requirement::known_values)
                .collect(),
            Self::Prefixed(_) | Self::Unknown | Self::Absent => Vec::new(),
        }
    }
}

#[derive(Clone, Debug)]
#[derive_where(PartialEq, Eq, Hash)]
pub struct Label {
    pub values: Values,
    /// Nobody typed it: the platform adds it.
    pub implied: bool,
    #[derive_where(skip)]
    pub span: Span,
}

impl Label {
    pub fn describe(&self, key: &str) -> String {
        match &self.values {
            Values::OneOf(values) if values.len() == 1 => {
                format!("{key}={}", values.iter().join(""))
            }
            Values::OneOf(values) => format!("{key} in ({})", values.iter().join(", ")),
            Values::Generated(name) => format!("{key}={name}[-*]"),
            Values::Prefixed(start) => format!("{key}={start}*"),
            Values::Meeting(requirements) => requirements.iter().join(", "),
            Values::Unknown => format!("{key}=?"),
            Values::Absent => format!("!{key}"),
        }
    }
}

#[derive(Clone, Debug)]
#[derive_where(PartialEq, Eq, Hash)]
pub struct Pool {
    pub name: Text,
    /// The name of the Terraform resource or `for_each` key that declares it.
    pub declared_as: Option<Str>,
    pub kind: PoolKind,
    pub platform: Platform,
    /// A distribution that brings its own control plane sets it up, as k3s and Talos do.
    pub is_self_hosted: bool,
    pub labels: BTreeMap<Str, Label>,
    /// Where the values of labels were typed, if that is in another file than their keys.
    #[derive_where(skip)]
    pub passed_values: BTreeMap<Str, Span>,
    /// The labels and cloud tags of the object that declares it, which no node gets.
    pub object_labels: Vec<(Text, Text)>,
    /// It may have labels besides those listed.
    pub more_labels: bool,
    /// It was read from a cluster: a NodePool as kubectl lists it, or a group whose nodes were seen.
    pub is_live: bool,
    pub taints: Vec<Taint>,
    pub max_nodes: Option<u32>,
    pub capacity: Capacity,
    /// What must hold for it to be as it was read.
    pub assumptions: Vec<Assumption>,
    #[derive_where(skip)]
    pub span: Span,
}

impl Pool {
    pub fn new(name: Text, kind: PoolKind) -> Self {
        let single = matches!(kind, PoolKind::Node { .. } | PoolKind::Machine);
        Self {
            span: name.span.clone(),
            name,
            declared_as: None,
            kind,
            platform: Platform::Other,
            is_self_hosted: false,
            labels: BTreeMap::new(),
            passed_values: BTreeMap::new(),
            object_labels: Vec::new(),
            more_labels: false,
            is_live: false,
            taints: Vec::new(),
            max_nodes: single.then_some(1),
            capacity: Capacity::default(),
            assumptions: Vec::new(),
        }
    }

    pub fn unknown(Unknown { cause, span }: Unknown) -> Self {
        let pool = Self::new(Text::new("(unknown)", &span), PoolKind::Unknown(cause));
        Self {
            more_labels: true,
            ..pool
        }
    }

    pub fn set_label(&mut self, key: &Text, value: &Text) {
        match key.get() {
            Some(name) => {
                let label = Label {
                    values: Values::of(value),
                    implied: false,
                    span: key.span.through(&value.span),
                };
                self.labels.insert(name.into(), label);
                if value.span.path() != key.span.path() {
                    self.passed_values.insert(name.into(), value.span.clone());
                }
            }
            None => self.more_labels = true,
        }
    }

    /// Adds a label that the platform sets, unless the declaration has set it.
    pub fn imply_label(&mut self, key: &str, values: Values) {
        let span = self.span.clone();
        self.labels.entry(key.into()).or_insert(Label {
            values,
            implied: true,
            span,
        });
    }

    /// Adds a taint, in place of one with the same key and effect.
    pub fn set_taint(&mut self, taint: Taint) {
        self.taints.retain(|old| !old.collides_with(&taint));
        self.taints.push(taint);
    }

    pub fn imply_taint(&mut self, taint: Taint) {
        if !self.taints.iter().any(|old| old.collides_with(&taint)) {
            self.taints.push(taint);
        }
    }

    /// A Node object or a machine, as opposed to a group that may have any number of nodes, or none.
    pub fn is_one_node(&self) -> bool {
        matches!(self.kind, PoolKind::Node { .. } | PoolKind::Machine)
    }

    pub fn is_node(&self) -> bool {
        matches!(self.kind, PoolKind::Node { .. })
    }

    pub fn is_only_labelled(&self) -> bool {
        matches!(self.kind, PoolKind::Labelled { .. })
    }

    /// Nodes that only a command names, such as `kubectl label`, may belong to any pool.
    pub fn may_be_any_pool(&self) -> bool {
        self.kind == PoolKind::Touched || self.is_only_labelled()
    }

    /// Whether its labels were read from real nodes, so that those which it lacks are really absent.
    pub fn has_all_labels(&self) -> bool {
        match self.kind {
            PoolKind::Node { live } => live,
            PoolKind::Group => self.is_live,
            _ => false,
        }
    }

    /// Whether it is nodes that Karpenter made, rather than their NodePool. Karpenter may as well make others.
    pub fn is_made_by_karpenter(&self) -> bool {
        (self.is_node() || self.kind == PoolKind::Group)
            && keys::KARPENTER_POOLS
                .iter()
                .any(|key| self.labels.contains_key(*key))
    }

    /// Whether it may have labels or taints that cannot be worked out.
    pub fn is_partial(&self) -> bool {
        let mut assumptions = self.assumptions.iter();
        self.more_labels
            || !self.taints.iter().all(Taint::is_known)
            || assumptions.any(|assumption| assumption.kind == AssumptionKind::LaunchTemplate)
    }

    /// Whether it is nodes with known properties, rather than Fargate or a stand-in.
    pub fn has_nodes(&self) -> bool {
        !matches!(self.kind, PoolKind::Fargate(_) | PoolKind::Unknown(_))
    }

    /// Whether a maintenance script taints it, so that advice about its taints would be noise.
    pub fn is_in_maintenance(&self) -> bool {
        self.assumptions
            .iter()
            .any(|assumption| assumption.kind == AssumptionKind::LastingTaint)
    }

    pub fn is_control_plane(&self) -> bool {
        for (key, label) in &self.labels {
            let is_set = !matches!(label.values, Values::Unknown | Values::Absent);
            if is_set && keys::marks_control_plane(key) {
                return true;
            }
        }
        let mut taint_keys = self.taints.iter().filter_map(|taint| taint.key.get());
        taint_keys.any(keys::marks_control_plane)
    }

    /// Whether Karpenter picks the label's value to suit the pod, unless the pool says otherwise.
    pub fn leaves_to_karpenter(&self, key: &str) -> bool {
        self.kind == PoolKind::Karpenter
            && keys::is_karpenter_choice(key, self.karpenter_provider())
    }

    fn karpenter_provider(&self) -> Option<keys::Provider> {
        match self.platform {
            Platform::Eks if self.labels.contains_key(keys::COMPUTE_TYPE) => {
                Some(keys::Provider::AutoMode)
            }
            Platform::Eks => Some(keys::Provider::Aws),
            Platform::Aks => Some(keys::Provider::Azure),
            Platform::Gke => Some(keys::Provider::Gcp),
            Platform::Other | Platform::Unknown => None,
        }
    }

    pub fn typed_labels(&self) -> impl Iterator<Item = (&Str, &Label)> {
        self.labels.iter().filter(|(_, label)| !label.implied)
    }

    pub fn repelling_taints(&self) -> impl Iterator<Item = &Taint> {
        self.taints.iter().filter(|taint| taint.repels())
    }
}

impl fmt::Display for Pool {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let noun = match self.kind {
            PoolKind::Node { .. } | PoolKind::Machine | PoolKind::Touched => "node",
            PoolKind::Labelled { .. } => "node",
            PoolKind::Fargate(_) => "Fargate profile",
            _ => "pool",
        };
        write!(out, "{noun} `{}`", self.name)
    }
}

/// What `kubectl taint` and `kubectl label` can do to a node.
#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    AddTaint(Taint),
    /// With no effect, every taint that has the key.
    RemoveTaint {
        key: Text,
        effect: Option<Effect>,
    },
    SetLabel {
        key: Text,
        value: Text,
    },
    RemoveLabel {
        key: Text,
    },
}

impl Change {
    pub fn apply(&self, pool: &mut Pool) {
        match self {
            Self::AddTaint(taint) => pool.set_taint(taint.clone()),
            // A key that cannot be worked out may be any taint's.
            Self::RemoveTaint { key, .. } if key.get().is_none() => {
                for taint in &mut pool.taints {
                    taint.effect = None;
                }
            }
            Self::RemoveTaint { key, effect } => {
                pool.taints.retain(|taint| {
                    taint.key != *key || (effect.is_some() && taint.effect != *effect)
                });
            }
            Self::SetLabel { key, value } => pool.set_label(key, value),
            Self::RemoveLabel { key } => {
                let absent = Label {
                    values: Values::Absent,
                    implied: false,
                    span: key.span.clone(),
                };
                if let Some(key) = key.get() {
                    pool.labels.insert(key.into(), absent);
                }
            }
        }
    }

    pub fn is_removal(&self) -> bool {
        matches!(self, Self::RemoveTaint { .. } | Self::RemoveLabel { .. })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Cluster {
    /// Unique in a run.
    pub name: String,
    pub pools: Vec<Pool>,
    /// Why it may have pools that are not declared. Empty for a complete cluster.
    pub open_because: Vec<Unknown>,
    /// Some of its groups are known only from a list of Nodes, which shows no group that is scaled to zero.
    pub lacks_empty_pools: bool,
    /// What must hold for these to be its pools.
    pub assumptions: Vec<Assumption>,
    pub injected_tolerations: Vec<Toleration>,
    pub kubernetes_version: Option<KubernetesVersion>,
    /// It runs on a developer's machine, or is declared among tests or examples.
    pub is_for_trying_out: bool,
    pub platform: Platform,
    /// Its platform's admission plugins, once a pod has been admitted. Finding them takes a look at every node.
    pub plugins: Cached<Plugins>,
    pub span: Span,
}

impl Cluster {
    pub fn new(span: &Span) -> Self {
        Self {
            name: String::new(),
            pools: Vec::new(),
            open_because: Vec::new(),
            lacks_empty_pools: false,
            assumptions: Vec::new(),
            injected_tolerations: Vec::new(),
            kubernetes_version: None,
            is_for_trying_out: false,
            platform: Platform::Other,
            plugins: Cached::default(),
            span: span.clone(),
        }
    }

    /// Whether its platform switches an admission plugin on.
    pub fn platform_runs(&self, plugin: Plugin) -> Answer {
        let plugins = self.plugins.0.get_or_init(|| {
            platforms::plugins(self.platform, |patterns| self.has_label_key(patterns))
        });
        if plugins.running.contains(&plugin) {
            Answer::Yes
        } else if self.platform == Platform::Unknown || plugins.perhaps_running.contains(&plugin) {
            Answer::Maybe
        } else {
            Answer::No
        }
    }

    fn has_label_key(&self, patterns: &[String]) -> bool {
        let mut labels = self.pools.iter().flat_map(|pool| pool.labels.keys());
        labels.any(|key| keys::matches_any(patterns, key))
    }

    /// Whether a command or a template that makes or labels nodes, and is not understood, has this label value as a
    /// word. It may then give that value to some node.
    pub fn may_be_given_unread(&self, value: &str) -> bool {
        for reason in &self.open_because {
            let text = match reason.cause {
                Cause::PoolCommand | Cause::LabelCommand | Cause::PoolTemplate => {
                    reason.span.text()
                }
                // The span of these is only an object's name, and the labels are elsewhere in the file.
                Cause::AutoProvisioning(_) | Cause::SelfManagedNodes | Cause::UnreadPool(_) => {
                    &reason.span.file.text
                }
                _ => continue,
            };
            if has_word_outside_comments(text, value) {
                return true;
            }
        }
        false
    }

    /// Whether one of the patterns names it, or there are none. `prod` also names `prod (eu)`.
    pub fn is_among(&self, patterns: &[String]) -> bool {
        patterns.is_empty()
            || patterns
                .iter()
                .any(|pattern| matches_name(pattern, &self.name))
    }

    pub fn pool_named(&self, name: &Text) -> Option<&Pool> {
        self.pools.iter().find(|pool| pool.name == *name)
    }

    pub fn is_complete(&self) -> bool {
        self.open_because.is_empty()
    }
}

/// Whether a pattern matches the name of a cluster or a pool. `prod` also matches `prod (eu)`.
pub fn matches_name(pattern: &str, name: &str) -> bool {
    let unqualified = name.split(" (").next().unwrap_or_default();
    keys::matches(pattern, name) || keys::matches(pattern, unqualified)
}

fn has_word_outside_comments(text: &str, wanted: &str) -> bool {
    let lines = text.lines().map(names::without_comment);
    lines
        .flat_map(|line| line.split(ends_label_value))
        .any(|word| word == wanted)
}

fn ends_label_value(character: char) -> bool {
    !character.is_alphanumeric() && !matches!(character, '-' | '_' | '.')
}
