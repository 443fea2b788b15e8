//! Kueue, which gives a queued pod a flavor for its requests, and with it node labels and tolerations.
//!
//! Mirrors kubernetes-sigs/kueue:pkg/scheduler/flavorassigner/flavorassigner.go.

use super::declared::{Applicant, in_namespace};
use super::refusal::{Decision, FlavorObstacle, Refusal};
use super::taints::is_tolerated;
use crate::model::{
    AdmissionObjects, Amounts, Answer, Assumption, AssumptionKind, ClusterQueue, Declared, Flavor,
    Grant, Grantor, Requirement, ResourceGroup, Selector, Taint, Term, Text, Toleration, Total,
    Workload, keys,
};

/// The LocalQueue that takes the workloads of its namespace which name none.
const DEFAULT_QUEUE: &str = "default";
/// Past this many ways to combine flavors and terms, a flavor's labels are left out.
const MOST_TERMS: usize = 256;
const ADDED: Grant = Grant::Added(Grantor::Kueue);

/// The parts of a pod that Kueue reads or changes.
pub struct Queued<'a> {
    pub applicant: Applicant<'a>,
    pub objects: &'a AdmissionObjects,
    pub requests: &'a [Total],
    pub tolerations: &'a mut Vec<Toleration>,
    pub selector: &'a mut Selector,
    /// What any verdict on the pod rests on.
    pub assumptions: &'a mut Vec<Assumption>,
    pub decision: &'a mut Decision,
}

/// Whether Kueue may change or hold back the workload's pods.
pub fn may_manage(workload: &Workload, objects: &AdmissionObjects) -> bool {
    let mut queues = in_namespace(&objects.local_queues, workload.object.namespace()).iter();
    queue_name(workload).is_some()
        || !workload.pod.daemon
            && (workload.labels.is_none() && !objects.flavors.is_empty()
                || queues.any(|queue| queue.object.name == DEFAULT_QUEUE))
}

fn makes_jobs(workload: &Workload) -> bool {
    matches!(workload.object.kind.as_str(), "Job" | "CronJob")
}

fn queue_name(workload: &Workload) -> Option<&Text> {
    let mut labels = workload.labels.iter().flatten();
    let (_, name) = labels.find(|(key, _)| key == keys::KUEUE_QUEUE)?;
    Some(name)
}

impl<'a> Queued<'a> {
    pub fn admit(mut self) {
        let workload = self.applicant.workload;
        let Some(name) = queue_name(workload) else {
            return self.perhaps_add_any_flavor();
        };
        // Whether the queue has room, and which flavor it picks, depends on what else is running.
        let admits = AssumptionKind::KueueAdmits.at(&name.span);
        self.decision.fit_assumptions.push(admits);
        let Some(queue) = self.cluster_queue(name) else {
            let adds_nothing = AssumptionKind::ControllerAddsNothing.at(&name.span);
            self.assumptions.push(adds_nothing);
            return self.perhaps_add_any_flavor();
        };
        self.assumptions.extend(queue.spec.assumption.clone());
        self.assumptions
            .extend_from_slice(&queue.origin.assumptions);
        let kueue_defaults = AssumptionKind::KueueDefaults.at(&name.span);
        if !makes_jobs(workload) {
            self.assumptions.push(kueue_defaults.clone());
        }
        let refusal = self.assign(queue).err();
        let resources = &workload.pod.resources;
        // A request that cannot be seen may bring another flavor.
        if refusal.is_some() || resources.is_partial || resources.unknown.is_some() {
            self.perhaps_add_any_flavor();
        }
        if let Some(refusal) = refusal {
            let mut assumptions = self.assumptions.clone();
            if is_about_amounts(&refusal) {
                assumptions.push(kueue_defaults);
            }
            self.decision.refuse(*refusal, assumptions);
        }
    }

    fn perhaps_add_any_flavor(&mut self) {
        let grant = Grant::Perhaps(Grantor::Kueue);
        for flavor in &self.objects.flavors {
            if self.applicant.may_meet(flavor) {
                let added = flavor.spec.tolerations.iter();
                self.tolerations.extend(added.map(|own| own.granted(grant)));
            }
        }
    }

