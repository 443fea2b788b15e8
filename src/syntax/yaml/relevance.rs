//! The word filter for YAML documents. The readers say what they need, and this looks for it without parsing.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::Parsed;
use crate::model::{SourceFile, Str, names};
use crate::syntax::{WordSet, WordSets, word_filters_are_off};

/// What a document must show for some reader to find anything in it.
pub struct Needs {
    /// Objects of these kinds are read, and so are those whose kind looks like a misspelling of one.
    pub kinds: Vec<String>,
    /// Any other document is read if it holds one of these sets.
    pub words: Vec<WordSet>,
    /// ConfigMaps hold all sorts of text, so they are read only if they also hold one of these sets.
    pub config_map_words: Vec<WordSet>,
    /// Whether no reader looks at an object of this `apiVersion` and `kind`, whatever words it holds.
    pub is_never_read: fn(&str, &str) -> bool,
}

pub struct Relevance {
    /// The same for two filters only if they let the same documents through.
    pub description: String,
    kinds: FxHashSet<Str>,
    words: WordSets,
    config_map_words: WordSets,
    is_never_read: fn(&str, &str) -> bool,
}

impl Relevance {
    pub fn new(needs: Needs) -> Self {
        let settings = (
            &needs.kinds,
            &needs.words,
            &needs.config_map_words,
            word_filters_are_off(),
        );
        Self {
            description: format!("{settings:?}"),
            kinds: needs.kinds.into_iter().map(Str::from).collect(),
            words: WordSets::new(needs.words),
            config_map_words: WordSets::new(needs.config_map_words),
            is_never_read: needs.is_never_read,
        }
    }

    /// Parses the documents of a file that matter.
    pub fn parse(&self, file: &Arc<SourceFile>) -> Parsed {
        let mut parsed = super::parse(file, |document| self.matters(document));
        parsed
            .broken
            .retain(|broken| self.looks_relevant(broken.document.text()));
        parsed
    }

    /// The filter: whether a document has to be parsed.
    pub fn matters(&self, document: &str) -> bool {
        self.matters_as(document, top_level_field(document, "kind"))
    }

    /// The filter, for a document whose kind has been looked up.
    pub fn matters_as(&self, document: &str, kind: Option<&str>) -> bool {
        word_filters_are_off() || self.meets_a_need(document, kind)
    }

    /// Whether a document that cannot be parsed is worth reporting. Its words are all there is to go by, so this
    /// holds even with the filters off.
    pub fn looks_relevant(&self, document: &str) -> bool {
        self.meets_a_need(document, top_level_field(document, "kind"))
    }

    fn meets_a_need(&self, document: &str, kind: Option<&str>) -> bool {
        let Some(kind) = kind else {
            return self.words.are_in(document) || may_be_flow_style_object(document);
        };
        if kind == "ConfigMap" {
            return self.config_map_words.are_in(document) && self.words.are_in(document);
        }
        let api_version = top_level_field(document, "apiVersion").unwrap_or_default();
        if (self.is_never_read)(api_version, kind) {
            return false;
        }
        self.kinds.contains(kind)
            || kind.ends_with("List")
            || self.words.are_in(document)
            || self.may_be_misspelt(kind)
    }

    fn may_be_misspelt(&self, kind: &str) -> bool {
        self.kinds
            .iter()
            .any(|known| names::slips(kind, known).is_some())
    }
}

/// An object in JSON or in flow style has no `kind` at the start of a line.
fn may_be_flow_style_object(document: &str) -> bool {
    let has_version = document.contains("apiVersion:") || document.contains("apiVersion\":");
    has_version && document.contains("kind")
}

/// The first word of the value of a key at the start of a line, found without parsing.
pub fn top_level_field<'a>(document: &'a str, key: &str) -> Option<&'a str> {
    let breaks = memchr::memchr_iter(b'\n', document.as_bytes());
    let mut line_starts = std::iter::once(0).chain(breaks.map(|offset| offset + 1));
    let rest = line_starts
        .find_map(|start| document.get(start..)?.strip_prefix(key)?.strip_prefix(':'))?;
    let value = rest.get(..memchr::memchr(b'\n', rest.as_bytes()).unwrap_or(rest.len()))?;
    let word = value.split_ascii_whitespace().next()?;
    Some(word.trim_matches(['"', '\'']))
}
