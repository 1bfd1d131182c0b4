//! Drops ops, islands and control edges, and rewires what used them.

use super::targets::{by_function, find, is_node};
use atoll_dialect_executor::{Graph, Island, is_control, token_type};
use atoll_dialect_tf::ops::{Const, Placeholder};
use atoll_ir_core::prelude::*;

pub(super) fn nodes(module: &Module) -> Vec<(Func, Op)> {
    find(module, |ir, op| is_node(ir, op).then_some(op))
}

pub(super) fn drop_nodes(module: &mut Module, targets: &[(Func, Op)]) {
    let graph = CallGraph::of_references(module);
    for (func, ops) in by_function(targets) {
        remove(&mut module[func], &ops, graph.callers(func).is_empty());
    }
}

/// Erases `ops`, which are in program order. Each user that stays gets, in place of a result, an
/// operand of the same type, or else an argument, or else a constant. Arguments are added only if
/// `may_add_args`.
pub(super) fn remove(ir: &mut Body, ops: &[Op], may_add_args: bool) {
    let mut roots = Vec::new();
    let mut erased = HashSet::new();
    for &op in ops.iter().filter(|&&op| ir.is_live(op)) {
        // The two ends of a loop's back edge cannot live apart.
        let tokens = ir.results(op).iter().filter(|&&value| ir.ty(value) == token_type());
        for op in [op].into_iter().chain(tokens.flat_map(|&token| ir.users(token))) {
            if !erased.contains(&op) {
                roots.push(op);
                erased.extend(ir.walk(op));
            }
        }
    }
    let mut spare: HashMap<Type, Value> =
        ir.func_args().iter().rev().map(|&arg| (ir.ty(arg), arg)).collect();
    let mut waiting = IndexSet::default();
    for &op in &roots {
        for result in ir.results(op).to_vec() {
            let users = ir.users(result).filter(|user| !erased.contains(user));
            if is_control(ir, result) {
                waiting.extend(users);
            } else if users.count() > 0 {
                let ty = ir.ty(result);
                let value = same_input(ir, op, ty, &erased).unwrap_or_else(|| {
                    *spare.entry(ty).or_insert_with(|| make_value(ir, ty, may_add_args))
                });
                ir.replace_uses(result, value);
            } else if let Some(value) = same_input(ir, op, ir.ty(result), &erased) {
                // Lets a whole chain of ops collapse onto its first input.
                ir.replace_uses(result, value);
            }
        }
    }
    let gone: HashSet<Value> = roots.iter().flat_map(|&op| ir.results(op)).copied().collect();
    for user in waiting {
        ir.retain_operands(user, |_, value| !gone.contains(&value));
    }
    ir.erase_all(&roots);
    if may_add_args && ir.func_args().len() != ir.func_inputs().len() {
        let (inputs, mut attrs) = (ir.types(ir.func_args()), ir.all_arg_attrs());
        attrs.resize(inputs.len(), Dict::EMPTY);
        ir.set_func_type(&inputs, ir.func_type().results());
        ir.set_all_arg_attrs(attrs);
    }
}

/// An input of `op` that has the type `ty` and will stay.
fn same_input(ir: &Body, op: Op, ty: Type, erased: &HashSet<Op>) -> Option<Value> {
    let user = Island::op_of(ir, op);
    let stays = |value| ir.defining_op(value).is_none_or(|producer| !erased.contains(&producer));
    ir.operands(user).iter().copied().find(|&value| ir.ty(value) == ty && stays(value))
}

/// Makes a value of type `ty` that every op of the function can see.
fn make_value(ir: &mut Body, ty: Type, may_add_args: bool) -> Value {
    let entry = ir.body(ir.root());
    if may_add_args {
        return ir.add_arg(entry, ty, Loc::Unknown);
    }
    let source = |b: &mut Builder<'_>| match (ty.static_shape(), Dense::element_width(ty.element()))
    {
        (Some(_), Some(width)) => {
            let zeros = Dense::from_bytes(ty, vec![0; width]);
            [Const::build(b, zeros)]
        }
        _ => [Placeholder::build(b, ty).output(b)],
    };
    match Graph::of_function(ir) {
        Some(graph) => Island::build(&mut ir.at_start(ir.body(graph)), &[], source).outputs(ir)[0],
        None => source(&mut ir.at_start(entry))[0],
    }
}

pub(super) fn control_edges(module: &Module) -> Vec<(Func, (Op, Value))> {
    find(module, |ir, op| {
        let controls = ir.operands(op).iter().filter(|&&value| is_control(ir, value));
        Vec::from_iter(controls.map(|&control| (op, control)))
    })
}

pub(super) fn drop_control_edges(module: &mut Module, targets: &[(Func, (Op, Value))]) {
    for (func, edges) in by_function(targets) {
        for edges in edges.chunk_by(|a, b| a.0 == b.0) {
            let gone: HashSet<Value> = edges.iter().map(|edge| edge.1).collect();
            module[func].retain_operands(edges[0].0, |_, value| !gone.contains(&value));
        }
    }
}
