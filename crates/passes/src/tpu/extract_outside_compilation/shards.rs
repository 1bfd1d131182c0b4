//! Ops that are mapped over shards: the host of each core runs them on that core's part of a tensor.

use crate::prelude::*;
use atoll_dialect_tf::attrs;
use atoll_dialect_tpu::ops::{FullToShardShape, HostCompute, ShardToFullShape};
use atoll_ir_core::Key;

/// Marks an op as mapped.
pub(super) const MAP: Key = "_xla_map_outside_compilation";

pub(super) fn is_mapped(ir: &Body, op: Op) -> bool {
    ir.has_attr(op, MAP)
}

/// The hosts of a cluster either all do the same, or leave everything to the first.
pub(super) fn check_all_or_none(ir: &Body, marked: &[Op]) -> Result {
    let Some(&[first, other]) =
        marked.windows(2).find(|pair| is_mapped(ir, pair[0]) != is_mapped(ir, pair[1]))
    else {
        return Ok(());
    };
    let error = ir.error(
        other,
        "and another op of its cluster both run on the host, but only one is mapped over shards",
    );
    Err(error
        .note(ir.loc(first), "this is the other op")
        .help("map all of a cluster's host ops, or none"))
}

/// How the inputs and outputs of a mapped op are divided: evenly, along their first dimension.
pub(super) struct Shards {
    op: Op,
    sharding: Bytes,
    cores: i64,
}

impl Shards {
    /// The division that all the `inputs` of `op` share.
    pub(super) fn of(ir: &Body, op: Op, inputs: &[Value], cores: usize) -> Result<Self> {
        let mut shards = Shards { op, sharding: Bytes::default(), cores: cores as i64 };
        for (index, &input) in inputs.iter().enumerate() {
            shards.part_of(ir, ir.ty(input))?;
            let sharding = ir
                .defining_op(input)
                .and_then(|producer| ir.bytes_attr(producer, keys::XLA_SHARDING));
            let Some(sharding) = sharding else {
                let error =
                    ir.error(op, "is mapped over shards, but has an input with no sharding");
                let error = error.note(ir.value_loc(input), "the input is made here");
                return Err(
                    error.help("split the input with `experimental_split_to_logical_devices`")
                );
            };
            if index > 0 && *sharding != shards.sharding {
                let error =
                    ir.error(op, "is mapped over shards, but its inputs are sharded differently");
                return Err(error.note(ir.value_loc(input), "this input differs from the first"));
            }
            shards.sharding = sharding.clone();
        }
        Ok(shards)
    }

    /// Has each core call its own host. Returns the call, and its results put together again.
    pub(super) fn call_host(
        &self,
        b: &mut Builder<'_>,
        send_key: &str,
        inputs: &[Value],
        recv_key: &str,
        results: &[Type],
    ) -> Result<(HostCompute, Vec<Value>)> {
        let mut parts = Vec::new();
        for &input in inputs {
            let ty = self.part_of(b, b.ty(input))?;
            let split = FullToShardShape::build(b, input, ty, self.sharding.clone());
            parts.push(split.set_dim(b, -1).set_unspecified_dims(b, &[]).output(b));
        }
        let types = results.iter().map(|&ty| self.part_of(b, ty)).collect::<Result<Vec<_>>>()?;
        let call = HostCompute::build(b, send_key, &parts, recv_key, &types);
        call.set_manual_sharding(b, true);
        let join = |(index, &ty): (usize, &Type)| {
            let (part, shape) = (call.outputs(b)[index], attrs::shape(ty.shape()));
            let join = ShardToFullShape::build(b, part, ty, self.sharding.clone(), shape);
            join.set_dim(b, -1).set_unspecified_dims(b, &[]).output(b)
        };
        Ok((call, results.iter().enumerate().map(join).collect()))
    }

    /// The type of one core's part of a `whole`.
    fn part_of(&self, ir: &Body, whole: Type) -> Result<Type> {
        match whole.shape() {
            Some([rows, rest @ ..]) if *rows != DYNAMIC && rows % self.cores == 0 => {
                Ok(whole.with_shape(&[&[rows / self.cores], rest].concat()))
            }
            _ => {
                let message = format!(
                    "is mapped over shards, but `{whole}` cannot be divided among {} cores",
                    self.cores
                );
                let help =
                    "the first dimension must be known, and a multiple of the number of cores";
                Err(ir.error(self.op, message).help(help))
            }
        }
    }
}
