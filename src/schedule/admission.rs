//! What controllers and admission plugins add to a pod before the scheduler sees it.

use itertools::Itertools;

use super::claims::{Claims, VolumeTopology};
use super::declared::{Applicant, in_namespace};
use super::kueue::{self, Queued};
use super::mutation::{self, Mutated};
use super::policy_scope::{Matcher, selects};
use super::refusal::Decision;
use super::request::{Request, request};
use crate::model::platforms::{self, Plugin};
use crate::model::{
    Answer, Assumption, AssumptionKind, Cause, Cluster, Comparison, Effect, EffectFilter, Grant,
    Grantor, Injection, InjectionKind, Mention, Operator, Platform, Pod, Policies, Pool, PoolKind,
    Requirement, Selector, Text, Toleration, Unknown, Workload, keys,
};

const NOT_READY: &str = "node.kubernetes.io/not-ready";
const UNREACHABLE: &str = "node.kubernetes.io/unreachable";
const DEFAULT_SECONDS: i64 = 300;

/// A pod as the scheduler gets it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Admitted {
    pub tolerations: Vec<Toleration>,
    pub selector: Selector,
    pub request: Request,
    pub decision: Decision,
    /// `nodeName` sends it past the scheduler, so only the kubelet's checks apply.
    pub is_bound: bool,
    pub is_daemon: bool,
    pub autoscaler_knows_startup_taints: bool,
    /// The key of the startup taint that stays on a node until this pod has started.
    pub removes_taint: Option<&'static str>,
    /// Admission refuses it, as `decision` says or because a selector that it adds conflicts with the pod's own.
    pub is_refused: bool,
    /// Why nothing can be said about where it runs.
    pub unknown: Option<Unknown>,
    /// The labels that a node needs for its spreads and its pod affinity, but for the host name, which all have.
    pub topology_keys: Vec<Requirement>,
    pub volumes: Vec<VolumeTopology>,
    /// A claim that only one pod can use.
    pub single_pod_claim: Option<Mention>,
    /// Whether each Fargate profile, by name, selects it.
    pub profiles: Vec<(Text, Answer)>,
    /// Where it asks for a host port or `hostNetwork`, if the cluster has such profiles.
    pub host_networking: Option<Mention>,
    pub assumptions: Vec<Assumption>,
}

pub fn admit(workload: &Workload, cluster: Option<&Cluster>, policies: &Policies) -> Admitted {
    let pod = &workload.pod;
    let applicant = Applicant { workload, cluster };
    let mut decision = Decision {
        fit_assumptions: pod.fit_assumptions.clone(),
        ..Decision::default()
    };
    let request = request(applicant, policies, &mut decision);
    let mut admitted = Admitted {
        decision,
        assumptions: request.assumption.iter().cloned().collect(),
        request,
        is_bound: pod.node_name.is_some() && !pod.daemon,
        is_daemon: pod.daemon,
        removes_taint: pod.removes_taint,
        unknown: workload.unknown.clone(),
        ..Admitted::default()
    };
    let (mutations, plugins): (Vec<_>, Vec<_>) = policies
        .injections
        .iter()
        .filter(|injection| is_in_force(injection, pod, cluster))
        .partition(|injection| matches!(injection.kind, InjectionKind::Mutation(_)));
    // The built-in plugins run again after a webhook, and give back what it took of theirs.
    let mut mutated = mutation::mutate(&mutations, &plugins, &Matcher { workload, policies });
    admitted.take_mutations(&mut mutated, pod, policies);
    if pod.daemon {
        admitted.add_daemon_tolerations(workload);
    }
    let before_admission = admitted.tolerations.len();
    admitted.add_default_tolerations(workload);
    let selects_by_namespace = runs(Plugin::PodNodeSelector, cluster, &plugins) == Answer::Yes;
    for injection in &plugins {
        admitted.inject(injection, workload, selects_by_namespace);
    }
    let grantor = Grantor::ExtendedResourceToleration;
    match runs(Plugin::ExtendedResourceToleration, cluster, &plugins) {
        Answer::Yes => admitted.add_for_extended_resources(pod, Grant::Added(grantor)),
        Answer::Maybe => admitted.add_for_extended_resources(pod, Grant::Perhaps(grantor)),
        Answer::No => {}
    }
    if let Some(name) = &mutated.runtime_class {
        admitted.add_runtime_class(name, policies, pod.daemon);
    }
    // The DaemonSet controller picks nodes before admission, so the tolerations that admission adds win it none.
    if pod.daemon {
        admitted.tolerations.truncate(before_admission);
    }
    // A webhook may rewrite the DaemonSet itself, rather than its pods.
    for edit in mutated.unsure {
        mutation::leave_open(
            edit,
            workload,
            &mut admitted.tolerations,
            &mut admitted.selector,
        );
    }
    if let Some(cluster) = cluster {
        let grant = Grant::Added(Grantor::ConfiguredWebhook);
        admitted.add_tolerations(&cluster.injected_tolerations, grant);
    }
    if !pod.is_admitted && kueue::may_manage(workload, &policies.admission) {
        admitted.queue(applicant, policies);
    }
    if let Some(cluster) = cluster {
        admitted.add_for_platform(workload, cluster);
    }
    admitted.is_refused |= admitted.decision.refusal.is_some();
    admitted.add_topology(workload, cluster, policies);
    if let Some(name) = &pod.node_name {
        let key = Text::new(Requirement::NODE_NAME, &name.span);
        admitted
            .selector
            .always
            .push(Requirement::equal(key, name.clone()));
    }
    admitted
}

