//! Functions on paths and files. They read only within the repository.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Needs::{Everything, Nothing};
use super::{Call, Function, encoding};
use crate::discover::{Files, Globs, Wildcard};
use crate::model::{SourceFile, Span, paths};
use crate::syntax::hcl::expression::{Binding, Context};
use crate::syntax::hcl::file::Origin;
use crate::syntax::hcl::workspace::Fileset;
use hcl_edit::parser::parse_template;
use hcl_edit::template::Template;

use crate::syntax::hcl::{Evaluated, Invalid, convert, is_unknown, template};
use crate::syntax::{Entry, Tree, Type, Value};

const STEPS_PER_LISTED_FILE: usize = 100;
pub(super) const FUNCTIONS: &[Function] = &[
    ("abspath", Everything, abspath),
    ("basename", Everything, basename),
    ("dirname", Everything, dirname),
    ("file", Everything, file),
    ("filebase64", Everything, filebase64),
    ("fileexists", Everything, fileexists),
    ("fileset", Everything, fileset),
    ("templatefile", Nothing, templatefile),
    ("templatestring", Nothing, templatestring),
];

fn abspath(call: &Call) -> Evaluated {
    call.gives_text(call.run().absolute(&call.text(0)?))
}

fn basename(call: &Call) -> Evaluated {
    let path = call.text(0)?;
    match path.split('/').rfind(|part| !part.is_empty()) {
        Some(name) => call.gives_text(name),
        None if path.is_empty() => call.gives_text("."),
        None => call.gives_text("/"),
    }
}

fn dirname(call: &Call) -> Evaluated {
    match call.text(0)?.rsplit_once('/') {
        Some((folder, _)) => call.gives_text(folder),
        None => call.gives_text("."),
    }
}

fn file(call: &Call) -> Evaluated {
    match read(call)? {
        Some(file) => Ok(contents(&file)),
        None => call.gives(Value::Unknown),
    }
}

fn filebase64(call: &Call) -> Evaluated {
    match read(call)? {
        Some(file) => encoding::base64(call, &contents(&file)),
        None => call.gives(Value::Unknown),
    }
}

/// The first argument as a path. Terraform resolves it from the root module, and Terragrunt from the file's folder.
fn path(call: &Call) -> Result<PathBuf, Invalid> {
    let scope = call.context.scope;
    let module = match scope.terragrunt {
        Some(_) => scope.module,
        None => scope.run.root,
    };
    Ok(paths::join(&module.folder, &*call.text(0)?))
}

/// A file that is not here may be made before the plan, so it is unknown rather than an error.
fn read(call: &Call) -> Result<Option<Arc<SourceFile>>, Invalid> {
    let path = path(call)?;
    let workspace = call.run().workspace;
    let file = workspace
        .cache
        .texts
        .get(&path, || workspace.files.read(&path).ok());
    Ok(file.filter(|file| call.affords_text(file.text.len())))
}

fn contents(file: &Arc<SourceFile>) -> Tree {
    Tree::string(file.text.as_str(), &Span::whole(file))
}

fn fileexists(call: &Call) -> Evaluated {
    call.gives(Value::Bool(
        call.run().workspace.files.is_file(&path(call)?),
    ))
}

fn fileset(call: &Call) -> Evaluated {
    let folder = path(call)?;
    let pattern = call.text(1)?;
    let workspace = call.run().workspace;
    let key = (folder.clone(), pattern.clone());
    let fileset = workspace
        .cache
        .filesets
        .get(&key, || matching(workspace.files, &folder, &pattern))
        .ok_or(Invalid)?;
    call.affords(fileset.searched * STEPS_PER_LISTED_FILE);
    let names = fileset
        .names
        .into_iter()
        .map(|name| Tree::string(name, call.span));
    convert::collect(&call.gives_tuple(names)?, Type::Set, &Type::String)
}

/// `None` if the pattern is not a valid glob.
fn matching(files: &Files, folder: &Path, pattern: &str) -> Option<Fileset> {
    let glob = Wildcard::new(pattern).ok()?;
    let mut fileset = Fileset {
        names: Vec::new(),
        searched: 0,
    };
    if !files.is_folder(folder) {
        return Some(fileset);
    }
    // The listing holds only the kinds of file that taintlint reads. No other can declare a pool.
    for file in files.list(folder, &Globs::default()).files {
        fileset.searched += 1;
        let name = paths::relative(&file.path, folder);
        if glob.is_match(&name) {
            fileset.names.push(name.into());
        }
    }
    Some(fileset)
}

fn templatefile(call: &Call) -> Evaluated {
    if is_unknown(call.argument(0)?) {
        return call.gives(Value::Unknown);
    }
    let Some(file) = read(call)? else {
        return call.gives(Value::Unknown);
    };
    if !file.text.contains("${") && !file.text.contains("%{") {
        return Ok(contents(&file));
    }
    let templates = &call.run().workspace.cache.templates;
    let parsed = templates
        .get(&file.path, || parse_template(&file.text).ok().map(Arc::new))
        .ok_or(Invalid)?;
    let context = Context {
        file: &file,
        origin: Origin::Written,
        bindings: None,
        ..call.context
    };
    fill(
        context,
        &parsed,
        call.argument(1)?.entries(),
        &Span::whole(&file),
    )
}

fn templatestring(call: &Call) -> Evaluated {
    fill_text(call.context, call.argument(0)?, Some(call.argument(1)?))
}

/// Fills a template that is given as a string.
pub fn fill_text(context: Context, text: &Tree, variables: Option<&Tree>) -> Evaluated {
    if is_unknown(text) {
        return Ok(Tree::unknown(&text.span));
    }
    let parsed = parse_template(text.as_str().ok_or(Invalid)?).or(Err(Invalid))?;
    let context = Context {
        origin: Origin::Generated(&text.span),
        bindings: None,
        ..context
    };
    fill(
        context,
        &parsed,
        variables.map_or(&[], Tree::entries),
        &text.span,
    )
}

/// Binds the variables and fills the template. It recurses because each binding borrows the last.
fn fill(context: Context, template: &Template, variables: &[Entry], span: &Span) -> Evaluated {
    let Some((first, rest)) = variables.split_first() else {
        return template::evaluate(context, template, span);
    };
    let binding = Binding {
        name: &first.key,
        value: first.value.clone(),
        outer: context.bindings,
    };
    let inner = context.with(&binding);
    let run = context.scope.run;
    run.descend(&first.key_span, || fill(inner, template, rest, span))
        .ok_or(Invalid)?
}
