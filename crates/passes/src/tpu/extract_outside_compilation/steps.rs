//! Moves the marked ops of one block to the host.
//!
//! A step is one op, with one exchange: the device sends what the op needs, and waits for what it
//! needs in return. XLA must work out the shapes of that answer, so a step with results of unknown
//! shape takes *all* its operands from the device, and leaves a copy of itself there.

use super::extraction::Extraction;
use super::shards::{self, Shards, is_mapped};
use crate::prelude::*;
use crate::remarks;
use crate::tpu::host::{all_operands, is_bound_for_host, is_marked, is_transferable, substitute};
use atoll_dialect_tf::ops::{IfRegion, Placeholder};
use atoll_dialect_tpu::ops::HostCompute;
use atoll_ir_core::ops::func::Return;
use atoll_ir_core::{PrintOptions, Registry};

/// Ops that move together.
struct Step<'a> {
    ops: &'a [Op],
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
        // For each host, its versions of the values that it has seen in this block.
        let mut known = vec![ValueMap::new(); anchors.len()];
        let (mut rest, needed) = (&marked[..], needed_for_shapes(ir, &marked));
        while !rest.is_empty() {
            let (ops, later) = rest.split_at(self.step_length(rest, &needed));
            self.move_step(ops, anchors, &mut known)?;
            rest = later;
        }
        Ok(())
    }

    /// How many of `marked` move as one step. Ops that hand on values of unknown shape stay
    /// together, which spares those values a trip to the device and back.
    fn step_length(&self, marked: &[Op], needed: &HashSet<Value>) -> usize {
        let (ir, end) = (&*self.ir, self.ir.terminator(self.cluster));
        // The step's results of unknown shape, and how many of their uses are outside it.
        let (mut values, mut open_uses) = (HashSet::new(), 0);
        for (index, pair) in marked.windows(2).enumerate() {
            open_uses -= all_operands(ir, pair[0]).filter(|value| values.contains(value)).count();
            for &value in ir.results(pair[0]).iter().filter(|value| needed.contains(*value)) {
                values.insert(value);
                open_uses += ir.users(value).filter(|&user| user != end).count();
            }
            let feeds_device =
                ir.result_users(pair[0]).any(|user| user != end && !is_bound_for_host(ir, user));
            let joins = open_uses > 0
                && !feeds_device
                && all_operands(ir, pair[1]).any(|value| has_dynamic_shape(ir, value));
            if !joins {
                return index + 1;
            }
        }
        marked.len()
    }

    fn move_step(&mut self, ops: &[Op], anchors: &[Op], known: &mut [ValueMap]) -> Result {
        let (first, last) = (ops[0], ops[ops.len() - 1]);
        let (outputs, returned) = self.outputs(ops);
        let is_dynamic = hands_on_dynamic_shape(self.ir, ops);
        self.host_results.extend(returned);
        let maps = is_mapped(self.ir, last);
        if !maps {
            reuse_received(self.ir, ops, &known[0]);
        }
        let inputs = self.inputs(ops, is_dynamic);
        let step = Step { ops, inputs, outputs };
        let other_copies = self.other_copies.remove(&first).unwrap_or_default();
        let shards =
            maps.then(|| Shards::of(self.ir, last, &step.inputs, self.hosts.len())).transpose()?;

        let (mut send_key, mut recv_key) = (String::new(), String::new());
        if !step.inputs.is_empty() || !step.outputs.is_empty() {
            let channel = self.new_channel();
            recv_key = format!("host_compute_channel_{channel}_retvals");
            send_key = if is_predicate(self.ir, &step) {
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
        let cores = if maps { anchors.len() } else { 1 + other_copies.len() };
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
                for &op in ops {
                    b.insert(op);
                }
                substitute(&mut b, ops, &received);
            } else if let Some(&copy) = other_copies.get(core - 1) {
                b.insert(copy);
                substitute(&mut b, &[copy], known);
            } else {
                for &op in ops {
                    b.copy(op, known);
                }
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
        let is_on_device = |value| match ir.defining_op(value) {
            Some(producer) => self.is_on_device(producer),
            // The arguments of an outer loop are sent when the host's copy of this region moves.
            None => ir.value_block(value) == ir.parent_block(ops[0]),
        };
        let mut inputs = foreign_operands(ir, ops);
        inputs
            .retain(|&value| is_transferable(ir.ty(value)) && (is_dynamic || is_on_device(value)));
        inputs
    }

    /// The results of `ops` that the device needs. Then the indices of the cluster's results
    /// that are other results of `ops`.
    fn outputs(&self, ops: &[Op]) -> (Vec<Value>, Vec<usize>) {
        let ir = &*self.ir;
        let end = ir.terminator(self.cluster);
        let (mut outputs, mut returned) = (IndexSet::default(), Vec::new());
        for &op in ops {
            for it in uses_by_user(ir, op) {
                let value = ir.operand(it.op, it.index);
                if it.op == end {
                    returned.push(it.index);
                } else if is_transferable(ir.ty(value)) && takes_from_device(ir, it, ops) {
                    outputs.insert(value);
                }
            }
        }
        returned.retain(|&index| !outputs.contains(&ir.operand(end, index)));
        (outputs.into_iter().collect(), returned)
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

        let module = step
            .outputs
            .iter()
            .any(|&value| has_dynamic_shape(ir, value))
            .then(|| shape_module(ir, self.registry, step));

        let mut b = ir.before(last);
        let (call, answers) = match shards {
            Some(shards) => shards.call_host(&mut b, send_key, &step.inputs, recv_key, &types)?,
            None => {
                let call = HostCompute::build(&mut b, send_key, &step.inputs, recv_key, &types);
                (call, call.outputs(&b).to_vec())
            }
        };
        if let Some(module) = module {
            call.set_host_mlir_module(ir, module);
        }
        for (&output, answer) in step.outputs.iter().zip(answers) {
            ir.replace_uses_if(output, answer, |ir, it| takes_from_device(ir, it, step.ops));
        }
        Ok(())
    }
}

/// Whether a use of a result of `step` gets its value from the device.
fn takes_from_device(ir: &Body, it: Use, step: &[Op]) -> bool {
    !is_in_step(ir, it.op, step) && (!is_bound_for_host(ir, it.op) || affects_shapes(ir, it))
}

/// Whether `user`, which uses a result of `step`, is one of its ops or inside one.
fn is_in_step(ir: &Body, user: Op, step: &[Op]) -> bool {
    let last = step[step.len() - 1];
    let outer = ir.parent_block(last).and_then(|block| ir.ancestor_in(block, user));
    outer.is_some_and(|op| is_marked(ir, op) && !ir.is_before(last, op))
}

/// Whether a result of `step` of unknown shape has a use outside it.
fn hands_on_dynamic_shape(ir: &Body, step: &[Op]) -> bool {
    let mut results = step.iter().flat_map(|&op| ir.results(op));
    results.any(|&value| {
        has_dynamic_shape(ir, value) && ir.users(value).any(|user| !is_in_step(ir, user, step))
    })
}

/// The results of `marked` of unknown shape that XLA must work out: those that can go to the
/// device, and the strings and handles from which such a result is made.
fn needed_for_shapes(ir: &Body, marked: &[Op]) -> HashSet<Value> {
    let (mut needed, mut sources) = (HashSet::new(), HashSet::new());
    for &op in marked.iter().rev() {
        let mut is_needed = false;
        for &value in ir.results(op) {
            if has_dynamic_shape(ir, value)
                && ir.has_uses(value)
                && (is_transferable(ir.ty(value)) || sources.contains(&value))
            {
                needed.insert(value);
                is_needed = true;
            }
        }
        if is_needed {
            sources.extend(all_operands(ir, op));
        }
    }
    needed
}

/// Whether XLA must see this use to work out shapes, even if the host already has the value.
fn affects_shapes(ir: &Body, it: Use) -> bool {
    let mut values = ir.results(it.op).iter().copied().chain([ir.operand(it.op, it.index)]);
    values.any(|value| has_dynamic_shape(ir, value))
}

/// Has `ops` use what the host has already `received`, wherever they can.
fn reuse_received(ir: &mut Body, ops: &[Op], received: &ValueMap) {
    for op in ops.iter().flat_map(|&op| ir.walk(op)).collect::<Vec<_>>() {
        for index in 0..ir.operands(op).len() {
            if let Some(value) = received.get(ir.operand(op, index))
                && !affects_shapes(ir, Use { op, index })
            {
                ir.set_operand(op, index, value);
            }
        }
    }
}

/// The uses of the results of `op`, with those of each user together and in order.
fn uses_by_user(ir: &Body, op: Op) -> Vec<Use> {
    let mut uses: Vec<Use> = ir.results(op).iter().flat_map(|&result| ir.uses(result)).collect();
    let users: IndexSet<Op> = uses.iter().map(|it| it.op).collect();
    uses.sort_by_key(|it| (users.get_index_of(&it.op), it.index));
    uses
}

/// The values that `ops`, and the ops inside them, use but do not make.
fn foreign_operands(ir: &Body, ops: &[Op]) -> Vec<Value> {
    let own: HashSet<Op> = ops.iter().flat_map(|&op| ir.walk(op)).collect();
    let is_foreign = |&value: &Value| {
        let producer = ir.defining_op(value).or_else(|| ir.block_owner(ir.value_block(value)?));
        producer.is_none_or(|producer| !own.contains(&producer))
    };
    let operands = ops.iter().flat_map(|&op| all_operands(ir, op));
    operands.filter(is_foreign).collect::<IndexSet<_>>().into_iter().collect()
}

/// Whether all that `step` needs from the device is which way to branch.
fn is_predicate(ir: &Body, step: &Step<'_>) -> bool {
    ir.cast::<IfRegion>(step.ops[0]).is_some_and(|branch| step.inputs == [branch.condition(ir)])
}

fn has_dynamic_shape(ir: &Body, value: Value) -> bool {
    is_partly_unknown(ir.ty(value))
}

/// Whether shape inference could tell more about `ty`, or about what it holds.
fn is_partly_unknown(ty: Type) -> bool {
    let contents = types::subtypes(ty);
    ty.static_shape().is_none()
        || (types::is_variant(ty) || types::is_resource(ty))
            && (contents.is_empty() || contents.iter().any(|&inner| is_partly_unknown(inner)))
}

/// The text of a module that does what `step` does, from which XLA infers the shapes of its outputs.
fn shape_module(ir: &Body, registry: &Registry, step: &Step<'_>) -> Bytes {
    let loc = ir.loc(step.ops[0]);
    let mut function = Body::function(HostCompute::HOST_FUNC, &[], &[], loc.clone());
    let mut map = ValueMap::new();
    let entry = function.body(function.root());
    for value in foreign_operands(ir, step.ops) {
        // A string or a handle never reaches the device, so only its type can tell.
        let ty = ir.ty(value);
        let input = if is_transferable(ty) {
            function.add_arg(entry, ty, loc.clone())
        } else {
            Placeholder::build(&mut function.at_end(entry).located(loc.clone()), ty)
                .output(&function)
        };
        map.insert(value, input);
    }
    let mut b = function.at_end(entry).located(loc.clone());
    for &op in step.ops {
        b.import(ir, op, &mut map);
    }
    let outputs: Vec<Value> = step.outputs.iter().map(|&value| map.get_or_same(value)).collect();
    Return::build(&mut b, &outputs);
    function.sync_func_type();

    let mut module = Module::new(registry, Loc::Unknown);
    module.add(function);
    let mut options = PrintOptions::default();
    options.debug_info = true;
    module.to_text(&options).into()
}
