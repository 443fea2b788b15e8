//! Which changes `--since` fails: the tables of `docs/pull-requests.md`.

use itertools::Itertools;

use crate::recording::assert_says;
use crate::repo::{Repo, items, pod, text};

pub const TAINT: &str = "{key: dedicated, effect: NoSchedule}";
pub const ON_GPU: &str = "nodeSelector: {pool: gpu}";
const ON_SPOT: &str = "nodeSelector: {karpenter.sh/capacity-type: spot}";
const TOLERANT: &str = "tolerations: [{key: dedicated, operator: Exists}]";
const NOTHING: [&str; 0] = [];

/// A complete cluster, with a plain pool and one for GPUs.
pub fn eks(taints: &str) -> String {
    format!(
        "apiVersion: eksctl.io/v1alpha5\nkind: ClusterConfig\nmetadata: {{name: c, region: eu-west-1}}\n\
         managedNodeGroups:\n- name: general\n- name: gpu\n  labels: {{pool: gpu}}\n  taints: [{taints}]\n"
    )
}

/// The only declared pool of an open cluster.
fn karpenter(taints: &str) -> String {
    format!(
        "apiVersion: karpenter.sh/v1\nkind: NodePool\nmetadata: {{name: burst}}\nspec:\n  template:\n    \
         metadata: {{labels: {{team: batch}}}}\n    spec:\n      taints: [{taints}]\n      \
         requirements: [{{key: karpenter.sh/capacity-type, operator: In, values: [spot]}}]\n"
    )
}

/// A release of a remote chart, whose pods are known only by its values.
pub fn release(name: &str, values: &str) -> String {
    format!(
        "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {{name: {name}}}\nspec:\n  \
         chart: {{spec: {{chart: wiki, sourceRef: {{kind: HelmRepository, name: charts}}}}}}\n  values: {{{values}}}\n"
    )
}

fn with_secret(release: &str) -> String {
    format!("{release}  valuesFrom: [{{kind: Secret, name: wiki}}]\n")
}

/// A controller whose pods each need a node of their own.
pub fn controller(kind: &str, spec: &str, pod_spec: &str) -> String {
    format!(
        "apiVersion: apps/v1\nkind: {kind}\nmetadata: {{name: app}}\n\
         spec: {{{spec}template: {{spec: {{containers: [{{name: a, image: a, ports: [{{containerPort: 80, hostPort: 80}}]}}], {pod_spec}}}}}}}\n"
    )
}

/// Commits `base`, and writes `change` over it.
pub fn changed(base: &[(&str, &str)], change: &[(&str, &str)]) -> Repo {
    let repo = Repo::committed(base);
    for (name, content) in change {
        repo.write(name, content);
    }
    repo
}

/// Each new finding as `severity rule`, after checking that the exit code agrees.
fn news(repo: &Repo) -> Vec<String> {
    let run = repo.lint("--since HEAD");
    let mut news = Vec::new();
    for finding in items(&run.json()["findings"]) {
        let (severity, rule) = (text(&finding["severity"]), text(&finding["rule"]));
        news.push(format!("{severity} {rule}"));
    }
    let has_error = news.iter().any(|finding| finding.starts_with("error"));
    assert_eq!(run.code, i32::from(has_error), "{run:?}");
    news
}

/// The new findings when one of a cluster and a workload, or both, go from their first text to their second.
fn news_of(cluster: [&str; 2], app: [&str; 2]) -> Vec<String> {
    news(&changed(
        &[("cluster.yaml", cluster[0]), ("app.yaml", app[0])],
        &[("cluster.yaml", cluster[1]), ("app.yaml", app[1])],
    ))
}

