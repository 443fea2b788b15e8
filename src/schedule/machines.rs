//! The machine types that a pool's labels, and a pod's selector, allow.

use std::cmp::Reverse;
use std::sync::{Arc, LazyLock};

use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::labels;
use crate::model::machines::aws::{self, InstanceLabel};
use crate::model::machines::{Candidates, Machine, SkuLabel};
use crate::model::{
    Answer, Label, Memo, Operator, Platform, Pool, PoolKind, Requirement, Values, keys,
};

/// A label whose value follows from the machine type.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Key {
    Type,
    Architecture,
    Instance(InstanceLabel),
    Sku(SkuLabel),
}

/// The labels that take a new value with a new family.
const NAMING: [Key; 7] = [
    Key::Type,
    Key::Instance(InstanceLabel::Family),
    Key::Instance(InstanceLabel::Category),
    Key::Instance(InstanceLabel::Generation),
    Key::Instance(InstanceLabel::GpuName),
    Key::Instance(InstanceLabel::GpuManufacturer),
    Key::Instance(InstanceLabel::AcceleratorName),
];

/// For each value of a label, the positions in [`aws::all`] of the types that have it.
type Ec2Values = FxHashMap<Option<&'static str>, Vec<usize>>;

impl Key {
    pub fn of(key: &str, pool: &Pool) -> Option<Self> {
        match keys::stable_label(key) {
            keys::INSTANCE_TYPE => Some(Self::Type),
            keys::AZURE_SKU if pool.kind == PoolKind::Karpenter => Some(Self::Type),
            keys::ARCH => Some(Self::Architecture),
            _ if pool.kind == PoolKind::Karpenter => InstanceLabel::with_key(key)
                .map(Self::Instance)
                .or_else(|| SkuLabel::with_key(key).map(Self::Sku)),
            _ => None,
        }
    }

    fn ec2_values(self) -> Arc<Ec2Values> {
        static BY_KEY: LazyLock<Memo<Key, Arc<Ec2Values>>> = LazyLock::new(Memo::default);
        let pairs = aws::all()
            .iter()
            .enumerate()
            .map(|(position, machine)| (self.value(machine), position));
        BY_KEY.get(&self, || {
            Arc::new(pairs.into_group_map_with_hasher(FxBuildHasher))
        })
    }

    pub fn value(self, machine: &Machine) -> Option<&str> {
        match self {
            Self::Type => Some(&machine.name),
            Self::Architecture => Some(machine.architecture()),
            Self::Instance(label) => machine.ec2.as_ref()?.label(label),
            Self::Sku(label) => Some(&machine.sku.as_ref()?[label as usize]),
        }
    }
}

/// A requirement on the machine type.
#[derive(Clone, Copy)]
pub struct Condition<'a> {
    pub key: Key,
    pub requirement: &'a Requirement,
}

impl<'a> Condition<'a> {
    pub fn of(requirement: &'a Requirement, pool: &Pool) -> Option<Self> {
        Some(Self {
            key: Key::of(requirement.key.get()?, pool)?,
            requirement,
        })
    }

    pub fn allows(self, machine: &Machine) -> bool {
        self.requirement
            .holds(self.key.value(machine))
            .is_possible()
    }

    /// The values that it asks for and no EC2 type has. They may be retired, newer than the table, or misspelt.
    pub fn unlisted_values(self) -> impl Iterator<Item = &'a str> {
        let mut unlisted = Vec::new();
        if self.requirement.operator == Some(Operator::In) && NAMING.contains(&self.key) {
            let listed: &FxHashMap<_, _> = &self.key.ec2_values();
            for value in self.requirement.known_values() {
                if !listed.contains_key(&Some(value)) {
                    unlisted.push(value);
                }
            }
        }
        unlisted.into_iter()
    }

    /// Whether it may be after a type that is not in the table.
    pub fn looks_beyond_table(self) -> bool {
        let is_future = self.key == Key::Instance(InstanceLabel::Generation)
            && matches!(
                self.requirement.operator,
                Some(Operator::Gt | Operator::Gte)
            )
            && !aws::all().iter().any(|machine| self.allows(machine));
        is_future || self.unlisted_values().next().is_some()
    }
}

