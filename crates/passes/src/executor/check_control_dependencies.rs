//! Warns of each control edge that no side effect calls for. It changes nothing.
//!
//! ```text
//! %a = island wraps "tf.AssignVariableOp"(%v, %x)
//! %b = island(%a) wraps "tf.NoOp"()
//! %c = island(%b) wraps "tf.AssignVariableOp"(%w, %x)    // Waits for the first for no reason.
//! ```

use crate::analysis::{FunctionEffects, SideEffects};
use crate::prelude::*;
use atoll_dialect_executor::{Graph, Island, control_inputs};

/// `--tf-executor-check-control-dependencies`.
pub static CHECK_CONTROL_DEPENDENCIES: Pass = Pass::per_module(
    "tf-executor-check-control-dependencies",
    "Warns of each op that waits for another although no side effect orders them.",
    run,
);

fn run(module: &mut Module, cx: &Context<'_>) -> Result {
    let effects = SideEffects::of(module, cx);
    for func in module.funcs() {
        let ir = &mut module[func];
        if ir.is_declaration() {
            continue;
        }
        for warning in check(ir, &effects[func]) {
            ir.warn(warning);
        }
    }
    Ok(())
}

fn check(ir: &Body, effects: &FunctionEffects) -> Vec<Diagnostic> {
    let islands = |graph: Graph| graph.nodes(ir).filter_map(|node| ir.cast::<Island>(node));
    let graph = Graph::of_function(ir)
        .filter(|&graph| islands(graph).all(|it| it.wrapped_op(ir).is_some()));
    let Some(graph) = graph else {
        return vec![ir.error(
            ir.root(),
            "is not checked, as it is not one graph with one op in each island",
        )];
    };
    let mut warnings = Vec::new();
    for target in islands(graph).filter(|&island| !only_forwards(ir, island)) {
        let mut sources = awaited(ir, target);
        drop_justified(ir, effects, target, &mut sources);
        for source in sources.into_iter().map(|source| Island::op_of(ir, source)) {
            let problem =
                format!("waits for a `{}`, though no side effect orders them", ir.name(source));
            let warning = ir.error(Island::op_of(ir, target.op()), problem);
            warnings.push(warning.note(ir.loc(source), "it waits for this"));
        }
    }
    warnings
}

/// Whether `island` is there just to pass control edges on.
fn only_forwards(ir: &Body, island: Island) -> bool {
    matches!(Tf::of(ir, Island::op_of(ir, island.op())), Some(Tf::NoOp | Tf::Identity))
}

/// The islands that `target` waits for, directly or through those that only forward.
fn awaited(ir: &Body, target: Island) -> IndexSet<Op> {
    let (mut stack, mut seen, mut sources) = (vec![target], HashSet::new(), IndexSet::default());
    while let Some(island) = stack.pop() {
        for earlier in
            control_inputs(ir, island).iter().filter_map(|&it| ir.defined_by::<Island>(it))
        {
            if !only_forwards(ir, earlier) {
                sources.insert(earlier.op());
            } else if seen.insert(earlier) {
                stack.push(earlier);
            }
        }
    }
    sources
}

/// Keeps those of `sources` that side effects do not put before `target`.
fn drop_justified(
    ir: &Body,
    effects: &FunctionEffects,
    target: Island,
    sources: &mut IndexSet<Op>,
) {
    let Some(first) = sources.iter().map(|&source| ir.order_key(source)).min() else { return };
    let (mut stack, mut seen, mut missing) = (vec![target.op()], HashSet::new(), sources.len());
    while let Some(op) = stack.pop().filter(|_| missing > 0) {
        for &earlier in effects.predecessors(op) {
            if ir.order_key(earlier) >= first && seen.insert(earlier) {
                missing -= usize::from(sources.contains(&earlier));
                stack.push(earlier);
            }
        }
    }
    sources.retain(|source| !seen.contains(source));
}
