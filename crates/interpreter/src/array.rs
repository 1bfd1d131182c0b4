//! A tensor, or a few numbers that stand for one that is too large to compute.

use crate::key::Key;
use atoll_dialect_tf::kernel::to_type;
use atoll_ir_core::Type;
use atoll_kernels::{Binary, DType, Error, Result, Tensor, index, layout};
use std::rc::Rc;

/// How many numbers stand for a large tensor.
pub(crate) const LANES: usize = 8;

/// The most elements that a tensor has in a sampled run, unless it is made of constants.
pub(crate) const LARGE: usize = 1 << 14;

/// What an op says that cannot do with a sample.
pub(crate) const NEEDS_ELEMENTS: &str = "needs every element of a tensor that is only sampled";

/// Elementwise ops work on the lanes of a sample as they would on the elements, so two ways to
/// spell one formula agree. Ops that only move elements keep the lanes.
#[derive(Clone, Debug)]
pub(crate) enum Array {
    Exact(Tensor),
    Sample { shape: Rc<[usize]>, lanes: Tensor },
}

impl From<Tensor> for Array {
    fn from(tensor: Tensor) -> Array {
        Array::Exact(tensor)
    }
}

impl Array {
    pub(crate) fn sample(shape: &[usize], lanes: Tensor) -> Array {
        Array::Sample { shape: shape.into(), lanes }
    }

    /// The elements, or the lanes.
    pub(crate) fn numbers(&self) -> &Tensor {
        match self {
            Array::Exact(tensor) | Array::Sample { lanes: tensor, .. } => tensor,
        }
    }

    pub(crate) fn dtype(&self) -> DType {
        self.numbers().dtype()
    }

    pub(crate) fn shape(&self) -> &[usize] {
        match self {
            Array::Exact(tensor) => tensor.shape(),
            Array::Sample { shape, .. } => shape,
        }
    }

    pub(crate) fn ty(&self) -> Type {
        let sizes = Vec::from_iter(self.shape().iter().map(|&size| size as i64));
        Type::tensor(&sizes, to_type(self.dtype()))
    }

    pub(crate) fn len(&self) -> usize {
        element_count(self.shape())
    }

    pub(crate) fn is_sample(&self) -> bool {
        matches!(self, Array::Sample { .. })
    }

    /// All the elements. Those of a small sample repeat its lanes.
    pub(crate) fn to_tensor(&self) -> Result<Tensor> {
        match self {
            Array::Exact(tensor) => Ok(tensor.clone()),
            Array::Sample { shape, lanes } if self.len() <= LARGE => {
                pick(lanes, (0..self.len()).map(|index| index % LANES))?.reshape(shape)
            }
            Array::Sample { .. } => Err(Error::new(NEEDS_ELEMENTS)),
        }
    }

    /// The numbers that stand for this beside a sample. Every float has a share in them.
    pub(crate) fn lanes(&self) -> Result<Tensor> {
        let tensor = match self {
            Array::Sample { lanes, .. } => return Ok(lanes.clone()),
            Array::Exact(tensor) if tensor.is_empty() => {
                return Tensor::zeros(tensor.dtype(), &[LANES]);
            }
            Array::Exact(tensor) => tensor.reshape(&[tensor.len()])?,
        };
        if tensor.is_splat() {
            return layout::broadcast_to(&layout::slice(&tensor, &[0], &[1])?, &[LANES]);
        }
        if !tensor.dtype().is_float() || tensor.len() <= LANES {
            return pick(&tensor, (0..LANES).map(|lane| lane * tensor.len() / LANES));
        }
        let (mut sums, mut weights) = ([0.0; LANES], [0.0; LANES]);
        for (index, value) in tensor.to_floats()?.into_iter().enumerate() {
            sums[index % LANES] += weight(index) * value;
            weights[index % LANES] += weight(index);
        }
        let means: [f64; LANES] = std::array::from_fn(|lane| sums[lane] / weights[lane]);
        Tensor::from_floats(tensor.dtype(), &[LANES], &means)
    }

    /// A sample of a few evenly spaced elements. Unlike [`Array::lanes`], it reads no others.
    pub(crate) fn thinned(&self) -> Result<Array> {
        let all = self.numbers().reshape(&[self.numbers().len()])?;
        let lanes = pick(&all, (0..LANES).map(|lane| lane * all.len() / LANES))?;
        Ok(Array::sample(self.shape(), lanes))
    }

    /// Runs `compute`, which works on each element and broadcasts.
    pub(crate) fn elementwise(
        inputs: &[&Array],
        compute: impl FnOnce(&[Tensor]) -> Result<Tensor>,
    ) -> Result<Array> {
        if !inputs.iter().any(|input| input.is_sample()) {
            let tensors = Vec::from_iter(inputs.iter().map(|input| input.numbers().clone()));
            return compute(&tensors).map(Array::Exact);
        }
        let lanes: Result<Vec<Tensor>> = inputs.iter().map(|input| input.lanes()).collect();
        Ok(Array::sample(&broadcast_shape(inputs), compute(&lanes?)?))
    }

    pub(crate) fn binary(&self, op: Binary, other: &Array) -> Result<Array> {
        Array::elementwise(&[self, other], |x| x[0].binary(op, &x[1]))
    }

    pub(crate) fn concat(parts: &[Array], axis: usize) -> Result<Array> {
        if let Some(tensors) = all_exact(parts) {
            return layout::concat(&tensors, axis).map(Array::Exact);
        }
        let mut shape = parts[0].shape().to_vec();
        let sizes: Option<usize> = parts.iter().map(|part| part.shape().get(axis)).sum();
        shape[axis] = sizes.ok_or_else(|| no_axis(axis))?;
        Ok(Array::sample(&shape, blend(parts)?))
    }

