//! Makes a function of a subgraph, and an op of each of its operators.

use super::constants::Constants;
use super::order::Order;
use super::source::{Meaning, Opcode, Source};
use super::types;
use crate::file::record::{Outcome, Record, lookup};
use crate::file::{hlo, options, version};
use crate::keys;
use crate::ops::{Custom, While, Yield};
use crate::quant::Stats;
use crate::schema::RESHAPE_OPTIONS;
use crate::table::Tfl;
use atoll_dialect_stablehlo::Code;
use atoll_dialect_tf::keys::{ELSE_BRANCH, IS_STATELESS, THEN_BRANCH};
use atoll_ir_core::ops::VALUE;
use atoll_ir_core::ops::func::{Call, Return};
use atoll_ir_core::prelude::*;

/// How deep the regions of StableHLO ops may nest.
const MAX_DEPTH: usize = 32;
/// The operand that an operator is not given.
const OMITTED: i64 = -1;

pub(super) struct Importer<'a> {
    source: &'a Source<'a>,
    constants: Constants<'a>,
    /// The loops of the function in hand, with their two subgraphs. Their regions are made last,
    /// when the types of all functions are known.
    loops: Vec<(Op, [usize; 2])>,
    /// The subgraphs that have become regions, and those that must be functions.
    inlined: HashSet<usize>,
    called: HashSet<usize>,
    /// How many more tensors and operators may go into regions, which can repeat a subgraph.
    budget: usize,
}

/// One subgraph on its way into a block.
struct Scope<'a> {
    tensors: &'a [Record],
    block: Block,
    /// The value that each tensor holds now.
    values: Vec<Option<Value>>,
    none: Option<Value>,
    depth: usize,
}

/// What an operator has, whatever its kind.
struct Operator<'a> {
    record: &'a Record,
    operands: Vec<Value>,
    results: Vec<Type>,
    loc: Loc,
}

impl<'a> Importer<'a> {
    pub(super) fn new(source: &'a Source<'a>) -> Self {
        let entries =
            source.model.many("signature_defs").iter().map(|it| it.int("subgraph_index") as usize);
        Importer {
            source,
            constants: Constants::new(source),
            loops: Vec::new(),
            inlined: HashSet::new(),
            called: entries.chain([0]).collect(),
            budget: source.file.len(),
        }
    }

    /// A private function for each subgraph, or `None` for one that only became regions.
    pub(super) fn functions(mut self) -> Outcome<Vec<Option<Body>>> {
        let (mut functions, mut loops) = (Vec::new(), Vec::new());
        for index in 0..self.source.subgraphs().len() {
            functions
                .push(self.function(index).map_err(|fault| format!("subgraph {index}, {fault}"))?);
            loops.extend(self.loops.drain(..).map(|(op, callees)| (index, op, callees)));
        }
        for (index, op, callees) in loops {
            for callee in callees {
                let (ty, ir) = (functions[callee].func_type(), &mut functions[index]);
                let block = ir.add_body(op, ty.inputs());
                let args = ir.args(block).to_vec();
                let call = Call::build(
                    &mut ir.at_end(block),
                    &self.source.names[callee],
                    &args,
                    ty.results(),
                );
                let results = ir.results(call).to_vec();
                Yield::build(&mut ir.at_end(block), &results);
            }
        }
        let stays = |index| self.called.contains(&index) || !self.inlined.contains(&index);
        Ok(functions
            .into_iter()
            .enumerate()
            .map(|(index, ir)| stays(index).then_some(ir))
            .collect())
    }

    fn function(&mut self, index: usize) -> Outcome<Body> {
        let (subgraph, name) = (&self.source.subgraphs()[index], &self.source.names[index]);
        let mut ir = Body::function(name, &[], &[], Loc::named(name, Loc::Unknown));
        ir.set_visibility(Visibility::Private);
        let block = ir.body(ir.root());
        let args = add_args(&mut ir, block, subgraph)?;
        let outputs = self.block(&mut ir, block, index, &args, 0)?;
        Return::build(&mut ir.at_end(block), &outputs);
        ir.sync_func_type();
        if !self.source.is_literal {
            let tensors = subgraph
                .ints("inputs")
                .into_iter()
                .map(|input| &subgraph.many("tensors")[input as usize]);
            let attrs =
                tensors.zip(args).map(|(tensor, arg)| input_attrs(tensor, ir.ty(arg))).collect();
            ir.set_all_arg_attrs(attrs);
            let root = ir.root();
            keep_debug_index(&mut ir, root, subgraph);
        }
        Ok(ir)
    }

