//! `postBuild`, after `SubstituteVariables` and `envsubst` in fluxcd/pkg.
//!
//! Flux prints each object as YAML, replaces the variables in that text, and parses it again. The quotes that were typed
//! are gone by then, so a value may change its type.

use crate::model::Span;
use crate::render::index::{self, Lookup};
use crate::syntax::{Tree, Value, yaml};

const MAX_DEPTH: usize = 16;
/// Kubernetes takes no larger object.
const MAX_BYTES: usize = 1 << 20;

pub struct Variables<'a> {
    inline: Option<&'a Tree>,
    /// The ConfigMaps and Secrets of `substituteFrom`, with `None` for each that is not in the repository.
    sources: Vec<Option<&'a Tree>>,
}

impl<'a> Variables<'a> {
    /// Returns `None` if there are no variables, since Flux then leaves the text alone, defaults included, unless
    /// `substituteStrategy` says otherwise.
    pub fn of(post_build: &'a Tree, lookup: Lookup<'a>) -> Option<Self> {
        let sources: Vec<_> = post_build
            .items_at("substituteFrom")
            .iter()
            .map(|source| lookup.find(source))
            .collect();
        let inline = post_build
            .get("substitute")
            .filter(|inline| !inline.is_empty());
        let is_forced = post_build.str_at("substituteStrategy") == Some("Always");
        (is_forced || inline.is_some() || !sources.is_empty()).then_some(Self { inline, sources })
    }

    /// Returns `None` if the value cannot be worked out. A later source overrides an earlier one.
    fn get(&self, name: &str) -> Option<Variable> {
        if let Some(inline) = self.inline
            && let Some(value) = inline.lookup(name)
        {
            return Variable::from_tree(&value);
        }
        for &source in self.sources.iter().rev() {
            if let Some(value) = index::data(source?, name) {
                return Variable::from_tree(&value);
            }
        }
        Some(Variable::default())
    }

    pub fn substitute(&self, object: &mut Tree) {
        if !has_opted_out(object, "metadata.annotations")
            && !has_opted_out(object, "metadata.labels")
        {
            object.rewrite_where(&has_variable, &mut |tree| self.fill_keys_or_string(tree));
        }
    }

    fn fill_keys_or_string(&self, tree: &mut Tree) {
        if let Some(map) = tree.map_mut() {
            for entry in &mut map.entries {
                if entry.key.contains("${") {
                    entry.key = self.expand(&entry.key, 0).into();
                }
            }
        } else if let Some(text) = tree.as_str()
            && text.contains("${")
        {
            *tree = self.filled(text, &tree.span);
        }
    }

    /// What a string turns into once its variables are replaced and it is parsed again.
    fn filled(&self, text: &str, span: &Span) -> Tree {
        let expanded = self.expand(text, 0);
        let value = if is_printed_unquoted(text) {
            parse_value(expanded.trim(), span)
        } else {
            Value::String(expanded.into())
        };
        // A string that is one variable is shown where that is defined. A change of type is the fault of its use.
        if matches!(value, Value::String(_))
            && let Some(definition) = self.definition_of_whole(text)
        {
            return Tree::new(value, &definition);
        }
        Tree::new(value, span)
    }

    /// Where the variable is defined, if the text is nothing but `${...}`.
    fn definition_of_whole(&self, text: &str) -> Option<Span> {
        let (expression, "") = split_at_closing_brace(text.strip_prefix("${")?)? else {
            return None;
        };
        let (name, _) = split_name(expression);
        self.get(name)?.defined_at
    }

    /// Replaces each `${...}`. One that cannot be worked out stays as a placeholder.
    fn expand(&self, text: &str, depth: usize) -> String {
        let mut expanded = String::new();
        let mut rest = text;
        while expanded.len() <= MAX_BYTES
            && let Some((before, after_dollar)) = rest.split_once('$')
        {
            expanded.push_str(before);
            let Some(after_brace) = after_dollar.strip_prefix('{') else {
                // `$$` is an escaped dollar sign.
                expanded.push('$');
                rest = after_dollar.strip_prefix('$').unwrap_or(after_dollar);
                continue;
            };
            let Some((expression, after)) = split_at_closing_brace(after_brace) else {
                return expanded + "$" + after_dollar;
            };
            match self.evaluate(expression, depth) {
                Some(value) => expanded += &value,
                None => expanded += &format!("${{{expression}}}"),
            }
            rest = after;
        }
        expanded + rest
    }

    /// Evaluates what is between the braces, such as `POOL` or `POOL:=default`.
    fn evaluate(&self, expression: &str, depth: usize) -> Option<String> {
        let (name, operation) = split_name(expression);
        if name.is_empty() || depth >= MAX_DEPTH {
            return None;
        }
        let value = self.get(name)?.value;
        match operation.trim_start_matches(':').strip_prefix(['=', '-']) {
            Some(default) if value.is_empty() => Some(self.expand(default, depth + 1)),
            Some(_) => Some(value),
            None if operation.is_empty() => Some(value),
            None => apply_string_operation(&value, operation),
        }
    }
}

