//! Computations on the host, which come with a function that only serves to give their shapes.

use super::program::{Binding, Inference};
use crate::prelude::*;
use atoll_dialect_tf::ops::Const;
use atoll_dialect_tpu::ops::{HostCompute, RecvAtHost, XlaHostCompute};
use atoll_ir_core::parse_module;

const MODULE: &str = HostCompute::HOST_MLIR_MODULE;

/// How deep modules may lie in the attributes of one another. Inference enters each.
const MAX_NESTING: usize = 8;

/// Visits a function and those that it runs until nothing changes.
pub(super) type Settle = fn(&mut Inference<'_>, Func) -> Result;

pub(super) fn check_nesting(module: &Module) -> Result {
    for (_, ir) in module.bodies() {
        for op in ir.snapshot::<HostCompute>() {
            let mut texts = Vec::from_iter(op.host_mlir_module(ir).cloned());
            for _ in 0..MAX_NESTING {
                texts = texts.iter().flat_map(|text| embedded(module, text)).collect();
            }
            if !texts.is_empty() {
                let message = format!("embeds modules deeper than the limit of {MAX_NESTING}");
                return Err(ir.error(op, message));
            }
        }
    }
    Ok(())
}

/// The modules that the ops of the module in `text` embed.
fn embedded(outer: &Module, text: &[u8]) -> Vec<Bytes> {
    let Ok(module) = parse_module(text, MODULE, outer.registry()) else { return Vec::new() };
    let texts = module.bodies().flat_map(|(_, ir)| {
        let ops = ir.snapshot::<HostCompute>().into_iter();
        ops.filter_map(|op| op.host_mlir_module(ir))
    });
    texts.filter(|text| !text.is_empty()).cloned().collect()
}

impl Inference<'_> {
    /// Copies the constant operands of a `tf.XlaHostCompute` to where its function receives them.
    pub(super) fn bind_host_graph(&mut self, func: Func, op: Op) -> Option<Binding> {
        let (callee, receive) = self.host_graph(func, op)?;
        let [ir, host] = self.module.pair_mut(func, callee)?;
        let first = host.first_op(host.entry_block()?)?;
        let mut copies = Vec::new();
        for (&operand, received) in ir.operands(op).iter().zip(receive.outputs(host).to_vec()) {
            if let Some(constant) = ir.defined_by::<Const>(operand)
                && host.has_uses(received)
            {
                let copy = host.before(first).import(ir, constant, &mut ValueMap::new());
                copies.push((received, Const::assume(copy).output(host)));
            }
        }
        let inputs = ir.operand_types(op).into_vec();
        for (received, copy) in copies {
            self.scope(callee).replace(received, copy);
        }
        Some(Binding { callee, inputs })
    }

    pub(super) fn take_host_graph_results(&mut self, func: Func, op: Op) {
        if let Some((callee, _)) = self.host_graph(func, op) {
            let ty = self.module[callee].func_type();
            self.scope(func).refine_results(op, ty.results());
        }
        self.scope(func).apply_shape_function(op);
    }

    /// The function of a `tf.XlaHostCompute`, and the op in it that receives the operands.
    fn host_graph(&self, func: Func, op: Op) -> Option<(Func, RecvAtHost)> {
        let callee =
            self.module.callee(&self.module[func], op, XlaHostCompute::SHAPE_INFERENCE_GRAPH)?;
        let host = &self.module[callee];
        Some((callee, host.all_ops().find_map(|op| host.cast(op))?))
    }

    /// Refines the results of a `tf._XlaHostComputeMlir` from a scratch copy of its module.
    pub(super) fn take_host_module_results(&mut self, func: Func, op: Op, settle: Settle) {
        if self.scope(func).has_refinable_results(op)
            && let Some(ty) = self.host_function_type(&self.module[func], op, settle)
        {
            self.scope(func).refine_results(op, ty.results());
        }
    }

    fn host_function_type(&self, ir: &Body, op: Op, settle: Settle) -> Option<FunctionType> {
        let mut host =
            parse_module(ir.bytes_attr(op, MODULE)?, MODULE, self.module.registry()).ok()?;
        host.verify().ok()?;
        let entry =
            host.lookup(HostCompute::HOST_FUNC).filter(|&entry| !host[entry].is_declaration())?;
        let mut inference = Inference::new(&mut host, self.caster, self.max_rounds);
        inference.scope(entry).set_inputs(&ir.operand_types(op));
        settle(&mut inference, entry).ok()?;
        Some(host[entry].func_type())
    }
}
