//! Reads the input file.

use crate::failure::{Failure, Outcome};
use crate::render;
use atoll_ir_core::{Diagnostic, Module, Registry, parse_module_at};
use std::io::Read;
use std::path::Path;

/// The bytes of the input, and the name that locations give it.
pub struct Source {
    pub name: String,
    pub bytes: Vec<u8>,
}

impl Source {
    /// Reads `path`, or standard input for `-`.
    pub fn read(path: &Path) -> Outcome<Source> {
        let (name, bytes) = if path == Path::new("-") {
            let mut bytes = Vec::new();
            ("<stdin>".to_owned(), std::io::stdin().read_to_end(&mut bytes).map(|_| bytes))
        } else {
            (path.display().to_string(), std::fs::read(path))
        };
        let bytes =
            bytes.map_err(|error| Failure::Failed(format!("cannot read {name}: {error}")))?;
        Ok(Source { name, bytes })
    }

    /// Reads and verifies `text`, a part of the input that starts at `first_line`.
    pub fn parse_part(
        &self,
        text: &[u8],
        first_line: u32,
        registry: &Registry,
    ) -> atoll_ir_core::Result<Module> {
        let module = parse_module_at(text, &self.name, first_line, registry)?;
        module.verify()?;
        Ok(module)
    }

    /// Reads and verifies the whole input.
    pub fn module(&self, registry: &Registry) -> Outcome<Module> {
        self.parse_part(&self.bytes, 1, registry).map_err(|error| self.reject(&error))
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
