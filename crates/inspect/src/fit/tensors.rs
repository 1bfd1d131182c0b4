//! The size of each value of a cluster: how it grows with the batch, and what a core holds of it.

use super::tiles;
use crate::program::{Program, is_array, is_reserved_space};
use atoll_dialect_tf::{Tf, keys, types};
use atoll_dialect_tpu::{Sharding, ShardingKind};
use atoll_ir_core::prelude::*;

/// What the ops around a cluster say of it.
pub(crate) struct Interface {
    pub is_variable: Vec<bool>,
    pub shardings: Vec<Option<Sharding>>,
    /// For each result, whether it only takes the place of a variable's old value.
    pub is_update: Vec<bool>,
    pub cores: usize,
}

/// A tensor, or a list of them as the one tensor that XLA makes of it.
#[derive(Clone)]
pub(super) struct Tensor {
    pub ty: Type,
    batch_axis: Option<usize>,
    place: Place,
}

#[derive(Clone, Default, PartialEq)]
enum Place {
    #[default]
    Everywhere,
    Core(i64),
    /// How many parts each dimension is cut into.
    Split(Vec<i64>),
}

/// Which size is asked for.
#[derive(Clone, Copy)]
pub(super) struct Sizing {
    pub core: usize,
    pub is_padded: bool,
    /// The batch that was traced, and the one to take its place.
    pub batch: Option<(u64, u64)>,
}

pub(super) struct Tensors {
    all: HashMap<(Func, Value), Tensor>,
    /// The first size of the largest input that is no variable.
    pub batch: Option<i64>,
    variable_shapes: HashSet<&'static [i64]>,
    has_cores: bool,
}

impl Tensors {
    pub(super) fn new(program: &Program<'_>, interface: &Interface) -> Tensors {
        let ir = program.body(program.entry);
        let args = || ir.func_args().iter().zip(&interface.is_variable);
        let types = |wanted| args().filter(move |it| *it.1 == wanted).map(|(&arg, _)| ir.ty(arg));
        let largest = types(false)
            .filter(|&ty| is_array(ty))
            .max_by_key(|ty| (ty.rank() > Some(0), ty.element_count()));
        let mut tensors = Tensors {
            all: HashMap::default(),
            batch: largest
                .and_then(|ty| ty.static_shape()?.first().copied())
                .filter(|&size| size > 0),
            variable_shapes: types(true).filter_map(Type::static_shape).collect(),
            has_cores: interface.cores > 1,
        };
        for ((&arg, &is_variable), sharding) in args().zip(&interface.shardings) {
            let Some(ty) = stored_type(ir.ty(arg), None) else { continue };
            let is_batch =
                !is_variable && ty.shape().and_then(<[_]>::first) == tensors.batch.as_ref();
            let batch_axis = (is_batch && tensors.batch.is_some()).then_some(0);
            let place = tensors.place(sharding.as_ref()).unwrap_or_default();
            tensors.all.insert((program.entry, arg), Tensor { ty, batch_axis, place });
        }
        for &func in &program.funcs {
            for op in program.body(func).nested(program.body(func).root()) {
                tensors.add_results(program, func, op);
            }
        }
        tensors
    }

    pub(super) fn get(&self, func: Func, value: Value) -> Option<&Tensor> {
        self.all.get(&(func, value))
    }

    /// Whether any tensor lives on one core alone, so that the cores differ.
    pub(super) fn has_single_cores(&self) -> bool {
        self.all.values().any(|tensor| matches!(tensor.place, Place::Core(_)))
    }

    fn add_results(&mut self, program: &Program<'_>, func: Func, op: Op) {
        let ir = program.body(func);
        let control = program.control(func, op);
        if let Some(control) = &control {
            let entered = control
                .blocks
                .iter()
                .map(|&(inner, block)| (inner, program.body(inner).args(block)));
            for (inner, values) in entered.chain(control.is_loop().then(|| (func, ir.results(op))))
            {
                for (&value, &start) in values.iter().zip(control.args) {
                    if let Some(tensor) = self.get(func, start).cloned() {
                        self.all.insert((inner, value), tensor);
                    }
                }
            }
        }
        if control.is_some_and(|control| control.is_loop()) {
            return;
        }
        let capacity = match Tf::of(ir, op) {
            Some(Tf::EmptyTensorList | Tf::TensorListReserve) => {
                program.integer(func, ir.operand(op, 1))
            }
            // A list, or the tensor that it is made of.
            _ => ir
                .operands(op)
                .first()
                .and_then(|&it| self.get(func, it)?.ty.shape()?.first().copied()),
        };
        for &value in ir.results(op) {
            let (Some(ty), false) =
                (stored_type(ir.ty(value), capacity), is_reserved_space(ir, value))
            else {
                continue;
            };
            let operands =
                Vec::from_iter(ir.operands(op).iter().filter_map(|&it| self.get(func, it)));
            let batch_axis = self.batch_axis(ir, op, value, ty, &operands);
            let place = self.place_of(ir, op, value, ty, &operands);
            self.all.insert((func, value), Tensor { ty, batch_axis, place });
        }
    }

