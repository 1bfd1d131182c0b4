//! A subgraph while it is built, and the tensor that holds each value.

use super::tables::Tables;
use super::tensors;
use crate::file::elements;
use crate::file::metadata::{Edges, Stretch};
use crate::file::record::{Outcome, Record};
use crate::ops::{is_constant, tensor_loc};
use crate::{keys, schema};
use atoll_ir_core::prelude::*;

/// The operand that an operator is not given.
pub(super) const OMITTED: i64 = -1;

#[derive(Default)]
pub(super) struct Subgraph {
    pub(super) name: Bytes,
    pub(super) debug_index: Option<i64>,
    pub(super) tensors: Vec<Record>,
    pub(super) operators: Vec<Record>,
    pub(super) inputs: Vec<i64>,
    pub(super) outputs: Vec<i64>,
    pub(super) edges: Edges,
    pub(super) placement: Vec<Stretch>,
}

/// The values of one body that have a tensor in a subgraph.
pub(super) struct Scope<'a> {
    pub(super) ir: &'a Body,
    pub(super) tensors: HashMap<Value, i64>,
    /// The operators that each control edge stands for.
    pub(super) controls: HashMap<Value, Vec<usize>>,
}

impl<'a> Scope<'a> {
    pub(super) fn new(ir: &'a Body) -> Self {
        Scope { ir, tensors: HashMap::new(), controls: HashMap::new() }
    }

    pub(super) fn bind(&mut self, values: &[Value], tensors: &[i64]) {
        self.tensors.extend(values.iter().copied().zip(tensors.iter().copied()));
    }
}

impl Subgraph {
    /// Adds `tensor`. If `loc` names nothing, its name is made of `stem` and its number.
    fn add(&mut self, tensor: Record, loc: &Loc, stem: &str) -> i64 {
        let name = loc
            .node_name()
            .cloned()
            .unwrap_or_else(|| format!("{stem}{}", self.tensors.len()).into());
        self.tensors.push(tensor.with("name", &name[..]));
        self.tensors.len() as i64 - 1
    }

    /// Adds a tensor of type `ty` that `op` needs.
    pub(super) fn add_typed(&mut self, ir: &Body, op: Op, ty: Type, loc: &Loc) -> Result<i64> {
        Ok(self.add(tensors::of_type(ty).map_err(|fault| ir.error(op, fault))?, loc, ir.name(op)))
    }

    /// Adds a tensor for each of `values`, which come from outside `owner`.
    pub(super) fn add_inputs(
        &mut self,
        scope: &mut Scope<'_>,
        owner: Op,
        values: &[Value],
    ) -> Result {
        let ir = scope.ir;
        for &value in values {
            let tensor = tensors::of_type(ir.ty(value)).map_err(|fault| ir.error(owner, fault))?;
            // An argument often has the location of its function, whose name is not its own.
            let loc = if ir.value_loc(value) == ir.loc(owner) {
                &Loc::Unknown
            } else {
                ir.value_loc(value)
            };
            let tensor = self.add(tensor, loc, "arg");
            self.inputs.push(tensor);
            scope.tensors.insert(value, tensor);
        }
        Ok(())
    }

    /// Adds a tensor for each result of `op`.
    pub(super) fn add_results(&mut self, scope: &mut Scope<'_>, op: Op) -> Result<Vec<i64>> {
        let (ir, mut added) = (scope.ir, Vec::new());
        for &result in ir.results(op) {
            added.push(self.add_typed(ir, op, ir.ty(result), tensor_loc(ir, result))?);
        }
        scope.bind(ir.results(op), &added);
        Ok(added)
    }

    /// The tensor that holds `value`, for `user`. A constant gets one in each subgraph that needs it.
    pub(super) fn tensor(
        &mut self,
        scope: &mut Scope<'_>,
        user: Op,
        value: Value,
        tables: &mut Tables,
    ) -> Result<i64> {
        let ir = scope.ir;
        if ir.ty(value) == Type::NONE {
            return Ok(OMITTED);
        }
        if let Some(&tensor) = scope.tensors.get(&value) {
            return Ok(tensor);
        }
        let Some(op) = ir.defining_op(value).filter(|&op| is_constant(ir, op)) else {
            return Err(ir.error(
                user,
                "uses a value from outside its region, which a .tflite file cannot pass there",
            ));
        };
        let tensor = tensors::of_constant(ir, op, ir.has_attr(op, keys::IS_VARIABLE), tables);
        let mut tensor = tensor.map_err(|fault| ir.error(op, fault))?;
        if let Some(fields) = ir.attr(op, keys::BLOCKWISE).and_then(Attr::as_dict) {
            tensor.set(
                "quantization",
                self.blocks(fields, tables).map_err(|fault| ir.error(op, fault))?,
            );
        }
        let tensor = self.add(tensor, ir.loc(op), ir.name(op));
        scope.tensors.insert(value, tensor);
        Ok(tensor)
    }

