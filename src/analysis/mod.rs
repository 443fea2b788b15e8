//! Runs the stages in order, from a view of the files to verdicts and findings.

mod builds;
mod extent;
mod first_pass;
mod focus;
mod inputs;
mod narrowing;
mod other_repositories;
mod results;
mod reuse;
mod scan;
pub mod since;
pub mod snapshots;
mod versions;
pub mod what_if;

use std::path::{Path, PathBuf};

use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashSet};

use self::extent::Extent;
use self::focus::NamedPaths;
pub use self::inputs::{ClusterEntry, Config, Inputs, OtherRepository, ReleaseEntry};
use self::narrowing::Chosen;
pub use self::reuse::Reuse;
use self::scan::Scan;
use self::snapshots::{RecordedKey, Snapshots};
use self::versions::{Outcome, Versions};
use crate::clusters::{self, ClusterIndex, ConfiguredCluster, Layout};
use crate::discover::Files;
use crate::extract::{self, Context, InlineIgnore, Inventory, Reader};
use crate::findings::{self, Checked};
use crate::gate::{self, Loss};
use crate::model::{
    Cause, Cluster, Declaration, Defect, Finding, NodeEdit, Origin, Policies, Pool, PoolKind, Rule,
    Skipped,
};
use crate::render::ParseCache;
use crate::schedule::{self, Survey};

pub struct Analysis {
    pub survey: Survey,
    pub chosen: Chosen,
    pub skipped: Vec<Skipped>,
    pub files: usize,
    /// All the files that were looked at, also those that were only searched, or read only for their pools.
    pub listed_files: usize,
    /// The files that gave pools, or changed nodes.
    pub pool_files: Vec<PathBuf>,
    pub index: ClusterIndex,
    pub node_edits: Vec<NodeEdit>,
    /// What is wrong with each snapshot that could not be read.
    pub broken_snapshots: Vec<Finding>,
    /// Under `--nodes`, the recorded workloads that fit the pools of their own snapshot.
    fitted_as_recorded: FxHashSet<RecordedKey>,
    defects: Vec<Defect>,
    ignores: Vec<InlineIgnore>,
    /// Pools were looked for outside the paths that were asked about.
    widened: bool,
}

pub fn analyse(files: &Files, inputs: &Inputs) -> Analysis {
    run(files, inputs, None, Versions::default())
}

/// Gives the same as [`analyse`], but reads only what `reuse` lacks. It must be of the same configuration.
pub fn analyse_again(files: &Files, inputs: &Inputs, reuse: &Reuse) -> Analysis {
    run(files, inputs, Some(reuse), reuse.versions.take())
}

/// What the files hold, with the pools grouped into clusters.
struct Grouped {
    scan: Scan,
    clusters: Vec<Cluster>,
    index: ClusterIndex,
    snapshots: Snapshots,
    widened: bool,
}

fn read_and_group(
    files: &Files,
    inputs: &Inputs,
    reuse: Option<&Reuse>,
    versions: Versions,
) -> Grouped {
    let relevance = inputs.config.reading.relevance();
    let cache = ParseCache::new(files, &relevance);
    let context = Context {
        cache: &cache,
        options: &inputs.config.reading,
    };
    let Extent {
        mut scan,
        base,
        widened,
    } = extent::read(context, files, inputs, reuse, &versions);
    let mut broken_elsewhere = Vec::new();
    for other in &inputs.other_repositories {
        let inputs = other_repositories::inputs_of(other, inputs);
        let found = read_and_group(
            &files.seen_from(&other.top),
            &inputs,
            None,
            Versions::default(),
        );
        other_repositories::absorb(&mut scan, found.scan, &found.clusters, &found.index);
        broken_elsewhere.extend(found.snapshots.broken);
    }
    let mut snapshots = snapshots::read(context, inputs, &mut scan, reuse);
    snapshots.broken.extend(broken_elsewhere);
    let configured: Vec<_> = inputs
        .config
        .clusters
        .iter()
        .map(|entry| configured(context, entry, &mut scan.inventory))
        .collect();
    if let Some(reuse) = reuse {
        reuse.note_shared_files(cache.parsed_files());
    }
    cache.discard();
    let Inventory {
        deployed,
        edits,
        signs,
        ..
    } = &scan.inventory;
    let layout = Layout {
        base: &base,
        files: &scan.listed,
        entry_points: &deployed.entry_points,
        destinations: &scan.destinations,
        given: &inputs.nodes,
        configured: &configured,
        snapshots: &snapshots.sound,
        earlier: &inputs.earlier,
    };
    let cache = reuse.map(|reuse| &reuse.clusters);
    let (clusters, mut index) =
        clusters::group(layout, &deployed.declarations, edits, signs, cache);
    let only_recorded = index.match_workloads(&deployed.workloads);
    scan.inventory.deployed.workloads.extend(only_recorded);
    match (versions.check(&clusters, &index), reuse) {
        (Outcome::RunAgain(versions), _) => return read_and_group(files, inputs, reuse, versions),
        (Outcome::Right(found), Some(reuse)) => reuse.versions.keep(found),
        (Outcome::Right(_), None) => {}
    }
    Grouped {
        scan,
        clusters,
        index,
        snapshots,
        widened,
    }
}

