//! Turns `AttrValue`s into attributes and back.

mod functions;
mod read;
mod tensor;
mod write;

pub(crate) use functions::{function_names, rename_functions};
pub(crate) use read::{read, read_shape};
pub(crate) use write::{write, write_shape};

use atoll_dialect_tf::types;
use atoll_dialect_tf::wire::Malformed;
use atoll_ir_core::Type;

// The fields of `AttrValue`. Those of its list have the same numbers, but for functions.
const LIST: u32 = 1;
const STRING: u32 = 2;
const INT: u32 = 3;
const FLOAT: u32 = 4;
const BOOL: u32 = 5;
const TYPE: u32 = 6;
const SHAPE: u32 = 7;
const TENSOR: u32 = 8;
const PLACEHOLDER: u32 = 9;
const FUNC: u32 = 10;
const LISTED_FUNC: u32 = 9;

/// Why a value cannot be converted. The caller knows where it is.
#[derive(Debug)]
pub(crate) struct Problem(pub String);

pub(crate) type Converted<T = ()> = Result<T, Problem>;

impl From<Malformed> for Problem {
    fn from(error: Malformed) -> Self {
        Problem(error.to_string())
    }
}

impl std::fmt::Display for Problem {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

/// The element type with a `DataType` number.
pub(crate) fn element_type(number: i64) -> Converted<Type> {
    let known = i32::try_from(number).ok().and_then(types::from_data_type);
    known.ok_or_else(|| Problem(format!("there is no data type numbered {number}")))
}

/// The `DataType` number of a tensor or of its elements.
pub(crate) fn data_type(ty: Type) -> Converted<i32> {
    types::to_data_type(ty)
        .ok_or_else(|| Problem(format!("TensorFlow has no data type for `{ty}`")))
}

/// The element type with a name such as `DT_FLOAT`.
pub(crate) fn element_type_named(name: &str) -> Option<Type> {
    types::from_data_type(crate::text::enum_number("DataType", name)? as i32)
}
