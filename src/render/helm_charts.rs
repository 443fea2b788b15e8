//! An entry of Kustomize's `helmCharts`, after `api/types/helmchartargs.go` in kubernetes-sigs/kustomize.

use std::path::Path;
use std::sync::Arc;

use super::ParseCache;
use super::helm::{self, ChartRef, Release};
use super::kustomize::ChartEntry;
use crate::model::{Object, Origin, paths};
use crate::syntax::Tree;

pub fn release(cache: &ParseCache, entry: &ChartEntry) -> Release {
    let chart = entry.chart;
    let name = chart
        .get("releaseName")
        .or(chart.get("name"))
        .unwrap_or(chart);
    let namespace = chart
        .str_at("namespace")
        .or(entry.settings.str_at("namespace"));
    let object = Object {
        kind: Object::RELEASE.into(),
        namespace: namespace.map(Into::into),
        name: name.scalar().unwrap_or_default(),
    };
    // The build adds its assumptions to each document later.
    let origin = Origin {
        assumptions: Vec::new(),
        ..entry.origin.cloned().unwrap_or_default()
    };
    let mut release = Release::new(Arc::new(object), name.span.clone(), &Arc::new(origin));
    release.chart = find_chart(cache, entry);
    release.set_capabilities(chart);
    if chart.is_true_at("skipHooks") {
        release.without_hooks = vec!["install", "upgrade", "rollback", "delete"];
    }

    // `valuesMerge` says whether the inline values go under those of `valuesFile`, over them, or in their place.
    let inline = chart.get("valuesInline");
    let strategy = chart.str_at("valuesMerge");
    if strategy == Some("merge") {
        release.layers.extend(inline.cloned());
    }
    let is_file_replaced = inline.is_some() && strategy == Some("replace");
    if !is_file_replaced && let Some(file) = chart.get("valuesFile") {
        add_values_file(&mut release, cache, entry.folder, file);
    }
    if strategy != Some("merge") {
        release.layers.extend(inline.cloned());
    }
    for file in chart.items_at("additionalValuesFiles") {
        add_values_file(&mut release, cache, entry.folder, file);
    }
    release
}

/// Kustomize uses a chart that is already in `chartHome`, and pulls it from `repo` otherwise.
fn find_chart(cache: &ParseCache, entry: &ChartEntry) -> Option<ChartRef> {
    let name = entry.chart.str_at("name").unwrap_or_default();
    let version = entry.chart.get("version").and_then(Tree::scalar);
    let chart_home = entry
        .settings
        .str_at("helmGlobals.chartHome")
        .unwrap_or("charts");
    let chart_home = paths::join(entry.folder, chart_home);
    let mut folders = Vec::new();
    if let Some(version) = &version {
        folders.push(paths::join(&chart_home, format!("{name}-{version}/{name}")));
    }
    folders.push(paths::join(&chart_home, name));
    for folder in folders {
        if helm::is_chart(cache.files, &folder) {
            return Some(ChartRef::Path(folder));
        }
    }
    Some(ChartRef::remote(
        entry.chart.str_at("repo")?,
        name,
        version.as_deref(),
    ))
}

fn add_values_file(release: &mut Release, cache: &ParseCache, folder: &Path, path: &Tree) {
    release.add_file(cache, path.as_str().map(|path| paths::join(folder, path)));
}
