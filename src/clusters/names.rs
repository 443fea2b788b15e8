//! The names of a path or of a cluster, and how well two sets of them agree.

use std::collections::BTreeSet;

use super::environments;
use crate::model::conventions::{self, share_words};
use crate::model::{Str, contexts};

/// For `shop/overlays/prod-eu/web.yaml`, `all` is `shop` and `prod-eu`, `certain` is `prod-eu`, and the environment is
/// `prod`. Generic names such as `overlays` are left out.
#[derive(Clone, Debug, Default)]
pub struct Names {
    /// Whole names in lower case, outermost first.
    pub all: Vec<Str>,
    /// Those that are certainly a cluster's or an environment's.
    pub certain: Vec<Str>,
    pub environments: BTreeSet<&'static str>,
    /// The file's name without its extension, or the `x` of `values-x.yaml`.
    file_stem: Str,
}

/// How strongly some names point at a cluster. Fields are compared in order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Similarity {
    /// How many of the cluster's certain names and environments are among them.
    pub certain: usize,
    /// How many names of any kind both have.
    shared: usize,
    /// How many are only a form of one of the cluster's names, or match it only as the file's name.
    partial: usize,
}

impl Names {
    /// A destination may be a name, a URL or an ARN, so each part of it counts as a name.
    pub fn of_destination(destination: &str) -> Self {
        let mut names = Self::default();
        if let Some(cluster) = contexts::cluster_of(destination) {
            // The project, account and region only tell clusters of that name apart.
            for part in destination.split(['/', ':', '_', '.', '@']) {
                names.add_hint(part);
            }
            names.add_cluster_name(cluster);
            return names;
        }
        let with_dots = destination.split(['/', ':', '@']);
        for part in with_dots.chain(destination.split(['/', ':', '.'])) {
            if !part.is_empty() {
                names.add_cluster_name(part);
            }
        }
        names
    }

    pub fn add_cluster_name(&mut self, name: &str) {
        self.environments.extend(environments::in_words(name));
        self.add(name, true);
    }

    /// Adds a name that may tell a cluster from others, such as that of the module which makes it.
    pub fn add_hint(&mut self, name: &str) {
        self.add(name, false);
    }

    pub fn set_file_stem(&mut self, stem: &str) {
        self.file_stem = lower_case(stem);
    }

    pub fn add(&mut self, name: &str, is_certain: bool) {
        let name = lower_case(name);
        if conventions::is_one_of(conventions::GENERIC, &name) {
            return;
        }
        if is_certain && !self.certain.contains(&name) {
            self.certain.push(name.clone());
        }
        if !self.all.contains(&name) {
            self.all.push(name);
        }
    }

    pub fn extend(&mut self, other: Self) {
        for name in &other.all {
            self.add(name, other.certain.contains(name));
        }
        self.environments.extend(other.environments);
    }

    /// Whether both name environments, and none is the same.
    pub fn is_for_another_environment(&self, cluster: &Self) -> bool {
        !self.environments.is_empty()
            && !cluster.environments.is_empty()
            && self.environments.is_disjoint(&cluster.environments)
    }

    pub fn shared_with<'a>(&'a self, cluster: &'a Self) -> impl Iterator<Item = &'a Str> {
        self.all.iter().filter(|name| cluster.all.contains(name))
    }

    /// Whether these include a certain name of the cluster, or its environment.
    pub fn point_at(&self, cluster: &Self) -> bool {
        self.certain_matches(cluster) > 0
    }

    fn certain_matches(&self, cluster: &Self) -> usize {
        let names = cluster
            .certain
            .iter()
            .filter(|name| self.all.contains(name));
        let environments = self.environments.intersection(&cluster.environments);
        names.count() + environments.count()
    }

    pub fn similarity(&self, cluster: &Self) -> Similarity {
        let mut partial = usize::from(cluster.certain.contains(&self.file_stem));
        for name in &self.certain {
            if cluster.has_other_form_of(name) {
                partial += 1;
            }
        }
        Similarity {
            certain: self.certain_matches(cluster),
            shared: self.shared_with(cluster).count(),
            partial,
        }
    }

    /// Whether a certain name starts with these whole words, as `prow-build` does with `prow`.
    pub fn has_name_starting_with(&self, prefix: &str) -> bool {
        let mut rests = self
            .certain
            .iter()
            .filter_map(|name| name.strip_prefix(prefix));
        rests.any(|rest| rest.starts_with(['-', '_']))
    }

    pub fn has(&self, name: &str) -> bool {
        self.all.contains(&lower_case(name))
    }

    /// Whether a certain name is this name, or a shorter or longer form of it, as `gke-east` is of `gke-shop-east`.
    pub fn has_words_of(&self, name: &str) -> bool {
        self.certain.iter().any(|own| share_words(own, name))
    }

    /// As [`Self::has_words_of`], but the name itself does not count.
    fn has_other_form_of(&self, name: &str) -> bool {
        self.certain
            .iter()
            .any(|own| own != name && share_words(own, name))
    }

    pub fn has_environment_of(&self, name: &str) -> bool {
        environments::in_words(name)
            .iter()
            .any(|environment| self.environments.contains(environment))
    }
}

fn lower_case(name: &str) -> Str {
    if name.is_ascii() {
        Str::new(name).to_ascii_lowercase()
    } else {
        Str::from_str_to_lowercase(name)
    }
}

#[test]
fn letter_case_does_not_count_in_any_script() {
    assert!(Names::of_destination("Örebro").has("öREBRO"));
}
