//! Agreement with verdicts recorded from a real Kubernetes control plane.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::repo::{fixture, items, run_in, text};

fn recorded(name: &str) -> Value {
    serde_json::from_slice(&std::fs::read(fixture("oracle").join(name)).unwrap()).unwrap()
}

fn agrees(expected: &Value, row: &Value) -> bool {
    match (expected.get("rejected"), row["valid"] == true) {
        (Some(_), valid) => !valid,
        // A DaemonSet with no eligible node makes no pod, so admission never gets to refuse it.
        (None, false) => *expected == json!({"fits": []}),
        (None, true) => {
            items(&row["unknown"]).is_empty()
                && items(&row["fits"]).iter().map(text).sorted().eq(items(&expected["fits"]).iter().map(text))
        }
    }
}

#[test]
fn the_matrix_agrees_with_the_scheduler() {
    let mut compared = 0;
    for seed in [1, 2, 3, 4, 101, 102] {
        let matrix = run_in(&fixture("oracle"), &format!("matrix --format json random-{seed}.yaml")).json();
        let expected = recorded(&format!("random-{seed}.expected.json"));
        for row in items(&matrix["workloads"]) {
            let name = ["kind", "namespace", "name"].map(|field| text(&row[field])).join("/");
            let verdict = &expected["workloads"][&name];
            assert!(agrees(verdict, row), "random-{seed} {name}: Kubernetes says {verdict}, and we say {row}");
            compared += 1;
        }
    }
    assert_eq!(compared, 1500);
}

#[test]
fn eviction_times_agree_with_the_taint_controller() {
    let report =
        run_in(&fixture("oracle"), "what-if --format json --taint node drain=now:NoExecute eviction.yaml").json();
    let ours = |name: &str| {
        items(&report["workloads"])
            .iter()
            .find(|row| row["name"] == name)
            .map_or(&Value::Null, |row| &row["evicted_after"])
    };
    let recorded = recorded("eviction.expected.json");
    assert_eq!(recorded["evicted_after"].as_object().unwrap().len(), 8);
    for (name, seconds) in recorded["evicted_after"].as_object().unwrap() {
        assert_eq!(ours(name), seconds, "{name}");
    }
}

#[test]
fn the_replica_cap_agrees_with_the_scheduler() {
    let report = run_in(&fixture("oracle"), "--format json replicas.yaml").json();
    let recorded = recorded("replicas.expected.json");
    assert_eq!(recorded["bound"].as_object().unwrap().len(), 6);
    for (name, bound) in recorded["bound"].as_object().unwrap() {
        let finding = items(&report["findings"])
            .iter()
            .find(|finding| finding["object"]["name"] == *name && finding["rule"] == "unschedulable-replicas");
        let cap = finding
            .and_then(|finding| text(&finding["message"]).split("only ").nth(1)?.split(' ').next()?.parse().ok());
        assert_eq!(json!(cap.unwrap_or(4)), *bound, "{name}");
    }
}
