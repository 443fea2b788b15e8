//! The `resources` of containers and pods, validated as `validateResourceRequirements` does.

use super::containers;
use crate::extract::amounts::{amount, amounts};
use crate::extract::reader::Reader;
use crate::model::{
    Amount, Amounts, Container, ContainerKind, Fault, Mention, PodResources, Quantity,
    ResourceFault, Resources, Span, Total, names,
};
use crate::syntax::{Entry, Tree};

const FIELDS: [&str; 3] = ["requests", "limits", "claims"];

/// Where a pod spec, or an Argo template, lists containers.
const CONTAINERS: [(&str, ContainerKind); 6] = [
    ("initContainers", ContainerKind::Init),
    ("containers", ContainerKind::Main),
    ("container", ContainerKind::Main),
    ("script", ContainerKind::Main),
    ("containerSet.containers", ContainerKind::Main),
    ("sidecars", ContainerKind::Main),
];

/// How a `resources` field gets to the API server.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    /// As it stands, in a container.
    Container,
    /// As it stands, in a pod spec.
    Pod,
    /// An operator, a chart or a base may add to it or reshape it.
    Fragment,
}

/// Reads the containers of a pod spec, or of any map that stands for one.
pub fn read(reader: &mut Reader, spec: &Tree, is_pod_spec: bool) -> PodResources {
    let mut pod = PodResources {
        is_partial: spec.get("containers").is_none(),
        ..PodResources::default()
    };
    if !is_pod_spec {
        add_own(reader, &mut pod, spec);
    }
    for (path, kind) in CONTAINERS {
        let Some(list) = spec.at(path) else { continue };
        if list.is_partial() && pod.unknown.is_none() {
            pod.unknown = Some(Mention(list.span.clone()));
        }
        let items = list.one_or_many();
        pod.containers.reserve_exact(items.len());
        for item in items.iter().filter(|item| item.is_map()) {
            add_container(reader, &mut pod, item, kind);
        }
    }
    if is_pod_spec {
        pod.pod_level = read_field(reader, &mut pod, spec, Form::Pod);
        default_pod_requests(&mut pod);
        pod.overhead = amounts(spec.get("overhead"));
    }
    for conflict in pod.conflicts() {
        let span = conflict.amount.span.clone();
        let fault = ResourceFault::Conflict(conflict.into());
        reader.flag(Fault::Resources(fault), &span);
    }
    pod
}

fn add_container(
    reader: &mut Reader,
    pod: &mut PodResources,
    container: &Tree,
    kind: ContainerKind,
) {
    // A container with no image is merged into a container that has it.
    let is_whole = container.get("image").is_some() && !container.is_partial();
    let form = if is_whole {
        Form::Container
    } else {
        Form::Fragment
    };
    if is_whole && !reader.is_loose() {
        containers::check(reader, container);
    }
    let is_sidecar =
        kind == ContainerKind::Init && container.str_at("restartPolicy") == Some("Always");
    let resources = read_field(reader, pod, container, form);
    pod.containers.push(Container {
        kind: if is_sidecar {
            ContainerKind::Sidecar
        } else {
            kind
        },
        resources,
        span: container.get("name").unwrap_or(container).span.clone(),
    });
}

fn read_field(reader: &mut Reader, pod: &mut PodResources, holder: &Tree, form: Form) -> Resources {
    Field { reader, pod, form }.read(holder.entry("resources"))
}

/// Reads just the `resources` of a map.
pub fn read_own(reader: &mut Reader, holder: &Tree) -> PodResources {
    let own = holder.entry("resources").cloned();
    read(
        reader,
        &Tree::map(own.into_iter().collect(), &holder.span),
        false,
    )
}

/// A chart or an operator gives the `resources` of a map to its main container, or to the pod as a whole. Either way
/// the pod needs at least that much, which is how a first init container counts.
fn add_own(reader: &mut Reader, pod: &mut PodResources, holder: &Tree) {
    if let Some(entry) = holder.entry("resources") {
        let resources = read_field(reader, pod, holder, Form::Fragment);
        pod.containers.push(Container {
            kind: ContainerKind::Init,
            resources,
            span: entry.key_span.clone(),
        });
    }
}

