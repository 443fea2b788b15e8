//! The tree that every parser makes. Trees share their children, so a clone is cheap.

use std::hash::{Hash, Hasher};
use std::mem::discriminant;
use std::sync::Arc;

use super::Type;
use crate::model::{Span, Str, Text, names};

#[derive(Clone, Debug)]
pub struct Tree {
    pub value: Value,
    pub span: Span,
}

// Otherwise the tag shares the last byte of a string, which makes each move of a value slow.
#[repr(u64)]
#[derive(Clone, Debug)]
pub enum Value {
    Null,
    /// A null that Terraform has given a type.
    TypedNull(Arc<Type>),
    Bool(bool),
    Number(f64),
    /// May hold placeholders; see [`Tree::is_unknown`].
    String(Str),
    List(Arc<List>),
    Map(Arc<Map>),
    Unknown,
}

/// Whether a collection may hold more than is listed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Extent {
    #[default]
    /// Everything is listed.
    Whole,
    /// A variable's default is empty or leaves something out, and a tfvars file that is not
    /// committed may change that.
    Presumed,
    /// It is made partly from something unknown, which may add members.
    Partial,
}

#[derive(Clone, Debug, Default)]
pub struct List {
    pub items: Vec<Tree>,
    pub extent: Extent,
    /// Its Terraform type, unless it is a tuple.
    pub declared: Option<Type>,
}

#[derive(Clone, Debug, Default)]
pub struct Map {
    pub entries: Vec<Entry>,
    pub extent: Extent,
    /// Earlier copies of keys that were written again.
    pub shadowed: Vec<Entry>,
    /// Its Terraform type, unless it is an object.
    pub declared: Option<Type>,
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub key: Str,
    pub key_span: Span,
    pub value: Tree,
}

impl Entry {
    /// An entry whose key is not written in any file, and so takes the value's span.
    pub fn new(key: &str, value: Tree) -> Self {
        Self {
            key: key.into(),
            key_span: value.span.clone(),
            value,
        }
    }

    pub fn key_text(&self) -> Text {
        Text::new(&self.key, &self.key_span)
    }

    pub fn span(&self) -> Span {
        self.key_span.through(&self.value.span)
    }
}

impl Map {
    pub fn set(&mut self, entry: Entry) {
        match self.entries.iter_mut().find(|old| old.key == entry.key) {
            Some(old) => *old = entry,
            None => self.entries.push(entry),
        }
    }

    pub fn remove(&mut self, key: &str) -> Option<Tree> {
        let index = self.entries.iter().position(|entry| entry.key == key)?;
        Some(self.entries.remove(index).value)
    }
}

impl Tree {
    pub fn new(value: Value, span: &Span) -> Self {
        Self {
            value,
            span: span.clone(),
        }
    }

    pub fn unknown(span: &Span) -> Self {
        Self::new(Value::Unknown, span)
    }

    pub fn string(text: impl Into<Str>, span: &Span) -> Self {
        Self::new(Value::String(text.into()), span)
    }

    pub fn list(items: Vec<Tree>, span: &Span) -> Self {
        Self::new(
            Value::List(Arc::new(List {
                items,
                ..List::default()
            })),
            span,
        )
    }

    pub fn map(entries: Vec<Entry>, span: &Span) -> Self {
        Self::new(
            Value::Map(Arc::new(Map {
                entries,
                ..Map::default()
            })),
            span,
        )
    }

    /// Marks a collection as no more complete than `extent`. It never makes one more complete.
    pub fn with_extent(mut self, extent: Extent) -> Self {
        match &mut self.value {
            Value::List(list) if list.extent < extent => Arc::make_mut(list).extent = extent,
            Value::Map(map) if map.extent < extent => Arc::make_mut(map).extent = extent,
            _ => {}
        }
        self
    }

    pub fn with_type(mut self, declared: Type) -> Self {
        match &mut self.value {
            Value::List(list) => Arc::make_mut(list).declared = Some(declared),
            Value::Map(map) => Arc::make_mut(map).declared = Some(declared),
            _ => {}
        }
        self
    }

    pub fn declared_type(&self) -> Option<&Type> {
        match &self.value {
            Value::List(list) => list.declared.as_ref(),
            Value::Map(map) => map.declared.as_ref(),
            _ => None,
        }
    }

    pub fn extent(&self) -> Extent {
        match &self.value {
            Value::List(list) => list.extent,
            Value::Map(map) => map.extent,
            _ if self.is_unknown() => Extent::Partial,
            _ => Extent::Whole,
        }
    }

    /// Whether it is unknown, or a collection with unknown members besides those listed.
    pub fn is_partial(&self) -> bool {
        self.extent() == Extent::Partial
    }

