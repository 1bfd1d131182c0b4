//! Finds the annotation nearest to each argument and result of a cluster's function.

use super::search::{first_in_depth, nearest};
use super::shardings::{Shardings, declared};
use crate::prelude::*;
use atoll_dialect_device::DeviceName;
use atoll_dialect_tf::TfTraits;
use atoll_dialect_tf::ops::{self, WhileRegion, Yield};
use atoll_dialect_tpu::Sharding;
use atoll_dialect_tpu::ops::{XLA_SHARDING_V2, XlaSharding};

/// The kind of device that stands for one of a replica's cores.
const LOGICAL_CORE: &str = "TPU_REPLICATED_CORE";

/// A value, and the function that it is in.
type Node = (Func, Value);

/// What says how a tensor is sharded.
#[derive(Clone, Copy)]
enum Mark {
    /// The attributes of this op.
    Declared(Func, Op),
    /// An op that is pinned to this logical core.
    Core(i64),
}

pub(super) struct Annotations<'a> {
    module: &'a Module,
    cores: i64,
}

impl<'a> Annotations<'a> {
    pub(super) fn new(module: &'a Module, cores: i64) -> Self {
        Annotations { module, cores }
    }

    /// Fills the gaps in `shardings` from the body of `func`.
    pub(super) fn complete(&self, func: Func, shardings: &mut Shardings) -> Result {
        let ir = &self.module[func];
        if !ir.all_ops().any(|op| self.may_lead_to_mark(ir, op)) {
            return Ok(());
        }
        let in_func =
            |values: &[Value]| -> Vec<Node> { values.iter().map(|&v| (func, v)).collect() };
        let args = nearest(&in_func(ir.func_args()), |node, next| self.among_users(node, next));
        let results =
            first_in_depth(&in_func(returned(ir)), |node, next| self.at_source(node, next));
        let slots =
            shardings.args.iter_mut().zip(args).chain(shardings.results.iter_mut().zip(results));
        for (slot, mark) in slots {
            if let (None, Some(mark)) = (&slot, mark) {
                *slot = self.read(mark)?;
            }
        }
        Ok(())
    }

    fn may_lead_to_mark(&self, ir: &Body, op: Op) -> bool {
        ir.isa::<XlaSharding>(op)
            || declared(ir, op).is_some()
            || self.pinned_core(ir, op).is_some()
            || self.callee(ir, op).is_some()
    }

    /// One step forward from a value.
    fn among_users(&self, (func, value): Node, next: &mut Vec<Node>) -> Option<Mark> {
        let ir = &self.module[func];
        for Use { op, index } in ir.uses(value) {
            if ir.isa::<XlaSharding>(op) {
                return Some(Mark::Declared(func, op));
            }
            if let Some(core) = self.pinned_core(ir, op) {
                return Some(Mark::Core(core));
            }
            if let Some(while_op) = ir.cast::<WhileRegion>(op) {
                let blocks = [while_op.cond_block(ir), while_op.body_block(ir)];
                next.extend(blocks.iter().filter_map(|&b| Some((func, *ir.args(b).get(index)?))));
            } else if passes_forward(ir, op, value) {
                next.extend(ir.results(op).iter().map(|&result| (func, result)));
            } else if let Some(callee) = self.callee(ir, op) {
                next.extend(self.module[callee].func_args().get(index).map(|&arg| (callee, arg)));
            }
        }
        None
    }

    /// One step back from a value.
    fn at_source(&self, (func, value): Node, next: &mut Vec<Node>) -> Option<Mark> {
        let ir = &self.module[func];
        let (op, index) = (ir.defining_op(value)?, ir.index_of(value));
        if ir.isa::<XlaSharding>(op) || declared(ir, op).is_some() {
            return Some(Mark::Declared(func, op));
        }
        if let Some(core) = self.pinned_core(ir, op) {
            return Some(Mark::Core(core));
        }
        if keeps_type(ir, op) || is_arithmetic(ir, op) {
            next.extend(ir.operands(op).iter().map(|&operand| (func, operand)));
        } else if let Some(callee) = self.callee(ir, op) {
            next.extend(returned(&self.module[callee]).get(index).map(|&value| (callee, value)));
        } else if let Some(while_op) = ir.cast::<WhileRegion>(op) {
            let end = ir.cast::<Yield>(ir.block_terminator(while_op.body_block(ir)))?;
            next.extend(end.values(ir).get(index).map(|&value| (func, value)));
        }
        None
    }

    fn callee(&self, ir: &Body, op: Op) -> Option<Func> {
        let callee = self.module.lookup(ops::callee(ir, op)?.root())?;
        (!self.module[callee].is_declaration()).then_some(callee)
    }

    /// The logical core that the `device` of `op` names.
    fn pinned_core(&self, ir: &Body, op: Op) -> Option<i64> {
        let device = ir.str_attr(op, keys::DEVICE).filter(|name| name.contains(LOGICAL_CORE))?;
        let device = DeviceName::parse(device).filter(|name| name.kind == Some(LOGICAL_CORE))?;
        Some(i64::from(device.index.unwrap_or(0))).filter(|&core| core < self.cores)
    }

    fn read(&self, mark: Mark) -> Result<Option<Bytes>> {
        let (ir, op) = match mark {
            Mark::Core(core) => return Ok(Some(Sharding::maximal(core).encode().into())),
            Mark::Declared(func, op) => (&self.module[func], op),
        };
        let parsed = |key| ir.bytes_attr(op, key).map(|text| Sharding::parse(text));
        if let (Some(first), Some(second)) = (parsed(keys::XLA_SHARDING), parsed(XLA_SHARDING_V2))
            && ir.isa::<XlaSharding>(op)
            && !first.zip(second).is_some_and(|(first, second)| first.is_equivalent(&second))
        {
            return Err(ir.error(op, "has an `_XlaSharding` and an `_XlaShardingV2` that disagree"));
        }
        Ok(declared(ir, op))
    }
}

fn returned(ir: &Body) -> &[Value] {
    ir.entry_block().map_or(&[], |block| ir.operands(ir.block_terminator(block)))
}

/// Whether a sharding of the result of `op` also suits its operand `value`.
fn passes_forward(ir: &Body, op: Op, value: Value) -> bool {
    if is_arithmetic(ir, op) {
        let sizes = |value| Some(ir.ty(value).shape()?.iter().filter(|&&size| size != DYNAMIC));
        return sizes(value).zip(sizes(ir.result(op, 0))).is_some_and(|(own, all)| own.eq(all));
    }
    keeps_type(ir, op)
        || matches!(Tf::of(ir, op), Some(Tf::Cast | Tf::ReadVariableOp | Tf::XlaAllReduce))
}

fn keeps_type(ir: &Body, op: Op) -> bool {
    Tf::of(ir, op)
        .is_some_and(|kind| kind == Tf::Identity || kind.traits().contains(TfTraits::SAME_TYPE))
}

fn is_arithmetic(ir: &Body, op: Op) -> bool {
    matches!(Tf::of(ir, op), Some(Tf::AddV2 | Tf::Sub | Tf::Mul))
}
