//! What a pod requests once it is admitted, or why admission refuses it.

use std::borrow::Cow;

use itertools::Itertools;

use super::declared::Applicant;
use super::quotas::Counted;
use super::refusal::{Decision, OwnedField, Refusal};
use super::supply::Supply;
use super::{limit_ranges, priority};
use crate::model::machines::Machine;
use crate::model::{
    Amounts, Assumption, Mention, Pod, PodResources, Policies, Pool, Quantity, Resource,
    RuntimeClass, Text, Total, Workload,
};

/// Every DeviceClass serves the resource with this prefix and its own name.
const DEVICE_CLASS_PREFIX: &str = "deviceclass.resource.kubernetes.io/";

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Request {
    /// Each resource of which it needs some.
    pub totals: Vec<Total>,
    /// Those that a DeviceClass can serve, though no Node lists them.
    pub from_device_classes: Vec<Resource>,
    /// A part that cannot be worked out, and is left out of the totals.
    pub unknown: Option<Mention>,
    /// What it rests on that the pod gets the defaults of a LimitRange.
    pub assumption: Option<Assumption>,
}

impl Request {
    pub fn of(&self, resource: &Resource) -> Quantity {
        self.totals
            .iter()
            .find(|total| total.resource == *resource)
            .map_or(Quantity::ZERO, |total| total.quantity)
    }

    /// What a node has of one of the requested resources.
    pub fn supply<'a>(
        &self,
        total: &Total,
        pool: &'a Pool,
        machine: Option<&Machine>,
    ) -> Supply<'a> {
        let supply = Supply::of(&total.resource, pool, machine);
        let is_left_to_drivers = matches!(supply, Supply::Unlisted | Supply::Stated(..))
            && supply.likely() == Some(Quantity::ZERO);
        if is_left_to_drivers && self.from_device_classes.contains(&total.resource) {
            return Supply::Unknown;
        }
        supply
    }
}

/// Whether [`request`] can refuse the workload at all. It is far cheaper to ask.
pub fn may_refuse(workload: &Workload, policies: &Policies) -> bool {
    let (pod, objects) = (&workload.pod, &policies.admission);
    pod.states_priority()
        || !pod.resources.overhead.is_empty()
        || !pod.resources.gaps.is_empty()
        || !objects.limit_ranges.is_empty()
        || !objects.quotas.is_empty()
        || !objects.local_queues.is_empty()
}

/// Runs the plugins that set or check a pod's requests and its priority.
pub fn request(applicant: Applicant, policies: &Policies, decision: &mut Decision) -> Request {
    let (pod, objects) = (&applicant.workload.pod, &policies.admission);
    let mut resources = Cow::Borrowed(&pod.resources);
    let assumption =
        limit_ranges::admit(applicant, &objects.limit_ranges, &mut resources, decision);
    let overhead = overhead(pod, policies);
    if !pod.is_admitted {
        check_overhead(applicant.workload, policies, decision);
        let counted = Counted {
            applicant,
            resources: &resources,
            overhead,
            priority_class: priority::admit(applicant, &objects.priority_classes, decision),
            assumption: assumption.clone(),
        };
        counted.admit(&objects.quotas, decision);
    }

    let totals = totals(&resources, overhead);
    let requested = totals.iter().map(|total| &total.resource);
    Request {
        from_device_classes: requested
            .filter(|resource| has_device_class(resource, applicant, policies))
            .cloned()
            .collect(),
        totals,
        unknown: resources.unknown.clone(),
        assumption,
    }
}

fn totals(resources: &PodResources, overhead: &Amounts) -> Vec<Total> {
    let mut by_resource = resources.of_pod(|own| &own.requests);
    Total::add_to(&mut by_resource, overhead);
    let mut totals = Vec::with_capacity(by_resource.len());
    for mut total in by_resource.into_values() {
        // The scheduler counts CPU in thousandths, and everything else in whole units.
        if total.quantity > Quantity::ZERO {
            if total.resource != Resource::CPU {
                total.quantity = total.quantity.rounded_up();
            }
            totals.push(total);
        }
    }
    totals
}

fn has_device_class(resource: &Resource, applicant: Applicant, policies: &Policies) -> bool {
    let mut classes = policies.admission.device_classes.iter();
    resource.0.starts_with(DEVICE_CLASS_PREFIX)
        || classes.any(|class| class.spec == *resource && applicant.may_meet(class))
}

fn overhead<'a>(pod: &'a Pod, policies: &'a Policies) -> &'a Amounts {
    match runtime_class(pod, policies) {
        Some(class) => &class.overhead,
        None => &pod.resources.overhead,
    }
}

/// The pod's RuntimeClass, if all its declarations agree on the overhead.
fn runtime_class<'a>(pod: &Pod, policies: &'a Policies) -> Option<&'a RuntimeClass> {
    let name = pod.runtime_class.as_ref()?;
    let mut classes = policies
        .runtime_classes
        .iter()
        .filter(|class| name.is(&class.name));
    let first = classes.next()?;
    let agree = classes.all(|class| class.overhead == first.overhead);
    agree.then_some(first)
}

/// Mirrors `validateOverhead`: a pod may repeat the overhead of its RuntimeClass, but may not have its own.
fn check_overhead(workload: &Workload, policies: &Policies, decision: &mut Decision) {
    let pod = &workload.pod;
    let written = &pod.resources.overhead;
    let Some(first) = written.iter().next() else {
        return;
    };
    let expected = match runtime_class(pod, policies) {
        Some(class) if !surely_differ(written, &class.overhead) => return,
        Some(class) => {
            let listed = class.overhead.iter().join(", ");
            let first = class.overhead.iter().next();
            first.map(|first| Text::new(&listed, &first.span))
        }
        None if pod.runtime_class.is_some() || workload.partial => return,
        None => None,
    };
    let owned = OwnedField {
        field: "overhead",
        span: Mention(first.span.clone()),
        class_kind: "RuntimeClass",
        expected,
    };
    decision.refuse(Refusal::OwnedField(owned), Vec::new());
}

fn surely_differ(first: &Amounts, second: &Amounts) -> bool {
    let mut all = first.iter().chain(second.iter());
    first != second && all.all(|amount| amount.quantity.is_some())
}
