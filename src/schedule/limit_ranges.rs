//! The LimitRanger admission plugin.

use std::borrow::Cow;

use itertools::Itertools;

use super::declared::Applicant;
use super::refusal::{Bound, Breach, Decision, Refusal};
use crate::model::{
    Amount, Amounts, Assumption, AssumptionKind, Limit, LimitRange, Mention, PodResources,
    Quantity, Resource, ResourceFault, Resources, Span, Total,
};

/// Gives the pod the defaults of its namespace, and checks it. Returns what it rests on that it gets those defaults.
pub fn admit(
    applicant: Applicant,
    all: &[LimitRange],
    pod: &mut Cow<PodResources>,
    decision: &mut Decision,
) -> Option<Assumption> {
    // What is not written may have values of its own where a LimitRange would put its defaults.
    if pod.is_partial || pod.unknown.is_some() {
        return None;
    }
    let (ranges, assumption) = applying(applicant, all);
    for range in &ranges {
        add_defaults(range, pod.to_mut());
    }
    if let Some((fault, span)) = pod.gaps.iter().find(|(fault, _)| remains(fault, pod)) {
        decision.refuse(Refusal::Incomplete(fault.clone(), span.clone()), Vec::new());
    } else if let Some(refusal) = refusal(&ranges, pod) {
        decision.refuse(refusal, Vec::from_iter(assumption.clone()));
    }
    assumption.filter(|_| **pod != applicant.workload.pod.resources)
}

/// The LimitRanges of a workload's namespace, with what must hold for them to apply to it.
fn applying<'a>(
    applicant: Applicant,
    all: &'a [LimitRange],
) -> (Vec<&'a LimitRange>, Option<Assumption>) {
    let chosen = applicant.in_own_namespace(all);
    let ranges = chosen.iter().map(|range| range.declared).collect_vec();
    // Of two defaults for one resource, either may win.
    let mut defaulted = ranges.iter().copied().flat_map(defaulted_resources);
    let is_ambiguous = !defaulted.all_unique();
    let unsure = chosen.iter().find(|range| is_ambiguous || !range.is_sure);
    let assumption = unsure.map(|range| AssumptionKind::LimitRangeApplies.at(&range.declared.span));
    (ranges, assumption)
}

/// Whether a container still lacks what it left out.
fn remains(gap: &ResourceFault, pod: &PodResources) -> bool {
    let mut containers = pod.containers.iter().map(|container| &container.resources);
    match gap {
        ResourceFault::NoLimit(request) => {
            containers.any(|own| own.without_limit().contains(&request))
        }
        _ => containers.any(Resources::has_huge_pages_alone),
    }
}

/// Why LimitRanges refuse a pod that has been given their defaults.
fn refusal(ranges: &[&LimitRange], pod: &PodResources) -> Option<Refusal> {
    if ranges.is_empty() {
        return None;
    }
    if let Some(conflict) = pod.conflicts().into_iter().next() {
        return Some(Refusal::Conflict(conflict));
    }
    let mut limits = ranges.iter().flat_map(|range| &range.spec);
    limits
        .find_map(|limit| breach(limit, pod))
        .map(Refusal::Breach)
}

fn defaulted_resources(range: &LimitRange) -> impl Iterator<Item = &Resource> {
    container_limits(range)
        .flat_map(|limit| limit.default_requests.iter())
        .map(|amount| &amount.resource)
        .unique()
}

fn container_limits(range: &LimitRange) -> impl Iterator<Item = &Limit> {
    range.spec.iter().filter(|limit| !limit.is_for_pod)
}

fn add_defaults(range: &LimitRange, pod: &mut PodResources) {
    for limit in container_limits(range) {
        for container in &mut pod.containers {
            let resources = &mut container.resources;
            resources.requests = resources.requests.or(&limit.default_requests);
            resources.limits = resources.limits.or(&limit.default_limits);
        }
    }
}

/// The first bound of a LimitRange that the pod, or one of its containers, is outside.
fn breach(limit: &Limit, pod: &PodResources) -> Option<Breach> {
    if limit.is_for_pod {
        let totals = Resources {
            requests: total(pod, |own| &own.requests),
            limits: total(pod, |own| &own.limits),
        };
        return outside(limit, &totals, None);
    }
    pod.containers
        .iter()
        .find_map(|container| outside(limit, &container.resources, Some(&container.span)))
}

fn total(pod: &PodResources, side: fn(&Resources) -> &Amounts) -> Amounts {
    pod.of_pod(side)
        .values()
        .filter_map(Total::amount)
        .collect()
}

/// Mirrors `minConstraint`, `maxConstraint` and `limitRequestRatioConstraint`.
fn outside(item: &Limit, own: &Resources, container: Option<&Span>) -> Option<Breach> {
    for (kind, bounds) in [
        (Bound::Min, &item.min),
        (Bound::Max, &item.max),
        (Bound::Ratio, &item.max_ratio),
    ] {
        for (bound, edge) in bounds.known() {
            let request = own.requests.get(&bound.resource);
            let limit = own.limits.get(&bound.resource);
            if !may_be_within(kind, edge, request, limit) {
                return Some(Breach {
                    kind,
                    bound: bound.clone(),
                    request: request.cloned(),
                    limit: limit.cloned(),
                    container: container.cloned().map(Mention),
                });
            }
        }
    }
    None
}

fn may_be_within(
    kind: Bound,
    edge: Quantity,
    request: Option<&Amount>,
    limit: Option<&Amount>,
) -> bool {
    // A default that cannot be worked out may be within the bound.
    if request
        .into_iter()
        .chain(limit)
        .any(|amount| amount.quantity.is_none())
    {
        return true;
    }
    let request = request.and_then(|amount| amount.quantity);
    let limit = limit.and_then(|amount| amount.quantity);
    match (kind, request, limit) {
        (Bound::Min, Some(request), _) => {
            request >= edge && limit.is_none_or(|limit| limit >= edge)
        }
        (Bound::Max, _, Some(limit)) => {
            limit <= edge && request.is_none_or(|request| request <= edge)
        }
        (Bound::Ratio, Some(request), Some(limit)) => {
            limit > Quantity::ZERO && limit <= request.times(edge)
        }
        _ => false,
    }
}
