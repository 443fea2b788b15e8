//! Scheduling fields that are misspelt, or stand at the wrong depth. This is no general schema check.

use std::fmt::Display;

use super::fields::FIELDS;
use super::sections::{PREFERRED, REQUIRED};
use super::tolerations::TOLERATION_FIELDS;
use super::{containers, ports, settings};
use crate::extract::Reader;
use crate::extract::reader::{POD_FIELDS, flag_if_misplaced};
use crate::model::names;
use crate::syntax::{Entry, Tree};

/// Near misses of these are flagged only in a whole pod spec, since an operator may have fields of its own like them.
const RARER_FIELDS: &[&str] = &[
    "initContainers",
    "overhead",
    "preemptionPolicy",
    "resourceClaims",
    "resources",
    "schedulingGates",
];
/// Parts of a spread or an affinity, each with where it belongs.
const INNER_FIELDS: [(&str, &str); 8] = [
    ("maxSkew", "an item of `topologySpreadConstraints`"),
    (
        "whenUnsatisfiable",
        "an item of `topologySpreadConstraints`",
    ),
    ("topologyKey", "a spread constraint or a pod affinity term"),
    (
        "labelSelector",
        "a spread constraint or a pod affinity term",
    ),
    ("nodeSelectorTerms", "`affinity.nodeAffinity`"),
    ("matchExpressions", "a term of `affinity`"),
    (
        REQUIRED,
        "`nodeAffinity`, `podAffinity` or `podAntiAffinity`",
    ),
    (
        PREFERRED,
        "`nodeAffinity`, `podAffinity` or `podAntiAffinity`",
    ),
];
/// Maps whose keys are the user's own.
const FREE_FORM: [&str; 6] = [
    "labels",
    "annotations",
    "matchLabels",
    "volumeAttributes",
    "options",
    "managedFields",
];

/// Searches a part of an object in which no scheduling field belongs.
fn check_bystander(reader: &mut Reader, entry: &Entry, pod_spec: impl Display + Copy) {
    if !flag_if_misplaced(reader, entry, pod_spec) && entry.key != "status" {
        let is_free_form = FREE_FORM.contains(&entry.key.as_str());
        check_below(reader, &entry.value, is_free_form, pod_spec);
    }
}

fn check_below(
    reader: &mut Reader,
    tree: &Tree,
    is_free_form: bool,
    pod_spec: impl Display + Copy,
) {
    for item in tree.items() {
        check_below(reader, item, is_free_form, pod_spec);
    }
    for entry in tree.entries() {
        // A label may well be called `affinity`.
        if !is_free_form || entry.value.scalar().is_none() {
            check_bystander(reader, entry, pod_spec);
        }
    }
}

fn holds_scheduling_field(tree: &Tree) -> bool {
    tree.has_key(&|key| POD_FIELDS.contains(&key))
}

/// Checks each level from the top of an object down to its pod spec.
pub fn check_surroundings(reader: &mut Reader, root: &Tree, path: &str) {
    check_levels(reader, root, path, format_args!("`{path}`"));
    let belongs = format_args!("a container in `{path}`");
    let mut level = root;
    for step in path.split('.') {
        flag_resources(reader, level, belongs);
        if let Some(metadata) = level.get("metadata") {
            flag_resources(reader, metadata, belongs);
        }
        let Some(next) = level.get(step) else { return };
        level = next;
    }
}

/// Flags the `resources` of a map that can have none.
fn flag_resources(reader: &mut Reader, map: &Tree, belongs: impl Display + Copy) {
    for entry in map.entries() {
        if containers::is_resources(entry) {
            reader.misplaced(entry, belongs);
        }
    }
}

/// Checks the pod template of a custom resource.
pub fn check_template(reader: &mut Reader, template: &Tree, path: &str) {
    check_levels(reader, template, "spec", format_args!("`{path}`"));
}

