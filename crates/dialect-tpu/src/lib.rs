//! TensorFlow's TPU ops, and what describes a TPU system.

use atoll_ir_core::Registry;

/// The dialects that TPU programs use.
pub fn registry() -> Registry {
    atoll_dialect_device::registry()
}
