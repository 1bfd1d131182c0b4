//! Typed views and builders. Every other op is named by [`Tfl`](crate::Tfl).

mod control_flow;
mod control_node;
mod tensors;

pub use control_flow::{CustomTf, If, PolyCall, While, Yield};
pub(crate) use control_node::CONTROL;
pub use control_node::ControlNode;
pub use tensors::{
    Custom, Dequantize, Quantize, is_constant, kind_name, state_operands, tensor_loc,
};
