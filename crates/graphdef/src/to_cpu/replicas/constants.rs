//! Computes the small integer tensors that say which replicas exchange data.

use super::clusters::INPUT;
use crate::graph::origins::Origins;
use crate::graph::program::{FunctionId, Program};
use crate::graph::{Node, NodeId, Output, Role};
use atoll_dialect_device::Replicate;
use atoll_ir_core::prelude::*;
use std::rc::Rc;

/// A table has at most a pair for each replica.
const MAX_LEN: usize = 2 * Replicate::MAX_REPLICAS;
/// How many ops and calls a value is followed through.
const MAX_DEPTH: usize = 64;

#[derive(PartialEq)]
pub(super) struct Ints {
    pub shape: Vec<usize>,
    pub values: Vec<i64>,
}

pub(super) struct Constants<'p> {
    program: &'p Program,
    origins: &'p Origins,
    call_sites: HashMap<FunctionId, Vec<(FunctionId, NodeId)>>,
    known: HashMap<(FunctionId, Output), Option<Rc<Ints>>>,
    depth: usize,
}

impl<'p> Constants<'p> {
    pub(super) fn new(program: &'p Program, origins: &'p Origins) -> Self {
        Constants {
            program,
            origins,
            call_sites: program.call_sites(),
            known: HashMap::new(),
            depth: 0,
        }
    }

    /// The value of `output`, if that is the same whenever its function runs.
    pub(super) fn get(&mut self, function: FunctionId, output: Output) -> Option<Rc<Ints>> {
        let output = self.origins.get(function, output);
        if let Some(known) = self.known.get(&(function, output)) {
            return known.clone();
        }
        if self.depth == MAX_DEPTH {
            return None;
        }
        // Unknown while it is being computed, in case a function calls itself.
        self.known.insert((function, output), None);
        self.depth += 1;
        let node = &self.program[function].body[output.node];
        let value = if node.role() == Role::Argument {
            self.argument(function, output.node)
        } else if node.op == INPUT {
            self.common(node.inputs.iter().map(|&input| (function, input)).collect())
        } else {
            self.evaluate(function, node).map(Rc::new)
        };
        self.depth -= 1;
        self.known.insert((function, output), value.clone());
        value
    }

    fn argument(&mut self, function: FunctionId, argument: NodeId) -> Option<Rc<Ints>> {
        let program = self.program;
        let index = program[function].arguments.iter().position(|&id| id == argument)?;
        let mut passed = Vec::new();
        for &(caller, id) in self.call_sites.get(&function)? {
            let call = &program[caller].body[id];
            if call.is_while() && !self.origins.is_invariant(program, call, index) {
                return None;
            }
            passed.push((caller, *call.inputs.get(program.first_argument(call)? + index)?));
        }
        self.common(passed)
    }

    fn common(&mut self, outputs: Vec<(FunctionId, Output)>) -> Option<Rc<Ints>> {
        let mut values = outputs.into_iter().map(|(function, output)| self.get(function, output));
        let first = values.next()??;
        let is_same = |other: Rc<Ints>| Rc::ptr_eq(&first, &other) || first == other;
        if values.all(|other| other.is_some_and(is_same)) { Some(first) } else { None }
    }

    fn evaluate(&mut self, function: FunctionId, node: &Node) -> Option<Ints> {
        if !matches!(&*node.op, "Const" | "Cast" | "Reshape" | "Range" | "Transpose" | "Pack") {
            return None;
        }
        let inputs = node.inputs.iter().map(|&input| self.get(function, input));
        let inputs: Vec<Rc<Ints>> = inputs.collect::<Option<_>>()?;
        match (&*node.op, &inputs[..]) {
            ("Const", []) => of_dense(node.attr("value")?.as_dense()?),
            ("Cast", [input]) if [Type::I32, Type::I64].contains(&node.ty("DstT").ok()?) => {
                Some(Ints { shape: input.shape.clone(), values: input.values.clone() })
            }
            ("Reshape", [input, shape]) => reshape(input, &shape.values),
            ("Range", [start, limit, step]) => {
                range(start.scalar()?, limit.scalar()?, step.scalar()?)
            }
            ("Transpose", [input, order]) if order.values == [1, 0] => transpose(input),
            ("Pack", parts) => match node.int("axis").ok()? {
                0 => stack(parts),
                1 | -1 => transpose(&stack(parts)?),
                _ => None,
            },
            _ => None,
        }
    }
}

impl Ints {
    pub(super) fn scalar(&self) -> Option<i64> {
        if let [value] = self.values[..] { Some(value) } else { None }
    }
}

fn of_dense(dense: &Dense) -> Option<Ints> {
    if dense.len() > MAX_LEN {
        return None;
    }
    let shape = dense.shape().iter().map(|&size| size as usize).collect();
    Some(Ints { shape, values: dense.to_ints()? })
}

fn reshape(input: &Ints, sizes: &[i64]) -> Option<Ints> {
    let product =
        |sizes: &[usize]| sizes.iter().try_fold(1usize, |all, &size| all.checked_mul(size));
    let given = Vec::from_iter(sizes.iter().filter_map(|&size| usize::try_from(size).ok()));
    let rest = input.values.len().checked_div(product(&given)?)?;
    let shape = Vec::from_iter(sizes.iter().map(|&size| usize::try_from(size).unwrap_or(rest)));
    if product(&shape)? != input.values.len() {
        return None;
    }
    Some(Ints { shape, values: input.values.clone() })
}

fn range(start: i64, limit: i64, step: i64) -> Option<Ints> {
    let all = std::iter::successors(Some(start), |value| value.checked_add(step));
    let before_limit =
        all.take_while(|&value| if step > 0 { value < limit } else { value > limit });
    let values = Vec::from_iter(before_limit.take(MAX_LEN + 1));
    if values.len() > MAX_LEN { None } else { Some(Ints { shape: vec![values.len()], values }) }
}

fn transpose(input: &Ints) -> Option<Ints> {
    let [rows, columns] = input.shape[..] else { return None };
    let at = |index: usize| input.values[index % rows * columns + index / rows];
    Some(Ints { shape: vec![columns, rows], values: (0..input.values.len()).map(at).collect() })
}

fn stack(parts: &[Rc<Ints>]) -> Option<Ints> {
    let first = parts.first()?;
    if parts.len() * first.values.len() > MAX_LEN
        || parts.iter().any(|part| part.shape != first.shape)
    {
        return None;
    }
    let values = parts.iter().flat_map(|part| part.values.iter().copied()).collect();
    Some(Ints { shape: [&[parts.len()], &first.shape[..]].concat(), values })
}
