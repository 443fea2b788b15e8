//! Functions on paths and files. They read only within the repository.

use std::path::PathBuf;
use std::sync::Arc;

use super::Needs::{Everything, Nothing};
use super::{Call, Function};
use crate::discover::Globs;
use crate::model::{SourceFile, Span, paths};
use crate::syntax::hcl::expression::{Binding, Context};
use crate::syntax::hcl::{Evaluated, Invalid, is_unknown, template};
use crate::syntax::{Entry, Node, Value};

pub(super) const FUNCTIONS: &[Function] = &[
    ("basename", Everything, |call| {
        call.gives_text(call.text(0)?.trim_end_matches('/').rsplit('/').next().unwrap_or("."))
    }),
    ("dirname", Everything, |call| call.gives_text(call.text(0)?.rsplit_once('/').map_or(".", |(folder, _)| folder))),
    ("file", Everything, |call| Ok(read(call)?.map_or_else(|| Node::unknown(call.span), |file| contents(&file)))),
    ("fileexists", Everything, fileexists),
    ("fileset", Everything, fileset),
    ("templatefile", Nothing, templatefile),
];

fn path(call: &Call) -> Result<PathBuf, Invalid> {
    Ok(paths::join(&call.context.scope.run.root.folder, &*call.text(0)?))
}

/// A file that is not here may be made before the plan, so it is unknown rather than an error.
fn read(call: &Call) -> Result<Option<Arc<SourceFile>>, Invalid> {
    let file = call.context.scope.run.workspace.files.read(&path(call)?).ok();
    Ok(file.filter(|file| call.affords(file.text.len() / 16)))
}

fn contents(file: &Arc<SourceFile>) -> Node {
    Node::string(file.text.as_str(), &Span::whole(file))
}

fn fileexists(call: &Call) -> Evaluated {
    call.gives(Value::Bool(call.context.scope.run.workspace.files.is_file(&path(call)?)))
}

fn fileset(call: &Call) -> Evaluated {
    let (folder, files) = (path(call)?, call.context.scope.run.workspace.files);
    let glob = globset::GlobBuilder::new(&call.text(1)?).literal_separator(true).build().map_err(|_| Invalid)?;
    // The listing holds only the kinds of file that taintlint reads, which are the ones that can declare a pool.
    let listed = if files.is_folder(&folder) { files.list(&folder, &Globs::default()).files } else { Vec::new() };
    call.affords(listed.len() * 100);
    let (glob, names) = (glob.compile_matcher(), listed.iter().map(|file| paths::relative(&file.path, &folder)));
    let found = call.gives_list(names.filter(|name| glob.is_match(name)).map(|name| Node::string(name, call.span)))?;
    Ok(super::set_of(&found))
}

fn templatefile(call: &Call) -> Evaluated {
    let file = if is_unknown(call.argument(0)?) { None } else { read(call)? };
    let Some(file) = file else { return call.gives(Value::Unknown) };
    if !file.text.contains("${") && !file.text.contains("%{") {
        return Ok(contents(&file));
    }
    let slot = call.context.scope.run.workspace.template(&file.path);
    let parsed = slot.get_or_init(|| hcl_edit::parser::parse_template(&file.text).ok()).as_ref().ok_or(Invalid)?;
    let context = Context { file: &file, bindings: None, ..call.context };
    with_variables(context, call.argument(1)?.entries(), &|inner| {
        template::evaluate(inner, parsed, &Span::whole(&file))
    })
}

fn with_variables(context: Context, variables: &[Entry], fill: &dyn Fn(Context) -> Evaluated) -> Evaluated {
    let Some((first, rest)) = variables.split_first() else { return fill(context) };
    let binding = Binding { name: &first.key, value: first.value.clone(), outer: context.bindings };
    let filled = context.scope.run.descend(&first.key_span, || with_variables(context.with(&binding), rest, fill));
    filled.unwrap_or(Err(Invalid))
}
