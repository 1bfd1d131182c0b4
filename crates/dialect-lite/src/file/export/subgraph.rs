//! Makes a subgraph of a function or a region, and an operator of each op.

use super::graph::{OMITTED, Scope, Subgraph};
use super::tables::Tables;
use super::tensors;
use crate::file::record::Record;
use crate::file::{flex, hlo, options, version};
use crate::ops::{ControlNode, Custom, If, While, is_constant};
use crate::quant::Stats;
use crate::table::Tfl;
use crate::{keys, schema};
use atoll_dialect_stablehlo::Code;
use atoll_dialect_tf::keys::{BODY, COND, ELSE_BRANCH, ENTRY_FUNCTION, THEN_BRANCH};
use atoll_dialect_tf::ops as tf;
use atoll_ir_core::limits::MAX_OPS;
use atoll_ir_core::ops::func::Call;
use atoll_ir_core::prelude::*;
use std::collections::VecDeque;

/// How deep calls may nest. Each is replaced by the ops of its callee.
const MAX_DEPTH: usize = 64;

pub(super) struct Exporter<'a> {
    module: &'a Module,
    tables: Tables,
    /// The subgraphs that have a number, and are yet to be built.
    pending: VecDeque<Pending<'a>>,
    count: usize,
    functions: HashMap<Func, usize>,
    /// How many more ops may be visited.
    budget: usize,
}

enum Pending<'a> {
    Function(&'a Body),
    /// The block is `None` for an empty region. It returns what it yields, and then `passed`.
    Region {
        ir: &'a Body,
        owner: Op,
        block: Option<Block>,
        inputs: Vec<Value>,
        passed: Vec<Value>,
    },
}

/// What an op's kind decides of its operator.
struct Operator {
    builtin: usize,
    custom: Option<(Bytes, Bytes)>,
    options: Option<Record>,
    /// What its regions take from outside, which it is given after its operands.
    captured: Vec<Value>,
}

impl<'a> Exporter<'a> {
    pub(super) fn new(module: &'a Module) -> Self {
        let (tables, pending, functions) = Default::default();
        Exporter { module, tables, pending, count: 0, functions, budget: MAX_OPS }
    }

    /// The number of the subgraph for `func`.
    pub(super) fn function_index(&mut self, func: Func) -> usize {
        if !self.functions.contains_key(&func) {
            let (module, index) = (self.module, self.count);
            self.schedule(Pending::Function(&module[func]));
            self.functions.insert(func, index);
        }
        self.functions[&func]
    }

    fn schedule(&mut self, pending: Pending<'a>) -> usize {
        self.pending.push_back(pending);
        self.count += 1;
        self.count - 1
    }

    /// Builds the subgraphs that have a number, and all that they need.
    pub(super) fn finish(mut self) -> Result<(Vec<Subgraph>, Tables)> {
        let mut subgraphs = Vec::new();
        while let Some(pending) = self.pending.pop_front() {
            let mut graph = Subgraph::default();
            match pending {
                Pending::Function(ir) => self.function(&mut graph, ir)?,
                Pending::Region { ir, owner, block, inputs, passed } => {
                    let mut scope = Scope::new(ir);
                    graph.name = format!("{}{}", ir.name(owner), subgraphs.len()).into();
                    graph.add_inputs(&mut scope, owner, &inputs)?;
                    if let Some(block) = block {
                        graph.outputs = self.block(&mut graph, &mut scope, block, 0)?;
                    }
                    graph.outputs.extend(passed.iter().map(|value| scope.tensors[value]));
                }
            }
            subgraphs.push(graph);
        }
        Ok((subgraphs, self.tables))
    }

