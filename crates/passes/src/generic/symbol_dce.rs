//! Erases the symbols that nothing public leads to.
//!
//! ```text
//! func.func private @unused() { ... }
//! func.func private @used() { ... }       =>   func.func private @used() { ... }
//! func.func @main() { call @used() }           func.func @main() { call @used() }
//! ```

use crate::prelude::*;
use atoll_ir_core::Item;
use atoll_ir_core::ops::SYM_NAME;

/// `--symbol-dce`.
pub static SYMBOL_DCE: Pass = Pass::per_module(
    "symbol-dce",
    "Erases the private functions and other symbols that nothing public refers to.",
    |module, _| {
        sweep(module, Vec::new());
        Ok(())
    },
);

/// The names that lead to a symbol, outermost first.
type Path = Vec<Bytes>;

/// Keeps what is public, what `wanted` names, and all that those refer to.
fn sweep(module: &mut Module, mut wanted: Vec<Path>) {
    let (mut unreached, mut reached) = (HashMap::new(), Vec::new());
    for op in module.top().ops(module.block()) {
        match discardable_name(module, op) {
            Some(name) => drop(unreached.insert(name.clone(), op)),
            None => reached.push(op),
        }
    }
    if unreached.is_empty() && !module.items().any(|item| matches!(item, Item::Module(..))) {
        return;
    }
    let mut wanted_inside: HashMap<Bytes, Vec<Path>> = HashMap::new();
    loop {
        for mut path in wanted.drain(..) {
            let name = path.remove(0);
            reached.extend(unreached.remove(&name));
            if !path.is_empty() {
                wanted_inside.entry(name).or_default().push(path);
            }
        }
        let Some(op) = reached.pop() else { break };
        let (ir, users) = match module.item(op) {
            Item::Func(func) => {
                (&module[func], [module[func].symbol_users(), vec![module[func].root()]].concat())
            }
            Item::Op(op) => (module.top(), module.top().walk(op).collect()),
            Item::Module(..) => continue,
        };
        for op in users {
            ir.attrs(op).for_each_symbol(&mut |symbol| {
                wanted.push([symbol.root()].into_iter().chain(symbol.nested()).cloned().collect());
            });
        }
    }
    for op in unreached.into_values() {
        match module.item(op) {
            Item::Func(func) => drop(module.remove(func)),
            Item::Module(..) => drop(module.remove_module(op)),
            Item::Op(_) => module.top_mut().erase(op),
        }
    }
    for inner in module.nested_modules_mut() {
        let name = inner.attrs().get(SYM_NAME).and_then(Attr::as_bytes);
        let wanted = name.and_then(|name| wanted_inside.remove(name)).unwrap_or_default();
        sweep(inner, wanted);
    }
}

/// The name of `op`, if it is a symbol that is not public.
fn discardable_name(module: &Module, op: Op) -> Option<&Bytes> {
    let (ir, op) = match module.item(op) {
        Item::Func(func) => (&module[func], module[func].root()),
        Item::Module(_, inner) => (inner.top(), inner.top().root()),
        Item::Op(op) if module.top().has_trait(op, Traits::SYMBOL) => (module.top(), op),
        Item::Op(_) => return None,
    };
    if ir.symbol_visibility(op) == Visibility::Public { None } else { ir.bytes_attr(op, SYM_NAME) }
}
