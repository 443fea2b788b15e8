//! Scheduling fields whose chart is not at hand: Helm values.

mod affinity;
mod charts;
mod groups;
mod jupyterhub;
mod table;

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use self::groups::{Found, Group};
use super::reader::Strictness;
use super::workloads::finish;
use super::{Reader, custom, gitlab_runner, label_keys, pod};
use crate::model::{
    AssumptionKind, Grant, Grantor, Object, PodResources, Span, Toleration, Workload, conventions,
    paths,
};
use crate::render::helm::known::KnownChart;
use crate::render::{Document, Shape, helm, kustomize};
use crate::syntax::{Tree, WordSet, yaml};

/// Parts of the scheduling fields, which charts also write with a prefix, as in `webTolerations`.
pub const WORDS: &[WordSet] = &[
    &["olerat"],
    &["odeSelector"],
    &["ode_selector"],
    &["ffinity"],
    &["opologySpread"],
];

/// The end of a key under which Flux finds Helm values in a ConfigMap.
pub const CONFIG_MAP_WORDS: &[WordSet] = &[&["values.yaml:"]];

/// A file with no `apiVersion` and `kind`. One that sets a scheduling field is taken for the values of some chart.
pub fn read_loose(reader: &mut Reader, document: &Document) {
    let root = &document.root;
    let path = &document.origin.home;
    if table::is_test_data(root) || helm::is_schema(root) {
        return;
    }
    // The rest of such an object is somewhere else, and may well hold the tolerations.
    let is_fragment = root.at("spec.template").is_some()
        || root.get("metadata").is_some() && root.get("spec").is_some();
    if !root.is_map() || is_fragment || kustomize::is_kustomization(path) {
        return check_spelling(reader, root);
    }
    let assumption = AssumptionKind::ChartValues.at(&root.span);
    reader.origin = Arc::new(document.origin.assuming(assumption));
    let object = Arc::new(Object {
        kind: Object::VALUES.into(),
        namespace: None,
        name: paths::display(path).into(),
    });
    let owner = Some((&object, &root.span));
    let Some(shared) = shared_values(reader, path) else {
        return read(reader, document, owner);
    };
    let earlier_workloads = reader.out.deployed.workloads.len();
    let earlier_defects = reader.out.defects.len();
    let layered = Document {
        root: kustomize::merge_patch(&shared, root),
        ..document.clone()
    };
    read(reader, &layered, owner);
    // What only the shared file says is judged when that file is read.
    let shared_path = shared.span.path();
    let mut workloads = reader.out.deployed.workloads.split_off(earlier_workloads);
    workloads.retain(|workload| workload.span.path() != shared_path);
    reader.out.deployed.workloads.extend(workloads);
    let mut defects = reader.out.defects.split_off(earlier_defects);
    defects.retain(|defect| defect.span.path() != shared_path);
    reader.out.defects.extend(defects);
}

/// The `values.yaml` that a file such as `values-prod.yaml` goes over.
fn shared_values(reader: &Reader, path: &Path) -> Option<Tree> {
    conventions::variant(paths::file_name(path))?;
    for name in ["values.yaml", "values.yml"] {
        if let Ok(Some(values)) = reader.context.cache.first(&path.with_file_name(name)) {
            return values.is_map().then_some(values);
        }
    }
    None
}

/// Checks the spelling at any depth. With an `owner`, each group of scheduling fields also becomes a workload, and a
/// release that sets none is one workload. A well-known chart has instead the pods that its row lists.
pub fn read(reader: &mut Reader, document: &Document, owner: Option<(&Arc<Object>, &Span)>) {
    reader.strictness = Strictness::Loose;
    label_keys::check(reader, &document.root);
    let known_charts = match &document.shape {
        Shape::Values(_, _, charts) => charts.as_slice(),
        _ => &[],
    };
    let mut root = jupyterhub::with_servers_as_pods(table::with_defaults_applied(&document.root));
    for chart in known_charts {
        chart.add_defaults(&mut root);
    }
    let Found {
        mut groups,
        requests,
    } = groups::find(reader, &root);
    let earlier_workloads = reader.out.deployed.workloads.len();
    let is_release = owner.is_some_and(|(object, _)| object.kind != Object::VALUES);
    if let Some((object, name_span)) = owner {
        for chart in known_charts {
            read_known_chart(
                reader,
                document,
                chart,
                &root,
                (object, is_release.then_some(name_span)),
            );
        }
    }
    if is_release && known_charts.is_empty() && !groups.iter().any(|group| group.is_pod) {
        groups.retain(|group| !group.path.is_empty());
        groups.push(Group {
            path: String::new(),
            fields: &root,
            inherited: table::handed_down(&root).collect(),
            is_pod: true,
        });
    }
    for group in groups {
        let (object, span) = match owner {
            Some((release, name_span)) if is_release => (Arc::clone(release), name_span),
            Some((file, _)) => (Arc::clone(file), first_field(&group, document)),
            None => (Arc::new(document.object()), first_field(&group, document)),
        };
        let mut workload = Workload::new(object, &reader.origin, span.clone());
        reader.refused = false;
        pod::read_scheduling(reader, group.fields, &mut workload);
        workload.pod.resources = pod::resources::read(reader, group.fields, false);
        if owner.is_some() && group.is_pod {
            check_affinity(reader, group.fields);
        }
        if owner.is_some() && group.is_pod && !charts::account_for(known_charts, &group.path) {
            add_chart_tolerations(reader, &root, &group, &mut workload);
            workload.part = (!group.path.is_empty()).then_some(group.path);
            workload.partial = true;
            finish(reader, document, workload);
        }
    }
    if is_release && let Some(pods) = reader.out.deployed.workloads.get_mut(earlier_workloads..) {
        add_other_requests(pods, requests);
    }
    if let Some((object, name_span)) = owner {
        let outer = reader.object.replace(Arc::clone(object));
        gitlab_runner::read_within(reader, document, &root, is_release.then_some(name_span));
        reader.object = outer;
    }
}

