//! `taintlint snapshot`, and what the other commands make of its file.

use std::fs;

use itertools::Itertools;
use serde_json::{Value, json};

use crate::repo::{BINARY, ON_GPU, PROJECT, Repo, Run, fixture, items, pod, text};

const FILE: &str = ".taintlint/shop.yaml";
const RECORD: &str = "snapshot --cluster shop --from -";
const CHECK: &str = "snapshot --cluster shop --from - --check";

pub const POOLS: &str = "apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: {name: shop, region: eu-west-1, version: '1.34'}
managedNodeGroups:
- {name: gen, instanceTypes: [m6i.xlarge, m6i.2xlarge]}
- name: gpu
  instanceType: g5.xlarge
  labels: {pool: gpu}
  taints: [{key: dedicated, value: gpu, effect: NoSchedule}]
";

pub fn dump() -> String {
    fs::read_to_string(fixture("snapshots/cluster.yaml")).unwrap()
}

/// The dump as JSON, without the objects whose names hold any of the words.
fn dump_without(words: &[&str]) -> String {
    let mut list: Value = serde_yaml::from_str(&dump()).unwrap();
    let objects = list["items"].as_array_mut().unwrap();
    objects.retain(|object| {
        let name = text(&object["metadata"]["name"]);
        !words.iter().any(|word| name.contains(word))
    });
    list.to_string()
}

pub fn recorded(files: &[(&str, &str)]) -> Repo {
    let repo = Repo::new(files);
    repo.pipe(RECORD, &dump()).succeeded();
    repo
}

pub fn committed(files: &[(&str, &str)]) -> Repo {
    let repo = recorded(files);
    repo.git("init -q -b main");
    repo.commit();
    repo
}

#[track_caller]
pub fn assert_says(run: &Run, code: i32, words: &str) {
    let said = format!("{}{}", run.stdout, run.stderr);
    let said = said.split_whitespace().join(" ");
    assert!(run.code == code && said.contains(words), "{run:?}");
}

/// The pools that a workload fits, by `matrix`.
fn fits(repo: &Repo, name: &str) -> Vec<String> {
    let matrix = repo.run("matrix --format json").json();
    let rows = items(&matrix["workloads"]).iter();
    let row = rows
        .filter(|row| row["name"] == name)
        .exactly_one()
        .unwrap();
    items(&row["fits"])
        .iter()
        .map(|it| text(it).into())
        .collect()
}

#[test]
fn yaml_and_json_give_the_same_file_with_nothing_private() {
    let repo = recorded(&[]);
    let written = repo.read(FILE);
    insta::assert_snapshot!(written);
    assert!(!written.contains("private") && !written.contains("192"));
    let from_json = Repo::new(&[]);
    from_json.pipe(RECORD, &dump_without(&[])).succeeded();
    assert_eq!(from_json.read(FILE), written);
}

#[test]
fn a_dump_in_utf16_gives_the_same_file() {
    for objects in [dump(), dump_without(&[])] {
        let marked = format!("\u{FEFF}{objects}");
        let bytes = marked.encode_utf16().flat_map(u16::to_le_bytes);
        let repo = Repo::new(&[]);
        repo.write("dump.txt", bytes.collect_vec());
        repo.run("snapshot --cluster shop --from dump.txt")
            .succeeded();
        assert_eq!(repo.read(FILE), recorded(&[]).read(FILE));
    }
}

#[test]
fn a_long_list_is_read_in_parts() {
    let padding = format!(
        "- apiVersion: v1\n  kind: Event\n  note: {}\n",
        "x".repeat(400_000)
    );
    let padded = dump().replace("- apiVersion: v1\n", &(padding + "- apiVersion: v1\n"));
    let repo = Repo::new(&[]);
    repo.pipe(RECORD, &padded).succeeded();
    assert_eq!(repo.read(FILE), recorded(&[]).read(FILE));
    let line = padded.lines().count() + 1;
    assert_says(
        &repo.pipe(RECORD, &(padded + "a: b: c\n")),
        2,
        &format!("line {line}:"),
    );
}

