//! Loads and renders the chart of each release. If that fails, the release's values are checked in place of its pods.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use itertools::Itertools;
use rayon::prelude::*;

use super::capabilities::Clusters;
use super::chart::Chart;
use super::dependency::{DEPENDENCY_FILES, Dependency};
use super::ignored;
use super::installation::Installation;
use super::package::Package;
use super::program::{Helm, RemoteCharts, Task};
use super::remote::PULLS_AT_ONCE;
use super::subcharts::{self, ChartLoader, Loaded, Unavailable};
use crate::model::{Cause, ChartFailure, Memo, Skipped, paths};
use crate::render::release::Release;
use crate::render::release::known::{self, KnownChart};
use crate::render::release::reference::{ChartRef, RemoteChart};
use crate::render::{ParseCache, Rendered};
use crate::syntax::Tree;

pub struct Renderer<'a> {
    cache: &'a ParseCache<'a>,
    helm: &'a Helm,
    clusters: Clusters<'a>,
    /// The charts loaded so far, by their reference and by whether their `values.yaml` is replaced.
    charts: Memo<(ChartRef, bool), Result<Arc<Chart>, Unavailable>>,
}

impl<'a> Renderer<'a> {
    pub fn new(cache: &'a ParseCache<'a>, helm: &'a Helm, clusters: Clusters<'a>) -> Self {
        Self {
            cache,
            helm,
            clusters,
            charts: Memo::default(),
        }
    }

    pub fn render_all(&self, releases: &[Release]) -> Vec<Rendered> {
        if self.helm.remote_charts == RemoteCharts::Fetch
            && !self.helm.pulls_in_background
            && !releases.is_empty()
            && self.helm.version().is_ok()
        {
            self.pull_all(&self.charts_to_pull(releases));
        }
        self.helm.progress.start(Task::Render, releases.len());
        let mut rendered: Vec<_> = releases
            .par_iter()
            .with_max_len(1)
            .map(|release| self.render(release))
            .inspect(|_| self.helm.progress.advance(1))
            .collect();
        self.helm.progress.finish();
        ignored::keep_if_ignored_by_all(releases, &mut rendered);
        rendered
    }

    pub fn render(&self, release: &Release) -> Rendered {
        let mut release = release.clone();
        let mut rendered = Rendered::default();
        if let Some(folder) = release.folder().map(Path::to_owned) {
            release.read_chart_files(|name| self.cache.first(&paths::join(&folder, name)).ok());
            rendered.used.insert(folder.join("values.yaml"));
            for subchart in self.cache.files.files_in(&folder.join("charts")) {
                rendered.used.insert(subchart.join("values.yaml"));
            }
        }
        rendered.used.extend(release.files.iter().cloned());
        match self.install(&release) {
            Ok(mut output) => {
                for document in &mut output.documents {
                    document.source = release.source;
                }
                return rendered.merged(output);
            }
            Err(None) => {}
            Err(Some(cause)) => rendered.skipped.push(match release.folder() {
                Some(folder) => Skipped::new(folder, cause),
                None => cause.at(&release.span).into(),
            }),
        }
        rendered.merged(self.values_alone(release))
    }

    fn install(&self, release: &Release) -> Result<Rendered, Unavailable> {
        let reference = release.chart.as_ref().ok_or(None)?;
        let key = (reference.clone(), release.replaces_defaults);
        let chart = self.charts.get(&key, || {
            self.load_chart(reference, release.replaces_defaults)
        })?;
        Installation::new(self.cache, self.helm, self.clusters, release, &chart)
            .render()
            .map_err(Some)
    }

    /// The values of a release whose chart was not rendered.
    fn values_alone(&self, mut release: Release) -> Rendered {
        release.read_chart_files(|_| None);
        let defaults = match release.folder() {
            Some(folder) if !release.replaces_defaults => self
                .cache
                .first(&folder.join("values.yaml"))
                .unwrap_or_default(),
            _ => None,
        };
        let values = release.values(defaults.as_ref());
        let mut rendered = Rendered::default();
        let charts = match release.folder() {
            Some(folder) => self.known_dependencies(folder, &values),
            None => known::recognise(release.chart.as_ref(), "", &release.span),
        };
        // The templates of a chart in the repository may read any value, and were not looked at.
        if release
            .folder()
            .is_none_or(|folder| !self.cache.files.is_folder(&folder.join("templates")))
        {
            rendered.defects = ignored::by_known_charts(&charts, &values);
        }
        rendered.documents.push(release.as_document(values, charts));
        rendered
    }

