//! The NodeResourcesFit plugin, on an empty node.

use super::check::{Fit, Reason, Sink};
use super::machine_type::Choice;
use crate::model::machines::{Devices, Machine, Maker, aws};
use crate::model::{Assumption, AssumptionKind, Pool, Quantity, Total};
use crate::schedule::admission::Admitted;
use crate::schedule::machines;
use crate::schedule::supply::{Room, Supply};
use crate::schedule::view::View;

fn judge(supply: Supply, asked: Quantity, pool: &Pool) -> Fit {
    match supply {
        Supply::Unknown => Fit::AssumedYes,
        _ if needs_larger_node(supply, asked, pool) => Fit::AssumedYes,
        _ if supply.barely_holds(asked) => Fit::AssumedYes,
        _ if supply.likely() >= Some(asked) => Fit::Yes,
        _ if supply.most(pool) >= Some(asked) => Fit::AssumedNo,
        Supply::Devices(1..) | Supply::Disk(..) => Fit::AssumedNo,
        _ if pool.is_made_by_karpenter() => Fit::AssumedNo,
        _ => Fit::No,
    }
}

/// Whether only the larger of a pool's nodes have room for a request.
fn needs_larger_node(supply: Supply, asked: Quantity, pool: &Pool) -> bool {
    let Supply::Stated(amount, most) = supply else {
        return false;
    };
    let least = pool.capacity.least_allocatable.quantity(&amount.resource);
    asked <= most && least.is_some_and(|least| least < asked)
}

/// The machines that a pod may get on a pool. `None` is one of unknown type.
pub fn machines_for<'a>(
    pod: &'a Admitted,
    pool: &'a Pool,
    view: View,
) -> impl Iterator<Item = Option<&'a Machine>> {
    let choice = Choice::new(&pod.selector, pool, view);
    let has_unknown = choice.has_unknown(pool) || wants_unlisted_device(pod, pool);
    let known = machines::candidates(pool).known.iter().map(AsRef::as_ref);
    // A Node has its labels, whatever its type would suggest.
    known
        .filter(move |machine| pool.is_node() || choice.allows(machine))
        .map(Some)
        .chain(has_unknown.then_some(None))
}

/// EC2 has had devices of makers that the table no longer lists.
fn wants_unlisted_device(pod: &Admitted, pool: &Pool) -> bool {
    let is_listed = |maker| {
        aws::all()
            .iter()
            .any(|machine| matches!(machine.devices, Devices::BuiltIn(own, _) if own == maker))
    };
    let mut makers = pod
        .request
        .totals
        .iter()
        .filter_map(|total| Maker::of(&total.resource));
    machines::picks_from_ec2(pool)
        && makers.any(|maker| maker != Maker::Nvidia && !is_listed(maker))
}

pub fn fit_on(pod: &Admitted, pool: &Pool, machine: Option<&Machine>) -> Fit {
    let each = pod.request.totals.iter().map(|total| {
        judge(
            pod.request.supply(total, pool, machine),
            total.quantity,
            pool,
        )
    });
    each.min().unwrap_or(Fit::Yes)
}

fn is_tight_on(pod: &Admitted, pool: &Pool, machine: Option<&Machine>) -> bool {
    let mut totals = pod.request.totals.iter();
    totals.any(|total| {
        pod.request
            .supply(total, pool, machine)
            .barely_holds(total.quantity)
    })
}

/// How much of each request the machine has, in thousandths and the least first.
fn shares(pod: &Admitted, pool: &Pool, machine: Option<&Machine>) -> Vec<impl Ord + use<>> {
    let mut shares = Vec::new();
    for total in &pod.request.totals {
        let has = pod.request.supply(total, pool, machine).likely();
        shares.push(has.map_or(1000, |has| has.per_mille_of(total.quantity).min(1000)));
    }
    shares.sort_unstable();
    shares
}

/// The first machine that takes the pod with ease, or else the one with the best fit. Among machines that fail alike, the
/// closest gives the most useful reason, so `break_ties` looks for it.
fn best_machine<'a>(
    pod: &'a Admitted,
    pool: &'a Pool,
    view: View,
    break_ties: bool,
) -> Option<Option<&'a Machine>> {
    let mut best = None;
    for machine in machines_for(pod, pool, view) {
        let fit = fit_on(pod, pool, machine);
        if fit == Fit::Yes || fit == Fit::AssumedYes && !is_tight_on(pod, pool, machine) {
            return Some(machine);
        }
        let is_better = best.is_none_or(|(best_fit, best_machine)| {
            fit > best_fit
                || break_ties
                    && fit == best_fit
                    && shares(pod, pool, machine) > shares(pod, pool, best_machine)
        });
        if is_better {
            best = Some((fit, machine));
        }
    }
    best.map(|(_, machine)| machine)
}

pub fn run<'a>(pod: &'a Admitted, pool: &'a Pool, view: View, sink: &mut Sink<'a>) {
    if let Some(span) = &pod.request.unknown {
        sink.decide(
            Fit::AssumedYes,
            || Reason::UnknownRequest,
            || AssumptionKind::RequestFits.at(span),
        );
    }
    if pod.request.totals.is_empty() {
        return;
    }
    if let Some(setting) = &pool.capacity.unmodelled
        && pool.capacity.allocatable.is_empty()
    {
        sink.pass_despite(&setting.span);
    }
    // With no machine at all, it is the filter for machine types that fails.
    let Some(machine) = best_machine(pod, pool, view, sink.keeps_reasons()) else {
        return;
    };
    for total in &pod.request.totals {
        let supply = pod.request.supply(total, pool, machine);
        sink.decide(
            judge(supply, total.quantity, pool),
            || {
                Reason::Resource(Room {
                    total,
                    machine,
                    supply,
                })
            },
            || assumption(total, supply, pool),
        );
    }
}

fn assumption(total: &Total, supply: Supply, pool: &Pool) -> Assumption {
    let span = machines::listing(pool).map_or(&pool.span, |label| &label.span);
    match supply {
        Supply::Unknown if total.resource.is_compute() => AssumptionKind::MachineType.at(span),
        Supply::Unknown => AssumptionKind::ResourceOffered.at(total.span().unwrap_or(span)),
        _ if needs_larger_node(supply, total.quantity, pool) => AssumptionKind::LargerNode.at(span),
        Supply::Disk(disk, _) => AssumptionKind::RootDisk.at(&disk.span),
        Supply::Devices(_) => AssumptionKind::UnsharedDevices.at(span),
        _ if pool.is_made_by_karpenter() => AssumptionKind::LargestNode.at(span),
        _ => AssumptionKind::AllocatableEstimate.at(span),
    }
}
