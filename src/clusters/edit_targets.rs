//! Finds the pools that a command such as `kubectl taint` applies to.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::model::{
    Change, NodeEdit, Nodes, Operator, Pool, PoolKind, Requirement, Str, Text, Values, keys,
};

#[derive(PartialEq, Eq, Hash)]
enum Key {
    Name(Str),
    Label(Str, Str),
    Taint(Text),
}

/// The positions of the pools that have, or once had, each name, label and taint. Without it, a script with a command
/// for each of many nodes would take quadratic time.
#[derive(Default)]
pub struct PoolLookup(FxHashMap<Key, Vec<usize>>);

impl PoolLookup {
    pub fn add_pool(&mut self, position: usize, pool: &Pool) {
        for (key, label) in &pool.labels {
            for value in label.values.listed() {
                self.add(Key::Label(key.clone(), value.into()), position);
            }
        }
        for taint in &pool.taints {
            self.add(Key::Taint(taint.key.clone()), position);
        }
        if let Some(name) = pool.name.get() {
            self.add(Key::Name(name.into()), position);
        }
    }

    /// Notes the taint or label that a change has given to a pool.
    pub fn add_change(&mut self, position: usize, change: &Change) {
        match change {
            Change::AddTaint(taint) => self.add(Key::Taint(taint.key.clone()), position),
            Change::SetLabel { key, value } => {
                if let (Some(key), Some(value)) = (key.get(), value.get()) {
                    self.add(Key::Label(key.into(), value.into()), position);
                }
            }
            Change::RemoveTaint { .. } | Change::RemoveLabel { .. } => {}
        }
    }

    fn add(&mut self, key: Key, position: usize) {
        self.0.entry(key).or_default().push(position);
    }

    fn get(&self, key: &Key) -> &[usize] {
        self.0.get(key).map_or(&[], Vec::as_slice)
    }

    /// The pools that have had a taint with this key, in the order in which they got it.
    pub fn with_taint(&self, key: &Text) -> &[usize] {
        self.get(&Key::Taint(key.clone()))
    }

    /// The positions of the pools that a command names or selects.
    pub fn targets(&self, pools: &[Pool], nodes: &Nodes) -> Vec<usize> {
        let candidates = match self.candidates(nodes) {
            Some(candidates) => candidates,
            None => (0..pools.len()).collect(),
        };
        let distinct = candidates.into_iter().unique();
        distinct
            .filter(|&position| is_target(&pools[position], nodes))
            .collect()
    }

    /// A short list that includes every target, or `None` if any pool could be one.
    fn candidates(&self, nodes: &Nodes) -> Option<Vec<usize>> {
        match nodes {
            Nodes::All | Nodes::Having(_) => None,
            Nodes::Named(name) => Some(self.get(&Key::Name(node_pool_name(name).into())).to_vec()),
            Nodes::Selected(requirements) => {
                let mut candidates = requirements
                    .iter()
                    .filter_map(|requirement| self.with_values_of(requirement))
                    .min_by_key(|lists| total_length(lists))?;
                candidates.push(self.get(&Key::Name(selector_pool_name(requirements).into())));
                Some(candidates.concat())
            }
        }
    }

    /// For `key in (a, b)`, the pools with `key=a` and those with `key=b`. Other operators cannot be looked up.
    fn with_values_of(&self, requirement: &Requirement) -> Option<Vec<&[usize]>> {
        if requirement.operator != Some(Operator::In) {
            return None;
        }
        let key = requirement.key.get()?;
        let mut lists = Vec::new();
        for value in requirement.known_values() {
            lists.push(self.get(&Key::Label(key.into(), value.into())));
        }
        Some(lists)
    }
}

fn total_length(lists: &[&[usize]]) -> usize {
    lists.iter().map(|list| list.len()).sum()
}

fn is_target(pool: &Pool, nodes: &Nodes) -> bool {
    if !pool.has_nodes() {
        return false;
    }
    match nodes {
        Nodes::All => true,
        Nodes::Having(key) => pool.labels.contains_key(*key),
        Nodes::Named(name) => pool.kind != PoolKind::Group && pool.name.is(&node_pool_name(name)),
        Nodes::Selected(requirements) => {
            requirements
                .iter()
                .all(|requirement| meets(pool, requirement))
                || pool.name.is(&selector_pool_name(requirements))
        }
    }
}

fn meets(pool: &Pool, requirement: &Requirement) -> bool {
    if !requirement.is_known() {
        return false;
    }
    let values = match requirement.key.get().and_then(|key| pool.labels.get(key)) {
        Some(label) => &label.values,
        None => &Values::Absent,
    };
    match requirement.operator {
        Some(Operator::In) => has_listed_value(values, requirement),
        Some(Operator::NotIn) => !has_listed_value(values, requirement),
        Some(Operator::DoesNotExist) => values.is_absent(),
        _ => !values.is_absent(),
    }
}

fn has_listed_value(values: &Values, requirement: &Requirement) -> bool {
    let listed = values.listed();
    !values.is_absent()
        && requirement
            .known_values()
            .any(|value| listed.contains(&value))
}

/// A pool for the nodes that a command is about, when no declared pool matches them.
pub fn undeclared_pool(edit: &NodeEdit) -> Pool {
    let span = &edit.span;
    match &edit.nodes {
        Nodes::All | Nodes::Having(_) => {
            Pool::new(Text::new("all nodes", span), PoolKind::LABELLED)
        }
        Nodes::Named(name) => {
            let mut pool = Pool::new(Text::new(&node_pool_name(name), span), PoolKind::LABELLED);
            pool.imply_label(keys::HOSTNAME, Values::of(&Text::new(name, span)));
            pool
        }
        Nodes::Selected(requirements) => {
            let name = Text::new(&selector_pool_name(requirements), span);
            let mut pool = Pool::new(name, PoolKind::LABELLED);
            for requirement in requirements {
                if requirement.is_positive() {
                    match &requirement.values[..] {
                        [value] => pool.set_label(&requirement.key, value),
                        _ => pool.set_label(&requirement.key, &Text::unknown(span)),
                    }
                }
            }
            pool
        }
    }
}

/// A node that a variable names is called after the variable: `${NODE}` becomes `(NODE)`.
fn node_pool_name(node: &str) -> String {
    node.replace("${", "(").replace('}', ")")
}

pub fn is_named_by_variable(pool: &Pool) -> bool {
    pool.may_be_any_pool() && pool.name.to_string().contains('(')
}

/// Nodes that only a selector describes are called after it, so that a later command with that selector finds them.
fn selector_pool_name(requirements: &[Requirement]) -> String {
    requirements.iter().join(",")
}
