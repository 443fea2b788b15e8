//! Which folders are root modules, and with which variable files they are applied.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use rayon::prelude::*;

use super::variable_files::{self, is_automatic};
use super::walk;
use crate::model::{Assumption, AssumptionKind, conventions, paths};
use crate::syntax::hcl::terragrunt::Unit;
use crate::syntax::hcl::{Module, Workspace};

pub struct Root<'a> {
    pub module: &'a Module,
    /// Later files override earlier ones.
    pub variable_files: Vec<PathBuf>,
    /// The Terragrunt unit or the alternative variable file, or else a file of the root.
    pub home: PathBuf,
    pub assumptions: Vec<Assumption>,
    /// The Terragrunt unit that applies it.
    pub unit: Option<&'a Unit>,
}

/// The modules that have something to read, and those that call them.
pub fn relevant<'a>(workspace: &'a Workspace) -> Vec<&'a Module> {
    let mut modules = workspace.modules.values().collect_vec();
    let direct = modules
        .par_iter()
        .filter(|module| walk::any_file(module, walk::is_worth_parsing));
    let mut folders: BTreeSet<_> = direct.map(|module| &module.folder).collect();
    loop {
        let known = folders.len();
        for module in modules.iter().copied() {
            if !folders.contains(&module.folder)
                && module
                    .likely_callees()
                    .any(|callee| folders.contains(&callee))
            {
                folders.insert(&module.folder);
            }
        }
        if folders.len() == known {
            break;
        }
    }
    modules.retain(|module| folders.contains(&module.folder) && !module.is_installed());
    modules
}

/// The relevant modules that no other calls.
fn root_modules<'a>(relevant: &[&'a Module]) -> Vec<&'a Module> {
    let called: BTreeSet<_> = relevant
        .par_iter()
        .flat_map_iter(|module| module.callees())
        .collect();
    let mut roots = relevant.to_vec();
    roots.retain(|module| !called.contains(&module.folder));
    // Modules that only call each other have no root, and evaluating one of them names the cycle.
    if roots.is_empty() {
        roots.extend(relevant.first());
    }
    roots
}

/// Each root module that no Terragrunt unit applies, once for each set of variable files that it may be applied with.
pub fn find<'a>(
    workspace: &'a Workspace,
    relevant: &[&'a Module],
    variable_files: &[&Path],
    units: &[Unit],
) -> Vec<Root<'a>> {
    let mut modules = root_modules(relevant);
    let applied: BTreeSet<_> = units.iter().flat_map(Unit::module_folders).collect();
    modules.retain(|module| !applied.contains(module.folder.as_path()));
    let mut by_folder = variable_files::alternatives(workspace, &modules, variable_files);
    let mut roots = Vec::new();
    for module in modules {
        let automatic = automatic_files(workspace, module);
        let alternatives = by_folder
            .remove(module.folder.as_path())
            .unwrap_or_default();
        for files in &alternatives {
            let Some(last) = files.last() else { continue };
            roots.push(Root {
                module,
                variable_files: [automatic.as_slice(), files].concat(),
                home: last.clone(),
                assumptions: Vec::new(),
                unit: None,
            });
        }
        if alternatives.is_empty() {
            // A module that is meant to be called from elsewhere gets other values there. So does one that a unit
            // names by the address of this repository.
            let mut assumptions = Vec::new();
            if !units.is_empty() || is_in_module_folder(workspace, module) {
                assumptions.push(AssumptionKind::ModuleDefaults.in_file(&module.folder));
            }
            roots.push(Root {
                module,
                variable_files: automatic,
                home: module.folder.join("main.tf"),
                assumptions,
                unit: None,
            });
        }
    }
    roots
}

/// The variable files that Terraform loads by itself, in its order.
pub fn automatic_files(workspace: &Workspace, module: &Module) -> Vec<PathBuf> {
    let files = module
        .listed
        .iter()
        .filter(|path| is_automatic(path) && workspace.files.is_file(path));
    files
        .cloned()
        .sorted_by_key(|path| !paths::file_name(path).starts_with("terraform."))
        .collect()
}

fn is_in_module_folder(workspace: &Workspace, module: &Module) -> bool {
    let path = paths::relative(&module.folder, workspace.files.root());
    path.rsplit('/')
        .take(3)
        .any(|folder| conventions::is_one_of(conventions::MODULE_FOLDERS, folder))
}
