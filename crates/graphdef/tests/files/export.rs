//! What a node needs and its op does not say.

use crate::{graph, imported, inferring};
use atoll_graphdef::{ExportOptions, GraphFile, export};
use atoll_ir_core::{Module, parse_module};
use atoll_proto::{GraphDef, Message, NodeDef};

fn exported(module: &Module) -> GraphDef {
    export(module, &ExportOptions::default()).unwrap().graph(&[]).unwrap().clone()
}

fn parsed(text: &str) -> Module {
    parse_module(text.as_bytes(), "test", &atoll_dialect_executor::registry()).unwrap()
}

/// The node for `op`, which reads `%i` and `%x`, and may call `@f`.
fn node(op: &str) -> NodeDef {
    let module = parsed(&format!(
        "func.func @main(%i: tensor<i32>, %x: tensor<2xf32>) {{
           tf_executor.graph {{
             %y, %control = tf_executor.island wraps {op} -> tensor<2xf32>
             tf_executor.fetch
           }}
           return
         }}
         func.func private @f(%x: tensor<2xf32>) -> tensor<2xf32> {{
           %y = tf_executor.graph {{ tf_executor.fetch %x : tensor<2xf32> }}
           return %y : tensor<2xf32>
         }}"
    ));
    exported(&module).node.pop().unwrap()
}

fn attr(node: &NodeDef, key: &str) -> String {
    node.attr[key].decode().unwrap().to_compact_text().unwrap()
}

#[test]
fn the_types_of_a_case_replace_what_it_was_imported_with() {
    let case = node(
        r#""tf.Case"(%i, %x) {branches = [@f], is_stateless = true, Tin = [], output_shapes = []}
           : (tensor<i32>, tensor<2xf32>)"#,
    );
    assert_eq!(case.op, "StatelessCase");
    assert_eq!(attr(&case, "Tin"), "list { type: DT_FLOAT }");
    assert_eq!(attr(&case, "output_shapes"), "list { shape { dim { size: 2 } } }");
}

#[test]
fn an_optional_function_that_is_left_out_is_written_empty() {
    let host = node(
        r#""tf.XlaHostCompute"(%x) {ancestors = [], key = "k", shapes = []} : (tensor<2xf32>)"#,
    );
    assert_eq!(attr(&host, "shape_inference_graph"), "func { }");
}

#[test]
fn traced_shapes_are_left_out_once_an_argument_is_gone() {
    let body = "{ tf_executor.graph { tf_executor.fetch } return }";
    let module = parsed(&format!(
        "func.func @main() {body}
         func.func private @f() attributes {{tf._input_shapes = [#tf_type.shape<2>], tf._a}} {body}"
    ));
    assert_eq!(Vec::from_iter(exported(&module).library.function[0].attr.keys()), ["_a"]);
}

#[test]
fn nodes_stay_together_when_the_node_of_their_class_is_gone() {
    let nodes = graph(
        r#"a NoOp | _class=list { s: "loc:@gone" }
           b NoOp ^a | _class=list { s: "loc:@gone" s: "loc:@c" }
           c NoOp ^b | _class=list { s: "loc:@c" }"#,
    );
    let graph = exported(&imported(nodes, &inferring()).unwrap());
    assert_eq!(
        Vec::from_iter(graph.node.iter().map(|node| attr(node, "_class"))),
        [
            r#"list { s: "loc:@a" }"#,
            r#"list { s: "loc:@a" s: "loc:@c" }"#,
            r#"list { s: "loc:@c" }"#
        ]
    );
}

#[test]
fn a_custom_op_in_a_function_survives_a_trip_through_text() {
    let meta = r#"
        meta_info_def { stripped_op_list { op { name: "Cut" attr { name: "N" type: "int" default_value { i: 2 } }
          output_arg { name: "parts" type: DT_FLOAT number_attr: "N" } output_arg { name: "rest" type: DT_INT32 } } } }
        graph_def { node { name: "call" op: "f" } library { function {
          signature { name: "f" output_arg { name: "a" type: DT_INT32 } output_arg { name: "b" type: DT_FLOAT } }
          node_def { name: "cut" op: "Cut" }
          ret { key: "a" value: "cut:rest:0" } ret { key: "b" value: "cut:parts:1" } } } }"#;
    let graph = exported(&parsed(&imported(meta, &inferring()).unwrap().to_string()));
    let function = &graph.library.function[0];
    assert_eq!(Vec::from_iter(function.ret.values()), ["tf.Cut:rest:0", "tf.Cut:parts:1"]);
    assert!(!function.node_def[0].attr.contains_key("_output_names"));
}

#[test]
fn weights_are_written_from_the_bytes_that_were_read() {
    let content = "abcdefgh".repeat(5000);
    let tensor = format!(
        "dtype: DT_FLOAT tensor_shape {{ dim {{ size: 10000 }} }} tensor_content: '{content}'"
    );
    let text = graph(&format!("c Const | dtype=f32 | value=tensor {{ {tensor} }}"));
    let bytes = atoll_proto::Bytes::from(GraphDef::parse(text.as_bytes()).unwrap().encode());
    let file = GraphFile::read(bytes.clone(), "test").unwrap();
    let registry = atoll_dialect_executor::registry();
    let module = atoll_graphdef::import(&file, &inferring(), &registry).unwrap().module;
    let value = exported(&module).node[0].attr["value"].decode().unwrap().value;
    let Some(atoll_proto::attr_value::Value::Tensor(tensor)) = value else { panic!("{value:?}") };
    assert!(bytes.as_ptr_range().contains(&tensor.tensor_content.as_ptr()));
}