/// A pod-level limit with no request: the request is what the containers ask for, or else the limit.
fn default_pod_requests(pod: &mut PodResources) {
    let Resources { requests, limits } = &pod.pod_level;
    if !limits.is_empty() {
        let totals = pod.of_containers(|own| &own.requests);
        let asked = totals
            .values()
            .filter(|total| total.resource.is_compute())
            .filter_map(Total::amount)
            .collect();
        pod.pod_level.requests = requests.or(&asked).or(limits);
    }
}

fn has_limit(resources: &Tree, name: &str) -> bool {
    resources
        .get("limits")
        .is_some_and(|limits| limits.get(name).is_some())
}

/// Reads and validates one `resources` field.
struct Field<'a, 'r> {
    reader: &'a mut Reader<'r>,
    pod: &'a mut PodResources,
    form: Form,
}

impl Field<'_, '_> {
    fn flag(&mut self, fault: ResourceFault, span: &Span) {
        self.reader.flag(Fault::Resources(fault), span);
    }

    /// Whether the API server gets the field exactly as it is written.
    fn is_final(&self) -> bool {
        self.form != Form::Fragment && !self.reader.is_loose() && !self.reader.is_patch
    }

    fn note_unknown(&mut self, span: &Span) {
        self.pod
            .unknown
            .get_or_insert_with(|| Mention(span.clone()));
    }

    /// The entries of a map. Anything else has none.
    fn entries<'n>(&mut self, field: &'static str, tree: Option<&'n Tree>) -> &'n [Entry] {
        let Some(tree) = tree.filter(|tree| !tree.is_null()) else {
            return &[];
        };
        if tree.is_partial()
            || tree
                .entries()
                .iter()
                .any(|entry| names::has_placeholder(&entry.key))
        {
            self.note_unknown(&tree.span);
        } else if !tree.is_map() && self.is_final() {
            self.flag(
                ResourceFault::NotAMap {
                    field,
                    found: tree.type_name(),
                },
                &tree.span,
            );
        }
        tree.entries()
    }

    fn read(mut self, field: Option<&Entry>) -> Resources {
        self.pod.is_partial |= self.form == Form::Fragment;
        let Some(Entry {
            key_span,
            value: tree,
            ..
        }) = field
        else {
            return Resources::default();
        };
        for entry in self.entries("resources", Some(tree)) {
            let is_plain = !entry.key.starts_with('$') && !names::has_placeholder(&entry.key);
            if is_plain && !FIELDS.contains(&entry.key.as_str()) && self.is_final() {
                let meant = names::nearest(&entry.key, FIELDS);
                let is_taken = meant.is_some_and(|meant| tree.entry(meant).is_some());
                self.flag(
                    ResourceFault::Field {
                        found: entry.key.clone(),
                        meant,
                        is_taken,
                    },
                    &entry.key_span,
                );
            }
        }
        let written = Resources {
            requests: self.list("requests", tree),
            limits: self.list("limits", tree),
        };
        if self.is_final() && self.pod.unknown.is_none() {
            self.check_together(&written, key_span);
        }
        let Resources { requests, limits } = written;
        let requests = match self.form {
            Form::Pod => requests,
            // The defaults of a chart, or a base, may hold a request that is lower than this limit.
            _ if self.reader.is_patch || self.form == Form::Fragment && self.reader.is_loose() => {
                requests.or(&limits
                    .iter()
                    .filter(|limit| !limit.resource.can_overcommit())
                    .cloned()
                    .collect())
            }
            _ if tree
                .lookup("requests")
                .is_some_and(|list| list.is_partial()) =>
            {
                requests
            }
            _ => requests.or(&limits),
        };
        Resources { requests, limits }
    }

