//! What one op says about its results, when no other function is involved.

use super::scope::{Scope, is_strict};
use crate::prelude::*;
use atoll_dialect_device::{Cluster, ClusterFunc, Launch};
use atoll_dialect_executor::{Graph, Island, NextIterationSink};
use atoll_dialect_tf::ops;
use atoll_dialect_tf::{TfTraits, shape};
use atoll_ir_core::ops::{func, tensor};

impl Scope<'_> {
    /// Visits the ops of this round, and stops at one that depends on other functions.
    pub fn visit_until_call(&mut self) -> Option<Op> {
        while let Some(op) = self.state.work.pop() {
            if !self.ir.is_live(op) {
                continue;
            }
            match Tf::of(self.ir, op) {
                Some(kind) if super::calls::runs_functions(kind) => return Some(op),
                Some(kind) => self.visit_tf(op, kind),
                None if ops::is_tf_op(self.ir, op) => {
                    self.evaluate(op);
                    self.apply_shape_function(op);
                }
                None if self.ir.isa::<func::Call>(op) || self.ir.isa::<ClusterFunc>(op) => {
                    return Some(op);
                }
                None => self.visit_other(op),
            }
        }
        None
    }

    fn visit_tf(&mut self, op: Op, kind: Tf) {
        match kind {
            Tf::WhileRegion => return self.visit_loop(op),
            Tf::IfRegion | Tf::CaseRegion => return self.visit_branches(op),
            // TensorFlow evaluates no op that works out its own types, so neither may we.
            _ if kind.traits().contains(TfTraits::INFERS_TYPES) => {}
            _ => self.evaluate(op),
        }
        if !self.has_vague_results(op) {
            return;
        }
        match kind {
            Tf::Cast => self.visit_cast(op),
            Tf::IdentityN => self.refine_results(op, &self.ir.operand_types(op)),
            Tf::ZerosLike => {
                let (result, like) = (self.ir.result(op, 0), self.ir.ty(self.ir.operand(op, 0)));
                let element = shape::refine(self.ir.ty(result), like).element();
                self.retype(result, like.with_element(element));
            }
            Tf::VarHandleOp => self.look_at_accesses(op),
            Tf::Restore | Tf::RestoreV2 => self.look_at_assignments(op),
            Tf::EmptyTensorList | Tf::TensorListReserve | Tf::TensorListFromTensor => {
                self.look_at_writes(op);
                self.apply_shape_function(op);
            }
            _ => self.apply_shape_function(op),
        }
    }

    fn visit_other(&mut self, op: Op) {
        let ir = &*self.ir;
        if ir.isa::<Island>(op) || ir.isa::<Graph>(op) {
            let end = ir.terminator(op);
            for index in 0..self.ir.results(op).len().min(self.ir.operands(end).len()) {
                // The types must be equal, even if an argument has become less precise.
                self.force_type(self.ir.result(op, index), self.ir.ty(self.ir.operand(end, index)));
                let constant = self.state.constants.get(self.ir, self.ir.operand(end, index));
                self.record(self.ir.result(op, index), constant.cloned());
            }
        } else if ir.isa::<Launch>(op) || ir.isa::<Cluster>(op) {
            self.refine_results(op, &ir.operand_types(ir.terminator(op)));
        } else if let Some(source) = ir.cast::<NextIterationSink>(op).and_then(|op| op.source(ir)) {
            self.refine(ir.result(source, 0), ir.ty(ir.operand(op, 1)));
        } else if ir.isa::<tensor::Cast>(op) {
            self.visit_cast(op);
        }
    }

    pub fn has_vague_results(&self, op: Op) -> bool {
        self.ir.results(op).iter().any(|&result| shape::can_refine(self.ir.ty(result)))
    }

    pub fn apply_shape_function(&mut self, op: Op) {
        if self.has_vague_results(op) {
            let types = shape::infer(self.ir, op, &mut self.state.constants);
            for (index, ty) in types.into_iter().enumerate() {
                self.retype(self.ir.result(op, index), ty);
            }
        }
    }

    fn visit_cast(&mut self, op: Op) {
        let result = self.ir.result(op, 0);
        // If every user needed a cast back, there would be no end of casts.
        if !self.ir.users(result).all(|user| is_strict(self.ir, user)) {
            self.refine(result, self.ir.ty(self.ir.operand(op, 0)));
        }
    }

    fn visit_branches(&mut self, op: Op) {
        let end = |index| self.ir.block_terminator(self.ir.region_block(op, index));
        let regions = 0..self.ir.regions(op).len();
        let branches: Vec<_> = regions.map(|index| self.ir.operand_types(end(index))).collect();
        self.refine_where_agreed(op, &branches);
    }

    /// Refines each result of `op` to which all its branches give one type.
    pub fn refine_where_agreed(&mut self, op: Op, branches: &[impl AsRef<[Type]>]) {
        for index in 0..self.ir.results(op).len() {
            let types = branches.iter().map(|types| types.as_ref().get(index).copied());
            if let Some(ty) = crate::tf::callees::unanimous(types) {
                self.refine(self.ir.result(op, index), ty);
            }
        }
    }
}