    fn function(&mut self, graph: &mut Subgraph, ir: &'a Body) -> Result {
        let (block, mut scope) = (only_block(ir)?, Scope::new(ir));
        (graph.name, graph.debug_index) =
            (ir.func_name().clone(), ir.int_attr(ir.root(), keys::DEBUG_INDEX));
        graph.add_inputs(&mut scope, ir.root(), ir.func_args())?;
        graph.outputs = self.block(graph, &mut scope, block, 0)?;
        // The inputs come last, so that one that is also an output keeps its own name.
        for (side, attrs) in [("outputs", ir.all_result_attrs()), ("inputs", ir.all_arg_attrs())] {
            let tensors = if side == "inputs" { &graph.inputs } else { &graph.outputs };
            let listed = ir
                .attr(ir.root(), ENTRY_FUNCTION)
                .and_then(|it| it.as_dict()?.get(side)?.as_bytes());
            let listed = Vec::from_iter(
                listed.into_iter().flat_map(|names| names.split(|&byte| byte == b',')),
            );
            for (place, (&tensor, attrs)) in tensors.iter().zip(&attrs).enumerate() {
                let tensor = usize::try_from(tensor)
                    .map_err(|_| ir.error(ir.root(), "cannot return `none`"))?;
                let tensor = &mut graph.tensors[tensor];
                match attrs.get(keys::NAME).and_then(Attr::as_bytes) {
                    Some(name) => tensor.set("name", &name[..]),
                    None if listed.len() == tensors.len() => tensor.set("name", listed[place]),
                    None => {}
                }
                if let Some(shape) = attrs.get(keys::SHAPE).and_then(Attr::to_ints) {
                    tensor.set_ints("shape", &shape);
                }
                if attrs.contains(keys::IS_VARIABLE) {
                    tensor.set("is_variable", true);
                }
            }
        }
        Ok(())
    }

    /// Adds the ops of `block`, and returns the tensors that it ends with.
    fn block(
        &mut self,
        graph: &mut Subgraph,
        scope: &mut Scope<'a>,
        block: Block,
        depth: usize,
    ) -> Result<Vec<i64>> {
        let ir = scope.ir;
        for op in ir.ops_without_terminator(block) {
            if depth > MAX_DEPTH || self.budget == 0 {
                return Err(ir.error(
                    op,
                    "is in a function that calls itself, or is called too often to be inlined",
                ));
            }
            self.budget -= 1;
            if let Some(node) = ir.cast::<ControlNode>(op) {
                let first = graph.operators.len();
                let outputs = self.block(graph, scope, ir.body(node), depth + 1)?;
                scope.bind(node.outputs(ir), &outputs);
                let mut own = Vec::from_iter(first..graph.operators.len());
                let earlier =
                    ir.operands(node).iter().filter_map(|edge| scope.controls.get(edge)).flatten();
                let earlier: IndexSet<usize> = earlier.copied().collect();
                graph
                    .edges
                    .extend(earlier.iter().flat_map(|&from| own.iter().map(move |&to| (from, to))));
                if own.is_empty() {
                    own.extend(earlier);
                }
                scope.controls.insert(node.control(ir), own);
            } else if let Some(call) = ir.cast::<Call>(op) {
                let module = self.module;
                let callee = &module[self.callee(ir, op, Some(call.callee(ir)))?];
                let mut inner = Scope::new(callee);
                inner.bind(callee.func_args(), &self.tensors(graph, scope, op, ir.operands(op))?);
                let outputs = self.block(graph, &mut inner, only_block(callee)?, depth + 1)?;
                scope.bind(ir.results(op), &outputs);
            } else if let Some(stats) = ir.cast::<Stats>(op) {
                let (tensors, (bounds, axis)) =
                    (self.tensors(graph, scope, op, ir.operands(op))?, stats.bounds(ir));
                if ir.ty(ir.result(op, 0)).element().is_float() {
                    tensors::set_bounds(&mut graph.tensors[tensors[0] as usize], &bounds, axis);
                }
                scope.bind(ir.results(op), &tensors);
            } else if !is_constant(ir, op) {
                self.operator(graph, scope, op)?;
            }
        }
        let end = ir.block_terminator(block);
        self.tensors(graph, scope, end, ir.operands(end))
    }

