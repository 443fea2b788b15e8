//! Finds the text that is used by name, through an alias or a variable. An edit there may reach
//! more than one field.

use std::ops::Range;
use std::sync::Arc;

use hcl_edit::Span as _;
use hcl_edit::expr::{ForExpr, FuncCall};
use hcl_edit::structure::{Attribute, Block};
use hcl_edit::visit::{self, Visit};
use rustc_hash::FxHashSet;

use super::{Tree, shell, word_filters_are_off, yaml};
use crate::discover::FileKind;
use crate::model::{SourceFile, Span};

/// A word that marks a document as a source of Flux variables, and where the variables are in it.
const FLUX_VARIABLES: [(&str, &str); 3] = [
    ("postBuild", "spec.postBuild.substitute.*"),
    ("ConfigMap", "data.*"),
    ("configMapGenerator", "configMapGenerator[].literals[]"),
];

/// The ranges of a file that are used by name. They are sorted and do not overlap.
pub struct IndirectText(Vec<Range<usize>>);

impl IndirectText {
    pub fn of(file: &Arc<SourceFile>) -> Self {
        let whole_file = vec![Span::whole(file).range()];
        let ranges = match FileKind::of(&file.path) {
            // What does not parse is JSON or a template, and any of that may be used by name.
            Some(FileKind::Terraform) => in_terraform(&file.text).unwrap_or(whole_file),
            Some(FileKind::Prose) => whole_file,
            Some(FileKind::Shell) => in_script(file),
            _ if file.text.starts_with("#!") => in_script(file),
            _ => [
                aliased(yaml::parse(file, may_have_alias)),
                flux_variables(file),
            ]
            .concat(),
        };
        Self(merge_overlapping(ranges))
    }

    pub fn holds(&self, offset: usize) -> bool {
        let next = self.0.partition_point(|range| range.end <= offset);
        self.0.get(next).is_some_and(|range| range.start <= offset)
    }
}

fn merge_overlapping(mut ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    ranges.sort_by_key(|range| range.start);
    let mut merged: Vec<Range<usize>> = Vec::new();
    for range in ranges {
        match merged.last_mut() {
            Some(last) if range.start <= last.end => last.end = last.end.max(range.end),
            _ => merged.push(range),
        }
    }
    merged
}

fn may_have_alias(text: &str) -> bool {
    word_filters_are_off() || has_alias_signs(text)
}

fn has_alias_signs(text: &str) -> bool {
    text.contains('&') && text.contains('*')
}

/// An alias is a copy that keeps its anchor's span, so the aliased text is that which a walk over
/// the trees reaches twice.
fn aliased(parsed: yaml::Parsed) -> Vec<Range<usize>> {
    let mut seen = FxHashSet::default();
    let mut seen_twice = Vec::new();
    let mut pending: Vec<Tree> = parsed.into_roots().collect();
    while let Some(tree) = pending.pop() {
        // A collection may have the same range as its only child.
        if !seen.insert((tree.span.range(), tree.is_collection())) {
            seen_twice.push(tree.span.range());
            continue;
        }
        if let Some(text) = tree.as_str()
            && text.contains('\n')
            && has_alias_signs(text)
        {
            seen_twice.extend(aliased(yaml::parse_string(&tree)));
        }
        for entry in tree.entries() {
            if !seen.insert((entry.key_span.range(), false)) {
                seen_twice.push(entry.key_span.range());
            }
        }
        pending.extend(tree.children().cloned());
    }
    seen_twice
}

/// The values that Flux may substitute: its own variables, and the plain values of ConfigMaps.
fn flux_variables(file: &Arc<SourceFile>) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    for root in yaml::parse(file, may_have_flux_variables).into_roots() {
        for (_, pattern) in FLUX_VARIABLES {
            for (_, value) in root.select(pattern) {
                if let Some(text) = value.scalar()
                    && !text.contains(['\n', '{'])
                {
                    found.push(value.span.range());
                }
            }
        }
    }
    found
}

fn may_have_flux_variables(document: &str) -> bool {
    FLUX_VARIABLES
        .iter()
        .any(|(word, _)| document.contains(word))
}

