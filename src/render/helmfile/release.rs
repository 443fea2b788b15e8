//! The chart, values and patches of one helmfile release.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::environment::items_or_unknown;
use super::keys::KEYS;
use super::spec::Spec;
use super::state::State;
use super::template::{Layer, Scope, requires_files};
use crate::model::{Cause, Object, Origin, Span, Unknown, paths, pattern};
use crate::render::Doubt;
use crate::render::helm::{ChartRef, Release};
use crate::render::release::values::forget_scheduling_fields;
use crate::syntax::{Entry, Tree, gotmpl};

/// helmfile's fields for patches, and the kustomization's fields that do the same.
const PATCH_FIELDS: [(&str, &str); 2] = [
    ("strategicMergePatches", "patchesStrategicMerge"),
    ("jsonPatches", "patchesJson6902"),
];

pub struct ReadRelease {
    pub release: Release,
    /// The items of `values` whose files were found.
    pub found: Vec<Span>,
    /// Those whose files are missing, at which helmfile would stop.
    pub missing: Vec<Unknown>,
    pub unread: Vec<Unknown>,
    pub secrets_files: Vec<PathBuf>,
}

struct Reader<'a> {
    fields: &'a Tree,
    scope: Scope<'a>,
    requires_files: bool,
    read: ReadRelease,
}

/// `None` if it has no name.
pub fn read(state: &State, spec: &Spec, origin: &Origin) -> Option<ReadRelease> {
    let fields = &spec.fields;
    let name = fields.get("name")?;
    let object = Object {
        kind: Object::RELEASE.into(),
        namespace: fields.known_at("namespace").map(Into::into),
        name: name.scalar()?,
    };
    let template_data = spec.as_template_data();
    let mut reader = Reader {
        fields,
        scope: Scope {
            release: Some(&template_data),
            ..state.scope()
        },
        requires_files: requires_files([fields, &state.settings]),
        read: ReadRelease {
            release: Release::new(Arc::new(object), name.span.clone(), &Arc::default()),
            found: Vec::new(),
            missing: Vec::new(),
            unread: Vec::new(),
            secrets_files: Vec::new(),
        },
    };
    reader.add_values();
    reader.add_secrets();
    reader.add_settings();
    if let Some(map) = partly_known_map(&reader.read.release.values(None)) {
        reader.hide_values(&map.span);
    }
    reader.add_patches();
    if !spec.is_whole || state.hidden_at.is_some() {
        reader.hide_values(state.hidden_at.as_ref().unwrap_or(&name.span));
    }
    if let Some(switch) = own_or_default(state, fields, "reuseValues")
        && switch.as_bool() != Some(false)
    {
        reader.hide_values(&switch.span);
    }

    let mut read = reader.read;
    let release = &mut read.release;
    release.chart = locate_chart(state, fields);
    release.set_capabilities(&state.settings);
    release.set_capabilities(fields);
    if let Some(why) = unfollowed(state, fields) {
        release.doubt = Some(Doubt::Unknown(why));
    }
    let mut origin = origin.clone();
    if let Some(context) = fields.known_at("kubeContext") {
        origin.destination = Some(context.into());
    }
    if let Some(last_file) = release.files.last() {
        origin.home.clone_from(last_file);
    }
    release.origin = Arc::new(origin);
    Some(read)
}

/// helm would be given only the keys that are known.
fn partly_known_map(values: &Tree) -> Option<&Tree> {
    if values.is_map() && values.is_partial() {
        return Some(values);
    }
    let mut below = values.entries().iter();
    below.find_map(|entry| partly_known_map(&entry.value))
}

fn own_or_default<'a>(state: &'a State, fields: &'a Tree, key: &str) -> Option<&'a Tree> {
    fields
        .get(key)
        .or_else(|| state.settings.get("helmDefaults")?.get(key))
}

fn unfollowed(state: &State, fields: &Tree) -> Option<Unknown> {
    let program = own_or_default(state, fields, "postRenderer").or(fields.get("transformers"));
    match program {
        Some(program) if !program.is_empty() => Some(Cause::PostRenderer.at(&program.span)),
        _ => KEYS.release.unfollowed(fields),
    }
}

