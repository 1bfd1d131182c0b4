//! SavedModels as a whole. `tests/tensorflow` does the same with models that TensorFlow writes.

use crate::harness::Folder;
use atoll::checkpoint::CheckpointWriter;
use atoll_proto::{Message, TensorProto};
use std::fs;

const OBJECTS: &str = "--savedmodel-objectgraph-to-mlir";
const SIGNATURES: &str = "--savedmodel-signaturedefs-to-mlir";
const INITIALIZE: &str = "--tf-saved-model-initialize-variables-in-session-init";

/// The attribute `w` holds a variable that has no name of its own, and is stored as 7. The signature
/// `serve` has XLA compute `x * w`, and the function `negate` is in no signature.
const MODEL: &str = r#"meta_graphs {
meta_info_def { tags: "serve" }
graph_def {
  node { name: "x" op: "Placeholder" INT(dtype) SCALAR }
  node { name: "Variable" op: "VarHandleOp" INT(dtype) SCALAR attr { key: "shared_name" value { s: "Variable" } } }
  node { name: "y" input: ["x", "Variable"] CALL(outer) }
  node { name: "prefix" op: "Placeholder" attr { key: "dtype" value { type: DT_STRING } } }
  node { name: "notes" op: "Placeholder" attr { key: "dtype" value { type: DT_STRING } } }
  node { name: "keys" STRINGS "w/.ATTRIBUTES/VARIABLE_VALUE" } } } }
  node { name: "slices" STRINGS "" } } } }
  node { name: "load" op: "RestoreV2" input: ["prefix", "keys", "slices"]
         attr { key: "dtypes" value { list { type: DT_INT32 } } } }
  node { name: "restore" op: "AssignVariableOp" input: ["Variable", "load"] INT(dtype) }
  node { name: "init" op: "NoOp" }
  library {
    function { signature { name: "outer" X W Y }
      node_def { name: "call" input: ["x", "w"] CALL(inner) attr { key: "_XlaMustCompile" value { b: true } } }
      ret { key: "y" value: "call:output:0" } }
    function { signature { name: "inner" X W Y }
      node_def { name: "read" op: "ReadVariableOp" input: "w" INT(dtype) }
      node_def { name: "mul" op: "Mul" input: ["x", "read:value:0"] INT(T) }
      ret { key: "y" value: "mul:z:0" } }
    function { signature { name: "minus" W Y }
      node_def { name: "read" op: "ReadVariableOp" input: "w" INT(dtype) }
      node_def { name: "neg" op: "Neg" input: "read:value:0" INT(T) }
      ret { key: "y" value: "neg:y:0" } }
  }
  versions { producer: 2000 }
}
saver_def { filename_tensor_name: "prefix:0" restore_op_name: "restore" }
signature_def { key: "serve" value {
  inputs { key: "x" value { name: "x:0" dtype: DT_INT32 tensor_shape {} } }
  outputs { key: "y" value { name: "y:0" dtype: DT_INT32 } } } }
signature_def { key: "__saved_model_init_op" value { outputs { key: "init" value { name: "init" } } } }
asset_file_def { tensor_info { name: "notes:0" } filename: "notes.txt" }
object_graph_def {
  nodes { children { node_id: 1 local_name: "w" } children { node_id: 2 local_name: "serve" }
          children { node_id: 3 local_name: "negate" } user_object {} }
  nodes { variable { dtype: DT_INT32 shape {} name: "Variable" } }
  nodes { function { concrete_functions: "outer" } }
  nodes { function { concrete_functions: "minus" } }
  concrete_functions { key: "outer" value { bound_inputs: 1 TAKES values { tensor_spec_value {} } GIVES } }
  concrete_functions { key: "minus" value { bound_inputs: 1 TAKES GIVES } }
} }"#;

