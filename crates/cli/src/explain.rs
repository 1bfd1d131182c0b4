//! `atoll explain`.

use crate::reading;
use atoll::{ExplainOptions, Explanation, Model, ReportStyle, Result};
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// MLIR, a GraphDef, a MetaGraph, a SavedModel or a checkpoint; - for standard input
    input: PathBuf,
    /// Where the report goes; standard output if not given
    #[arg(short, long, value_name = "OUT", default_value = "-", hide_default_value = true)]
    output: PathBuf,
    /// Follow an op through the passes: a node's name, a line, or a kind such as tf.MatMul
    #[arg(long, value_name = "NAME")]
    op: Option<String>,
    /// Ask whether a model that was written for a CPU would compile for a TPU
    #[arg(long, conflicts_with = "op")]
    as_tpu: bool,
    /// Ask also whether it fits this TPU: v2, v3, v4, v5e, v5p or v6e, or a slice such as v4-8
    #[arg(long, value_name = "KIND", conflicts_with = "op")]
    tpu: Option<atoll::Tpu>,
    /// The first size of each input that leaves it open
    #[arg(long, value_name = "N", conflicts_with = "op")]
    batch: Option<std::num::NonZeroU32>,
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
    let open = args.reading.options(false)?;
    let is_plain = args.op.is_none() && !args.as_tpu && args.tpu.is_none() && args.batch.is_none();
    if is_plain && let Some(listing) = Explanation::of_checkpoint(&args.input, &open)? {
        return listing.save(&args.output, style).map(|()| ExitCode::SUCCESS);
    }
    let model = Model::open_with(&args.input, &open)?;
    let options = ExplainOptions { as_tpu: args.as_tpu, tpu: args.tpu, batch: args.batch };
    let explanation = match &args.op {
        Some(query) => model.explain_op(query)?,
        None => model.explain_with(&options)?,
    };
    explanation.save(&args.output, style)?;
    explanation.error().map_or(Ok(ExitCode::SUCCESS), |error| Err(error.clone()))
}
