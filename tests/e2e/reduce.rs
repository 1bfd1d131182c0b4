//! `atoll reduce`.

use crate::harness::{ATOLL, Folder, atoll, example};
use std::process::Command;

#[test]
fn a_command_keeps_one_op() {
    let folder = Folder::new();
    let run = folder.run(&[
        "reduce",
        &example("outside.mlir"),
        "--test",
        "grep -q tf.StringFormat {}",
        "-o",
        "small.mlir",
    ]);
    assert!(run.errors(0).contains("reduced 172 ops to 1 op"));
    assert!(folder.read("small.mlir").contains("tf.StringFormat"));
    assert!(folder.read("small.mlir").lines().count() <= 15);
}

#[test]
fn an_error_of_the_bridge_or_of_given_passes_is_kept() {
    let text =
        std::fs::read_to_string(example("linear.mlir")).unwrap().replace("tf.Sub", "tf.UnheardOf");
    let small = atoll(&["reduce", "-", "--error", "UnheardOf"], &text).output();
    assert!(small.lines().count() <= 12, "{small}");
    assert!(atoll(&["compile", "-"], &small).errors(1).contains("XLA has no kernel"));
    let errors = atoll(&["reduce", "-", "--error", "UnheardOf", "--cse"], &text).errors(1);
    assert!(errors.contains("the passes succeed"), "{errors}");
    assert!(
        atoll(&["reduce", "-", "--error", "--other"], &text).errors(1).contains("do not contain")
    );
}

#[test]
fn a_graph_is_tested_and_written_as_a_graph() {
    let folder = Folder::new();
    folder
        .run(&[
            "reduce",
            &example("linear.pb"),
            "--test",
            "grep -q 'op: \"Sub\"' {}",
            "-o",
            "small.pbtxt",
        ])
        .output();
    assert!(folder.read("small.pbtxt").matches("node {").count() <= 3);
}

#[test]
fn the_file_name_is_one_word_in_any_quotes() {
    let folder = Folder::new();
    let awkward = folder.path("it's a \"$(touch ran)\" folder");
    std::fs::create_dir(&awkward).unwrap();
    let test = r#"test -f {} && test -f "{}" && test -f '{}' && test -n "$(grep tf.Sub {})""#;
    let mut command = Command::new(ATOLL);
    command.args(["reduce", &example("linear.mlir"), "--test", test]);
    let output = command.env("TMPDIR", &awkward).current_dir(folder.path("")).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    assert!(!folder.path("ran").exists());
    assert_eq!(std::fs::read_dir(awkward).unwrap().count(), 0);
}

#[test]
fn a_test_that_cannot_start_says_why_and_writes_nothing() {
    let folder = Folder::new();
    let run =
        |test| folder.run(&["reduce", &example("linear.mlir"), "--test", test, "-o", "out.mlir"]);
    assert!(run("./missing {}").errors(1).contains("cannot run"));
    let errors = run("echo hint; grep -q Absent {}").errors(1);
    assert!(errors.contains("does not pass") && errors.contains("| hint"), "{errors}");
    assert!(run("true").errors(2).contains("{}"));
    assert!(!folder.path("out.mlir").exists());
}

#[test]
fn an_interrupt_leaves_the_best_so_far() {
    let folder = Folder::new();
    // Once the output is much smaller than the input, the test interrupts the reducer that runs it.
    // A shell's background job ignores SIGINT, and so would the reducer.
    let test = "if test -f out.mlir && test $(wc -l < out.mlir) -lt 150; then kill -TERM $PPID; exec sleep 60; fi; grep -q tf.AsString {}";
    let run = folder.run(&["reduce", &example("outside.mlir"), "--test", test, "-o", "out.mlir"]);
    assert!(run.errors(130).contains("interrupted"));
    let best = folder.run(&["opt", "out.mlir"]).output();
    assert!(best.contains("tf.AsString") && (15..150).contains(&best.lines().count()), "{best}");
}
