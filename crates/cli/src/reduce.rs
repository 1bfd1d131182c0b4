//! `atoll reduce`.

mod command;
mod progress;

use crate::failure::{Failure, Outcome, say};
use crate::input::Source;
use crate::{model, output, passes};
use atoll_graphdef::ExportOptions;
use atoll_inspect::reduce::{Test, reduce};
use atoll_ir_core::{Diagnostic, Module, PrintOptions};
use atoll_passes::pipelines::{Stage, bridge};
use atoll_passes::{Pipeline, Runner};
use command::Command;
use progress::Progress;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

#[derive(clap::Args)]
#[command(
    override_usage = "atoll reduce <INPUT> --test 'COMMAND {}' -o <OUT>\n       atoll reduce <INPUT> --error <TEXT> [--PASS[=OPTIONS]]... -o <OUT>"
)]
#[command(after_help = "OUT always holds the best module so far, so Ctrl-C loses nothing.")]
#[command(group = clap::ArgGroup::new("goal").required(true))]
pub struct Args {
    /// MLIR, a GraphDef, a MetaGraph or a SavedModel; - for standard input
    input: PathBuf,
    /// Where the result goes: a GraphDef for .pb and .pbtxt, and else MLIR
    #[arg(short, long, value_name = "OUT", default_value = "-", hide_default_value = true)]
    output: PathBuf,
    /// Keep this shell command succeeding; {} stands for a file in the format of OUT
    #[arg(long, value_name = "COMMAND", group = "goal")]
    test: Option<String>,
    /// Keep an error with this text, from the given passes or else from the whole bridge
    #[arg(long, value_name = "TEXT", group = "goal", allow_hyphen_values = true)]
    error: Option<String>,
    /// Write locations, which hold the names of a graph's nodes
    #[arg(long)]
    mlir_print_debuginfo: bool,
    #[command(flatten)]
    passes: passes::Flags,
    #[command(flatten)]
    model: model::Flags,
}

pub fn run(args: &Args, pass_flags: &[String]) -> Outcome {
    let pipeline = args.passes.pipeline(pass_flags)?;
    let interrupt = Arc::new(AtomicBool::new(false));
    let goal = match &args.test {
        Some(_) if pipeline.is_some() => {
            return Err(Failure::Usage(
                "passes go with --error; --test runs only its command".into(),
            ));
        }
        Some(text) => Goal::Command(Command::new(text, &args.output, interrupt.clone())?),
        None => Goal::Error(args.error.as_deref().unwrap_or_default(), pipeline),
    };
    let source = Source::read(&args.input)?;
    let mut model = args.model.loader()?.with_any_dialect().load(&source)?;
    if matches!(goal, Goal::Error(_, None)) {
        model.assume_devices();
    }
    let (module, boundary) = (model.module, model.boundary);
    let encode = |module: &Module| match model::graph_format(&args.output) {
        Some((format, encoding)) => {
            let mut options = ExportOptions::default();
            (options.format, options.boundary) = (format, boundary);
            atoll_graphdef::export(module, &options)?.to_bytes(encoding)
        }
        None => {
            let mut options = PrintOptions::default();
            options.debug_info = args.mlir_print_debuginfo;
            Ok(module.to_text(&options))
        }
    };
    let best = encode(&module).map_err(|error| source.reject(&error))?;
    goal.expect_to_pass(&module, &best, &source)?;

    for signal in [signal_hook::consts::SIGINT, signal_hook::consts::SIGTERM] {
        // A second signal ends the process at once. Without handlers, OUT would still be whole.
        let _ = signal_hook::flag::register_conditional_default(signal, interrupt.clone());
        let _ = signal_hook::flag::register(signal, interrupt.clone());
    }
    let is_file =
        args.output.as_os_str() != "-" && (args.output.is_file() || !args.output.exists());
    let progress = Progress::start(&module);
    let mut search =
        Search { args, goal, encode: &encode, best, is_file, interrupt, progress, failure: None };
    search.save_so_far()?;
    reduce(module, &mut search);
    search.finish()
}

/// What a module must do to be kept.
enum Goal<'a> {
    Command(Command),
    /// Fail with this text in these passes, or in the bridge.
    Error(&'a str, Option<Pipeline>),
}

impl Goal<'_> {
    fn expect_to_pass(&self, module: &Module, bytes: &[u8], source: &Source) -> Outcome {
        let (text, pipeline) = match self {
            Goal::Command(command) => return command.expect_to_pass(bytes),
            Goal::Error(text, pipeline) => (text, pipeline),
        };
        let reason = match error_of(module, pipeline.as_ref()) {
            Some(error) if error.to_string().contains(text) => return Ok(()),
            Some(error) => {
                source.reject(&error);
                format!("the input's errors, shown above, do not contain {text:?}")
            }
            None if pipeline.is_some() => "the passes succeed on the input".into(),
            None => "the input compiles".into(),
        };
        Err(Failure::Failed(format!("{reason}, so there is nothing to reduce")))
    }
}

fn error_of(module: &Module, pipeline: Option<&Pipeline>) -> Option<Diagnostic> {
    let pipeline = pipeline.cloned().unwrap_or_else(|| bridge(module, Stage::Export));
    Runner::new().verify_each(true).run(&pipeline, &mut module.clone()).err()
}

struct Search<'a> {
    args: &'a Args,
    goal: Goal<'a>,
    encode: &'a dyn Fn(&Module) -> atoll_ir_core::Result<Vec<u8>>,
    best: Vec<u8>,
    /// Whether OUT can be written again and again, unlike a pipe.
    is_file: bool,
    interrupt: Arc<AtomicBool>,
    progress: Progress,
    failure: Option<Failure>,
}

impl Search<'_> {
    fn try_out(&mut self, candidate: &Module) -> Outcome<bool> {
        let Ok(bytes) = (self.encode)(candidate) else { return Ok(false) };
        let passes = match &self.goal {
            Goal::Command(command) => command.passes(&bytes)?,
            Goal::Error(text, pipeline) => error_of(candidate, pipeline.as_ref())
                .is_some_and(|error| error.to_string().contains(text)),
        };
        if passes {
            self.best = bytes;
            self.save_so_far()?;
        }
        self.progress.tested(passes.then_some(candidate));
        Ok(passes)
    }

    fn save_so_far(&self) -> Outcome {
        if self.is_file { self.save() } else { Ok(()) }
    }

    fn save(&self) -> Outcome {
        output::write_to(&self.args.output, &mut |sink| sink.write_all(&self.best))
    }

    fn finish(self) -> Outcome {
        self.progress.finish();
        if !self.is_file {
            self.save()?;
        }
        if self.interrupt.load(Ordering::Relaxed) {
            say("interrupted; the best module so far has been written");
            return Err(Failure::Interrupted);
        }
        self.failure.map_or(Ok(()), Err)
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
        self.progress.turn_to(targets);
    }

    fn is_over(&self) -> bool {
        self.failure.is_some() || self.interrupt.load(Ordering::Relaxed)
    }
}
