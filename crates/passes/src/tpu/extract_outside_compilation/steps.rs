//! Moves the marked ops of one block to the host.
//!
//! A step is one op, with one exchange: the device sends what the op needs, and waits for what it
//! needs in return. XLA must work out the shapes of that answer, so a step with results of unknown
//! shape takes *all* its operands from the device, and leaves a copy of itself there.

use super::Extraction;
use super::shards::{self, Shards, is_mapped};
use crate::prelude::*;
use crate::remarks;
use crate::tpu::host::{all_operands, is_marked, is_transferable};
use atoll_dialect_tpu::ops::HostCompute;
use atoll_ir_core::PrintOptions;
use atoll_ir_core::ops::func::Return;

/// Ops that move together.
struct Step<'a> {
    ops: &'a [Op],
    is_dynamic: bool,
    /// What the device sends, and what it gets back.
    inputs: Vec<Value>,
    outputs: Vec<Value>,
}

impl Extraction<'_> {
    /// Moves the marked ops of `block` to just before `anchors`, which has an op for each host.
    pub(super) fn move_block(&mut self, block: Block, anchors: &[Op]) -> Result {
        let ir = &*self.ir;
        let marked: Vec<Op> =
            ir.ops_without_terminator(block).filter(|&op| is_marked(ir, op)).collect();
        let are_one_step =
            |&a: &Op, &b: &Op| ir.next_op(a) == Some(b) && is_dynamic(ir, a) && is_dynamic(ir, b);
        let steps: Vec<&[Op]> = marked.chunk_by(are_one_step).collect();
        // For each host, its versions of the values that it has seen in this block.
        let mut known = vec![ValueMap::new(); anchors.len()];
        steps.into_iter().try_for_each(|ops| self.move_step(ops, anchors, &mut known))
    }

    fn move_step(&mut self, ops: &[Op], anchors: &[Op], known: &mut [ValueMap]) -> Result {
        let (first, last) = (ops[0], ops[ops.len() - 1]);
        let is_dynamic = is_dynamic(self.ir, first);
        let maps = is_mapped(self.ir, last);
        if !is_dynamic && !maps {
            substitute(self.ir, ops, &known[0]);
        }
        let inputs = self.inputs(ops, is_dynamic);
        let outputs = self.outputs(ops);
        let step = Step { ops, is_dynamic, inputs, outputs };
        let twins = self.twins.remove(&first).unwrap_or_default();
        let shards =
            maps.then(|| Shards::of(self.ir, last, &step.inputs, self.hosts.len())).transpose()?;

        let (mut send_key, mut recv_key) = (String::new(), String::new());
        if !step.inputs.is_empty() || !step.outputs.is_empty() {
            let channel = self.new_channel();
            recv_key = format!("host_compute_channel_{channel}_retvals");
            send_key = if self.branches.contains(&first) {
                format!("if_predicate_channel_{channel}")
            } else {
                format!("host_compute_channel_{channel}_args")
            };
            self.call_host(&step, &send_key, &recv_key, shards.as_ref())?;
        }

        let ir = &mut *self.ir;
        for &op in ops {
            ir.remove_attr(op, shards::MAP);
        }
        let types = ir.types(&step.inputs);
        let cores = if maps { anchors.len() } else { 1 + twins.len() };
        // The first host comes last, as it takes the ops that the others copy.
        for core in (0..cores).rev() {
            let (host, known) = (&self.hosts[core], &mut known[core]);
            let mut b = ir.before(anchors[core]).located_as(last);
            let mut received = ValueMap::new();
            if !step.inputs.is_empty() {
                let receive = host.receive(&mut b, &send_key, &types);
                received.insert_all(&step.inputs, b.results(receive));
                known.insert_all(&step.inputs, b.results(receive));
            }
            if core == 0 {
                ops.iter().for_each(|&op| _ = b.insert(op));
                substitute(&mut b, ops, &received);
            } else if let Some(&twin) = twins.get(core - 1) {
                b.insert(twin);
                substitute(&mut b, &[twin], known);
            } else {
                ops.iter().for_each(|&op| _ = b.copy(op, known));
            }
            if !step.outputs.is_empty() {
                let outputs: Vec<Value> = step
                    .outputs
                    .iter()
                    .map(|&it| if core == 0 { it } else { known.get_or_same(it) })
                    .collect();
                host.send(&mut b, &recv_key, &outputs);
            }
        }
        Ok(())
    }

    /// The values that the device must send for `ops`.
    fn inputs(&self, ops: &[Op], is_dynamic: bool) -> Vec<Value> {
        let ir = &*self.ir;
        let own: HashSet<Op> = ops.iter().flat_map(|&op| ir.walk(op)).collect();
        let is_needed = |&value: &Value| {
            let maker = ir.defining_op(value).or_else(|| ir.block_owner(ir.value_block(value)?));
            let is_foreign = maker.is_none_or(|maker| !own.contains(&maker));
            is_foreign
                && is_transferable(ir.ty(value))
                && (is_dynamic || maker.is_some_and(|maker| self.is_on_device(maker)))
        };
        let inputs: IndexSet<Value> =
            ops.iter().flat_map(|&op| all_operands(ir, op)).filter(is_needed).collect();
        inputs.into_iter().collect()
    }

    /// The results of `ops` that the device needs. Notes those that the cluster merely returns.
    fn outputs(&mut self, ops: &[Op]) -> Vec<Value> {
        let ir = &*self.ir;
        let end = ir.terminator(self.cluster);
        let mut outputs = Vec::new();
        for &value in ops.iter().flat_map(|&op| ir.results(op)) {
            let is_needed =
                ir.users(value).any(|user| user != end && takes_from_device(ir, user, ops));
            if is_needed && is_transferable(ir.ty(value)) {
                outputs.push(value);
            } else {
                let start = self.host_results.len();
                self.host_results
                    .extend(ir.uses(value).filter(|it| it.op == end).map(|it| it.index));
                self.host_results[start..].sort_unstable();
            }
        }
        outputs
    }

    fn is_on_device(&self, op: Op) -> bool {
        let mut around = std::iter::once(op).chain(self.ir.ancestors(op));
        around.find(|&op| op == self.cluster.into() || is_marked(self.ir, op))
            == Some(self.cluster.into())
    }

    /// Leaves on the device, in place of `step`, the op that has the host run it.
    fn call_host(
        &mut self,
        step: &Step<'_>,
        send_key: &str,
        recv_key: &str,
        shards: Option<&Shards>,
    ) -> Result {
        let ir = &mut *self.ir;
        let last = step.ops[step.ops.len() - 1];
        for (topic, key, values) in [
            (remarks::TRANSFER_TO_HOST, send_key, &step.inputs),
            (remarks::TRANSFER_TO_DEVICE, recv_key, &step.outputs),
        ] {
            if !values.is_empty() {
                ir.remark(last, || Remark::new(topic, key).with_types(ir.types(values)));
            }
        }
        let types = ir.types(&step.outputs);
        let needs_shapes = step.is_dynamic && types.iter().any(|ty| ty.static_shape().is_none());
        let module = needs_shapes.then(|| shape_module(ir, self.registry, step));

        let mut b = ir.before(last);
        let (call, answers) = match shards {
            Some(shards) => shards.call_host(&mut b, send_key, &step.inputs, recv_key, &types)?,
            None => {
                let call = HostCompute::build(&mut b, send_key, &step.inputs, recv_key, &types);
                (call, b.results(call).to_vec())
            }
        };
        if let Some(module) = module {
            ir.set_attr(call, HostCompute::HOST_MLIR_MODULE, module);
        }
        for (&output, answer) in step.outputs.iter().zip(answers) {
            ir.replace_uses_if(output, answer, |ir, it| takes_from_device(ir, it.op, step.ops));
        }
        Ok(())
    }
}

