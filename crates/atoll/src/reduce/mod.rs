//! Shrinks a model while it keeps failing in the same way.

mod command;

use crate::error::{Error, ErrorKind, Result};
use crate::interrupt::{Cleanup, is_interrupted};
use crate::model::Model;
use crate::origin::Origin;
use crate::output::file::Output;
use crate::output::kind::Kind;
use crate::program::Program;
use atoll_graphdef::{Encoding, ExportOptions, Format};
use atoll_inspect::reduce::{Size, Test, reduce};
use atoll_ir_core::{Diagnostic, Module, PrintOptions};
use atoll_passes::pipelines::{Stage, bridge};
use atoll_passes::{Pipeline, Runner};
use command::Command;
use std::path::Path;

/// What a smaller model must still do.
#[derive(Clone, Debug)]
pub enum Goal {
    /// Make this shell command succeed. `{}` in it stands for a file in the format of the output.
    Command(String),
    /// Fail with an error that contains this text: in these passes, or else in the bridge.
    Error(String, Option<Pipeline>),
}

/// How far [`Model::reduce`] has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Reduction {
    /// The size of the input.
    pub first: Size,
    /// The size of the best model so far.
    pub best: Size,
    /// How many candidates have been tested.
    pub tests: usize,
    /// What is being dropped, such as `ops`.
    pub targets: &'static str,
    /// Whether [`interrupt`](crate::interrupt()) ended the search.
    pub is_interrupted: bool,
}

impl Model {
    /// Drops parts of the model for as long as it meets `goal`. Each gain replaces the file at `path`,
    /// so an interrupt loses nothing. `progress` is called at the start, and after each test.
    pub fn reduce(
        self,
        goal: &Goal,
        path: impl AsRef<Path>,
        print: &PrintOptions,
        progress: &mut dyn FnMut(&Reduction),
    ) -> Result<Reduction> {
        let output = Output::at(path.as_ref())?;
        let (Program { module, export, .. }, origin) = match goal {
            Goal::Error(_, None) => self.into_whole_bridge_input()?,
            _ => self.into_program()?,
        };
        let encoder = Encoder::new(&output, export, print)?;
        let _cleanup = Cleanup::start().map_err(|error| Error::io("cannot reduce", &error))?;
        let oracle = match goal {
            Goal::Command(text) => Oracle::Command(Command::new(text, encoder.extension())?),
            Goal::Error(text, pipeline) => Oracle::Error(text, pipeline.as_ref()),
        };
        let best = encoder.encode(&module).map_err(|error| origin.reject(error))?;
        oracle.expect_to_pass(&module, &best, &origin)?;

        let size = Size::of(&module);
        let state =
            Reduction { first: size, best: size, tests: 0, targets: "", is_interrupted: false };
        progress(&state);
        let mut search =
            Search { oracle, encoder, output, origin, best, state, progress, failure: None };
        search.save_so_far()?;
        reduce(module, &mut search);
        search.finish()
    }
}

/// Makes the content of the output of a candidate.
enum Encoder<'a> {
    Mlir(&'a PrintOptions),
    Bytecode,
    Graph(ExportOptions, Format, Encoding),
}

impl<'a> Encoder<'a> {
    fn new(output: &Output, export: ExportOptions, print: &'a PrintOptions) -> Result<Self> {
        match output.kind {
            None | Some(Kind::Mlir) => Ok(Encoder::Mlir(print)),
            Some(Kind::Bytecode) => Ok(Encoder::Bytecode),
            Some(Kind::Graph(format @ (Format::GraphDef | Format::MetaGraph), encoding)) => {
                Ok(Encoder::Graph(export, format, encoding))
            }
            Some(_) => Err(output.mismatch("MLIR or a graph")),
        }
    }

