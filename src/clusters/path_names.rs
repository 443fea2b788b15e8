//! Reads the names in a path, by what each of its folders stands for.

use std::path::Path;

use super::environments;
use super::folders::Folders;
use super::names::Names;
use crate::model::{conventions, paths};

impl Names {
    pub fn of_path(folders: &Folders, path: &Path) -> Self {
        let mut names = Self::of_folders_around(folders, path);
        names.set_file_stem(paths::stem(path));
        if names.environments.is_empty() {
            names.environments.extend(environments::of_file(path));
        }

        // `east.tfvars` and `clusters/east.yaml` are named for a cluster, while `values-east.yaml` only may be.
        let variant = conventions::variant(paths::file_name(path));
        if conventions::is_variable_file(path)
            || folders.base.is_in(conventions::CLUSTER_LISTS, path)
        {
            names.add_cluster_name(variant.unwrap_or(paths::stem(path)));
        } else if let Some(variant) = variant {
            names.set_file_stem(variant);
        }
        names
    }

    fn of_folders_around(folders: &Folders, path: &Path) -> Self {
        let Some(folder) = folders.base.folders_around(path).next() else {
            return Self::default();
        };
        let mut names = folders
            .names_down_to
            .get(paths::folder(folder).as_os_str(), || {
                Self::of_folders_around(folders, folder)
            });
        let environments = folders.environments_of(folder);
        let is_certain = !environments.is_empty() || folders.is_cluster_or_environment(folder);
        names.add(paths::file_name(folder), is_certain);
        names.environments.extend(environments);
        names
    }
}