    /// The ClusterQueue behind a LocalQueue, if the repository has both and each of the flavors.
    fn cluster_queue(&self, name: &Text) -> Option<&'a Declared<ClusterQueue>> {
        let (applicant, objects) = (self.applicant, self.objects);
        let mut local_queues = applicant
            .in_own_namespace(&objects.local_queues)
            .into_iter();
        let local = local_queues
            .find(|local| name.is(&local.declared.object.name))?
            .declared;
        let queue = applicant.find(&objects.cluster_queues, local.spec.get()?)?;
        let mut flavors = queue.spec.groups.iter().flat_map(|group| &group.flavors);
        let has_flavors = flavors.all(|(name, _)| self.flavor(name).is_some());
        has_flavors.then_some(queue)
    }

    fn flavor(&self, name: &Text) -> Option<&'a Declared<Flavor>> {
        self.applicant.find(&self.objects.flavors, name.get()?)
    }

    /// Adds to the pod what the flavors for its requests give.
    fn assign(&mut self, queue: &Declared<ClusterQueue>) -> Result<(), Box<Refusal>> {
        let name = Text::new(&queue.object.name, &queue.span);
        let groups = &queue.spec.groups;
        let mut choices = Vec::new();
        for group in groups {
            if !self.is_needed(group) {
                continue;
            }
            let mut suitable = Vec::new();
            let mut flavors = Vec::new();
            for (flavor_name, quotas) in &group.flavors {
                let Some(flavor) = self.flavor(flavor_name) else {
                    continue;
                };
                self.assumptions.extend(flavor.spec.assumption.clone());
                self.assumptions
                    .extend_from_slice(&flavor.origin.assumptions);
                let own_quotas = (!queue.spec.has_cohort).then_some(quotas);
                match self.obstacle(&flavor.spec, own_quotas) {
                    Some(obstacle) => flavors.push((flavor.object.name.clone(), obstacle)),
                    None => suitable.push(&flavor.spec),
                }
            }
            if suitable.is_empty() && !flavors.is_empty() {
                return Err(Box::new(Refusal::NoFlavor {
                    queue: name,
                    flavors,
                }));
            }
            choices.push(suitable);
        }
        for request in self.requests.iter().filter_map(Total::amount) {
            if !groups
                .iter()
                .any(|group| group.resources.contains(&request.resource))
            {
                return Err(Box::new(Refusal::NotInQueue {
                    queue: name,
                    request,
                }));
            }
        }
        for suitable in choices {
            self.add_any_of(&suitable);
        }
        Ok(())
    }

    fn is_needed(&self, group: &ResourceGroup) -> bool {
        group.resources.iter().any(|resource| {
            resource.0 == "pods"
                || self
                    .requests
                    .iter()
                    .any(|total| total.resource == *resource)
        })
    }

    fn obstacle(&self, flavor: &Flavor, quotas: Option<&Amounts>) -> Option<FlavorObstacle> {
        let mut taints = flavor.node_taints.iter();
        if let Some(taint) = taints.find(|taint| self.is_kept_off(taint, flavor)) {
            return Some(FlavorObstacle::Taint(taint.clone()));
        }
        if !may_select(self.selector, &flavor.node_labels) {
            return Some(FlavorObstacle::Labels(flavor.node_labels.clone()));
        }
        for (quota, most) in quotas?.known() {
            let mut requests = self.requests.iter();
            if let Some(total) = requests.find(|total| total.resource == quota.resource)
                && total.quantity > most
            {
                let (request, quota) = (total.amount()?, quota.clone());
                return Some(FlavorObstacle::Quota { request, quota });
            }
        }
        None
    }

    fn is_kept_off(&self, taint: &Taint, flavor: &Flavor) -> bool {
        let mut tolerations = [&self.tolerations[..], &flavor.tolerations].concat();
        // Kueue reads a Job's template, and this plugin changes only the pods that are made from it.
        if makes_jobs(self.applicant.workload) {
            tolerations
                .retain(|own| own.grant != Grant::Added(Grantor::ExtendedResourceToleration));
        }
        taint.is_hard() && is_tolerated(&tolerations, taint) == Answer::No
    }

    /// The pod gets the labels of one of the flavors. It is credited with the tolerations of all, so that what is
    /// refused is refused whichever flavor it gets.
    fn add_any_of(&mut self, flavors: &[&Flavor]) {
        for flavor in flavors {
            let added = flavor.tolerations.iter();
            self.tolerations.extend(added.map(|own| own.granted(ADDED)));
        }
        if let [only] = flavors {
            self.selector.always.extend(added_labels(only));
        } else if flavors.iter().all(|flavor| !flavor.node_labels.is_empty())
            && (1..=MOST_TERMS).contains(&(flavors.len() * self.selector.terms.len().max(1)))
        {
            self.selector.terms = terms_for_each(flavors, &self.selector.terms);
        }
    }
}

/// Kueue's configuration can leave out or convert the resources that it counts.
fn is_about_amounts(refusal: &Refusal) -> bool {
    match refusal {
        Refusal::NoFlavor { flavors, .. } => flavors
            .iter()
            .any(|(_, obstacle)| matches!(obstacle, FlavorObstacle::Quota { .. })),
        _ => true,
    }
}

fn added_labels(flavor: &Flavor) -> impl Iterator<Item = Requirement> {
    flavor.node_labels.iter().map(|label| Requirement {
        grant: ADDED,
        ..label.clone()
    })
}

/// A term for each flavor together with each of the pod's own terms.
fn terms_for_each(flavors: &[&Flavor], own_terms: &[Term]) -> Vec<Term> {
    let mut terms = Vec::new();
    for flavor in flavors {
        let labels: Vec<_> = added_labels(flavor).collect();
        if own_terms.is_empty()
            && let Some(first) = labels.first()
        {
            terms.push(Term {
                span: first.span.clone(),
                requirements: labels.clone(),
            });
        }
        for own in own_terms {
            let mut term = own.clone();
            if !term.is_void() {
                term.requirements.extend_from_slice(&labels);
            }
            terms.push(term);
        }
    }
    terms
}

/// Mirrors `flavorSelector`, which looks only at the keys that the flavor has.
fn may_select(selector: &Selector, labels: &[Requirement]) -> bool {
    let alternatives = selector.alternatives();
    alternatives.is_empty()
        || alternatives
            .iter()
            .any(|together| together.iter().all(|asked| may_hold(asked, labels)))
}

fn may_hold(asked: &Requirement, labels: &[Requirement]) -> bool {
    let mut labels = labels.iter();
    let label = labels.find(|label| label.key.equals(&asked.key) == Answer::Yes);
    match label.and_then(|label| label.known_values().next()) {
        Some(value) => asked.holds(Some(value)).is_possible(),
        None => true,
    }
}