/// A variable that is not set has an empty value and no definition.
#[derive(Default)]
struct Variable {
    value: String,
    defined_at: Option<Span>,
}

impl Variable {
    fn from_tree(tree: &Tree) -> Option<Self> {
        Some(Self {
            value: tree.scalar()?.replace('\n', ""),
            defined_at: Some(tree.span.clone()),
        })
    }
}

/// Applies an operation of the shell such as `^^` or `%suffix`. Those with wildcards are not supported.
fn apply_string_operation(value: &str, operation: &str) -> Option<String> {
    if value.contains("${") || operation.contains(['*', '?', '[', '$', '\\']) {
        return None;
    }
    let argument = operation.trim_start_matches(['^', ',', '#', '%', '/']);
    let operator = operation.strip_suffix(argument)?;
    let (old, new) = argument.split_once('/').unwrap_or((argument, ""));
    Some(match operator {
        "^^" => value.to_uppercase(),
        ",," => value.to_lowercase(),
        "#" | "##" => value.strip_prefix(argument).unwrap_or(value).into(),
        "%" | "%%" => value.strip_suffix(argument).unwrap_or(value).into(),
        "/" => value.replacen(old, new, 1),
        "//" if new.len() * value.len() <= MAX_BYTES => value.replace(old, new),
        _ => return None,
    })
}

fn has_opted_out(object: &Tree, metadata_field: &str) -> bool {
    let switch = object
        .at(metadata_field)
        .and_then(|map| map.get("kustomize.toolkit.fluxcd.io/substitute"));
    switch.and_then(Tree::as_str) == Some("disabled")
}

/// Whether Flux prints this string as a plain YAML scalar.
fn is_printed_unquoted(text: &str) -> bool {
    !text.starts_with(|first| "-?:,[]{}#&*!|>'\"%@` ".contains(first))
        && !text.ends_with([':', ' '])
        && !text.contains('\n')
        && !text.contains(": ")
        && !text.contains(" #")
}

/// Reads text as a YAML value, all of which gets the one span.
fn parse_value(text: &str, span: &Span) -> Value {
    if !text.starts_with(['[', '{', '"', '\'']) {
        return yaml::resolve(text);
    }
    let parsed = yaml::parse_string(&Tree::string(text, span));
    let mut tree = parsed.into_roots().next().unwrap_or(Tree::unknown(span));
    tree.rewrite(&mut |inner| inner.span = span.clone());
    tree.value
}

pub fn has_variable_in_tolerations(tree: &Tree) -> bool {
    let tolerations = tree.get("tolerations");
    tolerations.is_some_and(|list| has_variable(list) || list.has_descendant(&has_variable))
        || tree.children().any(has_variable_in_tolerations)
}

fn has_variable(tree: &Tree) -> bool {
    tree.as_str().unwrap_or_default().contains("${")
        || tree.entries().iter().any(|entry| entry.key.contains("${"))
}

/// Splits the text after an opening brace at the brace that closes it.
fn split_at_closing_brace(text: &str) -> Option<(&str, &str)> {
    let mut open_braces = 1;
    for (offset, character) in text.char_indices() {
        match character {
            '{' => open_braces += 1,
            '}' if open_braces == 1 => return Some((text.get(..offset)?, text.get(offset + 1..)?)),
            '}' => open_braces -= 1,
            _ => {}
        }
    }
    None
}

/// Splits `POOL:=default` into the variable's name and the operation.
fn split_name(expression: &str) -> (&str, &str) {
    let end =
        expression.find(|character: char| !character.is_ascii_alphanumeric() && character != '_');
    expression.split_at(end.unwrap_or(expression.len()))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::model::SourceFile;

    fn filled(sources: Vec<Option<&Tree>>, text: &str) -> serde_json::Value {
        let given = r#"{POOL: gpu-a, WAIT: "60", QUOTED: '"true"', LIST: "[{key: a}]"}"#;
        let inline = yaml::parse(&SourceFile::named("given", given), |_| true)
            .into_roots()
            .next()
            .unwrap();
        let variables = Variables {
            inline: Some(&inline),
            sources,
        };
        variables.filled(text, &inline.span).to_json("?")
    }

    #[test]
    fn variables_are_replaced_in_the_text() {
        for (text, expected) in [
            ("${WAIT}", json!(60)),
            ("a: ${WAIT}", json!("a: 60")),
            ("${QUOTED}", json!("true")),
            ("${LIST}", json!([{"key": "a"}])),
            ("${UNSET}", json!(null)),
            (
                "${UNSET:=${POOL}}-$${POOL}-$POOL",
                json!("gpu-a-${POOL}-$POOL"),
            ),
            ("${POOL^^}.${POOL%-a}.${POOL/-/_}", json!("GPU-A.gpu.gpu_a")),
            ("${POOL%%-*}", json!("${POOL%%-*}")),
        ] {
            assert_eq!(filled(Vec::new(), text), expected, "{text}");
        }
        assert_eq!(
            filled(vec![None], "${POOL}-${UNSET:=b}"),
            json!("gpu-a-${UNSET:=b}")
        );
    }
}
