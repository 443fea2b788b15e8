//! A chart together with the values it is installed with.

pub mod known;
pub mod reference;
mod set_flag;
pub mod values;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use self::known::KnownChart;
use self::reference::ChartRef;
use self::values::{merge, merge_all};
use crate::model::{AssumptionKind, Cause, Object, Origin, Span, Str};
use crate::render::document::SourceRank;
use crate::render::{Document, Doubt, ParseCache, Shape, mentions_scheduling};
use crate::syntax::{Entry, Step, Tree, yaml};

#[derive(Clone, Debug)]
pub struct Release {
    /// The object that installs the release, such as a HelmRelease.
    pub object: Arc<Object>,
    /// Where that object is named.
    pub span: Span,
    pub origin: Arc<Origin>,
    pub name: Str,
    pub namespace: Option<Str>,
    /// `None` where the repository does not say which chart it is.
    pub chart: Option<ChartRef>,
    /// The sets of values. Later layers override earlier ones.
    pub layers: Vec<Tree>,
    /// The values files among the layers.
    pub files: Vec<PathBuf>,
    pub doubt: Option<Doubt>,
    /// The chart's `values.yaml` counts only if it is among the files, as with Flux's `valuesFiles`.
    pub replaces_defaults: bool,
    /// The settings of kustomizations that are applied to helm's output, in order.
    pub post_renderers: Vec<Tree>,
    /// The actions that run no hooks, as a hook names them: `install`, `upgrade`, `rollback` or `delete`.
    pub without_hooks: Vec<&'static str>,
    /// The Kubernetes version that the release names. Without one, the chart is rendered for the cluster's.
    pub kube_version: Option<Str>,
    /// The APIs that the release tells the chart of, as `helm template --api-versions` takes them.
    pub api_versions: Vec<Str>,
    /// Whether the hooks go through the post-renderers too.
    pub post_renders_hooks: bool,
    /// Set where the release is one of several sources of an Argo CD Application.
    pub source: Option<SourceRank>,
    /// Values files inside the chart, each with the number of layers below it.
    chart_files: Vec<(usize, Str)>,
    /// The `--set` values, which go over all the layers.
    set_values: Vec<(Vec<Step>, Tree)>,
}

impl Release {
    pub fn new(object: Arc<Object>, span: Span, origin: &Arc<Origin>) -> Self {
        Self {
            name: object.name.clone(),
            namespace: object.namespace.clone(),
            object,
            span,
            origin: Arc::clone(origin),
            chart: None,
            layers: Vec::new(),
            files: Vec::new(),
            doubt: None,
            replaces_defaults: false,
            post_renderers: Vec::new(),
            without_hooks: Vec::new(),
            kube_version: None,
            api_versions: Vec::new(),
            post_renders_hooks: true,
            source: None,
            chart_files: Vec::new(),
            set_values: Vec::new(),
        }
    }

    /// A release that takes its name, namespace and origin from the object that installs it.
    pub fn installed_by(document: &Document) -> Self {
        Self::new(
            Arc::new(document.object()),
            document.name_span(),
            &document.origin,
        )
    }

    /// Adds a values file. `path` is `None` for a file that is not in the repository.
    pub fn add_file(&mut self, cache: &ParseCache, path: Option<PathBuf>) {
        if let Some(path) = path
            && let Ok(values) = cache.first(&path)
        {
            self.layers.extend(values);
            self.files.push(path);
        } else {
            self.hide_values(&self.span.clone());
        }
    }

    pub fn folder(&self) -> Option<&Path> {
        self.chart.as_ref()?.folder()
    }

    /// Adds a values file by its path inside the chart, which may not have been pulled yet.
    pub fn add_chart_file(&mut self, path: &str) {
        self.chart_files.push((self.layers.len(), path.into()));
    }

    /// Makes layers of the files inside the chart. `read` gives `None` for one that cannot be read.
    pub fn read_chart_files(&mut self, read: impl Fn(&str) -> Option<Option<Tree>>) {
        // Going backwards keeps the positions of the earlier files valid.
        while let Some((position, name)) = self.chart_files.pop() {
            match read(&name) {
                Some(Some(values)) => self.layers.insert(position, values),
                Some(None) => {}
                None => self.hide_values(&self.span.clone()),
            }
        }
    }

    /// Notes that `source` may give values that cannot be read. A graver doubt stays.
    pub fn hide_values(&mut self, source: &Span) {
        self.doubt
            .get_or_insert_with(|| Doubt::HiddenValues(source.clone()));
    }

    pub fn note_secret(&mut self, digest: Option<u64>) {
        if let Some(digest) = digest {
            Arc::make_mut(&mut self.origin).secret_digests.push(digest);
        }
    }