#[test]
#[ignore = "needs git"]
fn a_workload_that_fitted_on_an_assumption_fails_the_change_that_strands_it() {
    let repo = changed(
        &[
            ("cluster.yaml", &eks("")),
            ("wiki.yaml", &release("wiki", ON_GPU)),
        ],
        &[("cluster.yaml", &eks(TAINT))],
    );
    assert_eq!(news(&repo), ["error unschedulable"]);
    let report = repo.lint("--since HEAD").json();
    assert_eq!(
        report["findings"][0]["assumptions"][0]["code"],
        "chart-values"
    );
    assert_eq!(repo.lint("").code, 0);
}

#[test]
#[ignore = "needs git"]
fn a_renamed_label_key_fails_in_a_complete_cluster_and_an_open_one() {
    for (cluster, label) in [(eks(""), "pool: gpu"), (karpenter(""), "team: batch")] {
        let app = pod("app", &format!("nodeSelector: {{{label}}}"));
        let renamed = cluster.replace(label, &format!("work{label}"));
        assert_eq!(
            news_of([&cluster, &renamed], [&app, &app]),
            ["error unmatched-selector"],
            "{label}"
        );
    }
}

#[test]
#[ignore = "needs git"]
fn a_new_workload_fails_only_where_the_base_has_tested_the_reading() {
    let (cluster, stranded) = (eks(TAINT), release("new", ON_GPU));
    for (old, level) in [
        (release("old", ""), "error"),
        (pod("old", ""), "error"),
        (String::new(), "warning"),
        (release("old", ON_GPU), "warning"),
    ] {
        let repo = changed(
            &[("cluster.yaml", &cluster), ("old.yaml", &old)],
            &[("new.yaml", &stranded)],
        );
        assert_eq!(news(&repo), [format!("{level} unschedulable")], "{old}");
    }
}

#[test]
#[ignore = "needs git"]
fn values_under_a_key_that_no_release_has_used_only_warn() {
    let old = release("old", &format!("server: {{{ON_GPU}, {TOLERANT}}}"));
    for (key, level) in [("server", "error"), ("exporter", "warning")] {
        let new = release("new", &format!("{key}: {{{ON_GPU}}}"));
        let repo = changed(
            &[("cluster.yaml", &eks(TAINT)), ("old.yaml", &old)],
            &[("new.yaml", &new)],
        );
        assert_eq!(news(&repo), [format!("{level} unschedulable")], "{key}");
    }
}

#[test]
#[ignore = "needs git"]
fn more_pending_replicas_fail_and_fewer_are_not_new() {
    let cluster = format!("{}  maxSize: 3\n", eks(""));
    for (from, to, expected) in [
        (3, 4, vec!["error unschedulable-replicas"]),
        (4, 6, vec!["error unschedulable-replicas"]),
        (6, 4, vec![]),
        // Three replicas fit, but stall a rollout, which is another rule's finding.
        (4, 3, vec![]),
    ] {
        let before = controller("Deployment", &format!("replicas: {from}, "), ON_GPU);
        let after = controller("Deployment", &format!("replicas: {to}, "), ON_GPU);
        assert_eq!(
            news_of([&cluster, &cluster], [&before, &after]),
            expected,
            "{from} to {to}"
        );
    }
}

#[test]
#[ignore = "needs git"]
fn an_open_cluster_fails_a_changed_pool_or_one_that_is_still_selected() {
    let (plain, tainted) = (karpenter(""), karpenter(TAINT));
    let anywhere = pod("app", "");
    for pools in [tainted.as_str(), ""] {
        assert_eq!(
            news_of([&plain, pools], [&anywhere, &anywhere]),
            ["error lost-placement"]
        );
    }
    let tolerant = pod("app", &format!("{ON_SPOT}\n{TOLERANT}"));
    assert_eq!(
        news_of([&tainted, &tainted], [&tolerant, &pod("app", ON_SPOT)]),
        ["error lost-placement"]
    );
}

