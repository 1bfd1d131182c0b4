//! What must hold for every generated program. `SEEDS=5000` tries more of them.

use atoll_dialect_executor::{Graph, Island};
use atoll_generator::program;
use atoll_graphdef::{Encoding, ExportOptions, GraphFile, ImportOptions, export, import};
use atoll_ir_core::prelude::*;
use atoll_ir_core::{PrintOptions, parse_module};
use atoll_passes::pipelines::{Stage, bridge};
use atoll_passes::{Catalog, Pipeline, Runner};

fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("SEEDS").map_or(60, |count| count.parse().unwrap())
}

fn read(text: &[u8]) -> Module {
    let module = parse_module(text, "generated", &atoll_passes::registry()).unwrap();
    module.verify().unwrap();
    module
}

fn programs() -> impl Iterator<Item = (u64, Module)> {
    seeds().map(|seed| (seed, read(program(seed).as_bytes())))
}

/// The programs that the bridge accepts, before and after it. That must be most of them.
fn compiled() -> Vec<(u64, Module, Module)> {
    let compile = |(seed, input): (u64, Module)| {
        let mut output = input.clone();
        Runner::new().run(&bridge(&input, Stage::Export), &mut output).ok()?;
        Some((seed, input, output))
    };
    let compiled = Vec::from_iter(programs().filter_map(compile));
    assert!(compiled.len() * 10 >= seeds().count() * 8, "only {} compile", compiled.len());
    compiled
}

#[test]
fn a_seed_is_the_same_program_everywhere() {
    insta::assert_snapshot!(program(3));
}

#[test]
fn printing_and_parsing_are_inverse() {
    for (seed, input, output) in compiled() {
        for (module, generic) in [(&input, false), (&input, true), (&output, false)] {
            let mut options = PrintOptions::default();
            (options.generic, options.debug_info) = (generic, true);
            let again = read(&module.to_text(&options));
            assert!(again.to_text(&options) == module.to_text(&options), "seed {seed}");
            assert_eq!(again.to_string(), module.to_string(), "seed {seed}");
        }
    }
}

/// What a GraphDef keeps of each node: its op, attributes, and the names of its inputs.
fn nodes(module: &Module) -> Vec<String> {
    let mut lines = Vec::new();
    for (_, ir) in module.bodies() {
        let name = |value: Value| match ir.defined_by::<Island>(value) {
            Some(island) => {
                // The importer adds `@function` to the name.
                let name = ir.loc(island.wrapped_op(ir).unwrap()).node_name().unwrap().to_string();
                format!("{}:{}", name.split('@').next().unwrap(), ir.index_of(value))
            }
            None => format!("argument {}", ir.index_of(value)),
        };
        let graph = Graph::of_function(ir).unwrap();
        for island in graph.nodes(ir).filter_map(|node| ir.cast::<Island>(node)) {
            let op = island.wrapped_op(ir).unwrap();
            let inputs = Vec::from_iter(ir.operands(op).iter().copied().map(name));
            let controls = std::collections::BTreeSet::from_iter(
                ir.operands(island).iter().copied().map(name),
            );
            let marks =
                ["value", "f", "body", "branches", "then_branch", "_tpu_replicate", "topology"]
                    .map(|key| ir.attr(op, key));
            lines.push(format!(
                "{} {} {} {inputs:?} {controls:?} {marks:?}",
                ir.func_name(),
                name(island.control(ir)),
                ir.name(op)
            ));
        }
        let results = &ir.operands(graph.fetch(ir))[..ir.func_results().len()];
        lines.push(format!(
            "{} returns {:?}",
            ir.func_name(),
            Vec::from_iter(results.iter().copied().map(name))
        ));
    }
    lines.sort();
    lines
}

#[test]
fn exporting_and_importing_are_inverse() {
    let round_trip = |module: &Module, encoding| {
        let mut back = ImportOptions::default();
        back.infer = true;
        let bytes = export(module, &ExportOptions::default()).unwrap().to_bytes(encoding).unwrap();
        let module =
            import(&GraphFile::read(bytes.into(), "graph").unwrap(), &back, module.registry())
                .unwrap()
                .module;
        module.verify().unwrap();
        module
    };
    for (seed, module) in programs() {
        let once = round_trip(&module, Encoding::Binary);
        assert_eq!(nodes(&once), nodes(&module), "seed {seed}");
        assert_eq!(
            round_trip(&module, Encoding::Text).to_string(),
            once.to_string(),
            "seed {seed}"
        );
    }
}