    fn tensors(
        &mut self,
        graph: &mut Subgraph,
        scope: &mut Scope<'_>,
        user: Op,
        values: &[Value],
    ) -> Result<Vec<i64>> {
        values.iter().map(|&value| graph.tensor(scope, user, value, &mut self.tables)).collect()
    }

    fn operator(&mut self, graph: &mut Subgraph, scope: &mut Scope<'a>, op: Op) -> Result {
        let ir = scope.ir;
        let Operator { builtin, custom, options, captured } = self.translate(ir, op)?;
        let (kind, mut inputs) = (Tfl::of(ir.def(op)), Vec::new());
        let bias = options::narrow_bias(ir, op).filter(|_| !ir.has_attr(op, keys::NARROW_BIAS));
        for (index, &value) in ir.operands(op).iter().chain(&captured).enumerate() {
            if let Some((_, constant)) = bias.filter(|&(place, _)| place == index) {
                inputs.push(graph.add_widened(ir, constant, &mut self.tables)?);
                continue;
            }
            let is_state =
                kind.and_then(|kind| kind.row().operands.get(index)).is_some_and(|it| it.is_state);
            let tensor = if is_state { Subgraph::state } else { Subgraph::tensor };
            inputs.push(tensor(graph, scope, op, value, &mut self.tables)?);
        }
        // These kernels know that they have no bias only by the number of their inputs.
        if matches!(kind, Some(Tfl::DepthwiseConv2D | Tfl::TransposeConv)) {
            inputs.pop_if(|bias| *bias == OMITTED);
        }
        let mut outputs = graph.add_results(scope, op)?;
        if ir.isa::<While>(op) {
            for &value in &captured {
                outputs.push(graph.add_typed(ir, op, ir.ty(value), &Loc::Unknown)?);
            }
        }
        let version =
            ir.int_attr(op, keys::VERSION).unwrap_or_else(|| version::default_version(ir, op));
        let opcode =
            self.tables.opcode(builtin, custom.as_ref().map(|(name, _)| name.clone()), version);
        let mut record = Record::new(&schema::OPERATOR).with("opcode_index", opcode);
        record = record.with_ints("inputs", &inputs).with_ints("outputs", &outputs);
        record.set("debug_metadata_index", ir.int_attr(op, keys::DEBUG_INDEX).unwrap_or(-1));
        if let Some((_, options)) = custom {
            record.set("custom_options", &options[..]);
        }
        if let Some(options) = options {
            let is_newer = schema::BUILTIN_OPTIONS2.iter().any(|table| table.is(options.table));
            record.set(if is_newer { "builtin_options2" } else { "builtin_options" }, options);
        }
        let named = keys::LSTM_INTERMEDIATES.into_iter().filter_map(|key| ir.attr(op, key));
        let mut intermediates = Vec::new();
        for ty in named
            .chain(ir.array_attr(op, keys::INTERMEDIATES).unwrap_or_default())
            .filter_map(Attr::as_type)
        {
            intermediates.push(graph.add_typed(ir, op, ty, &Loc::Unknown)?);
        }
        if !intermediates.is_empty() {
            record.set_ints("intermediates", &intermediates);
        }
        graph.add_operator(ir, op, record);
        Ok(())
    }

