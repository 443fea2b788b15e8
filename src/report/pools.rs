//! `taintlint pools`: each cluster, where it came from, and which folders it reaches.

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::Path;

use itertools::Itertools;

use super::machines;
use super::text::{BOLD, DIM, GREEN, Terminal, YELLOW, counted};
use crate::model::{
    Cause, Cluster, ClusterId, Pool, PoolKind, Scope, Taint, Unknown, Workload, keys, paths,
};
use crate::schedule::Survey;
use crate::wording::evidence;

fn folder(workload: &Workload) -> &Path {
    paths::folder(&workload.origin.home)
}

/// How many of the workloads are in or below each folder.
fn count_by_folder<'a>(workloads: impl Iterator<Item = &'a Workload>) -> HashMap<&'a Path, usize> {
    workloads
        .flat_map(|workload| folder(workload).ancestors())
        .counts()
}

/// For each cluster, the fewest folders that hold its workloads and no others, each with its number of workloads.
pub fn reaches(survey: &Survey) -> Vec<Vec<(String, usize)>> {
    let in_repository = count_by_folder(survey.each().map(|(workload, _)| workload));
    let mut reaches = Vec::new();
    for (cluster, _) in ClusterId::enumerate(&survey.clusters) {
        let workloads = survey.on_cluster(cluster).collect_vec();
        reaches.push(covering_folders(&workloads, &in_repository));
    }
    reaches
}

fn covering_folders(
    workloads: &[&Workload],
    in_repository: &HashMap<&Path, usize>,
) -> Vec<(String, usize)> {
    let in_cluster = count_by_folder(workloads.iter().copied());
    let mut by_highest_folder = HashMap::<&Path, Vec<&Path>>::new();
    for workload in workloads {
        let home = folder(workload);
        let exclusive = home
            .ancestors()
            .take_while(|above| in_cluster.get(above) == in_repository.get(above));
        let highest = exclusive.last().unwrap_or(home);
        by_highest_folder.entry(highest).or_default().push(home);
    }
    let mut covering = Vec::new();
    for folders in by_highest_folder.into_values() {
        if let Some(common) = paths::common_folder(&folders) {
            covering.push((paths::display(common), folders.len()));
        }
    }
    covering.sort();
    covering
}

pub fn write_text(
    survey: &Survey,
    wanted: impl Fn(&Cluster) -> bool,
    terminal: Terminal,
    out: &mut dyn Write,
) -> io::Result<()> {
    for (cluster, folders) in survey.clusters.iter().zip(reaches(survey)) {
        if !wanted(cluster) {
            continue;
        }
        writeln!(
            out,
            "{}\n",
            cluster_lines(cluster, &folders, terminal).join("\n")
        )?;
        for alike in group_like_nodes(&cluster.pools, terminal.verbose) {
            write_pool(alike[0], alike.len() - 1, terminal, out)?;
        }
        writeln!(out)?;
    }
    if survey.clusters.len() > 1 {
        let advice = "To correct a pairing, run `taintlint init`, or give the cluster `also-runs` under `clusters` in .taintlint.yaml.";
        writeln!(out, "{}", terminal.paragraph("", advice))?;
    }
    Ok(())
}

fn cluster_lines(
    cluster: &Cluster,
    folders: &[(String, usize)],
    terminal: Terminal,
) -> Vec<String> {
    let name = terminal.paint(BOLD, format!("Cluster {}", cluster.name));
    let state = if cluster.is_complete() {
        terminal.paint(GREEN, "complete")
    } else {
        terminal.paint(YELLOW, "open")
    };
    let mut lines = vec![
        format!("{name}: {state}, {}", counted(cluster.pools.len(), "pool")),
        terminal.paragraph("  declared  ", &cluster.span.to_string()),
    ];
    let most_reasons = if terminal.verbose { usize::MAX } else { 3 };
    for why in cluster.open_because.iter().take(most_reasons) {
        lines.push(terminal.paragraph("  open as   ", &why_open(why)));
    }
    for assumption in &cluster.assumptions {
        lines.push(terminal.paragraph("  assumes   ", evidence::assumption(assumption.kind)));
    }
    let mut reached = Vec::new();
    for (folder, count) in folders {
        reached.push(format!("{folder}/ ({})", counted(*count, "workload")));
    }
    if reached.is_empty() {
        reached.push("no workload".into());
    }
    lines.push(terminal.wrapped("  reaches   ", reached, ", "));
    lines
}

