//! Folds ops, moves a constant scale into the convolution before it, and lowers the rank of a
//! broadcast that is reshaped.
//!
//! ```text
//! %c = "tf.Conv2D"(%x, %filter)        %c = "tf.Conv2D"(%x, %filter * %k)
//! %b = "tf.BiasAdd"(%c, %bias)    =>   %y = "tf.AddV2"(%c, %bias * %k)
//! %y = "tf.Mul"(%b, %k)
//! ```

use crate::prelude::*;
use atoll_dialect_tf::ops::{
    AddV2, BiasAdd, BroadcastTo, Cast, Const, Conv2D, FFT, Mul, RFFT, Reshape,
};
use atoll_ir_core::ops::arith::Constant;
use atoll_ir_core::rewrite::Greedy;

/// `--tf-optimize`.
pub static OPTIMIZE: Pass = Pass::per_function(
    "tf-optimize",
    "Moves constant scales into convolutions, and lowers the rank of broadcasts that are reshaped.",
    |ir, cx| {
        Greedy::new(cx.registry()).run(ir, &mut |ir, op| match Tf::of(ir, op) {
            Some(Tf::Mul) => scale_earlier(ir, View::assume(op)).is_some(),
            Some(Tf::BroadcastTo) => reshape_first(ir, View::assume(op)).is_some(),
            Some(Tf::FFT) if cx.flag(&REAL_FFT) => to_real_fft(ir, View::assume(op)).is_some(),
            _ => false,
        });
        Ok(())
    },
)
.with_options(&[REAL_FFT]);

const REAL_FFT: PassOption = PassOption::flag(
    "real-fft",
    true,
    "As TensorFlow does, makes an `RFFT` of an `FFT` of floats, which loses half of the result.",
);

fn scale_earlier(ir: &mut Body, mul: Mul) -> Option<()> {
    let scaled = mul.x(ir);
    let source = ir.only_use(scaled).and(ir.defining_op(scaled))?;
    if let Some(conv) = ir.cast::<Conv2D>(source) {
        return scale_filter(ir, mul, conv);
    }
    if let Some(add) = ir.cast::<AddV2>(source) {
        return scale_terms(ir, mul, add.x(ir), add.y(ir));
    }
    let add = ir.cast::<BiasAdd>(source).filter(|add| add.data_format(ir) == "NHWC")?;
    scale_terms(ir, mul, add.value(ir), add.bias(ir))
}

/// `conv(x, filter) * k` is `conv(x, filter * k)`, if `k` has one number for each channel.
fn scale_filter(ir: &mut Body, mul: Mul, conv: Conv2D) -> Option<()> {
    let (input, filter, scale) = (conv.input(ir), conv.filter(ir), mul.y(ir));
    let (scale_shape, filter_shape) = (f32_constant(ir, scale)?, f32_constant(ir, filter)?);
    let is_per_channel = scale_shape.iter().rev().skip(1).all(|&size| size == 1);
    let keeps_shape = *types::broadcast_dims(filter_shape, scale_shape)? == *filter_shape;
    if conv.data_format(ir) != "NHWC" || !is_per_channel || !keeps_shape {
        return None;
    }
    let (ty, strides, padding) = (ir.ty(mul.z(ir)), conv.strides(ir), conv.padding(ir).to_owned());
    let (dilations, paddings) = (conv.dilations(ir), conv.explicit_paddings(ir));
    let uses_cudnn = conv.use_cudnn_on_gpu(ir);
    let b = &mut ir.before(mul);
    let filter = Mul::build(b, filter, scale).z(b);
    let new = Conv2D::build(b, input, filter, ty, &strides, &padding)
        .set_data_format(b, "NHWC")
        .set_dilations(b, &dilations)
        .set_explicit_paddings(b, &paddings)
        .set_use_cudnn_on_gpu(b, uses_cudnn);
    ir.replace_with_op(mul, new);
    Some(())
}

/// `(conv + bias) * k` is `conv * k + bias * k`, after which the convolution can take `k`.
fn scale_terms(ir: &mut Body, mul: Mul, conv: Value, bias: Value) -> Option<()> {
    let (scale, ty) = (mul.y(ir), ir.ty(mul.z(ir)));
    ir.defined_by::<Conv2D>(conv)?;
    types::broadcast_dims(f32_constant(ir, bias)?, f32_constant(ir, scale)?)?;
    types::broadcast(ir.ty(conv), ir.ty(scale))?;
    let b = &mut ir.before(mul);
    let conv = Mul::build(b, conv, scale).z(b);
    let bias = Mul::build(b, bias, scale).z(b);
    let sum = AddV2::build(b, conv, bias).z(b);
    ir.set_type(sum, ty);
    ir.replace_op(mul, &[sum]);
    Some(())
}

/// The shape of `value`, if it is an `arith.constant` of `f32`s.
fn f32_constant(ir: &Body, value: Value) -> Option<&'static [i64]> {
    ir.defined_by::<Constant>(value)?;
    let ty = ir.ty(value);
    if ty.element() == Type::F32 { ty.static_shape() } else { None }
}

/// A reshape that only adds or removes dimensions of size 1 can come before the broadcast.
fn reshape_first(ir: &mut Body, broadcast: BroadcastTo) -> Option<()> {
    let (input, wide) = (broadcast.input(ir), broadcast.output(ir));
    let reshape = ir.cast::<Reshape>(ir.only_use(wide)?.op).filter(|it| it.tensor(ir) == wide)?;
    let ty = ir.ty(reshape.output(ir));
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
    let input = Reshape::build(&mut b, input, shape, ty.with_shape(&narrow)).output(&b);
    let shape = Const::build(&mut b, Dense::vector(Type::I64, to));
    let result = BroadcastTo::build(&mut b, input, shape, ty).output(&b);
    ir.replace_op(reshape, &[result]);
    Some(())
}

/// TensorFlow takes the transform of real numbers for an `RFFT`, which lacks the mirrored half.
fn to_real_fft(ir: &mut Body, fft: FFT) -> Option<()> {
    let input = ir.defined_by::<Cast>(fft.input(ir)).filter(|cast| !cast.truncate(ir))?.x(ir);
    let length = *ir
        .ty(input)
        .shape()?
        .last()
        .filter(|&&size| size != DYNAMIC && i32::try_from(size).is_ok())?;
    if ![Type::F32, Type::F64].contains(&ir.ty(input).element()) {
        return None;
    }
    let kept = length / 2 + 1;
    if kept != length {
        let problem = format!(
            "becomes an `RFFT`, as in TensorFlow, which computes only {kept} of its {length} elements"
        );
        ir.warn(ir.error(fft, problem).help("`--tf-optimize=real-fft=false` keeps them all"));
    }
    let ty = ir.ty(fft.output(ir));
    let b = &mut ir.before(fft);
    let length = Constant::build(b, Dense::vector(Type::I32, &[length]).into());
    let real = RFFT::build(b, input, length, ty);
    ir.replace_with_op(fft, real);
    Some(())
}
