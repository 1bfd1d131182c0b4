//! Views find each named part of an op, wherever its lists put it.

use atoll_dialect_tf::ops::{ConcatV2, Conv2D, Less, Split, XlaLaunch, XlaVariadicReduce};
use atoll_ir_core::{Attr, Body, Loc, Type, Value};

fn function(count: usize) -> (Body, Vec<Value>, Type) {
    let ty = Type::tensor(&[2], Type::F32);
    let ir = Body::function("f", &vec![ty; count], &[], Loc::Unknown);
    let args = ir.func_args().to_vec();
    (ir, args, ty)
}

#[test]
fn single_operands_before_and_after_a_list() {
    let (mut ir, x, ty) = function(4);
    let b = &mut ir.at_end(ir.body(ir.root()));
    let concat = ConcatV2::build(b, &x[..3], x[3], ty);
    assert_eq!((concat.values(b), concat.axis(b)), (&x[..3], x[3]));
    concat.set_axis(b, x[0]);
    assert_eq!(b.operands(concat), [x[0], x[1], x[2], x[0]]);

    let split = Split::build(b, x[0], x[1], &[ty; 3]);
    assert_eq!((split.split_dim(b), split.value(b), split.output(b).len()), (x[0], x[1], 3));
}

#[test]
fn several_lists_have_recorded_or_equal_lengths() {
    let (mut ir, x, ty) = function(4);
    let b = &mut ir.at_end(ir.body(ir.root()));
    let launch = XlaLaunch::build(b, &[], &x[..3], &x[3..], &[], Attr::symbol("g"));
    assert_eq!(
        b.attrs(launch).to_string(),
        "{function = @g, operandSegmentSizes = array<i32: 0, 3, 1>}"
    );
    assert_eq!([launch.constants(b), launch.args(b), launch.resources(b)], [&[], &x[..3], &x[3..]]);

    let reduce = XlaVariadicReduce::build(b, &x[..2], &x[2..], &[ty; 2], &[0], Attr::symbol("g"));
    assert_eq!([reduce.input(b), reduce.init_value(b)], [&x[..2], &x[2..]]);
}

#[test]
fn an_absent_attribute_reads_as_its_default() {
    let (mut ir, x, ty) = function(2);
    let b = &mut ir.at_end(ir.body(ir.root()));
    let conv = Conv2D::build(b, x[0], x[1], ty, &[1, 2, 2, 1], "SAME");
    assert_eq!(b.attrs(conv).to_string(), r#"{padding = "SAME", strides = [1, 2, 2, 1]}"#);
    assert_eq!((conv.data_format(b), conv.dilations(b)), ("NHWC", vec![1; 4]));
    assert_eq!(conv.set_data_format(b, "NCHW").data_format(b), "NCHW");
}

#[test]
fn a_comparison_gives_booleans() {
    let (mut ir, x, _) = function(2);
    let b = &mut ir.at_end(ir.body(ir.root()));
    let less = Less::build(b, x[0], x[1]).z(b);
    assert_eq!(b.ty(less), Type::tensor(&[2], Type::I1));
}
