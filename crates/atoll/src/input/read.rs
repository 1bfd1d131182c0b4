//! Reads a file, the graph of a SavedModel's folder, or standard input.

use super::foreign;
use super::source::Source;
use crate::error::{Error, ErrorKind, Result};
use crate::output::mode::Mode;
use bytes::Bytes;
use positioned_io::ReadAt;
use rayon::prelude::*;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

/// The size of the largest file that is read, in GiB.
const MAX_FILE: u64 = 4;
/// The same for a pipe, which has to be read to learn that it is too long.
const MAX_STREAM: u64 = 1;
/// From this many bytes, a file's text is not kept for quoting: it is as big as its module.
const LARGE: usize = 1 << 20;
/// How much of a file one thread reads at a time.
const PIECE: usize = 2 << 20;

/// The names that a SavedModel's graph may have in its folder.
pub(crate) const SAVED_MODEL_FILES: [&str; 2] = ["saved_model.pb", "saved_model.pbtxt"];

/// The content of the input, and where it came from.
pub(crate) struct Input {
    /// Text is UTF-8 here, with no byte-order mark.
    pub(crate) bytes: Bytes,
    pub(crate) source: Source,
    /// The file, unless the input is a stream or was given as bytes.
    pub(crate) path: Option<PathBuf>,
    /// Who may read the input, and so whatever is made of it.
    pub(crate) mode: Mode,
}

impl Input {
    /// Reads `path`, the graph of a SavedModel for its folder, or standard input for `-`.
    pub(crate) fn read(path: &Path) -> Result<Input> {
        if path == Path::new("-") {
            let bytes = read_stream(io::stdin());
            let bytes = bytes.map_err(|error| Error::io("cannot read <stdin>", &error))?;
            return Input::of_bytes("<stdin>", bytes.into());
        }
        let file = if path.is_dir() { saved_model_file(path)? } else { path.to_owned() };
        let name = file.display().to_string();
        if let Some(what) = foreign::by_path(&file) {
            return Err(refusal(&name, &what));
        }
        let bytes = read_file(&file);
        let bytes = bytes.map_err(|error| Error::io(format_args!("cannot read {name}"), &error))?;
        let len = bytes.len();
        let mut input = Input::of_bytes(&name, bytes.into())?;
        if file.is_file() {
            // What had to be decoded cannot be quoted from the file.
            if len >= LARGE && len == input.bytes.len() {
                input.source = Source::in_file(&name, &file);
            }
            input.mode = Mode::of(&file).within(Mode::of(path));
            input.path = Some(file);
        }
        Ok(input)
    }

    /// Takes `bytes` as the content of a file called `name`.
    pub(crate) fn of_bytes(name: &str, bytes: Bytes) -> Result<Input> {
        if let Some(what) = foreign::by_content(&bytes) {
            return Err(refusal(name, &what));
        }
        let Some(bytes) = to_utf8(bytes) else {
            return Err(refusal(name, "UTF-16 text, but is damaged or cut short"));
        };
        if bytes.trim_ascii_start().is_empty() {
            return Err(refusal(name, "empty"));
        }
        let source = Source::holding(name, bytes.clone());
        Ok(Input { bytes, source, path: None, mode: Mode::PUBLIC })
    }
}

fn refusal(name: &str, what: &str) -> Error {
    Error::new(ErrorKind::Rejected, format!("{name} is {what}"))
}

/// Copies the file rather than mapping it: a mapped file that shrinks kills the process.
fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    let facts = file.metadata()?;
    if !facts.is_file() {
        return read_stream(file);
    }
    if facts.len() >= MAX_FILE << 30 {
        return Err(io::Error::other(format!("it reaches the limit of {MAX_FILE} GiB")));
    }
    read_whole(&file, facts.len())
}

/// Reads a file that had `len` bytes when it was opened. The threads share the pieces, as most of
/// the time goes to getting memory for them.
fn read_whole(file: &File, len: u64) -> io::Result<Vec<u8>> {
    // A part of a graph can be a graph too, so no parser would notice.
    let changed = || io::Error::other("it changed while it was being read");
    let mut bytes = bytemuck::allocation::try_zeroed_vec(len as usize)
        .map_err(|()| io::ErrorKind::OutOfMemory)?;
    let read = |(index, piece)| file.read_exact_at((index * PIECE) as u64, piece);
    match bytes.par_chunks_mut(PIECE).enumerate().map(read).collect::<io::Result<()>>() {
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Err(changed()),
        Err(error) => Err(error),
        Ok(()) if file.read_at(len, &mut [0])? > 0 => Err(changed()),
        Ok(()) => Ok(bytes),
    }
}

fn read_stream(stream: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if stream.take(MAX_STREAM << 30).read_to_end(&mut bytes)? as u64 == MAX_STREAM << 30 {
        return Err(io::Error::other(format!(
            "it reaches the limit of {MAX_STREAM} GiB for a pipe; a file may have up to {MAX_FILE} GiB"
        )));
    }
    Ok(bytes)
}

/// Text without its byte-order mark. No protocol buffer can start with one.
fn to_utf8(bytes: Bytes) -> Option<Bytes> {
    match encoding_rs::Encoding::for_bom(&bytes) {
        None => Some(bytes),
        Some((encoding, mark)) if encoding == encoding_rs::UTF_8 => Some(bytes.slice(mark..)),
        Some((encoding, mark)) => {
            let text = encoding.decode_without_bom_handling_and_without_replacement(&bytes[mark..]);
            Some(text?.into_owned().into())
        }
    }
}

/// The file in a SavedModel's folder that holds its graphs.
fn saved_model_file(folder: &Path) -> Result<PathBuf> {
    for name in SAVED_MODEL_FILES {
        // One that cannot be looked at is read all the same, for the error that says why.
        if folder.join(name).try_exists().unwrap_or(true) {
            return Ok(folder.join(name));
        }
    }
    let what = foreign::by_path(folder);
    let what =
        what.as_deref().unwrap_or("a folder with no saved_model.pb in it, so it is no SavedModel");
    Err(refusal(&folder.display().to_string(), what))
}

#[test]
fn a_file_that_shrinks_or_grows_is_an_error() {
    let mut file = tempfile::tempfile().unwrap();
    io::Write::write_all(&mut file, b"four").unwrap();
    assert_eq!(read_whole(&file, 4).unwrap(), b"four");
    for len in [3, 5] {
        let error = read_whole(&file, len).unwrap_err();
        assert_eq!(error.to_string(), "it changed while it was being read");
    }
}