/// Whether an injection is deployed to the cluster, and can act there on such a pod.
fn is_in_force(injection: &Injection, pod: &Pod, cluster: Option<&Cluster>) -> bool {
    let is_deployed = injection.only_on.is_empty()
        || cluster.is_some_and(|cluster| injection.only_on.contains(&cluster.name));
    if injection.kind == InjectionKind::DefaultComputeClass {
        return is_deployed && takes_default_compute_class(pod, cluster);
    }
    is_deployed
}

/// A DaemonSet has its nodes before GKE could add a class.
fn takes_default_compute_class(pod: &Pod, cluster: Option<&Cluster>) -> bool {
    cluster.is_some_and(|cluster| cluster.platform == Platform::Gke)
        && !pod.daemon
        && !pod
            .selector
            .requirements()
            .any(|requirement| requirement.key.is(keys::COMPUTE_CLASS))
}

/// Whether the platform, or a setting in the repository, switches an admission plugin on.
fn runs(plugin: Plugin, cluster: Option<&Cluster>, injections: &[&Injection]) -> Answer {
    let is_set = injections
        .iter()
        .any(|injection| injection.kind == InjectionKind::Plugin(plugin));
    if is_set {
        return Answer::Yes;
    }
    cluster.map_or(Answer::Maybe, |cluster| cluster.platform_runs(plugin))
}

/// Whether [`admit`] surely gives the same pod on both clusters.
pub fn admit_alike(workload: &Workload, clusters: [&Cluster; 2], policies: &Policies) -> bool {
    let [first, second] = clusters;
    let mut limit_ranges = in_namespace(
        &policies.admission.limit_ranges,
        workload.object.namespace(),
    )
    .iter();
    first.platform == second.platform
        && tolerates_resources_alike(&workload.pod, clusters)
        && workload.pod.constraints.volumes.is_empty()
        && !looks_up_objects(workload, policies)
        && !has_own_admission(first)
        && !has_own_admission(second)
        && policies
            .injections
            .iter()
            .all(|injection| lists_both_or_neither(&injection.only_on, clusters))
        && limit_ranges.all(|range| lists_both_or_neither(&range.clusters, clusters))
}

fn tolerates_resources_alike(pod: &Pod, [first, second]: [&Cluster; 2]) -> bool {
    let plugin = Plugin::ExtendedResourceToleration;
    pod.extended_resources.is_empty() || first.platform_runs(plugin) == second.platform_runs(plugin)
}