/// The labels of a pool that narrow its machine types.
pub fn machine_labels(pool: &Pool) -> impl Iterator<Item = (Key, &Label)> {
    pool.labels
        .iter()
        .filter_map(|(key, label)| Some((Key::of(key, pool)?, label)))
}

/// The requirements of a NodePool on its machine types.
pub fn conditions(pool: &Pool) -> impl Iterator<Item = Condition<'_>> {
    let mut conditions = Vec::new();
    for (key, label) in machine_labels(pool) {
        if let Values::Meeting(requirements) = &label.values {
            for requirement in requirements {
                conditions.push(Condition { key, requirement });
            }
        }
    }
    conditions.into_iter()
}

/// The label that lists a pool's types by name.
pub fn listing(pool: &Pool) -> Option<&Label> {
    match label_with_values(pool, keys::INSTANCE_TYPE) {
        None if pool.kind == PoolKind::Karpenter => label_with_values(pool, keys::AZURE_SKU),
        found => found,
    }
}

fn label_with_values<'a>(pool: &'a Pool, key: &str) -> Option<&'a Label> {
    labels::label(pool, key).filter(|label| !label.values.listed().is_empty())
}

/// Whether Karpenter picks among all EC2 types.
pub fn picks_from_ec2(pool: &Pool) -> bool {
    if pool.kind != PoolKind::Karpenter || listing(pool).is_some() {
        return false;
    }
    pool.platform == Platform::Eks
        || machine_labels(pool).any(|(key, _)| matches!(key, Key::Instance(_)))
}

/// The machine types that a pool's nodes can have. They are worked out once for each pool.
pub fn candidates(pool: &Pool) -> &Candidates {
    pool.capacity
        .candidates
        .0
        .get_or_init(|| find_candidates(pool))
}

fn find_candidates(pool: &Pool) -> Candidates {
    // Only Karpenter picks machines by their labels.
    let mut narrowing = Vec::new();
    if pool.kind == PoolKind::Karpenter {
        narrowing.extend(machine_labels(pool));
    }
    match listing(pool) {
        Some(label) => listed_candidates(label, &narrowing),
        None if picks_from_ec2(pool) => Candidates {
            known: ec2_types_with(&narrowing),
            has_unknown: conditions(pool).any(Condition::looks_beyond_table),
        },
        None => Candidates {
            known: Vec::new(),
            has_unknown: true,
        },
    }
}

/// The listed types that the other labels allow, with the most memory first.
fn listed_candidates(listing: &Label, narrowing: &[(Key, &Label)]) -> Candidates {
    let mut known = Vec::new();
    let mut has_unknown = false;
    for name in listing.values.listed().into_iter().unique() {
        let Some(machine) = Machine::named(name) else {
            has_unknown = true;
            continue;
        };
        if narrowing
            .iter()
            .all(|(key, label)| has_value(label, key.value(&machine)))
        {
            known.push(Arc::new(machine));
        }
    }
    known.sort_by_key(|machine| Reverse(machine.mebibytes));
    Candidates { known, has_unknown }
}

/// A label has far fewer values than EC2 has types, so each value is tried once.
fn ec2_types_with(labels: &[(Key, &Label)]) -> Vec<Arc<Machine>> {
    let mut labels_met = vec![0; aws::all().len()];
    for (key, label) in labels {
        for (value, positions) in key.ec2_values().iter() {
            if has_value(label, *value) {
                for &position in positions {
                    labels_met[position] += 1;
                }
            }
        }
    }
    let mut types = Vec::new();
    for (machine, met) in aws::all().iter().zip(labels_met) {
        if met == labels.len() {
            types.push(Arc::clone(machine));
        }
    }
    types
}

fn has_value(label: &Label, value: Option<&str>) -> bool {
    match &label.values {
        Values::Meeting(all) => all
            .iter()
            .all(|requirement| requirement.holds(value) != Answer::No),
        Values::OneOf(all) => all.iter().any(|listed| Some(listed.as_str()) == value),
        _ => true,
    }
}

/// Whether no machine type meets the requirements of a NodePool.
pub fn is_impossible(pool: &Pool) -> bool {
    // Either architecture has machines, so a pool that says nothing else needs no table.
    let is_narrowed = pool.kind == PoolKind::Karpenter
        && machine_labels(pool).any(|(key, _)| key != Key::Architecture);
    is_narrowed && candidates(pool).known.is_empty() && !candidates(pool).has_unknown
}
