//! Node selectors and required node affinity against the labels of a pool.

use itertools::Itertools;

use super::view::View;
use crate::model::{
    Answer, Label, Operator, Pool, PoolKind, Requirement, Selector, Span, Values, keys, names,
};

/// A value that no requirement names.
const ANY_OTHER: &str = "\u{1}";

fn all_hold(requirements: &[&Requirement], value: Option<&str>) -> Answer {
    Answer::all(
        requirements
            .iter()
            .map(|requirement| requirement.holds(value)),
    )
}

/// Whether any value of one key, or its absence, meets all of these.
pub fn can_be_met(requirements: &[&Requirement]) -> Answer {
    let mut met = all_hold(requirements, None).or(all_hold(requirements, Some(ANY_OTHER)));
    for requirement in requirements {
        let compares_numbers = requirement.operator.is_some_and(Operator::compares_numbers);
        for value in requirement.known_values() {
            if met == Answer::Yes {
                return met;
            }
            met = met.or(all_hold(requirements, Some(value)));
            if compares_numbers && let Ok(bound) = value.parse() {
                met = met.or(hold_near(requirements, bound));
            }
        }
    }
    met
}

/// Whether the bound of a `Gt` or `Lt`, or a number next to it, meets all the requirements.
fn hold_near(requirements: &[&Requirement], bound: i64) -> Answer {
    let mut met = Answer::No;
    for number in [bound.saturating_sub(1), bound, bound.saturating_add(1)] {
        // Leading zeros make a value that no `NotIn` lists, and that still compares as the same number.
        met = met.or(all_hold(requirements, Some(&format!("{number:030}"))));
    }
    met
}

/// The requirements of one alternative, key by key. Those whose key is unknown are left out.
pub fn by_key<'a>(
    together: &[&'a Requirement],
    same: fn(&str) -> &str,
) -> impl Iterator<Item = (&'a str, Vec<&'a Requirement>)> {
    let mut groups = Vec::<(&str, Vec<&Requirement>)>::new();
    for &requirement in together {
        let Some(key) = requirement.key.get().map(same) else {
            continue;
        };
        match groups.iter_mut().find(|(known, _)| *known == key) {
            Some((_, group)) => group.push(requirement),
            None => groups.push((key, vec![requirement])),
        }
    }
    groups.into_iter()
}

/// The requirements on one key that no node can meet together, if every alternative has such a set.
pub fn contradiction(selector: &Selector) -> Option<Vec<&Requirement>> {
    let mut conflicting = Vec::new();
    for together in selector.alternatives().iter() {
        let (_, on_key) = by_key(together, keys::stable_label)
            .find(|(_, on_key)| can_be_met(on_key) == Answer::No)?;
        conflicting.extend(on_key);
    }
    Some(conflicting)
}

pub fn matches(selector: &Selector, pool: &Pool, view: View) -> Answer {
    Answer::any(
        selector
            .alternatives()
            .iter()
            .map(|together| all_match(together, pool, view)),
    )
}

pub fn all_match(together: &[&Requirement], pool: &Pool, view: View) -> Answer {
    // Nodes that a command touched have other labels too. Only a pod that asks for the touched nodes may count on those.
    let has_more = pool.more_labels
        || pool.may_be_any_pool()
            && together
                .iter()
                .any(|requirement| asks_for_label_of(pool, requirement));
    let mut matched = Answer::Yes;
    for (key, on_key) in by_key(together, |key| key) {
        matched = matched.and(key_matches(key, &on_key, pool, view, has_more));
        if matched == Answer::No {
            return matched;
        }
    }
    if together
        .iter()
        .any(|requirement| requirement.key.get().is_none())
    {
        return matched.and(Answer::Maybe);
    }
    matched
}

pub(super) fn asks_for_label_of(pool: &Pool, requirement: &Requirement) -> bool {
    requirement.is_positive()
        && label_of(pool, requirement)
            .is_some_and(|label| values_meet(&label.values, &[requirement]).is_possible())
}

/// The pool's label for a requirement's key. A beta label and its stable form stand for each other.
pub fn label_of<'a>(pool: &'a Pool, requirement: &Requirement) -> Option<&'a Label> {
    label(pool, requirement.key.get()?)
}

