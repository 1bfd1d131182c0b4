//! The long tests. `docs/testing.md` says how to run them.

mod batch;
mod causes;
mod compare;
mod findings;
mod meaning;
mod mutate;
mod plant;
mod reference;
mod sweep;
mod trace;

use atoll_generator::Packing;
use clap::Parser;
use std::process::ExitCode;

// Unoptimized, it is slower than the system's.
#[cfg(not(debug_assertions))]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Parser)]
enum Command {
    /// Print the generated program with this seed
    Generate {
        seed: u64,
        /// As `check` takes it, with packed variables that could be given to it
        #[arg(long)]
        runnable: bool,
    },
    /// Run every pass on every input in a folder
    Sweep(sweep::Args),
    /// Compare both bridges and each pass with tf-ref, on generated programs
    Compare(compare::Args),
    /// Run programs before and after compile, to-cpu or a pass, and plant faults to be caught
    Check(meaning::Args),
}

fn main() -> std::io::Result<ExitCode> {
    match Command::parse() {
        Command::Generate { seed, runnable: true } => {
            print!("{}", meaning::runnable(seed, Packing::Declared));
            Ok(ExitCode::SUCCESS)
        }
        Command::Generate { seed, runnable: false } => {
            print!("{}", atoll_generator::program(seed));
            Ok(ExitCode::SUCCESS)
        }
        Command::Sweep(args) => sweep::run(&args),
        Command::Compare(args) => compare::run(&args),
        Command::Check(args) => meaning::run(&args),
    }
}
