//! What Kubernetes takes as a key or a value, what is a placeholder, and what is a near miss.

use super::Str;

const LONGEST_NAME: usize = 63;
const LONGEST_PREFIX: usize = 253;
/// SOPS writes `ENC[AES256_GCM,data:…]` in place of a value, and leaves its key.
const CIPHERTEXT: &str = "ENC[";

/// A line of shell, YAML or HCL up to its `#` comment. Quotes are not looked at.
pub fn without_comment(line: &str) -> &str {
    for (position, _) in line.match_indices('#') {
        let (before, _) = line.split_at(position);
        if before.is_empty() || before.ends_with(char::is_whitespace) {
            return before;
        }
    }
    line
}

/// Whether text holds `{{ }}`, `{% %}`, `${X}`, `$X`, `$(X)`, `%{X}`, `<X>`, `<<X>>`, `__X__`, `@X@` or `%s`, or
/// ciphertext.
pub fn has_placeholder(text: &str) -> bool {
    // This is asked of every key and value, and nearly all have none of these characters.
    if !text.contains(['$', '{', '<', '_', '@', '%', '[']) {
        return false;
    }
    text.split('$').skip(1).any(starts_with_variable)
        || text.split('%').skip(1).any(starts_with_format_verb)
        || has_pair(text, '{', '}')
        || has_pair(text, '<', '>')
        || is_wrapped_in(text, "__")
        || is_wrapped_in(text, "@")
        || is_wrapped_in(text, "%")
        || text.contains(CIPHERTEXT)
}

/// Whether all of a value is encrypted.
pub fn is_ciphertext(text: &str) -> bool {
    text.starts_with(CIPHERTEXT)
}

/// Whether the text after a `$` makes it a variable or a command of the shell.
fn starts_with_variable(after_dollar: &str) -> bool {
    after_dollar.starts_with(char::is_alphanumeric)
        || after_dollar.starts_with(['{', '(', '_', '@', '*'])
}

/// Whether the text after a `%` makes it a verb of `printf`, such as `%s`.
fn starts_with_format_verb(after_percent: &str) -> bool {
    match after_percent.strip_prefix(['s', 'd', 'v', 'q']) {
        Some(rest) => !rest.starts_with(char::is_alphanumeric),
        None => false,
    }
}

fn has_pair(text: &str, open: char, close: char) -> bool {
    text.split_once(open)
        .is_some_and(|(_, rest)| rest.contains(close))
}

fn is_wrapped_in(text: &str, mark: &str) -> bool {
    text.len() > 2 * mark.len() && text.starts_with(mark) && text.ends_with(mark)
}

/// A name such as `GPU_COUNT`, which stands in for a number until `sed` or a person replaces it.
pub fn is_in_capitals(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_uppercase())
        && text.len() > 2
        && text
            .bytes()
            .all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_')
}

/// Why `key` is no label key, as `IsLabelKey` in apimachinery decides.
pub fn key_problem(key: &str) -> Option<&'static str> {
    let name = match key.split_once('/') {
        Some((_, name)) if name.contains('/') => return Some("it has more than one `/`"),
        Some((prefix, _)) if !is_subdomain(prefix) => {
            return Some("the part before `/` must be a lowercase DNS name");
        }
        Some((_, name)) => name,
        None => key,
    };
    if name.is_empty() {
        Some("its name is empty")
    } else {
        value_problem(name)
    }
}

/// Why `value` is no label value, as `IsLabelValue` in apimachinery decides.
pub fn value_problem(value: &str) -> Option<&'static str> {
    let punctuation = ['-', '_', '.'];
    if !value
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || punctuation.contains(&c))
    {
        Some("only letters, digits, `-`, `_` and `.` are allowed")
    } else if value.starts_with(punctuation) || value.ends_with(punctuation) {
        Some("it must start and end with a letter or digit")
    } else if value.len() > LONGEST_NAME {
        Some("it is longer than 63 characters")
    } else {
        None
    }
}

/// A decimal number as Go would print it, so `007` and `+7` are none.
pub fn whole_number(text: &str) -> Option<i64> {
    text.parse::<i64>()
        .ok()
        .filter(|whole| whole.to_string() == text)
}

pub fn is_subdomain(text: &str) -> bool {
    text.len() <= LONGEST_PREFIX && text.split('.').all(is_subdomain_part)
}

fn is_subdomain_part(part: &str) -> bool {
    let has_valid_bytes = part
        .bytes()
        .all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'));
    has_valid_bytes && !part.is_empty() && !part.starts_with('-') && !part.ends_with('-')
}

pub fn is_dns_label(text: &str) -> bool {
    text.len() <= LONGEST_NAME && !text.contains('.') && is_subdomain(text)
}

/// `node_selector` gives `nodeSelector`.
pub fn camel_case(name: &str) -> Str {
    let mut words = name.split('_');
    let mut joined = Str::from(words.next().unwrap_or_default());
    for word in words {
        let (initial, rest) = word.split_at_checked(1).unwrap_or(("", word));
        joined.push_str(&initial.to_uppercase());
        joined.push_str(rest);
    }
    joined
}

/// In lower case and without separators, since neither counts as a typo.
fn folded(text: &str) -> Str {
    text.chars()
        .filter(|c| !matches!(c, '-' | '_' | ' '))
        .flat_map(char::to_lowercase)
        .collect()
}