const ABBREVIATIONS: [(&str, &str); 13] = [
    ("INT(dtype)", r#"attr { key: "dtype" value { type: DT_INT32 } }"#),
    ("INT(T)", r#"attr { key: "T" value { type: DT_INT32 } }"#),
    ("SCALAR", r#"attr { key: "shape" value { shape {} } }"#),
    ("CALL(outer)", r#"CALL attr { key: "f" value { func { name: "outer" } } }"#),
    ("CALL(inner)", r#"CALL attr { key: "f" value { func { name: "inner" } } }"#),
    (
        "CALL",
        r#"op: "StatefulPartitionedCall" attr { key: "Tout" value { list { type: DT_INT32 } } }
           attr { key: "Tin" value { list { type: [DT_INT32, DT_RESOURCE] } } }"#,
    ),
    (
        "STRINGS",
        r#"op: "Const" attr { key: "dtype" value { type: DT_STRING } }
           attr { key: "value" value { tensor { dtype: DT_STRING tensor_shape { dim { size: 1 } } string_val:"#,
    ),
    (" X ", r#" input_arg { name: "x" type: DT_INT32 } "#),
    (" W ", r#" input_arg { name: "w" type: DT_RESOURCE } "#),
    (" Y ", r#" output_arg { name: "y" type: DT_INT32 } "#),
    ("TAKES", "canonicalized_input_signature { tuple_value { values { tuple_value {"),
    ("GIVES", "} } values { dict_value {} } } } output_signature { TENSOR }"),
    ("TENSOR", "tensor_spec_value {}"),
];

fn with_model() -> Folder {
    let folder = Folder::new();
    for name in ["model/variables", "model/assets"] {
        fs::create_dir_all(folder.path(name)).unwrap();
    }
    let text = ABBREVIATIONS
        .iter()
        .fold(MODEL.to_owned(), |text, (short, long)| text.replace(short, long));
    folder.write("model/saved_model.pbtxt", text).write("model/assets/notes.txt", "hello");
    let seven = br#"dtype: DT_INT32 tensor_shape {} tensor_content: "\007\000\000\000""#;
    let mut writer = CheckpointWriter::create(folder.path("model/variables/variables"), 1).unwrap();
    writer.add(0, "w/.ATTRIBUTES/VARIABLE_VALUE", &TensorProto::parse(seven).unwrap()).unwrap();
    writer.finish().unwrap();
    folder
}

#[test]
fn objects_become_global_tensors_and_exported_functions() {
    let flags = [OBJECTS, "--tf-savedmodel-exported-names=negate,w"];
    insta::assert_snapshot!(
        with_model().run(&[&["translate", "model"], &flags[..]].concat()).output()
    );
}

#[test]
fn the_variables_of_signatures_are_bound_or_initialized() {
    let folder = with_model();
    let bound =
        folder.run(&["translate", "model", SIGNATURES, "--tf-savedmodel-tags=serve"]).output();
    let set =
        folder.run(&["translate", "model", SIGNATURES, "--tf-include-variables-in-initializers"]);
    insta::assert_snapshot!(bound + &set.output());
}

#[test]
fn with_no_flags_every_signature_and_function_is_there() {
    let folder = with_model();
    for command in ["translate", "opt", "compile"] {
        let text = folder.run(&[command, "model"]).output();
        assert!(
            text.contains("func.func @serve(") && text.contains("func.func @negate("),
            "{text}"
        );
    }
    let table = folder.run(&["run", "model", "--signature", "negate"]).output();
    assert_eq!(table, "results\n  output_0  int32[]  -7\n");
}

#[test]
fn a_compiled_model_is_a_folder_with_all_its_files() {
    let folder = with_model();
    folder.run(&["compile", "model", "-o", "out"]).output();
    assert!(folder.read("out/saved_model.pbtxt").contains(r#"op: "XlaLaunch""#));
    assert_eq!(folder.read("out/assets/notes.txt"), "hello");
    assert!(folder.run(&["check", "model", "out"]).output().starts_with("the same"));

    assert!(folder.run(&["compile", "model", "-o", "out"]).errors(1).contains("already exists"));
    folder.run(&["compile", "model", "-o", "model/inner"]).errors(2);
    folder.run(&["compile", "model", "--signature", "serve", "-o", "part/"]).errors(2);
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 2);
}

#[test]
fn a_graph_keeps_what_loads_it() {
    let folder = with_model();
    for call in [&["compile"][..], &["compile", "--signature", "serve"], &["opt"], &["to-cpu"]] {
        let notes = folder.run(&[call, &["model", "-o", "out.pbtxt"]].concat()).errors(0);
        let graph = folder.read("out.pbtxt");
        assert!(notes.contains("restore op: run `restore`, and feed `prefix:0`"), "{notes}");
        assert!(
            notes.contains("init op: run `init`") && notes.contains("asset: `notes:0` holds"),
            "{notes}"
        );
        assert!(
            graph.contains(r#"op: "RestoreV2""#) && graph.contains("assets/notes.txt"),
            "{graph}"
        );
        assert_eq!(graph.matches("\n  op: \"VarHandleOp\"").count(), 1, "{graph}");
    }
}

#[test]
fn explain_calls_a_variable_by_its_attribute() {
    let report = with_model().run(&["explain", "model"]).output();
    assert!(report.contains(r#"%arg1 "w""#), "{report}");
}

#[test]
fn a_pass_takes_values_from_the_model_that_it_names() {
    let folder = with_model();
    let module = r#"module attributes {tf_saved_model.semantics} {
      func.func private @f() {
        %0 = "tf.VarHandleOp"() {container = "", shared_name = "Variable"} : () -> tensor<!tf_type.resource<tensor<i32>>>
        %1 = "tf.VarHandleOp"() {container = "", shared_name = "other"} : () -> tensor<!tf_type.resource<tensor<i32>>>
        return
      }
    }"#;
    folder.write("in.mlir", module).write("floats.mlir", module.replace("i32", "f32"));
    let named = format!("{INITIALIZE}=model=model");
    insta::assert_snapshot!(folder.run(&["opt", "in.mlir", &named]).output());
    assert!(folder.run(&["opt", "in.mlir", INITIALIZE]).errors(1).contains("there is none"));
    assert!(
        folder
            .run(&["opt", "floats.mlir", &named])
            .errors(1)
            .contains("is stored as a `tensor<i32>`")
    );
    assert!(folder.run(&["opt", "model", INITIALIZE]).output().contains("dense<7>"));
}

#[test]
fn a_damaged_tensor_is_named() {
    let folder = with_model();
    folder.write("model/variables/variables.data-00000-of-00001", [8, 0, 0, 0]);
    for flag in [OBJECTS, SIGNATURES] {
        let errors = folder.run(&["translate", "model", flag]).errors(1);
        assert!(errors.contains("the tensor `w/.ATTRIBUTES/VARIABLE_VALUE`"), "{errors}");
    }
    let errors = folder.run(&["compile", "model", "-o", "out"]).errors(1);
    assert!(errors.contains("the tensor `w/.ATTRIBUTES/VARIABLE_VALUE`"), "{errors}");
    assert!(!folder.path("out").exists());

    folder.write("model/variables/variables.data-00000-of-00001", [7]);
    let errors = folder.run(&["explain", "model/variables"]).errors(1);
    assert!(errors.contains("`w/.ATTRIBUTES/VARIABLE_VALUE`") && errors.contains("cut short"));
}

#[test]
fn explain_lists_a_checkpoint_by_any_of_its_names() {
    let folder = with_model();
    let listing =
        "Checkpoint\n  Stored: 1 tensor (4 B)\n    i32[]  4 B  w/.ATTRIBUTES/VARIABLE_VALUE\n";
    for name in ["", "/variables", "/variables.index", "/variables.data-00000-of-00001"] {
        assert_eq!(folder.run(&["explain", &format!("model/variables{name}")]).output(), listing);
    }
    assert!(
        folder.run(&["explain", "model/variables", "--json"]).output().contains("\"bytes\": 4")
    );
    folder.run(&["explain", "model/variables", "--signature", "serve"]).errors(2);
    folder.run(&["explain", "model/variables", "--as-tpu"]).errors(1);
}

#[test]
fn a_variable_that_is_read_and_restored_as_two_is_one() {
    let folder = with_model();
    let text = folder.read("model/saved_model.pbtxt");
    let variable = text.lines().find(|line| line.contains("VarHandleOp")).unwrap();
    let both = [variable, &variable.replace("\"Variable\"", "\"kernel\"")].concat();
    let text = text.replace(variable, &both).replace(r#""x", "Variable""#, r#""x", "kernel""#);
    folder
        .write("model/saved_model.pbtxt", text)
        .run(&["freeze", "model", "-o", "out.mlir"])
        .errors(0);
    assert!(folder.read("out.mlir").contains("dense<7>"));
    assert!(folder.run(&["explain", "model"]).output().contains(r#"%arg1 "kernel""#));
    assert!(folder.run(&["translate", "model", SIGNATURES]).errors(0).contains("have no values"));
}

#[test]
fn the_init_op_may_restore_again() {
    let folder = with_model();
    let text = folder.read("model/saved_model.pbtxt");
    folder.write(
        "model/saved_model.pbtxt",
        text.replace(r#"op: "NoOp""#, r#"op: "NoOp" input: "^restore""#),
    );
    folder.run(&["freeze", "model", "-o", "out.mlir"]).errors(0);
    assert!(folder.read("out.mlir").contains("dense<7>"));
}

#[test]
fn a_path_may_lead_back_to_the_model_once() {
    let folder = with_model();
    let cyclic = folder
        .read("model/saved_model.pbtxt")
        .replace("user_object {}", r#"children { node_id: 0 local_name: "me" } user_object {}"#);
    let text = folder.write("model/saved_model.pbtxt", cyclic).run(&["opt", "model", OBJECTS]);
    assert!(text.output().contains(r#"exported_names = ["w", "me.w"]"#));
}

#[test]
fn a_model_with_nothing_to_call_is_not_its_saver() {
    let folder = with_model();
    let bare = folder
        .read("model/saved_model.pbtxt")
        .replace("function { concrete_functions:", "user_object { identifier:");
    let (start, end) = (bare.find("signature_def").unwrap(), bare.rfind("signature_def").unwrap());
    folder.write("model/saved_model.pbtxt", [&bare[..start], &bare[end..]].concat());
    let notes = folder.run(&["translate", "model", "-o", "out.mlir"]).errors(0);
    assert!(notes.contains("no signature and no traced function"), "{notes}");
    assert!(!folder.read("out.mlir").contains("RestoreV2"));
}

#[test]
fn other_forms_are_written_or_refused() {
    let folder = with_model();
    for call in [&["translate"][..], &["translate", OBJECTS], &["opt", SIGNATURES], &["compile"]] {
        for name in ["out.mlir", "out.mlirbc"] {
            folder.run(&[call, &["model", "-o", name]].concat()).output();
        }
        let [text, bytecode] =
            ["out.mlir", "out.mlirbc"].map(|it| folder.run(&["opt", it]).output());
        assert_eq!(text, bytecode);
        let errors = folder.run(&[call, &["model", "-o", "out.tflite"]].concat()).errors(1);
        assert!(errors.contains("help:") && !folder.path("out.tflite").exists(), "{errors}");
    }
    let errors = folder.run(&["compile", "model", SIGNATURES, "-o", "out.pb"]).errors(1);
    assert!(errors.contains("takes the global tensor `Variable`"), "{errors}");
}

#[test]
fn flags_that_do_not_go_together_are_a_wrong_call() {
    let folder = with_model();
    let calls: [&[&str]; 5] = [
        &["translate", OBJECTS, SIGNATURES],
        &["translate", OBJECTS, "--tf-include-variables-in-initializers"],
        &["translate", SIGNATURES, "--signature", "serve"],
        &["translate", "--tf-savedmodel-exported-names=serve"],
        &["freeze", "--tf-upgrade-legacy", "--checkpoint", "missing", "-o", "out.pb"],
    ];
    for call in calls {
        folder.run(&[call, &["model"]].concat()).errors(2);
    }
    let unknown =
        folder.run(&["translate", "model", SIGNATURES, "--tf-savedmodel-exported-names=sevre"]);
    assert!(unknown.errors(0).contains("nothing to export as `sevre`"));
}
