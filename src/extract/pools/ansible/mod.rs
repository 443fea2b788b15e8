//! Nodes that Ansible sets up: the hosts of an inventory, with the variables that Kubespray or a known role reads.

mod ini;
mod inventory;
mod kubespray;
mod loose;
mod nodes;
mod playbook;
mod roles;
mod search;
mod variables;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tracing::debug;

use self::inventory::Inventory;
pub use self::loose::read as read_loose;
use self::nodes::Candidate;
use self::playbook::Play;
use self::roles::{INSTALLERS, Installer};
use self::variables::Variables;
use super::k3s;
use crate::extract::reader::Strictness;
use crate::extract::{self, Context, Reader};
use crate::model::{AssumptionKind, Founding, Origin, paths};
use crate::render::{Document, ParseCache};
use crate::syntax::{Tree, WordSet};

pub fn words() -> Vec<WordSet> {
    [kubespray::WORDS, &roles::words()].concat()
}

/// The folder that holds the `group_vars` or `host_vars` which a file is in.
fn owner_of_variables(path: &Path) -> Option<&Path> {
    let mut folders = path.ancestors().take(3);
    let folder =
        folders.find(|folder| matches!(paths::file_name(folder), "group_vars" | "host_vars"))?;
    folder.parent()
}

fn is_read_by_a_role(name: &str) -> bool {
    let mut words = [kubespray::WORDS, k3s::WORDS].into_iter().flatten();
    roles::NAMES.contains(&name) || words.any(|set| set.contains(&name))
}

/// Whether a document is a playbook, an inventory or a file of variables that may bear on nodes. It makes pools only
/// together with the others, in [`assemble`].
pub fn is_part(cache: &ParseCache, root: &Tree) -> bool {
    if root.is_list() {
        return !playbook::plays(cache, root).is_empty();
    }
    root.has_key(&is_read_by_a_role)
        && (owner_of_variables(root.span.path()).is_some() || Inventory::from_yaml(root).is_some())
}

/// What the repository holds for one inventory.
#[derive(Default)]
struct Project {
    plays: Vec<Play>,
    /// The folders, besides its own, whose `group_vars` and `host_vars` may apply.
    folders: BTreeSet<PathBuf>,
}

fn projects(cache: &ParseCache, parts: &[Document]) -> BTreeMap<PathBuf, Project> {
    let mut projects = BTreeMap::<PathBuf, Project>::new();
    let mut folders = BTreeSet::new();
    for Document { root, .. } in parts {
        let path = root.span.path();
        if root.is_list() {
            for inventory in search::near(cache, paths::folder(path)) {
                projects
                    .entry(inventory)
                    .or_default()
                    .plays
                    .extend(playbook::plays(cache, root));
            }
        } else if let Some(folder) = owner_of_variables(path) {
            folders.insert(folder);
        } else {
            projects.entry(path.into()).or_default();
        }
    }
    for folder in folders {
        let mut inventories = search::near(cache, folder);
        // Variables that lie beside an inventory are its own. Otherwise they are a playbook's, and serve any inventory.
        if inventories.iter().any(|path| paths::folder(path) == folder) {
            inventories.retain(|path| paths::folder(path) == folder);
        }
        for inventory in inventories {
            projects
                .entry(inventory)
                .or_default()
                .folders
                .insert(folder.into());
        }
    }
    projects
}

/// Declares the nodes of each inventory. Variables that belong to no such inventory are then read on their own.
pub fn assemble(context: Context, parts: &[Document], out: &mut extract::Inventory) {
    let mut used = BTreeSet::new();
    for (path, project) in projects(context.cache, parts) {
        let Some(mut inventory) = search::load(context.cache, &path) else {
            continue;
        };
        kubespray::add_cluster_group(&mut inventory);
        let mut reader = Reader::new(context, &Arc::new(Origin::file(path.clone())), out);
        reader.strictness = Strictness::Tool;
        let hosts = hosts_with_variables(context.cache, &inventory, &path, &project);
        if declare(&mut reader, &hosts, &project.plays) {
            for host in &hosts {
                used.extend(host.variables.files().map(Path::to_owned));
            }
        }
    }
    for part in parts {
        if !used.contains(part.root.span.path()) {
            let mut reader = Reader::for_document(context, part, out);
            reader.strictness = Strictness::Tool;
            loose::read(&mut reader, &part.root);
        }
    }
}

fn hosts_with_variables<'a>(
    cache: &ParseCache,
    inventory: &'a Inventory,
    path: &Path,
    project: &Project,
) -> Vec<Candidate<'a>> {
    let mut folders = vec![paths::folder(path)];
    let of_plays = project.plays.iter().map(|play| &play.folder);
    for folder in project.folders.iter().chain(of_plays) {
        if !folders.contains(&folder.as_path()) {
            folders.push(folder);
        }
    }
    let mut hosts = Vec::new();
    for host in &inventory.hosts {
        let groups = inventory.groups_of(host);
        hosts.push(Candidate {
            host,
            variables: Variables::of(cache, inventory, host, &groups, &folders),
            groups,
        });
    }
    hosts
}

/// Declares the cluster that the first fitting role makes. Returns false if none does.
fn declare(reader: &mut Reader, hosts: &[Candidate], plays: &[Play]) -> bool {
    let pools = kubespray::pools(reader, hosts);
    if let Some(span) = pools.first().map(|pool| pool.span.clone()) {
        reader.declare(None, pools, &span);
        return true;
    }
    for installer in INSTALLERS.iter() {
        let pools = nodes::pools(reader, installer, &given_to(installer, hosts, plays));
        if let Some(span) = pools.first().map(|pool| pool.span.clone()) {
            debug!(
                "{}: read as an inventory for {}",
                paths::display(span.path()),
                installer.name
            );
            let declaration = reader.declare(None, pools, &span);
            declaration.founds = Some(Founding::Alone);
            declaration
                .assumptions
                .push(AssumptionKind::AnsibleVariables.at(&span));
            return true;
        }
    }
    false
}

/// The hosts of the plays that call a role. With no such play, those whose variables are meant for it.
fn given_to<'a>(
    installer: &Installer,
    hosts: &[Candidate<'a>],
    plays: &[Play],
) -> Vec<Candidate<'a>> {
    let plays: Vec<_> = plays
        .iter()
        .filter(|play| play.installer.name == installer.name)
        .collect();
    let is_in_use = hosts.iter().any(|host| host.shows_use_of(installer));
    let mut given = Vec::new();
    for host in hosts {
        let mut candidate = host.clone();
        if let Some(play) = plays.iter().rfind(|play| host.is_selected(&play.hosts)) {
            candidate.variables.override_with(&play.variables);
            given.push(candidate);
        } else if plays.is_empty()
            && is_in_use
            && (installer.agents.is_some() || host.shows_use_of(installer))
        {
            given.push(candidate);
        }
    }
    given
}
