//! The `atoll` command: flags, files and exit status. The libraries do the work.

mod compile;
mod failure;
mod input;
mod opt;
mod output;
mod render;
mod watch;

use clap::{Parser, Subcommand};
use failure::Outcome;
use std::process::ExitCode;

/// TensorFlow's TPU bridge, as one small binary.
#[derive(Parser)]
#[command(
    name = "atoll",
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
}

fn main() -> ExitCode {
    run().map_or_else(failure::Failure::report, |()| ExitCode::SUCCESS)
}

fn run() -> Outcome {
    let mut words: Vec<_> = std::env::args_os().collect();
    let pass_flags = opt::take_pass_flags(&mut words);
    match Cli::parse_from(words).command {
        Command::Compile(args) => compile::run(&args),
        Command::Opt(args) => opt::run(&args, &pass_flags),
    }
}
