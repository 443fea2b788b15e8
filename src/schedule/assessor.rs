//! One workload against the clusters that it is paired with, as the filters see it.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::admission::{Admitted, admit, admit_alike};
use super::assessment::{Assessment, Evidence, Target};
use super::evidence;
use super::filters::Filter;
use super::survey::Survey;
use super::verdict::Verdict;
use super::view::View;
use crate::clusters::Pairing;
use crate::model::{Answer, Assumption, AssumptionKind, Cause, ClusterId, Unknown, WorkloadId};

/// The places that a workload is deployed to, or why it has none. The workloads of one origin share them.
pub type Pairings = Arc<Result<Vec<Pairing>, Unknown>>;

pub fn listed(pairings: &Pairings) -> &[Pairing] {
    pairings.as_deref().unwrap_or_default()
}

pub struct Assessor<'a> {
    survey: &'a Survey,
    /// Many workloads have the same pod, which is judged once for each cluster.
    verdicts: FxHashMap<Arc<Admitted>, FxHashMap<ClusterId, Verdict>>,
    /// The clusters of a fleet mostly admit a pod alike, so the next one can often share this pod.
    latest: Option<Assessment>,
}

impl<'a> Assessor<'a> {
    pub fn new(survey: &'a Survey) -> Self {
        Self {
            survey,
            verdicts: FxHashMap::default(),
            latest: None,
        }
    }

    pub fn targets(&mut self, workload: WorkloadId, pairings: &Pairings) -> Vec<Target> {
        listed(pairings)
            .iter()
            .map(|pairing| self.target(workload, pairing))
            .collect()
    }

    fn admit(&self, id: WorkloadId, cluster: ClusterId) -> Arc<Admitted> {
        let Survey {
            workloads,
            clusters,
            policies,
            ..
        } = self.survey;
        let (workload, cluster) = (&workloads[id], &clusters[cluster]);
        if let Some(latest) = &self.latest
            && latest.workload == id
            && admit_alike(workload, [&clusters[latest.cluster], cluster], policies)
        {
            debug_assert!(*latest.pod == admit(workload, Some(cluster), policies));
            return Arc::clone(&latest.pod);
        }
        Arc::new(admit(workload, Some(cluster), policies))
    }

    fn assess(&mut self, workload: WorkloadId, cluster: ClusterId) -> Assessment {
        let survey = self.survey;
        let pod = self.admit(workload, cluster);
        let verdict = *self
            .verdicts
            .entry(Arc::clone(&pod))
            .or_default()
            .entry(cluster)
            .or_insert_with(|| {
                Verdict::of(&pod, &survey.clusters[cluster], &survey.distinct[cluster])
            });
        let mut assessment = Assessment {
            workload,
            cluster,
            pod,
            verdict,
        };
        if survey.workloads[workload].is_per_node {
            assessment.verdict = self.verdict_per_node(&assessment);
        }
        self.latest = Some(assessment.clone());
        assessment
    }

    /// Such a pod cannot go to some other pool, and there is none unless a node is selected. An upgrade Plan for agents
    /// is often kept in a cluster that has none, or waits for a label that someone sets.
    fn verdict_per_node(&self, assessment: &Assessment) -> Verdict {
        let verdict = assessment.verdict;
        if verdict.fits() || verdict == Verdict::Contradictory {
            return verdict;
        }
        let mut selected = self.survey.pool_fits(assessment).collect_vec();
        selected.retain(|pool_fit| pool_fit.is_selected() == Answer::Yes);
        match verdict {
            Verdict::MayFit(_) if selected.is_empty() => verdict,
            _ if selected.is_empty() => Verdict::Elsewhere,
            _ if selected
                .iter()
                .all(|pool_fit| pool_fit.answer() == Answer::No) =>
            {
                Verdict::Stranded
            }
            _ => verdict,
        }
    }

