//! Where an op passes one variable as several arguments, makes its functions use only the first.
//! Lifting takes arguments for different variables, and would hide a write from the other's reads.

use super::handles::{is_handle, passes_variables};
use crate::prelude::*;
use crate::tf::callees;
use atoll_dialect_tf::ops::ReadVariable;

/// Pairs of arguments: the first that gets a variable, and a later one that gets it too.
type Repeats = Vec<(usize, usize)>;

/// Merges the arguments of the ops in each scope, and then of those in the functions that they run.
pub(super) fn merge(module: &mut Module, mut scopes: Vec<(Func, Op)>) {
    let mut copies: HashMap<(Func, Repeats), Func> = HashMap::new();
    let mut seen = HashSet::new();
    while let Some((func, scope)) = scopes.pop() {
        let ir = &module[func];
        if !ir.may_name_symbols() {
            continue;
        }
        for op in Vec::from_iter(ir.nested(scope).filter(|&op| passes_variables(ir, op))) {
            let ir = &module[func];
            let callee =
                module.callee(ir, op, keys::F).filter(|&it| callees::is_plain(&module[it]));
            let funcs = callee.map(|it| vec![it]).or_else(|| callees::branches(module, ir, op));
            let mut funcs = funcs.unwrap_or_default();
            let repeats = repeats(module, ir, op, &funcs);
            if !repeats.is_empty() {
                for func in &mut funcs {
                    let copy = copies.entry((*func, repeats.clone()));
                    *func = *copy.or_insert_with(|| module.add(merged(&module[*func], &repeats)));
                }
                let name = Attr::symbol(module[funcs[0]].func_name());
                module.with_body(func, |ir, module| match callee {
                    Some(_) => ir.set_attr(op, keys::F, name),
                    None => callees::set_branches(module, ir, op, &funcs),
                });
            }
            funcs.retain(|&func| seen.insert(func));
            scopes.extend(funcs.into_iter().map(|func| (func, module[func].root())));
        }
    }
}

/// The repeated variables of `op` that its `funcs` may write.
fn repeats(module: &Module, ir: &Body, op: Op, funcs: &[Func]) -> Repeats {
    let is_branch = matches!(Tf::of(ir, op), Some(Tf::If | Tf::Case));
    let given = ir.operands(op).get(usize::from(is_branch)..).unwrap_or_default();
    if funcs.iter().any(|&func| module[func].func_args().len() != given.len()) {
        return Vec::new();
    }
    let mut arguments: IndexMap<Value, Vec<usize>> = IndexMap::default();
    for (index, &value) in given.iter().enumerate().filter(|&(_, &value)| is_handle(ir, value)) {
        arguments.entry(origin(ir, value)).or_default().push(index);
    }
    let may_write = |&index: &usize| {
        funcs.iter().map(|&func| &module[func]).any(|ir| {
            let end = ir.terminator(ir.root());
            ir.users(ir.func_args()[index]).any(|user| user != end && !ir.isa::<ReadVariable>(user))
        })
    };
    let written = arguments.values().filter(|all| all.len() > 1 && all.iter().any(may_write));
    written.flat_map(|all| all[1..].iter().map(|&later| (all[0], later))).collect()
}

fn merged(function: &Body, repeats: &Repeats) -> Body {
    let mut ir = callees::private_copy(function, "_merged");
    let end = ir.terminator(ir.root());
    for &(first, later) in repeats {
        let (kept, repeated) = (ir.func_args()[first], ir.func_args()[later]);
        let is_carried = ir.operands(end).get(later).is_some_and(|&it| origin(&ir, it) == repeated);
        ir.replace_uses(repeated, kept);
        // A loop must hand each variable on in its own place.
        if is_carried {
            ir.set_operand(end, later, repeated);
        }
    }
    ir.sync_func_type();
    ir
}

/// `value`, before any identities.
fn origin(ir: &Body, mut value: Value) -> Value {
    while let Some(op) = ir.defining_op(value)
        && matches!(Tf::of(ir, op), Some(Tf::Identity | Tf::IdentityN))
        && let Some(index) = ir.results(op).iter().position(|&result| result == value)
        && let Some(&operand) = ir.operands(op).get(index)
    {
        value = operand;
    }
    value
}
