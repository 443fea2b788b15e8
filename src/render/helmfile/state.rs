//! A helmfile as it stands in one environment, after `pkg/app/desired_state_file_loader.go` in helmfile/helmfile.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::documents::{Document, Documents};
use super::environment::{Loader, Sources, Values};
use super::keys::KEYS;
use super::template::{Scope, requires_files};
use crate::model::{Cause, Span, Str, Unit, Unknown, paths};
use crate::syntax::gotmpl::{Blanks, merge};
use crate::syntax::{Entry, Tree};

/// How many files one helmfile may take in as bases.
const MOST_BASES: usize = 200;
/// The flags of helm that give values or change the output.
const VALUE_FLAGS: [&str; 5] = [
    "--set",
    "--values",
    "-f",
    "--post-renderer",
    "--reuse-values",
];

pub struct State<'a> {
    pub documents: &'a Documents<'a>,
    pub path: PathBuf,
    pub environment: &'a str,
    /// Its documents and those of its bases, merged. Of `environments`, only this one is kept.
    pub settings: Tree,
    /// What templates see as `.Values`.
    pub values: Tree,
    /// Each `environments` that it has.
    pub environment_lists: Vec<Tree>,
    /// The helmfile, its bases and their default values.
    pub own_sources: Sources,
    pub environment_sources: Sources,
    /// A place where a template or a missing base hides some of the settings.
    pub hidden_at: Option<Span>,
    /// The values that an outer helmfile gives.
    given: Tree,
    bases_read: usize,
}

/// What an outer helmfile passes to a nested one.
pub struct Outer {
    pub given: Tree,
    pub inherited: Values,
}

impl Outer {
    pub fn none(path: &Path) -> Self {
        let inherited = Values::empty(&Span::of_path(path));
        Self {
            given: inherited.defaults.clone(),
            inherited,
        }
    }
}

/// The settings of a file or of one of its documents, and the values after it.
struct Loaded {
    settings: Tree,
    values: Values,
}

impl<'a> State<'a> {
    pub fn load(
        documents: &'a Documents<'a>,
        path: &Path,
        environment: &'a str,
        outer: &Outer,
    ) -> Self {
        let mut state = Self {
            documents,
            path: path.into(),
            environment,
            settings: outer.given.clone(),
            values: outer.given.clone(),
            environment_lists: Vec::new(),
            own_sources: Sources::default(),
            environment_sources: Sources::default(),
            hidden_at: None,
            given: outer.given.clone(),
            bases_read: 0,
        };
        let loaded = state.load_file(path, &outer.inherited);
        state.settings = loaded.settings;
        state.values = loaded.values.merged();
        state
    }

