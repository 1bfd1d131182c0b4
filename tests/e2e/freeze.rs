//! `atoll freeze`. `tests/tensorflow` runs what it makes of TensorFlow's own models.

use crate::harness::Folder;
use atoll::checkpoint::CheckpointWriter;
use atoll_proto::{Message, TensorProto};

/// `y = x * w`, where `w` is restored, and `bump` adds to it.
const MODEL: &str = r#"
graph_def {
  node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_INT32 } }
         attr { key: "shape" value { shape {} } } }
  node { name: "w" op: "VarHandleOp" attr { key: "dtype" value { type: DT_INT32 } }
         attr { key: "shape" value { shape {} } } }
  node { name: "read" op: "ReadVariableOp" input: "w" attr { key: "dtype" value { type: DT_INT32 } } }
  node { name: "y" op: "Mul" input: ["x", "read"] attr { key: "T" value { type: DT_INT32 } } }
  node { name: "bump" op: "AssignAddVariableOp" input: ["w", "x"]
         attr { key: "dtype" value { type: DT_INT32 } } }
  node { name: "prefix" op: "Placeholder" attr { key: "dtype" value { type: DT_STRING } } }
  node { name: "keys" op: "Const" attr { key: "dtype" value { type: DT_STRING } } attr { key: "value"
         value { tensor { dtype: DT_STRING tensor_shape { dim { size: 1 } } string_val: "weight" } } } }
  node { name: "slices" op: "Const" attr { key: "dtype" value { type: DT_STRING } } attr { key: "value"
         value { tensor { dtype: DT_STRING tensor_shape { dim { size: 1 } } string_val: "" } } } }
  node { name: "load" op: "RestoreV2" input: ["prefix", "keys", "slices"]
         attr { key: "dtypes" value { list { type: DT_INT32 } } } }
  node { name: "restore" op: "AssignVariableOp" input: ["w", "load"]
         attr { key: "dtype" value { type: DT_INT32 } } }
  versions { producer: 2000 }
}
saver_def { restore_op_name: "restore" }"#;

fn with_weight(tensor: &str) -> Folder {
    let folder = Folder::new();
    let mut writer =
        CheckpointWriter::create(folder.write("model.meta", MODEL).path("model"), 1).unwrap();
    writer.add(0, "weight", &TensorProto::parse(tensor.as_bytes()).unwrap()).unwrap();
    writer.finish().unwrap();
    folder
}

const SEVEN: &str = r#"dtype: DT_INT32 tensor_shape {} tensor_content: "\007\000\000\000""#;
const FREEZE: [&str; 6] = ["freeze", "model.meta", "--tf-output-arrays", "y", "-o", "out.mlir"];

#[test]
fn a_variable_becomes_its_stored_value() {
    let folder = with_weight(SEVEN);
    folder.run(&FREEZE).output();
    insta::assert_snapshot!(folder.read("out.mlir"));
}

#[test]
fn a_written_variable_is_named() {
    let folder = with_weight(SEVEN);
    let errors =
        folder.run(&[&FREEZE[..], &["--tf-control-output-arrays", "bump"]].concat()).errors(1);
    assert!(
        errors.contains("node `bump` (AssignAddVariableOp) writes the variable `w`"),
        "{errors}"
    );
    assert!(!folder.path("out.mlir").exists());
}

#[test]
fn a_checkpoint_must_be_there_and_fit() {
    let folder = with_weight(&SEVEN.replace("{}", "{ dim { size: 1 } }"));
    let errors = folder.run(&FREEZE).errors(1);
    assert!(errors.contains("`weight` in the checkpoint is a tensor<1xi32>"), "{errors}");
    std::fs::remove_file(folder.path("model.index")).unwrap();
    assert!(folder.run(&FREEZE).errors(1).contains("the model came without one"));
}

#[test]
fn run_reads_the_checkpoint() {
    let flags = ["--tf-output-arrays", "read", "--tf-prune-unused-nodes"];
    let table = with_weight(SEVEN).run(&[&["run", "model.meta"][..], &flags].concat()).output();
    assert_eq!(table, "results\n  read  int32[]  7\n");
}

#[cfg(unix)]
#[test]
fn private_weights_stay_private() {
    use std::os::unix::fs::PermissionsExt;
    // The checkpoint's writer leaves its files to their owner.
    let folder = with_weight(SEVEN);
    folder.run(&FREEZE).output();
    assert_eq!(folder.path("out.mlir").metadata().unwrap().permissions().mode() & 0o077, 0);
}

#[test]
fn check_runs_on_the_checkpoint() {
    let folder = with_weight(SEVEN);
    folder.run(&FREEZE).output();
    let check =
        ["check", "model.meta", "out.mlir", "--tf-output-arrays", "y", "--tf-prune-unused-nodes"];
    assert!(folder.run(&check).output().starts_with("the same on"));
    folder.write("out.mlir", folder.read("out.mlir").replace("dense<7>", "dense<3>"));
    assert!(folder.run(&check).stdout.contains("the result `y` differs"));
}
