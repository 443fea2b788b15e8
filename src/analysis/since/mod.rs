//! Turns the findings of the current revision into the report on a change.

mod blame;
mod old_findings;

use self::old_findings::OldFindings;
use crate::discover::Files;
use crate::findings::Selection;
use crate::gate::{Gate, Trend, mark_refuted};
use crate::model::{Finding, Ruling, Severity};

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
    let mut new = Vec::new();
    for (mut finding, is_new) in now.into_iter().zip(are_new) {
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
