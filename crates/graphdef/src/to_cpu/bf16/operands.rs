//! The types of a node's inputs and outputs.

use crate::graph::Node;
use crate::graph::program::Program;
use crate::op_type::{OpType, Types, types_of};
use atoll_ir_core::intern;
use atoll_ir_core::prelude::*;

/// The element types of the inputs of `node` and of its outputs, if its op and attributes say them.
pub(super) fn operand_types(program: &Program, node: &Node) -> Option<(Types, Types)> {
    let op = match program.find(&node.op) {
        Some(function) => OpType::defined(&program[function].def.signature),
        None => OpType::registered(&node.op)?,
    };
    let arguments = op.inputs.iter().chain(&op.outputs);
    let keys = arguments.flat_map(|arg| [&arg.type_attr, &arg.number_attr, &arg.type_list_attr]);
    let attrs: Dict = keys.filter_map(|key| Some((intern(key), node.attr(key)?))).collect();
    Some((types_of(&op.inputs, &attrs).ok()?, types_of(&op.outputs, &attrs).ok()?))
}
