//! What flows along an edge.

use crate::array::Array;
use crate::key::Key;
use atoll_kernels::{DType, Error, Result, Tensor};
use std::rc::Rc;

#[derive(Clone, Debug, Default)]
pub(crate) enum Value {
    /// What comes from a branch that was not taken.
    #[default]
    Dead,
    /// What a control edge carries.
    Done,
    Array(Array),
    Handle(ResourceId),
    /// A handle that all replicas of a cluster are given.
    Broadcast(ResourceId),
    /// A reference variable, which is read by whoever needs its elements.
    Ref(ResourceId),
    /// A variable that is spread over the cores of a replica.
    Partitioned(Rc<Partitioned>),
    List(Rc<List>),
    Optional(Option<Rc<[Value]>>),
    Tuple(Rc<[Value]>),
    Program(ProgramKey),
    /// It holds a mutex until its last copy is gone.
    Lock(#[expect(dead_code, reason = "only its count matters")] Rc<()>),
    /// What only ops without a kernel look into, such as a dataset.
    Opaque(Key),
}

/// The index of a resource in its run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ResourceId(pub(crate) usize);

#[derive(Debug)]
pub(crate) struct Partitioned {
    pub(crate) parts: Vec<ResourceId>,
    /// The number of tiles along each dimension. If it is empty, each part is a whole copy.
    pub(crate) tiles: Vec<usize>,
}

/// A tensor list. An item that was never set counts as zeros.
#[derive(Clone, Debug)]
pub(crate) struct List {
    pub(crate) items: Vec<Option<Value>>,
    /// `None` for a list of lists.
    pub(crate) dtype: Option<DType>,
    /// The shape of an item as far as it is declared, with -1 for an unknown size.
    pub(crate) item_shape: Option<Vec<i64>>,
}

/// What one core needs to run a compiled program.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ProgramKey {
    /// Its index among the programs of the module.
    pub(crate) program: usize,
    pub(crate) core: usize,
}

impl From<Tensor> for Value {
    fn from(tensor: Tensor) -> Value {
        Value::Array(Array::Exact(tensor))
    }
}

impl From<Array> for Value {
    fn from(array: Array) -> Value {
        Value::Array(array)
    }
}

impl From<List> for Value {
    fn from(list: List) -> Value {
        Value::List(Rc::new(list))
    }
}

impl Value {
    pub(crate) fn is_dead(&self) -> bool {
        matches!(self, Value::Dead)
    }

    /// Marks a handle as one that all replicas of a cluster are given.
    pub(crate) fn broadcast(&mut self) {
        if let Value::Handle(id) = *self {
            *self = Value::Broadcast(id);
        }
    }

    pub(crate) fn array(&self) -> Result<&Array> {
        match self {
            Value::Array(array) => Ok(array),
            _ => Err(self.is_not("a tensor")),
        }
    }

    pub(crate) fn tensor(&self) -> Result<Tensor> {
        self.array()?.to_tensor()
    }

    pub(crate) fn handle(&self) -> Result<ResourceId> {
        match *self {
            Value::Handle(id) | Value::Broadcast(id) | Value::Ref(id) => Ok(id),
            _ => Err(self.is_not("a resource")),
        }
    }

    /// The error of an op that needs `wanted` and gets this.
    pub(crate) fn is_not(&self, wanted: &str) -> Error {
        Error::new(format!("needs {wanted}, but gets {}", self.kind()))
    }

    pub(crate) fn kind(&self) -> &'static str {
        match self {
            Value::Dead => "a dead tensor",
            Value::Done => "a control edge",
            Value::Array(_) => "a tensor",
            Value::Handle(_) | Value::Broadcast(_) | Value::Ref(_) => "a resource",
            Value::Partitioned(_) => "a partitioned variable",
            Value::List(_) => "a tensor list",
            Value::Optional(_) => "an optional",
            Value::Tuple(_) => "a tuple",
            Value::Program(_) => "the key of a program",
            Value::Lock(_) => "a lock",
            Value::Opaque(_) => "a variant",
        }
    }
}

/// The parts of some values that can be compared: their tensors, and a hash of all else.
#[derive(Clone, Debug, Default)]
pub(crate) struct Contents {
    pub(crate) structure: Key,
    pub(crate) arrays: Vec<Array>,
}

impl Contents {
    /// `name` gives what a resource is known by in every run.
    pub(crate) fn of(values: &[Value], name: impl Fn(ResourceId) -> Key) -> Contents {
        let (mut structure, mut arrays) = (Key::default(), Vec::new());
        let mut pending = Vec::from_iter(values.iter().rev());
        while let Some(value) = pending.pop() {
            match value {
                Value::Array(array) => arrays.push(array.clone()),
                Value::Handle(id) | Value::Broadcast(id) | Value::Ref(id) => {
                    structure = structure.and(name(*id))
                }
                Value::Partitioned(variable) => {
                    structure = variable.parts.iter().fold(structure, |key, &id| key.and(name(id)));
                }
                Value::List(list) => {
                    structure = structure.with(list.items.len() as u64);
                    pending.extend(list.items.iter().rev().flatten());
                }
                Value::Optional(Some(items)) | Value::Tuple(items) => {
                    pending.extend(items.iter().rev())
                }
                Value::Opaque(key) => structure = structure.and(*key),
                Value::Dead
                | Value::Done
                | Value::Optional(None)
                | Value::Program(_)
                | Value::Lock(_) => {
                    structure = structure.with_bytes(value.kind());
                }
            }
        }
        Contents { structure, arrays }
    }
}
