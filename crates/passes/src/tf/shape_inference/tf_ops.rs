//! What TensorFlow knows about a few of its ops beyond their interfaces: how their results are used,
//! and how they apply functions that they do not simply call.

use super::scope::Scope;
use crate::prelude::*;
use atoll_dialect_executor::NextIterationSink;
use atoll_dialect_tf::ops::{
    WhileRegion, XlaReduceWindow, XlaSelectAndScatter, XlaVariadicReduceV2, XlaVariadicSort,
    ZerosLike, is_tf_op,
};
use atoll_dialect_tf::{TfTraits, shape};
use smallvec::SmallVec;

/// Whether `op` shares types with functions, though it is no call site.
pub(super) fn applies_functions(ir: &Body, op: Op) -> bool {
    Tf::of(ir, op).is_some_and(|kind| {
        !scalar_functions(kind).is_empty()
            || matches!(kind, Tf::MapDataset | Tf::TakeWhileDataset | Tf::ReduceDataset)
            || matches!(kind, Tf::XlaCallModule | Tf::XlaHostCompute | Tf::_XlaHostComputeMlir)
    })
}

/// The attributes that name the functions which an XLA operation applies to single elements.
pub(super) fn scalar_functions(kind: Tf) -> &'static [&'static str] {
    match kind {
        Tf::XlaReduceWindow => &[XlaReduceWindow::COMPUTATION],
        Tf::XlaSelectAndScatter => &[XlaSelectAndScatter::SELECT, XlaSelectAndScatter::SCATTER],
        Tf::XlaVariadicReduceV2 => &[XlaVariadicReduceV2::REDUCER],
        Tf::XlaVariadicSort => &[XlaVariadicSort::COMPARATOR],
        _ => &[],
    }
}

/// TensorFlow evaluates no op that works out its own types, so neither may we.
pub(super) fn is_evaluated(ir: &Body, op: Op) -> bool {
    Tf::of(ir, op).is_none_or(|kind| !kind.traits().contains(TfTraits::INFERS_TYPES))
}

impl Scope<'_> {
    /// Says whether a rule here takes the place of the op's shape function.
    pub(super) fn visit_tf_op(&mut self, op: Op) -> bool {
        match Tf::of(self.ir, op) {
            Some(Tf::IdentityN) => self.refine_results(op, &self.ir.operand_types(op)),
            Some(Tf::ZerosLike) => {
                let zeros = ZerosLike::assume(op);
                let (result, like) = (zeros.y(self.ir), self.ir.ty(zeros.x(self.ir)));
                let element = shape::refine(self.ir.ty(result), like).element();
                self.retype(result, like.with_element(element));
            }
            // These can be evaluated only once the type of their result is static.
            Some(Tf::Rank | Tf::Size | Tf::Shape | Tf::ShapeN) => {
                self.apply_shape_function(op);
                self.evaluate(op);
            }
            Some(Tf::VarHandleOp) => self.infer_from_accesses(View::assume(op)),
            Some(Tf::Restore | Tf::RestoreV2) => self.infer_from_assignments(op),
            Some(Tf::EmptyTensorList | Tf::TensorListReserve | Tf::TensorListFromTensor) => {
                self.infer_from_writes(op);
                return false;
            }
            _ => return false,
        }
        true
    }

    /// Refines the source of a loop's next iteration, if `op` is its sink.
    pub(super) fn feed_next_iteration(&mut self, op: Op) {
        let ir = &*self.ir;
        if let Some(sink) = ir.cast::<NextIterationSink>(op)
            && let Some(source) = sink.source(ir)
        {
            self.refine(source.output(ir), ir.ty(sink.data(ir)));
        }
    }

    /// Orders the operands of a commutative op as folding does.
    pub(super) fn put_constants_last(&mut self, op: Op) {
        let ir = &*self.ir;
        let is_known = |&value: &Value| self.state.constants.get(ir, value).is_some();
        if ir.has_trait(op, Traits::COMMUTATIVE)
            && is_tf_op(ir, op)
            && !ir.operands(op).is_sorted_by_key(is_known)
        {
            let mut operands: SmallVec<[Value; 4]> = ir.operands(op).into();
            operands.sort_by_key(is_known);
            self.ir.set_operands(op, &operands);
        }
    }
}

/// Refuses a loop whose body turns out to give other shapes than the loop declares.
pub(super) fn check_loops(ir: &Body) -> Result {
    for op in ir.snapshot::<WhileRegion>() {
        let yielded = ir.operand_types(ir.block_terminator(op.body_block(ir)));
        let mut pairs = yielded.into_iter().zip(ir.result_types(op));
        if let Some((found, declared)) = pairs.find(|&(a, b)| !types::shapes_compatible(a, b)) {
            return Err(
                ir.error(op, format!("declares a `{declared}`, but its body gives a `{found}`"))
            );
        }
    }
    Ok(())
}
