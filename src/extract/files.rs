//! Reads one listed file on its own.

use std::path::Path;
use std::sync::Arc;

use tracing::debug;

use super::{
    Context, Inventory, Reader, commands, gitlab_runner, ignores, parsed, pools, programs, signs,
};
use crate::discover::{FileKind, Listed, is_template};
use crate::model::{
    AssumptionKind, Cause, Defect, Fault, Origin, Pool, ReadError, Skipped, SourceFile, Span,
    SpreadFault, conventions, paths,
};
use crate::model::{Mismatch, names};
use crate::render::{SCHEDULING_FIELDS, kustomize};
use crate::syntax::yaml::{self, Parsed};

/// How many bytes of an unreadable file are searched for signs of pools.
const HEAD: u64 = 1 << 16;
/// How many bytes of a file with no extension are read to see whether it is a script.
const SHEBANG: u64 = 80;

/// How a file gets to a cluster, which decides how much of it is checked.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum FileUse {
    /// It is applied as it stands.
    Whole,
    /// It lies beside a kustomization that does not list it, so it is applied by itself or not at all.
    Unlisted,
    /// No document in it can matter, which leaves its comments and commands.
    Unrelated,
    /// It is in a chart that was not rendered.
    Template,
    /// A base, a patch, a template or values that a build has used. On its own it gets just the spelling checks.
    Part,
}

/// The text of a file that a build may start from or use.
pub fn text_for_builds(context: Context, listed: &Listed) -> Option<Arc<SourceFile>> {
    let is_yaml = listed.kind == FileKind::Manifest
        || paths::file_name(&listed.path).ends_with(".gotmpl")
        || kustomize::is_kustomization(&listed.path);
    let may_be_yaml = listed.named && listed.kind == FileKind::Unmarked;
    if !is_yaml && !may_be_yaml {
        return None;
    }
    let source = context.cache.files.read_listed(&listed.path).ok()?;
    (is_yaml || !is_script(&source.text)).then_some(source)
}

/// Adds what a file holds to `out`. `text` is the file's text, if it has been read already.
pub fn file(
    context: Context,
    listed: &Listed,
    text: Option<Arc<SourceFile>>,
    file_use: FileUse,
    out: &mut Inventory,
) {
    let adjusted = match file_use {
        FileUse::Whole | FileUse::Unrelated => return read(context, listed, text, file_use, out),
        FileUse::Unlisted => as_unlisted,
        FileUse::Template => as_unrendered,
        FileUse::Part => only_spelling_checks,
    };
    let mut found = Inventory::default();
    read(context, listed, text, file_use, &mut found);
    out.absorb(adjusted(found));
}

fn as_unlisted(mut found: Inventory) -> Inventory {
    for workload in &mut found.deployed.workloads {
        Arc::make_mut(workload).is_unlisted = true;
    }
    for declaration in &mut found.deployed.declarations {
        declaration.is_unlisted = true;
    }
    found
}

fn as_unrendered(mut found: Inventory) -> Inventory {
    // Reading an object again with its settings would lose this assumption.
    found.deployed.referrers.clear();
    for workload in &mut found.deployed.workloads {
        let assumption = AssumptionKind::UnrenderedTemplate.at(&workload.span);
        Arc::make_mut(workload).assumptions.push(assumption);
    }
    for declaration in &mut found.deployed.declarations {
        for pool in &mut declaration.pools {
            let assumption = AssumptionKind::UnrenderedTemplate.at(&pool.span);
            pool.assumptions.push(assumption);
        }
    }
    found
}

/// Drops the workloads and pools of a file, since the build that uses the file yields them in their final form.
fn only_spelling_checks(found: Inventory) -> Inventory {
    let Inventory {
        edits,
        mut defects,
        ignores,
        mut skipped,
        ..
    } = found;
    defects.retain(|defect| !may_be_fixed_by_a_build(defect));
    skipped.retain(|skipped| skipped.cause != Cause::Template);
    Inventory {
        edits,
        defects,
        ignores,
        skipped,
        ..Inventory::default()
    }
}

