//! `taintlint server`.

use std::collections::BTreeMap;
use std::fs;

use fastrand::Rng;
use itertools::Itertools;
use serde_json::{Value, json};

use crate::editor::{Editor, range};
use crate::generated::{self, NAMES, pick};
use crate::repo::{
    BINARY, ON_GPU, PROJECT, Repo, Run, TYPO, fixture, items, pod, tainted_cluster, text,
};

const NOTHING: [&str; 0] = [];
const POOLS: &str = r#"resource "aws_eks_cluster" "c" {
  name = "c"
}
resource "aws_eks_node_group" "general" {
  cluster_name    = aws_eks_cluster.c.name
  node_group_name = "general"
}
resource "aws_eks_node_group" "gpu" {
  cluster_name    = aws_eks_cluster.c.name
  node_group_name = "gpu"
  labels          = { pool = "gpu", spot = "true" }
  taint {
    key    = "dedicated"
    value  = "gpu"
    effect = "NO_SCHEDULE"
  }
}
"#;

fn trainer() -> String {
    pod(
        "trainer",
        &format!("{ON_GPU}\ntolerations: [{{key: dedicated, value: gpu}}]"),
    )
}

fn gpu_cluster() -> (Repo, Editor) {
    let repo = Repo::new(&[
        ("main.tf", POOLS),
        ("apps/trainer.yaml", &trainer()),
        ("apps/web.yaml", &pod("web", "")),
    ]);
    let editor = Editor::start(&repo);
    (repo, editor)
}

#[test]
fn an_unsaved_taint_marks_the_workloads_that_it_strands() {
    let (_repo, mut editor) = gpu_cluster();
    editor.open("main.tf", POOLS);
    assert_eq!(editor.findings(), NOTHING);
    editor.change("main.tf", Some(range([13, 14], [13, 17])), "batch");
    assert_eq!(editor.findings(), ["apps/trainer.yaml:7 unschedulable"]);
    let related = items(&editor.published["apps/trainer.yaml"][0]["relatedInformation"]);
    assert!(
        related
            .iter()
            .any(|one| one["location"]["uri"] == editor.uri("main.tf")),
        "{related:?}"
    );
    editor.close("main.tf");
    assert_eq!(editor.findings(), NOTHING);
}

const CLASS_IN_TERRAFORM: &str = r#"resource "kubernetes_manifest" "class" {
  manifest = {
    apiVersion = "node.k8s.io/v1"
    kind       = "RuntimeClass"
    metadata   = { name = "slow" }
    handler    = "runc"
    scheduling = { nodeSelector = yamldecode(file("${path.module}/pools.yaml")).nodeSelector }
  }
}
"#;

/// Each diagnostic with all its places, once the server has caught up.
fn diagnostics(editor: &mut Editor) -> Vec<Value> {
    editor.findings();
    editor.published.values().flatten().cloned().collect()
}

#[test]
fn a_verdict_that_is_kept_follows_the_other_files() {
    let class = "apiVersion: node.k8s.io/v1\nkind: RuntimeClass\nmetadata: {name: fast}\nhandler: runc\n\
                 scheduling: {nodeSelector: {pool: gpu}}\n";
    let limits = "apiVersion: v1\nkind: LimitRange\nmetadata: {name: small}\n\
                  spec: {limits: [{type: Container, min: {cpu: 2}, default: {cpu: 1}}]}\n";
    let web = pod("web", "");
    let repo = Repo::new(&[
        ("nodes.yaml", &tainted_cluster()),
        ("class.yaml", class),
        ("trainer.yaml", &pod("trainer", "runtimeClassName: fast")),
        ("web.yaml", &web),
        ("main.tf", CLASS_IN_TERRAFORM),
        ("pools.yaml", ON_GPU),
        ("batch.yaml", &pod("batch", "runtimeClassName: slow")),
    ]);
    let mut editor = Editor::start(&repo);
    let mut earlier = diagnostics(&mut editor);
    for (name, text) in [
        ("web.yaml", pod("web", ON_GPU)),
        ("class.yaml", format!("# only moves the lines\n{class}")),
        ("class.yaml", format!("{}---\n{class}", pod("api", ""))),
        ("pools.yaml", format!("# only moves the lines\n{ON_GPU}")),
        ("nodes.yaml", format!("\n{}", tainted_cluster())),
        ("web.yaml", format!("{web}---\n{limits}")),
        ("web.yaml", web.clone()),
    ] {
        repo.write(name, &text);
        editor.open(name, &text);
        let current = diagnostics(&mut editor);
        assert_eq!(current, diagnostics(&mut Editor::start(&repo)), "{text}");
        assert_ne!(current, earlier, "{text}");
        earlier = current;
    }
}

