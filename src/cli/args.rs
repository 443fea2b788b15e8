//! The command line.

use std::path::PathBuf;

use clap::{Args, ColorChoice, Parser, Subcommand, ValueEnum, ValueHint};

use crate::report::Format;

const EXAMPLES: &str = "\
Examples:
  taintlint .                                     Check a repository
  taintlint --since origin/main                   Fail if this branch strands a pod
  taintlint init --hook --workflow                Set it up to block a merge
  taintlint --fix                                 Fix misspelt effects, operators and fields
  helm template web | taintlint - --nodes infra/  Check rendered output against pools kept elsewhere
  taintlint explain deployment/web                See why a workload fits each pool, or does not
  taintlint what-if --taint gpu spot:NoExecute    See what a new taint would do

Exit codes: 0 nothing at or above --fail-on, 1 findings, 2 could not run.";

/// Checks Kubernetes tolerations and selectors against the node taints declared in a repository
#[derive(Parser)]
#[command(version, after_help = EXAMPLES, args_conflicts_with_subcommands = true, max_term_width = 110)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub lint: Lint,
}

#[derive(Subcommand)]
pub enum Command {
    /// Set a repository up: write .taintlint.yaml, and on request the hook and the workflow
    Init(Init),
    /// Show which workloads fit which pools
    Matrix(Matrix),
    /// Show one workload, pool by pool
    Explain(Explain),
    /// Show what a new taint, a new label or the loss of a pool would do
    WhatIf(WhatIf),
    /// Show the clusters and pools that were found, and which folders each reaches
    Pools(Pools),
    /// Record a cluster's pools and workloads in .taintlint/NAME.yaml, which every command then reads
    Snapshot(Snapshot),
    /// Run the language server, on standard input and output
    Server(Server),
    /// List the rules, or print one rule's page
    Rule { name: Option<String> },
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

/// What every command that reads a repository takes.
#[derive(Args, Clone, Default)]
pub struct Input {
    /// Files and folders to read, or `-` for standard input [default: .]
    #[arg(value_name = "PATH", value_hint = ValueHint::AnyPath)]
    pub paths: Vec<PathBuf>,
    /// Read standard input as the text of this file, for an editor; with --fix, print the fixed text
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub stdin_filename: Option<PathBuf>,
    /// Take the node pools from here: Terraform, manifests, scripts, `terraform show -json` or `kubectl get|describe nodes`
    #[arg(long, value_name = "PATH", value_hint = ValueHint::AnyPath)]
    pub nodes: Vec<PathBuf>,
    /// Use this configuration, rather than the nearest .taintlint.yaml
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub config: Option<PathBuf>,
    /// Leave out the paths that match
    #[arg(long, value_name = "GLOB")]
    pub exclude: Vec<String>,
    /// Look only at this cluster; `*` is a wildcard
    #[arg(long, value_name = "NAME")]
    pub cluster: Vec<String>,
    /// Read only the files that git tracks, so that an untracked one cannot hide a fault
    #[arg(long)]
    pub tracked: bool,
    #[command(flatten)]
    pub charts: Charts,
    /// Whether to use colour; `auto` honours NO_COLOR
    #[arg(long, value_enum, default_value_t, value_name = "WHEN")]
    pub color: ColorChoice,
    /// List everything, where long lists are otherwise cut short
    #[arg(long, short)]
    pub verbose: bool,
}

#[derive(Args, Clone, Copy, Default)]
pub struct Charts {
    /// Whether to render charts with `helm template`
    #[arg(long, value_enum, default_value_t, value_name = "WHEN")]
    pub helm: HelmChoice,
    /// Whether to render charts that are not in the repository [default: never]
    #[arg(long, value_enum, value_name = "WHEN")]
    pub remote_charts: Option<RemoteChoice>,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum HelmChoice {
    /// Render charts if helm is installed, and list those that were not rendered
    #[default]
    Auto,
    /// Stop with exit code 2 unless every chart renders
    Always,
    /// Check only the values
    Never,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum RemoteChoice {
    /// Check only their values
    Never,
    /// Render those that an earlier run fetched, and open no connection
    Cached,
    /// Get them with `helm pull`, and keep them in TAINTLINT_CACHE_DIR or your cache folder
    Fetch,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum FailOn {
    #[default]
    Error,
    Warning,
    Never,
}

#[derive(Args)]
pub struct Lint {
    #[command(flatten)]
    pub input: Input,
    /// The format of the report
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
    /// Also write the report to a file, as in `sarif=results.sarif`
    #[arg(long, value_name = "FORMAT=FILE", value_parser = format_and_file)]
    pub output: Vec<(Format, PathBuf)>,
    /// The lowest level that gives exit code 1
    #[arg(long, value_enum, default_value_t, value_name = "LEVEL")]
    pub fail_on: FailOn,
    /// Also show notes, and DaemonSets that miss the control plane
    #[arg(long)]
    pub pedantic: bool,
    /// Report what is new since the merge base with this git revision, and fail if that strands a pod
    #[arg(long, value_name = "REF")]
    pub since: Option<String>,
    /// Apply the safe fixes
    #[arg(long)]
    pub fix: bool,
    /// Print the fixes as a diff, and change no file
    #[arg(long)]
    pub diff: bool,
    /// With --fix or --diff, include the fixes that change where a pod runs, or text that has other users
    #[arg(long)]
    pub unsafe_fixes: bool,
}

fn format_and_file(written: &str) -> Result<(Format, PathBuf), String> {
    let (format, file) = written
        .split_once('=')
        .ok_or("write FORMAT=FILE, as in `sarif=results.sarif`")?;
    Ok((Format::from_str(format, false)?, file.into()))
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum GridFormat {
    #[default]
    Human,
    Json,
    Markdown,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum ListFormat {
    #[default]
    Human,
    Json,
}

#[derive(Args)]
pub struct Init {
    /// A folder of the repository [default: .]
    #[arg(value_name = "PATH", value_hint = ValueHint::DirPath)]
    pub folder: Option<PathBuf>,
    /// Ask nothing, and take the guesses that today's workloads bear out
    #[arg(long, short)]
    pub yes: bool,
    /// Add the hook to .pre-commit-config.yaml
    #[arg(long)]
    pub hook: bool,
    /// Add a GitHub Actions workflow that checks each pull request
    #[arg(long)]
    pub workflow: bool,
    /// Where the workflow gets the action from
    #[arg(long, value_name = "OWNER/REPO@REF", requires = "workflow")]
    pub action: Option<String>,
    #[command(flatten)]
    pub charts: Charts,
    /// Whether to use colour; `auto` honours NO_COLOR
    #[arg(long, value_enum, default_value_t, value_name = "WHEN")]
    pub color: ColorChoice,
}

#[derive(Args)]
pub struct Matrix {
    #[command(flatten)]
    pub input: Input,
    #[arg(long, value_enum, default_value_t)]
    pub format: GridFormat,
    /// Show only this namespace
    #[arg(long, short, value_name = "NAME")]
    pub namespace: Vec<String>,
    /// Show only this pool
    #[arg(long, value_name = "NAME")]
    pub pool: Vec<String>,
}

#[derive(Args)]
pub struct Explain {
    /// The workload, as `web` or `deployment/web`, or the name of one of its pods
    pub name: String,
    #[command(flatten)]
    pub input: Input,
    /// Look only in this namespace
    #[arg(long, short, value_name = "NAME")]
    pub namespace: Vec<String>,
}

#[derive(Args)]
#[command(group = clap::ArgGroup::new("change").required(true).multiple(true))]
pub struct WhatIf {
    #[command(flatten)]
    pub input: Input,
    /// Add `key=value:Effect` to a pool, or remove `key-`, as with `kubectl taint`; POOL may hold `*`
    #[arg(long, num_args = 2, value_names = ["POOL", "SPEC"], group = "change")]
    pub taint: Vec<String>,
    /// Set `key=value` on a pool, or remove `key-`, as with `kubectl label`
    #[arg(long, num_args = 2, value_names = ["POOL", "SPEC"], group = "change")]
    pub label: Vec<String>,
    /// Give a pool another machine type, or several with commas between them
    #[arg(long, num_args = 2, value_names = ["POOL", "TYPE"], group = "change")]
    pub machine: Vec<String>,
    /// Take a pool away
    #[arg(long, value_name = "POOL", group = "change")]
    pub remove: Vec<String>,
    #[arg(long, value_enum, default_value_t)]
    pub format: GridFormat,
}

#[derive(Args)]
pub struct Pools {
    #[command(flatten)]
    pub input: Input,
    #[arg(long, value_enum, default_value_t)]
    pub format: ListFormat,
}

#[derive(Args)]
pub struct Snapshot {
    /// The cluster's name, and so the file's [default: from the context, or from the source]
    #[arg(long, value_name = "NAME")]
    pub cluster: Option<String>,
    /// The context of kubectl to use, rather than the current one
    #[arg(long, conflicts_with = "from")]
    pub context: Option<String>,
    /// Ask no cluster, but read the output of `kubectl get` or `terraform show -json`, another checkout, or `-`
    #[arg(long, value_name = "PATH", value_hint = ValueHint::AnyPath)]
    pub from: Option<PathBuf>,
    /// Write nothing, and exit with 1 if the pools differ from the snapshot or from their declarations
    #[arg(long)]
    pub check: bool,
    /// Use this configuration, rather than the nearest .taintlint.yaml
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub config: Option<PathBuf>,
    /// Whether to use colour; `auto` honours NO_COLOR
    #[arg(long, value_enum, default_value_t, value_name = "WHEN")]
    pub color: ColorChoice,
}

#[derive(Args)]
#[command(mut_arg("paths", |paths| paths.hide(true)), mut_arg("stdin_filename", |name| name.hide(true)))]
pub struct Server {
    #[command(flatten)]
    pub input: Input,
    /// Also show notes, and DaemonSets that miss the control plane
    #[arg(long)]
    pub pedantic: bool,
    /// Some editors add this to every server's command
    #[arg(long = "stdio", hide = true)]
    _stdio: bool,
}
