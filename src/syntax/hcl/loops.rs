//! Iteration over collections: `for` expressions, and the elements of a `for_each`.

use std::collections::BTreeMap;

use hcl_edit::expr::ForExpr;

use super::expression::{Context, truth};
use super::{Evaluated, Invalid, is_unknown};
use crate::model::{Span, Str};
use crate::syntax::{Entry, Extent, Tree, Type, Value};

/// A member of a collection. Its key is its index in a list, and the value itself in a set.
pub(super) struct Element {
    pub key: Tree,
    pub value: Tree,
}

impl Element {
    /// The value of `each`, or of the iterator of a `dynamic` block.
    pub fn to_object(&self) -> Tree {
        let entries = vec![
            Entry::new("key", self.key.clone()),
            Entry::new("value", self.value.clone()),
        ];
        Tree::map(entries, &self.key.span)
    }
}

/// The elements in the order in which Terraform walks them. `None` for what is no collection.
pub(super) fn elements(collection: &Tree) -> Option<Vec<Element>> {
    if !collection.is_collection() {
        return None;
    }
    let is_set = matches!(collection.declared_type(), Some(Type::Set(_)));
    let mut elements = Vec::new();
    for (index, item) in collection.items().iter().enumerate() {
        let key = if is_set {
            item.clone()
        } else {
            Tree::new(Value::Number(index as f64), &collection.span)
        };
        elements.push(Element {
            key,
            value: item.clone(),
        });
    }
    let mut entries: Vec<_> = collection.entries().iter().collect();
    entries.sort_by_key(|entry| &entry.key);
    for entry in entries {
        elements.push(Element {
            key: Tree::string(entry.key.clone(), &entry.key_span),
            value: entry.value.clone(),
        });
    }
    Some(elements)
}

/// The elements of a `for_each`. If it may have more, an unknown element is added to stand for
/// them.
pub(super) fn for_each_elements(collection: &Tree) -> (Vec<Element>, Extent) {
    let (mut elements, extent) = match elements(collection) {
        Some(elements) => (elements, collection.extent()),
        None if collection.is_null() => (Vec::new(), Extent::Whole),
        None => (Vec::new(), Extent::Partial),
    };
    if extent == Extent::Partial {
        elements.push(Element {
            key: Tree::unknown(&collection.span),
            value: Tree::unknown(&collection.span),
        });
    }
    (elements, extent)
}

/// What a `for` expression makes of one element.
enum Produced {
    /// The key is there when the expression makes an object.
    Member { key: Option<Tree>, value: Tree },
    /// The element is left out. The extent says whether it might belong in the result after all.
    Nothing(Extent),
}

pub(super) fn evaluate(context: Context, for_expr: &ForExpr, span: &Span) -> Evaluated {
    let intro = &for_expr.intro;
    let mut collection = context.evaluate(&intro.collection_expr)?;
    if is_unknown(&collection) {
        return Ok(Tree::unknown(&collection.span));
    }
    if collection.is_null() && context.is_outline() {
        collection = Tree::list(Vec::new(), span);
    }
    let key_name = intro.key_var.as_ref().map(|name| name.as_str());
    let mut extent = collection.extent();
    let mut keys = Vec::new();
    let mut values = Vec::new();
    for element in elements(&collection).ok_or(Invalid)? {
        let produced = context.with_element(key_name, &intro.value_var, &element, |inner| {
            produce(inner, for_expr, &element)
        })?;
        match produced {
            Produced::Member { key, value } => {
                keys.extend(key);
                values.push(value);
            }
            Produced::Nothing(doubt) => extent = extent.max(doubt),
        }
        if context.scope.run.is_exhausted() {
            return Ok(Tree::unknown(span));
        }
    }
    let result = match for_expr.key_expr {
        Some(_) => object(keys, values, for_expr.grouping, span)?,
        None => Tree::list(values, span),
    };
    Ok(result.with_extent(extent))
}

fn produce(context: Context, for_expr: &ForExpr, element: &Element) -> Result<Produced, Invalid> {
    let run = context.scope.run;
    if let Some(condition) = &for_expr.cond {
        let (condition, used_default) = run.noting_defaults(|| context.member(&condition.expr));
        match truth(&condition?)? {
            Some(true) => {}
            Some(false) if used_default || is_disabled_by_default(context, &element.value) => {
                return Ok(Produced::Nothing(Extent::Presumed));
            }
            Some(false) => return Ok(Produced::Nothing(Extent::Whole)),
            None => return Ok(Produced::Nothing(Extent::Partial)),
        }
    }
    let key = match &for_expr.key_expr {
        Some(key) => Some(context.member(key)?),
        None => None,
    };
    if key.as_ref().is_some_and(is_unknown) {
        return Ok(Produced::Nothing(Extent::Partial));
    }
    let value = context.member(&for_expr.value_expr)?;
    Ok(Produced::Member { key, value })
}

/// Whether a variable's default switches off the value or a field of it, as in
/// `{ enabled = false }`.
fn is_disabled_by_default(context: Context, value: &Tree) -> bool {
    let run = context.scope.run;
    run.is_off_by_default(value) || value.children().any(|field| run.is_off_by_default(field))
}

/// With `grouping`, which is written `...`, the values of each key make a list. Without it, a
/// repeated key is an error.
fn object(keys: Vec<Tree>, values: Vec<Tree>, grouping: bool, span: &Span) -> Evaluated {
    let mut groups = BTreeMap::<Str, (Span, Vec<Tree>)>::new();
    for (key, value) in keys.into_iter().zip(values) {
        let name = key.scalar().ok_or(Invalid)?;
        let (_, group) = groups.entry(name).or_insert((key.span, Vec::new()));
        group.push(value);
    }
    let mut entries = Vec::new();
    for (key, (key_span, group)) in groups {
        let value = match group.as_slice() {
            _ if grouping => Tree::list(group, span),
            [only] => only.clone(),
            _ => return Err(Invalid),
        };
        entries.push(Entry {
            key,
            key_span,
            value,
        });
    }
    Ok(Tree::map(entries, span))
}
