//! Pools in the form in which a snapshot holds them.

use itertools::Itertools;

use crate::extract::snapshot::format::{
    EntryKind, KubeletEntry, LabelEntry, PoolEntry, Quantities, RequirementEntry, SelectorEntry,
    SnapshotFile, Source,
};
use crate::model::{
    Amounts, Assumption, AssumptionKind, Capacity, Cluster, Platform, Pool, PoolKind, Requirement,
    Scope, Str, Taint, Text, Threshold, Values,
};

/// A snapshot of a cluster that a repository, a plan or a state declares.
pub fn of_cluster(cluster: &Cluster, source: Source) -> SnapshotFile {
    let codes = cluster.open_because.iter().map(|why| why.cause.code());
    SnapshotFile {
        platform: known(cluster.platform),
        kubernetes_version: cluster
            .kubernetes_version
            .map(|version| version.to_string()),
        open: codes.sorted().dedup().map(Str::from).collect(),
        assumes: kinds(&cluster.assumptions),
        pools: sorted(cluster.pools.iter().map(entry).collect()),
        ..SnapshotFile::new(source)
    }
}

pub fn known(platform: Platform) -> Option<Platform> {
    (platform != Platform::Unknown).then_some(platform)
}

pub fn sorted(mut pools: Vec<PoolEntry>) -> Vec<PoolEntry> {
    pools.sort_by(|left, right| (left.kind, &left.name).cmp(&(right.kind, &right.name)));
    pools.dedup();
    pools
}

pub fn entry(pool: &Pool) -> PoolEntry {
    let mut entry = PoolEntry {
        name: pool.name.to_string().into(),
        taints: lasting_taints(&pool.taints),
        more_labels: pool.more_labels,
        max_nodes: pool.max_nodes,
        assumes: kinds(&pool.assumptions),
        ..PoolEntry::default()
    };
    entry.kind = match &pool.kind {
        PoolKind::Node { .. } | PoolKind::Machine => {
            entry.max_nodes = None;
            EntryKind::Node
        }
        PoolKind::Group => EntryKind::Group,
        PoolKind::Karpenter => EntryKind::Karpenter,
        PoolKind::Fargate(scopes) => {
            entry.selectors = scopes.iter().map(selector).collect();
            EntryKind::Fargate
        }
        PoolKind::Touched => EntryKind::SomeNodes,
        PoolKind::Labelled { .. } => EntryKind::LabelledNodes,
        // Only the code is kept, since a cause may hold an address with a password in it.
        PoolKind::Unknown(cause) => {
            entry.because = Some(cause.code().into());
            EntryKind::Unknown
        }
    };
    for (key, label) in &pool.labels {
        entry.labels.insert(key.clone(), label_entry(&label.values));
    }
    add_capacity(&mut entry, pool);
    entry
}

pub fn lasting_taints<'a>(taints: impl IntoIterator<Item = &'a Taint>) -> Vec<Str> {
    let lasting = taints.into_iter().filter(|taint| !taint.temporary);
    let written = lasting.map(|taint| Str::from(taint.to_string()));
    written.sorted().dedup().collect()
}

fn kinds(assumptions: &[Assumption]) -> Vec<AssumptionKind> {
    let kinds = assumptions.iter().map(|assumption| assumption.kind);
    kinds.sorted_by_key(|kind| kind.code()).dedup().collect()
}

fn label_entry(values: &Values) -> LabelEntry {
    match values {
        Values::OneOf(listed) if !listed.is_empty() => LabelEntry::of(listed.clone()),
        Values::Absent => LabelEntry::Values(Vec::new()),
        Values::Generated(name) => LabelEntry::Generated {
            generated: name.clone(),
        },
        Values::Prefixed(start) => LabelEntry::Prefixed {
            prefix: start.clone(),
        },
        Values::Meeting(all) => match all.iter().map(requirement_entry).collect() {
            Some(requirements) => LabelEntry::Meeting { requirements },
            None => LabelEntry::Unknown,
        },
        Values::OneOf(_) | Values::Unknown => LabelEntry::Unknown,
    }
}

fn requirement_entry(requirement: &Requirement) -> Option<RequirementEntry> {
    Some(RequirementEntry {
        operator: format!("{:?}", requirement.operator?).into(),
        values: requirement.known_values().sorted().map(Str::from).collect(),
    })
}

fn selector(scope: &Scope) -> SelectorEntry {
    let labels = scope.labels.iter();
    SelectorEntry {
        namespaces: scope.namespaces.iter().map(known_text).collect(),
        labels: labels
            .map(|(key, value)| (known_text(key), known_text(value)))
            .collect(),
    }
}

fn known_text(text: &Text) -> Option<Str> {
    text.get().map(Str::from)
}

fn add_capacity(entry: &mut PoolEntry, pool: &Pool) {
    let capacity = &pool.capacity;
    let least = capacity.least_allocatable.or(&capacity.allocatable);
    entry.allocatable = quantities(&least);
    // A node has none of a resource that it does not list, so a zero says nothing.
    if pool.is_live || pool.is_node() {
        entry.allocatable.retain(|_, quantity| *quantity != "0");
    }
    let differing = capacity.least_allocatable.iter();
    let most = differing.filter_map(|amount| capacity.allocatable.get(&amount.resource));
    entry.most_allocatable = quantities(&most.cloned().collect());
    entry.attached_gpus = capacity.attached_gpus;
    entry.limits = quantities(&capacity.limits);
    if has_unrecorded_setting(capacity)
        && !entry.assumes.contains(&AssumptionKind::UnmodelledSetting)
    {
        entry.assumes.push(AssumptionKind::UnmodelledSetting);
    }
    let kubelet = &capacity.kubelet;
    let eviction_memory = kubelet.eviction_memory.map(Threshold::as_written);
    entry.kubelet = KubeletEntry {
        max_pods: kubelet.max_pods,
        kube_reserved: quantities(&kubelet.kube_reserved),
        system_reserved: quantities(&kubelet.system_reserved),
        eviction_memory: eviction_memory.map(Str::from),
    };
}

/// Whether a pool has a setting that can keep a pod from it, and for which a snapshot has no field.
fn has_unrecorded_setting(capacity: &Capacity) -> bool {
    let kubelet = &capacity.kubelet;
    let shrinks_nodes = capacity.unmodelled.is_some()
        || capacity.has_one_thread_per_core
        || kubelet.reserves_for_all_pods && kubelet.max_pods.is_some();
    shrinks_nodes && capacity.allocatable.is_empty()
        || capacity.is_static
        || capacity.may_stay_empty.is_some()
        || !capacity.min_values.is_empty()
        || !capacity.stalling_taints.is_empty()
}

fn quantities(amounts: &Amounts) -> Quantities {
    let mut written = Quantities::new();
    for amount in amounts.iter() {
        let shown = amount
            .quantity
            .map(|quantity| amount.resource.show(quantity));
        let shown = shown.as_deref().unwrap_or("?");
        written.insert(amount.resource.0.clone(), shown.into());
    }
    written
}
