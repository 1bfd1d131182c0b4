//! Works out how much XLA knows of a value while it compiles, by searching backwards from the value.

use super::kernels::Kernel;
use super::target::Target;
use crate::program::Program;
use atoll_dialect_tf::Tf;
use atoll_dialect_tf::signature::Signature;
use atoll_ir_core::Flow;
use atoll_ir_core::prelude::*;

/// From the most that is known to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Level {
    /// It follows from constants and from the shapes of the inputs.
    Constant,
    /// It follows from the values of inputs, which the compiler is shown.
    Input,
    /// It follows from the size of a dynamic shape, so only an upper bound is known.
    Bounded,
    /// Nothing is known before the program runs.
    Runtime,
}

/// What is known of a value, and the value that is the reason.
#[derive(Clone, Copy)]
pub(super) struct Known {
    pub level: Level,
    pub source: (Func, Value),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Aspect {
    Elements,
    /// One element of a vector. XLA may know some of the sizes in a shape and not the others.
    Element(i64),
    Shape,
}

type Question = (Func, Value, Aspect);

enum Step {
    Answer(Level),
    /// As little as is known of any of these.
    Ask(Vec<Question>),
}

pub(super) struct Knowledge<'a> {
    program: &'a Program<'a>,
    target: Target,
    answers: HashMap<Question, Known>,
}

impl<'a> Knowledge<'a> {
    pub(super) fn new(program: &'a Program<'a>, target: Target) -> Self {
        Knowledge { program, target, answers: HashMap::default() }
    }

    pub(super) fn of(&mut self, func: Func, value: Value) -> Known {
        let own = |(func, value, _): Question, level| Known { level, source: (func, value) };
        let first = (func, value, Aspect::Elements);
        if self.program.body(func).is_constant(value) {
            return own(first, Level::Constant);
        }
        // A question comes up twice: the second time with those that it waited for.
        let mut pending: Vec<(Question, Option<Vec<Question>>)> = vec![(first, None)];
        while let Some((question, asked)) = pending.pop() {
            if let Some(asked) = asked {
                let least = asked.iter().map(|other| self.answers[other]).max_by_key(|it| it.level);
                let known = match least {
                    Some(least) if question.2 == Aspect::Shape && least.level > Level::Bounded => {
                        own(question, Level::Bounded)
                    }
                    least => least.unwrap_or(own(question, Level::Constant)),
                };
                self.answers.insert(question, known);
            } else if !self.answers.contains_key(&question) {
                let (level, others) = match self.step(question) {
                    Step::Answer(level) => (level, Vec::new()),
                    Step::Ask(others) => (Level::Constant, others),
                };
                self.answers.insert(question, own(question, level));
                if !others.is_empty() {
                    pending.push((question, Some(others.clone())));
                    pending.extend(others.into_iter().map(|other| (other, None)));
                }
            }
        }
        self.answers[&first]
    }

    fn step(&self, (func, value, aspect): Question) -> Step {
        let (program, ir) = (self.program, self.program.body(func));
        if aspect == Aspect::Shape && ir.ty(value).static_shape().is_some() {
            return Step::Answer(Level::Constant);
        }
        if let Some((outer, passed)) = program.passed(func, value) {
            return Step::Ask(vec![(outer, passed, aspect)]);
        }
        let runner = match ir.owner(value) {
            Owner::Block(block) => program.runner(func, block),
            Owner::Op(op) => Some((func, op)),
        };
        let Some((outer, op)) = runner else {
            return Step::Answer(match (aspect, self.target) {
                (Aspect::Shape, _) => Level::Constant,
                (_, Target::Jit) => Level::Input,
                _ => Level::Runtime,
            });
        };
        let (index, is_result) = (ir.index_of(value), ir.defining_op(value).is_some());
        match (program.control(outer, op), aspect) {
            (Some(control), Aspect::Shape) if control.is_loop() => {
                Step::Ask(Vec::from_iter(control.args.get(index).map(|&it| (outer, it, aspect))))
            }
            (Some(control), _) if !control.is_loop() && is_result => {
                let returned = control.blocks.iter().filter_map(|&block| {
                    Some((block.0, *program.returned(block).get(index)?, aspect))
                });
                let chooses = control.flow == Flow::OneOf && aspect != Aspect::Shape;
                let choice = chooses.then(|| (func, ir.operand(op, 0), Aspect::Elements));
                Step::Ask(returned.chain(choice).collect())
            }
            (None, Aspect::Elements) if is_result => self.elements(func, op, index),
            (None, Aspect::Element(place)) if is_result => {
                element(ir, func, op, place).unwrap_or_else(|| self.elements(func, op, index))
            }
            (None, Aspect::Shape) if is_result => shape(ir, func, op),
            _ => Step::Answer(Level::Runtime),
        }
    }

