//! What each folder stands for: one cluster, a platform, an environment, samples or retired files.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::base::Base;
use super::cluster_folders::{Finder, sibling_sets};
use super::declared_names::DeclaredNames;
use super::environments;
use super::layout::Layout;
use super::names::Names;
use crate::model::conventions::{
    self, CLUSTER_LISTS, ENVIRONMENT_LISTS, LOCAL_ENVIRONMENTS, RETIRED_FOLDERS, SAMPLE_FOLDERS,
    is_one_of,
};
use crate::model::paths::{self, file_name};
use crate::model::{Declaration, Memo, Platform};

pub struct Folders {
    pub base: Base,
    /// What is known of the entries of each folder. Most folders have nothing of note, and are left out.
    by_parent: FxHashMap<PathBuf, Siblings>,
    /// The folders that may each stand for a cluster that is not declared.
    possible_clusters: FxHashSet<PathBuf>,
    /// The names of a folder and of those around it. Thousands of files may have the same ones.
    pub names_down_to: Memo<OsString, Names>,
}

/// The files and folders that lie directly in one folder.
#[derive(Default)]
struct Siblings {
    /// Those that each stand for one cluster.
    clusters: BTreeSet<PathBuf>,
    /// How many are named for a platform, as `clusters/eks` is.
    platform_count: usize,
    /// The environments that they are named for.
    environments: BTreeSet<&'static str>,
}

impl Folders {
    pub fn new(layout: Layout, declarations: &[Declaration]) -> Self {
        let (mut folders, named_files) = rayon::join(
            || Self::without_file_names(layout, declarations),
            || files_named_for_environments(layout.files),
        );
        for (file, environments) in named_files {
            folders.siblings_mut(file).environments.extend(environments);
        }
        folders
    }

    fn without_file_names(layout: Layout, declarations: &[Declaration]) -> Self {
        let base = Base::new(layout.base);
        let all_folders = folders_of(&base, layout.files);
        let finder = Finder {
            base: &base,
            folders: &all_folders,
            sibling_sets: sibling_sets(all_folders.iter().copied()).collect(),
            entry_points: layout.entry_points,
            declarations,
            declared_names: DeclaredNames::new(declarations),
        };
        let clusters = finder.cluster_folders();
        let possible_clusters = finder.possible_cluster_folders(&clusters);

        let mut folders = Self {
            base: Base::new(layout.base),
            by_parent: FxHashMap::default(),
            names_down_to: Memo::default(),
            possible_clusters: possible_clusters.into_iter().map(PathBuf::from).collect(),
        };
        for cluster in clusters {
            folders
                .siblings_mut(cluster)
                .clusters
                .insert(cluster.into());
        }
        for &folder in &all_folders {
            if folders.platform_of(folder).is_some() {
                folders.siblings_mut(folder).platform_count += 1;
            }
            for environment in folders.environments_in_name(folder) {
                let siblings = folders.siblings_mut(folder);
                siblings.environments.insert(environment);
            }
        }
        folders
    }

    /// What is known of a path and those beside it.
    fn siblings(&self, path: &Path) -> Option<&Siblings> {
        self.by_parent.get(paths::folder(path))
    }

    fn siblings_mut(&mut self, path: &Path) -> &mut Siblings {
        let parent = paths::folder(path);
        self.by_parent.entry(parent.into()).or_default()
    }

    fn is_cluster(&self, path: &Path) -> bool {
        self.siblings(path)
            .is_some_and(|siblings| siblings.clusters.contains(path))
    }

    pub fn may_be_undeclared_cluster(&self, folder: &Path) -> bool {
        self.possible_clusters.contains(folder)
    }

