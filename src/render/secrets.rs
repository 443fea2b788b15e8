//! Digests of the values that cannot be read, by which `--since` tells whether a change has edited them.

use std::hash::{Hash, Hasher};
use std::path::Path;

use rustc_hash::FxHasher;

use super::ParseCache;
use super::index::Lookup;
use crate::syntax::Tree;

/// Where a Secret has its values, and where a SealedSecret has them (bitnami-labs/sealed-secrets).
const VALUE_FIELDS: [&str; 3] = ["data", "stringData", "spec.encryptedData"];

/// For the object that `{kind, name}` refers to, or else for the SealedSecret that makes a Secret of that name.
pub fn digest_of_object(lookup: Lookup, reference: &Tree) -> Option<u64> {
    let object = match lookup.find(reference) {
        None if reference.str_at("kind") == Some("Secret") => {
            lookup.find(&with_kind(reference, "SealedSecret"))
        }
        found => found,
    }?;
    let mut texts = Vec::new();
    for field in VALUE_FIELDS {
        for entry in object.entries_at(field) {
            texts.extend([&entry.key, entry.value.as_str().unwrap_or_default()]);
        }
    }
    Some(digest(&texts))
}

pub fn digest_of_file(cache: &ParseCache, path: &Path) -> Option<u64> {
    Some(digest(&[&cache.text(path).ok()?.text]))
}

pub fn with_kind(reference: &Tree, kind: &str) -> Tree {
    let mut changed = reference.clone();
    changed.set_at("kind", Tree::string(kind, &reference.span));
    changed
}

/// Line endings do not count, since git may convert them as it checks a file out.
fn digest(texts: &[&str]) -> u64 {
    let mut hasher = FxHasher::default();
    for line in texts.iter().flat_map(|text| text.lines()) {
        line.hash(&mut hasher);
    }
    hasher.finish()
}
