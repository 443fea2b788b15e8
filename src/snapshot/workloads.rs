//! One entry for each controller, and for each pod that has none. The newest pod shows what admission adds.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;

use rustc_hash::FxHashMap;

use super::pod_spec;
use crate::extract::running::{self, controller_of};
use crate::extract::snapshot::format::{PodSpec, Quantities, WorkloadEntry};
use crate::model::{AssumptionKind, Object, Str, keys};
use crate::syntax::Tree;
use crate::syntax::typed::Mismatch;

/// The kinds whose pods all come from one template. An operator's pods may differ from each other.
const WITH_ONE_TEMPLATE: [&str; 5] = [
    "DaemonSet",
    "Job",
    "ReplicaSet",
    "ReplicationController",
    "StatefulSet",
];

#[derive(Default)]
pub struct Workloads {
    controllers: FxHashMap<Object, Controller>,
    /// The owner of each ReplicaSet or Job that is one revision or run of something else.
    owners: FxHashMap<Object, Object>,
    pods: FxHashMap<PodGroup, Box<SeenPod>>,
}

struct Controller {
    /// Its spec is the template's.
    entry: WorkloadEntry,
    /// The keys of the labels by which it finds its pods, and by which others are likely to.
    selector_keys: Vec<Str>,
}

/// What made some pods, and a digest of their spec where that may differ.
type PodGroup = (Object, Option<Str>);

struct SeenPod {
    /// Its time of creation and its name.
    age: (Str, Str),
    entry: WorkloadEntry,
    /// The Deployment that its name suggests, in case the ReplicaSets are not listed.
    deployment: Option<Object>,
}

impl Workloads {
    pub fn add(&mut self, object: &Tree, kind: &str, spec_path: &str) -> Result<(), String> {
        if has_finished(object) || kind == "PodTemplate" {
            return Ok(());
        }
        if kind == "Pod" {
            return self.add_pod(object);
        }
        let own = named(object, kind, name_of(object));
        let owner = controller_of(object);
        if let Some((owner_kind, owner_name)) = owner
            && (kind.starts_with("Replica") || owner_kind == "CronJob")
        {
            self.owners
                .insert(own, named(object, owner_kind, owner_name));
            return Ok(());
        }
        let template_path = spec_path.trim_end_matches("spec");
        let Some(template) = object.at(template_path) else {
            return Ok(());
        };
        let mut entry = entry(&own, object, template)?;
        entry.owner = owner.map(|(kind, name)| format!("{kind}/{name}").into());
        let selector = object.entries_at("spec.selector.matchLabels").iter();
        let controller = Controller {
            entry,
            selector_keys: selector.map(|label| label.key.clone()).collect(),
        };
        self.controllers.insert(own, controller);
        Ok(())
    }

    fn add_pod(&mut self, pod: &Tree) -> Result<(), String> {
        let (kind, name) = controller_of(pod).unwrap_or(("Pod", name_of(pod)));
        // A kubelet runs a static pod by itself, whatever the node's taints.
        if kind == "Node" {
            return Ok(());
        }
        let owner = named(pod, kind, name);
        let entry = entry(&owner, pod, &running::replacement(pod))?;
        let may_differ = kind != "Pod" && !WITH_ONE_TEMPLATE.contains(&kind);
        let variant = may_differ.then(|| pod_spec::digest(&entry.spec));
        let created = pod.str_at("metadata.creationTimestamp").unwrap_or_default();
        let seen = SeenPod {
            age: (created.into(), name_of(pod).into()),
            entry,
            deployment: deployment_name(pod, kind, name)
                .map(|owner| named(pod, "Deployment", owner)),
        };
        keep_newest(&mut self.pods, (owner, variant), Box::new(seen));
        Ok(())
    }

    /// `defaults` are the requests that LimitRanges give containers, by namespace.
    pub fn finish(mut self, defaults: &FxHashMap<Str, Quantities>) -> Vec<WorkloadEntry> {
        let mut by_workload = FxHashMap::default();
        for ((maker, variant), pod) in mem::take(&mut self.pods) {
            let owner = self.owners.get(&maker).or(pod.deployment.as_ref());
            let workload = owner.cloned().unwrap_or(maker);
            keep_newest(&mut by_workload, (workload, variant), pod);
        }
        let mut entries = Vec::with_capacity(self.controllers.len() + by_workload.len());
        let mut selected_keys = BTreeSet::new();
        for (object, mut controller) in self.controllers {
            if let Some(pod) = by_workload.remove(&(object, None)) {
                add_admission(&mut controller.entry, pod.entry);
            } else if let Some(requests) = defaults.get(&controller.entry.namespace) {
                add_default_requests(&mut controller.entry, requests);
            }
            selected_keys.extend(controller.selector_keys);
            entries.push(controller.entry);
        }
        for ((object, _), pod) in by_workload {
            entries.push(WorkloadEntry {
                kind: object.kind,
                name: object.name,
                ..pod.entry
            });
        }
        for entry in &entries {
            pod_spec::add_selected_keys(&entry.spec, &mut selected_keys);
        }
        for entry in &mut entries {
            let labels = &mut entry.labels;
            labels.retain(|key, _| selected_keys.contains(key) && !keys::is_set_on_pods(key));
        }
        sort(&mut entries);
        entries
    }
}

/// The namespace, the kind and the name.
pub fn identity(entry: &WorkloadEntry) -> [Str; 3] {
    [&entry.namespace, &entry.kind, &entry.name].map(Str::clone)
}

pub fn sort(entries: &mut [WorkloadEntry]) {
    entries.sort_by_cached_key(|entry| (identity(entry), pod_spec::digest(&entry.spec)));
}

