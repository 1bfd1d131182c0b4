//! Writes a folder, whole or not at all.

use crate::failure::{Failure, Outcome};
use std::io;
use std::path::Path;

/// Lets `fill` fill a folder beside `path`, and then renames it. Nothing that exists is replaced,
/// but for an empty folder.
pub fn write(path: &Path, fill: &dyn Fn(&Path) -> io::Result<()>) -> Outcome {
    let attempt = || {
        let is_empty = || std::fs::read_dir(path).is_ok_and(|mut entries| entries.next().is_none());
        if path.symlink_metadata().is_ok() && !is_empty() {
            return Err(io::Error::other("it already exists; remove it, or choose another name"));
        }
        let path = std::fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let scratch = tempfile::Builder::new().prefix(".atoll-").tempdir_in(parent(&path))?;
        let new = scratch.path().join("new");
        std::fs::create_dir(&new)?;
        fill(&new)?;
        std::fs::rename(new, path)
    };
    attempt().map_err(|error| Failure::Failed(format!("cannot write {}: {error}", path.display())))
}

/// Copies all that is in `from` but the entries called `except`. Links become what they point to.
pub fn copy(from: &Path, to: &Path, except: &[&str]) -> io::Result<()> {
    let about = |path: &Path, error| io::Error::other(format!("{}: {error}", path.display()));
    let mut pending = vec![(from.to_owned(), to.to_owned(), except)];
    while let Some((from, to, except)) = pending.pop() {
        for entry in std::fs::read_dir(&from).map_err(|error| about(&from, error))? {
            let name = entry?.file_name();
            if except.iter().any(|&skipped| name == skipped) {
                continue;
            }
            let (old, new) = (from.join(&name), to.join(&name));
            if !old.is_dir() {
                std::fs::copy(&old, new).map_err(|error| about(&old, error))?;
            } else if is_within(&from, &old) || is_within(&to, &old) {
                return Err(about(&old, io::Error::other("it links to a folder around it")));
            } else {
                std::fs::create_dir(&new)?;
                pending.push((old, new, &[]));
            }
        }
    }
    Ok(())
}

/// Whether `path`, which need not exist yet, is `outer` or is inside it.
pub fn is_within(path: &Path, outer: &Path) -> bool {
    let existing = path.canonicalize().or_else(|_| parent(path).canonicalize());
    existing.is_ok_and(|path| outer.canonicalize().is_ok_and(|outer| path.starts_with(outer)))
}

/// The folder that holds `path`.
pub fn parent(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
