//! The helm program, behind the cache: `helm template`, and the way to `helm pull`.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};

use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::cache::{Cache, Key, RENDERS};
use super::command::{self, HelmCommand, TIMEOUT_SECONDS, strings};
use super::output::Output;
use super::package::StagedChart;
use super::remote::{Pulled, Puller};
use crate::discover::Files;
use crate::model::{ChartFailure, Str, locked};
use crate::render::ParseCache;
use crate::render::release::reference::RemoteChart;

/// How many renders of unsaved text are kept in memory.
const MAX_UNSAVED_RENDERS: usize = 2000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum HelmMode {
    #[default]
    Auto,
    /// A chart that does not render ends the run.
    Always,
    Never,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RemoteCharts {
    #[default]
    Never,
    Cached,
    Fetch,
}

#[derive(Clone, Copy)]
pub enum Task {
    Pull,
    Render,
}

/// Receives the progress of pulls and renders, which are slow.
pub trait Progress: Send + Sync {
    fn start(&self, task: Task, total: usize);
    /// `done` is zero while helm is still busy.
    fn advance(&self, done: u64);
    fn finish(&self);
}

impl Progress for () {
    fn start(&self, _: Task, _: usize) {}
    fn advance(&self, _: u64) {}
    fn finish(&self) {}
}

/// What `helm template` is told besides the chart and its values.
#[derive(Clone)]
pub struct Flags {
    pub name: Str,
    pub namespace: Str,
    pub kube_version: Str,
    pub api_versions: Vec<Str>,
}

/// Shared by all the scans of a run, so that nothing is asked or pulled twice.
pub struct Helm {
    pub mode: HelmMode,
    pub remote_charts: RemoteCharts,
    /// Charts are pulled in the background, and count as missing until they are there. An editor must not wait.
    pub pulls_in_background: bool,
    pub progress: Box<dyn Progress>,
    cache: Option<Arc<Cache>>,
    version: OnceLock<Result<String, ChartFailure>>,
    puller: Arc<Puller>,
    /// The renders that must not be written to the cache.
    in_memory: Mutex<FxHashMap<Key, Arc<Output>>>,
}

impl Helm {
    pub fn new(
        mode: HelmMode,
        remote_charts: RemoteCharts,
        cache: Option<PathBuf>,
        progress: Box<dyn Progress>,
    ) -> Self {
        let cache = cache.map(Cache::new).map(Arc::new);
        Self {
            mode,
            remote_charts,
            pulls_in_background: false,
            progress,
            puller: Arc::new(Puller::new(cache.clone())),
            cache,
            version: OnceLock::new(),
            in_memory: Mutex::default(),
        }
    }

    /// helm's version, or the reason why helm cannot be used at all.
    pub fn version(&self) -> Result<&str, ChartFailure> {
        let version = self.version.get_or_init(|| match self.mode {
            HelmMode::Never => Err(ChartFailure::SwitchedOff),
            _ => command::query(&["version", "--short"]),
        });
        version.as_deref().map_err(Clone::clone)
    }

    /// Whether helm has turned out to be missing or broken.
    pub fn is_unusable(&self) -> bool {
        matches!(self.version.get(), Some(Err(_)))
    }

    /// Runs `helm template`, unless its output for the same inputs is at hand.
    pub fn template(
        &self,
        parse_cache: &ParseCache,
        chart: &StagedChart,
        flags: &Flags,
        values: &str,
    ) -> Result<Arc<Output>, ChartFailure> {
        let version = self.version()?;
        let arguments = template_arguments(version, flags);
        let mut inputs = vec![
            // These two decide which part of the output is kept.
            env!("CARGO_PKG_VERSION").as_bytes(),
            parse_cache.relevance.description.as_bytes(),
            version.as_bytes(),
            chart.digest.as_bytes(),
            values.as_bytes(),
        ];
        inputs.extend(arguments.iter().map(String::as_bytes));
        let key = Key::of(inputs);
        if let Some(output) = self.earlier_render(&key) {
            return Ok(output);
        }

        let command = HelmCommand {
            arguments: &arguments,
            folder: chart.folder()?,
            input: values,
            timeout_seconds: TIMEOUT_SECONDS,
            heartbeat: &|| self.progress.advance(0),
        };
        let output = Arc::new(Output::new(command.run()?, parse_cache.relevance));
        if output.may_hold_secrets || parse_cache.files.has_unsaved_text() {
            self.keep_in_memory(key, &output);
        } else if let Some(cache) = &self.cache
            && let Ok(stored) = serde_json::to_vec(&*output)
        {
            // A cache that cannot be written costs only time.
            _ = cache.put(&RENDERS, &key, &stored);
        }
        Ok(output)
    }

    fn earlier_render(&self, key: &Key) -> Option<Arc<Output>> {
        if let Some(output) = locked(&self.in_memory).get(key) {
            return Some(Arc::clone(output));
        }
        let stored = self.cache.as_ref()?.get(&RENDERS, key)?;
        serde_json::from_slice(&stored).ok().map(Arc::new)
    }

    fn keep_in_memory(&self, key: Key, output: &Arc<Output>) {
        let mut in_memory = locked(&self.in_memory);
        if in_memory.len() >= MAX_UNSAVED_RENDERS {
            in_memory.clear();
        }
        in_memory.insert(key, Arc::clone(output));
    }

    /// Gets a remote chart from the cache, or from its source if that is allowed.
    pub fn remote(&self, chart: &RemoteChart, files: &Files) -> Pulled {
        if !chart.is_well_formed() {
            return Err(ChartFailure::BadReference);
        }
        if self.remote_charts != RemoteCharts::Fetch {
            return self.puller.cached(chart).ok_or(ChartFailure::NotCached);
        }
        if !self.pulls_in_background {
            return self.puller.fetch(chart, &|| self.progress.advance(0));
        }
        // A half-typed address could be anyone's host.
        if !files.has_unsaved_text() {
            self.puller.start_fetching(chart);
        }
        self.puller.fetched_so_far(chart)
    }

    /// How many pulls have ended in the background. Once this changes, a run may give another result.
    pub fn finished_pulls(&self) -> usize {
        self.puller.finished_in_background()
    }
}

fn template_arguments(helm_version: &str, flags: &Flags) -> Vec<String> {
    // With `--debug`, helm prints its output even if some of it is not YAML.
    let mut arguments = strings(&["template", "--debug", "--skip-tests", "--values=-"]);
    // A packed subchart may still have a schema that refers to a URL. Helm before 3.16 lacks the flag.
    if helm_3_minor_version(helm_version).is_none_or(|minor| minor >= 16) {
        arguments.push("--skip-schema-validation".into());
    }
    arguments.push(format!("--kube-version={}", flags.kube_version));
    for api in &flags.api_versions {
        arguments.push(format!("--api-versions={api}"));
    }
    arguments.push(format!("--namespace={}", flags.namespace));
    arguments.extend(strings(&["--", &flags.name, "./chart"]));
    arguments
}

fn helm_3_minor_version(version: &str) -> Option<u32> {
    version.strip_prefix("v3.")?.split('.').next()?.parse().ok()
}
