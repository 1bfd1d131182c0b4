//! The kernels of XLA's ops, where they are more general than TensorFlow's or differ from them.
//!
//! They trust their dimension numbers and windows to suit the shapes of their operands, which the
//! rules of the ops have checked.
//!
//! An op with a region takes that as a [`Lambda`], and calls it on whole tensors. So the cost of
//! interpreting a region is shared among many elements.

pub mod arithmetic;
pub mod bits;
mod complex;
mod conv;
mod dims;
mod factor;
mod fft;
mod indexing;
mod linalg;
mod matrix;
mod random;
mod reduce;
mod slices;
mod sort;
pub mod special;
mod spectral;

pub use conv::convolve;
pub use dims::{ConvAxes, Indexing, Lambda, Window};
pub use factor::{householder_product, lu, qr, solve_tridiagonal};
pub use fft::{fft, inverse_real_fft, real_fft};
pub use indexing::{gather, scatter};
pub use linalg::{Triangle, cholesky, solve_triangular};
pub use random::{philox_bits, threefry_bits};
pub use reduce::{SHORT_LINE, reduce, reduce_window, select_and_scatter};
pub use slices::{broadcast_in_dim, clamped_starts, iota, pad, strided, take, update_in_place};
pub use sort::{order_by_comparator, order_by_keys, top_k};
pub use spectral::{eigh, svd};
