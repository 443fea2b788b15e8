//! The pools that other workloads keep a pod off: through pod affinity, anti-affinity, or a host port.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::domains::domains;
use super::pods::{Revision, selects, selects_itself};
use super::workload_index::{Candidates, Feasible, WorkloadIndex};
use crate::model::{
    AffinityTerm, Answer, Assumption, AssumptionKind, ClusterId, HostPort, Pool, PoolId, Text,
    Workload, WorkloadId, keys,
};
use crate::schedule::problems::{Blocker, Domain, Limit};

#[derive(Default)]
pub struct Neighbours {
    /// Sorted.
    pub blocked: Vec<PoolId>,
    pub blockers: Vec<Blocker>,
    pub limits: Vec<Limit>,
    /// What it rests on that the pods can be placed at all.
    pub assumption: Option<Assumption>,
}

/// A partner is a workload that the pod's affinity selects, and a rival one that it cannot run beside.
struct Search<'a, 'i> {
    index: &'i WorkloadIndex<'a>,
    id: WorkloadId,
    workload: &'a Workload,
    cluster: ClusterId,
    pools: &'a [Pool],
    /// The feasible pools that are not blocked yet. They are worked out only when something may block one.
    remaining: Option<Vec<PoolId>>,
    /// The workloads that an anti-affinity may keep apart from this one, each with the `topologyKey`.
    possible_rivals: Vec<(WorkloadId, &'a Text)>,
    found: Neighbours,
}

pub fn neighbours(index: &WorkloadIndex, id: WorkloadId, cluster: ClusterId) -> Neighbours {
    let workload = &*index.survey.workloads[id];
    let constraints = &workload.pod.constraints;
    let mut search = Search {
        index,
        id,
        workload,
        cluster,
        pools: &index.survey.clusters[cluster].pools,
        remaining: None,
        possible_rivals: Vec::new(),
        found: Neighbours::default(),
    };
    // `nodeName` skips the scheduler, and the kubelet checks only the ports.
    if workload.pod.node_name.is_none() {
        search.check_affinity(&constraints.affinity);
        for term in &constraints.anti_affinity {
            search.check_anti_affinity(term);
        }
    }
    // Two DaemonSets with the same port are reported by `port-conflict`.
    if !workload.pod.daemon {
        for port in &constraints.host_ports {
            search.check_host_port(port);
        }
    }
    if workload.pod.node_name.is_none() {
        search.check_anti_affinity_of_others();
        let possible_rivals = std::mem::take(&mut search.possible_rivals);
        search.assume_away(&possible_rivals, AssumptionKind::UnmodelledField);
    }
    search.found.blocked.sort_unstable();
    search.found
}

impl<'a> Search<'a, '_> {
    fn other(&self, id: WorkloadId) -> &'a Workload {
        &self.index.survey.workloads[id]
    }

    fn candidates(&self, term: &'a AffinityTerm) -> Candidates {
        self.index
            .candidates(self.cluster, self.workload, &term.pods)
    }

    fn selects(&self, term: &AffinityTerm, other: WorkloadId) -> Answer {
        selects(
            &term.pods,
            self.workload,
            self.other(other),
            &self.index.survey.policies,
        )
    }

    fn may_meet_all(&self, terms: &[AffinityTerm], other: WorkloadId) -> bool {
        terms
            .iter()
            .all(|term| self.selects(term, other).is_possible())
    }

    fn may_select_any(&self, term: &'a AffinityTerm) -> bool {
        let mut candidates = self.candidates(term).workloads.into_iter();
        candidates.any(|other| self.selects(term, other).is_possible())
    }

    fn domains(&self, pool: PoolId, key: &Text) -> Vec<Domain> {
        domains(&self.pools[pool], key, self.index.view)
    }

    fn stays_on_declared_pools(&self, feasible: &Feasible) -> bool {
        self.index
            .survey
            .stays_on_declared_pools(&feasible.pod, self.cluster)
    }

    /// Blocks the remaining pools that pass a test. The blocker is recorded only if there are any.
    fn block(&mut self, blocker: Blocker, is_blocked: impl Fn(&Self, PoolId) -> bool) {
        let pools = match self.remaining.take() {
            Some(pools) => pools,
            None => self.index.feasible(self.id, self.cluster).pools.clone(),
        };
        let (blocked, remaining): (Vec<_>, _) =
            pools.into_iter().partition(|&pool| is_blocked(self, pool));
        self.remaining = Some(remaining);
        if !blocked.is_empty() {
            self.found.blocked.extend(blocked);
            self.found.blockers.push(blocker);
        }
    }

    fn block_all(&mut self, blocker: Blocker) {
        self.block(blocker, |_, _| true);
    }

    fn check_affinity(&mut self, terms: &'a [AffinityTerm]) {
        let (Some(first), Some(last)) = (terms.first(), terms.last()) else {
            return;
        };
        if let Some(term) = terms.iter().find(|term| term.pods.labels.is_none()) {
            // Where the pod's labels are unknown, a chart or an operator may still fill the selector in.
            if self.workload.labels.is_some() {
                self.block_all(Blocker::NoSelector(term.key.clone()));
            } else {
                self.found.assumption = Some(AssumptionKind::PartnerExists.at(&term.key.span));
            }
            return;
        }
        let candidates = self.candidates(first);
        let mut partners = candidates.workloads;
        partners.retain(|&other| self.may_meet_all(terms, other));
        let policies = &self.index.survey.policies;
        let is_own_partner = Answer::all(
            terms
                .iter()
                .map(|term| selects_itself(&term.pods, self.workload, Revision::Same, policies)),
        );
        let has_partner = is_own_partner == Answer::Yes
            || partners
                .iter()
                .any(|&other| self.is_sure_partner(terms, other));
        if !has_partner {
            self.found.assumption = Some(AssumptionKind::PartnerExists.at(&first.key.span));
        }
        if !candidates.are_all {
            return;
        }

        if !partners.is_empty() {
            if is_own_partner == Answer::No {
                for term in terms {
                    self.follow(&term.key, &partners);
                }
            }
        } else if is_own_partner == Answer::Yes {
            // The first pod of a workload that selects itself may go anywhere, and the others follow it.
            for term in terms {
                self.found.limits.push(Limit::Together(term.key.clone(), 1));
            }
        } else if is_own_partner == Answer::No && terms.iter().all(|term| self.may_select_any(term))
        {
            self.block_all(Blocker::NoSinglePartner(
                first.key.clone(),
                last.key.clone(),
            ));
        }
    }

    fn is_sure_partner(&self, terms: &[AffinityTerm], other: WorkloadId) -> bool {
        self.index.runs(other, self.cluster)
            && terms
                .iter()
                .all(|term| self.selects(term, other) == Answer::Yes)
    }

    /// Blocks the pools that share no domain with any partner.
    fn follow(&mut self, key: &Text, partners: &[WorkloadId]) {
        let mut anti_affinity = self.workload.pod.constraints.anti_affinity.iter();
        if let Some(term) = anti_affinity.find(|term| self.repels_all(term, key, partners)) {
            self.block_all(Blocker::RepelledPartner(key.clone(), term.key.clone()));
            return;
        }
        // The partners are in no more domains than they have pods.
        if let Some(replicas @ 1..) = self.total_replicas(partners) {
            self.found
                .limits
                .push(Limit::Together(key.clone(), replicas));
        }
        let Some(their_pools) = self.pools_of(partners, key) else {
            return;
        };
        let their_domains: FxHashSet<_> = their_pools
            .iter()
            .flat_map(|&pool| self.domains(pool, key))
            .collect();
        let blocker = Blocker::Partner(key.clone(), partners[0]);
        self.block(blocker, |search, pool| {
            !their_pools.contains(&pool)
                && !search.pools[pool].may_be_any_pool()
                && !may_overlap(&search.domains(pool, key), &their_domains)
        });
    }

    fn repels_all(&self, term: &AffinityTerm, key: &Text, partners: &[WorkloadId]) -> bool {
        term.key.equals(key) == Answer::Yes
            && partners
                .iter()
                .all(|&partner| self.selects(term, partner) == Answer::Yes)
    }

    fn total_replicas(&self, workloads: &[WorkloadId]) -> Option<u32> {
        let mut total = 0_u32;
        for &id in workloads {
            total = total.checked_add(self.other(id).replica_count()?)?;
        }
        Some(total)
    }

    /// Every pool on which a partner may run, or `None` if that is not known.
    fn pools_of(&self, partners: &[WorkloadId], key: &Text) -> Option<FxHashSet<PoolId>> {
        let mut pools = FxHashSet::<PoolId>::default();
        for &partner in partners {
            let feasible = self.index.feasible(partner, self.cluster);
            // An undeclared pool may share a zone with a declared one, but never a node.
            let is_known = key.is(keys::HOSTNAME) || self.stays_on_declared_pools(&feasible);
            // A partner that fits nowhere has a finding of its own.
            if feasible.pools.is_empty() || !is_known {
                return None;
            }
            pools.extend(&feasible.pools);
        }
        if pools.iter().any(|&pool| self.pools[pool].may_be_any_pool()) {
            return None;
        }
        Some(pools)
    }

    fn check_anti_affinity(&mut self, term: &'a AffinityTerm) {
        for rival in self.candidates(term).workloads {
            match self.selects(term, rival) {
                Answer::Yes => {
                    self.avoid(rival, &term.key, Blocker::Rival(term.key.clone(), rival))
                }
                Answer::Maybe => self.possible_rivals.push((rival, &term.key)),
                Answer::No => {}
            }
        }
    }

    /// Anti-affinity works both ways: a pod stays out of the domains of the pods whose terms select it.
    fn check_anti_affinity_of_others(&mut self) {
        let policies = &self.index.survey.policies;
        let mut scheduled = Vec::new();
        for rival in self.index.repelling(self.cluster, self.workload) {
            let other = self.other(rival);
            let has_no_choice =
                other.pod.node_name.is_some() || other.pod.daemon && !self.workload.pod.daemon;
            for term in &other.pod.constraints.anti_affinity {
                match selects(&term.pods, other, self.workload, policies) {
                    Answer::Yes if has_no_choice => {
                        self.avoid(rival, &term.key, Blocker::Shunned(term.key.clone(), rival));
                    }
                    Answer::Yes => scheduled.push((rival, &term.key)),
                    Answer::Maybe => self.possible_rivals.push((rival, &term.key)),
                    Answer::No => {}
                }
            }
        }
        // If these leave the pod no node, the finding is theirs, and this pod runs only if it comes first.
        self.assume_away(&scheduled, AssumptionKind::RunsFirst);
    }

    /// Blocks no pool, but notes an assumption if the rivals would close all that are left.
    fn assume_away(&mut self, rivals: &[(WorkloadId, &Text)], kind: AssumptionKind) {
        let (blocked, blockers) = (self.found.blocked.len(), self.found.blockers.len());
        let remaining = self.remaining.clone();
        for &(rival, key) in rivals {
            self.avoid(rival, key, Blocker::Shunned(key.clone(), rival));
        }
        if let Some(Blocker::Shunned(key, _)) = self.found.blockers.get(blockers)
            && self.remaining.as_ref().is_some_and(Vec::is_empty)
        {
            self.found.assumption = Some(kind.at(&key.span));
        }
        self.found.blocked.truncate(blocked);
        self.found.blockers.truncate(blockers);
        self.remaining = remaining;
    }

    fn check_host_port(&mut self, port: &HostPort) {
        for rival in self
            .index
            .using_port(self.cluster, self.workload, port.number)
        {
            let mut their_ports = self.other(rival).pod.constraints.host_ports.iter();
            if their_ports.any(|theirs| theirs.surely_conflicts_with(port)) {
                let hostname = Text::new(keys::HOSTNAME, &port.span);
                self.avoid(rival, &hostname, Blocker::Port(port.clone(), rival));
            }
        }
    }

    /// Blocks the pools in which every domain surely holds a pod of the rival.
    fn avoid(&mut self, rival: WorkloadId, key: &Text, blocker: Blocker) {
        if !self.index.runs(rival, self.cluster) {
            return;
        }
        let feasible = self.index.feasible(rival, self.cluster);
        if self.other(rival).pod.daemon {
            self.block(blocker, |search, pool| {
                search.runs_on_every_node(&feasible, pool)
                    && !search.domains(pool, key).contains(&Domain::Absent)
            });
        } else if let Some(domain) = self.only_domain(&feasible, key)
            && self.stays_on_declared_pools(&feasible)
        {
            if domain == Domain::EachNode {
                self.block(blocker, |_, pool| feasible.pools == [pool]);
            } else {
                let only = [domain];
                self.block(blocker, |search, pool| search.domains(pool, key) == only);
            }
        }
    }

    /// The single node or named domain in which a pod can run, if there is only one.
    fn only_domain(&self, feasible: &Feasible, key: &Text) -> Option<Domain> {
        if let [pool] = feasible.pools[..]
            && key.is(keys::HOSTNAME)
        {
            let nodes = self.index.survey.distinct[self.cluster].nodes_like(pool);
            return (nodes == 1).then_some(Domain::EachNode);
        }
        let mut domains = feasible
            .pools
            .iter()
            .flat_map(|&pool| self.domains(pool, key));
        let domain = domains.all_equal_value().ok()?;
        matches!(domain, Domain::Named(_)).then_some(domain)
    }

    /// Whether a DaemonSet runs on every node of a pool, though the nodes may differ in their labels.
    fn runs_on_every_node(&self, daemon: &Feasible, id: PoolId) -> bool {
        let pool = &self.pools[id];
        let mut requirements = daemon.pod.selector.requirements();
        pool.has_nodes()
            && self.index.fits(&daemon.pod, pool) == Answer::Yes
            && (pool.is_node()
                || requirements.all(|requirement| self.is_uniform(id, &requirement.key)))
    }

    /// Whether all the nodes of a pool have the same value for a label, or all lack it.
    fn is_uniform(&self, pool: PoolId, key: &Text) -> bool {
        key.is(keys::OS)
            || matches!(
                self.domains(pool, key)[..],
                [Domain::Named(_) | Domain::Absent]
            )
    }
}

/// Whether a pool with the domains `ours` may share one with other pools.
fn may_overlap(ours: &[Domain], theirs: &FxHashSet<Domain>) -> bool {
    for domain in ours {
        match domain {
            Domain::Unknown => return true,
            Domain::Named(_) if theirs.contains(domain) || theirs.contains(&Domain::Unknown) => {
                return true;
            }
            _ => {}
        }
    }
    false
}
