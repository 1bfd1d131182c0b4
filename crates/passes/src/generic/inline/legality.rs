//! Which calls may be inlined.

use crate::prelude::*;
use atoll_dialect_tf::{TfTraits, ops};
use atoll_ir_core::ops::func::{Call, NO_INLINE};

/// What the inliner needs to know of a callee's ops.
pub(super) struct Summary {
    revision: u64,
    /// Whether every op is of a dialect that is known to allow inlining. A graph is not.
    can_move: bool,
    can_copy: bool,
    /// How deep its regions nest.
    pub depth: usize,
    /// Its number of ops, where a very wide op counts as several.
    pub weight: usize,
}

impl Summary {
    pub fn of(ir: &Body) -> Summary {
        let mut summary = Summary {
            revision: ir.revision(),
            can_move: true,
            can_copy: true,
            depth: 0,
            weight: 0,
        };
        for op in ir.all_ops() {
            summary.weight += 1 + (ir.operands(op).len() + ir.results(op).len()) / 8;
            if !ir.regions(op).is_empty() {
                summary.depth = summary.depth.max(ir.ancestors(op).count());
            }
            match ir.def(op).dialect() {
                "tf" => summary.can_copy &= can_copy(ir, op),
                "func" => summary.can_move &= !ir.has_attr(op, NO_INLINE),
                "tf_device" | "arith" | "cf" | "tensor" => {}
                _ => summary.can_move &= ir.name(op) == "builtin.unrealized_conversion_cast",
            }
        }
        summary
    }

    pub fn refresh(&mut self, ir: &Body) {
        if self.revision != ir.revision() {
            *self = Summary::of(ir);
        }
    }
}

fn can_copy(ir: &Body, op: Op) -> bool {
    match (Tf::of(ir, op), ir.bool_attr(op, keys::IS_STATELESS)) {
        (Some(kind), _) if kind.traits().contains(TfTraits::CANNOT_DUPLICATE) => false,
        (_, Some(is_stateless)) => is_stateless || ir.is_effect_free(op),
        (kind, None) => kind.is_some(),
    }
}

/// `is_last_use` says that the callee goes afterwards, so that its ops are not duplicated.
pub(super) fn can_inline(
    ir: &Body,
    call: Op,
    callee: &Body,
    summary: &Summary,
    is_last_use: bool,
) -> bool {
    let root = callee.root();
    let is_wanted = match ir.isa::<Call>(call) {
        true => !ir.has_attr(call, NO_INLINE) && !callee.has_attr(root, NO_INLINE),
        false => {
            !ir.is(call, Tf::TPUPartitionedCall)
                && (callee.has_attr(root, "tf._XlaMustCompile")
                    || callee.bool_attr(root, "tf._noinline") != Some(true))
        }
    };
    is_wanted
        && summary.can_move
        && (is_last_use || summary.can_copy)
        && can_hold(ir, call, callee)
        && can_cast(ir, ops::call_args(ir, call), callee.func_inputs())
        && can_cast(ir, ir.results(call), callee.func_results())
}

/// Whether the region around `call` can take the blocks of `callee`.
fn can_hold(ir: &Body, call: Op, callee: &Body) -> bool {
    let Some(parent) = ir.parent_op(call) else { return false };
    let takes_one_block = match Tf::of(ir, parent) {
        Some(kind) => matches!(kind, Tf::IfRegion | Tf::CaseRegion | Tf::WhileRegion),
        None => ir.def(parent).dialect() == "tf_device" || ir.name(parent) == "tf_executor.island",
    };
    parent == ir.root() || (takes_one_block && callee.single_block().is_some())
}

fn can_cast(ir: &Body, values: &[Value], types: &[Type]) -> bool {
    let fits = |a: Type, b: Type| a == b || (a.is_tensor() && b.is_tensor());
    values.len() == types.len() && values.iter().zip(types).all(|(&v, &ty)| fits(ir.ty(v), ty))
}
