//! How `tf` ops take part in the passes that work on any dialect.

use crate::ops::{self, Cast};
use crate::{Tf, TfTraits, fold, keys};
use atoll_ir_core::{
    Body, CallSite, Caster, Constants, Flow, Fold, Inlining, Op, RegionBranch, Type, TypeKind,
};

/// Casts with `tf.Cast`.
pub const CASTER: Caster =
    Caster { accepts: |from, to| can_cast(from) && can_cast(to), build: Cast::build };

fn can_cast(ty: Type) -> bool {
    ty.is_tensor()
        && match ty.element().kind() {
            TypeKind::Dialect(name, _) => name.starts_with("tf_type."),
            kind => !matches!(kind, TypeKind::Custom(..)),
        }
}

pub(crate) fn call_site(ir: &Body, op: Op) -> Option<CallSite<'_>> {
    let (attr, operands) = (|key| ir.attr(op, key), ir.operands(op));
    match Tf::of(ir, op)? {
        Tf::If => {
            let branches = [attr(keys::THEN_BRANCH)?, attr(keys::ELSE_BRANCH)?];
            CallSite::new(Flow::OneOf, branches, operands.get(1..)?)
        }
        Tf::Case => {
            CallSite::new(Flow::OneOf, attr(keys::BRANCHES)?.as_array()?, operands.get(1..)?)
        }
        Tf::While => {
            CallSite::new(loop_flow(ir, op), [attr(keys::COND)?, attr(keys::BODY)?], operands)
        }
        _ => CallSite::once(attr(ops::callee_key(ir, op)?)?, ops::call_args(ir, op)),
    }
}

pub(crate) fn region_branch(ir: &Body, op: Op) -> Option<RegionBranch<'_>> {
    match Tf::of(ir, op)? {
        Tf::IfRegion | Tf::CaseRegion => Some(RegionBranch::new(Flow::OneOf, &[])),
        Tf::WhileRegion => Some(RegionBranch::new(loop_flow(ir, op), ir.operands(op))),
        _ => None,
    }
}

/// `shape_invariant` says that the declared result types are all that always holds.
fn loop_flow(ir: &Body, op: Op) -> Flow {
    Flow::While { keeps_shapes: !ir.has_attr(op, keys::SHAPE_INVARIANT) }
}

pub(crate) fn evaluate(ir: &Body, op: Op, known: &Constants) -> Fold {
    if ir.is(op, Tf::Identity)
        && let Some(constant) = known.get(ir, ir.operand(op, 0))
    {
        return Fold::attr(constant);
    }
    fold::evaluate(ir, op, known).map_or(Fold::No, Fold::To)
}

pub(crate) struct Inliner;

impl Inlining for Inliner {
    fn can_inline(&self, ir: &Body, call: Op, callee: &Body) -> bool {
        let root = callee.root();
        !ir.is(call, Tf::TPUPartitionedCall)
            && (callee.has_attr(root, "tf._XlaMustCompile")
                || callee.bool_attr(root, "tf._noinline") != Some(true))
    }

    fn can_copy(&self, ir: &Body, op: Op) -> bool {
        match (Tf::of(ir, op), ir.bool_attr(op, keys::IS_STATELESS)) {
            (Some(kind), _) if kind.traits().contains(TfTraits::CANNOT_DUPLICATE) => false,
            (_, Some(is_stateless)) => is_stateless || ir.is_effect_free(op),
            (kind, None) => kind.is_some(),
        }
    }
}