/// Whether admission looks for a class, a quota or a queue, which one cluster may have and another lack.
fn looks_up_objects(workload: &Workload, policies: &Policies) -> bool {
    let (pod, objects) = (&workload.pod, &policies.admission);
    pod.states_priority() && !objects.priority_classes.is_empty()
        || !pod.extended_resources.is_empty() && !objects.device_classes.is_empty()
        || !in_namespace(&objects.quotas, workload.object.namespace()).is_empty()
        || kueue::may_manage(workload, objects)
}

fn has_own_admission(cluster: &Cluster) -> bool {
    let has_fargate =
        cluster.platform == Platform::Eks && cluster.pools.iter().any(is_fargate_profile);
    has_fargate || !cluster.injected_tolerations.is_empty()
}

fn is_fargate_profile(pool: &Pool) -> bool {
    matches!(pool.kind, PoolKind::Fargate(_))
}

fn lists_both_or_neither(names: &[String], [first, second]: [&Cluster; 2]) -> bool {
    names.contains(&first.name) == names.contains(&second.name)
}

fn may_tolerate_eviction(toleration: &Toleration, key: &str) -> bool {
    (toleration.has_no_key() || toleration.key.is(key))
        && matches!(
            toleration.effect,
            EffectFilter::Any | EffectFilter::Only(Effect::NoExecute)
        )
}

/// Merging tolerations drops each that a broader toleration covers, and its `tolerationSeconds` go with it.
fn seconds_after_merge(own: &Toleration, added: &[Toleration]) -> Option<i64> {
    let mut seconds = own.seconds?;
    for toleration in added {
        if covers(toleration, own) {
            seconds = seconds.max(toleration.seconds?);
        }
    }
    (seconds != i64::MAX).then_some(seconds)
}

fn covers(broad: &Toleration, narrow: &Toleration) -> bool {
    let by_key = broad.has_no_key() || broad.key == narrow.key;
    let by_value = broad.comparison == Some(Comparison::Exists)
        || (broad.comparison, &broad.value) == (narrow.comparison, &narrow.value);
    let by_effect = broad.effect == EffectFilter::Any || broad.effect == narrow.effect;
    by_key && by_value && by_effect
}

fn conflict(own: &Requirement, added: &Requirement) -> bool {
    own.is_known() && added.is_known() && own.key == added.key && own.values != added.values
}

/// Whether a requirement asks for a label, which is written as `key` or `key=value`.
fn asks_for(requirement: &Requirement, label: &str) -> bool {
    let (key, has_value) = match label.split_once('=') {
        Some((key, value)) => (key, requirement.values.iter().any(|asked| asked.is(value))),
        None => (label, true),
    };
    has_value
        && requirement.operator == Some(Operator::In)
        && requirement.key.get().map(keys::stable_label) == Some(key)
}

impl Admitted {
    /// Starts from the pod as the mutating policies surely leave it.
    fn take_mutations(&mut self, mutated: &mut Mutated, pod: &Pod, policies: &Policies) {
        self.tolerations = std::mem::take(&mut mutated.tolerations);
        self.selector = std::mem::take(&mut mutated.selector);
        self.unknown = self.unknown.take().or(mutated.unknown.take());
        self.assumptions.append(&mut mutated.assumptions);
        let fit_assumptions = &mut self.decision.fit_assumptions;
        fit_assumptions.append(&mut mutated.fit_assumptions);
        // The request was worked out without the overhead of a class that a policy sets.
        if let Some(name) = &mutated.runtime_class
            && mutated.runtime_class != pod.runtime_class
        {
            let mut classes = policies.runtime_classes.iter();
            if classes.any(|class| name.is(&class.name) && !class.overhead.is_empty()) {
                fit_assumptions.push(AssumptionKind::UnmodelledField.at(&name.span));
            }
        }
        // A quota or a LimitRange may ask for just what the policy adds.
        if let Some(span) = mutated.adds_resources
            && self.decision.refusal.take().is_some()
        {
            self.unknown
                .get_or_insert(Cause::Admission(Grantor::Kyverno).at(span));
        }
    }

