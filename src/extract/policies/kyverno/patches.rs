//! A rule's strategic merge patches and JSON patches, as edits to a pod spec.

use super::anchors::{Conditions, split};
use super::fields::Edits;
use crate::extract::Reader;
use crate::extract::pod::REQUIRED;
use crate::model::{Mutation, Operation, PodField, SpecPath};
use crate::syntax::{Entry, Tree, Value, unescape_pointer, yaml};

/// The JSON pointers to a pod, longest first. Its spec and its metadata lie below them.
const PODS: [(&str, SpecPath); 3] = [
    ("/spec/jobTemplate/spec/template", SpecPath::JobTemplate),
    ("/spec/template", SpecPath::Template),
    ("", SpecPath::Pod),
];

/// No field that bears on scheduling lies deeper in a pod spec.
const MOST_STEPS: usize = 8;

/// The mutations of a `mutate`, or of an item of its `foreach`.
pub fn mutations(reader: &mut Reader, holder: &Tree) -> Vec<Mutation> {
    let mut mutations = Vec::new();
    if let Some(patch) = holder.get("patchStrategicMerge") {
        let mut conditions = Conditions::default();
        let patch = conditions.take_from(patch, "");
        for (pod, path) in PODS {
            let mut mutation = merged(reader, &patch, pod, path);
            add_conditions(&mut mutation, &conditions, pod);
            mutations.push(mutation);
        }
    }
    if let Some(text) = holder.get("patchesJson6902") {
        mutations.extend(json_patch(reader, text));
    }
    for item in holder.items_at("foreach") {
        // The list that it goes through may be empty.
        for mut mutation in self::mutations(reader, item) {
            mutation.is_conditional = true;
            mutations.push(mutation);
        }
    }
    mutations
}

fn no_edits<'r, 'a>(reader: &'r mut Reader<'a>) -> Edits<'r, 'a> {
    Edits {
        reader,
        found: Vec::new(),
        is_unsure: false,
    }
}

fn into_mutation(edits: Edits, path: SpecPath) -> Mutation {
    Mutation {
        is_conditional: edits.is_unsure,
        ..Mutation::conditional(edits.found, path)
    }
}

fn merged(reader: &mut Reader, patch: &Tree, pod: &str, path: SpecPath) -> Mutation {
    let mut edits = no_edits(reader);
    let mut spec = Some(patch);
    for step in pod.split('/').skip(1).chain(["spec"]) {
        spec = spec.and_then(|holder| below(holder, step));
    }
    if let Some(spec) = spec {
        if spec.is_partial() {
            edits.guess("tolerations nodeSelector nodeAffinity", &spec.span);
        }
        for entry in spec.entries() {
            // These lead to the pod of a controller.
            if !matches!(split(&entry.key).0, "template" | "jobTemplate") {
                edits.merge(entry);
            }
        }
    }
    into_mutation(edits, path)
}

/// The value of a key, whatever its anchor. All that lies below an unknown value is unknown.
fn below<'a>(holder: &'a Tree, name: &str) -> Option<&'a Tree> {
    if holder.is_unknown() {
        return Some(holder);
    }
    let mut entries = holder.entries().iter();
    Some(&entries.find(|entry| split(&entry.key).0 == name)?.value)
}

fn add_conditions(mutation: &mut Mutation, conditions: &Conditions, pod: &str) {
    mutation.is_conditional |= conditions.has_more;
    for (pointer, requirement) in &conditions.values {
        match pointer.strip_prefix(pod) {
            Some("/metadata/labels") => mutation.if_labels.push(requirement.clone()),
            Some("/spec/nodeSelector") => mutation.if_selector.push(requirement.clone()),
            _ => mutation.is_conditional = true,
        }
    }
}

fn json_patch(reader: &mut Reader, text: &Tree) -> Vec<Mutation> {
    let parsed = yaml::parse_string(text);
    let operations = match parsed.documents.as_slice() {
        [patch] if patch.root.is_list() && !patch.branching => patch.root.items(),
        _ => {
            let mut edits = no_edits(reader);
            edits.guess(text.as_str().unwrap_or_default(), &text.span);
            return vec![into_mutation(edits, SpecPath::Any)];
        }
    };
    let has_test = operations
        .iter()
        .any(|operation| operation.str_at("op") == Some("test"));
    let mut mutations = Vec::new();
    for operation in operations {
        let pointer = operation.str_at("path").unwrap_or_default();
        let mut edits = no_edits(reader);
        edits.is_unsure = has_test;
        let path = match in_pod_spec(pointer) {
            Some((path, steps)) => {
                json_operation(&mut edits, operation, &steps);
                path
            }
            None if pointer.contains("/metadata") => continue,
            None => {
                edits.guess(&operation.to_json("").to_string(), &operation.span);
                SpecPath::Any
            }
        };
        mutations.push(into_mutation(edits, path));
    }
    mutations
}

/// The pod spec that a pointer leads into, and its steps from there.
fn in_pod_spec(pointer: &str) -> Option<(SpecPath, Vec<String>)> {
    let (pod, path) = PODS.into_iter().find(|(pod, _)| pointer.starts_with(pod))?;
    let steps = pointer
        .strip_prefix(pod)?
        .strip_prefix("/spec/")?
        .split('/');
    let unescaped = steps.map(unescape_pointer);
    Some((path, unescaped.collect()))
}

/// Most operations do what a merge does, once the field that they replace is cleared.
fn json_operation(edits: &mut Edits, operation: &Tree, steps: &[String]) {
    let span = &operation.span;
    let verb = operation.str_at("op").unwrap_or_default();
    let value = match (verb, operation.get("value")) {
        ("test", _) => return,
        ("add" | "replace", Some(value)) => value.clone(),
        ("remove", _) => Tree::new(Value::Null, span),
        _ => Tree::unknown(span),
    };
    let steps: Vec<_> = steps.iter().map(String::as_str).take(MOST_STEPS).collect();
    match steps[..] {
        ["tolerations", _] if verb == "add" => {
            let list = Tree::list(vec![value], span);
            return edits.tolerations(&list, Operation::Add);
        }
        ["tolerations", _, ..] => return edits.guess("tolerations", span),
        ["affinity", "nodeAffinity", REQUIRED, _, ..] => return edits.guess("nodeAffinity", span),
        ["nodeSelector"] => {
            edits.push(PodField::NodeSelector(Vec::new()), Operation::Replace, span)
        }
        ["affinity"] | ["affinity", "nodeAffinity"] => edits.remove_terms(span),
        _ => {}
    }
    for entry in nested(&steps, value).entries() {
        edits.merge(entry);
    }
}

/// The patch that holds `value` at these steps. A step that is no key of a map stands for an item of a list.
fn nested(steps: &[&str], value: Tree) -> Tree {
    let span = value.span.clone();
    let mut tree = value;
    for (depth, step) in steps.iter().enumerate().rev() {
        let is_label = depth == 1 && steps.first() == Some(&"nodeSelector");
        let is_index = *step == "-" || step.starts_with(|c: char| c.is_ascii_digit() || c == '{');
        tree = if depth > 0 && is_index && !is_label {
            Tree::list(vec![tree], &span)
        } else {
            Tree::map(vec![Entry::new(step, tree)], &span)
        };
    }
    tree
}
