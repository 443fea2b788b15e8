//! What a variable's type does to its value: optional attributes get their defaults, and sets are made.

use hcl_edit::expr::{Expression, ObjectKey};

use super::expression::Context;
use super::functions::set_of;
use crate::syntax::{Entry, Node, Value};

fn call(expression: &Expression) -> Option<(&str, Vec<&Expression>)> {
    expression.as_func_call().map(|call| (call.name.name.as_str(), call.args.iter().collect()))
}

pub(super) fn conform(mut value: Node, constraint: &Expression, context: Context) -> Node {
    if let Some(primitive) = constraint.as_variable() {
        let converted = match primitive.as_str() {
            "string" => value.scalar().map(Value::String),
            "number" => value.as_number().map(Value::Number),
            "bool" => value.as_bool().map(Value::Bool),
            _ => None,
        };
        return Node { value: converted.unwrap_or(value.value), ..value };
    }
    let Some((constructor, arguments)) = call(constraint) else { return value };
    let Some(&inner) = arguments.first() else { return value };
    if constructor == "object" {
        return object(value, inner, context);
    }
    let conformed = |member: &mut Node| *member = conform(member.clone(), inner, context);
    if constructor != "tuple" {
        value.items_mut().into_iter().flatten().for_each(conformed);
        value.map_mut().into_iter().flat_map(|map| &mut map.entries).for_each(|entry| conformed(&mut entry.value));
    }
    if constructor == "set" && value.is_list() { set_of(&value) } else { value }
}

fn object(value: Node, attributes: &Expression, context: Context) -> Node {
    let Some(attributes) = attributes.as_object().filter(|_| value.is_map()) else { return value };
    let entries = attributes.iter().filter_map(|(key, constraint)| {
        let name = match key {
            ObjectKey::Ident(name) => name.as_str(),
            ObjectKey::Expression(name) => name.as_str()?,
        };
        let (constraint, default) = match call(constraint.expr()) {
            Some(("optional", arguments)) => (*arguments.first()?, arguments.get(1).copied()),
            _ => (constraint.expr(), None),
        };
        let given = value.lookup(name).or_else(|| default.map(|default| context.value(default)));
        let member = conform(given.unwrap_or_else(|| Node::new(Value::Null, &value.span)), constraint, context);
        let key_span = value.entry(name).map_or(&member.span, |entry| &entry.key_span).clone();
        Some(Entry { key: name.into(), key_span, value: member })
    });
    Node::map(entries.collect(), &value.span)
}
