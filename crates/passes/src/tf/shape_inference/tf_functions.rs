//! The `tf` ops that apply a function to elements, to a dataset or on the host.

use super::datasets;
use super::host::Settle;
use super::program::{Binding, Inference};
use super::tf_ops::scalar_functions;
use crate::prelude::*;

impl Inference<'_> {
    /// The functions that `op` refines, in order.
    pub(super) fn tf_bindings(&mut self, func: Func, op: Op) -> Vec<Binding> {
        let (module, ir) = (&*self.module, &self.module[func]);
        match Tf::of(ir, op) {
            Some(Tf::MapDataset | Tf::TakeWhileDataset | Tf::ReduceDataset) => {
                datasets::binding(module, ir, op).into_iter().collect()
            }
            Some(Tf::XlaHostCompute) => self.bind_host_graph(func, op).into_iter().collect(),
            Some(kind) => {
                let scalar = |&ty: &Type| if ty.is_tensor() { ty.with_shape(&[]) } else { ty };
                let inputs = |func: Func| module[func].func_inputs().iter().map(scalar).collect();
                let funcs =
                    scalar_functions(kind).iter().filter_map(|key| module.callee(ir, op, key));
                funcs.map(|callee| Binding { callee, inputs: inputs(callee) }).collect()
            }
            None => Vec::new(),
        }
    }

    /// Refines the results of `op`, now that its functions have settled.
    pub(super) fn take_tf_results(&mut self, func: Func, op: Op, settle: Settle) {
        match Tf::of(&self.module[func], op) {
            Some(Tf::XlaCallModule) => self.take_call_module_results(func, op),
            Some(Tf::XlaHostCompute) => self.take_host_graph_results(func, op),
            Some(Tf::_XlaHostComputeMlir) => self.take_host_module_results(func, op, settle),
            Some(kind) if !scalar_functions(kind).is_empty() => {
                self.scope(func).apply_shape_function(op);
            }
            _ => {}
        }
    }
}
