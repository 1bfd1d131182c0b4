//! Memory and work, against figures that follow from the shapes.

use crate::parse;
use atoll_inspect::explain::{Options, Tpu, explain_with};
use serde_json::{Value, json};

const MIB: u64 = 1 << 20;

/// Two products of `rows` rows, with one variable of 1024 by 1024.
fn layers(rows: &str, options: &Options) -> Value {
    let (x, w) = (format!("tensor<{rows}x1024xf32>"), "tensor<1024x1024xf32>");
    let text = format!(
        r#"func.func @main(%x: {x}, %handle: tensor<!tf_type.resource<{w}>>) -> {x} {{
             %w = "tf.ReadVariableOp"(%handle) : (tensor<!tf_type.resource<{w}>>) -> {w}
             %a = "tf.MatMul"(%x, %w) {{transpose_a = false, transpose_b = false}} : ({x}, {w}) -> {x}
             %b = "tf.MatMul"(%a, %w) {{transpose_a = false, transpose_b = false}} : ({x}, {w}) -> {x}
             return %b : {x}
           }}"#
    );
    let report = explain_with(&mut parse("layers.mlir", &text), options).unwrap();
    serde_json::from_str::<Value>(&report.to_json()).unwrap()["clusters"][0].take()
}

fn on(tpu: &str) -> Options {
    Options { tpu: Some(tpu.parse().unwrap()), ..Options::default() }
}

#[test]
fn bytes_and_flops() {
    let core = &layers("256", &on("v2"))["cores"][0];
    let bytes =
        json!({ "variables": 4 * MIB, "inputs": MIB, "activations": 2 * MIB, "total": 7 * MIB });
    assert_eq!((&core["bytes"], &core["padded_bytes"]), (&bytes, &bytes));
    assert_eq!(core["flops"], 2 * (2 * 256 * MIB));
}

#[test]
fn padding_names_what_it_enlarges() {
    let waste = &layers("9", &on("v2"))["padding"][0];
    assert_eq!(waste["type"], "tensor<9x1024xf32>");
    assert_eq!((&waste["bytes"], &waste["padded_bytes"]), (&json!(9 << 12), &json!(16 << 12)));
}

#[test]
fn the_largest_batch_fits_and_no_larger_one() {
    // Three tensors of 4 KiB a row, in whole tiles of eight rows.
    let largest = ((8 << 30) - 4 * MIB) / (3 << 12) / 8 * 8;
    assert_eq!(layers("256", &on("v2"))["fit"]["largest_batch"], largest);
    assert_eq!(layers(&largest.to_string(), &on("v2"))["fit"]["fits"], true);
    assert_eq!(layers(&(largest + 1).to_string(), &on("v2"))["fit"]["fits"], false);
    assert_eq!(layers(&(largest + 1).to_string(), &on("v3-8"))["fit"]["fits"], true);
}

#[test]
fn an_open_batch_gets_no_answer_until_it_is_given() {
    assert_eq!(layers("?", &on("v2"))["fit"]["fits"], Value::Null);
    let given = layers("?", &Options { batch: 256.try_into().ok(), ..on("v2") });
    assert_eq!(given["cores"], layers("256", &on("v2"))["cores"]);
}

#[test]
fn names_of_tpus() {
    let devices = |name: &str| name.parse::<Tpu>().map(Tpu::devices);
    assert_eq!((devices("v3-8"), devices("v4-8")), (Ok(Some(8)), Ok(Some(4))));
    assert_eq!((devices("v5litepod-4"), devices("V6e")), (Ok(Some(4)), Ok(None)));
    assert!(devices("v7").is_err() && devices("v4-0").is_err());
}
