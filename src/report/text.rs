//! Text for a terminal: colour, width, and making text from files harmless.

use anstyle::{AnsiColor, Style};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::model::Severity;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const RED: Style = AnsiColor::Red.on_default();
pub const GREEN: Style = AnsiColor::Green.on_default();
pub const YELLOW: Style = AnsiColor::Yellow.on_default();
pub const CYAN: Style = AnsiColor::Cyan.on_default();

#[derive(Clone, Copy, Debug)]
pub struct Terminal {
    pub color: bool,
    pub width: usize,
    /// List everything that was not checked, rather than the first few.
    pub verbose: bool,
}

impl Terminal {
    pub fn paint(self, style: Style, text: impl std::fmt::Display) -> String {
        let text = visible(&text.to_string());
        if self.color { format!("{style}{text}{style:#}") } else { text }
    }

    /// Fills lines with items, the first after `lead` and the others under it.
    pub fn wrapped(self, lead: &str, items: impl IntoIterator<Item = String>, separator: &str) -> String {
        let (mut text, indent) = (lead.to_owned(), lead.width());
        let mut column = indent;
        for (at, item) in items.into_iter().map(|item| visible(&item)).enumerate() {
            if at > 0 && column + 2 * separator.len() + item.width() > self.width {
                text += &format!("{}\n{}", separator.trim_end(), " ".repeat(indent));
                column = indent;
            } else if at > 0 {
                text += separator;
                column += separator.len();
            }
            text += &item;
            column += item.width();
        }
        text
    }

    pub fn paragraph(self, lead: &str, text: &str) -> String {
        self.wrapped(lead, text.split(' ').map(String::from), " ")
    }
}

pub fn style_of(severity: Severity) -> Style {
    match severity {
        Severity::Error => RED,
        Severity::Warning => YELLOW,
        Severity::Note => CYAN,
    }
    .bold()
}

/// A character that would drive the terminal or reorder the text is shown, not obeyed.
pub fn visible_char(c: char) -> char {
    match c {
        '\0'..='\x1f' => char::from_u32(0x2400 + u32::from(c)).unwrap_or(char::REPLACEMENT_CHARACTER),
        '\x7f'..='\u{9f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => char::REPLACEMENT_CHARACTER,
        c => c,
    }
}

pub fn visible(text: &str) -> String {
    text.chars().map(visible_char).collect()
}

/// As [`visible`], for text of ours that has lines.
pub fn visible_lines(text: &str) -> String {
    text.split('\n').map(visible).collect::<Vec<_>>().join("\n")
}

/// Pads text to a width, or takes out its middle, where names differ least.
pub fn fitted(text: &str, width: usize) -> String {
    let mut chars: Vec<_> = visible(text).chars().take(1000).collect();
    let mut used: usize = chars.iter().map(|c| c.width().unwrap_or(0)).sum();
    if used > width {
        while used + 1 > width && !chars.is_empty() {
            used -= chars.remove(chars.len() / 2).width().unwrap_or(0);
        }
        chars.insert(chars.len().div_ceil(2), '…');
        used += 1;
    }
    chars.into_iter().chain(std::iter::repeat_n(' ', width.saturating_sub(used))).collect()
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