#[test]
fn a_long_snapshot_is_read_in_parts() {
    let repo = recorded(&[]);
    let first = repo.read(FILE);
    let name = "x".repeat(600_000);
    let padding = format!("- kind: Pod\n  namespace: a\n  name: {name}\n  spec: {{}}\n");
    let padded = first.replace(
        "\nworkloads:\n",
        &format!("\nworkloads:\n{}", padding.repeat(3)),
    );
    repo.write(FILE, format!("{padded}  sort: none\n"));
    let line = padded.lines().count() + 1;
    assert_says(&repo.pipe(CHECK, &dump()), 2, &format!("{FILE}:{line}:"));
    // With its pod gone, only the last part of the old file shows what admission adds to `trainer`.
    repo.write(FILE, padded);
    repo.pipe(RECORD, &dump_without(&["x7k2p"])).succeeded();
    assert_eq!(repo.read(FILE), first);
}

/// These files were written by the first release, and must never be changed.
#[test]
fn version_1_is_still_read() {
    let repo = Repo::new(&[("web.yaml", &pod("web", ON_GPU))]);
    repo.write(
        FILE,
        fs::read(fixture("snapshots/v1-cluster.yaml")).unwrap(),
    );
    assert_eq!(repo.lint("").findings(), ["web.yaml:7 unschedulable"]);
    assert_eq!(fits(&repo, "trainer"), ["gpu"]);
    assert_eq!(fits(&repo, "db"), ["gen"]);
    repo.write(
        FILE,
        fs::read(fixture("snapshots/v1-repository.yaml")).unwrap(),
    );
    assert_eq!(repo.lint("").findings(), ["web.yaml:7 unschedulable"]);
    let pools = repo.run("pools --format json").json();
    assert_eq!(items(&pools["clusters"][0]["pools"]).len(), 4);
}

#[test]
fn scaling_down_changes_nothing_and_is_no_drift() {
    let repo = recorded(&[]);
    let first = repo.read(FILE);
    for gone in ["2-2.ec2", "2-1.ec2", "2-3.ec2", "x7k2p"] {
        let smaller = dump_without(&[gone]);
        repo.pipe(CHECK, &smaller).succeeded();
        repo.pipe(RECORD, &smaller).succeeded();
        assert_eq!(repo.read(FILE), first, "{gone}");
    }
    assert_says(
        &repo.pipe(RECORD, &dump_without(&["2-3.ec2"])),
        0,
        "Kept `gpu`",
    );
}

#[test]
fn what_is_changed_by_hand_is_drift() {
    let repo = recorded(&[]);
    let first = repo.read(FILE);
    for (old, new, words) in [
        (
            "node.kubernetes.io/not-ready, effect",
            "byhand, effect",
            "`byhand:NoSchedule` on some nodes",
        ),
        (
            "[{key: dedicated, value: gpu,",
            "[{key: dedicated, value: ml,",
            "lacks the taint `dedicated=gpu",
        ),
        ("      pool: gpu\n", "      pool: ml\n", "`pool=ml`"),
        ("g5.xlarge", "g6.xlarge", "g6.xlarge"),
        (
            "nodegroup: gpu",
            "nodegroup: ml",
            "pool `ml` is not in the snapshot",
        ),
        (
            "[arm64, amd64]",
            "[arm64]",
            "pool `batch` has `kubernetes.io/arch In (arm64)`",
        ),
        ("site: edge", "site: core", "node `edge-1`"),
    ] {
        assert_says(&repo.pipe(CHECK, &dump().replace(old, new)), 1, words);
    }
    assert_says(
        &repo.pipe(CHECK, &dump_without(&["batch"])),
        1,
        "pool `batch` is missing",
    );
    assert_eq!(repo.read(FILE), first);
}