    /// Adds the ops of a subgraph to `block`, and returns its outputs.
    fn block(
        &mut self,
        ir: &mut Body,
        block: Block,
        index: usize,
        inputs: &[Value],
        depth: usize,
    ) -> Outcome<Vec<Value>> {
        let source = self.source;
        let subgraph = &source.subgraphs()[index];
        let tensors = subgraph.many("tensors");
        let mut scope =
            Scope { tensors, block, values: vec![None; tensors.len()], none: None, depth };
        let declared = subgraph.ints("inputs");
        if declared.len() != inputs.len() {
            return Err(format!(
                "subgraph {index} has {} inputs, but is given {}",
                declared.len(),
                inputs.len()
            ));
        }
        for (&tensor, &value) in declared.iter().zip(inputs) {
            scope.define(ir, tensor, value)?;
        }
        let operators = subgraph.many("operators");
        let mut order =
            Order::new(source.edges.get(index).map_or(&[], Vec::as_slice), operators.len())?;
        let mut stretches = source.placement.get(index).into_iter().flatten().peekable();
        for (number, record) in operators.iter().enumerate() {
            let opcode = lookup(&source.opcodes, record.int("opcode_index"), "operator code");
            let opcode = opcode.map_err(|fault| format!("operator {number}: {fault}"))?;
            let at = |fault| format!("operator {number} ({}): {fault}", opcode.name);
            let op = self.operator(ir, &mut scope, record, opcode).map_err(at)?;
            while stretches.next_if(|it| it.operators.end <= number).is_some() {}
            if let Some(stretch) = stretches.peek()
                && stretch.operators.contains(&number)
            {
                ir.set_attr(op, keys::DEVICE, stretch.device.as_str());
                if let Some(name) = &stretch.inference_type {
                    ir.set_attr(op, keys::INFERENCE_TYPE, name.as_str());
                }
            }
            let op = order.pin(ir, op, number);
            for (place, tensor) in record.ints("outputs").into_iter().enumerate() {
                let value = ir.result(op, place);
                scope.define(ir, tensor, value).map_err(at)?;
            }
        }
        let outputs = subgraph.ints("outputs").into_iter();
        outputs
            .map(|tensor| {
                self.value(ir, &mut scope, tensor).map_err(|fault| format!("output: {fault}"))
            })
            .collect()
    }

    /// What `tensor` holds. A constant is added where it is first needed.
    fn value(&mut self, ir: &mut Body, scope: &mut Scope<'_>, tensor: i64) -> Outcome<Value> {
        let record = lookup(scope.tensors, tensor, "tensor")?;
        if let Some(value) = scope.values[tensor as usize] {
            return Ok(value);
        }
        let constant = self.constants.build(
            &mut ir.at_end(scope.block).located(loc_of(record)),
            record,
            scope.tensors,
        );
        let mut value = constant.map_err(|fault| in_tensor(tensor, record, &fault))?;
        if record.int("is_variable") != 0 {
            value = scope.with_stats(ir, record, value);
        }
        scope.values[tensor as usize] = Some(value);
        Ok(value)
    }

