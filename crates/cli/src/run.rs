//! `atoll run` and `atoll check`.

use crate::reading;
use atoll::{ErrorKind, Model, OpenOptions, Result, RunOptions, Verdict};
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(clap::Args)]
pub(crate) struct RunArgs {
    /// MLIR, a GraphDef, a MetaGraph or a SavedModel, compiled or not; - for standard input
    input: PathBuf,
    /// Write the results and the changed variables as NumPy arrays, in place of a table
    #[arg(short, long, value_name = "OUT.npz")]
    output: Option<PathBuf>,
    #[command(flatten)]
    flags: Flags,
}

#[derive(clap::Args)]
#[command(after_help = "Exit status: 0 the same, 1 different or not comparable, 2 a wrong call.")]
pub(crate) struct CheckArgs {
    /// MLIR, a GraphDef, a MetaGraph or a SavedModel; - for standard input
    input: PathBuf,
    /// Its compiled or converted form; if not given, the input is compiled
    other: Option<PathBuf>,
    /// Compute every element, however long it takes
    #[arg(long)]
    exact: bool,
    #[command(flatten)]
    flags: Flags,
}

#[derive(clap::Args)]
struct Flags {
    /// Arguments, variables and iterator elements, as numpy.savez writes them
    #[arg(long, value_name = "IN.npz")]
    inputs: Option<PathBuf>,
    /// Decides all that is not given
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// The function to run, if not main
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// How many ops may run before a loop is taken to be endless
    #[arg(long, value_name = "N", default_value_t = RunOptions::default().max_steps)]
    max_steps: u64,
    #[command(flatten)]
    reading: reading::Flags,
}

impl Flags {
    fn options(&self) -> Result<(OpenOptions, RunOptions)> {
        atoll::start_threads(None);
        let mut options = RunOptions::default();
        (options.seed, options.max_steps) = (self.seed, self.max_steps);
        options.function.clone_from(&self.function);
        if let Some(path) = &self.inputs {
            options.inputs = atoll::read_arrays(path)?;
        }
        Ok((self.reading.options(false)?, options))
    }
}

pub(crate) fn run(args: &RunArgs) -> Result<ExitCode> {
    let (reading, options) = args.flags.options()?;
    let results = Model::open_with(&args.input, &reading)?.run(&options)?;
    match &args.output {
        Some(path) => results.save(path)?,
        None => atoll::write_text("-", &results.to_string())?,
    }
    Ok(ExitCode::SUCCESS)
}

pub(crate) fn check(args: &CheckArgs) -> Result<ExitCode> {
    let (reading, mut options) = args.flags.options()?;
    options.exact = args.exact;
    let model = Model::open_with(&args.input, &reading)?;
    let comparison = match &args.other {
        None => model.check(&options)?,
        Some(path) => {
            // The flags for a graph mean nothing for the MLIR that it was compiled to.
            let other = Model::open_with(path, &reading).or_else(|error| match error.kind() {
                ErrorKind::Usage => Model::open(path),
                _ => Err(error),
            });
            model.check_against(other?, &options)?
        }
    };
    atoll::write_text("-", &comparison.to_string())?;
    Ok(if comparison.verdict() == Verdict::Same { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
