//! TensorFlow's TPU ops, and what describes a TPU system and a program's place on it.
//!
//! [`ops`] has each op's view, builder and verifier, and [`DIALECT`] puts the verifiers to work. A
//! module lists its [`Devices`]; with a [`Topology`], they
//! give a cluster its [`Assignment`]. A [`Sharding`] divides a tensor among a replica's cores, and
//! the compiler learns all this from the [`CompileMetadata`].
//!
//! ```
//! use atoll_dialect_tpu::{Devices, Sharding, Topology};
//! use atoll_ir_core::{Attr, dict};
//!
//! let names = ["TPU_SYSTEM:0", "TPU:0", "TPU:1"];
//! let names = names.map(|name| format!("/job:w/replica:0/task:0/device:{name}"));
//! let module_attrs = dict! { "tf.devices" => Attr::array(names) };
//! let chip = Topology::new([1, 1, 1, 2], 1, vec![[0, 0, 0, 0], [0, 0, 0, 1]])?;
//!
//! // One replica of two cores, which takes the chip's cores in reverse.
//! let coordinates = [0, 0, 0, 1, 0, 0, 0, 0];
//! let assignment = Devices::of(&module_attrs)?.assign(1, 2, &chip.encode(), &coordinates)?;
//! assert_eq!(assignment.tpu(0, 0).to_string(), "/job:w/replica:0/task:0/device:TPU:1");
//!
//! let by_rows = Sharding::parse(b"{devices=[2,1]0,1}").expect("this is XLA's notation");
//! assert_eq!(by_rows.splits(), [2, 1]);
//! # Ok::<(), atoll_dialect_tpu::Error>(())
//! ```

mod assignment;
mod assumed;
mod devices;
mod error;
mod metadata;
pub mod ops;
mod sharding;
mod topology;

pub use assignment::{Assignment, core_alias, host_alias};
pub use assumed::assumed_devices;
pub use devices::Devices;
pub use error::Error;
pub use metadata::{Argument, CompileMetadata, fingerprint};
pub use sharding::{Sharding, ShardingKind};
pub use topology::Topology;

use atoll_ir_core::{Dialect, Registry};

/// The TPU dialect.
///
/// TensorFlow writes its ops with the prefix `tf.`, so their names, types and effects are entries
/// of the `tf` table, which any graph can be read with. This adds what makes sense only on a TPU.
pub static DIALECT: Dialect = Dialect::new("tf_tpu", &[])
    .with_body_check(ops::verify)
    .with_module_check(ops::verify_programs);

/// The dialects that TPU programs use.
pub fn registry() -> Registry {
    atoll_dialect_device::registry().with(&[&DIALECT])
}
