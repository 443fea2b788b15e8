//! Reads the pool sources that `rules/pool-sources.yaml` describes. The head of that file explains each field.

use std::sync::LazyLock;

use serde::Deserialize;

use super::autoscaler;
use super::fields::{self, optional};
use super::platform::{self, Traits};
use super::settings::note_unmodelled;
use crate::extract::{Reader, specs};
use crate::model::platforms::NodeKind;
use crate::model::{
    Cause, Mention, OneOrMany, Platform, Pool, PoolKind, Source, Spelling, Text, Values,
};
use crate::syntax::Tree;

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Form {
    #[default]
    Objects,
    Capitalised,
    Strings,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case", deny_unknown_fields)]
struct TraitPaths {
    instance_types: Option<OneOrMany>,
    location: Option<OneOrMany>,
    zones: Option<OneOrMany>,
    max_pods: Option<String>,
    disk: Option<OneOrMany>,
    other_disks: Option<OneOrMany>,
    threads_per_core: Option<String>,
    spot: Option<String>,
    preemptible: Option<String>,
    accelerator: Option<String>,
    image: Option<String>,
    sandbox: Option<String>,
    queued: Option<String>,
    arm_taint: Option<String>,
    critical: Option<String>,
    mode: Option<String>,
    script: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case", deny_unknown_fields)]
pub struct Row {
    from: Vec<String>,
    platform: Platform,
    node_kind: Option<NodeKind>,
    each: String,
    unless: Vec<String>,
    /// Its row in `rules/pool-settings.yaml`.
    pub settings: String,
    name: Vec<String>,
    named: Option<String>,
    name_prefix: Option<String>,
    /// With no name given, the provider makes one up.
    generates_name: bool,
    cluster: Vec<String>,
    taints: Option<String>,
    startup_taints: Option<String>,
    form: Form,
    spelling: Spelling,
    labels: Option<String>,
    scaleway_tags: Option<String>,
    min: Vec<String>,
    max: Vec<String>,
    max_per_zone: Vec<String>,
    replicas: Option<String>,
    name_label: Option<String>,
    /// Labels with an empty value that its nodes always have.
    implies: Vec<String>,
    /// It changes nodes of other pools, rather than making its own.
    touches_nodes: bool,
    traits: TraitPaths,
    #[serde(rename = "source")]
    _source: Source,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    pools: Vec<Row>,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| crate::model::table!("rules/pool-sources.yaml"));

fn sources() -> impl Iterator<Item = &'static str> {
    TABLE
        .pools
        .iter()
        .flat_map(|row| &row.from)
        .map(String::as_str)
}

pub fn kinds() -> impl Iterator<Item = &'static str> {
    sources().filter_map(|source| Some(source.split_once('/')?.1))
}

fn rows(source: &str) -> impl Iterator<Item = &'static Row> {
    TABLE
        .pools
        .iter()
        .filter(move |row| row.from.iter().any(|known| known == source))
}

/// Reads an object by the rows for `source`, which is its `group/Kind`. Returns false if there are none.
pub fn object(reader: &mut Reader, root: &Tree, source: &str) -> bool {
    let name = match root.at("metadata.name") {
        Some(name) => name.text(),
        None => Text::unknown(&root.span),
    };
    declare(reader, source, root, &name)
}

/// Returns false if the document has no CloudFormation resource that the table knows.
pub fn cloudformation(reader: &mut Reader, root: &Tree) -> bool {
    let Some(mut resources) = root.get("Resources").cloned() else {
        return false;
    };
    resources.rewrite(&mut forget_intrinsic_function);
    let mut found = false;
    for resource in resources.entries() {
        let source = resource.value.str_at("Type").unwrap_or_default();
        found |= declare(reader, source, &resource.value, &resource.key_text());
    }
    found
}

/// The result of `Ref` or `Fn::*` is known only when the stack is deployed.
fn forget_intrinsic_function(value: &mut Tree) {
    if matches!(value.entries(), [only] if only.key == "Ref" || only.key.starts_with("Fn::")) {
        *value = Tree::unknown(&value.span);
    }
}

