//! `taintlint snapshot`.

mod source;
mod store;

use std::io::Write;
use std::mem;
use std::path::PathBuf;

use itertools::Itertools;

use self::source::Taken;
use super::args::{self, Input};
use super::failure::{Failure, Outcome};
use super::settings::Settings;
use crate::analysis::{self, Analysis, snapshots};
use crate::extract::snapshot::format::{EntryKind, SnapshotFile};
use crate::extract::{self, Context};
use crate::model::{Snapshot, SourceFile, Str, paths};
use crate::render::ParseCache;
use crate::report::{self, counted, visible};
use crate::snapshot::{self, InRepository, Kept, Unlisted, drift};
use crate::wording::phrases::listed;

const WORKLOADS_AT_ONCE: usize = 1000;

/// A new snapshot, and the file that it is for.
struct Update {
    cluster: String,
    path: PathBuf,
    snapshot: SnapshotFile,
    unlisted: Unlisted,
}

/// What a new snapshot has taken over from the last one.
#[derive(Default)]
struct CarriedOver {
    pools_without_nodes: Vec<Str>,
    unlisted: Kept,
}

pub fn run(arguments: &args::Snapshot, out: &mut dyn Write) -> Outcome {
    if let Some(name) = &arguments.cluster
        && (Snapshot::file_stem(name).is_empty() || name.starts_with(['.', '/']))
    {
        return Err(format!("`{name}` cannot be the name of a snapshot").into());
    }
    let mut settings = Settings::new(&Input {
        config: arguments.config.clone(),
        color: arguments.color,
        ..Input::default()
    })?;
    // What is declared anywhere in the repository counts, wherever in it the command is run.
    settings.inputs.paths = vec![settings.files.root().into()];

    let folder = snapshots::folder(&settings.files, &settings.inputs);
    let mut updates = Vec::new();
    for Taken {
        cluster,
        snapshot,
        unlisted,
    } in source::take(arguments, &settings, out)?
    {
        let path = folder.join(Snapshot::file_stem(&cluster) + ".yaml");
        updates.push(Update {
            cluster,
            path,
            snapshot,
            unlisted,
        });
    }
    if arguments.check {
        check(&settings, updates, out)
    } else {
        write(&settings, updates, out)
    }
}

/// Analyses the repository as if it had the new snapshots, which shows what it declares of them.
fn analyse_with(settings: &Settings, updates: &[Update]) -> Result<Analysis, Failure> {
    let mut texts = Vec::new();
    for update in updates {
        check_workloads(settings, update)?;
        let text = yaml(&snapshot::outline(&update.snapshot))?;
        texts.push((update.path.clone(), text.into_bytes().into()));
    }
    let analysis = analysis::analyse(&settings.files.with_texts(texts), &settings.inputs);
    for problem in &analysis.broken_snapshots {
        if updates.iter().any(|update| update.path == problem.path()) {
            return Err(problem.clone().into());
        }
    }
    Ok(analysis)
}

/// Makes sure that the workloads can be read back. All at once, those of a large cluster would take too much memory.
fn check_workloads(settings: &Settings, update: &Update) -> Result<(), Failure> {
    let options = &settings.inputs.config.reading;
    let relevance = options.relevance();
    let cache = &ParseCache::new(&settings.files, &relevance);
    for batch in update.snapshot.workloads.chunks(WORKLOADS_AT_ONCE) {
        let part = SnapshotFile {
            workloads: batch.to_vec(),
            ..SnapshotFile::new(update.snapshot.source)
        };
        let file = SourceFile::new(update.path.clone(), yaml(&part)?);
        extract::snapshot::read(Context { cache, options }, &file).map_err(Failure::Located)?;
    }
    Ok(())
}

fn yaml(snapshot: &SnapshotFile) -> Result<String, String> {
    snapshot::to_yaml(snapshot).map_err(|error| format!("cannot write YAML: {error}"))
}