    fn operator(
        &mut self,
        ir: &mut Body,
        scope: &mut Scope<'_>,
        record: &Record,
        opcode: &Opcode,
    ) -> Outcome<Op> {
        let mut it =
            Operator { record, operands: Vec::new(), results: Vec::new(), loc: Loc::Unknown };
        for tensor in record.ints("inputs") {
            it.operands.push(if tensor == OMITTED {
                scope.none(ir)
            } else {
                self.value(ir, scope, tensor)?
            });
        }
        let mut locs = Vec::new();
        for tensor in record.ints("outputs") {
            let output = lookup(scope.tensors, tensor, "tensor")?;
            it.results
                .push(types::of_value(output).map_err(|fault| in_tensor(tensor, output, &fault))?);
            locs.push(loc_of(output));
        }
        it.loc = Loc::fused(locs);
        let op = match &opcode.meaning {
            Meaning::Table(kind) => self.builtin(ir, scope, it, *kind)?,
            Meaning::Hlo(code) => self.hlo(ir, scope, it, *code)?,
            Meaning::Custom(code) => {
                let fields =
                    ["custom_options", "large_custom_options_offset", "large_custom_options_size"];
                let options = self.source.content(record, fields)?;
                let mut b = ir.at_end(scope.block).located(it.loc);
                Custom::build(&mut b, code, &options, &it.operands, &it.results).op()
            }
            Meaning::If => {
                let branches =
                    self.callees(record, ["then_subgraph_index", "else_subgraph_index"])?;
                let [then, otherwise] =
                    branches.map(|index| Attr::symbol(&self.source.names[index]));
                let attrs =
                    dict! { THEN_BRANCH => then, ELSE_BRANCH => otherwise, IS_STATELESS => false };
                it.add(ir, scope, atoll_dialect_tf::ops::If::DEF, attrs)
            }
            Meaning::While => {
                let callees =
                    self.callees(record, ["cond_subgraph_index", "body_subgraph_index"])?;
                let op = it.add(ir, scope, While::DEF, Dict::EMPTY);
                self.loops.push((op, callees));
                op
            }
            Meaning::CallOnce => {
                let [callee] = self.callees(record, ["init_subgraph_index"])?;
                it.add(
                    ir,
                    scope,
                    Tfl::CallOnce,
                    dict! { keys::INIT_FUNCTION => &self.source.names[callee] },
                )
            }
            Meaning::Unknown => return Err("TFLite 2.21 runs no such op".into()),
        };
        let intermediate = |index| types::of_intermediate(lookup(scope.tensors, index, "tensor")?);
        let intermediates = record
            .ints("intermediates")
            .into_iter()
            .map(intermediate)
            .collect::<Outcome<Vec<_>>>()?;
        if intermediates.len() == 5
            && ir.def(op).properties().contains(&keys::LSTM_INTERMEDIATES[0])
        {
            for (key, ty) in keys::LSTM_INTERMEDIATES.into_iter().zip(intermediates) {
                ir.set_attr(op, key, ty);
            }
        } else if !intermediates.is_empty() && !self.source.is_literal {
            ir.set_attr(op, keys::INTERMEDIATES, Attr::array(intermediates));
        }
        if !self.source.is_literal {
            if opcode.version != version::default_version(ir, op) {
                ir.set_attr(op, keys::VERSION, Attr::int(opcode.version, Type::I32));
            }
            if options::narrow_bias(ir, op).is_some() {
                ir.set_attr(op, keys::NARROW_BIAS, Attr::Unit);
            }
            keep_debug_index(ir, op, record);
        }
        Ok(op)
    }

    /// The subgraphs that the options of `operator` name in `fields`.
    fn callees<const N: usize>(
        &mut self,
        operator: &Record,
        fields: [&str; N],
    ) -> Outcome<[usize; N]> {
        let has_fields =
            |options: &&Record| options.table.fields.iter().map(|field| field.name).eq(fields);
        let options =
            operator.one("builtin_options").filter(has_fields).ok_or("it names no subgraph")?;
        let mut callees = [0; N];
        for (callee, field) in callees.iter_mut().zip(fields) {
            *callee = self.source.subgraph_index(options.int(field))?;
            self.called.insert(*callee);
        }
        Ok(callees)
    }

