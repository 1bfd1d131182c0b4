//! The tensor: a type, a shape, and shared elements.

use crate::shape::{self, Shape};
use crate::{DType, Element, Result, bail, ensure, limits};
use bytes::Bytes;
use std::borrow::Cow;
use std::sync::Arc;

/// An immutable array in row-major order. A clone shares the elements.
///
/// Each constructor takes either every element or a single one, which then fills the tensor.
#[derive(Clone, Debug)]
pub struct Tensor {
    dtype: DType,
    shape: Shape,
    len: usize,
    /// Holds `len` elements, or one if `len` is not zero.
    storage: Storage,
}

#[derive(Clone, Debug)]
enum Storage {
    Numbers(Bytes),
    Strings(Arc<[Bytes]>),
}

impl Tensor {
    /// A tensor of numbers, from their little-endian bytes. They are shared, and need no alignment.
    pub fn from_bytes(dtype: DType, shape: &[usize], mut bytes: Bytes) -> Result<Tensor> {
        ensure!(dtype != DType::String, "expected numbers, but found strings");
        let (len, width, size) = (shape::count(shape)?, dtype.width(), bytes.len());
        let fits = size == width || Some(size) == len.checked_mul(width);
        ensure!(fits, "{size} bytes do not fill a tensor of {dtype} with shape {shape:?}");
        if len == 0 {
            bytes.clear();
        }
        Ok(Tensor { dtype, shape: Shape::from_slice(shape), len, storage: Storage::Numbers(bytes) })
    }

    /// A tensor of numbers or booleans, which takes over the memory of `values`.
    pub fn from_vec<T: Element>(shape: &[usize], values: Vec<T>) -> Result<Tensor> {
        Tensor::from_bytes(T::DTYPE, shape, Bytes::from_owner(Elements(values)))
    }

    /// A tensor of strings.
    pub fn from_strings(shape: &[usize], mut strings: Vec<Bytes>) -> Result<Tensor> {
        let (len, count) = (shape::count(shape)?, strings.len());
        ensure!(count == 1 || count == len, "{count} strings do not fill the shape {shape:?}");
        strings.truncate(len);
        let storage = Storage::Strings(strings.into());
        Ok(Tensor { dtype: DType::String, shape: Shape::from_slice(shape), len, storage })
    }

    /// A tensor of rank 0.
    pub fn scalar<T: Element>(value: T) -> Tensor {
        let storage = Storage::Numbers(Bytes::copy_from_slice(bytemuck::bytes_of(&value)));
        Tensor { dtype: T::DTYPE, shape: Shape::new(), len: 1, storage }
    }

    /// A tensor of rank 1.
    pub fn vector<T: Element>(values: Vec<T>) -> Tensor {
        let len = values.len();
        let storage = Storage::Numbers(Bytes::from_owner(Elements(values)));
        Tensor { dtype: T::DTYPE, shape: Shape::from_slice(&[len]), len, storage }
    }

    /// A tensor of rank 0 that holds a string.
    pub fn string(text: impl Into<Bytes>) -> Tensor {
        let storage = Storage::Strings(Arc::new([text.into()]));
        Tensor { dtype: DType::String, shape: Shape::new(), len: 1, storage }
    }

    /// A splat of zero, false or the empty string.
    pub fn zeros(dtype: DType, shape: &[usize]) -> Result<Tensor> {
        static ZERO: [u8; 16] = [0; 16];
        match dtype {
            DType::String => Tensor::from_strings(shape, vec![Bytes::new()]),
            _ => Tensor::from_bytes(dtype, shape, Bytes::from_static(&ZERO[..dtype.width()])),
        }
    }

    /// The type of the elements.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The size of each dimension.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The shape, if it has `N` dimensions.
    pub fn dims<const N: usize>(&self) -> Result<[usize; N]> {
        self.expect_rank(N)?;
        Ok(std::array::from_fn(|axis| self.shape[axis]))
    }

    /// An error, unless there are this many dimensions.
    pub fn expect_rank(&self, rank: usize) -> Result<()> {
        let shape = self.shape();
        ensure!(shape.len() == rank, "expected a tensor of rank {rank}, but found shape {shape:?}");
        Ok(())
    }