pub fn label<'a>(pool: &'a Pool, key: &str) -> Option<&'a Label> {
    if let Some(label) = pool.labels.get(key) {
        return Some(label);
    }
    // Only Kubernetes' own labels have a beta form.
    if !key.contains("kubernetes.io/") {
        return None;
    }
    let stable = keys::stable_label(key);
    let (_, label) = pool
        .labels
        .iter()
        .find(|(other, _)| keys::stable_label(other) == stable)?;
    Some(label)
}

pub fn values_meet(values: &Values, requirements: &[&Requirement]) -> Answer {
    match values {
        Values::OneOf(all) => {
            Answer::any(all.iter().map(|value| all_hold(requirements, Some(value))))
        }
        Values::Absent => all_hold(requirements, None),
        Values::Meeting(own) => {
            can_be_met(&own.iter().chain(requirements.iter().copied()).collect_vec())
        }
        Values::Prefixed(prefix) => prefixed_value_meets(prefix, requirements),
        Values::Generated(name) => generated_name_meets(name, requirements),
        Values::Unknown => can_be_met(requirements).and(Answer::Maybe),
    }
}

fn named_values<'a>(requirements: &[&'a Requirement]) -> impl Iterator<Item = &'a str> {
    requirements
        .iter()
        .flat_map(|&requirement| requirement.known_values())
}

/// The value is the prefix and then something unknown, so it may be any longer value that a requirement names.
fn prefixed_value_meets(prefix: &str, requirements: &[&Requirement]) -> Answer {
    let mut met = all_hold(requirements, Some(ANY_OTHER));
    for value in named_values(requirements) {
        if value.starts_with(prefix) && value != prefix {
            met = met
                .or(all_hold(requirements, Some(value)))
                .and(Answer::Maybe);
        }
    }
    met
}

/// The value is the name, or perhaps the name with a suffix such as `-1a2b`.
fn generated_name_meets(name: &str, requirements: &[&Requirement]) -> Answer {
    let mut with_suffix = all_hold(requirements, Some(ANY_OTHER));
    for value in named_values(requirements) {
        if value
            .strip_prefix(name)
            .is_some_and(|rest| rest.starts_with('-'))
        {
            with_suffix = with_suffix.or(all_hold(requirements, Some(value)));
        }
    }
    all_hold(requirements, Some(name)).or(with_suffix.and(Answer::Maybe))
}

/// Whether the labels that a pool does not list are really absent.
pub fn is_exact(pool: &Pool, view: View) -> bool {
    pool.has_all_labels()
        || pool.is_node() && view == View::AsWritten && pool.labels.contains_key(keys::HOSTNAME)
}

fn key_matches(
    key: &str,
    requirements: &[&Requirement],
    pool: &Pool,
    view: View,
    has_more: bool,
) -> Answer {
    let is_exact = is_exact(pool, view);
    let written = if is_exact {
        pool.labels.get(key)
    } else {
        label(pool, key)
    };
    let key = keys::stable_label(key);
    match written {
        Some(label) => values_meet(&label.values, requirements),
        None if key == Requirement::NODE_NAME => match pool.labels.get(keys::HOSTNAME) {
            _ if pool.is_node() => values_meet(&Values::of(&pool.name), requirements),
            Some(hostname) => values_meet(&hostname.values, requirements),
            None => values_meet(&Values::Unknown, requirements),
        },
        None if is_exact && !has_more => all_hold(requirements, None),
        None if key == keys::HOSTNAME && pool.is_node() => {
            values_meet(&Values::of(&pool.name), requirements)
                .or(values_meet(&Values::Unknown, requirements))
        }
        None if key == keys::ZONE
            && requirements
                .iter()
                .any(|zones| is_outside_region(zones, pool)) =>
        {
            Answer::No
        }
        None if pool.leaves_to_karpenter(key) => can_be_met(requirements),
        None if key == keys::OS && !matches!(pool.kind, PoolKind::Unknown(_)) => {
            all_hold(requirements, Some("linux"))
        }
        None if is_always_set(key)
            && requirements
                .iter()
                .all(|requirement| requirement.operator == Some(Operator::Exists)) =>
        {
            Answer::Yes
        }
        None if has_more || keys::may_appear(key, pool.platform) => {
            values_meet(&Values::Unknown, requirements)
        }
        None => all_hold(requirements, None),
    }
}

