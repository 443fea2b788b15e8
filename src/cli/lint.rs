//! `taintlint [PATH…]`.

use std::fs::File;
use std::io::{self, BufWriter, Write};

use itertools::Itertools;

use super::args::{FailOn, Lint};
use super::settings::{Settings, coverage};
use super::{Failure, Outcome, config};
use crate::analysis::{self, Analysis, Request, since};
use crate::discover::git::{self, NoBase, Revision};
use crate::fix::{self, Mended};
use crate::model::{Finding, Severity, paths};
use crate::report::{Report, Terminal, visible};

/// One fix can uncover the next, as when a misspelt `tolerations` hid a misspelt effect.
const MOST_PASSES: usize = 10;

struct Pass {
    analysis: Analysis,
    findings: Vec<Finding>,
    ignored: usize,
    existing: usize,
}

pub fn run(arguments: &Lint, out: &mut dyn Write) -> Outcome {
    if arguments.unsafe_fixes && !arguments.fix && !arguments.diff {
        return Err("`--unsafe-fixes` needs `--fix` or `--diff`".to_owned().into());
    }
    let mut settings = Settings::new(&arguments.input)?;
    settings.request.config.selection.pedantic = arguments.pedantic;
    let earlier = arguments.since.as_deref().map(|reference| findings_at_base(&settings, reference)).transpose()?;
    let mut pass = check(&settings, earlier.as_deref())?;
    if arguments.diff {
        return diff(&pass, arguments, settings.terminal, out);
    }
    let (mut fixed, mut unwritten) = (0, Vec::new());
    for _ in 0..if arguments.fix { MOST_PASSES } else { 0 } {
        let written = write_fixes(&fix::plan(&pass.findings, arguments.unsafe_fixes), &mut unwritten);
        if written == 0 {
            break;
        }
        fixed += written;
        pass = check(&settings, earlier.as_deref())?;
    }

    let report = Report {
        findings: &pass.findings,
        coverage: coverage(&pass.analysis),
        ignored: pass.ignored,
        existing: pass.existing,
        fixed,
    };
    report.write(arguments.format, settings.terminal, out)?;
    out.flush()?;
    let plain = Terminal { color: false, ..settings.terminal };
    if !arguments.format.has_closing() {
        report.write_closing(plain, &mut super::Quiet(io::stderr()))?;
    }
    for (format, path) in &arguments.output {
        let write = |file| {
            let mut file = BufWriter::new(file);
            report.write(*format, plain, &mut file).and_then(|()| file.flush())
        };
        File::create(path).and_then(write).map_err(|error| format!("cannot write `{}`: {error}", path.display()))?;
    }
    if !unwritten.is_empty() {
        return Err(format!(
            "some fixes were not written, and those files are unchanged:{}",
            unwritten.iter().unique().join("")
        )
        .into());
    }
    let failed = fails(&pass.findings, arguments.fail_on);
    // The process is about to end, and freeing a large repository's model piece by piece only delays that.
    std::mem::forget(pass);
    Ok(failed)
}

fn fails(findings: &[Finding], fail_on: FailOn) -> bool {
    let threshold = if fail_on == FailOn::Warning { Severity::Warning } else { Severity::Error };
    fail_on != FailOn::Never && findings.iter().any(|finding| finding.severity >= threshold)
}

fn check(settings: &Settings, earlier: Option<&[Finding]>) -> Result<Pass, Failure> {
    let analysis = settings.analyse()?;
    let checked = analysis.check(&settings.request);
    let all = checked.findings.len();
    let findings = match earlier {
        Some(earlier) => since::new_findings(earlier, checked.findings, &analysis.survey),
        None => checked.findings,
    };
    Ok(Pass { analysis, ignored: checked.ignored, existing: all - findings.len(), findings })
}

