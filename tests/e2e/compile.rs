//! `atoll compile` on the example models.

use crate::harness::{atoll, example};
use insta::assert_snapshot;

const MODELS: [&str; 4] = ["linear.mlir", "mlp.mlir", "outside.mlir", "spmd.mlir"];

fn compile(model: &str, flags: &[&str]) -> String {
    // Through standard input, since the embedded module's locations hold the file's name.
    let text = std::fs::read_to_string(example(model)).unwrap();
    atoll(&[&["compile", "-"], flags].concat(), &text).output()
}

#[test]
fn a_training_step_at_each_stage() {
    assert_snapshot!("linear_clustered", compile("linear.mlir", &["--stop-after", "clustering"]));
    assert_snapshot!("linear_compiled", compile("linear.mlir", &[]));
}

#[test]
fn every_step_leaves_a_module_that_verifies() {
    for model in MODELS {
        let output = compile(model, &["--verify-each"]);
        assert!(output.contains("tf._TPUCompileMlir") && !output.contains("tf_device."), "{model}");
    }
}

#[test]
fn the_stages_can_be_run_apart_through_text() {
    for model in MODELS {
        let lowered = compile(model, &["--stop-after", "runtime", "--mlir-print-debuginfo"]);
        let exported = atoll(&["opt", "--tf-dialect-to-executor-v2"], &lowered).output();
        assert!(exported.trim() == compile(model, &[]).trim(), "{model}");
    }
}

#[test]
fn the_output_does_not_depend_on_threads() {
    for model in MODELS {
        assert!(compile(model, &[]) == compile(model, &["--mlir-disable-threading"]), "{model}");
    }
}
