//! What passes need in order to change the functions that an op calls.

use crate::prelude::*;
use atoll_dialect_tf::ops;

/// The functions of an `If`, a `Case` or a `While`, if each exists and has exactly one block.
pub(super) fn branches(module: &Module, ir: &Body, op: Op) -> Option<Vec<Func>> {
    let names = ops::branch_names(ir, op);
    let funcs = names.into_iter().map(|name| module.lookup(name).filter(|&f| is_plain(&module[f])));
    funcs.collect::<Option<Vec<_>>>().filter(|funcs| !funcs.is_empty())
}

/// Makes an `If`, a `Case` or a `While` run `funcs`.
pub(super) fn set_branches(module: &Module, ir: &mut Body, op: Op, funcs: &[Func]) {
    let symbols = funcs.iter().map(|&func| Attr::symbol(module[func].func_name()));
    let keys = match Tf::of(ir, op) {
        Some(Tf::If) => [keys::THEN_BRANCH, keys::ELSE_BRANCH],
        Some(Tf::While) => [keys::COND, keys::BODY],
        _ => return ir.set_attr(op, keys::BRANCHES, Attr::array(symbols)),
    };
    for (key, symbol) in keys.into_iter().zip(symbols) {
        ir.set_attr(op, key, symbol);
    }
}

/// Whether a function is one block that ends in `return`.
pub(super) fn is_plain(function: &Body) -> bool {
    function.single_block().is_some() && function.func_returns().next().is_some()
}

/// Refuses a function that is not plain.
pub(super) fn expect_plain(function: &Body) -> Result {
    if is_plain(function) {
        return Ok(());
    }
    let error = function.error(function.root(), "must be one block that ends in `return`");
    Err(error.help("express its control flow with `tf.If` and `tf.While`"))
}

/// What a plain function returns.
pub(super) fn returned(function: &Body) -> &[Value] {
    function.operands(function.terminator(function.root()))
}

/// The argument that a plain function returns as its result at `index`, if it is one.
pub(super) fn returned_arg(function: &Body, index: usize) -> Option<usize> {
    function.func_arg_index(*returned(function).get(index)?)
}

/// The answer that all branches give, if they agree.
pub(super) fn unanimous<T: PartialEq>(mut answers: impl Iterator<Item = Option<T>>) -> Option<T> {
    let first = answers.next()?;
    if answers.all(|answer| answer == first) { first } else { None }
}

/// A private copy of `function`, with `suffix` after its name.
pub(super) fn private_copy(function: &Body, suffix: &str) -> Body {
    let mut copy = function.clone();
    let name = Bytes::from([function.func_name(), suffix.as_bytes()].concat());
    copy.set_attr(copy.root(), atoll_ir_core::ops::SYM_NAME, name);
    copy.set_visibility(Visibility::Private);
    copy
}

/// How often each function is named, so that one with several users is copied before it changes.
pub(super) struct Users(HashMap<Func, usize>);

impl Users {
    pub(super) fn count(module: &Module) -> Users {
        let mut users = Users(HashMap::new());
        for (_, ir) in module.bodies() {
            users.note(module, ir);
        }
        users
    }

    /// Counts the references in `ir`.
    pub(super) fn note(&mut self, module: &Module, ir: &Body) {
        for func in ir.symbol_users().into_iter().flat_map(|op| module.named_funcs(ir, op)) {
            *self.0.entry(func).or_default() += 1;
        }
    }

    /// Gives an `If`, a `Case` or a `While` functions that nothing else uses, in place of `funcs`.
    pub(super) fn unshare(
        &mut self,
        module: &mut Module,
        ir: &mut Body,
        op: Op,
        funcs: &mut [Func],
    ) {
        for func in funcs.iter_mut() {
            if let Some(count) = self.0.get_mut(func).filter(|count| **count > 1) {
                *count -= 1;
                let copy = private_copy(&module[*func], "");
                self.note(module, &copy);
                *func = module.add(copy);
                self.0.insert(*func, 1);
            }
        }
        set_branches(module, ir, op, funcs);
    }
}

/// The attributes that go with an op when it changes form: its device, and those that start with
/// an underscore.
pub(super) fn carried_attrs(ir: &Body, op: Op) -> Dict {
    ir.attrs(op).filtered(|key, _| key == keys::DEVICE || key.starts_with('_'))
}
