//! Runs one op, and the regions and functions that it applies to elements.
//!
//! A region is written for scalars. If all its ops work on each element, it is run once on whole
//! tensors. Any other is run for each element.

use super::custom_calls::{self, Target};
use super::elements::{dtype, round, sizes};
use super::elementwise::run_on_elements;
use super::shapes::result_types;
use super::{plain, regions};
use crate::code::Code;
use crate::hlo::Hlo;
use atoll_ir_core::collections::HashMap;
use atoll_ir_core::ops::func::{CALLEE, Call};
use atoll_ir_core::{Attr, Block, Body, Module, Op, Type, Value};
use atoll_kernels::random::Philox;
use atoll_kernels::{Error, Result, Tensor, bail, ensure, layout, xla};
use std::cell::Cell;
use std::collections::VecDeque;

/// How deep regions and calls may nest within the region of one op.
const MAX_DEPTH: usize = 32;

/// What an op may need beside its operands.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Outside<'a> {
    /// Where the functions are that its regions call.
    pub module: Option<&'a Module>,
    /// The values that its regions use from around it.
    pub captured: Vec<(Value, Tensor)>,
    /// Decides what `rng` draws.
    pub seed: u64,
    /// What `replica_id` gives.
    pub replica: u32,
    /// How many times the loops in its regions may go round, in all.
    pub max_steps: u64,
}

/// Whether [`run`] can compute `op`. It knows no tuples, no tokens and no other devices.
pub fn has_kernel(op: Hlo<'_>) -> bool {
    use Code::*;
    match op.code {
        CustomCall => Target::of(op).is_some(),
        AllGather | AllReduce | AllToAll | CollectiveBroadcast | CrossReplicaSum
        | ReduceScatter => op.ints("replica_groups") == [0] || op.ints("replica_groups").is_empty(),
        CollectivePermute => op.ints("source_target_pairs") == [0, 0],
        AfterAll | CreateToken | GetTupleElement | Infeed | Outfeed | Recv | Return | Send
        | Tuple | ChloAsinAcosKernel => false,
        _ => true,
    }
}

/// The results of `op`, which must verify, for these operands. Their shapes decide dynamic ones.
pub fn run(op: Hlo<'_>, operands: Vec<Tensor>, outside: &Outside<'_>) -> Result<Vec<Tensor>> {
    let steps = Cell::new(outside.max_steps);
    let values = outside.captured.iter().cloned().collect();
    Scope { outside, steps: &steps, values, outer: None, depth: 0 }.op(op, operands)
}

/// The values of a block that is running.
struct Scope<'a> {
    outside: &'a Outside<'a>,
    /// The turns that loops have left.
    steps: &'a Cell<u64>,
    values: HashMap<Value, Tensor>,
    outer: Option<&'a Scope<'a>>,
    depth: usize,
}

/// A block, and the values that are asked of it.
#[derive(Clone, Copy)]
struct Goal<'a> {
    ir: &'a Body,
    block: Block,
    wanted: &'a [Value],
}

impl<'a> Goal<'a> {
    fn region(op: Hlo<'a>, index: usize) -> Goal<'a> {
        Goal { ir: op.ir, block: op.block(index), wanted: op.returned(index) }
    }
}

impl<'a> Scope<'a> {
    fn op(&self, op: Hlo<'_>, operands: Vec<Tensor>) -> Result<Vec<Tensor>> {
        use Code::*;
        match op.code {
            CustomCall => {
                let callee = op.attr("called_computations").and_then(|it| it.as_array()?.first());
                return custom_calls::run(op, operands, &|args| {
                    let (goal, wanted) = (self.function(callee)?, custom_calls::called_results(op));
                    ensure!(
                        goal.wanted.len() == wanted,
                        "calls code that does not give {wanted} value(s)"
                    );
                    self.lambda(goal, args)
                });
            }
            _ if !has_kernel(op) => bail!("has no kernel"),
            If | Case | While | Composite => return self.control(op, operands),
            _ => {}
        }
        let types = result_types(op, &operands)?;
        let results = match op.code {
            code if code.is_elementwise() => return Ok(vec![run_on_elements(op, &operands)?]),
            Map | Reduce | ReduceWindow | Scatter | SelectAndScatter | Sort => {
                let interpret = |index: usize, args: &[Tensor], wanted: &[Value]| {
                    self.lambda(Goal { wanted, ..Goal::region(op, index) }, args)
                };
                regions::run(op, operands, &types, &interpret)?
            }
            ChloScan => self.scan(op, operands, &types)?,
            // A group of one.
            AllGather | AllReduce | AllToAll | CollectiveBroadcast | CollectivePermute
            | CrossReplicaSum | ReduceScatter => operands,
            PartitionId => vec![Tensor::scalar(0_u32)],
            ReplicaId => vec![Tensor::scalar(self.outside.replica)],
            _ => plain::run(op, operands, &types, Philox::new(self.outside.seed, 0))?,
        };
        let finish = |(result, &ty): (Tensor, &Type)| {
            let (own, sizes) = (result.shape(), ty.static_shape().unwrap_or_default());
            let fits = ty.static_shape().is_none()
                || own.iter().map(|&it| it as i64).eq(sizes.iter().copied());
            ensure!(fits, "declares a {ty}, but gives the shape {own:?}");
            round(result.cast(dtype(ty)?)?, ty)
        };
        results.into_iter().zip(&types).map(finish).collect()
    }

