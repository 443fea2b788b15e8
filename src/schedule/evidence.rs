//! What a verdict rests on, and why there is none.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::admission::Admitted;
use super::assessment::Assessment;
use super::distinct_pools::DistinctPools;
use super::filters::{Filter, Fit, PoolFit, assumptions_behind};
use super::labels;
use super::verdict::{Verdict, class_without_pool};
use super::view::View;
use crate::model::{
    Assumption, AssumptionKind, Cause, Cluster, Grant, Grantor, Pool, Unknown, Workload, keys,
};

/// The kinds of assumption that `assume:` in the configuration confirms. Nothing else applies that setting.
pub struct Confirmed(pub Vec<AssumptionKind>);

impl Confirmed {
    /// The assumptions that are still open, each once.
    pub fn leave_open(&self, assumptions: impl IntoIterator<Item = Assumption>) -> Vec<Assumption> {
        assumptions
            .into_iter()
            .filter(|assumption| !self.0.contains(&assumption.kind))
            .unique_with_hasher(FxBuildHasher)
            .collect()
    }

    /// Values that cannot be read may tolerate any taint, until `all-values` says that they change nothing.
    pub fn drop_hidden_tolerations(&self, workloads: &mut [Arc<Workload>]) {
        if !self.0.contains(&AssumptionKind::AllValues) {
            return;
        }
        for workload in workloads {
            if let Some(position) = hidden_toleration(workload) {
                Arc::make_mut(workload).pod.tolerations.remove(position);
            }
        }
    }
}

/// The position of the toleration that stands for the values which `all-values` is about.
fn hidden_toleration(workload: &Workload) -> Option<usize> {
    let assumption = workload
        .assumptions
        .iter()
        .find(|assumption| assumption.kind == AssumptionKind::AllValues)?;
    workload.pod.tolerations.iter().position(|toleration| {
        toleration.grant == Grant::Perhaps(Grantor::HiddenValues)
            && toleration.span.place() == assumption.span.place()
    })
}

/// Why the assessment is neither a fit nor a refusal.
pub fn unknown(assessment: &Assessment, cluster: &Cluster) -> Option<Unknown> {
    let Assessment { pod, verdict, .. } = assessment;
    if !verdict.is_refusal()
        && pod.unknown.is_none()
        && let Some(class) = class_without_pool(pod, cluster)
    {
        return Some(Cause::AutoProvisioning("A ComputeClass".into()).at(&class.span));
    }
    match *verdict {
        Verdict::MayFit(pool) => PoolFit::new(pod, &cluster.pools[pool], View::Lasting)
            .checks()
            .find_map(|check| check.unknown),
        Verdict::Elsewhere => {
            let stated = cluster.open_because.first().cloned();
            Some(stated.unwrap_or_else(|| Cause::OpenCluster.at(&cluster.span)))
        }
        _ => None,
    }
}

/// What the verdict of the filters rests on.
pub fn assumptions(
    assessment: &Assessment,
    cluster: &Cluster,
    distinct: &DistinctPools,
) -> Vec<Assumption> {
    let pod = &*assessment.pod;
    let mut assumptions = [pod.assumptions.as_slice(), &cluster.assumptions].concat();
    if assessment.verdict.fits() {
        assumptions.extend_from_slice(pod.decision.rests_on());
    }
    match assessment.verdict {
        Verdict::AssumedToFit(pool) => {
            let pool = &cluster.pools[pool];
            assumptions.extend_from_slice(&pool.assumptions);
            assumptions.extend(assumptions_behind(Fit::AssumedYes, pod, pool));
        }
        Verdict::Stranded => {
            if may_need_unlisted_node(pod, cluster, distinct) {
                assumptions.push(AssumptionKind::AllNodes.at(&cluster.span));
            }
            for pool in distinct.pools(cluster) {
                if !pool.assumptions.is_empty() && comes_close(pod, pool) {
                    assumptions.extend_from_slice(&pool.assumptions);
                }
                if PoolFit::new(pod, pool, View::Lasting).fit == Fit::AssumedNo {
                    assumptions.extend(assumptions_behind(Fit::AssumedNo, pod, pool));
                }
            }
        }
        Verdict::Unmatched(position) => {
            if let Some(requirement) = pod.selector.requirements().nth(position) {
                assumptions.push(AssumptionKind::AllLabels.at(&requirement.span));
            }
        }
        _ => {}
    }
    assumptions
}

/// Nodes show only the pools that have some now, and only the machines that Karpenter has chosen so far.
fn may_need_unlisted_node(pod: &Admitted, cluster: &Cluster, distinct: &DistinctPools) -> bool {
    let mut pools = distinct.pools(cluster);
    cluster.lacks_empty_pools
        && !pools
            .clone()
            .any(|pool| passes(Filter::Selector, pod, pool))
        || pools.any(|pool| karpenter_may_choose_otherwise(pod, pool))
}

fn karpenter_may_choose_otherwise(pod: &Admitted, pool: &Pool) -> bool {
    if !pool.is_made_by_karpenter()
        || passes(Filter::Selector, pod, pool)
        || !passes(Filter::Taints, pod, pool)
    {
        return false;
    }
    pod.selector.alternatives().into_iter().any(|mut together| {
        together.retain(|requirement| {
            !keys::is_karpenter_choice(requirement.key.get().unwrap_or_default(), None)
        });
        labels::all_match(&together, pool, View::Lasting).is_possible()
    })
}

fn passes(filter: Filter, pod: &Admitted, pool: &Pool) -> bool {
    filter.fit(pod, pool, View::Lasting).answer().is_possible()
}

/// Whether the pool would take the pod if it had more labels, or lacked a taint that a script may not apply.
fn comes_close(pod: &Admitted, pool: &Pool) -> bool {
    passes(Filter::Selector, pod, pool) || passes(Filter::Taints, pod, pool)
}
