//! A Terraform module: the files of one folder, and the top-level blocks in them.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use hcl_edit::structure::Block;
use regex::Regex;

use super::body::literal_argument;
use super::file::HclFile;
use super::installed::{self, Installed};
use super::json::Contents;
use super::overrides;
use crate::discover::Files;
use crate::model::{Cause, Memo, SourceFile, Unknown, paths, pattern};
use crate::syntax::word_filters_are_off;

static LOCAL_SOURCE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"source\s*=\s*"(\.\.?(?:/[^"]*)?)""#));

/// Where a top-level block is among a module's files.
#[derive(Clone, Copy)]
struct BlockId {
    file_index: usize,
    index_in_file: usize,
}

#[derive(Default)]
pub struct Module {
    pub folder: PathBuf,
    /// All that lies directly in the folder.
    pub listed: Vec<PathBuf>,
    pub(super) files: Vec<HclFile>,
    unread: Vec<Unknown>,
    pub(super) installed: Vec<Installed>,
    pub(super) is_outline: bool,
    /// The results of [`Module::find`], since every instance of a module looks up the same names.
    found: Memo<String, Option<BlockId>>,
}

impl Module {
    /// An outline is our own short version of a well-known remote module, which stands in for its
    /// source. `rules/terraform-modules.yaml` says how its language differs from Terraform's.
    pub fn outline(code: &str) -> Self {
        let files = vec![HclFile::new(SourceFile::named("outline", code))];
        Self {
            files,
            is_outline: true,
            ..Self::default()
        }
    }

    pub(super) fn empty(folder: &Path) -> Self {
        Self {
            folder: folder.to_owned(),
            ..Self::default()
        }
    }

    pub(super) fn of_file(folder: &Path, file: HclFile) -> Self {
        Self {
            files: vec![file],
            ..Self::empty(folder)
        }
    }

    /// A Terragrunt configuration, whose locals are looked up as those of a module are.
    pub(super) fn load_file(files: &Files, path: &Path) -> Self {
        let folder = paths::folder(path);
        match read(files, path, Contents::Blocks) {
            Ok(file) => Self::of_file(folder, file),
            Err(why) => Self {
                unread: vec![why],
                ..Self::empty(folder)
            },
        }
    }

    pub(super) fn load(files: &Files, folder: &Path) -> Self {
        let listed = files.files_in(folder);
        let mut module = Self {
            folder: folder.to_owned(),
            installed: installed::list(files, &listed),
            ..Self::default()
        };
        for path in &listed {
            if !is_code(path, &listed) {
                continue;
            }
            match read(files, path, Contents::Blocks) {
                Ok(file) => module.files.push(file),
                Err(why) => module.unread.push(why),
            }
        }
        module.files = overrides::apply(module.files);
        module.listed = listed;
        module
    }

    pub fn has_blocks(&self, kind: &str) -> bool {
        self.files.iter().any(|file| file.may_have_block(kind))
    }

    pub fn is_installed(&self) -> bool {
        installed::is_installed(&self.folder)
    }

    pub fn sources(&self) -> impl Iterator<Item = &Arc<SourceFile>> {
        self.files.iter().map(|file| &file.source)
    }

    /// The top-level blocks of one kind, in the files whose text passes `worth_parsing`.
    pub(super) fn blocks(
        &self,
        kind: &str,
        worth_parsing: impl Fn(&str) -> bool,
    ) -> Vec<(&HclFile, &Block)> {
        let ids = self.block_ids(kind, worth_parsing);
        ids.into_iter()
            .filter_map(|id| self.block_by_id(id))
            .collect()
    }

    pub(super) fn block(&self, kind: &str, labels: &[&str]) -> Option<(&HclFile, &Block)> {
        self.find(kind, labels, |block| block.has_exact_labels(labels))
    }

    /// The first block of a kind that passes `test`. `names` must be the words that the test looks
    /// for: files without them are not parsed, and the result is remembered under them.
    pub(super) fn find(
        &self,
        kind: &str,
        names: &[&str],
        test: impl Fn(&Block) -> bool,
    ) -> Option<(&HclFile, &Block)> {
        let key = format!("{kind}\n{}", names.join("\n"));
        let id = self.found.get(&key, || self.search(kind, names, test))?;
        self.block_by_id(id)
    }

    fn search(&self, kind: &str, names: &[&str], test: impl Fn(&Block) -> bool) -> Option<BlockId> {
        for id in self.block_ids(kind, |text| contains_all(text, names)) {
            let (_, block) = self.block_by_id(id)?;
            if test(block) {
                return Some(id);
            }
        }
        None
    }

    fn block_ids(&self, kind: &str, worth_parsing: impl Fn(&str) -> bool) -> Vec<BlockId> {
        let mut ids = Vec::new();
        for (file_index, file) in self.files.iter().enumerate() {
            let is_wanted = self.is_outline
                || word_filters_are_off()
                || matches!(file.parsed(), Some(Ok(_))) && kind != "resource"
                || file.may_have_block(kind) && worth_parsing(&file.source.text);
            if !is_wanted {
                continue;
            }
            let Ok(body) = file.body() else {
                continue;
            };
            for (index_in_file, structure) in body.iter().enumerate() {
                if let Some(block) = structure.as_block()
                    && block.has_ident(kind)
                {
                    ids.push(BlockId {
                        file_index,
                        index_in_file,
                    });
                }
            }
        }
        ids
    }

    fn block_by_id(&self, id: BlockId) -> Option<(&HclFile, &Block)> {
        let file = self.files.get(id.file_index)?;
        let block = file.body().ok()?.get(id.index_in_file)?.as_block()?;
        Some((file, block))
    }

    /// The folder that a `module` block calls, if it is a local one.
    pub(super) fn callee(&self, call: &Block) -> Option<PathBuf> {
        let source = literal_argument(call, "source")?;
        source
            .starts_with('.')
            .then(|| paths::join(&self.folder, source))
    }

    /// The folders of the local modules that this module calls.
    pub fn callees(&self) -> Vec<PathBuf> {
        let calls = self.blocks("module", |text| LOCAL_SOURCE.is_match(text));
        calls
            .into_iter()
            .filter_map(|(_, call)| self.callee(call))
            .collect()
    }

    /// As [`Module::callees`], with the installed modules too. Nothing is parsed, so a call in a
    /// comment also counts.
    pub fn likely_callees(&self) -> impl Iterator<Item = PathBuf> {
        let mut folders = Vec::new();
        for source in self.sources() {
            for found in LOCAL_SOURCE.captures_iter(&source.text) {
                let (_, [path]) = found.extract();
                folders.push(paths::join(&self.folder, path));
            }
        }
        folders.extend(self.installed.iter().map(|copy| copy.dir.clone()));
        folders.into_iter()
    }

    /// The files that could not be read, and those that were needed and did not parse.
    pub fn problems(&self) -> Vec<Unknown> {
        let mut problems = Vec::new();
        for file in &self.files {
            if let Some(Err(why)) = file.parsed() {
                problems.push(why.clone());
            }
        }
        problems.extend_from_slice(&self.unread);
        problems
    }
}

pub(super) fn read(files: &Files, path: &Path, contents: Contents) -> Result<HclFile, Unknown> {
    match files.read(path) {
        Ok(source) => HclFile::read(source, contents),
        Err(why) => Err(Cause::from(why).in_file(path)),
    }
}

/// Whether a file is part of its folder's module. OpenTofu reads `x.tofu` in place of `x.tf`.
fn is_code(path: &Path, siblings: &[PathBuf]) -> bool {
    let name = paths::file_name(path);
    let stem = name.trim_end_matches(".json");
    if stem.ends_with(".tf") {
        !siblings.contains(&path.with_file_name(name.replace(".tf", ".tofu")))
    } else {
        stem.ends_with(".tofu")
    }
}

fn contains_all(text: &str, words: &[&str]) -> bool {
    words.iter().all(|word| text.contains(word))
}
