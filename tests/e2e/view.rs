//! `atoll view`. What the page does in a browser is tested in `tests/browser`.

use crate::harness::{Folder, example};

#[test]
fn the_extension_chooses_the_format() {
    let (folder, linear) = (Folder::new(), example("linear.pb"));
    for (name, start) in [("a.html", "<!doctype html>"), ("a.svg", "<svg "), ("a.dot", "digraph ")]
    {
        folder.run(&["view", &linear, "-o", name]).output();
        assert!(folder.read(name).starts_with(start), "{name}");
    }
    assert!(
        folder.run(&["view", &linear, "-o", "a.png"]).errors(2).contains(".html, .svg or .dot")
    );
}

#[test]
fn a_picture_shows_the_chosen_stage() {
    let (folder, linear) = (Folder::new(), example("linear.mlir"));
    let draw = |flags: &[&str]| {
        folder.run(&[&["view", &linear, "-o", "a.dot"], flags].concat()).output();
        folder.read("a.dot")
    };
    assert!(draw(&[]).contains("TPUReplicateMetadata"));
    assert!(draw(&["--stage", "tf-tpu-cluster-formation"]).contains("\"replicate ×2\""));
    assert!(draw(&["--stage", "runtime"]).contains("_TPUCompileMlir"));
    assert!(!draw(&["-tf-executor-to-functional-conversion"]).contains("dashed"));
    let errors = folder.run(&["view", &linear, "-o", "a.dot", "--stage", "999"]).errors(2);
    assert!(errors.contains("tf-tpu-rewrite"), "{errors}");
}

#[test]
fn a_failing_pass_still_leaves_a_page() {
    let text =
        std::fs::read_to_string(example("linear.mlir")).unwrap().replace("tf.Sub", "tf.UnheardOf");
    let folder = Folder::new();
    let errors =
        folder.write("bad.mlir", text).run(&["view", "bad.mlir", "-o", "a.html"]).errors(1);
    assert!(errors.contains("a.html shows the passes up to this error"), "{errors}");
    assert!(folder.read("a.html").contains("XLA has no kernel"));
}
