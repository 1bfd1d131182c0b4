//! `atoll view`.

use crate::{passes, reading, terminal};
use atoll::{Model, Result, ViewFormat, ViewOptions};
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(clap::Args)]
#[command(override_usage = "atoll view <INPUT> -o <OUT> [--PASS[=OPTIONS]]... [OPTIONS]")]
#[command(
    after_help = "The passes are those given, or else the bridge. A page shows every stage. \
    A picture shows one: by default the result of the given passes, or else the input."
)]
pub(crate) struct Args {
    /// MLIR, a GraphDef, a MetaGraph or a SavedModel; - for standard input
    input: PathBuf,
    /// A page (.html), or a picture of one stage (.svg or .dot)
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// The last stage: input, clustering, runtime, export, or a pass by its name or its number
    #[arg(long, value_name = "STAGE")]
    stage: Option<String>,
    #[command(flatten)]
    passes: passes::Flags,
    #[command(flatten)]
    reading: reading::Flags,
}

pub(crate) fn run(args: &Args, pass_flags: &[String]) -> Result<ExitCode> {
    let options = ViewOptions {
        format: ViewFormat::named_by(&args.output)?,
        pipeline: args.passes.pipeline(pass_flags)?,
        stage: args.stage.clone(),
    };
    atoll::start_threads(None);
    let view = Model::open_with(&args.input, &args.reading.options(true)?)?.view(&options)?;
    view.save(&args.output)?;
    let Some(error) = view.error() else { return Ok(ExitCode::SUCCESS) };
    terminal::show(error.message());
    terminal::say(format_args!(
        "note: {} shows the passes up to this error",
        args.output.display()
    ));
    Ok(ExitCode::FAILURE)
}