    /// The innermost folder around a file that stands for one cluster, or the file itself if it does.
    pub fn cluster_around<'a>(&self, file: &'a Path) -> Option<&'a Path> {
        self.base.up_from(file).find(|path| self.is_cluster(path))
    }

    /// Each set of sibling folders that stand for clusters.
    pub fn cluster_sets(&self) -> impl Iterator<Item = &BTreeSet<PathBuf>> {
        let sets = self.by_parent.values().map(|siblings| &siblings.clusters);
        sets.filter(|clusters| !clusters.is_empty())
    }

    /// Whether a folder that stands for a cluster or a platform has another such folder beside it.
    pub fn has_sibling_cluster(&self, folder: &Path) -> bool {
        match self.siblings(folder) {
            Some(siblings) => siblings.clusters.len() + siblings.platform_count > 1,
            None => false,
        }
    }

    fn platform_of(&self, folder: &Path) -> Option<Platform> {
        if self.base.is_in(CLUSTER_LISTS, folder) {
            conventions::platform(file_name(folder))
        } else {
            None
        }
    }

    /// The folder around a file that sets one platform's clusters apart from others, as in `clusters/{eks,talos}`.
    pub fn platform_around<'a>(&self, file: &'a Path) -> Option<(&'a Path, Platform)> {
        for folder in self.base.folders_around(file) {
            if let Some(platform) = self.platform_of(folder) {
                return self
                    .has_sibling_cluster(folder)
                    .then_some((folder, platform));
            }
        }
        None
    }

    /// Whether its place shows that a folder is named for a cluster or an environment. Each word of such a name counts:
    /// `overlays/dev-eu` is for `dev`, while `apps/dev-tools` is not.
    pub fn is_cluster_or_environment(&self, folder: &Path) -> bool {
        self.base.is_in(ENVIRONMENT_LISTS, folder) || self.is_cluster(folder)
    }

    fn environments_in_name(&self, folder: &Path) -> Vec<&'static str> {
        if self.is_cluster_or_environment(folder) {
            environments::in_words(file_name(folder))
        } else {
            environments::in_whole_name(file_name(folder))
        }
    }

    /// The environments that a folder is named for. A folder of tests is not the environment `test`.
    pub fn environments_of(&self, folder: &Path) -> Vec<&'static str> {
        if self.is_sample(folder) {
            Vec::new()
        } else {
            self.environments_in_name(folder)
        }
    }

    /// Whether something in the same folder as this path is named for an environment that passes the test.
    fn is_beside_environment(&self, path: &Path, test: impl Fn(&str) -> bool) -> bool {
        match self.siblings(path) {
            Some(siblings) => siblings.environments.iter().copied().any(test),
            None => false,
        }
    }

    /// The name which shows that a file is for a developer's machine, as in `overlays/local` and
    /// `values-minikube.yaml`. A folder counts only among environments, so `storage/local` does not.
    pub fn local_environment<'a>(&self, file: &'a Path) -> Option<&'a str> {
        for folder in self.base.folders_around(file) {
            if is_one_of(LOCAL_ENVIRONMENTS, file_name(folder))
                && (self.base.is_in(ENVIRONMENT_LISTS, folder)
                    || self.is_beside_environment(folder, |_| true))
            {
                return Some(file_name(folder));
            }
        }
        conventions::variant(file_name(file))
            .filter(|variant| is_one_of(LOCAL_ENVIRONMENTS, variant))
    }

    /// Whether a folder holds tests or examples. `test` does not if it is a cluster's folder, or if it stands beside
    /// `prod` or `staging`.
    fn is_sample(&self, folder: &Path) -> bool {
        let name = file_name(folder);
        if !is_one_of(SAMPLE_FOLDERS, name) || self.is_cluster_or_environment(folder) {
            return false;
        }
        let is_environment = conventions::is_environment(name)
            && self.is_beside_environment(folder, |other| matches!(other, "prod" | "staging"));
        !is_environment
    }

    /// The innermost folder of tests or examples around a file.
    pub fn sample_around<'a>(&self, file: &'a Path) -> Option<&'a Path> {
        let mut folders = self.base.folders_around(file);
        folders.find(|folder| self.is_sample(folder))
    }

    /// Whether a file lies in a folder such as `legacy`.
    pub fn is_retired(&self, file: &Path) -> bool {
        let mut folders = self.base.folders_around(file);
        folders.any(|folder| is_one_of(RETIRED_FOLDERS, file_name(folder)))
    }

    /// Whether some folder around a file has entries for both sets of environments, as `overlays/{dev,prod}` has.
    pub fn keeps_apart(
        &self,
        file: &Path,
        first: &BTreeSet<&str>,
        second: &BTreeSet<&str>,
    ) -> bool {
        for folder in file.ancestors() {
            if let Some(entries) = self.by_parent.get(folder)
                && !entries.environments.is_disjoint(first)
                && !entries.environments.is_disjoint(second)
            {
                return true;
            }
        }
        false
    }
}

fn files_named_for_environments(files: &[PathBuf]) -> Vec<(&Path, Vec<&'static str>)> {
    files
        .par_iter()
        .map(|file| (file.as_path(), environments::of_file(file)))
        .filter(|(_, environments)| !environments.is_empty())
        .collect()
}

/// Every folder below the base that holds one of these files, at any depth.
fn folders_of<'a>(base: &Base, files: &'a [PathBuf]) -> Vec<&'a Path> {
    let mut seen = FxHashSet::default();
    let mut folders = Vec::new();
    for file in files {
        for folder in base.folders_around(file) {
            // The folders around a known one are known too.
            if !seen.insert(folder.as_os_str()) {
                break;
            }
            folders.push(folder);
        }
    }
    folders
}
