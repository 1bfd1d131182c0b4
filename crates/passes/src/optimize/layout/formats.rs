//! The two orders of an image's dimensions, and permuting what has an entry for each dimension.

use crate::prelude::*;
use atoll_dialect_tf::ops::{Conv2D, MaxPool, Transpose};
use atoll_ir_core::Key;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Format {
    Nhwc,
    Nchw,
}

impl Format {
    pub(super) fn parse(name: &str) -> Option<Format> {
        [Format::Nhwc, Format::Nchw].into_iter().find(|format| format.name() == name)
    }

    /// The format that `op` works in.
    pub(super) fn of(ir: &Body, op: Op) -> Option<Format> {
        ir.str_attr(op, Conv2D::DATA_FORMAT).map_or(Some(Format::Nhwc), Format::parse)
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Format::Nhwc => "NHWC",
            Format::Nchw => "NCHW",
        }
    }

    pub(super) fn other(self) -> Format {
        match self {
            Format::Nhwc => Format::Nchw,
            Format::Nchw => Format::Nhwc,
        }
    }

    /// The transpose that leads from the other format to this one.
    pub(super) fn permutation(self) -> [i64; 4] {
        match self {
            Format::Nhwc => [0, 2, 3, 1],
            Format::Nchw => [0, 3, 1, 2],
        }
    }

    /// Changes the attributes of `op` from the other format to this one.
    pub(super) fn impose(self, ir: &mut Body, op: Op) {
        const LISTS: [(Key, usize); 4] = [
            (MaxPool::KSIZE, 1),
            (Conv2D::STRIDES, 1),
            (Conv2D::DILATIONS, 1),
            (Conv2D::EXPLICIT_PADDINGS, 2),
        ];
        ir.set_attr(op, Conv2D::DATA_FORMAT, self.name());
        for (key, width) in LISTS {
            if let Some(list) = ir.array_attr(op, key).filter(|list| list.len() == 4 * width) {
                ir.set_attr(op, key, Attr::array(permuted(list, &self.permutation())));
            }
        }
    }
}

/// `items`, which are equally many for each dimension, in the order after a transpose.
pub(super) fn permuted<T: Clone>(items: &[T], permutation: &[i64]) -> Vec<T> {
    let width = items.len() / permutation.len().max(1);
    permutation.iter().flat_map(|&from| &items[from as usize * width..][..width]).cloned().collect()
}

pub(super) fn inverse(permutation: &[i64]) -> Vec<i64> {
    let mut inverse = vec![0; permutation.len()];
    for (to, &from) in (0..).zip(permutation) {
        inverse[from as usize] = to;
    }
    inverse
}

/// Whether `value` may have this rank.
pub(super) fn may_have_rank(ir: &Body, value: Value, rank: usize) -> bool {
    ir.ty(value).rank().is_none_or(|own| own == rank)
}

/// `ty` after a transpose. If its rank is known, it must be that of the permutation.
pub(super) fn permuted_type(ty: Type, permutation: &[i64]) -> Type {
    ty.shape().map_or(ty, |shape| ty.with_shape(&permuted(shape, permutation)))
}

/// Adds a transpose of `value`. The operand `constant` holds `permutation`.
pub(super) fn transpose(
    b: &mut Builder<'_>,
    value: Value,
    constant: Value,
    permutation: &[i64],
) -> Transpose {
    let ty = permuted_type(b.ty(value), permutation);
    Transpose::build(b, value, constant, ty)
}