fn keep_newest(pods: &mut FxHashMap<PodGroup, Box<SeenPod>>, group: PodGroup, pod: Box<SeenPod>) {
    if pods.get(&group).is_none_or(|known| known.age < pod.age) {
        pods.insert(group, pod);
    }
}

fn name_of(object: &Tree) -> &str {
    object.str_at("metadata.name").unwrap_or_default()
}

/// An object in the same namespace as `neighbour`.
fn named(neighbour: &Tree, kind: &str, name: &str) -> Object {
    let namespace = neighbour.str_at("metadata.namespace").unwrap_or("default");
    Object {
        kind: kind.into(),
        namespace: Some(namespace.into()),
        name: name.into(),
    }
}

fn has_finished(object: &Tree) -> bool {
    let mut conditions = object.items_at("status.conditions").iter();
    matches!(object.str_at("status.phase"), Some("Succeeded" | "Failed"))
        || conditions.any(|condition| {
            matches!(condition.str_at("type"), Some("Complete" | "Failed"))
                && condition.str_at("status") == Some("True")
        })
}

/// A Deployment names each ReplicaSet after itself and the hash of the template.
fn deployment_name<'a>(pod: &Tree, owner_kind: &str, owner_name: &'a str) -> Option<&'a str> {
    let hash = metadata(pod, "labels", keys::TEMPLATE_HASH)?;
    let name = owner_name.strip_suffix(hash)?.strip_suffix('-')?;
    (owner_kind == "ReplicaSet").then_some(name)
}

fn metadata<'a>(object: &'a Tree, map: &str, key: &str) -> Option<&'a str> {
    object.get("metadata")?.get(map)?.get(key)?.as_str()
}

/// `pod` is a pod or a pod template, and `object` has the marks that Helm leaves.
fn entry(identity: &Object, object: &Tree, pod: &Tree) -> Result<WorkloadEntry, String> {
    let spec = pod.get("spec").map(pod_spec::read).transpose();
    let spec = spec.map_err(|error| match error.mismatch {
        Mismatch::Other(message) => format!("{identity} is malformed: {message}"),
        _ => format!("{identity} is malformed"),
    })?;
    let mut labels = BTreeMap::new();
    for label in pod.entries_at("metadata.labels") {
        labels.insert(label.key.clone(), label.value.scalar().unwrap_or_default());
    }
    let release_namespace = metadata(object, "annotations", "meta.helm.sh/release-namespace");
    Ok(WorkloadEntry {
        kind: identity.kind.clone(),
        namespace: identity.namespace().into(),
        name: identity.name.clone(),
        release: release_name(object).map(Str::from),
        release_namespace: release_namespace
            .filter(|namespace| *namespace != identity.namespace())
            .map(Str::from),
        owner: None,
        declared: false,
        template: None,
        assumes: assumptions(object, pod),
        has_pod: false,
        labels,
        spec: spec.unwrap_or_default(),
    })
}

/// A claim may tie a pod to some nodes, and a snapshot does not show to which.
fn assumptions(object: &Tree, pod: &Tree) -> Vec<AssumptionKind> {
    let mut assumptions = Vec::new();
    let has_claim_templates = !object.items_at("spec.volumeClaimTemplates").is_empty();
    if has_claim_templates || pod.items_at("spec.volumes").iter().any(is_claim) {
        assumptions.push(AssumptionKind::VolumeExists);
    }
    if !pod.items_at("spec.resourceClaims").is_empty() {
        assumptions.push(AssumptionKind::DeviceExists);
    }
    assumptions
}

fn is_claim(volume: &Tree) -> bool {
    volume.at("persistentVolumeClaim").is_some() || volume.at("ephemeral").is_some()
}

/// Helm annotates what it installs. What Argo CD has made with `helm template` has only the chart's own labels.
fn release_name(object: &Tree) -> Option<&str> {
    if let Some(name) = metadata(object, "annotations", "meta.helm.sh/release-name") {
        return Some(name);
    }
    let is_from_chart = metadata(object, "labels", "app.kubernetes.io/managed-by") == Some("Helm");
    metadata(object, "labels", "app.kubernetes.io/instance").filter(|_| is_from_chart)
}

/// Puts a pod's spec in place of its template's.
fn add_admission(controller: &mut WorkloadEntry, pod: WorkloadEntry) {
    let mut admitted = pod.spec;
    controller.has_pod = true;
    admitted.node_name = controller.spec.node_name.clone();
    // The DaemonSet controller picks nodes by the template, before admission.
    if controller.kind == "DaemonSet" {
        admitted.node_selector = controller.spec.node_selector.clone();
        admitted.affinity = controller.spec.affinity.clone();
        admitted.tolerations = controller.spec.tolerations.clone();
    }
    set_admitted(controller, admitted);
}

/// A controller with no pod, such as a CronJob, shows nothing of admission, so this does what LimitRanger will.
fn add_default_requests(controller: &mut WorkloadEntry, defaults: &Quantities) {
    let mut admitted = controller.spec.clone();
    for container in admitted
        .init_containers
        .iter_mut()
        .chain(&mut admitted.containers)
    {
        for (resource, quantity) in defaults {
            let request = container.resources.requests.entry(resource.clone());
            request.or_insert_with(|| quantity.clone());
        }
    }
    set_admitted(controller, admitted);
}

fn set_admitted(controller: &mut WorkloadEntry, admitted: PodSpec) {
    if admitted != controller.spec {
        controller.template = Some(pod_spec::digest(&controller.spec));
        controller.spec = admitted;
    }
}
