//! The cheap byte search that passes over documents which cannot matter.

use aho_corasick::AhoCorasick;
use rustc_hash::FxHashSet;

/// Kinds that hold no pod and no pool, whatever words they contain.
const INERT_KINDS: &[&str] = &[
    "ClusterRole",
    "ClusterRoleBinding",
    "ConfigMap",
    "ConfigMapList",
    "CustomResourceDefinition",
    "Ingress",
    "PersistentVolume",
    "PrometheusRule",
    "Role",
    "RoleBinding",
    "Secret",
    "Service",
    "ServiceAccount",
];

/// Parts of the words that scheduling fields, and the pool formats that have no `kind`, cannot do without.
const WORDS: &[&str] = &[
    "olerat",
    "taint",
    "Taint",
    "odeSelector",
    "ode_selector",
    "ffinity",
    "containers",
    "node-label",
    "node_labels",
    "nodeLabels",
    "allowSchedulingOn",
    "controlPlane",
    "controlplane",
    "AWS::EKS",
    "\"apiVersion\"",
    "\"kind\"",
];

pub struct Relevance {
    kinds: FxHashSet<String>,
    words: Option<AhoCorasick>,
}

impl Relevance {
    /// `kinds` matter even when they hold none of the words.
    pub fn new(kinds: impl IntoIterator<Item = String>) -> Self {
        Self { kinds: kinds.into_iter().collect(), words: AhoCorasick::new(WORDS).ok() }
    }

    pub fn matters(&self, document: &str) -> bool {
        let has_words = || self.words.as_ref().is_none_or(|words| words.is_match(document));
        match top_level_field(document, "kind") {
            Some("Service") => top_level_field(document, "apiVersion").is_some_and(|version| version != "v1"),
            Some(kind) if INERT_KINDS.contains(&kind) => false,
            Some(kind) => self.kinds.contains(kind) || kind.ends_with("List") || has_words(),
            None => has_words() || document.contains("apiVersion:"),
        }
    }
}

/// The value of a key at the start of a line, found without parsing.
pub fn top_level_field<'a>(document: &'a str, key: &str) -> Option<&'a str> {
    let value = document.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix(':'))?;
    Some(value.split_whitespace().next()?.trim_matches(['"', '\'']))
}
