//! The environments, such as `prod` and `staging`, that a name stands for.

use std::path::Path;

use crate::model::{conventions, paths};

/// The environment that a whole name is, if any. `prod` is one, and `prod-tools` is not.
pub fn in_whole_name(name: &str) -> Vec<&'static str> {
    Vec::from_iter(conventions::environment(name))
}

/// The environments among the words of a name. `shop-prod` has one.
pub fn in_words(name: &str) -> Vec<&'static str> {
    conventions::words(name)
        .iter()
        .filter_map(|word| conventions::environment(word))
        .collect()
}

/// The environments that a file is named for, as `prod.yaml` and `values-prod-eu.yaml` are.
pub fn of_file(file: &Path) -> Vec<&'static str> {
    let name = paths::file_name(file);
    let mut environments = match conventions::variant(name) {
        Some(variant) => in_words(variant),
        None => in_whole_name(paths::without_extension(name)),
    };
    // `test.yaml` and `values-test.yaml` are more often a test than an environment.
    if environments.contains(&"test") && !conventions::is_variable_file(file) {
        environments.retain(|&environment| environment != "test");
    }
    environments
}
