//! Lists the files, runs the builds, and gathers what the readers find. [`scan`] has the steps in order.
//!
//! Builds run before most files are read, because a file means something else when a build uses it: a Deployment in a
//! Kustomize base is not deployed as it stands.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::builds;
use super::first_pass::{BATCH_SIZE, FirstPass, PendingFile};
use super::focus::Focus;
use super::inputs::Inputs;
use super::reuse::Reuse;
use super::versions::Versions;
use crate::discover::{Files, Listed, Listing};
use crate::extract::{self, Context, FileUse, Inventory};
use crate::model::{Cause, Destination, Snapshot, paths};
use crate::render::Rendered;

pub struct Scan {
    pub inventory: Inventory,
    /// How many files were checked.
    pub files: usize,
    /// Every file, whether it is linted or not.
    pub listed: Vec<PathBuf>,
    /// The clusters that deployers name, whether what they send there is linted or not.
    pub destinations: Vec<Destination>,
    /// The snapshots among the files, which are read apart from the rest.
    pub snapshot_files: Vec<PathBuf>,
}

/// Reads everything under `roots`. `focus` says which of it is linted, and which is read only for its pools.
pub fn scan(
    context: Context,
    inputs: &Inputs,
    roots: &[PathBuf],
    focus: &Focus,
    reuse: Option<&Reuse>,
    versions: &Versions,
) -> Scan {
    let mut listing = list(context.cache.files, roots, focus);
    let snapshots = listing
        .files
        .extract_if(.., |file| Snapshot::is_at(&file.path));
    let snapshot_files = snapshots.map(|file| file.path).collect();

    let first_pass_cache = reuse.map(|reuse| &reuse.first_pass);
    let mut first_pass = FirstPass::run(context, &listing.files, first_pass_cache);
    first_pass.inventory.skipped.extend(listing.skipped);

    let rendered = builds::run(context.cache, inputs, focus, versions, &mut first_pass);
    let destinations = builds::destinations(&rendered);

    let second_pass = SecondPass {
        context,
        rendered: &rendered,
        template_folders: template_folders(&first_pass.plan.charts),
        kustomize_folders: folders_of(&first_pass.plan.kustomizations),
        reuse,
    };
    let mut inventory = first_pass.inventory;
    inventory.absorb(second_pass.read(first_pass.pending));
    focus.drop_unlinted_objects(&mut inventory);

    inventory.absorb(builds::read_output(context, rendered, focus));
    extract::follow_references(context, &mut inventory);
    extract::assemble_pools(context, &mut inventory);
    focus.drop_unwanted_reports(&mut inventory);
    inventory.skipped.extend(builds::refused_fetch(inputs));

    Scan {
        inventory,
        files: count_checked(&listing.files, focus),
        listed: listing.files.into_iter().map(|file| file.path).collect(),
        destinations,
        snapshot_files,
    }
}

fn list(files: &Files, roots: &[PathBuf], focus: &Focus) -> Listing {
    let mut listing = Listing::default();
    for root in roots {
        listing = listing.merged(files.list(root, &focus.excluded_under(root)));
    }
    // A nested clone that is named is entered, though the walk of its parent passed over it.
    listing.skipped.retain(|skipped| {
        skipped.cause != Cause::NestedRepository || !roots.contains(&skipped.path)
    });
    listing.without_go_dependencies(files, roots).tidied()
}

fn count_checked(files: &[Listed], focus: &Focus) -> usize {
    let read = files
        .iter()
        .filter(|file| file.named || file.kind.is_checked());
    read.filter(|file| focus.reports_typos_in(&file.path))
        .count()
}

fn template_folders(charts: &[PathBuf]) -> FxHashSet<PathBuf> {
    charts.iter().map(|chart| chart.join("templates")).collect()
}

fn folders_of(files: &[PathBuf]) -> FxHashSet<PathBuf> {
    files
        .iter()
        .map(|file| paths::folder(file).into())
        .collect()
}

/// Reads the files that had to wait for the builds.
struct SecondPass<'a> {
    context: Context<'a>,
    rendered: &'a Rendered,
    /// The `templates` folder of each chart.
    template_folders: FxHashSet<PathBuf>,
    /// The folders that hold a kustomization.
    kustomize_folders: FxHashSet<PathBuf>,
    reuse: Option<&'a Reuse>,
}

impl SecondPass<'_> {
    fn read(&self, files: Vec<PendingFile>) -> Inventory {
        files
            .into_par_iter()
            .with_max_len(BATCH_SIZE)
            .fold(Inventory::default, |inventory, file| {
                self.add(file, inventory)
            })
            .reduce(Inventory::default, Inventory::merged)
    }

    fn add(&self, PendingFile { file, text }: PendingFile, mut inventory: Inventory) -> Inventory {
        let file_use = self.file_use(&file.path);
        let Some(reuse) = self.reuse else {
            extract::file(self.context, &file, text, file_use, &mut inventory);
            return inventory;
        };
        let key = (OsString::from(&file.path), file_use);
        let of_file = reuse.second_pass.get(self.context, key, |context| {
            read_afresh(context, &file, file_use)
        });
        inventory.merged(of_file)
    }

    fn file_use(&self, file: &Path) -> FileUse {
        if self.rendered.used.contains(file) {
            FileUse::Part
        } else if self.is_template(file) {
            FileUse::Template
        } else if self.kustomize_folders.contains(paths::folder(file)) {
            FileUse::Unlisted
        } else {
            FileUse::Whole
        }
    }

    fn is_template(&self, file: &Path) -> bool {
        let templates = &self.template_folders;
        !templates.is_empty() && file.ancestors().any(|folder| templates.contains(folder))
    }
}

/// Reads the file again rather than take its text from the first pass, so that the cache sees which file it depends on.
fn read_afresh(context: Context, file: &Listed, file_use: FileUse) -> Inventory {
    let mut inventory = Inventory::default();
    extract::file(context, file, None, file_use, &mut inventory);
    inventory
}