/// A build may quote a value, fill a gap or overwrite a stand-in. If it does not, its output shows the fault.
fn may_be_fixed_by_a_build(defect: &Defect) -> bool {
    match &defect.fault {
        Fault::Misplaced { .. } | Fault::WrongType { .. } => defect.in_values,
        Fault::Setting { .. } | Fault::PortTwice { .. } => true,
        Fault::Unquoted { .. } | Fault::Mismatch(Mismatch::NoValues { .. } | Mismatch::NoTerms) => {
            true
        }
        Fault::Spread(SpreadFault::Missing { .. } | SpreadFault::KeysWithoutSelector { .. }) => {
            true
        }
        Fault::Effect { found, spelling } => {
            names::nearest(found, spelling.effects()).is_none() && *found == found.to_uppercase()
        }
        _ => false,
    }
}

fn read(
    context: Context,
    listed: &Listed,
    text: Option<Arc<SourceFile>>,
    file_use: FileUse,
    out: &mut Inventory,
) {
    if text.is_none() && !is_worth_opening(context, listed) {
        return log(
            &listed.path,
            "passed over: it has no extension, and is no script",
        );
    }
    // Docs and programs are only searched for hints, so it is no loss if one cannot be read.
    let is_only_searched = matches!(listed.kind, FileKind::Prose | FileKind::Program);
    let text = match text {
        Some(text) => Ok(text),
        None => context.cache.files.read_listed(&listed.path),
    };
    match text {
        Ok(source) => {
            if !is_only_searched {
                out.ignores.extend(ignores::find(&source));
            }
            read_by_kind(context, listed, &source, file_use, out);
        }
        Err(why) => {
            log(&listed.path, "passed over: it cannot be read");
            if listed.named || !is_only_searched {
                note_unreadable(context, listed, &why, out);
            }
        }
    }
}

fn log(path: &Path, outcome: &str) {
    debug!("{}: {outcome}", paths::display(path));
}

fn origin_of(path: &Path) -> Arc<Origin> {
    Arc::new(Origin::file(path.to_owned()))
}

/// A file with no extension is opened only if the user named it, or it holds Ansible variables, or it is a script.
fn is_worth_opening(context: Context, listed: &Listed) -> bool {
    listed.kind != FileKind::Unmarked
        || listed.named
        || paths::parts(&listed.path).any(|part| part == "group_vars" || part == "host_vars")
        || is_script(&context.cache.files.head(&listed.path, SHEBANG))
}

fn read_by_kind(
    context: Context,
    listed: &Listed,
    source: &Arc<SourceFile>,
    file_use: FileUse,
    out: &mut Inventory,
) {
    let path = &listed.path;
    let is_shell = listed.kind == FileKind::Shell
        || listed.kind == FileKind::Unmarked && is_script(&source.text);
    match listed.kind {
        FileKind::Prose => {
            log(
                path,
                "searched as text, for commands that create or label nodes",
            );
            signs::in_text(&mut Reader::new(context, &origin_of(path), out), source);
            if is_template(paths::file_name(path)) {
                read_template(context, source, out);
            }
            programs::read(source, out);
        }
        FileKind::Program if gitlab_runner::read_file(context, source, out) => {
            log(path, "read as the configuration of GitLab Runner");
        }
        // Terraform and Terragrunt are read by module. This finds the Terragrunt files whose module is not read.
        FileKind::Terraform | FileKind::Program => {
            log(path, "searched as a program, for scheduling fields");
            programs::read(source, out);
        }
        _ if is_shell => {
            log(path, "read as a shell script");
            commands::script(&mut Reader::new(context, &origin_of(path), out), source);
            programs::read_script(source, out);
        }
        _ if listed.named && pools::describe::recognises(&source.text) => {
            log(path, "read as the output of `kubectl describe nodes`");
            pools::describe::read(&mut Reader::new(context, &origin_of(path), out), source);
        }
        _ => read_yaml(context, source, file_use, out),
    }
}

fn is_script(text: &str) -> bool {
    let first_line = text.lines().next().unwrap_or_default();
    let Some(interpreter) = first_line.strip_prefix("#!") else {
        return false;
    };
    interpreter
        .split(['/', ' '])
        .any(|word| matches!(word, "sh" | "bash" | "zsh" | "dash" | "ksh"))
}