    /// The quantization of a constant with a scale for each block. The scales are a tensor too.
    fn blocks(&mut self, fields: &Dict, tables: &mut Tables) -> Outcome<Record> {
        let [scales, zero_points, size, axis] = keys::BLOCK_FIELDS;
        let number = |key| fields.get(key).and_then(Attr::as_int).unwrap_or(0);
        let mut details = Record::new(&schema::BLOCKWISE_QUANTIZATION).with(size, number(size));
        for key in [scales, zero_points] {
            details.set(key, OMITTED);
            if let Some(dense) = fields.get(key).and_then(Attr::as_dense) {
                let buffer = tables.buffer(elements::write(dense, dense.ty().element())?);
                details.set(
                    key,
                    self.add(
                        tensors::of_type(dense.ty())?.with("buffer", buffer),
                        &Loc::Unknown,
                        key,
                    ),
                );
            }
        }
        Ok(Record::new(&schema::QUANTIZATION_PARAMETERS)
            .with("details", details)
            .with(axis, number(axis)))
    }

    /// The tensor in which `user` keeps its state. The runtime starts it as zeros.
    pub(super) fn state(
        &mut self,
        scope: &mut Scope<'_>,
        user: Op,
        value: Value,
        tables: &mut Tables,
    ) -> Result<i64> {
        let ir = scope.ir;
        // A constant that is not marked may also be read as a constant, or by another such op.
        if let Some(op) = ir.defining_op(value)
            && is_constant(ir, op)
            && !ir.has_attr(op, keys::IS_VARIABLE)
        {
            let tensor =
                tensors::of_constant(ir, op, true, tables).map_err(|fault| ir.error(op, fault))?;
            return Ok(self.add(tensor, ir.loc(op), ir.name(op)));
        }
        let tensor = self.tensor(scope, user, value, tables)?;
        self.tensors[tensor as usize].set("is_variable", true);
        Ok(tensor)
    }

    /// Adds a tensor for the quantized constant `op`, with 64 bits for each element.
    pub(super) fn add_widened(&mut self, ir: &Body, op: Op, tables: &mut Tables) -> Result<i64> {
        let tensor = tensors::widened(ir, op, tables).map_err(|fault| ir.error(op, fault))?;
        Ok(self.add(tensor, ir.loc(op), ir.name(op)))
    }

    /// Adds the operator for `op`, and notes its device. That of a raised function counts for all
    /// its ops, which may be copies from another device's.
    pub(super) fn add_operator(&mut self, ir: &Body, op: Op, operator: Record) {
        let op = if ir.has_attr(ir.root(), keys::DEVICE) && ir.parent_op(op) == Some(ir.root()) {
            ir.root()
        } else {
            op
        };
        let number = self.operators.len();
        self.operators.push(operator);
        let Some(device) = ir.str_attr(op, keys::DEVICE) else { return };
        let inference_type = ir.str_attr(op, keys::INFERENCE_TYPE);
        match self.placement.last_mut() {
            Some(last)
                if last.operators.end == number
                    && last.device == device
                    && last.inference_type.as_deref() == inference_type =>
            {
                last.operators.end += 1;
            }
            _ => self.placement.push(Stretch {
                operators: number..number + 1,
                device: device.into(),
                inference_type: inference_type.map(Into::into),
            }),
        }
    }

    pub(super) fn into_record(self) -> Record {
        Record::new(&schema::SUB_GRAPH)
            .with("name", &self.name[..])
            .with("tensors", self.tensors)
            .with("operators", self.operators)
            .with_ints("inputs", &self.inputs)
            .with_ints("outputs", &self.outputs)
            .with("debug_metadata_index", self.debug_index.unwrap_or(-1))
    }
}
