//! What the readers find.

use std::path::PathBuf;
use std::sync::Arc;

use super::InlineIgnore;
use super::custom::{Referrer, Settings};
use crate::model::{
    AdmissionObjects, Declaration, Defect, EntryPoint, Injection, NodeEdit, RuntimeClass, Sign,
    Skipped, StorageObject, Workload,
};
use crate::render::Document;

/// What a file contributes when it is deployed as it stands.
#[derive(Clone, Default)]
pub struct Deployed {
    /// Shared, since they are large and the language server takes them all again after each edit.
    pub workloads: Vec<Arc<Workload>>,
    pub declarations: Vec<Declaration>,
    pub entry_points: Vec<EntryPoint>,
    pub runtime_classes: Vec<RuntimeClass>,
    pub injections: Vec<Injection>,
    pub admission: AdmissionObjects,
    pub storage: Vec<StorageObject>,
    /// Cluster API objects and node classes, which make pools only together.
    pub machine_parts: Vec<Document>,
    /// Playbooks, inventories and variables, which do so too.
    pub ansible_parts: Vec<Document>,
    /// Objects whose pods take settings from other objects, and those settings.
    pub referrers: Vec<Referrer>,
    pub settings: Vec<Settings>,
}

#[derive(Clone, Default)]
pub struct Inventory {
    pub deployed: Deployed,
    /// Flux and Argo CD objects that a script or Terraform applies.
    pub deployers: Vec<Document>,
    pub edits: Vec<NodeEdit>,
    pub signs: Vec<Sign>,
    pub defects: Vec<Defect>,
    pub ignores: Vec<InlineIgnore>,
    pub skipped: Vec<Skipped>,
    /// Files that were read as part of another, and so mean nothing on their own.
    pub used: Vec<PathBuf>,
}

impl Inventory {
    pub fn absorb(&mut self, other: Self) {
        let (ours, theirs) = (&mut self.deployed, other.deployed);
        ours.workloads.extend(theirs.workloads);
        ours.declarations.extend(theirs.declarations);
        ours.entry_points.extend(theirs.entry_points);
        ours.runtime_classes.extend(theirs.runtime_classes);
        ours.admission.absorb(theirs.admission);
        ours.injections.extend(theirs.injections);
        ours.storage.extend(theirs.storage);
        ours.machine_parts.extend(theirs.machine_parts);
        ours.ansible_parts.extend(theirs.ansible_parts);
        ours.referrers.extend(theirs.referrers);
        ours.settings.extend(theirs.settings);
        self.deployers.extend(other.deployers);
        self.edits.extend(other.edits);
        self.signs.extend(other.signs);
        self.defects.extend(other.defects);
        self.ignores.extend(other.ignores);
        self.skipped.extend(other.skipped);
        self.used.extend(other.used);
    }

    /// Whether nothing in it can become a part of a cluster or a policy.
    pub fn has_only_workloads(&self) -> bool {
        let Deployed {
            workloads: _,
            referrers: _,
            settings: _,
            entry_points: _,
            declarations,
            runtime_classes,
            injections,
            admission,
            storage,
            machine_parts,
            ansible_parts,
        } = &self.deployed;
        declarations.is_empty()
            && runtime_classes.is_empty()
            && injections.is_empty()
            && *admission == AdmissionObjects::default()
            && storage.is_empty()
            && machine_parts.is_empty()
            && ansible_parts.is_empty()
            && self.deployers.is_empty()
            && self.edits.is_empty()
            && self.signs.is_empty()
    }

    pub fn merged(mut self, other: Self) -> Self {
        self.absorb(other);
        self
    }
}
