//! Finds the folders that each stand for one cluster, such as `clusters/east`.
//!
//! A file at which Flux or Argo CD starts, such as `clusters/east.yaml`, can be a "cluster folder" too.

use std::path::Path;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::base::Base;
use super::declared_names::DeclaredNames;
use super::environments;
use crate::model::conventions::{
    self, APPLICATION_LISTS, CLUSTER_HOMES, CLUSTER_LISTS, ENVIRONMENT_LISTS, GENERIC,
    RETIRED_FOLDERS, SAMPLE_FOLDERS, SITE_LISTS, is_one_of,
};
use crate::model::paths::{self, file_name};
use crate::model::{Declaration, EntryPoint, Founding};

/// The name of the cluster that a folder or a file stands for.
pub fn name(path: &Path) -> &str {
    let name = file_name(path);
    let stem = name.strip_suffix(".yaml").or(name.strip_suffix(".yml"));
    stem.unwrap_or(name)
}

pub struct Finder<'a> {
    pub base: &'a Base,
    /// Every folder below the base.
    pub folders: &'a [&'a Path],
    /// The same folders, by the folder that they lie in.
    pub sibling_sets: Vec<Vec<&'a Path>>,
    pub entry_points: &'a [EntryPoint],
    pub declarations: &'a [Declaration],
    pub declared_names: DeclaredNames<'a>,
}

