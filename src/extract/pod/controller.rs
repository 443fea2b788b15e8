//! What a controller's own fields say about its pods: how many, how they are replaced, and their claims.

use super::{fields, volumes};
use crate::extract::Reader;
use crate::model::{Span, Surge, Volume, Workload};
use crate::syntax::Tree;

pub fn read_controller(reader: &mut Reader, root: &Tree, kind: &str, workload: &mut Workload) {
    workload.replicas = replicas(root, kind, &workload.span);
    workload.surge = match (kind, &workload.replicas) {
        ("Deployment", Some((count, _))) => surge(root, "spec.strategy", *count, ["25%"; 2]),
        // Of any number of nodes, a percentage above zero is at least one.
        ("DaemonSet", _) => surge(root, "spec.updateStrategy", 100, ["0", "1"]),
        _ => None,
    };
    if kind == "StatefulSet" {
        read_claim_templates(reader, root, workload);
    }
}

fn replicas(root: &Tree, kind: &str, name_span: &Span) -> Option<(u32, Span)> {
    match kind {
        "Pod" => Some((1, name_span.clone())),
        "Deployment" | "StatefulSet" | "ReplicaSet" | "ReplicationController" => {
            match root.lookup("spec.replicas") {
                Some(count) => Some((count.as_count()?, count.span)),
                None => Some((1, name_span.clone())),
            }
        }
        _ => None,
    }
}

fn read_claim_templates(reader: &mut Reader, root: &Tree, workload: &mut Workload) {
    for template in root.items_at("spec.volumeClaimTemplates") {
        let Some(spec) = template.get("spec") else {
            continue;
        };
        let name = template
            .known_at("metadata.name")
            .map(|name| compact_str::format_compact!("{name}-{}", workload.object.name));
        fields::note_unmodelled_in_claim(spec, &mut workload.pod);
        let claim = Box::new(volumes::claim(reader, template, spec));
        workload
            .pod
            .constraints
            .volumes
            .push(Volume::Template { name, claim });
    }
}

/// `Some` if a rolling update has to start a new pod before it may stop an old pod. Mirrors `ResolveFenceposts`: a
/// percentage rounds up for `maxSurge`, and down for `maxUnavailable`.
fn surge(
    root: &Tree,
    path: &str,
    pods: u32,
    [default_surge, default_unavailable]: [&str; 2],
) -> Option<Surge> {
    let strategy = root.lookup(path);
    if setting(&strategy, "type").is_some_and(|kind| kind.as_str() != Some("RollingUpdate")) {
        return None;
    }
    let surge = setting(&strategy, "rollingUpdate.maxSurge");
    let unavailable = setting(&strategy, "rollingUpdate.maxUnavailable");
    let may_add_a_pod = hundredths_of_a_pod(surge.as_ref(), default_surge, pods)? > 0;
    let may_stop_a_pod =
        hundredths_of_a_pod(unavailable.as_ref(), default_unavailable, pods)? >= 100;
    if !may_add_a_pod || may_stop_a_pod {
        return None;
    }
    Some(Surge {
        span: unavailable.map(|written| written.span),
    })
}

fn setting(strategy: &Option<Tree>, path: &str) -> Option<Tree> {
    strategy.as_ref()?.lookup(path)
}

/// Reads a number of pods, or a percentage of `pods`.
fn hundredths_of_a_pod(written: Option<&Tree>, default: &str, pods: u32) -> Option<u64> {
    let text = match written {
        Some(written) => written.scalar()?,
        None => default.into(),
    };
    let (number, scale) = match text.strip_suffix('%') {
        Some(percentage) => (percentage, pods),
        None => (text.as_str(), 100),
    };
    Some(u64::from(number.parse::<u32>().ok()?) * u64::from(scale))
}
