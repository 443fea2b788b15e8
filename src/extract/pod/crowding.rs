//! What keeps two replicas off the same node.

use super::selectors::REQUIRED;
use crate::model::{OnePerNode, Workload, keys};
use crate::syntax::Node;

pub fn one_per_node(spec: &Node, workload: &Workload) -> Option<OnePerNode> {
    let terms = spec.at("affinity.podAntiAffinity").map_or(&[][..], |side| side.items_at(REQUIRED));
    if let Some(term) = terms.iter().find(|term| repels_itself(term, workload)) {
        return Some(OnePerNode { cause: "anti-affinity to itself", span: term.get("topologyKey")?.span.clone() });
    }
    let field = if workload.pod.host_network { "containerPort" } else { "hostPort" };
    let ports = spec.items_at("containers").iter().flat_map(|container| container.items_at("ports"));
    let port =
        ports.filter_map(|port| port.get(field)).find(|port| port.as_count().is_some_and(|number| number > 0))?;
    Some(OnePerNode { cause: "a host port", span: port.span.clone() })
}

fn repels_itself(term: &Node, workload: &Workload) -> bool {
    let Some((selector, labels)) = term.get("labelSelector").zip(workload.labels.as_ref()) else { return false };
    let label = |key: &str| labels.iter().find(|(known, _)| known == key).map(|(_, value)| value);
    let holds = |expression: &Node| {
        let value = expression.str_at("key").and_then(label);
        let is_listed = expression.items_at("values").iter().any(|listed| value == Some(&listed.text()));
        match expression.str_at("operator") {
            Some("In") => is_listed,
            Some("NotIn") => !is_listed,
            Some("Exists") => value.is_some(),
            Some("DoesNotExist") => value.is_none(),
            _ => false,
        }
    };
    let namespaces = term.items_at("namespaces");
    let in_own_namespace = match term.get("namespaceSelector") {
        Some(selector) => selector.is_empty(),
        None => {
            namespaces.is_empty() || namespaces.iter().any(|name| name.as_str() == Some(workload.object.namespace()))
        }
    };
    term.str_at("topologyKey") == Some(keys::HOSTNAME)
        && in_own_namespace
        && term.get("mismatchLabelKeys").is_none()
        && selector.entries_at("matchLabels").iter().all(|wanted| label(&wanted.key) == Some(&wanted.value.text()))
        && selector.items_at("matchExpressions").iter().all(holds)
}
