//! `atoll run` and `atoll check`.

use crate::harness::{Folder, atoll, example};

#[test]
fn a_model_gives_the_same_table_at_every_stage() {
    let (folder, model) = (Folder::new(), example("linear.mlir"));
    let table = folder.run(&["run", &model]).output();
    insta::assert_snapshot!(table);
    for stage in ["clustering", "runtime"] {
        folder.run(&["compile", &model, "--stop-after", stage, "-o", "out.mlir"]).output();
        assert_eq!(folder.run(&["run", "out.mlir"]).output(), table, "after {stage}");
    }
    folder.run(&["compile", &model, "-o", "out.mlir"]).output();
    assert_eq!(folder.run(&["run", "out.mlir"]).output(), table);
    folder.run(&["compile", &model, "-o", "out.pb"]).output();
    assert!(folder.run(&["check", &model, "out.pb"]).output().starts_with("the same on"));
    assert_ne!(folder.run(&["run", &model, "--seed", "1"]).output(), table);
}

#[test]
fn saved_arrays_are_read_back_as_inputs() {
    let folder = Folder::new();
    let text = r#"!t = tensor<2x3xbf16>
      !v = tensor<!tf_type.resource<!t>>
      !s = tensor<2x!tf_type.string>
      !w = tensor<!tf_type.resource<!s>>
      func.func @main(%v: !v, %w: !w) {
        %one = "tf.Const"() {value = dense<1.0> : !t} : () -> !t
        %text = "tf.Const"() {value = dense<["a", "bcd"]> : !s} : () -> !s
        %old = "tf.ReadVariableOp"(%w) : (!w) -> !s
        "tf.AssignVariableOp"(%v, %one) : (!v, !t) -> ()
        "tf.AssignVariableOp"(%w, %text) : (!w, !s) -> ()
        return
      }"#;
    folder.write("in.mlir", text).run(&["run", "in.mlir", "-o", "state.npz"]).output();
    let table = folder.run(&["run", "in.mlir", "--inputs", "state.npz"]).output();
    assert_eq!(table, "no results, no variable changed, and no effects\n");

    assert!(
        folder
            .run(&["run", "in.mlir", "--inputs", "in.mlir"])
            .errors(1)
            .contains("is no .npz file")
    );
    assert!(folder.run(&["run", "in.mlir", "-o", "out.pb"]).errors(2).contains("NumPy arrays"));
}

#[test]
fn compiling_and_converting_change_nothing() {
    let folder = Folder::new();
    let report = folder.run(&["check", &example("outside.mlir")]).output();
    insta::assert_snapshot!(report.replace(&example(""), ""));
    for (model, converted) in [("linear.pb", "cpu.pb"), ("serving", "cpu")] {
        assert!(folder.run(&["check", &example(model)]).output().starts_with("the same on"));
        folder.run(&["to-cpu", &example(model), "-o", converted]).output();
        assert!(
            folder.run(&["check", &example(model), converted]).output().starts_with("the same on")
        );
    }
}

