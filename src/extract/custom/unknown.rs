//! Objects of a kind that nothing reads: a known kind misspelt, or another that has scheduling fields.

use itertools::Itertools;

use super::table;
use crate::extract::reader::{Strictness, start_alike};
use crate::extract::{Options, Reader, pod, pools, signs, workloads};
use crate::model::{Cause, Fault, names};
use crate::render::{self, Document, group_and_kind};
use crate::syntax::{Tree, WordSet};

/// The fields that show a pod in an object of any kind.
pub const WORDS: &[WordSet] = &[
    &["tolerations"],
    &["nodeSelector"],
    &["nodeAffinity"],
    &["containers:", "\nkind:"],
];

pub fn read(reader: &mut Reader, document: &Document) {
    let root = &document.root;
    let Some((group, kind)) = group_and_kind(root) else {
        return;
    };
    let is_deployer = render::is_deployer(root);
    if table::is_look_alike(root) || !is_deployer && flag_if_misspelt(reader, root, group, kind) {
        return;
    }
    reader.strictness = Strictness::Loose;
    let holders = holders(root);
    // Of the fields, only a list shaped like tolerations surely is what it seems.
    for (_, holder) in &holders {
        if let Some(list) = holder.get("tolerations")
            && pod::are_tolerations(list)
        {
            pod::tolerations(reader, list);
        }
    }
    // What a deployer or a kustomization holds is judged in its build.
    let is_built = is_deployer
        || group.ends_with("config.k8s.io")
        || root.str_at("apiVersion") == Some("builtin");
    if !is_built {
        signs::in_unread_object(reader, root);
    }
    if !is_built && let Some((_, first)) = holders.first() {
        let pods = holders
            .iter()
            .map(|(path, _)| path.clone())
            .unique()
            .collect();
        let cause = Cause::UnreadKind {
            group: group.into(),
            kind: kind.into(),
            pods,
        };
        let mut workload = workloads::new_workload(reader, document);
        workload.unknown = Some(cause.at(&first.span));
        workloads::finish(reader, document, workload);
    }
}

fn flag_if_misspelt(reader: &mut Reader, root: &Tree, group: &str, kind: &str) -> bool {
    // Other tools borrow `apiVersion` and `kind` for files of their own.
    if root.get("metadata").is_none() {
        return false;
    }
    let is_built_in = workloads::kinds().any(|known| known == kind) && !group.contains('.');
    let (field, found, meant) = if is_built_in {
        (
            "apiVersion",
            group,
            names::nearest(group, workloads::GROUPS),
        )
    } else {
        let candidates = kinds_perhaps_meant(reader.context.options, root, group, kind);
        ("kind", kind, names::nearest(kind, candidates))
    };
    let (Some(written), Some(meant)) = (root.get(field), meant) else {
        return false;
    };
    if written.is_unknown() || meant == found {
        return false;
    }
    let fault = Fault::UnknownKind {
        field,
        found: found.into(),
        meant: meant.into(),
    };
    reader.flag(fault, &written.span.narrowed_to(found));
    true
}

/// The known kinds of the group that `kind` may be a misspelling of.
fn kinds_perhaps_meant<'a>(
    options: &'a Options,
    root: &Tree,
    group: &str,
    kind: &str,
) -> Vec<&'a str> {
    let mut kinds = Vec::new();
    for row in options.custom_resources.iter().chain(table::built_in()) {
        if row.is_in(group) {
            kinds.extend(row.kinds.iter().map(String::as_str));
        }
    }
    for known in pools::kinds_in(group) {
        kinds.push(known);
    }
    for known in render::DEPLOYER_KINDS {
        if is_typo_of(kind, known) && would_be_deployer(root, known) {
            kinds.push(known);
        }
    }
    kinds.retain(|known| is_typo_of(kind, known));
    if workloads::GROUPS.contains(&group) {
        for known in workloads::kinds() {
            kinds.push(known);
        }
    }
    kinds
}

/// Not every kind of a group is known, and two real kinds may differ in an early letter, as VMAgent and VLAgent do.
fn is_typo_of(kind: &str, known: &str) -> bool {
    start_alike(kind, known, 3) && names::slips(kind, known).is_some_and(|typos| typos <= 1)
}

fn would_be_deployer(root: &Tree, kind: &str) -> bool {
    let mut corrected = root.clone();
    corrected.set_at("kind", Tree::string(kind, &root.span));
    render::is_deployer(&corrected)
}

/// The maps that hold a pod's scheduling fields, each with its path as a row of the table would write it.
pub fn holders(root: &Tree) -> Vec<(String, &Tree)> {
    let mut found = Vec::new();
    if let Some(spec) = root.get("spec") {
        search(spec, "spec", &mut found);
    }
    found
}

fn search<'a>(tree: &'a Tree, path: &str, found: &mut Vec<(String, &'a Tree)>) {
    if table::is_look_alike(tree) {
        return;
    }
    if has_scheduling_field(tree) {
        found.push((path.into(), tree));
    }
    for item in tree.items() {
        search(item, &format!("{path}[]"), found);
    }
    for entry in tree.entries() {
        // This map has been counted for its `affinity` already.
        let is_affinity = entry.key == "affinity" && entry.value.get("nodeAffinity").is_some();
        if !is_affinity && entry.value.is_collection() {
            search(&entry.value, &format!("{path}.{}", entry.key), found);
        }
    }
}

fn has_scheduling_field(map: &Tree) -> bool {
    let node_affinity = map.get("affinity").unwrap_or(map).get("nodeAffinity");
    map.get("tolerations").is_some_and(pod::are_tolerations)
        || map.get("nodeSelector").is_some_and(are_labels)
        || node_affinity.is_some_and(|affinity| affinity.get(pod::REQUIRED).is_some())
}

/// A label selector, which picks nodes for something other than a pod, has `matchLabels` instead of labels.
fn are_labels(map: &Tree) -> bool {
    !map.entries().is_empty() && map.children().all(|value| value.scalar().is_some())
}
