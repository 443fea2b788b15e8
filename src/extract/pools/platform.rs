//! Gives a pool the labels and taints that `rules/platforms.yaml` derives from its settings.

use super::{disks, machines};
use crate::model::platforms::{self, NodeKind, NodeRow, Setting};
use crate::model::{
    Answer, Effect, Platform, Pool, PoolKind, Span, Str, Taint, Text, Values, keys,
};
use crate::syntax::{Tree, Value};

/// The settings of a pool from which its platform derives labels and taints.
#[derive(Default)]
pub struct Traits {
    pub instance_types: Option<Tree>,
    /// A region, or one of Google Cloud's zones.
    pub location: Option<Tree>,
    /// Every zone in which it can have nodes.
    pub zones: Option<Tree>,
    pub max_pods: Option<Tree>,
    /// The size of the boot disk, in gibibytes.
    pub disk: Option<Tree>,
    /// A setting that may put the pods' storage on other disks.
    pub other_disks: Option<Tree>,
    pub threads_per_core: Option<Tree>,
    /// True, or a word such as `SPOT`.
    pub spot: Option<Tree>,
    pub preemptible: Option<Tree>,
    /// A model, or a map with its `type` and `count`.
    pub accelerator: Option<Tree>,
    /// An image or OS type, which may name Windows.
    pub image: Option<Tree>,
    pub sandbox: Option<Tree>,
    /// GKE's queued provisioning.
    pub queued: Option<Tree>,
    pub arm_taint: Option<Tree>,
    pub critical: Option<Tree>,
    /// `System` or `User`, on AKS.
    pub mode: Option<Tree>,
    pub role: Option<Tree>,
    /// A control plane goes without its taint.
    pub schedulable: Option<Tree>,
    pub version: Option<Tree>,
    /// The scripts that start its nodes in place of the platform's own.
    pub script: Option<Tree>,
    /// The value of the pool's name label, where that is not just its name.
    pub real_name: Option<Values>,
}

/// A setting that is worked out rather than written.
pub fn switch(is_on: bool, span: &Span) -> Option<Tree> {
    Some(Tree::new(Value::Bool(is_on), span))
}

fn matches(text: Option<&str>, patterns: &[String]) -> Answer {
    let Some(text) = text else {
        return Answer::Maybe;
    };
    let text = text.to_lowercase();
    patterns
        .iter()
        .any(|pattern| keys::matches(pattern, &text))
        .into()
}

/// Yes if every member of a list matches, no if none does, and otherwise maybe.
fn all_match(setting: Option<&Tree>, patterns: &[String]) -> Answer {
    let Some(setting) = setting else {
        return Answer::No;
    };
    if setting.is_partial() {
        return Answer::Maybe;
    }
    let mut answers = setting
        .one_or_many()
        .iter()
        .map(|member| matches(member.text().get(), patterns));
    let first = answers.next().unwrap_or(Answer::No);
    if answers.all(|answer| answer == first) {
        first
    } else {
        Answer::Maybe
    }
}

/// Whether a block is there and not switched off.
fn is_present(block: Option<&Tree>) -> Answer {
    let Some(block) = block else {
        return Answer::No;
    };
    if block.is_empty() || block.as_bool() == Some(false) {
        return Answer::No;
    }
    if block.is_partial() {
        return Answer::Maybe;
    }
    match block.at("count").map(Tree::as_count) {
        Some(Some(0)) => Answer::No,
        Some(None) => Answer::Maybe,
        _ => Answer::Yes,
    }
}

/// What a script does is not worked out, so any script may match.
fn may_match(scripts: Option<&Tree>) -> Answer {
    let mut scripts = scripts.into_iter().flat_map(Tree::one_or_many);
    if scripts.all(Tree::is_empty) {
        Answer::No
    } else {
        Answer::Maybe
    }
}

impl Traits {
    pub fn of_role(role: Tree) -> Self {
        Self {
            role: Some(role),
            ..Self::default()
        }
    }

    /// Whether a setting matches any of the patterns.
    fn satisfies(&self, pool: &Pool, setting: Setting, patterns: &[String]) -> Answer {
        let written = match setting {
            Setting::Name => return matches(pool.name.get(), patterns),
            Setting::Accelerator => return is_present(self.accelerator.as_ref()),
            Setting::Sandbox => return is_present(self.sandbox.as_ref()),
            Setting::Script => return may_match(self.script.as_ref()),
            Setting::Machine => &self.instance_types,
            Setting::Spot => &self.spot,
            Setting::Preemptible => &self.preemptible,
            Setting::Image => &self.image,
            Setting::Queued => &self.queued,
            Setting::ArmTaint => &self.arm_taint,
            Setting::Critical => &self.critical,
            Setting::Role => &self.role,
            Setting::Schedulable => &self.schedulable,
            Setting::Version => &self.version,
        };
        all_match(written.as_ref(), patterns)
    }

    /// Whether a row's labels apply, and whether its taints do.
    fn row_applies(&self, pool: &Pool, row: &NodeRow) -> (Answer, Answer) {
        let mut applies = Answer::Yes;
        let mut is_hardware_unknown = false;
        for (setting, patterns) in &row.when {
            let answer = self.satisfies(pool, *setting, patterns);
            applies = applies.and(answer);
            is_hardware_unknown |= answer == Answer::Maybe
                && matches!(setting, Setting::Machine | Setting::Accelerator);
        }
        for (setting, patterns) in &row.unless {
            applies = applies.and(!self.satisfies(pool, *setting, patterns));
        }
        // Special hardware is rare, so a pool whose machine is not known is taken to have none of its taints.
        let taints_apply = if is_hardware_unknown {
            Answer::No
        } else {
            applies
        };
        (applies, taints_apply)
    }