    /// Mirrors `AddOrUpdateDaemonPodTolerations`.
    fn add_daemon_tolerations(&mut self, workload: &Workload) {
        let mut taints = vec![
            (NOT_READY, Effect::NoExecute),
            (UNREACHABLE, Effect::NoExecute),
            ("node.kubernetes.io/disk-pressure", Effect::NoSchedule),
            ("node.kubernetes.io/memory-pressure", Effect::NoSchedule),
            ("node.kubernetes.io/pid-pressure", Effect::NoSchedule),
            ("node.kubernetes.io/unschedulable", Effect::NoSchedule),
        ];
        if workload.pod.host_network {
            taints.push(("node.kubernetes.io/network-unavailable", Effect::NoSchedule));
        }
        let grant = Grant::Added(Grantor::DaemonSetController);
        for (key, effect) in taints {
            let added = Toleration::exists(Text::new(key, &workload.span), effect, grant);
            let same = self.tolerations.iter_mut().find(|own| {
                (&own.key, own.comparison, own.effect)
                    == (&added.key, added.comparison, added.effect)
            });
            match same {
                Some(own) => own.seconds = None,
                None => self.tolerations.push(added),
            }
        }
    }

    /// Mirrors DefaultTolerationSeconds, which looks at neither operator nor value.
    fn add_default_tolerations(&mut self, workload: &Workload) {
        let grant = Grant::Added(Grantor::DefaultTolerationSeconds);
        for key in [NOT_READY, UNREACHABLE] {
            if !self
                .tolerations
                .iter()
                .any(|own| may_tolerate_eviction(own, key))
            {
                let mut added = Toleration::exists(
                    Text::constant(key, &workload.span),
                    Effect::NoExecute,
                    grant,
                );
                added.seconds = Some(DEFAULT_SECONDS);
                self.tolerations.push(added);
            }
        }
    }

    fn add_tolerations(&mut self, tolerations: &[Toleration], grant: Grant) {
        for toleration in tolerations {
            self.tolerations.push(toleration.granted(grant));
        }
    }

    fn add_for_extended_resources(&mut self, pod: &Pod, grant: Grant) {
        self.tolerations.extend(
            pod.extended_resources
                .iter()
                .map(|name| Toleration::exists(name.clone(), Effect::NoSchedule, grant)),
        );
    }

    fn add_runtime_class(&mut self, name: &Text, policies: &Policies, is_daemon: bool) {
        let named = policies
            .runtime_classes
            .iter()
            .filter(|class| name.is(&class.name));
        // A class that is not declared, or is declared in two ways, may add anything.
        let Ok(class) = named.into_iter().all_equal_value() else {
            let grant = Grant::Perhaps(Grantor::MissingRuntimeClass);
            self.tolerations
                .push(Toleration::unknown(&name.span).granted(grant));
            return self.selector.always.push(Requirement {
                grant,
                ..Requirement::unknown(&name.span)
            });
        };
        if !is_daemon {
            for own in &mut self.tolerations {
                own.seconds = seconds_after_merge(own, &class.tolerations);
            }
        }
        let grant = Grant::Added(Grantor::RuntimeClass);
        self.add_tolerations(&class.tolerations, grant);
        self.merge_selector(&class.node_selector, grant);
    }

    fn merge_selector(&mut self, added: &[Requirement], grant: Grant) {
        for own in &self.selector.always {
            self.is_refused |= added.iter().any(|requirement| conflict(own, requirement));
        }
        for requirement in added {
            self.selector.always.push(Requirement {
                grant,
                ..requirement.clone()
            });
        }
    }

