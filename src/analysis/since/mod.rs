//! Turns the findings of the current revision into the report on a change.

mod blame;
mod old_findings;

use std::path::{Path, PathBuf};

use itertools::Itertools;
use rustc_hash::FxHashSet;

use self::old_findings::OldFindings;
use crate::discover::Files;
use crate::findings::Selection;
use crate::gate::{Gate, Trend, mark_refuted};
use crate::model::{Finding, Ruling, Severity, Str};
use crate::syntax::yaml;

/// A snapshot states its source in its first lines, and may be large.
const HEAD_BYTES: u64 = 4096;

/// The findings that the change brings, each at its level and with the line that caused it. `files` are those of the
/// earlier and the current revision.
pub fn new_findings(
    gate: &Gate,
    before: &[Finding],
    now: Vec<Finding>,
    files: [&Files; 2],
    selection: &Selection,
) -> Vec<Finding> {
    let survey = gate.comparison.matching.now;
    let are_new = OldFindings::new(before).which_are_new(&now, survey);
    let with_other_source = snapshots_with_other_source(&now, files);
    let mut new = Vec::new();
    for (mut finding, is_new) in now.into_iter().zip(are_new) {
        if finding
            .snapshot_of_subject()
            .is_some_and(|path| with_other_source.contains(path))
        {
            continue;
        }
        match gate.trend(&finding) {
            Trend::NoWorse => continue,
            Trend::Unknown if !is_new || finding.snapshot_of_subject().is_some() => continue,
            Trend::Unknown | Trend::Worse => {}
        }
        finding.if_wrong = None;
        finding.ruling = gate.ruling(&finding);
        if let (Some(Ruling::Fails(_)), Some(rule)) = (&finding.ruling, finding.rule) {
            finding.severity = selection.configured_level(rule).unwrap_or(Severity::Error);
        }
        new.push(finding);
    }
    mark_refuted(survey, &mut new);
    blame::note_changes(&mut new, &gate.comparison, files);
    new
}

/// A checkout or a plan lacks the pools and labels that only the cluster shows. So when one takes the cluster's place as
/// a snapshot's source, nothing has happened to the recorded workloads.
fn snapshots_with_other_source(findings: &[Finding], files: [&Files; 2]) -> FxHashSet<PathBuf> {
    let mut changed = FxHashSet::default();
    for snapshot in findings
        .iter()
        .filter_map(Finding::snapshot_of_subject)
        .unique()
    {
        let [earlier, current] = files.map(|files| source_of(snapshot, files));
        if earlier.is_some() && earlier != current {
            changed.insert(snapshot.to_owned());
        }
    }
    changed
}

fn source_of(snapshot: &Path, files: &Files) -> Option<Str> {
    let head = files.head(snapshot, HEAD_BYTES);
    yaml::top_level_field(&head, "source").map(Str::from)
}