#[test]
#[ignore = "needs git"]
fn a_workload_that_leaves_the_declared_pools_is_named_and_passes() {
    let pool = karpenter(TAINT);
    let before = pod("app", &format!("{ON_SPOT}\n{TOLERANT}"));
    for spec in [
        "",
        "nodeSelector: {kubernetes.io/os: linux}",
        "nodeSelector: {eks.amazonaws.com/capacityType: ON_DEMAND}",
        "nodeSelector: {team: platform}",
    ] {
        let repo = changed(
            &[("pool.yaml", &pool), ("app.yaml", &before)],
            &[("app.yaml", &pod("app", spec))],
        );
        assert_eq!(news(&repo), NOTHING, "{spec}");
        let report = repo.run("--since HEAD").stdout;
        assert!(
            report.contains("1 no longer checked") && report.contains("Pod `app`"),
            "{spec}: {report}"
        );
        assert_eq!(
            repo.lint("--since HEAD").json()["undecided"][0]["new"],
            true
        );
    }
}

#[test]
#[ignore = "needs git"]
fn a_pool_that_goes_with_the_selectors_for_it_passes() {
    let other = karpenter(TAINT).replace("burst", "other");
    let both = format!("{}---\n{other}", karpenter(""));
    assert_eq!(
        news_of([&both, &other], [&pod("app", ON_SPOT), &pod("app", "")]),
        NOTHING
    );
}

#[test]
#[ignore = "needs git"]
fn a_typo_in_an_open_cluster_is_not_taken_for_a_move() {
    let (pool, before) = (karpenter(""), pod("app", ON_SPOT));
    for (selector, expected) in [
        ("team: bacth", "warning"),
        ("karpenter.sh/capacity-type: SPOT", "error"),
        ("karpenter.sh/capacity-type: ON_DEMAND", "error"),
    ] {
        let after = pod("app", &format!("nodeSelector: {{{selector}}}"));
        let news = news_of([&pool, &pool], [&before, &after]);
        assert!(
            news.len() == 1 && news[0].starts_with(expected),
            "{selector}: {news:?}"
        );
    }
}

#[test]
#[ignore = "needs git"]
fn a_misspelt_value_fails_only_where_it_leaves_no_node() {
    let typo = "{matchExpressions: [{key: kubernetes.io/arch, operator: In, values: [x86_64]}]}";
    let other = "{matchExpressions: [{key: pool, operator: Exists}]}";
    let required = "requiredDuringSchedulingIgnoredDuringExecution";
    let preferred = "preferredDuringSchedulingIgnoredDuringExecution";
    for (affinity, level) in [
        (
            format!("{required}: {{nodeSelectorTerms: [{typo}]}}"),
            "error",
        ),
        (
            format!("{required}: {{nodeSelectorTerms: [{typo}, {other}]}}"),
            "warning",
        ),
        (
            format!("{preferred}: [{{weight: 1, preference: {typo}}}]"),
            "warning",
        ),
    ] {
        let app = pod(
            "app",
            &format!("affinity: {{nodeAffinity: {{{affinity}}}}}"),
        );
        assert_eq!(
            news_of(["", ""], [&pod("app", ""), &app]),
            [format!("{level} misspelt-value")],
            "{affinity}"
        );
    }
}

#[test]
#[ignore = "needs git"]
fn unread_values_excuse_a_taint_only_if_they_are_as_new_as_it() {
    let plain = release("wiki", ON_GPU);
    let hidden = with_secret(&plain);
    let (before, after) = (eks(""), eks(TAINT));
    assert_eq!(
        news_of([&before, &after], [&hidden, &hidden]),
        ["error lost-placement"]
    );
    assert_eq!(news_of([&before, &after], [&plain, &hidden]), NOTHING);

    // The taint was there all along, and it is the release that moves to it.
    let elsewhere = with_secret(&release("wiki", ""));
    assert_eq!(news_of([&after, &after], [&elsewhere, &hidden]), NOTHING);
}

