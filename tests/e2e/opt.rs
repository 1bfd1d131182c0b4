//! `atoll opt` and the flags that it shares with `tf-opt`.

use crate::harness::{Folder, atoll, example};
use insta::assert_snapshot;

const TWICE: &str = r#"func.func @f(%x: tensor<f32>) -> (tensor<f32>, tensor<f32>) {
  %a = "tf.Sin"(%x) : (tensor<f32>) -> tensor<f32>
  %b = "tf.Sin"(%x) : (tensor<f32>) -> tensor<f32>
  return %a, %b : tensor<f32>, tensor<f32>
}
"#;

const UNDEFINED: &str = "func.func @f() -> tensor<f32> {\n  return %x : tensor<f32>\n}\n";

#[test]
fn examples_print_as_they_were_read() {
    for name in ["linear.mlir", "mlp.mlir", "outside.mlir", "spmd.mlir"] {
        let text = std::fs::read_to_string(example(name)).unwrap();
        let generic =
            atoll(&["opt", "--mlir-print-op-generic", "--mlir-print-debuginfo"], &text).output();
        assert!(atoll(&["opt"], &generic).output().trim() == text.trim(), "{name}");
    }
}

#[test]
fn a_pass_is_named_with_one_dash_two_dashes_or_in_a_pipeline() {
    let output = atoll(&["opt", "--cse"], TWICE).output();
    assert_eq!(output.matches("tf.Sin").count(), 1);
    assert_eq!(atoll(&["opt", "-cse", "-"], TWICE).output(), output);
    let pipeline = "-pass-pipeline=builtin.module(func.func(cse))";
    assert_eq!(atoll(&["opt", pipeline], TWICE).output(), output);
}

#[test]
fn a_mistyped_pass_gets_a_suggestion() {
    assert_snapshot!(atoll(&["opt", "--tf-tpu-rewrit"], TWICE).errors(2), @r"
    error: there is no pass `tf-tpu-rewrit`; did you mean `tf-tpu-rewrite`?
    `atoll opt --list-passes` lists the passes and their options
    ");
}

#[test]
fn an_error_shows_its_place_and_source() {
    assert_snapshot!(atoll(&["opt"], UNDEFINED).errors(1), @r"
    error: `%x` is never defined
     --> <stdin>:2:10
      |
    2 |   return %x : tensor<f32>
      |          ^^
    ");
}

#[test]
fn an_error_on_a_long_line_is_clipped() {
    let input = format!(r#""tf.NoOp"() {{a = "{}", b = }} : () -> ()"#, "x".repeat(1 << 20));
    let errors = atoll(&["opt"], &input).errors(1);
    assert!(errors.contains("<stdin>:1:10486") && errors.len() < 1000, "{errors:.2000}");
}

#[test]
fn a_failed_run_leaves_the_old_output() {
    let folder = Folder::new();
    folder.write("in.mlir", UNDEFINED).write("out.mlir", "old");
    folder.run(&["opt", "in.mlir", "-o", "out.mlir"]).errors(1);
    assert_eq!(folder.read("out.mlir"), "old");
}

#[test]
fn parts_are_independent_and_keep_their_line_numbers() {
    let run = atoll(&["opt", "--split-input-file"], &format!("{TWICE}// -----\n{UNDEFINED}"));
    assert!(run.stdout.contains("tf.Sin"));
    assert!(run.errors(1).contains("<stdin>:8:10"));
}

#[test]
fn announced_errors_must_happen() {
    let announce = |text: &str| format!("// expected-error@+2 {{{{%x}}}}\n{text}");
    atoll(&["opt", "--verify-diagnostics"], &announce(UNDEFINED)).output();
    atoll(&["opt", "--verify-diagnostics"], &announce(TWICE)).errors(1);
    atoll(&["opt", "--verify-diagnostics"], UNDEFINED).errors(1);
}

#[test]
fn unknown_dialects_need_their_flag() {
    let input = r#""mine.op"() : () -> ()"#;
    assert!(atoll(&["opt"], input).errors(1).contains("--allow-unregistered-dialect"));
    assert!(atoll(&["opt", "--allow-unregistered-dialect"], input).output().contains(input));
}

#[test]
fn dumps_and_times_go_to_standard_error() {
    let flags = ["opt", "--cse", "--mlir-print-ir-before=cse", "--mlir-print-ir-after-all"];
    let run = atoll(&[&flags[..], &["--mlir-timing"]].concat(), TWICE);
    assert_eq!(run.stdout.matches("tf.Sin").count(), 1);
    let errors = run.errors(0);
    assert_eq!(errors.matches("tf.Sin").count(), 3);
    assert!(errors.contains("IR Dump Before cse") && errors.contains("Total"));
}

#[test]
fn large_tensors_can_be_left_out() {
    let input = r#""tf.Const"() {value = dense<[1, 2, 3]> : tensor<3xi32>} : () -> tensor<3xi32>"#;
    let output = atoll(&["opt", "--mlir-elide-elementsattrs-if-larger=2"], input).output();
    assert!(output.contains("dense_resource<__elided__>"), "{output}");
}