#[test]
fn positions_are_in_utf16_and_half_typed_text_is_survived() {
    let (_repo, mut editor) = gpu_cluster();
    editor.open(
        "a new/file.yaml",
        &pod("a", "tolerations: [{key: a, effect: NoShedule}]"),
    );
    editor.change(
        "a new/file.yaml",
        Some(range([5, 16], [5, 16])),
        " # 🎉\n    ",
    );
    editor.change(
        "a new/file.yaml",
        Some(range([5, 21], [6, 4])),
        "\n    {value: &🎉 a, key: b}, ",
    );
    assert_eq!(editor.findings(), ["a new/file.yaml:7 invalid-effect"]);
    assert_eq!(
        editor.published["a new/file.yaml"][0]["range"],
        range([6, 45], [6, 54])
    );
    let whole = trainer();
    for length in (0..whole.len()).step_by(7) {
        editor.change("a new/file.yaml", None, whole.get(..length).unwrap());
        for method in ["completion", "hover", "codeAction"] {
            editor.ask_at(method, "a new/file.yaml", [7, 99]);
        }
    }
    editor.change("a new/file.yaml", None, &pod("a", "tolerations: [{key: "));
    assert!(editor.findings()[0].ends_with("yaml-syntax"));
}

/// Applies the action whose title starts so.
fn act(editor: &mut Editor, name: &str, line: u64, title: &str) {
    let actions = editor.ask_at("codeAction", name, [line, 0]);
    let action = items(&actions)
        .iter()
        .find(|one| text(&one["title"]).starts_with(title));
    let edit =
        &action.unwrap_or_else(|| panic!("{actions}"))["edit"]["changes"][editor.uri(name)][0];
    editor.change(name, Some(edit["range"].clone()), text(&edit["newText"]));
}

#[test]
fn quick_fixes_and_ignores_take_the_finding_away() {
    let (_repo, mut editor) = gpu_cluster();
    for (name, text, line, title) in [
        (
            "a.yaml",
            pod("a", TYPO),
            8,
            "Replace `NoShedule` with `NoSchedule`",
        ),
        (
            "b.yaml",
            pod("b", ON_GPU),
            6,
            "Add `tolerations: - key: dedicated",
        ),
        (
            "c.yaml",
            pod("c", TYPO),
            8,
            "Ignore `invalid-effect` on this line",
        ),
        (
            "d.sh",
            "#!/bin/sh\nkubectl taint node a \\\n  b:Never\n".into(),
            2,
            "Ignore `invalid-effect` in this document",
        ),
    ] {
        editor.open(name, &text);
        assert_eq!(editor.findings().len(), 1);
        act(&mut editor, name, line, title);
        assert_eq!(editor.findings(), NOTHING, "{title}");
    }
    editor.open(
        "e.yaml",
        &pod("e", &TYPO.replace("tolerations", "talerations")),
    );
    let params = json!({"textDocument": {"uri": editor.uri("e.yaml")}, "context": {"only": ["source.fixAll"]}});
    let actions = editor.ask("textDocument/codeAction", params);
    let fixed = &actions[0]["edit"]["changes"][editor.uri("e.yaml")][0]["newText"];
    assert_eq!(
        text(fixed),
        pod("e", &TYPO.replace("NoShedule", "NoSchedule"))
    );
}

#[test]
fn hovers_say_where_a_workload_fits_and_what_runs_on_a_pool() {
    let (_repo, mut editor) = gpu_cluster();
    let mut hover =
        |name, line| text(&editor.ask_at("hover", name, [line, 4])["contents"]["value"]).to_owned();
    let workload = "Pod `web`\nIt fits 1 of 2 pools in cluster `c`.\n  fits: general\n  refused by a taint: gpu";
    assert_eq!(hover("apps/web.yaml", 3), workload);
    let pool = hover("main.tf", 12);
    assert!(
        pool.starts_with("pool `gpu`")
            && pool.contains("accepts: pod/trainer\n  refuses by a taint: pod/web"),
        "{pool}"
    );
    assert_eq!(hover("main.tf", 1), "");
}

