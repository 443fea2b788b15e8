//! Kubernetes' own kinds that make pods.

use std::sync::Arc;

use super::pod::running;
use super::{Reader, pod};
use crate::model::{
    AssumptionKind, Cause, Dropped, Grant, Grantor, Metadata, Str, Text, Toleration, Workload, keys,
};
use crate::render::{Document, Doubt, Shape, group_and_kind};
use crate::syntax::{Entry, Tree};

/// Each kind, and the path to its pod spec.
const BUILT_IN: [(&str, &str); 9] = [
    ("Pod", "spec"),
    ("PodTemplate", "template.spec"),
    ("Deployment", "spec.template.spec"),
    ("StatefulSet", "spec.template.spec"),
    ("DaemonSet", "spec.template.spec"),
    ("ReplicaSet", "spec.template.spec"),
    ("ReplicationController", "spec.template.spec"),
    ("Job", "spec.template.spec"),
    ("CronJob", "spec.jobTemplate.spec.template.spec"),
];

pub const GROUPS: [&str; 4] = ["", "apps", "batch", "extensions"];

pub fn kinds() -> impl Iterator<Item = &'static str> {
    BUILT_IN.into_iter().map(|(kind, _)| kind)
}

/// The path to the pod spec of a kind, in any letter case.
pub fn spec_path(kind: &str) -> Option<&'static str> {
    let (_, path) = BUILT_IN
        .into_iter()
        .find(|(known, _)| known.eq_ignore_ascii_case(kind))?;
    Some(path)
}

/// False if the document is of none of these kinds.
pub fn read(reader: &mut Reader, document: &Document) -> bool {
    let Some((group, kind)) = group_and_kind(&document.root) else {
        return false;
    };
    let Some(spec_path) = pod_spec_path(group, kind) else {
        return false;
    };
    if kind == "Pod" && running::is_from_cluster(&document.root) {
        let replacement = Document {
            root: running::replacement(&document.root),
            ..document.clone()
        };
        read_built_in(reader, &replacement, kind, spec_path);
    } else {
        read_built_in(reader, document, kind, spec_path);
    }
    true
}

/// `None` unless it is one of Kubernetes' own kinds that make pods.
pub fn pod_spec_path(group: &str, kind: &str) -> Option<&'static str> {
    let (_, path) = BUILT_IN.into_iter().find(|(known, _)| *known == kind)?;
    GROUPS.contains(&group).then_some(path)
}

pub fn new_workload(reader: &Reader, document: &Document) -> Workload {
    let object = reader
        .object
        .clone()
        .unwrap_or_else(|| Arc::new(document.object()));
    Workload::new(object, &reader.origin, document.name_span())
}

fn read_built_in(reader: &mut Reader, document: &Document, kind: &str, spec_path: &str) {
    let root = &document.root;
    let mut workload = new_workload(reader, document);
    pod::check_surroundings(reader, root, spec_path);
    let template = spec_path
        .strip_suffix("spec")
        .and_then(|above| root.at(above));
    workload.labels = labels(template, root);
    workload.metadata = Metadata {
        pod_annotations: template.and_then(|template| pairs(template, "metadata.annotations")),
        object_labels: pairs(root, "metadata.labels"),
        object_annotations: pairs(root, "metadata.annotations"),
    };
    pod::read_controller(reader, root, kind, &mut workload);
    workload.pod.daemon = kind == "DaemonSet";
    workload.pod.is_admitted = kind == "Pod" && root.at("status.phase").is_some();
    workload.scheduler_message = running::scheduler_message(root).map(Box::from);
    match root.at(spec_path) {
        Some(spec) if spec.is_map() => {
            let is_pod_spec = spec.get("containers").is_some() || kind == "Pod";
            pod::check_spec(reader, spec, is_pod_spec);
            pod::read_spec(reader, spec, &mut workload);
            pod::note_unmodelled(spec, &mut workload.pod);
            workload.pod.resources = pod::resources::read(reader, spec, true);
            if matches!(document.shape, Shape::Object) {
                note_if_incomplete(root, kind, spec, &mut workload);
            }
        }
        _ => workload.unknown = Some(Cause::IncompletePod.at(&workload.span)),
    }
    note_provisioning_request(template, &mut workload);
    finish(reader, document, workload);
}

fn note_provisioning_request(template: Option<&Tree>, workload: &mut Workload) {
    let annotations = template.map_or(&[][..], |template| {
        template.entries_at("metadata.annotations")
    });
    let mut keys = annotations.iter().map(|annotation| &annotation.key);
    workload.pod.consumes_provisioning_request =
        keys.any(|key| key.ends_with("/consume-provisioning-request"));
}

/// Notes an object that cannot be applied as it stands, so that something else must complete it.
fn note_if_incomplete(root: &Tree, kind: &str, spec: &Tree, workload: &mut Workload) {
    let has_image = pod::has_image(spec) || spec.at("containers").is_some_and(Tree::is_unknown);
    if kind != "Pod" {
        if !has_image && root.at("spec.selector").is_none() {
            workload.unknown = Some(Cause::IncompletePod.at(&spec.span));
        }
        return;
    }
    // A Pod with no name, or whose containers have no image, is a template, which Spark or Airflow fills in.
    let is_named = root.at("metadata.name").is_some() || root.at("metadata.generateName").is_some();
    if !is_named || !has_image && !spec.items_at("containers").is_empty() {
        workload
            .assumptions
            .push(AssumptionKind::ControllerAddsNothing.at(&workload.span));
    }
}

/// The labels of a pod template, with the Kueue queue of its object. `None` if they are not all known.
pub fn labels(template: Option<&Tree>, root: &Tree) -> Option<Vec<(Str, Text)>> {
    let mut labels = pairs(template?, "metadata.labels")?;
    let queue = ["spec.jobTemplate.metadata.labels", "metadata.labels"]
        .into_iter()
        .find_map(|path| root.at(path)?.entry(keys::KUEUE_QUEUE));
    labels.extend(queue.map(pair));
    Some(labels)
}

/// The entries of the map at `path`. `None` if they are not all known.
fn pairs(holder: &Tree, path: &str) -> Option<Vec<(Str, Text)>> {
    match holder.at(path) {
        Some(map) if map.is_partial() => None,
        Some(map) => Some(map.entries().iter().map(pair).collect()),
        None => Some(Vec::new()),
    }
}

fn pair(entry: &Entry) -> (Str, Text) {
    (entry.key.clone(), entry.value.text())
}

/// Adds what the build knows about a workload, and keeps it.
pub fn finish(reader: &mut Reader, document: &Document, mut workload: Workload) {
    workload.valid = !reader.refused;
    workload.unknown = reader.unsure.clone().or(workload.unknown);
    workload.partial |= matches!(document.shape, Shape::Patch);
    if let Some(Doubt::HiddenValues(source)) = &document.doubt {
        workload
            .assumptions
            .push(AssumptionKind::AllValues.at(source));
        if workload.pod.tolerations.is_empty() {
            workload
                .pod
                .tolerations
                .push(Toleration::unknown(source).granted(Grant::Perhaps(Grantor::HiddenValues)));
        }
    }
    let flagged = reader.out.defects.len();
    for (lost, by) in &document.dropped {
        let toleration = pod::toleration(reader, lost);
        workload.dropped.push(Dropped {
            toleration,
            by: by.clone(),
        });
    }
    // What was dropped is checked in its own file, and is no fault of this build.
    reader.out.defects.truncate(flagged);
    reader.out.deployed.workloads.push(workload.into());
}
