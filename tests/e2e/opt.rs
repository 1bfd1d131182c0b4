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

#[test]
fn passes_that_report_write_to_stderr() {
    let run =
        atoll(&["opt", "--print-op-stats", "--cse", "--print-op-stats=json", "--tf-print"], TWICE);
    assert!(run.stderr.ends_with(&format!("{}\n", run.stdout.trim_end())), "{}", run.stderr);
    assert_snapshot!(run.stderr.split("module {").next().unwrap(), @r#"
    Operations encountered:
    -----------------------
      builtin.module , 1
         func.func   , 1
         func.return , 1
           tf.Sin    , 2
    {
      "builtin.module" : 1,
      "func.func" : 1,
      "func.return" : 1,
      "tf.Sin" : 1
    }
    "#);
}

#[test]
fn the_module_is_dumped_after_a_failure_if_that_is_asked() {
    let flags = ["opt", "--cse", "--tf-verify-for-export", "--mlir-print-ir-after-failure"];
    let errors = atoll(&flags, TWICE).errors(1);
    assert!(errors.starts_with("// -----// IR Dump After tf-verify-for-export Failed"), "{errors}");
    assert_eq!(errors.split("error:").next().unwrap().matches("\"tf.Sin\"").count(), 1);
    assert!(!atoll(&flags[..3], TWICE).errors(1).contains("IR Dump"));
}

#[test]
fn a_vocabulary_is_read_into_the_program() {
    let program = |file: &str, size: i64| {
        format!(
            r#"func.func @init(%table: tensor<!tf_type.resource>) {{
              %file = "tf.Const"() {{value = dense<"{file}"> : tensor<!tf_type.string>}} : () -> tensor<!tf_type.string>
              "tf.InitializeTableFromTextFileV2"(%table, %file) {{key_index = -2, value_index = -1, offset = 5, vocab_size = {size}}}
                : (tensor<!tf_type.resource>, tensor<!tf_type.string>) -> ()
              return
            }}"#
        )
    };
    let folder = Folder::new();
    std::fs::create_dir_all(folder.path("model/assets")).unwrap();
    folder
        .write("words.txt", "kelp\r\nsea urchin\r\nreef")
        .write("model/assets/words.txt", "tide\n");
    let run = |flag, text: String| folder.run_with(&["opt", flag], text.as_bytes());
    let flag = "--tf-init-text-file-to-import";

    let all = run(flag, program("words.txt", -1)).output();
    assert!(
        all.contains(r#"["kelp", "sea urchin", "reef"]"#) && all.contains("[5, 6, 7]"),
        "{all}"
    );
    assert!(run(flag, program("words.txt", 2)).output().contains(r#"["kelp", "sea urchin"]"#));
    let in_model = "--tf-init-text-file-to-import=tf-saved-model-dir=model";
    assert!(run(in_model, program("elsewhere/words.txt", -1)).output().contains(r#""tide""#));
    for (file, size, cause) in [
        ("words.txt", 4, "needs 4 words"),
        ("none.txt", -1, "cannot read"),
        ("model", -1, "not a regular file"),
    ] {
        let run = run(flag, program(file, size));
        assert!(run.stderr.contains(cause), "{}", run.stderr);
        assert!(run.stdout.contains("InitializeTableFromTextFileV2"));
    }
}

#[test]
fn products_keep_their_values_when_they_are_spelled_out() {
    let products = [
        ("abc,cde->edba", "2x3x4", "4x5x6", "6x5x3x2"),
        ("c,abc->abc", "4", "2x3x4", "2x3x4"),
        ("nabd,nabd->ab", "2x3x4x5", "2x3x4x5", "3x4"),
        ("...ab,...bc->c...a", "2x3x4x5", "3x5x6", "6x2x3x4"),
    ];
    let folder = Folder::new();
    for (equation, x, y, z) in products {
        let [x, y, z] = [x, y, z].map(|shape| format!("tensor<{shape}xf32>"));
        let text = format!(
            r#"func.func @main(%x: {x}, %y: {y}) -> {z} {{
              %z = "tf.Einsum"(%x, %y) {{equation = "{equation}"}} : ({x}, {y}) -> {z}
              return %z : {z}
            }}"#
        );
        let lowered = atoll(&["opt", "--tf-einsum", "--tf-unroll-batch-matmul"], &text).output();
        assert!(!lowered.contains("Einsum") && !lowered.contains("BatchMatMul"), "{lowered}");
        folder
            .write("a.mlir", text)
            .write("b.mlir", lowered)
            .run(&["check", "a.mlir", "b.mlir"])
            .output();
    }
}
