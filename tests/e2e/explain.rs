//! `atoll explain`.

use crate::harness::{Folder, atoll, example};

#[test]
fn reads_mlir_graphs_and_saved_models() {
    for (name, devices) in
        [("linear.mlir", "2 replicas"), ("linear.pb", "2 replicas"), ("serving", "1 replica")]
    {
        let report = atoll(&["explain", &example(name)], "").output();
        assert!(report.contains(&format!("Devices: {devices} of 1 core")), "{name}: {report}");
    }
}

#[test]
fn json_has_the_rows_that_the_text_leaves_out() {
    let mlp = example("mlp.mlir");
    assert!(!atoll(&["explain", &mlp], "").output().contains("TPU:7"));
    assert!(atoll(&["explain", &mlp, "--all"], "").output().contains("TPU:7"));
    assert!(atoll(&["explain", &mlp, "--json"], "").output().contains("device:TPU:7\""));
}

#[test]
fn an_op_is_followed_up_to_an_error() {
    let text =
        std::fs::read_to_string(example("linear.mlir")).unwrap().replace("tf.Sub", "tf.UnheardOf");
    let run =
        Folder::new().write("bad.mlir", text).run(&["explain", "bad.mlir", "--op", "UnheardOf"]);
    assert!(run.stdout.contains("at the error"), "{}", run.stdout);
    assert!(run.errors(1).contains("XLA has no kernel"));
}

#[test]
fn an_unknown_op_is_an_error() {
    let errors = atoll(&["explain", &example("linear.mlir"), "--op", "tf.Matmul"], "").errors(1);
    assert!(errors.contains("similar: tf.MatMul"), "{errors}");
}
