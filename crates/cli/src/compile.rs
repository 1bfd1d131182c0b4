//! `atoll compile`.

use crate::{reading, watch};
use atoll::{CompileOptions, Model, PassOptions, Result, Stage};
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// MLIR, a GraphDef, a MetaGraph or a SavedModel; - for standard input
    input: PathBuf,
    /// Where the result goes: a GraphDef for .pb and .pbtxt, a MetaGraph for .meta, a SavedModel for a folder, and else MLIR
    #[arg(short, long, value_name = "OUT", default_value = "-", hide_default_value = true)]
    output: PathBuf,
    /// Stop after this stage
    #[arg(long, value_name = "STAGE")]
    stop_after: Option<StopAfter>,
    /// Verify after every pass, and not only the input and the result
    #[arg(long)]
    verify_each: bool,
    #[command(flatten)]
    reading: reading::Flags,
    #[command(flatten)]
    watch: watch::Flags,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum StopAfter {
    /// Ops are gathered into clusters
    Clustering,
    /// Clusters have become compile and execute ops
    Runtime,
}

pub(crate) fn run(args: &Args) -> Result<ExitCode> {
    let stop_after = args.stop_after.map(|stage| match stage {
        StopAfter::Clustering => Stage::Clustering,
        StopAfter::Runtime => Stage::Runtime,
    });
    let options =
        CompileOptions { stop_after, passes: PassOptions { verify_each: args.verify_each } };
    let mut watcher = args.watch.start();
    let save = args.watch.save_options(&args.output, None)?;
    let model = Model::open_with(&args.input, &args.reading.options(false)?)?;
    let model = model.compile_observed(&options, &mut watcher)?;
    watcher.finish(|| model.save_with(&args.output, &save))?;
    // The process is about to end, which frees the model faster than dropping it would.
    std::mem::forget(model);
    Ok(ExitCode::SUCCESS)
}