/// How many letters one word has that the other lacks. A typo adds at most two, and this is far cheaper to
/// count than the edit distance.
fn letters_apart(first: &str, second: &str) -> usize {
    let pairs = std::iter::zip(letter_counts(first), letter_counts(second));
    let apart: u16 = pairs
        .map(|(ours, theirs)| u16::from(ours.abs_diff(theirs)))
        .sum();
    apart.into()
}

fn letter_counts(word: &str) -> [u8; 32] {
    let mut counts = [0_u8; 32];
    for letter in word.bytes().filter(u8::is_ascii_alphabetic) {
        // The low five bits of a letter are the same in upper and lower case.
        let count = &mut counts[usize::from(letter % 32)];
        *count = count.saturating_add(1);
    }
    counts
}

fn allowed_typos(first: &str, second: &str) -> usize {
    match first.len().max(second.len()) {
        0..4 => 0,
        4..7 => 1,
        7..12 => 2,
        _ => 3,
    }
}

/// The edit distance between two words, if it is small enough for one to be a typo of the other.
/// Letter case and separators do not count, and longer words may be further apart.
pub fn slips(found: &str, meant: &str) -> Option<usize> {
    if found == meant {
        return Some(0);
    }
    if found.len().abs_diff(meant.len()) > 6
        || letters_apart(found, meant) > 2 * allowed_typos(found, meant)
    {
        return None;
    }
    let (found, meant) = (folded(found), folded(meant));
    let allowed = allowed_typos(&found, &meant);
    if found.len().abs_diff(meant.len()) > allowed || found.len() > LONGEST_PREFIX + LONGEST_NAME {
        return None;
    }
    let (found, meant) = without_common_prefix(&found, &meant);
    let distance = strsim::osa_distance(found, meant);
    (distance <= allowed).then_some(distance)
}

/// Keys often share a long domain, which adds nothing to their distance but the time to work it out.
fn without_common_prefix<'a>(first: &'a str, second: &'a str) -> (&'a str, &'a str) {
    let mut length = 0;
    for (in_first, in_second) in first.chars().zip(second.chars()) {
        if in_first != in_second {
            break;
        }
        length += in_first.len_utf8();
    }
    (first.split_at(length).1, second.split_at(length).1)
}

/// The one candidate that `found` is a typo of. Two equally close candidates give none.
pub fn nearest<'a>(found: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let mut close = Vec::new();
    for candidate in candidates {
        if let Some(distance) = slips(found, candidate) {
            close.push((distance, candidate));
        }
    }
    close.sort_unstable();
    close.dedup();
    match close[..] {
        [(best, _), (next, _), ..] if best == next => None,
        [(_, meant), ..] => Some(meant),
        [] => None,
    }
}

/// Whether two different keys or values look like one mistyped, rather than two of a family such as `gpu-1` and
/// `gpu-2`, or `a.io/cpu` and `a.io/gpu`.
pub fn is_near_miss(found: &str, meant: &str) -> bool {
    let Some(distance) = slips(found, meant) else {
        return false;
    };
    if found == meant || digits(found) != digits(meant) {
        return false;
    }
    let (found_words, meant_words) = (words(found), words(meant));
    if found_words.len() != meant_words.len() {
        return distance <= 1;
    }
    let mut pairs = found_words.into_iter().zip(meant_words);
    pairs.all(|(found, meant)| slips(found, meant).is_some())
}

fn digits(text: &str) -> String {
    text.chars().filter(char::is_ascii_digit).collect()
}

fn words(text: &str) -> Vec<&str> {
    text.split(['-', '_', '.', '/']).collect()
}

/// As [`nearest`], where `found` may well be a name in its own right, as `node_tags` is beside `node_taints`.
pub fn nearest_miss<'a>(
    found: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let near_misses = candidates
        .into_iter()
        .filter(|meant| is_near_miss(found, meant));
    nearest(found, near_misses)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_follow_the_api_server() {
        for key in ["a", "example.com/a_b.c", "A1", &"x".repeat(63)] {
            assert_eq!(key_problem(key), None, "{key}");
        }
        for key in [
            "",
            "*",
            "a/b/c",
            "A.com/b",
            "/a",
            "a/",
            "-a",
            "a b",
            "é",
            "a..b/c",
            &"x".repeat(64),
        ] {
            assert!(key_problem(key).is_some(), "{key}");
        }
    }

    #[test]
    fn placeholders_are_told_from_typos() {
        for text in [
            "{{ x }}", "a-${X}", "$X", "$(X)", "<X>", "<<AZ>>", "__POOL__", "@POOL@", "{pool}",
            "%s", "a-%d",
        ] {
            assert!(has_placeholder(text), "{text}");
        }
        for text in [
            "gpu",
            "a_b",
            "spark\"",
            "cost$",
            "a<b",
            "me@example.com",
            "25%",
            "a%d0",
        ] {
            assert!(!has_placeholder(text), "{text}");
        }
    }

    #[test]
    fn near_misses_leave_out_families() {
        for (found, meant) in [
            ("gpus", "gpu"),
            ("GPU", "gpu"),
            ("dedicatd", "dedicated"),
            ("node_pool", "node-pool"),
        ] {
            assert!(is_near_miss(found, meant), "{found}");
        }
        for (found, meant) in [
            ("gpu-1", "gpu-2"),
            ("cpu", "gpu"),
            ("team-a", "team-b"),
            ("x.io/tpu", "x.io/gpu"),
        ] {
            assert!(!is_near_miss(found, meant), "{found}");
        }
    }
}
