//! Gives each op an island of its own, with the control edges that keep side effects in order.
//!
//! ```text
//! %done = tf_executor.island {               %x, %read = tf_executor.island wraps "tf.ReadVariableOp"(%v)
//!   %x = "tf.ReadVariableOp"(%v)        =>   %done = tf_executor.island(%read)
//!   "tf.AssignVariableOp"(%v, %y)                wraps "tf.AssignVariableOp"(%v, %y)
//!   tf_executor.yield
//! }
//! ```
//!
//! Whatever used an output of the old island waits for all of its ops, as it did before.

use super::islands::{fill_if_empty, only_graph};
use crate::analysis::{FunctionEffects, SideEffects};
use crate::prelude::*;
use atoll_dialect_executor::{Graph, Island, control_inputs};
use atoll_dialect_tf::ops::NoOp;

/// `--tf-executor-break-up-islands`.
pub static BREAK_UP_ISLANDS: Pass = Pass::per_module(
    "tf-executor-break-up-islands",
    "Splits islands into one for each op, with control edges between side effects.",
    run,
);

/// For each node, the control edges that it is to gain, last first.
type Waits = IndexMap<Op, Vec<Value>>;

fn run(module: &mut Module, cx: &Context<'_>) -> Result {
    let defined = module.bodies().filter(|(_, ir)| !ir.is_declaration());
    let graphs =
        defined.map(|(func, ir)| Ok((func, only_graph(ir)?))).collect::<Result<Vec<_>>>()?;
    let mut effects = None;
    for (func, graph) in graphs {
        let ir = &module[func];
        let mut islands = graph.nodes(ir).filter_map(|node| ir.cast::<Island>(node));
        if islands.any(|island| island.wrapped_op(ir).is_none()) {
            let effects = effects.get_or_insert_with(|| SideEffects::of(module, cx));
            break_up_all(&mut module[func], graph, &effects[func])?;
        }
        fetch_stateful_control_flow(&mut module[func], graph);
    }
    Ok(())
}

fn break_up_all(ir: &mut Body, graph: Graph, effects: &FunctionEffects) -> Result {
    let mut waits = Waits::default();
    // Backwards, so that the users of an island are already in their final islands.
    for node in graph.snapshot_nodes(ir).into_iter().rev() {
        let Some(island) = ir.cast::<Island>(node) else { continue };
        fill_if_empty(ir, island)?;
        if island.wrapped_op(ir).is_none() {
            break_up(ir, island, effects, &mut waits)?;
        }
    }
    for (node, controls) in waits {
        let mut inputs: HashSet<_> = ir.operands(node).iter().map(|&v| ir.defining_op(v)).collect();
        for control in controls.into_iter().rev() {
            if inputs.insert(ir.defining_op(control)) {
                ir.push_operand(node, control);
            }
        }
    }
    Ok(())
}

fn break_up(ir: &mut Body, island: Island, effects: &FunctionEffects, waits: &mut Waits) -> Result {
    let inputs = awaited(ir, island)?;
    let start = gather(ir, island, &inputs);
    let ops: Vec<Op> = ir.ops_without_terminator(ir.body(island)).collect();
    let (sources, followed) = classify(ir, island, &ops, effects);
    let (mut controls, mut sinks) = (HashMap::new(), Vec::new());
    for op in ops {
        let mut inputs: Vec<Value> =
            effects.predecessors(op).iter().map(|op| controls[op]).collect();
        if sources.contains(&op) {
            inputs.extend(start);
        }
        let control = Island::wrap(&mut ir.before(island), &inputs, op).control(ir);
        controls.insert(op, control);

        if !followed.contains(&op) {
            sinks.push(control);
        }
    }
    if let Some(done) = gather(ir, island, &sinks) {
        ir.replace_uses(island.control(ir), done);
        let users = island.outputs(ir).iter().flat_map(|&output| ir.users(output));
        for node in users.filter_map(|user| waiting_node(ir, user)) {
            waits.entry(node).or_default().push(done);
        }
    }
    ir.forward_results(island, island.yield_op(ir));
    ir.erase(island);
    Ok(())
}

/// What `island` waits for: its control inputs, and the islands whose outputs it only passes on.
fn awaited(ir: &Body, island: Island) -> Result<Vec<Value>> {
    let mut inputs = ir.operands(island).to_vec();
    for source in ir.operands(island.yield_op(ir)).iter().filter_map(|&v| ir.defining_op(v)) {
        match ir.cast::<Island>(source) {
            Some(other) => inputs.push(other.control(ir)),
            None if ir.parent_op(source) == Some(island.op()) => {}
            None => {
                return Err(ir
                    .error(source, "is not an island, but an island yields its result unchanged")
                    .note(ir.loc(island), "this is the island")
                    .help("pass the value through a `tf.Identity`"));
            }
        }
    }
    Ok(inputs)
}

/// The ops that follow no other op of the island, and those that another follows.
fn classify(
    ir: &Body,
    island: Island,
    ops: &[Op],
    effects: &FunctionEffects,
) -> (HashSet<Op>, HashSet<Op>) {
    let (mut sources, mut followed) = (HashSet::new(), HashSet::new());
    for &op in ops {
        let producers = ir.operands(op).iter().filter_map(|&operand| ir.defining_op(operand));
        let producers = producers.filter(|&op| ir.parent_op(op) == Some(island.op()));
        if effects.predecessors(op).is_empty() && producers.clone().next().is_none() {
            sources.insert(op);
        }
        followed.extend(effects.predecessors(op));
        // TensorFlow inlines control flow, after which a result can be ready before the effects.
        followed.extend(producers.filter(|&op| !is_stateful_control_flow(ir, op)));
    }
    (sources, followed)
}

/// Makes `graph` wait for its stateful control flow, even if nothing needs the results.
fn fetch_stateful_control_flow(ir: &mut Body, graph: Graph) {
    let fetch = graph.fetch(ir);
    let known: HashSet<Value> = control_inputs(ir, fetch).iter().copied().collect();
    let islands = graph.nodes(ir).filter_map(|node| ir.cast::<Island>(node));
    let stateful =
        islands.filter(|i| i.wrapped_op(ir).is_some_and(|op| is_stateful_control_flow(ir, op)));
    let controls: Vec<Value> = stateful.map(|island| island.control(ir)).collect();
    for control in controls.into_iter().filter(|control| !known.contains(control)) {
        ir.push_operand(fetch, control);
    }
}

fn is_stateful_control_flow(ir: &Body, op: Op) -> bool {
    matches!(Tf::of(ir, op), Some(Tf::If | Tf::Case | Tf::While))
        && ir.bool_attr(op, keys::IS_STATELESS) == Some(false)
}

/// One control edge that fires when all of `controls` have, if there is any.
fn gather(ir: &mut Body, before: Island, controls: &[Value]) -> Option<Value> {
    if controls.len() < 2 {
        return controls.first().copied();
    }
    let island = Island::build(&mut ir.before(before), controls, |b| {
        NoOp::build(b);
        []
    });
    Some(island.control(ir))
}

/// The node that takes a control edge on behalf of `user`: the innermost that holds it.
fn waiting_node(ir: &Body, user: Op) -> Option<Op> {
    let is_node = |&op: &Op| ir.parent_op(op).is_some_and(|parent| ir.isa::<Graph>(parent));
    std::iter::once(user).chain(ir.ancestors(user)).find(is_node)
}
