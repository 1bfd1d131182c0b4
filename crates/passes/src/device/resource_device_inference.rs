//! Follows resources into callees, and writes down the device that holds each.
//!
//! ```text
//! func @main(%v {tf.device = "/TPU:0"}) { call @f(%v) }
//! func @f(%v) {                            =>   func @f(%v {tf.device = "/TPU:0"}) {
//!   "tf.Identity"(%v)                             "tf.Identity"(%v) {device = "/TPU:0"}
//! ```

use crate::analysis::{FunctionAliases, ResourceAliases, callee_names};
use crate::prelude::*;
use atoll_dialect_device::assigned_device;
use atoll_dialect_tf::ops::{WhileRegion, call_args, is_identity};
use std::collections::VecDeque;

/// `--tf-resource-device-inference`.
pub static RESOURCE_DEVICE_INFERENCE: Pass = Pass::per_module(
    "tf-resource-device-inference",
    "Gives resource arguments and identities the device of the resource they refer to.",
    run,
);

fn run(module: &mut Module, cx: &Context<'_>) -> Result {
    // With many replicas, tracing the arguments is most of the work, and it is seldom needed.
    if !module.bodies().any(|(_, ir)| may_pass_device(ir)) {
        return Ok(());
    }
    let aliases = ResourceAliases::of(module, cx);
    let mut funcs = module.funcs();
    funcs.retain(|&func| !module[func].is_declaration());
    let mut placements: HashMap<Func, Placement<'_>> =
        funcs.iter().map(|&func| (func, Placement::new(&module[func], &aliases[func]))).collect();
    let mut queued: HashSet<Func> = funcs.iter().copied().collect();
    let mut queue = VecDeque::from(funcs);
    while let Some(func) = queue.pop_front() {
        queued.remove(&func);
        let known = placements.get_mut(&func).expect("only functions with bodies are queued");
        infer_args(&mut module[func], known)?;
        infer_ops(&mut module[func], known)?;
        if known.devices.is_empty() {
            continue;
        }
        for Passed { call, callee, arg, device } in passed_on(module, func, known) {
            let Some(known) = placements.get_mut(&callee) else { continue };
            if known.record(arg, &device, &module[func], call)? && queued.insert(callee) {
                queue.push_back(callee);
            }
        }
    }
    Ok(())
}

/// Whether `ir` has a way for one handle to tell the device of another.
fn may_pass_device(ir: &Body) -> bool {
    let has_handle = |values: &[Value]| values.iter().any(|&it| types::is_resource(ir.ty(it)));
    let mut makers = ir.snapshot_of(&[Tf::VarHandleOp, Tf::Identity]).into_iter();
    makers.any(|op| has_handle(ir.results(op)))
        || ir.symbol_users().into_iter().any(|op| has_handle(ir.operands(op)))
        || ir.func_args_with(keys::RESOURCE_ARG_UNIQUE_ID).any(|(_, id)| id.is_some())
}

fn infer_args(ir: &mut Body, placement: &mut Placement<'_>) -> Result {
    let mut inferred = Vec::new();
    for (index, (arg, declared)) in ir.func_args_with(keys::ARG_DEVICE).enumerate() {
        match declared.and_then(Attr::as_bytes).filter(|device| !device.is_empty()) {
            Some(device) => drop(placement.record(arg, device, ir, ir.root())?),
            None => inferred.extend(placement.get(arg).map(|device| (index, Attr::from(device)))),
        }
    }
    super::shared::set_arg_attrs(ir, keys::ARG_DEVICE, inferred);
    Ok(())
}

fn infer_ops(ir: &mut Body, placement: &mut Placement<'_>) -> Result {
    for op in ir.snapshot_of(&[Tf::VarHandleOp, Tf::Identity]) {
        let &[handle] = ir.results(op) else { continue };
        match assigned_device(ir, op) {
            Some(device) if ir.is(op, Tf::VarHandleOp) => {
                placement.record(handle, device, ir, op)?;
            }
            None if ir.is(op, Tf::Identity) => {
                if let Some(device) = placement.get(handle) {
                    ir.set_attr(op, keys::DEVICE, device);
                }
            }
            _ => {}
        }
    }
    Ok(())
}