    /// Joins `parts` along a new first dimension.
    pub(crate) fn stack(parts: &[Array]) -> Result<Array> {
        if let Some(tensors) = all_exact(parts) {
            return layout::stack(&tensors, 0).map(Array::Exact);
        }
        Ok(Array::sample(&[&[parts.len()], parts[0].shape()].concat(), blend(parts)?))
    }

    pub(crate) fn split(&self, axis: usize, sizes: &[usize]) -> Result<Vec<Array>> {
        let Array::Sample { shape, lanes } = self else {
            return Ok(exact(layout::split(self.numbers(), axis, sizes)?));
        };
        let mut shape = shape.to_vec();
        let mut parts = Vec::with_capacity(sizes.len());
        for &size in sizes {
            *shape.get_mut(axis).ok_or_else(|| no_axis(axis))? = size;
            parts.push(Array::sample(&shape, lanes.clone()));
        }
        Ok(parts)
    }

    pub(crate) fn split_evenly(&self, axis: usize, count: usize) -> Result<Vec<Array>> {
        let size = *self.shape().get(axis).ok_or_else(|| no_axis(axis))?;
        if count == 0 || size % count != 0 {
            return Err(Error::new(format!("cannot divide a size of {size} into {count} parts")));
        }
        self.split(axis, &vec![size / count; count])
    }

    /// The inverse of [`Array::stack`].
    pub(crate) fn unstack(&self) -> Result<Vec<Array>> {
        let Array::Sample { shape, lanes } = self else {
            return Ok(exact(layout::unstack(self.numbers(), 0)?));
        };
        let (&count, rest) = shape.split_first().ok_or_else(|| no_axis(0))?;
        Ok(vec![Array::sample(rest, lanes.clone()); count])
    }

    pub(crate) fn gather(&self, indices: &Array, axis: usize, batch_dims: usize) -> Result<Array> {
        if !self.is_sample() && !indices.is_sample() {
            return index::gather(self.numbers(), indices.numbers(), axis, batch_dims)
                .map(Array::Exact);
        }
        let (outer, inner) = (self.shape().get(..axis), self.shape().get(axis + 1..));
        let (Some(outer), Some(picked), Some(inner)) =
            (outer, indices.shape().get(batch_dims..), inner)
        else {
            return Err(no_axis(axis));
        };
        Ok(Array::sample(&[outer, picked, inner].concat(), shuffle(self, indices)?))
    }

    /// Stands for this with `updates` at `indices`, where one of them is a sample.
    pub(crate) fn scatter_sample(
        &self,
        indices: &Array,
        updates: &Array,
        combine: Option<Binary>,
    ) -> Result<Array> {
        let updates = shuffle(updates, indices)?;
        let lanes = match combine {
            Some(op) => self.lanes()?.binary(op, &updates)?,
            None => blend(&[self.clone(), Array::Exact(updates)])?,
        };
        Ok(Array::sample(self.shape(), lanes))
    }
}

pub(crate) fn element_count(shape: &[usize]) -> usize {
    shape.iter().fold(1, |count, &size| count.saturating_mul(size))
}

pub(crate) fn broadcast_shape(inputs: &[&Array]) -> Vec<usize> {
    let mut shape = vec![1; inputs.iter().map(|input| input.shape().len()).max().unwrap_or(0)];
    for input in inputs {
        for (size, &own) in shape.iter_mut().rev().zip(input.shape().iter().rev()) {
            if own != 1 {
                *size = own;
            }
        }
    }
    shape
}

/// Between 1 and 2, and different for neighbours, so that a weighted mean depends on the order.
pub(crate) fn weight(index: usize) -> f64 {
    1.0 + (index.wrapping_mul(37) % 101) as f64 / 101.0
}

fn no_axis(axis: usize) -> Error {
    Error::new(format!("needs a tensor that has a dimension {axis}"))
}

fn exact(tensors: Vec<Tensor>) -> Vec<Array> {
    tensors.into_iter().map(Array::Exact).collect()
}

fn all_exact(parts: &[Array]) -> Option<Vec<Tensor>> {
    if parts.iter().any(Array::is_sample) {
        return None;
    }
    Some(parts.iter().map(|part| part.numbers().clone()).collect())
}

fn pick(vector: &Tensor, indices: impl Iterator<Item = usize>) -> Result<Tensor> {
    let indices = Tensor::vector(indices.map(|index| index as i64).collect());
    index::gather(vector, &indices, 0, 0)
}

/// Lanes that depend on all of `parts`, and are theirs if they agree.
fn blend(parts: &[Array]) -> Result<Tensor> {
    let lanes: Vec<Tensor> = parts.iter().map(Array::lanes).collect::<Result<_>>()?;
    if lanes.iter().all(|other| *other == lanes[0]) {
        return Ok(lanes[0].clone());
    }
    Array::Exact(layout::concat(&lanes, 0)?).lanes()
}

/// The lanes of `array`, in an order that depends on `indices`.
fn shuffle(array: &Array, indices: &Array) -> Result<Tensor> {
    let indices = indices.numbers().to_ints()?;
    let key = indices.into_iter().fold(Key::default(), |key, index| key.with(index as u64));
    let mut order: [usize; LANES] = std::array::from_fn(|lane| lane);
    order.sort_by_key(|&lane| key.with(lane as u64));
    pick(&array.lanes()?, order.into_iter())
}
