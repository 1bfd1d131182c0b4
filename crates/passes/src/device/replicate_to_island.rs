//! Writes out each replica of a `replicate` that is the one op of an island.
//!
//! ```text
//! %y:2, %done = island {
//!   replicate([%a, %b] as %x) {n = 2} {  =>  %y0, %_ = island { "tf.Abs"(%a) {.. = "r0:0"} }
//!     "tf.Abs"(%x)                           %y1, %_ = island { "tf.Abs"(%b) {.. = "r0:1"} }
//!   }
//! }
//! ```
//!
//! Launches get their replica's device in place of an alias, and `_parallel_execution_ids` says
//! that the replicas need not wait for each other.

use super::islands::{self, LEGACY_GRAPH_EXPORT};
use super::replica_id_to_ordinal::{REPLICA_ID, needs_replica_id};
use crate::prelude::*;
use atoll_dialect_device::{DeviceName, Launch, Replicate};
use atoll_dialect_executor::{Fetch, Island, Yield, control_type};
use atoll_dialect_tf::ops::Identity;
use atoll_dialect_tpu::{core_alias, ops::DeviceOrdinalPlaceholder};
use atoll_ir_core::limits::MAX_OPS;
use atoll_ir_core::ops::VALUE;

/// `--tf-replicate-to-island`.
pub static REPLICATE_TO_ISLAND: Pass = Pass::per_function(
    "tf-replicate-to-island",
    "Replaces each replicate with a copy of its body for every replica.",
    run,
)
.with_options(&[LEGACY_GRAPH_EXPORT]);

fn run(ir: &mut Body, cx: &Context<'_>) -> Result {
    let is_legacy = cx.flag(&LEGACY_GRAPH_EXPORT);
    for (index, (island, replicate)) in islands::islands_wrapping(ir).into_iter().enumerate() {
        let name = (!is_legacy).then(|| format!("r{index}"));
        let done = Expansion::new(ir, island, replicate, name)?.write_replicas(ir);
        islands::erase_after(ir, island, &done);
        if is_legacy {
            islands::fetch_unused(ir, &done);
        }
    }
    Ok(())
}

/// All that is the same for every replica, worked out once.
struct Expansion {
    island: Island,
    replicate: Replicate,
    /// What the replicate is called in `_parallel_execution_ids`, unless the export is legacy.
    name: Option<String>,
    controls: Vec<Value>,
    ops: Vec<Template>,
    /// Whether each op gets an island of its own.
    is_split: bool,
}

/// An op of the body, and how its copies differ. Each edit names its op by its place in a walk.
struct Template {
    op: Op,
    edits: Vec<(usize, Edit)>,
}

/// The lists have an entry for each replica.
enum Edit {
    ReplicaId,
    Device(Attr),
    Ordinal(Vec<u32>),
}

impl Expansion {
    fn new(ir: &Body, island: Island, replicate: Replicate, name: Option<String>) -> Result<Self> {
        let copies = replicate.n(ir) * ir.nested(replicate).count();
        if ir.op_count() + copies > MAX_OPS {
            let message =
                format!("would become {copies} ops, past the limit of {MAX_OPS} for a function");
            return Err(ir.error(replicate, message));
        }
        let template = |op| {
            let mut edits = Vec::new();
            for (place, inner) in ir.walk(op).enumerate() {
                edits.extend(Edit::of(ir, inner, replicate)?.map(|edit| (place, edit)));
            }
            Ok(Template { op, edits })
        };
        let block = ir.body(replicate);
        Ok(Expansion {
            island,
            replicate,
            is_split: name.is_some() && islands::needs_splitting(ir, block),
            name,
            controls: ir.operands(island).to_vec(),
            ops: ir.ops_without_terminator(block).map(template).collect::<Result<_>>()?,
        })
    }

    /// Returns the control edges of the new islands, which take over the old one's outputs.
    fn write_replicas(&self, ir: &mut Body) -> Vec<Value> {
        let (replicate, n) = (self.replicate, self.replicate.n(ir));
        let args = ir.args(ir.body(replicate)).to_vec();
        let (replicated, operands) = (replicate.args(ir).0.len(), ir.operands(replicate).to_vec());
        let returned = ir.operands(ir.terminator(replicate)).to_vec();
        let size = n * (ir.nested(replicate).count() + 2 * self.ops.len());
        ir.reserve(size, size);

        let (mut map, mut done, mut outputs) = (ValueMap::new(), Vec::new(), Vec::new());
        for replica in 0..n {
            map.clear();
            for (index, &arg) in args.iter().enumerate() {
                let packed = index.checked_sub(replicated).map(|index| replicated * n + index);
                map.insert(arg, operands[packed.unwrap_or(index * n + replica)]);
            }
            let ids = self.name.as_ref();
            let ids = ids.map(|name| islands::branch_ids(ir, replicate.op(), name, replica));
            outputs.clear();
            if self.is_split {
                for template in &self.ops {
                    let copy = template.copy(ir, replica, ids.as_ref(), &mut map);
                    let island = Island::wrap(&mut ir.before(self.island), &self.controls, copy);
                    map.insert_all(ir.results(template.op), island.outputs(ir));
                    done.push(island.control(ir));
                }
                outputs.extend(returned.iter().map(|&value| map.get_or_same(value)));
            } else {
                let island = self.write_whole(ir, replica, ids, &returned, &mut map);
                outputs.extend(island.outputs(ir));
                done.push(island.control(ir));
            }
            for (index, &output) in outputs.iter().enumerate() {
                self.forward(ir, ir.result(self.island, index * n + replica), output);
            }
        }
        done
    }

