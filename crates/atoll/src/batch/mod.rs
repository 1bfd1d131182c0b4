//! Runs passes on each module of a file that may hold several, as `tf-opt` does.

mod expectations;

use crate::error::{Error, Result};
use crate::input::read::Input;
use crate::lite;
use crate::model::{Content, Model};
use crate::open::{adopt, chosen_dumps, is_graph};
use crate::options::OpenOptions;
use crate::origin::Origin;
use crate::output::file::Output;
use crate::output::kind::Kind;
use crate::program::Program;
use crate::save::{Form, SaveOptions};
use crate::transform::{PassOptions, run_passes};
use crate::weights;
use atoll_graphdef::GraphFile;
use atoll_ir_core::Diagnostic;
use atoll_ir_core::bytecode::is_bytecode;
use atoll_passes::{Observer, Pipeline};
use bytes::Bytes;
use std::path::Path;

/// The line that divides independent modules.
const DIVIDER: &[u8] = b"// -----";

/// The independent modules of one file: its dumps, or the parts between its `// -----` lines.
///
/// An error in one does not stop the others. It goes to the listener, and [`Batch::has_failed`] then
/// says so.
pub struct Batch {
    parts: Vec<Part>,
    origin: Origin,
    verifies_diagnostics: bool,
    has_failed: bool,
}

/// How a [`Batch`] is read.
#[derive(Clone, Debug, Default)]
pub struct BatchOptions {
    /// Whether `// -----` lines divide the file.
    pub split: bool,
    /// Whether a module passes when its diagnostics are those that its `expected-error` and
    /// `expected-warning` comments announce.
    pub verify_diagnostics: bool,
}

struct Part {
    text: Bytes,
    first_line: u32,
    /// None after an error.
    model: Option<Model>,
    /// Those that have not been reported yet.
    diagnostics: Vec<Diagnostic>,
}

impl Batch {
    /// Reads what [`Model::open_with`] reads, but every module of it.
    pub fn open(
        path: impl AsRef<Path>,
        open: &OpenOptions,
        options: &BatchOptions,
    ) -> Result<Batch> {
        let input = Input::read(path.as_ref())?;
        let (mut origin, name) = (Origin::new(&input, open), input.source.name());
        atoll_ir_core::check_interned_bytes().map_err(|error| origin.reject(error))?;
        let mut parts = Vec::new();
        if lite::is_lite(&input) {
            if options.split {
                return Err(Error::usage(format!(
                    "--split-input-file has no effect: {name} is a TFLite model"
                )));
            }
            parts.push(Part::new(input.bytes.clone(), 1, lite::read(&input, &origin)?, &origin));
        } else if is_graph(&input, open) {
            if options.split {
                return Err(Error::usage(format!(
                    "--split-input-file has no effect: {name} is a graph"
                )));
            }
            let mut file = GraphFile::read(input.bytes.clone(), name);
            let mut program = None;
            if let Ok(file) = &mut file {
                program = adopt(file, &input, &mut origin)?;
            }
            let program = program.map_or_else(|| Program::import_all(&file?, open), Ok);
            parts.push(Part::new(input.bytes.clone(), 1, program, &origin));
        } else {
            for dump in chosen_dumps(&input, open)? {
                let whole = vec![(dump.text, dump.first_line)];
                let may_split = options.split && !is_bytecode(dump.text);
                let pieces = if may_split { split(dump.text, dump.first_line) } else { whole };
                for (text, first_line) in pieces {
                    let text = input.bytes.slice_ref(text);
                    let program = Program::parse(&text, name, first_line, open);
                    parts.push(Part::new(text, first_line, program, &origin));
                }
            }
        }
        let verifies_diagnostics = options.verify_diagnostics;
        Ok(Batch { parts, origin, verifies_diagnostics, has_failed: false })
    }