/// Returns how many fixes were written, and adds a line to `unwritten` for each file that was left alone.
fn write_fixes(plan: &[Mended], unwritten: &mut Vec<String>) -> usize {
    let mut written = 0;
    for mended in plan {
        let objection =
            if mended.original.path.is_file() { mended.objection() } else { Some("it is not a file; use `--diff`") };
        match objection.map_or_else(|| mended.write(), |why| Err(io::Error::other(why))) {
            Ok(()) => written += mended.fixes,
            Err(why) => unwritten.push(format!("\n  {}: {why}", paths::display(&mended.original.path))),
        }
    }
    written
}

fn diff(pass: &Pass, arguments: &Lint, terminal: Terminal, out: &mut dyn Write) -> Outcome {
    let plan = fix::plan(&pass.findings, arguments.unsafe_fixes)
        .into_iter()
        .filter(|mended| mended.objection().is_none())
        .collect_vec();
    // In a pipe the diff must stay exact, so that it can be applied.
    let is_shown = io::IsTerminal::is_terminal(&io::stdout());
    for diff in plan.iter().map(Mended::diff) {
        out.write_all(if is_shown { diff.lines().map(|line| visible(line) + "\n").join("") } else { diff }.as_bytes())?;
    }
    out.flush()?;
    let report = Report {
        findings: &pass.findings,
        coverage: coverage(&pass.analysis),
        ignored: pass.ignored,
        existing: pass.existing,
        fixed: 0,
    };
    report.write_closing(Terminal { color: false, ..terminal }, &mut super::Quiet(io::stderr()))?;
    Ok(fails(&pass.findings, arguments.fail_on))
}

/// Lints the merge base from git's objects, with the configuration as it was then.
fn findings_at_base(settings: &Settings, reference: &str) -> Result<Vec<Finding>, Failure> {
    let root = settings.files.root();
    let Some(commit) = git::merge_base(root, reference).map_err(|why| no_base(reference, why))? else {
        return Ok(Vec::new());
    };
    let files = settings.files.at(Revision::open(root, &commit)?, &settings.request.nodes);
    let current = &settings.request.config;
    let mut config = match current.path.as_ref().filter(|path| path.starts_with(root)).map(|path| files.read(path)) {
        Some(Ok(file)) => config::parse(&file).unwrap_or_else(|_| current.clone()),
        // The commit that brings in the configuration should not be blamed for what it uncovers.
        _ => current.clone(),
    };
    // Which rules run, and how severe they are, is no property of a revision.
    config.selection = current.selection.clone();
    let paths = settings.request.paths.iter().filter(|path| paths::file_name(path) != paths::STDIN).cloned().collect();
    let request = Request { paths, config, ..settings.request.clone() };
    Ok(analysis::analyse(&files, &request).check(&request).findings)
}

fn no_base(reference: &str, why: NoBase) -> String {
    let branch = reference.strip_prefix("origin/").unwrap_or(reference);
    let is_branch = branch.chars().all(|c| c.is_ascii_alphanumeric() || "/._-".contains(c))
        && !branch.starts_with('-')
        && !branch.starts_with("HEAD");
    let refspec = match () {
        () if !is_branch => String::new(),
        () if branch.len() >= 40 => format!(" {branch}"),
        () if branch == reference => format!(" {branch}:{branch}"),
        () => format!(" {branch}:refs/remotes/origin/{branch}"),
    };
    let cure = format!("Fetch it with:\n  git fetch --unshallow origin{refspec}");
    match why {
        NoBase::Git(why) => format!("`--since` needs a git repository: {why}"),
        NoBase::UnknownRef { shallow: true } => format!("this clone is shallow, and lacks `{reference}`. {cure}"),
        NoBase::Unrelated { shallow: true } => {
            format!("this clone is too shallow to hold the merge base with `{reference}`. {cure}")
        }
        NoBase::UnknownRef { shallow: false } => format!(
            "git knows no revision `{reference}`. If it is a branch, fetch it with:\n  git fetch origin{refspec}"
        ),
        NoBase::Unrelated { shallow: false } => format!("HEAD has no history in common with `{reference}`"),
    }
}
