//! Reads fields of a known shape, and notes each way in which the text departs from it.

use std::fmt::Display;
use std::path::Path;
use std::sync::Arc;

use super::{Context, Inventory};
use crate::discover::FileKind;
use crate::model::{
    AssumptionKind, Cause, Change, Declaration, Defect, Effect, Fault, NodeEdit, Nodes, Object,
    Origin, Pool, Sign, SourceFile, Span, Spelling, Text, Unknown, conventions, names,
};
use crate::render::{Document, Doubt, Shape, group_and_kind, has_reference};
use crate::syntax::{Entry, Tree, Value};

/// What stands between the text and the cluster.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strictness {
    /// The API server, which refuses a wrong type or an unknown field.
    ApiServer,
    /// A tool's own decoder, which turns numbers and booleans into strings and may pass over other fields.
    Tool,
    /// A template or an operator, which may take any shape.
    Loose,
}

pub struct Reader<'a> {
    pub context: Context<'a>,
    pub out: &'a mut Inventory,
    pub origin: Arc<Origin>,
    pub object: Option<Arc<Object>>,
    pub strictness: Strictness,
    /// Something was flagged for which the object would be refused.
    pub refused: bool,
    /// Why the structure of the document cannot be trusted.
    pub unsure: Option<Unknown>,
    /// The document is merged into another, which may have the fields that it lacks.
    pub is_patch: bool,
    branching: bool,
    /// The file in which the document as a whole is typed.
    source: Option<Arc<SourceFile>>,
}

impl<'a> Reader<'a> {
    pub fn new(context: Context<'a>, origin: &Arc<Origin>, out: &'a mut Inventory) -> Self {
        let origin = Arc::clone(origin);
        Self {
            context,
            out,
            origin,
            object: None,
            strictness: Strictness::Tool,
            refused: false,
            unsure: None,
            is_patch: false,
            branching: false,
            source: None,
        }
    }

    pub fn for_document(context: Context<'a>, document: &Document, out: &'a mut Inventory) -> Self {
        let object = match &document.shape {
            Shape::Values(object, ..) => Some(Arc::clone(object)),
            _ => group_and_kind(&document.root).map(|_| Arc::new(document.object())),
        };
        let unsure = match &document.doubt {
            Some(Doubt::Unknown(why)) => Some(why.clone()),
            _ if document.branching => Some(Cause::Template.at(&document.name_span())),
            _ => document.skip_mark(),
        };
        let (strictness, branching) = (Strictness::ApiServer, document.branching);
        let is_patch = matches!(document.shape, Shape::Patch);
        let source = Some(Arc::clone(&document.root.span.file));
        Self {
            object,
            strictness,
            unsure,
            is_patch,
            branching,
            source,
            ..Self::new(context, &document.origin, out)
        }
    }

    pub fn is_loose(&self) -> bool {
        self.strictness == Strictness::Loose
    }

    pub fn flag(&mut self, fault: Fault, span: &Span) {
        if self.branching && !fault.is_in_one_word()
            || self.is_loose() && has_reference(span.text())
        {
            return;
        }
        self.refused |= fault.is_refused();
        let (object, build) = (self.object.clone(), self.origin.build.clone());
        let (in_values, is_passed_in) = (self.is_loose(), self.is_passed_in(span));
        self.out.defects.push(Defect {
            object,
            build,
            in_values,
            is_passed_in,
            ..Defect::new(fault, span.clone())
        });
    }

    /// Whether the text at `span` was passed into a template from its values or variables, or into Terraform from a
    /// data file. A patch does not count, since it is typed as the field that it sets.
    fn is_passed_in(&self, span: &Span) -> bool {
        let Some(source) = &self.source else {
            return is_terraform(&self.origin.home) && !is_terraform(span.path());
        };
        source.path != span.path()
            && (is_terraform(&source.path)
                || source.text.contains("{{")
                || source.text.contains("${"))
    }

    pub fn wrong_type(&mut self, field: &str, tree: &Tree, expected: &'static str) {
        if !tree.is_unknown() && !self.is_loose() {
            self.flag(
                Fault::WrongType {
                    field: field.into(),
                    expected,
                    found: tree.type_name(),
                },
                &tree.span,
            );
        }
    }

    /// Whether a field is a list, flagging it if it is something else.
    pub fn expect_list(&mut self, field: &str, tree: &Tree) -> bool {
        if !tree.is_list() {
            self.wrong_type(field, tree, "a list");
        }
        tree.is_list()
    }

    pub fn expect_map(&mut self, field: &str, tree: &Tree) -> bool {
        if !tree.is_map() {
            self.wrong_type(field, tree, "a map");
        }
        tree.is_map()
    }

