//! Claims, volumes and storage classes, as far as they bind a pod to nodes.

use std::sync::Arc;

use derive_where::derive_where;
use rustc_hash::FxHashMap;

use super::{Assumption, Origin, Quantity, Requirement, Span, Str, Term, Text};

/// The `spec` of a PersistentVolumeClaim.
#[derive(Clone, Debug)]
#[derive_where(PartialEq, Eq, Hash)]
pub struct Claim {
    /// `None` asks for the default class, and the empty string for no class.
    pub class: Option<Text>,
    pub volume: Option<Text>,
    pub access_modes: Vec<Text>,
    pub selector: Vec<Requirement>,
    pub size: Option<Quantity>,
    pub volume_mode: Text,
    #[derive_where(skip)]
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct PersistentVolume {
    pub class: Text,
    pub labels: Vec<(Str, Text)>,
    pub access_modes: Vec<Text>,
    pub size: Option<Quantity>,
    pub volume_mode: Text,
    /// The namespace and name in `claimRef`.
    pub reserved_for: Option<(Text, Text)>,
    /// A node must meet one of these. With none, any node will do.
    pub terms: Vec<Term>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct StorageClass {
    pub is_default: bool,
    /// False for `kubernetes.io/no-provisioner`.
    pub provisions: bool,
    /// `allowedTopologies`. With none, any node will do.
    pub terms: Vec<Term>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum StorageSpec {
    Claim(Claim),
    Volume(PersistentVolume),
    Class(StorageClass),
}

#[derive(Clone, Debug, PartialEq)]
pub struct StorageObject {
    pub name: Str,
    pub namespace: Option<Str>,
    pub spec: StorageSpec,
    pub origin: Arc<Origin>,
    /// What must hold for it to be on its cluster.
    pub assumption: Option<Assumption>,
    /// The object's name.
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum StorageKey {
    /// By namespace and name.
    Claim(Str, Str),
    /// The claims that name this volume.
    BoundTo(Str),
    Volume(Str),
    /// The volume whose `claimRef` has this namespace and name.
    ReservedFor(Str, Str),
    /// The volumes of this class that have no `claimRef`.
    FreeVolumes(Str),
    Class(Str),
    DefaultClass,
}

impl StorageObject {
    /// The keys under which it can be found.
    fn keys(&self) -> Vec<StorageKey> {
        let name = self.name.clone();
        let mut keys = Vec::new();
        match &self.spec {
            StorageSpec::Claim(claim) => {
                let namespace = self.namespace.clone().unwrap_or("default".into());
                keys.push(StorageKey::Claim(namespace, name));
                if let Some(volume) = claim.volume.as_ref().and_then(Text::get) {
                    keys.push(StorageKey::BoundTo(volume.into()));
                }
            }
            StorageSpec::Volume(volume) => {
                keys.push(StorageKey::Volume(name));
                if let Some((namespace, claim)) = &volume.reserved_for
                    && let (Some(namespace), Some(claim)) = (namespace.get(), claim.get())
                {
                    keys.push(StorageKey::ReservedFor(namespace.into(), claim.into()));
                } else if let Some(class) = volume.class.get() {
                    keys.push(StorageKey::FreeVolumes(class.into()));
                }
            }
            StorageSpec::Class(class) => {
                keys.push(StorageKey::Class(name));
                if class.is_default {
                    keys.push(StorageKey::DefaultClass);
                }
            }
        }
        keys
    }

    /// The terms of which a node must meet one. A claim has none of its own.
    fn terms(&self) -> &[Term] {
        match &self.spec {
            StorageSpec::Claim(_) => &[],
            StorageSpec::Volume(volume) => &volume.terms,
            StorageSpec::Class(class) => &class.terms,
        }
    }
}

/// The storage objects of each cluster, by the cluster's name.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Storage(FxHashMap<String, FxHashMap<StorageKey, Vec<Arc<StorageObject>>>>);

impl Storage {
    pub fn add(&mut self, cluster: &str, object: &Arc<StorageObject>) {
        let of_cluster = self.0.entry(cluster.into()).or_default();
        for key in object.keys() {
            of_cluster.entry(key).or_default().push(Arc::clone(object));
        }
    }

    pub fn find(
        &self,
        cluster: Option<&str>,
        key: StorageKey,
    ) -> impl Iterator<Item = &StorageObject> + use<'_> {
        let objects = cluster.and_then(|cluster| self.0.get(cluster)?.get(&key));
        objects.into_iter().flatten().map(Arc::as_ref)
    }

    /// The labels by which volumes and classes pick nodes.
    pub fn node_keys(&self) -> impl Iterator<Item = &Text> {
        let objects = self.0.values().flat_map(FxHashMap::values).flatten();
        let terms = objects.flat_map(|object| object.terms());
        let requirements = terms.flat_map(|term| &term.requirements);
        requirements.map(|requirement| &requirement.key)
    }
}