    pub fn scope(&self) -> Scope<'_> {
        Scope {
            cache: self.documents.cache,
            folder: paths::folder(&self.path),
            environment: self.environment,
            values: &self.values,
            release: None,
        }
    }

    pub fn own_environment(&self) -> Option<&Tree> {
        self.settings.get("environments")?.get(self.environment)
    }

    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        let environment_files = &self.environment_sources.files;
        self.own_sources.files.iter().chain(environment_files)
    }

    pub fn unread(&self) -> impl Iterator<Item = &Unknown> {
        let of_environment = &self.environment_sources.unread;
        self.own_sources.unread.iter().chain(of_environment)
    }

    /// A setting that covers all the releases, and is not followed.
    pub fn unfollowed(&self) -> Option<Unknown> {
        if let Some(why) = KEYS.state.unfollowed(&self.settings) {
            return Some(why);
        }
        if let Some(environment) = self.own_environment()
            && let Some(why) = KEYS.environment.unfollowed(environment)
        {
            return Some(why);
        }
        let defaults = self.settings.get("helmDefaults")?;
        for field in ["args", "syncArgs"] {
            if let Some(flag) = defaults
                .items_at(field)
                .iter()
                .find(|flag| changes_values(flag))
            {
                return Some(Cause::UnfollowedSetting(field.into()).at(&flag.span));
            }
        }
        KEYS.helm_defaults.unfollowed(defaults)
    }

    /// Each document is filled in with the values of those before it.
    fn load_file(&mut self, path: &Path, before: &Values) -> Loaded {
        let mut loaded = Loaded {
            settings: Tree::map(Vec::new(), &Span::of_path(path)),
            values: before.clone(),
        };
        self.own_sources.files.push(path.into());
        self.bases_read += 1;
        let documents = match self.documents.of_file(path) {
            _ if self.bases_read > MOST_BASES => {
                Err(Cause::Limit(MOST_BASES, Unit::Sources).in_file(path))
            }
            read => read,
        };
        let documents = match documents {
            Ok(documents) => documents,
            Err(why) => {
                self.note_unread(why);
                return loaded;
            }
        };
        for document in documents.iter() {
            loaded.values.environment =
                merge(&loaded.values.environment, &self.given, Blanks::SkipNull);
            let next = self.load_document(document, &loaded.values);
            loaded.settings = merge_settings(&loaded.settings, &next.settings, Lists::Replace);
            loaded.values = next.values;
        }
        loaded
    }

    fn note_unread(&mut self, why: Unknown) {
        self.hidden_at.get_or_insert(why.span.clone());
        self.own_sources.unread.push(why);
    }

    /// Before version 1, helmfile let a document use the values that it declares itself. So one that has gaps is
    /// filled in again with those.
    fn load_document(&mut self, document: &Document, before: &Values) -> Loaded {
        let earlier = (self.own_sources.clone(), self.hidden_at.clone());
        let (settings, has_gaps) = self.fill_document(document, before);
        let declares_values = ["values", "environments", "bases"]
            .iter()
            .any(|field| settings.get(field).is_some());
        let loaded = self.add_bases_and_values(settings, before, before);
        if !has_gaps || !declares_values {
            return loaded;
        }
        (self.own_sources, self.hidden_at) = earlier;
        let (settings, _) = self.fill_document(document, &loaded.values);
        self.add_bases_and_values(settings, before, &loaded.values)
    }

    fn fill_document(&mut self, document: &Document, values: &Values) -> (Tree, bool) {
        let mut settings = Tree::map(Vec::new(), &document.span);
        let scope = Scope {
            values: &values.merged(),
            ..self.scope()
        };
        let filled = match document.fill(scope) {
            Ok(filled) => filled,
            Err(why) => {
                self.note_unread(why);
                return (settings, true);
            }
        };
        for broken in filled.parsed.broken {
            self.note_unread(broken.why);
        }
        for parsed in filled.parsed.documents {
            if parsed.branching {
                self.hidden_at.get_or_insert(parsed.root.span.clone());
            }
            let own = self.with_own_environment_only(parsed.root);
            settings = merge_settings(&settings, &own, Lists::Replace);
        }
        (settings, filled.has_gaps)
    }

    fn with_own_environment_only(&mut self, mut settings: Tree) -> Tree {
        if let Some(environments) = settings.get("environments").cloned() {
            let own = environments.entry(self.environment).cloned();
            let kept = Tree::map(Vec::from_iter(own), &environments.span);
            settings.set_at("environments", kept);
            self.environment_lists.push(environments);
        }
        settings
    }

    /// `for_bases` are the values with which the bases are filled in.
    fn add_bases_and_values(&mut self, own: Tree, before: &Values, for_bases: &Values) -> Loaded {
        let mut settings = Tree::map(Vec::new(), &own.span);
        for base in own.items_at("bases") {
            let Some(written) = base.known_at("") else {
                self.note_unread(Cause::Template.at(&base.span));
                continue;
            };
            let path = paths::join(paths::folder(&self.path), written);
            let base_settings = self.load_file(&path, for_bases).settings;
            settings = merge_settings(&settings, &base_settings, Lists::Append);
        }
        settings = merge_settings(&settings, &own, Lists::Append);
        let values = self.load_values(&settings, before);
        Loaded { settings, values }
    }

    fn load_values(&mut self, settings: &Tree, before: &Values) -> Values {
        let visible = before.merged();
        let scope = Scope {
            cache: self.documents.cache,
            folder: paths::folder(&self.path),
            environment: self.environment,
            values: &visible,
            release: None,
        };
        let mut loader = Loader {
            scope,
            requires_files: requires_files([settings, settings]),
            sources: &mut self.own_sources,
        };
        let mut values = before.clone();
        values.defaults = merge(
            &before.defaults,
            &loader.values(settings, false),
            Blanks::Replace,
        );
        let environments = settings.get("environments");
        if let Some(environment) = environments.and_then(|all| all.get(self.environment)) {
            loader.requires_files = requires_files([environment, settings]);
            loader.sources = &mut self.environment_sources;
            let declared = loader.environment(environment);
            values.environment = merge(&before.environment, &declared, Blanks::SkipNull);
            let files = &mut self.environment_sources.files;
            *files = files.drain(..).unique().collect();
        }
        values
    }
}

fn changes_values(flag: &Tree) -> bool {
    let Some(text) = flag.known_at("") else {
        return true;
    };
    text.split_whitespace()
        .any(|word| VALUE_FLAGS.iter().any(|flag| word.starts_with(flag)))
}

/// A document adds to the lists of its bases, but replaces those of the documents before it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lists {
    Append,
    Replace,
}

/// Merges as mergo does two structs: what is empty above sets nothing.
pub fn merge_settings(below: &Tree, above: &Tree, lists: Lists) -> Tree {
    let mut merged = below.clone();
    for entry in above.entries() {
        let value = match below.get(&entry.key) {
            Some(lower) => merge_setting(&entry.key, lower, &entry.value, lists),
            None => entry.value.clone(),
        };
        if let Some(map) = merged.map_mut() {
            map.set(Entry {
                value,
                ..entry.clone()
            });
        }
    }
    merged
}

fn merge_setting(key: &Str, below: &Tree, above: &Tree, lists: Lists) -> Tree {
    if above.is_empty() {
        return below.clone();
    }
    if below.is_list() && above.is_list() && lists == Lists::Append {
        let items = [below.items(), above.items()].concat();
        return Tree::list(items, &above.span).with_extent(below.extent().max(above.extent()));
    }
    if !below.is_map() || !above.is_map() {
        return above.clone();
    }
    let mut merged = merge_settings(below, above, lists);
    for entry in above.entries() {
        let Some(map) = merged.map_mut() else { break };
        match (key.as_str(), lists, below.get(&entry.key)) {
            ("environments", Lists::Append, Some(lower)) => map.set(Entry {
                value: merge_environments(lower, &entry.value),
                ..entry.clone()
            }),
            ("environments" | "templates", ..) => map.set(entry.clone()),
            _ => {}
        }
    }
    merged
}

/// The values of a base are overridden by those of the helmfile, also where earlier values win.
fn merge_environments(base: &Tree, own: &Tree) -> Tree {
    let mut merged = merge_settings(base, own, Lists::Append);
    if merged.str_at("mergeStrategy") == Some("fallback") {
        let values = [own.items_at("values"), base.items_at("values")].concat();
        merged.set_at("values", Tree::list(values, &own.span));
    }
    merged
}
