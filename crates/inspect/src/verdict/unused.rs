//! Keeps unused ops from being pruned. Under `jit_compile`, TensorFlow hands them to XLA with the rest,
//! unless they are in a function that it inlines.

use crate::program::is_marked_function;
use atoll_dialect_executor::{Graph, Island};
use atoll_dialect_tf::{Tf, op_def, ops, types};
use atoll_ir_core::prelude::*;

/// An op that TensorFlow lacks, so that the bridge must assume that it has effects.
pub(super) const KEEPER: &str = "tf._KeepsOperands";

/// A copy of `module` in which such ops have a user, if there are any.
pub(crate) fn keep_unused(module: &Module) -> Option<Module> {
    let roots = module.bodies().filter(|(_, ir)| is_marked_function(ir)).map(|(func, _)| func);
    let mut funcs = module.reachable_funcs(roots);
    let mut inlined = HashSet::new();
    for ir in funcs.iter().map(|&func| &module[func]) {
        let callees = ir.symbol_users().into_iter().filter_map(|op| ops::callee(ir, op));
        inlined.extend(callees.filter_map(|symbol| module.lookup(symbol.root())));
    }
    funcs.retain(|func| !inlined.contains(func) && !unused(&module[*func]).is_empty());
    if funcs.is_empty() {
        return None;
    }
    let mut copy = module.clone();
    for func in funcs {
        let ir = &mut copy[func];
        let Some(fetch) = Graph::of_function(ir).map(|graph| graph.fetch(ir)) else { continue };
        for island in unused(ir) {
            let mut values = island.outputs(ir).to_vec();
            values.retain(|&value| !types::is_resource(ir.ty(value)));
            let control = island.control(ir);
            let keeper = Island::build(&mut ir.before(fetch), &[control], |b| {
                b.op(op_def(KEEPER), &values, &[], Dict::EMPTY);
                Vec::new()
            });
            let control = keeper.control(ir);
            ir.push_operand(fetch, control);
        }
    }
    Some(copy)
}

fn unused(ir: &Body) -> Vec<Island> {
    let matters = |op| !ir.is(op, Tf::Const) && ops::callee(ir, op).is_none();
    let mut islands = ir.snapshot::<Island>();
    // A control edge does not keep an op that only reads a resource.
    let is_unused = |island: Island| match island.outputs(ir) {
        [] => ir.is_unused(island),
        outputs => !outputs.iter().any(|&output| ir.has_uses(output)),
    };
    islands.retain(|&island| is_unused(island) && island.wrapped_op(ir).is_some_and(matters));
    islands
}
