//! `atoll view`.

use crate::failure::{Failure, Outcome, say};
use crate::input::Source;
use crate::{model, output, passes};
use atoll_inspect::view::{self, Page};
use atoll_ir_core::Module;
use atoll_passes::pipelines::{Stage, bridge};
use atoll_passes::{Pipeline, Runner};
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(override_usage = "atoll view <INPUT> -o <OUT> [--PASS[=OPTIONS]]... [OPTIONS]")]
#[command(
    after_help = "The passes are those given, or else the bridge. A page shows every stage. \
    A picture shows one: by default the result of the given passes, or else the input."
)]
pub struct Args {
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
    model: model::Flags,
}

pub fn run(args: &Args, pass_flags: &[String]) -> Outcome {
    let extension = args.output.extension().map(|extension| extension.to_ascii_lowercase());
    let picture: Option<fn(&Module) -> String> = match extension
        .as_ref()
        .and_then(|extension| extension.to_str())
    {
        Some("html" | "htm") => None,
        Some("svg") => Some(view::svg),
        Some("dot" | "gv") => Some(view::dot),
        _ => {
            return Err(Failure::Usage("the output's name must end in .html, .svg or .dot".into()));
        }
    };
    let given = args.passes.pipeline(pass_flags)?;
    let source = Source::read(&args.input)?;
    let mut model = args.model.loader()?.with_any_dialect().load(&source)?;
    let pipeline = match (given, args.stage.as_deref()) {
        (Some(given), None) => given,
        (Some(given), Some(stage)) => up_to(&given, stage)?,
        (None, None) if picture.is_some() || !is_tensorflow(&model.module) => Pipeline::new(),
        (None, Some("input")) => Pipeline::new(),
        (None, stage) => {
            model.assume_devices();
            match stage {
                None | Some("export") => bridge(&model.module, Stage::Export),
                Some("runtime") => bridge(&model.module, Stage::Runtime),
                Some("clustering") => bridge(&model.module, Stage::Clustering),
                Some(stage) => up_to(&bridge(&model.module, Stage::Export), stage)?,
            }
        }
    };
    let (module, runner) = (&mut model.module, Runner::new().verify_each(true));
    let write =
        |text: String| output::write_to(&args.output, &mut |sink| sink.write_all(text.as_bytes()));
    if let Some(draw) = picture {
        let result = runner.run(&pipeline, module);
        source.show_warnings(module);
        result.map_err(|error| source.reject(&error))?;
        return write(draw(module));
    }

    let mut page = Page::new(&source.name, &source.bytes, module);
    let result =
        runner.run_observed(&pipeline, module, &mut page).inspect_err(|error| page.fail(error));
    source.show_warnings(module);
    let result = result.map_err(|error| source.reject(&error));
    write(page.to_html())?;
    result.inspect_err(|_| {
        say(format_args!("note: {} shows the passes up to this error", args.output.display()))
    })
}

/// Whether the bridge has anything to do with `module`.
fn is_tensorflow(module: &Module) -> bool {
    let is_ours = |dialect: &str| dialect == "tf" || dialect.starts_with("tf_");
    module.bodies().any(|(_, ir)| ir.all_ops().any(|op| is_ours(ir.def(op).dialect())))
}

/// The steps of `pipeline` up to the one with the number `stage`, or the first with that name.
fn up_to(pipeline: &Pipeline, stage: &str) -> Outcome<Pipeline> {
    let steps = pipeline.steps();
    let count = match stage.parse() {
        _ if stage == "input" => Some(0),
        Ok(number) => Some(number).filter(|&number| number <= steps.len()),
        Err(_) => steps.iter().position(|step| step.pass().name() == stage).map(|index| index + 1),
    };
    let count = count.ok_or_else(|| {
        let list = steps
            .iter()
            .zip(1..)
            .map(|(step, number)| format!("\n{number:4} {}", step.pass().name()));
        Failure::Usage(format!(
            "there is no stage `{stage}`; these are the stages:\n   0 input{}",
            String::from_iter(list)
        ))
    })?;
    let mut first = Pipeline::new();
    steps[..count].iter().for_each(|step| first.push(step.clone()));
    Ok(first)
}
