//! Replaces each read of an immutable global tensor with its value, and removes the global with
//! every argument, operand and result that carried its handle.
//!
//! ```text
//! global_tensor @v = 2.0
//! func @f(%v {bound @v}) { call @g(%v) }            =>   func @f() { call @g() }
//! func private @g(%v) { "tf.ReadVariableOp"(%v) }        func private @g() { "tf.Const" 2.0 }
//! ```

use super::handles::{Flows, Handle, bound_globals};
use crate::prelude::*;
use atoll_dialect_tf::ops::{Cast, Const, ReadVariable, is_tf_op};
use atoll_dialect_tf::saved_model::{self, GlobalTensor};
use atoll_ir_core::Key;
use atoll_ir_core::ops::OPERAND_SEGMENT_SIZES;

/// `--tf-saved-model-freeze-global-tensors`.
pub static FREEZE_GLOBAL_TENSORS: Pass = Pass::per_module(
    "tf-saved-model-freeze-global-tensors",
    "Turns immutable global tensors into constants.",
    run,
)
.with_options(&[ALLOW_MUTABLE]);

const ALLOW_MUTABLE: PassOption = PassOption::flag(
    "allow-mutable-tensors",
    false,
    "Leave the global tensors that cannot be frozen, which are otherwise an error.",
);

/// On a function, the shape of each argument.
const INPUT_SHAPES: Key = "tf._input_shapes";

fn run(module: &mut Module, cx: &Context<'_>) -> Result {
    if !saved_model::is_saved_model(module) || !module.top().contains(GlobalTensor::DEF) {
        return Ok(());
    }
    let top = module.top();
    let mut frozen: IndexMap<Handle, GlobalTensor> = bound_globals(module).into_iter().collect();
    frozen.retain(|_, global| !global.is_mutable(top) && global.value(top).is_some());
    let globals: IndexSet<GlobalTensor> = frozen.values().copied().collect();
    follow(module, &mut frozen)?;
    if !cx.flag(&ALLOW_MUTABLE) {
        let left =
            top.snapshot::<GlobalTensor>().into_iter().filter(|global| !globals.contains(global));
        Diagnostic::fail_with_all(left.map(|global| why_left(module, global)))?;
    }

    let mut by_func: IndexMap<Func, IndexMap<Value, Attr>> = IndexMap::default();
    for ((func, value), global) in frozen {
        by_func
            .entry(func)
            .or_default()
            .extend(global.value(top).map(|tensor| (value, tensor.clone())));
    }
    for (func, values) in by_func {
        freeze(&mut module[func], &values);
    }
    for global in globals {
        module.top_mut().erase(global);
    }
    Ok(())
}

fn why_left(module: &Module, global: GlobalTensor) -> Diagnostic {
    let top = module.top();
    let advice = "remove what need not be mutable with `--tf-saved-model-optimize-global-tensors`";
    if global.is_mutable(top) {
        top.error(global, "is mutable, so it cannot be frozen").help(advice)
    } else if global.value(top).is_none() {
        top.error(global, "has no value, so it cannot be frozen")
    } else {
        module
            .error("a global tensor is left after freezing")
            .note(top.loc(global), "no argument is bound to this one")
            .help("remove unused globals with `--tf-saved-model-optimize-global-tensors`")
    }
}