    /// The number of dimensions.
    pub fn rank(&self) -> usize {
        self.shape.len()
    }

    /// The number of elements, which for a splat may be far more than memory holds.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there is no element.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Whether one stored element stands for all.
    pub fn is_splat(&self) -> bool {
        match &self.storage {
            Storage::Numbers(bytes) => bytes.len() == self.dtype.width(),
            Storage::Strings(strings) => strings.len() == 1,
        }
    }

    /// The stored bytes of a tensor of numbers: those of one element if it is a splat.
    pub fn stored_bytes(&self) -> &Bytes {
        static NONE: Bytes = Bytes::new();
        if let Storage::Numbers(bytes) = &self.storage { bytes } else { &NONE }
    }

    /// The stored strings of a tensor of strings: one if it is a splat.
    pub fn stored_strings(&self) -> &[Bytes] {
        if let Storage::Strings(strings) = &self.storage { strings } else { &[] }
    }

    /// The little-endian bytes of all the numbers.
    pub fn to_bytes(&self) -> Result<Bytes> {
        ensure!(self.dtype != DType::String, "expected numbers, but found strings");
        if !self.is_spelled_out() {
            limits::check_size(self.len, self.dtype.width())?;
            return Ok(self.stored_bytes().repeat(self.len).into());
        }
        Ok(self.stored_bytes().clone())
    }

    /// All the elements, if they have this type.
    pub fn values<T: Element>(&self) -> Result<Cow<'_, [T]>> {
        self.dtype.expect(T::DTYPE)?;
        self.spell_out(T::from_bytes(self.stored_bytes()))
    }

    /// All the elements, if they are strings.
    pub fn strings(&self) -> Result<Cow<'_, [Bytes]>> {
        self.dtype.expect(DType::String)?;
        self.spell_out(Cow::Borrowed(self.stored_strings()))
    }

    /// The same elements in another shape.
    pub fn reshape(&self, shape: &[usize]) -> Result<Tensor> {
        if shape::count(shape)? != self.len {
            bail!("a tensor of shape {:?} cannot take the shape {shape:?}", self.shape());
        }
        Ok(Tensor { shape: Shape::from_slice(shape), storage: self.storage.clone(), ..*self })
    }

    /// A tensor of any shape, filled with the value of this splat.
    pub fn splat(&self, shape: &[usize]) -> Result<Tensor> {
        ensure!(self.is_splat(), "expected one value, but found shape {:?}", self.shape());
        match &self.storage {
            Storage::Numbers(bytes) => Tensor::from_bytes(self.dtype, shape, bytes.clone()),
            Storage::Strings(strings) => Tensor::from_strings(shape, strings.to_vec()),
        }
    }

    /// The bytes of one element, be it a number or a string.
    pub(crate) fn element(&self, index: usize) -> &[u8] {
        let (index, width) = (if self.is_splat() { 0 } else { index }, self.dtype.width());
        match &self.storage {
            Storage::Numbers(bytes) => &bytes[index * width..][..width],
            Storage::Strings(strings) => &strings[index],
        }
    }

    /// Whether every element is stored.
    pub(crate) fn is_spelled_out(&self) -> bool {
        self.len <= 1 || !self.is_splat()
    }

    fn spell_out<'a, T: Clone>(&self, stored: Cow<'a, [T]>) -> Result<Cow<'a, [T]>> {
        if self.is_spelled_out() {
            return Ok(stored);
        }
        limits::check_size(self.len, size_of::<T>())?;
        Ok(vec![stored[0].clone(); self.len].into())
    }
}

/// Tensors are equal if their types, shapes and bits are.
impl PartialEq for Tensor {
    fn eq(&self, other: &Tensor) -> bool {
        if self.dtype != other.dtype || self.shape != other.shape {
            return false;
        }
        if self.is_splat() != other.is_splat() {
            return (0..self.len).all(|index| self.element(index) == other.element(index));
        }
        self.stored_bytes() == other.stored_bytes()
            && self.stored_strings() == other.stored_strings()
    }
}

impl Eq for Tensor {}

struct Elements<T>(Vec<T>);

impl<T: Element> AsRef<[u8]> for Elements<T> {
    fn as_ref(&self) -> &[u8] {
        bytemuck::cast_slice(&self.0)
    }
}