    /// Replaces `old` with `new`, whose shape may be better known. A fetch needs the type that it had.
    fn forward(&self, ir: &mut Body, old: Value, new: Value) {
        let ty = ir.ty(old);
        if ty != ir.ty(new) && ir.users(old).any(|user| ir.isa::<Fetch>(user)) {
            let island = Island::build(&mut ir.before(self.island), &[], |b| {
                [Identity::build_as(b, new, ty).output(b)]
            });
            ir.replace_uses_if(old, island.outputs(ir)[0], |ir, at| ir.isa::<Fetch>(at.op));
        }
        ir.replace_uses(old, new);
    }

    fn write_whole(
        &self,
        ir: &mut Body,
        replica: usize,
        ids: Option<Attr>,
        returned: &[Value],
        map: &mut ValueMap,
    ) -> Island {
        let mut types = ir.operand_types(ir.terminator(self.replicate));
        let copies: Vec<Op> =
            self.ops.iter().map(|op| op.copy(ir, replica, ids.as_ref(), map)).collect();
        let outputs: Vec<Value> = returned.iter().map(|&value| map.get_or_same(value)).collect();
        for (ty, &output) in types.iter_mut().zip(&outputs) {
            *ty = ir.ty(output);
        }
        types.push(control_type());
        let island = ir.before(self.island).op(Island::DEF, &self.controls, &types, Dict::EMPTY);
        let (block, end) = (ir.add_body(island, &[]), ir.terminator(self.replicate));
        for copy in copies {
            ir.move_to(copy, Position::End(block));
        }
        let end = Yield::build(&mut ir.at_end(block).located_as(end), &outputs);
        if let Some(ids) = ids {
            ir.set_attr(end, keys::PARALLEL_EXECUTION_IDS, ids);
        }
        Island::assume(island)
    }
}

impl Template {
    /// The op as `replica` runs it, in no block yet.
    fn copy(&self, ir: &mut Body, replica: usize, ids: Option<&Attr>, map: &mut ValueMap) -> Op {
        let copy = ir.clone_op(self.op, map);
        let mut targets = smallvec::SmallVec::<[Op; 4]>::new();
        let (mut walk, mut next) = (ir.walk(copy), 0);
        for &(place, _) in &self.edits {
            targets.extend(walk.nth(place - next));
            next = place + 1;
        }
        for (op, (_, edit)) in targets.into_iter().zip(&self.edits) {
            edit.apply(ir, op, replica);
        }
        if let Some(ids) = ids {
            ir.set_attr(copy, keys::PARALLEL_EXECUTION_IDS, ids.clone());
        }
        copy
    }
}

impl Edit {
    fn of(ir: &Body, op: Op, replicate: Replicate) -> Result<Option<Edit>> {
        if needs_replica_id(ir, op) {
            return Ok(Some(Edit::ReplicaId));
        }
        if let Some(placeholder) = ir.cast::<DeviceOrdinalPlaceholder>(op) {
            return ordinals(ir, placeholder, replicate).map(|all| Some(Edit::Ordinal(all)));
        }
        let Some(devices) = replicate.devices(ir) else { return Ok(None) };
        let alias = ir.cast::<Launch>(op).and_then(|launch| launch.device(ir).as_str());
        Ok(alias.and_then(|alias| devices.get(alias)).cloned().map(Edit::Device))
    }

    fn apply(&self, ir: &mut Body, op: Op, replica: usize) {
        match self {
            Edit::ReplicaId => ir.set_attr(op, REPLICA_ID, replica as i64),
            Edit::Device(devices) => {
                let devices = devices.as_array().expect("a verified alias has a list of devices");
                ir.set_attr(op, keys::DEVICE, devices[replica].clone());
            }
            Edit::Ordinal(ordinals) => {
                let ordinal = Dense::scalar(Type::I64, ordinals[replica].into());
                ir.set_kind(op, Tf::Const);
                ir.set_attrs(op, dict! { VALUE => ordinal });
            }
        }
    }
}

/// The index of the core that `placeholder` stands for, in each replica.
fn ordinals(
    ir: &Body,
    placeholder: DeviceOrdinalPlaceholder,
    replicate: Replicate,
) -> Result<Vec<u32>> {
    let core = placeholder.logical_core(ir);
    let list =
        usize::try_from(core).ok().and_then(|core| replicate.devices(ir)?.get(&core_alias(core)));
    let list = list.and_then(Attr::as_array).ok_or_else(|| {
        ir.error(placeholder, format_args!("stands for logical core {core}, which has no devices"))
            .help(format!("list them in the replicate as `TPU_REPLICATED_CORE_{core}`"))
    })?;
    let ordinal = |device: &Attr| {
        device.as_str().and_then(|name| DeviceName::parse(name)?.index).ok_or_else(|| {
            ir.error(placeholder, format_args!("stands for {device:?}, which has no device index"))
        })
    };
    list.iter().map(ordinal).collect()
}
