//! The sources of one Application.

use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHasher;

use super::patterns::too_long_glob;
use super::{directory, keys, overrides, release};
use crate::model::{Cause, Object, Origin, Skipped, Unknown, paths};
use crate::render::document::SourceRank;
use crate::render::helm::{self, Release};
use crate::render::kustomize::{self, ChartEntry, Source, Tools};
use crate::render::{Document, Doubt, ParseCache, Rendered, merge_patch};
use crate::syntax::{Entry, Tree};

pub struct Application<'a> {
    pub tools: Tools<'a>,
    /// The Application, or the ApplicationSet that generates it.
    pub document: &'a Document,
    pub object: Arc<Object>,
    pub spec: &'a Tree,
    /// What the deployer or the ApplicationSet above it leaves unknown.
    pub unknown: Option<Unknown>,
}

pub fn application(tools: Tools, document: &Document) -> Rendered {
    let Some(spec) = document.root.get("spec") else {
        return Rendered::default();
    };
    if let Some(limit) = too_long_glob(&document.root) {
        return Rendered::skipping(limit);
    }
    Application {
        tools,
        document,
        object: Arc::new(document.object()),
        spec,
        unknown: document.unfollowed_above(),
    }
    .deploy()
}

/// The folders of this repository that an Application names.
pub fn folders(cache: &ParseCache, root: &Tree) -> Vec<PathBuf> {
    let Some(spec) = root.get("spec") else {
        return Vec::new();
    };
    sources(spec)
        .iter()
        .filter_map(|source| source_folder(cache, source, root.span.path()))
        .collect()
}

/// A hydrator renders its `drySource` into another branch, which is then applied as it stands.
fn sources(spec: &Tree) -> &[Tree] {
    spec.at("sourceHydrator.drySource")
        .or(spec.get("sources").filter(|sources| !sources.is_empty()))
        .or(spec.get("source"))
        .map_or(&[], Tree::one_or_many)
}

/// The folder that a source names, if it is in this repository.
fn source_folder(cache: &ParseCache, source: &Tree, referrer: &Path) -> Option<PathBuf> {
    let path = source.known_at("path")?;
    // Every repository has a root, so the path `.` cannot show that the source is this repository.
    if path_clean::clean(path) == Path::new(".") || source.get("chart").is_some() {
        return None;
    }
    cache.locate(path, referrer)
}

