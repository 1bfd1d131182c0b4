//! The canonical forms of `tf` ops: rewrites that, unlike folding, may create ops.
//!
//! A new op keeps the `device` of the op that it replaces, and the attributes that start with `_`.

mod arithmetic;
mod array;
mod concat;
mod control_flow;
mod replace;
mod upgrade;

pub use arithmetic::invert_ignoring_nan;
pub(crate) use control_flow::mark_stateless_cases;

use crate::Tf;
use atoll_ir_core::{Body, Op, View};

pub(crate) fn canonicalize(ir: &mut Body, op: Op) -> bool {
    use Tf::*;
    let Some(kind) = Tf::of(ir, op) else { return false };
    let rewritten = match kind {
        AddV2 => arithmetic::add_negation(ir, View::assume(op)),
        Sub => arithmetic::subtract_negation(ir, View::assume(op)),
        Div | RealDiv | Xdivy => arithmetic::multiply_instead(ir, op, kind),
        DivNoNan | MulNoNan => arithmetic::decide_zero_check(ir, op, kind),
        Equal | NotEqual => arithmetic::require_compatible_shapes(ir, op, kind),
        Log => arithmetic::fuse_log(ir, View::assume(op)),
        LogicalNot => arithmetic::invert_comparison(ir, View::assume(op)),
        Maximum => arithmetic::maximum_to_relu(ir, View::assume(op)),
        Relu => arithmetic::fuse_relu6(ir, View::assume(op)),
        Square => arithmetic::fuse_squared_difference(ir, View::assume(op)),
        ToBool => arithmetic::lower_to_bool(ir, View::assume(op)),

        Bitcast => array::shorten_bitcast(ir, View::assume(op)),
        Pack => array::pack_of_one(ir, View::assume(op)),
        ReadVariableOp => array::read_through_cast(ir, View::assume(op)),
        Reshape => array::shorten_reshape(ir, View::assume(op)),
        ShapeN => array::split_known_shapes(ir, View::assume(op)),
        TensorListGetItem => array::gather_from_tensor(ir, View::assume(op)),
        Unpack => array::apply_before_unpack(ir, View::assume(op)),
        ConcatV2 => concat::apply_unary_after(ir, View::assume(op))
            .or_else(|| concat::apply_binary_after(ir, View::assume(op))),

        Assert => control_flow::erase_if_true(ir, View::assume(op)),
        If => control_flow::call_known_branch(ir, View::assume(op)),
        Case => control_flow::call_known_case(ir, View::assume(op)),
        IfRegion => control_flow::keep_known_branch(ir, View::assume(op))
            .or_else(|| control_flow::shape_unused_results(ir, View::assume(op)))
            .or_else(|| control_flow::drop_common_results(ir, op)),
        CaseRegion => control_flow::drop_common_results(ir, op),
        WhileRegion => control_flow::cast_initial_values(ir, View::assume(op))
            .or_else(|| control_flow::drop_invariants(ir, View::assume(op))),
        VarIsInitializedOp => ir.is_unused(op).then(|| ir.erase(op)),

        _ => upgrade::upgrade(ir, op, kind),
    };
    rewritten.or_else(|| array::broadcast_instead(ir, op, kind)).is_some()
}