    pub fn is_null(&self) -> bool {
        matches!(self.value, Value::Null | Value::TypedNull(_))
    }

    pub fn is_list(&self) -> bool {
        matches!(self.value, Value::List(_))
    }

    pub fn is_map(&self) -> bool {
        matches!(self.value, Value::Map(_))
    }

    pub fn is_collection(&self) -> bool {
        self.is_list() || self.is_map()
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self.value, Value::Unknown) || self.as_str().is_some_and(names::has_placeholder)
    }

    /// Null, or a string or collection with nothing in it.
    pub fn is_empty(&self) -> bool {
        match &self.value {
            Value::Null | Value::TypedNull(_) => true,
            Value::String(text) => text.is_empty(),
            Value::List(list) => list.items.is_empty() && list.extent != Extent::Partial,
            Value::Map(map) => map.entries.is_empty() && map.extent != Extent::Partial,
            _ => false,
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Value::String(text) = &self.value {
            Some(text)
        } else {
            None
        }
    }

    pub fn as_bool(&self) -> Option<bool> {
        match &self.value {
            Value::Bool(value) => Some(*value),
            Value::String(text) => text.parse().ok(),
            _ => None,
        }
    }

    pub fn as_number(&self) -> Option<f64> {
        match &self.value {
            Value::Number(value) => Some(*value),
            Value::String(text) => text.parse().ok().filter(|number: &f64| number.is_finite()),
            _ => None,
        }
    }

    /// A number that is not negative, without its fraction.
    pub fn as_count(&self) -> Option<u32> {
        let number = self.as_number()?;
        (number >= 0.0).then_some(number as u32)
    }

    /// A string, boolean or number, as the string that Terraform would convert it to.
    pub fn scalar(&self) -> Option<Str> {
        match &self.value {
            Value::String(text) => Some(text.clone()),
            Value::Bool(value) => Some(compact_str::format_compact!("{value}")),
            // Adding zero turns -0 into 0.
            Value::Number(value) => Some(compact_str::format_compact!("{}", value + 0.0)),
            _ => None,
        }
    }

    /// The value as text with its span. Null is the empty string, and a collection is unknown.
    pub fn text(&self) -> Text {
        match self.scalar() {
            Some(text) => Text::new(&text, &self.span),
            None if self.is_null() => Text::new("", &self.span),
            None => Text::unknown(&self.span),
        }
    }

    pub fn items(&self) -> &[Tree] {
        if let Value::List(list) = &self.value {
            &list.items
        } else {
            &[]
        }
    }

    /// The items of a list, or any other value as the only item. Null has no items.
    pub fn one_or_many(&self) -> &[Tree] {
        if self.is_list() || self.is_null() {
            self.items()
        } else {
            std::slice::from_ref(self)
        }
    }

    pub fn entries(&self) -> &[Entry] {
        if let Value::Map(map) = &self.value {
            &map.entries
        } else {
            &[]
        }
    }

    pub fn shadowed(&self) -> &[Entry] {
        if let Value::Map(map) = &self.value {
            &map.shadowed
        } else {
            &[]
        }
    }

    /// The items of a list, or the values of a map.
    pub fn children(&self) -> impl Iterator<Item = &Tree> {
        self.items()
            .iter()
            .chain(self.entries().iter().map(|entry| &entry.value))
    }

    pub fn entry(&self, key: &str) -> Option<&Entry> {
        self.entries().iter().find(|entry| entry.key == key)
    }

    /// A field, unless it is absent or null.
    pub fn get(&self, key: &str) -> Option<&Tree> {
        let value = &self.entry(key)?.value;
        if value.is_null() { None } else { Some(value) }
    }

    /// The items of a list, or the values of a map. A collection that is shared is copied first.
    pub fn children_mut(&mut self) -> Vec<&mut Tree> {
        match &mut self.value {
            Value::List(list) => Arc::make_mut(list).items.iter_mut().collect(),
            Value::Map(map) => Arc::make_mut(map)
                .entries
                .iter_mut()
                .map(|entry| &mut entry.value)
                .collect(),
            _ => Vec::new(),
        }
    }

    pub fn map_mut(&mut self) -> Option<&mut Map> {
        if let Value::Map(map) = &mut self.value {
            Some(Arc::make_mut(map))
        } else {
            None
        }
    }

    pub fn items_mut(&mut self) -> Option<&mut Vec<Tree>> {
        if let Value::List(list) = &mut self.value {
            Some(&mut Arc::make_mut(list).items)
        } else {
            None
        }
    }

    /// Whether any key at any depth passes the test.
    pub fn has_key(&self, test: &impl Fn(&str) -> bool) -> bool {
        self.entries().iter().any(|entry| test(&entry.key))
            || self.children().any(|child| child.has_key(test))
    }

    /// Calls `change` on every value at any depth, children first.
    pub fn rewrite(&mut self, change: &mut impl FnMut(&mut Tree)) {
        for child in self.children_mut() {
            child.rewrite(change);
        }
        change(self);
    }

    /// Whether a value at any depth below this passes the test.
    pub fn has_descendant(&self, test: &impl Fn(&Tree) -> bool) -> bool {
        self.children()
            .any(|child| test(child) || child.has_descendant(test))
    }

    /// As [`Tree::rewrite`], but only for the values that pass the test. The rest stays shared.
    pub fn rewrite_where(
        &mut self,
        test: &impl Fn(&Tree) -> bool,
        change: &mut impl FnMut(&mut Tree),
    ) {
        if self.has_descendant(test) {
            for child in self.children_mut() {
                child.rewrite_where(test, change);
            }
        }
        if test(self) {
            change(self);
        }
    }

    /// Equality of content: spans and the order of keys do not count.
    pub fn same_data(&self, other: &Tree) -> bool {
        match (&self.value, &other.value) {
            (Value::Unknown, Value::Unknown) => true,
            (Value::Bool(ours), Value::Bool(theirs)) => ours == theirs,
            (Value::Number(ours), Value::Number(theirs)) => ours == theirs,
            (Value::String(ours), Value::String(theirs)) => ours == theirs,
            (Value::List(ours), Value::List(theirs)) => {
                let mut pairs = ours.items.iter().zip(&theirs.items);
                ours.items.len() == theirs.items.len()
                    && pairs.all(|(ours, theirs)| ours.same_data(theirs))
            }
            (Value::Map(ours), Value::Map(theirs)) => {
                ours.entries.len() == theirs.entries.len()
                    && ours.entries.iter().all(|entry| other.has_same_entry(entry))
            }
            _ => self.is_null() && other.is_null(),
        }
    }

    fn has_same_entry(&self, wanted: &Entry) -> bool {
        self.entry(&wanted.key)
            .is_some_and(|entry| entry.value.same_data(&wanted.value))
    }

    /// Hashes the content. Spans do not count, but the order of keys does.
    pub fn hash_data(&self, state: &mut impl Hasher) {
        discriminant(&self.value).hash(state);
        match &self.value {
            Value::String(text) => text.hash(state),
            Value::List(_) | Value::Map(_) => self.children().count().hash(state),
            _ => self.scalar().hash(state),
        }
        for entry in self.entries() {
            entry.key.hash(state);
        }
        for child in self.children() {
            child.hash_data(state);
        }
    }

    /// Data from a table in `rules/`. No file holds it, so every part of it is placed at `span`.
    pub fn from_json(json: &serde_json::Value, span: &Span) -> Self {
        use serde_json::Value as Json;
        match json {
            Json::Null => Self::new(Value::Null, span),
            Json::Bool(value) => Self::new(Value::Bool(*value), span),
            Json::Number(number) => {
                Self::new(number.as_f64().map_or(Value::Unknown, Value::Number), span)
            }
            Json::String(text) => Self::string(text, span),
            Json::Array(items) => {
                let items = items.iter().map(|item| Self::from_json(item, span));
                Self::list(items.collect(), span)
            }
            Json::Object(map) => {
                let entries = map
                    .iter()
                    .map(|(key, value)| Entry::new(key, Self::from_json(value, span)));
                Self::map(entries.collect(), span)
            }
        }
    }

    /// The data as JSON, with `unknown` in place of what cannot be worked out.
    pub fn to_json(&self, unknown: &str) -> serde_json::Value {
        match &self.value {
            Value::Null | Value::TypedNull(_) => serde_json::Value::Null,
            Value::Bool(value) => (*value).into(),
            Value::Number(value) if *value == (*value as i64) as f64 => (*value as i64).into(),
            Value::Number(value) => (*value).into(),
            Value::String(text) => text.as_str().into(),
            Value::List(list) => list
                .items
                .iter()
                .map(|item| item.to_json(unknown))
                .collect(),
            Value::Map(map) => map
                .entries
                .iter()
                .map(|entry| (entry.key.to_string(), entry.value.to_json(unknown)))
                .collect(),
            Value::Unknown => unknown.into(),
        }
    }

    pub fn type_name(&self) -> &'static str {
        match self.value {
            Value::Null | Value::TypedNull(_) => "null",
            Value::Bool(_) => "a boolean",
            Value::Number(_) => "a number",
            Value::String(_) => "a string",
            Value::List(_) => "a list",
            Value::Map(_) => "a map",
            Value::Unknown => "unknown",
        }
    }
}
