//! The classes and limits that act on pods, cut down to the fields that bear on scheduling.

use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use crate::extract::snapshot::format::Quantities;
use crate::model::Str;
use crate::render::group_and_kind;
use crate::syntax::Tree;

/// An API group, a kind, and the paths of the fields that are kept. Keys may hold dots, so a blank separates them.
const KEPT: [(&str, &str, &[&str]); 6] = [
    ("node.k8s.io", "RuntimeClass", &["scheduling", "overhead"]),
    (
        "scheduling.k8s.io",
        "PriorityClass",
        &["value", "globalDefault", "preemptionPolicy"],
    ),
    (
        "storage.k8s.io",
        "StorageClass",
        &[
            "metadata annotations storageclass.kubernetes.io/is-default-class",
            "metadata annotations storageclass.beta.kubernetes.io/is-default-class",
            "provisioner",
            "volumeBindingMode",
            "allowedTopologies",
        ],
    ),
    ("", "LimitRange", &["spec"]),
    ("", "ResourceQuota", &["spec"]),
    (
        "",
        "Namespace",
        &[
            "metadata annotations scheduler.alpha.kubernetes.io/defaultTolerations",
            "metadata annotations scheduler.alpha.kubernetes.io/tolerationsWhitelist",
            "metadata annotations scheduler.alpha.kubernetes.io/node-selector",
            "metadata annotations openshift.io/node-selector",
            "metadata labels cloud.google.com/default-compute-class",
            "metadata labels cloud.google.com/default-compute-class-non-daemonset",
        ],
    ),
];

/// `None` for any other kind, and for a namespace that sets nothing.
pub fn trimmed(object: &Tree, kind: &str) -> Option<Value> {
    let mut rows = KEPT.into_iter();
    let (.., paths) =
        rows.find(|&(group, kind, _)| group_and_kind(object) == Some((group, kind)))?;
    let mut kept = json!({"apiVersion": object.str_at("apiVersion"), "kind": kind});
    copy(object, "metadata name", &mut kept);
    copy(object, "metadata namespace", &mut kept);
    let bare = kept.clone();
    for path in paths {
        copy(object, path, &mut kept);
    }
    (kind != "Namespace" || kept != bare).then_some(kept)
}

fn copy(object: &Tree, path: &str, into: &mut Value) {
    let Some(field) = path.split(' ').try_fold(object, Tree::get) else {
        return;
    };
    let mut value = field.to_json("?");
    value.sort_all_objects();
    *path.split(' ').fold(into, |map, key| &mut map[key]) = value;
}

pub fn order(object: &Value) -> [String; 3] {
    let metadata = &object["metadata"];
    [&object["kind"], &metadata["namespace"], &metadata["name"]].map(Value::to_string)
}

/// The requests that LimitRanges give a container which has none, by namespace. The API server has already filled in
/// `defaultRequest` from a range's other fields.
pub fn default_requests(objects: &[Value]) -> FxHashMap<Str, Quantities> {
    let mut by_namespace = FxHashMap::<Str, Quantities>::default();
    for range in objects
        .iter()
        .filter(|object| object["kind"] == "LimitRange")
    {
        let namespace = range["metadata"]["namespace"].as_str().unwrap_or("default");
        let defaults = by_namespace.entry(namespace.into()).or_default();
        let limits = range["spec"]["limits"].as_array().into_iter().flatten();
        for limit in limits.filter(|limit| limit["type"] == "Container") {
            for (resource, quantity) in limit["defaultRequest"].as_object().into_iter().flatten() {
                if let Some(quantity) = quantity.as_str() {
                    defaults.entry(resource.into()).or_insert(quantity.into());
                }
            }
        }
    }
    by_namespace
}