#[test]
fn completion_offers_what_the_pools_declare() {
    let (_repo, mut editor) = gpu_cluster();
    editor.open("a.yaml", "");
    let mut offers = |typed: &str| {
        editor.change("a.yaml", None, typed);
        let end = [
            typed.lines().count() - 1,
            typed.lines().last().unwrap().len(),
        ]
        .map(|count| count as u64);
        items(&editor.ask_at("completion", "a.yaml", end))
            .iter()
            .map(|item| text(&item["textEdit"]["newText"]))
            .join(" ")
    };
    assert_eq!(offers("tolerations:\n- key: de"), "dedicated");
    assert_eq!(offers("tolerations: [{key: dedicated, value: "), "gpu");
    assert_eq!(offers("tolerations: [{key: other, value: "), "");
    assert_eq!(offers("nodeSelector:\n  spot: "), "\"true\"");
    assert!(offers("nodeSelector:\n  p").contains(" pool spot"));
    assert_eq!(
        offers("nodeSelectorTerms:\n- matchExpressions:\n  - key: pool\n    values:\n    - "),
        "gpu"
    );
    assert_eq!(offers("labelSelector:\n  matchExpressions:\n  - key: "), "");
}

#[test]
fn the_configuration_counts_as_it_is_typed() {
    let repo = Repo::new(&[(".taintlint.yaml", ""), ("a.yaml", &pod("a", TYPO))]);
    let mut editor = Editor::start(&repo);
    assert_eq!(editor.findings(), ["a.yaml:9 invalid-effect"]);
    editor.open(".taintlint.yaml", "exclude: [a.yaml]");
    assert_eq!(editor.findings(), NOTHING);
    editor.change(".taintlint.yaml", None, "exclude: [a.yaml]\nrul: x");
    assert_eq!(editor.findings(), [".taintlint.yaml:2 "]);
    editor.close(".taintlint.yaml");
    assert_eq!(editor.findings(), ["a.yaml:9 invalid-effect"]);
}

#[test]
fn the_disk_is_watched_while_the_configuration_is_broken() {
    let repo = Repo::new(&[
        (".taintlint.yaml", "exclude: [a.yaml]"),
        ("a.yaml", &pod("a", TYPO)),
    ]);
    let mut editor = Editor::start(&repo);
    assert_eq!(editor.findings(), NOTHING);
    repo.write(".taintlint.yaml", "rul: x");
    editor.tell("textDocument/didSave", json!({}));
    assert_eq!(editor.findings(), [".taintlint.yaml:1 "]);
    repo.write("b.yaml", pod("b", TYPO));
    editor.tell("textDocument/didSave", json!({}));
    assert_eq!(
        editor.findings(),
        [".taintlint.yaml:1 ", "b.yaml:9 invalid-effect"]
    );
}

#[test]
fn a_configuration_that_is_broken_from_the_start_leaves_the_defaults() {
    let repo = Repo::new(&[(".taintlint.yaml", "rul: x"), ("a.yaml", &pod("a", TYPO))]);
    let mut editor = Editor::start(&repo);
    assert_eq!(
        editor.findings(),
        [".taintlint.yaml:1 ", "a.yaml:9 invalid-effect"]
    );
    editor.open(".taintlint.yaml", "exclude: [a.yaml]");
    assert_eq!(editor.findings(), NOTHING);
}

#[test]
fn text_that_is_not_unicode_is_checked_and_a_broken_message_is_dropped() {
    let (_repo, mut editor) = gpu_cluster();
    let document = json!({"uri": editor.uri("a.yaml"), "text": pod("a", TYPO) + "# BAD"});
    let open = json!({"method": "textDocument/didOpen", "params": {"textDocument": document}});
    let open = open.to_string();
    let (before, after) = open.split_once("BAD").unwrap();
    for bad in [br"\ud83d".as_slice(), b"caf\xe9"] {
        editor.send_bodies(&[
            b"{".into(),
            [before.as_bytes(), bad, after.as_bytes()].concat(),
        ]);
        assert_eq!(editor.findings(), ["a.yaml:9 invalid-effect"]);
        editor.close("a.yaml");
        assert_eq!(editor.findings(), NOTHING);
    }
}

