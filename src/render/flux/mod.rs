//! Flux's Kustomization, after `kustomize/kustomize_generator.go` in fluxcd/pkg.

mod keys;
mod release;
mod source_ignore;
mod substitute;

use std::path::{Path, PathBuf};

pub use self::release::release;
use self::source_ignore::SourceIgnore;
use self::substitute::Variables;
use super::index::Lookup;
use super::kustomize::{self, Source, Tools};
use super::{Document, ParseCache, Rendered, secrets};
use crate::model::{AssumptionKind, Cause, Origin, Skipped, paths};
use crate::syntax::{Entry, Tree};

/// A Flux field, and the kustomization field that it goes into.
const SETTINGS: [(&str, &str); 8] = [
    ("components", "components"),
    ("ignoreMissingComponents", "ignoreMissingComponents"),
    ("patches", "patches"),
    ("patchesStrategicMerge", "patchesStrategicMerge"),
    ("patchesJson6902", "patchesJson6902"),
    ("targetNamespace", "namespace"),
    ("namePrefix", "namePrefix"),
    ("nameSuffix", "nameSuffix"),
];

/// The references to the ConfigMaps and Secrets that a Kustomization takes variables from.
pub fn variable_sources(document: &Document) -> &[Tree] {
    document.root.items_at("spec.postBuild.substituteFrom")
}

fn written_path(document: &Document) -> &str {
    match document.root.at("spec.path") {
        Some(path) => path.as_str().unwrap_or_default(),
        None => ".",
    }
}

/// Whether the source is the one that `flux bootstrap` creates for the repository that holds the Flux objects.
fn has_bootstrap_source(document: &Document) -> bool {
    document.root.str_at("spec.sourceRef.name") == Some("flux-system")
}

/// The folder that a Kustomization deploys, if it is in this repository.
pub fn folder(cache: &ParseCache, document: &Document) -> Option<PathBuf> {
    let path = written_path(document);
    // Every repository has a root, so the path `.` cannot show that the source is this repository.
    if path_clean::clean(path) == Path::new(".") && !has_bootstrap_source(document) {
        return None;
    }
    cache.locate(path, document.root.span.path())
}

pub fn kustomization(tools: Tools, lookup: Lookup, document: &Document) -> Rendered {
    let Some(spec) = document.root.get("spec") else {
        return Rendered::default();
    };
    let Some(folder) = folder(tools.cache, document) else {
        let span = &spec.get("path").unwrap_or(spec).span;
        return Rendered::skipping(Cause::MissingSource(written_path(document).into()).at(span));
    };
    let (source, ignored) = match kustomize::kustomization_in(tools.cache, &folder) {
        Some(kustomization) => (Source::Kustomization(kustomization), Vec::new()),
        None => {
            let root = tools
                .cache
                .top_for(written_path(document), spec.span.path())
                .unwrap_or_default();
            let repository = spec
                .get("sourceRef")
                .and_then(|reference| lookup.find(reference));
            let rules = SourceIgnore::new(tools.cache.files, &root, repository);
            let (ignored, deployed) = kustomize::manifests(tools.cache, &folder)
                .into_iter()
                .partition(|path| rules.excludes(path));
            (Source::Files(deployed), ignored)
        }
    };
    let mut origin = origin(document, spec, &folder, &source);
    let settings = kustomize_settings(spec);
    let mut build =
        kustomize::build_source(tools.with_origin(&origin), &folder, &source, &settings);
    if let Some(post_build) = spec.get("postBuild")
        && let Some(variables) = Variables::of(post_build, lookup)
    {
        for resource in &mut build.resources {
            variables.substitute(&mut resource.root);
        }
        let mut objects = build.resources.iter().map(|resource| &resource.root);
        if objects.any(substitute::has_variable_in_tolerations) {
            let sources = post_build.items_at("substituteFrom").iter();
            let digests = sources.filter_map(|source| secrets::digest_of_object(lookup, source));
            origin.secret_digests.extend(digests);
        }
    }
    let unfollowed = keys::unfollowed_in_kustomization(&document.root);
    if let Some(why) = document.unfollowed_above().or(unfollowed) {
        build.give_up(None, &why);
    }
    let mut rendered = build.into_rendered(origin, None);

    // An ignored kustomization takes the files that it lists with it, and only building it tells which they are.
    let no_settings = Tree::map(Vec::new(), &spec.span);
    for path in ignored {
        let build =
            kustomize::build_source(tools, &folder, &Source::Files(vec![path]), &no_settings);
        for file in &build.used {
            rendered
                .left_out
                .push(Skipped::new(file, Cause::NotDeployed("Flux")));
        }
    }
    rendered
}

/// The fields that Flux writes into the folder's kustomization.
fn kustomize_settings(spec: &Tree) -> Tree {
    let mut fields = Vec::new();
    for (flux_field, kustomize_field) in SETTINGS {
        if let Some(value) = spec.get(flux_field) {
            fields.push(Entry::new(kustomize_field, value.clone()));
        }
    }
    if let Some(labels) = spec.at("commonMetadata.labels") {
        let group = Tree::map(vec![Entry::new("pairs", labels.clone())], &labels.span);
        fields.push(Entry::new("labels", Tree::list(vec![group], &labels.span)));
    }
    Tree::map(fields, &spec.span)
}

fn origin(document: &Document, spec: &Tree, folder: &Path, source: &Source) -> Origin {
    let build_name = format!(
        "{}, through Flux {}",
        paths::display(folder),
        document.object()
    );
    let mut origin = document.origin_of_deployed(&source.home(folder), Some(build_name));
    origin.destination = release::destination(spec).or(origin.destination);
    // An OCI artifact or a bucket is only assumed to hold this repository's files.
    if let Some(kind) = spec.str_at("sourceRef.kind")
        && kind != "GitRepository"
        && !has_bootstrap_source(document)
    {
        let reference = spec.get("sourceRef").unwrap_or(spec);
        origin
            .assumptions
            .push(AssumptionKind::FluxArtifact.at(&reference.span));
    }
    origin
}

#[cfg(test)]
mod tests;
