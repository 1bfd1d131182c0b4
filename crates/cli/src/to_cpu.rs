//! `atoll to-cpu`.

use crate::failure::{Failure, Outcome, say};
use crate::input::Source;
use crate::{folder, model, output};
use atoll_graphdef::{CpuOptions, Transfer};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Args {
    /// A SavedModel, the .meta file of a checkpoint, or a GraphDef
    input: PathBuf,
    /// Where the result goes: a new folder for a SavedModel, and else a file
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Compute in float32 what was computed in bfloat16
    #[arg(long)]
    bf16_to_f32: bool,
}

const GRAPH_FILES: [&str; 2] = ["saved_model.pb", "saved_model.pbtxt"];
/// A hash that identifies the old model. Loading does not need it.
const FINGERPRINT: &str = "fingerprint.pb";

pub fn run(args: &Args) -> Outcome {
    let source = Source::read(&args.input)?;
    let named = model::graph_format(&args.output).filter(|_| !args.input.is_dir());
    // A SavedModel is written as a folder, unless a file is given and a file is asked for.
    let graph_file = GRAPH_FILES.into_iter().find(|name| Path::new(&source.name).ends_with(name));
    let graph_file = graph_file.filter(|_| named.is_none() && args.output != Path::new("-"));
    let whole = match graph_file.is_some() && !args.input.is_dir() {
        true => folder::parent(&args.input),
        false => &args.input,
    };
    if args.output != Path::new("-") && folder::is_within(&args.output, whole) {
        let name = args.output.display();
        return Err(Failure::Usage(format!(
            "writing {name} would change the input; choose another place"
        )));
    }

    let mut options = CpuOptions::default();
    (options.bf16_to_f32, options.encoding) =
        (args.bf16_to_f32, named.map(|(_, encoding)| encoding));
    let model = atoll_graphdef::to_cpu(&source.bytes, &source.name, &options)
        .map_err(|error| source.reject(&error))?;
    match graph_file {
        Some(name) => folder::write(&args.output, &|new| {
            folder::copy(whole, new, &[GRAPH_FILES[0], GRAPH_FILES[1], FINGERPRINT])?;
            std::fs::write(new.join(name), &model.bytes)
        })?,
        None => output::write_to(&args.output, &mut |sink| sink.write_all(&model.bytes))?,
    }
    list("infeed is now these placeholders", &model.inputs);
    list("outfeed is now these outputs", &model.outputs);
    Ok(())
}

fn list(title: &str, transfers: &[Transfer]) {
    if !transfers.is_empty() {
        say(format_args!("note: {title}:"));
    }
    for Transfer { tensor, ty, is_per_step, .. } in transfers {
        say(format_args!(
            "  {}  {ty}{}",
            tensor.escape_debug(),
            if *is_per_step { "  one row for each step" } else { "" }
        ));
    }
}
