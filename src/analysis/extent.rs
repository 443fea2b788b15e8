//! Decides how much of the repository to read. `taintlint apps` needs the pools in `terraform/` too.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::focus::Focus;
use super::inputs::Inputs;
use super::reuse::Reuse;
use super::scan::{Scan, scan};
use super::versions::Versions;
use crate::discover::Files;
use crate::extract::Context;
use crate::model::conventions::{CLUSTER_LISTS, ENVIRONMENT_LISTS, SAMPLE_FOLDERS, is_one_of};
use crate::model::{Declaration, Founding, paths};

pub struct Extent {
    pub scan: Scan,
    /// Folder names count only below this one.
    pub base: PathBuf,
    /// Pools were looked for outside the paths that were asked about.
    pub widened: bool,
}

/// Reads only the paths that were asked about if they hold a whole cluster, and otherwise the whole repository.
pub fn read(
    context: Context,
    files: &Files,
    inputs: &Inputs,
    reuse: Option<&Reuse>,
    versions: &Versions,
) -> Extent {
    let reader = ExtentReader {
        context,
        files,
        inputs,
        reuse,
        versions,
    };
    if inputs.covers(files.root()) {
        return reader.named_paths();
    }
    // The files under a configured cluster's `nodes` can be anywhere.
    let configured = &inputs.config.clusters;
    if configured.iter().any(|cluster| !cluster.nodes.is_empty()) {
        return reader.whole_repository();
    }

    let narrow = reader.named_paths();
    if !inputs.nodes.is_empty() {
        return narrow;
    }
    let clusters = narrow
        .cluster_declarations()
        .filter(|declaration| !narrow.is_in_sample_folder(&declaration.origin.home))
        .collect_vec();
    if clusters.is_empty() {
        return reader.whole_repository();
    }
    if clusters
        .iter()
        .any(|declaration| declaration.founds != Some(Founding::UnlessDeclared))
    {
        return narrow;
    }

    // A file that holds only pools is a whole cluster, unless a file outside the paths declares one of that name.
    let names = clusters
        .iter()
        .map(|declaration| &declaration.cluster)
        .collect_vec();
    let wide = reader.whole_repository();
    let is_declared_outside = wide
        .cluster_declarations()
        .any(|other| !inputs.covers(&other.origin.home) && names.contains(&&other.cluster));
    if is_declared_outside { wide } else { narrow }
}

impl Extent {
    /// The declarations of whole clusters, except those that run on a developer's machine.
    fn cluster_declarations(&self) -> impl Iterator<Item = &Declaration> {
        let declarations = self.scan.inventory.deployed.declarations.iter();
        declarations
            .filter(|declaration| !matches!(declaration.founds, None | Some(Founding::Local)))
    }

    fn is_in_sample_folder(&self, file: &Path) -> bool {
        let Ok(below_base) = file.strip_prefix(&self.base) else {
            return false;
        };
        let mut folders = below_base.ancestors().skip(1);
        folders.any(|folder| is_one_of(SAMPLE_FOLDERS, paths::file_name(folder)))
    }
}

struct ExtentReader<'a> {
    context: Context<'a>,
    files: &'a Files,
    inputs: &'a Inputs,
    reuse: Option<&'a Reuse>,
    versions: &'a Versions,
}

impl ExtentReader<'_> {
    fn named_paths(&self) -> Extent {
        self.read(false)
    }

    fn whole_repository(&self) -> Extent {
        self.read(true)
    }

    fn read(&self, widened: bool) -> Extent {
        let mut roots = self.inputs.named_paths().cloned().collect_vec();
        if widened {
            roots.push(self.files.root().into());
        }
        let focus = Focus::new(self.inputs, widened);
        let base = base(self.files, &roots).into();
        roots.retain(|root| !self.inputs.is_in_other_repository(root));
        Extent {
            scan: scan(
                self.context,
                self.inputs,
                &roots,
                &focus,
                self.reuse,
                self.versions,
            ),
            base,
            widened,
        }
    }
}

/// The deepest folder that holds everything which was read.
fn base<'a>(files: &'a Files, roots: &'a [PathBuf]) -> &'a Path {
    let mut folders = Vec::new();
    for root in roots {
        match root.parent() {
            Some(parent) if !files.is_folder(root) => folders.push(parent),
            _ => folders.push(root),
        }
    }
    let base = paths::common_folder(&folders)
        .or(folders.first().copied())
        .unwrap_or(files.root());

    // In `taintlint clusters`, the name `clusters` must still count, since it says what its subfolders are.
    let name = paths::file_name(base);
    let is_list = is_one_of(CLUSTER_LISTS, name) || is_one_of(ENVIRONMENT_LISTS, name);
    match base.parent() {
        Some(parent) if is_list && base != files.root() => parent,
        _ => base,
    }
}
