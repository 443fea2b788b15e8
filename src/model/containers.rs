//! What the containers of a pod ask for, and what that adds up to.

use std::collections::BTreeMap;

use derive_where::derive_where;

use super::{Amount, Amounts, Mention, Quantity, Resource, Span, Str};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ContainerKind {
    Main,
    Init,
    /// An init container with `restartPolicy: Always`.
    Sidecar,
}

/// A `resources` field. A limit that stands for a missing request is among the requests too.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Resources {
    pub requests: Amounts,
    pub limits: Amounts,
}

impl Resources {
    /// The requests that need a limit, and have none.
    pub fn without_limit(&self) -> impl Iterator<Item = &Amount> {
        self.requests.iter().filter(|request| {
            !request.resource.can_overcommit() && self.limits.get(&request.resource).is_none()
        })
    }

    /// Whether it has huge pages, and neither CPU nor memory.
    pub fn has_huge_pages_alone(&self) -> bool {
        let mut all = self.requests.iter().chain(self.limits.iter());
        all.clone()
            .any(|amount| amount.resource.huge_page_size().is_some())
            && !all.any(|amount| amount.resource.is_compute())
    }

    /// The requests that do not agree with their own limits.
    fn conflicts(&self) -> Vec<Conflict> {
        let mut conflicts = Vec::new();
        for request in self.requests.iter() {
            let kind = if request.resource.can_overcommit() {
                ConflictKind::AboveLimit
            } else {
                ConflictKind::Unequal
            };
            conflicts.extend(Conflict::find(kind, request, &self.limits));
        }
        conflicts
    }
}

#[derive(Clone, Debug)]
#[derive_where(PartialEq, Eq, Hash)]
pub struct Container {
    pub kind: ContainerKind,
    pub resources: Resources,
    #[derive_where(skip)]
    pub span: Span,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct PodResources {
    /// Init containers are in the order in which they start.
    pub containers: Vec<Container>,
    /// The pod's own `resources`, which take the place of the containers' totals.
    pub pod_level: Resources,
    pub overhead: Amounts,
    /// A chart, an operator or a base may give it other requests and limits.
    pub is_partial: bool,
    /// A part that cannot be worked out.
    pub unknown: Option<Mention>,
    /// What the containers of a Pod leave out. The API server validates a Pod only after LimitRanges have added
    /// their defaults, whereas a template has to be valid as it is.
    pub gaps: Vec<(ResourceFault, Mention)>,
}

/// The total of one resource.
#[derive(Clone, Debug)]
#[derive_where(PartialEq, Eq, Hash)]
pub struct Total {
    pub resource: Resource,
    pub quantity: Quantity,
    /// The lines that add up to it. There is at least one.
    #[derive_where(skip)]
    pub parts: Vec<(Quantity, Span)>,
}

pub type Totals = BTreeMap<Resource, Total>;

impl Total {
    /// What cannot be worked out is left out, so a total is a lower bound.
    pub fn add_to(totals: &mut Totals, amounts: &Amounts) {
        for (Amount { resource, span, .. }, quantity) in amounts.known() {
            let total = totals.entry(resource.clone()).or_insert_with(|| Self {
                resource: resource.clone(),
                quantity: Quantity::ZERO,
                parts: Vec::with_capacity(1),
            });
            total.quantity = total.quantity + quantity;
            total.parts.push((quantity, span.clone()));
        }
    }

    /// The line of its largest part.
    pub fn span(&self) -> Option<&Span> {
        // The first of several equal parts wins.
        let (_, span) = self
            .parts
            .iter()
            .rev()
            .max_by_key(|(quantity, _)| quantity)?;
        Some(span)
    }

    pub fn amount(&self) -> Option<Amount> {
        Some(Amount {
            resource: self.resource.clone(),
            quantity: Some(self.quantity),
            span: self.span()?.clone(),
        })
    }
}

/// The moment at which an init container, with the sidecars that started before it, needs most of a resource.
struct InitPeak<'a> {
    /// What the init container and those sidecars need together.
    total: Quantity,
    /// How many of the sidecars' parts belong to those that had started.
    sidecar_parts: usize,
    /// What the init container needs itself, and where that is written.
    own: Quantity,
    span: &'a Span,
}

impl<'a> InitPeak<'a> {
    fn new(own: Quantity, span: &'a Span, sidecars: Option<&Total>) -> Self {
        let (held, sidecar_parts) = match sidecars {
            Some(sidecars) => (sidecars.quantity, sidecars.parts.len()),
            None => (Quantity::ZERO, 0),
        };
        Self {
            total: held + own,
            sidecar_parts,
            own,
            span,
        }
    }

