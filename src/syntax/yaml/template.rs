//! Makes a template parse as YAML by masking its expressions, byte for byte.

use std::sync::LazyLock;

use regex::Regex;

use crate::model::pattern;

/// Go and Jinja templates, Terraform directives, ERB and shell variables.
static EXPRESSION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?s)\$?\{\{.*?\}\}|\{%.*?%\}|\{#.*?#\}|<%.*?%>|[$%]\{(?:[^{}\n]|\{[^{}\n]*\})*\}|\$\([^)\n]*\)")
});
static BARE_PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?m)^[ \t]*(?:\$[A-Za-z_]|<<?[A-Za-z_][^>\n]*>|__[A-Z]|\.\.\.+[ \t]*\r?$|…)|: [@%][A-Z_]+[@%]")
});

pub struct Masked {
    pub text: String,
    pub branching: bool,
}

pub fn has_ytt_directives(text: &str) -> bool {
    memchr::memmem::find_iter(text.as_bytes(), "#@").any(|at| {
        text.get(at + 2..).is_some_and(|rest| [" ", "overlay", "data"].iter().any(|next| rest.starts_with(next)))
    })
}

/// `None` if the text is no template, so that the error at `failed_at` is a real one.
pub fn mask(text: &str, failed_at: usize) -> Option<Masked> {
    let mut masked = Masked { text: String::with_capacity(text.len()), branching: false };
    let mut is_template = BARE_PLACEHOLDER.is_match(text);
    for found in EXPRESSION.find_iter(text) {
        masked.text.push_str(text.get(masked.text.len()..found.start())?);
        let (before, expression) = (masked.text.trim_end_matches([' ', '\t']), found.as_str());
        let after = text.get(found.end()..)?.trim_start_matches([' ', '\t', '\r']);
        let starts_line = before.is_empty() || before.ends_with('\n');
        let is_statement = expression.starts_with(['%', '<']) && !expression.starts_with("<%=")
            || expression.starts_with("{%")
            || expression.starts_with("{#");
        let stands_alone = starts_line && (after.is_empty() || after.starts_with(['\n', '{', '#']));
        // `$(VAR)` in a container's arguments and `${VAR}` in its script are ordinary, and excuse no error elsewhere.
        let near_error = text.get(found.start().min(failed_at)..found.start().max(failed_at));
        let on_failing_line = near_error.is_some_and(|between| !between.contains('\n'));
        is_template |= !expression.starts_with('$') || stands_alone || on_failing_line;
        if is_statement || stands_alone {
            masked.branching = true;
            masked.text.extend(expression.bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }));
        } else {
            masked.text.extend(std::iter::once('$').chain(std::iter::repeat_n('_', expression.len() - 1)));
        }
    }
    masked.text.push_str(text.get(masked.text.len()..)?);
    is_template.then_some(masked)
}
