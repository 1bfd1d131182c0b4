//! The canonical forms of `tf` ops: rewrites that, unlike folding, may create ops.
//!
//! A new op keeps the `device` of the op that it replaces, and the attributes that start with `_`.

mod arithmetic;
mod array;
mod concat;
mod control_flow;
mod draft;
mod upgrade;

use crate::Tf;
use atoll_ir_core::{Body, Op};

pub(crate) fn canonicalize(ir: &mut Body, op: Op) -> bool {
    use Tf::*;
    let Some(kind) = Tf::of(ir, op) else { return false };
    let rewritten = match kind {
        AddV2 | Sub => arithmetic::absorb_negation(ir, op, kind),
        Div | RealDiv | TruncateDiv | Xdivy => arithmetic::multiply_instead(ir, op, kind),
        DivNoNan | MulNoNan => arithmetic::decide_zero_check(ir, op, kind),
        Equal | NotEqual => arithmetic::require_compatible_shapes(ir, op, kind),
        Log => arithmetic::fuse_log(ir, op),
        LogicalNot => arithmetic::invert_comparison(ir, op),
        Maximum => arithmetic::maximum_to_relu(ir, op),
        Relu => arithmetic::fuse_relu6(ir, op),
        Square => arithmetic::fuse_squared_difference(ir, op),
        ToBool => arithmetic::spell_out_truth(ir, op),

        Bitcast => array::shorten_bitcast(ir, op),
        Pack => array::pack_of_one(ir, op),
        ReadVariableOp => array::read_through_cast(ir, op),
        Reshape => array::shorten_reshape(ir, op),
        ShapeN => array::split_known_shapes(ir, op),
        TensorListGetItem => array::gather_from_tensor(ir, op),
        Unpack => array::apply_before_unpack(ir, op),
        ConcatV2 => {
            concat::apply_unary_after(ir, op).or_else(|| concat::apply_binary_after(ir, op))
        }

        Assert => control_flow::erase_if_true(ir, op),
        If | Case => control_flow::call_known_branch(ir, op, kind),
        IfRegion => control_flow::keep_known_branch(ir, op)
            .or_else(|| control_flow::drop_common_results(ir, op)),
        CaseRegion => control_flow::drop_common_results(ir, op),
        WhileRegion => control_flow::cast_initial_values(ir, op)
            .or_else(|| control_flow::drop_invariants(ir, op)),
        VarIsInitializedOp => ir.is_unused(op).then(|| ir.erase(op)),

        _ => upgrade::upgrade(ir, op, kind),
    };
    rewritten.or_else(|| array::broadcast_instead(ir, op, kind)).is_some()
}
