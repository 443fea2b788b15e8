//! What the user can do about each thing that was not checked.

use serde_json::json;

use crate::model::{Cause, ChartFailure, Grantor, Help, ReadError, Staleness, languages};
use crate::wording::remedy::scalar;

const PIPE_RENDERED: &str = "Render it, and pipe the result to `taintlint - --nodes .`";
const PIPE_BUILD: &str =
    "Pipe in what is really applied, as in `kustomize build DIR | taintlint - --nodes .`";
const PIPE_CHART: &str =
    "Pipe in the rendered release, as in `helm template NAME CHART | taintlint - --nodes .`";
const ALLOW_HELM: &str = "Leave out `--helm never`";
const INSTALL_HELM: &str = "Install helm";
const FETCH_CHARTS: &str = "Pass `--remote-charts fetch`";
const FETCH_DEPENDENCIES: &str = "Pass `--remote-charts fetch`, or run `helm dependency build`";
const CHECK_PULL: &str = "Check that `helm pull` can get it; a private one needs `helm registry login` or `helm repo add`";
const RECORD_POOLS: &str = "Record the cluster's pools with `taintlint snapshot`";
const OFFER_INIT: &str = "If there is no such file yet, `taintlint init` asks and writes it.";

/// What would let it be checked, and any configuration to paste into `.taintlint.yaml`.
pub fn next_step(cause: &Cause, cluster: Option<&str>) -> Vec<Help> {
    use Cause::*;
    let text = match cause {
        UnreadableFile(ReadError::NotFetched) => {
            "Fetch the base of `--since` in full, with its submodules"
        }
        UnreadableFile(ReadError::Missing) => "Add the file, or correct the path that refers to it",
        UnreadableFile(_) | UnsupportedSyntax(_) | Limit(..) => {
            "Simplify or replace the file, or leave it out with `--exclude`"
        }
        LinkedFolder | GoDependencies => "Name the folder on the command line",
        NestedRepository => "Run taintlint in it, or list it in `.gitignore`",
        GitFailed(_) => "Make `git ls-files` work in this folder",
        SparseCheckout => "Add it with `git sparse-checkout add`, or leave it out with `--exclude`",
        EmptySubmodule => {
            "Run `git submodule update --init --recursive`, or leave it out with `--exclude`"
        }
        InvalidSyntax(_) | Cycle(_) | FailedPatch(_) | UnmatchedPatch => {
            "Correct it, or leave the file out with `--exclude`"
        }
        Template | Placeholder => PIPE_RENDERED,
        UnreadLanguage(name) => return for_language(name),

        MissingSource(_) | RemoteResource(_) | Plugin | UnfollowedSetting(_) | IncompletePod => {
            PIPE_BUILD
        }
        NotDeployed(_) => "If it is applied some other way, pipe it to `taintlint - --nodes .`",
        UnusedComponent => "Include the component in an overlay",
        ChartNotRendered { why, .. } => match why {
            ChartFailure::SwitchedOff => ALLOW_HELM,
            ChartFailure::HelmMissing => INSTALL_HELM,
            ChartFailure::MissingDependencies(_) => FETCH_DEPENDENCIES,
            ChartFailure::KubernetesVersion(_) => {
                return configure(
                    "If the cluster runs another version, name it",
                    &cluster_settings(cluster, "kubernetes-version: \"1.MINOR\""),
                );
            }
            _ => {
                return configure(
                    "Name the values that the chart is installed with",
                    "helm:\n  - chart: DIR\n    values: [FILE]",
                );
            }
        },
        ChartNotPulled { why, .. } => match why {
            ChartFailure::SwitchedOff => ALLOW_HELM,
            ChartFailure::HelmMissing => INSTALL_HELM,
            ChartFailure::NotCached => FETCH_CHARTS,
            ChartFailure::BadReference => PIPE_CHART,
            ChartFailure::NotPulledYet => "Save your files, and wait for the pull",
            _ => CHECK_PULL,
        },
        StaleChart { why, .. } => match why {
            Staleness::NotLookedUp => "Pin the version, or pass `--remote-charts fetch`",
            Staleness::PullFailed(_) => CHECK_PULL,
            Staleness::OtherVersion(_) | Staleness::OtherFiles(_) => "Run `helm dependency update`",
        },
        FetchNeedsFlag => {
            "Pass `--remote-charts fetch`, and write `remote-charts: cached` in the configuration"
        }
        MissingDependency(_) => FETCH_DEPENDENCIES,
        RemoteChart(_) => FETCH_CHARTS,
        PostRenderer | HiddenValues => PIPE_CHART,

        UnreadKind { group, kind, pods } => {
            let [group, kind, pods] = [json!(group.as_str()), json!([kind.as_str()]), json!(pods)];
            let row = format!(
                "custom-resources:\n  - group: {group}\n    kinds: {kind}\n    pods: {pods}"
            );
            return configure("Say where its pods are", &row);
        }
        CustomScheduler(_) => "Try it on a cluster that runs that scheduler",
        Admission(Grantor::MissingRuntimeClass) => {
            "Add the RuntimeClass to the repository, or record it with `taintlint snapshot`"
        }
        Admission(Grantor::ExtendedResourceToleration) => {
            return configure(
                "Give the pod the toleration, or name the cluster's platform if it is not known",
                &cluster_settings(cluster, "platform: eks  # or gke, aks, other"),
            );
        }
        Admission(_) => {
            "Pipe in the admitted pods: `kubectl get pods -o yaml | taintlint - --nodes .`"
        }

        NoPools => {
            "Record the pools with `taintlint snapshot`, from the cluster or `--from` another repository, or pass them with `--nodes`"
        }
        OtherCluster(_) if cluster.is_some() => {
            let text = format!(
                "The cluster `{}` has no workload. If it is that one, say so",
                cluster.unwrap_or_default()
            );
            return configure_or_init(&text, &cluster_settings(cluster, "also-runs: [APPS/**]"));
        }
        NoCluster | OtherCluster(_) => {
            return configure(
                "Record its cluster with `taintlint snapshot`, or pair it with its pools",
                &cluster_settings(cluster, "nodes: [POOLS/**]\n    workloads: [APPS/**]"),
            );
        }
        ConfiguredOpen => RECORD_POOLS,
        OpenCluster | KarpenterPools | PoolCommand | LabelCommand | PoolTemplate
        | UnreadPool(_) | SelfManagedNodes => {
            return configure_or_init(
                "Record the other pools with `taintlint snapshot`, or say that there are none",
                &cluster_settings(cluster, "complete: true"),
            );
        }
        NoNodeSelected | UnresolvedPools(_) | RemoteModule(_) | UndeclaredLabel(_)
        | UnresolvedTaints => RECORD_POOLS,
        AutoProvisioning(_) => {
            "Try it on the cluster, since only the platform knows which nodes it will make"
        }
        SimulatedNodes => "Leave it out with `--exclude`",
        UnrecordedPools(_) => "Take the snapshot from the cluster itself: `taintlint snapshot`",
        Fargate => "Write out the pod's namespace and labels",
        UnmatchedNodes(_) => {
            "Correct the pattern; `taintlint pools` shows the files that declare pools"
        }
    };
    sentence(text)
}