    fn control(&self, op: Hlo<'_>, mut values: Vec<Tensor>) -> Result<Vec<Tensor>> {
        let last = op.ir.regions(op.op).len().saturating_sub(1);
        let branch = match op.code {
            Code::Composite => {
                return self.block(self.function(op.attr("decomposition"))?, values, false);
            }
            Code::If => usize::from(values[0].to_int()? == 0),
            Code::Case => (values[0].to_int()? as usize).min(last),
            _ => {
                while self.block(Goal::region(op, 0), values.clone(), false)?[0].to_int()? != 0 {
                    let left = self.steps.get().checked_sub(1);
                    self.steps
                        .set(left.ok_or_else(|| Error::new("has a loop that seems endless"))?);
                    values = self.block(Goal::region(op, 1), values, false)?;
                }
                return Ok(values);
            }
        };
        self.block(Goal::region(op, branch), Vec::new(), false)
    }

    fn scan(&self, op: Hlo<'_>, mut inputs: Vec<Tensor>, types: &[Type]) -> Result<Vec<Tensor>> {
        let (axis, count) = (op.int("dimension") as usize, op.ints("operandSegmentSizes")[0]);
        let mut carried = inputs.split_off(count as usize);
        let len = inputs.first().map_or(0, |input| input.shape()[axis]);
        ensure!(inputs.iter().all(|it| it.shape()[axis] == len), "needs inputs of one length");
        ensure!(len as u64 <= self.steps.get(), "has too many steps");
        let slices = inputs.iter().map(|it| layout::unstack(it, axis));
        let slices: Vec<Vec<Tensor>> = slices.collect::<Result<_>>()?;
        let mut outputs = vec![VecDeque::new(); types.len() - carried.len()];
        let is_reverse = op.flag("is_reverse");
        for turn in 0..len {
            let at = if is_reverse { len - 1 - turn } else { turn };
            let args = slices.iter().map(|all| all[at].clone()).chain(carried).collect();
            let mut results = self.block(Goal::region(op, 0), args, false)?;
            carried = results.split_off(outputs.len());
            for (output, slice) in outputs.iter_mut().zip(results) {
                output.insert(if is_reverse { 0 } else { turn }, slice);
            }
        }
        let stacked = |(output, &ty): (VecDeque<Tensor>, &Type)| match len {
            0 => Tensor::zeros(dtype(ty)?, &sizes(ty)?),
            _ => layout::stack(&Vec::from(output), axis),
        };
        outputs.into_iter().zip(types).map(stacked).chain(carried.into_iter().map(Ok)).collect()
    }

    /// Applies a block of scalars to each place of `args`, which have one shape.
    fn lambda(&self, goal: Goal<'_>, args: &[Tensor]) -> Result<Vec<Tensor>> {
        let (shape, len) = (args[0].shape(), args[0].len());
        if len == 0 {
            return goal
                .wanted
                .iter()
                .map(|&it| Tensor::zeros(dtype(goal.ir.ty(it))?, shape))
                .collect();
        }
        // Each level of calls could otherwise multiply the ops that are looked at.
        if self.is_elementwise(goal, &mut 10_000, self.depth) {
            let results = self.block(goal, args.to_vec(), true)?;
            return results.iter().map(|result| layout::broadcast_to(result, shape)).collect();
        }
        let mut columns = vec![Vec::new(); goal.wanted.len()];
        for index in 0..len {
            let scalars = args.iter().map(|arg| xla::take(arg, &[index], &[]));
            let results = self.block(goal, scalars.collect::<Result<_>>()?, false)?;
            for (column, result) in columns.iter_mut().zip(results) {
                column.push(result);
            }
        }
        columns.iter().map(|column| layout::stack(column, 0)?.reshape(shape)).collect()
    }

