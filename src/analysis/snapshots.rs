//! Reads the snapshots, and decides what is reported about what only they hold.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::inputs::Inputs;
use super::reuse::Reuse;
use super::scan::Scan;
use crate::clusters;
use crate::discover::Files;
use crate::extract::snapshot::{self, Found};
use crate::extract::{Context, Deployed, Inventory};
use crate::model::{
    Cause, Declared, Finding, Object, Policies, Rule, SNAPSHOT_FOLDER, Snapshot, Span, Workload,
    paths,
};
use crate::render::helm;
use crate::schedule::{self, Target};
use crate::wording::evidence;

#[derive(Default)]
pub struct Snapshots {
    pub sound: Vec<Arc<Snapshot>>,
    pub broken: Vec<Finding>,
}

/// Beside the configuration, or else at the top of the repository.
pub fn folder(files: &Files, inputs: &Inputs) -> PathBuf {
    let beside_config = inputs.config.path.as_deref().map(paths::folder);
    let top = beside_config.filter(|top| top.starts_with(files.root()));
    top.unwrap_or(files.root()).join(SNAPSHOT_FOLDER)
}

/// Reads the repository's own snapshots, whichever paths are linted, and any that the scan has come across. Their
/// surroundings are added to the scan.
pub fn read(
    context: Context,
    inputs: &Inputs,
    scan: &mut Scan,
    reuse: Option<&Reuse>,
) -> Snapshots {
    let files = context.cache.files;
    let mut paths = files.files_in(&folder(files, inputs));
    paths.retain(|path| Snapshot::is_at(path) && !inputs.exclude.matches(path));
    paths.append(&mut scan.snapshot_files);
    paths.sort();
    paths.dedup();
    if paths.is_empty() {
        return Snapshots::default();
    }

    let in_sight = FilesInSight::new(scan);
    let mut snapshots = Snapshots::default();
    let mut surroundings = Inventory::default();
    for path in paths {
        let found = match reuse {
            Some(reuse) => reuse
                .snapshots
                .get(context, OsString::from(&path), |context| {
                    read_file(context, &path)
                }),
            None => read_file(context, &path),
        };
        match found {
            Ok(mut found) => {
                in_sight.mark_pools(&mut found.snapshot, files, inputs);
                drop_declared(&mut found.surroundings, &scan.inventory.deployed);
                snapshots.sound.push(Arc::new(found.snapshot));
                surroundings.absorb(Inventory {
                    deployed: found.surroundings,
                    ..Inventory::default()
                });
            }
            Err(problem) => snapshots.broken.push(*problem),
        }
    }
    scan.inventory.absorb(surroundings);
    snapshots
}

fn read_file(context: Context, path: &Path) -> Result<Found, Box<Finding>> {
    match context.cache.files.read(path) {
        Ok(file) => snapshot::read(context, &file),
        Err(error) => {
            let (shown, reason) = (paths::display(path), evidence::read_error(&error));
            let message = format!("cannot read the snapshot `{shown}`: {reason}");
            Err(Box::new(Finding::new(&Span::of_path(path), message)))
        }
    }
}

/// The files that a run has come across, and those of them that it could not read.
struct FilesInSight<'a> {
    listed: FxHashSet<&'a Path>,
    unread: FxHashSet<&'a Path>,
}

impl<'a> FilesInSight<'a> {
    fn new(scan: &'a Scan) -> Self {
        let mut unread = FxHashSet::default();
        for skipped in &scan.inventory.skipped {
            // An unknown pool stands for what a file with one unread part may hold.
            if skipped.line.is_none() || skipped.cause == Cause::Template {
                unread.insert(skipped.path.as_path());
            }
        }
        let listed = scan.listed.iter().map(PathBuf::as_path).collect();
        Self { listed, unread }
    }

