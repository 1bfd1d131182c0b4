//! Of ops that are alike, the verifier checks one. These differ from a valid op in one way each.

use atoll_ir_core::parse_module;

/// The line of the first fault in a function with `lines`, which start at line 2.
fn faulty_line(lines: &str) -> Option<u32> {
    let text = format!(
        "func.func @f(%x: tensor<2x3xf32>, %y: tensor<4x3xf32>, %order: tensor<2xi32>) {{
        {lines}
        return }}"
    );
    let module = parse_module(text.as_bytes(), "in", &atoll_dialect_tf::registry()).unwrap();
    module.verify().err().map(|error| error.loc().position().unwrap().1)
}

fn transpose(result: &str, order: &str) -> String {
    format!(
        r#"{result} = "tf.Transpose"(%x, {order}) : (tensor<2x3xf32>, tensor<2xi32>) -> tensor<3x2xf32>"#
    )
}

#[test]
fn another_constant_makes_another_op() {
    let constants = r#"%swap = "tf.Const"() {value = dense<[1, 0]> : tensor<2xi32>} : () -> tensor<2xi32>
        %keep = "tf.Const"() {value = dense<[0, 1]> : tensor<2xi32>} : () -> tensor<2xi32>"#;
    for (first, second, fault) in
        [("%swap", "%order", None), ("%swap", "%keep", Some(5)), ("%order", "%keep", Some(5))]
    {
        let lines = [constants, &transpose("%0", first), &transpose("%1", second)].join("\n");
        assert_eq!(faulty_line(&lines), fault, "{first} and {second}");
    }
}

#[test]
fn another_type_of_any_operand_makes_another_op() {
    let lines = r#"%0 = "tf.Mul"(%x, %x) : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
        %1 = "tf.Mul"(%y, %x) : (tensor<4x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>"#;
    assert_eq!(faulty_line(lines), Some(3));
}

#[test]
fn each_yield_is_held_to_its_own_parent() {
    let lines = r#"%p = "tf.Const"() {value = dense<true> : tensor<i1>} : () -> tensor<i1>
        "tf.IfRegion"(%p) ({ "tf.Yield"() : () -> () }, { "tf.Yield"() : () -> () }) {is_stateless = true} : (tensor<i1>) -> ()
        "tf.Unknown"() ({ "tf.Yield"() : () -> () }) : () -> ()"#;
    assert_eq!(faulty_line(lines), Some(4));
}