    /// Takes `kubeVersion` and `apiVersions`, which helmfile, Argo CD and Kustomize all spell alike, if they are set.
    pub fn set_capabilities(&mut self, settings: &Tree) {
        if let Some(version) = settings.get("kubeVersion")
            && !version.is_empty()
            && !version.is_unknown()
        {
            // As a number, `1.30` would lose its last digit.
            self.kube_version = Some(version.as_str().unwrap_or(version.span.text()).into());
        }
        let listed = settings.items_at("apiVersions");
        if !listed.is_empty() {
            let known = listed.iter().filter_map(|api| api.known_at(""));
            self.api_versions = known.map(Str::from).collect();
        }
    }

    /// Adds values that were written in place.
    pub fn add_layer(&mut self, layer: &Tree) {
        if layer.is_partial() {
            self.hide_values(&layer.span);
        }
        self.layers.push(layer.clone());
    }

    /// Adds values that were written as YAML inside a string.
    pub fn add_text(&mut self, text: &Tree) {
        let mut parsed = yaml::parse_string(text);
        let starts_with_tag = text.as_str().is_none_or(yaml::starts_with_tag);
        if starts_with_tag {
            self.hide_values(&text.span);
        }
        for layer in &mut parsed.documents {
            if (starts_with_tag || layer.branching) && text.as_str().is_some_and(yaml::has_branches)
            {
                values::forget_scheduling_fields(&mut layer.root);
            }
        }
        self.add_parsed(parsed);
    }

    /// Adds each document as a layer.
    pub fn add_parsed(&mut self, parsed: yaml::Parsed) {
        let are_plain_maps = parsed
            .documents
            .iter()
            .all(|layer| !layer.branching && layer.root.is_map());
        if !parsed.broken.is_empty() || !are_plain_maps {
            self.hide_values(&self.span.clone());
        }
        self.layers.extend(parsed.into_roots());
    }

    /// Adds a `{name, value}` pair, which is read as `helm --set` or `--set-string` would.
    pub fn set(&mut self, pair: &Tree, as_string: bool) {
        let (Some(name), Some(value)) = (pair.known_at("name"), pair.get("value")) else {
            self.hide_values(&pair.span);
            return;
        };
        self.set_values
            .push((set_flag::path(name), set_flag::value(value, as_string)));
    }

    /// As [`Self::set`], for a name and a value that are written apart. `span` is blamed if the name is unknown.
    pub fn set_named(&mut self, name: Tree, value: Tree, span: &Span, as_string: bool) {
        let pair = vec![Entry::new("name", name), Entry::new("value", value)];
        self.set(&Tree::map(pair, span), as_string);
    }

    /// The values that are given, over `defaults` if there are any. Null stays, since Helm takes it as a removal.
    pub fn values(&self, defaults: Option<&Tree>) -> Tree {
        let layers = self.layers.iter().filter(|layer| layer.is_map()).cloned();
        let mut given = merge_all(layers).unwrap_or(Tree::map(Vec::new(), &self.span));
        for (path, value) in &self.set_values {
            given.set(path, value.clone());
        }
        match defaults {
            Some(defaults) => merge(defaults, &given),
            None => given,
        }
    }

    /// Whether the release creates an object. It does not create a hook whose every event is switched off.
    pub fn creates(&self, object: &Tree) -> bool {
        match hook_events(object) {
            Some(events) => events
                .split(',')
                .any(|event| self.runs_hooks_on(event.trim())),
            None => true,
        }
    }

    pub fn post_renders(&self, object: &Tree) -> bool {
        self.post_renders_hooks || hook_events(object).is_none()
    }

    fn runs_hooks_on(&self, event: &str) -> bool {
        !self
            .without_hooks
            .iter()
            .any(|action| event.ends_with(action))
    }

    /// A document of values, to be checked in place of the pods that the chart would make of them.
    pub fn as_document(&self, values: Tree, charts: Vec<KnownChart>) -> Document {
        let object = Object {
            namespace: self.namespace.clone(),
            ..Object::clone(&self.object)
        };
        let named_at = if object.kind == Object::VALUES {
            values.span.clone()
        } else {
            self.span.clone()
        };
        let mut origin = self
            .origin
            .assuming(AssumptionKind::ChartValues.at(&named_at));
        origin.release = Some(self.name.clone());
        Document {
            shape: Shape::Values(Arc::new(object), named_at, charts),
            doubt: self.doubt_about_values(),
            ..Document::new(values, &Arc::new(origin))
        }
    }

    /// Why the values alone may not tell how the release's pods are scheduled.
    fn doubt_about_values(&self) -> Option<Doubt> {
        for post_renderer in &self.post_renderers {
            if mentions_scheduling(&post_renderer.to_json("").to_string()) {
                return Some(Doubt::Unknown(Cause::PostRenderer.at(&post_renderer.span)));
            }
        }
        match &self.doubt {
            // A values file gets the same warnings whether or not a release adds unknown values to it.
            Some(Doubt::HiddenValues(_)) if !self.files.is_empty() => None,
            other => other.clone(),
        }
    }
}

fn hook_events(object: &Tree) -> Option<&str> {
    object
        .at("metadata.annotations")?
        .get("helm.sh/hook")?
        .as_str()
}
