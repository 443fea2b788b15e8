//! An Ansible inventory: its hosts, its groups, and the variables that it gives them itself.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;

use crate::model::{Span, Str, pattern};
use crate::syntax::{Entry, Tree};

pub const ALL: &str = "all";
/// More hosts than any range names, and more levels than any groups have.
const LONGEST_RANGE: u32 = 5_000;
const DEEPEST_GROUP: usize = 32;

static RANGE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(.*)\[(\d+):(\d+)\](.*)$"));

pub struct Host {
    pub name: Str,
    /// Where the inventory first names it.
    pub span: Span,
    /// The groups that list it directly.
    pub groups: BTreeSet<Str>,
    pub variables: Vec<Tree>,
}

#[derive(Default)]
pub struct Inventory {
    /// In the order in which they are written.
    pub hosts: Vec<Host>,
    positions: BTreeMap<Str, usize>,
    parents: BTreeMap<Str, BTreeSet<Str>>,
    group_variables: BTreeMap<Str, Vec<Tree>>,
}

impl Inventory {
    /// `None` unless the document is a map of groups.
    pub fn from_yaml(root: &Tree) -> Option<Self> {
        let mut inventory = Self::default();
        for group in root.entries() {
            inventory.add_yaml_group(group)?;
        }
        Some(inventory)
    }

    fn add_yaml_group(&mut self, group: &Entry) -> Option<()> {
        if !group.value.is_map() && !group.value.is_null() {
            return None;
        }
        for part in group.value.entries() {
            match part.key.as_str() {
                "hosts" => {
                    for host in part.value.entries() {
                        self.add_hosts(&host.key, &host.key_span, &group.key, &host.value);
                    }
                }
                "vars" => self.add_group_variables(&group.key, part.value.clone()),
                "children" => {
                    for child in part.value.entries() {
                        self.add_child(&group.key, &child.key);
                        self.add_yaml_group(child)?;
                    }
                }
                _ => return None,
            }
        }
        Some(())
    }

    /// `written` is a name, perhaps with a port, or a range such as `node[01:03]`.
    pub fn add_hosts(&mut self, written: &str, span: &Span, group: &str, variables: &Tree) {
        for name in host_names(written) {
            let position = *self
                .positions
                .entry(name.clone())
                .or_insert(self.hosts.len());
            if position == self.hosts.len() {
                self.hosts.push(Host {
                    name,
                    span: span.clone(),
                    groups: BTreeSet::new(),
                    variables: Vec::new(),
                });
            }
            self.hosts[position].groups.insert(group.into());
            self.hosts[position].variables.push(variables.clone());
        }
    }

    pub fn add_child(&mut self, parent: &str, child: &str) {
        self.parents
            .entry(child.into())
            .or_default()
            .insert(parent.into());
    }

    pub fn add_group_variables(&mut self, group: &str, variables: Tree) {
        self.group_variables
            .entry(group.into())
            .or_default()
            .push(variables);
    }

    pub fn variables_of(&self, group: &str) -> &[Tree] {
        self.group_variables.get(group).map_or(&[], Vec::as_slice)
    }

    /// A host's groups but `all`, in the order in which their variables override each other: by depth, then by
    /// priority, then by name. Mirrors `sort_groups` in Ansible's `lib/ansible/inventory/helpers.py`.
    pub fn groups_of(&self, host: &Host) -> Vec<Str> {
        let mut groups = host.groups.clone();
        let mut level = host.groups.clone();
        for _ in 0..DEEPEST_GROUP {
            level = self.parents_of(&level);
            groups.extend(level.iter().cloned());
        }
        groups.remove(ALL);
        let mut groups = Vec::from_iter(groups);
        groups.sort_by_cached_key(|group| (self.depth(group), self.priority(group)));
        groups
    }

    fn parents_of(&self, groups: &BTreeSet<Str>) -> BTreeSet<Str> {
        let parents = groups.iter().filter_map(|group| self.parents.get(group));
        parents
            .flatten()
            .filter(|parent| *parent != ALL)
            .cloned()
            .collect()
    }

    /// The length of the longest chain of parents.
    fn depth(&self, group: &Str) -> usize {
        let mut level = BTreeSet::from([group.clone()]);
        let mut depth = 0;
        while !level.is_empty() && depth < DEEPEST_GROUP {
            level = self.parents_of(&level);
            depth += 1;
        }
        depth
    }

    fn priority(&self, group: &str) -> i64 {
        let mut layers = self.variables_of(group).iter().rev();
        let written = layers.find_map(|layer| layer.get("ansible_group_priority")?.as_number());
        written.map_or(1, |priority| priority as i64)
    }
}

fn host_names(written: &str) -> Vec<Str> {
    let without_port = match written.rsplit_once(':') {
        Some((name, port)) if port.parse::<u16>().is_ok() && !name.ends_with(':') => name,
        _ => written,
    };
    names_in_range(without_port).unwrap_or_else(|| vec![without_port.into()])
}

fn names_in_range(written: &str) -> Option<Vec<Str>> {
    let (_, [before, first, last, after]) = RANGE.captures(written)?.extract();
    let width = if first.starts_with('0') {
        first.len().min(10)
    } else {
        0
    };
    let (first, last): (u32, u32) = (first.parse().ok()?, last.parse().ok()?);
    let numbers = first..=last.min(first.saturating_add(LONGEST_RANGE));
    Some(
        numbers
            .map(|number| format!("{before}{number:0width$}{after}").into())
            .collect(),
    )
}
