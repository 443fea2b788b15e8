//! `nodeSelector` and `affinity`, after `ValidateNodeSelector` and `validateAffinity`.

use super::sections::{PREFERRED, REQUIRED, list, section, weighted};
use crate::extract::Reader;
use crate::extract::reader::{AFFINITIES, flag_if_misplaced};
use crate::model::{
    Fault, Grant, Mismatch, Operator, OperatorPlace, Requirement, Span, Term, Text, Workload, keys,
    names,
};
use crate::syntax::{Entry, Tree};

pub fn node_selector(reader: &mut Reader, map: &Tree) -> Vec<Requirement> {
    let is_readable = reader.expect_map("nodeSelector", map) && !map.is_partial() || map.is_empty();
    if reader.is_loose() && map.entries().iter().any(is_chart_setting) {
        return vec![Requirement::unknown(&map.span)];
    }
    reader.check_duplicates(map, |_| true);
    let mut requirements = Vec::with_capacity(map.entries().len());
    if !is_readable {
        requirements.push(Requirement::unknown(&map.span));
    }
    for entry in map.entries() {
        if entry.key == "$patch"
            || entry.value.scalar().is_none() && flag_if_misplaced(reader, entry, "the pod spec")
        {
            continue;
        }
        let key = entry.key_text();
        let value = reader.string("nodeSelector", &entry.value);
        reader.check_key(&key);
        reader.check_value(&value);
        if may_be_null(&entry.value) {
            requirements.push(Requirement {
                operator: None,
                ..Requirement::equal(key, value)
            });
        } else if !entry.value.is_null() {
            requirements.push(Requirement::equal(key, value));
        } else if !reader.is_loose() {
            // Helm drops a null. So does `kubectl apply`, but `kubectl create` makes it the empty string.
            requirements.push(Requirement::unknown(&entry.span()));
        }
    }
    for requirement in &requirements {
        check_listed(reader, requirement);
    }
    requirements
}

/// A value of which nothing at all is known may turn out null, which drops the label.
fn may_be_null(value: &Tree) -> bool {
    match value.as_str() {
        Some(text) => {
            names::is_ciphertext(text) || value.is_unknown() && text.starts_with(['$', '{'])
        }
        None => value.is_unknown(),
    }
}

/// Some charts give `nodeSelector` a shape of their own, such as `enabled` with `labels` below it.
fn is_chart_setting(entry: &Entry) -> bool {
    entry.value.is_collection() || entry.key == "enabled" || entry.key == "key"
}

/// Flags a value that a well-known label never has.
fn check_listed(reader: &mut Reader, requirement: &Requirement) {
    let Some(known) = requirement.key.get().and_then(keys::values_of_label) else {
        return;
    };
    if requirement
        .known_values()
        .any(|value| !known.values.iter().any(|listed| listed == value))
    {
        reader.flag(Fault::UnlistedValue(requirement.clone()), &requirement.span);
    }
}

pub fn affinity(reader: &mut Reader, affinity: &Tree, workload: &mut Workload) {
    section(reader, affinity, "`affinity`", &AFFINITIES);
    workload.has_affinity = true;
    if let Some(node_affinity) = affinity.get("nodeAffinity") {
        workload.has_node_affinity = true;
        section(
            reader,
            node_affinity,
            "`nodeAffinity`",
            &[REQUIRED, PREFERRED],
        );
        for item in list(reader, node_affinity, PREFERRED) {
            weighted(reader, item, &["weight", "preference"]);
            if let Some(preference) = item.get("preference") {
                workload
                    .preferred
                    .extend(term(reader, preference, true).requirements);
            }
        }
    }
    if let Some(node_affinity) = affinity.lookup("nodeAffinity")
        && let Some(required) = node_affinity.lookup(REQUIRED)
    {
        workload.pod.selector.terms = required_terms(reader, &required);
    }
}

fn unknown_term(span: &Span) -> Term {
    Term {
        requirements: vec![Requirement::unknown(span)],
        span: span.clone(),
    }
}

pub fn required_terms(reader: &mut Reader, required: &Tree) -> Vec<Term> {
    let Some(is_sound) = section(
        reader,
        required,
        "`requiredDuringSchedulingIgnoredDuringExecution`",
        &["nodeSelectorTerms"],
    ) else {
        return vec![unknown_term(&required.span)];
    };
    let written = required.get("nodeSelectorTerms");
    if is_sound
        && written.is_none_or(|terms| terms.is_list() && terms.is_empty())
        && !reader.is_loose()
    {
        reader.flag(
            Fault::Mismatch(Mismatch::NoTerms),
            &written.unwrap_or(required).span,
        );
    }
    let mut terms: Vec<_> = list(reader, required, "nodeSelectorTerms")
        .iter()
        .map(|item| term(reader, item, false))
        .collect();
    if terms.is_empty() || written.is_some_and(Tree::is_partial) {
        terms.push(unknown_term(&required.span));
    }
    terms
}