/// Adds every handle that shares an argument or a result with those in `frozen`, and checks that
/// all of them can go.
fn follow(module: &Module, frozen: &mut IndexMap<Handle, GlobalTensor>) -> Result {
    let flows = Flows::of(module);
    let ends = [flows.by(|flow| flow.from), flows.by(|flow| flow.to)];
    let (bound, mut next) = (frozen.len(), 0);
    while let Some((&handle @ (func, value), &global)) = frozen.get_index(next) {
        let ir = &module[func];
        let declared =
            |error: Diagnostic| error.note(module.top().loc(global), "the global is here");
        let is_stuck = |&user: &Op| !ir.isa::<ReadVariable>(user) && !flows.carries(ir, func, user);
        if let Some(user) = ir.users(value).find(is_stuck) {
            return Err(declared(
                ir.error(user, "needs the handle of a global tensor, which cannot then be frozen"),
            ));
        }
        for flow in
            ends.iter().flat_map(|by| by.get(&handle)).flatten().map(|&flow| &flows.all[flow])
        {
            let other = if flow.from == handle { flow.to } else { flow.from };
            let entry = frozen.entry(other);
            let is_bound = entry.index() < bound;
            if *entry.or_insert(global) != global || !is_bound && !flows.is_closed(module, other) {
                let (func, op) = flow.via;
                let error = module[func].error(
                    op,
                    "mixes a global tensor with another resource, so it cannot be frozen",
                );
                return Err(declared(error).help(
                    "give each call its own function with `--tf-guarantee-all-funcs-one-use`",
                ));
            }
        }
        next += 1;
    }
    Ok(())
}

fn freeze(ir: &mut Body, handles: &IndexMap<Value, Attr>) {
    let kept =
        |values: &[Value]| Vec::from_iter(values.iter().map(|value| !handles.contains_key(value)));
    let keeps_arg = kept(ir.func_args());
    let keeps_result = ir.func_returns().next().map(|end| kept(ir.operands(end)));
    if let Some(keeps) = keeps_result.filter(|keeps| keeps.contains(&false)) {
        ir.retain_func_results(|index| keeps[index]);
    }
    let users: IndexSet<Op> = handles.keys().flat_map(|&handle| ir.users(handle)).collect();
    for user in users {
        if let Some(read) = ir.cast::<ReadVariable>(user) {
            replace_read(ir, read, &handles[&read.resource(ir)]);
            continue;
        }
        let keeps = kept(ir.operands(user));
        if let Some(sizes) = ir.attr(user, OPERAND_SEGMENT_SIZES).and_then(Attr::to_ints) {
            let mut rest = keeps.iter();
            let left = |&size: &i64| {
                rest.by_ref().take(size as usize).filter(|&&keep| keep).count() as i64
            };
            ir.set_attr(
                user,
                OPERAND_SEGMENT_SIZES,
                Attr::dense_array(Type::I32, &Vec::from_iter(sizes.iter().map(left))),
            );
        }
        ir.retain_operands(user, |index, _| keeps[index]);
    }
    let ops: IndexSet<Op> = handles.keys().filter_map(|&handle| ir.defining_op(handle)).collect();
    let args = handles
        .keys()
        .filter(|&&handle| ir.defining_op(handle).is_none() && ir.func_arg_index(handle).is_none());
    let blocks: IndexSet<Block> = args.filter_map(|&arg| ir.value_block(arg)).collect();
    for op in ops {
        let keeps = kept(ir.results(op));
        ir.retain_results(op, |index| keeps[index]);
    }
    for block in blocks {
        let keeps = kept(ir.args(block));
        ir.retain_args(block, |index| keeps[index]);
    }
    ir.retain_func_args(|index| keeps_arg[index]);
    if let Some(shapes) = ir.array_attr(ir.root(), INPUT_SHAPES) {
        let shapes = shapes.iter().zip(keeps_arg).filter(|(_, keep)| *keep);
        ir.set_attr(ir.root(), INPUT_SHAPES, Attr::array(shapes.map(|(shape, _)| shape.clone())));
    }
}

fn replace_read(ir: &mut Body, read: ReadVariable, tensor: &Attr) {
    let wanted = ir.ty(read.value(ir));
    let ty = tensor.ty().unwrap_or(wanted);
    let mut value = Const::build_from_attr(&mut ir.before(read), tensor.clone(), ty);
    if ty != wanted && ir.result_users(read).any(|user| !is_tf_op(ir, user)) {
        value = Cast::build(&mut ir.before(read), value, wanted);
    }
    ir.replace_op(read, &[value]);
}
