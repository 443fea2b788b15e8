//! Every convention about names. `docs/node-sources.md` lists them for users, and a test keeps the two alike.
//!
//! A convention matches a whole folder name, or a file's name without its extension. Case and a leading `.` or `_` do
//! not count. A field that names the cluster comes before any of them.

use std::path::Path;

use super::{Platform, Str, names, paths};

/// Each environment's spellings. The first is the one that is shown.
pub const ENVIRONMENTS: [&[&str]; 8] = [
    &["prod", "production", "prd"],
    &["staging", "stage", "stg"],
    &["dev", "development", "develop"],
    &["test", "testing"],
    &["preprod"],
    &["qa"],
    &["uat"],
    &["sandbox"],
];

/// A folder that holds one folder for each cluster.
pub const CLUSTER_LISTS: &[&str] = &["clusters"];

/// A folder that holds one folder for each environment, or for each variant of an application.
pub const ENVIRONMENT_LISTS: &[&str] = &["environments", "envs", "env", "overlays"];

/// A folder that holds either the parts of one cluster, or one folder for each cluster.
pub const CLUSTER_HOMES: &[&str] = &["cluster"];

/// A folder that may hold one folder for each cluster, though `sites` may as well hold websites.
pub const SITE_LISTS: &[&str] = &["sites", "regions", "locations", "datacenters"];

/// An environment on a developer's machine.
pub const LOCAL_ENVIRONMENTS: &[&str] = &["local", "minikube", "kind", "k3d", "docker-desktop"];

/// A folder in `clusters/` that holds the clusters of one platform.
pub const PLATFORMS: [(&[&str], Platform); 4] = [
    (&["eks", "aws"], Platform::Eks),
    (&["gke", "gcp"], Platform::Gke),
    (&["aks", "azure"], Platform::Aks),
    (&["talos", "kops"], Platform::Other),
];

/// A folder that holds one folder for each application.
pub const APPLICATION_LISTS: &[&str] =
    &["apps", "applications", "services", "charts", "components"];

pub const SAMPLE_FOLDERS: &[&str] = &[
    "test",
    "tests",
    "testdata",
    "test-data",
    "e2e",
    "fixture",
    "fixtures",
    "example",
    "examples",
    "sample",
    "samples",
];

pub const RETIRED_FOLDERS: &[&str] = &[
    "legacy",
    "archive",
    "archived",
    "deprecated",
    "old",
    "retired",
    "unused",
    "attic",
    "disabled",
];

/// A folder of Terraform modules, which get their values from a caller.
pub const MODULE_FOLDERS: &[&str] = &["modules"];

/// A script whose taints are temporary.
pub const MAINTENANCE_SCRIPTS: &[&str] =
    &["drain", "cordon", "maintenance", "decommission", "evacuate"];

/// A file that probably declares pools. This matters only if it cannot be read.
pub const POOL_FILES: &[&str] = &[
    "cluster",
    "node",
    "nodes",
    "pool",
    "pools",
    "nodepool",
    "nodepools",
    "nodegroups",
];

/// The workloads, releases and add-ons that serve cluster DNS.
pub const DNS_WORKLOADS: &[&str] = &["coredns", "kube-dns", "rke2-coredns"];

/// The words by which a value in capitals, such as `POOL_NAME`, shows that it is still to be replaced.
pub const STAND_IN_WORDS: &[&str] = &[
    "NAME",
    "HOSTNAME",
    "KEY",
    "VALUE",
    "YOUR",
    "PLACEHOLDER",
    "REPLACE",
    "CHANGEME",
];

/// Names that every repository uses, and so tell no cluster from another.
#[rustfmt::skip]
pub const GENERIC: &[&str] = &[
    "addons", "aks", "all", "app", "applications", "apps", "argo", "argocd", "aws", "azure", "base", "bases", "chart",
    "charts", "cluster", "clusters", "common", "components", "config", "configs", "default", "deploy", "deployment",
    "deployments", "eks", "eksctl", "env", "environments", "envs", "flux", "flux-system", "gcp", "gitops", "gke", "helm",
    "iac", "infra", "infrastructure", "k8s", "karpenter", "kops", "kube", "kubernetes", "kustomization", "kustomize",
    "manifests", "modules", "node", "nodepools", "nodes", "overlay", "overlays", "pools", "primary", "scripts", "shared",
    "src", "talos", "template", "templates", "terraform", "tf", "this", "tofu", "values", "workloads", "yaml",
];

/// What separates the words of a name.
const SEPARATORS: [char; 3] = ['-', '_', '.'];

pub fn is_one_of(list: &[&str], name: &str) -> bool {
    is_listed(list, unmarked(name))
}

fn is_listed(list: &[&str], name: &str) -> bool {
    list.iter().any(|listed| listed.eq_ignore_ascii_case(name))
}

pub fn is_stand_in(value: &str) -> bool {
    names::is_in_capitals(value) && value.split('_').any(|word| STAND_IN_WORDS.contains(&word))
}

