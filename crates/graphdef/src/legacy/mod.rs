//! The borrowed messages that `to_cpu` is written on.
#![allow(dead_code, unused_imports, missing_docs)]

mod functions;
pub(crate) mod op_type;
pub(crate) mod proto;
pub(crate) mod wire;

pub(crate) mod value {
    pub(crate) use super::functions::{function_names, rename_functions};
    pub(crate) use crate::value::{Converted, Problem, data_type};
    use atoll_ir_core::{Attr, Type};
    use atoll_proto::{Bytes, Message, TensorShapeProto};

    pub(crate) fn read(value: &[u8]) -> Converted<Attr> {
        crate::value::read(&Bytes::copy_from_slice(value).into())
    }

    pub(crate) fn write(attr: &Attr) -> Converted<Vec<u8>> {
        Ok(crate::value::write(attr)?.to_bytes().into())
    }

    pub(crate) fn read_shape(shape: &[u8]) -> Converted<Option<atoll_dialect_tf::types::Dims>> {
        Ok(crate::value::read_shape(&TensorShapeProto::decode_slice(shape)?))
    }

    pub(crate) fn element_type(number: i64) -> Converted<Type> {
        crate::value::element_type(number as i32)
    }
}