fn check(settings: &Settings, mut updates: Vec<Update>, out: &mut dyn Write) -> Outcome {
    // No change to a workload is drift.
    for update in &mut updates {
        update.snapshot.workloads = Vec::new();
    }
    let analysis = analyse_with(settings, &updates)?;
    let mut has_drift = false;
    for update in updates {
        let in_repository = InRepository::new(&analysis, &update.path);
        let mut drift = Vec::new();
        match store::read(&settings.files, &update.path, &|_| false)? {
            Some(recorded) => drift = drift::from_snapshot(&recorded, &update.snapshot),
            None if in_repository
                .as_ref()
                .is_some_and(InRepository::declares_a_pool) => {}
            None => {
                return Err(Failure::Plain(format!(
                    "there is nothing to compare with: `{}` does not exist, and no pool of `{}` is declared",
                    paths::display(&update.path),
                    update.cluster
                )));
            }
        }
        if let Some(in_repository) = &in_repository {
            drift.extend(drift::from_declarations(&update.snapshot, in_repository));
        }
        report::drift::write(&update.cluster, &drift, settings.terminal, out)?;
        has_drift |= !drift.is_empty();
    }
    Ok(has_drift)
}

fn write(settings: &Settings, mut updates: Vec<Update>, out: &mut dyn Write) -> Outcome {
    let mut carried_over = Vec::new();
    for update in &mut updates {
        carried_over.push(carry_over(settings, update)?);
    }
    let analysis = analyse_with(settings, &updates)?;
    for (mut update, kept) in updates.into_iter().zip(carried_over) {
        let mut notes = Vec::new();
        if let Some(in_repository) = InRepository::new(&analysis, &update.path) {
            notes.extend(note_on_look_alikes(
                &in_repository.look_alikes(&update.snapshot),
            ));
            in_repository.mark_declared(&mut update.snapshot);
        }
        notes.extend(note_on_empty_pools(
            &update.snapshot,
            &kept.pools_without_nodes,
        ));
        notes.extend(note_on_unlisted(&kept.unlisted));
        store::write(&update.path, &yaml(&update.snapshot)?)?;
        writeln!(out, "{}", visible(&summary(&update)))?;
        for note in notes {
            writeln!(out, "{}", settings.terminal.paragraph("", &note))?;
        }
    }
    // The process is about to end, and freeing a large model would only delay that.
    mem::forget(analysis);
    Ok(false)
}

fn carry_over(settings: &Settings, update: &mut Update) -> Result<CarriedOver, Failure> {
    let earlier = store::read_unless_broken(&settings.files, &update.path, &|workload| {
        workload.template.is_some() || update.unlisted.hides(workload)
    })?;
    let Some(earlier) = earlier else {
        return Ok(CarriedOver::default());
    };
    Ok(CarriedOver {
        unlisted: update.unlisted.carry_over(&earlier, &mut update.snapshot),
        pools_without_nodes: snapshot::carry_over(earlier, &mut update.snapshot),
    })
}

fn summary(update: &Update) -> String {
    let pools = &update.snapshot.pools;
    let nodes = pools
        .iter()
        .filter(|pool| pool.kind == EntryKind::Node)
        .count();
    let mut counts = vec![counted(pools.len() - nodes, "pool")];
    if nodes > 0 {
        counts.push(format!("{} in no pool", counted(nodes, "node")));
    }
    counts.push(counted(update.snapshot.workloads.len(), "workload"));
    let path = paths::display(&update.path);
    format!("Wrote {path}: {}.", counts.join(", "))
}

fn note_on_look_alikes(clusters: &[&str]) -> Option<String> {
    let first = clusters.first()?;
    Some(format!(
        "The repository declares pools of the same names for {}. If that is this cluster, delete the file and pass `--cluster {first}`, so that a change to those pools is seen.",
        listed(clusters, "and")
    ))
}

fn note_on_unlisted(kept: &Kept) -> Option<String> {
    if kept.is_empty() {
        return None;
    }
    let counts = kept.iter().map(|(kind, count)| format!("{kind} ({count})"));
    Some(format!(
        "Kept from the last snapshot, since this source lists none of their kind: {}. If they are gone, delete their entries.",
        counts.format(", ")
    ))
}

fn note_on_empty_pools(snapshot: &SnapshotFile, without_nodes: &[Str]) -> Option<String> {
    let undeclared = snapshot.pools.iter().filter(|pool| pool.declared.is_none());
    let kept: Vec<_> = undeclared
        .map(|pool| &pool.name)
        .filter(|name| without_nodes.contains(name))
        .collect();
    if kept.is_empty() {
        return None;
    }
    Some(format!(
        "Kept {}, with no node now, as scaled to zero. If a pool is gone for good, delete its entry.",
        listed(kept, "and")
    ))
}