    /// A pool is gone only if this run has read the file that declared it, or that file is gone too.
    fn mark_pools(&self, snapshot: &mut Snapshot, files: &Files, inputs: &Inputs) {
        let pools = snapshot.pools.iter_mut();
        for earlier in pools.flat_map(|record| &mut record.earlier) {
            let file = earlier.file.as_path();
            let is_in_unrendered_chart =
                !inputs.covers(file) && file.ancestors().any(|above| helm::is_chart(files, above));
            earlier.is_in_sight = (self.listed.contains(file) || !files.is_file(file))
                && !file.ancestors().any(|above| self.unread.contains(above))
                && !is_in_unrendered_chart;
        }
    }
}

/// Where the repository has an object too, its version counts, so that a change to it is seen.
fn drop_declared(recorded: &mut Deployed, declared: &Deployed) {
    let classes = &declared.runtime_classes;
    recorded
        .runtime_classes
        .retain(|class| !classes.iter().any(|own| own.name == class.name));
    let (seen, own) = (&mut recorded.admission, &declared.admission);
    drop_namesakes(&mut seen.limit_ranges, &own.limit_ranges);
    drop_namesakes(&mut seen.quotas, &own.quotas);
    drop_namesakes(&mut seen.priority_classes, &own.priority_classes);
    let storage: FxHashSet<_> = declared.storage.iter().map(|class| &class.name).collect();
    recorded
        .storage
        .retain(|class| !storage.contains(&class.name));
    let scopes: FxHashSet<_> = declared
        .injections
        .iter()
        .map(|injection| &injection.scope)
        .collect();
    recorded
        .injections
        .retain(|injection| !scopes.contains(&injection.scope));
}

fn drop_namesakes<Spec>(recorded: &mut Vec<Declared<Spec>>, declared: &[Declared<Spec>]) {
    let objects: FxHashSet<_> = declared.iter().map(|own| &own.object).collect();
    recorded.retain(|other| !objects.contains(&other.object));
}

/// A recorded workload, as a finding names it: by its snapshot and its object.
pub type RecordedKey = (PathBuf, Arc<Object>);

fn key(workload: &Workload) -> RecordedKey {
    (workload.origin.home.clone(), Arc::clone(&workload.object))
}

/// The recorded workloads that fit the pools as they were recorded. If one no longer does, what `--nodes` gives has
/// stranded it, as a plan may.
pub fn fitting_their_own_pools(
    snapshots: &[Arc<Snapshot>],
    policies: &Policies,
) -> FxHashSet<RecordedKey> {
    let mut fitting = FxHashSet::default();
    for snapshot in snapshots
        .iter()
        .filter(|snapshot| !snapshot.workloads.is_empty())
    {
        let (clusters, index) = clusters::of_snapshot_alone(snapshot);
        let workloads = snapshot.workloads.iter();
        let workloads = workloads
            .map(|record| Arc::clone(&record.workload))
            .collect();
        let survey = schedule::assess(clusters, &index, policies.clone(), workloads, &[], None);
        for (workload, targets) in survey.each() {
            if targets.iter().any(Target::fits) {
                fitting.insert(key(workload));
            }
        }
    }
    fitting
}

/// Nobody can mend a snapshot by editing it, so what is wrong in one is no finding. The exception is a workload that
/// has no place, since a change may have taken that away.
pub fn keep_only_stranded(findings: &mut Vec<Finding>) {
    findings.retain(|finding| {
        finding.snapshot_of_subject().is_none()
            || finding.object.is_some() && finding.rule.is_some_and(Rule::means_no_pool_fits)
    });
}

/// With no change to judge, a stranded workload is news only if it had a place when it was recorded.
pub fn keep_only_displaced(findings: &mut Vec<Finding>, fitted_before: &FxHashSet<RecordedKey>) {
    findings.retain(|finding| {
        let (Some(file), Some(object)) = (finding.snapshot_of_subject(), &finding.object) else {
            return true;
        };
        fitted_before.contains(&(file.to_owned(), Arc::clone(object)))
    });
}
