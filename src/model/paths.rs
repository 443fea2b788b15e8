//! Paths are absolute inside the program, and relative to the working directory wherever they are shown.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use path_clean::PathClean;

/// The name under which standard input is shown.
pub const STDIN: &str = "<stdin>";

static WORKING_DIRECTORY: LazyLock<PathBuf> =
    LazyLock::new(|| std::env::current_dir().unwrap_or_default());

pub fn working_directory() -> &'static Path {
    &WORKING_DIRECTORY
}

/// `path` seen from `base`, with `.` and `..` resolved.
pub fn join(base: &Path, path: impl AsRef<Path>) -> PathBuf {
    base.join(path).clean()
}

pub fn absolute(path: &Path) -> PathBuf {
    join(working_directory(), path)
}

pub fn display(path: &Path) -> String {
    relative(path, working_directory())
}

/// `path` from `base`, with forward slashes on every system.
pub fn relative(path: &Path, base: &Path) -> String {
    let shown = pathdiff::diff_paths(path, base).unwrap_or_else(|| path.to_owned());
    match shown
        .to_string_lossy()
        .replace(std::path::MAIN_SEPARATOR, "/")
    {
        same if same.is_empty() => ".".into(),
        shown => shown,
    }
}

// The next three are asked of each file many times. The methods of `Path` parse its components each time, which took a
// sixth of a run on 40,001 files. Paths here are clean, so searching for the separator gives the same answer.

/// The folder that holds `path`. That of the root is the root.
pub fn folder(path: &Path) -> &Path {
    #[cfg(unix)]
    {
        use std::os::unix::ffi::OsStrExt;
        let bytes = path.as_os_str().as_bytes();
        if let Some(slash @ 1..) = bytes.iter().rposition(is_separator)
            && slash + 1 < bytes.len()
        {
            return Path::new(std::ffi::OsStr::from_bytes(&bytes[..slash]));
        }
    }
    path.parent().unwrap_or(path)
}

/// Empty if the name is not UTF-8.
pub fn file_name(path: &Path) -> &str {
    let bytes = path.as_os_str().as_encoded_bytes();
    let name = bytes.rsplit(is_separator).next().unwrap_or_default();
    str::from_utf8(name).unwrap_or_default()
}

/// Whether a path lies in `folder`, at any depth.
pub fn is_below(path: &Path, folder: &Path) -> bool {
    let folder = folder.as_os_str().as_encoded_bytes();
    match path.as_os_str().as_encoded_bytes().strip_prefix(folder) {
        Some([next, ..]) => is_separator(next) || folder.last().is_some_and(is_separator),
        _ => false,
    }
}

fn is_separator(byte: &u8) -> bool {
    std::path::is_separator(char::from(*byte))
}

pub fn stem(path: &Path) -> &str {
    without_extension(file_name(path))
}

pub fn without_extension(name: &str) -> &str {
    match name.bytes().rposition(|byte| byte == b'.') {
        Some(dot @ 1..) => name.split_at(dot).0,
        _ => name,
    }
}

pub fn parts(path: &Path) -> impl DoubleEndedIterator<Item = &str> {
    path.iter().filter_map(|part| part.to_str())
}

/// The deepest folder that holds all of these.
pub fn common_folder<'a>(folders: &[&'a Path]) -> Option<&'a Path> {
    folders
        .first()?
        .ancestors()
        .find(|above| folders.iter().all(|folder| folder.starts_with(above)))
}

/// The number of leading folders that the paths of two files share.
pub fn shared_depth(file: &Path, other_file: &Path) -> usize {
    let folders = folder(file).iter().zip(folder(other_file));
    folders.take_while(|(ours, theirs)| ours == theirs).count()
}

/// The entries at or under a path.
pub fn under<'a, T>(
    map: &'a BTreeMap<PathBuf, T>,
    path: &'a Path,
) -> impl Iterator<Item = (&'a PathBuf, &'a T)> {
    map.range(path.to_owned()..)
        .take_while(move |(key, _)| key.starts_with(path))
}

/// What lies directly in `folder`, on the way to `path`.
pub fn child_towards(folder: &Path, path: &Path) -> Option<PathBuf> {
    Some(folder.join(path.strip_prefix(folder).ok()?.iter().next()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_functions_agree_with_those_of_path() {
        let paths = [
            "/a/b/c.d.e",
            "/a/b",
            "/a/bc",
            "/a/.b",
            "/a",
            "/",
            "a.b/c",
            "a.",
        ]
        .map(Path::new);
        for path in paths {
            assert_eq!(stem(path), path.file_stem().unwrap_or_default());
            assert_eq!(folder(path), path.parent().unwrap_or(path));
            assert_eq!(file_name(path), path.file_name().unwrap_or_default());
            for other in paths {
                assert_eq!(
                    is_below(path, other),
                    path != other && path.starts_with(other),
                    "{path:?} {other:?}"
                );
            }
        }
    }
}
