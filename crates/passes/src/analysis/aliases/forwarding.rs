//! Traces a value back through the ops and functions that pass it on unchanged.

use crate::analysis::callees::callee_name;
use crate::prelude::*;
use atoll_ir_core::Flow;

/// For each function, the argument that each result forwards.
pub(super) struct Forwarding<'m> {
    module: &'m Module,
    args: HashMap<Func, Vec<Option<usize>>>,
}

impl<'m> Forwarding<'m> {
    /// `order` has callees first. Nothing is traced through a call that closes a cycle.
    pub(super) fn new(module: &'m Module, order: &[Func]) -> Self {
        let mut all = Forwarding { module, args: HashMap::new() };
        for &func in order {
            let ir = &module[func];
            let Some(block) = ir.single_block() else { continue };
            let args = all.block_args(ir, block);
            all.args.insert(func, args);
        }
        all
    }

    /// The argument of the function `name` that its result at `index` is.
    pub(super) fn function_arg(&self, name: &Bytes, index: usize) -> Option<usize> {
        *self.args.get(&self.module.lookup(name)?)?.get(index)?
    }

    /// The argument of `block` that each handle among its terminator's operands is.
    pub(super) fn block_args(&self, ir: &Body, block: Block) -> Vec<Option<usize>> {
        let results = ir.last_op(block).map_or(&[][..], |end| ir.operands(end));
        let arg = |&result: &Value| {
            let origin = types::is_resource(ir.ty(result)).then(|| self.origin(ir, result))?;
            (ir.owner(origin) == Owner::Block(block)).then(|| ir.index_of(origin))
        };
        results.iter().map(arg).collect()
    }

    /// The earliest value that `value` is sure to equal.
    pub(super) fn origin(&self, ir: &Body, mut value: Value) -> Value {
        // Unreachable blocks may hold cycles, which no path of this length can stay out of.
        for _ in 0..ir.op_count() {
            let Some(source) = self.source(ir, value) else { break };
            value = source;
        }
        value
    }

    /// The value that the op which defines `value` passes on as it.
    pub(super) fn source(&self, ir: &Body, value: Value) -> Option<Value> {
        let (op, index) = (ir.defining_op(value)?, ir.index_of(value));
        if matches!(Tf::of(ir, op), Some(Tf::Identity | Tf::IdentityN | Tf::Cast)) {
            return ir.operands(op).get(index).copied();
        }
        if is_wrapper(ir, op) {
            return ir.operands(ir.terminator(op)).get(index).copied();
        }
        let arg = self.function_arg(callee_name(ir, op)?, index)?;
        ir.call_site(op)?.args.get(arg).copied()
    }
}

/// Whether `op` runs its one block once, and returns what that does.
pub(in crate::analysis) fn is_wrapper(ir: &Body, op: Op) -> bool {
    ir.region_branch(op).is_some_and(|branch| branch.flow == Flow::Once)
}
