//! The error for ops that XLA cannot compile and that may not move to the host.

use super::obstacle::{Obstacle, holds_strings};
use crate::prelude::*;
use atoll_ir_core::LocKind;
use std::collections::VecDeque;

/// A longer call path is cut short.
const MAX_CALLS: usize = 16;

pub(super) struct Rejected {
    pub func: Func,
    pub op: Op,
    pub obstacle: Obstacle,
}

/// For each function that a public one reaches, the call that does so by the shortest path.
type Callers = HashMap<Func, (Func, Op)>;

/// Fails with one error for each kind of op and obstacle, which lists all the ops it concerns.
pub(super) fn fail_if_any(module: &Module, rejected: &[Rejected]) -> Result {
    if rejected.is_empty() {
        return Ok(());
    }
    let mut groups: IndexMap<_, Vec<&Rejected>> = IndexMap::default();
    for one in rejected {
        let key = (module[one.func].name(one.op), matches!(one.obstacle, Obstacle::NoKernel));
        groups.entry(key).or_default().push(one);
    }
    let callers = callers(module);
    Diagnostic::fail_with_all(groups.values().map(|group| describe(module, &callers, group)))
}

fn describe(module: &Module, callers: &Callers, group: &[&Rejected]) -> Diagnostic {
    let (first, ir) = (group[0], &module[group[0].func]);
    let count = if group.len() > 1 { format!(" ({} ops)", group.len()) } else { String::new() };
    let mut error =
        ir.error(first.op, format!("cannot be compiled{count}: {}", why(first.obstacle)));
    let mut last_path = Vec::new();
    for (index, one) in group.iter().enumerate() {
        if index > 0 {
            error = error
                .note(module[one.func].loc(one.op), format!("here too: {}", why(one.obstacle)));
        }
        let path = call_path(module, callers, one);
        if path != last_path {
            error = path.iter().fold(error, |error, (loc, step)| error.note(loc, step.as_str()));
            last_path = path;
        }
    }
    let alternative = match first.obstacle {
        Obstacle::NoKernel => "or use an op that XLA supports",
        Obstacle::Strings(_) if !ir.operand_types(first.op).into_iter().any(holds_strings) => {
            "or return the numbers and make the strings outside the cluster"
        }
        Obstacle::Strings(_) => "or turn the strings into numbers before they reach the cluster",
    };
    error.help(format!(
        "let such ops run on the host with `tf.config.set_soft_device_placement(True)`, wrap them in \
         `tf.tpu.outside_compilation`, {alternative}"
    ))
}

fn why(obstacle: Obstacle) -> String {
    match obstacle {
        Obstacle::NoKernel => "XLA has no kernel for it".into(),
        Obstacle::Strings(ty) => format!("XLA has no strings, and it uses `{ty}`"),
    }
}

/// The calls that lead to an op, innermost first: those that were inlined, then those that remain.
fn call_path(module: &Module, callers: &Callers, one: &Rejected) -> Vec<(Loc, String)> {
    let mut path = Vec::new();
    let mut frames = vec![module[one.func].loc(one.op)];
    let mut is_op_itself = true;
    while let Some(loc) = frames.pop()
        && path.len() < MAX_CALLS
    {
        if let Some(LocKind::CallSite(callee, caller)) = loc.kind()
            && !is_node_with_stack(callee, caller)
        {
            frames.extend([caller, callee]);
        } else if let Some(LocKind::Fused(parts, _)) = loc.kind()
            && let Some(inlined) =
                parts.iter().find(|part| matches!(part.kind(), Some(LocKind::CallSite(..))))
        {
            frames.push(inlined);
        } else if !std::mem::take(&mut is_op_itself) {
            path.push((loc.clone(), "reached through this call".into()));
        }
    }
    let mut func = one.func;
    while let Some(&(caller, call)) = callers.get(&func)
        && path.len() < MAX_CALLS
    {
        let (inner, outer) = (module[func].func_name(), module[caller].func_name());
        path.push((
            module[caller].loc(call).clone(),
            format!("in `@{inner}`, which `@{outer}` runs here"),
        ));
        func = caller;
    }
    path
}

/// TensorFlow writes the frames of Python that made a node as calls too, but those have no node.
fn is_node_with_stack(callee: &Loc, caller: &Loc) -> bool {
    let is_python = |loc: &Loc| loc.position().is_some_and(|(file, ..)| !file.ends_with(".mlir"));
    let next = if let Some(LocKind::CallSite(next, _)) = caller.kind() { next } else { caller };
    matches!(callee.kind(), Some(LocKind::Name(..)))
        && is_python(next)
        && !matches!(next.kind(), Some(LocKind::Fused(..)))
}

fn callers(module: &Module) -> Callers {
    let is_public = |func: Func| module[func].visibility() == Visibility::Public;
    let mut pending: VecDeque<Func> =
        module.funcs().into_iter().filter(|&func| is_public(func)).collect();
    let mut callers = Callers::default();
    while let Some(caller) = pending.pop_front() {
        let ir = &module[caller];
        for op in ir.all_ops() {
            ir.attrs(op).for_each_symbol(&mut |symbol| {
                let callee = module.lookup(symbol.root());
                if let Some(callee) =
                    callee.filter(|&func| !is_public(func) && !callers.contains_key(&func))
                {
                    callers.insert(callee, (caller, op));
                    pending.push_back(callee);
                }
            });
        }
    }
    callers
}
