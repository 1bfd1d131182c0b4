//! Times reading, each stage of the bridge, and writing.
//!
//! `MODEL` names the MLIR file to use in place of `examples/mlp.mlir`.

use atoll_ir_core::{Module, PrintOptions, parse_module};
use atoll_passes::Runner;
use atoll_passes::pipelines::{EXPORT, NamedPipeline, REPLICATED_CLUSTERING, TPU_RUNTIME};
use divan::Bencher;
use divan::counter::BytesCount;
use std::sync::LazyLock;

static STAGES: [&NamedPipeline; 3] = [&REPLICATED_CLUSTERING, &TPU_RUNTIME, &EXPORT];

static TEXT: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let example = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/mlp.mlir");
    std::fs::read(std::env::var_os("MODEL").unwrap_or(example.into())).expect("a readable model")
});

fn main() {
    divan::main();
}

/// The model after its first `count` stages.
fn after(count: usize) -> Module {
    let mut module = parse_module(&TEXT, "model", &atoll_passes::registry()).unwrap();
    for stage in &STAGES[..count] {
        Runner::new().run(&stage.build(), &mut module).unwrap();
    }
    module
}

#[divan::bench(sample_count = 20)]
fn read(bencher: Bencher<'_, '_>) {
    bencher.counter(BytesCount::of_slice(&*TEXT)).bench_local(|| after(0));
}

#[divan::bench(sample_count = 20)]
fn verify(bencher: Bencher<'_, '_>) {
    let module = after(0);
    bencher.bench_local(|| module.verify().unwrap());
}

#[divan::bench(sample_count = 20, args = STAGES.map(NamedPipeline::name))]
fn stage(bencher: Bencher<'_, '_>, name: &str) {
    let index = STAGES.iter().position(|stage| stage.name() == name).unwrap();
    let pipeline = STAGES[index].build();
    let run = |module: &mut Module| Runner::new().run(&pipeline, module).unwrap();
    bencher.with_inputs(|| after(index)).bench_local_refs(run);
}

#[divan::bench(sample_count = 20)]
fn write(bencher: Bencher<'_, '_>) {
    let (module, options) = (after(STAGES.len()), PrintOptions::default());
    let size = BytesCount::of_slice(&module.to_text(&options));
    bencher.counter(size).bench_local(|| module.write_to(&mut std::io::sink(), &options).unwrap());
}