#[test]
#[ignore = "needs git"]
fn a_secret_that_changes_with_a_taint_may_hold_the_toleration() {
    let secret =
        "apiVersion: v1\nkind: Secret\nmetadata: {name: wiki}\nstringData: {values.yaml: OLD}\n";
    let sealed = "apiVersion: bitnami.com/v1alpha1\nkind: SealedSecret\nmetadata: {name: wiki}\n\
                  spec: {encryptedData: {values.yaml: OLD}}\n";
    let flux = with_secret(&release("wiki", ON_GPU));
    let generator =
        "resources: [app.yaml]\nsecretGenerator: [{name: wiki, files: [values.yaml=values.enc]}]\n";
    let k3s = format!(
        "apiVersion: helm.cattle.io/v1\nkind: HelmChart\nmetadata: {{name: wiki}}\n\
         spec: {{chart: wiki, values: {{{ON_GPU}}}, valuesSecrets: [{{name: wiki}}]}}\n"
    );
    let argo = format!(
        "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: wiki}}\nspec:\n  source:\n    \
         chart: wiki\n    repoURL: https://example.com\n    \
         helm: {{valuesObject: {{{ON_GPU}}}, valueFiles: ['secrets://$values/private/wiki.yaml']}}\n"
    );
    let substituting = "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: apps}\n\
                        spec: {path: ./apps, postBuild: {substituteFrom: [{kind: Secret, name: wiki}]}}\n";
    let with_key = |key| {
        release(
            "wiki",
            &format!("{ON_GPU}, tolerations: [{{key: '{key}', operator: Exists}}]"),
        )
    };
    let (variable, encrypted) = (with_key("${KEY}"), with_key("ENC[AES256_GCM,data:OLD]"));

    // In each, the last file has the values.
    for files in [
        &[("app.yaml", &*flux), ("secret.yaml", secret)][..],
        &[("app.yaml", &flux), ("secret.yaml", sealed)],
        &[
            ("app.yaml", &flux),
            ("kustomization.yaml", generator),
            ("values.enc", "OLD\n"),
        ],
        &[("app.yaml", &k3s), ("secret.yaml", secret)],
        &[
            ("app.yaml", &argo),
            ("private/wiki.yaml", "password: OLD\n"),
        ],
        &[
            ("apps/app.yaml", &variable),
            ("sync.yaml", substituting),
            ("secret.yaml", &secret.replace("values.yaml", "KEY")),
        ],
        &[("app.yaml", &encrypted)],
    ] {
        let (cluster, unrelated) = (eks(""), secret.replace("wiki", "other"));
        let base = [
            files,
            &[("cluster.yaml", &cluster), ("other.yaml", &unrelated)],
        ]
        .concat();
        let repo = changed(&base, &[("cluster.yaml", &eks(TAINT))]);
        repo.write("other.yaml", unrelated.replace("OLD", "NEW"));
        assert_eq!(news(&repo), ["error lost-placement"], "{files:?}");

        let (name, values) = files.last().unwrap();
        repo.write(name, values.replace("OLD", "NEW"));
        assert_eq!(news(&repo), NOTHING, "{files:?}");
        assert_says(&repo.run("--since HEAD"), 0, "1 no longer checked");
    }
}

#[test]
#[ignore = "needs git"]
fn a_workload_that_is_pinned_to_one_of_its_possible_clusters_passes() {
    let lab = eks("")
        .replace("name: c,", "name: lab,")
        .replace("pool: gpu", "pool: cpu");
    let repo = changed(
        &[
            ("a/cluster.yaml", &eks("")),
            ("b/cluster.yaml", &lab),
            ("app.yaml", &pod("app", "")),
        ],
        &[("app.yaml", &pod("app", ON_GPU))],
    );
    assert_eq!(news(&repo), NOTHING);
}

#[test]
#[ignore = "needs git"]
fn a_removed_cluster_or_a_newly_declared_one_only_warns() {
    let (app, wiki) = (pod("app", ""), release("wiki", ON_GPU));
    assert_eq!(
        news_of([&eks(""), ""], [&app, &app]),
        ["warning lost-placement"]
    );
    assert_eq!(
        news_of(["", &eks(TAINT)], [&wiki, &wiki]),
        ["warning unschedulable"]
    );
}

