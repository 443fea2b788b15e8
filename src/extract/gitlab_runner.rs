//! The job pods of GitLab Runner, from its TOML. The settings are those of `KubernetesConfig` in `common/config.go` of
//! gitlabhq/gitlab-runner.

use std::sync::Arc;

use super::reader::Strictness;
use super::{Context, Inventory, Reader, pod, workloads};
use crate::model::{
    AssumptionKind, Cause, Grant, Grantor, Object, Origin, SourceFile, Span, Toleration,
    TolerationPlace, Workload, names, paths,
};
use crate::render::{Document, mentions_scheduling};
use crate::syntax::{Entry, Tree, WordSet, toml};

const SECTION: &str = "runners.kubernetes";

pub const WORDS: &[WordSet] = &[&[SECTION]];

/// The settings that a pod spec takes as they are, but for the case of their keys.
const PLAIN: [&str; 4] = [
    "affinity",
    "priority_class_name",
    "runtime_class_name",
    "scheduler_name",
];

/// How the settings for each container's resources begin. Every job has these two containers.
const CONTAINERS: [&str; 2] = ["", "helper_"];

const RESOURCES: [(&str, &str); 3] = [
    ("cpu", "cpu"),
    ("memory", "memory"),
    ("ephemeral_storage", "ephemeral-storage"),
];

/// False if the file is not a runner's configuration.
pub fn read_file(context: Context, source: &Arc<SourceFile>, out: &mut Inventory) -> bool {
    if !paths::file_name(&source.path).ends_with(".toml") || !is_configuration(&source.text) {
        return false;
    }
    let text = Tree::string(source.text.as_str(), &Span::whole(source));
    let document = Document::new(text, &Arc::new(Origin::file(source.path.clone())));
    let mut reader = Reader::for_document(context, &document, out);
    reader.object = Some(Arc::new(Object {
        kind: "File".into(),
        namespace: None,
        name: paths::display(&source.path).into(),
    }));
    read_within(&mut reader, &document, &document.root, None);
    true
}

/// Reads each string in a ConfigMap or in Helm values that is a runner's configuration. `named_at` is the place of the
/// object's name, if it has one.
pub fn read_within(reader: &mut Reader, document: &Document, tree: &Tree, named_at: Option<&Span>) {
    if let Some(text) = tree.as_str()
        && is_configuration(text)
    {
        read_text(reader, document, text, &tree.span, named_at);
    }
    if tree.get("enabled").and_then(Tree::as_bool) != Some(false) {
        for child in tree.children() {
            read_within(reader, document, child, named_at);
        }
    }
}

fn is_configuration(text: &str) -> bool {
    text.contains(SECTION) && text.lines().any(starts_section)
}

fn starts_section(line: &str) -> bool {
    let line = line.trim_start();
    line.starts_with('[') && line.trim_start_matches('[').starts_with(SECTION)
}

fn read_text(
    reader: &mut Reader,
    document: &Document,
    text: &str,
    span: &Span,
    named_at: Option<&Span>,
) {
    let root = match toml::parse(text, span) {
        Ok(root) => root,
        Err(why) => {
            let mut workload = job_pods(reader, document, named_at.unwrap_or(&why.span), None);
            workload.unknown = Some(why);
            return workloads::finish(reader, document, workload);
        }
    };
    let runners = root.get("runners").map_or(&[][..], Tree::one_or_many);
    for (position, runner) in runners.iter().enumerate() {
        let has_other_executor = runner
            .known_at("executor")
            .is_some_and(|name| name != "kubernetes");
        if !has_other_executor && let Some(section) = runner.entry("kubernetes") {
            let position = (runners.len() > 1).then_some(position);
            let mut workload = job_pods(
                reader,
                document,
                named_at.unwrap_or(&section.key_span),
                position,
            );
            read_settings(reader, &section.value, &mut workload);
            workloads::finish(reader, document, workload);
        }
    }
}

/// `position` tells the runners of one configuration apart.
fn job_pods(
    reader: &Reader,
    document: &Document,
    span: &Span,
    position: Option<usize>,
) -> Workload {
    let mut workload = workloads::new_workload(reader, document);
    workload.span = span.clone();
    workload.part = Some(match position {
        Some(position) => format!("runners[{position}].kubernetes"),
        None => SECTION.into(),
    });
    workload.toleration_place = TolerationPlace::GitLabRunner;
    // The runner's environment may add to its configuration, and each job may add services.
    workload
        .assumptions
        .push(AssumptionKind::ControllerAddsNothing.at(span));
    workload.partial = true;
    workload
}

