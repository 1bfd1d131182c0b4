//! The rules of the dialect's attributes, and of a saved model as a whole.

use super::marks::*;
use super::ops::{Asset, GlobalTensor, SessionInitializer};
use crate::types;

use atoll_ir_core::ops::builtin::ModuleOp;
use atoll_ir_core::ops::func::{ARG_ATTRS, Function, RES_ATTRS};
use atoll_ir_core::prelude::*;
use atoll_ir_core::{Item, Key};

const PREFIX: &str = "tf_saved_model.";
/// On an argument, the variable that it will be bound to.
const RESOURCE_NAME: Key = "tf.resource_name";

/// Checks the dialect's attributes on any op.
pub(super) fn attrs(ir: &Body, op: Op) -> Result {
    for (key, value) in own(ir.attrs(op)) {
        let fault = match key {
            SEMANTICS if !ir.isa::<ModuleOp>(op) => "which is only for a module",
            EXPORTED_NAMES if !can_export(ir, op) => {
                "which is only for a module's functions and global tensors"
            }
            EXPORTED_NAMES if !is_array_of(value, |name| name.as_bytes().is_some()) => {
                "which must be an array of strings"
            }
            INITIALIZER_TYPE if !ir.isa::<Function>(op) => "which is only for a function",
            INITIALIZER_TYPE if !matches!(value.as_str(), Some("restore_op" | "init_op")) => {
                r#"which must be "restore_op" or "init_op""#
            }
            SEMANTICS | EXPORTED_NAMES | INITIALIZER_TYPE | UNDER_CONSTRUCTION => continue,
            _ => "which the dialect does not define",
        };
        return Err(ir.error(op, format_args!("has the attribute `{key}`, {fault}")));
    }
    if ir.isa::<Function>(op) { signature_attrs(ir, op) } else { Ok(()) }
}

fn can_export(ir: &Body, op: Op) -> bool {
    match ir.parent_op(op) {
        Some(parent) => ir.isa::<GlobalTensor>(op) && ir.isa::<ModuleOp>(parent),
        None => ir.isa::<Function>(op),
    }
}

#[inline]
fn own(attrs: &Dict) -> impl Iterator<Item = (Key, &Attr)> {
    attrs.iter().filter(|(key, _)| key.starts_with(PREFIX))
}

fn is_array_of(attr: &Attr, is_item: impl Fn(&Attr) -> bool) -> bool {
    attr.as_array().is_some_and(|items| items.iter().all(is_item))
}

/// The attributes of each argument or each result, as far as any has some.
fn dicts(ir: &Body, op: Op, list: Key) -> impl Iterator<Item = &Dict> {
    ir.array_attr(op, list).into_iter().flatten().filter_map(Attr::as_dict)
}

fn signature_attrs(ir: &Body, op: Op) -> Result {
    let is_step = |step: &Attr| {
        step.as_bytes().is_some() || step.as_int().is_some() && step.ty() == Some(Type::I64)
    };
    for (list, what) in [(ARG_ATTRS, "an argument"), (RES_ATTRS, "a result")] {
        for (key, value) in dicts(ir, op, list).flat_map(own) {
            let fault = match key {
                INDEX_PATH if is_array_of(value, is_step) => continue,
                INDEX_PATH => "which must be an array of strings and `i64`s",
                BOUND_INPUT if list == ARG_ATTRS && value.as_symbol().is_some() => continue,
                BOUND_INPUT if list == ARG_ATTRS => "which must be a symbol",
                _ => "which the dialect does not define there",
            };
            return Err(ir.error(op, format_args!("has `{key}` on {what}, {fault}")));
        }
    }
    Ok(())
}

pub(super) fn module(module: &Module) -> Result {
    let items = || {
        module.items().filter_map(|item| match item {
            Item::Func(func) => Some((&module[func], module[func].root())),
            Item::Op(op) => Some((module.top(), op)),
            Item::Module(..) => None,
        })
    };
    let is_model = is_saved_model(module);
    if !is_model && let Some((ir, op)) = items().find(|&(ir, op)| ir.has_attr(op, EXPORTED_NAMES)) {
        return Err(ir.error(op, format_args!("is exported, but its module lacks `{SEMANTICS}`")));
    }
    if is_model {
        let mut seen = HashMap::new();
        for (ir, op) in items() {
            for name in exported_names(ir, op) {
                if let Some(first) = seen.insert(name, ir.loc(op)) {
                    let error = ir.error(op, format_args!("is exported as {name}, which is taken"));
                    return Err(error.note(first, "first exported here"));
                }
            }
        }
        for (_, ir) in module.bodies() {
            visibility(ir)?;
        }
        initializers(module)?;
        for (ir, op) in items() {
            no_use_of_exports(ir, op, module)?;
        }
    }
    let mut by_name = None;
    for (_, ir) in module.bodies() {
        if is_exported(ir, ir.root()) {
            exported_signature(ir, module.attrs().contains(UNDER_CONSTRUCTION))?;
        }
        if !ir.attrs(ir.root()).may_mention(DIALECT_NAME) {
            continue;
        }
        for index in 0..dicts(ir, ir.root(), ARG_ATTRS).count() {
            let Some(name) = bound_input(ir, index) else { continue };
            let target = by_name.get_or_insert_with(|| globals(module)).get(name);
            binding(ir, index, module, target)?;
        }
    }
    Ok(())
}

