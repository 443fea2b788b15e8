//! The workloads of each cluster, indexed so that no pod is compared with all the others.

use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::model::{
    Answer, ClusterId, Memo, Operator, PodSelector, Pool, PoolId, Requirement, Workload, WorkloadId,
};
use crate::schedule::admission::Admitted;
use crate::schedule::filters::PoolFit;
use crate::schedule::survey::Survey;
use crate::schedule::view::View;

/// The most other workloads that a workload is compared with.
const MOST_COMPARED: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Key<'a> {
    /// Every workload whose pod labels are known.
    Any,
    Label(&'a str, &'a str),
    HostPort(u32),
    /// The workloads with an anti-affinity term that asks for this label. With none, the term may select any pod.
    Repels(Option<(&'a str, &'a str)>),
}

/// The workloads of one cluster, by namespace and key. `None` stands for all namespaces. DaemonSets come first.
type ClusterIndex<'a> = FxHashMap<(Option<&'a str>, Key<'a>), Vec<WorkloadId>>;

/// A pod, and the pools of one cluster that the filters do not rule out for it.
#[derive(Default)]
pub struct Feasible {
    pub pod: Arc<Admitted>,
    /// Sorted, with one of each set of like pools.
    pub pools: Vec<PoolId>,
}

/// The workloads that a label selector may select.
pub struct Candidates {
    pub workloads: Vec<WorkloadId>,
    /// False if there were too many to list.
    pub are_all: bool,
}

pub struct WorkloadIndex<'a> {
    pub survey: &'a Survey,
    pub view: View,
    by_cluster: Vec<OnceCell<ClusterIndex<'a>>>,
    feasible_by_pod: Memo<(ClusterId, Arc<Admitted>), Rc<Feasible>>,
    /// A workload is asked about by each of its neighbours, and hashing its pod is slow.
    feasible: Memo<(ClusterId, WorkloadId), Rc<Feasible>>,
}

impl<'a> WorkloadIndex<'a> {
    pub fn new(survey: &'a Survey, view: View) -> Self {
        Self {
            survey,
            view,
            by_cluster: vec![OnceCell::new(); survey.clusters.len()],
            feasible_by_pod: Memo::default(),
            feasible: Memo::default(),
        }
    }

    fn lookup(
        &self,
        cluster: ClusterId,
        namespace: Option<&'a str>,
        key: Key<'a>,
    ) -> &[WorkloadId] {
        let index = self.by_cluster[cluster].get_or_init(|| self.build(cluster));
        index.get(&(namespace, key)).map_or(&[], Vec::as_slice)
    }

    fn build(&self, cluster: ClusterId) -> ClusterIndex<'a> {
        let workloads = &self.survey.workloads;
        let mut members = self.survey.by_cluster[cluster].clone();
        members.retain(|&id| workloads[id].valid);
        members.sort_by_key(|&id| !workloads[id].pod.daemon);
        let mut index = ClusterIndex::default();
        for id in members {
            let workload = &workloads[id];
            for key in label_keys(workload) {
                for namespace in [None, Some(workload.object.namespace())] {
                    index.entry((namespace, key)).or_default().push(id);
                }
            }
            for key in repelling_keys(workload) {
                index.entry(key).or_default().push(id);
            }
            let ports = workload.pod.constraints.host_ports.iter();
            for number in ports.map(|port| port.number).unique() {
                index
                    .entry((None, Key::HostPort(number)))
                    .or_default()
                    .push(id);
            }
        }
        index
    }

    /// Those that run beside `owner`.
    fn others(
        &self,
        owner: &Workload,
        listed: impl Iterator<Item = WorkloadId>,
    ) -> Vec<WorkloadId> {
        listed
            .filter(|&id| run_together(&self.survey.workloads[id], owner))
            .collect()
    }

    pub fn using_port(&self, cluster: ClusterId, owner: &Workload, port: u32) -> Vec<WorkloadId> {
        let listed = self.lookup(cluster, None, Key::HostPort(port));
        self.others(owner, listed.iter().copied().take(MOST_COMPARED))
    }

    /// The other workloads whose anti-affinity may select a workload.
    pub fn repelling(&self, cluster: ClusterId, workload: &'a Workload) -> Vec<WorkloadId> {
        let listed = repelled_keys(workload)
            .into_iter()
            .flat_map(|(namespace, key)| self.lookup(cluster, namespace, key));
        self.others(workload, listed.copied().take(MOST_COMPARED).unique())
    }

    /// The other workloads that have the rarest label which a selector of `owner` asks for.
    pub fn candidates(
        &self,
        cluster: ClusterId,
        owner: &'a Workload,
        selector: &'a PodSelector,
    ) -> Candidates {
        let namespace = only_namespace(selector, owner);
        let mut choices = Vec::new();
        for requirement in selector.labels.iter().flatten() {
            choices.extend(self.meeting(cluster, namespace, requirement));
        }
        choices.push(vec![self.lookup(cluster, namespace, Key::Any)]);
        let rarest = choices
            .into_iter()
            .min_by_key(|lists| total_length(lists))
            .unwrap_or_default();
        let are_all = total_length(&rarest) <= MOST_COMPARED;
        let listed = rarest.into_iter().flatten().copied().take(MOST_COMPARED);
        Candidates {
            workloads: self.others(owner, listed.unique()),
            are_all,
        }
    }

    /// The workloads that have each value of an `In` requirement. No other operator can be looked up.
    fn meeting(
        &self,
        cluster: ClusterId,
        namespace: Option<&'a str>,
        requirement: &'a Requirement,
    ) -> Option<Vec<&[WorkloadId]>> {
        if !lists_values(requirement) {
            return None;
        }
        let key = requirement.key.get()?;
        let mut lists = Vec::new();
        for value in requirement.known_values() {
            lists.push(self.lookup(cluster, namespace, Key::Label(key, value)));
        }
        Some(lists)
    }

    /// The filters' answer for a pod on a pool.
    pub fn fits(&self, pod: &Admitted, pool: &Pool) -> Answer {
        PoolFit::new(pod, pool, self.view).answer()
    }

    pub fn feasible(&self, workload: WorkloadId, cluster: ClusterId) -> Rc<Feasible> {
        self.feasible.get(&(cluster, workload), || {
            self.feasible_for_pod(workload, cluster)
        })
    }

    fn feasible_for_pod(&self, workload: WorkloadId, cluster: ClusterId) -> Rc<Feasible> {
        let Some(assessment) = self.survey.assessment(workload, cluster) else {
            return Rc::default();
        };
        let pod = &assessment.pod;
        self.feasible_by_pod.get(&(cluster, Arc::clone(pod)), || {
            self.filter_pools(pod, cluster)
        })
    }

    fn filter_pools(&self, pod: &Arc<Admitted>, cluster: ClusterId) -> Rc<Feasible> {
        let all_pools = &self.survey.clusters[cluster].pools;
        let mut pools = self.survey.distinct[cluster].candidates(pod).collect_vec();
        pools.retain(|&id| self.fits(pod, &all_pools[id]).is_possible());
        pools.sort();
        Rc::new(Feasible {
            pod: Arc::clone(pod),
            pools,
        })
    }

    /// Whether a workload surely has a pod on the cluster.
    pub fn runs(&self, id: WorkloadId, cluster: ClusterId) -> bool {
        let workload = &self.survey.workloads[id];
        let has_pods = workload.pod.daemon || workload.replica_count() > Some(0);
        for target in self.survey.targets(id) {
            if let [only] = &target.assessments[..]
                && only.cluster == cluster
                && only.verdict.fits()
            {
                return has_pods;
            }
        }
        false
    }
}

