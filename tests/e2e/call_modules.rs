//! The commands on a graph that holds a JAX program, and on bytecode.

use crate::harness::{Folder, example};

/// On a CPU it adds 1 to each of the three 2s, and on a TPU it squares them. Then it calls back.
const MODEL: &str = r#"
!v = tensor<?xf32>
!t = !stablehlo.token
module attributes {tf.versions = {producer = 2000 : i32}} {
  func.func @main() -> !v attributes {tf.entry_function = {inputs = "", outputs = "jax"}} {
    %y = tf_executor.graph {
      %x, %0 = tf_executor.island wraps "tf.Const"() {value = dense<2.0> : tensor<3xf32>} : () -> tensor<3xf32>
      %y, %1 = tf_executor.island wraps "tf.XlaCallModule"(%x) {Sout = [#tf_type.shape<?>], module = "",
        platforms = ["CPU", "TPU"], version = 9 : i64, _entry_function = @entry, _stablehlo_version = "1.0.0",
        _stablehlo_module_attrs = {jax.uses_shape_polymorphism = true}} : (tensor<3xf32>) -> !v loc("jax")
      tf_executor.fetch %y : !v
    }
    return %y : !v
  }
  func.func private @negate(%x: !v) -> !v {
    %y = tf_executor.graph {
      %y, %0 = tf_executor.island wraps "tf.Neg"(%x) : (!v) -> !v
      tf_executor.fetch %y : !v
    }
    return %y : !v
  }
  func.func private @entry(%platform: tensor<i32>, %token: !t, %x: !v) -> (!t, !v) attributes {_from_xla_call_module} {
    %0 = "stablehlo.case"(%platform) ({
      %ones = stablehlo.divide %x, %x : !v loc("net.py":3:1)
      %sum = stablehlo.add %x, %ones : !v loc("net.py":3:1)
      stablehlo.return %sum : !v
    }, {
      %square = stablehlo.multiply %x, %x : !v loc("net.py":5:1)
      stablehlo.return %square : !v
    }) : (tensor<i32>) -> !v loc("net.py":2:1)
    %1:2 = stablehlo.custom_call @tf.call_tf_function(%token, %0) {has_side_effect = true,
      tf.backend_config = {called_func = @negate}} : (!t, !v) -> (!t, !v) loc("net.py":6:1)
    return %1#0, %1#1 : !t, !v
  }
}"#;

/// A folder with the model as `open.mlir`, and with its module serialized as `model.mlir`.
fn folder_with(model: &str) -> Folder {
    let folder = Folder::new();
    folder.write("open.mlir", model);
    let serialize = "--tf-xla-call-module-serialization";
    folder
        .run(&["opt", "open.mlir", serialize, "--mlir-print-debuginfo", "-o", "model.mlir"])
        .errors(0);
    folder
}

fn assert_gives(folder: &Folder, file: &str, value: &str) {
    let table = folder.run(&["run", file]).output();
    assert!(table.contains(&[value; 3].join(", ")), "{table}");
}

#[test]
fn run_takes_the_code_of_its_device_and_calls_back() {
    let folder = folder_with(MODEL);
    assert_gives(&folder, "open.mlir", "-3.0");
    assert_gives(&folder, "model.mlir", "-3.0");
    let on_tpu = MODEL.replace("{Sout", r#"{device = "/device:TPU:0", Sout"#);
    assert_gives(&folder_with(&on_tpu), "model.mlir", "-4.0");
}

#[test]
fn other_code_is_taken_if_that_for_a_cpu_needs_lapack() {
    let library = "stablehlo.custom_call @lapack_unknown(%x) : (!v) -> !v";
    let model = MODEL.replace("stablehlo.divide %x, %x : !v", library);
    let folder = folder_with(&model);
    assert_gives(&folder, "model.mlir", "-4.0");
    folder.run(&["translate", "model.mlir", "-o", "model.pb"]).errors(0);
    folder.run(&["to-cpu", "model.pb", "-o", "cpu.pb"]).errors(0);
    assert!(folder.run(&["translate", "cpu.pb"]).output().contains(r#"["TPU", "CPU"]"#));
}

#[test]
fn check_sees_a_change_inside() {
    let (folder, other) = (folder_with(MODEL), folder_with(&MODEL.replace(".add", ".subtract")));
    folder.write("other.mlir", other.read("model.mlir"));
    folder.run(&["check", "open.mlir", "model.mlir"]).errors(0);
    folder.run(&["check", "model.mlir", "other.mlir"]).errors(1);
}

#[test]
fn explain_gives_platforms_ops_shapes_and_lines() {
    let folder = folder_with(MODEL);
    insta::assert_snapshot!(folder.run(&["explain", "model.mlir"]).output());
    let found = folder.run(&["explain", "model.mlir", "--op", "net.py:5", "--json"]).output();
    assert!(found.contains("stablehlo.multiply") && !found.contains("stablehlo.add"), "{found}");

    let for_gpus = folder_with(&MODEL.replace(r#""TPU""#, r#""CUDA""#));
    let errors = for_gpus.run(&["explain", "model.mlir", "--as-tpu"]).errors(1);
    assert!(errors.contains("for CPU and CUDA, and not for a TPU"), "{errors}");
}

#[test]
fn view_unfolds_it() {
    let folder = folder_with(MODEL);
    folder.run(&["view", "model.mlir", "-o", "graph.dot"]).errors(0);
    insta::assert_snapshot!(folder.read("graph.dot"));
}

#[test]
fn to_cpu_takes_a_platform_whose_ops_it_has_or_names_the_call() {
    let call = |target: &str| format!("stablehlo.custom_call @{target}(%x) : (!v) -> !v");
    let model = MODEL
        .replace(r#""CPU""#, r#""CUDA""#)
        .replace("stablehlo.divide %x, %x : !v", &call("cusolver"));
    let folder = folder_with(&model);
    folder.run(&["translate", "model.mlir", "-o", "model.pb"]).errors(0);
    folder.run(&["to-cpu", "model.pb", "-o", "cpu.pbtxt"]).errors(0);
    assert!(folder.read("cpu.pbtxt").contains(r#"s: "CPU""#));
    assert_gives(&folder, "cpu.pbtxt", "-4.0");

    let folder =
        folder_with(&model.replace("stablehlo.multiply %x, %x : !v", &call("tpu_custom_call")));
    folder.run(&["translate", "model.mlir", "-o", "model.pb"]).errors(0);
    let errors = folder.run(&["to-cpu", "model.pb", "-o", "cpu.pb"]).errors(1);
    assert!(
        errors.contains("custom call `tpu_custom_call`") && errors.contains("net.py:5"),
        "{errors}"
    );
}

#[test]
fn bytecode_is_told_by_name_or_flag_and_read_by_content() {
    let (folder, file) = (Folder::new(), example("linear.mlir"));
    folder.run(&["opt", &file, "-o", "named.mlirbc"]).errors(0);
    folder.run(&["opt", &file, "--emit-bytecode", "-o", "flagged.mlir"]).errors(0);
    let bytes = std::fs::read(folder.path("named.mlirbc")).unwrap();
    assert!(
        bytes.starts_with(b"ML\xEFR")
            && bytes == std::fs::read(folder.path("flagged.mlir")).unwrap()
    );
    let compiled = folder.run(&["compile", &file]).output();
    assert_eq!(folder.run_with(&["compile", "-"], &bytes).output(), compiled);

    let errors = folder.run_with(&["opt", "-"], &bytes[..bytes.len() / 2]).errors(1);
    assert!(errors.contains("of the bytecode") && errors.contains("cut short"), "{errors}");
    folder.run(&["opt", &file, "--emit-bytecode", "-o", "out.pb"]).errors(2);
}
