//! Finds scheduling values that the chart never reads.

use itertools::Itertools;

use super::trace::{Chart, VALUE_REFERENCE, scheduling_values};
use crate::model::{Defect, Fault, paths};
use crate::render::{Document, SCHEDULING_FIELDS};
use crate::syntax::{Node, Value};

/// `given` are the release's values and `merged` includes the defaults. `has_effect` renders the chart again with
/// other values, and says whether anything changed.
pub fn find(
    chart: &Chart,
    given: &Node,
    merged: &Node,
    output: &[Document],
    has_effect: impl Fn(&Node) -> bool,
) -> Vec<Defect> {
    let mut defects = Vec::new();
    for (path, entry) in scheduling_values(merged) {
        let Some(field) = SCHEDULING_FIELDS.into_iter().find(|field| *field == entry.key) else { continue };
        let is_plain_path = merged.select(&path).len() == 1;
        if !is_plain_path
            || output.iter().any(|document| holds(&document.root, &entry.value))
            || is_read(chart, merged, &path, field)
        {
            continue;
        }
        let mut without = given.clone();
        without.set_at(&path, Node::new(Value::Null, &entry.key_span));
        if !has_effect(&without) {
            let read_instead = paths_read(chart, field).filter(|other| *other != path).collect();
            let fault = Fault::IgnoredValues { path, chart: paths::display(&chart.folder), read_instead };
            defects.push(Defect::new(fault, entry.key_span.clone()));
        }
    }
    defects
}

fn holds(node: &Node, value: &Node) -> bool {
    node.same_data(value) || node.children().any(|child| holds(child, value))
}

/// Whether the chart may read the path, though not with these values, as for a component that is switched off.
fn is_read(chart: &Chart, merged: &Node, path: &str, field: &str) -> bool {
    let mentions = |text: &str| chart.templates.iter().any(|template| template.text.contains(text));
    let parents = path.match_indices('.').filter_map(|(at, _)| path.get(..at));
    let is_off =
        parents.clone().any(|parent| merged.at(&format!("{parent}.enabled")).and_then(Node::as_bool) == Some(false));
    let is_declared = chart.defaults.as_ref().is_some_and(|defaults| !defaults.select(path).is_empty());
    // What a subchart reads cannot be seen here.
    let names_dependency =
        |top: &str| ["name", "alias"].iter().any(|key| chart.about.text.contains(&format!(" {key}: {top}")));
    let is_subchart = parents.take(1).any(|top| {
        names_dependency(top)
            || chart.templates.iter().any(|t| t.path.starts_with(chart.folder.join("charts").join(top)))
    });
    let is_read_through_variable = is_declared
        && chart.templates.iter().any(|template| {
            let total = template.text.matches(&format!(".{field}")).count();
            total > references(&template.text, field).count()
        });
    is_off || is_subchart || is_read_through_variable || mentions(&format!(".Values.{path}"))
}

fn references<'a>(text: &'a str, field: &'a str) -> impl Iterator<Item = &'a str> {
    let all = VALUE_REFERENCE.captures_iter(text).filter_map(|found| Some(found.get(1)?.as_str()));
    all.filter(move |path| path.rsplit('.').next() == Some(field))
}

fn paths_read<'a>(chart: &'a Chart, field: &'a str) -> impl Iterator<Item = String> {
    let in_templates =
        chart.templates.iter().flat_map(move |template| references(&template.text, field)).map(String::from);
    let mut in_defaults = Vec::new();
    for pattern in ["", "*.", "*.*."] {
        let declared = chart.defaults.iter().flat_map(|defaults| defaults.select(&format!("{pattern}{field}")));
        in_defaults.extend(declared.map(|(path, _)| path));
    }
    let is_mentioned = chart.templates.iter().any(|template| template.text.contains(field));
    in_templates.chain(in_defaults.into_iter().filter(move |_| is_mentioned)).unique()
}
