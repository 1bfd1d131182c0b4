//! `atoll freeze`.

use crate::reading;
use atoll::{FreezeOptions, Model, Result};
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A SavedModel, or the .meta file of a checkpoint
    input: PathBuf,
    /// Where the result goes: a GraphDef, or MLIR for .mlir
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Take the weights from this checkpoint, and not from the model's own
    #[arg(long, value_name = "PREFIX")]
    checkpoint: Option<PathBuf>,
    #[command(flatten)]
    reading: reading::Flags,
}

pub(crate) fn run(args: Args) -> Result<ExitCode> {
    let model = Model::open_with(&args.input, &args.reading.options(false)?)?;
    model.freeze(&FreezeOptions { checkpoint: args.checkpoint })?.save(&args.output)?;
    Ok(ExitCode::SUCCESS)
}
