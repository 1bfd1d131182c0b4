//! Each answer here is the one that XLA gives on a CPU; `tests/reference/verdict.py` compares many more.

use crate::{parse, text};
use atoll_inspect::explain::{Options, explain_with};

const JIT: &str = "attributes {tf._XlaMustCompile = true}";
const RANDOM: &str = r#"
    %none = "tf.Const"() {value = dense<> : tensor<0xi32>} : () -> tensor<0xi32>
    %zero = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
    %one = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
    %random = "tf.RandomUniformInt"(%none, %zero, %one) : (tensor<0xi32>, tensor<i32>, tensor<i32>) -> tensor<i32>"#;

/// The problems of a function of `%x` and `%n` whose `body` makes `%y`, as `severity kind op`.
fn judge(attributes: &str, options: &Options, body: &str) -> Vec<String> {
    let text = format!(
        "func.func @main(%x: tensor<4x4xf32>, %n: tensor<i32>) -> tensor<*xf32> {attributes} {{
           {body}
           return %y : tensor<*xf32>
         }}"
    );
    problems(&text, options)
}

fn problems(text: &str, options: &Options) -> Vec<String> {
    let report = explain_with(&mut parse("in.mlir", text), options).unwrap();
    report.problems().iter().map(|it| format!("{:?} {} {}", it.severity, it.kind, it.op)).collect()
}

fn jit(body: &str) -> Vec<String> {
    judge(JIT, &Options::default(), body)
}

fn as_tpu(body: &str) -> Vec<String> {
    judge("", &Options { as_tpu: true, ..Options::default() }, body)
}

fn sum_over(axis: &str) -> String {
    format!(r#"%y = "tf.Sum"(%x, {axis}) : (tensor<4x4xf32>, tensor<i32>) -> tensor<*xf32>"#)
}

#[test]
fn an_op_without_a_kernel_is_refused_where_xla_is_given_it() {
    let root = r#"%y = "tf.MatrixSquareRoot"(%x) : (tensor<4x4xf32>) -> tensor<*xf32>"#;
    assert_eq!(jit(root), ["Refusal no-kernel tf.MatrixSquareRoot"]);
    assert_eq!(as_tpu(root), ["Refusal no-kernel tf.MatrixSquareRoot"]);
    assert!(judge("", &Options::default(), root).is_empty());
}

#[test]
fn an_op_of_another_library_is_not_judged() {
    let custom = r#"%y = "tf.UnheardOf"(%x) : (tensor<4x4xf32>) -> tensor<*xf32>"#;
    assert_eq!(jit(custom), ["Unknown no-kernel tf.UnheardOf"]);
}

#[test]
fn a_kernel_takes_only_some_types() {
    let running_product = |ty| {
        jit(&format!(
            r#"%axis = "tf.Const"() {{value = dense<0> : tensor<i32>}} : () -> tensor<i32>
               %a = "tf.Cast"(%x) : (tensor<4x4xf32>) -> tensor<4x4x{ty}>
               %b = "tf.Cumprod"(%a, %axis) : (tensor<4x4x{ty}>, tensor<i32>) -> tensor<4x4x{ty}>
               %y = "tf.Cast"(%b) : (tensor<4x4x{ty}>) -> tensor<*xf32>"#
        ))
    };
    assert_eq!(running_product("i8"), ["Refusal element-type tf.Cumprod"]);
    assert!(running_product("bf16").is_empty());
}

#[test]
fn an_axis_must_be_known_while_compiling() {
    assert_eq!(jit(&format!("{RANDOM}\n{}", sum_over("%random"))), ["Refusal not-constant tf.Sum"]);
    assert!(jit(&format!("{RANDOM}\n{}", sum_over("%one"))).is_empty());
}

#[test]
fn only_a_tpu_is_not_shown_the_values_of_inputs() {
    assert_eq!(jit(&sum_over("%n")), ["Caution not-constant tf.Sum"]);
    assert_eq!(as_tpu(&sum_over("%n")), ["Refusal not-constant tf.Sum"]);
}

#[test]
fn each_element_of_a_vector_is_known_or_not_by_itself() {
    let pick = |place| {
        jit(&format!(
            r#"{RANDOM}
               %pair = "tf.Pack"(%random, %one) : (tensor<i32>, tensor<i32>) -> tensor<2xi32>
               %part:2 = "tf.Unpack"(%pair) : (tensor<2xi32>) -> (tensor<i32>, tensor<i32>)
               {}"#,
            sum_over(place)
        ))
    };
    assert_eq!(pick("%part#0"), ["Refusal not-constant tf.Sum"]);
    assert!(pick("%part#1").is_empty());
}

#[test]
fn a_loop_must_keep_its_shapes() {
    let repeat = |step| {
        jit(&format!(
            r#"%zero = "tf.Const"() {{value = dense<0> : tensor<i32>}} : () -> tensor<i32>
               %end:2 = "tf.WhileRegion"(%zero, %x) ({{
               ^bb0(%i: tensor<i32>, %a: tensor<?x4xf32>):
                 %more = "tf.Less"(%i, %n) : (tensor<i32>, tensor<i32>) -> tensor<i1>
                 "tf.Yield"(%more) : (tensor<i1>) -> ()
               }}, {{
               ^bb0(%i: tensor<i32>, %a: tensor<?x4xf32>):
                 %next = "tf.AddV2"(%i, %n) : (tensor<i32>, tensor<i32>) -> tensor<i32>
                 %b = {step} -> tensor<?x4xf32>
                 "tf.Yield"(%next, %b) : (tensor<i32>, tensor<?x4xf32>) -> ()
               }}) {{is_stateless = true, shape_invariant}} : (tensor<i32>, tensor<4x4xf32>) -> (tensor<i32>, tensor<?x4xf32>)
               %y = "tf.Abs"(%end#1) : (tensor<?x4xf32>) -> tensor<*xf32>"#
        ))
    };
    let grow = r#""tf.ConcatV2"(%a, %a, %zero) : (tensor<?x4xf32>, tensor<?x4xf32>, tensor<i32>)"#;
    assert_eq!(repeat(grow), ["Refusal loop-shape tf.WhileRegion"]);
    assert!(repeat(r#""tf.Sin"(%a) : (tensor<?x4xf32>)"#).is_empty());
}

#[test]
fn a_list_needs_a_bound() {
    let push = |bound| {
        let list = "tensor<!tf_type.variant<tensor<4x4xf32>>>";
        jit(&format!(
            r#"%shape = "tf.Const"() {{value = dense<4> : tensor<2xi32>}} : () -> tensor<2xi32>
               %bound = "tf.Const"() {{value = dense<{bound}> : tensor<i32>}} : () -> tensor<i32>
               %empty = "tf.EmptyTensorList"(%shape, %bound) : (tensor<2xi32>, tensor<i32>) -> {list}
               %full = "tf.TensorListPushBack"(%empty, %x) : ({list}, tensor<4x4xf32>) -> {list}
               %y = "tf.TensorListStack"(%full, %shape) : ({list}, tensor<2xi32>) -> tensor<*xf32>"#
        ))
    };
    assert_eq!(push(-1), ["Refusal unbounded-list tf.EmptyTensorList"]);
    assert!(push(3).is_empty());
}

#[test]
fn what_the_bridge_moves_to_the_host_is_no_problem() {
    assert!(problems(&text("host.mlir"), &Options::default()).is_empty());
}
