//! Functions on lists, sets and maps.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;

use super::Needs::{Everything, Nothing, Shapes};
use super::{Call, Function};
use crate::model::Answer;
use crate::syntax::hcl::expression::{pairs, truth};
use crate::syntax::hcl::operators::{answer, equal};
use crate::syntax::hcl::{Evaluated, Invalid, is_unknown, is_wholly_known, reference};
use crate::syntax::{Entry, Extent, List, Node, Value};

pub(super) const FUNCTIONS: &[Function] = &[
    ("alltrue", Shapes, |call| Ok(answer(Answer::all(truths(call)?), call.span))),
    ("anytrue", Shapes, |call| Ok(answer(Answer::any(truths(call)?), call.span))),
    ("chunklist", Everything, chunklist),
    ("coalesce", Nothing, |call| first(call, |value| !value.is_null() && value.as_str() != Some(""))),
    ("coalescelist", Nothing, coalescelist),
    ("compact", Shapes, |call| call.gives_list(call.items(0)?.iter().filter(|item| !item.is_empty()).cloned())),
    ("concat", Nothing, concat),
    ("contains", Shapes, contains),
    ("distinct", Shapes, |call| call.gives_list(distinct(call.items(0)?))),
    ("element", Shapes, element),
    ("flatten", Shapes, |call| Ok(flatten(call.argument(0)?))),
    ("index", Everything, index),
    ("keys", Shapes, |call| call.gives_list(members(call)?.into_iter().map(|(key, _)| key))),
    ("length", Shapes, length),
    ("lookup", Nothing, lookup),
    ("merge", Nothing, merge),
    ("nonsensitive", Nothing, |call| call.argument(0).cloned()),
    ("one", Shapes, one),
    ("reverse", Shapes, |call| call.gives_list(call.items(0)?.iter().rev().cloned())),
    ("sensitive", Nothing, |call| call.argument(0).cloned()),
    ("setintersection", Everything, |call| filtered_set(call, true)),
    ("setproduct", Shapes, setproduct),
    ("setsubtract", Everything, |call| filtered_set(call, false)),
    ("setunion", Nothing, |call| Ok(set_of(&concat(call)?))),
    ("slice", Shapes, slice),
    ("sort", Everything, sort),
    ("tolist", Shapes, |call| converted(call, || call.gives_list(call.items(0)?.iter().cloned()))),
    ("tomap", Shapes, |call| converted(call, || members(call).and(call.argument(0).cloned()))),
    ("toset", Shapes, |call| converted(call, || call.items(0).and(call.argument(0).map(set_of)))),
    ("values", Shapes, |call| call.gives_list(members(call)?.into_iter().map(|(_, value)| value))),
    ("zipmap", Shapes, zipmap),
];

fn identity(node: &Node) -> String {
    let mut json = node.to_json("");
    json.sort_all_objects();
    json.to_string()
}

fn distinct(items: &[Node]) -> Vec<Node> {
    let (known, unknown): (Vec<_>, Vec<_>) = items.iter().cloned().partition(is_wholly_known);
    known.into_iter().unique_by(identity).chain(unknown).collect()
}

pub fn set_of(list: &Node) -> Node {
    let (unknown, mut items): (Vec<_>, Vec<_>) = distinct(list.items()).into_iter().partition(is_unknown);
    items.sort_by(|one, other| match (&one.value, &other.value) {
        (Value::Number(one), Value::Number(other)) => one.total_cmp(other),
        _ => (one.type_name(), one.as_str()).cmp(&(other.type_name(), other.as_str())),
    });
    let extent = if unknown.is_empty() { list.extent() } else { Extent::Partial };
    Node::new(Value::List(Arc::new(List { items, extent, is_set: true })), &list.span)
}

/// A conversion leaves null as it is.
fn converted(call: &Call, convert: impl FnOnce() -> Evaluated) -> Evaluated {
    if call.argument(0)?.is_null() { call.gives(Value::Null) } else { convert() }
}

fn members(call: &Call) -> Result<Vec<(Node, Node)>, Invalid> {
    call.argument(0).ok().filter(|map| map.is_map()).and_then(pairs).ok_or(Invalid)
}

fn truths(call: &Call) -> Result<Vec<Answer>, Invalid> {
    let unlisted = call.argument(0)?.is_partial().then_some(Ok(Answer::Maybe));
    call.items(0)?.iter().map(|item| truth(item).map(Answer::from)).chain(unlisted).collect()
}

fn first(call: &Call, wanted: fn(&Node) -> bool) -> Evaluated {
    call.arguments.iter().find(|argument| wanted(argument)).cloned().ok_or(Invalid)
}

fn coalescelist(call: &Call) -> Evaluated {
    let found = first(call, |list| !list.is_empty())?;
    if found.items().is_empty() { call.gives(Value::Unknown) } else { Ok(found) }
}

fn chunklist(call: &Call) -> Evaluated {
    let (items, size) = (call.items(0)?, call.argument(1)?.as_count().ok_or(Invalid)? as usize);
    let chunks = items.chunks(if size == 0 { items.len().max(1) } else { size });
    call.gives_list(chunks.map(|chunk| Node::list(chunk.to_vec(), call.span)))
}

fn concat(call: &Call) -> Evaluated {
    if !call.arguments.iter().all(|list| list.is_list() || is_unknown(list)) {
        return Err(Invalid);
    }
    call.gives_list(call.arguments.iter().flat_map(Node::items).cloned())
}