    /// The values of a label in the table, where a word such as `$name` stands for one of the pool's settings.
    fn label_values(&self, pool: &Pool, written: &[String]) -> Values {
        match written.first().map(String::as_str) {
            Some("?") => Values::Unknown,
            Some("$name") => self.real_name.clone().unwrap_or(Values::of(&pool.name)),
            Some("$accelerator") => match &self.accelerator {
                Some(gpus) => Values::of(&gpus.at("type").unwrap_or(gpus).text()),
                None => Values::Unknown,
            },
            Some("$family") => {
                let types = self.instance_types.iter().flat_map(Tree::one_or_many);
                Values::OneOf(types.filter_map(machine_family).collect())
            }
            Some("$mode") => match self.mode.as_ref().and_then(|mode| mode.known_at("")) {
                Some(mode) => Values::one(&mode.to_lowercase()),
                None => Values::Unknown,
            },
            _ => Values::OneOf(written.iter().map(Str::from).collect()),
        }
    }
}

/// The family of `n2-standard-4` is `n2`.
fn machine_family(machine_type: &Tree) -> Option<Str> {
    let (family, _) = machine_type.as_str()?.split_once('-')?;
    Some(family.into())
}

/// Puts a pool on a platform, and gives it the labels and taints of that platform's managed nodes.
pub fn apply(pool: &mut Pool, platform: Platform, traits: &Traits) {
    pool.platform = platform;
    let kind = match platform {
        Platform::Eks => NodeKind::Eks,
        Platform::Gke => NodeKind::Gke,
        Platform::Aks => NodeKind::Aks,
        Platform::Other | Platform::Unknown => NodeKind::Other,
    };
    add(pool, kind, traits);
}

/// Gives a pool the labels and taints that nodes of this kind get with these settings.
pub fn add(pool: &mut Pool, kind: NodeKind, traits: &Traits) {
    pool.is_self_hosted |= kind.is_self_hosted();
    machines::types(pool, traits.instance_types.as_ref(), traits.image.as_ref());
    machines::place(pool, traits.location.as_ref(), traits.zones.as_ref());
    if let Some(max_pods) = traits.max_pods.as_ref().and_then(Tree::as_count) {
        pool.capacity.kubelet.max_pods = Some(max_pods);
    }
    if let Some(size) = &traits.disk
        && !traits.other_disks.as_ref().is_some_and(may_be_used)
    {
        pool.capacity.disk = disks::of_gibibytes(size);
    }
    pool.capacity.has_one_thread_per_core =
        traits.threads_per_core.as_ref().and_then(Tree::as_count) == Some(1);
    if kind == NodeKind::Gke {
        pool.capacity.attached_gpus = match &traits.accelerator {
            Some(gpus) if !gpus.is_empty() => gpus.at("count").and_then(Tree::as_count),
            _ => Some(0),
        };
    }
    for row in platforms::node_rows(kind) {
        let (is_labelled, is_tainted) = traits.row_applies(pool, row);
        for (key, written) in &row.labels {
            match is_labelled {
                Answer::Yes => pool.imply_label(key, traits.label_values(pool, written.all())),
                Answer::Maybe => pool.imply_label(key, Values::Unknown),
                Answer::No => {}
            }
        }
        for spec in &row.taints {
            let taint = table_taint(spec, row, &pool.span);
            match is_tainted {
                Answer::Yes => pool.imply_taint(taint),
                Answer::Maybe => pool.imply_taint(Taint {
                    effect: None,
                    ..taint
                }),
                Answer::No => {}
            }
        }
    }
}

/// AKS names its boot disk `OS`, and GKE counts its local disks.
fn may_be_used(other_disks: &Tree) -> bool {
    let count = other_disks.at("local_ssd_count").and_then(Tree::as_count);
    !other_disks.is_empty() && other_disks.as_str() != Some("OS") && count != Some(0)
}

/// The table writes a taint as `key=value`, and names its effect only if that is `NoExecute`.
fn table_taint(spec: &str, row: &'static NodeRow, span: &Span) -> Taint {
    let (pair, effect) = match spec.strip_suffix(":NoExecute") {
        Some(pair) => (pair, Effect::NoExecute),
        None => (spec, Effect::NoSchedule),
    };
    let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
    let mut taint = Taint::implied(key, value, effect, &row.by, span);
    if value == "?" {
        taint.value = Text::unknown(span);
    }
    taint
}

/// The node that AKS adds for the setting at `span`.
pub fn virtual_node(span: &Span) -> Pool {
    let mut pool = Pool::new(Text::new("virtual-node-aci-linux", span), PoolKind::Group);
    pool.platform = Platform::Aks;
    add(&mut pool, NodeKind::AksVirtual, &Traits::default());
    pool
}

/// Gives a pool the label and, if it is `tainted`, the taint of a control plane that kubeadm sets up.
pub fn control_plane(pool: &mut Pool, tainted: bool) {
    add(
        pool,
        NodeKind::Kubeadm,
        &Traits {
            schedulable: switch(!tainted, &pool.span),
            ..Traits::default()
        },
    );
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_has_the_taint_that_a_cluster_of_only_gpu_pools_goes_without() {
        assert!(platforms::node_rows(NodeKind::Gke).any(|row| row.by == Taint::BY_GKE_FOR_GPUS));
    }
}
