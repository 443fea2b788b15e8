//! Tolerations, after `ValidateTolerations`.

use super::settings::whole_number;
use crate::extract::Reader;
use crate::model::{
    Comparison, Effect, EffectFilter, Fault, Grant, Mismatch, OperatorPlace, Spelling, Text,
    Toleration, names,
};
use crate::syntax::{Entry, Tree};

pub(super) const TOLERATION_FIELDS: &[&str] =
    &["key", "operator", "value", "effect", "tolerationSeconds"];

/// Whether a list has the shape of tolerations, allowing for typos in the field names.
pub fn are_tolerations(list: &Tree) -> bool {
    !list.items().is_empty()
        && list
            .items()
            .iter()
            .all(|item| item.is_map() && item.entries().iter().all(is_toleration_field))
}

fn is_toleration_field(entry: &Entry) -> bool {
    names::nearest(&entry.key, TOLERATION_FIELDS.iter().copied()).is_some()
}

pub fn tolerations(reader: &mut Reader, list: &Tree) -> Vec<Toleration> {
    let is_readable =
        reader.expect_list("tolerations", list) && !list.is_partial() || list.is_empty();
    let mut tolerations = Vec::with_capacity(list.items().len());
    for item in list.items() {
        let is_example = reader.is_loose() && is_blank(item);
        if !is_example && item.get("$patch").is_none() {
            tolerations.push(toleration(reader, item));
        }
    }
    if !is_readable {
        tolerations.push(Toleration::unknown(&list.span));
    }
    tolerations
}

/// Charts often show the shape of a toleration with every field left blank.
fn is_blank(item: &Tree) -> bool {
    item.is_empty()
        || is_written_empty(item, "key")
            && is_written_empty(item, "value")
            && item.str_at("operator") != Some("Exists")
}

fn is_written_empty(item: &Tree, field: &str) -> bool {
    item.entry(field)
        .is_some_and(|entry| entry.value.is_empty())
}

pub fn toleration(reader: &mut Reader, item: &Tree) -> Toleration {
    if !item.is_null() && !reader.expect_map("a toleration", item) {
        return Toleration::unknown(&item.span);
    }
    let is_sound = reader.check_fields(item, "a toleration", TOLERATION_FIELDS);
    // In values, other fields may mean that the chart has a shape of its own.
    let has_only_other_fields = !is_sound
        && !item.is_partial()
        && item.get("key").is_none()
        && item.get("effect").is_none();
    if reader.is_loose() && has_only_other_fields {
        return Toleration::unknown(&item.span);
    }
    let key = reader.field(item, "key");
    let operator = reader.word(item, "operator");
    if !key.is_empty() {
        reader.check_key(&key);
    }
    let comparison = comparison(reader, &operator);
    let value = match comparison {
        Some(Comparison::Exists) => value_beside_exists(reader, item, &operator),
        _ => reader.field(item, "value"),
    };
    match comparison {
        Some(Comparison::Exists) | None => {}
        Some(_) if key.is_empty() && is_sound => {
            reader.flag(Fault::Mismatch(Mismatch::EqualWithoutKey), &operator.span)
        }
        Some(Comparison::Equal) => reader.check_value(&value),
        Some(Comparison::Gt | Comparison::Lt) => check_whole_number(reader, &value),
    }
    let written_effect = reader.word(item, "effect");
    let effect = effect_filter(reader, &written_effect);
    let mut seconds = None;
    if let Some(entry) = item.entry("tolerationSeconds")
        && !entry.value.is_null()
    {
        let may_evict = matches!(
            effect,
            EffectFilter::Unknown | EffectFilter::Only(Effect::NoExecute)
        );
        if is_sound && !may_evict {
            let effect = written_effect.to_string().into();
            reader.flag(Fault::Seconds { effect }, &entry.span());
        }
        seconds = whole_number(reader, "tolerationSeconds", &entry.value);
    }
    Toleration {
        key,
        comparison,
        value,
        effect,
        effect_span: written_effect.span,
        seconds,
        grant: Grant::Written,
        span: item.span.clone(),
    }
}

/// `Exists` takes no value, so any value is flagged for being there, and not also for its type.
fn value_beside_exists(reader: &mut Reader, item: &Tree, operator: &Text) -> Text {
    if let Some(entry) = item.entry("value")
        && entry.value.scalar().is_some()
        && !entry.value.is_empty()
        && !entry.value.is_unknown()
    {
        let mismatch = Mismatch::ExistsWithValue {
            value: entry.span(),
        };
        reader.flag(Fault::Mismatch(mismatch), &operator.span);
        return entry.value.text();
    }
    reader.field(item, "value")
}

fn check_whole_number(reader: &mut Reader, value: &Text) {
    if let Some(found) = value.get()
        && names::whole_number(found).is_none()
    {
        let fault = Fault::Value {
            found: found.into(),
            problem: "`Gt` and `Lt` need a whole number",
        };
        reader.flag(fault, &value.span);
    }
}

fn effect_filter(reader: &mut Reader, written: &Text) -> EffectFilter {
    if written.is_empty() {
        return EffectFilter::Any;
    }
    reader
        .effect(written, Spelling::Kubernetes)
        .map_or(EffectFilter::Unknown, EffectFilter::Only)
}

fn comparison(reader: &mut Reader, operator: &Text) -> Option<Comparison> {
    match operator.get()? {
        "" | "Equal" => Some(Comparison::Equal),
        "Exists" => Some(Comparison::Exists),
        "Gt" if reader.context.options.numeric_tolerations => Some(Comparison::Gt),
        "Lt" if reader.context.options.numeric_tolerations => Some(Comparison::Lt),
        found => {
            reader.flag(
                Fault::Operator {
                    found: found.into(),
                    place: OperatorPlace::Toleration,
                },
                &operator.span,
            );
            None
        }
    }
}
