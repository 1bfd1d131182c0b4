//! The `atoll` command: flags, rendering and exit status. The crate `atoll` does the work.

mod compile;
mod completions;
mod crash;
mod explain;
mod freeze;
mod opt;
mod partition;
mod passes;
mod reading;
mod reduce;
mod run;
mod signals;
mod terminal;
mod to_cpu;
mod translate;
mod view;
mod watch;
mod words;

use atoll::ErrorKind;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use std::ffi::OsString;
use std::process::ExitCode;

/// TensorFlow's TPU bridge, as one small binary.
#[derive(Parser)]
#[command(name = "atoll", bin_name = "atoll", version)]
#[command(after_help = "Exit status: 0 success, 1 rejected input, 2 a wrong call.")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run the bridge that a model needs, from traced graph to runnable graph
    Compile(compile::Args),
    /// Run chosen passes, as tf-opt does
    Opt(opt::Args),
    /// Convert between MLIR and TensorFlow's own files, as tf-mlir-translate does
    Translate(translate::Args),
    /// Rewrite a model for TPUs so that it runs on a CPU
    ToCpu(to_cpu::Args),
    /// Make one self-contained graph of a model and its weights
    Freeze(freeze::Args),
    /// Split a TFLite model across devices
    Partition(partition::Args),
    /// Run a model without a TPU, compiled or not
    Run(run::RunArgs),
    /// Show that compiling or converting a model changes nothing, or where it does
    Check(run::CheckArgs),
    /// Say what the bridge does with a model, and why
    Explain(explain::Args),
    /// Draw a model after each pass, as a page or a picture
    View(view::Args),
    /// Shrink a module while a command still succeeds, or an error remains
    Reduce(reduce::Args),
    /// Write a script that completes these commands in a shell
    Completions(completions::Args),
}

/// Does what `words` ask, which start with the command's name, and returns the process's exit status.
pub fn main(words: Vec<OsString>) -> ExitCode {
    crash::report_panics(words.clone());
    signals::catch();
    let result = run(words);
    terminal::end_progress();
    result.unwrap_or_else(|error| {
        if error.kind() == ErrorKind::Interrupted {
            signals::raise_caught();
        }
        terminal::show(error.message());
        ExitCode::from(if error.kind() == ErrorKind::Usage { 2 } else { 1 })
    })
}

fn run(mut words: Vec<OsString>) -> atoll::Result<ExitCode> {
    let cli = Cli::command().mut_subcommands(|cli| cli.mut_args(words::with_optional_value));
    let pass_flags = words::take_pass_flags(&mut words, &cli);
    let cli = Cli::from_arg_matches(&cli.get_matches_from(words)).unwrap_or_else(|e| e.exit());
    match cli.command {
        Command::Compile(args) => compile::run(&args),
        Command::Opt(args) => opt::run(&args, &pass_flags),
        Command::Translate(args) => translate::run(&args),
        Command::ToCpu(args) => to_cpu::run(&args),
        Command::Freeze(args) => freeze::run(args),
        Command::Partition(args) => partition::run(args),
        Command::Run(args) => run::run(&args),
        Command::Check(args) => run::check(&args),
        Command::Explain(args) => explain::run(&args),
        Command::View(args) => view::run(&args, &pass_flags),
        Command::Reduce(args) => reduce::run(&args, &pass_flags),
        Command::Completions(args) => completions::run(&args, Cli::command()),
    }
}
