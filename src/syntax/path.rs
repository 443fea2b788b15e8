//! Reaching into a tree by a dotted path.

use super::{Entry, Tree};
use crate::model::Str;

/// One step of a path that a user wrote, whose keys may hold dots.
#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    Key(Str),
    Index(usize),
}

/// The key that one part of a JSON pointer stands for.
pub fn unescape_pointer(part: &str) -> String {
    part.replace("~1", "/").replace("~0", "~")
}

/// The keys in `a.b.c`. `split` takes longer to set up than so short a text takes to search.
fn keys(mut path: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let start = path.bytes().position(|byte| byte != b'.')?;
        let (_, rest) = path.split_at(start);
        let length = rest.bytes().position(|byte| byte == b'.');
        let (key, rest) = rest.split_at(length.unwrap_or(rest.len()));
        path = rest;
        Some(key)
    })
}

impl Tree {
    /// The value at `a.b.c`. A list with a single item is stepped through, since that is how a
    /// nested block looks in Terraform.
    /// If a value on the way is unknown, that value is returned.
    pub fn at(&self, path: &str) -> Option<&Tree> {
        keys(path).try_fold(self, Tree::step)
    }

    fn step(&self, key: &str) -> Option<&Tree> {
        match self.items() {
            [only] => only.step(key),
            _ if self.is_unknown() => Some(self),
            _ => self.get(key),
        }
    }

    /// As [`Tree::at`], but a key that a partly known map does not list is unknown rather than
    /// absent.
    pub fn lookup(&self, path: &str) -> Option<Tree> {
        let mut tree = self;
        for key in keys(path) {
            match tree.step(key) {
                Some(next) => tree = next,
                None if tree.is_partial() && tree.entry(key).is_none() => {
                    return Some(Tree::unknown(&tree.span));
                }
                None => return None,
            }
        }
        Some(tree.clone())
    }

    pub fn str_at(&self, path: &str) -> Option<&str> {
        self.at(path)?.as_str()
    }

    /// The string at a path, unless it holds a placeholder.
    pub fn known_at(&self, path: &str) -> Option<&str> {
        self.at(path).filter(|tree| !tree.is_unknown())?.as_str()
    }

    pub fn items_at(&self, path: &str) -> &[Tree] {
        self.at(path).map_or(&[], Tree::items)
    }

    pub fn entries_at(&self, path: &str) -> &[Entry] {
        self.at(path).map_or(&[], Tree::entries)
    }

    pub fn is_true_at(&self, path: &str) -> bool {
        self.at(path).and_then(Tree::as_bool) == Some(true)
    }

    /// Every value that a pattern leads to, with its path. `a[]` stands for each item of a list,
    /// and `*` for each key of a map.
    pub fn select(&self, pattern: &str) -> Vec<(String, &Tree)> {
        let mut found = vec![(String::new(), self)];
        for step in keys(pattern) {
            found = select_fields(found, step.trim_end_matches("[]"));
            for _ in step.matches("[]") {
                found = select_items(found);
            }
        }
        found
    }

    pub fn child(&self, step: &Step) -> Option<&Tree> {
        match step {
            Step::Key(key) => self.entry(key).map(|entry| &entry.value),
            Step::Index(index) => self.items().get(*index),
        }
    }

    pub fn child_mut(&mut self, step: &Step) -> Option<&mut Tree> {
        match step {
            Step::Key(key) => {
                let entries = &mut self.map_mut()?.entries;
                let entry = entries.iter_mut().find(|entry| entry.key == *key)?;
                Some(&mut entry.value)
            }
            Step::Index(index) => self.items_mut()?.get_mut(*index),
        }
    }

    /// Sets the value at a path, making the maps and lists on the way. An index past the end
    /// appends.
    pub fn set(&mut self, path: &[Step], value: Tree) {
        let Some((step, rest)) = path.split_first() else {
            return *self = value;
        };
        if let Some(child) = self.child_mut(step) {
            return child.set(rest, value);
        }
        let span = value.span.clone();
        let mut child = Tree::map(Vec::new(), &span);
        child.set(rest, value);
        match step {
            Step::Key(key) => match self.map_mut() {
                Some(map) => map.set(Entry::new(key, child)),
                None => *self = Tree::map(vec![Entry::new(key, child)], &span),
            },
            Step::Index(_) => match self.items_mut() {
                Some(items) => items.push(child),
                None => *self = Tree::list(vec![child], &span),
            },
        }
    }

    pub fn set_at(&mut self, path: &str, value: Tree) {
        let steps: Vec<_> = path.split('.').map(|key| Step::Key(key.into())).collect();
        self.set(&steps, value);
    }
}

fn select_fields<'a>(maps: Vec<(String, &'a Tree)>, wanted: &str) -> Vec<(String, &'a Tree)> {
    let mut fields = Vec::new();
    for (path, map) in maps {
        let separator = if path.is_empty() { "" } else { "." };
        for Entry { key, value, .. } in map.entries() {
            if (wanted == "*" || key == wanted) && !value.is_null() {
                fields.push((format!("{path}{separator}{key}"), value));
            }
        }
    }
    fields
}

fn select_items(lists: Vec<(String, &Tree)>) -> Vec<(String, &Tree)> {
    let mut items = Vec::new();
    for (path, list) in lists {
        for (index, item) in list.items().iter().enumerate() {
            items.push((format!("{path}[{index}]"), item));
        }
    }
    items
}