#[test]
fn a_pool_that_differs_from_its_declaration_is_drift() {
    let repo = recorded(&[("cluster.yaml", POOLS)]);
    repo.pipe(CHECK, &dump()).succeeded();
    repo.write("cluster.yaml", POOLS.replace("value: gpu", "value: ml"));
    assert_says(
        &repo.pipe(CHECK, &dump()),
        1,
        "its declaration at cluster.yaml:6",
    );
    assert_says(
        &Repo::new(&[]).pipe(CHECK, &dump()),
        2,
        "nothing to compare with",
    );
}

#[test]
fn a_broken_or_newer_file_stops_every_command_at_its_line() {
    let repo = recorded(&[]);
    let sound = repo.read(FILE);
    for (old, new) in [
        ("version: 1", "version: 2"),
        ("source: cluster", "source: cloud"),
        ("dedicated=gpu:NoSchedule", "dedicated"),
        ("memory: 29Gi", "memory: plenty"),
        ("  kind: node", "  sort: node"),
        ("      effect: NoSchedule", "      effect: Never"),
    ] {
        let line = sound.lines().position(|line| line.contains(old)).unwrap() + 1;
        repo.write(FILE, sound.replacen(old, new, 1));
        for command in ["", "pools", "matrix", "what-if --remove gpu", CHECK] {
            if command != CHECK
                || !new.contains("plenty") && !new.contains("Never") && new != "dedicated"
            {
                assert_says(&repo.pipe(command, &dump()), 2, &format!("{FILE}:{line}:"));
            }
        }
    }
    for damaged in ["", "<<<<<<< HEAD\na: [\n", "version: 1\n"] {
        repo.write(FILE, damaged);
        assert_says(&repo.run(""), 2, "the snapshot is broken");
        repo.pipe(RECORD, &dump()).succeeded();
        assert_eq!(repo.read(FILE), sound);
        // The broken file still names the cluster.
        repo.write(FILE, damaged);
        repo.pipe("snapshot --from -", &dump()).succeeded();
        assert_eq!(repo.read(FILE), sound);
    }
    repo.write(FILE, "version: 2\n");
    assert_says(&repo.pipe(RECORD, &dump()), 2, "Upgrade taintlint");
}

#[test]
fn input_with_no_nodes_leaves_the_old_file() {
    let repo = recorded(&[]);
    let first = repo.read(FILE);
    let cut_off = dump_without(&[]).split_at(2000).0.to_owned();
    for input in ["", "{}", "[1]", &cut_off, &dump_without(&["ip-", "edge"])] {
        assert_eq!(repo.pipe(RECORD, input).code, 2, "{input}");
    }
    assert_eq!(
        repo.pipe("snapshot --from - --cluster ../up", &dump()).code,
        2
    );
    assert_eq!(repo.read(FILE), first);
}

#[test]
fn a_recorded_workload_is_reported_only_if_it_loses_its_place() {
    let repo = recorded(&[]);
    assert!(repo.lint("--pedantic").succeeded().findings().is_empty());
    assert_says(&repo.run(""), 0, "Snapshots add 3 workloads.");
    assert_says(
        &repo.run("what-if --taint gpu new:NoSchedule"),
        1,
        "trainer",
    );
    repo.write("planned.yaml", POOLS.replace("value: gpu", "value: ml"));
    let run = repo.lint("--nodes planned.yaml");
    assert_says(&run, 1, "trainer");
    assert_eq!(run.findings().len(), 1);
}

#[test]
#[ignore = "needs git"]
fn a_change_to_a_declared_pool_is_seen_through_the_record() {
    let repo = committed(&[("cluster.yaml", POOLS)]);
    for format in ["human", "sarif", "gitlab"] {
        let run = repo.run(&format!("--since HEAD --format {format}"));
        assert!(run.code == 0 && !run.stdout.contains("stuck"), "{run:?}");
    }
    let without_gpu = POOLS.split("- name: gpu").next().unwrap();
    for changed in [
        &POOLS.replace("value: gpu", "value: ml"),
        &POOLS.replace("  labels: {pool: gpu}\n", ""),
        &POOLS.replace("g5.xlarge", "t3.nano"),
        without_gpu,
    ] {
        repo.write("cluster.yaml", changed);
        let run = repo.run("--since HEAD");
        assert_says(&run, 1, "trainer");
        assert!(!run.stdout.contains("stuck"), "{run:?}");
        repo.run("").succeeded();
    }
}

