//! Fills in a helmfile's templates, and reads the files of values that it names.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::model::{Span, Unknown, paths};
use crate::render::ParseCache;
use crate::syntax::gotmpl::{self, Filled, Tool};
use crate::syntax::{Entry, Extent, Tree, Value, yaml};

/// What a template can see.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub cache: &'a ParseCache<'a>,
    /// The folder from which paths are written.
    pub folder: &'a Path,
    pub environment: &'a str,
    /// `.Values`.
    pub values: &'a Tree,
    /// `.Release`, in the fields and files of a release.
    pub release: Option<&'a Tree>,
}

#[derive(Clone)]
pub struct FilledYaml {
    pub parsed: yaml::Parsed,
    /// Whether some of it was still a template.
    pub has_gaps: bool,
    /// Whether an `if` or a loop is among the gaps.
    pub has_branches: bool,
}

impl FilledYaml {
    /// Its one map, which is empty for an empty file. `None` if a template hides which keys it has.
    pub fn into_map(self, span: &Span) -> Option<Tree> {
        let Some(first) = self.parsed.whole().ok()?.documents.into_iter().next() else {
            return (!self.has_gaps).then(|| Tree::map(Vec::new(), span));
        };
        if first.root.is_null() && !self.has_gaps {
            return Some(Tree::map(Vec::new(), span));
        }
        (first.root.is_map() && !first.branching).then_some(first.root)
    }
}

/// A map of which only these entries are known, since helmfile's command line sets the others.
pub fn partial_map(entries: Vec<Entry>, span: &Span) -> Tree {
    Tree::map(entries, span).with_extent(Extent::Partial)
}

/// `None` if the text is a template.
pub fn plain_yaml(cache: &ParseCache, written: &Span) -> Option<FilledYaml> {
    if written.text().contains("{{") {
        return None;
    }
    let text = Tree::string(written.text(), written);
    Some(FilledYaml {
        parsed: Arc::unwrap_or_clone(cache.strings.parse(&text)),
        has_gaps: false,
        has_branches: false,
    })
}

impl Scope<'_> {
    pub fn fill(&self, text: &str, typed_at: &Span) -> Result<Filled, Unknown> {
        let environment = vec![
            Entry::new("Name", Tree::string(self.environment, typed_at)),
            Entry::new("Values", self.values.clone()),
        ];
        let mut data = vec![
            Entry::new("Environment", partial_map(environment, typed_at)),
            Entry::new("Values", self.values.clone()),
            Entry::new("StateValues", self.values.clone()),
        ];
        if let Some(release) = self.release {
            data.push(Entry::new("Release", release.clone()));
        }
        let tool = Tool::Helmfile(&|written| self.read_file(written));
        gotmpl::fill(text, &partial_map(data, typed_at), tool).map_err(|limit| limit.at(typed_at))
    }

    fn read_file(&self, written: &str) -> Option<Tree> {
        let file = self.cache.text(&paths::join(self.folder, written)).ok()?;
        Some(Tree::string(&file.text, &Span::whole(&file)))
    }

    /// Fills in each string of a tree.
    pub fn fill_strings(&self, tree: &mut Tree) {
        tree.rewrite(&mut |value| self.fill_string(value));
    }

    pub fn fill_string(&self, value: &mut Tree) {
        if let Some(text) = value.as_str()
            && text.contains("{{")
        {
            value.value = match self.fill(text, &value.span) {
                Ok(filled) => Value::String(filled.text.into()),
                Err(_) => Value::Unknown,
            };
        }
    }

    pub fn fill_yaml(&self, template: &Span) -> Result<FilledYaml, Unknown> {
        if let Some(plain) = plain_yaml(self.cache, template) {
            return Ok(plain);
        }
        let Filled { text, has_gaps } = self.fill(template.text(), template)?;
        let mut parsed = yaml::parse_embedded(&text, template);
        // The parser sees only the tags inside a document. One before it may add keys, or leave out all of them.
        if has_gaps && yaml::starts_with_tag(&text) {
            for document in &mut parsed.documents {
                document.branching = true;
            }
        }
        Ok(FilledYaml {
            parsed,
            has_gaps,
            has_branches: has_gaps && yaml::has_branches(&text),
        })
    }

    /// helmfile takes a values file for a template if its name ends in `.gotmpl`.
    pub fn values_file(&self, path: &Path) -> Result<FilledYaml, Unknown> {
        if paths::file_name(path).ends_with(".gotmpl") {
            let beside_file = Scope {
                folder: paths::folder(path),
                ..*self
            };
            return beside_file.fill_yaml(&Span::whole(&self.cache.text(path)?));
        }
        Ok(FilledYaml {
            parsed: Arc::unwrap_or_clone(self.cache.whole(path)?),
            has_gaps: false,
            has_branches: false,
        })
    }

    /// What an item of `values` or `secrets` refers to.
    pub fn layer(&self, item: &Tree, prefix: &str) -> Layer {
        match item.as_str() {
            _ if item.is_map() => Layer::Inline,
            Some(written) if !item.is_unknown() && !written.contains("://") => {
                let files = self.cache.glob(self.folder, &format!("{prefix}{written}"));
                if files.is_empty() {
                    Layer::Missing
                } else {
                    Layer::Files(files)
                }
            }
            _ => Layer::Unknown,
        }
    }

    /// SOPS encrypts values and not keys, so a file of secrets shows which values it overrides.
    pub fn secrets_file(&self, path: &Path) -> Option<Tree> {
        let mut secrets = self.cache.first(path).ok()??;
        secrets.map_mut()?.remove("sops");
        Some(secrets)
    }
}

pub enum Layer {
    Inline,
    Files(Vec<PathBuf>),
    Missing,
    /// A URL, or a path that cannot be worked out.
    Unknown,
}

/// Whether helmfile stops at a file that is missing. The first of `settings` that says so decides.
pub fn requires_files(settings: [&Tree; 2]) -> bool {
    settings
        .iter()
        .find_map(|setting| setting.str_at("missingFileHandler"))
        .is_none_or(|handler| handler == "Error")
}
