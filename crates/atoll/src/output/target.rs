//! Follows an output's path through its links, to what will take the bytes.

use std::io;
use std::path::{Path, PathBuf};

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

pub(super) enum Target {
    Stdout,
    Stderr,
    /// A device, a FIFO, or a file that some process has open. It is appended to, never replaced.
    Stream(PathBuf),
    /// A file or a folder, or nothing yet. It is not a link.
    Entry(PathBuf),
}

impl Target {
    pub(super) fn of(path: &Path) -> io::Result<Target> {
        if path == Path::new("-") {
            return Ok(Target::Stdout);
        }
        // Without a final slash, which would hide a link.
        let mut path = path.components().collect::<PathBuf>();
        for _ in 0..MAX_LINKS {
            if let Some(stream) = descriptor(&path) {
                return Ok(stream);
            }
            match path.symlink_metadata() {
                Ok(facts) if facts.is_symlink() => path = parent(&path).join(path.read_link()?),
                Ok(facts) if !facts.is_file() && !facts.is_dir() => {
                    return Ok(Target::Stream(path));
                }
                _ => return Ok(Target::Entry(path)),
            }
        }
        Err(io::Error::other("its links lead in a circle"))
    }
}

/// The stream, if `path` names an open descriptor. Such a link reads as the name of the file behind
/// it, but whoever opened that file may be appending to it.
fn descriptor(path: &Path) -> Option<Target> {
    let folder = parent(path).canonicalize().ok()?;
    if !folder.ends_with("fd") || !(folder.starts_with("/proc") || folder.starts_with("/dev")) {
        return None;
    }
    let is_own = Path::new("/dev/fd").canonicalize().is_ok_and(|own| own == folder);
    Some(match path.file_name()?.to_str()? {
        "1" if is_own => Target::Stdout,
        "2" if is_own => Target::Stderr,
        _ => Target::Stream(path.to_owned()),
    })
}

/// The folder that holds `path`.
pub(super) fn parent(path: &Path) -> &Path {
    match path.parent() {
        Some(folder) if !folder.as_os_str().is_empty() => folder,
        _ => Path::new("."),
    }
}