#[test]
fn a_recorded_workload_with_a_claim_is_only_assumed_to_fit() {
    const OF_VOLUME: &str = "assumes that the claim gets a volume";
    const OF_DEVICE: &str = "assumes that a node that takes it has a device";
    let claim = "volumes: [{name: data, persistentVolumeClaim: {claimName: private}}]";
    let ephemeral = "volumes: [{name: data, ephemeral: {volumeClaimTemplate: {spec: {}}}}]";
    let device = "resourceClaims: [{name: gpu, resourceClaimName: private}]";
    let set = "apiVersion: apps/v1
kind: StatefulSet
metadata: {name: web}
spec:
  template: {spec: {containers: [{name: app}]}}
  volumeClaimTemplates: [{metadata: {name: private}}]
";
    for (workload, assumed) in [
        (pod("web", claim), Some(OF_VOLUME)),
        (pod("web", ephemeral), Some(OF_VOLUME)),
        (set.to_owned(), Some(OF_VOLUME)),
        (pod("web", device), Some(OF_DEVICE)),
        (pod("web", "volumes: [{name: data, emptyDir: {}}]"), None),
    ] {
        let repo = Repo::new(&[]);
        let objects = format!("{}---\n{workload}", dump());
        repo.pipe(RECORD, &objects).succeeded();
        assert!(!repo.read(FILE).contains("private"));
        let said = repo.run("explain web").succeeded().stdout;
        let phrases = [OF_VOLUME, OF_DEVICE].into_iter();
        let found = phrases.filter(|phrase| said.contains(phrase)).collect_vec();
        assert_eq!(found, Vec::from_iter(assumed), "{said}");
    }
}