    fn is_elementwise(&self, goal: Goal<'_>, budget: &mut usize, depth: usize) -> bool {
        let ir = goal.ir;
        ir.ops_without_terminator(goal.block).all(|op| {
            *budget = budget.saturating_sub(1);
            let mut values = ir.operands(op).iter().chain(ir.results(op));
            if *budget == 0 || depth >= MAX_DEPTH || !values.all(|&it| ir.ty(it).rank() == Some(0))
            {
                return false;
            }
            match (callee(ir, op), Hlo::of(ir, op)) {
                (Some(name), _) => self
                    .function(Some(name))
                    .is_ok_and(|it| self.is_elementwise(it, budget, depth + 1)),
                (_, Some(op)) => {
                    op.code.is_elementwise()
                        || is_scalar_move(op.code)
                        || matches!(op.code, Code::Constant | Code::BitcastConvert)
                }
                _ => false,
            }
        })
    }

    /// Runs a block. With `is_wide`, tensors of any shape stand for its scalars.
    fn block(&self, goal: Goal<'_>, args: Vec<Tensor>, is_wide: bool) -> Result<Vec<Tensor>> {
        let (ir, params) = (goal.ir, goal.ir.args(goal.block));
        ensure!(self.depth < MAX_DEPTH, "nests regions and calls more than {MAX_DEPTH} deep");
        ensure!(
            args.len() == params.len(),
            "passes {} value(s) to code that takes {}",
            args.len(),
            params.len()
        );
        let is_function = ir.block_owner(goal.block) == Some(ir.root());
        let mut scope = Scope {
            outside: self.outside,
            steps: self.steps,
            values: params.iter().copied().zip(args).collect(),
            outer: if is_function { None } else { Some(self) },
            depth: self.depth + 1,
        };
        for op in ir.ops_without_terminator(goal.block) {
            let operands = scope.read(ir.operands(op))?;
            let results = match (callee(ir, op), Hlo::of(ir, op)) {
                (Some(name), _) => scope.block(self.function(Some(name))?, operands, is_wide),
                (_, Some(op)) if is_wide => scope.wide(op, operands),
                (_, Some(op)) => scope.op(op, operands),
                _ => Err(Error::new("has no kernel")),
            };
            let results = results.map_err(|error| {
                Error::new(format_args!("`{}` in its region: {error}", ir.name(op)))
            })?;
            scope.values.extend(ir.results(op).iter().copied().zip(results));
        }
        scope.read(goal.wanted)
    }

    fn wide(&self, op: Hlo<'_>, operands: Vec<Tensor>) -> Result<Vec<Tensor>> {
        match op.code {
            Code::Constant => self.op(op, operands),
            Code::BitcastConvert => Ok(vec![plain::bitcast(op, &operands[0])?]),
            code if is_scalar_move(code) => Ok(operands),
            _ => Ok(vec![run_on_elements(op, &operands)?]),
        }
    }

    fn read(&self, values: &[Value]) -> Result<Vec<Tensor>> {
        let find = |value: &Value| {
            let mut scopes = std::iter::successors(Some(self), |scope| scope.outer);
            let found = scopes.find_map(|scope| scope.values.get(value));
            found.cloned().ok_or_else(|| Error::new("uses a value that is not known"))
        };
        values.iter().map(find).collect()
    }

    fn function(&self, name: Option<&Attr>) -> Result<Goal<'a>> {
        let goal = || {
            let ir = self.outside.module?.resolve(name?.as_symbol_ref()?)?;
            let block = ir.single_block()?;
            Some(Goal { ir, block, wanted: ir.operands(ir.last_op(block)?) })
        };
        goal().ok_or_else(|| Error::new("calls no function of one block"))
    }
}

/// The function that `op` calls, if it is a call or a `composite`.
fn callee(ir: &Body, op: Op) -> Option<&Attr> {
    match Hlo::of(ir, op) {
        Some(op) if op.code == Code::Composite => op.attr("decomposition"),
        None if ir.isa::<Call>(op) => ir.attr(op, CALLEE),
        _ => None,
    }
}

/// Whether an op returns its operand when both are scalars.
fn is_scalar_move(code: Code) -> bool {
    matches!(code, Code::Broadcast | Code::BroadcastInDim | Code::Reshape | Code::Transpose)
}
