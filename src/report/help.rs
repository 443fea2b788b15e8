//! The help text below a finding.

use itertools::Itertools;

use super::text::first_few;
use crate::model::{Finding, Help, Ruling, Severity};
use crate::wording::{evidence, ruling};

/// A finding's own help, what it assumes, and the builds in which it was seen.
pub fn parts(finding: &Finding) -> Vec<Help> {
    let mut parts = finding.help.clone();
    if let Some(advice) = finding.if_wrong {
        parts.push(Help::Text(advice.into()));
    }
    for assumption in &finding.assumptions {
        let claim = evidence::assumption(assumption.kind);
        let code = assumption.kind.code();
        parts.push(Help::Text(format!("This assumes that {claim} [{code}].")));
    }
    let builds = first_few(finding.builds.clone(), 6).join("; ");
    if !builds.is_empty() {
        parts.push(Help::Text(format!("Seen in {builds}.")));
    }
    parts.extend(ruling_parts(finding));
    parts
}

/// Why the finding fails the change and what overrides that, or why it does not.
fn ruling_parts(finding: &Finding) -> Vec<Help> {
    let mut parts = Vec::new();
    match &finding.ruling {
        Some(Ruling::Fails(ground)) if finding.severity == Severity::Error => {
            parts.push(ruling::why_it_fails(*ground));
            let rules = finding.rule.iter().chain(&finding.other_rules);
            parts.extend(ruling::how_to_override(&rules.copied().collect_vec()));
        }
        Some(Ruling::Untested) if finding.severity < Severity::Error => {
            parts.push(ruling::why_untested());
        }
        Some(Ruling::Refuted(refutation)) => {
            parts.push(Help::Text(ruling::question(refutation)));
            parts.extend(ruling::answers(refutation));
        }
        _ => {}
    }
    parts
}

pub fn joined(parts: &[Help]) -> String {
    parts.iter().map(Help::as_str).join("\n")
}

/// The label, the related places and the help, for formats that have only one text for all three.
pub fn details(finding: &Finding) -> String {
    let mut lines = Vec::new();
    if !finding.primary.message.is_empty() {
        lines.push(finding.primary.message.clone());
    }
    for note in &finding.related {
        lines.push(format!("{}: {}", note.span, note.message));
    }
    lines.push(joined(&parts(finding)));
    lines.join("\n")
}
