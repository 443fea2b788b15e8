//! Whether the declared pools of an open cluster are all that it has.

use super::statement::{Fact, Statement};
use crate::model::{Cause, Cluster, ClusterId, PoolKind};
use crate::schedule::{Survey, Verdict};

pub struct PoolsQuestion<'a> {
    pub cluster: &'a Cluster,
    /// How many of its workloads fit a declared pool.
    pub fitting: usize,
    /// How many fit none.
    pub left_over: usize,
}

impl PoolsQuestion<'_> {
    pub fn fact(&self) -> Fact {
        Fact::Complete {
            cluster: self.cluster.name.clone(),
        }
    }

    /// An installed Karpenter or an unread NodePool does make nodes, whereas a command in the docs may never run.
    pub fn guess(&self) -> Option<Statement> {
        let has_only_weak_signs = self.cluster.open_because.iter().all(|reason| {
            matches!(
                reason.cause,
                Cause::OpenCluster | Cause::PoolCommand | Cause::LabelCommand
            )
        });
        // Patches and commands describe only the nodes that needed a change.
        let mut pools = self.cluster.pools.iter();
        let makes_nodes = pools.any(|pool| !pool.may_be_any_pool());
        (has_only_weak_signs && makes_nodes && self.fitting > 0 && self.left_over == 0)
            .then(|| self.fact().guessed(self.fitting))
    }
}

pub fn pools_questions(survey: &Survey) -> Vec<PoolsQuestion<'_>> {
    let mut questions = Vec::new();
    for (id, cluster) in ClusterId::enumerate(&survey.clusters) {
        if !could_be_complete(cluster) {
            continue;
        }
        let mut question = PoolsQuestion {
            cluster,
            fitting: 0,
            left_over: 0,
        };
        for assessment in survey.assessments_on(id) {
            let verdict = assessment.verdict;
            if verdict.fits() {
                question.fitting += 1;
            } else if matches!(verdict, Verdict::Elsewhere | Verdict::Unmatched(_)) {
                question.left_over += 1;
            }
        }
        if question.fitting + question.left_over > 0 {
            questions.push(question);
        }
    }
    questions
}

/// Nobody can vouch for pools that cannot be read, or that the platform makes on demand.
fn could_be_complete(cluster: &Cluster) -> bool {
    let mut reasons = cluster.open_because.iter();
    let pools = &cluster.pools;
    !cluster.is_complete()
        && !cluster.is_for_trying_out
        && !reasons.any(|reason| matches!(reason.cause, Cause::AutoProvisioning(_)))
        && pools.iter().any(|pool| !pool.is_only_labelled())
        && !pools
            .iter()
            .any(|pool| matches!(pool.kind, PoolKind::Unknown(_)))
}
