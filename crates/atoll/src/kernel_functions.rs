//! Keeps from the bridge the functions that a kernel compiles when it runs.
//!
//! A `TPUPartitionedCall` hands its function to a bridge of its own, once it knows its core and its
//! shapes. That one looks for the marks of a cluster, which this one would remove.

use atoll_dialect_tf::{Tf, keys, op_def};
use atoll_ir_core::prelude::*;

/// What a call is meanwhile: an op that no pass knows, whose function is a string.
const HIDDEN_CALL: &str = "tf._HiddenTPUPartitionedCall";

/// The functions that were taken out of a module.
pub(crate) struct KernelFunctions(Vec<Body>);

impl KernelFunctions {
    /// Takes out the function of each `TPUPartitionedCall`, with all that it uses. What other
    /// functions use as well stays too, under another name.
    pub(crate) fn take(module: &mut Module) -> KernelFunctions {
        let mut roots = Vec::new();
        for (_, ir) in module.bodies() {
            let calls = ir.snapshot_of(&[Tf::TPUPartitionedCall]);
            roots.extend(calls.into_iter().filter_map(|call| module.callee(ir, call, keys::F)));
        }
        let taken = module.reachable_funcs(roots);
        if taken.is_empty() {
            return KernelFunctions(Vec::new());
        }
        let bodies = Vec::from_iter(taken.iter().map(|&func| module[func].clone()));
        for ir in module.bodies_mut() {
            for call in ir.snapshot_of(&[Tf::TPUPartitionedCall]) {
                if let Some(name) = ir.symbol_attr(call, keys::F).cloned() {
                    ir.set_kind(call, op_def(HIDDEN_CALL));
                    ir.set_attr(call, keys::F, name);
                }
            }
        }
        let shared =
            module.reachable_funcs(module.funcs().into_iter().filter(|it| !taken.contains(it)));
        for &func in taken.iter().filter(|&func| !shared.contains(func)) {
            module.remove(func);
        }
        KernelFunctions(bodies)
    }

    /// Puts them back under their names, which other functions give up.
    pub(crate) fn restore(self, module: &mut Module) {
        if self.0.is_empty() {
            return;
        }
        let mut renamed = HashMap::new();
        for name in self.0.iter().map(Body::func_name) {
            if let Some(func) = module.lookup(name) {
                renamed.insert(name.clone(), module.rename(func, format!("{name}_compiled")));
            }
        }
        module.map_symbols(&mut |symbol| renamed.get(symbol.root()).cloned().map(Attr::symbol));
        for ir in module.bodies_mut() {
            for call in ir.snapshot_of(&[op_def(HIDDEN_CALL)]) {
                if let Some(name) = ir.bytes_attr(call, keys::F).cloned() {
                    ir.set_kind(call, Tf::TPUPartitionedCall);
                    ir.set_attr(call, keys::F, Attr::symbol(name));
                }
            }
        }
        for ir in self.0 {
            module.add(ir);
        }
    }
}
