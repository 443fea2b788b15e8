//! The walk of the working tree.

use std::path::Path;
use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use rayon::prelude::*;
use walkdir::{DirEntry, WalkDir};

use super::{Files, Globs, Listed, Listing, is_tool_folder};
use crate::model::{Skipped, paths};

/// The ignore files in force, outermost first.
type Ignores = Vec<Arc<Gitignore>>;

pub fn walk(files: &Files, folder: &Path, exclude: &Globs) -> Listing {
    let root = files.root();
    let above: Vec<_> = folder.ancestors().skip(1).take_while(|parent| parent.starts_with(root)).collect();
    let inherited = above.into_iter().rev().map(|parent| ignore_file(parent, ".gitignore"));
    let ignores: Ignores = std::iter::once(ignore_file(root, ".git/info/exclude")).chain(inherited).collect();
    Walk { files, exclude }.folder(folder, &ignores)
}

fn ignore_file(folder: &Path, name: &str) -> Arc<Gitignore> {
    let mut builder = GitignoreBuilder::new(folder);
    if folder.join(name).is_file() {
        // Git passes over a malformed line and keeps the rest, and so does the builder.
        builder.add(folder.join(name));
    }
    Arc::new(builder.build().unwrap_or_else(|_| Gitignore::empty()))
}

struct Walk<'a> {
    files: &'a Files,
    exclude: &'a Globs,
}

impl Walk<'_> {
    /// Lists one level at a time, so that the subfolders can be walked in parallel.
    fn folder(&self, folder: &Path, inherited: &Ignores) -> Listing {
        let mut listing = Listing::default();
        let mut entries = Vec::new();
        for entry in WalkDir::new(folder).min_depth(1).max_depth(1) {
            match entry {
                Ok(entry) => entries.push(entry),
                Err(error) => {
                    let cause = error.io_error().map(ToString::to_string).unwrap_or_default();
                    listing.skipped.push(Skipped::new(error.path().unwrap_or(folder), format!("unreadable: {cause}")));
                }
            }
        }
        let own = entries.iter().any(|entry| entry.file_name() == ".gitignore");
        let extended = own.then(|| [inherited.as_slice(), &[ignore_file(folder, ".gitignore")]].concat());
        let ignores = extended.as_ref().unwrap_or(inherited);

        let mut subfolders = Vec::new();
        for entry in entries.into_iter().filter(|entry| self.wants(entry, ignores)) {
            if entry.file_type().is_dir() {
                subfolders.push(entry.into_path());
            } else if entry.file_type().is_file() {
                listing.files.extend(Listed::found(entry.into_path()));
            } else {
                self.special(entry.path(), &mut listing);
            }
        }
        let below = subfolders.par_iter().map(|subfolder| self.folder(subfolder, ignores));
        listing.merged(below.reduce(Listing::default, Listing::merged))
    }

    fn wants(&self, entry: &DirEntry, ignores: &Ignores) -> bool {
        let is_folder = entry.file_type().is_dir();
        let mut opinions = ignores.iter().rev().map(|ignore| ignore.matched(entry.path(), is_folder));
        !(is_folder && is_tool_folder(paths::file_name(entry.path()))
            || opinions.find(|opinion| !opinion.is_none()).is_some_and(|opinion| opinion.is_ignore())
            || self.exclude.matches(entry.path()))
    }

    /// Links, pipes and devices. Only a link to a file of the repository is read.
    fn special(&self, path: &Path, listing: &mut Listing) {
        if path.is_dir() {
            listing.skipped.push(Skipped::new(path, "a link to a folder, which is not followed"));
        } else if let Some(listed) = Listed::found(path.to_owned()) {
            match self.files.check(path) {
                Ok(()) => listing.files.push(listed),
                Err(why) => listing.skipped.push(Skipped::new(path, why.to_string())),
            }
        }
    }
}