    fn translate(&mut self, ir: &'a Body, op: Op) -> Result<Operator> {
        let fail = |fault| ir.error(op, fault);
        let kind = Tfl::of(ir.def(op));
        if let Some(custom) = ir.cast::<Custom>(op) {
            return Ok(Operator::custom(custom.code(ir).clone(), custom.options(ir).clone()));
        }
        if kind == Some(Tfl::NumericVerify) {
            let attrs =
                dict! { "log_if_failed" => false, "tolerance" => Attr::float(0.1, Type::F32) };
            let attrs = attrs.merged(&ir.attrs(op).filtered(|key, _| attrs.contains(key)));
            return Ok(Operator::custom(
                "NumericVerify".into(),
                flex::to_flexbuffer(&attrs).map_err(fail)?.into(),
            ));
        }
        if kind == Some(Tfl::CallOnce) {
            let func = self.callee(ir, op, ir.bytes_attr(op, keys::INIT_FUNCTION))?;
            return Ok(Operator::running(
                "CALL_ONCE",
                &schema::CALL_ONCE_OPTIONS,
                &[self.function_index(func)],
            ));
        }
        if let Some((kind, builtin)) = kind.and_then(|kind| Some((kind, kind.row().code?))) {
            return Ok(Operator {
                options: options::write(ir, op, kind).map_err(fail)?,
                ..Operator::plain(builtin)
            });
        }
        if ir.isa::<tf::If>(op) {
            return Ok(Operator::running(
                "IF",
                &schema::IF_OPTIONS,
                &self.named(ir, op, &[THEN_BRANCH, ELSE_BRANCH])?,
            ));
        }
        if ir.isa::<tf::While>(op) {
            return Ok(Operator::running(
                "WHILE",
                &schema::WHILE_OPTIONS,
                &self.named(ir, op, &[COND, BODY])?,
            ));
        }
        if let Some(branch) = ir.cast::<If>(op) {
            branch.check_counts(ir)?;
            let (branches, captured) = self.branches(ir, op);
            return Ok(Operator {
                captured,
                ..Operator::running("IF", &schema::IF_OPTIONS, &branches)
            });
        }
        if let Some(repeat) = ir.cast::<While>(op) {
            repeat.check_counts(ir)?;
            let (regions, captured) = self.loop_regions(ir, op);
            return Ok(Operator {
                captured,
                ..Operator::running("WHILE", &schema::WHILE_OPTIONS, &regions)
            });
        }
        let Some((code, builtin)) =
            Code::of(ir.def(op)).and_then(|code| Some((code, hlo::builtin_of(code)?)))
        else {
            let error = ir.error(op, "is no op that a .tflite file has");
            return Err(error.help("Atoll does not convert ops; `tf.lite.TFLiteConverter` does"));
        };
        let (subgraphs, captured) = match code {
            Code::Case => self.branches(ir, op),
            Code::Composite | Code::CustomCall => {
                (self.named(ir, op, &[hlo::DECOMPOSITION, hlo::CALLED_COMPUTATIONS])?, Vec::new())
            }
            _ => {
                let regions =
                    (0..ir.regions(op).len()).map(|index| self.region(ir, op, index, &[], &[]));
                (regions.collect(), Vec::new())
            }
        };
        let subgraphs = Vec::from_iter(subgraphs.into_iter().map(|index| index as i64));
        let options = hlo::write(ir, op, code, &subgraphs).map_err(fail)?;
        Ok(Operator { options, captured, ..Operator::plain(builtin) })
    }

    fn callee(&self, ir: &Body, op: Op, name: Option<&Bytes>) -> Result<Func> {
        let func = name.and_then(|name| self.module.lookup(name));
        func.ok_or_else(|| {
            ir.error(
                op,
                format_args!(
                    "runs `@{}`, which is no function here",
                    name.cloned().unwrap_or_default()
                ),
            )
        })
    }

    /// The subgraphs of the functions that the attributes `keys` name.
    fn named(&mut self, ir: &Body, op: Op, keys: &[&str]) -> Result<Vec<usize>> {
        let mut indices = Vec::new();
        for attr in keys.iter().filter_map(|key| ir.attr(op, key)) {
            for symbol in attr.as_array().unwrap_or(std::slice::from_ref(attr)) {
                let func = self.callee(ir, op, symbol.as_symbol())?;
                indices.push(self.function_index(func));
            }
        }
        Ok(indices)
    }

