//! k3s and RKE2 configuration, also where an Ansible variable nests it.

use std::path::{Path, PathBuf};

use super::platform::{self, Traits};
use super::{fields, flags, settings};
use crate::extract::Reader;
use crate::model::platforms::NodeKind;
use crate::model::{Pool, PoolKind, keys, paths};
use crate::syntax::{Entry, Tree, WordSet};

/// What `is_config` and `is_plain_config` look for.
pub const WORDS: &[WordSet] = &[
    &["node-taint"],
    &["node-label"],
    &["tls-san"],
    &["cluster-init"],
    &["write-kubeconfig-mode"],
    &[":9345"],
];

/// Options that only a server takes, from RKE2's `docs/reference/server_config.md` and k3s's `cluster-init`.
const SERVER_OPTIONS: [&str; 13] = [
    "advertise-address",
    "agent-token",
    "cluster-cidr",
    "cluster-dns",
    "cluster-init",
    "cni",
    "datastore-endpoint",
    "disable",
    "disable-*",
    "etcd-*",
    "kube-apiserver-arg",
    "tls-san",
    "write-kubeconfig*",
];

fn is_setting(entry: &Entry) -> bool {
    matches!(entry.key.trim_end_matches('+'), "node-taint" | "node-label")
}

/// Whether a map sets k3s's node labels or taints.
pub fn is_config(settings: &Tree) -> bool {
    settings.entries().iter().any(is_setting)
}

/// Whether a map has options that only k3s and RKE2 have, even if it sets no label or taint.
pub fn is_plain_config(settings: &Tree) -> bool {
    let options = ["tls-san", "cluster-init", "write-kubeconfig-mode"];
    options.iter().any(|option| settings.get(option).is_some())
        || settings
            .str_at("server")
            .unwrap_or_default()
            .ends_with(":9345")
}

/// `config.yaml` and its drop-ins, in the order in which they are loaded.
fn layers(reader: &Reader, path: &Path) -> Vec<(PathBuf, Tree)> {
    let (cache, folder) = (reader.context.cache, paths::folder(path));
    let main = if paths::file_name(folder) == "config.yaml.d" {
        folder.with_file_name("config.yaml")
    } else if paths::file_name(path) == "config.yaml" {
        path.to_owned()
    } else {
        return Vec::new();
    };
    let drop_ins = cache.files.files_in(&main.with_file_name("config.yaml.d"));
    let mut layers = Vec::new();
    for path in std::iter::once(main).chain(drop_ins) {
        if let Ok(Some(root)) = cache.first(&path) {
            layers.push((path, root));
        }
    }
    layers
}

/// Reads a configuration file together with its drop-ins. Of those files, only the first declares the node.
pub fn read_file(reader: &mut Reader, root: &Tree, name: &str) {
    let layers = layers(reader, root.span.path());
    match layers
        .iter()
        .find(|(_, layer)| is_config(layer) || is_plain_config(layer))
    {
        None => read_settings(reader, root, name),
        Some((first, _)) if first == root.span.path() => {
            let options: Vec<_> = layers
                .iter()
                .flat_map(|(_, layer)| layer.entries())
                .cloned()
                .collect();
            declare(reader, root, &options, name);
        }
        Some(_) => {}
    }
}

/// Reads settings that stand alone, such as those nested in an Ansible variable.
pub fn read_settings(reader: &mut Reader, settings: &Tree, name: &str) {
    declare(reader, settings, settings.entries(), name);
}

fn declare(reader: &mut Reader, settings: &Tree, options: &[Entry], name: &str) {
    let mut pool = fields::named(settings, "node-name", PoolKind::Touched, name);
    apply_options(reader, &mut pool, options);
    // A server that joins another may have just the options of an agent.
    let role = if options.iter().any(is_server_option) {
        Tree::string("server", &pool.span)
    } else {
        Tree::unknown(&pool.span)
    };
    platform::add(&mut pool, NodeKind::K3s, &Traits::of_role(role));
    reader.declare_pool(None, pool);
}

pub fn apply_options(reader: &mut Reader, pool: &mut Pool, options: &[Entry]) {
    for option in options {
        read_taints_or_labels(reader, pool, option);
    }
    let all_options = Tree::map(options.to_vec(), &pool.span);
    settings::note_unmodelled(pool, "k3s", Some(&all_options));
    for option in options {
        if option.key.trim_end_matches('+') == "kubelet-arg" {
            for argument in option.value.one_or_many() {
                kubelet_argument(reader, pool, argument);
            }
        }
    }
}

/// As [`apply_options`], for options on a command line.
pub fn apply_flags(reader: &mut Reader, pool: &mut Pool, arguments: &Tree) {
    flags::in_bootstrap(reader, pool, arguments);
    let mut options = Vec::new();
    for word in arguments.as_str().unwrap_or_default().split_whitespace() {
        if let Some(flag) = word.strip_prefix("--") {
            let (name, value) = flag.split_once('=').unwrap_or((flag, "true"));
            let span = arguments.span.narrowed_to(name);
            options.push(Entry::new(name, Tree::string(value, &span)));
        }
    }
    settings::note_unmodelled(pool, "k3s", Some(&Tree::map(options, &arguments.span)));
}

fn kubelet_argument(reader: &mut Reader, pool: &mut Pool, argument: &Tree) {
    let Some(text) = argument.as_str() else {
        return flags::in_bootstrap(reader, pool, argument);
    };
    // The dashes may be left out.
    let flag = Tree::string(
        format!("--{}", text.trim_start_matches('-')),
        &argument.span,
    );
    flags::in_bootstrap(reader, pool, &flag);
    flags::note_config_file(pool, &flag);
    if text.ends_with("cloud-provider=external") {
        flags::external_cloud_provider(pool, &argument.span);
    }
}

/// An option replaces what earlier files set, unless its name ends with `+`.
fn read_taints_or_labels(reader: &mut Reader, pool: &mut Pool, option: &Entry) {
    let replaces = !option.key.ends_with('+');
    match option.key.trim_end_matches('+') {
        "node-taint" => {
            if replaces {
                pool.taints.clear();
            }
            for item in option.value.one_or_many() {
                flags::taints(
                    reader,
                    pool,
                    item.as_str().unwrap_or("${unknown}"),
                    &item.span,
                );
            }
        }
        "node-label" => {
            if replaces {
                pool.labels.clear();
            }
            fields::label_strings(reader, pool, Some(option.value.clone()));
        }
        _ => {}
    }
}

fn is_server_option(option: &Entry) -> bool {
    SERVER_OPTIONS
        .iter()
        .any(|pattern| keys::matches(pattern, &option.key))
}