fn read_yaml(context: Context, source: &Arc<SourceFile>, file_use: FileUse, out: &mut Inventory) {
    let path = &source.path;
    let parsed = parse(context, source, file_use);
    // Pipelines, playbooks and Skaffold files may hold commands. Kubernetes objects are not searched for any.
    if api_version(source, &parsed).is_none_or(|version| version.starts_with("skaffold/")) {
        programs::read(source, out);
        signs::in_text(&mut Reader::new(context, &origin_of(path), out), source);
    }
    if parsed.is_empty() {
        return log(path, "passed over: no document in it bears on scheduling");
    }
    let outcome = match file_use {
        FileUse::Part => "read as YAML that a build uses, for its spelling only",
        FileUse::Template => "read as a template of a chart that was not rendered",
        FileUse::Whole | FileUse::Unlisted | FileUse::Unrelated => {
            "read as YAML that is applied as it stands"
        }
    };
    log(path, outcome);
    parsed::documents(context, &parsed, &origin_of(path), out);
}

/// The file's first `apiVersion`. In flow style the key does not start a line, so only the parser finds it.
fn api_version<'a>(source: &'a SourceFile, parsed: &'a Parsed) -> Option<&'a str> {
    let mut roots = parsed.documents.iter().map(|document| &document.root);
    yaml::top_level_field(&source.text, "apiVersion")
        .or_else(|| roots.find_map(|root| root.get("apiVersion")?.as_str()))
}

/// Parses the documents that matter, or takes them from the build that has parsed them already.
fn parse(context: Context, source: &Arc<SourceFile>, file_use: FileUse) -> Arc<Parsed> {
    if file_use == FileUse::Unrelated {
        return Arc::default();
    }
    // A kustomization need have no `kind`, so the word filter cannot tell that it matters.
    if kustomize::is_kustomization(&source.path)
        && let Ok(parsed) = context.cache.whole(&source.path)
    {
        return parsed;
    }
    if file_use == FileUse::Part
        && let Ok(parsed) = context.cache.objects(&source.path)
    {
        return parsed;
    }
    Arc::new(context.cache.relevance.parse(source))
}

/// A template may make any text, so only those of its documents count that are plainly objects or Talos configuration.
/// One with an extension such as `.yaml.tpl` is known to make YAML, so it may be Helm values too.
fn read_template(context: Context, source: &Arc<SourceFile>, out: &mut Inventory) {
    let makes_yaml = FileKind::of(&source.path.with_extension("")) == Some(FileKind::Manifest);
    let parsed = yaml::parse(source, |document| {
        is_talos_config(document)
            || is_relevant_object(context, document)
            || makes_yaml && may_be_values(document)
    });
    if !parsed.is_empty() {
        log(&source.path, "read as a template of YAML");
        out.ignores.extend(ignores::find(source));
        parsed::documents(context, &parsed, &origin_of(&source.path), out);
    }
}

fn is_talos_config(document: &str) -> bool {
    has_top_level_key(document, "machine")
        || has_top_level_key(document, "cluster") && has_top_level_key(document, "version")
}

fn is_relevant_object(context: Context, document: &str) -> bool {
    has_top_level_key(document, "apiVersion")
        && has_top_level_key(document, "kind")
        && context.cache.relevance.looks_relevant(document)
}

fn may_be_values(document: &str) -> bool {
    !has_top_level_key(document, "kind")
        && SCHEDULING_FIELDS
            .iter()
            .any(|field| document.contains(field))
}

fn has_top_level_key(document: &str, key: &str) -> bool {
    let start = format!("{key}:");
    document.lines().any(|line| line.starts_with(&start))
}

/// A file that cannot be read may hold pools, as its start may show or its name suggest.
fn note_unreadable(context: Context, listed: &Listed, why: &ReadError, out: &mut Inventory) {
    let path = &listed.path;
    out.skipped.push(Skipped::new(path, why.clone()));
    let head = context.cache.files.head(path, HEAD).replace('\0', "");
    let span = Span::of_path(path);
    let mut reader = Reader::new(context, &origin_of(path), out);
    if pools::may_be_in(&head) {
        reader.declare_pool(None, Pool::unknown(Cause::from(why.clone()).at(&span)));
    } else if conventions::is_one_of(conventions::POOL_FILES, paths::stem(path)) {
        let declaration = reader.declare(None, Vec::new(), &span);
        declaration
            .assumptions
            .push(AssumptionKind::UnreadPools.at(&span));
    }
}
