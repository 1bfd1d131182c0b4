//! `atoll-stress check`: compiling, converting and single passes must not change what a program does.

use crate::plant::{FAULTS, Planting, short_run};
use crate::sweep::{collect, own_pipeline};
use atoll::{CompileOptions, CpuOptions, Listener, Model, OpenOptions, RunOptions, Verdict};
use atoll_generator::{Dice, Packing};
use atoll_graphdef::{Encoding, ExportOptions};
use atoll_interpreter::Program;
use atoll_ir_core::Module;
use atoll_passes::{Pipeline, Runner};
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{fs, io};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Models, and the test inputs of passes, or folders of them
    paths: Vec<PathBuf>,
    /// How many generated programs to check
    #[arg(long, default_value = "0")]
    count: u64,
    /// The seed of the first
    #[arg(long, default_value = "0")]
    first: u64,
    /// Check the programs with these seeds too
    #[arg(long, value_delimiter = ',')]
    seeds: Vec<u64>,
    /// Plant one fault of each kind in so many of them, once they are compiled
    #[arg(long, default_value = "0")]
    plant: u64,
    /// Also list what is undecided, refused or cannot be run
    #[arg(long, short)]
    verbose: bool,
}

/// How one check ended. The last ones are failures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Ending {
    Same,
    Caught,
    Harmless,
    MeantToDiffer,
    Undecided,
    Refused,
    NotRunnable,
    MissedInBranchNotRun,
    Missed,
    Different,
    Panic,
}

struct Record {
    route: &'static str,
    ending: Ending,
    /// The input's name, and what there is to say of it.
    text: String,
}

/// The passes whose graphs lack their control edges, before or after.
const EXPORTING: [&str; 5] = [
    "tf-executor-split-into-island-per-op",
    "tf-replicate-to-island",
    "tf-parallel-execute-to-islands",
    "tf-launch-to-device-attribute",
    "tf-executor-update-control-dependencies",
];

/// The test inputs that a pass is meant to give another meaning: a file, and text in its part.
const MEANT_TO_DIFFER: &[(&str, &str)] = &[
    // These change a function's interface, its precision, or what a model does when it is loaded.
    ("tf/promote_resources.mlir", ""),
    ("serving/bf16_to_f32.mlir", ""),
    ("serving/remove_initializer_vars.mlir", ""),
    ("serving/trim_functions.mlir", ""),
    ("serving/freeze_assets.mlir", ""),
    ("serving/sink_assets.mlir", ""),
    // A variable or an iterator gets a name, and what it holds is drawn from that.
    ("serving/readonly_references.mlir", ""),
    ("tf/name_iterators.mlir", ""),
    // The ops that these make have only stand-ins.
    ("optimize/fuse_batch_norm.mlir", ""),
    ("optimize/fuse_bias.mlir", ""),
    ("optimize/fuse_datasets.mlir", ""),
    ("serving/variables_to_ml_program.mlir", ""),
    ("tf/to_quant.mlir", ""),
    ("lite/decompose_hybrid.mlir", ""),
    ("lite/outline.mlir", "tfl.while"),
    // A `tf` op cannot run in the region of an `mhlo` op.
    ("stablehlo/legalize_to_tf.mlir", "@bitwise_reduction_stays"),
    // TensorFlow's rewrite drops half of the spectrum, and Atoll warns of it.
    ("tf/optimize_real_fft.mlir", ""),
    // These spell out an op that has only a stand-in.
    ("tf/decompose_reduce_dataset.mlir", ""),
    ("tf/materialize_passthrough.mlir", ""),
    // A launch on a fixed device runs once for all replicas, as a compilation must.
    ("device/replicate_invariant_hoisting.mlir", ""),
    // One variable is several operands of an optimizer, which has no defined result.
    ("tf/decompose_resource_ops_in_cluster.mlir", "@only_decomposed_ops_change"),
    // A `FakeParam` may have any value, and the pass gives it another shape.
    ("generic/unused_results.mlir", ""),
    // The embedding engine is not simulated, and a stand-in cannot follow what is done to its op.
    ("tpu/embedding_enqueue_inputs.mlir", ""),
    ("tpu/embedding_pipelining.mlir", ""),
    ("tpu/embedding_program_key.mlir", ""),
    ("tpu/embedding_rewrite.mlir", ""),
    ("tpu/rewrite.mlir", "tf.Before"),
    ("tf/shape_inference.mlir", "tf.RestoreV2"),
    ("generic/canonicalize_upgrades.mlir", "tf.QuantizeAndDequantizeV2"),
    // Made-up ops may do anything, and are not kept in order across the edge of a device.
    ("tpu/cluster_formation.mlir", "a side effect between"),
    ("tpu/extract_outside_compilation.mlir", "tf.H1"),
    ("tpu/extract_outside_compilation.mlir", "tf.H3"),
    // XLA's buffers have one size, which the types give.
    ("tf/stack_decomposition.mlir", "Pushes of different shapes"),
    ("tf/tensor_list_decomposition.mlir", "The element shape comes from"),
    ("tf/tensor_list_decomposition.mlir", "gives its whole buffer"),
    // The old gradient stays behind, unused, with operands that no longer fit.
    ("tpu/space_to_depth.mlir", "tf.Conv2DBackpropFilter"),
];

