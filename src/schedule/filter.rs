//! One pod against one pool.

use super::{Admitted, labels, taints};
use crate::model::{Answer, Effect, Pool, PoolKind, Taint};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum View {
    /// Looks through cordons and through start-up and condition taints, which pass.
    Lasting,
    /// Takes a Node exactly as it is written.
    AsWritten,
}

impl View {
    pub fn taints(self, pool: &Pool) -> impl Iterator<Item = &Taint> {
        pool.taints.iter().filter(move |taint| !taint.passing || self == Self::AsWritten && pool.is_node())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Verdict {
    pub selector: Answer,
    pub taints: Answer,
    /// A `PreferNoSchedule` taint is not tolerated.
    pub discouraged: bool,
    /// The seconds after which a `NoExecute` taint evicts the pod.
    pub evicted_after: Option<i64>,
}

impl Verdict {
    pub fn fits(self) -> Answer {
        self.selector.and(self.taints)
    }
}

/// Whether a taint lets the pod on.
fn passes(pod: &Admitted, taint: &Taint) -> Answer {
    match taint.effect {
        Some(Effect::PreferNoSchedule) => Answer::Yes,
        Some(Effect::NoSchedule) if pod.is_bound => Answer::Yes,
        Some(_) => taints::is_tolerated(&pod.tolerations, taint),
        None => taints::is_tolerated(&pod.tolerations, taint).or(Answer::Maybe),
    }
}

pub fn blocking_taints<'a>(pod: &'a Admitted, pool: &'a Pool, view: View) -> impl Iterator<Item = &'a Taint> {
    view.taints(pool).filter(|taint| passes(pod, taint) == Answer::No)
}

pub fn verdict(pod: &Admitted, pool: &Pool, view: View) -> Verdict {
    let only = |selector| Verdict { selector, taints: Answer::Yes, discouraged: false, evicted_after: None };
    match &pool.kind {
        _ if pod.is_opaque => return only(Answer::Maybe),
        PoolKind::Unknown(_) => return only(labels::matches(&pod.selector, pool, view).and(Answer::Maybe)),
        PoolKind::Fargate(_) => {
            return only(Answer::any(
                pod.profiles.iter().filter(|(name, _)| *name == pool.name).map(|(_, selects)| *selects),
            ));
        }
        _ => {}
    }
    let is_frowned_on = |taint: &Taint| {
        taint.effect == Some(Effect::PreferNoSchedule) && taints::is_tolerated(&pod.tolerations, taint) == Answer::No
    };
    Verdict {
        selector: labels::matches(&pod.selector, pool, view),
        taints: Answer::all(view.taints(pool).map(|taint| passes(pod, taint))),
        discouraged: !pod.is_bound && view.taints(pool).any(is_frowned_on),
        evicted_after: taints::eviction(&pod.tolerations, view.taints(pool)).map(|(seconds, ..)| seconds),
    }
}