    pub fn string(&mut self, field: &str, tree: &Tree) -> Text {
        match tree.value {
            Value::Bool(_) | Value::Number(_) if self.strictness != Strictness::Tool => {
                let in_node_selector = field == "nodeSelector";
                self.flag(
                    Fault::Unquoted {
                        read_as: tree.type_name(),
                        in_node_selector,
                    },
                    &tree.span,
                );
            }
            Value::List(_) | Value::Map(_) => self.wrong_type(field, tree, "a string"),
            Value::String(ref text) if conventions::is_stand_in(text) => {
                return Text::unknown(&tree.span);
            }
            _ => {}
        }
        tree.text()
    }

    /// A string field of a map. One that is left out is empty.
    pub fn field(&mut self, map: &Tree, field: &str) -> Text {
        match map.lookup(field) {
            Some(value) => self.string(field, &value),
            None => Text::new("", &map.span),
        }
    }

    /// A field that must be one of a few words, so that its type is beside the point.
    pub fn word(&mut self, map: &Tree, field: &str) -> Text {
        match map.get(field).filter(|tree| tree.scalar().is_some()) {
            Some(tree) => tree.text(),
            None => self.field(map, field),
        }
    }

    pub fn check_key(&mut self, key: &Text) {
        if let Some(found) = key.get()
            && let Some(problem) = names::key_problem(found)
        {
            let found = found.into();
            self.flag(Fault::Key { found, problem }, &key.span);
        }
    }

    pub fn check_value(&mut self, value: &Text) {
        if let Some(found) = value.get()
            && let Some(problem) = names::value_problem(found)
        {
            let found = found.into();
            self.flag(Fault::Value { found, problem }, &value.span);
        }
    }

    /// `None` where it is unknown or misspelt.
    pub fn effect(&mut self, written: &Text, spelling: Spelling) -> Option<Effect> {
        let found = written.get()?;
        let effect = spelling.parse(found);
        if effect.is_none() {
            self.flag(
                Fault::Effect {
                    found: found.into(),
                    spelling,
                },
                &written.span,
            );
        }
        effect
    }

