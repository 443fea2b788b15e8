//! The helm processes and temporary folders that exist right now, so that an interrupted run can remove them.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::{Arc, Mutex, Weak};

use tempfile::TempDir;

use crate::model::locked;

struct Leftovers {
    processes: Vec<Weak<Mutex<Child>>>,
    folders: Vec<PathBuf>,
}

static LEFTOVERS: Mutex<Leftovers> = Mutex::new(Leftovers {
    processes: Vec::new(),
    folders: Vec::new(),
});

/// Never returns once the run has been interrupted, so that a helm which was killed for that is not reported.
pub fn wait_if_interrupted() {
    drop(locked(&LEFTOVERS));
}

pub fn spawn(command: &mut Command) -> io::Result<Arc<Mutex<Child>>> {
    let processes = &mut locked(&LEFTOVERS).processes;
    let process = Arc::new(Mutex::new(command.spawn()?));
    processes.retain(|earlier| earlier.strong_count() > 0);
    processes.push(Arc::downgrade(&process));
    Ok(process)
}

/// A temporary folder that only the user can enter. `fill` runs under the lock, so that it cannot write to a folder
/// which has just been removed.
pub fn private_folder(fill: impl FnOnce(&Path) -> io::Result<()>) -> io::Result<TempDir> {
    let folders = &mut locked(&LEFTOVERS).folders;
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let folder = builder.prefix("taintlint-").tempdir()?;
    fill(folder.path())?;
    folders.retain(|earlier| earlier.exists());
    folders.push(folder.path().into());
    Ok(folder)
}

pub fn empty_folder() -> io::Result<TempDir> {
    private_folder(|_| Ok(()))
}

/// Kills helm and removes its folders. The process must end next: whatever would start helm again waits for ever.
pub fn remove_leftovers() {
    let leftovers = locked(&LEFTOVERS);
    for process in leftovers.processes.iter().flat_map(Weak::upgrade) {
        let mut process = locked(&process);
        // It may have ended by itself.
        _ = process.kill();
        _ = process.wait();
    }
    for folder in &leftovers.folders {
        _ = std::fs::remove_dir_all(folder);
    }
    std::mem::forget(leftovers);
}
