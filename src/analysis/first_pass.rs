//! The first pass over the files: notes what builds or deploys something, and reads the files that no build can use.

use std::ffi::OsString;
use std::hash::BuildHasher;
use std::path::PathBuf;
use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxBuildHasher;

use super::results::ResultCache;
use crate::discover::{Changes, FileKind, Listed};
use crate::extract::{self, Context, FileUse, Inventory, terraform};
use crate::model::SourceFile;
use crate::render::Plan;

/// About how many files a thread takes at a time. With more, one core may sit idle while another finishes.
pub const BATCH_SIZE: usize = 32;

#[derive(Clone, Default)]
pub struct FirstPass {
    /// What there is to build.
    pub plan: Plan,
    /// What was found in the files that no build can use.
    pub inventory: Inventory,
    /// The other files, which are read once the builds have shown how they are used.
    pub pending: Vec<PendingFile>,
}

#[derive(Clone)]
pub struct PendingFile {
    pub file: Listed,
    /// Its text, if the first pass had to read it.
    pub text: Option<Arc<SourceFile>>,
}

/// What the first pass gave in earlier runs.
#[derive(Default)]
pub struct FirstPassCache {
    /// By the paths in a batch.
    batches: ResultCache<Vec<OsString>, FirstPass>,
    /// By the paths of all Terraform files, which are read as a whole because they refer to each other.
    terraform: ResultCache<Vec<PathBuf>, terraform::Found>,
}

impl FirstPassCache {
    /// Returns what had been found with the help of the changed files.
    pub fn forget(&mut self, changes: &Changes) -> Vec<Inventory> {
        let batches = self.batches.forget(changes).into_iter();
        let terraform = self.terraform.forget(changes).into_iter();
        let of_batches = batches.map(|(_, pass)| pass.inventory);
        of_batches
            .chain(terraform.map(|(_, found)| found.inventory))
            .collect()
    }
}

impl FirstPass {
    pub fn run(context: Context, files: &[Listed], cache: Option<&FirstPassCache>) -> Self {
        let (terraform_files, other_files): (Vec<_>, Vec<_>) = files
            .iter()
            .partition(|file| file.kind == FileKind::Terraform);
        let (mut pass, terraform) = rayon::join(
            || read_in_batches(context, &other_files, cache),
            || read_terraform(context, &terraform_files, cache),
        );
        pass.inventory.absorb(terraform.inventory);
        pass.plan.releases = terraform.releases;
        pass.plan.deployers.append(&mut pass.inventory.deployers);
        pass
    }

    fn of_files(context: Context, files: &[&Listed]) -> Self {
        let mut pass = Self::default();
        for file in files {
            pass.add(context, file);
        }
        pass
    }

    fn add(&mut self, context: Context, file: &Listed) {
        let text = extract::text_for_builds(context, file);
        let (waits_for_builds, file_use) = match &text {
            Some(text) => (self.plan.survey(context.cache, text), FileUse::Unrelated),
            None => (file.kind == FileKind::Prose, FileUse::Whole),
        };
        if waits_for_builds {
            let file = file.clone();
            self.pending.push(PendingFile { file, text });
        } else {
            extract::file(context, file, text, file_use, &mut self.inventory);
        }
    }

    fn merged(mut self, other: Self) -> Self {
        self.plan = self.plan.merged(other.plan);
        self.inventory = self.inventory.merged(other.inventory);
        self.pending.extend(other.pending);
        self
    }
}

fn read_in_batches(
    context: Context,
    files: &[&Listed],
    cache: Option<&FirstPassCache>,
) -> FirstPass {
    let batches = files.chunk_by(|_, next| !starts_batch(next)).collect_vec();
    batches
        .into_par_iter()
        .with_max_len(1)
        .map(|batch| read_batch(context, batch, cache))
        .reduce(FirstPass::default, FirstPass::merged)
}

/// A file's own path decides, rather than its position, so that a new file outdates only one cached batch. A script
/// always starts a batch, since it may take as long as all the other files of one.
fn starts_batch(file: &Listed) -> bool {
    let hash = FxBuildHasher.hash_one(file.path.as_os_str());
    file.kind == FileKind::Shell || hash.is_multiple_of(BATCH_SIZE as u64)
}

fn read_batch(context: Context, files: &[&Listed], cache: Option<&FirstPassCache>) -> FirstPass {
    let Some(cache) = cache else {
        return FirstPass::of_files(context, files);
    };
    let paths = files
        .iter()
        .map(|file| OsString::from(&file.path))
        .collect();
    cache.batches.get(context, paths, |context| {
        FirstPass::of_files(context, files)
    })
}

fn read_terraform(
    context: Context,
    files: &[&Listed],
    cache: Option<&FirstPassCache>,
) -> terraform::Found {
    let Some(cache) = cache else {
        return terraform::read(context, files);
    };
    let paths = files.iter().map(|file| file.path.clone()).collect();
    cache
        .terraform
        .get(context, paths, |context| terraform::read(context, files))
}
