//! Drops functions, and their arguments and results along with those of their calls.

use super::ops;
use super::targets::by_function;
use crate::flow;
use atoll_dialect_executor::Graph;
use atoll_dialect_tf::{keys, ops::While};
use atoll_ir_core::Item;
use atoll_ir_core::prelude::*;

/// Everything at the top level, as ops of [`Module::top`].
pub(super) fn items(module: &Module) -> Vec<Op> {
    module.top().ops(module.block()).collect()
}

/// Drops the items, and the ops that name one of the functions among them.
pub(super) fn drop_items(module: &mut Module, stubs: &[Op]) {
    let graph = CallGraph::of_references(module);
    let mut calls: IndexMap<Func, Vec<Op>> = IndexMap::default();
    for &stub in stubs.iter().rev() {
        match module.item(stub) {
            Item::Func(func) => {
                module.remove(func);
                for &(caller, call) in graph.callers(func) {
                    calls.entry(caller).or_default().push(call);
                }
            }
            Item::Module(..) => drop(module.remove_module(stub)),
            Item::Op(op) if module.top().is_unused(op) => module.top_mut().erase(op),
            Item::Op(_) => {}
        }
    }
    for (func, calls) in calls {
        if module.is_live(func) {
            let ir = &mut module[func];
            let node = |op| flow::wrapping_island(ir, op).unwrap_or(op);
            let calls: HashSet<Op> = calls.into_iter().map(node).collect();
            let in_order = Vec::from_iter(ir.all_ops().filter(|op| calls.contains(op)));
            ops::remove(ir, &in_order, graph.callers(func).is_empty());
        }
    }
}

/// Functions that must keep one signature, such as the branches of an `If`, and the ops that call them.
struct Family {
    funcs: IndexSet<Func>,
    calls: IndexSet<(Func, Op)>,
}

impl Family {
    fn of(module: &Module, graph: &CallGraph, func: Func) -> Family {
        let (mut funcs, mut calls) = (IndexSet::from_iter([func]), IndexSet::default());
        let mut next = 0;
        while let Some(&func) = funcs.get_index(next) {
            next += 1;
            for &(caller, call) in graph.callers(func) {
                calls.insert((caller, call));
                funcs.extend(module.named_funcs(&module[caller], call));
            }
        }
        Family { funcs, calls }
    }

    /// The body of the loop that calls the family. A loop's arguments and results go in pairs.
    fn loop_body(&self, module: &Module) -> Option<Func> {
        let mut loops =
            self.calls.iter().filter(|&&(caller, call)| module[caller].isa::<While>(call));
        loops.find_map(|&(caller, call)| module.callee(&module[caller], call, keys::BODY))
    }

    /// Drops the results at `gone` from `funcs` and from every call, if nothing uses them.
    fn drop_results(&self, module: &mut Module, funcs: &[Func], gone: &HashSet<usize>) {
        for &func in funcs {
            let ir = &mut module[func];
            let graph = Graph::of_function(ir);
            ir.retain_func_results(|index| !gone.contains(&index));
            retain_names(ir, "outputs", gone);
            // Only a function that returns all that its graph fetches can be exported.
            if let Some(graph) = graph {
                let is_used =
                    Vec::from_iter(ir.results(graph).iter().map(|&result| ir.has_uses(result)));
                ir.retain_operands(graph.fetch(ir), |index, _| is_used.get(index) != Some(&false));
                ir.retain_results(graph, |index| is_used[index]);
            }
        }
        for &(caller, call) in &self.calls {
            let ir = &mut module[caller];
            if let Some(island) = flow::wrapping_island(ir, call) {
                ir.retain_operands(ir.terminator(island), |index, _| !gone.contains(&index));
                ir.retain_results(island, |index| !gone.contains(&index));
            }
            ir.retain_results(call, |index| !gone.contains(&index));
        }
    }

