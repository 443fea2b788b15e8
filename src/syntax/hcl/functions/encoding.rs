//! Functions to and from JSON, YAML and base64.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value as Json;

use super::Needs::Nothing;
use super::{Call, Function};
use crate::syntax::hcl::{Evaluated, Invalid, convert, hole, is_unknown, stringify};
use crate::syntax::{Node, Value};

pub(super) const FUNCTIONS: &[Function] = &[
    ("base64decode", Nothing, base64decode),
    ("base64encode", Nothing, |call| base64(call, call.argument(0)?)),
    ("jsondecode", Nothing, decode),
    ("jsonencode", Nothing, |call| encode(call, json)),
    ("yamldecode", Nothing, decode),
    ("yamlencode", Nothing, |call| encode(call, yaml_document)),
];

fn base64decode(call: &Call) -> Evaluated {
    if is_unknown(call.argument(0)?) {
        return call.gives(Value::Unknown);
    }
    call.gives_text(String::from_utf8(STANDARD.decode(call.text(0)?).map_err(|_| Invalid)?).map_err(|_| Invalid)?)
}

/// Launch templates take their script in base64, so the script is kept for the readers of kubelet flags.
pub(super) fn base64(call: &Call, plain: &Node) -> Evaluated {
    if is_unknown(plain) {
        return Ok(plain.clone());
    }
    let encoded = STANDARD.encode(stringify(plain)?);
    call.context.scope.run.encoded.borrow_mut().insert(encoded.as_str().into(), plain.clone());
    call.gives_text(encoded)
}

fn decode(call: &Call) -> Evaluated {
    let text = call.argument(0)?;
    let parsed = call.context.scope.run.decode(text);
    match parsed.documents.as_slice() {
        [only] if !only.branching && parsed.broken.is_empty() => Ok(only.root.clone()),
        _ if is_unknown(text) => call.gives(Value::Unknown),
        [] if parsed.broken.is_empty() => call.gives(Value::Null),
        _ => Err(Invalid),
    }
}

fn encode(call: &Call, write: fn(&Json) -> String) -> Evaluated {
    let mut value = call.context.scope.run.weighed(call.argument(0)?.clone());
    // Text cannot show that a collection has more members, so such a collection is written as unknown.
    let mut shown = value.clone();
    shown.rewrite_where(&|node| node.as_str().is_none() && node.is_partial(), &mut |node| {
        *node = Node::unknown(&node.span);
    });
    let mut json = shown.to_json(&hole(""));
    json.sort_all_objects();
    let text = write(&json);
    value.rewrite(&mut |node| *node = convert::untyped(node.clone()));
    call.context.scope.run.encoded.borrow_mut().insert(text.as_str().into(), value);
    call.gives_text(text)
}

/// Go escapes the characters that are special in HTML.
pub(super) fn json(value: &Json) -> String {
    value.to_string().replace('<', r"\u003c").replace('>', r"\u003e").replace('&', r"\u0026")
}

fn yaml_document(value: &Json) -> String {
    yaml(value, 0) + if matches!(value, Json::Null | Json::Bool(_) | Json::Number(_)) { "\n...\n" } else { "\n" }
}

/// Block style with every string quoted, as Terraform writes it.
fn yaml(value: &Json, indent: usize) -> String {
    let break_at = |indent: usize| format!("\n{}", " ".repeat(indent));
    let field = |(key, value): (&String, &Json)| {
        let key = Json::from(key.as_str());
        match value {
            Json::Array(items) if !items.is_empty() => format!("{key}:{}{}", break_at(indent), yaml(value, indent)),
            Json::Object(map) if !map.is_empty() => {
                format!("{key}:{}{}", break_at(indent + 2), yaml(value, indent + 2))
            }
            _ => format!("{key}: {value}"),
        }
    };
    let lines: Vec<_> = match value {
        Json::Array(items) => items.iter().map(|item| format!("- {}", yaml(item, indent + 2))).collect(),
        Json::Object(map) => map.iter().map(field).collect(),
        _ => Vec::new(),
    };
    if lines.is_empty() { value.to_string() } else { lines.join(&break_at(indent)) }
}