/// Nodes that differ only in their host names share a group, unless `verbose`. Every other pool is alone in its own.
fn group_like_nodes(pools: &[Pool], verbose: bool) -> Vec<Vec<&Pool>> {
    let mut groups = Vec::<Vec<&Pool>>::new();
    let mut positions = HashMap::new();
    for pool in pools {
        let mut position = groups.len();
        if pool.is_node() && !verbose {
            let labels = pool.labels.iter().filter(|(key, _)| *key != keys::HOSTNAME);
            let labels = labels.map(|(key, label)| label.describe(key)).collect_vec();
            let likeness = (&pool.taints, labels, machines::lines(pool, false));
            position = *positions.entry(likeness).or_insert(position);
        }
        match groups.get_mut(position) {
            Some(group) => group.push(pool),
            None => groups.push(vec![pool]),
        }
    }
    groups
}

/// `like_nodes` is the number of other nodes that the pool stands for.
fn write_pool(
    pool: &Pool,
    like_nodes: usize,
    terminal: Terminal,
    out: &mut dyn Write,
) -> io::Result<()> {
    let size = match (&pool.kind, pool.max_nodes) {
        _ if like_nodes > 0 => format!(" and {} like it", counted(like_nodes, "node")),
        (PoolKind::Karpenter, _) => ", Karpenter".into(),
        (PoolKind::Fargate(_), _) => ", Fargate".into(),
        (PoolKind::Group, Some(most)) => format!(", up to {}", counted(most as usize, "node")),
        _ => String::new(),
    };
    let name = terminal.paint(BOLD, &pool.name);
    writeln!(out, "  {name}{size}  {}", terminal.paint(DIM, &pool.span))?;

    // Each row has a heading, items and their separator.
    let mut rows: Vec<(&str, Vec<String>, &str)> = Vec::new();
    match &pool.kind {
        PoolKind::Unknown(why) => {
            let words = evidence::reason(why).split(' ').map(String::from).collect();
            rows.push(("why", words, " "));
        }
        PoolKind::Fargate(scopes) => {
            rows.push(("takes", scopes.iter().map(describe_scope).collect(), "; "));
        }
        _ => {
            let taints = pool.taints.iter().map(describe_taint).collect();
            rows.push(("taints", taints, ", "));
            rows.push((
                "labels",
                shown_labels(pool, like_nodes, terminal.verbose),
                ", ",
            ));
        }
    }
    for (heading, items) in machines::lines(pool, terminal.verbose) {
        rows.push((heading, items, ", "));
    }
    for (heading, items, separator) in rows {
        if !items.is_empty() {
            let lead = format!("    {heading:<8}");
            writeln!(out, "{}", terminal.wrapped(&lead, items, separator))?;
        }
    }
    Ok(())
}

fn shown_labels(pool: &Pool, like_nodes: usize, verbose: bool) -> Vec<String> {
    let mut shown = Vec::new();
    for (key, label) in &pool.labels {
        let differs_by_node = like_nodes > 0 && key == keys::HOSTNAME;
        if verbose || keys::marks_control_plane(key) || !(label.implied || differs_by_node) {
            shown.push(label.describe(key));
        }
    }
    if pool.more_labels {
        shown.push("others that are unknown".into());
    }
    shown
}

fn describe_taint(taint: &Taint) -> String {
    if taint.added_by.is_some() {
        format!("{taint} (implied)")
    } else if taint.temporary {
        format!("{taint} (temporary)")
    } else {
        taint.to_string()
    }
}

fn describe_scope(scope: &Scope) -> String {
    let mut text = format!("namespace {}", scope.namespaces.iter().join(", "));
    for (key, value) in &scope.labels {
        text += &format!(" with {key}={value}");
    }
    text
}

pub fn why_open(why: &Unknown) -> String {
    match why.cause {
        Cause::OpenCluster => "nothing here shows that these are all its pools".into(),
        _ => format!("{} ({})", evidence::reason(&why.cause), why.span),
    }
}
