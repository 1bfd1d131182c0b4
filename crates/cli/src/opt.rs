//! `atoll opt`.

mod expectations;

use crate::failure::{Failure, Outcome};
use crate::input::Source;
use crate::model::{self, Loader, Model};
use crate::{output, passes, watch};
use atoll_ir_core::Diagnostic;
use atoll_passes::{Catalog, PassOption, Pipeline};
use clap::ArgAction;
use std::fmt::Write;
use std::path::PathBuf;

/// The line that divides independent modules.
const DIVIDER: &[u8] = b"// -----";

#[derive(clap::Args)]
#[command(override_usage = "atoll opt [INPUT] [--PASS[=OPTIONS]]... [OPTIONS]")]
#[command(after_help = "Passes run in the order given. Every flag may have one dash or two.")]
pub struct Args {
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
    model: model::Flags,
    #[command(flatten)]
    watch: watch::Flags,
}

pub fn run(args: &Args, pass_flags: &[String]) -> Outcome {
    let catalog = Catalog::new();
    if args.list_passes {
        return output::write_to(&args.output, &mut |sink| {
            sink.write_all(list(&catalog).as_bytes())
        });
    }
    let pipeline = args.passes.pipeline(pass_flags)?.unwrap_or_default();
    if args.dump_pass_pipeline {
        pipeline.steps().iter().for_each(|step| crate::failure::say(step.pass().name()));
    }
    let mut loader = args.model.loader()?;
    loader.registry = loader.registry.allow_unregistered(args.allow_unregistered_dialect);
    let source = Source::read(&args.input)?;
    let mut watcher = watch::Watcher::new(&args.watch);
    let (mut modules, mut outcome) = (Vec::new(), Ok(()));
    let parts = match &loader.dumps(&source)?[..] {
        [] => parts(&source.bytes, 1, args.split_input_file),
        dumps => dumps
            .iter()
            .flat_map(|dump| parts(dump.text, dump.first_line, args.split_input_file))
            .collect(),
    };
    for (text, first_line) in parts {
        let (module, mut diagnostics) =
            transform(args, &pipeline, (&loader, &source), (text, first_line), &mut watcher);
        if args.verify_diagnostics {
            diagnostics = expectations::check(text, &source.name, first_line, &diagnostics);
        }
        diagnostics.iter().for_each(|diagnostic| crate::render::show(diagnostic, &source));
        if if args.verify_diagnostics { !diagnostics.is_empty() } else { module.is_none() } {
            outcome = Err(Failure::Rejected);
        }
        modules.push(module);
    }
    // The parts that passed are still of use on a terminal, but must not replace a file.
    if outcome.is_ok() || args.output.as_os_str() == "-" {
        watcher.timed("Writing", || write(args, &modules, &source))?;
    }
    watcher.report_times();
    std::mem::forget(modules);
    outcome
}

/// Returns the module unless there was an error, and all the warnings and errors.
fn transform(
    args: &Args,
    pipeline: &Pipeline,
    (loader, source): (&Loader<'_>, &Source),
    (text, first_line): (&[u8], u32),
    watcher: &mut watch::Watcher<'_>,
) -> (Option<Model>, Vec<Diagnostic>) {
    let mut model = match watcher
        .timed("Parsing and verifying", || loader.load_part(source, text, first_line))
    {
        Ok(model) => model,
        Err(error) => return (None, vec![error]),
    };
    let runner = args.watch.runner().verify_each(args.verify_each);
    crate::progress::expect(pipeline.steps().len());
    let result = runner.run_observed(pipeline, &mut model.module, watcher);
    let mut diagnostics = model.module.take_warnings();
    let model = result.map_err(|error| diagnostics.push(error)).ok().map(|()| model);
    (model, diagnostics)
}

fn write(args: &Args, modules: &[Option<Model>], source: &Source) -> Outcome {
    match (model::graph_format(&args.output), modules) {
        (Some(format), [Some(model)]) => return model.save_graph(&args.output, format, source),
        (Some(_), _) => return Err(Failure::Usage("a GraphDef holds exactly one module".into())),
        (None, _) => {}
    }
    let options = args.watch.print_options();
    output::write_to(&args.output, &mut |sink| {
        for (index, module) in modules.iter().enumerate() {
            if index > 0 {
                sink.write_all(&[DIVIDER, b"\n"].concat())?;
            }
            if let Some(Model { module, .. }) = module {
                module.write_to(sink, &options)?;
                sink.write_all(if options.local_scope { b"" } else { b"\n" })?;
            }
        }
        Ok(())
    })
}

/// The independent parts of `text`, each with the number of its first line.
fn parts(text: &[u8], top_line: u32, is_split: bool) -> Vec<(&[u8], u32)> {
    let (mut parts, mut start, mut first_line, mut end) = (Vec::new(), 0, top_line, 0);
    for (index, line) in
        text.split_inclusive(|&byte| byte == b'\n').enumerate().take_while(|_| is_split)
    {
        if line.trim_ascii().starts_with(DIVIDER) {
            parts.push((&text[start..end], first_line));
            (start, first_line) = (end + line.len(), top_line + index as u32 + 1);
        }
        end += line.len();
    }
    parts.push((&text[start..], first_line));
    parts
}

fn list(catalog: &Catalog) -> String {
    let mut text = String::new();
    let passes = catalog.passes().iter().map(|pass| (pass.name(), pass.summary(), pass.options()));
    let pipelines =
        catalog.pipelines().iter().map(|named| (named.name(), named.summary(), named.options()));
    for (name, summary, options) in passes.chain(pipelines) {
        let options: &[PassOption] = options;
        let _ = writeln!(text, "--{name}\n    {summary}");
        for option in options {
            let _ =
                writeln!(text, "    {}={}: {}", option.name(), option.default(), option.summary());
        }
    }
    text
}
