//! What the language server keeps from one run to the next, until a file is added or a cluster changes.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use super::basis::Pairing;
use super::folders::Folders;
use super::layout::Layout;
use crate::model::{Declaration, Destination, EntryPoint, Memo, NodeEdit, Origin, locked};

/// A cache is valid for one configuration and one set of paths.
#[derive(Default)]
pub struct ClusterCache(Mutex<Option<LastRun>>);

struct LastRun {
    /// They are too many to copy for each comparison, as the other inputs are.
    files: Vec<OsString>,
    inputs: Inputs,
    results: Results,
}

/// The pairings of each origin. It is `None` where they hold a span, which an edit could leave out of date.
pub(super) type PairingCache = Memo<Origin, Option<Vec<Pairing>>>;

/// These hold no place in a file's text, so they stay right after an edit that only moves lines.
#[derive(Clone)]
pub(super) struct Results {
    pub folders: Arc<Folders>,
    pub pairings: Arc<PairingCache>,
}

/// Everything that the results depend on, besides which files there are.
#[derive(PartialEq)]
struct Inputs {
    base: PathBuf,
    entry_points: Vec<EntryPoint>,
    destinations: Vec<Destination>,
    declarations: Vec<Declaration>,
    edits: Vec<NodeEdit>,
    /// Declarations and edits are compared without their spans, but a span's file may decide the cluster.
    span_files: Vec<PathBuf>,
}

impl Inputs {
    fn new(layout: Layout, declarations: &[Declaration], edits: &[NodeEdit]) -> Self {
        let mut span_files = Vec::new();
        for declaration in declarations {
            span_files.push(declaration.span.path().into());
        }
        for edit in edits {
            span_files.push(edit.span.path().into());
        }
        Self {
            base: layout.base.into(),
            entry_points: layout.entry_points.into(),
            destinations: layout.destinations.into(),
            declarations: declarations.into(),
            edits: edits.into(),
            span_files,
        }
    }
}

impl ClusterCache {
    /// The results of the last run if its inputs were the same, and otherwise new ones.
    pub(super) fn get(
        &self,
        layout: Layout,
        declarations: &[Declaration],
        edits: &[NodeEdit],
    ) -> Results {
        let inputs = Inputs::new(layout, declarations, edits);
        let mut last_run = locked(&self.0);
        let files = layout.files.iter().map(|file| file.as_os_str());
        if let Some(last) = &*last_run
            && last.inputs == inputs
            && files.clone().eq(&last.files)
        {
            return last.results.clone();
        }
        let results = Results {
            folders: Arc::new(Folders::new(layout, declarations)),
            pairings: Arc::default(),
        };
        *last_run = Some(LastRun {
            files: files.map(OsString::from).collect(),
            inputs,
            results: results.clone(),
        });
        results
    }
}
