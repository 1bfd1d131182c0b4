//! Turns the control outputs of loop bodies into data, so that iterations can overlap.
//!
//! A loop does not start an iteration until all control outputs of the last have fired. Instead,
//! each chain of ops that share resources gets a loop variable, and waits only for itself:
//!
//! ```text
//! func.func @body(%v, %x) {                   func.func @body(%v, %x, %turn) {
//!                                               %_, %start = island wraps "tf.Identity"(%turn)
//!   %set = island wraps Assign(%v, %x)   =>     %set = island(%start) wraps Assign(%v, %x)
//!                                               %next, %_ = island(%set) wraps "tf.Identity"(%turn)
//!   tf_executor.fetch %v, %x, %set              tf_executor.fetch %v, %x, %next
//! ```

mod chains;

use crate::analysis::SideEffects;
use crate::prelude::*;
use atoll_dialect_executor::{Graph, Island, control_inputs};
use atoll_dialect_tf::ops::{Const, Identity, NoOp, While};
use atoll_ir_core::Key;

/// `--tf-executor-convert-control-to-data-outputs`.
pub static CONTROL_TO_DATA_OUTPUTS: Pass = Pass::per_module(
    "tf-executor-convert-control-to-data-outputs",
    "Replaces the control outputs of loop bodies with a data output for each chain of side effects.",
    run,
)
.with_options(&[COMPOSITE]);

const COMPOSITE: PassOption = PassOption::flag(
    "composite-tpuexecute-side-effects",
    false,
    "Takes a variable on a composite device to be a separate one on each device.",
);

/// On a function's argument, the virtual device that stands for one copy of it on each replica.
const COMPOSITE_DEVICE: Key = "tf._composite_device";

/// A `tf.While`, with the function and the island that hold it.
#[derive(Clone, Copy)]
struct Loop {
    func: Func,
    island: Island,
    op: While,
}

fn run(module: &mut Module, cx: &Context<'_>) -> Result {
    cx.run(&super::VERIFY_FOR_EXPORT, "", module)?;
    let loops = loops_by_body(module);
    if loops.is_empty() {
        return Ok(());
    }
    let (effects, mentions) = (SideEffects::with_private_resources(module), mentions(module));
    let mut plans = Vec::new();
    for (body, loops) in loops {
        let ir = &module[body];
        let Some(graph) = Graph::of_function(ir) else { continue };
        let Some(conds) = own_conditions(module, body, &loops, &mentions) else { continue };
        if control_inputs(ir, graph.fetch(ir)).is_empty() {
            continue;
        }
        let composite =
            if cx.flag(&COMPOSITE) { composite_args(module, body, &loops) } else { vec![] };
        if let Some(chains) = chains::find(ir, graph, &effects, body, &composite) {
            plans.push((body, graph, chains, conds, loops));
        }
    }
    for (body, graph, chains, conds, loops) in plans {
        thread_chains(&mut module[body], graph, &chains);
        for cond in conds {
            add_turns(&mut module[cond], chains.len());
        }
        for each in loops {
            pass_turns(&mut module[each.func], each, chains.len());
        }
    }
    Ok(())
}

fn loops_by_body(module: &Module) -> IndexMap<Func, Vec<Loop>> {
    let mut loops = IndexMap::<_, Vec<_>>::default();
    for (func, ir) in module.bodies() {
        for op in ir.snapshot::<While>() {
            let island = ir.parent_op(op).and_then(|parent| ir.cast::<Island>(parent));
            let island = island.filter(|island| island.wrapped_op(ir).is_some());
            if let (Some(island), Some(body)) = (island, module.callee(ir, op, keys::BODY)) {
                loops.entry(body).or_default().push(Loop { func, island, op });
            }
        }
    }
    loops
}

/// How often each function is named.
fn mentions(module: &Module) -> HashMap<Func, usize> {
    let mut counts = HashMap::new();
    for (_, ir) in module.bodies() {
        for op in ir.walk(ir.root()) {
            ir.attrs(op).for_each_symbol(&mut |symbol| {
                if let Some(func) = module.lookup(symbol.root()) {
                    *counts.entry(func).or_default() += 1;
                }
            });
        }
    }
    counts
}

