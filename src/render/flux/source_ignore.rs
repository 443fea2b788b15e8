//! The files that Flux leaves out of a source, after `sourceignore` in fluxcd/pkg.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::discover::Files;
use crate::model::Memo;
use crate::syntax::Tree;

/// Those of Flux's default patterns that can match a manifest.
const DEFAULTS: &str = ".github/\n.circleci/\n.travis.yml\n.gitlab-ci.yml\nappveyor.yml\n.drone.yml\ncloudbuild.yaml\n\
                        codeship-services.yml\ncodeship-steps.yml\n.goreleaser.yml\n.sops.yaml\n.flux.yaml";

pub struct SourceIgnore<'a> {
    files: &'a Files,
    root: &'a Path,
    /// `spec.ignore` of the source, which takes precedence over `.sourceignore` files and replaces the defaults.
    from_spec: Option<Gitignore>,
    by_folder: Memo<PathBuf, Arc<Gitignore>>,
}

fn compile(folder: &Path, patterns: &str) -> Gitignore {
    let mut builder = GitignoreBuilder::new(folder);
    for line in patterns.lines() {
        // A malformed pattern matches nothing.
        _ = builder.add_line(None, line);
    }
    builder.build().unwrap_or(Gitignore::empty())
}

/// Whether the patterns exclude a file, or `None` if none of them matches it.
fn is_excluded_by(patterns: &Gitignore, path: &Path) -> Option<bool> {
    let found = patterns.matched_path_or_any_parents(path, false);
    (!found.is_none()).then_some(found.is_ignore())
}

impl<'a> SourceIgnore<'a> {
    pub fn new(files: &'a Files, root: &'a Path, source: Option<&Tree>) -> Self {
        let from_spec = source
            .and_then(|source| source.str_at("spec.ignore"))
            .map(|patterns| compile(root, patterns));
        Self {
            files,
            root,
            from_spec,
            by_folder: Memo::default(),
        }
    }

    /// `spec.ignore` decides first, and then the nearest `.sourceignore` with a pattern that matches.
    pub fn excludes(&self, path: &Path) -> bool {
        if !path.starts_with(self.root) {
            return false;
        }
        if let Some(patterns) = &self.from_spec
            && let Some(is_excluded) = is_excluded_by(patterns, path)
        {
            return is_excluded;
        }
        for folder in path.ancestors().skip(1) {
            if !folder.starts_with(self.root) {
                break;
            }
            let patterns = self.by_folder.get(folder, || self.read_patterns(folder));
            if let Some(is_excluded) = is_excluded_by(&patterns, path) {
                return is_excluded;
            }
        }
        false
    }

    fn read_patterns(&self, folder: &Path) -> Arc<Gitignore> {
        let mut patterns = String::new();
        if folder == self.root && self.from_spec.is_none() {
            patterns.push_str(DEFAULTS);
        }
        if let Ok(file) = self.files.read(&folder.join(".sourceignore")) {
            patterns.push('\n');
            patterns.push_str(&file.text);
        }
        Arc::new(compile(folder, &patterns))
    }
}
