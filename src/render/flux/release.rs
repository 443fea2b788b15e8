//! Flux's HelmRelease. Its values follow `ChartValuesFromReferences` in fluxcd/pkg.

use std::sync::Arc;

use super::keys;
use crate::model::Str;
use crate::render::helm::{self, ChartRef, Release};
use crate::render::index::{self, Lookup};
use crate::render::secrets;
use crate::render::{Document, Doubt, ParseCache};
use crate::syntax::Tree;

/// The settings that take `disableHooks`, each with the name that Helm's hooks have for the action.
const ACTIONS: [(&str, &str); 4] = [
    ("install", "install"),
    ("upgrade", "upgrade"),
    ("rollback", "rollback"),
    ("uninstall", "delete"),
];

/// The cluster that `kubeConfig` sends an object to.
pub fn destination(spec: &Tree) -> Option<Str> {
    let config = spec.get("kubeConfig")?;
    let name = config
        .str_at("secretRef.name")
        .or(config.str_at("configMapRef.name"))
        .unwrap_or("remote");
    Some(name.trim_end_matches("-kubeconfig").into())
}

pub fn release(cache: &ParseCache, lookup: Lookup, document: &Document) -> Release {
    let mut release = Release::installed_by(document);
    let Some(spec) = document.root.get("spec") else {
        return release;
    };
    if let Some(namespace) = spec.known_at("targetNamespace") {
        release.name = format!("{namespace}-{}", release.name).into();
        release.namespace = Some(namespace.into());
    }
    if let Some(name) = spec.known_at("releaseName") {
        release.name = name.into();
    }
    if let Some(cluster) = destination(spec) {
        Arc::make_mut(&mut release.origin).destination = Some(cluster);
    }
    set_chart(&mut release, cache, lookup, spec);
    for reference in spec.items_at("valuesFrom") {
        add_values_from(&mut release, lookup, reference);
    }
    if let Some(values) = spec.get("values") {
        release.add_layer(values);
    }
    if let Some(setting) = source_of_hidden_values(spec) {
        release.hide_values(&setting.span);
    }
    release.post_renders_hooks = spec.str_at("postRenderStrategy") != Some("nohooks");
    for post_renderer in spec.items_at("postRenderers") {
        release
            .post_renderers
            .extend(post_renderer.get("kustomize").cloned());
    }
    for (setting, action) in ACTIONS {
        if spec.is_true_at(&format!("{setting}.disableHooks")) {
            release.without_hooks.push(action);
        }
    }
    if let Some(why) = keys::unfollowed_in_release(&document.root) {
        release.doubt = Some(Doubt::Unknown(why));
    } else if let Some(outer) = &document.doubt {
        release.doubt = Some(outer.clone());
    }
    release
}

/// A setting that keeps the values of the running release, or takes some from where they cannot be seen.
fn source_of_hidden_values(spec: &Tree) -> Option<&Tree> {
    for (path, harmless) in [("upgrade.preserveValues", false), ("resetValues", true)] {
        if let Some(switch) = spec.at(path)
            && switch.as_bool() != Some(harmless)
        {
            return Some(switch);
        }
    }
    let secrets = spec.get("valueFileSecrets").filter(|list| !list.is_empty());
    secrets.or(spec.get("valuesFrom").filter(|list| list.is_partial()))
}

/// Finds the chart through `chartRef`, or else through `chart`.
fn set_chart(release: &mut Release, cache: &ParseCache, lookup: Lookup, spec: &Tree) {
    if let Some(reference) = spec.get("chartRef")
        && let Some(source) = lookup.find_anywhere(reference)
        && let Some(source_spec) = source.get("spec")
    {
        if source.str_at("kind") == Some("OCIRepository") {
            let version = source_spec
                .at("ref.digest")
                .or(source_spec.at("ref.semver"))
                .or(source_spec.at("ref.tag"));
            release.chart = remote_chart(source_spec, "url", "", version);
        } else {
            apply_helm_chart(release, cache, lookup, source_spec);
        }
    } else if let Some(chart_spec) = spec.at("chart.spec") {
        apply_helm_chart(release, cache, lookup, chart_spec);
    } else if let Some(chart) = spec.get("chart") {
        // The Helm Operator of Flux 1 names the repository in place.
        let name = chart.str_at("name").unwrap_or_default();
        release.chart = remote_chart(chart, "repository", name, chart.get("version"));
    }
}

