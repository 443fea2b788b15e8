//! What a filter writes down: a [`Check`] for each thing that it looks at, into a [`Sink`].

use crate::model::{
    Amount, Answer, Assumption, AssumptionKind, Label, MinValues, Quantity, Requirement, Resource,
    Span, Taint, Text, Toleration, Unknown, Workload,
};
use crate::schedule::claims::VolumeTopology;
use crate::schedule::supply::Room;
use crate::schedule::taints::NearMiss;

/// An [`Answer`] that also says whether it rests on an assumption.
///
/// The order is from worst to best, so the fit of several checks together is their minimum.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Fit {
    No,
    AssumedNo,
    Maybe,
    AssumedYes,
    Yes,
}

impl Fit {
    /// The answer if the assumptions hold.
    pub fn answer(self) -> Answer {
        match self {
            Self::No | Self::AssumedNo => Answer::No,
            Self::Maybe => Answer::Maybe,
            Self::AssumedYes | Self::Yes => Answer::Yes,
        }
    }
}

impl From<Answer> for Fit {
    fn from(answer: Answer) -> Self {
        match answer {
            Answer::No => Self::No,
            Answer::Maybe => Self::Maybe,
            Answer::Yes => Self::Yes,
        }
    }
}

/// One thing that a filter looked at, and what it found.
pub struct Check<'a> {
    pub reason: Reason<'a>,
    pub fit: Fit,
    /// What an assumed pass or failure rests on.
    pub assumption: Option<Assumption>,
    /// Why the fit is `Maybe`.
    pub unknown: Option<Unknown>,
}

impl Check<'_> {
    pub fn fails(&self) -> bool {
        self.fit.answer() == Answer::No
    }
}

/// Takes the checks of a filter. Reasons are passed as closures, so a sink that keeps none does not pay for them.
pub struct Sink<'a> {
    worst: Fit,
    checks: Option<Vec<Check<'a>>>,
}

impl<'a> Sink<'a> {
    pub fn without_reasons() -> Self {
        Self {
            worst: Fit::Yes,
            checks: None,
        }
    }

    pub fn with_reasons() -> Self {
        Self {
            worst: Fit::Yes,
            checks: Some(Vec::new()),
        }
    }

    pub fn keeps_reasons(&self) -> bool {
        self.checks.is_some()
    }

    /// Records a check that may be undecided. `unknown` says why, and is called only for `Maybe`.
    pub fn answer(
        &mut self,
        answer: Answer,
        reason: impl FnOnce() -> Reason<'a>,
        unknown: impl FnOnce() -> Unknown,
    ) {
        self.record(answer.into(), || Check {
            reason: reason(),
            fit: answer.into(),
            assumption: None,
            unknown: (answer == Answer::Maybe).then(unknown),
        });
    }

    /// Records a pass or a failure. `assumption` is called only if the fit is an assumed one.
    pub fn decide(
        &mut self,
        fit: Fit,
        reason: impl FnOnce() -> Reason<'a>,
        assumption: impl FnOnce() -> Assumption,
    ) {
        self.record(fit, || Check {
            reason: reason(),
            fit,
            assumption: matches!(fit, Fit::AssumedNo | Fit::AssumedYes).then(assumption),
            unknown: None,
        });
    }

    /// Records a pass that rests on a pool's setting, which is not modelled, making no difference.
    pub fn pass_despite(&mut self, setting: &'a Span) {
        self.decide(
            Fit::AssumedYes,
            || Reason::UnmodelledSetting(setting),
            || AssumptionKind::UnmodelledSetting.at(setting),
        );
    }

    fn record(&mut self, fit: Fit, check: impl FnOnce() -> Check<'a>) {
        self.worst = self.worst.min(fit);
        if let Some(checks) = &mut self.checks {
            checks.push(check());
        }
    }

    /// The worst fit that was recorded.
    pub fn fit(&self) -> Fit {
        self.worst
    }

    pub fn into_checks(self) -> Vec<Check<'a>> {
        self.checks.unwrap_or_default()
    }
}

/// What a check looked at.
pub enum Reason<'a> {
    /// The pod or the pool could not be read.
    Unread,
    FargateProfile,
    /// The nodes are only labelled here, and belong to some other pool.
    OnlyLabelled,
    /// What Fargate lacks, and where the pod asks for it.
    NotOnFargate(Unsupported<'a>, &'a Span),
    /// The nodeSelector and the required node affinity, which pass or fail as a whole.
    Selector(Vec<Clause<'a>>),
    Taint(&'a Taint, Passage<'a>),
    /// What the selector asks of the machine type. It is empty where the pool itself allows no type.
    MachineType(Vec<&'a Requirement>),
    Resource(Room<'a>),
    UnknownRequest,
    /// The key of a pool's setting that is not modelled.
    UnmodelledSetting(&'a Span),
    TopologyKey(&'a Text),
    Volume(&'a VolumeTopology, Option<VolumeConflict<'a>>),
    /// Why the pool may have no node for the pod, and where it says so.
    NoNode(NoNode<'a>, &'a Span),
    /// The DaemonSets on the pool leave too little room.
    DaemonSets(Crowding<'a>),
    /// Another pod of the same Helm release is too large for the pool.
    OversizedPart(&'a Workload, Room<'a>),
    /// Pod affinity, anti-affinity or a host port keeps the pod off.
    OtherPods,
}

#[derive(Clone, Copy)]
pub enum NoNode<'a> {
    Empty,
    NoPodSlots,
    /// Only some of the nodes that the pool may make suit the pod.
    MixedTypes,
    Limit(&'a Amount),
    /// The autoscaler takes it for a lasting one.
    StartupTaint(&'a Taint),
    /// With the number of values that are left.
    FewValues(&'a MinValues, usize),
}

#[derive(Clone, Copy)]
pub enum Unsupported<'a> {
    Device(&'a Resource),
    HostNetworking,
}

/// One requirement of a selector, taken on its own.
pub struct Clause<'a> {
    /// Its term, counted from 1, or `None` in the nodeSelector.
    pub term: Option<usize>,
    /// `None` stands for a term that is empty or cannot be parsed.
    pub requirement: Option<&'a Requirement>,
    pub label: Option<&'a Label>,
    pub answer: Answer,
}

/// How a pod fares with one taint.
pub enum Passage<'a> {
    Tolerated(&'a Toleration),
    /// `PreferNoSchedule` only lowers the node's score.
    OnlyDiscouraged,
    /// `nodeName` skips the scheduler.
    Bound,
    UnresolvedTaint,
    PerhapsTolerated(&'a Toleration),
    Refused(Option<NearMiss<'a>>),
}

/// What keeps a pod from a volume that some nodes of the pool can reach.
#[derive(Clone, Copy)]
pub enum VolumeConflict<'a> {
    Selector,
    EarlierVolumes(&'a [VolumeTopology]),
}

/// A resource of which the DaemonSets leave too little on one machine.
pub struct Crowding<'a> {
    pub room: Room<'a>,
    /// Each DaemonSet that requests the resource there, with how much.
    pub daemons: Vec<(&'a Workload, Quantity)>,
}

impl Crowding<'_> {
    pub fn taken(&self) -> Quantity {
        self.daemons.iter().map(|(_, quantity)| *quantity).sum()
    }

    pub fn left(&self) -> Quantity {
        self.room.supply.likely().unwrap_or_default() - self.taken()
    }
}
