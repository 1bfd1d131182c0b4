//! Gives each read, write or iterator step whose resource is known a handle of its own, so that
//! the arguments which carried the handle can then be removed.
//!
//! ```text
//! call @g("tf.VarHandleOp" "v")                      call @g("tf.VarHandleOp" "v")
//! func private @g(%v) {                         =>   func private @g(%v) {
//!   "tf.ReadVariableOp"(%v) }                          "tf.ReadVariableOp"("tf.VarHandleOp" "v") }
//! ```

use super::handles::{Flows, Handle, bound_globals};
use crate::prelude::*;
use atoll_dialect_tf::ops::{self, Cast, VarHandle, WhileRegion};
use atoll_dialect_tf::saved_model::GlobalTensor;
use atoll_ir_core::ops::SYM_NAME;

/// `--tf-localize-var-handles`.
pub static LOCALIZE_VAR_HANDLES: Pass = Pass::per_module(
    "tf-localize-var-handles",
    "Makes variable and iterator handles again beside the ops that use them.",
    run,
);

/// Each takes a handle as its first operand.
const USERS: [Tf; 3] = [Tf::ReadVariableOp, Tf::AssignVariableOp, Tf::IteratorGetNext];

#[derive(Clone, Copy, PartialEq)]
enum Source {
    Global(GlobalTensor),
    Op(Func, Op),
    /// Several, or one that cannot be made again.
    Unknown,
}

fn run(module: &mut Module, _: &Context<'_>) -> Result {
    if !USERS.iter().any(|&kind| module.contains(kind)) {
        return Ok(());
    }
    let sources = sources(module);
    for func in module.funcs() {
        for user in module[func].snapshot_of(&USERS) {
            let (ir, handle) = (&module[func], module[func].operand(user, 0));
            if ir.defined_by::<VarHandle>(handle).is_some() {
                continue;
            }
            let source = sources.get(&(func, handle));
            let Some((kind, attrs, own_type)) =
                source.and_then(|&source| handle_op(module, source))
            else {
                continue;
            };
            let ty = ir.ty(handle);
            let ty = if kind == Tf::VarHandleOp && types::subtypes(ty).len() != 1 {
                own_type
            } else {
                ty
            };
            let local = module[func].before(user).value(kind, &[], ty, attrs);
            module[func].set_operand(user, 0, local);
        }
    }
    Ok(())
}

fn makes_handle(ir: &Body, op: Op) -> bool {
    ir.isa::<VarHandle>(op) || ir.isa::<ops::Iterator>(op)
}

/// The kind, attributes and type of an op that gives the handle of `source`.
fn handle_op(module: &Module, source: Source) -> Option<(Tf, Dict, Type)> {
    match source {
        Source::Unknown => None,
        Source::Global(global) => {
            let name = module.top().bytes_attr(global, SYM_NAME)?;
            let attrs = dict! { VarHandle::CONTAINER => "", VarHandle::SHARED_NAME => name };
            Some((Tf::VarHandleOp, attrs, global.handle_type(module.top())))
        }
        Source::Op(func, op) => {
            let ir = &module[func];
            // Without a name of its own, a second op would make a second resource.
            ir.bytes_attr(op, keys::SHARED_NAME)
                .filter(|name| !name.is_empty() && **name != *keys::ANONYMOUS)?;
            let attrs = ir.attrs(op).filtered(|key, _| ir.def(op).properties().contains(&key));
            Some((Tf::of(ir, op)?, attrs, ir.ty(ir.result(op, 0))))
        }
    }
}

/// Where each handle comes from, following plain calls, regions and casts.
fn sources(module: &Module) -> HashMap<Handle, Source> {
    let flows = Flows::of(module);
    let mut pending: Vec<(Handle, Source)> = Vec::new();
    let mut targets: HashMap<Handle, Vec<Handle>> = HashMap::new();
    for flow in &flows.all {
        let (ir, op) = (&module[flow.via.0], flow.via.1);
        let leaves_loop = ir.isa::<WhileRegion>(op) && ir.defining_op(flow.to.1).is_some();
        if ops::callee(ir, op).is_some() || !ir.regions(op).is_empty() && !leaves_loop {
            targets.entry(flow.from).or_default().push(flow.to);
        } else {
            pending.push((flow.to, Source::Unknown));
        }
    }
    let bound: HashMap<Handle, GlobalTensor> = bound_globals(module).into_iter().collect();
    for (func, ir) in module.bodies() {
        let operands = ir.all_ops().flat_map(|op| ir.operands(op));
        for &value in operands.filter(|&&value| types::is_resource(ir.ty(value))) {
            let handle = (func, value);
            match (ir.defining_op(value), bound.get(&handle)) {
                (_, Some(&global)) => pending.push((handle, Source::Global(global))),
                (Some(op), _) if makes_handle(ir, op) => {
                    pending.push((handle, Source::Op(func, op)))
                }
                (Some(op), _) if let Some(cast) = ir.cast::<Cast>(op) => {
                    targets.entry((func, cast.x(ir))).or_default().push(handle)
                }
                _ if flows.is_closed(module, handle) => {}
                _ => pending.push((handle, Source::Unknown)),
            }
        }
    }
    let mut sources = HashMap::new();
    while let Some((handle, source)) = pending.pop() {
        let merged = match sources.get(&handle) {
            Some(&known) if known == source || known == Source::Unknown => continue,
            Some(_) => Source::Unknown,
            None => source,
        };
        sources.insert(handle, merged);
        pending.extend(targets.get(&handle).into_iter().flatten().map(|&target| (target, merged)));
    }
    sources
}
