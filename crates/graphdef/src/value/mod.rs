//! Turns `AttrValue`s into attributes and back.

mod functions;
mod opaque;
mod padding;
mod problem;
mod read;
mod shape;
mod tensor;
mod write;

pub(crate) use functions::{function_names, rename_functions};
pub(crate) use padding::{MAX_MEMOIZED, PaddingBudget};
pub(crate) use problem::{Converted, Problem, data_type, element_type, element_type_named};
pub(crate) use read::{convert, read};
pub(crate) use shape::read_shape;
pub(crate) use write::write;
