//! What Karpenter's CRD refuses in a NodePool: pkg/apis/crds/karpenter.sh_nodepools.yaml in kubernetes-sigs/karpenter.

use std::ops::RangeInclusive;

use crate::extract::Reader;
use crate::extract::amounts::amount;
use crate::model::{Fault, ResourceFault, Span, Text, keys};
use crate::syntax::{Entry, Tree};

/// The path of each map that holds a NodePool's own settings, what messages call it, and its fields.
const LEVELS: [(&str, &str, &[&str]); 4] = [
    (
        "spec",
        "a NodePool's spec",
        &["template", "limits", "disruption", "weight", "replicas"],
    ),
    (
        "spec.template",
        "a NodePool's template",
        &["metadata", "spec"],
    ),
    (
        "spec.template.metadata",
        "a node template's metadata",
        &["labels", "annotations"],
    ),
    (
        NODE,
        "a node template",
        &[
            "taints",
            "startupTaints",
            "requirements",
            "nodeClassRef",
            "expireAfter",
            "terminationGracePeriod",
        ],
    ),
];
const NODE: &str = "spec.template.spec";

/// The other maps into which a setting strays.
const NEIGHBOURS: [(&str, &str, &[&str]); 3] = [
    ("", "a NodePool", &["metadata", "spec"]),
    (
        "spec.template.spec.nodeClassRef",
        "a node class reference",
        &["group", "kind", "name"],
    ),
    (
        "spec.disruption",
        "a NodePool's disruption",
        &["consolidationPolicy", "consolidateAfter", "budgets"],
    ),
];

pub fn check(reader: &mut Reader, root: &Tree) {
    let is_beta = root.str_at("apiVersion") == Some("karpenter.sh/v1beta1");
    for (path, name, own_fields) in LEVELS.into_iter().chain(NEIGHBOURS) {
        let Some(map) = root.at(path) else { continue };
        reader.check_near_misses(map, name, own_fields);
        for entry in map.entries() {
            // Before v1, a NodePool had `kubelet`, and `expireAfter` under `disruption`.
            let was_here = is_beta && matches!(entry.key.as_str(), "kubelet" | "expireAfter");
            if !own_fields.contains(&entry.key.as_str()) && !was_here && !entry.value.is_null() {
                check_depth(reader, entry);
            }
        }
    }
    check_sizes(reader, root);
    for label in root.entries_at("spec.template.metadata.labels") {
        check_key(reader, &label.key_text());
    }
    let Some(node) = root.at(NODE) else { return };
    for requirement in node.items_at("requirements") {
        check_requirement(reader, requirement);
    }
    for taint in node
        .items_at("taints")
        .iter()
        .chain(node.items_at("startupTaints"))
    {
        if let Some(value) = taint.get("value")
            && value.as_str() == Some("")
        {
            refuse(
                reader,
                &value.span,
                "a taint with an empty `value`",
                "Leave `value` out.",
            );
        }
    }
}

/// Flags a field that belongs at another level. Any other unknown field may be one of a newer release.
fn check_depth(reader: &mut Reader, entry: &Entry) {
    let mut levels = LEVELS.into_iter();
    if let Some((home, ..)) = levels.find(|(.., fields)| fields.contains(&entry.key.as_str())) {
        reader.misplaced(entry, format!("`{home}`"));
    } else if entry.key == "kubelet" {
        reader.misplaced(entry, "the `spec` of the node class");
    }
}

fn refuse(reader: &mut Reader, span: &Span, what: &'static str, remedy: &'static str) {
    reader.flag(Fault::NotInNodePool { what, remedy }, span);
}

fn is_outside(number: &Tree, range: RangeInclusive<f64>) -> bool {
    number
        .as_number()
        .is_some_and(|number| !range.contains(&number))
}

fn check_sizes(reader: &mut Reader, root: &Tree) {
    let is_static = root
        .at("spec.replicas")
        .is_some_and(|count| count.as_number().is_some());
    if let Some(weight) = root.at("spec.weight") {
        if is_outside(weight, 1.0..=100.0) {
            refuse(
                reader,
                &weight.span,
                "this `weight`",
                "Give a number from 1 to 100, or leave it out.",
            );
        } else if is_static {
            refuse(
                reader,
                &weight.span,
                "both `replicas` and a `weight`",
                "Remove one of them.",
            );
        }
    }
    for entry in root.entries_at("spec.limits") {
        let limit = amount(entry);
        if is_static && entry.key != "nodes" {
            let what = "both `replicas` and a limit other than `nodes`";
            refuse(reader, &entry.key_span, what, "Remove one of them.");
        } else if limit.quantity.is_none()
            && let Some(found) = entry.value.known_at("")
        {
            let fault = ResourceFault::Quantity {
                resource: limit.resource,
                found: found.into(),
            };
            reader.flag(Fault::Resources(fault), &entry.value.span);
        }
    }
}

fn check_key(reader: &mut Reader, key: &Text) {
    let Some(found) = key.get() else { return };
    let is_karpenters = found
        .split('/')
        .next()
        .is_some_and(|domain| domain.ends_with("karpenter.sh"));
    if found == keys::HOSTNAME || is_karpenters && found != "karpenter.sh/capacity-type" {
        reader.flag(Fault::ReservedKey(found.into()), &key.span);
    }
}

fn check_requirement(reader: &mut Reader, requirement: &Tree) {
    if let Some(key) = requirement.get("key") {
        check_key(reader, &key.text());
    }
    let operator = requirement.str_at("operator").unwrap_or_default();
    let values = requirement.get("values");
    if let Some(least) = requirement.get("minValues") {
        // A variable may stand for several values.
        let listed = values.filter(|list| {
            operator == "In" && !list.is_partial() && !list.children().any(Tree::is_unknown)
        });
        if is_outside(least, 1.0..=50.0) {
            refuse(
                reader,
                &least.span,
                "this `minValues`",
                "Give a number from 1 to 50.",
            );
        } else if listed.is_some_and(|list| is_outside(least, 0.0..=list.items().len() as f64)) {
            let what = "a `minValues` above the number of values";
            refuse(reader, &least.span, what, "List more values, or lower it.");
        }
    }
    if matches!(operator, "Gt" | "Lt" | "Gte" | "Lte")
        && let [bound] = requirement.items_at("values")
        && bound
            .known_at("")
            .is_some_and(|text| text.parse::<u64>().is_err())
    {
        refuse(
            reader,
            &bound.span,
            "this bound",
            "Give a whole number that is not negative.",
        );
    }
}
