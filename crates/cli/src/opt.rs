//! `atoll opt`.

use crate::{passes, reading, terminal, watch};
use atoll::{Batch, BatchOptions, Catalog, PassOptions, Result};
use clap::ArgAction;
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(clap::Args)]
#[command(override_usage = "atoll opt [INPUT] [--PASS[=OPTIONS]]... [OPTIONS]")]
#[command(after_help = "Passes run in the order given. Every flag may have one dash or two.")]
pub(crate) struct Args {
    /// The input, or - for standard input
    #[arg(default_value = "-")]
    input: PathBuf,
    /// Where the result goes; standard output if not given
    #[arg(short, long, value_name = "OUT", default_value = "-", hide_default_value = true)]
    output: PathBuf,
    #[command(flatten)]
    passes: passes::Flags,
    /// List the passes and pipelines with their options
    #[arg(long)]
    list_passes: bool,
    /// List the steps that will run, on stderr
    #[arg(long)]
    dump_pass_pipeline: bool,
    /// Treat the parts between '// -----' lines as separate inputs
    #[arg(long)]
    split_input_file: bool,
    /// Succeed if the errors are those that 'expected-error' comments announce
    #[arg(long)]
    verify_diagnostics: bool,
    /// Carry through ops of unknown dialects
    #[arg(long)]
    allow_unregistered_dialect: bool,
    /// Verify after every pass
    #[arg(long, value_name = "BOOL", action = ArgAction::Set, num_args = 0..=1, require_equals = true)]
    #[arg(default_value = "true", default_missing_value = "true", value_parser = clap::builder::BoolishValueParser::new())]
    verify_each: bool,
    #[command(flatten)]
    reading: reading::Flags,
    #[command(flatten)]
    watch: watch::Flags,
}

pub(crate) fn run(args: &Args, pass_flags: &[String]) -> Result<ExitCode> {
    if args.list_passes {
        atoll::write_text(&args.output, &list(&Catalog::new()))?;
        return Ok(ExitCode::SUCCESS);
    }
    let pipeline = args.passes.pipeline(pass_flags)?.unwrap_or_default();
    if args.dump_pass_pipeline {
        for step in pipeline.steps() {
            terminal::say(step.pass().name());
        }
    }
    let mut watcher = args.watch.start();
    let save = args.watch.save_options(&args.output, None)?;
    let parts =
        BatchOptions { split: args.split_input_file, verify_diagnostics: args.verify_diagnostics };
    let open = args.reading.options(args.allow_unregistered_dialect)?;
    let options = PassOptions { verify_each: args.verify_each };
    let batch =
        Batch::open(&args.input, &open, &parts)?.transform(&pipeline, &options, &mut watcher);
    if batch.has_failed() {
        batch.save(&args.output, &save)?;
        return Ok(ExitCode::FAILURE);
    }
    watcher.finish(|| batch.save(&args.output, &save))?;
    std::mem::forget(batch);
    Ok(ExitCode::SUCCESS)
}

fn list(catalog: &Catalog) -> String {
    let mut text = String::new();
    for (name, summary, options) in passes::flags(catalog) {
        text += &format!("--{name}\n    {summary}\n");
        for option in options {
            text += &format!("    {}={}: {}\n", option.name(), option.default(), option.summary());
        }
    }
    text
}
