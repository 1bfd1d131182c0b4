//! Old and unusual graphs. The types are those that TensorFlow's importer gives.

use crate::{graph, imported, inferring};
use atoll_graphdef::{Feed, ImportOptions};

const PLACEHOLDERS: &str = "
    x Placeholder | dtype=f32 | shape=shape {}
    x2 PlaceholderV2 | dtype=f32 | shape=shape {}";

/// A graph that was traced for one row, with a function and a loop that say so.
const TRACED: &str = r#"
    x Placeholder | dtype=f32 | shape=shape { dim { size: 1 } } | device=/gpu:0
    y StatelessWhile x | T=list { type: DT_FLOAT } | cond=func { name: "f" } | body=func { name: "f" } | output_shapes=list { shape { dim { size: 1 } } }
    z Neg y | T=f32 | _output_shapes=list { shape { dim { size: 1 } } }"#;
const TRACED_FUNCTION: &str = r#"library { function {
    signature { name: "f" input_arg { name: "a" type: DT_FLOAT } output_arg { name: "b" type: DT_FLOAT } }
    attr { key: "_input_shapes" value { list { shape { dim { size: 1 } } } } }
    ret { key: "b" value: "a" } } }"#;

fn text(graph: String, options: &ImportOptions) -> String {
    imported(graph, options).unwrap().to_string()
}

fn error(graph: String) -> String {
    imported(graph, &inferring()).err().unwrap().message().to_owned()
}

fn feeding(shapes: &str) -> ImportOptions {
    let mut options = inferring();
    options.feeds = Feed::parse_list("x", "", shapes).unwrap();
    options
}

#[test]
fn an_empty_shape_is_unknown_on_an_old_placeholder() {
    for (versions, x) in [
        ("", "tensor<*xf32>"),
        ("versions { producer: 21 }", "tensor<*xf32>"),
        ("versions { producer: 22 }", "tensor<f32>"),
    ] {
        let module = text(graph(PLACEHOLDERS) + versions, &inferring());
        assert!(module.contains(&format!("@main(%arg0: {x}, %arg1: tensor<f32>)")), "{module}");
    }
}

#[test]
fn an_empty_shape_is_unknown_on_the_oldest_variable() {
    let variable = |op| graph(&format!("v {op} | dtype=f32 | shape=shape {{}}"));
    let module = |op| text(variable(op) + "versions { producer: 2000 }", &inferring());
    assert!(module("Variable").contains("-> tensor<*x!tf_type.f32ref>"));
    assert!(module("VariableV2").contains("-> tensor<!tf_type.f32ref>"));
}

#[test]
fn a_graph_for_other_readers_is_refused() {
    let refusal = |versions| error(graph("n NoOp") + &format!("versions {{ {versions} }}"));
    assert!(refusal("min_consumer: 9000").contains("version 9000 or later"));
    assert!(refusal("bad_consumers: 2474").contains("bad_consumers"));
    assert!(refusal("producer: -1").contains("`producer` -1"));
}

#[test]
fn traced_shapes_hold_only_for_feeds_that_have_them() {
    let module = |shapes| text(graph(TRACED) + TRACED_FUNCTION, &feeding(shapes));
    insta::assert_snapshot!(module("1"));
    assert_eq!(module(""), module("1"));
    for shapes in ["8", "?", "*"] {
        let module = module(shapes);
        assert!(!module.contains("<1xf32>") && !module.contains("_input_shapes"), "{module}");
        assert!(module.contains("shape_invariant"), "{module}");
    }
}

#[test]
fn handles_and_references_pass_through_control_flow() {
    let nodes = r#"
        p Placeholder | dtype=type: DT_BOOL
        size Placeholder | dtype=type: DT_INT32
        handle _Arg | T=type: DT_RESOURCE | index=i: 0 | _handle_dtypes=list { type: DT_FLOAT } | _handle_shapes=list { shape { dim { size: 6 } } }
        list TensorListReserve size size | element_dtype=f32 | shape_type=type: DT_INT32
        variable VariableV2 | dtype=f32 | shape=shape {}
        enter_handle Enter handle | T=type: DT_RESOURCE | frame_name=s: "loop"
        switch_list Switch list p | T=type: DT_VARIANT
        enter Enter variable | T=f32 | frame_name=s: "loop"
        merge Merge enter next | T=f32 | N=i: 2
        zero Const ^merge | dtype=f32 | value=tensor { dtype: DT_FLOAT }
        next NextIteration zero | T=f32"#;
    insta::assert_snapshot!(text(graph(nodes), &ImportOptions::default()));
}

