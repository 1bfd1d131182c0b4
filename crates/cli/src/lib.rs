//! The `atoll` command: flags, files and exit status. The libraries do the work.
//!
//! ```no_run
//! fn main() -> std::process::ExitCode {
//!     atoll_cli::main()
//! }
//! ```

mod compile;
mod completions;
mod crash;
mod explain;
mod failure;
mod folder;
mod huge_pages;
mod input;
mod model;
mod opt;
mod output;
mod passes;
mod progress;
mod reduce;
mod relay;
mod render;
mod to_cpu;
mod translate;
mod view;
mod watch;
mod words;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use failure::Outcome;
use std::process::ExitCode;

/// TensorFlow's TPU bridge, as one small binary.
#[derive(Parser)]
#[command(
    name = "atoll",
    bin_name = "atoll",
    version,
    after_help = "Exit status: 0 success, 1 rejected input, 2 a wrong call."
)]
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
    /// Say what the bridge does with a model, and why
    Explain(explain::Args),
    /// Draw a model after each pass, as a page or a picture
    View(view::Args),
    /// Shrink a module while a command still succeeds, or an error remains
    Reduce(reduce::Args),
    /// Write a script that completes these commands in a shell
    Completions(completions::Args),
}

/// Does what the process's arguments ask, and returns its exit status.
pub fn main() -> ExitCode {
    crash::report_panics();
    let outcome = run();
    progress::finish();
    outcome.map_or_else(failure::Failure::report, |()| ExitCode::SUCCESS)
}

fn run() -> Outcome {
    let words: Vec<_> = std::env::args_os().collect();
    if let [_, command, rest @ ..] = &words[..]
        && command == "compile"
        && let Some(args) = compile::Args::without_flags(rest)
    {
        return compile::run(&args);
    }
    parse_and_run(words)
}

#[inline(never)]
fn parse_and_run(mut words: Vec<std::ffi::OsString>) -> Outcome {
    let command =
        Cli::command().mut_subcommands(|command| command.mut_args(model::with_optional_value));
    let pass_flags = words::take_pass_flags(&mut words, &command);
    let cli = Cli::from_arg_matches(&command.get_matches_from(words))
        .unwrap_or_else(|error| error.exit());
    match cli.command {
        Command::Compile(args) => compile::run(&args),
        Command::Opt(args) => opt::run(&args, &pass_flags),
        Command::Translate(args) => translate::run(&args),
        Command::ToCpu(args) => to_cpu::run(&args),
        Command::Explain(args) => explain::run(&args),
        Command::View(args) => view::run(&args, &pass_flags),
        Command::Reduce(args) => reduce::run(&args, &pass_flags),
        Command::Completions(args) => completions::run(&args, Cli::command()),
    }
}