fn term(reader: &mut Reader, item: &Tree, preferred: bool) -> Term {
    let fields = &["matchExpressions", "matchFields"];
    let is_sound =
        item.is_null() || section(reader, item, "a node selector term", fields) == Some(true);
    let mut requirements = Vec::new();
    if !is_sound {
        requirements.push(Requirement::unknown(&item.span));
    }
    for (field, place) in [
        ("matchExpressions", OperatorPlace::NodeAffinity),
        ("matchFields", OperatorPlace::MatchFields),
    ] {
        for written in list(reader, item, field) {
            let requirement = requirement(reader, written, place);
            check_values(reader, &requirement, place, preferred);
            check_listed(reader, &requirement);
            requirements.push(requirement);
        }
        if let Some(unreadable) = unreadable_list(item, field) {
            requirements.push(Requirement::unknown(&unreadable.span));
        }
    }
    Term {
        requirements,
        span: item.span.clone(),
    }
}

/// A field that should be a list, but is something else or is known only in part.
fn unreadable_list<'a>(map: &'a Tree, field: &str) -> Option<&'a Tree> {
    map.get(field)
        .filter(|list| !list.is_list() || list.is_partial())
}

fn check_values(
    reader: &mut Reader,
    requirement: &Requirement,
    place: OperatorPlace,
    preferred: bool,
) {
    for value in &requirement.values {
        let Some(found) = value.get() else { continue };
        if place == OperatorPlace::MatchFields {
            if !names::is_subdomain(found) {
                reader.flag(
                    Fault::Value {
                        found: found.into(),
                        problem: "a node's name is a lowercase DNS name",
                    },
                    &value.span,
                );
            }
        } else if !preferred && names::value_problem(found).is_some() {
            // In a preferred term, the API server only warns.
            reader.check_value(value);
        } else if requirement.is_unparsable() && requirement.values.len() == 1 {
            reader.flag(
                Fault::NotANumber {
                    found: found.into(),
                    preferred,
                },
                &value.span,
            );
        }
    }
}

pub fn requirement(reader: &mut Reader, item: &Tree, place: OperatorPlace) -> Requirement {
    let fields: &[&str] = match place {
        OperatorPlace::Karpenter => &["key", "operator", "values", "minValues"],
        _ => &["key", "operator", "values"],
    };
    let Some(is_sound) = section(reader, item, "a requirement", fields) else {
        return Requirement::unknown(&item.span);
    };
    let key = reader.field(item, "key");
    let written_operator = reader.word(item, "operator");
    let key = checked_key(reader, key, place, is_sound);
    let operator = checked_operator(reader, &written_operator, place, is_sound);
    let mut values = Vec::new();
    for value in list(reader, item, "values") {
        values.push(reader.string("values", value));
    }
    if let Some(unreadable) = unreadable_list(item, "values") {
        values.push(Text::unknown(&unreadable.span));
    } else if is_sound
        && let Some(operator) = operator
        && let Some(mismatch) = mismatch(operator, item, values.len(), place)
    {
        reader.flag(Fault::Mismatch(mismatch), &written_operator.span);
    }
    Requirement {
        key,
        operator,
        values,
        grant: Grant::Written,
        span: item.span.clone(),
    }
}

fn checked_key(reader: &mut Reader, key: Text, place: OperatorPlace, is_sound: bool) -> Text {
    match (key.get(), place) {
        // The field's name may be misspelt, which has been flagged already.
        (Some(""), _) if !is_sound => {}
        (Some("metadata.name"), OperatorPlace::MatchFields) => {
            return Text::new(Requirement::NODE_NAME, &key.span);
        }
        (Some(found), OperatorPlace::MatchFields) => {
            let fault = Fault::Key {
                found: found.into(),
                problem: "`matchFields` takes only `metadata.name`",
            };
            reader.flag(fault, &key.span);
        }
        _ => reader.check_key(&key),
    }
    key
}

fn checked_operator(
    reader: &mut Reader,
    written: &Text,
    place: OperatorPlace,
    is_sound: bool,
) -> Option<Operator> {
    let found = written.get()?;
    if place.operators().contains(&found)
        && let Some(operator) = Operator::parse(found)
    {
        return Some(operator);
    }
    if is_sound || !found.is_empty() {
        let found = found.into();
        reader.flag(Fault::Operator { found, place }, &written.span);
    }
    None
}

fn mismatch(parsed: Operator, item: &Tree, count: usize, place: OperatorPlace) -> Option<Mismatch> {
    let operator = item.str_at("operator")?.into();
    let takes_one = parsed.compares_numbers() || place == OperatorPlace::MatchFields;
    match parsed {
        _ if takes_one => (count != 1).then_some(Mismatch::NotOneValue { operator }),
        Operator::In => (count == 0).then_some(Mismatch::NoValues { operator }),
        // Karpenter's schema checks only the two above.
        _ if place == OperatorPlace::Karpenter => None,
        Operator::NotIn => (count == 0).then_some(Mismatch::NoValues { operator }),
        _ => (count > 0).then_some(Mismatch::UnwantedValues {
            operator,
            values: item.entry("values")?.span(),
        }),
    }
}
