//! Which line is the user's.

use crate::parse;
use atoll_inspect::explain::{explain, follow};
use atoll_ir_core::Module;

/// From the innermost.
const STACK: [&str; 5] = [
    r#""eig"("/env/site-packages/tensorflow/python/ops/gen_linalg_ops.py":90:0)"#,
    r#""call"("/env/site-packages/keras/layer.py":70:0)"#,
    r#""step"("/home/me/train.py":13:0)"#,
    r#""get_concrete_function"("/env/site-packages/tensorflow/python/eager/function.py":50:0)"#,
    r#""<module>"("/home/me/train.py":40:0)"#,
];

fn made_at(frames: impl DoubleEndedIterator<Item = &'static str>) -> Module {
    let nest = |caller, callee| format!("callsite({callee} at {caller})");
    let stack = frames.rev().map(str::to_owned).reduce(nest).unwrap();
    let text = format!(
        r#"func.func @main(%x: tensor<4x4xf32>) -> tensor<4x4xf32> attributes {{tf._XlaMustCompile = true}} {{
             %y = "tf.MatrixSquareRoot"(%x) : (tensor<4x4xf32>) -> tensor<4x4xf32> loc(fused["root", {stack}])
             return %y : tensor<4x4xf32>
           }}"#
    );
    parse("in.mlir", &text)
}

#[test]
fn the_innermost_frame_of_the_user_is_blamed_in_either_order() {
    for mut module in [made_at(STACK.into_iter()), made_at(STACK.into_iter().rev())] {
        let report = explain(&mut module).unwrap().to_string();
        assert!(report.contains(r#"tf.MatrixSquareRoot "root" at train.py:13"#), "{report}");
    }
}

#[test]
fn a_line_finds_the_ops_that_it_makes_or_calls_for() {
    let find = |line| follow(&mut made_at(STACK.into_iter()), line).map(|it| it.to_string());
    for line in ["train.py:13", "train.py:40"] {
        assert!(find(line).unwrap().starts_with("tf.MatrixSquareRoot"));
    }
    assert!(find("train.py:14").is_err());
}
