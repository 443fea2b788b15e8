//! Talos takes a JSON patch wherever it takes a strategic merge patch.

use crate::render::kustomize;
use crate::syntax::{Entry, Step, Tree, WordSet, unescape_pointer};

/// The paths that no word of another reader covers.
pub const WORDS: &[WordSet] = &[&["/machine"]];

/// The maps from which a merge patch can delete one entry.
const MAPS: [&str; 2] = ["nodeTaints", "nodeLabels"];

/// The settings that hold a node's taints.
const TAINT_SETTINGS: [&str; 3] = [
    "/machine/nodeTaints",
    "/machine/kubelet/extraConfig/registerWithTaints",
    "/machine/kubelet/extraArgs/register-with-taints",
];

/// Whether a document is a JSON patch of machine configuration.
pub fn is_json_patch(root: &Tree) -> bool {
    root.is_list() && root.items().iter().any(is_machine_operation)
}

fn is_machine_operation(operation: &Tree) -> bool {
    let section = operation.str_at("path").and_then(section_of);
    operation.get("op").is_some() && matches!(section, Some("machine" | "cluster"))
}

fn section_of(pointer: &str) -> Option<&str> {
    pointer.split('/').nth(1)
}

/// The merge patch that does what a JSON patch does. Any other document is returned as it is.
pub fn as_merge_patch(patch: &Tree) -> Tree {
    if !patch.is_list() {
        return patch.clone();
    }
    let mut merge_patch = kustomize::sketch(patch);
    for operation in patch.items() {
        if let Some(path) = removed_entry(operation) {
            let span = &operation.span;
            let delete = Entry::new("$patch", Tree::string("delete", span));
            merge_patch.set(&path, Tree::map(vec![delete], span));
        }
    }
    merge_patch
}

/// The path of the one taint or label that an operation removes.
fn removed_entry(operation: &Tree) -> Option<[Step; 3]> {
    let pointer = operation.known_at("path")?;
    let (map, key) = pointer.strip_prefix("/machine/")?.split_once('/')?;
    if operation.str_at("op") != Some("remove") || !MAPS.contains(&map) {
        return None;
    }
    let key = unescape_pointer(key);
    Some(["machine", map, &key].map(|key| Step::Key(key.into())))
}

/// The first operation that may take taints away in a way that no merge patch can, such as a `move`, or a `replace`
/// of all of them.
pub fn unfollowed_operation(patch: &Tree) -> Option<&Tree> {
    patch.items().iter().find(|operation| {
        let is_followed = operation.str_at("op") == Some("test")
            || operation.str_at("op") == Some("add")
            || removed_entry(operation).is_some();
        !is_followed && may_drop_taints(operation)
    })
}

fn may_drop_taints(operation: &Tree) -> bool {
    let pointers = ["path", "from"].map(|field| operation.get(field));
    for pointer in pointers.into_iter().flatten() {
        let Some(pointer) = pointer.known_at("") else {
            return true;
        };
        // One entry of a map is replaced by the merge patch too.
        let replaces_entry = operation.str_at("op") == Some("replace")
            && pointer.starts_with("/machine/nodeTaints/");
        let overlaps = TAINT_SETTINGS
            .iter()
            .any(|setting| setting.starts_with(pointer) || pointer.starts_with(setting));
        if overlaps && !replaces_entry {
            return true;
        }
    }
    false
}
