//! The file of a snapshot on disk.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use crate::cli::failure::Failure;
use crate::discover::Files;
use crate::extract::snapshot::format::{SnapshotFile, VERSION, WorkloadEntry};
use crate::extract::snapshot::parse;
use crate::model::{ReadError, SourceFile, paths};
use crate::syntax::yaml;
use crate::wording::evidence;

const WORKLOADS_KEY: &str = "\nworkloads:\n";
const ITEM_START: &str = "\n- ";
/// How much of the list of workloads is parsed at a time.
const BATCH_BYTES: usize = 1 << 20;

/// Which workloads are needed. The others may be left out, since a large cluster has too many to hold.
type Wanted<'a> = &'a dyn Fn(&WorkloadEntry) -> bool;

/// `None` if there is no such file.
pub fn read(files: &Files, path: &Path, wanted: Wanted) -> Result<Option<SnapshotFile>, Failure> {
    match files.read(path) {
        Ok(file) => match parse_in_batches(&file, wanted) {
            Some(snapshot) => Ok(Some(snapshot)),
            None => Ok(Some(parse(&file).map_err(Failure::Located)?.0)),
        },
        Err(ReadError::Missing) => Ok(None),
        Err(error) => {
            let (shown, reason) = (paths::display(path), evidence::read_error(&error));
            Err(format!("cannot read `{shown}`: {reason}").into())
        }
    }
}

/// The tree of a large cluster's whole file would take too much memory. This gives `None` for a file that is broken, or
/// is not laid out as we write it. Parsing that as a whole then finds the line.
fn parse_in_batches(file: &SourceFile, wanted: Wanted) -> Option<SnapshotFile> {
    let (head, mut rest) = file.text.split_once(WORKLOADS_KEY)?;
    let mut snapshot = parse_text(head.into())?;
    while !rest.is_empty() {
        let mut starts = rest.match_indices(ITEM_START).map(|(offset, _)| offset + 1);
        let end = starts.find(|&offset| offset > BATCH_BYTES);
        let (batch, later) = rest.split_at_checked(end.unwrap_or(rest.len()))?;
        let part = parse_text(format!("{head}{WORKLOADS_KEY}{batch}"))?;
        snapshot
            .workloads
            .extend(part.workloads.into_iter().filter(wanted));
        rest = later;
    }
    Some(snapshot)
}

fn parse_text(text: String) -> Option<SnapshotFile> {
    let (snapshot, _) = parse(&SourceFile::new("".into(), text)).ok()?;
    Some(snapshot)
}

/// The same files, but the snapshots in a folder have no workloads.
pub fn without_workloads(files: &Files, folder: &Path) -> Files {
    let mut texts = Vec::new();
    for path in files.files_in(folder) {
        if let Ok(file) = files.read(&path)
            && let Some((head, _)) = file.text.split_once(WORKLOADS_KEY)
        {
            texts.push((path, head.as_bytes().into()));
        }
    }
    files.with_texts(texts)
}

/// A new snapshot is the cure for a broken one, as after a merge conflict. One from a later release is not replaced,
/// since it may hold what this release would drop.
pub fn read_unless_broken(
    files: &Files,
    path: &Path,
    wanted: Wanted,
) -> Result<Option<SnapshotFile>, Failure> {
    match read(files, path, wanted) {
        Err(Failure::Located(problem)) if !is_newer(&problem.primary.span.file.text) => Ok(None),
        outcome => outcome,
    }
}

fn is_newer(text: &str) -> bool {
    let written = yaml::top_level_field(text, "version");
    written.and_then(|version| version.parse::<u32>().ok()) > Some(VERSION)
}

pub fn write(path: &Path, text: &str) -> Result<(), String> {
    replace(path, text).map_err(|error| format!("cannot write `{}`: {error}", paths::display(path)))
}

/// Renames a new file over the old one, which therefore stays whole until the new one is.
fn replace(path: &Path, text: &str) -> io::Result<()> {
    let folder = paths::folder(path);
    if folder.is_symlink() {
        return Err(io::Error::other(
            "its folder is a link, which may lead anywhere",
        ));
    }
    fs::create_dir_all(folder)?;
    // Unlike a plain temporary file, this one gets the permissions of any other new file.
    let mut file = tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}
