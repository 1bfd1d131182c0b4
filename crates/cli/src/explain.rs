//! `atoll explain`.

use crate::failure::{Failure, Outcome};
use crate::input::Source;
use crate::{model, output};
use atoll_inspect::explain::{explain, follow};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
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
    model: model::Flags,
}

pub fn run(args: &Args) -> Outcome {
    let source = Source::read(&args.input)?;
    let mut model = args.model.loader()?.load(&source)?;
    model.expect_one_module().map_err(|error| source.reject(&error))?;
    model.assume_devices();
    let module = &mut model.module;
    let write =
        |text: String| output::write_to(&args.output, &mut |sink| sink.write_all(text.as_bytes()));
    if let Some(query) = &args.op {
        let trails = follow(module, query).map_err(|error| Failure::Failed(error.to_string()))?;
        write(if args.json { trails.to_json() } else { trails.to_string() })?;
        source.show_warnings(module);
        return trails.error().map_or(Ok(()), |error| Err(source.reject(error)));
    }
    let report = explain(module);
    source.show_warnings(module);
    let report = report.map_err(|error| source.reject(&error))?;
    write(match (args.json, args.all) {
        (true, _) => report.to_json(),
        (false, true) => format!("{report:#}"),
        (false, false) => report.to_string(),
    })
}