/// People put `.` or `_` around a folder's name to hide it or to sort it first.
fn unmarked(name: &str) -> &str {
    name.trim_matches(['.', '_'])
}

/// The environment that a whole name stands for. It may end in a number, as `prod2` does.
pub fn environment(name: &str) -> Option<&'static str> {
    let name = unmarked(name.trim_end_matches(|letter: char| letter.is_ascii_digit()));
    let spellings = ENVIRONMENTS
        .iter()
        .find(|spellings| is_listed(spellings, name))?;
    spellings.first().copied()
}

pub fn is_environment(name: &str) -> bool {
    environment(name).is_some()
}

pub fn platform(name: &str) -> Option<Platform> {
    let (_, platform) = PLATFORMS.iter().find(|(names, _)| is_one_of(names, name))?;
    Some(*platform)
}

/// The words of a name that is known to be a cluster's or an environment's, with each environment in one spelling.
/// `Shop_PRD` gives `shop` and `prod`. A number stays, since `prod1` and `prod2` are different clusters.
pub fn words(name: &str) -> Vec<Str> {
    let name = name
        .to_lowercase()
        .replace("non-prod", "nonprod")
        .replace("pre-prod", "preprod");
    let mut words = Vec::new();
    for word in name.split(SEPARATORS) {
        let is_numbered = word.ends_with(|letter: char| letter.is_ascii_digit());
        match environment(word) {
            Some(environment) if !is_numbered => words.push(environment.into()),
            _ if word.is_empty() => {}
            _ => words.push(word.into()),
        }
    }
    words
}

/// Whether a word of a name can tell one cluster from another of the same environment.
pub fn is_distinctive(word: &str) -> bool {
    environment(word).is_none() && !is_one_of(GENERIC, word)
}

/// Whether one name has every word of the other, as `gke-shop-east` has those of `gke-east`.
pub fn share_words(first: &str, second: &str) -> bool {
    let (first, second) = (words(first), words(second));
    has_all(&first, &second) || has_all(&second, &first)
}

fn has_all(words: &[Str], wanted: &[Str]) -> bool {
    wanted.iter().all(|word| words.contains(word))
}

/// Whether a file or its folder has the word `values` in its name, and so probably holds Helm values.
pub fn is_values_file(path: &Path) -> bool {
    let file_and_folder = paths::parts(path).rev().take(2);
    let mut words = file_and_folder.flat_map(|name| name.split(SEPARATORS));
    words.any(|word| word.eq_ignore_ascii_case("values"))
}

/// Whether a file holds Terraform variables, as `prod.tfvars` and `prod.tfvars.json` do.
pub fn is_variable_file(path: &Path) -> bool {
    variables_for(paths::file_name(path)).is_some()
}

/// The `x` of `x.tfvars`.
fn variables_for(name: &str) -> Option<&str> {
    const MARK: &[u8] = b".tfvars";
    let mut windows = name.as_bytes().windows(MARK.len());
    name.get(..windows.position(|window| window == MARK)?)
}

/// What a file of variables or values is for: the `x` of `x.tfvars`, `values-x.yaml` and `x.values.yaml`.
pub fn variant(file_name: &str) -> Option<&str> {
    if let Some(variant) = variables_for(file_name) {
        return Some(variant);
    }
    let stem = paths::without_extension(file_name);
    if let Some(rest) = stem.strip_prefix("values")
        && let Some(variant) = rest.strip_prefix(SEPARATORS)
    {
        return Some(variant);
    }
    stem.strip_suffix("values")?.strip_suffix(SEPARATORS)
}

/// Whether Nodes in this folder and in its subfolders are kept together.
pub fn is_node_folder(folder: &Path) -> bool {
    is_one_of(&["nodes"], paths::file_name(folder))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_lists_every_name() {
        let page = include_str!("../../docs/node-sources.md");
        let folders = [
            CLUSTER_LISTS,
            ENVIRONMENT_LISTS,
            APPLICATION_LISTS,
            SAMPLE_FOLDERS,
            RETIRED_FOLDERS,
        ];
        let others = [
            MODULE_FOLDERS,
            MAINTENANCE_SCRIPTS,
            POOL_FILES,
            DNS_WORKLOADS,
            SITE_LISTS,
            LOCAL_ENVIRONMENTS,
        ];
        let platforms = PLATFORMS.map(|(names, _)| names).concat();
        for name in [
            ENVIRONMENTS.concat(),
            platforms,
            folders.concat(),
            others.concat(),
            STAND_IN_WORDS.into(),
        ]
        .concat()
        {
            assert!(page.contains(&format!("`{name}`")), "{name}");
        }
    }

    #[test]
    fn only_a_whole_name_is_an_environment() {
        let names = [
            "Production",
            "prod2",
            "_dev",
            "dev-tools",
            "non-prod",
            "product",
        ];
        assert_eq!(
            names.map(environment),
            [Some("prod"), Some("prod"), Some("dev"), None, None, None]
        );
        assert_eq!(words("Shop_PRD.non-prod"), ["shop", "prod", "nonprod"]);
    }
}
