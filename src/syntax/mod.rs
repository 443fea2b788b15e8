//! Parsers. YAML, JSON, TOML and HCL become one tree type, and every value keeps the span it came from.

mod conditions;
mod embedded;
pub mod gotmpl;
pub mod hcl;
mod indirect;
mod known_keys;
mod merge;
mod path;
pub mod shell;
pub mod toml;
mod tree;
pub mod typed;
mod types;
mod words;
pub mod yaml;

pub use self::conditions::Conditions;
pub use self::indirect::IndirectText;
pub use self::known_keys::KnownKeys;
pub use self::path::{Step, unescape_pointer};
pub use self::tree::{Entry, Extent, Map, Tree, Value};
pub use self::types::Type;
pub use self::words::{WordSet, WordSets, Words, word_filters_are_off};
