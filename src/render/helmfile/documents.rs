//! The documents of a helmfile. Every environment reads them, and they may list thousands of environments, so each
//! file is split and parsed once.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::template::{FilledYaml, Scope, plain_yaml};
use crate::model::{Memo, Span, Unknown};
use crate::render::ParseCache;

pub struct Document {
    pub span: Span,
    /// What it holds, unless it is a template.
    plain: Option<FilledYaml>,
}

impl Document {
    pub fn fill(&self, scope: Scope) -> Result<FilledYaml, Unknown> {
        match &self.plain {
            Some(plain) => Ok(plain.clone()),
            None => scope.fill_yaml(&self.span),
        }
    }
}

pub struct Documents<'a> {
    pub cache: &'a ParseCache<'a>,
    by_file: Memo<PathBuf, Result<Arc<[Document]>, Unknown>>,
}

impl<'a> Documents<'a> {
    pub fn new(cache: &'a ParseCache<'a>) -> Self {
        Self {
            cache,
            by_file: Memo::default(),
        }
    }

    pub fn of_file(&self, path: &Path) -> Result<Arc<[Document]>, Unknown> {
        self.by_file.get(path, || self.split(path))
    }

    fn split(&self, path: &Path) -> Result<Arc<[Document]>, Unknown> {
        let file = self.cache.text(path)?;
        let mut documents = Vec::new();
        let mut start = 0;
        for text in file.text.split_inclusive("\n---") {
            let length = text.strip_suffix("---").unwrap_or(text).len();
            let span = Span::new(&file, start..start + length);
            let plain = plain_yaml(self.cache, &span);
            documents.push(Document { span, plain });
            start += text.len();
        }
        Ok(documents.into())
    }
}