    fn check_together(&mut self, own: &Resources, span: &Span) {
        for request in own.without_limit() {
            self.flag_gap(ResourceFault::NoLimit(request.clone()), &request.span);
        }
        let is_given_by_containers = self.form == Form::Pod
            && self
                .pod
                .containers
                .iter()
                .any(|container| !container.resources.requests.is_empty());
        if own.has_huge_pages_alone() && !is_given_by_containers {
            self.flag_gap(ResourceFault::HugePagesAlone, span);
        }
    }

    /// Flags something that is left out, unless a LimitRange may still supply it.
    fn flag_gap(&mut self, fault: ResourceFault, span: &Span) {
        let is_pod = self
            .reader
            .object
            .as_ref()
            .is_some_and(|object| object.kind == "Pod");
        if is_pod && self.form == Form::Container {
            self.pod.gaps.push((fault, Mention(span.clone())));
        } else {
            self.flag(fault, span);
        }
    }

    fn list(&mut self, side: &'static str, resources: &Tree) -> Amounts {
        let entries = self.entries(side, resources.get(side));
        let mut found = Vec::with_capacity(entries.len());
        for entry in entries {
            let mut amount = amount(entry);
            // Tools drop a null limit. A null request is zero either way, but a zero for a device would need its limit.
            let is_dropped = !amount.resource.can_overcommit() && !has_limit(resources, &entry.key);
            if entry.value.is_null() && side == "requests" && self.is_final() && !is_dropped {
                amount.quantity = Some(Quantity::ZERO);
            } else if entry.value.is_null()
                || entry.key.starts_with('$')
                || names::has_placeholder(&entry.key)
            {
                continue;
            }
            let is_word = !entry
                .value
                .scalar()
                .is_some_and(|text| text.starts_with(|c: char| c.is_ascii_digit()));
            match self.fault(&amount, &entry.value) {
                // A chart may give `unlimited`, or the name `gpu`, a meaning of its own.
                Some(ResourceFault::Name(_)) if !self.is_final() => {}
                Some(_) if is_word && !self.is_final() => self.note_unknown(&amount.span),
                Some(fault @ (ResourceFault::Name(_) | ResourceFault::NotForPod(_))) => {
                    self.flag(fault, &entry.key_span)
                }
                Some(fault) => self.flag(fault, &entry.value.span),
                None => {
                    if amount.quantity.is_none() {
                        self.note_unknown(&amount.span);
                    }
                    found.push(amount);
                }
            }
        }
        found.into_iter().collect()
    }

    fn fault(&self, amount: &Amount, value: &Tree) -> Option<ResourceFault> {
        let (resource, page) = (&amount.resource, amount.resource.huge_page_size());
        let is_qualified = resource.0.contains('/') && !resource.0.starts_with("requests.");
        Some(match amount.quantity {
            _ if names::key_problem(&resource.0).is_some()
                || !(resource.is_universal() || page.is_some() || is_qualified) =>
            {
                ResourceFault::Name(resource.clone())
            }
            _ if self.form == Form::Pod && !resource.is_compute() && page.is_none() => {
                ResourceFault::NotForPod(resource.clone())
            }
            None if value.is_unknown() || value.as_str().is_some_and(names::is_in_capitals) => {
                return None;
            }
            None => {
                let found = value.scalar().unwrap_or_else(|| value.type_name().into());
                ResourceFault::Quantity {
                    resource: resource.clone(),
                    found,
                }
            }
            Some(quantity) if quantity < Quantity::ZERO => ResourceFault::Negative(amount.clone()),
            Some(quantity) if resource.is_extended() && !quantity.is_whole() => {
                ResourceFault::Fraction(amount.clone())
            }
            Some(quantity) if page.is_some_and(|size| !is_whole_pages(quantity, size)) => {
                ResourceFault::PartOfPage(amount.clone())
            }
            Some(_) => return None,
        })
    }
}

fn is_whole_pages(quantity: Quantity, page_size: &str) -> bool {
    Quantity::parse(page_size).is_some_and(|page| quantity.is_multiple_of(page))
}
