//! Writes the result, whole or not at all.

use crate::failure::{Failure, Outcome};
use std::io::{self, Write};
use std::path::Path;

type Fill<'a> = &'a mut dyn FnMut(&mut (dyn Write + Send)) -> io::Result<()>;

/// Lets `write` fill the file at `path`, or standard output for `-`.
pub fn write_to(path: &Path, write: Fill<'_>) -> Outcome {
    let (name, result) = if path == Path::new("-") {
        crate::progress::finish();
        let mut stdout = io::stdout();
        ("standard output".to_owned(), write(&mut stdout).and_then(|()| stdout.flush()))
    } else {
        (path.display().to_string(), replace_file(path, write))
    };
    result.map_err(|error| Failure::Failed(format!("cannot write {name}: {error}")))
}

/// Whether what is written to `path` appears only once it is complete.
pub fn is_replaced(path: &Path) -> bool {
    path != Path::new("-") && std::fs::metadata(path).map_or(true, |old| old.is_file())
}

/// Writes beside `path` and renames, so that a failure leaves any old file as it was.
fn replace_file(path: &Path, write: Fill<'_>) -> io::Result<()> {
    let old = std::fs::metadata(path).ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        // A device or a pipe cannot be replaced.
        return write(&mut std::fs::OpenOptions::new().write(true).open(path)?);
    }
    if old.as_ref().is_some_and(|old| old.permissions().readonly()) {
        return Err(io::Error::other("it is read-only"));
    }
    // Replace what a link points to, and not the link.
    let target = old.as_ref().and_then(|_| std::fs::canonicalize(path).ok());
    let path = target.unwrap_or_else(|| path.to_owned());
    let mut file = tempfile::Builder::new()
        .prefix(".atoll-")
        .make_in(crate::folder::parent(&path), |path| std::fs::File::create_new(path))?;
    write(file.as_file_mut())?;
    if let Some(old) = old {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.persist(path).map(drop).map_err(|error| error.error)
}
