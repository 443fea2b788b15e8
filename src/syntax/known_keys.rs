//! The keys of an object that we read in another tool's place, such as a helmfile release.
//!
//! A key is applied as that tool applies it, or is known to have no bearing on scheduling. Any other key makes
//! what it could change unknown, so that a setting which we have never seen gives no error and no proven fit.

use serde::Deserialize;

use super::{Entry, Tree, Value};
use crate::model::{Cause, Source, Str, Unknown, names};

/// A row of a table in `rules/`.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KnownKeys {
    #[serde(default)]
    applied: Vec<Str>,
    #[serde(default)]
    harmless: Vec<Str>,
    #[serde(rename = "source")]
    _source: Source,
}

fn letters(key: &str) -> impl Iterator<Item = u8> {
    key.bytes()
        .filter(|byte| !matches!(byte, b'_' | b'-'))
        .map(|byte| byte.to_ascii_lowercase())
}

impl KnownKeys {
    pub fn knows(&self, key: &str) -> bool {
        self.applied.iter().any(|applied| applied == key) || self.is_harmless(key)
    }

    /// Whether the key is a slip away from a known one.
    pub fn nearly_knows(&self, key: &str) -> bool {
        let mut known = self.applied.iter().chain(&self.harmless);
        known.any(|known| names::slips(key, known).is_some())
    }

    pub fn is_harmless(&self, key: &str) -> bool {
        self.harmless.iter().any(|harmless| harmless == key)
    }

    /// As [`Self::knows`], by the rules of [`Self::is_among`].
    pub fn knows_any_spelling(&self, key: &str) -> bool {
        Self::is_among(key, &self.applied) || Self::is_among(key, &self.harmless)
    }

    /// Takes `disk_size`, `diskSize` and `--disk-size` for one key. A `*` at the end of a known key stands for any rest.
    pub fn is_among(key: &str, known: &[Str]) -> bool {
        known.iter().any(|known| match known.strip_suffix('*') {
            Some(start) => letters(key).take(letters(start).count()).eq(letters(start)),
            None => letters(key).eq(letters(known)),
        })
    }

    /// The first setting of `object` that is neither applied nor harmless. One that is null or empty sets nothing.
    pub fn unfollowed(&self, object: &Tree) -> Option<Unknown> {
        let Entry { key, key_span, .. } = object
            .entries()
            .iter()
            .find(|entry| !entry.value.is_empty() && !self.knows(&entry.key))?;
        Some(Cause::UnfollowedSetting(key.clone()).at(key_span))
    }

    /// As [`Self::unfollowed`], or else the place where a template hides the object or a setting that is applied.
    pub fn unfollowed_or_hidden(&self, object: &Tree) -> Option<Unknown> {
        if let Some(why) = self.unfollowed(object) {
            return Some(why);
        }
        if object.is_partial() {
            return Some(Cause::Template.at(&object.span));
        }
        let hidden = object.entries().iter().find(|entry| {
            matches!(entry.value.value, Value::Unknown) && self.applied.contains(&entry.key)
        })?;
        Some(Cause::Template.at(&hidden.key_span))
    }
}
