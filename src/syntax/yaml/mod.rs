//! YAML and JSON as kubectl reads them.

mod block;
mod build;
mod events;
mod input;
mod mapping;
mod relevance;
mod scalar;
mod template;

use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use memchr::memmem::Finder;

use self::build::{Failure, Locate};
pub use self::input::Document;
use self::input::Input;
pub use self::relevance::{Needs, Relevance, top_level_field};
pub use self::scalar::resolve;
pub use self::template::{has_branches, starts_with_tag};
use super::Tree;
use super::embedded::Alignment;
use crate::model::{Cause, Memo, SourceFile, Span, Str, Unknown};

/// A document that could not be parsed.
#[derive(Clone, Debug)]
pub struct Broken {
    pub why: Unknown,
    pub document: Span,
}

#[derive(Clone, Debug, Default)]
pub struct Parsed {
    pub documents: Vec<Document>,
    pub broken: Vec<Broken>,
}

impl Parsed {
    pub fn is_empty(&self) -> bool {
        self.documents.is_empty() && self.broken.is_empty()
    }

    /// Fails unless every document parsed.
    pub fn whole(self) -> Result<Self, Unknown> {
        match self.broken.first() {
            Some(broken) => Err(broken.why.clone()),
            None => Ok(self),
        }
    }

    pub fn into_roots(self) -> impl Iterator<Item = Tree> {
        self.documents.into_iter().map(|document| document.root)
    }
}

/// Parses the documents of a file whose text passes `wanted`.
pub fn parse(file: &Arc<SourceFile>, wanted: impl Fn(&str) -> bool) -> Parsed {
    parse_text(&file.text, &|range| Span::new(file, range), wanted)
}

/// The text of each document.
pub fn documents_in(text: &str) -> impl Iterator<Item = &str> {
    split(text).into_iter().filter_map(|range| text.get(range))
}

/// Parses YAML that was typed, more or less, at `within`: a string in another file, or the output
/// of a template.
pub fn parse_embedded(text: &str, within: &Span) -> Parsed {
    let alignment = Alignment::new(text, within);
    parse_text(text, &|range| alignment.span(range), |_| true)
}

/// The documents in a string value.
pub fn parse_string(string: &Tree) -> Parsed {
    match string.as_str() {
        Some(text) => parse_embedded(text, &string.span),
        None => Parsed::default(),
    }
}

/// Remembers strings that are parsed again and again, such as a patch that many builds apply. The
/// key is the text and where it was typed.
#[derive(Default)]
pub struct ParsedStrings(Memo<(Str, PathBuf, Range<usize>), Arc<Parsed>>);

impl ParsedStrings {
    pub fn parse(&self, tree: &Tree) -> Arc<Parsed> {
        let key = (
            tree.as_str().unwrap_or_default().into(),
            tree.span.path().into(),
            tree.span.range(),
        );
        self.0.get(&key, || Arc::new(parse_string(tree)))
    }
}

fn parse_text(text: &str, locate: Locate, wanted: impl Fn(&str) -> bool) -> Parsed {
    let mut parsed = Parsed::default();
    for range in split(text) {
        let part = text.get(range.clone()).unwrap_or_default();
        if !wanted(part) {
            continue;
        }
        match parse_part(part, &|inner| locate(shifted(inner, range.start))) {
            Ok(documents) => parsed.documents.extend(documents),
            Err((cause, offset)) => {
                let culprit = locate(shifted(character_near(part, offset), range.start));
                parsed.broken.push(Broken {
                    why: cause.at(&culprit),
                    document: locate(range),
                });
            }
        }
    }
    parsed
}

fn shifted(range: Range<usize>, distance: usize) -> Range<usize> {
    range.start + distance..range.end + distance
}

/// The character at `offset`, or the last visible character if the offset is past that.
fn character_near(text: &str, offset: usize) -> Range<usize> {
    let last = text.trim_end().len().saturating_sub(1);
    let start = text.floor_char_boundary(offset.min(last));
    start..text.ceil_char_boundary(start + 1)
}