/// The conditions of `loops`, if nothing else relies on their signatures or on that of `body`.
fn own_conditions(
    module: &Module,
    body: Func,
    loops: &[Loop],
    mentions: &HashMap<Func, usize>,
) -> Option<Vec<Func>> {
    let mut conds = IndexMap::<Func, usize>::default();
    for each in loops {
        *conds.entry(module.callee(&module[each.func], each.op, keys::COND)?).or_default() += 1;
    }
    let is_own =
        |func, count| mentions.get(&func) == Some(&count) && !module[func].is_declaration();
    (is_own(body, loops.len()) && conds.iter().all(|(&cond, &count)| is_own(cond, count)))
        .then(|| conds.into_keys().collect())
}

/// The arguments of `body` for which a loop passes a variable on a composite device.
fn composite_args(module: &Module, body: Func, loops: &[Loop]) -> Vec<Value> {
    let is_composite = |index: usize, each: &Loop| {
        let ir = &module[each.func];
        let arg = ir.operands(each.op).get(index).and_then(|&operand| ir.func_arg_index(operand));
        arg.is_some_and(|arg| ir.arg_attr(arg, COMPOSITE_DEVICE).is_some())
    };
    let args = module[body].func_args().iter().enumerate();
    args.filter(|&(i, _)| loops.iter().any(|each| is_composite(i, each)))
        .map(|(_, &arg)| arg)
        .collect()
}

/// Adds `count` arguments, whose values mean nothing: one arrives when it is a chain's turn.
fn add_turns(ir: &mut Body, count: usize) -> Vec<Value> {
    let (block, loc) = (ir.body(ir.root()), ir.loc(ir.root()).clone());
    let mut attrs = ir.all_arg_attrs();
    let turns =
        (0..count).map(|_| ir.add_arg(block, Type::scalar(Type::I32), loc.clone())).collect();
    ir.sync_func_type();
    attrs.resize(ir.func_args().len(), Dict::EMPTY);
    ir.set_all_arg_attrs(attrs);
    turns
}

fn thread_chains(ir: &mut Body, graph: Graph, chains: &[Vec<Island>]) {
    let (fetched, mut attrs) = (take_fetched_controls(ir, graph), ir.all_result_attrs());
    let (fetch, end) = (graph.fetch(ir), ir.terminator(ir.root()));
    let first = ir.first_op(ir.body(graph)).unwrap_or(fetch.op());
    for (chain, turn) in chains.iter().zip(add_turns(ir, chains.len())) {
        let pass_on = |b: &mut Builder<'_>| [Identity::build(b, turn)];
        let start =
            Island::build(&mut ir.before(first).located_as(graph), &[], pass_on).control(ir);
        for &island in chain {
            ir.push_operand(island, start);
        }
        let mut last: Vec<Value> = chain.iter().map(|island| island.control(ir)).collect();
        last.retain(|control| fetched.contains(control));

        let next = Island::build(&mut ir.before(fetch).located_as(graph), &last, pass_on);
        ir.push_operand(fetch, ir.result(next, 0));
        let result = ir.push_result(graph, ir.ty(turn));
        ir.push_operand(end, result);
    }
    ir.sync_func_type();
    attrs.resize(ir.func_results().len(), Dict::EMPTY);
    ir.set_all_result_attrs(attrs);
}

/// Removes the control outputs of `graph` and the `tf.NoOp`s that only gather them, and returns
/// all the control edges met on the way.
fn take_fetched_controls(ir: &mut Body, graph: Graph) -> HashSet<Value> {
    let (fetch, data) = (graph.fetch(ir), ir.results(graph).len());
    let mut fetched: HashSet<Value> = control_inputs(ir, fetch).iter().copied().collect();
    ir.retain_operands(fetch, |index, _| index < data);
    for node in graph.snapshot_nodes(ir).into_iter().rev() {
        let Some(island) = ir.cast::<Island>(node) else { continue };
        let is_barrier = island.wrapped_op(ir).is_some_and(|op| ir.isa::<NoOp>(op));
        if is_barrier && ir.is_unused(island) && fetched.contains(&island.control(ir)) {
            fetched.extend(ir.operands(island));
            ir.erase(island);
        }
    }
    fetched
}

/// Gives a loop `count` more variables.
fn pass_turns(ir: &mut Body, Loop { island, op, .. }: Loop, count: usize) {
    let first = |b: &mut Builder<'_>| [Const::build(b, Dense::scalar(Type::I32, 1))];
    let constant = Island::build(&mut ir.before(island), &[], first);
    let (turn, end) = (ir.result(constant, 0), island.yield_op(ir));
    for _ in 0..count {
        ir.push_operand(op, turn);
        let result = ir.push_result(op, ir.ty(turn));
        ir.insert_result(island, ir.operands(end).len(), ir.ty(turn));
        ir.push_operand(end, result);
    }
}
