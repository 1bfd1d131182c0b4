//! Drops the attributes of modules, functions, arguments, results and ops.

use atoll_dialect_tf::keys;
use atoll_ir_core::Key;
use atoll_ir_core::ops::SYM_NAME;
use atoll_ir_core::ops::func::{ARG_ATTRS, FUNCTION_TYPE, RES_ATTRS};
use atoll_ir_core::prelude::*;

/// What makes a function one. Its arguments' and results' attributes are dropped one by one.
const STRUCTURAL: [Key; 4] = [SYM_NAME, FUNCTION_TYPE, ARG_ATTRS, RES_ATTRS];

#[derive(Clone, Copy)]
pub(super) enum Target {
    Module(Key),
    /// One entry of the module's list of devices.
    Device(usize),
    Op(Func, Op, Key),
    Argument(Func, usize, Key),
    Result(Func, usize, Key),
}

/// The number of attributes of `op`, counting each entry of those that [`all`] takes apart.
pub(super) fn count(ir: &Body, op: Op) -> usize {
    if op != ir.root() {
        return ir.attrs(op).len();
    }
    let entries = |attr: &Attr| attr.as_dict().map_or(1, Dict::len);
    let each = ir.attrs(op).iter().map(|(_, attr)| match attr.as_array() {
        Some(items) => items.iter().map(entries).sum(),
        None => entries(attr),
    });
    ir.attrs(op).len() + each.sum::<usize>()
}

/// Targets with the same key are neighbours: a key tends to matter everywhere or nowhere.
pub(super) fn all(module: &Module) -> Vec<Target> {
    let mut targets: IndexMap<Key, Vec<Target>> = IndexMap::default();
    let mut add = |attrs: &Dict, target: &dyn Fn(Key) -> Target| {
        let keys = attrs.iter().map(|(key, _)| key).filter(|key| !STRUCTURAL.contains(key));
        for key in keys {
            targets.entry(key).or_default().push(target(key));
        }
    };
    add(module.attrs(), &Target::Module);
    for (func, ir) in module.bodies() {
        for (index, attrs) in ir.all_arg_attrs().iter().enumerate() {
            add(attrs, &|key| Target::Argument(func, index, key));
        }
        for (index, attrs) in ir.all_result_attrs().iter().enumerate() {
            add(attrs, &|key| Target::Result(func, index, key));
        }
        for op in ir.walk(ir.root()) {
            add(ir.attrs(op), &|key| Target::Op(func, op, key));
        }
    }
    let devices = module.attrs().get(keys::DEVICES);
    let devices =
        devices.and_then(|list| list.as_dict().map(Dict::len).or(list.as_array().map(<[_]>::len)));
    (0..devices.unwrap_or(0)).map(Target::Device).chain(targets.into_values().flatten()).collect()
}

pub(super) fn drop(module: &mut Module, targets: &[Target]) {
    let mut signatures: IndexMap<Func, (Vec<Dict>, Vec<Dict>)> = IndexMap::default();
    let mut devices = HashSet::new();
    for &target in targets {
        match target {
            Target::Module(key) => _ = module.remove_attr(key),
            Target::Device(index) => _ = devices.insert(index),
            Target::Op(func, op, key) => _ = module[func].remove_attr(op, key),
            Target::Argument(func, index, key) | Target::Result(func, index, key) => {
                let both = || (module[func].all_arg_attrs(), module[func].all_result_attrs());
                let (args, results) = signatures.entry(func).or_insert_with(both);
                let list = if matches!(target, Target::Argument(..)) { args } else { results };
                list[index] = list[index].without(key);
            }
        }
    }
    for (func, (args, results)) in signatures {
        module[func].set_all_arg_attrs(args);
        module[func].set_all_result_attrs(results);
    }
    if let Some(list) = module.attrs().get(keys::DEVICES) {
        let kept = match list {
            Attr::Dict(list) => Attr::Dict(without(list.entries(), &devices).collect()),
            Attr::Array(list) => Attr::array(Vec::from_iter(without(list, &devices))),
            _ => return,
        };
        module.set_attr(keys::DEVICES, kept);
    }
}

fn without<T: Clone>(items: &[T], gone: &HashSet<usize>) -> impl Iterator<Item = T> {
    (0..items.len()).filter(|index| !gone.contains(index)).map(|index| items[index].clone())
}
