//! Takes the StableHLO out of each `tf.XlaCallModule`, and puts it back.
//!
//! ```text
//! tf.XlaCallModule {module = "ML\EFR...", function_list = [@host]}
//! ```
//! and
//! ```text
//! tf.XlaCallModule {module = "", _entry_function = @main, _stablehlo_version = "1.13.1"}
//! func.func private @main attributes {_from_xla_call_module} {
//!   stablehlo.custom_call @tf.call_tf_function {tf.backend_config = {called_func = @host}}
//! }
//! ```

mod deserialize;
mod serialize;

pub use deserialize::CALL_MODULE_DESERIALIZATION;
pub use serialize::CALL_MODULE_SERIALIZATION;