#[test]
fn a_controller_with_no_pod_gets_the_requests_of_a_limit_range() {
    let objects = "apiVersion: v1
kind: LimitRange
metadata: {name: defaults, namespace: limited}
spec: {limits: [{type: Container, defaultRequest: {memory: 40Gi}}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: idle, namespace: limited}
spec: {replicas: 0, template: {spec: {containers: [{name: app}]}}}
";
    let with_request = objects.replace("app}", "app, resources: {requests: {memory: 1Gi}}}");
    let elsewhere = objects.replacen("limited", "other", 1);
    for (objects, has_room) in [(objects, false), (&with_request, true), (&elsewhere, true)] {
        let repo = Repo::new(&[]);
        let listed = format!("{}---\n{objects}", dump());
        repo.pipe(RECORD, &listed).succeeded();
        assert_eq!(fits(&repo, "idle") == ["gen"], has_room, "{objects}");
    }
}

#[test]
fn a_workload_that_could_not_be_read_back_is_not_written() {
    let repo = recorded(&[]);
    let first = repo.read(FILE);
    let wrong = pod("web", "tolerations: [{key: a, effect: Never}]");
    let run = repo.pipe(RECORD, &format!("{}---\n{wrong}", dump()));
    assert_says(&run, 2, "effect: Never");
    assert_eq!(repo.read(FILE), first);
}

fn trainer(tolerated: &str) -> String {
    format!(
        "apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {{name: training, namespace: ml}}
spec:
  chart: {{spec: {{chart: trainer, sourceRef: {{kind: HelmRepository, name: charts}}}}}}
  values:
    nodeSelector: {{pool: gpu}}
    tolerations: [{{key: dedicated, value: {tolerated}, effect: NoSchedule}}]
"
    )
}

#[test]
#[ignore = "needs git"]
fn the_repository_speaks_for_a_release_that_it_has_or_had() {
    let repo = committed(&[("cluster.yaml", POOLS), ("trainer.yaml", &trainer("gpu"))]);
    repo.write("cluster.yaml", POOLS.replace("value: gpu", "value: ml"));
    repo.write("trainer.yaml", trainer("ml"));
    repo.run("--since HEAD").succeeded();
    repo.git("checkout -q cluster.yaml");
    repo.git("rm -qf trainer.yaml");
    repo.commit();
    repo.write("cluster.yaml", POOLS.replace("value: gpu", "value: ml"));
    repo.run("--since HEAD").succeeded();
}

#[test]
fn the_record_fills_in_labels_and_classes() {
    let backed_up = pod("web", "nodeSelector: {backup: 'yes'}");
    let by_class = pod("job", "runtimeClassName: nvidia\nnodeSelector: {pool: gpu}");
    let files = [
        ("infra/cluster.yaml", POOLS),
        ("apps/a.yaml", &backed_up),
        ("apps/b.yaml", &by_class),
    ];
    let repo = recorded(&files);
    assert_eq!([fits(&repo, "web"), fits(&repo, "job")], [["gen"], ["gpu"]]);
    // A pool is not gone just because this run leaves its file out.
    for arguments in ["", "apps", "--exclude infra"] {
        assert_says(&repo.run(arguments), 0, "2 proven");
    }
}

#[test]
fn a_match_shows_which_cluster_a_folder_goes_to() {
    let files = [
        ("one/trainer.yaml", &*trainer("gpu")),
        ("one/web.yaml", &pod("web", ON_GPU)),
    ];
    let repo = recorded(&files);
    let untainted =
        dump_without(&["trainer"]).replace("\"dedicated\"", "\"node.kubernetes.io/unreachable\"");
    repo.pipe("snapshot --cluster lab --from -", &untainted)
        .succeeded();
    assert_eq!(repo.lint("").findings(), ["one/web.yaml:7 unschedulable"]);
    fs::remove_file(repo.path("one/trainer.yaml")).unwrap();
    repo.run("").succeeded();
}

#[test]
fn another_checkout_gives_a_file_for_each_cluster() {
    let other = POOLS.replace("name: shop", "name: lab");
    let infra = Repo::new(&[("a/cluster.yaml", POOLS), ("b/cluster.yaml", &other)]);
    let repo = Repo::new(&[("shop/web.yaml", &pod("web", ON_GPU))]);
    let from = format!("snapshot --from {}", infra.root().display());
    assert_says(&repo.run(&from), 0, "Wrote .taintlint/lab.yaml: 2 pools");
    repo.run(&format!("{from} --check")).succeeded();
    assert_eq!(repo.run(&format!("{from} --cluster typo")).code, 2);
    infra.write("a/cluster.yaml", POOLS.replace("value: gpu", "value: ml"));
    assert_says(&repo.run(&format!("{from} --check")), 1, "dedicated=ml");
    drop(infra);
    assert_eq!(repo.lint("").findings(), ["shop/web.yaml:7 unschedulable"]);
}

#[test]
fn a_fit_that_a_checkout_only_assumes_is_not_proven_by_its_snapshot() {
    let machine_set = "apiVersion: machine.openshift.io/v1beta1
kind: MachineSet
metadata: {name: gpu}
spec:
  replicas: SIZE
  template: {spec: {metadata: {labels: {pool: gpu}}}}
";
    let script = "gcloud container node-pools create gpu --cluster shop \
        --node-labels pool=gpu --enable-autoscaling --max-nodes SIZE\n";
    for (file, declaration) in [("machines.yaml", machine_set), ("pools.sh", script)] {
        for (size, is_assumed) in [("0", true), ("2", false)] {
            let infra = Repo::new(&[(file, &declaration.replace("SIZE", size))]);
            let repo = Repo::new(&[("web.yaml", &pod("web", ON_GPU))]);
            let from = format!("snapshot --from {}", infra.root().display());
            repo.run(&from).succeeded();
            assert_eq!(fits(&repo, "web"), ["gpu"]);
            let report = repo.lint("").stdout;
            let assumes = report.contains("unmodelled-setting");
            assert_eq!(assumes, is_assumed, "{file} with {size}: {report}");
        }
    }
}

#[test]
fn a_source_that_lists_only_pools_leaves_the_rest() {
    let repo = recorded(&[]);
    let first = repo.read(FILE);
    let (_, rest) = first.split_once("\nsurroundings:").unwrap();

    let mut list: Value = serde_yaml::from_str(&dump()).unwrap();
    let objects = list["items"].as_array_mut().unwrap();
    objects.retain(|object| text(&object["kind"]).starts_with("Node"));
    assert_says(
        &repo.pipe(RECORD, &list.to_string()),
        0,
        "none of their kind: ",
    );
    assert_eq!(repo.read(FILE), first);

    let infra = Repo::new(&[("cluster.yaml", POOLS)]);
    let from = format!("snapshot --from {}", infra.root().display());
    assert_says(&repo.run(&from), 0, "none of their kind: ");
    assert!(repo.read(FILE).contains("source: repository"));
    assert!(repo.read(FILE).ends_with(rest));
    assert_says(
        &repo.run("what-if --taint gpu new:NoSchedule"),
        1,
        "trainer",
    );

    // A Namespace that no longer sets anything is listed, though it is not recorded. Other kinds stay.
    let with_namespace = |annotations| {
        let mut list = list.clone();
        let metadata = json!({"name": "shop", "annotations": annotations});
        let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata});
        list["items"].as_array_mut().unwrap().push(namespace);
        repo.pipe(RECORD, &list.to_string()).succeeded();
        repo.read(FILE)
    };
    assert!(with_namespace(json!({"openshift.io/node-selector": "pool=old"})).contains("pool=old"));
    let plain = with_namespace(json!({}));
    assert!(!plain.contains("pool=old") && plain.contains("kind: RuntimeClass"));

    // A source that lists workloads shows which are gone.
    repo.pipe(RECORD, &dump_without(&["trainer"])).succeeded();
    assert!(!repo.read(FILE).contains("trainer"));
}

