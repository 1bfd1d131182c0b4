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

/// A graph with an op that XLA has no kernel for, which line 2 of `train.py` has made.
const REFUSED: &str = r#"
    node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
    node { name: "y" op: "PartitionedCall" input: "x"
           attr { key: "f" value { func { name: "step" } } }
           attr { key: "_XlaMustCompile" value { b: true } }
           attr { key: "Tin" value { list { type: DT_FLOAT } } }
           attr { key: "Tout" value { list { type: DT_FLOAT } } } }
    library { function {
      signature { name: "step" input_arg { name: "x" type: DT_FLOAT } output_arg { name: "y" type: DT_FLOAT } }
      node_def { name: "root" op: "MatrixSquareRoot" input: "x" attr { key: "T" value { type: DT_FLOAT } } }
      ret { key: "y" value: "root:output:0" } } }
    debug_info { files: "train.py"
                 traces { key: "root@step" value { file_line_cols { file_index: 0 line: 2 } } } }"#;

#[test]
fn what_xla_will_refuse_is_an_error_of_explain_and_a_warning_of_compile() {
    let folder = Folder::new();
    folder.write("in.pbtxt", REFUSED).write("train.py", "def step(x):\n    return sqrtm(x)\n");
    let explained = folder.run(&["explain", "in.pbtxt"]);
    assert!(explained.stdout.starts_with("Verdict: it will not compile"), "{}", explained.stdout);
    let compiled = folder.run(&["compile", "in.pbtxt", "-o", "out.mlir"]);
    for (text, head) in [(explained.errors(1), "error"), (compiled.errors(0), "warning")] {
        assert!(
            text.contains(&format!("{head}: `tf.MatrixSquareRoot` has no XLA kernel")),
            "{text}"
        );
        assert!(text.contains("train.py:2") && text.contains("return sqrtm(x)"), "{text}");
    }
}
