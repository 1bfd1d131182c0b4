//! Gives each node the shapes that TensorFlow finds while it reads a function: in one pass, by the shape
//! function of each op. A call is followed with its own operands, and leaves the callee as it is.

use crate::keys::NO_SHAPE_INFERENCE;
use atoll_dialect_executor::{Graph, Island, data_inputs};
use atoll_dialect_tf::shape::{self, Contents};
use atoll_dialect_tf::types::Dims;
use atoll_dialect_tf::{Tf, keys};
use atoll_ir_core::prelude::*;
use atoll_ir_core::{Constants, Fold, Folded, Types};

/// The most elements of a tensor that is worked out for the sake of shapes.
const MAX_ELEMENTS: i64 = 1 << 10;
/// A call gives unknown shapes below this depth, or once this many ops have been followed for each op
/// of the module.
const MAX_DEPTH: usize = 64;
const MAX_VISITS: usize = 64;

/// The type of an operand, and its value if that is known.
type Operand = (Type, Option<Attr>);

/// Refines the types in every function of `module`, which has just been read.
pub(super) fn infer(module: &mut Module) {
    let as_read = module.clone();
    let budget = MAX_VISITS * as_read.bodies().map(|(_, ir)| ir.op_count()).sum::<usize>();
    let mut calls = Calls { module: &as_read, known: HashMap::new(), depth: 0, budget };
    for ir in module.bodies_mut() {
        Shapes::default().refine_all(ir, &mut calls);
    }
}

struct Calls<'m> {
    module: &'m Module,
    known: HashMap<(Func, Vec<Operand>), Types>,
    depth: usize,
    budget: usize,
}

impl Calls<'_> {
    /// What the function `name` gives for `operands`, if that can be told.
    fn results(&mut self, name: &Bytes, operands: Vec<Operand>) -> Option<Types> {
        let key = (self.module.lookup(name)?, operands);
        if let Some(known) = self.known.get(&key) {
            return Some(known.clone());
        }
        if self.depth == MAX_DEPTH {
            return None;
        }
        self.budget = self.budget.checked_sub(self.module[key.0].op_count())?;
        let (mut ir, mut shapes) = (self.module[key.0].clone(), Shapes::default());
        for (arg, (ty, constant)) in ir.func_args().to_vec().into_iter().zip(&key.1) {
            ir.set_type(arg, *ty);
            if let Some(constant) = constant {
                shapes.constants.insert(arg, constant.clone());
            }
        }
        // The shape that is recorded for a read counts only in the function's own types.
        for read in ir.snapshot_of(&[Tf::ReadVariableOp]) {
            let value = ir.result(read, 0);
            ir.set_type(value, Type::unranked(ir.ty(value).element()));
        }
        self.depth += 1;
        shapes.refine_all(&mut ir, self);
        self.depth -= 1;
        Some(self.known.entry(key).or_insert(ir.func_results().into()).clone())
    }
}

/// What is known of the contents of the tensors of one function so far.
#[derive(Default)]
struct Shapes {
    constants: Constants,
    /// The elements of the tensors that hold sizes, of which some may be [`DYNAMIC`].
    sizes: HashMap<Value, Dims>,
}

impl Shapes {
    fn refine_all(mut self, ir: &mut Body, calls: &mut Calls<'_>) {
        let Some(graph) = Graph::of_function(ir) else { return };
        for node in graph.snapshot_nodes(ir) {
            if let Some(op) = ir.cast::<Island>(node).and_then(|island| island.only_op(ir))
                && !ir.results(op).is_empty()
            {
                self.refine(ir, op, node, calls);
            }
        }
        for (index, ty) in ir.types(data_inputs(ir, graph.fetch(ir))).into_iter().enumerate() {
            ir.set_type(ir.result(graph, index), ty);
        }
        ir.sync_func_type();
    }

    fn refine(&mut self, ir: &mut Body, op: Op, island: Op, calls: &mut Calls<'_>) {
        let found = match Tf::of(ir, op) {
            Some(Tf::PartitionedCall | Tf::StatefulPartitionedCall | Tf::LegacyCall) => {
                self.call(ir, op, calls).unwrap_or_default()
            }
            Some(Tf::IdentityN) => ir.operand_types(op),
            _ => shape::infer(ir, op, self),
        };
        for index in 0..ir.results(op).len() {
            let declared = ir.ty(ir.result(op, index));
            let ty = found.get(index).map_or(declared, |&found| shape::refine(declared, found));
            ir.set_type(ir.result(op, index), ty);
            ir.set_type(ir.result(island, index), ty);
        }
        self.evaluate(ir, op, island);
        for (index, &output) in ir.results(island).iter().enumerate().take(ir.results(op).len()) {
            if let Some(sizes) = self.sizes_from(ir, op, index) {
                self.record_sizes(ir, op, output, sizes);
            }
        }
    }

