//! What the language server keeps from one run to the next, so that an edit to a workload judges only that one again.

use std::sync::{Arc, Mutex, MutexGuard};

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::assessment::Target;
use super::assessor::{Assessor, Pairings};
use super::survey::Survey;
use crate::model::{Cluster, Policies, Str, Workload, WorkloadId, locked};

/// It notices when the clusters or the policies change their meaning. But targets point at their lines too, so the
/// cache must be replaced after any edit to a file that they may come from.
#[derive(Default)]
pub struct TargetCache(Mutex<LastRun>);

#[derive(Default)]
pub(super) struct LastRun {
    clusters: Vec<Cluster>,
    policies: Policies,
    selected_keys: FxHashSet<Str>,
    /// For each workload.
    judged: Vec<Option<Judged>>,
}

struct Judged {
    workload: Arc<Workload>,
    pairings: Pairings,
    /// As the filters left them, before the checks of the whole cluster.
    targets: Vec<Target>,
}

impl TargetCache {
    /// The last run if it judged workloads against the same things, and otherwise an empty one.
    pub(super) fn last_run(
        &self,
        clusters: &[Cluster],
        policies: &Policies,
        selected_keys: &FxHashSet<&str>,
    ) -> MutexGuard<'_, LastRun> {
        let selected_keys = selected_keys.iter().copied().map(Str::from).collect();
        let mut last = locked(&self.0);
        if last.clusters != clusters
            || last.policies != *policies
            || last.selected_keys != selected_keys
        {
            *last = LastRun {
                clusters: clusters.into(),
                policies: policies.clone(),
                selected_keys,
                judged: Vec::new(),
            };
        }
        last
    }
}

impl LastRun {
    /// The targets of each workload. Those that it lacks are worked out, and kept.
    pub(super) fn targets(&mut self, survey: &Survey, pairings: &[Pairings]) -> Vec<Vec<Target>> {
        self.judged.resize_with(pairings.len(), || None);
        let each = self.judged.par_iter_mut().zip(pairings).enumerate();
        each.map_init(
            || Assessor::new(survey),
            |assessor, (index, (judged, pairings))| {
                let id = WorkloadId::new(index);
                let workload = &survey.workloads[id];
                judged.take_if(|judged| !judged.is_about(workload, pairings));
                let judged = judged.get_or_insert_with(|| Judged {
                    workload: Arc::clone(workload),
                    pairings: Arc::clone(pairings),
                    targets: assessor.targets(id, pairings),
                });
                judged.targets.clone()
            },
        )
        .collect()
    }
}

impl Judged {
    /// A workload that was read again may stand on other lines, so being equal is not enough.
    fn is_about(&self, workload: &Arc<Workload>, pairings: &Pairings) -> bool {
        Arc::ptr_eq(&self.workload, workload) && self.pairings == *pairings
    }
}
