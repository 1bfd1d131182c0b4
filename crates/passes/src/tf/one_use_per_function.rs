//! Copies functions until one op at most names each, so that each can be fitted to its caller:
//! `call @g; call @g` becomes `call @g; call @g_0`.

use super::callees;
use crate::prelude::*;

/// `--tf-guarantee-all-funcs-one-use`.
pub static ONE_USE_PER_FUNCTION: Pass = Pass::per_module(
    "tf-guarantee-all-funcs-one-use",
    "Gives each op that names a function a copy of its own.",
    run,
);

/// Functions that each call the next twice double at every level, so there must be an end.
const MAX_COPIES: usize = 100_000;
const MAX_COPIED_OPS: usize = 20_000_000;

fn run(module: &mut Module, _: &Context<'_>) -> Result {
    expect_no_recursion(module)?;
    let mut unseen = module.funcs();
    let mut users: HashMap<Func, Vec<(Func, Op)>> = HashMap::new();
    let (mut copies, mut copied_ops) = (0, 0);
    while !unseen.is_empty() {
        let mut shared = Vec::new();
        for caller in unseen.drain(..) {
            let ir = &module[caller];
            for op in ir.symbol_users() {
                for callee in module.named_funcs(ir, op) {
                    let all = users.entry(callee).or_default();
                    if all.last() != Some(&(caller, op)) {
                        all.push((caller, op));
                        if all.len() == 2 {
                            shared.push(callee);
                        }
                    }
                }
            }
        }
        shared.sort_by_key(|func| module.top().order_key(func.stub()));
        for func in shared {
            for user in users.entry(func).or_default().split_off(1) {
                copied_ops += module[func].op_count();
                if copies == MAX_COPIES || copied_ops > MAX_COPIED_OPS {
                    return Err(too_many_copies(module, func, copies));
                }
                let copy = give_copy(module, func, user, copies);
                users.insert(copy, vec![user]);
                unseen.push(copy);
                copies += 1;
            }
        }
    }
    Ok(())
}

fn give_copy(module: &mut Module, func: Func, (caller, op): (Func, Op), number: usize) -> Func {
    let copy = module.add(callees::private_copy(&module[func], &format!("_{number}")));
    let (old, new) = (module[func].func_name().clone(), module[copy].func_name().clone());
    let ir = &mut module[caller];
    let renamed =
        ir.attrs(op).map_symbols(&mut |symbol| (*symbol.root() == old).then(|| Attr::symbol(&new)));
    if let Some(attrs) = renamed {
        ir.set_attrs(op, attrs);
    }
    copy
}

fn expect_no_recursion(module: &Module) -> Result {
    let graph = CallGraph::of_calls(module);
    let Some(cycle) = graph.components().into_iter().find(|it| graph.is_cycle(it)) else {
        return Ok(());
    };
    let (func, members) = (cycle[0], HashSet::<Func>::from_iter(cycle));
    let name = module[func].func_name();
    let mut error = module.error(format!("`@{name}` is recursive, which cannot be compiled"));
    if let Some(&(caller, op)) = graph.callers(func).iter().find(|call| members.contains(&call.0)) {
        error = error.note(module[caller].loc(op), "this call is part of the cycle");
    }
    Err(error.help("express the repetition with `tf.While`"))
}

fn too_many_copies(module: &Module, func: Func, copies: usize) -> Diagnostic {
    let ir = &module[func];
    let error = module.error(format!("functions are still shared after {copies} copies"));
    let error = error.note(ir.loc(ir.root()), "this one was to be copied next");
    error.help("look for recursion, or for many levels of functions that each call the next twice")
}
