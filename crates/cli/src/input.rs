//! Reads the input file.

use crate::failure::{Failure, Outcome};
use crate::render;
use atoll_ir_core::{Diagnostic, Module};
use std::io::Read;
use std::path::{Path, PathBuf};

/// The bytes of the input, and the name that locations give it.
pub struct Source {
    pub name: String,
    pub bytes: Vec<u8>,
}

impl Source {
    /// Reads `path`, the graph of a SavedModel for its folder, or standard input for `-`.
    pub fn read(path: &Path) -> Outcome<Source> {
        let (name, bytes) = if path == Path::new("-") {
            let mut bytes = Vec::new();
            ("<stdin>".to_owned(), std::io::stdin().read_to_end(&mut bytes).map(|_| bytes))
        } else {
            let path = if path.is_dir() { saved_model_file(path)? } else { path.to_owned() };
            (path.display().to_string(), std::fs::read(path))
        };
        let bytes =
            bytes.map_err(|error| Failure::Failed(format!("cannot read {name}: {error}")))?;
        Ok(Source { name, bytes })
    }

    /// Shows `error` with the lines that it is about.
    pub fn reject(&self, error: &Diagnostic) -> Failure {
        render::show(error, self);
        Failure::Rejected
    }

    /// Shows the warnings that passes left in `module`.
    pub fn show_warnings(&self, module: &mut Module) {
        module.take_warnings().iter().for_each(|warning| render::show(warning, self));
    }
}

/// The file in a SavedModel's folder that holds its graphs.
fn saved_model_file(folder: &Path) -> Outcome<PathBuf> {
    let mut files =
        ["saved_model.pb", "saved_model.pbtxt"].into_iter().map(|name| folder.join(name));
    files.find(|file| file.exists()).ok_or_else(|| {
        Failure::Failed(format!(
            "{} is a folder with no saved_model.pb in it, so it is no SavedModel",
            folder.display()
        ))
    })
}
