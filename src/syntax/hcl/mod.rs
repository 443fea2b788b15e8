//! Terraform and OpenTofu: an evaluator over hcl-edit that needs no `init`, state or credentials.
//!
//! Every value keeps the span it came from, and any part of it may be unknown. Evaluation is lazy,
//! so an unknown subnet does not make the taints beside it unknown.

mod alternatives;
mod block;
mod body;
mod constraint;
mod convert;
mod data;
mod expression;
mod file;
mod functions;
mod installed;
mod instance;
mod json;
mod loops;
mod module;
mod operators;
mod overrides;
mod provider;
mod reference;
mod run;
mod scope;
mod template;
pub mod terragrunt;
mod workspace;

use std::collections::BTreeSet;
use std::path::Path;

pub use self::block::Block;
pub use self::installed::is_installed;
pub use self::instance::Instance;
pub use self::module::Module;
pub use self::run::{Dropped, EXHAUSTED, Run};
pub use self::scope::Scope;
pub use self::workspace::{Catalogue, Workspace};
use super::{Tree, Value};
use crate::model::Str;

/// Opens a placeholder for the part of a string that is unknown. The address of a resource may
/// follow, as in `${…aws_eks_cluster.main}`.
const PLACEHOLDER: &str = "${…";

/// Opens the placeholder for the address of an API server. The name of its cluster follows.
const ENDPOINT: &str = "${…@";

/// Terraform's numbers have 512 bits. An `f64` agrees with them to this many digits.
const EXACT_DIGITS: usize = 14;

/// Terraform would stop with an error, which `try` and `can` catch.
#[derive(Debug)]
struct Invalid;

type Evaluated = Result<Tree, Invalid>;

fn placeholder(address: &str) -> String {
    format!("{PLACEHOLDER}{address}}}")
}

/// The variables that a `.tfvars` file sets. If it does not parse, they are guessed from its lines.
pub fn variable_names(workspace: &Workspace, path: &Path) -> BTreeSet<Str> {
    let Ok(file) = workspace.variable_file(path) else {
        return BTreeSet::new();
    };
    if let Ok(body) = file.body() {
        return body
            .attributes()
            .map(|variable| variable.key.as_str().into())
            .collect();
    }
    let mut names = BTreeSet::new();
    for line in file.source.text.lines() {
        if let Some((name, _)) = line.split_once('=') {
            names.insert(name.trim_end().into());
        }
    }
    names
}

/// The resource or module that an unknown identifier belongs to.
pub fn referent(tree: &Tree) -> Option<&str> {
    tree.as_str()?
        .strip_prefix(PLACEHOLDER)?
        .strip_suffix('}')
        .filter(|address| !address.is_empty())
}

/// The name of the cluster whose API server is at `host`.
pub fn served_cluster(host: &Tree) -> Option<&str> {
    let (_, rest) = host.as_str()?.split_once(ENDPOINT)?;
    let (name, _) = rest.split_once('}')?;
    Some(name)
}

/// Whether a value is unknown to Terraform. Unlike [`Tree::is_unknown`], this takes `$HOME` in a
/// script for plain text.
fn is_unknown(tree: &Tree) -> bool {
    matches!(tree.value, Value::Unknown)
        || tree.as_str().is_some_and(|text| text.contains(PLACEHOLDER))
}

fn is_wholly_known(tree: &Tree) -> bool {
    if tree.is_collection() {
        !tree.is_partial() && tree.children().all(is_wholly_known)
    } else {
        !is_unknown(tree)
    }
}

/// A scalar as a string, with a placeholder where it is unknown.
fn stringify(tree: &Tree) -> Result<Str, Invalid> {
    match tree.value {
        Value::Unknown => Ok(placeholder("").into()),
        Value::Number(number) if rounded(number, EXACT_DIGITS) != number => {
            Ok(placeholder("").into())
        }
        _ => tree.scalar().ok_or(Invalid),
    }
}

/// Rounds to a number of significant digits.
fn rounded(number: f64, digits: usize) -> f64 {
    format!("{number:.*e}", digits - 1)
        .parse()
        .unwrap_or(number)
}

#[cfg(test)]
mod tests;