/// Whether `user`, unless it is part of `step`, gets its operands from the device.
fn takes_from_device(ir: &Body, user: Op, step: &[Op]) -> bool {
    let (first, last) = (step[0], step[step.len() - 1]);
    let is_in_step = |op| ir.parent_block(op) == ir.parent_block(first) && !ir.is_before(last, op);
    let marked = std::iter::once(user).chain(ir.ancestors(user)).find(|&op| is_marked(ir, op));
    marked.is_none_or(|op| is_dynamic(ir, op) && !is_in_step(op))
}

fn is_dynamic(ir: &Body, op: Op) -> bool {
    ir.results(op).iter().any(|&result| ir.ty(result).static_shape().is_none())
}

/// Replaces the operands of `ops`, and of the ops inside them, that `map` knows.
fn substitute(ir: &mut Body, ops: &[Op], map: &ValueMap) {
    let users: Vec<Op> = ops.iter().flat_map(|&op| ir.walk(op)).collect();
    for user in users {
        for index in 0..ir.operands(user).len() {
            if let Some(value) = map.get(ir.operand(user, index)) {
                ir.set_operand(user, index, value);
            }
        }
    }
}

/// The text of a module that does what `step` does, from which XLA infers the shapes of its outputs.
fn shape_module(ir: &Body, registry: &atoll_ir_core::Registry, step: &Step<'_>) -> Bytes {
    let loc = ir.loc(step.ops[0]);
    let mut function = Body::function("host_func", &[], &[], loc.clone());
    let mut map = ValueMap::new();
    let own: HashSet<Op> = step.ops.iter().flat_map(|&op| ir.walk(op)).collect();
    let operands = step.ops.iter().flat_map(|&op| all_operands(ir, op));
    let entry = function.body(function.root());
    for value in step.inputs.iter().copied().chain(operands) {
        let maker = ir.defining_op(value).or_else(|| ir.block_owner(ir.value_block(value)?));
        if map.get(value).is_none() && maker.is_none_or(|maker| !own.contains(&maker)) {
            map.insert(value, function.add_arg(entry, ir.ty(value), loc.clone()));
        }
    }
    let mut b = function.at_end(entry).located(loc.clone());
    step.ops.iter().for_each(|&op| _ = b.import(ir, op, &mut map));
    let outputs: Vec<Value> = step.outputs.iter().map(|&value| map.get_or_same(value)).collect();
    Return::build(&mut b, &outputs);
    function.sync_func_type();

    let mut module = Module::new(registry, Loc::Unknown);
    module.add(function);
    let mut options = PrintOptions::default();
    options.debug_info = true;
    module.to_text(&options).into()
}