fn visibility(ir: &Body) -> Result {
    let root = ir.root();
    let fault = match (is_exported(ir, root), ir.visibility() == Visibility::Public) {
        (true, false) => "is exported, so it must be public",
        (false, true) => "is not exported, so it must be private",
        (false, false) if dicts(ir, root, ARG_ATTRS).any(|attrs| own(attrs).next().is_some()) => {
            "is not exported, so its arguments cannot have `tf_saved_model` attributes"
        }
        _ => return Ok(()),
    };
    Err(ir.error(root, fault))
}

fn initializers(module: &Module) -> Result {
    let top = module.top();
    let mut kinds = HashSet::new();
    let names = SessionInitializer::of(module).into_iter().flat_map(|op| op.functions(top));
    for ir in names.filter_map(|name| module.lookup(name)).map(|func| &module[func]) {
        if let Some(kind) = ir.attr(ir.root(), INITIALIZER_TYPE).filter(|&kind| !kinds.insert(kind))
        {
            return Err(ir.error(ir.root(), format_args!("is a second initializer of type {kind}")));
        }
    }
    Ok(())
}

/// Only the session initializer may name an exported function.
fn no_use_of_exports(ir: &Body, item: Op, module: &Module) -> Result {
    for op in ir.walk(item).filter(|&op| !ir.isa::<SessionInitializer>(op)) {
        if ir.regions(op).len() == 1
            && ir.has_trait(op, Traits::UNREGISTERED)
            && !ir.name(op).starts_with("tf.")
        {
            let error =
                module.error("is a saved model, so every use of a symbol in it must be known");
            return Err(error.note(ir.loc(op), "this unknown op may have symbols of its own"));
        }
        let mut used = None;
        ir.attrs(op).for_each_symbol(&mut |symbol| {
            let function = module.lookup(symbol.root()).map(|func| &module[func]);
            used = used.or(function.filter(|function| is_exported(function, function.root())));
        });
        if let Some(function) = used {
            let error =
                ir.error(op, format_args!("uses `@{}`, which is exported", function.func_name()));
            return Err(
                error.help("move the body into a private function, and call that from both")
            );
        }
    }
    Ok(())
}

fn exported_signature(ir: &Body, is_under_construction: bool) -> Result {
    let refuse = |what: &str, index: usize, fault: &str| {
        Err(ir.error(ir.root(), format_args!("is exported, but {what} {index} {fault}")))
    };
    let mut bound = HashSet::new();
    for index in 0..ir.func_inputs().len() {
        if let Some(name) = bound_input(ir, index) {
            if !bound.insert(name) && !is_under_construction {
                return refuse("argument", index, "is bound to the same thing as an earlier one");
            }
        } else if ir.arg_attr(index, INDEX_PATH).is_some() {
            if !bound.is_empty() {
                return refuse("argument", index, "comes from the caller and follows a bound one");
            }
        } else if !is_under_construction || ir.arg_attr(index, RESOURCE_NAME).is_none() {
            return refuse("argument", index, "has neither an `index_path` nor a `bound_input`");
        }
    }
    let unplaced =
        (0..ir.func_results().len()).find(|&index| ir.result_attr(index, INDEX_PATH).is_none());
    unplaced.map_or(Ok(()), |index| refuse("result", index, "has no `index_path`"))
}

fn binding(ir: &Body, index: usize, module: &Module, target: Option<&Op>) -> Result {
    let top = module.top();
    let wanted = match target {
        Some(&op) if top.isa::<Asset>(op) => Type::scalar(types::string()),
        Some(&op) if top.isa::<GlobalTensor>(op) => GlobalTensor::assume(op).handle_type(top),
        _ => {
            let error = ir.error(
                ir.root(),
                format_args!("binds argument {index} to no global tensor or asset"),
            );
            let function = bound_input(ir, index).and_then(|name| module.lookup(name));
            let named = match function {
                Some(func) => Some((&module[func], module[func].root())),
                None => target.map(|&op| (top, op)),
            };
            return Err(match named {
                Some((ir, op)) => error.and(ir.error(op, "cannot be bound to an argument")),
                None => error,
            });
        }
    };
    match ir.func_inputs()[index] {
        ty if ty == wanted => Ok(()),
        ty => Err(ir.error(
            ir.root(),
            format_args!("binds argument {index} as `{ty}`, but needs `{wanted}`"),
        )),
    }
}
