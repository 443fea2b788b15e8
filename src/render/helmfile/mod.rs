//! helmfile, after the source of helmfile/helmfile. It is read and never run, since its templates can run commands.

mod documents;
mod environment;
mod folder;
mod keys;
mod nested;
mod release;
mod spec;
mod state;
mod template;

use std::path::Path;
use std::sync::{Arc, LazyLock};

use itertools::Itertools;
use regex::Regex;
use rustc_hash::FxHashSet;

use self::documents::Documents;
use self::nested::{Around, Collector, MOST_STATES};
use self::release::ReadRelease;
pub use self::release::has_reference;
use self::state::{Outer, State};
use super::kustomize::Tools;
use super::release::values::has_unknown;
use super::{Doubt, ParseCache, Rendered, helm};
use crate::model::{AssumptionKind, Cause, Origin, Span, Str, Unit, pattern};

const DEFAULT: &str = "default";

/// Other tools have `releases` too, but not of charts, and `bases`, but not of YAML files.
pub fn recognises(text: &str) -> bool {
    static CHART: LazyLock<Regex> = LazyLock::new(|| pattern(r"[ {,]chart:"));
    static BASE_FILE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?m)^bases:(?:\s|#.*)*[-\[] *[^\n:]+\.(?:ya?ml|gotmpl)"));
    has_top_level(text, "helmfiles:")
        || has_top_level(text, "releases:") && CHART.is_match(text)
        || has_top_level(text, "bases:")
            && (has_top_level(text, "releases:") || BASE_FILE.is_match(text))
}

fn has_top_level(text: &str, key: &str) -> bool {
    memchr::memmem::find_iter(text.as_bytes(), key)
        .any(|offset| offset == 0 || text.as_bytes()[offset - 1] == b'\n')
}

/// The releases of each environment.
pub fn releases(tools: Tools, path: &Path) -> Rendered {
    let collected = collect(tools.cache, path);
    let mut rendered = Rendered::default();
    rendered.used.extend(collected.sources.files);
    let mut unread = collected.sources.unread;
    for read in collected.releases {
        unread.extend(read.unread);
        rendered.used.extend(read.secrets_files);
        match read.release.folder() {
            Some(folder) if !helm::is_chart(tools.cache.files, folder) => {
                rendered.absorb(folder::build(tools, &read.release, folder));
            }
            _ => rendered.releases.push(read.release),
        }
    }
    rendered.skipped.extend(unread.into_iter().map(Into::into));
    rendered
}

fn collect(cache: &ParseCache, path: &Path) -> Collector {
    let outer = Outer::none(path);
    let documents = &Documents::new(cache);
    let default_state = State::load(documents, path, DEFAULT, &outer);
    let (names, spare_default) = environments(&default_state);
    let mut collector = Collector::default();
    if names.len() > MOST_STATES {
        let limit = Cause::Limit(MOST_STATES, Unit::Sources);
        collector.sources.unread.push(limit.in_file(path));
    }
    let mut states = Vec::new();
    for name in names.iter().take(MOST_STATES) {
        states.push(State::load(documents, path, name, &outer));
    }
    // helmfile refuses an environment whose files are missing. If all are, they are made when it is run.
    let has_usable = !states.iter().all(lacks_a_file);
    for state in &states {
        if has_usable && lacks_a_file(state) {
            collector.sources.unread.extend(state.unread().cloned());
            continue;
        }
        let mut around = outermost(path);
        around.origin.deployers = state.environment_sources.files.clone();
        if names.len() > 1 && state.environment != DEFAULT {
            around.origin.destination = Some(state.environment.into());
        }
        collector.add(state, around);
    }
    set_aside_incomplete(&mut collector.releases);
    if let Some(declared_at) = spare_default {
        collector
            .releases
            .extend(spare_releases(&default_state, &declared_at));
    }
    collector
}

fn outermost(path: &Path) -> Around {
    Around {
        origin: Origin::file(path.into()),
        selectors: Vec::new(),
        unfollowed: None,
    }
}

/// The environments that are deployed, and the place of an empty `default` beside them.
fn environments(state: &State) -> (Vec<Str>, Option<Span>) {
    let mut names = Vec::new();
    let mut empty_default = None;
    for entry in state
        .environment_lists
        .iter()
        .flat_map(|list| list.entries())
    {
        if entry.key == DEFAULT && entry.value.is_empty() {
            empty_default.get_or_insert(entry.key_span.clone());
        } else {
            names.push(entry.key.clone());
        }
    }
    if names.is_empty() {
        return (vec![DEFAULT.into()], None);
    }
    if names.iter().any(|name| name == DEFAULT) {
        empty_default = None;
    }
    (names.into_iter().unique().collect(), empty_default)
}

fn lacks_a_file(state: &State) -> bool {
    state
        .unread()
        .any(|why| matches!(why.cause, Cause::MissingSource(_)))
}

/// helmfile stops where a release lacks a values file. A file that every environment lacks is taken to be made when
/// helmfile is run. If another environment has it, the release is more likely never installed in this one.
fn set_aside_incomplete(releases: &mut [ReadRelease]) {
    let mut found_somewhere = FxHashSet::default();
    for item in releases.iter().flat_map(|read| &read.found) {
        found_somewhere.insert((item.path().to_owned(), item.line()));
    }
    for read in releases {
        for why in &read.missing {
            if found_somewhere.contains(&(why.span.path().to_owned(), why.span.line()))
                && !read.found.iter().any(|item| item.line() == why.span.line())
            {
                read.release.doubt = Some(Doubt::Unknown(why.clone()));
            }
        }
    }
}

/// An empty `default` beside other environments may be there only because helmfile wants one. So its releases count
/// on an assumption, and only those that lack no file and no value, without which helmfile would stop.
fn spare_releases(state: &State, declared_at: &Span) -> Vec<ReadRelease> {
    let mut collector = Collector::default();
    collector.add(state, outermost(&state.path));
    let mut releases = collector.releases;
    releases
        .retain(|read| read.release.doubt.is_none() && !has_unknown(&read.release.values(None)));
    for read in &mut releases {
        let assumption = AssumptionKind::DefaultValues.at(declared_at);
        read.release.origin = Arc::new(read.release.origin.assuming(assumption));
    }
    releases
}

#[cfg(test)]
mod tests;