    fn call(&self, ir: &Body, op: Op, calls: &mut Calls<'_>) -> Option<Types> {
        if ir.bool_attr(op, NO_SHAPE_INFERENCE) == Some(true) {
            return None;
        }
        let is_small =
            |attr: &&Attr| attr.as_dense().is_some_and(|it| it.len() as i64 <= MAX_ELEMENTS);
        let operand = |&value: &Value| {
            (ir.ty(value), self.constants.get(ir, value).filter(is_small).cloned())
        };
        calls.results(ir.symbol_attr(op, keys::F)?, ir.operands(op).iter().map(operand).collect())
    }

    fn evaluate(&mut self, ir: &Body, op: Op, island: Op) {
        if let Some(constant) = ir.constant(ir.result(op, 0)) {
            self.constants.insert(ir.result(island, 0), constant.clone());
            return;
        }
        let is_small = |ty: &Type| ty.element_count().is_some_and(|count| count <= MAX_ELEMENTS);
        if ir.result_types(op).iter().all(is_small)
            && let Fold::To(results) = ir.evaluate(op, &self.constants)
        {
            for (folded, &output) in results.into_iter().zip(ir.results(island)) {
                let constant = match folded {
                    Folded::Attr(constant) => Some(constant),
                    Folded::Value(same) => self.constants.get(ir, same).cloned(),
                };
                if let Some(constant) = constant {
                    self.constants.insert(output, constant);
                }
            }
        }
    }

    /// A whole shape that is known, or one size of a shape, is a constant too. Other parts of a shape
    /// count only as shapes.
    fn record_sizes(&mut self, ir: &Body, op: Op, output: Value, sizes: Dims) {
        let ty = ir.ty(output);
        let is_shape = matches!(Tf::of(ir, op), Some(Tf::Shape | Tf::ShapeN));
        if (is_shape || ty.rank() == Some(0))
            && !sizes.contains(&DYNAMIC)
            && ty.element_count().is_some_and(|count| count as usize == sizes.len())
        {
            self.constants.insert(output, Dense::from_ints(ty, sizes.iter().copied()).into());
        }
        self.sizes.insert(output, sizes);
    }

    /// The sizes that a result of `op` holds, if it is made of shapes.
    fn sizes_from(&self, ir: &Body, op: Op, index: usize) -> Option<Dims> {
        if ![Type::I32, Type::I64].contains(&ir.ty(ir.result(op, index)).element()) {
            return None;
        }
        match (Tf::of(ir, op)?, ir.operands(op)) {
            (Tf::Shape | Tf::ShapeN, tensors) => {
                ir.ty(*tensors.get(index)?).shape().map(Dims::from_slice)
            }
            (Tf::Cast, &[sizes]) => self.sizes.get(&sizes).cloned(),
            (Tf::Pack, scalars) if ir.ty(ir.result(op, 0)).rank() == Some(1) => {
                let size =
                    |&scalar: &Value| self.ints(ir, scalar).and_then(|all| all.first().copied());
                Some(scalars.iter().map(size).map(|size| size.unwrap_or(DYNAMIC)).collect())
            }
            (Tf::ConcatV2, [parts @ .., _axis]) => {
                let parts =
                    parts.iter().map(|&part| self.vector(ir, part)).collect::<Option<Vec<_>>>()?;
                Some(parts.into_iter().flatten().collect())
            }
            (Tf::StridedSlice, &[sizes, begin, end, stride]) => {
                let sizes = self.vector(ir, sizes)?;
                let mask = |key| ir.int_attr(op, key).unwrap_or(0) != 0;
                let bound = |value| match self.ints(ir, value)?[..] {
                    [at] if at < 0 => Some((at + sizes.len() as i64).max(0) as usize),
                    [at] => Some((at as usize).min(sizes.len())),
                    _ => None,
                };
                if self.ints(ir, stride)? != [1] || mask("ellipsis_mask") || mask("new_axis_mask") {
                    return None;
                }
                let begin = if mask("begin_mask") { 0 } else { bound(begin)? };
                let end = if mask("end_mask") { sizes.len() } else { bound(end)? };
                let end = if mask("shrink_axis_mask") { begin + 1 } else { end };
                sizes.get(begin..end).map(Dims::from_slice)
            }
            _ => None,
        }
    }

    /// The elements of a small constant.
    fn ints(&self, ir: &Body, value: Value) -> Option<Vec<i64>> {
        let constant = self.constants.get(ir, value)?.as_dense()?;
        if constant.len() as i64 <= MAX_ELEMENTS { constant.to_ints() } else { None }
    }

    /// The elements of a vector of known length, as far as they are known.
    fn vector(&self, ir: &Body, value: Value) -> Option<Dims> {
        let &[length @ 0..=MAX_ELEMENTS] = ir.ty(value).static_shape()? else { return None };
        let known =
            self.ints(ir, value).map(Dims::from_vec).or_else(|| self.sizes.get(&value).cloned());
        let known = known.filter(|sizes| sizes.len() as i64 == length);
        Some(known.unwrap_or_else(|| Dims::from_elem(DYNAMIC, length as usize)))
    }
}

impl Contents for Shapes {
    fn tensor(&mut self, ir: &Body, value: Value) -> Option<Dense> {
        self.constants.get(ir, value)?.as_dense().cloned()
    }

    fn partial(&mut self, ir: &Body, value: Value) -> Option<Dims> {
        self.vector(ir, value)
    }
}