    /// The subgraphs of regions that take no arguments, and the values that all of them are given.
    fn branches(&mut self, ir: &'a Body, op: Op) -> (Vec<usize>, Vec<Value>) {
        let captured = captured_values(ir, op);
        (
            (0..ir.regions(op).len())
                .map(|index| self.region(ir, op, index, &captured, &[]))
                .collect(),
            captured,
        )
    }

    /// The same for a loop, which carries what it captures from one iteration to the next.
    fn loop_regions(&mut self, ir: &'a Body, op: Op) -> (Vec<usize>, Vec<Value>) {
        let body = ir.region_block(op, 1);
        let given = &ir.operands(op)[ir.args(body).len()..];
        let (known, mut captured) =
            (HashSet::<Value>::from_iter(given.iter().copied()), captured_values(ir, op));
        captured.retain(|value| !known.contains(value));
        let extra = [given, &captured].concat();
        let yields_given = ir.operands(ir.block_terminator(body)).len() == ir.operands(op).len();
        let passed = if yields_given { &captured } else { &extra };
        (
            vec![self.region(ir, op, 0, &extra, &[]), self.region(ir, op, 1, &extra, passed)],
            captured,
        )
    }

    /// The subgraph for a region of `owner` that takes `extra` after its arguments, and returns
    /// `passed` after what it yields. One that only calls a function is that function.
    fn region(
        &mut self,
        ir: &'a Body,
        owner: Op,
        index: usize,
        extra: &[Value],
        passed: &[Value],
    ) -> usize {
        let block = ir.blocks(ir.regions(owner)[index]).first().copied();
        let inputs = [block.map_or(&[][..], |block| ir.args(block)), extra].concat();
        if passed.is_empty()
            && let Some(call) = block.and_then(|block| only_call(ir, block, &inputs))
            && let Some(func) = self.module.lookup(call.callee(ir))
        {
            return self.function_index(func);
        }
        self.schedule(Pending::Region { ir, owner, block, inputs, passed: passed.to_vec() })
    }
}

impl Operator {
    fn plain(builtin: usize) -> Operator {
        Operator { builtin, custom: None, options: None, captured: Vec::new() }
    }

    fn named(name: &str) -> Operator {
        Operator::plain(schema::builtin_code(name).expect("the schema has this builtin"))
    }

    fn custom(name: Bytes, options: Bytes) -> Operator {
        Operator { custom: Some((name, options)), ..Operator::named("CUSTOM") }
    }

    /// One whose options are just the `subgraphs` that it runs.
    fn running(name: &str, table: &'static schema::Table, subgraphs: &[usize]) -> Operator {
        let mut options = Record::new(table);
        for (field, &subgraph) in table.fields.iter().zip(subgraphs) {
            options.set(field.name, subgraph);
        }
        Operator { options: Some(options), ..Operator::named(name) }
    }
}

/// The call in `block`, if the block just hands it `inputs` and yields its results.
pub(super) fn only_call(ir: &Body, block: Block, inputs: &[Value]) -> Option<Call> {
    let call = ir.cast::<Call>(ir.first_op(block)?)?;
    let end = ir.next_op(call).filter(|&end| ir.next_op(end).is_none())?;
    (ir.operands(call) == inputs && ir.results(call) == ir.operands(end)).then_some(call)
}

/// What the regions of `op` take from outside, but for constants, which they get anew.
fn captured_values(ir: &Body, op: Op) -> Vec<Value> {
    let captured = ir.captured_values(ir.regions(op)).into_iter();
    captured.filter(|&value| !ir.defining_op(value).is_some_and(|op| is_constant(ir, op))).collect()
}

fn only_block(ir: &Body) -> Result<Block> {
    let what = if ir.is_declaration() { "no body" } else { "several blocks" };
    ir.single_block()
        .ok_or_else(|| ir.error(ir.root(), format_args!("has {what}, so it cannot be a subgraph")))
}
