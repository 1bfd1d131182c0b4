//! The shapes of an op's results, once those of its operands are known.

use super::elements::dtype;
use crate::code::Code;
use crate::hlo::Hlo;
use crate::shape::{self, Site};
use crate::types::agree;
use atoll_ir_core::{Type, Types};
use atoll_kernels::{Error, Result, Tensor, ensure};

/// The types of the results of `op` for these operands, which are held to its rule. So a kernel
/// that runs after this may trust its attributes, whatever sizes were dynamic.
pub fn result_types(op: Hlo<'_>, operands: &[Tensor]) -> Result<Types> {
    let (declared, mut is_static) = (op.ir.result_types(op.op), !has_shape_operands(op.code));
    ensure!(operands.len() == op.operands().len(), "needs {} operand(s)", op.operands().len());
    let mut actual = op.ir.operand_types(op.op);
    for (index, (ty, operand)) in actual.iter_mut().zip(operands).enumerate() {
        let (own, sizes) = (operand.dtype(), operand.shape().iter().map(|&size| size as i64));
        ensure!(own == dtype(*ty)?, "needs a {ty} as operand {index}, but gets {own}");
        if ty.shape().is_none_or(|shape| !sizes.clone().eq(shape.iter().copied())) {
            let found = ty.with_shape(&Vec::from_iter(sizes));
            ensure!(agree(*ty, found), "needs a {ty} as operand {index}, but gets a {found}");
            (*ty, is_static) = (found, false);
        }
    }
    if is_static && declared.iter().all(|ty| ty.static_shape().is_some()) {
        return Ok(declared);
    }
    let known = |index: usize| operands[index].to_ints().ok();
    let inferred =
        shape::rule(Site { op, operands: &actual, known: &known }).map_err(Error::new)?;
    ensure!(inferred.len() == declared.len(), "gives {} result(s)", inferred.len());
    let refined = |(found, ty): (Type, Type)| {
        ensure!(agree(found, ty), "declares a {ty}, but gives a {found}");
        Ok(found.static_shape().map_or(ty, |shape| ty.with_shape(shape)))
    };
    inferred.into_iter().zip(declared).map(refined).collect()
}

#[rustfmt::skip]
fn has_shape_operands(code: Code) -> bool {
    use Code::*;
    matches!(
        code,
        DynamicBroadcastInDim | DynamicConv | DynamicGather | DynamicIota | DynamicPad
        | DynamicReshape | RealDynamicSlice | Rng
    )
}
