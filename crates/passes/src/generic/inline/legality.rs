//! Which calls may be inlined. Each dialect decides for its own ops.

use atoll_ir_core::Registry;
use atoll_ir_core::prelude::*;

/// What the inliner needs to know of a callee's ops.
pub(super) struct Summary {
    revision: u64,
    /// Whether every op is allowed in another function, and whether in several.
    can_move: bool,
    can_copy: bool,
    /// How deep its regions nest.
    pub depth: usize,
    /// Its number of ops, where a very wide op counts as several.
    pub weight: usize,
}

impl Summary {
    pub(super) fn of(ir: &Body, registry: &Registry) -> Summary {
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
            let rules = registry.inlining(ir, op);
            summary.can_move &= rules.is_some_and(|rules| rules.can_move(ir, op));
            summary.can_copy &= rules.is_some_and(|rules| rules.can_copy(ir, op));
        }
        summary
    }

    pub(super) fn refresh(&mut self, ir: &Body, registry: &Registry) {
        if self.revision != ir.revision() {
            *self = Summary::of(ir, registry);
        }
    }
}

/// `is_last_use` says that the callee goes afterwards, so that its ops are not duplicated.
pub(super) fn can_inline(
    ir: &Body,
    call: Op,
    callee: &Body,
    summary: &Summary,
    is_last_use: bool,
    registry: &Registry,
) -> bool {
    let Some(site) = ir.call_site(call) else { return false };
    let can_cast = |from: &[Type], to: &[Type]| {
        let fits = |(&from, &to)| from == to || registry.caster(ir, call, from, to).is_some();
        from.len() == to.len() && from.iter().zip(to).all(fits)
    };
    registry.inlining(ir, call).is_some_and(|rules| rules.can_inline(ir, call, callee))
        && summary.can_move
        && (is_last_use || summary.can_copy)
        && can_hold(ir, call, callee, registry)
        && can_cast(&ir.types(site.args), callee.func_inputs())
        && can_cast(callee.func_results(), &ir.result_types(call))
}

/// Whether the region around `call` can take the blocks of `callee`.
fn can_hold(ir: &Body, call: Op, callee: &Body, registry: &Registry) -> bool {
    let Some(parent) = ir.parent_op(call) else { return false };
    parent == ir.root()
        || (callee.single_block().is_some()
            && registry.inlining(ir, parent).is_some_and(|rules| rules.can_hold(ir, parent)))
}