#[test]
fn edits_that_have_queued_up_are_judged_together() {
    let pods = (0..1000)
        .map(|number| pod(&format!("p{number}"), ""))
        .join("---\n");
    let repo = Repo::new(&[("main.tf", POOLS), ("pods.yaml", &pods)]);
    let mut editor = Editor::start(&repo);
    editor.open("a.yaml", "");
    editor.findings();
    let document = json!({"uri": editor.uri("a.yaml")});
    let mut messages = Vec::new();
    for number in 1..=60 {
        let changes = json!([{"text": "\n".repeat(number) + &pod("a", TYPO)}]);
        let params = json!({"textDocument": document, "contentChanges": changes});
        messages.push(json!({"method": "textDocument/didChange", "params": params}));
        let params = json!({"textDocument": document});
        messages.push(json!({"id": number, "method": "textDocument/codeAction", "params": params}));
    }
    editor.send_bodies(
        &messages
            .iter()
            .map(|message| message.to_string().into())
            .collect_vec(),
    );
    for _ in 0..60 {
        while editor.receive().is_none() {}
    }
    assert_eq!(editor.findings(), ["a.yaml:69 invalid-effect"]);
    assert!(editor.publications < 20, "{}", editor.publications);
}

#[test]
fn a_nested_repository_is_checked_only_while_one_of_its_files_is_open() {
    let typo = pod("a", TYPO);
    let repo = Repo::new(&[
        (".git/HEAD", ""),
        ("clone/.git/HEAD", ""),
        ("clone/a.yaml", &typo),
    ]);
    let mut editor = Editor::start(&repo);
    assert_eq!(editor.findings(), NOTHING);
    editor.open("clone/a.yaml", &typo);
    assert_eq!(editor.findings(), ["clone/a.yaml:9 invalid-effect"]);
}

#[test]
fn a_snapshot_counts_as_it_is_typed() {
    let name = ".taintlint/shop.yaml";
    let snapshot = fs::read_to_string(fixture("snapshots/v1-cluster.yaml")).unwrap();
    let repo = Repo::new(&[
        (name, &snapshot),
        ("apps/web.yaml", &pod("web", "nodeSelector: {site: edge}")),
    ]);
    let mut editor = Editor::start(&repo);
    editor.open(name, &snapshot);
    let findings = editor.findings();
    assert!(
        findings
            .iter()
            .any(|finding| finding.starts_with("apps/web.yaml")),
        "{findings:?}"
    );
    editor.change(
        name,
        None,
        &snapshot.replace("edge:NoExecute", "edge:PreferNoSchedule"),
    );
    assert_eq!(editor.findings(), NOTHING);
    editor.change(name, None, &snapshot.replace("version: 1", "version: 2"));
    let findings = editor.findings();
    assert!(
        findings.iter().any(|finding| finding.starts_with(name)),
        "{findings:?}"
    );
}

#[test]
fn changes_on_disk_are_noticed_though_the_editor_says_nothing() {
    let (repo, mut editor) = gpu_cluster();
    assert_eq!(editor.findings(), NOTHING);
    repo.write("main.tf", POOLS.replace("\"dedicated\"", "\"reserved\""));
    while editor.published.is_empty() {
        editor.receive();
    }
    assert_eq!(editor.findings(), ["apps/trainer.yaml:7 unschedulable"]);
}

#[test]
fn unknown_requests_are_refused_and_the_exit_code_follows_the_protocol() {
    let (repo, mut editor) = gpu_cluster();
    assert_eq!(
        [
            editor.ask("textDocument/rename", json!({})),
            editor.ask("textDocument/hover", json!(1))
        ],
        [-32601, -32602]
    );
    editor.ask("shutdown", Value::Null);
    assert_eq!(
        [editor.exit_code(), Editor::start(&repo).exit_code()],
        [Some(0), Some(1)]
    );
}