fn read_settings(reader: &mut Reader, settings: &Tree, workload: &mut Workload) {
    reader.strictness = Strictness::Loose;
    reader.refused = false;
    let spec = pod_spec(settings);
    pod::read_spec(reader, &spec, workload);
    workload.pod.resources = pod::resources::read(reader, &spec, false);
    workload.toleration_slot = None;
    if let Some(namespace) = settings.known_at("namespace") {
        Arc::make_mut(&mut workload.object).namespace = Some(namespace.into());
    }
    if let Some(pattern) = settings.get("node_tolerations_overwrite_allowed")
        && !pattern.is_empty()
    {
        let grant = Grant::Perhaps(Grantor::Platform("the variables of a GitLab job"));
        workload
            .pod
            .tolerations
            .push(Toleration::unknown(&pattern.span).granted(grant));
    }
    if let Some(patch) = settings
        .items_at("pod_spec")
        .iter()
        .find(|patch| may_change_scheduling(patch))
    {
        workload.unknown = Some(Cause::UnfollowedSetting("pod_spec".into()).at(&patch.span));
    }
}

fn may_change_scheduling(patch: &Tree) -> bool {
    patch.get("patch_path").is_some() || patch.str_at("patch").is_some_and(mentions_scheduling)
}

fn pod_spec(settings: &Tree) -> Tree {
    let mut spec = Tree::map(Vec::new(), &settings.span);
    for name in PLAIN {
        if let Some(value) = settings.get(name) {
            spec.set_at(&names::camel_case(name), with_camel_case_keys(value));
        }
    }
    if let Some(labels) = settings.get("node_selector") {
        spec.set_at("nodeSelector", labels.clone());
    }
    if let Some(taints) = settings.get("node_tolerations") {
        let tolerations = taints.entries().iter().map(toleration).collect();
        spec.set_at(
            "tolerations",
            Tree::list(tolerations, &taints.span).with_extent(taints.extent()),
        );
    }
    let containers = CONTAINERS.map(|prefix| container(settings, prefix));
    spec.set_at("containers", Tree::list(containers.into(), &settings.span));
    spec
}

/// The runner writes a toleration as `"key=value" = "Effect"`, or as `"key" = "Effect"` for any value.
fn toleration(entry: &Entry) -> Tree {
    let span = &entry.key_span;
    let (key, operator, value) = match entry.key.split_once('=') {
        Some((key, value)) => (key, "Equal", value),
        None => (entry.key.as_str(), "Exists", ""),
    };
    let mut fields = vec![
        Entry::new("key", Tree::string(key, span)),
        Entry::new("effect", entry.value.clone()),
    ];
    // A placeholder may stand for the key and the value together.
    if operator == "Exists" && entry.key_text().get().is_none() {
        return Tree::unknown(span);
    }
    fields.push(Entry::new("operator", Tree::string(operator, span)));
    if !value.is_empty() {
        fields.push(Entry::new("value", Tree::string(value, span)));
    }
    Tree::map(fields, &entry.span())
}

fn container(settings: &Tree, prefix: &str) -> Tree {
    let mut container = Tree::map(Vec::new(), &settings.span);
    for (setting, resource) in RESOURCES {
        let amount = settings
            .get(&format!("{prefix}{setting}_request"))
            .or(settings.get(&format!("{prefix}{setting}_limit")));
        if let Some(amount) = amount.filter(|amount| !amount.is_empty()) {
            container.set_at(&format!("resources.requests.{resource}"), amount.clone());
        }
    }
    container
}

fn with_camel_case_keys(tree: &Tree) -> Tree {
    let mut renamed = tree.clone();
    if let Some(map) = renamed.map_mut() {
        for entry in &mut map.entries {
            // The keys under `match_labels` are the user's own.
            if entry.key != "match_labels" {
                entry.value = with_camel_case_keys(&entry.value);
            }
            entry.key = names::camel_case(&entry.key);
        }
    }
    for item in renamed.items_mut().into_iter().flatten() {
        *item = with_camel_case_keys(item);
    }
    renamed
}