    fn builtin(
        &self,
        ir: &mut Body,
        scope: &Scope<'_>,
        mut it: Operator<'_>,
        mut kind: Tfl,
    ) -> Outcome<Op> {
        let given = it.record.one("builtin_options").or(it.record.one("builtin_options2"));
        let mut attrs = Dict::EMPTY;
        if let Some(table) = kind.row().options {
            let defaults = Record::new(table);
            let options = given.filter(|given| given.table.is(table)).unwrap_or(&defaults);
            if kind == Tfl::Lstm && options.int(options::KERNEL) == options::BASIC_KERNEL {
                kind = Tfl::BasicLstm;
            }
            attrs = options::read(kind, options, !self.source.is_literal)?;
        }
        // As in TensorFlow, the operands that are missing at the end have a `none` of their own.
        let mut none = None;
        for group in kind.row().operands.iter().skip(it.operands.len()) {
            if !group.is_optional || group.is_list {
                break;
            }
            it.operands.push(*none.get_or_insert_with(|| no_value(ir, scope.block)));
        }
        match (kind, &*it.results) {
            (Tfl::Quantize, &[ty]) => attrs = attrs.with(keys::QTYPE, ty),
            (Tfl::Reshape, _) => self.give_shape(ir, scope, &mut it, given),
            _ => {}
        }
        let op = it.add(ir, scope, kind, attrs);
        for _ in 0..kind.row().regions {
            ir.add_region(op);
        }
        Ok(op)
    }

    /// Gives a reshape a vector as its second operand. Older files have that among the options.
    fn give_shape(
        &self,
        ir: &mut Body,
        scope: &Scope<'_>,
        it: &mut Operator<'_>,
        options: Option<&Record>,
    ) {
        let option =
            options.filter(|it| it.table.is(&RESHAPE_OPTIONS)).map(|it| it.ints("new_shape"));
        let shape = match *it.operands {
            [_] => option,
            [_, shape]
                if ir.ty(shape).is_tensor() && ir.ty(shape).rank().is_none_or(|rank| rank == 1) =>
            {
                None
            }
            [_, shape] => {
                let flat = ir.constant(shape).and_then(Attr::to_ints);
                if self.source.is_literal { flat.or(option) } else { option.or(flat) }
            }
            _ => None,
        };
        let Some(mut shape) = shape else { return };
        // Those files write the shape of a scalar as [0].
        if shape == [0]
            && it.results.first().is_some_and(|ty| ty.rank().is_none_or(|rank| rank == 0))
        {
            shape.clear();
        }
        let shape = Dense::vector(Type::I32, &shape);
        let mut b = ir.at_end(scope.block).located(it.loc.clone());
        it.operands.truncate(1);
        it.operands.push(b.value(
            Tfl::PseudoConst,
            &[],
            shape.ty(),
            dict! { VALUE => shape.clone() },
        ));
    }

    fn hlo(
        &mut self,
        ir: &mut Body,
        scope: &Scope<'_>,
        mut it: Operator<'_>,
        code: Code,
    ) -> Outcome<Op> {
        let Some(table) = hlo::options_of(code) else {
            return Ok(it.add(ir, scope, code.def(), Dict::EMPTY));
        };
        let options = it
            .record
            .one("builtin_options2")
            .filter(|it| it.table.is(table))
            .ok_or("it has no options")?;
        let mut attrs = hlo::read(code, options, !self.source.is_literal)?;
        let subgraphs =
            hlo::subgraphs(options).into_iter().map(|index| self.source.subgraph_index(index));
        let subgraphs = subgraphs.collect::<Outcome<Vec<_>>>()?;
        if matches!(code, Code::Composite | Code::CustomCall) {
            self.called.extend(subgraphs.iter().copied());
            let symbols = Vec::from_iter(
                subgraphs.iter().map(|&index| Attr::symbol(&self.source.names[index])),
            );
            match &*symbols {
                [] => {}
                [only] if code == Code::Composite => {
                    attrs = attrs.with(hlo::DECOMPOSITION, only.clone())
                }
                _ => attrs = attrs.with(hlo::CALLED_COMPUTATIONS, Attr::array(symbols)),
            }
            return Ok(it.add(ir, scope, code.def(), attrs));
        }
        // A branch takes no arguments: it captures what the operator has after its index.
        let captured =
            (code == Code::Case).then(|| it.operands.split_off(it.operands.len().min(1)));
        let op = it.add(ir, scope, code.def(), attrs);
        for index in subgraphs {
            let subgraph = &self.source.subgraphs()[index];
            let size = 1 + subgraph.many("tensors").len() + subgraph.many("operators").len();
            if scope.depth == MAX_DEPTH || size > self.budget {
                return Err(format!(
                    "subgraph {index} runs itself, or is repeated far beyond the size of the file"
                ));
            }
            self.budget -= size;
            self.inlined.insert(index);
            let block = ir.add_body(op, &[]);
            let inputs = captured.clone().map_or_else(|| add_args(ir, block, subgraph), Ok)?;
            let outputs = self.block(ir, block, index, &inputs, scope.depth + 1)?;
            ir.at_end(block).op(Code::Return.def(), &outputs, &[], Dict::EMPTY);
        }
        Ok(op)
    }
}

