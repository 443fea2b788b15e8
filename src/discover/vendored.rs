//! Leaves out the copies of other projects that `go mod vendor` makes. Their test data holds Nodes
//! and pods that nobody deploys.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use memchr::memmem::Finder;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Files, Listing};
use crate::model::{Cause, paths};

const FOLDER_NAME: &str = "vendor";

impl Listing {
    /// `roots` are the paths that were listed. A `vendor` folder at or above a root stays in,
    /// because the user asked for it.
    pub fn without_go_dependencies(mut self, files: &Files, roots: &[PathBuf]) -> Self {
        let mut vendor_folders = VendorFolders {
            files,
            roots: roots.iter().map(PathBuf::as_path).collect(),
            is_from_go: FxHashMap::default(),
        };
        self.retain(|path| !vendor_folders.hold(path));
        for (folder, is_from_go) in vendor_folders.is_from_go {
            if is_from_go {
                self.skip(&folder, Cause::GoDependencies);
            }
        }
        self
    }
}

struct VendorFolders<'a> {
    files: &'a Files,
    roots: FxHashSet<&'a Path>,
    /// Each folder called `vendor` that was met, and whether Go wrote it.
    is_from_go: FxHashMap<PathBuf, bool>,
}

impl VendorFolders<'_> {
    fn hold(&mut self, path: &Path) -> bool {
        static NAME: LazyLock<Finder> = LazyLock::new(|| Finder::new(FOLDER_NAME));
        if NAME.find(path.as_os_str().as_encoded_bytes()).is_none() {
            return false;
        }
        for folder in path.ancestors() {
            if self.roots.contains(folder) {
                break;
            }
            if paths::file_name(folder) == FOLDER_NAME && self.was_written_by_go(folder) {
                return true;
            }
        }
        false
    }

    /// Go lists what it has copied in `modules.txt`: <https://go.dev/ref/mod#vendoring>.
    fn was_written_by_go(&mut self, folder: &Path) -> bool {
        *self
            .is_from_go
            .entry(folder.to_owned())
            .or_insert_with(|| self.files.is_file(&folder.join("modules.txt")))
    }
}