fn declare(reader: &mut Reader, source: &str, root: &Tree, object_name: &Text) -> bool {
    let mut has_row = false;
    for row in rows(source) {
        has_row = true;
        for (pool, cluster) in row.read(reader, root, object_name) {
            reader.declare_pool(cluster.as_ref().and_then(Tree::as_str), pool);
        }
    }
    has_row
}

impl Row {
    /// Each pool of an object, with the value that names its cluster.
    pub fn read(
        &self,
        reader: &mut Reader,
        root: &Tree,
        object_name: &Text,
    ) -> Vec<(Pool, Option<Tree>)> {
        let mut pools = Vec::new();
        if self.unless.iter().any(|path| is_set(root, path)) {
            return pools;
        }
        for (_, settings) in root.select(&self.each) {
            let mut pool = self.pool(reader, settings, object_name);
            if let Some(replicas) = optional(root, &self.replicas)
                && replicas.as_count() == Some(0)
            {
                pool.capacity.may_stay_empty = Some(Mention(replicas.span));
            }
            pools.push((pool, self.cluster_name(root, settings)));
        }
        if let Some(path) = self.each.strip_suffix("[]")
            && let Some(list) = root.at(path)
            && list.is_partial()
        {
            let why = Cause::UnresolvedPools(path.into()).at(&list.span);
            pools.push((Pool::unknown(why), self.cluster_name(root, root)));
        }
        pools
    }

    /// A path that starts with `/` is looked up in the whole object, and any other in the pool's settings.
    fn cluster_name(&self, root: &Tree, settings: &Tree) -> Option<Tree> {
        for path in &self.cluster {
            let name = match path.strip_prefix('/') {
                Some(path) => root.at(path),
                None => settings.at(path),
            };
            if name.is_some() {
                return name.cloned();
            }
        }
        None
    }

    fn pool(&self, reader: &mut Reader, settings: &Tree, object_name: &Text) -> Pool {
        let mut pool = Pool::new(self.shown_name(settings, object_name), PoolKind::Group);
        self.read_taints(reader, &mut pool, optional(settings, &self.taints));
        if self.touches_nodes {
            pool.kind = if pool.taints.is_empty() {
                PoolKind::LABELLED
            } else {
                PoolKind::Touched
            };
        }
        autoscaler::note_stalling_taints(&mut pool, fields::size(settings, &self.min));
        let startup_taints = optional(settings, &self.startup_taints);
        fields::startup_taints(&mut pool, |starting| {
            self.read_taints(reader, starting, startup_taints)
        });
        fields::labels(reader, &mut pool, optional(settings, &self.labels));
        if let Some(tags) = optional(settings, &self.scaleway_tags) {
            scaleway_tags(reader, &mut pool, &tags);
        }
        note_unmodelled(&mut pool, &self.settings, Some(settings));
        pool.max_nodes = self.max_nodes(settings);
        for key in &self.implies {
            pool.imply_label(key, Values::one(""));
        }
        let real_name = self.real_name(settings, object_name);
        if let Some(key) = &self.name_label {
            pool.imply_label(key, real_name.clone());
        }
        let traits = self.traits.read(settings, real_name);
        match self.node_kind {
            Some(kind) => platform::add(&mut pool, kind, &traits),
            None => platform::apply(&mut pool, self.platform, &traits),
        }
        pool
    }

    fn max_nodes(&self, settings: &Tree) -> Option<u32> {
        let size = fields::size(settings, self.max.iter().chain(&self.max_per_zone))?;
        if size == 0 || fields::size(settings, &self.max) == Some(size) {
            return Some(size);
        }
        let zones = first_of(settings, &self.traits.zones)?;
        if zones.items().is_empty() || zones.is_partial() {
            return None;
        }
        Some(size.saturating_mul(zones.items().len() as u32))
    }

    fn given_name(&self, settings: &Tree) -> Option<Text> {
        let name = fields::first_set(settings, &self.name)?;
        if name.is_empty() {
            None
        } else {
            Some(name.text())
        }
    }

    /// The name by which reports call the pool.
    fn shown_name(&self, settings: &Tree, object_name: &Text) -> Text {
        if let Some(name) = self.given_name(settings)
            && name.get().is_some()
        {
            return name;
        }
        if let Some(prefix) = optional(settings, &self.name_prefix)
            .as_ref()
            .map(Tree::text)
            && let Some(known) = prefix.get()
        {
            return Text::new(known.trim_end_matches('-'), &prefix.span);
        }
        match &self.named {
            Some(name) => Text::new(name, &object_name.span),
            None => object_name.clone(),
        }
    }

