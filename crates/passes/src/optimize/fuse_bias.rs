//! Fuses a convolution or a product with its bias, and with the activation after that.
//!
//! ```text
//! "tf.Relu"("tf.BiasAdd"("tf.MatMul"(%x, %w), %b))   =>   "tf._FusedMatMul"(%x, %w, %b) {["BiasAdd", "Relu"]}
//! ```

use crate::prelude::*;
use crate::rewrite::rewrite_greedily;
use atoll_dialect_device::DeviceName;
use atoll_dialect_tf::ops::{BiasAdd, Conv2D, FusedConv2D, FusedMatMul, MatMul, WithAttrs};
use atoll_ir_core::Key;

/// `--tf-fused-kernel-matcher`.
pub static FUSE_BIAS: Pass = Pass::per_function(
    "tf-fused-kernel-matcher",
    "Fuses each `Conv2D` and `MatMul` with its `BiasAdd` and activation, where a kernel for that exists.",
    |ir, cx| rewrite_greedily(ir, cx, fuse),
);

/// On a fused convolution, the types of the operands after the filter.
const ARG_TYPES: Key = "TArgs";

fn fuse(ir: &mut Body, op: Op) -> Option<()> {
    if !matches!(Tf::of(ir, op)?, Tf::Conv2D | Tf::MatMul) || ir.parent_op(op) != Some(ir.root()) {
        return None;
    }
    let (x, w, product) = (ir.operand(op, 0), ir.operand(op, 1), ir.result(op, 0));
    let add =
        ir.cast::<BiasAdd>(ir.only_use(product)?.op).filter(|add| add.value(ir) == product)?;
    let activation = ir.only_use(add.output(ir)).and_then(|only| match Tf::of(ir, only.op)? {
        kind @ (Tf::Relu | Tf::Relu6 | Tf::Elu) => Some((only.op, kind)),
        _ => None,
    });
    if !has_kernel(ir, op, add, activation.map(|(_, kind)| kind)) {
        return None;
    }

    let last = activation.map_or(add.op(), |(last, _)| last);
    let (bias, ty) = (add.bias(ir), ir.ty(ir.result(last, 0)));
    let kinds = [Tf::BiasAdd].into_iter().chain(activation.map(|(_, kind)| kind));
    let names = Attr::array(kinds.map(|kind| kind.name().trim_start_matches("tf.")));
    let attrs = ir.attrs(op).merged(&dict! {
        FusedMatMul::FUSED_OPS => names,
        FusedMatMul::EPSILON => Attr::float(0.0, Type::F32),
    });
    let loc = Loc::fused([op, add.op(), last].map(|part| ir.loc(part).clone()));
    let b = &mut ir.before(add).located(loc);
    let fused = match b.cast::<Conv2D>(op) {
        Some(conv) => {
            let (strides, padding) = (conv.strides(b), conv.padding(b).to_owned());
            FusedConv2D::build(b, x, w, &[bias], &[], ty, 1, &strides, &padding)
                .with_attrs(b, &attrs.with(ARG_TYPES, Attr::array([ty.element()])))
                .op()
        }
        None => FusedMatMul::build(b, x, w, &[bias], ty).with_attrs(b, &attrs).op(),
    };
    ir.replace_with_op(last, fused);
    Some(())
}

fn has_kernel(ir: &Body, op: Op, add: BiasAdd, activation: Option<Tf>) -> bool {
    let element = ir.ty(ir.operand(op, 0)).element();
    let device = ir.str_attr(op, keys::DEVICE).and_then(DeviceName::parse);
    let is_on_gpu = device.is_some_and(|device| device.kind == Some("GPU"));
    if let Some(conv) = ir.cast::<Conv2D>(op) {
        return [Type::F32, Type::F64].contains(&element)
            && conv.data_format(ir) == add.data_format(ir)
            && (!is_on_gpu || activation == Some(Tf::Relu));
    }
    let product = MatMul::assume(op);
    let is_gradient = product.grad_a(ir) || product.grad_b(ir);
    [Type::F32, Type::BF16].contains(&element) && !is_on_gpu && !is_gradient
}
