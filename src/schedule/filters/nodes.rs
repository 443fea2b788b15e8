//! Whether a pool that would take the pod has a node for it, or gets one.

use rustc_hash::FxHashSet;

use super::check::{Fit, NoNode, Reason, Sink};
use super::machine_type::Choice;
use super::resources::{fit_on, machines_for};
use crate::model::machines::Machine;
use crate::model::{
    Amount, Answer, AssumptionKind, MinValues, Pool, PoolKind, Quantity, Requirement, Resource,
    Span,
};
use crate::schedule::admission::Admitted;
use crate::schedule::labels;
use crate::schedule::machines::{self, Key};
use crate::schedule::supply::counted_against_limit;
use crate::schedule::taints::is_tolerated;
use crate::schedule::view::View;

pub fn run<'a>(pod: &'a Admitted, pool: &'a Pool, view: View, sink: &mut Sink<'a>) {
    if let Some(slots) = pool.capacity.allocatable.get(&Resource::PODS)
        && slots.quantity == Some(Quantity::ZERO)
    {
        let why = NoNode::NoPodSlots;
        decide(sink, Fit::No, why, AssumptionKind::MachineType, &slots.span);
    }
    for setting in &pool.assumptions {
        if setting.kind == AssumptionKind::UnmodelledSetting {
            sink.pass_despite(&setting.span);
        }
    }
    // A DaemonSet runs on whichever nodes there are, and no autoscaler makes one for it.
    if pod.is_daemon {
        return;
    }
    if pool.max_nodes == Some(0) {
        let assumed = AssumptionKind::PoolStaysEmpty;
        return decide(sink, Fit::AssumedNo, NoNode::Empty, assumed, &pool.span);
    }
    if let Some(size) = &pool.capacity.may_stay_empty {
        sink.pass_despite(size);
    }
    check_startup_taints(pod, pool, sink);
    if pool.capacity.is_static || pool.kind == PoolKind::Group && !pool.is_live {
        return check_every_type(pod, pool, view, sink);
    }
    if !pool.capacity.limits.is_empty() {
        check_limits(pod, pool, view, sink);
    }
    for wanted in &pool.capacity.min_values {
        check_min_values(pod, pool, wanted, view, sink);
    }
}

fn decide<'a>(
    sink: &mut Sink<'a>,
    fit: Fit,
    why: NoNode<'a>,
    assumed: AssumptionKind,
    span: &'a Span,
) {
    sink.decide(fit, || Reason::NoNode(why, span), || assumed.at(span));
}

/// An autoscaler makes no node for a pod that does not tolerate the taints which it expects the node to keep.
fn check_startup_taints<'a>(pod: &'a Admitted, pool: &'a Pool, sink: &mut Sink<'a>) {
    let is_told = pod.autoscaler_knows_startup_taints && pool.kind != PoolKind::Karpenter;
    if is_told || pool.capacity.is_static {
        return;
    }
    for taint in &pool.capacity.stalling_taints {
        if taint.is_hard() && is_tolerated(&pod.tolerations, taint) == Answer::No {
            let (why, assumed) = (
                NoNode::StartupTaint(taint),
                AssumptionKind::AutoscalerDefaults,
            );
            decide(sink, Fit::AssumedNo, why, assumed, &taint.span);
        }
    }
}

/// A pool that makes its nodes without a look at the pod may have only those of a type that does not suit it.
fn check_every_type<'a>(pod: &'a Admitted, pool: &'a Pool, view: View, sink: &mut Sink<'a>) {
    let types = &machines::candidates(pool).known;
    let mut requirements = pod.selector.requirements();
    let mut is_left_to_chance = pool.capacity.is_static
        && requirements.any(|requirement| is_karpenters_to_pick(requirement, pool));
    if types.len() > 1 && !is_left_to_chance {
        let choice = Choice::new(&pod.selector, pool, view);
        is_left_to_chance = types.iter().any(|machine| {
            !choice.allows(machine) || fit_on(pod, pool, Some(machine)).answer() == Answer::No
        });
    }
    if is_left_to_chance {
        let (why, assumed) = (NoNode::MixedTypes, AssumptionKind::MachineType);
        let span = machines::listing(pool).map_or(&pool.span, |label| &label.span);
        decide(sink, Fit::AssumedYes, why, assumed, span);
    }
}

/// Whether Karpenter may give the label a value that the requirement does not take.
fn is_karpenters_to_pick(requirement: &Requirement, pool: &Pool) -> bool {
    let Some(label) = labels::label_of(pool, requirement) else {
        let key = requirement.key.get();
        return key.is_some_and(|key| pool.leaves_to_karpenter(key));
    };
    let mut values = label.values.listed().into_iter();
    values.any(|value| requirement.holds(Some(value)) == Answer::No)
}

/// Mirrors `filterByRemainingResources`: Karpenter leaves out each type that alone is above the pool's limits.
fn check_limits<'a>(pod: &'a Admitted, pool: &'a Pool, view: View, sink: &mut Sink<'a>) {
    let mut in_the_way = None;
    let mut best = Fit::No;
    for machine in machines_for(pod, pool, view) {
        let fit = fit_on(pod, pool, machine);
        match exceeded_limit(pod, pool, machine) {
            Some(limit) if fit.answer() == Answer::Yes => in_the_way = Some(limit),
            Some(_) => {}
            None => best = best.max(fit),
        }
        if best == Fit::Yes || best == Fit::AssumedYes && in_the_way.is_none() {
            return;
        }
    }
    if let Some(limit) = in_the_way {
        let (why, assumed) = (NoNode::Limit(limit), AssumptionKind::AllocatableEstimate);
        decide(sink, best, why, assumed, &limit.span);
    }
}

fn exceeded_limit<'a>(
    pod: &Admitted,
    pool: &'a Pool,
    machine: Option<&Machine>,
) -> Option<&'a Amount> {
    for (limit, most) in pool.capacity.limits.known() {
        // A machine whose size is not known has at least what the pod asks for.
        let size =
            machine.and_then(|machine| counted_against_limit(&limit.resource, pool, machine));
        if size.unwrap_or_else(|| pod.request.of(&limit.resource)) > most {
            return Some(limit);
        }
    }
    None
}

/// Mirrors `SatisfiesMinValues`, which counts the values among the types that are left for the pod.
fn check_min_values<'a>(
    pod: &'a Admitted,
    pool: &'a Pool,
    wanted: &'a MinValues,
    view: View,
    sink: &mut Sink<'a>,
) {
    // A type comes in each zone and capacity type whatever the pod selects, so those counts do not change.
    let Some(key) = wanted.key.get().and_then(|key| Key::of(key, pool)) else {
        return;
    };
    let mut values = FxHashSet::default();
    let mut has_unknown = false;
    for machine in machines_for(pod, pool, view) {
        match machine {
            Some(known) if fit_on(pod, pool, machine).answer() == Answer::Yes => {
                values.insert(key.value(known));
            }
            Some(_) => {}
            None => has_unknown = true,
        }
        if values.len() >= wanted.count as usize {
            return;
        }
    }
    let (why, span) = (NoNode::FewValues(wanted, values.len()), &wanted.key.span);
    if has_unknown {
        decide(
            sink,
            Fit::AssumedYes,
            why,
            AssumptionKind::MachineType,
            span,
        );
    } else if !values.is_empty() {
        decide(
            sink,
            Fit::AssumedNo,
            why,
            AssumptionKind::AutoscalerDefaults,
            span,
        );
    }
}
