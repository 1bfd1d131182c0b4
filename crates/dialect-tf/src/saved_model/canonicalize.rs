//! Simplifies a saved model as a whole.

use super::ops::SessionInitializer;
use crate::Tf;
use atoll_ir_core::prelude::*;

/// Erases the initializers that do nothing, and their list once it is empty.
pub(super) fn erase_empty_initializers(module: &mut Module) {
    let Some(list) = SessionInitializer::of(module) else { return };
    let called: HashSet<Func> =
        module.bodies().flat_map(|(_, ir)| module.referenced_funcs(ir)).collect();
    let mut names: Vec<Bytes> = list.functions(module.top()).cloned().collect();
    let count = names.len();
    names.retain(|name| {
        let Some(func) = module.lookup(name) else { return false };
        let ir = &module[func];
        let is_idle = |block| ir.ops_without_terminator(block).all(|op| ir.is(op, Tf::NoOp));
        let is_needed = called.contains(&func) || !ir.single_block().is_some_and(is_idle);
        if !is_needed {
            module.remove(func);
        }
        is_needed
    });
    if names.is_empty() {
        module.top_mut().erase(list);
    } else if names.len() < count {
        list.set_functions(module.top_mut(), &names);
    }
}
