//! What enters and leaves a cluster: inputs, outputs and variables.

use super::site::{Site, Sites};
use crate::fit::Interface;
use crate::flow;
use atoll_dialect_device::{ClusterFunc, ParallelExecute, Replicate};
use atoll_dialect_tf::keys;
use atoll_dialect_tf::ops::{AssignVariable, Identity, ReadVariable};
use atoll_dialect_tpu::ops::{PartitionedInput, PartitionedOutput};
use atoll_dialect_tpu::{Sharding, ShardingKind};
use atoll_ir_core::Key;
use atoll_ir_core::prelude::*;

pub(super) struct Boundary {
    /// The operands that are no variables.
    pub inputs: Vec<Port>,
    /// The results that are not just written to variables.
    pub outputs: Vec<Port>,
    pub variables: Vec<Variable>,
}

pub(super) struct Port {
    /// Which operand or result it is.
    pub index: usize,
    pub tensor: Tensor,
    /// Where an input comes from, or where an output goes first.
    pub partner: Option<Site>,
}

pub(super) struct Variable {
    /// Its handle in the first replica and on the first core.
    pub handle: Site,
    pub tensor: Tensor,
    pub is_read: bool,
    pub is_written: bool,
}

pub(super) struct Tensor {
    pub ty: Type,
    pub sharding: Option<Sharding>,
}

pub(super) fn of(ir: &Body, cluster: ClusterFunc, sites: &Sites<'_>) -> Boundary {
    let tensor = |key: Key, index: usize, value: Value| Tensor {
        ty: ir.ty(value),
        sharding: sharding(ir, cluster, key, index),
    };
    let (mut inputs, mut outputs) = (Vec::new(), Vec::new());
    let mut variables: IndexMap<Value, Variable> = IndexMap::default();
    let mut access = |handle: Value, tensor: Tensor, is_write: bool| {
        let handle = source(ir, handle);
        let new = || Variable {
            handle: sites.of_value(handle),
            tensor,
            is_read: false,
            is_written: false,
        };
        let variable = variables.entry(handle).or_insert_with(new);
        variable.is_written |= is_write;
        variable.is_read |= !is_write;
    };
    for (index, &operand) in ir.operands(cluster).iter().enumerate() {
        let (from, tensor) = (source(ir, operand), tensor(keys::INPUT_SHARDING, index, operand));
        match ir.defined_by::<ReadVariable>(from) {
            Some(read) => access(read.resource(ir), tensor, false),
            None => inputs.push(Port { index, tensor, partner: Some(sites.of_value(from)) }),
        }
    }
    for (index, &result) in ir.results(cluster).iter().enumerate() {
        let tensor = || tensor(keys::OUTPUT_SHARDING, index, result);
        let (writes, others): (Vec<Op>, _) =
            users(ir, result).into_iter().partition(|&user| ir.isa::<AssignVariable>(user));
        for &write in &writes {
            access(AssignVariable::assume(write).resource(ir), tensor(), true);
        }
        if writes.is_empty() || !others.is_empty() {
            outputs.push(Port {
                index,
                tensor: tensor(),
                partner: others.first().map(|&user| Site::of_op(ir, user)),
            });
        }
    }
    Boundary { inputs, outputs, variables: Vec::from_iter(variables.into_values()) }
}

impl Boundary {
    /// What the estimate of the memory of `cluster` needs, if each replica has this many `cores`.
    pub(super) fn interface(&self, ir: &Body, cluster: ClusterFunc, cores: usize) -> Interface {
        let others = |ports: &[Port], count: usize| {
            let mut flags = vec![true; count];
            for port in ports {
                flags[port.index] = false;
            }
            flags
        };
        let operands = ir.operands(cluster).len();
        Interface {
            is_variable: others(&self.inputs, operands),
            shardings: (0..operands)
                .map(|index| sharding(ir, cluster, keys::INPUT_SHARDING, index))
                .collect(),
            is_update: others(&self.outputs, ir.results(cluster).len()),
            cores,
        }
    }
}

fn sharding(ir: &Body, cluster: ClusterFunc, key: Key, index: usize) -> Option<Sharding> {
    Sharding::parse(ir.array_attr(cluster, key)?.get(index)?.as_bytes()?)
}

/// Where `value` comes from in the first replica and on the first core, past ops that only hand it on.
fn source(ir: &Body, mut value: Value) -> Value {
    loop {
        let earlier = match ir.owner(value) {
            Owner::Block(block) => {
                let replicate = ir.block_owner(block).and_then(|op| ir.cast::<Replicate>(op));
                replicate.map(|replicate| replicate.replica_operand(ir, ir.index_of(value), 0))
            }
            Owner::Op(op) if ir.isa::<Identity>(op) || ir.isa::<PartitionedInput>(op) => {
                ir.operands(op).first().copied()
            }
            Owner::Op(_) => flow::inner(ir, value),
        };
        match earlier {
            Some(earlier) => value = earlier,
            None => return value,
        }
    }
}

/// The ops that take `result` in the first replica and from the first core, past those that only hand it on.
fn users(ir: &Body, result: Value) -> Vec<Op> {
    let (mut users, mut pending) = (Vec::new(), vec![result]);
    while let Some(value) = pending.pop() {
        for Use { op, index } in ir.uses(value) {
            let wrapper = ir.parent_op(op).filter(|&parent| {
                ir.has_trait(op, Traits::TERMINATOR) && flow::is_wrapper(ir, parent)
            });
            if let Some(wrapper) = wrapper {
                let results = match (ir.cast::<ParallelExecute>(wrapper), ir.parent_region(op)) {
                    (Some(parallel), Some(region)) => {
                        parallel.region_results(ir, ir.region_index(region))
                    }
                    _ => ir.results(wrapper),
                };
                pending.extend(results.get(index * flow::copies(ir, wrapper)));
            } else if ir.isa::<PartitionedOutput>(op)
                || (ir.isa::<Identity>(op) && !ir.is_unused(op))
            {
                pending.extend(ir.results(op).first());
            } else {
                users.push(op);
            }
        }
    }
    users
}

impl Tensor {
    /// The bytes that the busiest core holds.
    pub(super) fn bytes_per_core(&self) -> Option<u64> {
        let tiled =
            self.sharding.as_ref().filter(|sharding| sharding.kind() == ShardingKind::Tiled);
        let splits = tiled.map_or(&[][..], Sharding::splits).iter().chain(std::iter::repeat(&1));
        let sizes = self.ty.static_shape()?.iter().zip(splits);
        let tile = Vec::from_iter(
            sizes.map(|(&size, &parts)| (size as u64).div_ceil(parts.max(1) as u64) as i64),
        );
        bytes(self.ty.with_shape(&tile))
    }

    pub(super) fn sharding_text(&self) -> Option<String> {
        let sharding = self.sharding.as_ref()?;
        Some(match (sharding.kind(), sharding.only_core()) {
            (ShardingKind::Maximal, Some(core)) => format!("core {core}"),
            (ShardingKind::Tiled, _) => {
                format!(
                    "tiled {}",
                    Vec::from_iter(sharding.splits().iter().map(i64::to_string)).join("x")
                )
            }
            (kind, _) => format!("{kind:?}").to_lowercase(),
        })
    }
}

/// The size of a tensor of type `ty`, unless its shape or the size of an element is open.
pub(super) fn bytes(ty: Type) -> Option<u64> {
    u64::try_from(ty.element_count()?).ok()?.checked_mul(Dense::element_width(ty.element())? as u64)
}
