//! `atoll partition`.

use atoll::{Model, PartitionOptions, ReportStyle, Result};
use std::{path::PathBuf, process::ExitCode};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A .tflite file, or MLIR of one; - for standard input
    input: PathBuf,
    /// The devices to choose from: CPU, GPU, or a .json file that describes another
    #[arg(long, value_name = "A,B", value_delimiter = ',', default_value = "GPU,CPU")]
    devices: Vec<String>,
    /// Where the model goes, with the device of each op in its metadata
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Write the report as JSON, with every row
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(Args { input, devices, output, json }: Args) -> Result<ExitCode> {
    let open = atoll::OpenOptions { listener: crate::terminal::listener(), ..Default::default() };
    let options = PartitionOptions { devices, ..Default::default() };
    let style = if json { ReportStyle::Json } else { ReportStyle::Brief };
    Model::open_with(input, &open)?.partition(&options)?.finish(output.as_deref(), style)?;
    Ok(ExitCode::SUCCESS)
}