    fn into_total(self, resource: &Resource, sidecars: Option<&Total>) -> Total {
        let mut parts = Vec::new();
        if let Some(sidecars) = sidecars {
            parts.extend_from_slice(&sidecars.parts[..self.sidecar_parts]);
        }
        parts.push((self.own, self.span.clone()));
        Total {
            resource: resource.clone(),
            quantity: self.total,
            parts,
        }
    }
}

impl PodResources {
    /// Mirrors `AggregateContainerRequests`: the most that the containers hold at any one time. `side` picks either
    /// the requests or the limits.
    pub fn of_containers(&self, side: fn(&Resources) -> &Amounts) -> Totals {
        let mut totals = Totals::new();
        let mut sidecars = Totals::new();
        let mut peaks: BTreeMap<&Resource, InitPeak> = BTreeMap::new();
        for container in &self.containers {
            let amounts = side(&container.resources);
            match container.kind {
                ContainerKind::Main => Total::add_to(&mut totals, amounts),
                ContainerKind::Sidecar => {
                    Total::add_to(&mut totals, amounts);
                    Total::add_to(&mut sidecars, amounts);
                }
                ContainerKind::Init => {
                    for (Amount { resource, span, .. }, quantity) in amounts.known() {
                        let peak = InitPeak::new(quantity, span, sidecars.get(resource));
                        if peaks
                            .get(resource)
                            .is_none_or(|highest| peak.total > highest.total)
                        {
                            peaks.insert(resource, peak);
                        }
                    }
                }
            }
        }
        for (resource, peak) in peaks {
            if totals
                .get(resource)
                .is_none_or(|running| peak.total > running.quantity)
            {
                totals.insert(
                    resource.clone(),
                    peak.into_total(resource, sidecars.get(resource)),
                );
            }
        }
        totals
    }

    /// Mirrors `PodRequests` and `PodLimits`, without the overhead.
    pub fn of_pod(&self, side: fn(&Resources) -> &Amounts) -> Totals {
        let mut pod_level = Totals::new();
        Total::add_to(&mut pod_level, side(&self.pod_level));
        let mut totals = self.of_containers(side);
        totals.extend(pod_level);
        totals
    }

    /// The requests and limits that the API server refuses together.
    pub fn conflicts(&self) -> Vec<Conflict> {
        let pod = &self.pod_level;
        let mut conflicts = Vec::new();
        for container in &self.containers {
            conflicts.extend(container.resources.conflicts());
        }
        conflicts.extend(pod.conflicts());
        if !pod.requests.is_empty() {
            let totals = self.of_containers(|resources| &resources.requests);
            for total in totals.values().filter_map(Total::amount) {
                conflicts.extend(Conflict::find(
                    ConflictKind::AbovePodRequest,
                    &total,
                    &pod.requests,
                ));
            }
        }
        for container in &self.containers {
            if container.kind == ContainerKind::Main {
                for limit in container.resources.limits.iter() {
                    conflicts.extend(Conflict::find(
                        ConflictKind::AbovePodLimit,
                        limit,
                        &pod.limits,
                    ));
                }
            }
        }
        conflicts
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ConflictKind {
    AboveLimit,
    /// The request for a resource that cannot be overcommitted differs from its limit.
    Unequal,
    /// The containers together request more than the pod.
    AbovePodRequest,
    /// A container's limit is above the pod's.
    AbovePodLimit,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Conflict {
    pub kind: ConflictKind,
    pub amount: Amount,
    pub bound: Amount,
}

impl Conflict {
    /// Compares an amount with the bound for the same resource. There is no conflict if either is unknown.
    fn find(kind: ConflictKind, amount: &Amount, bounds: &Amounts) -> Option<Self> {
        let bound = bounds.get(&amount.resource)?;
        let conflicts = match kind {
            ConflictKind::Unequal => amount.quantity? != bound.quantity?,
            _ => amount.quantity? > bound.quantity?,
        };
        if !conflicts {
            return None;
        }
        Some(Self {
            kind,
            amount: amount.clone(),
            bound: bound.clone(),
        })
    }
}

/// Why the API server refuses a `resources` field.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ResourceFault {
    Quantity {
        resource: Resource,
        found: Str,
    },
    Negative(Amount),
    Fraction(Amount),
    PartOfPage(Amount),
    HugePagesAlone,
    Name(Resource),
    NotForPod(Resource),
    NoLimit(Amount),
    Conflict(Box<Conflict>),
    Field {
        found: Str,
        meant: Option<&'static str>,
        is_taken: bool,
    },
    NotAMap {
        field: &'static str,
        found: &'static str,
    },
}
