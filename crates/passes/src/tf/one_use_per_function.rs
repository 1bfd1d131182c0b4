//! Copies functions until one op at most names each, so that each can be fitted to its caller:
//! `call @g; call @g` becomes `call @g; call @g_0`.

use super::callees;
use crate::prelude::*;
use atoll_dialect_tf::ops;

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
    let mut unseen = module.funcs();
    let mut users: HashMap<Func, Vec<(Func, Op)>> = HashMap::new();
    let (mut copies, mut copied_ops) = (0, 0);
    while !unseen.is_empty() {
        let mut shared = Vec::new();
        for caller in unseen.drain(..) {
            for (op, callee) in callees::references(module, &module[caller]) {
                let all = users.entry(callee).or_default();
                all.push((caller, op));
                shared.extend((all.len() == 2).then_some(callee));
            }
        }
        if copies == 0 {
            expect_no_recursion(module, &users)?;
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

fn expect_no_recursion(module: &Module, users: &HashMap<Func, Vec<(Func, Op)>>) -> Result {
    let calls_of = |func: Func| {
        let all = users.get(&func).into_iter().flatten();
        all.filter(|&&(caller, op)| ops::callee_key(&module[caller], op).is_some())
    };
    // This order has each function after its callers, unless they form a cycle.
    let order = callees::post_order(module.funcs(), |f| calls_of(f).map(|call| call.0).collect());
    let mut earlier = HashSet::new();
    for func in order {
        if let Some(&(caller, op)) = calls_of(func).find(|call| !earlier.contains(&call.0)) {
            let name = module[func].func_name();
            let error = module.error(format!("`@{name}` is recursive, which cannot be compiled"));
            let error = error.note(module[caller].loc(op), "this call is part of the cycle");
            return Err(error.help("express the repetition with `tf.While`"));
        }
        earlier.insert(func);
    }
    Ok(())
}

fn too_many_copies(module: &Module, func: Func, copies: usize) -> Diagnostic {
    let ir = &module[func];
    let error = module.error(format!("functions are still shared after {copies} copies"));
    let error = error.note(ir.loc(ir.root()), "this one was to be copied next");
    error.help("look for recursion, or for many levels of functions that each call the next twice")
}
