//! The Kubernetes provider's own resources, such as `kubernetes_deployment_v1`, as the objects that they make.

use std::collections::BTreeMap;

use super::table;
use crate::model::{Str, names};
use crate::syntax::hcl::Instance;
use crate::syntax::{Entry, Tree, Value};

const ARGUMENTS: &[&str] = &[
    "metadata",
    "spec",
    "handler",
    "storage_provisioner",
    "volume_binding_mode",
    "allowed_topologies",
    "value",
    "global_default",
    "preemption_policy",
];

pub fn types() -> impl Iterator<Item = &'static str> {
    table::objects().kinds.keys().map(String::as_str)
}

fn kind_of(resource: &str) -> Option<&'static (String, String)> {
    table::objects().kinds.get(resource.trim_end_matches("_v1"))
}

pub fn is_read(resource: &str) -> bool {
    kind_of(resource).is_some()
}

pub fn object(resource: &Instance) -> Option<Tree> {
    let (version, kind) = kind_of(resource.first_label())?;
    let mut root = body(kind, "", &resource.arguments(ARGUMENTS));
    root.set_at("apiVersion", Tree::string(version.as_str(), &resource.span));
    root.set_at("kind", Tree::string(kind.as_str(), &resource.span));
    if root.at("metadata.name").is_none_or(Tree::is_unknown) {
        root.set_at(
            "metadata.name",
            Tree::string(resource.short_name(), &resource.span),
        );
    }
    Some(root)
}

/// The arguments of a block called `name`, as the fields of an object of this kind.
fn body(kind: &str, name: &str, block: &Tree) -> Tree {
    if !block.is_map() {
        return block.clone();
    }
    let mut arguments = block.entries().to_vec();
    for (key, value) in table::objects().defaults.get(name).into_iter().flatten() {
        if block.get(key).is_none() {
            arguments.push(Entry::new(key, Tree::string(value.as_str(), &block.span)));
        }
    }
    let fields = arguments
        .into_iter()
        .filter_map(|argument| field(kind, name, argument));
    Tree::map(fields.collect(), &block.span).with_extent(block.extent())
}

/// The field for an argument of the block `parent`. `None` if the provider leaves it out.
fn field(kind: &str, parent: &str, argument: Entry) -> Option<Entry> {
    let Entry {
        key,
        key_span,
        value,
    } = argument;
    let table = table::objects();
    if value.is_null() || value.is_empty() && (is_number(&key) || value.is_list()) {
        return None;
    }
    let list_name = field_name(&table.lists, parent, &key);
    let value = if list_name.is_some() && !value.is_unknown() {
        list_of_blocks(kind, &key, &value)
    } else {
        field_value(kind, &key, value)
    };
    let name = list_name.or(field_name(&table.renamed, kind, &key));
    Some(Entry {
        key: name.unwrap_or(names::camel_case(&key)),
        key_span,
        value,
    })
}

/// A row for `within.key` comes before one for `key` alone.
fn field_name(names: &BTreeMap<String, String>, within: &str, key: &str) -> Option<Str> {
    names
        .get(&format!("{within}.{key}"))
        .or(names.get(key))
        .map(Str::from)
}

fn list_of_blocks(kind: &str, key: &str, value: &Tree) -> Tree {
    let blocks = if value.is_map() {
        std::slice::from_ref(value)
    } else {
        value.items()
    };
    let items = blocks.iter().map(|block| body(kind, key, block));
    Tree::list(items.collect(), &value.span).with_extent(value.extent())
}

fn field_value(kind: &str, key: &str, mut value: Tree) -> Tree {
    match value.items() {
        [] if value.is_list() => return Tree::unknown(&value.span),
        [block] if block.is_map() => return body(kind, key, block),
        _ => {}
    }
    // JSON writes a block as it writes a map.
    if value.is_map() && !is_map_of_strings(key) {
        return body(kind, key, &value);
    }
    if table::objects().booleans.iter().any(|name| name == key)
        && let Some(switch) = value.as_bool()
    {
        return Tree::new(Value::Bool(switch), &value.span);
    }
    if is_number(key) {
        if value.as_str().and_then(names::whole_number).is_some() {
            return Tree::new(
                value.as_number().map_or(Value::Unknown, Value::Number),
                &value.span,
            );
        }
    } else if !matches!(value.value, Value::Bool(_)) || key == "value" {
        value.rewrite(&mut scalar_to_string);
    }
    value
}

fn is_number(key: &str) -> bool {
    table::objects().numbers.iter().any(|number| number == key)
}

fn is_map_of_strings(key: &str) -> bool {
    table::objects().maps.iter().any(|map| map == key)
}

/// Converts a number or a boolean, as Terraform does where a string is expected.
pub fn scalar_to_string(value: &mut Tree) {
    if let Some(text) = value.scalar() {
        *value = Tree::string(text, &value.span);
    }
}