#[test]
fn faults_in_a_compiled_model_are_caught() {
    let compiled = atoll(&["compile", &example("linear.mlir")], "").output();
    let faults = [
        (
            r#"Variables"(%arg0, %arg4"#,
            r#"Variables"(%arg2, %arg4"#,
            "the first value that differs",
        ),
        (r#"Variables"(%arg0, %arg4"#, r#"Variables"(%arg0, %arg5"#, "but its variable"),
        ("r0:1", "r0:0", "deadlock"),
        (
            "dense<1.000000e-01>",
            "dense<1.100000e-01>",
            "the variable `matmul_weights_handle_inputs_0` differs",
        ),
    ];
    for (old, new, finding) in faults {
        assert!(compiled.contains(old), "{old} is not in {compiled}");
        let run = atoll(&["check", &example("linear.mlir"), "-"], &compiled.replace(old, new));
        assert!(run.status == Some(1) && run.stdout.contains(finding), "{new}: {run:?}");
    }
}

/// Both ends together do the same in either graph, but `y` alone does not.
#[test]
fn each_end_of_a_session_graph_is_compared_alone() {
    let graph = r#"
      node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
      node { name: "v" op: "VarHandleOp" attr { key: "dtype" value { type: DT_FLOAT } }
             attr { key: "shape" value { shape {} } } attr { key: "shared_name" value { s: "v" } } }
      node { name: "add" op: "AssignAddVariableOp" input: ["v", "x"] attr { key: "dtype" value { type: DT_FLOAT } } }
      node { name: "train" op: "NoOp" input: "^add" }
      node { name: "y" op: "Neg" input: ["x"] attr { key: "T" value { type: DT_FLOAT } } }"#;
    let folder = Folder::new();
    folder.write("a.pbtxt", graph).write("b.pbtxt", graph.replace(r#"["x"]"#, r#"["x", "^add"]"#));
    let run = folder.run(&["check", "a.pbtxt", "b.pbtxt"]);
    assert_eq!(run.status, Some(1));
    insta::assert_snapshot!(run.stdout);
}

/// Nothing waits for `add` or `unused`, and both are in the cluster that computes `y`.
#[test]
fn a_session_runs_a_cluster_whole() {
    let graph = r#"
      node { name: "x" op: "Placeholder" DTYPE SCALAR }
      node { name: "v" op: "VarHandleOp" DTYPE SCALAR }
      node { name: "w" op: "VarHandleOp" DTYPE SCALAR }
      node { name: "bump" op: "AssignAddVariableOp" input: ["w", "x"] DTYPE }
      node { name: "z" op: "Neg" input: ["x", "^bump"] FLOAT }
      node { name: "meta" op: "TPUReplicateMetadata" ONCE MARK }
      node { name: "status" op: "TPUCompilationResult" input: "^meta"
             attr { key: "_tpu_compilation_status" value { s: "c" } } }
      node { name: "unused" op: "Identity" input: ["z", "^meta"] FLOAT MARK }
      node { name: "add" op: "AssignAddVariableOp" input: ["v", "x", "^meta"] DTYPE MARK }
      node { name: "neg" op: "Neg" input: ["x", "^meta"] FLOAT MARK }
      node { name: "out" op: "TPUReplicatedOutput" input: "neg" FLOAT ONCE }
      node { name: "y" op: "Identity" input: "out" FLOAT }"#
        .replace("FLOAT", r#"attr { key: "T" value { type: DT_FLOAT } }"#)
        .replace("DTYPE", r#"attr { key: "dtype" value { type: DT_FLOAT } }"#)
        .replace("SCALAR", r#"attr { key: "shape" value { shape {} } }"#)
        .replace("ONCE", r#"attr { key: "num_replicas" value { i: 1 } }"#)
        .replace("MARK", r#"attr { key: "_tpu_replicate" value { s: "c" } }"#);
    let folder = Folder::new();
    assert!(
        folder
            .write("in.pbtxt", &graph)
            .run(&["check", "in.pbtxt"])
            .output()
            .contains("2 variables")
    );
    folder.run(&["to-cpu", "in.pbtxt", "-o", "cpu.pb"]).output();
    assert!(folder.run(&["check", "in.pbtxt", "cpu.pb"]).output().starts_with("the same"));

    folder.write("pruned.pbtxt", graph.replace(r#""v", "x", "^meta""#, r#""w", "x", "^meta""#));
    let run = folder.run(&["check", "in.pbtxt", "pruned.pbtxt"]);
    assert!(run.stdout.contains("the variable `v` differs"), "{run:?}");
}

#[test]
fn a_run_that_cannot_fit_in_memory_is_refused_before_it_starts() {
    let product = r#"%0 = "tf.MatMul"(%x, %x) : (!m, !m) -> !m"#;
    let types = ["!m"; 4000].join(", ");
    let (mut ops, mut results) = (String::new(), Vec::new());
    for index in 0..4000 {
        ops += &product.replace("%0", &format!("%{index}"));
        results.push(format!("%{index}"));
    }
    let text = format!(
        "!m = tensor<30000x30000xf32> func.func @main(%x: !m) -> ({types}) {{ {ops} return {} : {types} }}",
        results.join(", ")
    );
    let folder = Folder::new();
    folder.write("in.mlir", text);
    for command in [&["run", "in.mlir"][..], &["check", "in.mlir", "in.mlir", "--exact"]] {
        assert!(folder.run(command).errors(1).contains("does not fit in memory"));
    }
}