    fn is_result_unused(&self, module: &Module, index: usize) -> bool {
        self.calls.iter().all(|&(caller, call)| {
            let ir = &module[caller];
            let node = flow::wrapping_island(ir, call).unwrap_or(call);
            index < ir.results(call).len() && !ir.has_uses(ir.result(node, index))
        })
    }
}

/// Lists `0..count` for the first function of each family.
fn positions(module: &Module, count: fn(&Body) -> usize) -> Vec<(Func, usize)> {
    let (graph, mut seen, mut found) =
        (CallGraph::of_references(module), HashSet::new(), Vec::new());
    for (func, ir) in module.bodies() {
        if !seen.contains(&func) {
            seen.extend(Family::of(module, &graph, func).funcs);
            found.extend((0..count(ir)).map(|index| (func, index)));
        }
    }
    found
}

pub(super) fn results(module: &Module) -> Vec<(Func, usize)> {
    positions(module, |ir| ir.func_results().len())
}

pub(super) fn drop_results(module: &mut Module, targets: &[(Func, usize)]) {
    let graph = CallGraph::of_references(module);
    for (func, indices) in by_function(targets) {
        let family = Family::of(module, &graph, func);
        if family.loop_body(module).is_none() {
            let gone = indices
                .into_iter()
                .filter(|&index| family.is_result_unused(module, index))
                .collect();
            family.drop_results(module, &Vec::from_iter(family.funcs.iter().copied()), &gone);
        }
    }
}

pub(super) fn arguments(module: &Module) -> Vec<(Func, usize)> {
    positions(module, |ir| ir.func_inputs().len())
}

pub(super) fn drop_arguments(module: &mut Module, targets: &[(Func, usize)]) {
    let graph = CallGraph::of_references(module);
    for (func, indices) in by_function(targets) {
        let (family, count) = (Family::of(module, &graph, func), module[func].func_inputs().len());
        if family.funcs.iter().any(|&func| module[func].func_inputs().len() != count) {
            continue;
        }
        let body = family.loop_body(module);
        let is_unused = |func: Func, index: usize| {
            let ir = &module[func];
            let is_carried =
                |at: Use| body == Some(func) && at.index == index && is_exit(ir, at.op);
            ir.func_args().get(index).is_none_or(|&arg| ir.uses(arg).all(is_carried))
        };
        let can_go = |&index: &usize| {
            family.funcs.iter().all(|&func| is_unused(func, index))
                && (body.is_none() || family.is_result_unused(module, index))
        };
        let gone: HashSet<usize> = indices.into_iter().filter(can_go).collect();
        if let Some(body) = body {
            family.drop_results(module, &[body], &gone);
        }
        for &func in &family.funcs {
            module[func].retain_func_args(|index| !gone.contains(&index));
            retain_names(&mut module[func], "inputs", &gone);
        }
        for &(caller, call) in &family.calls {
            // A condition or a branch's index comes before the arguments.
            let first = module[caller].operands(call).len().saturating_sub(count);
            module[caller].retain_operands(call, |index, _| {
                index < first || !gone.contains(&(index - first))
            });
        }
    }
}

fn is_exit(ir: &Body, op: Op) -> bool {
    ir.isa::<atoll_ir_core::ops::func::Return>(op)
}

/// Keeps the names of an entry function's `inputs` or `outputs` in step with its signature.
fn retain_names(ir: &mut Body, list: &'static str, gone: &HashSet<usize>) {
    let Some(entry) = ir.attr(ir.root(), keys::ENTRY_FUNCTION).and_then(Attr::as_dict) else {
        return;
    };
    let Some(names) = entry.get(list).and_then(Attr::as_str) else { return };
    let kept = names.split(',').enumerate().filter(|(index, _)| !gone.contains(index));
    let entry = entry.with(list, Vec::from_iter(kept.map(|(_, name)| name)).join(","));
    ir.set_attr(ir.root(), keys::ENTRY_FUNCTION, entry);
}
