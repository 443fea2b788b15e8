//! `taintlint init`.

mod draft;
mod files;
mod prompts;

use std::io::{self, IsTerminal, Write};

use self::draft::Draft;
use super::args::{Init, Input};
use super::failure::{Failure, Outcome};
use super::settings::Settings;
use crate::init::{self, FolderQuestion, PoolsQuestion};
use crate::model::paths;
use crate::report::Coverage;
use crate::report::init::{Summary, write_found};

pub fn run(arguments: &Init, out: &mut dyn Write) -> Outcome {
    let settings = settings(arguments)?;
    let root = settings.files.root();
    let existing = settings.inputs.config.path.as_deref().map(paths::display);
    if let Some(path) = &existing
        && !arguments.hook
        && !arguments.workflow
    {
        return Err(format!("`{path}` exists already, so nothing was written").into());
    }

    let mut draft = Draft::new(&settings)?;
    write_found(&draft.analysis.survey, settings.terminal, out)?;
    out.flush()?;
    let proven_before = Coverage::new(&draft.analysis).proven.len();
    if existing.is_none() {
        settle(&mut draft, arguments.yes)?;
    }

    // Every file is prepared before the first is written, so that a failure leaves none behind.
    let mut changes = vec![match &existing {
        Some(path) => files::Change::Keep(format!("Kept {path} as it is.")),
        None => files::config(root, draft.text()),
    }];
    if arguments.hook {
        changes.push(files::hook(&settings.files)?);
    }
    if arguments.workflow {
        changes.push(files::workflow(
            &settings.files,
            arguments.action.as_deref(),
        )?);
    }
    for change in changes {
        writeln!(out, "{}", settings.terminal.paragraph("", &change.apply()?))?;
    }
    if !draft.held_back.is_empty() {
        let note = "Some answers would give errors today, so they are in the file as comments.";
        writeln!(out, "{note}")?;
    }

    let mut workloads = draft.analysis.survey.workloads.iter();
    let summary = Summary {
        has_recorded_pods: workloads.any(|workload| workload.origin.is_recorded),
        coverage: Coverage::new(&draft.analysis),
        proven_before: existing.is_none().then_some(proven_before),
        errors: draft.errors(),
        is_enforced: arguments.hook || arguments.workflow || files::run_taintlint(&settings.files),
    };
    summary.write(settings.terminal, out)?;
    Ok(false)
}

/// The configuration is for the whole repository, whichever of its folders `init` is run in.
fn settings(arguments: &Init) -> Result<Settings, Failure> {
    let mut settings = Settings::new(&Input {
        paths: Vec::from_iter(arguments.folder.clone()),
        charts: arguments.charts,
        color: arguments.color,
        ..Input::default()
    })?;
    settings.inputs.paths = vec![settings.files.root().into()];
    Ok(settings)
}

/// Each step sees the workloads as the steps before it have left them.
fn settle(draft: &mut Draft, takes_guesses: bool) -> Result<(), Failure> {
    let can_ask = io::stdin().is_terminal() && io::stderr().is_terminal();
    if !takes_guesses && !can_ask {
        let message = "there is no terminal to ask on, so nothing was written. \
                       Pass `--yes` to take the guesses that today's workloads bear out";
        return Err(Failure::Plain(message.into()));
    }
    let folders = init::folder_questions(&draft.analysis.survey, draft.root());
    let about_folders = if takes_guesses {
        folders.iter().filter_map(FolderQuestion::guess).collect()
    } else {
        prompts::ask_about_folders(&folders)?
    };
    draft.try_adding(&about_folders)?;

    let clusters = init::pools_questions(&draft.analysis.survey);
    let about_pools = if takes_guesses {
        clusters.iter().filter_map(PoolsQuestion::guess).collect()
    } else {
        prompts::ask_about_pools(&clusters)?
    };
    draft.try_adding(&about_pools)?;

    let assumed = init::assumption_guesses(&draft.analysis.survey, &draft.findings);
    draft.try_adding(&assumed)
}