/// A resource on `device` that `call` passes to `callee` as `arg`.
struct Passed {
    call: Op,
    callee: Func,
    arg: Value,
    device: Bytes,
}

fn passed_on(module: &Module, func: Func, placement: &Placement<'_>) -> Vec<Passed> {
    let (ir, mut passed) = (&module[func], Vec::new());
    for call in ir.symbol_users() {
        for callee in callee_names(ir, call).into_iter().filter_map(|name| module.lookup(name)) {
            let operands = match Tf::of(ir, call) {
                // TensorFlow does not follow a resource into the branches of a `Case`.
                Some(Tf::Case) => &[],
                Some(Tf::If) => ir.operands(call).get(1..).unwrap_or_default(),
                _ => call_args(ir, call),
            };
            for (&operand, &arg) in operands.iter().zip(module[callee].func_args()) {
                let device = placement.get(operand).cloned();
                passed.extend(device.map(|device| Passed { call, callee, arg, device }));
            }
        }
    }
    passed
}

fn carried_handles(ir: &Body) -> HandleMap<Value, Value> {
    let mut carried = HandleMap::new();
    if !ir.contains(WhileRegion::DEF) {
        return carried;
    }
    for op in ir.all_ops() {
        let repeat = ir.cast::<WhileRegion>(op);
        if repeat.is_none() && !is_identity(ir, op) {
            continue;
        }
        for (index, (&operand, &result)) in ir.operands(op).iter().zip(ir.results(op)).enumerate() {
            if !types::is_resource(ir.ty(result)) {
                continue;
            }
            let outer = carried.get(operand).copied();
            if let Some(outer) = outer {
                carried.insert(result, outer);
            }
            if let Some(repeat) = repeat {
                for block in [repeat.cond_block(ir), repeat.body_block(ir)] {
                    carried.insert(ir.args(block)[index], outer.unwrap_or(result));
                }
            }
        }
    }
    carried
}

/// The device of each resource of one function, where it is known.
struct Placement<'a> {
    aliases: &'a FunctionAliases,
    /// The result of a `WhileRegion` that each of its arguments, or an identity of one, ends up as.
    carried: HandleMap<Value, Value>,
    /// By the index of each resource, at least up to the last that has a device.
    devices: Vec<Option<Bytes>>,
}

impl<'a> Placement<'a> {
    fn new(ir: &Body, aliases: &'a FunctionAliases) -> Self {
        Placement { aliases, carried: carried_handles(ir), devices: Vec::new() }
    }

    /// The device of `handle`, unless the resources it may refer to disagree.
    fn get(&self, handle: Value) -> Option<&Bytes> {
        let handle = self.carried.get(handle).copied().unwrap_or(handle);
        let mut devices = self
            .aliases
            .ids(handle)?
            .iter()
            .filter_map(|id| self.devices.get(id.index())?.as_ref());
        let first = devices.next()?;
        devices.all(|other| other == first).then_some(first)
    }

    /// Notes that `op` of `ir` puts `handle` on `device`, and says whether that is news.
    fn record(&mut self, handle: Value, device: &Bytes, ir: &Body, op: Op) -> Result<bool> {
        let mut is_new = false;
        for &id in self.aliases.ids(handle).unwrap_or_default() {
            if self.devices.len() <= id.index() {
                self.devices.resize(id.index() + 64, None);
            }
            let Some(known) = &self.devices[id.index()] else {
                (self.devices[id.index()], is_new) = (Some(device.clone()), true);
                continue;
            };
            if known != device {
                return Err(ir
                    .error(op, format_args!("puts a resource of \"{known}\" on \"{device}\""))
                    .help("a resource has one device, also in a function that is called twice"));
            }
        }
        Ok(is_new)
    }
}
