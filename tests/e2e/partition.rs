//! `atoll partition`, and the other commands on `.tflite` files.

use crate::harness::{Folder, example};

/// A folder with the example as `in.tflite`.
fn folder() -> Folder {
    let folder = Folder::new();
    folder.run(&["translate", &example("lite.mlir"), "-o", "in.tflite"]).output();
    folder
}

#[test]
fn the_report_says_what_goes_where_and_why() {
    let folder = folder();
    let report = folder.run(&["partition", "in.tflite", "--devices", "GPU,CPU"]).output();
    insta::assert_snapshot!(report);
    let manual = include_str!("../../docs/lite.md");
    assert!(manual.contains(&report), "docs/lite.md shows another report");
}

#[test]
fn a_device_is_added_by_a_file() {
    let devices = format!("GPU,{}", example("npu.json"));
    insta::assert_snapshot!(
        folder().run(&["partition", "in.tflite", "--devices", &devices]).output()
    );
}

#[test]
fn the_devices_are_kept_in_the_file_for_explain_and_view() {
    let folder = folder();
    folder.run(&["partition", "in.tflite", "-o", "out"]).output();
    insta::assert_snapshot!(folder.run(&["explain", "out"]).output());
    let colours = |model| {
        folder.run(&["view", model, "-o", "graph.dot"]).output();
        let dot = folder.read("graph.dot");
        let colour = |op| {
            dot.lines().find(|line| line.contains(op)).unwrap().split("fillcolor").nth(1).unwrap()
                [..10]
                .to_owned()
        };
        ["conv_2d", "mean", "cumsum"].map(colour)
    };
    let ([before, _, also_before], [conv, mean, cumsum]) = (colours("in.tflite"), colours("out"));
    assert!(before == also_before && conv == mean && conv != cumsum);
}

#[test]
fn a_wrong_device_or_model_is_named() {
    let folder = folder();
    let with_file = |json: &str| {
        folder
            .write("d.json", json)
            .run(&["partition", "in.tflite", "--devices", "d.json"])
            .errors(1)
    };
    let model = std::fs::read(folder.path("in.tflite")).unwrap();
    folder.write("cut.tflite", &model[..model.len() - 100]);
    let errors = [
        with_file(r#"{"name": "X"}"#),
        with_file(r#"{"name": "X", "arithmetic_cost": -1}"#),
        with_file(r#"{"name": "X", "arithmetic_cost": 1, "ops": ["conv2d"]}"#),
        with_file(r#"{"name": "X", "arithmetic_cost": 1, "speed": 2}"#),
        folder.run(&["partition", "in.tflite", "--devices", "TPU"]).errors(2),
        folder.run(&["partition", "in.tflite", "-o", "out.pb"]).errors(2),
        folder.run(&["partition", "cut.tflite"]).errors(1),
        folder.run(&["compile", "in.tflite"]).errors(1),
    ];
    insta::assert_snapshot!(errors.concat());
    assert!(folder.run(&["partition", &example("sin.mlir")]).errors(1).contains("no TFLite model"));
}
