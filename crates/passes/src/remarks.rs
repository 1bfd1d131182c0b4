//! The topics of the [`Remark`](atoll_ir_core::Remark)s that passes make.
//!
//! An op that runs on the host gets one remark that says why, from the `HOST_` topics, and one that
//! says where, from the `RUNS_` topics. Ops inside it get none.

/// The program asked for the op to run on the host.
pub const HOST_REQUESTED: &str = "host.requested";
/// XLA has no kernel for the op.
pub const HOST_NO_KERNEL: &str = "host.no-kernel";
/// The op takes or returns strings. The remark's type is the one at fault.
pub const HOST_STRING_TYPE: &str = "host.string-type";
/// The op follows a neighbour to the host, to spare or avoid a transfer.
pub const HOST_NEIGHBOUR: &str = "host.neighbour";

/// The host runs the op before the cluster starts.
pub const RUNS_AT_HEAD: &str = "runs.head";
/// The host runs the op while the cluster runs.
pub const RUNS_IN_MIDDLE: &str = "runs.middle";
/// The host runs the op after the cluster ends.
pub const RUNS_AT_TAIL: &str = "runs.tail";

/// The device sends tensors to the host. The detail is the channel's key, and the types are those sent.
pub const TRANSFER_TO_HOST: &str = "transfer.to-host";
/// The host sends tensors to the device. The detail is the channel's key, and the types are those sent.
pub const TRANSFER_TO_DEVICE: &str = "transfer.to-device";
