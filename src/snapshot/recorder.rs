//! Takes a cluster's objects one at a time, and keeps only what a snapshot needs of each.

use std::sync::Arc;

use itertools::Itertools;
use serde_json::Value;

use super::workloads::Workloads;
use super::{nodes, surroundings};
use crate::extract::snapshot::format::{SnapshotFile, Source};
use crate::extract::{self, Context, Inventory};
use crate::model::{Origin, Pool, Str};
use crate::render::{Document, group_and_kind};
use crate::syntax::Tree;

pub struct Recorder<'a> {
    context: Context<'a>,
    nodes: Vec<Pool>,
    node_pools: Vec<Pool>,
    workloads: Workloads,
    surroundings: Vec<Value>,
    /// The kinds of all the objects, also of those that are not kept.
    kinds: Vec<Str>,
    /// The major and minor version of the API server, or else that of the newest kubelet.
    version: Option<(u32, u32)>,
}

impl<'a> Recorder<'a> {
    pub fn new(context: Context<'a>) -> Self {
        Self {
            context,
            nodes: Vec::new(),
            node_pools: Vec::new(),
            workloads: Workloads::default(),
            surroundings: Vec::new(),
            kinds: Vec::new(),
            version: None,
        }
    }

    /// Fails, with the reason, for a workload that the API server cannot have given.
    pub fn add(&mut self, object: &Tree) -> Result<(), String> {
        let Some((group, kind)) = group_and_kind(object) else {
            return Ok(());
        };
        if !self.kinds.iter().any(|seen| seen == kind) {
            self.kinds.push(kind.into());
        }
        match (group, kind) {
            ("", "Node") => {
                self.note_version(object.str_at("status.nodeInfo.kubeletVersion"));
                for mut node in self.pools_in(object) {
                    nodes::forget_identity(&mut node, object);
                    self.nodes.push(node);
                }
            }
            ("karpenter.sh", "NodePool" | "Provisioner") => {
                self.node_pools.extend(self.pools_in(object));
            }
            _ => match extract::pod_spec_path(group, kind) {
                Some(spec_path) => return self.workloads.add(object, kind, spec_path),
                None => self
                    .surroundings
                    .extend(surroundings::trimmed(object, kind)),
            },
        }
        Ok(())
    }

    /// Takes a version such as `v1.34.3-eks-1`. The patch level is left out, since it changes by itself.
    pub fn note_version(&mut self, written: Option<&str>) {
        let mut numbers = written
            .unwrap_or_default()
            .trim_start_matches('v')
            .split('.');
        if let Some((major, minor)) = numbers.next_tuple() {
            self.version = self.version.max(major.parse().ok().zip(minor.parse().ok()));
        }
    }

    pub fn kinds(&self) -> &[Str] {
        &self.kinds
    }

    pub fn has_nodes(&self) -> bool {
        !self.nodes.is_empty()
    }

    fn pools_in(&self, object: &Tree) -> Vec<Pool> {
        let document = Document::new(object.clone(), &Arc::new(Origin::default()));
        let mut inventory = Inventory::default();
        extract::document(self.context, &document, &mut inventory);
        let declarations = inventory.deployed.declarations.into_iter();
        declarations
            .flat_map(|declaration| declaration.pools)
            .collect()
    }

    pub fn finish(mut self) -> SnapshotFile {
        let mut snapshot = SnapshotFile::new(Source::Cluster);
        snapshot.kubernetes_version = self
            .version
            .map(|(major, minor)| format!("{major}.{minor}"));
        nodes::add_pools(&mut snapshot, &self.nodes, &self.node_pools);
        self.surroundings.sort_by_cached_key(surroundings::order);
        self.surroundings.dedup();
        snapshot.surroundings = self.surroundings;
        snapshot.workloads = self
            .workloads
            .finish(&surroundings::default_requests(&snapshot.surroundings));
        snapshot
    }
}
