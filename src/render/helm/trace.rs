//! Traces helm's output back to the line in a values file or a template.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::helpers::Helpers;
use crate::discover::{Files, Globs};
use crate::model::{SourceFile, Span, paths, pattern};
use crate::syntax::{Entry, Node, yaml};

pub static VALUE_REFERENCE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\.Values\.([\w.]+)"));

pub struct Chart {
    pub folder: PathBuf,
    pub defaults: Option<Node>,
    /// Its own and those of its unpacked subcharts.
    pub templates: Vec<Arc<SourceFile>>,
    /// Stands in for a template that is not on disk, such as one in a packed subchart.
    pub about: Arc<SourceFile>,
}

fn is_scheduling_key(key: &str) -> bool {
    let key = key.to_ascii_lowercase();
    ["toleration", "nodeselector", "affinity", "taints"].iter().any(|word| key.contains(word))
}

/// The outermost entries with a scheduling key and something in them, each with its dotted path.
pub fn scheduling_values(node: &Node) -> Vec<(String, &Entry)> {
    let mut found = Vec::new();
    for entry in node.entries().iter().filter(|entry| entry.value.children().next().is_some()) {
        if is_scheduling_key(&entry.key) {
            found.push((entry.key.to_string(), entry));
        } else {
            let below = entry.value.one_or_many().iter().flat_map(scheduling_values);
            found.extend(below.map(|(path, inner)| (format!("{}.{path}", entry.key), inner)));
        }
    }
    found
}

impl Chart {
    pub fn load(files: &Files, folder: &Path, defaults: Option<Node>) -> Self {
        let listed = files.list(folder, &Globs::default()).tidied().files;
        let is_template = |path: &Path| paths::relative(path, folder).contains("templates/");
        let templates = listed.iter().filter(|file| is_template(&file.path));
        let about = folder.join("Chart.yaml");
        Self {
            folder: folder.into(),
            defaults,
            templates: templates.filter_map(|file| files.read_listed(&file.path).ok()).collect(),
            about: files.read(&about).unwrap_or_else(|_| SourceFile::named(&about.to_string_lossy(), "")),
        }
    }

    /// Parses helm's output, in which a `# Source:` line names the template of each document.
    pub fn parse(&self, output: &str, values: &Node) -> Vec<Node> {
        let candidates = scheduling_values(values);
        let helpers = Helpers::new(&self.templates);
        let mut roots = Vec::new();
        let mut next_part = (PathBuf::new(), 0);
        for part in output.split("---\n# Source: ").skip(1) {
            let (source, text) = part.split_once('\n').unwrap_or_default();
            let path = paths::join(&self.folder, source.split_once('/').map_or(source, |(_, inside)| inside));
            let template = self.templates.iter().find(|template| template.path == path).unwrap_or(&self.about);
            let from = if next_part.0 == path { next_part.1 } else { 0 };
            let within = template_part(template, text, from);
            next_part = (path, within.range().end);
            // Of equal values, the one that this template reads is the likely source.
            let mut candidates = candidates.clone();
            candidates.sort_by_key(|(path, _)| {
                let component = path.split('.').next().unwrap_or_default();
                (!within.text().contains(&format!(".Values.{path}")), !source.contains(component))
            });
            for mut root in yaml::parse_embedded(text, &within).into_roots() {
                trace(&mut root, values, &candidates, &helpers);
                roots.push(root);
            }
        }
        roots
    }
}

/// The document of a template that made `output`: the next one of the same kind.
fn template_part(template: &Arc<SourceFile>, output: &str, from: usize) -> Span {
    let kind = yaml::top_level_field(output, "kind");
    let parts = template.text.split_inclusive("\n---").scan(0, |start, part| {
        *start += part.len();
        Some((*start - part.len()..*start, yaml::top_level_field(part, "kind")))
    });
    let alike: Vec<_> = parts.filter(|(_, other)| *other == kind).map(|(range, _)| range).collect();
    let range = alike.iter().find(|range| range.start >= from).or(alike.first());
    range.map_or_else(|| Span::whole(template), |range| Span::new(template, range.clone()))
}

fn trace(node: &mut Node, values: &Node, candidates: &[(String, &Entry)], helpers: &Helpers) {
    node.items_mut().into_iter().flatten().for_each(|item| trace(item, values, candidates, helpers));
    for entry in node.map_mut().into_iter().flat_map(|map| &mut map.entries) {
        if is_scheduling_key(&entry.key) {
            let sources: Vec<_> = candidates.iter().map(|(_, source)| &source.value).collect();
            adopt(&mut entry.value, values, &sources);
            entry.value.rewrite(&mut |node| helpers.claim(node));
        } else {
            trace(&mut entry.value, values, candidates, helpers);
        }
    }
}

/// Puts a value that was copied from the values in place of its copy, part by part if the template mixed several.
fn adopt(node: &mut Node, values: &Node, sources: &[&Node]) {
    if node.children().next().is_none() {
        let named = VALUE_REFERENCE.captures(node.span.text()).and_then(|found| values.at(found.get(1)?.as_str()));
        if let Some(source) = named.filter(|source| source.same_data(node)) {
            *node = source.clone();
        }
        return;
    }
    let members = sources.iter().flat_map(|source| source.children());
    if let Some(source) = sources.iter().copied().chain(members).find(|source| source.same_data(node)) {
        return *node = source.clone();
    }
    node.items_mut().into_iter().flatten().for_each(|item| adopt(item, values, sources));
    for entry in node.map_mut().into_iter().flat_map(|map| &mut map.entries) {
        let mut typed = sources.iter().filter_map(|source| source.entry(&entry.key));
        match typed.find(|typed| typed.value.scalar().is_some() && typed.value.scalar() == entry.value.scalar()) {
            // A template that drops the quotes is at fault itself, so that value keeps the template's line.
            Some(typed) if entry.value.as_str().is_some() || typed.value.same_data(&entry.value) => {
                (entry.key_span, entry.value.span) = (typed.key_span.clone(), typed.value.span.clone());
            }
            _ => adopt(&mut entry.value, values, sources),
        }
    }
}