impl Application<'_> {
    pub fn deploy(&self) -> Rendered {
        let mut rendered = Rendered::default();
        let sources = sources(self.spec);
        let application = self.identity();
        for (position, source) in sources.iter().enumerate() {
            let mut deployed = self.deploy_source(source);
            if sources.len() > 1 {
                let rank = SourceRank {
                    application,
                    position,
                };
                overrides::mark(&mut deployed, rank);
            }
            rendered.absorb(deployed);
        }
        rendered.documents.extend(self.managed_namespace());
        rendered
    }

    fn identity(&self) -> u64 {
        let mut state = FxHasher::default();
        (&self.object, &self.document.origin).hash(&mut state);
        self.spec.hash_data(&mut state);
        state.finish()
    }

    /// The namespace that Argo CD creates, whose labels and annotations may give its pods a selector or tolerations.
    fn managed_namespace(&self) -> Option<Document> {
        let metadata = self.spec.at("syncPolicy.managedNamespaceMetadata")?;
        let options = self.spec.items_at("syncPolicy.syncOptions");
        options
            .iter()
            .find(|option| option.as_str() == Some("CreateNamespace=true"))?;
        let name = self.spec.at("destination.namespace")?;
        let span = &metadata.span;
        let fields = vec![
            Entry::new("apiVersion", Tree::string("v1", span)),
            Entry::new("kind", Tree::string("Namespace", span)),
            Entry::new("metadata", metadata.clone()),
        ];
        let mut root = Tree::map(fields, span);
        root.set_at("metadata.name", name.clone());
        let origin = self.origin(&self.document.origin.home, None);
        Some(Document::new(root, &Arc::new(origin)))
    }

    /// Why a source may deploy something else than its files show.
    fn unknown_in(&self, source: &Tree) -> Option<Unknown> {
        match source.get("plugin") {
            Some(plugin) => Some(Cause::Plugin.at(&plugin.span)),
            None => self
                .unknown
                .clone()
                .or_else(|| keys::unfollowed(self.spec, source)),
        }
    }

    fn deploy_source(&self, source: &Tree) -> Rendered {
        let folder = source_folder(self.tools.cache, source, self.document.root.span.path());
        let mut source = source.clone();
        let override_files = match &folder {
            Some(folder) => self.apply_overrides(&mut source, folder),
            None => Vec::new(),
        };
        let mut rendered = match folder {
            Some(chart) if self.is_helm_source(&source, &chart) => {
                self.deploy_chart(&source, Some(&chart))
            }
            _ if source.get("helm").is_some() || source.get("chart").is_some() => {
                self.deploy_chart(&source, None)
            }
            Some(folder) => self.deploy_folder(&source, &folder),
            None => missing_source(&source),
        };
        rendered.used.extend(override_files);
        rendered
    }

    /// Merges the folder's `.argocd-source` files into the source, and returns their paths.
    fn apply_overrides(&self, source: &mut Tree, folder: &Path) -> Vec<PathBuf> {
        let mut files = Vec::new();
        for name in [
            ".argocd-source.yaml",
            &format!(".argocd-source-{}.yaml", self.object.name),
        ] {
            let path = paths::join(folder, name);
            if let Ok(Some(overrides)) = self.tools.cache.first(&path) {
                *source = merge_patch(source, &overrides);
                files.push(path);
            }
        }
        files
    }

    /// In a folder with both a chart and a kustomization, the kustomization wins unless the source has `helm`.
    fn is_helm_source(&self, source: &Tree, folder: &Path) -> bool {
        let cache = self.tools.cache;
        helm::is_chart(cache.files, folder)
            && source.get("kustomize").is_none()
            && (source.get("helm").is_some()
                || kustomize::kustomization_in(cache, folder).is_none())
    }

    fn origin(&self, home: &Path, build: Option<String>) -> Origin {
        let mut origin = self.document.origin_of_deployed(home, build);
        let name = self.spec.str_at("destination.name");
        let destination = name
            .filter(|name| !name.is_empty())
            .or(self.spec.str_at("destination.server"));
        if let Some(cluster) = destination
            && cluster != "in-cluster"
            && !cluster.contains("kubernetes.default")
        {
            origin.destination = Some(cluster.into());
        }
        origin
    }

    /// `chart` is the chart's folder, if it is in the repository.
    fn deploy_chart(&self, source: &Tree, chart: Option<&Path>) -> Rendered {
        let document = self.document;
        let mut release = Release::new(
            Arc::clone(&self.object),
            document.name_span(),
            &document.origin,
        );
        release.namespace = self.spec.known_at("destination.namespace").map(Into::into);
        release::configure(&mut release, self.tools.cache, source, chart);
        let home = release.files.last().unwrap_or(&document.origin.home);
        release.origin = Arc::new(Origin {
            secret_digests: release.origin.secret_digests.clone(),
            ..self.origin(home, None)
        });
        release.doubt = document.doubt.clone().or(release.doubt);
        if let Some(why) = self.unknown_in(source) {
            release.doubt = Some(Doubt::Unknown(why));
        }
        Rendered {
            releases: vec![release],
            ..Rendered::default()
        }
    }

    fn deploy_folder(&self, source: &Tree, folder: &Path) -> Rendered {
        let cache = self.tools.cache;
        let has_patterns =
            source.at("directory.include").is_some() || source.at("directory.exclude").is_some();
        let (contents, excluded) = match kustomize::kustomization_in(cache, folder) {
            Some(kustomization) if !has_patterns => {
                (Source::Kustomization(kustomization), Vec::new())
            }
            _ => {
                let listing = directory::list(cache, source, folder);
                (Source::Files(listing.deployed), listing.excluded)
            }
        };
        let build_name = format!(
            "{}, through Argo CD {}",
            paths::display(folder),
            self.object
        );
        let origin = self.origin(&contents.home(folder), Some(build_name));
        let settings = kustomize_settings(source);
        let tools = Tools {
            cache,
            origin: Some(&origin),
            inflate: &|entry| self.inflate(entry, &settings),
        };
        let mut build = kustomize::build_source(tools, folder, &contents, &settings);
        if let Some(why) = self.unknown_in(source) {
            build.give_up(None, &why);
        }

        let mut rendered = build.into_rendered(origin, self.spec.known_at("destination.namespace"));
        for path in &excluded {
            rendered
                .left_out
                .push(Skipped::new(path, Cause::NotDeployed("Argo CD")));
        }
        rendered
    }

    /// Renders an entry of `helmCharts`, for the version and the APIs that the source names.
    fn inflate(&self, entry: ChartEntry, settings: &Tree) -> Rendered {
        let mut chart = entry.chart.clone();
        for field in ["kubeVersion", "apiVersions"] {
            if let Some(value) = settings.get(field) {
                chart.set_at(field, value.clone());
            }
        }
        (self.tools.inflate)(ChartEntry {
            chart: &chart,
            ..entry
        })
    }
}

fn missing_source(source: &Tree) -> Rendered {
    // A source with no path only lends its files to other sources.
    let Some(path) = source.get("path") else {
        return Rendered::default();
    };
    let cause = if path.is_unknown() {
        Cause::Template
    } else {
        Cause::MissingSource(path.scalar().unwrap_or_default())
    };
    Rendered::skipping(cause.at(&path.span))
}

/// The fields that Argo CD writes into the folder's kustomization. All but the labels have the same shape there.
fn kustomize_settings(source: &Tree) -> Tree {
    let Some(mut settings) = source.get("kustomize").cloned() else {
        return Tree::map(Vec::new(), &source.span);
    };
    if settings.is_true_at("labelWithoutSelector")
        && let Some(map) = settings.map_mut()
        && let Some(labels) = map.remove("commonLabels")
    {
        let span = labels.span.clone();
        let mut fields = vec![Entry::new("pairs", labels)];
        if let Some(flag) = settings.get("labelIncludeTemplates") {
            fields.push(Entry::new("includeTemplates", flag.clone()));
        }
        settings.set_at("labels", Tree::list(vec![Tree::map(fields, &span)], &span));
    }
    settings
}
