//! `atoll translate`.

use crate::failure::Outcome;
use crate::input::Source;
use crate::{model, output, watch};
use atoll_graphdef::{Encoding, Format};
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(after_help = "Every flag may have one dash or two.")]
pub struct Args {
    /// The input, or - for standard input
    #[arg(default_value = "-")]
    input: PathBuf,
    /// Where the result goes: a GraphDef for .pb and .pbtxt, and else MLIR
    #[arg(short, long, value_name = "OUT", default_value = "-", hide_default_value = true)]
    output: PathBuf,
    /// Read a graph, with only the arguments and results that flags give, and write MLIR
    #[arg(long, conflicts_with = "mlir_to_graphdef")]
    graphdef_to_mlir: bool,
    /// Write a GraphDef: binary if OUT ends in .pb, and else text
    #[arg(long)]
    mlir_to_graphdef: bool,
    /// Carry through ops of unknown dialects
    #[arg(long)]
    allow_unregistered_dialect: bool,
    #[command(flatten)]
    model: model::Flags,
    #[command(flatten)]
    watch: watch::Flags,
}

pub fn run(args: &Args) -> Outcome {
    let text = args.mlir_to_graphdef.then_some((Format::GraphDef, Encoding::Text));
    let format = model::graph_format(&args.output).or(text).filter(|_| !args.graphdef_to_mlir);
    let mut loader = args.model.loader()?;
    loader.registry = loader.registry.allow_unregistered(args.allow_unregistered_dialect);
    loader.is_graph = args.graphdef_to_mlir;
    // From graph to graph, every node stays as it is.
    loader.options.infer = !args.graphdef_to_mlir && format.is_none();

    let mut watcher = watch::Watcher::new(&args.watch);
    let source = watcher.timed("Reading", || Source::read(&args.input))?;
    let model = watcher.timed("Parsing and verifying", || loader.load(&source))?;
    watcher.timed("Writing", || match format {
        Some(format) => model.save_graph(&args.output, format, &source),
        None => output::write_to(&args.output, &mut |sink| {
            model.module.write_to(sink, &args.watch.print_options())
        }),
    })?;
    watcher.report_times();
    std::mem::forget(model);
    Ok(())
}
