//! Fuses a dataset's map with the batching that follows it.
//!
//! ```text
//! "tf.BatchDatasetV2"("tf.MapDataset"(%d) {f}, %n)   =>   "tf.MapAndBatchDataset"(%d, %n) {f}
//! ```

use crate::prelude::*;
use crate::rewrite::rewrite_greedily;
use atoll_dialect_tf::ops::{
    BatchDatasetV2, Cast, Const, MapAndBatchDataset, MapDataset, ParallelMapDataset,
};

/// `--tf-data-optimization`.
pub static FUSE_DATASETS: Pass = Pass::per_function(
    "tf-data-optimization",
    "Replaces each batch of a mapped dataset with a `MapAndBatchDataset`.",
    |ir, cx| rewrite_greedily(ir, cx, fuse),
);

fn fuse(ir: &mut Body, op: Op) -> Option<()> {
    let batch = ir.cast::<BatchDatasetV2>(op)?;
    let map = ir.defining_op(batch.input_dataset(ir))?;
    let (captured, calls) = match ir.cast::<ParallelMapDataset>(map) {
        Some(map) => (map.other_arguments(ir).to_vec(), Some(map.num_parallel_calls(ir))),
        None => (ir.cast::<MapDataset>(map)?.other_arguments(ir).to_vec(), None),
    };
    let (input, f) = (ir.operand(map, 0), ir.attr(map, keys::F)?.clone());
    let metadata = ir.bytes_attr(map, MapDataset::METADATA).cloned().unwrap_or_default();
    let keeps_count = ir.bool_attr(map, MapDataset::PRESERVE_CARDINALITY) == Some(true);
    let (types, shapes) = (batch.output_types(ir)?.clone(), batch.output_shapes(ir)?.clone());
    let (size, drops, ty) =
        (batch.batch_size(ir), batch.drop_remainder(ir), ir.ty(batch.handle(ir)));

    let b = &mut ir.before(batch);
    let calls = match calls {
        Some(calls) => Cast::build(b, calls, Type::unranked(Type::I64)),
        None => Const::build(b, Dense::scalar(Type::I64, 1)),
    };
    let fused =
        MapAndBatchDataset::build(b, input, &captured, size, calls, drops, ty, f, types, shapes)
            .set_preserve_cardinality(b, keeps_count)
            .set_metadata(b, metadata);
    ir.replace_with_op(batch, fused);
    Some(())
}
