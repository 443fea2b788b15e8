//! JSON patches, after RFC 6902.

use crate::model::{Cause, Span, Unit, Unknown, names};
use crate::render::mentions_scheduling;
use crate::syntax::{Entry, Extent, Step, Tree, unescape_pointer};

/// Longer than any real path, and short enough that the tree it makes stays shallow.
const MAX_POINTER_LENGTH: usize = 64;
/// `copy` can double a document with each operation.
const MAX_COPIES: usize = 8;

/// The index for `-`, which means the end of a list.
const END_OF_LIST: usize = usize::MAX;

fn steps(pointer: &str) -> Vec<Step> {
    pointer
        .split('/')
        .skip(1)
        .take(MAX_POINTER_LENGTH)
        .map(step)
        .collect()
}

fn step(token: &str) -> Step {
    match token.parse() {
        Ok(index) => Step::Index(index),
        Err(_) if token == "-" => Step::Index(END_OF_LIST),
        Err(_) => Step::Key(unescape_pointer(token).into()),
    }
}

/// The fields that a patch would write, on an object that has nothing else.
pub fn sketch(patch: &Tree) -> Tree {
    let mut root = Tree::map(Vec::new(), &patch.span);
    for operation in patch.items() {
        sketch_operation(&mut root, operation);
    }
    root
}

fn sketch_operation(root: &mut Tree, operation: &Tree) {
    if matches!(operation.str_at("op"), Some("add" | "replace"))
        && let Some(pointer) = operation.str_at("path")
        && let Some(value) = operation.get("value")
    {
        let path = steps(pointer);
        root.set(&path, value.clone());
        mark_edited_item_partial(root, &path);
    }
}

/// A path such as `/spec/tolerations/0/value` edits an item of a scheduling list, whose other fields are unknown.
fn mark_edited_item_partial(root: &mut Tree, path: &[Step]) {
    let mut tree = root;
    let mut in_scheduling_field = false;
    let mut in_item = false;
    for step in path {
        if in_item {
            *tree = tree.clone().with_extent(Extent::Partial);
        }
        match step {
            Step::Key(key) => in_scheduling_field |= mentions_scheduling(key),
            Step::Index(_) => in_item |= in_scheduling_field,
        }
        // An index past the end has appended an item.
        let last_item = Step::Index(tree.items().len().saturating_sub(1));
        let step = if tree.child(step).is_some() {
            step
        } else {
            &last_item
        };
        let Some(child) = tree.child_mut(step) else {
            return;
        };
        tree = child;
    }
}

/// Lists such as `env` are not merged exactly here, so an operation counts as failed only on a scheduling field, or
/// where it spells a key otherwise than the object does. On a `partial` object, whatever the path needs is taken to exist.
pub fn apply(root: &mut Tree, patch: &Tree, partial: bool) -> Result<(), Unknown> {
    let copies = patch
        .items()
        .iter()
        .filter(|operation| operation.str_at("op") == Some("copy"))
        .count();
    if copies > MAX_COPIES {
        return Err(Cause::Limit(MAX_COPIES, Unit::Copies).at(&patch.span));
    }
    for operation in patch.items() {
        let path = operation.str_at("path").unwrap_or_default();
        if apply_operation(root, operation).is_some() {
            continue;
        }
        if partial {
            sketch_operation(root, operation);
        } else if mentions_scheduling(path)
            || misspells_key(root, operation, "path")
            || misspells_key(root, operation, "from")
        {
            return Err(Cause::FailedPatch(path.into()).at(&operation.span));
        }
    }
    Ok(())
}

/// Whether the pointer in a field of the operation leads to a missing key that is nearly one which the object has.
fn misspells_key(root: &Tree, operation: &Tree, field: &str) -> bool {
    let mut tree = root;
    for step in steps(operation.str_at(field).unwrap_or_default()) {
        match (tree.child(&step), step) {
            (Some(child), _) => tree = child,
            (None, Step::Key(key)) => {
                return tree
                    .entries()
                    .iter()
                    .any(|entry| names::is_near_miss(&key, &entry.key));
            }
            (None, Step::Index(_)) => return false,
        }
    }
    false
}

/// Returns `None` if the operation fails.
fn apply_operation(root: &mut Tree, operation: &Tree) -> Option<()> {
    let pointer = operation.get("path")?;
    let path = steps(pointer.as_str()?);
    let from = operation.str_at("from").map(steps);
    let written = operation.entry("value").map(|entry| &entry.value);
    let value = match operation.str_at("op")? {
        "add" => written?.clone(),
        "replace" => {
            // Kustomize lets `replace` add a key that is missing, but not an item.
            if remove(root, &path).is_none() && !matches!(path.last(), Some(Step::Key(_))) {
                return None;
            }
            written?.clone()
        }
        "remove" => return remove(root, &path).map(drop),
        "move" => remove(root, &from?)?,
        "copy" => get(root, &from?)?.clone(),
        "test" => return get(root, &path)?.same_data(written?).then_some(()),
        _ => return None,
    };
    insert(root, &path, value, &pointer.span)
}

fn get<'a>(root: &'a Tree, path: &[Step]) -> Option<&'a Tree> {
    path.iter().try_fold(root, Tree::child)
}

fn insert(root: &mut Tree, path: &[Step], value: Tree, pointer: &Span) -> Option<()> {
    match parent_of(root, path)? {
        (Step::Key(key), parent) => parent.map_mut()?.set(Entry {
            key: key.clone(),
            key_span: pointer.narrowed_to(key),
            value,
        }),
        (Step::Index(END_OF_LIST), parent) => parent.items_mut()?.push(value),
        (Step::Index(index), parent) if *index <= parent.items().len() => {
            parent.items_mut()?.insert(*index, value)
        }
        (Step::Index(_), _) => return None,
    }
    Some(())
}

fn remove(root: &mut Tree, path: &[Step]) -> Option<Tree> {
    match parent_of(root, path)? {
        (Step::Key(key), parent) => parent.map_mut()?.remove(key),
        (Step::Index(index), parent) if *index < parent.items().len() => {
            Some(parent.items_mut()?.remove(*index))
        }
        (Step::Index(_), _) => None,
    }
}

/// The last step of a path, and the map or list that it is taken from.
fn parent_of<'a>(root: &'a mut Tree, path: &'a [Step]) -> Option<(&'a Step, &'a mut Tree)> {
    let (last, above) = path.split_last()?;
    Some((last, above.iter().try_fold(root, Tree::child_mut)?))
}
