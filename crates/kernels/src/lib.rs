//! Tensors, and arithmetic on them.
//!
//! ```
//! use atoll_kernels::reduce::{Reduction, reduce};
//! use atoll_kernels::{Tensor, Unary};
//!
//! let x = Tensor::from_vec(&[2, 2], vec![1.0_f32, -2.0, 3.0, -4.0])?;
//! let y = x.unary(Unary::Relu)?.mul(&Tensor::scalar(10.0_f32))?;
//! let sums = reduce(Reduction::Sum, &y, &[1], false)?;
//! assert_eq!(*sums.values::<f32>()?, [10.0, 30.0]);
//! # Ok::<(), atoll_kernels::Error>(())
//! ```
//!
//! A [`Tensor`] is immutable and shares its bytes. One that stores a single element, a splat, stays
//! so wherever the result's elements cannot differ.
//!
//! Kernels that only move elements know their width and not their type. The others work a block at
//! a time: they widen it to a type that the processor computes in, run a plain loop, and narrow the
//! result. So sums of `float16` and `bfloat16` are made in `float32`.
//!
//! Bad operands give an [`Error`], and so does work beyond the [`Limits`]. No result depends on the
//! number of threads.

pub mod batch_norm;
mod binary;
mod builder;
mod cast;
pub mod color;
mod compute;
pub mod conv;
pub mod diagonal;
mod dtype;
pub mod einsum;
pub mod elementwise;
mod error;
mod float8;
mod gemm;
pub mod generate;
pub mod gradient;
pub mod index;
mod lane;
pub mod layout;
mod limits;
pub mod linalg;
pub mod matmul;
pub mod nn;
pub mod pad;
pub mod pool;
pub mod random;
pub mod reduce;
pub mod resize;
pub mod search;
pub mod shape;
mod special;
pub mod strings;
pub mod subscript;
mod tensor;
pub mod text;
mod unary;
mod view;
pub mod warp;
pub mod window;
pub mod xla;

pub use binary::{Binary, Comparison};
pub use dtype::{DType, Element};
pub use error::{Error, Result};
pub use limits::Limits;
pub use num_complex::Complex;
pub use shape::Shape;
pub use tensor::Tensor;
pub use unary::Unary;
