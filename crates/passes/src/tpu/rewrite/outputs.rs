//! Which cores compute each of a cluster's outputs, and how the output is made from their results.

use super::inputs::{only_core, order_of_parts};
use super::tiling::Tiling;
use crate::prelude::*;
use atoll_dialect_device::ClusterFunc;
use atoll_dialect_tpu::ops::PartitionedOutput;
use atoll_dialect_tpu::{Sharding, ShardingKind};

/// Where a cluster's outputs are among the results of its cores.
pub(super) struct Outputs {
    /// The result types of each core's program.
    pub types: Vec<Vec<Type>>,
    outputs: Vec<Output>,
}

struct Output {
    /// What stands for it until the cluster is replaced.
    value: Value,
    /// The results that it is made from, each as a core and an index.
    parts: Vec<(usize, usize)>,
    assembly: Assembly,
}

enum Assembly {
    /// The first part is all of it.
    Whole,
    /// The parts are tiles.
    Tiles(Tiling),
    /// This op only divides it into the parts again.
    Unneeded(PartitionedOutput),
}

impl Outputs {
    /// `values` are the results of `cluster`, as the ops after it see them.
    pub(super) fn plan(
        ir: &Body,
        cluster: ClusterFunc,
        values: &[Value],
        shardings: &[Sharding],
        cores: usize,
    ) -> Result<Self> {
        let mut plan = Outputs { types: vec![Vec::new(); cores], outputs: Vec::new() };
        for (index, (&value, sharding)) in values.iter().zip(shardings).enumerate() {
            let unfit = |why| ir.error(cluster, format!("has an output {index} that {why}"));
            let mut ty = ir.ty(value);
            let (mut holders, mut assembly) = if sharding.is_replicated() {
                ((0..cores).collect(), Assembly::Whole)
            } else if sharding.kind() == ShardingKind::Tiled {
                let tiling = Tiling::new(sharding, ty, cores).map_err(unfit)?;
                ty = tiling.tile_type(ty);
                (tiling.cores.clone(), Assembly::Tiles(tiling))
            } else if sharding.kind() == ShardingKind::Maximal {
                (vec![only_core(sharding, cores).map_err(unfit)?], Assembly::Whole)
            } else {
                return Err(unfit("is neither replicated, tiled, nor on one core".into()));
            };
            if let Some(divided) = partitioned_user(ir, value, cores)? {
                let producer = ir.defining_op(value).unwrap_or(cluster.op());
                holders = order_of_parts(sharding, ir.ty(value), cores).map_err(|why| {
                    ir.error(producer, format!("has an output {index} that {why}"))
                })?;
                assembly = Assembly::Unneeded(divided);
            }
            let add_result = |core: usize| {
                plan.types[core].push(ty);
                (core, plan.types[core].len() - 1)
            };
            let parts = holders.into_iter().map(add_result).collect();
            plan.outputs.push(Output { value, parts, assembly });
        }
        Ok(plan)
    }

    /// Replaces the uses of each output, given the `results` of each core.
    pub(super) fn assemble(self, b: &mut Builder<'_>, results: &[Vec<Value>]) {
        for Output { value, parts, assembly } in self.outputs.into_iter().rev() {
            let parts: Vec<Value> =
                parts.iter().map(|&(core, index)| results[core][index]).collect();
            match assembly {
                Assembly::Whole => b.replace_uses(value, parts[0]),
                Assembly::Tiles(tiling) => {
                    let (tiles, ty) = (parts.into_iter().step_by(tiling.copies), b.ty(value));
                    let whole = tiling.join(b, tiles.collect(), ty);
                    b.replace_uses(value, whole);
                }
                Assembly::Unneeded(divided) => b.replace_results(divided, &parts),
            }
        }
    }
}

/// The op that divides `value` among cores, if one does.
fn partitioned_user(ir: &Body, value: Value, cores: usize) -> Result<Option<PartitionedOutput>> {
    let Some(divided) = ir.users(value).find_map(|user| ir.cast::<PartitionedOutput>(user)) else {
        return Ok(None);
    };
    if let Some(other) = ir.users(value).find(|&user| user != divided.op()) {
        return Err(ir
            .error(divided, "must be the only user of the cluster's output")
            .note(ir.loc(other), "this also uses it"));
    }
    let count = divided.parts(ir).len();
    if count != cores {
        return Err(
            ir.error(divided, format!("has {count} part(s), but a replica has {cores} core(s)"))
        );
    }
    Ok(Some(divided))
}