impl Reader<'_> {
    fn hide_values(&mut self, source: &Span) {
        self.read.release.hide_values(source);
    }

    fn layer(&self, item: &Tree) -> Layer {
        let prefix = self.fields.str_at("valuesPathPrefix").unwrap_or_default();
        self.scope.layer(item, prefix)
    }

    fn add_values(&mut self) {
        for field in ["valuesTemplate", "values"] {
            for item in items_or_unknown(self.fields, field) {
                self.add_layer(item);
            }
        }
    }

    fn add_layer(&mut self, item: Tree) {
        match self.layer(&item) {
            Layer::Inline => self.push(item),
            Layer::Files(files) => {
                for file in files {
                    self.add_file(&file, &item);
                    self.read.release.files.push(file);
                }
                self.read.found.push(item.span);
            }
            Layer::Missing if !self.requires_files => {}
            Layer::Missing => {
                let why = Cause::MissingSource(item.scalar().unwrap_or_default());
                self.read.missing.push(why.at(&item.span));
                self.hide_values(&item.span);
            }
            Layer::Unknown => self.hide_values(&item.span),
        }
    }

    fn add_file(&mut self, path: &Path, item: &Tree) {
        let filled = match self.scope.values_file(path) {
            Ok(filled) => filled,
            Err(why) => {
                self.read.unread.push(why);
                return self.hide_values(&item.span);
            }
        };
        let parsed = filled.parsed;
        if !parsed.broken.is_empty() || filled.has_gaps && parsed.documents.is_empty() {
            self.hide_values(&item.span);
        }
        for mut document in parsed.documents {
            if document.branching && filled.has_branches {
                forget_scheduling_fields(&mut document.root);
            }
            let is_blank = document.root.is_null() && !filled.has_gaps;
            if document.branching || !document.root.is_map() && !is_blank {
                self.hide_values(&item.span);
            }
            self.push(document.root);
        }
    }

    fn push(&mut self, mut layer: Tree) {
        hide_unresolved(&mut layer);
        self.read.release.layers.push(layer);
    }

    fn add_secrets(&mut self) {
        for item in items_or_unknown(self.fields, "secrets") {
            match self.layer(&item) {
                Layer::Inline => self.push(item),
                Layer::Files(files) => {
                    for file in files {
                        match self.scope.secrets_file(&file) {
                            Some(secrets) => self.push(secrets),
                            None => self.hide_values(&item.span),
                        }
                        self.read.secrets_files.push(file);
                    }
                }
                Layer::Missing if !self.requires_files => {}
                Layer::Missing | Layer::Unknown => self.hide_values(&item.span),
            }
        }
    }

    /// helm applies `--set-string` after every `--set`.
    fn add_settings(&mut self) {
        for field in ["setTemplate", "set", "env", "setString"] {
            for mut pair in items_or_unknown(self.fields, field) {
                let value = match set_value(&pair) {
                    // The value is the name of an environment variable.
                    _ if field == "env" || pair.is_unknown() => Tree::unknown(&pair.span),
                    Some(value) => value,
                    None => continue,
                };
                pair.set_at("value", value);
                hide_unresolved(&mut pair);
                self.read.release.set(&pair, field == "setString");
            }
        }
    }

    fn add_patches(&mut self) {
        for (field, setting) in PATCH_FIELDS {
            let Some(list) = self.fields.get(field) else {
                continue;
            };
            let mut patches = Vec::new();
            for item in items_or_unknown(self.fields, field) {
                match self.patches_in(&item) {
                    Some(found) => patches.extend(found),
                    None => {
                        let why = Cause::PostRenderer.at(&item.span);
                        self.read.release.doubt = Some(Doubt::Unknown(why));
                    }
                }
            }
            let entry = Entry::new(setting, Tree::list(patches, &list.span));
            let kustomization = Tree::map(vec![entry], &list.span);
            self.read.release.post_renderers.push(kustomization);
        }
    }

    fn patches_in(&mut self, item: &Tree) -> Option<Vec<Tree>> {
        let files = match self.scope.layer(item, "") {
            Layer::Inline => return Some(vec![item.clone()]),
            Layer::Files(files) => files,
            Layer::Missing if !self.requires_files => return Some(Vec::new()),
            Layer::Missing | Layer::Unknown => return None,
        };
        // The last of its files names the release in messages, and these hold no values.
        self.read.release.files.splice(0..0, files.clone());
        let mut patches = Vec::new();
        for file in files {
            let parsed = self.scope.values_file(&file).ok()?.parsed.whole().ok()?;
            for document in parsed.documents {
                if document.branching {
                    return None;
                }
                patches.push(document.root);
            }
        }
        Some(patches)
    }
}

/// Besides a `value`, helmfile takes a `file` or a list of `values`. With none of them, it sets nothing.
fn set_value(pair: &Tree) -> Option<Tree> {
    match pair.get("value") {
        // helmfile escapes braces, so they make no list.
        Some(value) if value.is_unknown() => return Some(Tree::unknown(&value.span)),
        Some(value) if !value.is_empty() => return Some(value.clone()),
        _ => {}
    }
    if let Some(file) = pair.get("file") {
        return Some(Tree::unknown(&file.span));
    }
    pair.get("values").filter(|list| !list.is_empty()).cloned()
}

fn locate_chart(state: &State, fields: &Tree) -> Option<ChartRef> {
    let chart = fields.known_at("chart")?;
    let version = fields.get("version").and_then(Tree::scalar);
    let (alias, name) = chart.split_once('/').unwrap_or_default();
    let repositories = state.settings.items_at("repositories");
    let repository = repositories
        .iter()
        .rfind(|repository| repository.str_at("name") == Some(alias));
    let scope = state.scope();
    let folder = paths::join(scope.folder, chart);
    let remote = if alias == "oci:" {
        ChartRef::remote(chart, "", version.as_deref())
    } else if scope.cache.files.is_folder(&folder) {
        return Some(ChartRef::Path(folder));
    } else {
        ChartRef::remote(&repository_url(repository?)?, name, version.as_deref())
    };
    let switches = [
        own_or_default(state, fields, "plainHttp"),
        repository.and_then(|repository| repository.get("plainHttp")),
    ];
    if switches
        .into_iter()
        .flatten()
        .any(|switch| switch.is_true_at(""))
    {
        return Some(remote.with_plain_http());
    }
    Some(remote)
}

fn repository_url(repository: &Tree) -> Option<String> {
    let url = repository.str_at("url")?;
    if repository.is_true_at("oci") && !url.contains("://") {
        Some(format!("oci://{url}"))
    } else {
        Some(url.into())
    }
}

/// Whether text holds a reference that helmfile/vals looks up, such as `ref+vault://a#/b`.
pub fn has_reference(text: &str) -> bool {
    static REFERENCE: LazyLock<Regex> = LazyLock::new(|| pattern(r"ref\+[a-z0-9_]+://"));
    REFERENCE.is_match(text)
}

/// What only a run of helmfile works out: template actions that are left, and references.
fn hide_unresolved(values: &mut Tree) {
    gotmpl::replace_leftover_actions(values);
    values.rewrite(&mut hide_reference);
}

fn hide_reference(value: &mut Tree) {
    if value.as_str().is_some_and(has_reference) {
        *value = Tree::unknown(&value.span);
    }
}
