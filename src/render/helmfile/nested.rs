//! The releases of one environment, through the helmfiles that a helmfile includes.

use std::path::PathBuf;
use std::sync::Arc;

use rayon::prelude::*;

use super::environment::{Loader, Sources, items_or_unknown};
use super::keys::KEYS;
use super::release::{self, ReadRelease};
use super::spec::Spec;
use super::state::{Lists, Outer, State, merge_settings};
use super::template::{Layer, Scope};
use crate::model::{Answer, AssumptionKind, Cause, Origin, Unit, Unknown};
use crate::render::Doubt;
use crate::syntax::{Entry, Tree};

/// How many helmfiles one may lead to, over all its environments.
pub const MOST_STATES: usize = 2000;
const DEEPEST: usize = 32;

/// What the helmfiles around a helmfile impose on its releases.
#[derive(Clone)]
pub struct Around {
    pub origin: Origin,
    pub selectors: Vec<Tree>,
    pub unfollowed: Option<Unknown>,
}

#[derive(Default)]
pub struct Collector {
    pub releases: Vec<ReadRelease>,
    pub sources: Sources,
    /// The helmfiles being read, outermost first.
    open: Vec<PathBuf>,
    states_read: usize,
}

impl Collector {
    pub fn add(&mut self, state: &State, mut around: Around) {
        self.sources.files.extend(state.files().cloned());
        self.sources.unread.extend(state.unread().cloned());
        around.unfollowed = around.unfollowed.or(state.unfollowed());
        around.origin.home.clone_from(&state.path);
        around.origin.deployers.push(state.path.clone());
        if let Some(context) = kube_context(state) {
            around.origin.destination = Some(context.into());
        }

        let listed = items_or_unknown(&state.settings, "releases");
        for hidden in listed.iter().filter(|item| !item.is_map()) {
            self.sources.unread.push(Cause::Template.at(&hidden.span));
        }
        let read = listed
            .par_iter()
            .filter_map(|written| read_release(state, written, &around));
        self.releases.par_extend(read);

        self.open.push(state.path.clone());
        for item in items_or_unknown(&state.settings, "helmfiles") {
            self.add_nested(state, &item, around.clone());
        }
        self.open.pop();
    }

    fn add_nested(&mut self, state: &State, item: &Tree, mut around: Around) {
        let written = item.get("path").unwrap_or(item);
        let Layer::Files(files) = state.scope().layer(written, "") else {
            let why = Cause::MissingSource(written.scalar().unwrap_or_default());
            return self.sources.unread.push(why.at(&written.span));
        };
        around.unfollowed = around.unfollowed.or(KEYS.nested.unfollowed(item));
        if item.get("selectors").is_some() && !item.is_true_at("selectorsInherited") {
            around.selectors = items_or_unknown(item, "selectors");
        }
        let outer = self.passed_down(state, item);
        for file in files {
            if self.open.contains(&file) {
                continue;
            }
            self.states_read += 1;
            if self.states_read > MOST_STATES || self.open.len() > DEEPEST {
                let limit = Cause::Limit(MOST_STATES, Unit::Sources);
                return self.sources.unread.push(limit.at(&written.span));
            }
            let mut nested = State::load(state.documents, &file, state.environment, &outer);
            nested.settings = merge_settings(
                &inherited_settings(state, item),
                &nested.settings,
                Lists::Append,
            );
            self.add(&nested, around.clone());
        }
    }

    fn passed_down(&mut self, state: &State, item: &Tree) -> Outer {
        let mut outer = Outer::none(&state.path);
        let mut loader = Loader {
            scope: Scope {
                values: &outer.inherited.defaults,
                ..state.scope()
            },
            requires_files: true,
            sources: &mut self.sources,
        };
        outer.given = loader.values(item, false);
        if inherited_keys(item).any(|key| key == "environments") {
            outer.inherited.environment = state.values.clone();
        }
        outer
    }
}

fn inherited_keys(item: &Tree) -> impl Iterator<Item = &str> {
    item.items_at("inherits").iter().filter_map(Tree::as_str)
}

/// The environment is not among them, since it is passed down as values.
fn inherited_settings(outer: &State, item: &Tree) -> Tree {
    let mut entries: Vec<Entry> = Vec::new();
    for key in inherited_keys(item).filter(|key| *key != "environments") {
        entries.extend(outer.settings.entry(key).cloned());
    }
    Tree::map(entries, &item.span)
}

fn kube_context<'a>(state: &'a State) -> Option<&'a str> {
    let of_environment = state
        .own_environment()
        .and_then(|own| own.get("kubeContext"));
    of_environment
        .or(state.settings.at("helmDefaults.kubeContext"))?
        .known_at("")
}

/// `None` if it is surely not installed in this environment.
fn read_release(state: &State, written: &Tree, around: &Around) -> Option<ReadRelease> {
    let spec = Spec::new(state, written);
    let is_installed = spec
        .is_installed(state)
        .and(spec.is_selected(&around.selectors));
    if is_installed == Answer::No {
        return None;
    }
    let mut read = release::read(state, &spec, &around.origin)?;
    let release = &mut read.release;
    if is_installed == Answer::Maybe {
        let assumption = AssumptionKind::UnknownSwitch.at(&release.span);
        release.origin = Arc::new(release.origin.assuming(assumption));
    }
    if let Some(why) = &around.unfollowed {
        release.doubt = Some(Doubt::Unknown(why.clone()));
    }
    Some(read)
}
