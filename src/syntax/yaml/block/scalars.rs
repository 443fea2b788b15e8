//! Plain, quoted and block scalars.

use std::ops::Range;

use super::{Reader, Within};
use crate::syntax::Value;
use crate::syntax::yaml::scalar;

impl<'a> Reader<'a> {
    /// Plain, or quoted with no escapes.
    pub(super) fn scalar(&mut self, within: Within) -> Option<(Value, Range<usize>)> {
        let (start, first) = (self.at, self.byte(self.at));
        if matches!(first, b'"' | b'\'') {
            let end = start + 1 + memchr::memchr3(first, b'\\', b'\n', self.text.as_bytes().get(start + 1..)?)?;
            self.at = end + 1;
            let text = self.unmasked(start + 1..end).filter(|_| self.byte(end) == first)?;
            return Some((Value::String(text.into()), start..self.at));
        }
        let is_sign = matches!(first, b'-' | b'.') && (start == self.line || b" \n,]}".contains(&self.byte(start + 1)));
        if is_sign || !(first.is_ascii_alphanumeric() || b"-./_$(<+~^=".contains(&first)) {
            return None;
        }
        self.at = start + self.text.get(start..self.end_of_plain(start, within)?)?.trim_ascii_end().len();
        Some((scalar::resolve(self.unmasked(start..self.at)?), start..self.at))
    }

    /// A masked placeholder keeps its name, for whatever fills it in later.
    fn unmasked(&self, range: Range<usize>) -> Option<&'a str> {
        let text = self.text.get(range.clone())?;
        if std::ptr::eq(self.text, self.original) || !text.contains("$_") {
            Some(text)
        } else {
            self.original.get(range)
        }
    }

    fn end_of_plain(&self, mut at: usize, within: Within) -> Option<usize> {
        loop {
            let rest = self.text.as_bytes().get(at..)?;
            let sign = match within {
                Within::Brackets => rest.iter().position(|byte| b"\n:#,[]{}?".contains(byte)),
                _ => memchr::memchr3(b'\n', b':', b'#', rest),
            };
            at += sign.unwrap_or(rest.len());
            match self.byte(at) {
                b'\n' | b',' | b']' | b'}' => return Some(at),
                b':' if matches!(self.byte(at + 1), b' ' | b'\n') => return Some(at),
                b'#' if self.byte(at - 1) == b' ' => return Some(at),
                b'[' | b'{' | b':' | b'?' if within == Within::Brackets => return None,
                _ => at += 1,
            }
        }
    }

    /// `|` or `|-`, whose text starts on the next line.
    pub(super) fn literal(&mut self, column: usize, anchor: usize) -> Option<()> {
        let is_stripped = self.byte(self.at + 1) == b'-';
        let mut line = self.at + 2 + usize::from(is_stripped);
        let start = self.after_blanks(line);
        let (indent, mut text) = (start - line, String::new());
        if self.byte(line - 1) != b'\n' || indent <= column || self.byte(start) == b'\n' {
            return None;
        }
        while line < self.text.len() {
            let first = self.after_blanks(line);
            if first < line + indent && self.byte(first) != b'\n' {
                break;
            }
            let end = self.line_end(first);
            text.push_str(self.text.get(first.min(line + indent)..=end)?);
            line = end + 1;
        }
        text.truncate(text.trim_end_matches('\n').len() + usize::from(!is_stripped));
        self.tree.scalar(Value::String(text.into()), start..self.after_blanks(line), anchor);
        self.at = line - 1;
        Some(())
    }
}
