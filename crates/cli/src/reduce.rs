//! `atoll reduce`.

use crate::terminal::{self, say};
use crate::{passes, reading};
use atoll::{Error, Form, Goal, Model, PrintOptions, Reduction, Result, Size};
use std::io::IsTerminal;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

/// How long a log waits for its next line of progress.
const PAUSE: Duration = Duration::from_secs(2);

#[derive(clap::Args)]
#[command(
    override_usage = "atoll reduce <INPUT> --test 'COMMAND {}' -o <OUT>\n       atoll reduce <INPUT> --error <TEXT> [--PASS[=OPTIONS]]... -o <OUT>"
)]
#[command(after_help = "OUT always holds the best module so far, so Ctrl-C loses nothing.")]
#[command(group = clap::ArgGroup::new("goal").required(true))]
pub(crate) struct Args {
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
    reading: reading::Flags,
}

pub(crate) fn run(args: &Args, pass_flags: &[String]) -> Result<ExitCode> {
    let goal = match (&args.test, args.passes.pipeline(pass_flags)?) {
        (Some(_), Some(_)) => {
            return Err(Error::usage("passes go with --error; --test runs only its command"));
        }
        (Some(command), None) => Goal::Command(command.clone()),
        (None, pipeline) => Goal::Error(args.error.clone().unwrap_or_default(), pipeline),
    };
    if args.mlir_print_debuginfo && Form::named_by(&args.output) == Some(Form::Graph) {
        return Err(Error::usage("--mlir-print-debuginfo has no effect: the output is a graph"));
    }
    let mut print = PrintOptions::default();
    print.debug_info = args.mlir_print_debuginfo;
    atoll::start_threads(None);
    let (start, mut logged) = (Instant::now(), Instant::now());
    let model = Model::open_with(&args.input, &args.reading.options(true)?)?;
    let end = model.reduce(&goal, &args.output, &print, &mut |state| show(state, &mut logged))?;

    let (from, to, tests) =
        (count(end.first.ops, "op"), describe(end.best), count(end.tests, "test"));
    say(format_args!(
        "reduced {from} to {to}, with {tests} in {:.1} s",
        start.elapsed().as_secs_f64()
    ));
    if end.is_interrupted {
        say("interrupted; the best module so far has been written");
        return Ok(ExitCode::from(130));
    }
    Ok(ExitCode::SUCCESS)
}

/// One line that changes on a terminal, and else a line now and then.
fn show(state: &Reduction, logged: &mut Instant) {
    let (size, tests) = (describe(state.best), count(state.tests, "test"));
    let line = format!("{size} after {tests}; dropping {}", state.targets);
    if state.tests == 0 {
        say(format_args!("reducing {size}"));
    } else if std::io::stderr().is_terminal() {
        terminal::progress(line);
    } else if logged.elapsed() >= PAUSE {
        *logged = Instant::now();
        say(line);
    }
}

fn describe(size: Size) -> String {
    format!("{} in {}", count(size.ops, "op"), count(size.functions, "function"))
}

fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
