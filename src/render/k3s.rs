//! HelmChart and HelmChartConfig of k3s and RKE2, after https://docs.k3s.io/add-ons/helm.

use super::helm::{ChartRef, Release};
use super::index::Lookup;
use super::{Document, Doubt, secrets};
use crate::syntax::{Entry, Tree};

pub fn chart(lookup: Lookup, document: &Document) -> Release {
    let root = &document.root;
    let mut release = Release::installed_by(document);
    if let Some(namespace) = root.known_at("spec.targetNamespace") {
        release.namespace = Some(namespace.into());
    }
    release.chart = remote_chart(root);
    add_values(&mut release, lookup, root);
    if let Some(config) = find_with_same_name(lookup, document, "HelmChartConfig") {
        add_values(&mut release, lookup, config);
    }
    for entry in root.entries_at("spec.set") {
        let name = Tree::string(entry.key.clone(), &entry.key_span);
        release.set_named(name, entry.value.clone(), &entry.key_span, false);
    }
    release.doubt = document.doubt.clone().or(release.doubt);
    release
}

fn remote_chart(root: &Tree) -> Option<ChartRef> {
    // `chartContent` is an archive that takes the place of the named chart.
    if root.at("spec.chartContent").is_some() {
        return None;
    }
    let name = root.str_at("spec.chart")?;
    let version = root.at("spec.version").and_then(Tree::scalar);
    let chart = if name.starts_with("oci://") {
        ChartRef::remote(name, "", version.as_deref())
    } else {
        ChartRef::remote(root.str_at("spec.repo")?, name, version.as_deref())
    };
    Some(if root.is_true_at("spec.plainHTTP") {
        chart.with_plain_http()
    } else {
        chart
    })
}

/// A HelmChartConfig with no HelmChart is for a chart that k3s itself installs, with values of its own.
pub fn packaged_chart(lookup: Lookup, document: &Document) -> Option<Release> {
    if find_with_same_name(lookup, document, "HelmChart").is_some() {
        return None;
    }
    let mut release = Release::installed_by(document);
    let hidden_values = Doubt::HiddenValues(document.name_span());
    release.doubt = Some(document.doubt.clone().unwrap_or(hidden_values));
    add_values(&mut release, lookup, &document.root);
    Some(release)
}

fn find_with_same_name<'a>(
    lookup: Lookup<'a>,
    document: &Document,
    kind: &str,
) -> Option<&'a Tree> {
    let name = document.root.at("metadata.name")?;
    let reference = vec![
        Entry::new("kind", Tree::string(kind, &name.span)),
        Entry::new("name", name.clone()),
    ];
    lookup.find(&Tree::map(reference, &name.span))
}

fn add_values(release: &mut Release, lookup: Lookup, object: &Tree) {
    if let Some(text) = object.at("spec.valuesContent") {
        release.add_text(text);
    }
    release.layers.extend(object.at("spec.values").cloned());
    if let Some(references) = object.at("spec.valuesSecrets") {
        release.doubt = Some(Doubt::HiddenValues(references.span.clone()));
        for reference in references.items() {
            let reference = secrets::with_kind(reference, "Secret");
            release.note_secret(secrets::digest_of_object(lookup, &reference));
        }
    }
}
