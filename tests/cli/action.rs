//! The action's own lint step, run with the runner's variables on a shallow clone of a pull request.
#![cfg(unix)]

use std::path::Path;

use crate::repo::{BINARY, GENERAL, GPU, GPU_TAINT, ON_GPU, PROJECT, Repo, Run, TYPO, pod};

struct Step {
    run: Run,
    summary: String,
    outputs: String,
}

/// A pull request that taints a pool, checked out as `actions/checkout` does it.
fn pull_request() -> (Repo, Repo) {
    let origin = Repo::committed(&[
        ("general.yaml", GENERAL),
        ("gpu.yaml", GPU),
        ("apps/a.yaml", &pod("a", ON_GPU)),
        ("old.yaml", &pod("old", TYPO)),
    ]);
    origin.git("switch -qc topic");
    origin.write("gpu.yaml", [GPU, GPU_TAINT].concat());
    origin.commit();
    origin.git("switch -q main");
    origin.commit();
    origin.git("switch -q --detach");
    origin.git("merge -q --no-ff -m merge topic");
    origin.git("update-ref refs/pull/1/merge HEAD");
    origin.git("switch -q main");
    let clone = Repo::new(&[]);
    clone.git("init -q");
    clone.git(&format!("remote add origin file://{}", origin.root().display()));
    clone.git("fetch -q --depth 1 origin refs/pull/1/merge");
    clone.git("checkout -q FETCH_HEAD");
    (origin, clone)
}

/// Runs the steps of `action.yml` that are scripts, taking each command and its `env` from that file.
fn run_action(workspace: &Repo, base: &str, inputs: &[(&str, &str)]) -> Step {
    let action: serde_yaml::Value =
        serde_yaml::from_slice(&std::fs::read(Path::new(PROJECT).join("action.yml")).unwrap()).unwrap();
    let input = |name: &str| {
        inputs
            .iter()
            .find(|(given, _)| *given == name)
            .map_or(action["inputs"][name]["default"].as_str().unwrap(), |(_, value)| value)
    };
    let runner = Repo::new(&[("summary", ""), ("outputs", "")]);
    let is_due = |step: &&serde_yaml::Value| {
        step.get("run").is_some() && (step.get("if").is_none() || input("binary").is_empty())
    };
    let runs = action["runs"]["steps"].as_sequence().unwrap().iter().filter(is_due).map(|step| {
        let script = step["run"].as_str().unwrap();
        assert!(!script.contains("${{"), "an input must reach the shell only through env");
        let mut command = workspace.command("bash");
        for (name, value) in step["env"].as_mapping().into_iter().flatten() {
            command.env(
                name.as_str().unwrap(),
                input(value.as_str().unwrap().trim_start_matches("${{ inputs.").trim_end_matches(" }}")),
            );
        }
        command
            .env("GITHUB_ACTION_PATH", PROJECT)
            .env("GITHUB_BASE_REF", base)
            .env("RUNNER_TEMP", runner.root())
            .envs(crate::install::quick_build());
        command.env("GITHUB_STEP_SUMMARY", runner.path("summary")).env("GITHUB_OUTPUT", runner.path("outputs"));
        Run::of(command.args(["-e", "-o", "pipefail", "-c", script]))
    });
    let run = runs.reduce(|before, next| if before.code == 0 { next } else { before }).unwrap();
    Step { run, summary: runner.read("summary"), outputs: runner.read("outputs") }
}

#[test]
#[ignore = "needs bash and git"]
fn a_pull_request_is_blamed_only_for_what_it_strands() {
    let (_origin, clone) = pull_request();
    let step = run_action(&clone, "main", &[("binary", BINARY), ("sarif-file", "out.sarif"), ("matrix", "true")]);
    assert_eq!(step.run.code, 1, "{:?}", step.run);
    let annotations: Vec<_> = step.run.stdout.lines().filter(|line| line.starts_with("::")).collect();
    assert!(
        matches!(annotations[..], [only] if only.starts_with("::error file=apps/a.yaml,line=7,")),
        "{annotations:?}"
    );
    assert!(
        step.summary.contains("| error | `unschedulable` | apps/a.yaml:7 |") && step.summary.contains("### Cluster"),
        "{}",
        step.summary
    );
    assert_eq!(step.outputs, "undecided=0\nskipped=0\nerrors=1\nwarnings=0\nnotes=0\n");
    assert!(clone.read("out.sarif").contains("\"ruleId\": \"unschedulable\""));
}

#[test]
#[ignore = "needs bash and git"]
fn the_inputs_choose_what_is_reported_and_what_fails() {
    let (origin, clone) = pull_request();
    let errors = |base: &str, inputs: &[(&str, &str)]| {
        let step = run_action(&clone, base, &[inputs, &[("binary", BINARY)]].concat());
        (step.run.code, step.outputs.lines().find_map(|line| line.strip_prefix("errors=")).unwrap().to_owned())
    };
    assert_eq!(errors("", &[("since", &origin.git("rev-parse main"))]), (1, "1".into()));
    assert_eq!(errors("", &[]), (1, "2".into()));
    assert_eq!(errors("main", &[("since", "none"), ("fail-on", "never")]), (0, "2".into()));
    assert_eq!(errors("", &[("path", "apps\n"), ("nodes", "general.yaml\ngpu.yaml")]), (1, "1".into()));
}

#[test]
#[ignore = "needs bash and git"]
fn an_input_is_never_run_and_a_failure_is_fenced() {
    let (_origin, clone) = pull_request();
    let step = run_action(&clone, "", &[("binary", BINARY), ("path", "$(touch made); --fix")]);
    assert!(
        step.run.code == 2 && step.run.stdout.starts_with("::stop-commands::") && !clone.path("made").exists(),
        "{:?}",
        step.run
    );
}

#[test]
#[ignore = "builds taintlint again"]
fn with_no_binary_it_builds_its_own_checkout() {
    let _only_build = crate::install::ONE_BUILD.lock();
    let (_origin, clone) = pull_request();
    let step = run_action(&clone, "main", &[]);
    assert!(
        step.run.code == 1 && step.outputs.starts_with("key=") && step.outputs.contains("errors=1"),
        "{:?}",
        step.run
    );
}
