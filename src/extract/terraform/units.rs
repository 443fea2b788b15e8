//! The root modules that Terragrunt units apply.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::roots::{Root, automatic_files};
use super::walk;
use crate::model::{Cause, Unknown};
use crate::syntax::hcl::terragrunt::{self, Source, Unit};
use crate::syntax::hcl::{Module, Workspace};

/// Reads the units, and loads the modules that they apply.
pub fn read(workspace: &mut Workspace, listed: &[&Path]) -> Vec<Unit> {
    let mut units: Vec<_> = listed
        .par_iter()
        .filter(|path| path.ends_with(terragrunt::FILE_NAME))
        .map(|path| Unit::read(workspace, path))
        .collect();
    let included = included_from_below(&units);
    units.retain(|unit| !included.contains(&unit.path));
    let mut folders = BTreeSet::new();
    for unit in &units {
        if let Source::Folder(folder) = &unit.source {
            folders.insert(folder.clone());
        }
    }
    workspace.add(folders);
    units
}

/// A `terragrunt.hcl` that the units below it read holds their shared settings, and is no unit itself.
fn included_from_below(units: &[Unit]) -> BTreeSet<PathBuf> {
    let mut included = BTreeSet::new();
    for unit in units {
        for folder in unit.folder().ancestors().skip(1) {
            included.extend(unit.files.get(&folder.join(terragrunt::FILE_NAME)).cloned());
        }
    }
    included
}

/// The roots of the units that have something to read. `relevant` holds the local modules that do.
pub fn roots<'a>(
    workspace: &'a Workspace,
    units: &'a [Unit],
    relevant: &[&'a Module],
) -> Vec<Root<'a>> {
    let by_folder = relevant
        .iter()
        .map(|&module| (module.folder.as_path(), module))
        .collect();
    let mut roots = Vec::new();
    for unit in units {
        for module in modules_of(unit, &by_folder) {
            roots.push(Root {
                module,
                variable_files: variable_files(workspace, unit, module),
                home: unit.path.clone(),
                assumptions: Vec::new(),
                unit: Some(unit),
            });
        }
    }
    roots
}

fn modules_of<'a>(unit: &'a Unit, relevant: &BTreeMap<&Path, &'a Module>) -> Vec<&'a Module> {
    let mut modules: Vec<&Module> = Vec::new();
    for folder in unit.module_folders() {
        modules.extend(relevant.get(folder).copied());
    }
    if let Source::Remote(call) = &unit.source
        && walk::any_file(call, walk::is_worth_parsing)
    {
        modules.push(call);
    }
    modules
}

fn variable_files(workspace: &Workspace, unit: &Unit, module: &Module) -> Vec<PathBuf> {
    let mut files = automatic_files(workspace, module);
    if let Some(beside_unit) = workspace.modules.get(unit.folder()) {
        files.extend(automatic_files(workspace, beside_unit));
    }
    files.extend_from_slice(&unit.variable_files);
    files
}

/// Why a unit may make pools besides those that its root shows.
pub fn unread_pools(root: &Root) -> Option<Unknown> {
    let unit = root.unit?;
    let mut generated = unit.generated.iter();
    let code = generated.find(|code| code.as_str().is_some_and(walk::has_pools))?;
    Some(Cause::UnfollowedSetting("generate".into()).at(&code.span))
}

/// A call of a remote module lists its inputs by name, so it says nothing true if others may be set.
pub fn unlisted_inputs(root: &Root) -> Option<Unknown> {
    let unit = root.unit?;
    let is_remote =
        matches!(&unit.source, Source::Remote(call) if std::ptr::eq(&**call, root.module));
    let may_have_others =
        unit.inputs.is_partial() || unit.has_hidden_variables || !root.variable_files.is_empty();
    (is_remote && may_have_others)
        .then(|| Cause::UnresolvedPools("inputs".into()).at(&unit.inputs.span))
}