    /// Shapes are baked into a traced program, so this is a guess: the axis of the batch's size or a
    /// multiple of it, in what is computed from the batch and does not have the shape of a variable.
    fn batch_axis(
        &self,
        ir: &Body,
        op: Op,
        value: Value,
        ty: Type,
        operands: &[&Tensor],
    ) -> Option<usize> {
        let (batch, shape) = (self.batch?, ty.static_shape()?);
        let growing = || operands.iter().filter(|it| it.batch_axis.is_some());
        if let Some(same) = growing().find(|it| it.ty.shape() == Some(shape)) {
            return same.batch_axis;
        }
        let first = usize::from(types::is_variant(ir.ty(value)));
        let own = shape.get(first..)?;
        let sums_over_batch = ir.is(op, Tf::MatMul) && growing().count() == 2;
        if sums_over_batch || self.variable_shapes.contains(own) {
            return None;
        }
        if growing().count() == 0 {
            return (own.len() > 1 && own[0] == batch).then_some(first);
        }
        let exact = own.iter().position(|&size| size == batch);
        Some(first + exact.or_else(|| own.iter().position(|&size| size % batch == 0))?)
    }

    /// As it is annotated, or else like an operand. XLA's own propagation may split more.
    fn place_of(&self, ir: &Body, op: Op, value: Value, ty: Type, operands: &[&Tensor]) -> Place {
        if !self.has_cores {
            return Place::Everywhere;
        }
        let annotations = ir.users(value).filter(|&user| ir.is(user, Tf::XlaSharding));
        let encoded = std::iter::once(op)
            .chain(annotations)
            .find_map(|it| ir.bytes_attr(it, keys::XLA_SHARDING));
        let inherited = operands.iter().find(|it| match it.place {
            Place::Everywhere => false,
            Place::Core(_) => true,
            Place::Split(_) => it.ty.shape() == ty.shape(),
        });
        let own = self.place(encoded.and_then(|bytes| Sharding::parse(bytes)).as_ref());
        own.or_else(|| Some(inherited?.place.clone())).unwrap_or_default()
    }

    fn place(&self, sharding: Option<&Sharding>) -> Option<Place> {
        if !self.has_cores {
            return None;
        }
        Some(match (sharding?.kind(), sharding?.only_core()) {
            (ShardingKind::Maximal, Some(core)) => Place::Core(core),
            (ShardingKind::Tiled, _) => Place::Split(sharding?.splits().to_vec()),
            _ => Place::Everywhere,
        })
    }
}

/// The type of the buffer for a value of type `ty`. A list has room for `capacity` elements.
fn stored_type(ty: Type, capacity: Option<i64>) -> Option<Type> {
    if !types::is_variant(ty) {
        return is_array(ty).then_some(ty);
    }
    let &element = types::subtypes(ty).first().filter(|&&element| is_array(element))?;
    Some(match element.shape() {
        Some(shape) => element
            .with_shape(&[&[capacity.filter(|&it| it >= 0).unwrap_or(DYNAMIC)], shape].concat()),
        None => element,
    })
}

impl Tensor {
    /// What the core holds of it. That is nothing if its shape is not known.
    pub(super) fn bytes(&self, sizing: Sizing) -> u64 {
        let (Some(shape), true) = (self.ty.static_shape(), self.is_on(sizing.core)) else {
            return 0;
        };
        let mut sizes = Vec::from_iter(shape.iter().map(|&size| size as u64));
        if let (Some(axis), Some((old, new))) = (self.batch_axis, sizing.batch) {
            sizes[axis] = (sizes[axis] / old).saturating_mul(new);
        }
        if let Place::Split(splits) = &self.place {
            for (size, &parts) in sizes.iter_mut().zip(splits) {
                *size = size.div_ceil(parts.max(1) as u64);
            }
        }
        let width = Dense::element_width(self.ty.element()).unwrap_or(1).max(1) as u64;
        let plain = || sizes.iter().copied().fold(1, u64::saturating_mul);
        width.saturating_mul(if sizing.is_padded { tiles::padded(&sizes, width) } else { plain() })
    }

    pub(super) fn is_on(&self, core: usize) -> bool {
        !matches!(self.place, Place::Core(own) if own != core as i64)
    }

    /// Among how many cores it is divided.
    pub(super) fn parts(&self) -> f64 {
        let Place::Split(splits) = &self.place else { return 1.0 };
        splits.iter().map(|&parts| parts.max(1) as f64).product()
    }
}
