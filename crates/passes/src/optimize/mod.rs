//! Passes that make a program of `tf` ops cheaper to run, or put it in terms of other ops.

mod batch_matmul;
mod batch_matmul_to_einsum;
mod device_index;
mod einsum;
mod fold_broadcast;
mod fuse_batch_norm;
mod fuse_bias;
mod fuse_datasets;
mod hoist_invariants;
mod layout;
mod sccp;
mod unroll_batch_matmul;

pub(crate) use layout::FORCED_FORMAT;

crate::passes! {
    batch_matmul_to_einsum: BATCH_MATMUL_TO_EINSUM;
    device_index: SELECT_DEVICE_INDEX;
    einsum: LOWER_EINSUM;
    fold_broadcast: FOLD_BROADCAST;
    fuse_batch_norm: FUSE_BATCH_NORM;
    fuse_bias: FUSE_BIAS;
    fuse_datasets: FUSE_DATASETS;
    hoist_invariants: HOIST_INVARIANTS, LOOP_INVARIANT_CODE_MOTION;
    layout: ASSIGN_LAYOUTS, MOVE_TRANSPOSES;
    sccp: SCCP;
    unroll_batch_matmul: UNROLL_BATCH_MATMUL;
}
