//! Which object something is, and how it gets to a cluster.

use std::fmt;
use std::path::{Path, PathBuf};

use super::{Assumption, Str};

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Object {
    pub kind: Str,
    pub namespace: Option<Str>,
    pub name: Str,
}

impl Object {
    /// The kind given to Helm values that belong to no release object.
    pub const VALUES: &'static str = "Values";
    /// The kind given to a Helm release that no object of its own installs.
    pub const RELEASE: &'static str = "Release";

    pub fn namespace(&self) -> &str {
        self.namespace.as_deref().unwrap_or("default")
    }

    /// Whether its controller could have given a pod this name, as `web` gives `web-5d8c7b9f4-x7k2p`.
    pub fn may_name_pod(&self, pod: &str) -> bool {
        let suffix = pod.strip_prefix(self.name.as_str());
        let Some(suffix) = suffix.and_then(|rest| rest.strip_prefix('-')) else {
            return false;
        };
        let parts: Vec<_> = suffix.split('-').collect();
        match (self.kind.as_str(), &parts[..]) {
            ("Pod", _) => false,
            ("StatefulSet", [ordinal]) => ordinal.parse::<u32>().is_ok(),
            ("Deployment" | "CronJob", [_revision, random]) => random.len() == 5,
            ("StatefulSet" | "Deployment" | "CronJob", _) => false,
            (_, [random] | [_, random]) => random.len() == 5 || random.parse::<u32>().is_ok(),
            _ => false,
        }
    }
}

impl fmt::Display for Object {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} `{}`", self.kind, self.name)
    }
}

/// How a document gets to a cluster.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Origin {
    /// The file, the overlay's kustomization or the values file: the path that says where it runs.
    pub home: PathBuf,
    /// The files of the Flux and Argo CD objects that deploy it, outermost first.
    pub deployers: Vec<PathBuf>,
    /// The cluster that an Argo CD Application or the configuration names.
    pub destination: Option<Str>,
    /// Which build this is, such as `overlay overlays/prod`.
    pub build: Option<String>,
    /// What must hold for what runs to be what was read.
    pub assumptions: Vec<Assumption>,
    pub values_keys: ValuesKeys,
    /// The name of the Helm release whose values these are.
    pub release: Option<Str>,
    /// One for each Secret or encrypted file in the repository that it takes values from. They show only whether those
    /// have changed.
    pub secret_digests: Vec<u64>,
    /// `home` is a snapshot, so it was seen in a cluster and nothing here deploys it.
    pub is_recorded: bool,
}

/// The Helm values that set the fields of a pod whose template is not in the repository, as dotted paths.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct ValuesKeys {
    pub tolerations: Option<Str>,
    pub node_selector: Option<Str>,
}

impl Origin {
    pub fn file(home: PathBuf) -> Self {
        Self {
            home,
            ..Self::default()
        }
    }

    /// The paths that may say where it runs: those of its deployers, outermost first, and then its own.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        let deployers = self.deployers.iter().map(PathBuf::as_path);
        deployers.chain([self.home.as_path()])
    }

    pub fn assuming(&self, assumption: Assumption) -> Self {
        let mut origin = self.clone();
        origin.assumptions.push(assumption);
        origin
    }
}

/// A cluster that a deployer sends something to by name.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Destination {
    pub name: Str,
    /// The deployer is Argo CD or Flux, which runs on a cluster of its own.
    pub is_from_hub: bool,
}
