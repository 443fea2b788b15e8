//! Workloads that fitted a declared pool and now fit none, where that alone does not show that they have no node.

use itertools::Itertools;

use crate::model::{
    Answer, Assumption, Cluster, Grant, Grantor, Pool, PoolKind, Requirement, Taint, Workload,
    WorkloadId, keys,
};
use crate::schedule::change::Matching;
use crate::schedule::{
    Admitted, Assessment, Filter, Passage, PoolFit, Reason, Survey, Target, Verdict, View,
    has_near_miss, labels,
};

pub struct Loss<'a> {
    pub id: WorkloadId,
    pub workload: &'a Workload,
    pub cluster: &'a str,
    /// The pools that it fitted, as they were.
    pub pools: Vec<&'a Pool>,
    pub cause: LossCause<'a>,
    /// What the earlier fit rested on.
    pub assumptions: Vec<Assumption>,
    /// Every cluster that it may be on now refuses it, so another rule says why.
    pub is_refused: bool,
}

#[derive(Clone, Copy)]
pub enum LossCause<'a> {
    /// The pools that it had would take it, if they were as before.
    PoolChanged,
    /// It has changed, and still selects a pool that it had.
    StillSelected,
    /// Only values that cannot be read could tolerate this taint, which the pool did not have.
    NewTaint(&'a Pool, &'a Taint),
    /// It has changed, and no longer asks for the pools that it had.
    MovedAway,
    /// It is as it was, and another of the clusters that it may be on may still take it.
    OneOfSeveralClusters,
    /// The declaration of the whole cluster is gone, so there may be nothing left to deploy to.
    ClusterRemoved,
}

/// In the order of the workloads.
pub fn find<'a>(matching: &Matching<'a>) -> Vec<Loss<'a>> {
    let mut losses = Vec::new();
    for (id, _) in WorkloadId::enumerate(&matching.now.workloads) {
        for (was, is) in matching.assessments(id) {
            if was.verdict.fits() && !is.is_some_and(|is| is.verdict.fits()) {
                losses.extend(loss(matching, id, was, is));
            }
        }
    }
    losses
}

pub fn of_workload<'a, 'b>(losses: &'a [Loss<'b>], id: WorkloadId) -> &'a [Loss<'b>] {
    let start = losses.partition_point(|loss| loss.id < id);
    let end = losses.partition_point(|loss| loss.id <= id);
    &losses[start..end]
}

fn loss<'a>(
    matching: &Matching<'a>,
    id: WorkloadId,
    was: &'a Assessment,
    is: Option<&'a Assessment>,
) -> Option<Loss<'a>> {
    let (before, now) = (matching.before, matching.now);
    // An upgrade Plan makes a pod for each node that it selects, and is often meant to select none.
    if now.workloads[id].is_per_node && is.is_none_or(|is| is.verdict == Verdict::Elsewhere) {
        return None;
    }
    let earlier_cluster = &before.clusters[was.cluster];
    let fitted = before.pool_fits(was);
    let fitted = fitted.filter(|pool_fit| pool_fit.answer() == Answer::Yes);
    let mut loss = Loss {
        id,
        workload: &now.workloads[id],
        cluster: &earlier_cluster.name,
        pools: fitted.map(|pool_fit| pool_fit.pool).collect(),
        cause: LossCause::PoolChanged,
        assumptions: before
            .target_of(was)?
            .assumptions_of_refusal()
            .cloned()
            .collect(),
        is_refused: false,
    };
    let cluster_now = is.map(|is| &now.clusters[is.cluster]);
    if !loss.pools.is_empty()
        && loss
            .pools
            .iter()
            .all(|pool| is_dropped_taint(pool, cluster_now))
    {
        return None;
    }
    if let Some(is) = is {
        let step = Step {
            before,
            now,
            was,
            is,
        };
        loss.cause = step.cause(&loss.pools)?;
        loss.cluster = &now.clusters[is.cluster].name;
        loss.is_refused = now.target_of(is)?.refusal().is_some();
    } else if earlier_cluster.is_complete() {
        loss.cause = LossCause::ClusterRemoved;
    }
    Some(loss)
}

