//! Writes one file.

use super::kind::Kind;
use super::mode::{self, Mode};
use super::target::{Target, parent};
use crate::error::{Error, Result};
use crate::interrupt::{self, Cleanup};
use std::fs::{File, OpenOptions};
use std::io::{self, BufWriter, Write};
use std::path::Path;

/// How the names of temporary files start.
pub(super) const TEMPORARY: &str = ".atoll-";
/// The most that is written between two looks for an interrupt, in bytes.
const PIECE: usize = 4 << 20;

/// Writes plain text to `path`, or to standard output for `-`, with the care of [`Model::save`].
///
/// [`Model::save`]: crate::Model::save
pub fn write_text(path: impl AsRef<Path>, text: &str) -> Result {
    let output = Output::at(path.as_ref())?;
    output.expect(None, "plain text")?;
    output.write_all(Mode::PUBLIC, text.as_bytes())
}

/// A place to write to.
pub(crate) struct Output {
    pub(crate) name: String,
    /// What its name promises, or else the name that its links lead to.
    pub(crate) kind: Option<Kind>,
    pub(super) target: Target,
}

impl Output {
    /// The file or folder at `path`, or standard output for `-`.
    pub(crate) fn at(path: &Path) -> Result<Output> {
        let is_dash = path == Path::new("-");
        let name = if is_dash { "standard output".into() } else { path.display().to_string() };
        let target = Target::of(path).map_err(|error| cannot_write(&name, &error))?;
        let given = if is_dash { None } else { Kind::named_by(path) };
        let behind = if let Target::Entry(entry) = &target { Kind::named_by(entry) } else { None };
        if let (Some(given), Some(behind)) = (given, behind)
            && given != behind
        {
            return Err(Error::usage(format!("{name} stands for {given}, but leads to {behind}")));
        }
        Ok(Output { name, kind: given.or(behind), target })
    }

    /// Fails if the name promises anything but `kind`. `what` is about to be written.
    pub(crate) fn expect(&self, kind: Option<Kind>, what: &str) -> Result {
        if self.kind.is_none() || self.kind == kind {
            return Ok(());
        }
        Err(self.mismatch(what))
    }

    /// The error for writing `what` under a name that promises something else.
    pub(crate) fn mismatch(&self, what: &str) -> Error {
        let Some(kind) = self.kind else {
            return Error::usage(format!("{} cannot take {what}", self.name));
        };
        Error::usage(format!("the name {} stands for {kind}, but the output is {what}", self.name))
    }

    /// Whether what is written appears only once it is complete, and can be written again.
    pub(crate) fn is_replaced(&self) -> bool {
        matches!(self.target, Target::Entry(_))
    }

    /// Whether this is `outer`, or is inside it.
    pub(crate) fn is_within(&self, outer: &Path) -> bool {
        let Target::Entry(path) = &self.target else { return false };
        let existing = path.canonicalize().or_else(|_| parent(path).canonicalize());
        existing.is_ok_and(|path| outer.canonicalize().is_ok_and(|outer| path.starts_with(outer)))
    }

    pub(crate) fn write_all(&self, mode: Mode, bytes: &[u8]) -> Result {
        self.write(mode, |sink| sink.write_all(bytes))
    }

    /// Lets `fill` write the content, which is made of an input with the given `mode`.
    pub(crate) fn write(
        &self,
        mode: Mode,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result {
        let result = match &self.target {
            Target::Stdout => buffered(io::stdout().lock(), fill),
            Target::Stderr => buffered(io::stderr().lock(), fill),
            Target::Stream(path) => {
                OpenOptions::new().append(true).open(path).and_then(|file| buffered(file, fill))
            }
            Target::Entry(path) => replace(path, mode, fill),
        };
        result.map_err(|error| cannot_write(&self.name, &error))
    }
}

pub(super) fn cannot_write(name: &str, cause: &io::Error) -> Error {
    Error::io(format_args!("cannot write {name}"), cause)
}

/// Writes beside `path` and renames, so that a failure leaves any old file as it was.
fn replace(
    path: &Path,
    mode: Mode,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let old = path.metadata().ok();
    if old.as_ref().is_some_and(|old| old.permissions().readonly()) {
        return Err(io::Error::other("it is read-only"));
    }
    let mode = if old.is_some() { Mode::PRIVATE } else { mode }.derived();
    let _cleanup = Cleanup::start()?;
    let mut builder = tempfile::Builder::new();
    let file = builder.prefix(TEMPORARY).make_in(parent(path), |path| mode.create_file(path))?;
    fill_file(file.as_file(), fill)?;
    if let Some(old) = &old {
        mode::inherit(file.as_file(), old)?;
    }
    file.persist(path).map_err(|error| error.error)?;
    Ok(())
}

/// Lets `fill` write a temporary file, until there is an interrupt.
pub(super) fn fill_file(
    file: &File,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    buffered(Interruptible(file), fill)
}

fn buffered(
    sink: impl Write,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let mut sink = BufWriter::with_capacity(1 << 16, sink);
    fill(&mut sink)?;
    sink.flush()
}

struct Interruptible<'a>(&'a File);

impl Write for Interruptible<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        interrupt::check()?;
        self.0.write(&bytes[..bytes.len().min(PIECE)])
    }

    fn flush(&mut self) -> io::Result<()> {
        interrupt::check()
    }
}