    /// Runs `pipeline` on each module, and reports what has gone wrong with it since it was read.
    pub fn transform(
        mut self,
        pipeline: &Pipeline,
        options: &PassOptions,
        observer: &mut dyn Observer,
    ) -> Batch {
        let values = match weights::for_passes(pipeline, &mut self.origin) {
            Ok(values) => values,
            Err(error) => {
                self.origin.options.listener.tell(error.message());
                return Batch { parts: Vec::new(), has_failed: true, ..self };
            }
        };
        for part in &mut self.parts {
            if let Some(Model { content: Content::Program(program), origin }) = &mut part.model {
                (program.values, origin.mode) = (values.clone(), self.origin.mode);
            }
            part.transform(pipeline, options, observer);
            let mut diagnostics = std::mem::take(&mut part.diagnostics);
            if self.verifies_diagnostics {
                let name = self.origin.source.name();
                diagnostics = expectations::check(&part.text, name, part.first_line, &diagnostics);
                self.has_failed |= !diagnostics.is_empty();
            } else {
                self.has_failed |= part.model.is_none();
            }
            for diagnostic in diagnostics {
                self.origin.report(diagnostic);
            }
        }
        self
    }

    /// Whether any module had an error that it should not have had, or lacked one that it should.
    pub fn has_failed(&self) -> bool {
        self.has_failed
    }

    /// Writes the modules with `// -----` between them, or the only one as [`Model::save_with`] does.
    /// After a failure, those that passed are still written to a stream, but replace no file.
    pub fn save(&self, path: impl AsRef<Path>, options: &SaveOptions) -> Result {
        let output = Output::at(path.as_ref())?;
        let is_mlir =
            matches!(output.kind, None | Some(Kind::Mlir)) && options.form != Some(Form::Bytecode);
        if self.has_failed && (output.is_replaced() || !is_mlir) {
            return Ok(());
        }
        if !is_mlir {
            return match &self.parts[..] {
                [Part { model: Some(model), .. }] => model.save_to(&output, options),
                _ => Err(output.mismatch("several modules, or none")),
            };
        }
        output.write(self.origin.mode, |sink| {
            for (index, part) in self.parts.iter().enumerate() {
                if index > 0 {
                    sink.write_all(DIVIDER)?;
                    sink.write_all(b"\n")?;
                }
                if let Some(Model { content: Content::Program(program), .. }) = &part.model {
                    program.module.write_to(sink, &options.print)?;
                    sink.write_all(if options.print.local_scope { b"" } else { b"\n" })?;
                }
            }
            Ok(())
        })
    }
}

impl Part {
    fn new(
        text: Bytes,
        first_line: u32,
        program: atoll_ir_core::Result<Program>,
        origin: &Origin,
    ) -> Part {
        let (model, diagnostics) = match program {
            Ok(program) => (
                Some(Model { content: Content::Program(program.into()), origin: origin.clone() }),
                vec![],
            ),
            Err(error) => (None, vec![error]),
        };
        Part { text, first_line, model, diagnostics }
    }

    fn transform(
        &mut self,
        pipeline: &Pipeline,
        options: &PassOptions,
        observer: &mut dyn Observer,
    ) {
        let Some(Model { content: Content::Program(program), .. }) = &mut self.model else {
            return;
        };
        let result = run_passes(program, pipeline, options, observer);
        self.diagnostics.extend(program.module.take_warnings());
        if let Err(error) = result {
            self.diagnostics.push(error);
            self.model = None;
        }
    }
}

/// The parts of `text` between dividers, each with the number of its first line.
fn split(text: &[u8], top_line: u32) -> Vec<(&[u8], u32)> {
    let (mut parts, mut start, mut first_line, mut end) = (Vec::new(), 0, top_line, 0);
    for (line, number) in text.split_inclusive(|&byte| byte == b'\n').zip(top_line..) {
        if line.trim_ascii().starts_with(DIVIDER) {
            parts.push((&text[start..end], first_line));
            (start, first_line) = (end + line.len(), number + 1);
        }
        end += line.len();
    }
    parts.push((&text[start..], first_line));
    parts
}
