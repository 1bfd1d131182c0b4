//! Whatever its operands and attributes, a kernel gives results or an error.

use atoll_dialect_tf::kernel::{self, to_type};
use atoll_dialect_tf::op_def;
use atoll_dialect_tf::signature::{AttrKind, AttrSpec, Signature};
use atoll_ir_core::{Attr, Body, Dict, Loc, Type};
use atoll_kernels::{DType, Limits, Tensor};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};
use std::panic::{AssertUnwindSafe, catch_unwind};

const DTYPES: [DType; 14] = {
    use DType::*;
    [F32, F32, F32, F32, F32, I32, I64, F64, BF16, Bool, U64, I8, C64, String]
};
const EXTREMES: [i64; 5] = [i64::MIN, i64::MAX, 1 << 31, 1 << 40, -(1 << 31)];
const TEXTS: [&str; 12] = [
    "SAME",
    "SAME",
    "VALID",
    "EXPLICIT",
    "NCHW",
    "REFLECT",
    "BILINEAR",
    "ab,bc->ac",
    "...a->aa...",
    "a...a,...->",
    "%s",
    "",
];

/// `KERNEL_ROUNDS` asks for a longer search.
#[test]
fn no_kernel_panics() {
    let rounds = std::env::var("KERNEL_ROUNDS").map_or(150, |text| text.parse().unwrap());
    let limits = Limits { bytes: 1 << 16, steps: 1 << 16, is_portable: true };
    let (mut failures, mut successes) = (Vec::new(), 0);
    for signature in Signature::all() {
        let name = format!("tf.{}", signature.name());
        let Some(kernel) = kernel::find_by_name(&name) else { continue };
        let mut draw = Draw(ChaCha8Rng::seed_from_u64(0));
        for _ in 0..rounds {
            let (dtype, shape) = (draw.pick(&DTYPES), draw.shape());
            let count = signature.inputs().map(|arg| if arg.is_list() { 2 } else { 1 }).sum();
            let inputs = Vec::from_iter((0..count).map(|index| draw.operand(index, dtype, &shape)));
            let count = signature.outputs().map(|arg| if arg.is_list() { 2 } else { 1 }).sum();
            let results = vec![Type::unranked(to_type(dtype)); count];
            let attrs =
                Dict::from_entries(signature.attrs().filter_map(|spec| draw.attr(spec)).collect());

            let mut ir = Body::function("f", &[], &[], Loc::Unknown);
            let entry = ir.body(ir.root());
            let op = ir.at_end(entry).op(op_def(&name), &[], &results, attrs.clone());
            match catch_unwind(AssertUnwindSafe(|| limits.apply(|| kernel.run(&ir, op, &inputs)))) {
                Ok(outcome) => successes += usize::from(outcome.is_ok()),
                Err(_) => {
                    let inputs = Vec::from_iter(inputs.iter().map(|x| (x.dtype(), x.shape())));
                    failures.push(format!("{name} {attrs:?} {inputs:?}"));
                    break;
                }
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    assert!(successes > 50 * rounds, "only {successes} cases were valid");
}

struct Draw(ChaCha8Rng);

impl Draw {
    fn below(&mut self, limit: usize) -> usize {
        self.0.next_u32() as usize % limit
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }

    fn int(&mut self) -> i64 {
        if self.below(20) == 0 {
            self.pick(&EXTREMES)
        } else {
            self.pick(&[-1, 0, 0, 1, 1, 1, 2, 2, 3])
        }
    }

    fn shape(&mut self) -> Vec<usize> {
        let rank = self.pick(&[0, 1, 1, 2, 2, 3, 4, 4, 5]);
        (0..rank).map(|_| self.pick(&[0, 1, 1, 1, 2, 2, 2, 2, 2, 2, 3, 3, 3, 1 << 30])).collect()
    }

    /// Mostly a tensor like the others, or one of indices, sizes or margins that suits them.
    fn operand(&mut self, index: usize, dtype: DType, shape: &[usize]) -> Tensor {
        let (dtype, shape) = match self.below(if index == 0 { 4 } else { 12 }) {
            0..3 => (dtype, shape.to_vec()),
            3..6 => (DType::I64, vec![self.pick(&[shape.len(), shape.len(), 1, 2])]),
            6..8 => (DType::I64, vec![]),
            8 => (DType::I64, vec![shape.len(), 2]),
            9 => (dtype, shape[shape.len().saturating_sub(self.below(2))..].to_vec()),
            _ => (self.pick(&[dtype, DType::I64]), self.shape()),
        };
        let Ok(len) = atoll_kernels::shape::count(&shape) else { return Tensor::scalar(true) };
        let values = Vec::from_iter((0..if len > 300 { 1 } else { len }).map(|_| self.int()));
        let texts = || values.iter().map(|value| value.to_string().into()).collect();
        Tensor::from_ints(dtype, &shape, &values)
            .or_else(|_| Tensor::from_strings(&shape, texts()))
            .unwrap()
    }

    fn attr(&mut self, spec: AttrSpec) -> Option<(&'static str, Attr)> {
        let value = match spec.kind() {
            _ if spec.has_default() && self.below(3) > 0 => return None,
            AttrKind::Int if spec.is_list() => {
                let mut values =
                    Vec::from_iter((0..self.pick(&[0, 1, 2, 2, 2, 3])).map(|_| self.int()));
                if self.below(4) > 0 {
                    values = [&[1][..], &values, &[1]].concat();
                }
                Attr::array(values.into_iter().map(|value| Attr::int(value, Type::I64)))
            }
            AttrKind::Int => Attr::int(self.int(), Type::I64),
            AttrKind::Float => Attr::float(self.int() as f64, Type::F32),
            AttrKind::Bool => (self.below(2) == 0).into(),
            AttrKind::String => Attr::string(self.pick(&TEXTS)),
            _ => return None,
        };
        Some((spec.name(), value))
    }
}