fn sentence(text: &str) -> Vec<Help> {
    vec![Help::Text(format!("{text}."))]
}

/// An instruction, followed by the configuration to paste.
fn configure(instruction: &str, yaml: &str) -> Vec<Help> {
    vec![
        Help::Text(format!("{instruction} in .taintlint.yaml:")),
        Help::Yaml(yaml.into()),
    ]
}

/// As [`configure`], for a setting that `init` asks about.
fn configure_or_init(instruction: &str, yaml: &str) -> Vec<Help> {
    let mut step = configure(instruction, yaml);
    step.push(Help::Text(OFFER_INIT.into()));
    step
}

/// A next step as `init` itself gives it.
pub fn without_init(mut step: Vec<Help>) -> Vec<Help> {
    step.retain(|part| part.as_str() != OFFER_INIT);
    step
}

fn cluster_settings(cluster: Option<&str>, settings: &str) -> String {
    let name = scalar(cluster.unwrap_or("NAME"));
    format!("clusters:\n  {name}:\n    {settings}")
}

fn for_language(name: &str) -> Vec<Help> {
    let Some(language) = languages::named(name) else {
        return sentence(PIPE_RENDERED);
    };
    match (&language.renders, &language.hint) {
        (Some(command), _) => vec![Help::Text(format!(
            "Pipe in its manifests, as in `{command} | taintlint - --nodes .`"
        ))],
        (None, Some(hint)) => sentence(hint),
        (None, None) => sentence(PIPE_RENDERED),
    }
}