    fn inject(&mut self, injection: &Injection, workload: &Workload, selects_by_namespace: bool) {
        let applies = selects(&injection.scope, workload);
        let (by, certainty) = match injection.kind {
            _ if applies == Answer::No => return,
            InjectionKind::NamespaceAnnotation | InjectionKind::OpenShiftProject => {
                (Grantor::Namespace, applies)
            }
            InjectionKind::DefaultComputeClass => (
                Grantor::Platform("GKE, for its namespace's default class"),
                applies,
            ),
            InjectionKind::StartupTaints => {
                self.autoscaler_knows_startup_taints = true;
                return;
            }
            InjectionKind::Mutation(_) | InjectionKind::Plugin(_) | InjectionKind::Exception => {
                return;
            }
        };
        let grant = if certainty == Answer::Yes {
            Grant::Added(by)
        } else {
            Grant::Perhaps(by)
        };
        self.add_tolerations(&injection.tolerations, grant);
        match certainty {
            _ if injection.node_selector.is_empty() => {}
            Answer::Yes => {
                self.merge_selector(&injection.node_selector, grant);
                if injection.kind == InjectionKind::NamespaceAnnotation && !selects_by_namespace {
                    self.assumptions
                        .push(AssumptionKind::PodNodeSelector.at(&injection.span));
                }
            }
            _ => self.selector.always.push(Requirement {
                grant,
                ..Requirement::unknown(&injection.span)
            }),
        }
    }

    fn add_topology(
        &mut self,
        workload: &Workload,
        cluster: Option<&Cluster>,
        policies: &Policies,
    ) {
        let required = workload
            .pod
            .constraints
            .required_keys()
            .filter(|key| !self.is_bound && !key.is(keys::HOSTNAME));
        self.topology_keys = required.cloned().map(Requirement::exists).collect();
        let claims = Claims {
            storage: &policies.storage,
            cluster: cluster.map(|cluster| cluster.name.as_str()),
            workload,
        };
        (self.volumes, self.single_pod_claim) = (claims.topologies(), claims.single_pod_claim());
    }

    fn queue(&mut self, applicant: Applicant, policies: &Policies) {
        let queued = Queued {
            applicant,
            objects: &policies.admission,
            requests: &self.request.totals,
            tolerations: &mut self.tolerations,
            selector: &mut self.selector,
            assumptions: &mut self.assumptions,
            decision: &mut self.decision,
        };
        queued.admit();
    }

    /// Adds what the cluster's platform gives the pod.
    fn add_for_platform(&mut self, workload: &Workload, cluster: &Cluster) {
        for row in platforms::toleration_rows(cluster.platform) {
            let asking = self
                .selector
                .requirements()
                .find(|requirement| asks_for(requirement, &row.selects));
            if let Some(requirement) = asking {
                let key = Text::new(&row.tolerates, &requirement.span);
                let grant = Grant::Added(Grantor::Platform(&row.by));
                self.tolerations
                    .push(Toleration::exists(key, Effect::NoSchedule, grant));
            }
        }
        if cluster.platform == Platform::Eks && !workload.pod.daemon {
            self.add_fargate_profiles(workload, cluster);
        }
        if cluster.platform == Platform::Gke {
            self.add_for_queued_pools(workload);
        }
    }

    /// A webhook of GKE lets a pod that consumes a ProvisioningRequest onto the pools with queued provisioning, as
    /// https://github.com/kubernetes-sigs/kueue/pull/14316 describes. Kueue may make such a request for a pod.
    fn add_for_queued_pools(&mut self, workload: &Workload) {
        let grantor = Grantor::Platform("GKE, for a pod with a ProvisioningRequest");
        let mut labels = workload.labels.iter().flatten();
        let grant = if workload.pod.consumes_provisioning_request {
            Grant::Added(grantor)
        } else if labels.any(|(key, _)| key.starts_with("kueue.x-k8s.io/")) {
            Grant::Perhaps(grantor)
        } else {
            return;
        };
        let key = Text::new(keys::GKE_QUEUED, &workload.span);
        self.tolerations
            .push(Toleration::exists(key, Effect::NoSchedule, grant));
    }

    fn add_fargate_profiles(&mut self, workload: &Workload, cluster: &Cluster) {
        for pool in &cluster.pools {
            if let PoolKind::Fargate(scopes) = &pool.kind {
                let is_selected = Answer::any(scopes.iter().map(|scope| selects(scope, workload)));
                self.profiles.push((pool.name.clone(), is_selected));
            }
        }
        if self.profiles.is_empty() {
            return;
        }
        if let Some(port) = workload.pod.constraints.host_ports.first() {
            self.host_networking = Some(Mention(port.span.clone()));
        } else if workload.pod.host_network {
            self.host_networking = Some(Mention(workload.span.clone()));
        }
    }
}
