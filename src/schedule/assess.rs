//! Makes the survey: pairs each workload with its clusters, runs the filters, and adds what needs the whole cluster.

use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::assessment::Target;
use super::assessor::{Assessor, Pairings, listed};
use super::cache::TargetCache;
use super::distinct_pools::DistinctPools;
use super::evidence::Confirmed;
use super::survey::Survey;
use super::{declared, whole_cluster};
use crate::clusters::ClusterIndex;
use crate::model::{
    AssumptionKind, Cluster, ClusterId, Mutation, Policies, Requirement, Workload, WorkloadId, keys,
};

/// With more, one core sits idle while another finishes. With fewer, an [`Assessor`] has few verdicts to use again.
const WORKLOADS_AT_A_TIME: usize = 1000;

pub fn assess(
    clusters: Vec<Cluster>,
    index: &ClusterIndex,
    mut policies: Policies,
    mut workloads: Vec<Arc<Workload>>,
    confirmed: &[AssumptionKind],
    cache: Option<&TargetCache>,
) -> Survey {
    let confirmed = Confirmed(confirmed.into());
    confirmed.drop_hidden_tolerations(&mut workloads);
    scope_policies(&mut policies, &clusters, index);
    let (asked, pairings) = rayon::join(
        || selected_keys(&workloads, &policies),
        || pair(&workloads, index),
    );
    let last_run = cache.map(|cache| cache.last_run(&clusters, &policies, &asked));
    let distinct = clusters
        .par_iter()
        .map(|cluster| DistinctPools::new(cluster, &asked))
        .collect();
    let (workloads, pairings) = without_repeats(&workloads, &pairings);
    let mut survey = Survey {
        by_cluster: vec![Vec::new(); clusters.len()],
        clusters,
        policies,
        workloads,
        targets: Vec::new(),
        distinct,
        daemons: Vec::new(),
        unpaired: FxHashMap::default(),
        confirmed,
    };
    for (id, pairings) in WorkloadId::enumerate(&pairings) {
        if let Err(why) = &**pairings {
            survey.unpaired.insert(id, why.clone());
        }
        for cluster in paired_clusters(pairings) {
            if survey.by_cluster[cluster].last() != Some(&id) {
                survey.by_cluster[cluster].push(id);
            }
        }
    }
    survey.targets = match last_run {
        Some(mut last_run) => last_run.targets(&survey, &pairings),
        None => targets(&survey, &pairings),
    };
    whole_cluster::check(&mut survey);
    survey
}

fn targets(survey: &Survey, pairings: &[Pairings]) -> Vec<Vec<Target>> {
    pairings
        .par_iter()
        .with_max_len(WORKLOADS_AT_A_TIME)
        .enumerate()
        .map_init(
            || Assessor::new(survey),
            |assessor, (index, pairings)| assessor.targets(WorkloadId::new(index), pairings),
        )
        .collect()
}

fn paired_clusters(pairings: &Pairings) -> impl Iterator<Item = ClusterId> {
    listed(pairings)
        .iter()
        .flat_map(|pairing| pairing.clusters.iter().copied())
}

/// Notes on each policy the clusters that it is deployed to.
fn scope_policies(policies: &mut Policies, clusters: &[Cluster], index: &ClusterIndex) {
    for injection in &mut policies.injections {
        let pairings = index.pairings(&injection.origin).unwrap_or_default();
        let paired = pairings
            .iter()
            .flat_map(|pairing| pairing.clusters.iter().chain(&pairing.rivals))
            .collect_vec();
        injection.only_on = if paired.len() < clusters.len() {
            paired
                .into_iter()
                .map(|&id| clusters[id].name.clone())
                .collect()
        } else {
            Vec::new()
        };
    }
    declared::scope_all(&mut policies.admission, clusters, index);
}

/// The keys of the node labels that some pod, policy or volume looks at.
fn selected_keys<'a>(workloads: &'a [Arc<Workload>], policies: &'a Policies) -> FxHashSet<&'a str> {
    let of_workloads = workloads
        .iter()
        .flat_map(|workload| workload.pod.selector.requirements());
    let of_classes = policies
        .runtime_classes
        .iter()
        .flat_map(|class| &class.node_selector);
    let of_injections = policies
        .injections
        .iter()
        .flat_map(|injection| &injection.node_selector);
    let of_mutations = policies
        .injections
        .iter()
        .flat_map(|injection| &injection.mutation)
        .flat_map(Mutation::requirements);
    let flavors = policies.admission.flavors.iter();
    let of_flavors = flavors.flat_map(|flavor| &flavor.spec.node_labels);
    // Nodes that differ only in their host names are alike to a spread, which counts them.
    let topology_keys = workloads
        .iter()
        .flat_map(|workload| workload.pod.constraints.topology_keys())
        .filter(|key| !key.is(keys::HOSTNAME));
    let written = of_workloads
        .chain(of_classes)
        .chain(of_injections)
        .chain(of_mutations)
        .chain(of_flavors)
        .map(|requirement| &requirement.key)
        .chain(topology_keys)
        .chain(policies.storage.node_keys());
    let mut selected = FxHashSet::default();
    for key in written.filter_map(|key| key.get()) {
        selected.insert(keys::stable_label(key));
        selected.insert(if keys::is_csi_zone(key) {
            keys::ZONE
        } else {
            key
        });
    }
    if workloads
        .iter()
        .any(|workload| workload.pod.node_name.is_some())
    {
        selected.insert(Requirement::NODE_NAME);
    }
    selected
}

fn pair(workloads: &[Arc<Workload>], index: &ClusterIndex) -> Vec<Pairings> {
    workloads
        .par_chunk_by(|left, right| left.origin == right.origin)
        .flat_map_iter(|alike| {
            std::iter::repeat_n(Arc::new(index.pairings(&alike[0].origin)), alike.len())
        })
        .collect()
}

/// Two Argo CD Applications often cover one folder, and two variable files lead to one manifest.
fn without_repeats(
    workloads: &[Arc<Workload>],
    pairings: &[Pairings],
) -> (Vec<Arc<Workload>>, Vec<Pairings>) {
    let mut seen = FxHashSet::default();
    let mut kept = (Vec::new(), Vec::new());
    for (workload, pairings) in workloads.iter().zip(pairings) {
        let Workload {
            object,
            span,
            part,
            pod,
            origin,
            ..
        } = &**workload;
        let path = span.path().as_os_str();
        let is_own_source = origin.deployers.is_empty()
            && (origin.build.is_some() || origin.home.as_os_str() == path);
        if is_own_source
            || seen.insert((
                object,
                path,
                span.line(),
                part,
                pod,
                paired_clusters(pairings).collect_vec(),
            ))
        {
            kept.0.push(Arc::clone(workload));
            kept.1.push(Arc::clone(pairings));
        }
    }
    kept
}
