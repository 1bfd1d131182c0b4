//! Turns the conditionals and loops of TensorFlow 1 into `If`, `Case` and `While`.
//!
//! ```text
//! %no, %yes = Switch %x, %p
//! %a = "tf.Neg"(%no)            =>   %y = "tf.If"(%p, %x) {then_branch = @abs, else_branch = @neg}
//! %b = "tf.Abs"(%yes)
//! %y = Merge %a, %b
//! ```
//!
//! Such a graph has no nesting. A node is in a branch because one of its inputs is dead unless that
//! branch is taken, and in a loop because its inputs came through an `Enter`. Each step here is one
//! sweep over the nodes:
//!
//! | Step | Finds |
//! | --- | --- |
//! | `nodes` | What part each node plays, and which variable a reference stands for |
//! | `scopes` | In which branch or loop of a `tree` each node runs |
//! | `schedule` | An order in which the nodes of a branch or a loop stand together |
//! | `routes` | What each new function takes, gives and waits for |
//! | `emit` | The functions, and the ops that call them |
//!
//! A node in a branch or a loop that nothing outside waits for never runs, and is dropped. Each
//! `Merge` of a conditional and each `Exit` leaves an `Identity` in its place, and so keeps its name.

mod emit;
mod nodes;
mod routes;
mod schedule;
mod scopes;
mod tree;

use crate::prelude::*;
use atoll_dialect_executor::{ControlTrigger, Enter, Graph, Merge, Switch, SwitchN};

/// `--tf-executor-raise-control-flow`.
pub static RAISE_CONTROL_FLOW: Pass = Pass::per_module(
    "tf-executor-raise-control-flow",
    "Turns the `Switch`, `Merge`, `Enter` and `Exit` nodes of TensorFlow 1 into `If`, `Case` and `While`.",
    run,
);

/// Whether `ir` has anything for the pass to do.
pub(crate) fn has_v1_control_flow(ir: &Body) -> bool {
    let kinds = [Switch::DEF, SwitchN::DEF, Merge::DEF, Enter::DEF, ControlTrigger::DEF];
    kinds.into_iter().any(|kind| ir.contains(kind))
}

fn run(module: &mut Module, _: &Context<'_>) -> Result {
    for func in module.funcs() {
        if has_v1_control_flow(&module[func]) {
            module.with_body(func, raise)?;
        }
    }
    Ok(())
}

fn raise(ir: &mut Body, module: &mut Module) -> Result {
    let graph = match ir.snapshot::<Graph>()[..] {
        [graph] if ir.parent_block(graph) == ir.single_block() => graph,
        _ => {
            let problem =
                "must hold one graph, in its one block, for its control flow to be raised";
            return Err(ir.error(ir.root(), problem));
        }
    };
    let mut nodes = nodes::Nodes::of(ir, graph)?;
    let scopes = scopes::Scopes::of(ir, &mut nodes)?;
    let schedule = schedule::Schedule::of(ir, &nodes, &scopes)?;
    let routes = routes::Routes::of(ir, &nodes, &scopes, &schedule)?;
    let plan = emit::Plan { nodes: &nodes, scopes: &scopes, schedule: &schedule, routes: &routes };
    *ir = emit::emit(ir, graph, plan, module);
    Ok(())
}
