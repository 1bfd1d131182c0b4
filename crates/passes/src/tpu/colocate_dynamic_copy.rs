//! Puts each copy of a dynamically shaped tensor on the device of the program that it feeds.
//!
//! ```text
//! %c = "tf.TPUCopyWithDynamicShape"(%x, %n)   =>   %c = ... {device = "TPU:1"}
//! "tf.TPUExecute"("tf.Identity"(%c), %key) {device = "TPU:1"}
//! ```
//!
//! A device flows back from a program to all that it needs, through calls and control flow. A value
//! that several programs need takes the device of the first.

use crate::prelude::*;
use atoll_dialect_tf::ops;
use atoll_dialect_tpu::ops::CopyWithDynamicShape;

/// `--tf-colocate-tpu-copy-with-dynamic-shape`.
pub static COLOCATE_DYNAMIC_COPY: Pass = Pass::per_module(
    "tf-colocate-tpu-copy-with-dynamic-shape",
    "Puts each `TPUCopyWithDynamicShape` on the device of the program that uses its results.",
    run,
);

const EXECUTES: [Tf; 2] = [Tf::TPUExecute, Tf::TPUExecuteAndUpdateVariables];

fn run(module: &mut Module, _: &Context<'_>) -> Result {
    if !module.contains(CopyWithDynamicShape::DEF) {
        return Ok(());
    }
    let devices = wanted_devices(module);
    for func in module.funcs() {
        let ir = &mut module[func];
        for copy in ir.snapshot::<CopyWithDynamicShape>() {
            if let Some(device) = copy.outputs(ir).iter().find_map(|&it| devices.get(&(func, it))) {
                ir.set_attr(copy, keys::DEVICE, device);
            }
        }
    }
    Ok(())
}

/// The device of the first program that needs each value.
fn wanted_devices(module: &Module) -> HashMap<(Func, Value), Bytes> {
    let mut flow = Flow::new(module);
    let mut devices = HashMap::new();
    for (func, ir) in module.bodies() {
        for execute in ir.snapshot_of(&EXECUTES) {
            let Some(device) = ir.bytes_attr(execute, keys::DEVICE) else { continue };
            flow.push(func, ir.operands(execute));
            while let Some((func, value)) = flow.pending.pop() {
                if !devices.contains_key(&(func, value)) {
                    devices.insert((func, value), device.clone());
                    flow.push_sources(func, value);
                }
            }
        }
    }
    devices
}

/// A search from values to those that they come from.
struct Flow<'a> {
    module: &'a Module,
    callers: HashMap<Func, Vec<(Func, Op)>>,
    pending: Vec<(Func, Value)>,
    /// The ops whose operands have all been pushed.
    passed: HashSet<(Func, Op)>,
}

impl<'a> Flow<'a> {
    fn new(module: &'a Module) -> Self {
        let mut callers = HashMap::<_, Vec<_>>::new();
        for (func, ir) in module.bodies() {
            for op in ir.all_ops() {
                if let Some(callee) = callee(module, ir, op) {
                    callers.entry(callee).or_default().push((func, op));
                }
            }
        }
        Flow { module, callers, pending: Vec::new(), passed: HashSet::new() }
    }

    fn push<'v>(&mut self, func: Func, values: impl IntoIterator<Item = &'v Value>) {
        self.pending.extend(values.into_iter().map(|&value| (func, value)));
    }

    fn push_sources(&mut self, func: Func, value: Value) {
        let module = self.module;
        let (ir, index) = (&module[func], module[func].index_of(value));
        if ir.func_arg_index(value).is_some() {
            for &(caller, call) in self.callers.get(&func).into_iter().flatten() {
                let arg = ops::call_args(&module[caller], call).get(index);
                self.pending.extend(arg.map(|&arg| (caller, arg)));
            }
            return;
        }
        let owner = ir.defining_op(value).or_else(|| ir.block_owner(ir.value_block(value)?));
        let Some(op) = owner else { return };
        let yielded =
            |region| ir.operands(ir.block_terminator(ir.region_block(op, region))).get(index);
        match (Tf::of(ir, op), callee(module, ir, op)) {
            (_, Some(callee)) => {
                let ir = &module[callee];
                self.push(callee, ir.func_returns().filter_map(|end| ir.operands(end).get(index)));
            }
            (Some(Tf::IfRegion | Tf::CaseRegion), _) => {
                self.push(func, (0..ir.regions(op).len()).filter_map(yielded));
            }
            (Some(Tf::WhileRegion), _) => {
                self.push(func, ir.operands(op).get(index).into_iter().chain(yielded(1)));
            }
            (Some(kind), _) if EXECUTES.contains(&kind) => {}
            _ if ir.defining_op(value).is_some() && self.passed.insert((func, op)) => {
                self.push(func, ir.operands(op));
            }
            _ => {}
        }
    }
}

fn callee(module: &Module, ir: &Body, op: Op) -> Option<Func> {
    module.lookup(ops::callee(ir, op)?.root()).filter(|&func| !module[func].is_declaration())
}