fn in_script(file: &Arc<SourceFile>) -> Vec<Range<usize>> {
    let script = shell::parse(file).unwrap_or_default();
    let mut found: Vec<_> = script.variables.iter().map(Span::range).collect();
    for heredoc in &script.heredocs {
        found.extend(aliased(yaml::parse_embedded(heredoc.text(), heredoc)));
    }
    found
}

/// Everything but the arguments of resources and of remote modules. `None` if it does not parse.
fn in_terraform(text: &str) -> Option<Vec<Range<usize>>> {
    let mut bound = BoundExpressions(Vec::new());
    for structure in hcl_edit::parser::parse_body(text).ok()?.iter() {
        match structure.as_block() {
            Some(block) if block.has_ident("resource") || calls_remote_module(block) => {
                bound.visit_structure(structure)
            }
            _ => bound.0.extend(structure.span()),
        }
    }
    Some(bound.0)
}

fn calls_remote_module(block: &Block) -> bool {
    let Some(source) = block.body.get_attribute("source") else {
        return false;
    };
    block.has_ident("module")
        && source
            .value
            .as_str()
            .is_some_and(|source| !source.starts_with('.'))
}

/// The expressions whose values are bound to a name.
struct BoundExpressions(Vec<Range<usize>>);

impl Visit for BoundExpressions {
    fn visit_attr(&mut self, attribute: &Attribute) {
        if attribute.has_key("for_each") {
            self.0.extend(attribute.span())
        } else {
            visit::visit_attr(self, attribute)
        }
    }

    fn visit_for_expr(&mut self, expression: &ForExpr) {
        self.0.extend(expression.intro.collection_expr.span());
        visit::visit_for_expr(self, expression);
    }

    fn visit_func_call(&mut self, call: &FuncCall) {
        if call.name.name.as_str().starts_with("template") {
            for argument in call.args.iter() {
                self.0.extend(argument.span());
            }
        }
        visit::visit_func_call(self, call);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each `IN` must be indirect, and no `OUT` may be.
    fn check(name: &str, text: &str) {
        let indirect = IndirectText::of(&SourceFile::named(name, text));
        for (word, expected) in [("IN", true), ("OUT", false)] {
            for (offset, _) in text.match_indices(word) {
                assert_eq!(indirect.holds(offset), expected, "{:?}", text.get(offset..));
            }
        }
    }

    #[test]
    fn anchors_count_only_when_they_are_used() {
        check(
            "a.yaml",
            "a: &a IN\nb: *a\nc: &c OUT\nd: &d {IN: [IN]}\ne: {<<: *d, OUT: OUT}\nf: |\n  g: &g IN\n  h: [*g, OUT]\n",
        );
    }

    #[test]
    fn flux_substitutions() {
        check(
            "a.yaml",
            "spec: {path: OUT, postBuild: {substitute: {A: IN}}}",
        );
        check(
            "a.yaml",
            "kind: ConfigMap\ndata:\n  a: IN\n  b: |\n    c: OUT\n",
        );
        check(
            "kustomization.yaml",
            "configMapGenerator: [{name: OUT, literals: [A=IN]}]",
        );
    }

    #[test]
    fn shell_variables_and_loops() {
        check(
            "a.sh",
            "A=IN\nexport B=\"x IN\"\nfor c in IN; do run OUT $c; done\ncat <<E\na: &a IN\nb: [*a, OUT]\nE\n",
        );
    }

    #[test]
    fn terraform_variables_locals_and_inputs() {
        check("a.tfvars", "a = \"IN\"\n");
        check(
            "a.tf",
            r#"locals { a = "IN" }
            variable "b" { default = "IN" }
            module "c" {
              source = "./c"
              a = "IN"
            }
            module "d" {
              source = "a/b/c"
              a = [for x in ["IN"] : "OUT"]
            }
            resource "e" "f" {
              a = templatefile("a", { b = "IN" })
              dynamic "g" {
                for_each = ["IN"]
                content { a = "OUT" }
              }
            }"#,
        );
    }
}
