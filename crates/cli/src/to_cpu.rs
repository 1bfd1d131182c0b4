//! `atoll to-cpu`.

use crate::terminal;
use atoll::{CpuOptions, Model, OpenOptions, Result};
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A SavedModel, the .meta file of a checkpoint, or a GraphDef
    input: PathBuf,
    /// Where the result goes: a new folder for a SavedModel, and else a file
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Compute in float32 what was computed in bfloat16
    #[arg(long)]
    bf16_to_f32: bool,
}

pub(crate) fn run(args: &Args) -> Result<ExitCode> {
    let mut options = CpuOptions::default();
    options.bf16_to_f32 = args.bf16_to_f32;
    let open = OpenOptions { listener: terminal::listener(), ..OpenOptions::default() };
    Model::open_with(&args.input, &open)?.to_cpu(&options)?.save(&args.output)?;
    Ok(ExitCode::SUCCESS)
}
