//! The commands on a file of StableHLO.

use crate::harness::{Folder, atoll, example};

#[test]
fn a_failed_check_is_status_1() {
    let text = std::fs::read_to_string(example("softmax.mlir")).unwrap();
    assert!(atoll(&["run", "-"], &text).output().contains("0.5"));
    let errors = atoll(&["run", "-"], &text.replace("dense<0.5>", "dense<0.51>")).errors(1);
    assert!(errors.contains("at [0, 0], expected 0.51, but found 0.5"), "{errors}");
}

#[test]
fn explain_lists_the_ops_and_their_lines() {
    let file = example("softmax.mlir");
    insta::assert_snapshot!(atoll(&["explain", &file], "").output());
    let found = atoll(&["explain", &file, "--op", "layer.py:5", "--json"], "").output();
    assert!(found.contains("stablehlo.dot_general") && !found.contains("stablehlo.constant"));
    assert!(atoll(&["explain", &file, "--op", "tanh"], "").errors(1).contains("no op matches"));
}

#[test]
fn view_draws_it_and_reduce_shrinks_it() {
    let (folder, file) = (Folder::new(), example("softmax.mlir"));
    folder.run(&["view", &file, "-o", "graph.svg"]).errors(0);
    assert!(folder.read("graph.svg").contains("dot_general"));
    folder
        .run(&["reduce", &file, "--test", "grep -q exponential {}", "-o", "small.mlir"])
        .errors(0);
    assert_eq!(folder.read("small.mlir").matches("stablehlo.").count(), 1);
}
