//! The rules by which builders work out the type of a result.

use crate::types;
use atoll_ir_core::Type;

/// The type of the operand, or of its target if it is a reference.
pub fn like(operand: Type) -> Type {
    types::drop_ref(operand)
}

/// The type that both operands broadcast to. Its rank is unknown if they do not.
pub fn broadcast(x: Type, y: Type) -> Type {
    types::broadcast(x, y).unwrap_or_else(|| Type::unranked(x.element()))
}

/// Booleans in the shape that both operands broadcast to.
pub fn comparison(x: Type, y: Type) -> Type {
    broadcast(x, y).with_element(Type::I1)
}
