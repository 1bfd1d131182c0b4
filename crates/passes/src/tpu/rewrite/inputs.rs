//! Gives each core its share of a cluster's inputs.

use super::tiling::Tiling;
use crate::prelude::*;
use atoll_dialect_device::ClusterFunc;
use atoll_dialect_tpu::ops::PartitionedInput;
use atoll_dialect_tpu::{Sharding, ShardingKind};

/// The arguments of each core's program. `b` adds the ops that cut tiles.
pub(super) fn distribute(
    b: &mut Builder<'_>,
    cluster: ClusterFunc,
    shardings: &[Sharding],
    cores: usize,
) -> Result<Vec<Vec<Value>>> {
    let mut args = vec![Vec::new(); cores];
    for (index, sharding) in shardings.iter().enumerate() {
        let input = b.operand(cluster, index);
        let unfit = |ir: &Body, why| ir.error(cluster, format!("has an input {index} that {why}"));
        if let Some(joined) = b.defined_by::<PartitionedInput>(input) {
            let order =
                order_of_parts(sharding, b.ty(input), cores).map_err(|why| unfit(b, why))?;
            let count = joined.parts(b).len();
            if count != if joined.is_packed(b) { 1 } else { cores } {
                let message = format!("has {count} part(s), but a replica has {cores} core(s)");
                return Err(b.error(joined, message).note(b.loc(cluster), "the cluster is here"));
            }
            for (part, core) in order.into_iter().enumerate() {
                args[core].extend(joined.part(b, part));
            }
        } else if sharding.is_replicated() {
            for args in &mut args {
                args.push(input);
            }
        } else if sharding.kind() == ShardingKind::Tiled {
            let tiling = Tiling::new(sharding, b.ty(input), cores).map_err(|why| unfit(b, why))?;
            let tiles = tiling.split(b, input).map_err(|why| unfit(b, why))?;
            for (place, &core) in tiling.cores.iter().enumerate() {
                args[core].push(tiles[place / tiling.copies]);
            }
        } else {
            let core = only_core(sharding, cores).map_err(|why| unfit(b, why))?;
            args[core].push(input);
        }
    }
    Ok(args)
}

/// The core of each part of a partitioned input or output.
pub(super) fn order_of_parts(
    sharding: &Sharding,
    ty: Type,
    cores: usize,
) -> std::result::Result<Vec<usize>, String> {
    match sharding.kind() {
        _ if sharding.is_replicated() => Ok((0..cores).collect()),
        ShardingKind::Tiled => Ok(Tiling::new(sharding, ty, cores)?.cores),
        _ => Err("is partitioned, but whose sharding is neither replicated nor tiled".into()),
    }
}

/// The core of a tensor that is neither replicated nor tiled.
pub(super) fn only_core(sharding: &Sharding, cores: usize) -> std::result::Result<usize, String> {
    let core = sharding.only_core().unwrap_or(0);
    let known = usize::try_from(core).ok().filter(|&core| core < cores);
    known.ok_or_else(|| format!("is on core {core}, but a replica has {cores} core(s)"))
}