    /// What decides the elements of the result of `op` at `index`.
    fn elements(&self, func: Func, op: Op, index: usize) -> Step {
        use Tf::*;
        let ir = self.program.body(func);
        let ask = |values: &[Value], aspect| {
            Step::Ask(values.iter().map(|&it| (func, it, aspect)).collect())
        };
        if let Some(place) = self.picked(func, op, index) {
            return ask(&ir.operands(op)[..1], Aspect::Element(place));
        }
        let own_operand = ir.operands(op).get(index..=index).unwrap_or_default();
        match Tf::of(ir, op) {
            Some(Shape | ShapeN | Size | ZerosLike | OnesLike) => ask(own_operand, Aspect::Shape),
            Some(IdentityN | CheckNumerics) => ask(own_operand, Aspect::Elements),
            Some(Rank | VariableShape | DeviceIndex | StatelessRandomGetAlg)
            | Some(TensorListLength | TensorListElementShape | TensorArraySizeV3) => {
                Step::Answer(Level::Constant)
            }
            Some(StatelessRandomGetKeyCounterAlg) if index == 2 => Step::Answer(Level::Constant),
            // A gradient that is traced for a CPU saves shapes in these. One for XLA works them out.
            Some(TensorListPopBack | OptionalGetValue) if self.target == Target::AsTpu => {
                Step::Answer(Level::Constant)
            }
            Some(XlaSetBound) => Step::Answer(Level::Bounded),
            Some(XlaReplicaId | XlaAllReduce | XlaReduceScatter | _XlaHostComputeMlir) => {
                Step::Answer(Level::Runtime)
            }
            _ if Signature::of(ir, op).is_some_and(Signature::is_stateful) => {
                Step::Answer(Level::Runtime)
            }
            _ => ask(ir.operands(op), Aspect::Elements),
        }
    }

    /// The place in a vector that the result of `op` at `index` is taken from.
    fn picked(&self, func: Func, op: Op, index: usize) -> Option<i64> {
        let ir = self.program.body(func);
        let &[length] = ir.ty(*ir.operands(op).first()?).static_shape()? else { return None };
        let place = match Tf::of(ir, op)? {
            Tf::Unpack => index as i64,
            Tf::StridedSlice if ir.int_attr(op, "shrink_axis_mask") == Some(1) => {
                let begin = self.program.constant(func, ir.operand(op, 1))?.to_ints()?;
                let &[place] = &begin[..] else { return None };
                place
            }
            _ => return None,
        };
        Some(if place < 0 { place + length } else { place })
    }
}

/// What decides the element at `place` of the vector that `op` makes, if that is less than decides all.
fn element(ir: &Body, func: Func, op: Op, mut place: i64) -> Option<Step> {
    let ask = |value, aspect| Some(Step::Ask(vec![(func, value, aspect)]));
    let (operands, index) = (ir.operands(op), usize::try_from(place).ok()?);
    match Tf::of(ir, op)? {
        Tf::Identity | Tf::Cast => ask(operands[0], Aspect::Element(place)),
        Tf::Pack => ask(*operands.get(index)?, Aspect::Elements),
        Tf::Shape => {
            let size = *ir.ty(operands[0]).shape()?.get(index)?;
            (size != DYNAMIC).then_some(Step::Answer(Level::Constant))
        }
        Tf::ConcatV2 => {
            for &part in operands.split_last()?.1 {
                let length = ir.ty(part).element_count()?;
                if place < length {
                    return ask(part, Aspect::Element(place));
                }
                place -= length;
            }
            None
        }
        _ => None,
    }
}

/// What decides the shapes of the results of `op`.
fn shape(ir: &Body, func: Func, op: Op) -> Step {
    let kind = Tf::of(ir, op);
    if let Some(Tf::Where | Tf::Unique | Tf::UniqueV2 | Tf::DynamicPartition)
    | Some(Tf::NonMaxSuppressionV3 | Tf::XlaSetDynamicDimensionSize) = kind
    {
        return Step::Answer(Level::Bounded);
    }
    let mut questions = Vec::from_iter(ir.operands(op).iter().map(|&it| (func, it, Aspect::Shape)));
    let is_index = ir.int_attr(op, "shrink_axis_mask").is_some_and(|mask| mask != 0);
    if !is_index && let Some(kernel) = Signature::of(ir, op).and_then(Kernel::find) {
        let is_place = |name| matches!(name, "begin" | "end") && kind != Some(Tf::StridedSlice);
        let sizes = kernel.demands(ir, op).filter(|demand| !is_place(demand.name));
        questions.extend(sizes.map(|demand| (func, demand.value, Aspect::Elements)));
    }
    Step::Ask(questions)
}
