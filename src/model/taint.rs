//! Taints and tolerations.

use std::fmt;

use derive_where::derive_where;
use serde::Deserialize;

use super::{Grantor, Span, Text, keys};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Effect {
    NoSchedule,
    PreferNoSchedule,
    NoExecute,
}

/// How a tool writes effects. The spellings are not interchangeable.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Spelling {
    #[default]
    Kubernetes,
    Enum,
    Kebab,
}

impl Spelling {
    pub const ALL: [Self; 3] = [Self::Kubernetes, Self::Enum, Self::Kebab];

    /// In the order of [`Effect::ALL`].
    pub fn effects(self) -> [&'static str; 3] {
        match self {
            Self::Kubernetes => ["NoSchedule", "PreferNoSchedule", "NoExecute"],
            Self::Enum => ["NO_SCHEDULE", "PREFER_NO_SCHEDULE", "NO_EXECUTE"],
            Self::Kebab => ["no-schedule", "prefer-no-schedule", "no-execute"],
        }
    }

    pub fn parse(self, text: &str) -> Option<Effect> {
        let position = self.effects().iter().position(|&name| name == text)?;
        Some(Effect::ALL[position])
    }
}

impl Effect {
    pub const ALL: [Self; 3] = [Self::NoSchedule, Self::PreferNoSchedule, Self::NoExecute];
}

impl fmt::Display for Effect {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        fmt::Debug::fmt(self, out)
    }
}

#[derive(Clone, Debug)]
#[derive_where(PartialEq, Eq, Hash)]
pub struct Taint {
    pub key: Text,
    pub value: Text,
    /// `None` where the effect is unknown or misspelt.
    pub effect: Option<Effect>,
    /// A startup or condition taint, which goes away by itself.
    pub temporary: bool,
    /// Who adds the taint, where nobody typed it.
    pub added_by: Option<&'static str>,
    #[derive_where(skip)]
    pub span: Span,
}

impl Taint {
    /// The `added_by` of a taint that GKE leaves out where every pool has GPUs.
    pub const BY_GKE_FOR_GPUS: &str = "GKE, on every GPU pool";

    pub fn new(key: Text, value: Text, effect: Option<Effect>, span: &Span) -> Self {
        let temporary = key.get().is_some_and(keys::is_temporary_taint);
        Self {
            key,
            value,
            effect,
            temporary,
            added_by: None,
            span: span.clone(),
        }
    }

    pub fn implied(key: &str, value: &str, effect: Effect, by: &'static str, span: &Span) -> Self {
        Self {
            added_by: Some(by),
            ..Self::new(
                Text::new(key, span),
                Text::new(value, span),
                Some(effect),
                span,
            )
        }
    }

    /// Stands for any number of taints that cannot be worked out.
    pub fn unknown(span: &Span) -> Self {
        Self::new(Text::unknown(span), Text::unknown(span), None, span)
    }

    pub fn is_known(&self) -> bool {
        self.key.get().is_some() && self.value.get().is_some() && self.effect.is_some()
    }

    /// Key and effect identify a taint on a node.
    pub fn collides_with(&self, other: &Self) -> bool {
        self.key.get().is_some()
            && self.effect.is_some()
            && self.key == other.key
            && self.effect == other.effect
    }

    /// Whether it is known to keep pods off for good.
    pub fn repels(&self) -> bool {
        !self.temporary && self.is_hard()
    }

    /// Whether its effect keeps pods off, rather than steers them away.
    pub fn is_hard(&self) -> bool {
        matches!(self.effect, Some(Effect::NoSchedule | Effect::NoExecute))
    }
}

impl fmt::Display for Taint {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}", self.key)?;
        if !self.value.is_empty() {
            write!(out, "={}", self.value)?;
        }
        match self.effect {
            Some(effect) => write!(out, ":{effect}"),
            None => write!(out, ":?"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Comparison {
    Equal,
    Exists,
    Gt,
    Lt,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum EffectFilter {
    Any,
    Only(Effect),
    Unknown,
}

/// How a pod came by a toleration or a selector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Grant {
    Written,
    Added(Grantor),
    /// Something may add it, on conditions that cannot be worked out.
    Perhaps(Grantor),
}

#[derive(Clone, Debug)]
#[derive_where(PartialEq, Eq, Hash)]
pub struct Toleration {
    pub key: Text,
    /// `None` where the operator is unknown or misspelt.
    pub comparison: Option<Comparison>,
    pub value: Text,
    pub effect: EffectFilter,
    #[derive_where(skip)]
    pub effect_span: Span,
    pub seconds: Option<i64>,
    pub grant: Grant,
    #[derive_where(skip)]
    pub span: Span,
}

impl Toleration {
    pub fn exists(key: Text, effect: Effect, grant: Grant) -> Self {
        let span = key.span.clone();
        Self {
            key,
            comparison: Some(Comparison::Exists),
            value: Text::constant("", &span),
            effect: EffectFilter::Only(effect),
            grant,
            ..Self::unknown(&span)
        }
    }

    /// Stands for any number of tolerations that cannot be worked out.
    pub fn unknown(span: &Span) -> Self {
        Self {
            key: Text::unknown(span),
            comparison: None,
            value: Text::unknown(span),
            effect: EffectFilter::Unknown,
            effect_span: span.clone(),
            seconds: None,
            grant: Grant::Written,
            span: span.clone(),
        }
    }

    /// The narrowest toleration of a taint.
    pub fn of(taint: &Taint) -> Self {
        let (comparison, value) = match taint.value.get() {
            None | Some("") => (Comparison::Exists, Text::new("", &taint.span)),
            Some(_) => (Comparison::Equal, taint.value.clone()),
        };
        Self {
            key: taint.key.clone(),
            comparison: Some(comparison),
            value,
            effect: taint.effect.map_or(EffectFilter::Any, EffectFilter::Only),
            ..Self::unknown(&taint.span)
        }
    }

    pub fn granted(&self, grant: Grant) -> Self {
        Self {
            grant,
            ..self.clone()
        }
    }

    pub fn has_no_key(&self) -> bool {
        self.key.is_empty()
    }
}

impl fmt::Display for Toleration {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.comparison {
            Some(Comparison::Exists) if self.has_no_key() => write!(out, "*"),
            Some(Comparison::Exists) => write!(out, "{}=*", self.key),
            Some(Comparison::Equal) if self.value.is_empty() => write!(out, "{}", self.key),
            Some(Comparison::Equal) | None => write!(out, "{}={}", self.key, self.value),
            Some(Comparison::Gt) => write!(out, "{}>{}", self.key, self.value),
            Some(Comparison::Lt) => write!(out, "{}<{}", self.key, self.value),
        }?;
        match self.effect {
            EffectFilter::Any => Ok(()),
            EffectFilter::Only(effect) => write!(out, ":{effect}"),
            EffectFilter::Unknown => write!(out, ":?"),
        }?;
        match self.seconds {
            Some(seconds) => write!(out, " for {seconds}s"),
            None => Ok(()),
        }
    }
}
