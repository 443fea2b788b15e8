//! `gcloud container clusters create`, and `gcloud container node-pools create` and `update`.

use super::arguments::Arguments;
use super::invocation::{Invocation, structure, values_taken};
use crate::extract::pools::autoscaler;
use crate::extract::pools::platform::{self, Traits};
use crate::model::{Mention, Platform};
use crate::syntax::shell::Word;
use crate::syntax::{Tree, WordSet};

/// The words without which `read` finds nothing.
pub const WORDS: &[WordSet] = &[&["gcloud", "container"]];

pub fn read(call: &mut Invocation, words: &[Word]) -> bool {
    let mut arguments = Arguments::new(words, values_taken);
    arguments
        .operands
        .retain(|word| !matches!(word.text.as_str(), "beta" | "alpha"));
    let Some([noun, verb, rest @ ..]) = arguments.after(&["container"]) else {
        return false;
    };
    if arguments.has("--enable-autoprovisioning") {
        call.note_auto_provisioning(&[Platform::Gke]);
    }
    let (mut pool, cluster) = match (noun.text.as_str(), verb.text.as_str()) {
        ("node-pools", "create" | "update") => (
            call.pool(rest.first(), "pool"),
            arguments.first(&["--cluster"]),
        ),
        ("clusters", "create") => (call.pool(None, "default-pool"), rest.first()),
        _ => return false,
    };
    call.read_taints(&mut pool, &arguments, &["--node-taints"]);
    call.read_labels(&mut pool, &arguments, &["--node-labels"]);
    if verb.text == "update" {
        call.update(cluster, &pool, "cloud.google.com/gke-nodepool", &arguments);
        return true;
    }
    let mut zones = arguments.list(&["--node-locations"]);
    // A pool that is added later has the zones of its cluster, which may be several.
    if zones.is_none() && noun.text == "clusters" && !arguments.has("--additional-zones") {
        zones = arguments.value(&["--zone", "-z"]);
    }
    let min_size = arguments.value(&["--total-min-nodes", "--min-nodes"]);
    autoscaler::note_stalling_taints(&mut pool, min_size.as_ref().and_then(Tree::as_count));
    let traits = Traits {
        instance_types: arguments.value(&["--machine-type", "-m"]),
        max_pods: arguments.value(&["--max-pods-per-node"]),
        threads_per_core: arguments.value(&["--threads-per-core"]),
        disk: arguments.value(&["--disk-size"]),
        other_disks: call
            .switch(&arguments, "--ephemeral-storage-local-ssd")
            .or(call.switch(&arguments, "--ephemeral-storage")),
        spot: call.switch(&arguments, "--spot"),
        preemptible: call.switch(&arguments, "--preemptible"),
        accelerator: arguments.first(&["--accelerator"]).map(accelerator),
        location: arguments.value(&["--location", "--region", "--zone", "-z"]),
        zones,
        image: arguments.value(&["--image-type"]),
        queued: call.switch(&arguments, "--enable-queued-provisioning"),
        sandbox: arguments.value(&["--sandbox"]),
        ..Traits::default()
    };
    if noun.text == "node-pools"
        && !arguments.has("--enable-autoscaling")
        && arguments.is_zero(&["--num-nodes"])
    {
        pool.max_nodes = Some(0);
    }
    let max_size = arguments.value(&["--total-max-nodes", "--max-nodes"]);
    if let Some(size) = max_size.filter(|size| size.as_count() == Some(0)) {
        pool.capacity.may_stay_empty = Some(Mention(size.span));
    }
    let row_name = if noun.text == "clusters" {
        "cluster-command"
    } else {
        "gcloud-pool"
    };
    call.note_other_flags(&mut pool, &arguments, row_name);
    platform::apply(&mut pool, Platform::Gke, &traits);
    call.declare(cluster, pool);
    true
}

fn accelerator(word: &Word) -> Tree {
    match structure(word) {
        Some(settings) if settings.get("type").is_some() => settings,
        _ => Tree::unknown(&word.span),
    }
}