/// Programs are checked this many at a time, so that a long run shows its findings as it goes.
const BATCH: u64 = 500;

pub(crate) fn run(args: &Args) -> io::Result<ExitCode> {
    let mut files = Vec::new();
    for path in &args.paths {
        collect(path, &mut files)?;
    }
    files.sort();
    let mut counts = BTreeMap::<&str, BTreeMap<Ending, u64>>::new();
    let mut take = |records: Vec<Record>| {
        for Record { route, ending, text } in records {
            *counts.entry(route).or_default().entry(ending).or_default() += 1;
            if ending >= Ending::Missed || args.verbose && ending >= Ending::Undecided {
                println!("== {route}: {ending:?}: {text}");
            }
        }
    };
    for file in &files {
        take(check_file(file)?);
    }
    take(
        args.seeds
            .par_iter()
            .flat_map_iter(|&seed| check_generated(seed, args.plant > 0))
            .collect(),
    );
    let end = args.first + args.count;
    for start in (args.first..end).step_by(BATCH as usize) {
        let seeds = (start..end.min(start + BATCH)).into_par_iter();
        take(
            seeds
                .flat_map_iter(|seed| check_generated(seed, seed < args.first + args.plant))
                .collect(),
        );
    }
    for (route, endings) in &counts {
        let parts =
            Vec::from_iter(endings.iter().map(|(ending, count)| format!("{count} {ending:?}")));
        println!("{route:22} {}", parts.join(", "));
    }
    let has_failed =
        counts.values().flat_map(BTreeMap::keys).any(|&ending| ending >= Ending::Missed);
    Ok(if has_failed || counts.is_empty() { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

fn check_file(file: &Path) -> io::Result<Vec<Record>> {
    let (bytes, name) = (fs::read(file)?, file.display().to_string());
    let Some(text) = str::from_utf8(&bytes).ok().filter(|text| text.starts_with("// RUN:")) else {
        return Ok(vec![
            record("model, compile", &name, || through_compile(open(&name, &bytes)?)),
            record("model, to-cpu", &name, || through_to_cpu(open(&name, &bytes)?)),
        ]);
    };
    let pipeline = own_pipeline(file, text).1;
    let (mut line, mut records) = (1, Vec::new());
    let parts =
        if pipeline.steps().is_empty() { Vec::new() } else { text.split("// -----\n").collect() };
    for part in parts {
        records.push(record("test input, its pass", &format!("{name}:{line}"), || {
            through_pass(&name, part, line, &pipeline)
        }));
        line += part.lines().count() as u32 + 1;
    }
    Ok(records)
}

/// The text of the generated program with this seed.
pub(crate) fn runnable(seed: u64, packing: Packing) -> String {
    // A graph knows the template of a `StringFormat` by another name than the dialect does.
    let text = atoll_generator::program_with(seed, packing);
    text.replace("strtemplate = ", "template = \"x = {}\", strtemplate = ")
}

fn check_generated(seed: u64, plants: bool) -> Vec<Record> {
    let name = format!("seed {seed}");
    let generate = |packing| open("generated.mlir", runnable(seed, packing).as_bytes());
    let model = generate(Packing::Declared);
    let mut records = vec![
        record("generated, compile", &name, || through_compile(model.clone()?)),
        record("generated, to-cpu", &name, || {
            let (graph, converted) = convert(model.clone()?)?;
            let outcome = compare(graph, converted.clone())?;
            // A CPU has one copy of a packed variable, which matters once a TPU's have parted. The
            // result must then be that of the program whose replicas share the variable.
            if outcome.0 == Ending::Different
                && compare(export(generate(Packing::Never)?)?, converted)?.0 == Ending::Same
            {
                return Ok((Ending::MeantToDiffer, String::new()));
            }
            Ok(outcome)
        }),
    ];
    if plants && records[0].ending == Ending::Same {
        let compiled = |model: Model| model.compile(&CompileOptions::default())?.into_module();
        let modules = model
            .ok()
            .and_then(|model| Some((model.clone().into_module().ok()?, compiled(model).ok()?)));
        let (original, compiled) = modules.expect("it has just been compiled");
        records.extend(plant(&name, &original, &compiled, &mut Dice::new(seed)));
    }
    records
}

type Outcome = Result<(Ending, String), (Ending, String)>;

fn record(route: &'static str, name: &str, check: impl FnOnce() -> Outcome) -> Record {
    let outcome =
        catch_unwind(AssertUnwindSafe(check)).unwrap_or(Err((Ending::Panic, String::new())));
    let (Ok((ending, text)) | Err((ending, text))) = outcome;
    Record { route, ending, text: format!("{name}\n{text}") }
}

fn refused(error: impl ToString) -> (Ending, String) {
    (Ending::Refused, error.to_string())
}

fn not_runnable(error: impl ToString) -> (Ending, String) {
    (Ending::NotRunnable, error.to_string())
}

fn ending(verdict: Verdict, text: impl FnOnce() -> String) -> Outcome {
    Ok(match verdict {
        Verdict::Same => (Ending::Same, String::new()),
        Verdict::Undecided => (Ending::Undecided, text()),
        Verdict::Different => (Ending::Different, text()),
    })
}

fn open(name: &str, bytes: &[u8]) -> Result<Model, (Ending, String)> {
    let options = OpenOptions { listener: Listener::new(|_| {}), ..OpenOptions::default() };
    Model::from_bytes(name, bytes, &options).map_err(refused)
}

fn through_compile(model: Model) -> Outcome {
    let options = RunOptions::default();
    let compiled = model.clone().compile(&CompileOptions::default()).map_err(refused)?;
    let comparison = model.clone().check_against(compiled, &options).map_err(not_runnable)?;
    // The second time, to learn the pass.
    ending(comparison.verdict(), || match comparison.verdict() {
        Verdict::Different => model.check(&options).unwrap_or(comparison).to_string(),
        _ => comparison.to_string(),
    })
}

fn through_to_cpu(model: Model) -> Outcome {
    let (graph, converted) = match model.clone().to_cpu(&CpuOptions::default()) {
        Ok(converted) => (model, converted),
        // It takes only graphs.
        Err(_) => convert(model)?,
    };
    compare(graph, converted)
}

/// A module as a graph, and what `to-cpu` makes of that.
fn convert(model: Model) -> Result<(Model, Model), (Ending, String)> {
    let graph = export(model)?;
    Ok((graph.clone(), graph.to_cpu(&CpuOptions::default()).map_err(refused)?))
}

fn export(model: Model) -> Result<Model, (Ending, String)> {
    let graph =
        atoll_graphdef::export(&model.into_module().map_err(refused)?, &ExportOptions::default());
    open("exported.pb", &graph.and_then(|graph| graph.to_bytes(Encoding::Binary)).map_err(refused)?)
}

fn compare(model: Model, other: Model) -> Outcome {
    let comparison = model.check_against(other, &RunOptions::default()).map_err(not_runnable)?;
    ending(comparison.verdict(), || comparison.to_string())
}

fn through_pass(name: &str, text: &str, line: u32, pipeline: &Pipeline) -> Outcome {
    let registry = atoll_passes::registry().allow_unregistered(true);
    let original =
        atoll_ir_core::parse_module_at(text.as_bytes(), name, line, &registry).map_err(refused)?;
    original.verify().map_err(refused)?;
    let mut changed = original.clone();
    Runner::new().verify_each(true).run(pipeline, &mut changed).map_err(refused)?;
    let options = short_run();
    let is_exporting = pipeline.steps().iter().any(|step| EXPORTING.contains(&step.pass().name()));
    let program = |module| Ok(Program::new(module)?.without_control_edges(is_exporting));
    let programs: atoll_ir_core::Result<_> =
        program(&original).and_then(|a| Ok((a, program(&changed)?)));
    let report = programs
        .and_then(|(a, b)| atoll_interpreter::check(&a, &b, &options))
        .map_err(not_runnable)?;
    let is_listed =
        |(file, function): &(&str, &str)| name.ends_with(file) && text.contains(function);
    if report.verdict() == Verdict::Different && MEANT_TO_DIFFER.iter().any(is_listed) {
        return Ok((Ending::MeantToDiffer, String::new()));
    }
    ending(report.verdict(), || {
        report.findings().iter().map(|finding| format!("{finding}\n")).collect()
    })
}

/// Checks `original` against copies of `compiled` with one fault each.
fn plant(name: &str, original: &Module, compiled: &Module, dice: &mut Dice) -> Vec<Record> {
    let check = |other: &Module| {
        atoll_interpreter::check(&Program::new(original)?, &Program::new(other)?, &short_run())
    };
    // Where a program has no one behaviour, there is no saying whether a fault changes it.
    if !check(compiled).is_ok_and(|report| !report.original_has_races()) {
        return Vec::new();
    }
    let mut records = Vec::new();
    for fault in FAULTS {
        let Some(planting) = Planting::of(compiled, fault, dice) else { continue };
        records.push(record(fault.name, name, || {
            let report = check(&planting.module).map_err(not_runnable)?;
            let ending = match report.verdict() {
                Verdict::Same if !planting.changes_behaviour(compiled) => Ending::Harmless,
                Verdict::Same if report.branches_not_run() > 0 => Ending::MissedInBranchNotRun,
                Verdict::Same => Ending::Missed,
                _ => Ending::Caught,
            };
            Ok((ending, planting.description.clone()))
        }));
    }
    records
}
