//! Terragrunt, which applies a Terraform module with the inputs that a `terragrunt.hcl` works out.
//!
//! Nothing is run. A dependency's outputs, the environment and the result of a command are unknown.

pub(super) mod config;
mod merge;
mod remote_call;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use self::config::{Config, Reading};
use super::{Module, Run, Workspace, is_unknown};
use crate::model::{Skipped, paths};
use crate::syntax::Tree;

pub const FILE_NAME: &str = "terragrunt.hcl";

/// Where the module that a unit applies is.
pub enum Source {
    Folder(PathBuf),
    /// A module of one block, which calls the remote module with the unit's inputs.
    Remote(Box<Module>),
    Unknown,
}

/// A `terragrunt.hcl`, merged with the files that it includes.
pub struct Unit {
    pub path: PathBuf,
    pub source: Source,
    /// A map from the name of a variable to its value.
    pub inputs: Tree,
    /// The files that `extra_arguments` passes, in their order.
    pub variable_files: Vec<PathBuf>,
    /// Variables are also set in a way that is not followed, such as `-var` or a generated file.
    pub has_hidden_variables: bool,
    /// The `contents` of its `generate` blocks.
    pub generated: Vec<Tree>,
    /// Every configuration that was read for it, its own too.
    pub files: BTreeSet<PathBuf>,
    pub problems: Vec<Skipped>,
}

impl Unit {
    pub fn read(workspace: &Workspace, path: &Path) -> Self {
        let folder = paths::folder(path);
        let no_code = Module::empty(folder);
        let run = Run::new(workspace, &no_code, &[]);
        let reading = Reading {
            unit_folder: folder,
            files: RefCell::default(),
        };
        let config = Config::read(&run, &reading, path);
        let mut unit = Self {
            path: path.to_owned(),
            source: source_of(workspace, &config, folder),
            inputs: config.inputs,
            variable_files: Vec::new(),
            has_hidden_variables: false,
            generated: Vec::new(),
            files: reading.files.take(),
            problems: run.problems(),
        };
        for block in &config.extra_arguments {
            unit.add_arguments(workspace, &block.value);
        }
        for block in &config.generated {
            unit.add_generated(&block.value);
        }
        unit
    }

    pub fn folder(&self) -> &Path {
        paths::folder(&self.path)
    }

    /// The folders of the local modules that it applies. Terragrunt copies the unit's own Terraform files in beside
    /// those of its source.
    pub fn module_folders(&self) -> BTreeSet<&Path> {
        let mut folders = BTreeSet::from([self.folder()]);
        if let Source::Folder(source) = &self.source {
            folders.insert(source);
        }
        folders
    }

    fn add_arguments(&mut self, workspace: &Workspace, block: &Tree) {
        for argument in members(block, "arguments") {
            let text = argument.as_str().unwrap_or("-var");
            match text.strip_prefix("-var-file=") {
                Some(path) if !is_unknown(argument) => self.add_variable_file(path),
                _ => self.has_hidden_variables |= text.starts_with("-var"),
            }
        }
        for (key, is_required) in [("required_var_files", true), ("optional_var_files", false)] {
            for file in members(block, key) {
                let Some(path) = known_text(file) else {
                    self.has_hidden_variables = true;
                    continue;
                };
                if is_required || workspace.files.is_file(&paths::join(self.folder(), path)) {
                    self.add_variable_file(path);
                }
            }
        }
        let mut environment = block.entries_at("env_vars").iter();
        self.has_hidden_variables |= environment.any(|entry| entry.key.starts_with("TF_VAR_"));
    }

    fn add_variable_file(&mut self, path: &str) {
        self.variable_files.push(paths::join(self.folder(), path));
    }

    fn add_generated(&mut self, block: &Tree) {
        self.has_hidden_variables |= block.str_at("path").unwrap_or_default().contains(".tfvars");
        self.generated.extend(block.get("contents").cloned());
    }
}

/// The items of a list. One that cannot be worked out counts as a single unknown item.
fn members<'a>(block: &'a Tree, key: &str) -> &'a [Tree] {
    block.get(key).map_or(&[], Tree::one_or_many)
}

fn known_text(value: &Tree) -> Option<&str> {
    if is_unknown(value) {
        None
    } else {
        value.as_str()
    }
}

/// With no `source`, Terragrunt applies the Terraform files beside the unit.
fn source_of(workspace: &Workspace, config: &Config, unit_folder: &Path) -> Source {
    let Some(source) = &config.source else {
        return Source::Folder(unit_folder.to_owned());
    };
    let Some(address) = known_text(source) else {
        return Source::Unknown;
    };
    let folder = paths::join(unit_folder, address);
    if workspace.files.is_folder(&folder) {
        return Source::Folder(folder);
    }
    match remote_call::module(unit_folder, address, &source.span, &config.inputs) {
        Some(call) => Source::Remote(Box::new(call)),
        None => Source::Unknown,
    }
}