#[test]
#[ignore = "needs git"]
fn another_source_for_a_snapshot_strands_no_recorded_workload() {
    let repo = committed(&[]);
    let infra = Repo::new(&[("cluster.yaml", POOLS)]);
    let from = format!("snapshot --from {}", infra.root().display());
    repo.run(&from).succeeded();
    assert!(repo.lint("--since HEAD").succeeded().findings().is_empty());

    repo.commit();
    infra.write("cluster.yaml", POOLS.replace("value: gpu", "value: ml"));
    repo.run(&from).succeeded();
    assert_says(&repo.run("--since HEAD"), 1, "trainer");
}

#[test]
fn a_name_that_misses_the_declared_cluster_is_pointed_out() {
    let repo = Repo::new(&[("cluster.yaml", POOLS)]);
    let run = repo.pipe("snapshot --from - --cluster production", &dump());
    assert_says(&run, 0, "pass `--cluster shop`");
}

/// Answers from files: `KIND.json`, or `KIND.next.json` for a second page. `KIND.error` is an error.
const KUBECTL: &str = r#"#!/bin/sh
echo "$*" >> calls
for last; do :; done
[ "$last" = current-context ] && { echo arn:aws:eks:eu-west-1:1:cluster/shop; exit; }
kind=${last%%\?*}; kind=${kind##*/}
case $last in *continue=a%2Bb) kind=$kind.next;; esac
[ -e "$kind.error" ] && { cat "$kind.error" >&2; exit 1; }
cat "$kind.json" 2>/dev/null || echo '{"kind": "List", "items": []}'
"#;

