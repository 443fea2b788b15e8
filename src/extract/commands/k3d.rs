//! `k3d cluster create`.

use super::arguments::Arguments;
use super::invocation::{Invocation, values_taken};
use crate::extract::pools::{fields, k3d, k3s};
use crate::model::{Cause, Founding, Pool};
use crate::syntax::shell::Word;
use crate::syntax::{Tree, WordSet};

/// The words without which `read` finds nothing.
pub const WORDS: &[WordSet] = &[&["k3d", "cluster", "create"]];

pub fn read(call: &mut Invocation, words: &[Word]) -> bool {
    let arguments = Arguments::new(words, values_taken);
    let Some(operands) = arguments.after(&["cluster", "create"]) else {
        return false;
    };
    let name = call.name(operands.first(), "k3s-default");
    let counts = node_counts(&arguments);
    // Where the counts are unknown, a few nodes show what the flags set, and an unknown pool stands for the rest.
    let (servers, agents) = counts.unwrap_or((1, 3));
    let mut pools = Vec::new();
    for mut node in k3d::nodes(&name, servers, agents) {
        for word in arguments.all(&["--k3s-arg"]) {
            if let Some(flag) = setting_for(&node, word) {
                k3s::apply_flags(call.reader, &mut node.pool, &flag);
            }
        }
        for word in arguments.all(&["--k3s-node-label"]) {
            let label = setting_for(&node, word);
            fields::label_strings(call.reader, &mut node.pool, label);
        }
        pools.push(node.pool);
    }
    if counts.is_none() {
        pools.push(Pool::unknown(
            Cause::UnresolvedPools("--agents".into()).at(call.span),
        ));
    }
    call.reader.declare(name.get(), pools, call.span).founds = Some(Founding::Local);
    true
}

/// The numbers of servers and agents, if both are known.
fn node_counts(arguments: &Arguments) -> Option<(u32, u32)> {
    if arguments.has_any(&["--config", "-c"]) {
        return None;
    }
    let servers = count(arguments, &["--servers", "-s"], 1)?;
    let agents = count(arguments, &["--agents", "-a"], 0)?;
    Some((servers, agents))
}

fn count(arguments: &Arguments, names: &[&str], default: u32) -> Option<u32> {
    match arguments.value(names) {
        Some(count) => count.as_count(),
        None => Some(default),
    }
}

/// The setting in `SETTING@FILTER;FILTER`, if one of the filters selects the node.
fn setting_for(node: &k3d::K3dNode, word: &Word) -> Option<Tree> {
    let (setting, filters) = word.text.rsplit_once('@').unwrap_or((&word.text, "all"));
    let is_selected = filters.split(';').any(|filter| node.matches(filter));
    is_selected.then_some(Tree::string(setting, &word.span))
}
