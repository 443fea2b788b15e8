//! Takes snapshots from a cluster, or from what `--from` names.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use itertools::Itertools;
use serde_json::Value;

use super::store;
use crate::analysis::{self, Analysis};
use crate::cli::args::{self, Input};
use crate::cli::checks::no_such;
use crate::cli::failure::Failure;
use crate::cli::settings::Settings;
use crate::cli::{plans, progress};
use crate::extract::Context;
use crate::extract::snapshot::format::{EntryKind, SnapshotFile, Source};
use crate::extract::terraform::plan;
use crate::model::{Cause, Snapshot, contexts, paths};
use crate::render::ParseCache;
use crate::snapshot::kubectl::{Kubectl, LeftOut, RESOURCES, hides_node_pools};
use crate::snapshot::{self, Recorder, Unlisted, dump};

pub struct Taken {
    pub cluster: String,
    pub snapshot: SnapshotFile,
    pub unlisted: Unlisted,
}

pub fn take(
    arguments: &args::Snapshot,
    settings: &Settings,
    out: &mut dyn Write,
) -> Result<Vec<Taken>, Failure> {
    let name = arguments.cluster.as_deref();
    let options = &settings.inputs.config.reading;
    let relevance = options.relevance();
    let cache = &ParseCache::new(&settings.files, &relevance);
    let recorder = Recorder::new(Context { cache, options });
    match &arguments.from {
        None => Ok(vec![from_cluster(arguments, recorder, out)?]),
        Some(folder) if folder.is_dir() => from_checkout(folder, name),
        Some(file) => from_file(file, name, settings, recorder),
    }
}

fn from_cluster(
    arguments: &args::Snapshot,
    mut recorder: Recorder,
    out: &mut dyn Write,
) -> Result<Taken, Failure> {
    let kubectl = Kubectl {
        context: arguments.context.as_deref(),
    };
    let cluster = match &arguments.cluster {
        Some(name) => name.clone(),
        None => {
            let context = kubectl.context_name();
            let context = context.map_err(|why| format!("there is no cluster to ask: {why}"))?;
            Snapshot::file_stem(contexts::cluster_of(&context).unwrap_or(&context))
        }
    };
    let bar = progress::of_listing(RESOURCES.len());
    let outcome = kubectl.record(&mut recorder, &|position| {
        bar.set_position(position as u64);
        bar.set_message(RESOURCES[position].0);
    });
    bar.finish_and_clear();
    let left_out = outcome?;
    if !recorder.has_nodes() {
        return Err(
            format!("cluster `{cluster}` has no Nodes, so there is nothing to record").into(),
        );
    }
    write_left_out(&left_out, out)?;
    let mut snapshot = SnapshotFile {
        forbidden: left_out.forbidden,
        ..recorder.finish()
    };
    // A NodePool that has no node now shows nowhere else.
    let unlisted_pools = Cause::KarpenterPools.code().into();
    if hides_node_pools(&snapshot) && !snapshot.open.contains(&unlisted_pools) {
        snapshot.open.push(unlisted_pools);
        snapshot.open.sort();
    }
    Ok(Taken {
        cluster,
        unlisted: Unlisted::forbidden_in(&snapshot),
        snapshot,
    })
}

fn write_left_out(left_out: &LeftOut, out: &mut dyn Write) -> io::Result<()> {
    if !left_out.forbidden.is_empty() {
        let names = left_out.forbidden.join(", ");
        writeln!(out, "Left out, since you may not list them: {names}.")?;
    }
    if !left_out.absent.is_empty() {
        let names = left_out.absent.join(", ");
        writeln!(
            out,
            "Left out, since the cluster has no such kind: {names}."
        )?;
    }
    Ok(())
}