#[cfg(unix)]
#[test]
#[ignore = "needs sh"]
fn kubectl_is_asked_only_for_what_the_cluster_role_allows() {
    use std::os::unix::fs::PermissionsExt;
    let page = |name: &str, token: &str| {
        format!(
            r#"{{"kind": "NodeList", "apiVersion": "v1", "metadata": {{"continue": "{token}"}}, "items": [{{"metadata": {{"name": "{name}"}}}}]}}"#
        )
    };
    let repo = Repo::new(&[
        ("bin/kubectl", KUBECTL),
        ("nodes.json", &page("first", "a+b")),
        ("nodes.next.json", &page("second", "")),
        (
            "pods.error",
            "Error from server (Forbidden): pods is forbidden",
        ),
        (
            "nodepools.error",
            "Error from server (NotFound): no such resource",
        ),
        (".taintlint.yaml", "exclude: ['*.json']"),
    ]);
    fs::set_permissions(repo.path("bin/kubectl"), fs::Permissions::from_mode(0o755)).unwrap();
    let path = format!("{}:/usr/bin:/bin", repo.path("bin").display());
    let mut command = repo.command(BINARY);
    command.arg("snapshot").env("PATH", &path);
    let run = Run::of(&mut command);
    assert_says(&run, 0, "may not list them: pods.");
    assert_says(&run, 0, "no such kind: nodepools.");
    assert_says(&run, 0, "shop.yaml: 0 pools, 2 nodes in no pool");

    let page = fs::read_to_string(format!("{PROJECT}/docs/snapshots.md")).unwrap();
    let role: Value =
        serde_yaml::from_str(page.split("```").nth(3).unwrap().trim_start_matches("yaml")).unwrap();
    let rules = items(&role["rules"]).iter();
    let allowed = rules.flat_map(|rule| items(&rule["resources"])).map(text);
    let calls = repo.read("calls");
    let lists = calls
        .lines()
        .filter_map(|call| call.strip_prefix("get --raw /api"));
    let asked = lists.filter_map(|path| path.split('?').next()?.rsplit('/').next());
    assert_eq!(
        asked.sorted().dedup().collect_vec(),
        allowed.sorted().collect_vec()
    );

    // NodePools that may not be listed leave the cluster open, if it has Karpenter. They are not missing.
    let complete = repo.read(FILE);
    repo.pipe(RECORD, &dump()).succeeded();
    repo.write("nodepools.error", "Error from server (Forbidden)");
    let mut check = repo.command(BINARY);
    check.args(["snapshot", "--check"]).env("PATH", &path);
    let run = Run::of(&mut check);
    assert!(run.code == 1 && !run.stdout.contains("batch"), "{run:?}");
    fs::remove_file(repo.path(FILE)).unwrap();
    assert_says(&Run::of(&mut command), 0, "list them: nodepools, pods.");
    assert!(repo.read(FILE).contains("open:\n- karpenter-pools\n"));
    repo.write("karpenter.sh.error", "Error from server (NotFound)");
    assert_says(&Run::of(&mut command), 0, "no such kind: nodepools.");
    assert_eq!(repo.read(FILE), complete);

    // `trainer` is gone only if its Deployment or its pods could have been seen.
    repo.pipe(RECORD, &dump()).succeeded();
    repo.write("deployments.error", "Error from server (Forbidden)");
    assert_says(&Run::of(&mut command), 0, "Deployment (1)");
    assert!(repo.read(FILE).contains("name: trainer"));
    fs::remove_file(repo.path("deployments.error")).unwrap();
    Run::of(&mut command).succeeded();
    assert!(!repo.read(FILE).contains("name: trainer"));

    let first = repo.read(FILE);
    for (file, said) in [
        ("jobs.error", "connection refused"),
        ("nodes.next.error", "Error from server (Forbidden)"),
    ] {
        repo.write(file, said);
        assert_says(&Run::of(&mut command), 2, said);
        assert_eq!(repo.read(FILE), first);
    }
}
