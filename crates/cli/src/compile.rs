//! `atoll compile`.

use crate::failure::Outcome;
use crate::input::Source;
use crate::{output, watch};
use atoll_passes::pipelines::{Stage, bridge};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// The model, or - for standard input
    input: PathBuf,
    /// Where the result goes; standard output if not given
    #[arg(short, long, value_name = "OUT", default_value = "-", hide_default_value = true)]
    output: PathBuf,
    /// Stop after this stage
    #[arg(long, value_name = "STAGE")]
    stop_after: Option<StopAfter>,
    /// Verify after every pass, and not only the input and the result
    #[arg(long)]
    verify_each: bool,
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

pub fn run(args: &Args) -> Outcome {
    let mut watcher = watch::Watcher::new(&args.watch);
    let source = watcher.timed("Reading", || Source::read(&args.input))?;
    let mut module =
        watcher.timed("Parsing and verifying", || source.module(&atoll_passes::registry()))?;
    let last = match args.stop_after {
        Some(StopAfter::Clustering) => Stage::Clustering,
        Some(StopAfter::Runtime) => Stage::Runtime,
        None => Stage::Export,
    };
    let runner = args.watch.runner().verify_each(args.verify_each);
    let result = runner.run_observed(&bridge(&module, last), &mut module, &mut watcher);
    source.show_warnings(&mut module);
    result
        .and_then(|()| watcher.timed("Verifying", || module.verify()))
        .map_err(|error| source.reject(&error))?;
    let options = args.watch.print_options();
    watcher.timed("Writing", || {
        output::write_to(&args.output, &mut |sink| module.write_to(sink, &options))
    })?;
    watcher.report_times();
    // The process is about to end, which frees the module faster than dropping it would.
    std::mem::forget(module);
    Ok(())
}
