//! What a shape rule is given, and the checks that many rules share.

use crate::hlo::Hlo;
use crate::types::{all_agree, elements_agree, is_promotable, shapes_agree};
use atoll_ir_core::{DYNAMIC, Type, Types};
use smallvec::{SmallVec, smallvec};

/// A value, or what is wrong with the op, worded to follow its name.
pub(crate) type Checked<T = Types> = Result<T, String>;

pub(super) type Sizes = SmallVec<[i64; 6]>;

/// Returns a fault with a formatted message, unless a condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {{
        let holds: bool = $condition;
        if !holds {
            return Err(format!($($message)+));
        }
    }};
}
pub(super) use require;

/// An op, with what is known of its operands. That can be more than their declared types say.
#[derive(Clone, Copy)]
pub(crate) struct Site<'a> {
    pub(crate) op: Hlo<'a>,
    pub(crate) operands: &'a [Type],
    /// The integers that an operand holds, by its index.
    pub(crate) known: &'a dyn Fn(usize) -> Option<Vec<i64>>,
}

impl Site<'_> {
    pub(super) fn shape(self, index: usize) -> &'static [i64] {
        self.operands[index].shape().unwrap_or_default()
    }

    pub(super) fn rank(self, index: usize) -> usize {
        self.shape(index).len()
    }

    pub(super) fn element(self, index: usize) -> Type {
        self.operands[index].element()
    }

    /// The declared shape of the first result.
    pub(super) fn declared(self) -> &'static [i64] {
        self.op.result_type(0).shape().unwrap_or_default()
    }

    /// One result with this shape, and the elements of the first operand.
    pub(super) fn moved(self, shape: &[i64]) -> Checked {
        Ok(smallvec![Type::tensor(shape, self.element(0))])
    }

    /// One result with this shape, and the elements that it declares.
    pub(super) fn made(self, shape: &[i64]) -> Checked {
        Ok(smallvec![Type::tensor(shape, self.op.result_type(0).element())])
    }

    /// The most that is known of the one shape that all these operands have.
    pub(super) fn common_shape(self, indices: impl IntoIterator<Item = usize>) -> Checked<Sizes> {
        let mut indices = indices.into_iter();
        let mut shape = Sizes::from_slice(indices.next().map_or(&[], |first| self.shape(first)));
        for index in indices {
            let (own, wanted) = (self.operands[index], show(&shape));
            require!(
                merge(&mut shape, self.shape(index)),
                "has operand {index} of type `{own}`, but needs the shape {wanted}"
            );
        }
        Ok(shape)
    }

    pub(super) fn same_elements(self, first: usize, second: usize) -> Checked<()> {
        let (a, b) = (self.element(first), self.element(second));
        require!(
            elements_agree(a, b),
            "has `{a}` in operand {first}, but `{b}` in operand {second}"
        );
        Ok(())
    }

    /// The attribute `key`, which is one of `rank` dimensions.
    pub(super) fn axis(self, key: &str, rank: usize) -> Checked<usize> {
        let axis = self.op.int(key) as usize;
        distinct_axes(key, &[axis], rank).map(|_| axis)
    }

    /// The attribute `key`, which has `len` integers.
    pub(super) fn list(self, key: &str, len: usize) -> Checked<Vec<i64>> {
        let values = self.op.ints(key);
        require!(values.len() == len, "needs {len} number(s) in `{key}`, not {}", values.len());
        Ok(values)
    }

    /// The values, if they are known, of an operand that is a vector of `len` integers.
    pub(super) fn vector(self, index: usize, len: usize) -> Checked<Option<Vec<i64>>> {
        let ty = self.operands[index];
        require!(
            self.shape(index) == [len as i64],
            "needs {len} number(s) in operand {index}, which is a `{ty}`"
        );
        Ok((self.known)(index).filter(|values| values.len() == len))
    }

    /// The shape of the result, which an operand spells.
    pub(super) fn spelled_shape(self, index: usize) -> Checked<Sizes> {
        let mut shape = Sizes::from_slice(self.declared());
        if let Some(sizes) = self.vector(index, shape.len())? {
            require!(sizes.iter().all(|&size| size >= 0), "is given the negative sizes {sizes:?}");
            require!(
                merge(&mut shape, &sizes),
                "is given the shape {sizes:?}, but declares {}",
                show(self.declared())
            );
        }
        Ok(shape)
    }

    /// The types of the arguments of a region, and of what it returns.
    pub(super) fn region_types(self, region: usize) -> (Types, Types) {
        let ir = self.op.ir;
        (ir.types(ir.args(self.op.block(region))), ir.types(self.op.returned(region)))
    }

    pub(super) fn expect_region(
        self,
        region: usize,
        args: &[Type],
        results: &[Type],
    ) -> Checked<()> {
        let own = self.region_types(region);
        require!(
            all_agree(&own.0, args) && all_agree(&own.1, results),
            "needs region {region} to be `{}`, not `{}`",
            Type::function(args, results),
            Type::function(&own.0, &own.1)
        );
        Ok(())
    }

    /// Checks a region that folds elements of these operands into totals, and gives their types.
    pub(super) fn reducer(self, region: usize, inputs: std::ops::Range<usize>) -> Checked {
        let (_, returned) = self.region_types(region);
        let (found, wanted) = (returned.len(), inputs.len());
        require!(found == wanted, "needs region {region} to return {wanted} value(s), not {found}");
        let totals: Types = returned.iter().map(|ty| ty.element()).collect();
        let scalars: Types = totals.iter().map(|&total| Type::scalar(total)).collect();
        self.expect_region(region, &scalars.repeat(2), &scalars)?;
        for (index, &total) in inputs.zip(&totals) {
            let element = self.element(index);
            require!(
                is_promotable(element, total),
                "cannot keep a total of `{element}` as `{total}`"
            );
        }
        Ok(totals)
    }
}

/// Fills the unknown sizes of `shape` from `other`, and says whether the two agree.
pub(super) fn merge(shape: &mut [i64], other: &[i64]) -> bool {
    let agrees = shapes_agree(shape, other);
    for (size, &own) in shape.iter_mut().zip(other) {
        if agrees && *size == DYNAMIC {
            *size = own;
        }
    }
    agrees
}

/// For each of `rank` dimensions, whether `axes` has it. They must be in range, and differ.
pub(super) fn distinct_axes(what: &str, axes: &[usize], rank: usize) -> Checked<Vec<bool>> {
    let mut is_named = vec![false; rank];
    for &axis in axes {
        require!(axis < rank, "has {} in `{what}`, where the rank is {rank}", axis as i64);
        require!(!is_named[axis], "has dimension {axis} twice in `{what}`");
        is_named[axis] = true;
    }
    Ok(is_named)
}

/// The sizes of the dimensions that are not flagged.
pub(super) fn without(shape: &[i64], is_dropped: &[bool]) -> Sizes {
    shape.iter().zip(is_dropped).filter(|(_, is_dropped)| !**is_dropped).map(|it| *it.0).collect()
}

/// A size that was worked out without overflow.
pub(super) fn size(exact: i128) -> Checked<i64> {
    i64::try_from(exact)
        .ok()
        .filter(|&size| size >= 0)
        .ok_or_else(|| format!("would have a size of {exact}"))
}

pub(super) fn show(shape: &[i64]) -> impl std::fmt::Display + use<> {
    let shape = Sizes::from_slice(shape);
    std::fmt::from_fn(move |f| {
        let text = |&size: &i64| if size == DYNAMIC { "?".to_owned() } else { size.to_string() };
        write!(f, "[{}]", Vec::from_iter(shape.iter().map(text)).join(", "))
    })
}
