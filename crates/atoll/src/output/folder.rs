//! Writes a folder.

use super::file::{Output, TEMPORARY, cannot_write, fill_file};
use super::mode::Mode;
use super::target::{Target, parent};
use crate::error::Result;
use crate::interrupt::Cleanup;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// A folder that is being filled. Names are given from its root.
pub(crate) struct NewFolder(PathBuf);

impl Output {
    /// Lets `fill` fill a folder beside this one, and then renames it. Nothing that exists is
    /// replaced, but for an empty folder.
    pub(crate) fn write_folder(
        &self,
        mode: Mode,
        fill: impl FnOnce(&NewFolder) -> io::Result<()>,
    ) -> Result {
        let Target::Entry(path) = &self.target else { return Err(self.mismatch("a folder")) };
        replace(path, mode, fill).map_err(|error| cannot_write(&self.name, &error))
    }
}

fn replace(
    path: &Path,
    mode: Mode,
    fill: impl FnOnce(&NewFolder) -> io::Result<()>,
) -> io::Result<()> {
    if path.exists() && !path.read_dir().is_ok_and(|mut entries| entries.next().is_none()) {
        return Err(io::Error::other("it already exists; remove it, or choose another name"));
    }
    // `.` has no folder around it until it is spelled out.
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let _cleanup = Cleanup::start()?;
    let scratch = tempfile::Builder::new().prefix(TEMPORARY).tempdir_in(parent(&path))?;
    let new = NewFolder(scratch.path().join("new"));
    mode.within(Mode::of(&path)).create_folder(&new.0)?;
    fill(&new)?;
    std::fs::rename(new.0, path)
}

impl NewFolder {
    pub(crate) fn add_folder(&self, name: &Path, mode: Mode) -> io::Result<()> {
        mode.create_folder(&self.0.join(name))
    }

    pub(crate) fn add_file(
        &self,
        name: &Path,
        mode: Mode,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<()> {
        fill_file(&mode.create_file(&self.0.join(name))?, fill)
    }

    /// Adds a copy of the file `from`, with its mode.
    pub(crate) fn add_copy(&self, name: &Path, from: &Path) -> io::Result<()> {
        let mut old = File::open(from)?;
        self.add_file(name, Mode::of(from), |new| io::copy(&mut old, new).map(drop))
    }
}
