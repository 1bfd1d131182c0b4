//! `atoll explain`.

use crate::reading;
use atoll::{Model, ReportStyle, Result};
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// MLIR, a GraphDef, a MetaGraph or a SavedModel; - for standard input
    input: PathBuf,
    /// Where the report goes; standard output if not given
    #[arg(short, long, value_name = "OUT", default_value = "-", hide_default_value = true)]
    output: PathBuf,
    /// Follow an op through the passes: a node's name, a line, or a kind such as tf.MatMul
    #[arg(long, value_name = "NAME")]
    op: Option<String>,
    /// List every row, however long the report gets
    #[arg(long, conflicts_with = "op")]
    all: bool,
    /// Write JSON, with every row
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    reading: reading::Flags,
}

pub(crate) fn run(args: &Args) -> Result<ExitCode> {
    let style = match (args.json, args.all) {
        (true, _) => ReportStyle::Json,
        (_, true) => ReportStyle::Full,
        _ => ReportStyle::Brief,
    };
    atoll::start_threads(None);
    let model = Model::open_with(&args.input, &args.reading.options(false)?)?;
    let explanation = match &args.op {
        Some(query) => model.explain_op(query)?,
        None => model.explain()?,
    };
    explanation.save(&args.output, style)?;
    explanation.error().map_or(Ok(ExitCode::SUCCESS), |error| Err(error.clone()))
}