    /// The well-known charts among the dependencies that these values enable.
    fn known_dependencies(&self, folder: &Path, values: &Tree) -> Vec<KnownChart> {
        let mut charts = Vec::new();
        for file in DEPENDENCY_FILES {
            let Ok(Some(metadata)) = self.cache.first(&folder.join(file)) else {
                continue;
            };
            for dependency in Dependency::all_in(&metadata) {
                if dependency.is_enabled(values, "") {
                    charts.extend(dependency.known_charts(&format!("{}.", dependency.alias())));
                }
            }
        }
        charts
    }

    fn load_chart(
        &self,
        reference: &ChartRef,
        replaces_defaults: bool,
    ) -> Result<Arc<Chart>, Unavailable> {
        let mut loader = self;
        let loaded = loader.load(reference)?;
        Ok(Arc::new(Chart::new(loaded, replaces_defaults, &mut loader)))
    }

    fn load_folder(&self, folder: &Path) -> Result<Loaded, ChartFailure> {
        self.helm.version()?;
        if self.cache.files.check(&folder.join("Chart.yaml")).is_err() {
            return Err(ChartFailure::NoChartFile);
        }
        let package = Package::load(self.cache.files, folder).map_err(ChartFailure::Unreadable)?;
        Ok(Loaded {
            package: Arc::new(package),
            stale: None,
        })
    }

    fn load_remote(&self, chart: &RemoteChart) -> Result<Loaded, ChartFailure> {
        self.helm.version()?;
        self.helm.remote(chart, self.cache.files)
    }

    /// The remote charts of the releases, and the remote dependencies that their local charts do not vendor.
    fn charts_to_pull(&self, releases: &[Release]) -> Vec<RemoteChart> {
        let mut recorder = RemoteChartRecorder {
            renderer: self,
            charts: Vec::new(),
        };
        for reference in releases.iter().flat_map(|release| &release.chart).unique() {
            if let Ok(loaded) = recorder.load(reference) {
                subcharts::resolve(&mut Arc::unwrap_or_clone(loaded.package), &mut recorder);
            }
        }
        recorder.charts.into_iter().unique().collect()
    }

    fn pull_all(&self, charts: &[RemoteChart]) {
        self.helm.progress.start(Task::Pull, charts.len());
        let next_index = AtomicUsize::new(0);
        std::thread::scope(|scope| {
            for _ in 0..PULLS_AT_ONCE.min(charts.len()) {
                scope.spawn(|| self.pull_remaining(charts, &next_index));
            }
        });
        self.helm.progress.finish();
    }

    fn pull_remaining(&self, charts: &[RemoteChart], next_index: &AtomicUsize) {
        while let Some(chart) = charts.get(next_index.fetch_add(1, Ordering::Relaxed)) {
            // `Helm` remembers a failure, and each release that needs the chart reports it.
            _ = self.helm.remote(chart, self.cache.files);
            self.helm.progress.advance(1);
        }
    }
}

impl ChartLoader for &Renderer<'_> {
    fn load(&mut self, reference: &ChartRef) -> Result<Loaded, Unavailable> {
        match reference {
            ChartRef::Path(folder) => self
                .load_folder(folder)
                .map_err(|why| Some(Cause::ChartNotRendered { why, values: None })),
            ChartRef::Remote(_) if self.helm.remote_charts == RemoteCharts::Never => Err(None),
            ChartRef::Remote(remote) => {
                let chart = remote.to_string().into();
                self.load_remote(remote)
                    .map_err(|why| Some(Cause::ChartNotPulled { chart, why }))
            }
        }
    }

    fn is_untracked(&self, path: &Path) -> bool {
        self.cache.files.is_untracked(path)
    }
}

/// Loads local charts, and only lists the remote ones, so that they can then be pulled in parallel.
struct RemoteChartRecorder<'a> {
    renderer: &'a Renderer<'a>,
    charts: Vec<RemoteChart>,
}

impl ChartLoader for RemoteChartRecorder<'_> {
    fn load(&mut self, reference: &ChartRef) -> Result<Loaded, Unavailable> {
        match reference {
            ChartRef::Path(_) => self.renderer.load(reference),
            ChartRef::Remote(remote) => {
                self.charts.push(remote.clone());
                Err(None)
            }
        }
    }

    fn is_untracked(&self, path: &Path) -> bool {
        self.renderer.is_untracked(path)
    }
}
