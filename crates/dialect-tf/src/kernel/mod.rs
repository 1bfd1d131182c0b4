//! Computing stateless `tf` ops. Folding and the interpreter both come here.
//!
//! ```
//! use atoll_dialect_tf::{Tf, kernel};
//! use atoll_ir_core::{Body, Loc, Type, dict};
//! use atoll_kernels::Tensor;
//!
//! let ty = Type::tensor(&[2], Type::I32);
//! let mut ir = Body::function("f", &[ty], &[], Loc::Unknown);
//! let (entry, x) = (ir.body(ir.root()), ir.func_args()[0]);
//! let square = ir.at_end(entry).op(Tf::Square, &[x], &[ty], dict! {});
//!
//! let results = kernel::find(Tf::Square).unwrap().run(&ir, square, &[Tensor::vector(vec![3, -4])]);
//! assert_eq!(results, Ok(vec![Tensor::vector(vec![9, 16])]));
//! ```
//!
//! Each file below reads the attributes and operands of one family of ops, and leaves the
//! arithmetic to [`atoll_kernels`].

mod array;
mod call;
mod convert;
mod image;
mod index;
mod math;
mod matrix;
mod nn;
mod random;
mod strings;
mod window;
mod xla;

pub use convert::{to_dense, to_dtype, to_tensor, to_type};

use crate::Tf;
use atoll_ir_core::{Body, Op};
use atoll_kernels::{Result, Tensor, ensure};
use call::{Call, Recipe};
use std::sync::OnceLock;

/// How to compute one kind of op.
#[derive(Clone, Copy)]
pub struct Kernel(Recipe);

/// The kernel for a kind of op.
pub fn find(kind: Tf) -> Option<Kernel> {
    static FOUND: [OnceLock<Option<Kernel>>; crate::table::COUNT] = [const { OnceLock::new() }; _];
    *FOUND[kind as usize].get_or_init(|| find_by_name(kind.name()))
}

/// The kernel for ops with this full name, such as `tf.MatMul`. [`Tf`] need not list them.
pub fn find_by_name(name: &str) -> Option<Kernel> {
    const FAMILIES: [fn(&str) -> Option<Recipe>; 10] = [
        array::find,
        math::find,
        index::find,
        matrix::find,
        nn::find,
        window::find,
        image::find,
        random::find,
        strings::find,
        xla::find,
    ];
    let name = name.strip_prefix("tf.")?;
    FAMILIES.iter().find_map(|find| find(name)).map(Kernel)
}

impl Kernel {
    /// The results of `op` for these operands. The op gives its attributes, and the number and
    /// element types of its results. The shapes that it declares are not read.
    pub fn run(self, ir: &Body, op: Op, inputs: &[Tensor]) -> Result<Vec<Tensor>> {
        let call = Call { ir, op, inputs };
        let mut results = match self.0 {
            Recipe::Unary(function) => vec![call.only()?.unary(function)?],
            Recipe::Binary(function) => vec![call.with_two(|x, y| x.binary(function, y))?],
            Recipe::Compare(test) => vec![call.with_two(|x, y| x.compare(test, y))?],
            Recipe::OfOne(function) => vec![function(call.only()?)?],
            Recipe::OfTwo(function) => vec![call.with_two(function)?],
            Recipe::One(function) => vec![function(&call)?],
            Recipe::Many(function) => function(&call)?,
        };
        let (count, declared) = (results.len(), ir.results(op));
        ensure!(count == declared.len(), "there are {count} results, not {}", declared.len());
        // Kernels give positions as `int64`, and the parts of complex numbers as complex numbers.
        for (result, &value) in results.iter_mut().zip(declared) {
            if let Some(dtype) = to_dtype(ir.ty(value))
                && dtype != result.dtype()
            {
                *result = result.cast(dtype)?;
            }
        }
        Ok(results)
    }
}
