//! Reads the input file.

mod content;
mod dumps;
mod foreign;

pub use dumps::{Dump, dumps};

use crate::failure::{Failure, Outcome};
use crate::render;
use atoll_ir_core::{Diagnostic, Module};
use content::Content;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

/// The size of the largest file that is read, in GiB.
const MAX_FILE: u64 = 4;
/// The same for a pipe, which has to be read to learn that it is too long.
const MAX_STREAM: u64 = 1;

/// The bytes of the input, and the name that locations give it.
pub struct Source {
    pub name: String,
    pub bytes: Content,
    /// The file to read again for an error's lines, once `bytes` have been let go.
    file: Option<PathBuf>,
}

impl Source {
    /// Reads `path`, the graph of a SavedModel for its folder, or standard input for `-`.
    pub fn read(path: &Path) -> Outcome<Source> {
        let (name, bytes) = if path == Path::new("-") {
            ("<stdin>".to_owned(), read_stream(io::stdin()).map(Content::Copied))
        } else {
            let path = if path.is_dir() { saved_model_file(path)? } else { path.to_owned() };
            refuse(path.display(), foreign::by_path(&path))?;
            (path.display().to_string(), read_file(&path))
        };
        let bytes =
            bytes.map_err(|error| Failure::Failed(format!("cannot read {name}: {error}")))?;
        refuse(&name, foreign::by_content(&bytes))?;
        let bytes = to_utf8(bytes).ok_or_else(|| {
            Failure::Failed(format!("{name} starts as UTF-16 text, but is damaged or cut short"))
        })?;
        Ok(Source { name, bytes, file: None })
    }

    /// Lets go of a large file, which is as big as the module made of it.
    pub fn release(&mut self, path: &Path) {
        if matches!(self.bytes, Content::Mapped(_)) {
            (self.bytes, self.file) = (Content::Copied(Vec::new()), Some(path.to_owned()));
        }
    }

    /// Shows `error` with the lines that it is about.
    pub fn reject(&self, error: &Diagnostic) -> Failure {
        self.show(std::slice::from_ref(error));
        Failure::Rejected
    }

    /// Shows the warnings that passes left in `module`.
    pub fn show_warnings(&self, module: &mut Module) {
        self.show(&module.take_warnings());
    }

    fn show(&self, diagnostics: &[Diagnostic]) {
        let file = self.file.as_ref().filter(|_| !diagnostics.is_empty());
        let again = file.and_then(|file| Source::read(file).ok());
        diagnostics.iter().for_each(|one| render::show(one, again.as_ref().unwrap_or(self)));
    }
}

fn refuse(name: impl std::fmt::Display, foreign: Option<String>) -> Outcome {
    foreign.map_or(Ok(()), |what| Err(Failure::Failed(format!("{name} is {what}"))))
}

fn read_file(path: &Path) -> io::Result<Content> {
    let file = File::open(path)?;
    let facts = file.metadata()?;
    if !facts.is_file() {
        return read_stream(file).map(Content::Copied);
    }
    if facts.len() >= MAX_FILE << 30 {
        return Err(io::Error::other(format!("it reaches the limit of {MAX_FILE} GiB")));
    }
    crate::huge_pages::prepare_for(facts.len() as usize);
    Content::of(file, facts.len())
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
fn to_utf8(bytes: Content) -> Option<Content> {
    let unit = match bytes[..] {
        [0xFF, 0xFE, ..] => u16::from_le_bytes,
        [0xFE, 0xFF, ..] => u16::from_be_bytes,
        [0xEF, 0xBB, 0xBF, ..] => return Some(Content::Copied(bytes[3..].to_vec())),
        _ => return Some(bytes),
    };
    let (pairs, []) = bytes[2..].as_chunks() else { return None };
    let text: Result<String, _> = char::decode_utf16(pairs.iter().copied().map(unit)).collect();
    text.ok().map(|text| Content::Copied(text.into_bytes()))
}

/// The file in a SavedModel's folder that holds its graphs.
fn saved_model_file(folder: &Path) -> Outcome<PathBuf> {
    let mut files =
        ["saved_model.pb", "saved_model.pbtxt"].into_iter().map(|name| folder.join(name));
    files.find(|file| file.try_exists().unwrap_or(true)).ok_or_else(|| {
        let what = foreign::by_path(folder);
        let what = what
            .as_deref()
            .unwrap_or("a folder with no saved_model.pb in it, so it is no SavedModel");
        Failure::Failed(format!("{} is {what}", folder.display()))
    })
}