#[test]
fn every_pass_leaves_a_sound_module() {
    let catalog = Catalog::new();
    for (seed, mut module) in programs() {
        // The bridge passes through every form, and at each step another pass takes a turn on a copy.
        for (index, step) in bridge(&module, Stage::Export).steps().iter().enumerate() {
            let other = catalog.passes()[(7 * seed as usize + index) % catalog.passes().len()];
            let mut one = Pipeline::new();
            one.push(step.clone());
            is_sound_after(&Pipeline::of(other), &mut module.clone(), seed);
            if !is_sound_after(&one, &mut module, seed) {
                break;
            }
            // Out of its place a pass may leave types that the verifier refuses, as in TensorFlow.
            module.verify().unwrap_or_else(|error| panic!("seed {seed}, after {one:?}: {error}"));
        }
    }
}

/// Returns whether the pipeline accepted the module.
fn is_sound_after(pipeline: &Pipeline, module: &mut Module, seed: u64) -> bool {
    let is_accepted = Runner::new().run(pipeline, module).is_ok();
    if is_accepted && let Err(error) = module.self_check() {
        panic!("seed {seed}, after {pipeline:?}: {error}");
    }
    is_accepted
}

#[test]
fn the_output_does_not_depend_on_the_number_of_threads() {
    // Threads are used only for large modules, so many programs are joined into one.
    let mut text = String::new();
    for (seed, ..) in compiled().into_iter().filter(|(seed, ..)| seed % 4 != 3) {
        for copy in 0..3 {
            let renamed = program(seed).replace('@', &format!("@p{seed}_{copy}_"));
            let renamed = renamed.replace("\"cluster_", &format!("\"cluster_{seed}_{copy}_"));
            let (header, rest) = renamed.split_once('\n').unwrap();
            if text.is_empty() {
                text += header;
            }
            text += rest.strip_suffix("}\n").unwrap();
        }
    }
    text += "}";
    let run = |threads: usize| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let mut module = read(text.as_bytes());
            assert!(module.bodies().map(|(_, ir)| ir.op_count()).sum::<usize>() > 10_000);
            Runner::new()
                .parallel(threads > 1)
                .run(&bridge(&module, Stage::Export), &mut module)
                .unwrap();
            module.to_string()
        })
    };
    assert!(run(1) == run(5));
}

/// A node of `@main` that touches a variable.
struct Access {
    island: Island,
    is_write: bool,
    /// Its place in the program, if it comes from an op of the host.
    number: Option<usize>,
    is_in_replica: bool,
}

fn accesses(ir: &Body, variable: Value) -> Vec<Access> {
    let access = |op: Op| {
        let name = ir.loc(op).node_name().and_then(Bytes::as_str).unwrap_or_default();
        Some(Access {
            island: ir.enclosing(op)?,
            is_write: ir.name(op).starts_with("tf.Assign"),
            number: name.strip_prefix("access.").and_then(|number| number.parse().ok()),
            is_in_replica: ir.has_attr(op, "_parallel_execution_ids"),
        })
    };
    let is_access =
        |op: &Op| ir.name(*op).ends_with("VariableOp") || ir.name(*op).ends_with("UpdateVariables");
    ir.users(variable).filter(is_access).filter_map(access).collect()
}

/// The islands that must finish before `island` starts.
fn predecessors(ir: &Body, island: Island) -> HashSet<Op> {
    let (mut found, mut pending) = (HashSet::new(), vec![island.op()]);
    while let Some(node) = pending.pop() {
        let inputs = ir.walk(node).flat_map(|op| ir.operands(op));
        let sources = inputs.filter_map(|&input| ir.defined_by::<Island>(input));
        pending.extend(sources.map(Island::op).filter(|&source| found.insert(source)));
    }
    found
}

#[test]
fn conflicting_accesses_stay_ordered_through_the_bridge() {
    let mut pairs = 0;
    for (seed, _, module) in compiled() {
        let ir = &module[module.lookup("main").unwrap()];
        for all in ir.func_args().iter().map(|&variable| accesses(ir, variable)) {
            let before = Vec::from_iter(all.iter().map(|access| predecessors(ir, access.island)));
            for (i, j) in (0..all.len()).flat_map(|i| (0..i).map(move |j| (i, j))) {
                let (a, b) = (&all[i], &all[j]);
                // Replicas run side by side, by design.
                if !(a.is_write || b.is_write) || a.is_in_replica && b.is_in_replica {
                    continue;
                }
                let (a_first, b_first) =
                    (before[j].contains(&a.island.op()), before[i].contains(&b.island.op()));
                let is_ordered = match (a.number, b.number) {
                    (Some(a), Some(b)) if a != b => {
                        if a < b {
                            a_first
                        } else {
                            b_first
                        }
                    }
                    _ => a_first || b_first,
                };
                assert!(
                    is_ordered,
                    "seed {seed}: {:?} and {:?}",
                    ir.loc(a.island),
                    ir.loc(b.island)
                );
                pairs += 1;
            }
        }
    }
    assert!(pairs >= 30, "only {pairs} pairs were checked");
}