fn label_keys(workload: &Workload) -> Vec<Key<'_>> {
    let Some(labels) = &workload.labels else {
        return Vec::new();
    };
    let mut keys = vec![Key::Any];
    for (key, value) in labels {
        if let Some(value) = value.get() {
            keys.push(Key::Label(key, value));
        }
    }
    keys
}

/// The one namespace in which a selector of `owner` looks, unless it names others.
fn only_namespace<'a>(selector: &PodSelector, owner: &'a Workload) -> Option<&'a str> {
    let is_local = selector.namespaces.is_empty() && selector.namespace_selector.is_none();
    is_local.then_some(owner.object.namespace())
}

/// Where a workload is listed for its anti-affinity.
pub fn repelling_keys(workload: &Workload) -> Vec<(Option<&str>, Key<'_>)> {
    let mut keys = Vec::new();
    for term in &workload.pod.constraints.anti_affinity {
        let namespace = only_namespace(&term.pods, workload);
        let mut requirements = term.pods.labels.iter().flatten();
        if let Some(listing) = requirements.find(|asked| lists_values(asked))
            && let Some(key) = listing.key.get()
        {
            for value in listing.known_values() {
                keys.push((namespace, Key::Repels(Some((key, value)))));
            }
        } else {
            keys.push((namespace, Key::Repels(None)));
        }
    }
    keys
}

/// Where the workloads are listed whose anti-affinity may select this one.
pub fn repelled_keys(workload: &Workload) -> Vec<(Option<&str>, Key<'_>)> {
    let mut keys = Vec::new();
    for namespace in [Some(workload.object.namespace()), None] {
        for (key, value) in workload.labels.iter().flatten() {
            if let Some(value) = value.get() {
                keys.push((namespace, Key::Repels(Some((key.as_str(), value)))));
            }
        }
        keys.push((namespace, Key::Repels(None)));
    }
    keys
}

fn lists_values(requirement: &Requirement) -> bool {
    requirement.operator == Some(Operator::In) && requirement.is_known()
}

/// The same object from another overlay or variable file replaces a workload rather than runs beside it. A file that
/// its kustomization does not list may be a leftover, and is known to be deployed only with itself.
fn run_together(first: &Workload, second: &Workload) -> bool {
    let are_listed = !first.is_unlisted && !second.is_unlisted;
    identity(first) != identity(second) && (are_listed || first.origin.home == second.origin.home)
}

fn identity(workload: &Workload) -> (&str, &str, &str, Option<&str>) {
    let object = &workload.object;
    (
        &object.name,
        &object.kind,
        object.namespace(),
        workload.part.as_deref(),
    )
}

fn total_length(lists: &[&[WorkloadId]]) -> usize {
    lists.iter().map(|list| list.len()).sum()
}