fn remote_chart(
    source: &Tree,
    url_field: &str,
    name: &str,
    version: Option<&Tree>,
) -> Option<ChartRef> {
    let version = version.and_then(Tree::scalar);
    let chart = ChartRef::remote(source.str_at(url_field)?, name, version.as_deref());
    Some(if source.is_true_at("insecure") {
        chart.with_plain_http()
    } else {
        chart
    })
}

/// Applies the spec of a HelmChart. Its `valuesFiles` take the place of the chart's `values.yaml`.
fn apply_helm_chart(release: &mut Release, cache: &ParseCache, lookup: Lookup, spec: &Tree) {
    if let Some(why) = keys::unfollowed_in_chart(spec) {
        release.doubt = Some(Doubt::Unknown(why));
    }
    let mut values_files = Vec::from_iter(spec.get("valuesFile").filter(|path| !path.is_empty()));
    values_files.extend(spec.items_at("valuesFiles"));
    release.replaces_defaults = !values_files.is_empty();
    if spec.str_at("sourceRef.kind") == Some("HelmRepository") {
        release.chart = chart_in_helm_repository(lookup, spec);
        for path in values_files.into_iter().filter_map(Tree::as_str) {
            release.add_chart_file(path);
        }
    } else if let Some(path) = spec.known_at("chart")
        && let Some(folder) = cache.locate(path, spec.span.path())
        && helm::is_chart(cache.files, &folder)
    {
        release.chart = Some(ChartRef::Path(folder));
        for item in values_files {
            let file = item
                .as_str()
                .and_then(|path| cache.locate(path, spec.span.path()));
            if file.is_some() || !spec.is_true_at("ignoreMissingValuesFiles") {
                release.add_file(cache, file);
            }
        }
    }
}

fn chart_in_helm_repository(lookup: Lookup, spec: &Tree) -> Option<ChartRef> {
    let repository = lookup.find_anywhere(spec.get("sourceRef")?)?.get("spec")?;
    remote_chart(
        repository,
        "url",
        spec.known_at("chart")?,
        spec.get("version"),
    )
}

/// Adds an item of `valuesFrom`, which refers to a key of a ConfigMap or a Secret.
fn add_values_from(release: &mut Release, lookup: Lookup, reference: &Tree) {
    let key = reference.str_at("valuesKey").unwrap_or("values.yaml");
    let mut text = None;
    if let Some(object) = lookup.find(reference) {
        match index::data(object, key) {
            Some(value) if value.scalar().is_some() => text = Some(value),
            None if reference.is_true_at("optional") => return,
            _ => {}
        }
    }
    if text.is_none() {
        release.note_secret(secrets::digest_of_object(lookup, reference));
    }
    if let Some(target_path) = reference.get("targetPath") {
        // Such a value overrides all others. If it cannot be read, only its own path is unknown.
        let value = text.unwrap_or(Tree::unknown(&reference.span));
        let is_literal = reference.is_true_at("literal");
        let (value, as_string) = match unquoted(&value) {
            Some(string) if !is_literal => (string, true),
            _ => (value, is_literal),
        };
        release.set_named(target_path.clone(), value, &reference.span, as_string);
    } else if let Some(text) = text {
        // A `configMapGenerator` makes a key out of a whole file, which is then a values file of the release.
        if text.span.range().len() == text.span.file.text.len() {
            release.files.push(text.span.path().to_owned());
        }
        release.add_text(&text);
    } else {
        release.hide_values(&reference.span);
    }
}

/// Mirrors `ReplacePathValue`, which takes the quotes off a quoted value and sets it as a string.
fn unquoted(value: &Tree) -> Option<Tree> {
    const QUOTES: [char; 2] = ['"', '\''];
    let text = value.as_str()?;
    QUOTES
        .iter()
        .find(|quote| text.starts_with(**quote) && text.ends_with(**quote))?;
    Some(Tree::string(text.trim_matches(QUOTES), &value.span))
}