#[test]
#[ignore = "needs git"]
fn a_renamed_cluster_keeps_its_history() {
    let wiki = release("wiki", ON_GPU);
    let renamed = eks(TAINT).replace("name: c,", "name: shop,");
    assert_eq!(
        news_of([&eks(""), &renamed], [&wiki, &wiki]),
        ["error unschedulable"]
    );
    assert_eq!(news_of([&eks(TAINT), &renamed], [&wiki, &wiki]), NOTHING);
}

#[test]
#[ignore = "needs git"]
fn a_fit_does_not_show_that_a_manifest_or_a_cluster_is_in_use() {
    let plain = pod("app", "");
    let knative = "apiVersion: serving.knative.dev/v1\nkind: Service\nmetadata: {name: app}\n\
                   spec: {template: {spec: {containers: [{image: a}]}}}\n";
    let all_tainted = eks(TAINT).replace("- name: general\n", "");
    for (cluster_path, app_path, app) in [
        ("cluster.yaml", "archive/app.yaml", &*plain),
        ("examples/cluster.yaml", "apps/app.yaml", &plain),
        ("cluster.yaml", "app.yaml", knative),
    ] {
        let repo = changed(
            &[(cluster_path, &eks("")), (app_path, app)],
            &[(cluster_path, &all_tainted)],
        );
        assert_eq!(news(&repo), ["warning lost-placement"], "{app_path}");
    }
}

#[test]
#[ignore = "needs git"]
fn a_daemonset_may_lose_its_pool_but_not_the_label_of_one_that_stays() {
    let (cluster, agent) = (eks(""), controller("DaemonSet", "", ON_GPU));
    let without_pool = cluster.split("- name: gpu").next().unwrap();
    let repo = changed(
        &[("cluster.yaml", &cluster), ("agent.yaml", &agent)],
        &[("cluster.yaml", without_pool)],
    );
    assert_eq!(news(&repo), ["warning unmatched-selector"]);
    assert!(!repo.run("--since HEAD").stdout.contains("Pending"));

    repo.write("cluster.yaml", cluster.replace("pool: gpu", "team: gpu"));
    assert_eq!(news(&repo), ["error unmatched-selector"]);
}

#[test]
#[ignore = "needs git"]
fn an_improvement_is_not_new_under_another_rule() {
    let cluster = eks(TAINT);
    let (misspelt, spelt) = (pod("app", "nodeSelector: {pol: gpu}"), pod("app", ON_GPU));
    assert_eq!(news_of([&cluster, &cluster], [&misspelt, &spelt]), NOTHING);

    let all_tainted = cluster.replace(
        "general\n",
        "general\n  taints: [{key: other, effect: NoSchedule}]\n",
    );
    let (nowhere, on_one_pool) = (
        controller("DaemonSet", "", ""),
        controller("DaemonSet", "", TOLERANT),
    );
    assert_eq!(
        news_of([&all_tainted, &all_tainted], [&nowhere, &on_one_pool]),
        NOTHING
    );

    // A pool that it did run on is another matter.
    assert_eq!(
        news_of([&eks(""), &cluster], [&nowhere, &nowhere]),
        ["warning daemonset-gap"]
    );
}

/// Releases that the tainted pool refuses.
pub fn stranded_releases(count: usize) -> String {
    let names = (0..count).map(|number| format!("r{number}"));
    names.map(|name| release(&name, ON_GPU)).join("---\n")
}

#[test]
#[ignore = "needs git"]
fn an_assumption_that_strands_most_of_the_base_fails_nothing() {
    let (before, after) = (release("wiki", ""), release("wiki", ON_GPU));
    for (stranded, level) in [(8, "error"), (9, "warning")] {
        let repo = changed(
            &[
                ("cluster.yaml", &eks(TAINT)),
                ("old.yaml", &stranded_releases(stranded)),
                ("wiki.yaml", &before),
            ],
            &[("wiki.yaml", &after)],
        );
        assert_eq!(
            news(&repo),
            [format!("{level} unschedulable")],
            "{stranded}"
        );
    }
}