fn run(files: &Files, inputs: &Inputs, reuse: Option<&Reuse>, versions: Versions) -> Analysis {
    let Grouped {
        scan: scanned,
        clusters,
        index,
        snapshots,
        widened,
    } = read_and_group(files, inputs, reuse, versions);
    let Inventory {
        deployed,
        edits,
        defects,
        ignores,
        mut skipped,
        ..
    } = scanned.inventory;
    clusters::log_pairings(&index, &deployed.workloads);
    let storage = schedule::storage_by_cluster(deployed.storage, &clusters, &index);
    let policies = Policies {
        storage,
        runtime_classes: deployed.runtime_classes,
        injections: deployed.injections,
        admission: deployed.admission,
    };
    let sources = pool_sources(&deployed.declarations, &edits);
    skipped.extend(unmatched_nodes(&inputs.config.clusters, &sources));
    let pool_files = pool_files(&sources);
    skipped.sort();
    skipped.dedup();
    let mut fitted_as_recorded = FxHashSet::default();
    if !inputs.nodes.is_empty() {
        fitted_as_recorded = snapshots::fitting_their_own_pools(&snapshots.sound, &policies);
    }
    let survey = schedule::assess(
        clusters,
        &index,
        policies,
        deployed.workloads,
        &inputs.config.assume,
        reuse.map(|reuse| &reuse.targets),
    );

    Analysis {
        chosen: Chosen::new(&survey, &inputs.clusters),
        survey,
        skipped,
        files: scanned.files,
        listed_files: scanned.listed.len(),
        pool_files,
        index,
        node_edits: edits,
        broken_snapshots: snapshots.broken,
        fitted_as_recorded,
        defects,
        ignores,
        widened,
    }
}

/// A file in which pools are declared, or nodes are changed.
struct PoolSource<'a> {
    path: &'a Path,
    /// False where the file could not be read, and only may hold pools.
    is_read: bool,
}

/// Each declaration and edit gives the file that deploys it, and the file in which it is typed.
fn pool_sources<'a>(declarations: &'a [Declaration], edits: &'a [NodeEdit]) -> Vec<PoolSource<'a>> {
    let mut sources = Vec::new();
    for declaration in declarations {
        let is_read = declaration.origin.is_recorded || declaration.pools.iter().any(is_read);
        for path in [&declaration.origin.home, declaration.span.path()] {
            sources.push(PoolSource { path, is_read });
        }
    }
    for edit in edits {
        for path in [&edit.origin.home, edit.span.path()] {
            sources.push(PoolSource {
                path,
                is_read: true,
            });
        }
    }
    sources
}

fn is_read(pool: &Pool) -> bool {
    !matches!(
        pool.kind,
        PoolKind::Unknown(
            Cause::UnreadableFile(_) | Cause::InvalidSyntax(_) | Cause::UnsupportedSyntax(_)
        )
    )
}

fn pool_files(sources: &[PoolSource]) -> Vec<PathBuf> {
    let read = sources.iter().filter(|source| source.is_read);
    read.map(|source| source.path.as_os_str())
        .unique_with_hasher(FxBuildHasher)
        .map(PathBuf::from)
        .collect()
}

/// The configured clusters whose `nodes` match no file that has pools.
fn unmatched_nodes(entries: &[ClusterEntry], sources: &[PoolSource]) -> Vec<Skipped> {
    let mut unmatched = Vec::new();
    for ClusterEntry {
        name, nodes, span, ..
    } in entries
    {
        if !nodes.is_empty() && !sources.iter().any(|source| nodes.matches(source.path)) {
            unmatched.push(Cause::UnmatchedNodes(name.as_str().into()).at(span).into());
        }
    }
    unmatched
}

fn configured(context: Context, entry: &ClusterEntry, out: &mut Inventory) -> ConfiguredCluster {
    let reader = &mut Reader::new(context, &Origin::file(entry.span.path().into()).into(), out);
    ConfiguredCluster {
        name: entry.name.clone(),
        nodes: entry.nodes.clone(),
        workloads: entry.workloads.joined(&entry.also_runs),
        takes_others: entry.workloads.is_empty(),
        complete: entry.complete,
        platform: entry.platform,
        kubernetes_version: entry.kubernetes_version,
        pools: entry
            .tree
            .items_at("pools")
            .iter()
            .map(|pool| extract::configured_pool(reader, pool, entry.platform))
            .collect(),
        injected_tolerations: entry
            .tree
            .get("injected-tolerations")
            .map(|list| extract::tolerations(reader, list))
            .unwrap_or_default(),
        span: entry.span.clone(),
    }
}

impl Analysis {
    pub fn check(&self, inputs: &Inputs) -> Checked {
        let mut checked = self.check_change(inputs, &[]);
        snapshots::keep_only_displaced(&mut checked.findings, &self.fitted_as_recorded);
        gate::mark_refuted(&self.survey, &mut checked.findings);
        checked
    }

    pub fn check_change(&self, inputs: &Inputs, losses: &[Loss]) -> Checked {
        let mut checked = findings::collect(
            &self.survey,
            losses,
            &self.defects,
            &self.ignores,
            &inputs.config.selection,
        );
        if self.widened || !inputs.nodes.is_empty() {
            drop_findings_about_other_pools(&mut checked.findings, inputs);
        }
        snapshots::keep_only_stranded(&mut checked.findings);
        self.chosen.narrow(&self.survey, &mut checked.findings);
        checked
    }
}

/// Findings about pools that were read only for their verdicts belong to a run on those files.
fn drop_findings_about_other_pools(findings: &mut Vec<Finding>, inputs: &Inputs) {
    let linted = NamedPaths::new(&inputs.paths);
    findings.retain(|finding| {
        finding.object.is_some()
            || !finding.rule.is_some_and(Rule::is_about_placement)
            || linted.cover(finding.path())
            || inputs.config.path.as_deref() == Some(finding.path())
    });
}