fn is_json(text: &str) -> bool {
    text.trim_start()
        .strip_prefix(['{', '['])
        .is_some_and(|rest| !rest.starts_with(['{', '%']))
}

/// kubectl cuts the text at `---` lines, or between JSON values, before it parses anything.
fn split(text: &str) -> Vec<Range<usize>> {
    static DASHES: LazyLock<Finder> = LazyLock::new(|| Finder::new("---"));
    let mut parts = Vec::new();
    let mut start = 0;
    for dashes in DASHES.find_iter(text.as_bytes()) {
        if is_separator(text, dashes) {
            parts.push(start..dashes);
            start = dashes + "---".len();
        }
    }
    if start == 0 && is_json(text) && (text.contains("\n{") || text.contains("}{")) {
        let mut values =
            serde_json::Deserializer::from_str(text).into_iter::<serde::de::IgnoredAny>();
        while let Some(Ok(_)) = values.next() {
            parts.push(start..values.byte_offset());
            start = values.byte_offset();
        }
    }
    parts.push(start..text.len());
    parts
}

/// Whether the `---` at this offset starts a line that has nothing else on it but a comment.
fn is_separator(text: &str, dashes: usize) -> bool {
    if dashes > 0 && text.as_bytes()[dashes - 1] != b'\n' {
        return false;
    }
    let after = text.get(dashes + "---".len()..).unwrap_or_default();
    let rest_of_line = after.lines().next().unwrap_or_default().trim_start();
    rest_of_line.is_empty() || rest_of_line.starts_with('#')
}

/// Tries the quick reader, then the full parser, and then reads the text as a template. An error
/// comes with its offset.
fn parse_part(text: &str, locate: Locate) -> Result<Vec<Document>, (Cause, usize)> {
    let roots = match block::document(Input::plain(text), locate) {
        Some(roots) => Ok(roots),
        None => parse_leniently(text, locate),
    };
    let (problem, offset) = match roots {
        Ok(roots) => {
            if let Some(documents) = template::branching_in_comments(text, locate) {
                return Ok(documents);
            }
            let branching = template::has_ytt_directives(text);
            let documents = roots.into_iter().map(|root| Document { root, branching });
            return Ok(documents.collect());
        }
        Err(Failure::Limit(limit, offset)) => return Err((limit, offset)),
        Err(Failure::Syntax(problem, offset)) => (problem, offset),
    };
    if let Some(masked) = template::mask(text, offset) {
        return masked.documents(locate).ok_or((Cause::Template, offset));
    }
    // kubectl's parser and serde_yaml descend from libyaml, and accept a few forms that ours
    // refuses.
    if text.len() < 1 << 20 && serde_yaml::from_str::<serde::de::IgnoredAny>(text).is_ok() {
        return Err((Cause::UnsupportedSyntax(problem), offset));
    }
    Err((Cause::InvalidSyntax(problem), offset))
}

/// kubectl accepts tabs between JSON tokens, and a comment straight after a quote. Both are
/// replaced with blanks, which keeps the offsets.
fn parse_leniently(text: &str, locate: Locate) -> Result<Vec<Tree>, Failure> {
    let mut text = if is_json(text) {
        text.replace('\t', " ")
    } else {
        text.to_owned()
    };
    // Each comment costs another parse, so only so many are repaired.
    for _ in 0..20 {
        let roots = events::documents(Input::plain(&text), locate);
        let Err(Failure::Syntax(_, offset)) = roots else {
            return roots;
        };
        let Some(comment) = unspaced_comment(&text, offset) else {
            return roots;
        };
        text.replace_range(comment.clone(), &" ".repeat(comment.len()));
    }
    events::documents(Input::plain(&text), locate)
}

/// The comment at `offset`, if it follows a closing quote or bracket with no blank between.
fn unspaced_comment(text: &str, offset: usize) -> Option<Range<usize>> {
    let (before, after) = text.split_at_checked(offset)?;
    if !before.ends_with(['"', '\'', ']', '}']) || !after.starts_with('#') {
        return None;
    }
    let length = after.find(['\r', '\n']).unwrap_or(after.len());
    Some(offset..offset + length)
}

#[cfg(test)]
mod tests;
