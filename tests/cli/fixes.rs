//! `--fix`, `--diff` and `--unsafe-fixes`.

use insta::assert_snapshot;

use crate::case_file::Case;
use crate::repo::{ON_GPU, Repo, TYPO, fixture, pod, run_in, tainted_cluster};

#[test]
fn safe_fixes_change_only_their_own_bytes() {
    let spec = |field, operator, effect, value| {
        let text = pod(
            "a",
            &format!(
                "{field}:  # keep é\n  - {{key: a, operator: '{operator}', effect: \"{effect}\"}}\n  - key: b\n    value: {value} # too"
            ),
        );
        format!("\u{feff}{}", text.replace('\n', "\r\n").trim_end())
    };
    let repo = Repo::new(&[("a.yaml", &spec("talerations", "Exist", "NO_SCHEDULE", "true"))]);
    assert_eq!(repo.lint("--fix").succeeded().json()["summary"]["fixed"], 4);
    assert_eq!(repo.read("a.yaml"), spec("tolerations", "Exists", "NoSchedule", "\"true\""));
}

#[test]
fn each_source_is_mended_in_its_own_spelling() {
    let files = |terraform, shell| {
        let group = format!(
            "resource \"aws_eks_node_group\" \"a\" {{\n  taint {{\n    key = \"a\"\n    effect = \"{terraform}\"\n  }}\n}}\n"
        );
        (group, format!("EFFECT={shell}\nkubectl taint node a \"b=c:$EFFECT\" d:{shell}\n"))
    };
    let (group, script) = files("NoSchedule", "NoExcute");
    let repo = Repo::new(&[("main.tf", &group), ("a.sh", &script)]);
    repo.run("--fix").succeeded();
    assert_eq!((repo.read("main.tf"), repo.read("a.sh")), files("NO_SCHEDULE", "NoExecute"));
}

#[test]
fn a_toleration_is_added_only_as_an_unsafe_fix() {
    for own in [
        "",
        "\ntolerations: []",
        "\ntolerations:\n- key: a\n  operator: Exists",
        "\ntolerations: [{key: a, operator: Exists}]",
    ] {
        let original = pod("a", &format!("{ON_GPU}{own}"));
        let repo = Repo::new(&[("nodes.yaml", &tainted_cluster()), ("a.yaml", &original)]);
        assert_eq!((repo.run("--fix").code, repo.read("a.yaml")), (1, original));
        repo.run("--fix --unsafe-fixes").succeeded();
    }
}

#[test]
fn a_diff_changes_nothing() {
    let run = run_in(&fixture("demo"), "--diff --unsafe-fixes");
    assert_snapshot!(run.stdout);
    assert_eq!(run.stdout, run_in(&fixture("demo"), "--diff --unsafe-fixes").stdout);
}

#[test]
fn on_every_case_fixes_break_nothing_and_a_second_run_changes_nothing() {
    let mut fixed = 0;
    for case in Case::all() {
        let repo = Repo::new(&[]);
        case.unpack(repo.root());
        let first = repo.lint("--helm never --fix --unsafe-fixes");
        assert!(first.code < 2, "{}: {}", case.path.display(), first.stderr);
        fixed += first.json()["summary"]["fixed"].as_u64().unwrap();
        assert_eq!(repo.run("--helm never --diff --unsafe-fixes").stdout, "", "{}", case.path.display());
    }
    assert!(fixed > 50, "{fixed}");
}

#[test]
fn a_file_with_bytes_that_are_not_text_is_left_alone() {
    let (repo, original) = (Repo::new(&[]), [b"# caf\xe9\n", pod("a", TYPO).as_bytes()].concat());
    repo.write("a.yaml", &original);
    assert_eq!((repo.run("--fix").code, std::fs::read(repo.path("a.yaml")).unwrap()), (2, original));
}

#[cfg(unix)]
mod on_unix {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;
    use crate::repo::{BINARY, Run};

    #[test]
    fn the_mode_stays_and_so_does_a_link() {
        let repo = Repo::new(&[("real.txt", &pod("a", TYPO))]);
        std::fs::set_permissions(repo.path("real.txt"), PermissionsExt::from_mode(0o751)).unwrap();
        symlink("real.txt", repo.path("a.yaml")).unwrap();
        repo.run("--fix").succeeded();
        assert!(repo.path("a.yaml").is_symlink() && repo.read("real.txt").contains("NoSchedule"));
        assert_eq!(repo.path("real.txt").metadata().unwrap().permissions().mode() & 0o777, 0o751);
    }

    #[test]
    fn a_failed_write_leaves_the_file_whole() {
        let original = pod("a", TYPO) + &"# padding\n".repeat(1000);
        let repo = Repo::new(&[("a.yaml", &original)]);
        let run = Run::of(repo.command("sh").args(["-c", "trap '' XFSZ; ulimit -f 1; exec \"$0\" --fix", BINARY]));
        assert!(run.code == 2 && run.stderr.contains("a.yaml: File too large"), "{run:?}");
        assert_eq!((repo.read("a.yaml"), repo.root().read_dir().unwrap().count()), (original, 1));
    }
}
