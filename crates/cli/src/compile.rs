//! `atoll compile`.

use crate::failure::Outcome;
use crate::input::Source;
use crate::{huge_pages, model, progress, watch};
use atoll_passes::pipelines::{Stage, bridge};
use std::ffi::OsString;
use std::path::PathBuf;

#[derive(clap::Args, Default)]
pub struct Args {
    /// MLIR, a GraphDef, a MetaGraph or a SavedModel; - for standard input
    input: PathBuf,
    /// Where the result goes: a GraphDef for .pb and .pbtxt, and else MLIR
    #[arg(short, long, value_name = "OUT", default_value = "-", hide_default_value = true)]
    output: PathBuf,
    /// Stop after this stage
    #[arg(long, value_name = "STAGE")]
    stop_after: Option<StopAfter>,
    /// Verify after every pass, and not only the input and the result
    #[arg(long)]
    verify_each: bool,
    #[command(flatten)]
    model: model::Flags,
    #[command(flatten)]
    watch: watch::Flags,
}

impl Args {
    /// The arguments of `IN` or `IN -o OUT`. Setting up the parser of flags takes a tenth of the time
    /// of a small model.
    pub fn without_flags(words: &[OsString]) -> Option<Args> {
        let (input, output) = match words {
            [input] => (input, None),
            [input, flag, output] if flag == "-o" => (input, Some(output)),
            _ => return None,
        };
        let is_path =
            |word: &OsString| word.as_encoded_bytes().first().is_some_and(|&first| first != b'-');
        (is_path(input) && output.is_none_or(is_path)).then(|| Args {
            input: input.into(),
            output: output.map_or_else(|| "-".into(), PathBuf::from),
            ..Args::default()
        })
    }
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum StopAfter {
    /// Ops are gathered into clusters
    Clustering,
    /// Clusters have become compile and execute ops
    Runtime,
}

pub fn run(args: &Args) -> Outcome {
    let mut loader = args.model.loader()?;
    loader.is_parallel = args.watch.is_parallel();
    let mut watcher = watch::Watcher::new(&args.watch);
    let mut source = watcher.timed("Reading", || Source::read(&args.input))?;
    let len = source.bytes.len();
    let is_graph = atoll_graphdef::detect(&source.bytes).is_some();
    if loader.is_parallel && is_graph {
        huge_pages::fetch_for_importing(len);
    } else if loader.is_parallel {
        huge_pages::fetch_for_reading(len);
    }
    let mut model = watcher.timed("Parsing and verifying", || loader.load(&source))?;
    model.expect_one_module().map_err(|error| source.reject(&error))?;
    source.release(&args.input);
    if loader.is_parallel && !is_graph {
        huge_pages::fetch_for_passes(len);
    }
    model.assume_devices();
    let module = &mut model.module;
    let last = match args.stop_after {
        Some(StopAfter::Clustering) => Stage::Clustering,
        Some(StopAfter::Runtime) => Stage::Runtime,
        None => Stage::Export,
    };
    let runner = args.watch.runner().verify_each(args.verify_each);
    let pipeline = bridge(module, last);
    progress::expect(pipeline.steps().len());
    let result = runner.run_observed(&pipeline, module, &mut watcher);
    source.show_warnings(module);
    result.map_err(|error| source.reject(&error))?;
    let options = args.watch.print_options();
    if args.watch.is_parallel() && model.can_verify_while_saving(&args.output) {
        watcher.timed("Verifying and writing", || {
            model.verify_and_save(&args.output, &options, &source)
        })?;
    } else {
        watcher
            .timed("Verifying", || model.module.verify())
            .map_err(|error| source.reject(&error))?;
        watcher.timed("Writing", || model.save(&args.output, &options, &source))?;
    }
    watcher.report_times();
    // The process is about to end, which frees the module faster than dropping it would.
    std::mem::forget(model);
    Ok(())
}

#[test]
fn only_plain_paths_skip_the_parser_of_flags() {
    let paths = |line: &str| {
        let args = Args::without_flags(&Vec::from_iter(line.split(' ').map(OsString::from)))?;
        Some(format!("{} {}", args.input.display(), args.output.display()))
    };
    assert_eq!(paths("in").unwrap(), "in -");
    assert_eq!(paths("in -o out").unwrap(), "in out");
    for line in
        ["", "--help", "-", "in -o", "in -o --help", "in --dump 1", "in -o out --verify-each"]
    {
        assert_eq!(paths(line), None, "{line}");
    }
}