fn check_levels(reader: &mut Reader, top: &Tree, path: &str, pod_spec: impl Display + Copy) {
    let mut level = top;
    for step in path.split('.') {
        reader.check_duplicates(level, |first| {
            first.key == step && holds_scheduling_field(&first.value)
        });
        for entry in level.entries() {
            if entry.key != step {
                check_bystander(reader, entry, pod_spec);
            }
        }
        let Some(next) = level.get(step) else { return };
        if next.is_list() && holds_scheduling_field(next) {
            return reader.wrong_type(step, next, "a map");
        }
        level = next;
    }
}

/// Flags the keys of a pod spec that are parts of one of its scheduling fields, indented too little.
fn check_strays(reader: &mut Reader, spec: &Tree) {
    let mut follows_empty_selector = false;
    for entry in spec.entries() {
        let key = entry.key.as_str();
        if FIELDS.spec.knows(key) || names::nearest(key, POD_FIELDS.iter().copied()).is_some() {
            follows_empty_selector = key == "nodeSelector" && entry.value.is_null();
        } else if let Some(&meant) = POD_FIELDS
            .iter()
            .find(|field| field.strip_suffix("Name") == Some(key))
        {
            reader.unknown_field(spec, entry, "a pod spec", POD_FIELDS, Some(meant));
        } else if containers::is_list_of_amounts(entry) {
            reader.misplaced(entry, "a container's `resources`");
        } else if TOLERATION_FIELDS.contains(&key) && spec.entry("tolerations").is_some() {
            reader.misplaced(entry, "an item of `tolerations`");
        } else if let Some((_, belongs)) = INNER_FIELDS.iter().find(|(inner, _)| *inner == key) {
            reader.misplaced(entry, belongs);
        } else if looks_like_label(entry) && (follows_empty_selector || !may_be_field(key)) {
            reader.misplaced(entry, "`nodeSelector`");
        }
    }
}

fn looks_like_label(entry: &Entry) -> bool {
    entry.value.scalar().is_some()
        && (!entry.value.is_unknown() || entry.key.contains('/'))
        && names::key_problem(&entry.key).is_none()
        && !FIELDS.spec.nearly_knows(&entry.key)
}

/// A later Kubernetes may add fields, and their names will be in camel case.
fn may_be_field(key: &str) -> bool {
    key.starts_with(|letter: char| letter.is_ascii_lowercase())
        && key.chars().all(|letter| letter.is_ascii_alphanumeric())
}

/// `kubectl patch` obeys a `$patch` among the tolerations. In a whole pod, or in what a build made, it has been left over.
fn check_directives(reader: &mut Reader, spec: &Tree) {
    if !super::has_image(spec) && reader.origin.build.is_none() {
        return;
    }
    for item in spec.items_at("tolerations") {
        if let Some(directive) = item.entry("$patch") {
            reader.unknown_field(item, directive, "a toleration", TOLERATION_FIELDS, None);
        }
    }
}

pub fn check_spec(reader: &mut Reader, spec: &Tree, is_pod_spec: bool) {
    let is_whole_spec = is_pod_spec && !reader.is_loose();
    if spec
        .entries()
        .iter()
        .any(|entry| !FIELDS.spec.knows(&entry.key))
    {
        reader.check_near_misses(spec, "a pod spec", POD_FIELDS);
        if is_whole_spec {
            reader.check_near_misses(spec, "a pod spec", RARER_FIELDS);
        }
    }
    if is_whole_spec {
        check_strays(reader, spec);
        check_directives(reader, spec);
        containers::check_stray_dashes(reader, spec.items_at("containers"));
        for list in ["containers", "initContainers"] {
            for container in spec.items_at(list) {
                containers::check_strays(reader, container);
            }
        }
        for volume in spec.items_at("volumes") {
            flag_resources(reader, volume, "a container");
        }
        ports::check(reader, spec);
        settings::check(reader, spec);
    }
    for entry in spec
        .entries()
        .iter()
        .filter(|entry| !POD_FIELDS.contains(&entry.key.as_str()))
    {
        if matches!(entry.key.as_str(), "taints" | "taint") && is_pod_spec {
            reader.misplaced(entry, "a node");
        } else if is_pod_spec {
            check_bystander(reader, entry, "the pod spec, beside `containers`");
        }
    }
}
