//! Moves the ops that are the same in every replica to just before their `replicate`.
//!
//! ```text
//! replicate([%a, %b] as %x) {         %s = "tf.Shape"(%a)
//!   %s = "tf.Shape"(%x)          =>   %p = "tf._TPUCompileMlir"(%s)
//!   %p = "tf._TPUCompileMlir"(%s)     replicate([%a, %b] as %x) {
//!   "tf.TPUExecute"(%x, %p)             "tf.TPUExecute"(%x, %p)
//! }                                   }
//! ```
//!
//! All replicas run one program, so the first one's shapes stand for those of the others.

use crate::prelude::*;
use atoll_dialect_device::{Launch, Replicate};
use atoll_dialect_tf::ops::{ReadVariable, Shape, VariableShape};
use atoll_dialect_tpu::ops::DeviceOrdinalPlaceholder;

/// `--tf-replicate-invariant-op-hoisting`.
pub static REPLICATE_INVARIANT_HOISTING: Pass = Pass::per_function(
    "tf-replicate-invariant-op-hoisting",
    "Moves the ops that do not depend on the replica out of each replicate.",
    run,
);

fn run(ir: &mut Body, _: &Context<'_>) -> Result {
    for replicate in ir.snapshot::<Replicate>() {
        let shapes: Vec<Shape> = ir.nested(replicate).filter_map(|op| ir.cast(op)).collect();
        for shape in shapes {
            let launch = ir.enclosing::<Launch>(shape);
            if !launch.is_some_and(|launch| is_on_alias(ir, launch.op(), replicate)) {
                take_shape_of_first_replica(ir, shape, replicate);
            }
        }
        for op in ir.ops_without_terminator(ir.body(replicate)).collect::<Vec<_>>() {
            if is_invariant(ir, op, replicate) {
                ir.move_before(op, replicate);
            }
        }
    }
    Ok(())
}

fn take_shape_of_first_replica(ir: &mut Body, shape: Shape, replicate: Replicate) {
    let first = |value| {
        (ir.owner(value) == Owner::Block(ir.body(replicate)))
            .then(|| replicate.replica_operand(ir, ir.index_of(value), 0))
    };
    let input = shape.input(ir);
    let read = ir.defined_by::<ReadVariable>(input);
    if let Some(tensor) = first(input) {
        shape.set_input(ir, tensor);
    } else if let Some(variable) = read.and_then(|read| first(read.resource(ir))) {
        let ty = ir.ty(shape.output(ir));
        let new = VariableShape::build(&mut ir.before(shape), variable, ty);
        ir.replace_with_op(shape, new);
    }
}

/// Whether the device of `op` is one that each replica has its own of.
fn is_on_alias(ir: &Body, op: Op, replicate: Replicate) -> bool {
    let aliases = replicate.devices(ir);
    aliases.zip(ir.str_attr(op, keys::DEVICE)).is_some_and(|(all, device)| all.contains(device))
}

fn is_invariant(ir: &Body, op: Op, replicate: Replicate) -> bool {
    let is_shared =
        |&value: &Value| !ir.is_defined_inside(value, replicate) || ir.is_defined_inside(value, op);
    ir.walk(op).all(|inner| {
        !ir.isa::<DeviceOrdinalPlaceholder>(inner)
            && !is_on_alias(ir, inner, replicate)
            && ir.operands(inner).iter().all(is_shared)
    })
}
