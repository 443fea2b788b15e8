use itertools::Itertools;

use super::wording::{about, on, within};
use crate::model::{Finding, Workload};
use crate::schedule::{Survey, View, aims_at_declared_pools, verdict};

pub fn check(survey: &Survey, _: bool) -> Vec<Finding> {
    let spread_out = survey.judged().filter(|(workload, _)| {
        workload.one_per_node.is_some() && workload.replicas.as_ref().is_some_and(|(count, _)| *count > 1)
    });
    let each =
        spread_out.flat_map(|(workload, deployments)| deployments.iter().map(move |deployment| (workload, deployment)));
    each.filter_map(|(workload, deployment)| deployment.in_every_cluster(|at| one(survey, workload, at))).collect()
}

fn one(survey: &Survey, workload: &Workload, at: usize) -> Option<Finding> {
    let ((replicas, replicas_at), apart) = workload.replicas.as_ref().zip(workload.one_per_node.as_ref())?;
    let (cluster, pod) = (&survey.clusters[at], survey.admitted(workload, at));
    let open_to_it = cluster.pools.iter().filter(|pool| verdict(&pod, pool, View::Lasting).fits().is_possible());
    // Counting stops as soon as there is room enough.
    let mut counted = Vec::new();
    let mut nodes = 0_u32;
    for pool in open_to_it {
        nodes = Some(nodes.saturating_add(pool.max_nodes?)).filter(|nodes| nodes < replicas)?;
        counted.push(pool);
    }
    if counted.is_empty()
        || !cluster.is_complete() && !aims_at_declared_pools(&pod, &cluster.pools.iter().collect_vec())
    {
        return None;
    }
    let rest = format!("wants {replicas} replicas, but only {nodes} can run{}", within(cluster, &survey.clusters));
    let finding = about(workload, replicas_at, &rest)
        .label(format!("{} would stay Pending", replicas - nodes))
        .related(&apart.span, format!("{} allows one pod on each node", apart.cause))
        .help("Lower `replicas`, let the pools grow, or make the anti-affinity a preferred one.");
    let sizes = counted.into_iter().filter(|pool| !pool.is_node()).take(3);
    Some(on(
        cluster,
        sizes.fold(finding, |finding, pool| {
            finding.related(&pool.span, format!("{pool} stops at {} nodes", pool.max_nodes.unwrap_or(0)))
        }),
    ))
}
