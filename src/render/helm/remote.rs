//! Remote charts: `helm pull`, behind the cache.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use rayon::{ThreadPool, ThreadPoolBuilder};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;

use super::cache::{CHARTS, Cache, Key};
use super::command::{self, HelmCommand, strings};
use super::leftovers;
use super::package::Package;
use super::subcharts::Loaded;
use crate::discover::Files;
use crate::model::{Cause, ChartFailure, ReadError, Staleness, locked};
use crate::render::release::reference::RemoteChart;

/// Pulls wait for the network, so there may be more of them than cores.
pub const PULLS_AT_ONCE: usize = 8;
const PULL_SECONDS: u64 = 60;

pub type Pulled = Result<Loaded, ChartFailure>;

pub struct Puller {
    cache: Option<Arc<Cache>>,
    repositories: OnceLock<Vec<Repository>>,
    /// What each fetch gave. No chart is fetched twice.
    fetched: Mutex<FxHashMap<RemoteChart, Pulled>>,
    background: OnceLock<Option<ThreadPool>>,
    started_in_background: Mutex<FxHashSet<RemoteChart>>,
    finished_in_background: AtomicUsize,
}

/// A chart repository that the user has added with `helm repo add`.
#[derive(Deserialize)]
struct Repository {
    name: String,
    url: String,
}

impl Puller {
    pub fn new(cache: Option<Arc<Cache>>) -> Self {
        Self {
            cache,
            repositories: OnceLock::new(),
            fetched: Mutex::default(),
            background: OnceLock::new(),
            started_in_background: Mutex::default(),
            finished_in_background: AtomicUsize::new(0),
        }
    }

    /// The chart that an earlier run pulled.
    pub fn cached(&self, chart: &RemoteChart) -> Option<Loaded> {
        self.read_cache(chart, Staleness::NotLookedUp)
    }

    /// A version range may mean a newer chart today, so the cached chart is then stale for the reason given.
    fn read_cache(&self, chart: &RemoteChart, why: Staleness) -> Option<Loaded> {
        let stored = self.cache.as_ref()?.get(&CHARTS, &key(chart))?;
        let stale = Cause::StaleChart {
            chart: chart.to_string().into(),
            why,
        };
        Some(Loaded {
            package: Arc::new(Package::from_bytes(&stored)?),
            stale: (!chart.is_pinned()).then_some(stale),
        })
    }

    pub fn fetch(&self, chart: &RemoteChart, heartbeat: &dyn Fn()) -> Pulled {
        if let Some(pulled) = locked(&self.fetched).get(chart) {
            return pulled.clone();
        }
        let pulled = self.read_cache_or_pull(chart, heartbeat);
        locked(&self.fetched).insert(chart.clone(), pulled.clone());
        pulled
    }

    fn read_cache_or_pull(&self, chart: &RemoteChart, heartbeat: &dyn Fn()) -> Pulled {
        if chart.is_pinned()
            && let Some(loaded) = self.cached(chart)
        {
            return Ok(loaded);
        }
        match self.pull(chart, heartbeat) {
            Ok(package) => Ok(Loaded {
                package: Arc::new(package),
                stale: None,
            }),
            Err(failure) => self
                .read_cache(chart, Staleness::PullFailed(failure.clone()))
                .ok_or(failure),
        }
    }

    /// Fetches a chart on another thread, unless that has been started before.
    pub fn start_fetching(self: &Arc<Self>, chart: &RemoteChart) {
        if !locked(&self.started_in_background).insert(chart.clone()) {
            return;
        }
        let threads = ThreadPoolBuilder::new().num_threads(PULLS_AT_ONCE);
        if let Some(threads) = self.background.get_or_init(|| threads.build().ok()) {
            let (puller, chart) = (Arc::clone(self), chart.clone());
            threads.spawn(move || puller.fetch_in_background(&chart));
        }
    }

    fn fetch_in_background(&self, chart: &RemoteChart) {
        // A failure is remembered, and each release that needs the chart reports it.
        _ = self.fetch(chart, &|| {});
        self.finished_in_background.fetch_add(1, Ordering::SeqCst);
    }

    pub fn finished_in_background(&self) -> usize {
        self.finished_in_background.load(Ordering::SeqCst)
    }

    /// What a fetch gave if it has ended, and otherwise what the cache has.
    pub fn fetched_so_far(&self, chart: &RemoteChart) -> Pulled {
        if let Some(pulled) = locked(&self.fetched).get(chart) {
            return pulled.clone();
        }
        self.cached(chart).ok_or(ChartFailure::NotPulledYet)
    }

    /// The name that the user gave to a chart repository with `helm repo add`.
    fn repository_name(&self, url: &str) -> Option<&str> {
        let repositories = self
            .repositories
            .get_or_init(|| list_repositories().unwrap_or_default());
        let repository = repositories
            .iter()
            .find(|repository| repository.url.trim_end_matches('/') == url)?;
        Some(&repository.name)
    }

    fn pull(&self, chart: &RemoteChart, heartbeat: &dyn Fn()) -> Result<Package, ChartFailure> {
        let mut last_failure = ChartFailure::BadReference;
        for attempt in chart.pull_attempts(self.repository_name(chart.source())) {
            let scratch = leftovers::empty_folder()?;
            let mut arguments = strings(&["pull", "--untar", "--untardir=pulled"]);
            arguments.extend(attempt);
            let command = HelmCommand {
                arguments: &arguments,
                folder: scratch.path(),
                input: "",
                timeout_seconds: PULL_SECONDS,
                heartbeat,
            };
            match command.run()?.into_result() {
                Ok(_) => return self.store(&scratch.path().join("pulled"), chart),
                Err(failure) => last_failure = failure,
            }
        }
        Err(last_failure)
    }

    /// Reads the chart that helm unpacked into a folder, and puts it in the cache.
    fn store(&self, pulled: &Path, chart: &RemoteChart) -> Result<Package, ChartFailure> {
        let files =
            Files::on_disk(pulled, []).map_err(|(_, error)| ChartFailure::Unreadable(error))?;
        let folder = files
            .files_in(pulled)
            .into_iter()
            .find(|folder| files.is_file(&folder.join("Chart.yaml")))
            .ok_or(ChartFailure::NoChartFile)?;
        let stored = Package::load(&files, &folder)
            .map_err(ChartFailure::Unreadable)?
            .to_bytes();
        if let Some(cache) = &self.cache {
            _ = cache.put(&CHARTS, &key(chart), &stored);
        }
        // The stored form has no paths into the temporary folder, which would pass for files of the repository.
        Package::from_bytes(&stored).ok_or(ChartFailure::Unreadable(ReadError::Special))
    }
}

fn key(chart: &RemoteChart) -> Key {
    Key::of([chart.to_string().as_bytes()])
}

fn list_repositories() -> Option<Vec<Repository>> {
    let listing = command::query(&["repo", "list", "--output=json"]).ok()?;
    serde_json::from_str(&listing).ok()
}