    /// The name that the provider gives the pool, and puts in its nodes' labels.
    fn real_name(&self, settings: &Tree, object_name: &Text) -> Values {
        let prefix = optional(settings, &self.name_prefix)
            .as_ref()
            .map(Tree::text);
        let known_prefix = prefix.as_ref().and_then(Text::get);
        if let Some(given) = self.given_name(settings) {
            return match given.get() {
                Some(name) if known_prefix.is_some() => Values::Generated(name.into()),
                _ => Values::of(&given),
            };
        }
        match (known_prefix, &self.named) {
            (Some(prefix), _) => Values::Prefixed(prefix.into()),
            (None, Some(name)) if prefix.is_none() => Values::one(name),
            _ if self.generates_name => Values::Unknown,
            _ => Values::of(object_name),
        }
    }

    fn read_taints(&self, reader: &mut Reader, pool: &mut Pool, mut list: Option<Tree>) {
        if let (Form::Capitalised, Some(list)) = (self.form, &mut list) {
            list.rewrite(&mut lowercase_keys);
        }
        match self.form {
            Form::Strings => fields::taint_strings(reader, pool, list),
            Form::Objects | Form::Capitalised => {
                fields::taint_objects(reader, pool, list, self.spelling)
            }
        }
    }
}

impl TraitPaths {
    fn read(&self, settings: &Tree, real_name: Values) -> Traits {
        Traits {
            instance_types: first_of(settings, &self.instance_types),
            location: first_of(settings, &self.location),
            zones: first_of(settings, &self.zones),
            max_pods: optional(settings, &self.max_pods),
            disk: first_of(settings, &self.disk),
            other_disks: first_of(settings, &self.other_disks),
            threads_per_core: optional(settings, &self.threads_per_core),
            spot: optional(settings, &self.spot),
            preemptible: optional(settings, &self.preemptible),
            accelerator: optional(settings, &self.accelerator),
            image: optional(settings, &self.image),
            sandbox: optional(settings, &self.sandbox),
            queued: optional(settings, &self.queued),
            arm_taint: optional(settings, &self.arm_taint),
            critical: optional(settings, &self.critical),
            mode: optional(settings, &self.mode),
            script: optional(settings, &self.script),
            real_name: Some(real_name),
            ..Traits::default()
        }
    }
}

fn first_of(settings: &Tree, paths: &Option<OneOrMany>) -> Option<Tree> {
    fields::first_set(settings, paths.as_ref()?.all())
}

/// Whether a field is known to be there, and is neither empty nor false.
fn is_set(root: &Tree, path: &str) -> bool {
    root.at(path)
        .is_some_and(|value| !value.is_empty() && !value.is_partial() && fields::may_be_on(value))
}

fn lowercase_keys(value: &mut Tree) {
    let Some(map) = value.map_mut() else { return };
    for entry in &mut map.entries {
        entry.key = entry.key.to_lowercase();
    }
}

/// Scaleway turns the tag `foo=bar` into a label, and `taint=foo=bar:Effect` into a taint.
fn scaleway_tags(reader: &mut Reader, pool: &mut Pool, tags: &Tree) {
    pool.more_labels |= tags.is_partial();
    for tag in tags.items() {
        let Some(text) = tag.as_str() else {
            pool.more_labels = true;
            continue;
        };
        if let Some(spec) = text.strip_prefix("taint=") {
            pool.set_taint(specs::taint(reader, &with_scaleway_prefix(spec), &tag.span));
        } else {
            let spec = with_scaleway_prefix(text);
            let (key, value) = spec.split_once('=').unwrap_or((&spec, ""));
            pool.set_label(&Text::new(key, &tag.span), &Text::new(value, &tag.span));
        }
    }
}

fn with_scaleway_prefix(spec: &str) -> String {
    match spec.strip_prefix("noprefix=") {
        Some(bare) => bare.into(),
        None => format!("k8s.scaleway.com/{spec}"),
    }
}
