//! `TensorShapeProto`.

use atoll_dialect_tf::types::Dims;
use atoll_ir_core::DYNAMIC;
use atoll_proto::TensorShapeProto;

/// The sizes, or `None` if the rank is unknown.
pub(crate) fn read_shape(shape: &TensorShapeProto) -> Option<Dims> {
    Some(shape.sizes()?.map(|size| size.max(DYNAMIC)).collect())
}

pub(crate) fn write_shape(shape: Option<&[i64]>) -> TensorShapeProto {
    TensorShapeProto::new(shape)
}