    fn target(&mut self, workload: WorkloadId, pairing: &Pairing) -> Target {
        let clusters = pairing.clusters.iter();
        let mut target = Target {
            assessments: clusters
                .map(|&cluster| self.assess(workload, cluster))
                .collect(),
            basis: pairing.basis,
            evidence: Evidence::default(),
            placement: None,
            oversized_parts: Vec::new(),
        };
        let of_pairing = self.assumptions_of_pairing(workload, pairing, &target);
        let of_pairing = self.survey.confirmed.leave_open(of_pairing);
        let is_stranded = target
            .refusal()
            .is_some_and(|refusal| refusal.verdict == Verdict::Stranded);
        // An assumption about a label on top of one about the cluster is not worth a warning.
        if !of_pairing.is_empty() && !is_stranded {
            for assessment in &mut target.assessments {
                if matches!(assessment.verdict, Verdict::Unmatched(_)) {
                    assessment.verdict = Verdict::Elsewhere;
                }
            }
        }
        target.evidence = self.evidence(workload, &target, of_pairing);
        target
    }

    /// What must hold for the workload to be on these clusters, where another choice would change the verdict.
    fn assumptions_of_pairing(
        &mut self,
        workload: WorkloadId,
        pairing: &Pairing,
        target: &Target,
    ) -> Vec<Assumption> {
        let Survey {
            clusters,
            workloads,
            ..
        } = self.survey;
        let mut assumptions = Vec::from_iter(pairing.assumption.clone());
        let Some(&first) = pairing.clusters.first() else {
            return assumptions;
        };
        let chosen = &clusters[first].span;
        let mut rivals = pairing.rivals.iter();
        if target.fits() {
            if rivals.any(|&rival| !self.assess(workload, rival).verdict.fits()) {
                assumptions.push(AssumptionKind::NearestCluster.at(chosen));
            }
            if target
                .assessments
                .iter()
                .any(|assessment| !assessment.verdict.fits())
            {
                assumptions.push(AssumptionKind::AcceptingCluster.at(chosen));
            }
        } else if target.refusal().is_some() {
            if rivals.any(|&rival| self.assess(workload, rival).verdict != Verdict::Stranded) {
                assumptions.push(AssumptionKind::NearestCluster.at(chosen));
            }
            let mut samples = pairing.samples.iter();
            if let Some(&sample) =
                samples.find(|&&sample| self.assess(workload, sample).verdict.fits())
            {
                assumptions.push(AssumptionKind::SamplePools.at(&clusters[sample].span));
            }
            if pairing.is_stray
                && !target
                    .assessments
                    .iter()
                    .any(|assessment| self.selects_a_pool(assessment))
            {
                assumptions.push(AssumptionKind::DeclaredCluster.at(&workloads[workload].span));
            }
        }
        assumptions
    }

    fn selects_a_pool(&self, assessment: &Assessment) -> bool {
        let mut pools = self.survey.distinct_pools(assessment.cluster).into_iter();
        pools.any(|pool| {
            Filter::Selector
                .fit(&assessment.pod, pool, View::Lasting)
                .answer()
                == Answer::Yes
        })
    }

    fn evidence(
        &self,
        workload: WorkloadId,
        target: &Target,
        of_pairing: Vec<Assumption>,
    ) -> Evidence {
        let Survey {
            clusters,
            distinct,
            workloads,
            confirmed,
            ..
        } = self.survey;
        let fits = target.fits();
        if !fits && target.refusal().is_none() {
            let mut assessments = target.assessments.iter();
            let unknown = assessments.find_map(|assessment| {
                if workloads[workload].is_per_node && assessment.verdict == Verdict::Elsewhere {
                    return Some(Cause::NoNodeSelected.at(&workloads[workload].span));
                }
                evidence::unknown(assessment, &clusters[assessment.cluster])
            });
            return Evidence {
                assumptions: Vec::new(),
                unknown: unknown.map(Box::new),
            };
        }
        let mut assumptions = [workloads[workload].assumptions.as_slice(), &of_pairing].concat();
        for assessment in &target.assessments {
            if assessment.verdict.fits() == fits {
                let cluster = assessment.cluster;
                assumptions.extend(evidence::assumptions(
                    assessment,
                    &clusters[cluster],
                    &distinct[cluster],
                ));
            }
        }
        Evidence {
            assumptions: confirmed.leave_open(assumptions),
            unknown: None,
        }
    }
}