/// Whether a requirement lists only zones that are not in the pool's region.
fn is_outside_region(zones: &Requirement, pool: &Pool) -> bool {
    let Some(region_label) = label(pool, keys::REGION) else {
        return false;
    };
    if !region_label.implied || zones.operator != Some(Operator::In) || !zones.is_known() {
        return false;
    }
    !zones
        .known_values()
        .cartesian_product(region_label.values.listed())
        .any(|(zone, region)| is_in_region(zone, region))
}

/// Each cloud names a zone by adding to its region: `us-east-1a`, `us-east1-b`, `eastus-1`.
fn is_in_region(zone: &str, region: &str) -> bool {
    // Azure gives a node in no zone the number of its fault domain.
    if zone.parse::<u8>().is_ok() {
        return true;
    }
    let Some(suffix) = zone.strip_prefix(region) else {
        return false;
    };
    !suffix.starts_with(|c: char| c.is_ascii_digit())
}

fn is_always_set(key: &str) -> bool {
    key == keys::HOSTNAME || key == keys::ARCH
}

/// A label of the pool that a requirement seems to have meant: a typo away in key or value, or the same value
/// under another key.
pub fn nearest<'a>(requirement: &Requirement, pool: &'a Pool) -> Option<(&'a str, &'a Label)> {
    let wanted_key = requirement.key.get()?;
    for (key, label) in &pool.labels {
        let mut pairs = requirement
            .known_values()
            .cartesian_product(label.values.listed());
        let is_near = if key == wanted_key {
            pairs.any(|(wanted, value)| names::is_near_miss(wanted, value))
        } else {
            names::is_near_miss(wanted_key, key)
                || !label.implied
                    && !keys::is_generic_label(wanted_key)
                    && pairs.any(|(wanted, value)| wanted == value && is_distinctive(value))
        };
        if is_near {
            return Some((key, label));
        }
    }
    None
}

/// Whether two labels that share this value are likely to be about the same thing.
fn is_distinctive(value: &str) -> bool {
    !matches!(
        value,
        "" | "true" | "false" | "yes" | "default" | "enabled" | "linux"
    )
}

/// Where the pool's own object has the label that a requirement asks for, though its nodes do not.
pub fn on_object<'a>(requirement: &Requirement, pool: &'a Pool) -> Option<&'a Span> {
    if label_of(pool, requirement).is_some() {
        return None;
    }
    let (key, _) = pool
        .object_labels
        .iter()
        .find(|(key, value)| *key == requirement.key && requirement.values.contains(value))?;
    Some(&key.span)
}

/// How much a label's value has in common with one that a requirement asks for, from 0 to 1000.
pub fn likeness(requirement: &Requirement, label: &Label) -> u32 {
    let pairs = label
        .values
        .listed()
        .into_iter()
        .cartesian_product(requirement.known_values().collect_vec());
    pairs
        .map(|(theirs, ours)| (strsim::sorensen_dice(ours, theirs) * 1000.0) as u32)
        .max()
        .unwrap_or(0)
}

/// A requirement that no node meets, because it misspells each value that it lists for a well-known label. There is
/// none if the selector has another way to be met.
pub fn impossible_requirement(selector: &Selector) -> Option<&Requirement> {
    let mut first = None;
    for together in selector.alternatives() {
        let impossible = together
            .into_iter()
            .find(|required| lists_only_typos(required))?;
        first.get_or_insert(impossible);
    }
    first
}

fn lists_only_typos(requirement: &Requirement) -> bool {
    let Some(real) = requirement.key.get().and_then(keys::values_of_label) else {
        return false;
    };
    requirement.operator == Some(Operator::In)
        && requirement.is_known()
        && requirement.known_values().all(|value| {
            !real.values.iter().any(|known| known == value) && real.meant(value).is_some()
        })
}