impl<'a> Finder<'a> {
    pub fn cluster_folders(&self) -> FxHashSet<&'a Path> {
        let mut found: FxHashSet<_> = self.folders_in(CLUSTER_LISTS).collect();
        let lists = [CLUSTER_LISTS, ENVIRONMENT_LISTS, CLUSTER_HOMES].concat();
        found.extend(self.beside_declared_cluster(self.folders_in(&lists)));
        let entry_files = self.entry_points.iter().map(|entry| &*entry.path);
        let listed_files = entry_files.filter(|file| self.base.is_in(&lists, file));
        found.extend(self.beside_declared_cluster(listed_files));
        found.extend(self.with_own_gitops());
        let beside_declaration = self.beside_declaration();
        found.extend(&beside_declaration);
        found.retain(|path| !is_one_of(GENERIC, name(path)));
        // Contents show that these are clusters, whatever they are called.
        found.extend(self.with_duplicate_entry_point());
        found.extend(self.repeating_names_of(&found));
        found.extend(self.named_after(&beside_declaration, &found));
        found
    }

    /// The folders that lie directly in one with any of these names.
    fn folders_in(&self, names: &[&str]) -> impl Iterator<Item = &'a Path> {
        self.folders_placed(|folder| self.base.is_in(names, folder))
    }

    /// The folders that pass a test which siblings all pass or all fail.
    fn folders_placed(&self, test: impl Fn(&Path) -> bool) -> impl Iterator<Item = &'a Path> {
        let sets = self.sibling_sets.iter();
        sets.filter(move |siblings| siblings.first().is_some_and(|first| test(first)))
            .flatten()
            .copied()
    }

    /// The folders in one such as `envs`, if one of them declares a whole cluster. A bare environment such as `prod`
    /// is left to the rules for environments, since the workloads of that cluster may be under any other name.
    fn beside_declaration(&self) -> Vec<&'a Path> {
        let mut declaring = FxHashSet::default();
        for declaration in self.declarations {
            if !matches!(declaration.founds, None | Some(Founding::Local)) {
                declaring.extend(self.base.folders_around(&declaration.origin.home));
            }
        }
        let listed = self
            .folders_in(ENVIRONMENT_LISTS)
            .filter(|folder| !is_one_of(GENERIC, name(folder)));
        let mut found = Vec::new();
        for siblings in sibling_sets(listed) {
            let has_cluster = siblings.iter().any(|folder| {
                declaring.contains(folder) && !conventions::is_environment(name(folder))
            });
            if has_cluster && siblings.len() > 1 {
                found.extend(siblings);
            }
        }
        found
    }

    /// The folders elsewhere that have the name of one of these, as `gitops/west` has of `envs/west`. An application
    /// may have it by chance, and so may a part of another cluster.
    fn named_after(&self, named: &[&Path], cluster_folders: &FxHashSet<&Path>) -> Vec<&'a Path> {
        let names: FxHashSet<_> = named.iter().copied().map(name).collect();
        let mut found = Vec::new();
        for &folder in self.folders {
            if names.contains(file_name(folder))
                && conventions::is_distinctive(file_name(folder))
                && !self.base.is_in(APPLICATION_LISTS, folder)
                && !self
                    .base
                    .folders_around(folder)
                    .any(|above| cluster_folders.contains(above))
            {
                found.push(folder);
            }
        }
        found
    }

    /// The siblings among `listed`, if one of them has a declared cluster's name. `envs/west` stands for a cluster if
    /// `envs/east` does.
    fn beside_declared_cluster(&self, listed: impl Iterator<Item = &'a Path>) -> Vec<&'a Path> {
        let mut found = Vec::new();
        for siblings in sibling_sets(listed) {
            if siblings
                .iter()
                .any(|path| self.names_declared_cluster(path))
            {
                found.extend(siblings);
            }
        }
        found
    }

    fn names_declared_cluster(&self, path: &Path) -> bool {
        let name = name(path);
        let declared = &self.declared_names;
        // A bare environment proves too little: `overlays/canary` need not be a cluster because `overlays/prod` is.
        if declared.contains(name) && !conventions::is_environment(name) {
            return true;
        }
        // The environment shows that `prod-east` is short for `shop-prod-east`, and is no application's name.
        !environments::in_words(name).is_empty()
            && declared.has_form_of(name, conventions::is_distinctive)
            && declared.has_form_of(name, conventions::is_environment)
    }

    /// Sibling folders that repeat the names of cluster folders, as `talos/{a,b}` do for `clusters/{a,b}`. It takes
    /// two, since one such name could be chance.
    fn repeating_names_of(&self, cluster_folders: &FxHashSet<&Path>) -> Vec<&'a Path> {
        let names: FxHashSet<_> = cluster_folders.iter().copied().map(name).collect();
        let folders = self.folders.iter().copied();
        let mut found = Vec::new();
        for siblings in sibling_sets(folders.filter(|folder| names.contains(file_name(folder)))) {
            if siblings.len() > 1 {
                found.extend(siblings);
            }
        }
        found
    }

    /// Sibling folders that each start a Flux or an Argo CD of their own.
    fn with_own_gitops(&self) -> FxHashSet<&'a Path> {
        let mut with_entry_point = FxHashSet::default();
        for entry_point in self.entry_points {
            with_entry_point.extend(self.base.folders_around(&entry_point.path));
        }
        let mut certain = self.with_duplicate_entry_point();
        certain.extend(self.named_for_declared_cluster(&with_entry_point));
        let parents: FxHashSet<_> = certain.into_iter().map(Path::parent).collect();
        with_entry_point.retain(|folder| parents.contains(&folder.parent()));
        with_entry_point
    }

    /// One cluster cannot hold an object twice. So if `a/root.yaml` and `b/root.yaml` both hold the Application
    /// `root`, then `a` and `b` are different clusters.
    fn with_duplicate_entry_point(&self) -> Vec<&'a Path> {
        let by_object = self
            .entry_points
            .iter()
            .into_group_map_by(|entry| &entry.object);
        let mut found = Vec::new();
        for duplicates in by_object.into_values() {
            let files = duplicates.into_iter().map(|entry| &entry.path).sorted();
            for (file, next_file) in files.tuple_windows() {
                if let Some(folders) = differing_folders(file, next_file)
                    && !folders.into_iter().any(is_sample_or_retired)
                {
                    found.extend(folders);
                }
            }
        }
        found
    }

    /// Those of these folders that have exactly the name of a declared cluster.
    fn named_for_declared_cluster(&self, folders: &FxHashSet<&'a Path>) -> Vec<&'a Path> {
        let by_name = self
            .declarations
            .iter()
            .into_group_map_by(|declaration| declaration.cluster.as_deref());
        let mut found = Vec::new();
        for &folder in folders {
            let Some(declarations) = by_name.get(&Some(file_name(folder))) else {
                continue;
            };
            // A folder at the top may just be named for the same product as the cluster, unless it declares it.
            let may_be_product = self.base.is_parent_of(folder)
                && !declarations
                    .iter()
                    .any(|declaration| declaration.origin.home.starts_with(folder));
            if !may_be_product && !self.base.is_in(APPLICATION_LISTS, folder) {
                found.push(folder);
            }
        }
        found
    }

    /// Folders that match no declared cluster, beside one that seems to.
    ///
    /// With the cluster `prod-east`, `west` in `clusters/prod/{east,west}` is probably another cluster. That is not
    /// certain: with the cluster `shop-prod`, `billing` in `clusters/prod/{shop,billing}` is only an application.
    pub fn possible_cluster_folders(&self, certain: &FxHashSet<&Path>) -> Vec<&'a Path> {
        let undecided = self
            .folders_placed(|folder| self.is_where_clusters_go(folder))
            .filter(|folder| !is_one_of(GENERIC, name(folder)) && !certain.contains(folder));
        let mut found = Vec::new();
        for siblings in sibling_sets(undecided) {
            if siblings
                .iter()
                .any(|folder| self.resembles_declared_cluster(folder))
            {
                found.extend(siblings);
            }
        }
        found.retain(|folder| !self.declared_names.has_form_of(name(folder), |_| true));
        found
    }

    fn is_where_clusters_go(&self, folder: &Path) -> bool {
        let is_listed = self.base.is_in(ENVIRONMENT_LISTS, folder)
            || self.base.is_in(CLUSTER_HOMES, folder)
            || self.base.is_in(SITE_LISTS, folder);
        let is_in_cluster_group = folder
            .parent()
            .is_some_and(|parent| self.base.is_in(CLUSTER_LISTS, parent));
        is_listed || is_in_cluster_group
    }

    /// A word does not count if a folder above has it too: in `clusters/shop-prod/shop`, `shop` is an application.
    fn resembles_declared_cluster(&self, folder: &Path) -> bool {
        let mut words_above = Vec::new();
        for above in self.base.folders_around(folder) {
            words_above.extend(conventions::words(name(above)));
        }
        self.declared_names.has_form_of(name(folder), |word| {
            conventions::is_distinctive(word) && !words_above.contains(&word.into())
        })
    }
}

/// Groups paths by the folder that they lie in.
pub fn sibling_sets<'a>(
    paths: impl Iterator<Item = &'a Path>,
) -> impl Iterator<Item = Vec<&'a Path>> {
    paths
        .into_group_map_by(|&path| paths::folder(path).as_os_str())
        .into_values()
}

fn is_sample_or_retired(folder: &Path) -> bool {
    let name = file_name(folder);
    is_one_of(SAMPLE_FOLDERS, name) || is_one_of(RETIRED_FOLDERS, name)
}

/// The sibling folders in which two paths differ, if that is their only difference: `x/a` and `x/b` for
/// `x/a/apps/root.yaml` and `x/b/apps/root.yaml`.
fn differing_folders<'a>(first: &'a Path, second: &'a Path) -> Option<[&'a Path; 2]> {
    if first.file_name() != second.file_name() {
        return None;
    }
    for (first_folder, second_folder) in first.ancestors().zip(second.ancestors()) {
        if first_folder.file_name() != second_folder.file_name() {
            let are_siblings = first_folder.parent() == second_folder.parent();
            return are_siblings.then_some([first_folder, second_folder]);
        }
    }
    None
}
