//! Replaces each optional of one tensor with that tensor, also across calls and `If`s.
//!
//! ```text
//! %o = "tf.OptionalFromValue"(%x)          %o = "tf.Identity"(%x)
//! %p = call @f(%o)                    =>   %y = call @f(%o)
//! %y = "tf.OptionalGetValue"(%p)
//! ```
//!
//! An empty optional becomes a value from nowhere, which the program must not read.

use super::callees::unanimous;
use crate::prelude::*;
use crate::rewrite::{cast_to, rewrite_greedily};
use atoll_dialect_tf::ops::{Identity, If};
use atoll_ir_core::ops::builtin::UnrealizedCast;
use std::collections::VecDeque;

/// `--tf-decompose-optionals`.
pub static DECOMPOSE_OPTIONALS: Pass = Pass::per_module(
    "tf-decompose-optionals",
    "Replaces each optional with the tensor that it holds, in the types of calls and `If`s too.",
    run,
);

fn run(module: &mut Module, cx: &Context<'_>) -> Result {
    let graph = CallGraph::of_call_sites(module);
    let recursive: HashSet<Func> =
        graph.components().into_iter().filter(|it| graph.is_cycle(it)).flatten().collect();
    let mut worklist = VecDeque::from(module.funcs());
    worklist.retain(|&func| !module[func].is_declaration());
    let mut listed: HashSet<Func> = worklist.iter().copied().collect();
    while let Some(func) = worklist.pop_front() {
        listed.remove(&func);
        let changed = propagate(module, cx, &graph, &recursive, func)?;
        worklist.extend(changed.into_iter().filter(|&func| listed.insert(func)));
    }
    // Any other op that takes an optional, such as `OptionalHasValue`, has now lost it.
    module.verify().map_err(|error| {
        error.help("once decomposed, an optional can only pass through calls and `If`s")
    })
}

/// Decomposes the optionals of `start`, and returns the functions that need another look.
///
/// A callee that gets new types is done before the next call, so a chain of calls takes one round.
fn propagate(
    module: &mut Module,
    cx: &Context<'_>,
    graph: &CallGraph,
    recursive: &HashSet<Func>,
    start: Func,
) -> Result<Vec<Func>> {
    let (mut steps, mut changed) = (vec![(start, Step::Enter)], Vec::new());
    while let Some((func, step)) = steps.pop() {
        match step {
            Step::Enter => {
                rewrite_greedily(&mut module[func], cx, unwrap)?;
                steps.push((func, Step::Leave));
                let calls = module[func].symbol_users();
                steps.extend(calls.into_iter().rev().map(|op| (func, Step::Call(op))));
            }
            Step::Call(op) => {
                let Some((callees, args)) = site(module, &module[func], op) else { continue };
                // Callers that disagree could pull a type back and forth for ever, but not out of a variant.
                let is_settled = callees.iter().all(|callee| !recursive.contains(callee));
                steps.push((func, Step::Return { op, callees: callees.clone(), is_settled }));
                for callee in callees {
                    let is_only_call = graph.callers(callee).iter().all(|&call| call == (func, op));
                    let ir = &mut module[callee];
                    let params = ir.func_args().to_vec();
                    if !retype(ir, &params, &args, is_settled && is_only_call) {
                        continue;
                    }
                    ir.set_func_type(&ir.types(&params), ir.func_type().results());
                    if recursive.contains(&callee) {
                        changed.push(callee);
                    } else {
                        steps.push((callee, Step::Enter));
                    }
                }
            }
            Step::Return { op, callees, is_settled } => {
                let returned = callees.iter().map(|&it| Some(module[it].func_results().to_vec()));
                let results = module[func].results(op).to_vec();
                if let Some(returned) = unanimous(returned)
                    && retype(&mut module[func], &results, &returned, is_settled)
                {
                    changed.push(func);
                }
            }
            Step::Leave => {
                if sync_results(&mut module[func]) {
                    changed.extend(graph.callers(func).iter().map(|&(caller, _)| caller));
                }
            }
        }
    }
    Ok(changed)
}

enum Step {
    Enter,
    Call(Op),
    Return { op: Op, callees: Vec<Func>, is_settled: bool },
    Leave,
}

fn unwrap(ir: &mut Body, op: Op) -> Option<()> {
    let (kind, &[result]) = (Tf::of(ir, op)?, ir.results(op)) else { return None };
    let ty = ir.ty(result);
    let new = match (kind, ir.operands(op), types::subtypes(ty)) {
        (Tf::OptionalFromValue, &[value], _) => Identity::build(&mut ir.before(op), value),
        (Tf::OptionalGetValue, &[value], _) if !types::is_variant(ir.ty(value)) => {
            cast_to(&mut ir.before(op), value, ty)
        }
        (Tf::OptionalNone, _, &[held]) => {
            ir.before(op).value(UnrealizedCast::DEF, &[], held, Dict::EMPTY)
        }
        _ => return None,
    };
    ir.replace_op(op, &[new]);
    Some(())
}

/// The functions that a call or an `If` runs, and the types that it passes them.
fn site(module: &Module, ir: &Body, op: Op) -> Option<(Vec<Func>, Vec<Type>)> {
    let site = ir.call_site(op).filter(|site| site.callee().is_some() || ir.isa::<If>(op))?;
    let defined = |name: &Bytes| module.lookup(name).filter(|&func| !module[func].is_declaration());
    let callees =
        site.callees.iter().map(|symbol| defined(symbol.root())).collect::<Option<_>>()?;
    Some((callees, ir.types(site.args).to_vec()))
}

/// Gives `values` the `types` that unwrap them, or all of those. Says whether any changed.
fn retype(ir: &mut Body, values: &[Value], types: &[Type], takes_all: bool) -> bool {
    let start = ir.revision();
    for (&value, &ty) in values.iter().zip(types) {
        let unwraps = types::is_variant(ir.ty(value)) && !types::is_variant(ty);
        let wraps = !types::is_variant(ir.ty(value)) && types::is_variant(ty);
        if ir.ty(value) != ty && (unwraps || takes_all && !wraps) {
            ir.set_type(value, ty);
        }
    }
    ir.revision() != start
}

/// Declares the types that the function returns, and says whether they are new.
fn sync_results(ir: &mut Body) -> bool {
    let is_stale =
        ir.func_returns().next().is_some_and(|end| *ir.operand_types(end) != *ir.func_results());
    if is_stale {
        ir.sync_func_type();
    }
    is_stale
}
