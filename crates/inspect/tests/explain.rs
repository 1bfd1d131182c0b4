use crate::{load, parse, text};
use atoll_inspect::explain::{explain, follow};
use insta::assert_snapshot;

fn trail(name: &str, query: &str) -> String {
    follow(&mut load(name), query).unwrap().to_string()
}

#[test]
fn reports() {
    for name in ["outside", "spmd", "host"] {
        let report = explain(&mut load(&format!("{name}.mlir"))).unwrap().to_string();
        assert!(report.lines().count() <= 50, "{name} takes more than a screen");
        assert_snapshot!(format!("report_{name}"), report);
    }
}

#[test]
fn report_as_json() {
    assert_snapshot!(explain(&mut load("host.mlir")).unwrap().to_json());
}

#[test]
fn the_long_form_has_every_row() {
    let report = explain(&mut load("mlp.mlir")).unwrap();
    assert!(report.to_string().contains(" more\n") && !report.to_string().contains("replica 7"));
    assert!(
        !format!("{report:#}").contains(" more\n") && format!("{report:#}").contains("replica 7")
    );
}

#[test]
fn copies_of_a_cluster_each_get_their_own_host_ops() {
    let call = r#""tf.StatefulPartitionedCall"(%x, %w, %o) {config = "", config_proto = "", executor_type = "", f = @step}
        : (tensor<4xf32>, tensor<2x!tf_type.string>, tensor<?xi32>) -> (tensor<*xf32>, tensor<*xi64>, tensor<*xf32>)"#;
    let main = format!(
        "func.func @main(%x: tensor<4xf32>, %w: tensor<2x!tf_type.string>, %o: tensor<?xi32>) -> (tensor<*xf32>, tensor<*xf32>) {{
           %a:3 = {call}
           %b:3 = {call}
           return %a#0, %b#0 : tensor<*xf32>, tensor<*xf32>
         }}
         func.func private @step"
    );
    let mut module = parse("twice.mlir", &text("host.mlir").replace("func.func @main", &main));
    let report = explain(&mut module).unwrap().to_string();
    assert_eq!(report.matches("Host ops: 3 ops").count(), 2, "{report}");
}

#[test]
fn unsupported_ops_are_reported_together() {
    let strict =
        text("host.mlir").replace("allow_soft_placement = true", "allow_soft_placement = false");
    assert_snapshot!(explain(&mut parse("strict.mlir", &strict)).err().unwrap());
}

#[test]
fn trails() {
    let queries = [
        ("outside.mlir", "outside.mlir:104"),
        ("linear.mlir", "ResourceApplyGradientDescent"),
        ("host.mlir", "second/sin"),
        ("host.mlir", "10"),
        ("host.mlir", "tf.Size"),
        ("host.mlir", "tf.UnheardOf"),
    ];
    assert_snapshot!(queries.map(|(name, query)| trail(name, query)).join("\n"));
}

#[test]
fn trail_as_json() {
    assert_snapshot!(follow(&mut load("host.mlir"), "second/sin").unwrap().to_json());
}

#[test]
fn a_name_that_no_op_has_gets_suggestions() {
    let error = follow(&mut load("host.mlir"), "/sin").err().unwrap().to_string();
    assert!(error.ends_with("first/sin, second/sin"), "{error}");
}

#[test]
fn the_reserved_space_of_a_normalization_is_no_dynamic_shape() {
    let (x, c) = ("tensor<2x2x2x3xf32>", "tensor<3xf32>");
    let text = format!(
        r#"func.func @main(%x: {x}, %c: {c}) -> {x} attributes {{tf._XlaMustCompile = true}} {{
             %y:6 = "tf.FusedBatchNormV3"(%x, %c, %c, %c, %c) : ({x}, {c}, {c}, {c}, {c}) -> ({x}, {c}, {c}, {c}, {c}, tensor<*xf32>)
             %d:5 = "tf.FusedBatchNormGradV3"(%y#0, %x, %c, %y#3, %y#4, %y#5)
               : ({x}, {x}, {c}, {c}, {c}, tensor<*xf32>) -> ({x}, {c}, {c}, tensor<*xf32>, tensor<*xf32>)
             return %d#0 : {x}
           }}"#
    );
    let report = explain(&mut parse("norm.mlir", &text)).unwrap().to_string();
    assert!(report.contains("Dynamic shapes: none") && !report.contains("unknown"), "{report}");
}
