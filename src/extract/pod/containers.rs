//! A container's `resources`, where they are misspelt or stand at the wrong depth.

use super::fields::FIELDS;
use crate::extract::Reader;
use crate::model::names;
use crate::syntax::{Entry, Tree};

/// Checks a container that the API server gets as it is written.
pub fn check(reader: &mut Reader, container: &Tree) {
    if container
        .entries()
        .iter()
        .any(|entry| !FIELDS.container.knows(&entry.key))
    {
        reader.check_near_misses(container, "a container", &["resources"]);
    }
    for entry in container.entries() {
        if is_list_of_amounts(entry) {
            reader.misplaced(entry, "`resources`");
        } else if entry.value.is_collection() && names::slips(&entry.key, "resources").is_none() {
            check_below(reader, &entry.value);
        }
    }
}

/// Checks a container of a whole pod spec, which cannot have fields of an operator's own.
pub fn check_strays(reader: &mut Reader, container: &Tree) {
    for entry in container.entries() {
        match entry.key.as_str() {
            _ if entry.value.is_null() => {}
            "cpu" | "memory" => {
                reader.misplaced(entry, "`resources.requests` or `resources.limits`")
            }
            "hostPort" => reader.misplaced(entry, "an item of `ports`"),
            _ => {}
        }
    }
}

/// Whether it is the `requests` or the `limits` of a `resources` field, allowing for a typo.
pub fn is_list_of_amounts(entry: &Entry) -> bool {
    entry.value.is_map() && names::nearest(&entry.key, ["requests", "limits"]).is_some()
}

/// Whether it is a `resources` field with some amounts.
pub fn is_resources(entry: &Entry) -> bool {
    entry.key == "resources" && entry.value.entries().iter().any(is_list_of_amounts)
}

/// No probe, port or variable has resources of its own.
fn check_below(reader: &mut Reader, tree: &Tree) {
    for entry in tree.entries() {
        if is_resources(entry) {
            reader.misplaced(entry, "the container, beside `image`");
        } else if is_list_of_amounts(entry) {
            reader.misplaced(entry, "the container's `resources`");
        } else {
            check_below(reader, &entry.value);
        }
    }
    for item in tree.items() {
        check_below(reader, item);
    }
}

/// A dash before `resources` starts a new container, which then has no name.
pub fn check_stray_dashes(reader: &mut Reader, containers: &[Tree]) {
    for (above, container) in containers.iter().zip(containers.iter().skip(1)) {
        if let Some(first) = container.entries().first()
            && first.key == "resources"
            && above.get("name").is_some()
            && container.lookup("name").is_none()
        {
            reader.misplaced(first, "the container above, with no `- ` before it");
        }
    }
}