    fn extension(&self) -> &'static str {
        match self {
            Encoder::Mlir(_) => "mlir",
            Encoder::Bytecode => "mlirbc",
            Encoder::Graph(_, _, Encoding::Text) => "pbtxt",
            Encoder::Graph(_, Format::MetaGraph, _) => "meta",
            Encoder::Graph(..) => "pb",
        }
    }

    fn encode(&self, module: &Module) -> atoll_ir_core::Result<Vec<u8>> {
        match self {
            Encoder::Mlir(print) => Ok(module.to_text(print)),
            Encoder::Bytecode => atoll_ir_core::bytecode::to_bytes(module, &Default::default()),
            Encoder::Graph(export, format, encoding) => {
                Program::to_graph(module, export, *format)?.to_bytes(*encoding)
            }
        }
    }
}

/// A [`Goal`] that is ready to judge candidates.
enum Oracle<'a> {
    Command(Command),
    Error(&'a str, Option<&'a Pipeline>),
}

impl Oracle<'_> {
    fn passes(&self, module: &Module, bytes: &[u8]) -> Result<bool> {
        match *self {
            Oracle::Command(ref command) => command.passes(bytes),
            Oracle::Error(text, pipeline) => {
                Ok(error_of(module, pipeline).is_some_and(|error| error.to_string().contains(text)))
            }
        }
    }

    fn expect_to_pass(&self, module: &Module, bytes: &[u8], origin: &Origin) -> Result {
        let (text, pipeline) = match *self {
            Oracle::Command(ref command) => return command.expect_to_pass(bytes),
            Oracle::Error(text, pipeline) => (text, pipeline),
        };
        let reason = match error_of(module, pipeline) {
            Some(error) if error.to_string().contains(text) => return Ok(()),
            Some(error) => {
                origin.report(error);
                format!("the input's errors, shown above, do not contain {text:?}")
            }
            None if pipeline.is_some() => "the passes succeed on the input".into(),
            None => "the input compiles".into(),
        };
        Err(Error::new(ErrorKind::Rejected, format!("{reason}, so there is nothing to reduce")))
    }
}

fn error_of(module: &Module, pipeline: Option<&Pipeline>) -> Option<Diagnostic> {
    let pipeline = pipeline.cloned().unwrap_or_else(|| bridge(module, Stage::Export));
    Runner::new().verify_each(true).run(&pipeline, &mut module.clone()).err()
}

struct Search<'a> {
    oracle: Oracle<'a>,
    encoder: Encoder<'a>,
    output: Output,
    origin: Origin,
    best: Vec<u8>,
    state: Reduction,
    progress: &'a mut dyn FnMut(&Reduction),
    failure: Option<Error>,
}

impl Search<'_> {
    fn try_out(&mut self, candidate: &Module) -> Result<bool> {
        let Ok(bytes) = self.encoder.encode(candidate) else { return Ok(false) };
        let passes = self.oracle.passes(candidate, &bytes)?;
        if passes {
            self.best = bytes;
            self.save_so_far()?;
            self.state.best = Size::of(candidate);
        }
        self.state.tests += 1;
        (self.progress)(&self.state);
        Ok(passes)
    }

    /// A stream can be written only once, at the end.
    fn save_so_far(&self) -> Result {
        if self.output.is_replaced() { self.save() } else { Ok(()) }
    }

    fn save(&self) -> Result {
        self.output.write_all(self.origin.mode, &self.best)
    }

    fn finish(mut self) -> Result<Reduction> {
        if !self.output.is_replaced() {
            self.save()?;
        }
        self.state.is_interrupted = is_interrupted();
        match self.failure {
            Some(failure) if !self.state.is_interrupted => Err(failure),
            _ => Ok(self.state),
        }
    }
}

impl Test for Search<'_> {
    fn passes(&mut self, candidate: &Module) -> bool {
        self.try_out(candidate).unwrap_or_else(|failure| {
            self.failure = Some(failure);
            false
        })
    }

    fn turn_to(&mut self, targets: &'static str) {
        self.state.targets = targets;
    }

    fn is_over(&self) -> bool {
        self.failure.is_some() || is_interrupted()
    }
}
