//! The chart and the values of a Helm source.

use std::path::{Path, PathBuf};

use crate::model::{Str, names, paths};
use crate::render::helm::{ChartRef, Release};
use crate::render::locate::split_at_wildcard;
use crate::render::secrets;
use crate::render::{Doubt, ParseCache};
use crate::syntax::Tree;

/// The variables of Argo CD's build environment whose values the repository gives.
struct BuildEnvironment {
    application: Str,
    namespace: Option<Str>,
}

impl BuildEnvironment {
    fn expand(&self, text: &str) -> String {
        let mut text = text.to_owned();
        // The longer name goes first, since it starts with the shorter one.
        if let Some(namespace) = &self.namespace {
            text = replace_variable(&text, "ARGOCD_APP_NAMESPACE", namespace);
        }
        replace_variable(&text, "ARGOCD_APP_NAME", &self.application)
    }
}

fn replace_variable(text: &str, name: &str, value: &str) -> String {
    text.replace(&format!("${{{name}}}"), value)
        .replace(&format!("${name}"), value)
}

/// Applies a source's `helm` settings to a release. `chart` is the chart's folder, if it is in the repository.
pub fn configure(release: &mut Release, cache: &ParseCache, source: &Tree, chart: Option<&Path>) {
    let environment = BuildEnvironment {
        application: release.name.clone(),
        namespace: release.namespace.clone(),
    };
    if let Some(name) = source.known_at("helm.releaseName") {
        release.name = name.into();
    }
    if let Some(namespace) = source.known_at("helm.namespace") {
        release.namespace = Some(namespace.into());
    }
    release.chart = match chart {
        Some(folder) => Some(ChartRef::Path(folder.into())),
        None => remote_chart(source),
    };
    if let Some(settings) = source.get("helm") {
        release.set_capabilities(settings);
    }
    for field in ["helm.valueFiles", "helm.parameters", "helm.fileParameters"] {
        if let Some(list) = source.at(field)
            && list.is_partial()
        {
            release.hide_values(&list.span);
        }
    }

    for path in source
        .items_at("helm.valueFiles")
        .iter()
        .filter_map(Tree::as_str)
    {
        add_value_file(release, cache, source, &environment.expand(path));
    }
    if let Some(values) = source.at("helm.valuesObject") {
        release.add_layer(values);
    } else if let Some(text) = source.at("helm.values") {
        release.add_text(text);
    }
    for parameter in source.items_at("helm.parameters") {
        let mut expanded = parameter.clone();
        if let Some(value) = parameter.get("value")
            && let Some(text) = value.as_str()
        {
            expanded.set_at("value", Tree::string(environment.expand(text), &value.span));
        }
        release.set(&expanded, parameter.is_true_at("forceString"));
    }
    for parameter in source.items_at("helm.fileParameters") {
        add_file_parameter(release, cache, parameter);
    }
}

/// Adds an item of `valueFiles`. A path is relative to the chart, unless it starts with `/` or with the `$name` of
/// another source, which both stand for the root of a repository.
fn add_value_file(release: &mut Release, cache: &ParseCache, source: &Tree, written: &str) {
    if let Some((_, address)) = written.split_once("://") {
        // A plugin may decrypt a file of the repository, as helm-secrets does for `secrets://FILE` and
        // `secrets+age-import://KEY?FILE` (jkroepke/helm-secrets).
        let path = address.rsplit('?').next().unwrap_or(address);
        for file in value_files(release, cache, path).unwrap_or_default() {
            release.note_secret(secrets::digest_of_file(cache, &file));
        }
        return release.add_file(cache, None);
    }
    if names::has_placeholder(written.strip_prefix('$').unwrap_or(written)) {
        return release.add_file(cache, None);
    }
    if release.folder().is_none() && from_root(written).is_none() {
        return release.add_chart_file(written);
    }
    match value_files(release, cache, written) {
        Some(files) if !files.is_empty() || source.is_true_at("helm.ignoreMissingValueFiles") => {
            for file in files {
                release.add_file(cache, Some(file));
            }
        }
        _ => release.add_file(cache, None),
    }
}

/// The rest of a path that starts at the top of a repository, as `/a.yaml` and `$values/a.yaml` do.
fn from_root(written: &str) -> Option<&str> {
    let (first, rest) = written.split_once('/')?;
    (first.is_empty() || first.starts_with('$')).then_some(rest)
}

/// `None` if the files are not in this repository.
fn value_files(release: &Release, cache: &ParseCache, written: &str) -> Option<Vec<PathBuf>> {
    match from_root(written) {
        Some(pattern) => glob_from_root(cache, pattern, release.span.path()),
        None => Some(cache.glob(release.folder()?, written)),
    }
}

/// Returns `None` if not even the first folder of the pattern exists, since it is then in another repository.
fn glob_from_root(cache: &ParseCache, pattern: &str, referrer: &Path) -> Option<Vec<PathBuf>> {
    let (literal, _) = split_at_wildcard(pattern);
    let first_folder = literal.split('/').next().unwrap_or_default();
    let root = cache
        .top_for(&literal, referrer)
        .or_else(|| cache.top_for(first_folder, referrer))?;
    Some(cache.glob(&root, pattern))
}

/// Sets a value to the content of a file in the chart, as `helm --set-file` does.
fn add_file_parameter(release: &mut Release, cache: &ParseCache, parameter: &Tree) {
    let Some(name) = parameter.get("name") else {
        release.doubt = Some(Doubt::HiddenValues(parameter.span.clone()));
        return;
    };
    let value = if let Some(chart) = release.folder()
        && let Some(path) = parameter.known_at("path")
        && let Ok(file) = cache.text(&paths::join(chart, path))
    {
        Tree::string(&file.text, &name.span)
    } else {
        Tree::unknown(&name.span)
    };
    release.set_named(name.clone(), value, &name.span, true);
}

/// Argo CD names a Helm registry without a scheme, and any other OCI artifact with one.
fn remote_chart(source: &Tree) -> Option<ChartRef> {
    let url = source.str_at("repoURL")?;
    let version = source.get("targetRevision").and_then(Tree::scalar);
    if url.starts_with("oci://") {
        return Some(ChartRef::remote(url, "", version.as_deref()));
    }
    let name = source.str_at("chart")?;
    let url = if url.contains("://") {
        url.to_owned()
    } else {
        format!("oci://{url}")
    };
    Some(ChartRef::remote(&url, name, version.as_deref()))
}
