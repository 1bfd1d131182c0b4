//! Small whole numbers as constants of any element type.

use crate::prelude::*;
use atoll_ir_core::TypeKind;

/// A scalar that holds `value`. An element type that is no kind of number gets an `i32`.
pub(super) fn scalar(element: Type, value: i64) -> Dense {
    if let TypeKind::Complex(part) = *element.kind() {
        let mut bytes = scalar(part, value).element_bytes(0).to_vec();
        bytes.resize(2 * bytes.len(), 0);
        return Dense::from_bytes(Type::scalar(element), bytes);
    }
    Dense::scalar(if element.is_int() || element.is_float() { element } else { Type::I32 }, value)
}