fn read_known_chart(
    reader: &mut Reader,
    document: &Document,
    chart: &KnownChart,
    root: &Tree,
    (object, name_span): (&Arc<Object>, Option<&Span>),
) {
    let Some(values) = charts::values_of(chart, root) else {
        return;
    };
    custom::settings::collect_from_chart(reader, &chart.row.name, &values);
    for workload in charts::workloads(reader, chart, &values, object, name_span) {
        reader.refused = !workload.valid;
        finish(reader, document, workload);
    }
}

/// The chart may yet reshape the affinity, so a fault in its shape does not make the workload invalid.
fn check_affinity(reader: &mut Reader, fields: &Tree) {
    let was_refused = reader.refused;
    if let Some(written) = fields.get("affinity") {
        affinity::check(reader, written);
    }
    reader.refused = was_refused;
}

/// The first scheduling field that a group sets, for choice in the document's own file and not in shared values.
fn first_field<'a>(group: &Group<'a>, document: &Document) -> &'a Span {
    let set = group
        .fields
        .entries()
        .iter()
        .filter(|entry| groups::is_set(entry));
    match set.min_by_key(|entry| entry.key_span.path() != document.origin.home) {
        Some(entry) => &entry.key_span,
        None => &group.fields.span,
    }
}

/// Adds the tolerations that a chart is likely to give a pod from elsewhere in the values.
fn add_chart_tolerations(reader: &mut Reader, root: &Tree, group: &Group, workload: &mut Workload) {
    let tolerations = &mut workload.pod.tolerations;
    // Most charts fall back on these, and it is safer to credit a toleration that is not there.
    if tolerations.is_empty() {
        for list in &group.inherited {
            tolerations.extend(pod::tolerations(reader, list));
        }
    }
    if let Some(extra) = table::extra_tolerations(group.fields) {
        let grant = Grant::Perhaps(Grantor::HiddenValues);
        tolerations.push(Toleration::unknown(&extra.key_span).granted(grant));
    }
    let (added, shared) = jupyterhub::own_tolerations(root, &group.path, &workload.span);
    tolerations.extend(added);
    if let Some(list) = shared {
        tolerations.extend(pod::tolerations(reader, list));
    }
}

/// Gives the first of a release's pods the requests that none of them has.
fn add_other_requests(pods: &mut [Arc<Workload>], mut requests: Vec<(String, PodResources)>) {
    let taken: FxHashSet<_> = pods
        .iter()
        .flat_map(|workload| request_places(&workload.pod.resources))
        .collect();
    requests
        .retain(|(_, resources)| request_places(resources).any(|place| !taken.contains(&place)));
    if let Some(first) = pods.first_mut() {
        Arc::make_mut(first).other_requests = requests;
    }
}

fn request_places(resources: &PodResources) -> impl Iterator<Item = (&Path, Range<usize>)> {
    resources
        .containers
        .iter()
        .flat_map(|container| container.resources.requests.iter())
        .map(|amount| (amount.span.path(), amount.span.range()))
}

pub fn check_spelling(reader: &mut Reader, root: &Tree) {
    read(reader, &Document::new(root.clone(), &reader.origin), None);
}

pub fn read_config_map(reader: &mut Reader, root: &Tree) {
    for entry in root.entries_at("data") {
        if entry.key.ends_with("values.yaml") {
            for values in yaml::parse_string(&entry.value).into_roots() {
                check_spelling(reader, &values);
            }
        }
    }
}