/// Whether a node was known only from a patch or a command that tainted it, and that is gone. The node itself stays.
fn is_dropped_taint(pool: &Pool, cluster_now: Option<&Cluster>) -> bool {
    pool.kind == PoolKind::Touched
        && pool.labels.values().all(|label| label.implied)
        && cluster_now.is_none_or(|cluster| cluster.pool_named(&pool.name).is_none())
}

/// One workload on one cluster, which took it before and is not known to take it now.
struct Step<'a> {
    before: &'a Survey,
    now: &'a Survey,
    was: &'a Assessment,
    is: &'a Assessment,
}

impl<'a> Step<'a> {
    /// Gives `None` where the workload plainly has no node, or where a declared pool may still take it.
    fn cause(&self, earlier_pools: &[&Pool]) -> Option<LossCause<'a>> {
        let target = self.now.target_of(self.is)?;
        if target.refusal().is_some() && !may_have_undeclared_pool(self.now, target) {
            return None;
        }
        let mut candidates = target.assessments.iter();
        let has_other_cluster =
            candidates.any(|other| other.cluster != self.is.cluster && may_fit(other));
        let undecided = self.undecided_pools();
        if has_other_cluster {
            let is_same_pod = self.was.pod == self.is.pod;
            (is_same_pod && undecided.is_empty()).then_some(LossCause::OneOfSeveralClusters)
        } else if undecided.is_empty() {
            self.cause_of_refusal(earlier_pools)
        } else {
            self.new_taint_on_each(&undecided)
        }
    }

    /// The pools that may take the pod. A stand-in for pools that could not be read before either does not count,
    /// since it only says that the cluster is open.
    fn undecided_pools(&self) -> Vec<PoolFit<'a>> {
        let was_unread = self.earlier_cluster().pools.iter().any(is_stand_in);
        let mut pool_fits = self.now.pool_fits(self.is).collect_vec();
        pool_fits.retain(|pool_fit| {
            pool_fit.answer().is_possible() && !(was_unread && is_stand_in(pool_fit.pool))
        });
        pool_fits
    }

    /// Every declared pool refuses the pod. Either the pools or the pod did that.
    fn cause_of_refusal(&self, earlier_pools: &[&Pool]) -> Option<LossCause<'a>> {
        let is_pinned = picks_pools(&self.is.pod);
        let is_let_go = picks_pools(&self.was.pod) && !is_pinned;
        if !is_let_go && earlier_pools.iter().any(|pool| self.would_take(pool)) {
            Some(LossCause::PoolChanged)
        } else if is_pinned && earlier_pools.iter().any(|pool| self.still_selects(pool)) {
            Some(LossCause::StillSelected)
        } else if self.has_typo() {
            None
        } else {
            Some(LossCause::MovedAway)
        }
    }

    fn would_take(&self, earlier_pool: &Pool) -> bool {
        let pool_fit = self.now.pool_fit(self.is, earlier_pool, View::Lasting);
        pool_fit.answer() == Answer::Yes
    }

    /// Whether the pod selects the pool, as that was or as it is.
    fn still_selects(&self, earlier_pool: &Pool) -> bool {
        let current_pool = self.now.clusters[self.is.cluster].pool_named(&earlier_pool.name);
        let mut versions = current_pool.into_iter().chain([earlier_pool]);
        versions.any(|pool| {
            self.now
                .pool_fit(self.is, pool, View::Lasting)
                .is_selected()
                == Answer::Yes
        })
    }

    /// Whether the selector looks like a slip, rather than a move to other pools.
    fn has_typo(&self) -> bool {
        let Verdict::Unmatched(position) = self.is.verdict else {
            return false;
        };
        let selector = &self.is.pod.selector;
        let pools = self.now.distinct_pools(self.is.cluster);
        let unmatched = selector.requirements().nth(position);
        unmatched.is_some_and(|requirement| has_near_miss(requirement, &pools))
            || labels::impossible_requirement(selector).is_some()
    }

    fn new_taint_on_each(&self, undecided: &[PoolFit<'a>]) -> Option<LossCause<'a>> {
        // Values that are new as well may be there to tolerate the taint.
        if self.has_other_tolerations_or_secrets() {
            return None;
        }
        let mut first = None;
        for &pool_fit in undecided {
            let taint = self.new_taint(pool_fit)?;
            first.get_or_insert(LossCause::NewTaint(pool_fit.pool, taint));
        }
        first
    }

    fn has_other_tolerations_or_secrets(&self) -> bool {
        let earlier = &self.before.workloads[self.was.workload];
        let current = &self.now.workloads[self.is.workload];
        self.was.pod.tolerations != self.is.pod.tolerations
            || earlier.origin.secret_digests != current.origin.secret_digests
            || unknown_keys(&self.was.pod).ne(unknown_keys(&self.is.pod))
    }

    /// A taint that the pool did not have, and that only values which cannot be read might tolerate.
    fn new_taint(&self, pool_fit: PoolFit<'a>) -> Option<&'a Taint> {
        let earlier_pool = self.earlier_cluster().pool_named(&pool_fit.pool.name);
        for check in pool_fit.checks_of(Filter::Taints) {
            if let Reason::Taint(taint, Passage::PerhapsTolerated(toleration)) = check.reason
                && matches!(
                    toleration.grant,
                    Grant::Written | Grant::Perhaps(Grantor::HiddenValues)
                )
                && toleration.key.get().is_none()
                && taint.key.get().is_some()
                && taint.value.get().is_some()
                && earlier_pool.is_none_or(|pool| is_known_to_lack(pool, taint))
            {
                return Some(taint);
            }
        }
        None
    }

    fn earlier_cluster(&self) -> &'a Cluster {
        &self.before.clusters[self.was.cluster]
    }
}

/// What is written in place of each toleration's key that is a placeholder or is encrypted.
fn unknown_keys(pod: &Admitted) -> impl Iterator<Item = &str> {
    let written = pod
        .tolerations
        .iter()
        .filter(|toleration| toleration.grant == Grant::Written);
    let keys = written.map(|toleration| &toleration.key);
    let unknown = keys.filter(|key| key.get().is_none());
    unknown.flat_map(|key| key.span.text().lines())
}

fn is_known_to_lack(pool: &Pool, taint: &Taint) -> bool {
    let mut taints = pool.taints.iter();
    !taints.any(|own| {
        own.key
            .equals(&taint.key)
            .and(own.value.equals(&taint.value))
            .is_possible()
    })
}

fn is_stand_in(pool: &Pool) -> bool {
    matches!(pool.kind, PoolKind::Unknown(_))
}

fn may_fit(assessment: &Assessment) -> bool {
    assessment.verdict.fits() || matches!(assessment.verdict, Verdict::MayFit(_))
}

/// Whether a workload selects a label that no declared pool has, in a cluster that may have other pools.
pub fn may_have_undeclared_pool(survey: &Survey, target: &Target) -> bool {
    target.assessments.iter().any(|assessment| {
        matches!(assessment.verdict, Verdict::Unmatched(_))
            && !survey.clusters[assessment.cluster].is_complete()
    })
}

/// Whether the pod asks for something that sets some nodes apart. Nearly any node runs Linux on amd64.
fn picks_pools(pod: &Admitted) -> bool {
    let mut requirements = pod.selector.requirements();
    requirements.any(|requirement| requirement.is_positive() && !is_met_by_most_nodes(requirement))
}

fn is_met_by_most_nodes(requirement: &Requirement) -> bool {
    let usual = match keys::stable_label(requirement.key.get().unwrap_or_default()) {
        keys::OS => "linux",
        keys::ARCH => "amd64",
        _ => return false,
    };
    requirement.holds(Some(usual)) == Answer::Yes
}