    /// Flags the keys of a map that are not among `fields`, and those written twice.
    /// True if every key is accounted for, so that a field which seems to be missing really is.
    pub fn check_fields(
        &mut self,
        map: &Tree,
        within: &'static str,
        fields: &'static [&'static str],
    ) -> bool {
        self.check_duplicates(map, |_| true);
        let mut sound = !map.is_partial();
        for entry in map
            .entries()
            .iter()
            .filter(|entry| !fields.contains(&entry.key.as_str()))
        {
            sound = false;
            let meant = names::nearest(&entry.key, fields.iter().copied());
            let is_directive = entry.key.starts_with('$') || names::has_placeholder(&entry.key);
            if is_directive || flag_if_misplaced(self, entry, "the pod spec") {
                continue;
            }
            if meant.is_some() || self.strictness == Strictness::ApiServer {
                self.unknown_field(map, entry, within, fields, meant);
            }
        }
        sound
    }

    /// Flags the keys of a map that are near misses of `fields`. Its other keys are not checked.
    pub fn check_near_misses(
        &mut self,
        map: &Tree,
        within: &'static str,
        fields: &'static [&'static str],
    ) {
        for entry in map.entries() {
            if !fields.contains(&entry.key.as_str())
                && let Some(meant) = names::nearest(&entry.key, fields.iter().copied())
                && is_close_miss(&entry.key, meant)
            {
                self.unknown_field(map, entry, within, fields, Some(meant));
            }
        }
    }

    pub fn unknown_field(
        &mut self,
        map: &Tree,
        entry: &Entry,
        within: &'static str,
        fields: &'static [&'static str],
        meant: Option<&'static str>,
    ) {
        let is_taken = meant.is_some_and(|meant| map.entry(meant).is_some());
        self.flag(
            Fault::UnknownField {
                found: entry.key.clone(),
                within,
                fields,
                meant,
                is_taken,
            },
            &entry.key_span,
        );
    }

    /// Flags a field that should stand somewhere else.
    pub fn misplaced(&mut self, entry: &Entry, belongs: impl Display) {
        let fault = Fault::Misplaced {
            field: entry.key.clone(),
            belongs: belongs.to_string(),
        };
        self.flag(fault, &entry.key_span);
    }

    /// Flags a list or map called `field` wherever it stands in `tree`, except in one of `holders`. A driver's
    /// `opaque` settings and an object's `status` may hold anything.
    pub fn check_only_in(&mut self, tree: &Tree, field: &str, holders: &[&Tree], belongs: &str) {
        let is_holder = holders.iter().any(|holder| std::ptr::eq(*holder, tree));
        for entry in tree.entries() {
            if entry.key == field && !is_holder && entry.value.children().next().is_some() {
                self.misplaced(entry, belongs);
            } else if !matches!(entry.key.as_str(), "status" | "opaque") {
                self.check_only_in(&entry.value, field, holders, belongs);
            }
        }
        for item in tree.items() {
            self.check_only_in(item, field, holders, belongs);
        }
    }

    pub fn check_duplicates(&mut self, map: &Tree, matters: impl Fn(&Entry) -> bool) {
        for first in map.shadowed().iter().filter(|first| matters(first)) {
            if let Some(last) = map.entry(&first.key) {
                let equal = first.value.same_data(&last.value);
                self.flag(
                    Fault::Duplicate {
                        key: first.key.clone(),
                        first: first.key_span.clone(),
                        equal,
                    },
                    &last.key_span,
                );
            }
        }
    }

    /// Declares pools that are only part of a cluster. The caller may add what else it knows.
    pub fn declare(
        &mut self,
        cluster: Option<&str>,
        pools: Vec<Pool>,
        span: &Span,
    ) -> &mut Declaration {
        let mut declaration = Declaration::new(&self.origin, pools, span);
        if let Some(why) = &self.unsure {
            declaration.pools = vec![Pool::unknown(why.clone())];
        }
        // With its real values, a chart may declare other pools.
        let by_default = self
            .origin
            .assumptions
            .iter()
            .filter(|assumption| assumption.kind == AssumptionKind::DefaultValues);
        declaration.assumptions.extend(by_default.cloned());
        for assumption in &self.origin.assumptions {
            if assumption.kind.bears_on_pools() {
                for pool in &mut declaration.pools {
                    pool.assumptions.push(assumption.clone());
                }
            }
        }
        declaration.cluster = cluster
            .filter(|name| !name.is_empty() && !names::has_placeholder(name))
            .map(Into::into);
        self.out.deployed.declarations.push_mut(declaration)
    }

    /// Declares one pool, at its own place.
    pub fn declare_pool(&mut self, cluster: Option<&str>, pool: Pool) -> &mut Declaration {
        let span = pool.span.clone();
        self.declare(cluster, vec![pool], &span)
    }

    pub fn edit(&mut self, nodes: Nodes, change: Change, span: &Span) -> &mut NodeEdit {
        let (origin, span) = (Arc::clone(&self.origin), span.clone());
        self.out.edits.push_mut(NodeEdit {
            nodes,
            change,
            deferred: false,
            local: false,
            cluster: None,
            assumptions: Vec::new(),
            origin,
            span,
        })
    }

    pub fn sign(&mut self, cause: Cause, span: &Span) -> &mut Sign {
        self.out.signs.push_mut(Sign {
            cause,
            platforms: &[],
            origin: Arc::clone(&self.origin),
            span: span.clone(),
        })
    }
}

/// The fields of a pod spec that steer it to a node, or decide whether it gets one.
pub const POD_FIELDS: &[&str] = &[
    "tolerations",
    "nodeSelector",
    "affinity",
    "nodeName",
    "hostNetwork",
    "priorityClassName",
    "runtimeClassName",
    "schedulerName",
    "topologySpreadConstraints",
];

pub const AFFINITIES: [&str; 3] = ["nodeAffinity", "podAffinity", "podAntiAffinity"];

/// Flags a pod's scheduling field that stands outside the pod spec.
pub fn flag_if_misplaced(reader: &mut Reader, entry: &Entry, pod_spec: impl Display) -> bool {
    let belongs = match entry.key.as_str() {
        _ if reader.is_loose() || entry.value.is_null() => return false,
        field if POD_FIELDS.contains(&field) => pod_spec.to_string(),
        field if AFFINITIES.contains(&field) => format!("`affinity` in {pod_spec}"),
        _ => return false,
    };
    reader.misplaced(entry, &belongs);
    true
}

fn is_terraform(path: &Path) -> bool {
    FileKind::of(path) == Some(FileKind::Terraform)
}

/// A map may have fields of its own, such as `ruleSelector`, so two typos count only if the first letter is right.
fn is_close_miss(found: &str, meant: &str) -> bool {
    let most_typos = if start_alike(found, meant, 1) { 2 } else { 1 };
    names::slips(found, meant).is_some_and(|typos| typos <= most_typos)
}

/// Whether the first `length` bytes of two words are the same, in any letter case.
pub fn start_alike(found: &str, meant: &str, length: usize) -> bool {
    match (found.get(..length), meant.get(..length)) {
        (Some(found), Some(meant)) => found.eq_ignore_ascii_case(meant),
        _ => false,
    }
}
