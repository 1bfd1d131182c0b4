//! Data types, and why a value may have no counterpart.

use atoll_dialect_tf::types;
use atoll_ir_core::Type;
use atoll_proto::{DataType, Enumeration};

/// Why a value cannot be converted. The caller knows where it is.
#[derive(Debug)]
pub(crate) struct Problem(pub String);

pub(crate) type Converted<T = ()> = Result<T, Problem>;

impl From<atoll_proto::Error> for Problem {
    fn from(error: atoll_proto::Error) -> Self {
        Problem(error.to_string())
    }
}

impl std::fmt::Display for Problem {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

/// The element type with a `DataType` number.
pub(crate) fn element_type(number: i32) -> Converted<Type> {
    types::from_data_type(number)
        .ok_or_else(|| Problem(format!("there is no data type numbered {number}")))
}

/// The `DataType` number of a tensor or of its elements.
pub(crate) fn data_type(ty: Type) -> Converted<i32> {
    types::to_data_type(ty)
        .ok_or_else(|| Problem(format!("TensorFlow has no data type for `{ty}`")))
}

/// The element type with a name such as `DT_FLOAT`.
pub(crate) fn element_type_named(name: &str) -> Option<Type> {
    types::from_data_type(DataType::from_proto_name(name)?.to_i32())
}
