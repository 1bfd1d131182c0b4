//! `atoll to-cpu` and the files that it touches.

use crate::harness::Folder;
use std::fs;

const NODE: &str = r#"node { name: "core" op: "TPUOrdinalSelector" }"#;

fn with_model(node: &str) -> Folder {
    let folder = Folder::new();
    fs::create_dir_all(folder.path("tpu/variables")).unwrap();
    folder.write("tpu/saved_model.pbtxt", format!("meta_graphs {{ graph_def {{ {node} }} }}"));
    folder.write("tpu/variables/variables.index", "weights").write("tpu/fingerprint.pb", "old");
    folder
}

#[test]
fn a_saved_model_is_written_with_its_other_files() {
    let folder = with_model(NODE);
    for (input, output) in [("tpu", "cpu"), ("tpu/saved_model.pbtxt", "again")] {
        folder.run(&["to-cpu", input, "-o", output]).output();
        assert!(folder.read(&format!("{output}/saved_model.pbtxt")).contains(r#"op: "Const""#));
        assert_eq!(folder.read(&format!("{output}/variables/variables.index")), "weights");
        assert!(!folder.path(output).join("fingerprint.pb").exists());
    }
}

#[test]
fn neither_the_input_nor_another_folder_is_replaced() {
    let folder = with_model(NODE);
    folder.write("graph.pbtxt", NODE);
    for (input, output) in [("tpu", "tpu"), ("tpu", "tpu/cpu"), ("graph.pbtxt", "./graph.pbtxt")] {
        assert!(
            folder.run(&["to-cpu", input, "-o", output]).errors(2).contains("change the input")
        );
    }
    assert_eq!(folder.read("graph.pbtxt"), NODE);
    folder.run(&["to-cpu", "tpu", "-o", "cpu"]).output();
    assert!(folder.run(&["to-cpu", "tpu", "-o", "cpu"]).errors(1).contains("already exists"));
}

#[test]
fn a_refused_model_leaves_nothing() {
    let folder = with_model(r#"node { name: "run" op: "TPUExecute" }"#);
    assert!(folder.run(&["to-cpu", "tpu", "-o", "cpu"]).errors(1).contains("`run`"));
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 1);
}