fn contains(call: &Call) -> Evaluated {
    let (unlisted, wanted) = (call.argument(0)?.is_partial().then_some(Answer::Maybe), call.argument(1)?);
    Ok(answer(Answer::any(call.items(0)?.iter().map(|item| equal(item, wanted)).chain(unlisted)), call.span))
}

fn element(call: &Call) -> Evaluated {
    if call.argument(0)?.is_partial() {
        return call.gives(Value::Unknown);
    }
    let items = call.items(0)?;
    let at = (call.number(1)? as i64).checked_rem_euclid(items.len() as i64).ok_or(Invalid)?;
    items.get(at as usize).cloned().ok_or(Invalid)
}

fn flatten(list: &Node) -> Node {
    let (mut items, mut extent) = (Vec::new(), list.extent());
    for item in list.items() {
        // An unknown item may itself be a list, of any length.
        if item.is_list() || matches!(item.value, Value::Unknown) {
            let inner = flatten(item);
            items.extend_from_slice(inner.items());
            extent = extent.max(inner.extent());
        } else {
            items.push(item.clone());
        }
    }
    Node::list(items, &list.span).with_extent(extent)
}

fn index(call: &Call) -> Evaluated {
    let wanted = call.argument(1)?;
    call.gives(Value::Number(call.items(0)?.iter().position(|item| item.same_data(wanted)).ok_or(Invalid)? as f64))
}

fn length(call: &Call) -> Evaluated {
    let measured = call.argument(0)?;
    let length = match &measured.value {
        Value::String(text) => text.chars().count(),
        _ if measured.is_partial() => return call.gives(Value::Unknown),
        Value::List(_) | Value::Map(_) => measured.children().count(),
        _ => return Err(Invalid),
    };
    call.gives(Value::Number(length as f64))
}

fn lookup(call: &Call) -> Evaluated {
    let map = call.argument(0).ok().filter(|map| map.is_map() || is_unknown(map)).ok_or(Invalid)?;
    let fallback = || Ok(call.argument(2)?.clone().with_extent(map.extent()));
    reference::index(map, call.argument(1)?, call.span).or_else(|Invalid| fallback())
}

fn merge(call: &Call) -> Evaluated {
    let mut merged = BTreeMap::<_, Entry>::new();
    for map in call.arguments.iter().filter(|map| !map.is_null()) {
        if !map.is_map() && !is_unknown(map) {
            return Err(Invalid);
        }
        if map.is_partial() {
            // What is unknown may override any earlier key. A map stays in sight, so that its spelling is checked.
            for Entry { value, .. } in merged.values_mut() {
                *value = if value.is_map() {
                    value.clone().with_extent(Extent::Partial)
                } else {
                    Node::unknown(&value.span)
                };
            }
        }
        merged.extend(map.entries().iter().map(|entry| (entry.key.clone(), entry.clone())));
    }
    Ok(call.as_known_as_arguments(Node::map(merged.into_values().collect(), call.span)))
}

fn one(call: &Call) -> Evaluated {
    match call.items(0)? {
        [only] => Ok(only.clone()),
        [] => call.gives(if call.argument(0)?.is_partial() { Value::Unknown } else { Value::Null }),
        _ => Err(Invalid),
    }
}

/// The first set's items that are in each other set, or in none.
fn filtered_set(call: &Call, present: bool) -> Evaluated {
    let others = call.arguments.iter().skip(1).map(|set| set.items().iter().map(identity).collect());
    let others: Vec<rustc_hash::FxHashSet<_>> = others.collect();
    let kept = call.items(0)?.iter().filter(|item| others.iter().all(|set| set.contains(&identity(item)) == present));
    Ok(set_of(&call.gives_list(kept.cloned())?))
}

fn setproduct(call: &Call) -> Evaluated {
    let sets = (0..call.arguments.len()).map(|at| call.items(at)).collect::<Result<Vec<_>, _>>()?;
    if !call.affords(sets.iter().fold(sets.len(), |size, set| size.saturating_mul(set.len()))) {
        return call.gives(Value::Unknown);
    }
    let rows = sets.into_iter().map(|set| set.iter().cloned()).multi_cartesian_product();
    call.gives_list(rows.map(|row| Node::list(row, call.span)))
}

fn slice(call: &Call) -> Evaluated {
    if call.argument(0)?.is_partial() {
        return call.gives(Value::Unknown);
    }
    call.gives_list(call.items(0)?.get(call.number(1)? as usize..call.number(2)? as usize).ok_or(Invalid)?.to_vec())
}

fn sort(call: &Call) -> Evaluated {
    let strings = call.items(0)?.iter().map(|item| Some(Node::string(item.scalar()?, &item.span)));
    call.gives_list(strings.collect::<Option<Vec<_>>>().ok_or(Invalid)?.into_iter().sorted_by_key(Node::scalar))
}

fn zipmap(call: &Call) -> Evaluated {
    let (keys, values) = (call.items(0)?, call.items(1)?);
    if !is_wholly_known(call.argument(0)?) || call.argument(1)?.is_partial() {
        return call.gives(Value::Unknown);
    }
    let entry = |(key, value): (&Node, &Node)| {
        Some((key.scalar()?, Entry { key: key.scalar()?, key_span: key.span.clone(), value: value.clone() }))
    };
    let entries: Option<BTreeMap<_, _>> = keys.iter().zip(values).map(entry).collect();
    Ok(Node::map(entries.filter(|_| keys.len() == values.len()).ok_or(Invalid)?.into_values().collect(), call.span))
}
