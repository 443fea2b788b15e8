//! One pod against one pool, with a file for each of the scheduler's filters.
//!
//! Each filter has one function, `run`, which writes its checks to a [`Sink`]. Only `schedule/` can run them.

mod check;
mod fargate;
mod labelled;
mod machine_type;
mod nodes;
mod resources;
mod selector;
mod tolerations;
pub mod topology_keys;
mod unread;
mod volumes;

pub use self::check::{
    Check, Clause, Crowding, Fit, NoNode, Passage, Reason, Sink, Unsupported, VolumeConflict,
};
pub use self::machine_type::Choice;
pub use self::resources::{fit_on, machines_for};
pub use self::tolerations::blocking_taints;
use super::admission::Admitted;
use super::taints;
use super::view::View;
use crate::model::{Answer, Assumption, Effect, Pool, PoolKind, Taint};

/// The filters, in the order in which they are tried.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Filter {
    Unread,
    Fargate,
    Selector,
    MachineType,
    Taints,
    Resources,
    TopologyKeys,
    Volumes,
    /// Not one of the scheduler's: whether the pool has a node for the pod, or gets one.
    Nodes,
    /// Pod affinity, anti-affinity and host ports. They need the whole cluster, so `placement/` checks them.
    OtherPods,
}

impl Filter {
    fn applying(pod: &Admitted, pool: &Pool) -> &'static [Self] {
        match pool.kind {
            _ if pod.unknown.is_some() => &[Self::Unread],
            PoolKind::Unknown(_) => &[Self::Unread, Self::Selector],
            PoolKind::Fargate(_) if fargate::needs_pool_label(pod) => {
                &[Self::Fargate, Self::Selector]
            }
            PoolKind::Fargate(_) => &[Self::Fargate],
            _ => &[
                Self::Selector,
                Self::MachineType,
                Self::Taints,
                Self::Resources,
                Self::TopologyKeys,
                Self::Volumes,
                Self::Nodes,
            ],
        }
    }

    fn run<'a>(self, pod: &'a Admitted, pool: &'a Pool, view: View, sink: &mut Sink<'a>) {
        match self {
            Self::Unread => unread::run(pod, pool, sink),
            Self::Fargate => fargate::run(pod, pool, sink),
            Self::Selector => {
                selector::run(pod, pool, view, sink);
                labelled::run(pod, pool, sink);
            }
            Self::MachineType => machine_type::run(pod, pool, view, sink),
            Self::Taints => tolerations::run(pod, pool, view, sink),
            Self::Resources => resources::run(pod, pool, view, sink),
            Self::TopologyKeys => topology_keys::run(pod, pool, view, sink),
            Self::Volumes => volumes::run(pod, pool, view, sink),
            Self::Nodes => nodes::run(pod, pool, view, sink),
            Self::OtherPods => {}
        }
    }

    pub(super) fn fit(self, pod: &Admitted, pool: &Pool, view: View) -> Fit {
        let mut sink = Sink::without_reasons();
        self.run(pod, pool, view, &mut sink);
        sink.fit()
    }

    pub(super) fn checks<'a>(
        self,
        pod: &'a Admitted,
        pool: &'a Pool,
        view: View,
    ) -> Vec<Check<'a>> {
        let mut sink = Sink::with_reasons();
        self.run(pod, pool, view, &mut sink);
        sink.into_checks()
    }
}

/// What the checks with exactly this fit rest on.
pub(super) fn assumptions_behind(fit: Fit, pod: &Admitted, pool: &Pool) -> Vec<Assumption> {
    let mut assumptions = Vec::new();
    for filter in Filter::applying(pod, pool) {
        if filter.fit(pod, pool, View::Lasting) > fit {
            continue;
        }
        for check in filter.checks(pod, pool, View::Lasting) {
            if check.fit == fit {
                assumptions.extend(check.assumption);
            }
        }
    }
    assumptions
}

/// One pool's answer to one pod. The reasons are worked out only when they are read.
#[derive(Clone, Copy)]
pub struct PoolFit<'a> {
    pub pod: &'a Admitted,
    pub pool: &'a Pool,
    pub fit: Fit,
    /// The first filter that surely fails, or else the first that fails on an assumption.
    pub refused_by: Option<Filter>,
    view: View,
}

impl<'a> PoolFit<'a> {
    pub(super) fn new(pod: &'a Admitted, pool: &'a Pool, view: View) -> Self {
        let mut worst = if pool.assumptions.is_empty() {
            Fit::Yes
        } else {
            Fit::AssumedYes
        };
        let mut refused_by = None;
        for &filter in Filter::applying(pod, pool) {
            let fit = filter.fit(pod, pool, view);
            if fit < worst {
                worst = fit;
                refused_by = (fit.answer() == Answer::No).then_some(filter);
            }
            if worst == Fit::No {
                break;
            }
        }
        Self {
            pod,
            pool,
            fit: worst,
            refused_by,
            view,
        }
    }

    pub fn answer(self) -> Answer {
        self.fit.answer()
    }

    /// What one filter says, also if an earlier one has already refused the pod.
    pub fn fit_of(self, filter: Filter) -> Fit {
        filter.fit(self.pod, self.pool, self.view)
    }

    pub fn passes(self, filter: Filter) -> Answer {
        self.fit_of(filter).answer()
    }

    /// Whether the pool has the labels that the pod selects, on one machine type.
    pub fn is_selected(self) -> Answer {
        self.passes(Filter::Selector)
            .and(self.passes(Filter::MachineType))
    }

    pub fn checks_of(self, filter: Filter) -> Vec<Check<'a>> {
        filter.checks(self.pod, self.pool, self.view)
    }

    pub(super) fn checks(self) -> impl Iterator<Item = Check<'a>> {
        let filters = Filter::applying(self.pod, self.pool).iter();
        filters.flat_map(move |&filter| self.checks_of(filter))
    }

    pub fn blocking_taints(self) -> impl Iterator<Item = &'a Taint> {
        blocking_taints(self.pod, self.pool, self.view)
    }

    /// Whether the pod fails to tolerate a `PreferNoSchedule` taint.
    pub fn is_discouraged(self) -> bool {
        self.taints_apply()
            && !self.pod.is_bound
            && self.view.taints(self.pool).any(|taint| {
                taint.effect == Some(Effect::PreferNoSchedule)
                    && taints::is_tolerated(&self.pod.tolerations, taint) == Answer::No
            })
    }

    /// The seconds after which a `NoExecute` taint evicts the pod.
    pub fn evicted_after(self) -> Option<i64> {
        if !self.taints_apply() {
            return None;
        }
        let (seconds, ..) = taints::eviction(&self.pod.tolerations, self.view.taints(self.pool))?;
        Some(seconds)
    }

    fn taints_apply(self) -> bool {
        Filter::applying(self.pod, self.pool).contains(&Filter::Taints)
    }
}
