//! Path patterns from the command line and the configuration.

use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};

/// Patterns read as in `.gitignore`: one without a slash matches at any depth, and a folder brings its contents.
#[derive(Clone, Debug, Default)]
pub struct Globs {
    patterns: Vec<(PathBuf, GlobMatcher)>,
}

impl Globs {
    pub fn new(base: &Path, patterns: &[String]) -> Result<Self, globset::Error> {
        let compile = |pattern: &String| {
            let pattern = pattern.trim_end_matches('/');
            let anchored = match pattern.strip_prefix("./").or_else(|| pattern.strip_prefix('/')) {
                Some(rest) => rest.to_owned(),
                None if pattern.contains('/') => pattern.to_owned(),
                None => format!("**/{pattern}"),
            };
            Ok((base.to_owned(), GlobBuilder::new(&anchored).literal_separator(true).build()?.compile_matcher()))
        };
        Ok(Self { patterns: patterns.iter().map(compile).collect::<Result<_, _>>()? })
    }

    pub fn is_empty(&self) -> bool {
        self.patterns.is_empty()
    }

    pub fn matches(&self, path: &Path) -> bool {
        self.patterns.iter().any(|pattern| covers(pattern, path))
    }

    pub fn joined(&self, other: &Self) -> Self {
        Self { patterns: [self.patterns.as_slice(), &other.patterns].concat() }
    }

    /// Without the patterns that would hide all of `path`.
    pub fn sparing(&self, path: &Path) -> Self {
        let anything_inside = path.join("\u{1}");
        Self { patterns: self.patterns.iter().filter(|pattern| !covers(pattern, &anything_inside)).cloned().collect() }
    }
}

fn covers((base, glob): &(PathBuf, GlobMatcher), path: &Path) -> bool {
    let Ok(inside) = path.strip_prefix(base) else { return false };
    inside.ancestors().any(|part| !part.as_os_str().is_empty() && glob.is_match(part))
}
