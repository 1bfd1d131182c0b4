//! The rules of ops that name functions: each must exist, and fit the op.

use super::check::{Check, ensure};
use crate::{Tf, keys, ops, types};
use atoll_ir_core::{Attr, Body, Key, Module, Result, Type};
use smallvec::SmallVec;

fn function<'m>(c: Check<'_>, name: Option<&Attr>, module: &'m Module) -> Result<&'m Body> {
    let found = if let Some(Attr::Symbol(symbol)) = name { module.resolve(symbol) } else { None };
    found.ok_or_else(|| {
        let name = name.map(Attr::to_string).unwrap_or_default();
        c.error(format_args!("refers to `{name}`, which is no function of this module"))
    })
}

fn each(types: &[Type]) -> impl ExactSizeIterator<Item = Type> + Clone {
    types.iter().copied()
}

fn takes(c: Check<'_>, callee: &Body, count: usize) -> Result {
    let wanted = callee.func_inputs().len();
    if wanted == count {
        return Ok(());
    }
    let name = callee.func_name();
    let error =
        c.error(format_args!("passes {count} argument(s) to `@{name}`, which takes {wanted}"));
    Err(error.note(callee.loc(callee.root()), "the function is defined here"))
}

pub(super) fn call(c: Check<'_>, module: &Module) -> Result {
    let callee = function(c, c.attr(keys::F), module)?;
    match c.kind {
        Tf::BatchFunction => Ok(()),
        _ => takes(c, callee, ops::call_args(c.ir, c.op).len()),
    }
}

pub(super) fn branches(c: Check<'_>, module: &Module) -> Result {
    let pair: &[Key] = if c.kind == Tf::If { &[keys::THEN_BRANCH, keys::ELSE_BRANCH] } else { &[] };
    let list = if c.kind == Tf::Case { c.list(keys::BRANCHES) } else { &[] };
    let mut all_inputs = SmallVec::<[&[Type]; 2]>::new();
    for name in pair.iter().filter_map(|key| c.attr(key)).chain(list) {
        let branch = function(c, Some(name), module)?;
        c.flows(
            ("its operands", c.types(&c.inputs[1..])),
            (format_args!("the arguments of `{name}`"), each(branch.func_inputs())),
        )?;
        c.flows(
            (format_args!("the results of `{name}`"), each(branch.func_results())),
            ("its own results", c.types(c.outputs)),
        )?;
        all_inputs.push(branch.func_inputs());
    }
    for index in 0..c.inputs.len() - 1 {
        let wanted =
            SmallVec::<[Type; 2]>::from_iter(all_inputs.iter().map(|inputs| inputs[index]));
        ensure!(
            c,
            types::cast_compatible(&wanted),
            "has branches that want incompatible types for argument {index}"
        );
    }
    Ok(())
}

pub(super) fn loop_functions(c: Check<'_>, module: &Module) -> Result {
    let cond = function(c, c.attr(keys::COND), module)?;
    let body = function(c, c.attr(keys::BODY), module)?;
    let count = cond.func_results().len();
    ensure!(c, count == 1, "needs one result from its condition, but gets {count}");
    super::control_flow::loop_types(c, cond.func_inputs(), body.func_inputs(), body.func_results())
}

pub(super) fn call_module(c: Check<'_>, module: &Module) -> Result {
    for name in c.list("function_list") {
        function(c, Some(name), module)?;
    }
    Ok(())
}

/// The function in the attribute `key`, which must take two arguments.
pub(super) fn binary_function<'m>(c: Check<'_>, key: Key, module: &'m Module) -> Result<&'m Body> {
    let callee = function(c, c.attr(key), module)?;
    takes(c, callee, 2).map(|()| callee)
}

pub(super) fn select_and_scatter(c: Check<'_>, module: &Module) -> Result {
    let select = binary_function(c, "select", module)?;
    let decides = matches!(select.func_results(), [ty] if ty.element() == Type::I1);
    ensure!(c, decides, "needs `@{}` to return one boolean", select.func_name());
    binary_function(c, "scatter", module).map(drop)
}

pub(super) fn variadic_reducer(c: Check<'_>, module: &Module) -> Result {
    let reducer = function(c, c.attr("reducer"), module)?;
    ensure!(
        c,
        reducer.single_block().is_some(),
        "needs `@{}` to be one block",
        reducer.func_name()
    );
    Ok(())
}
