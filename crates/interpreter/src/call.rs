//! One run of one op, as its kernel sees it.

use crate::array::Array;
use crate::key::Key;
use crate::place::{Place, own_name};
use crate::state::State;
use crate::trace::{Effect, Event};
use crate::value::{ResourceId, Value};
use atoll_dialect_tf::signature::attr_or_default;
use atoll_dialect_tf::{kernel, keys, types};
use atoll_ir_core::{Attr, Body, Module, Op, Type};
use atoll_kernels::{DType, Error, Result, Tensor};

/// The results of an op.
pub(crate) type Outputs = Result<Vec<Value>>;

/// A kernel that needs more than tensors: resources, lists, or the place where it runs.
pub(crate) type Builtin = fn(&mut Call<'_>) -> Outputs;

pub(crate) struct Call<'a> {
    /// Where its symbols are found.
    pub(crate) module: &'a Module,
    /// How long the loops in its regions may run.
    pub(crate) max_steps: u64,
    pub(crate) ir: &'a Body,
    pub(crate) op: Op,
    pub(crate) inputs: Vec<Value>,
    pub(crate) place: Place,
    pub(crate) event: Event,
    pub(crate) state: &'a mut State,
}

/// The results of an op that has just one.
pub(crate) fn one(value: impl Into<Value>) -> Outputs {
    Ok(vec![value.into()])
}

impl Call<'_> {
    /// The name of the op, without its dialect.
    pub(crate) fn kind(&self) -> &'static str {
        let name = self.event.site.name;
        name.strip_prefix("tf.").unwrap_or(name)
    }

    /// An op that no table describes may have any number of operands.
    pub(crate) fn input(&self, index: usize) -> Result<&Value> {
        self.inputs.get(index).ok_or_else(|| Error::new(format!("has no operand {index}")))
    }

    /// Moves an operand out, so that it can be changed in place.
    pub(crate) fn take(&mut self, index: usize) -> Result<Value> {
        self.input(index)?;
        Ok(std::mem::take(&mut self.inputs[index]))
    }

    pub(crate) fn array(&self, index: usize) -> Result<Array> {
        self.input(index)?.array().cloned()
    }

    pub(crate) fn tensor(&self, index: usize) -> Result<Tensor> {
        self.input(index)?.tensor()
    }

    pub(crate) fn int(&self, index: usize) -> Result<i64> {
        self.tensor(index)?.to_int()
    }

    /// An operand that is an index or a count.
    pub(crate) fn size(&self, index: usize) -> Result<usize> {
        to_size(self.int(index)?)
    }

    pub(crate) fn sizes(&self, index: usize) -> Result<Vec<usize>> {
        self.tensor(index)?.to_ints()?.into_iter().map(to_size).collect()
    }

    pub(crate) fn attr(&self, key: &str) -> Option<Attr> {
        attr_or_default(self.ir, self.op, key)
    }

    pub(crate) fn flag(&self, key: &str) -> bool {
        self.attr(key).and_then(|attr| attr.as_bool()).unwrap_or(false)
    }

    pub(crate) fn int_attr(&self, key: &str) -> Result<i64> {
        let int = self.attr(key).and_then(|attr| attr.as_int());
        int.ok_or_else(|| Error::new(format!("needs the integer attribute `{key}`")))
    }

    pub(crate) fn sizes_attr(&self, key: &str) -> Result<Vec<usize>> {
        let ints = self.attr(key).and_then(|attr| attr.to_ints()).unwrap_or_default();
        ints.into_iter().map(to_size).collect()
    }

    pub(crate) fn result_type(&self, index: usize) -> Option<Type> {
        self.ir.results(self.op).get(index).map(|&result| types::drop_ref(self.ir.ty(result)))
    }

    pub(crate) fn result_dtype(&self, index: usize) -> Result<DType> {
        let dtype = self.result_type(index).and_then(kernel::to_dtype);
        dtype.ok_or_else(|| Error::new(format!("needs a tensor of numbers as result {index}")))
    }

    pub(crate) fn result_count(&self) -> usize {
        self.ir.results(self.op).len()
    }

    /// The value of the variable that is the operand at `index`.
    pub(crate) fn read(&mut self, index: usize, hint: Option<Type>) -> Result<Value> {
        let handle = self.input(index)?.clone();
        let declared = self.ir.operands(self.op).get(index).map(|&operand| self.ir.ty(operand));
        let held = declared.and_then(|ty| types::subtypes(ty).first().copied());
        self.state.read(&handle, held.or(hint), self.place, &self.event)
    }

    pub(crate) fn write(&mut self, index: usize, value: impl Into<Value>) -> Result<()> {
        let handle = self.input(index)?.clone();
        self.state.write(&handle, value.into(), self.place, &self.event)
    }

    /// The resource that is the operand at `index`, which the op reads or changes.
    pub(crate) fn touch(&mut self, index: usize, is_write: bool) -> Result<ResourceId> {
        let id = self.state.copy_at(self.input(index)?.handle()?, self.place);
        self.state.touch(id, &self.event, is_write);
        Ok(id)
    }

    /// The name of the op's node.
    pub(crate) fn node_name(&self) -> Option<String> {
        own_name(&self.event.site.loc).map(|name| name.to_str_lossy().into_owned())
    }

    /// The resource that the op's `container` and `shared_name` name, or else its own.
    pub(crate) fn named_resource(&mut self, ty: Option<Type>) -> ResourceId {
        let text = |key| self.ir.str_attr(self.op, key).filter(|text| !text.is_empty());
        if text(keys::SHARED_NAME) == Some(keys::ANONYMOUS) || self.kind().starts_with("Anonymous")
        {
            return self.state.local(self.kind(), ty);
        }
        let name = text(keys::SHARED_NAME).map(str::to_owned).or_else(|| self.node_name());
        let name = name.unwrap_or_else(|| self.kind().to_owned());
        match text(keys::CONTAINER) {
            Some(container) => self.state.shared(&format!("{container}/{name}"), ty),
            None => self.state.shared(&name, ty),
        }
    }

    /// Records that the op shows its operands to the outside.
    pub(crate) fn emit(&mut self, label: Key, channel: Option<Key>) {
        let contents = self.state.contents(&self.inputs);
        self.state.trace.effects.push(Effect {
            event: self.event.clone(),
            label,
            contents,
            channel,
        });
    }
}

pub(crate) fn to_size(number: i64) -> Result<usize> {
    usize::try_from(number)
        .map_err(|_| Error::new(format!("needs an index or a size, but gets {number}")))
}
