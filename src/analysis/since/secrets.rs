//! Whether a change edits values that cannot be read.

use std::path::PathBuf;

use crate::discover::{Files, Globs};
use crate::model::names;
use crate::syntax::yaml;

/// A file in which a Secret, or an encrypted document, is new or has changed. Which releases take values from it
/// cannot always be told, as where Terraform or a plugin decrypts it.
pub fn changed_file(before: &Files, now: &Files) -> Option<PathBuf> {
    let listing = now.list(now.root(), &Globs::default()).tidied();
    for file in listing.files {
        if let Ok(current) = now.read_listed(&file.path)
            && secrets_in(&current.text).next().is_some()
        {
            let earlier = before.read(&file.path);
            let earlier_text = earlier.as_ref().map_or("", |earlier| &earlier.text);
            // Line endings do not count, since git may convert them as it checks a file out.
            let current_lines = secrets_in(&current.text).flat_map(str::lines);
            if current_lines.ne(secrets_in(earlier_text).flat_map(str::lines)) {
                return Some(file.path);
            }
        }
    }
    None
}

/// SealedSecrets, ExternalSecrets and the like count too, since they make a Secret.
fn secrets_in(text: &str) -> impl Iterator<Item = &str> {
    yaml::documents_in(text).filter(|document| {
        names::has_ciphertext(document)
            || yaml::top_level_field(document, "kind").is_some_and(|kind| kind.ends_with("Secret"))
    })
}