#[test]
fn an_input_in_a_function_may_name_a_whole_list() {
    let body = graph(
        "both IdentityN a a | T=list { type: DT_FLOAT type: DT_FLOAT }
         sum AddN both:output | T=f32 | N=i: 2",
    );
    let function = format!(
        r#"signature {{ name: "f" input_arg {{ name: "a" type: DT_FLOAT }} output_arg {{ name: "b" type: DT_FLOAT }} }}
           ret {{ key: "b" value: "sum:sum" }} {}"#,
        body.replace("node {", "node_def {")
    );
    let module = text(function, &inferring());
    assert!(module.contains(r#""tf.AddN"(%outputs#0, %outputs#1)"#), "{module}");
}

#[test]
fn a_resource_argument_has_its_traced_shape_or_what_it_holds() {
    let function = r#"
        signature { name: "f" input_arg { name: "v" type: DT_RESOURCE } }
        arg_attr { key: 0 value {
          attr { key: "_handle_dtypes" value { list { type: DT_FLOAT } } }
          attr { key: "_handle_shapes" value { list { shape {} } } } } }"#;
    let traced = r#"attr { key: "_input_shapes" value { list { shape {} } } }"#;
    let module = |more: &str| text(format!("{function} {more}"), &inferring());
    assert!(module("").contains("%arg0: tensor<*x!tf_type.resource<tensor<f32>>>"));
    assert!(module(traced).contains("%arg0: tensor<!tf_type.resource>"));
}

#[test]
fn two_functions_cannot_share_a_name() {
    let call = graph("call f");
    let function = |body| format!(r#"function {{ signature {{ name: "f" }} {body} }}"#);
    let (empty, other) = (function(""), function(r#"node_def { name: "n" op: "NoOp" }"#));
    assert!(text(format!("{call} library {{ {empty} {empty} }}"), &inferring()).contains("@f()"));
    assert!(error(format!("{call} library {{ {empty} {other} }}")).contains("two different"));
}

#[test]
fn pruning_for_nothing_keeps_everything() {
    let mut options = ImportOptions::default();
    options.prune = true;
    assert!(text(graph("n NoOp"), &options).contains("tf.NoOp"));
}

fn constant(name: &str, dtype: &str, size: u64, values: &str) -> String {
    let tensor = format!("dtype: {dtype} tensor_shape {{ dim {{ size: {size} }} }} {values}");
    graph(&format!("{name} Const | dtype=type: {dtype} | value=tensor {{ {tensor} }}"))
}

#[test]
fn every_data_type_is_read() {
    for number in 1..=33 {
        let module = text(constant("c", &number.to_string(), 2, ""), &inferring());
        assert!(module.contains("-> tensor<2x"), "{module}");
    }
}

#[test]
fn quantized_constants_have_one_spelling() {
    let module = |values| text(constant("c", "DT_QUINT8", 3, values), &inferring());
    assert_eq!(module("int_val: 1 int_val: 200"), module(r#"tensor_content: "\1\310\310""#));
    assert_ne!(module("int_val: 1 int_val: 200"), module("int_val: 1"));
}

#[test]
fn padding_is_limited_for_all_constants_together() {
    let padded = |index| {
        let values = format!("float_val: {index} float_val: 0.5");
        constant(&format!("c{index}"), "DT_FLOAT", 200_000_000, &values)
    };
    assert!(error(padded(1) + &padded(2)).contains("for all of them"));
}

#[test]
fn splats_are_not_padded() {
    for (dtype, value) in [("DT_FLOAT", "float_val: 2"), ("DT_QINT8", "int_val: 2")] {
        assert!(text(constant("c", dtype, 1 << 40, value), &inferring()).len() < 2000);
    }
}
