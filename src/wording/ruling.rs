//! Why a finding fails a change or does not, and what overrides that.

use itertools::Itertools;

use super::evidence;
use crate::model::{Ground, Help, Refutation, Rule};

/// Completes "This fails the change because …".
fn reason(ground: Ground) -> String {
    match ground {
        Ground::Proven => "it follows from the files, with nothing assumed".into(),
        Ground::FittedBefore => {
            "the workload fitted at the base revision, where the files were read in the same way"
                .into()
        }
        Ground::OthersFit(1) => {
            "the base revision, read in the same way, has a node for its workload".into()
        }
        Ground::OthersFit(count) => {
            format!("the base revision, read in the same way, has a node for {count} workloads")
        }
        Ground::PoolChanged => {
            "it takes away the pool that the workload had, and nothing shows another".into()
        }
        Ground::StillSelected => "the workload still selects the pool that it had".into(),
        Ground::NewTaint => {
            "the taint is new, so nothing suggests that the unread values tolerate it".into()
        }
        Ground::ImpossibleValue => "no node has that value, in a declared pool or any other".into(),
    }
}

pub fn why_it_fails(ground: Ground) -> Help {
    Help::Text(format!("This fails the change because {}.", reason(ground)))
}

/// The line that lets a change pass, which these rules fail.
pub fn how_to_override(rules: &[Rule]) -> [Help; 2] {
    let names = rules.iter().map(|rule| rule.name()).join(", ");
    let levels = rules.iter().map(|rule| format!("{}: warning", rule.name()));
    [
        Help::Text(format!(
            "To let it pass, put `# taintlint: ignore[{names}] REASON` above the workload's manifest, or this in .taintlint.yaml:"
        )),
        Help::Yaml(format!("rules: {{{}}}", levels.format(", "))),
    ]
}

pub fn why_untested() -> Help {
    Help::Text(
        "This does not fail the change, since nothing at the base revision confirms it.".into(),
    )
}

/// Asks whether the assumption holds.
pub fn question(refutation: &Refutation) -> String {
    let Refutation {
        assumption,
        cluster,
        stranded,
        workloads,
    } = refutation;
    format!(
        "{stranded} of {workloads} workloads have no node in cluster `{cluster}`, assuming of each that {}. Is that right?",
        evidence::assumption(*assumption)
    )
}

pub fn answers(refutation: &Refutation) -> [Help; 2] {
    [
        Help::Text(
            "If not, `taintlint pools` shows what was read, and `--nodes` or `clusters` in .taintlint.yaml corrects it. \
             If so, say so there:"
                .into(),
        ),
        Help::Yaml(format!("assume: [{}]", refutation.assumption.code())),
    ]
}