#[test]
#[ignore = "needs git"]
fn a_change_that_itself_strands_most_workloads_fails() {
    let repo = changed(
        &[
            ("cluster.yaml", &eks("")),
            ("apps.yaml", &stranded_releases(12)),
        ],
        &[("cluster.yaml", &eks(TAINT))],
    );
    assert_eq!(news(&repo), ["error unschedulable"; 12]);
}

#[test]
#[ignore = "needs git"]
fn each_line_that_the_report_offers_lets_the_change_pass() {
    let app = pod("app", "");
    let repo = changed(
        &[("pool.yaml", &karpenter("")), ("app.yaml", &app)],
        &[("pool.yaml", &karpenter(TAINT))],
    );
    let report = repo.lint("--since HEAD").json();
    let help = text(&report["findings"][0]["help"]);
    let comment = help.split('`').find(|part| part.starts_with('#')).unwrap();
    repo.write("app.yaml", format!("{comment}\n{app}"));
    assert_eq!(news(&repo), NOTHING);

    repo.write("app.yaml", app);
    repo.write(".taintlint.yaml", help.lines().last().unwrap());
    assert_eq!(news(&repo), ["warning lost-placement"]);
}

#[test]
#[ignore = "needs git"]
fn an_upgrade_plan_may_stop_selecting_nodes() {
    let plan = "apiVersion: upgrade.cattle.io/v1\nkind: Plan\nmetadata: {name: agents}\n\
                spec: {nodeSelector: {matchLabels: {pool: gpu}}}\n";
    let unlabelled = eks("").replace("pool: gpu", "");
    assert_eq!(news_of([&eks(""), &unlabelled], [plan, plan]), NOTHING);
    assert_eq!(
        news_of([&eks(""), &eks(TAINT)], [plan, plan]),
        ["error unschedulable"]
    );
}

#[test]
#[ignore = "needs git"]
fn the_only_cluster_that_took_a_workload_answers_for_it() {
    let (batch, other) = (karpenter(""), karpenter("").replace("batch", "web"));
    let app = pod("app", "nodeSelector: {team: batch}");
    for (own, rival) in [("a", "b"), ("b", "a")] {
        let own = format!("clusters/{own}/pool.yaml");
        let repo = changed(
            &[
                (&own, &batch),
                (&format!("clusters/{rival}/pool.yaml"), &other),
                ("app.yaml", &app),
            ],
            &[(&own, &other)],
        );
        assert_eq!(repo.lint("--since HEAD").code, 1, "{own}");
    }
}

#[test]
#[ignore = "needs git"]
fn the_keys_of_a_well_known_chart_need_no_precedent() {
    let application = format!(
        "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: certs}}\nspec:\n  source:\n    \
         repoURL: https://charts.jetstack.io\n    chart: cert-manager\n    targetRevision: v1.16.0\n    \
         helm: {{valuesObject: {{webhook: {{{ON_GPU}}}}}}}\n"
    );
    let repo = changed(
        &[("cluster.yaml", &eks(TAINT)), ("old.yaml", &pod("old", ""))],
        &[("certs.yaml", &application)],
    );
    assert_eq!(news(&repo), ["error unschedulable"]);
}

#[test]
#[ignore = "needs git"]
fn a_node_stays_when_the_command_that_tainted_it_goes() {
    let repo = changed(
        &[
            (
                "taint.sh",
                "kubectl taint nodes db-1 dedicated:NoSchedule\n",
            ),
            ("app.yaml", &pod("db", TOLERANT)),
        ],
        &[("taint.sh", "")],
    );
    assert_eq!(news(&repo), NOTHING);
}