impl Operator<'_> {
    fn add(
        self,
        ir: &mut Body,
        scope: &Scope<'_>,
        kind: impl atoll_ir_core::Kind,
        attrs: Dict,
    ) -> Op {
        ir.at_end(scope.block).located(self.loc).op(kind, &self.operands, &self.results, attrs)
    }
}

impl Scope<'_> {
    fn define(&mut self, ir: &mut Body, tensor: i64, value: Value) -> Outcome {
        let record = lookup(self.tensors, tensor, "tensor")?;
        self.values[tensor as usize] = Some(self.with_stats(ir, record, value));
        Ok(())
    }

    fn with_stats(&self, ir: &mut Body, tensor: &Record, value: Value) -> Value {
        let Some((bounds, axis)) = types::bounds(tensor, ir.ty(value)) else { return value };
        Stats::build(&mut ir.at_end(self.block).located(loc_of(tensor)), value, &bounds, axis)
    }

    fn none(&mut self, ir: &mut Body) -> Value {
        let block = self.block;
        *self.none.get_or_insert_with(|| no_value(ir, block))
    }
}

fn no_value(ir: &mut Body, block: Block) -> Value {
    let mut b = ir.at_end(block).located(Loc::Unknown);
    b.value(Tfl::NoValue, &[], Type::NONE, dict! { VALUE => Attr::Unit })
}

fn add_args(ir: &mut Body, block: Block, subgraph: &Record) -> Outcome<Vec<Value>> {
    let mut args = Vec::new();
    for index in subgraph.ints("inputs") {
        let tensor = lookup(subgraph.many("tensors"), index, "tensor")
            .map_err(|fault| format!("input: {fault}"))?;
        let ty = types::of_value(tensor).map_err(|fault| in_tensor(index, tensor, &fault))?;
        args.push(ir.add_arg(block, ty, loc_of(tensor)));
    }
    Ok(args)
}

/// What a file says of an input that its type `ty` does not.
fn input_attrs(tensor: &Record, ty: Type) -> Dict {
    let mut attrs = Dict::EMPTY;
    let shape = tensor.ints("shape");
    if !ty.shape().unwrap_or_default().iter().map(|size| size.abs()).eq(shape.iter().copied()) {
        attrs = attrs.with(keys::SHAPE, Attr::dense_array(Type::I32, &shape));
    }
    if tensor.int("is_variable") != 0 { attrs.with(keys::IS_VARIABLE, Attr::Unit) } else { attrs }
}

fn keep_debug_index(ir: &mut Body, op: Op, record: &Record) {
    if let index @ 0.. = record.int("debug_metadata_index") {
        ir.set_attr(op, keys::DEBUG_INDEX, Attr::int(index, Type::I32));
    }
}

fn loc_of(tensor: &Record) -> Loc {
    match tensor.text("name") {
        name if name.is_empty() => Loc::Unknown,
        name => Loc::named(name, Loc::Unknown),
    }
}

fn in_tensor(index: i64, tensor: &Record, fault: &str) -> String {
    format!("tensor {index} ({:?}): {fault}", tensor.text("name"))
}
