//! Folds ops, moves a constant scale into the convolution before it, and lowers the rank of a
//! broadcast that is reshaped.
//!
//! ```text
//! %c = "tf.Conv2D"(%x, %filter)        %c = "tf.Conv2D"(%x, %filter * %k)
//! %b = "tf.BiasAdd"(%c, %bias)    =>   %y = "tf.AddV2"(%c, %bias * %k)
//! %y = "tf.Mul"(%b, %k)
//! ```

use crate::prelude::*;
use atoll_dialect_tf::ops::Const;
use atoll_dialect_tf::signature::attr_or_default;
use atoll_ir_core::ops::arith::Constant;
use atoll_ir_core::rewrite::Greedy;

/// `--tf-optimize`.
pub static OPTIMIZE: Pass = Pass::per_function(
    "tf-optimize",
    "Moves constant scales into convolutions, and lowers the rank of broadcasts that are reshaped.",
    |ir, cx| {
        Greedy::new(cx.registry()).run(ir, &mut |ir, op| match Tf::of(ir, op) {
            Some(Tf::Mul) => scale_earlier(ir, op).is_some(),
            Some(Tf::BroadcastTo) => reshape_first(ir, op).is_some(),
            _ => false,
        });
        Ok(())
    },
);

const CONV_KEYS: [&str; 6] =
    ["strides", "use_cudnn_on_gpu", "padding", "explicit_paddings", "data_format", "dilations"];

fn scale_earlier(ir: &mut Body, mul: Op) -> Option<()> {
    let [scaled, scale] = ir.operands(mul).try_into().ok()?;
    let source = ir.only_use(scaled).and(ir.defining_op(scaled))?;
    let kind = Tf::of(ir, source)?;
    let [input, weights] = ir.operands(source).try_into().ok()?;
    let (scale_shape, weights_shape) = (f32_constant(ir, scale)?, f32_constant(ir, weights)?);
    let is_nhwc = || attr_or_default(ir, source, "data_format") == Some("NHWC".into());
    let follows_conv = ir.defined_by_kind(input, Tf::Conv2D).is_some();
    let is_per_channel = scale_shape.iter().rev().skip(1).all(|&size| size == 1);
    let product_shape = types::broadcast_dims(weights_shape, scale_shape)?;
    let applies = match kind {
        Tf::Conv2D => is_nhwc() && is_per_channel && *product_shape == *weights_shape,
        Tf::BiasAdd => is_nhwc() && follows_conv,
        _ => kind == Tf::AddV2 && follows_conv,
    };
    if !applies {
        return None;
    }
    let (ty, product_type) = (ir.ty(ir.result(mul, 0)), Type::tensor(&product_shape, Type::F32));
    let result = if kind == Tf::Conv2D {
        let own = |key| Some((key, attr_or_default(ir, source, key)?));
        let attrs = CONV_KEYS.into_iter().filter_map(own).collect();
        let mut b = ir.before(mul);
        let filter = b.value(Tf::Mul, &[weights, scale], product_type, Dict::EMPTY);
        b.value(Tf::Conv2D, &[input, filter], ty, attrs)
    } else {
        let scaled_type = types::broadcast(ir.ty(input), ir.ty(scale))?;
        let mut b = ir.before(mul);
        let input = b.value(Tf::Mul, &[input, scale], scaled_type, Dict::EMPTY);
        let bias = b.value(Tf::Mul, &[weights, scale], product_type, Dict::EMPTY);
        b.value(Tf::AddV2, &[input, bias], ty, Dict::EMPTY)
    };
    ir.replace_op(mul, &[result]);
    Some(())
}

/// The shape of `value`, if it is an `arith.constant` of `f32`s.
fn f32_constant(ir: &Body, value: Value) -> Option<&'static [i64]> {
    ir.defined_by::<Constant>(value)?;
    ir.ty(value).static_shape().filter(|_| ir.ty(value).element() == Type::F32)
}

/// A reshape that only adds or removes dimensions of size 1 can come before the broadcast.
fn reshape_first(ir: &mut Body, broadcast: Op) -> Option<()> {
    let (input, wide) = (ir.operand(broadcast, 0), ir.result(broadcast, 0));
    let reshape = ir.only_use(wide).filter(|at| at.index == 0 && ir.is(at.op, Tf::Reshape))?.op;
    let ty = ir.ty(ir.result(reshape, 0));
    let (from, to) = (ir.ty(input).static_shape()?, ty.static_shape()?);
    let sizes = ir.ty(wide).static_shape()?.iter().rev();
    let originals = from.iter().rev().copied().chain(std::iter::repeat(1));
    // From the last dimension: each size other than 1, with the size that it was broadcast from.
    let mut pairs = sizes.zip(originals).filter(|&(&size, _)| size != 1);
    let narrow_size = |size: &i64| match size {
        1 => Some(1),
        _ => pairs.next().filter(|&(wide, _)| wide == size).map(|(_, original)| original),
    };
    let mut narrow: Vec<i64> = to.iter().rev().map(narrow_size).collect::<Option<_>>()?;
    narrow.reverse();
    if pairs.next().is_some() {
        return None;
    }
    let mut b = ir.before(reshape);
    let shape = Const::build(&mut b, Dense::vector(Type::I64, &narrow));
    let input = b.value(Tf::Reshape, &[input, shape], ty.with_shape(&narrow), Dict::EMPTY);
    let shape = Const::build(&mut b, Dense::vector(Type::I64, to));
    let result = b.value(Tf::BroadcastTo, &[input, shape], ty, Dict::EMPTY);
    ir.replace_op(reshape, &[result]);
    Some(())
}
