//! k3d, which runs the nodes of a k3s cluster in containers.

use super::platform::{self, Traits};
use super::{fields, k3s};
use crate::extract::Reader;
use crate::model::platforms::NodeKind;
use crate::model::{Founding, Pool, PoolKind, Text};
use crate::syntax::Tree;

const MAX_NODES_PER_ROLE: u32 = 100;

pub struct K3dNode {
    role: &'static str,
    index: u32,
    pub pool: Pool,
}

impl K3dNode {
    /// Whether a node filter such as `agent:0,2`, `server:*` or `agents:1-3` selects this node.
    pub fn matches(&self, filter: &str) -> bool {
        let mut parts = filter.split(':');
        let group = parts.next().unwrap_or_default();
        let indices = parts.next().unwrap_or("*");
        (group == "all" || group.trim_end_matches('s') == self.role)
            && indices.split(',').any(|range| self.is_in(range))
    }

    fn is_in(&self, range: &str) -> bool {
        match range.split_once('-') {
            Some((from, to)) => {
                (from.parse().unwrap_or(0)..=to.parse().unwrap_or(u32::MAX)).contains(&self.index)
            }
            None => range == "*" || range.parse() == Ok(self.index),
        }
    }

    fn is_target_of(&self, option: &Tree) -> bool {
        let mut filters = option
            .items_at("nodeFilters")
            .iter()
            .filter_map(Tree::as_str);
        filters.any(|filter| self.matches(filter))
    }
}

pub fn nodes(cluster: &Text, servers: u32, agents: u32) -> Vec<K3dNode> {
    let mut nodes = Vec::new();
    for (role, count) in [("server", servers), ("agent", agents)] {
        for index in 0..count.min(MAX_NODES_PER_ROLE) {
            let name = Text::new(&format!("k3d-{cluster}-{role}-{index}"), &cluster.span);
            let mut pool = Pool::new(name, PoolKind::Machine);
            let traits = Traits::of_role(Tree::string(role, &cluster.span));
            platform::add(&mut pool, NodeKind::K3s, &traits);
            nodes.push(K3dNode { role, index, pool });
        }
    }
    nodes
}

/// Reads k3d's configuration file.
pub fn read(reader: &mut Reader, root: &Tree) {
    let cluster = fields::name(root, "metadata.name", "k3s-default");
    let servers = fields::count(root, ["servers"]).unwrap_or(1);
    let agents = fields::count(root, ["agents"]).unwrap_or(0);
    let mut pools = Vec::new();
    for mut node in nodes(&cluster, servers, agents) {
        for option in root.items_at("options.k3s.extraArgs") {
            if node.is_target_of(option)
                && let Some(argument) = option.get("arg")
            {
                k3s::apply_flags(reader, &mut node.pool, argument);
            }
        }
        for option in root.items_at("options.k3s.nodeLabels") {
            if node.is_target_of(option) {
                fields::label_strings(reader, &mut node.pool, option.lookup("label"));
            }
        }
        pools.push(node.pool);
    }
    reader.declare(cluster.get(), pools, &cluster.span).founds = Some(Founding::Local);
}
