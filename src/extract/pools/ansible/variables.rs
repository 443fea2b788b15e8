//! The variables of one host, in Ansible's order of precedence.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::inventory::{ALL, Host, Inventory};
use crate::model::{Span, Str, pattern};
use crate::render::ParseCache;
use crate::syntax::{Tree, Value};

/// How many variables may lead one to the next, and how large their value may grow.
const DEEPEST_REFERENCE: usize = 4;
const LONGEST_TEXT: usize = 10_000;
const MOST_MEMBERS: usize = 200;

static PLAIN_REFERENCE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\{\{\s*([A-Za-z_][\w.]*)\s*\}\}"));

#[derive(Clone)]
pub struct Variables {
    host_name: Str,
    /// Maps, each of which overrides those before it. One that cannot be read is unknown.
    layers: Vec<Tree>,
}

impl Variables {
    /// `folders` hold `group_vars` and `host_vars`: that of the inventory, and then that of the playbook. Mirrors
    /// `get_vars` in Ansible's `lib/ansible/vars/manager.py`.
    pub fn of(
        cache: &ParseCache,
        inventory: &Inventory,
        host: &Host,
        groups: &[Str],
        folders: &[&Path],
    ) -> Self {
        let mut layers = inventory.variables_of(ALL).to_vec();
        for group in groups {
            layers.extend_from_slice(inventory.variables_of(group));
        }
        for folder in folders {
            layers.extend(files_of(cache, &folder.join("group_vars"), ALL));
        }
        for folder in folders {
            for group in groups {
                layers.extend(files_of(cache, &folder.join("group_vars"), group));
            }
        }
        layers.extend_from_slice(&host.variables);
        for folder in folders {
            layers.extend(files_of(cache, &folder.join("host_vars"), &host.name));
        }
        Self {
            host_name: host.name.clone(),
            layers,
        }
    }

    pub fn override_with(&mut self, layers: &[Tree]) {
        self.layers.extend_from_slice(layers);
    }

    pub fn has(&self, name: &str) -> bool {
        self.layers.iter().any(|layer| layer.entry(name).is_some())
    }

    /// The files that the variables came from.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.layers.iter().map(|layer| layer.span.path())
    }

    pub fn as_written(&self, name: &str) -> Option<&Tree> {
        for layer in self.layers.iter().rev() {
            if matches!(layer.value, Value::Unknown) {
                return Some(layer);
            }
            if let Some(entry) = layer.entry(name) {
                return Some(&entry.value);
            }
        }
        None
    }

    /// The value, with each `{{ other }}` filled in. Any other Jinja stays in place, and is unknown.
    pub fn get(&self, name: &str) -> Option<Tree> {
        let mut value = self.as_written(name)?.clone();
        for _ in 0..DEEPEST_REFERENCE {
            if member_count(&value) <= MOST_MEMBERS {
                value.rewrite(&mut |member| self.fill_in(member));
            }
        }
        Some(value)
    }

    fn fill_in(&self, value: &mut Tree) {
        let Some(text) = value.as_str().filter(|text| text.len() <= LONGEST_TEXT) else {
            return;
        };
        if let Some(found) = PLAIN_REFERENCE.captures(text)
            && found.get_match().len() == text.trim().len()
            && let Some(referenced) = self.referenced(&found[1], &value.span)
        {
            *value = referenced;
            return;
        }
        let filled =
            PLAIN_REFERENCE.replace_all(text, |found: &Captures| self.text_for(found, &value.span));
        *value = Tree::string(&*filled, &value.span);
    }

    fn text_for(&self, reference: &Captures, span: &Span) -> Str {
        let text = self
            .referenced(&reference[1], span)
            .and_then(|value| value.scalar());
        text.filter(|text| text.len() <= LONGEST_TEXT)
            .unwrap_or_else(|| reference[0].into())
    }

    /// The value of `name` or `name.field`.
    fn referenced(&self, reference: &str, span: &Span) -> Option<Tree> {
        if reference == "inventory_hostname" {
            return Some(Tree::string(self.host_name.clone(), span));
        }
        let (name, fields) = reference.split_once('.').unwrap_or((reference, ""));
        self.as_written(name)?.lookup(fields)
    }
}

fn member_count(value: &Tree) -> usize {
    1 + value.children().map(member_count).sum::<usize>()
}

/// The variable files of a group or host. Ansible takes the first of these names that exists, which may be a folder.
fn files_of(cache: &ParseCache, folder: &Path, owner: &str) -> Vec<Tree> {
    for extension in ["", ".yml", ".yaml", ".json"] {
        let path = folder.join(format!("{owner}{extension}"));
        if cache.files.is_file(&path) {
            return Vec::from_iter(read_file(cache, &path));
        }
        if cache.files.is_folder(&path) {
            let paths = variable_files_in(cache, &path);
            return paths
                .iter()
                .filter_map(|path| read_file(cache, path))
                .collect();
        }
    }
    Vec::new()
}

fn variable_files_in(cache: &ParseCache, folder: &Path) -> Vec<PathBuf> {
    let mut paths = cache.files.files_in(folder);
    paths.retain(|path| {
        let extension = path.extension().and_then(|extension| extension.to_str());
        matches!(extension, None | Some("yml" | "yaml" | "json")) && cache.files.is_file(path)
    });
    paths
}

/// `None` for an empty file.
pub fn read_file(cache: &ParseCache, path: &Path) -> Option<Tree> {
    match cache.first(path) {
        Ok(root) => root,
        Err(why) => Some(Tree::unknown(&why.span)),
    }
}