/// Text for a file: sound, cut short, or of another kind.
fn draft(rng: &mut Rng, name: &str) -> String {
    let whole = match NAMES.iter().position(|known| *known == name) {
        Some(at) => generated::file(rng, at),
        None if name == ".gitignore" => pick(rng, &["", "loose.yaml", "infra/dev"]).into(),
        None => {
            return pick(
                rng,
                &["", "exclude: [apps/dev]", "rules: {invalid-effect: note}"],
            )
            .into();
        }
    };
    whole
        .chars()
        .take(if rng.u8(..6) == 0 {
            rng.usize(..=whole.len())
        } else {
            usize::MAX
        })
        .collect()
}

#[test]
fn after_any_edits_the_findings_are_those_of_a_fresh_run() {
    let mut seen = 0;
    for seed in 0..5 {
        let rng = &mut Rng::with_seed(seed);
        let mut saved: BTreeMap<_, _> = generated::repository(rng).into_iter().collect();
        let repo = Repo::new(
            &saved
                .iter()
                .map(|(name, text)| (*name, text.as_str()))
                .collect_vec(),
        );
        let (mut editor, mut unsaved) = (Editor::start(&repo), BTreeMap::new());
        for step in 0..25 {
            // The editor's own copies of these two count only while they are on disk.
            let is_setting = rng.u8(..8) == 0;
            let name = pick(
                rng,
                if is_setting {
                    &[".gitignore", ".taintlint.yaml"]
                } else {
                    &NAMES
                },
            );
            let text = draft(rng, name);
            match rng.u8(if is_setting { 0..2 } else { 0..7 }) {
                0 if !unsaved.contains_key(name) => {
                    _ = (saved.remove(name), fs::remove_file(repo.path(name)))
                }
                0 | 1 => _ = (repo.write(name, &text), saved.insert(name, text)),
                2 => _ = (editor.close(name), unsaved.remove(name)),
                _ if unsaved.contains_key(name) => {
                    _ = (editor.change(name, None, &text), unsaved.insert(name, text))
                }
                _ => _ = (editor.open(name, &text), unsaved.insert(name, text)),
            }
            if is_setting || !unsaved.contains_key(name) {
                editor.tell(
                    "workspace/didChangeWatchedFiles",
                    json!({"changes": [{"uri": editor.uri("other"), "type": 2}]}),
                );
            }
            let fresh = Repo::new(
                &saved
                    .iter()
                    .chain(&unsaved)
                    .map(|(name, text)| (*name, text.as_str()))
                    .collect_vec(),
            );
            let expected = fresh.lint("").findings().into_iter().sorted().collect_vec();
            assert_eq!(
                editor.findings().into_iter().sorted().collect_vec(),
                expected,
                "seed {seed}, step {step}: {name}"
            );
            seen += expected.len();
        }
    }
    assert!(seen > 300, "{seen}");
}

#[test]
#[ignore = "needs nvim"]
fn neovim_with_the_documented_configuration() {
    let manual = fs::read_to_string(format!("{PROJECT}/docs/editors.md")).unwrap();
    let configuration = manual
        .split("```lua\n")
        .nth(1)
        .unwrap()
        .split("```")
        .next()
        .unwrap();
    let repo = Repo::new(&[
        (".taintlint.yaml", ""),
        ("nodes.yaml", &tainted_cluster()),
        (
            "a.yaml",
            &pod(
                "a",
                "tolerations: [{value: &🎉 a, key: b, effect: NoShedule}]",
            ),
        ),
        (
            "init.lua",
            &configuration.replace("{ \"taintlint\",", &format!("{{ {BINARY:?},")),
        ),
    ]);
    let home = Repo::new(&[]);
    let mut nvim = repo.command("nvim");
    nvim.args([
        "--headless",
        "-n",
        "-i",
        "NONE",
        "-u",
        "init.lua",
        "-l",
        &format!("{PROJECT}/tests/neovim.lua"),
    ]);
    let run = Run::of(
        nvim.env("XDG_STATE_HOME", home.root())
            .env("XDG_CACHE_HOME", home.root()),
    )
    .succeeded();
    assert_eq!(run.stdout, "invalid-effect at NoShedule\nPod `a`\n");
    assert!(
        repo.read("a.yaml")
            .contains("&🎉 a, key: b, effect: NoSchedule}]")
    );
}
