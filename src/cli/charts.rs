//! Sets up helm as the arguments, the configuration and the environment say.

use std::path::PathBuf;

use etcetera::BaseStrategy;

use super::args::{HelmChoice, Input, RemoteChoice};
use super::progress::Bar;
use crate::render::helm::{Helm, HelmMode, RemoteCharts};

pub fn helm(input: &Input, configured: RemoteCharts) -> Helm {
    let mode = match input.charts.helm {
        HelmChoice::Auto => HelmMode::Auto,
        HelmChoice::Always => HelmMode::Always,
        HelmChoice::Never => HelmMode::Never,
    };
    let remote_charts = remote_charts(input, configured);
    Helm::new(mode, remote_charts, cache_folder(), Box::new(Bar::new()))
}

pub fn remote_charts(input: &Input, configured: RemoteCharts) -> RemoteCharts {
    match input.charts.remote_charts {
        Some(RemoteChoice::Never) => RemoteCharts::Never,
        Some(RemoteChoice::Cached) => RemoteCharts::Cached,
        Some(RemoteChoice::Fetch) => RemoteCharts::Fetch,
        None => configured,
    }
}

fn cache_folder() -> Option<PathBuf> {
    let chosen = std::env::var_os("TAINTLINT_CACHE_DIR").unwrap_or_default();
    if !chosen.is_empty() {
        return Some(chosen.into());
    }
    let user_folders = etcetera::choose_base_strategy().ok()?;
    Some(user_folders.cache_dir().join("taintlint"))
}
