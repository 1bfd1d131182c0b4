//! `atoll translate`.

use crate::{reading, watch};
use atoll::{Form, Model, Result};
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(clap::Args)]
#[command(after_help = "Every flag may have one dash or two.")]
pub(crate) struct Args {
    /// The input, or - for standard input
    #[arg(default_value = "-")]
    input: PathBuf,
    /// Where the result goes: a graph for .pb, .pbtxt and .meta, TFLite for .tflite, and else MLIR
    #[arg(short, long, value_name = "OUT", default_value = "-", hide_default_value = true)]
    output: PathBuf,
    /// Write MLIR as TensorFlow does: a graph has only the arguments and results that flags give
    #[arg(long, visible_alias = "tflite-flatbuffer-to-mlir", group = "direction")]
    graphdef_to_mlir: bool,
    /// Write a GraphDef: binary if OUT ends in .pb, and else text
    #[arg(long, group = "direction", conflicts_with = "emit_bytecode")]
    mlir_to_graphdef: bool,
    /// Write a .tflite file
    #[arg(long, group = "direction")]
    mlir_to_tflite_flatbuffer: bool,
    /// Carry through ops of unknown dialects
    #[arg(long)]
    allow_unregistered_dialect: bool,
    #[command(flatten)]
    reading: reading::Flags,
    #[command(flatten)]
    watch: watch::Flags,
}

pub(crate) fn run(args: &Args) -> Result<ExitCode> {
    let form = match (args.graphdef_to_mlir, args.mlir_to_graphdef) {
        (true, _) => Some(Form::Mlir),
        (_, true) => Some(Form::Graph),
        _ => args.mlir_to_tflite_flatbuffer.then_some(Form::Lite),
    };
    let watcher = args.watch.start();
    let save = args.watch.save_options(&args.output, form)?;
    let mut open = args.reading.options(args.allow_unregistered_dialect)?;
    open.literal = args.graphdef_to_mlir;
    // In this direction the flag asks for `_Arg` and `_Retval` nodes, which MLIR always gets.
    open.as_function &= !args.mlir_to_graphdef;
    let model = Model::open_with(&args.input, &open)?;
    watcher.finish(|| model.save_with(&args.output, &save))?;
    std::mem::forget(model);
    Ok(ExitCode::SUCCESS)
}
