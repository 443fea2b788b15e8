//! The shape of an affinity in Helm values.
//!
//! Charts give `affinity` shapes of their own, so most of it cannot be checked. But one that uses Kubernetes' own
//! names for required and preferred terms is passed on as it is, and must have Kubernetes' shape from there down.

use crate::extract::Reader;
use crate::extract::pod::{PREFERRED, REQUIRED};
use crate::model::Fault;
use crate::syntax::{Entry, Tree};

/// One of the maps that an affinity is made of.
struct Level {
    name: &'static str,
    fields: &'static [(&'static str, Holds)],
}

enum Holds {
    Data,
    Map(&'static Level),
    List(&'static Level),
}

static REQUIREMENT: Level = Level {
    name: "an item of `matchExpressions`",
    fields: &[
        ("key", Holds::Data),
        ("operator", Holds::Data),
        ("values", Holds::Data),
    ],
};

static LABEL_SELECTOR: Level = Level {
    name: "`labelSelector`",
    fields: &[
        ("matchLabels", Holds::Data),
        ("matchExpressions", Holds::List(&REQUIREMENT)),
    ],
};

static POD_TERM: Level = Level {
    name: "a pod affinity term",
    fields: &[
        ("labelSelector", Holds::Map(&LABEL_SELECTOR)),
        ("namespaceSelector", Holds::Map(&LABEL_SELECTOR)),
        ("topologyKey", Holds::Data),
        ("namespaces", Holds::Data),
        ("matchLabelKeys", Holds::Data),
        ("mismatchLabelKeys", Holds::Data),
    ],
};

static PREFERRED_POD_TERM: Level = Level {
    name: "a preferred term",
    fields: &[
        ("weight", Holds::Data),
        ("podAffinityTerm", Holds::Map(&POD_TERM)),
    ],
};

static POD_AFFINITY: Level = Level {
    name: "`podAffinity` or `podAntiAffinity`",
    fields: &[
        (REQUIRED, Holds::List(&POD_TERM)),
        (PREFERRED, Holds::List(&PREFERRED_POD_TERM)),
    ],
};

static NODE_TERM: Level = Level {
    name: "a node selector term",
    fields: &[
        ("matchExpressions", Holds::List(&REQUIREMENT)),
        ("matchFields", Holds::List(&REQUIREMENT)),
    ],
};

static NODE_TERMS: Level = Level {
    name: "`requiredDuringSchedulingIgnoredDuringExecution`",
    fields: &[("nodeSelectorTerms", Holds::List(&NODE_TERM))],
};

static PREFERRED_NODE_TERM: Level = Level {
    name: "a preferred term",
    fields: &[
        ("weight", Holds::Data),
        ("preference", Holds::Map(&NODE_TERM)),
    ],
};

static NODE_AFFINITY: Level = Level {
    name: "`nodeAffinity`",
    fields: &[
        (REQUIRED, Holds::Map(&NODE_TERMS)),
        (PREFERRED, Holds::List(&PREFERRED_NODE_TERM)),
    ],
};

impl Level {
    fn field(&self, key: &str) -> Option<&Holds> {
        let (_, holds) = self.fields.iter().find(|(name, _)| *name == key)?;
        Some(holds)
    }

    /// This level, or the first below it, that has the field.
    fn home_of(&self, key: &str) -> Option<&Self> {
        if self.field(key).is_some() {
            return Some(self);
        }
        self.fields.iter().find_map(|(_, holds)| match holds {
            Holds::Map(below) | Holds::List(below) => below.home_of(key),
            Holds::Data => None,
        })
    }
}

pub fn check(reader: &mut Reader, affinity: &Tree) {
    for Entry { key, value, .. } in affinity.entries() {
        let top = match key.as_str() {
            "nodeAffinity" => &NODE_AFFINITY,
            "podAffinity" | "podAntiAffinity" => &POD_AFFINITY,
            _ => continue,
        };
        if value.children().any(Tree::is_collection)
            && (value.get(REQUIRED).is_some() || value.get(PREFERRED).is_some())
        {
            check_level(reader, value, top, top);
        }
    }
    for entry in affinity.entries() {
        if [REQUIRED, PREFERRED].contains(&entry.key.as_str()) && entry.value.is_collection() {
            reader.misplaced(entry, "`nodeAffinity`, `podAffinity` or `podAntiAffinity`");
        }
    }
}

fn check_level(reader: &mut Reader, map: &Tree, level: &Level, top: &Level) {
    for entry in map.entries() {
        let value = &entry.value;
        match level.field(&entry.key) {
            Some(Holds::Data) => {}
            Some(Holds::List(_)) if value.is_map() => flag_type(reader, entry, "a list"),
            Some(Holds::Map(_)) if value.is_list() => flag_type(reader, entry, "a map"),
            Some(Holds::Map(below) | Holds::List(below)) => {
                for item in value.one_or_many() {
                    check_level(reader, item, below, top);
                }
            }
            None => {
                if !value.is_null()
                    && let Some(home) = top.home_of(&entry.key)
                {
                    reader.misplaced(entry, home.name);
                }
            }
        }
    }
}

fn flag_type(reader: &mut Reader, entry: &Entry, expected: &'static str) {
    let fault = Fault::WrongType {
        field: entry.key.clone(),
        expected,
        found: entry.value.type_name(),
    };
    reader.flag(fault, &entry.value.span);
}