/// The clusters that the repository declares or has recorded.
fn known_names(settings: &Settings) -> Vec<String> {
    let folder = analysis::snapshots::folder(&settings.files, &settings.inputs);
    let files = store::without_workloads(&settings.files, &folder);
    let analysis = analysis::analyse(&files, &settings.inputs);
    let clusters = analysis.survey.clusters.into_iter();
    let mut names = clusters.map(|cluster| cluster.name).collect_vec();
    for problem in &analysis.broken_snapshots {
        let stem = paths::stem(problem.path());
        if !names.iter().any(|name| Snapshot::file_stem(name) == stem) {
            names.push(stem.into());
        }
    }
    names
}

fn from_checkout(folder: &Path, name: Option<&str>) -> Result<Vec<Taken>, Failure> {
    let settings = Settings::new(&Input {
        paths: vec![folder.into()],
        ..Input::default()
    })?;
    of_declared(&settings.analyse()?, Source::Repository, name, folder)
}

fn from_file(
    path: &Path,
    name: Option<&str>,
    settings: &Settings,
    mut recorder: Recorder,
) -> Result<Vec<Taken>, Failure> {
    let rest = read_dump(path, &mut recorder)
        .map_err(|why| format!("cannot read `{}`: {why}", path.display()))?;
    if plan::is_plan_or_state(&rest) {
        return from_plan(path, &rest, name, settings);
    }
    if !recorder.has_nodes() {
        return Err(Failure::Listed(
            format!("`--from {}` holds no Nodes. It takes:", path.display()),
            vec![
                "the output of `kubectl get nodes,nodepools,pods -A -o yaml`, or `-o json`".into(),
                "the output of `terraform show -json`, for a state or a plan".into(),
                "the folder of another checkout".into(),
            ],
        ));
    }
    let cluster = match name {
        Some(name) => name.to_owned(),
        None => only_cluster(settings)?,
    };
    Ok(vec![Taken {
        cluster,
        unlisted: Unlisted::all_but(recorder.kinds()),
        snapshot: recorder.finish(),
    }])
}

fn only_cluster(settings: &Settings) -> Result<String, Failure> {
    match &known_names(settings)[..] {
        [] => Ok("default".into()),
        [only] => Ok(only.clone()),
        several => {
            let message = "say with `--cluster` which cluster these Nodes are of:";
            Err(Failure::Listed(message.into(), several.into()))
        }
    }
}

fn read_dump(path: &Path, recorder: &mut Recorder) -> Result<Value, String> {
    if path == "-" {
        return dump::read(io::stdin().lock(), &mut |object| recorder.add(object));
    }
    let file = File::open(path).map_err(|error| error.to_string())?;
    dump::read(file, &mut |object| recorder.add(object))
}

fn from_plan(
    path: &Path,
    json: &Value,
    name: Option<&str>,
    settings: &Settings,
) -> Result<Vec<Taken>, Failure> {
    let analysis = plans::analyse(
        &settings.files,
        &paths::absolute(path),
        json,
        &settings.inputs,
    )?;
    of_declared(&analysis, Source::Terraform, name, path)
}

/// A snapshot of each cluster, or of the one that is named. The only cluster can be given any name.
fn of_declared(
    analysis: &Analysis,
    source: Source,
    name: Option<&str>,
    path: &Path,
) -> Result<Vec<Taken>, Failure> {
    let mut taken = Vec::new();
    for id in analysis.index.real_clusters() {
        let cluster = &analysis.survey.clusters[id];
        let snapshot = snapshot::of_cluster(cluster, source);
        if snapshot
            .pools
            .iter()
            .any(|pool| pool.kind != EntryKind::Unknown)
        {
            taken.push(Taken {
                cluster: cluster.name.clone(),
                snapshot,
                unlisted: Unlisted::all_but(&[]),
            });
        }
    }
    if taken.is_empty() {
        return Err(format!("`--from {}` gives no node pool", path.display()).into());
    }
    let Some(name) = name else { return Ok(taken) };
    if let [only] = &mut taken[..] {
        only.cluster = name.into();
    }
    let known = taken
        .iter()
        .map(|found| found.cluster.clone())
        .collect_vec();
    taken.retain(|found| found.cluster == name);
    if taken.is_empty() {
        return Err(no_such("cluster", name, known));
    }
    Ok(taken)
}
