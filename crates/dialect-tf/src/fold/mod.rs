//! Folding: replacing an op by a constant, or by a value that already exists.
//!
//! ```
//! use atoll_dialect_tf::{Tf, fold};
//! use atoll_ir_core::{Body, Constants, Dense, Folded, Loc, Type, dict};
//!
//! let ty = Type::tensor(&[2], Type::I32);
//! let mut ir = Body::function("f", &[ty], &[], Loc::Unknown);
//! let (entry, x) = (ir.body(ir.root()), ir.func_args()[0]);
//! let square = ir.at_end(entry).op(Tf::Square, &[x], &[ty], dict! {});
//!
//! let mut known = Constants::default();
//! known.insert(x, Dense::vector(Type::I32, &[3, -4]).into());
//! let results = fold::evaluate(&ir, square, &known).unwrap();
//! let Folded::Attr(constant) = &results[0] else { panic!("the result is a constant") };
//! assert_eq!(constant.as_dense(), Some(&Dense::vector(Type::I32, &[9, 16])));
//! ```
//!
//! Three things are tried in turn: a rule for the op that needs only some of its operands, or
//! only their types; results that hold no element; and a kernel, once every operand is constant.
//!
//! # Limits
//!
//! As in TensorFlow, a kernel runs if the operands hold at most 2^30 bits, and the results at most
//! 2^16 bits or twice as many as the operands. A result of unknown size escapes that rule, so there
//! is another: no result takes more than 256 MiB, and no kernel more than 2^28 steps. A splat counts
//! as one element, and is spelled out only if the result's elements can differ.

mod algebra;
mod compute;
mod shapes;
mod site;

use crate::ops::is_tf_op;
use crate::{Tf, TfTraits, types};
use atoll_ir_core::{Attr, Body, Constants, Dense, Fold, Folded, Op, Traits, Type, Value};
use site::{Site, bit_width, constant};
use smallvec::{SmallVec, smallvec};

const MAX_OPERAND_BITS: u64 = 1 << 30;
/// Results up to this size are folded however small the operands are.
const SMALL_RESULT_BITS: u64 = 1 << 16;

type Results = SmallVec<[Folded; 1]>;

/// What each result of `op` is, given the constants that values are `known` to hold.
///
/// A result is a constant, or a value that already exists, as `x` is for `x + 0`. Its type may say
/// more or less than the result's. Nothing in `ir` changes.
pub fn evaluate(ir: &Body, op: Op, known: &Constants) -> Option<SmallVec<[Folded; 1]>> {
    let site = Site::of(ir, op, Some(known))?;
    if site.plainly_stays() { None } else { site.evaluate() }
}

/// Whether ops with this full name, such as `tf.MatMul`, are folded when their operands are constant.
pub fn is_folded(name: &str) -> bool {
    Tf::from_name(name).is_some_and(compute::is_folded)
}

pub(crate) fn fold(ir: &mut Body, op: Op) -> Fold {
    let Some(site) = Site::of(ir, op, None).filter(|site| !site.plainly_stays()) else {
        return Fold::No;
    };
    match site.evaluate() {
        Some(results) if ir.results(op).iter().zip(&results).all(|(&r, new)| fits(ir, r, new)) => {
            Fold::To(results)
        }
        _ if ir.has_trait(op, Traits::COMMUTATIVE) => move_constants_last(ir, op),
        _ => Fold::No,
    }
}

/// Whether `new` can stand for `result`. Only `tf` ops accept a change in what a type says.
fn fits(ir: &Body, result: Value, new: &Folded) -> bool {
    let Folded::Value(value) = *new else { return true };
    ir.ty(value) == ir.ty(result)
        || (types::cast_compatible(&[ir.ty(value), ir.ty(result)])
            && ir.users(result).all(|user| is_tf_op(ir, user)))
}

fn move_constants_last(ir: &mut Body, op: Op) -> Fold {
    let is_constant = |&value: &Value| ir.is_constant(value);
    if ir.operands(op).is_sorted_by_key(is_constant) {
        return Fold::No;
    }
    let mut operands: SmallVec<[Value; 2]> = ir.operands(op).into();
    operands.sort_by_key(is_constant);
    ir.set_operands(op, &operands);
    Fold::InPlace
}

impl Site<'_> {
    /// Whether the op is one of the few kinds that make up most of a model, and plainly stays.
    #[inline(always)]
    fn plainly_stays(self) -> bool {
        let may_be_neutral = |y: &Attr| y.as_dense().is_none_or(algebra::may_be_neutral);
        let has_no_rule = match (self.kind, self.operands) {
            (Tf::ReadVariableOp | Tf::AssignVariableOp, _) => return true,
            (Tf::AddV2 | Tf::Mul | Tf::Sub | Tf::RealDiv, &[_, y]) => {
                !self.contents(y).is_some_and(may_be_neutral)
            }
            (Tf::Reshape | Tf::Cast, &[x, ..]) => self.ty() != Some(self.ir.ty(x)),
            (Tf::Identity | Tf::MatMul | Tf::Sqrt | Tf::Square, [_, ..]) => true,
            _ => false,
        };
        let has_elements = |ty: Type| !ty.shape().is_some_and(|shape| shape.contains(&0));
        has_no_rule
            && self.contents(self.operands[0]).is_none()
            && self.ty().is_some_and(has_elements)
    }

    fn evaluate(self) -> Option<Results> {
        if let Some(result) = algebra::simplify(self).or_else(|| shapes::from_types(self)) {
            return self.checked(smallvec![result]);
        }
        let constants = shapes::of_many_results(self).or_else(|| self.compute())?;
        self.checked(constants.into_iter().map(constant).collect())
    }

    /// `results`, unless a constant contradicts the type that the op declares.
    fn checked(self, results: Results) -> Option<Results> {
        let declared = self.results;
        let agrees = |(new, &result): (&Folded, &Value)| match new {
            Folded::Value(_) => true,
            Folded::Attr(attr) => attr.ty().is_some_and(|ty| {
                let declared = self.ir.ty(result);
                ty.element() == declared.element() && types::shapes_compatible(ty, declared)
            }),
        };
        (results.len() == declared.len() && results.iter().zip(declared).all(agrees))
            .then_some(results)
    }

    fn compute(self) -> Option<Vec<Dense>> {
        let Site { ir, op, kind, operands, results, .. } = self;
        let is_empty = |&result: &Value| {
            let ty = ir.ty(result);
            ty.shape().is_some_and(|shape| shape.contains(&0))
                && ty.static_shape().is_some()
                && bit_width(ty).is_some()
        };
        let are_empty = results.iter().all(is_empty);
        if !(are_empty || (0..operands.len()).all(|index| self.constant(index).is_some()))
            || results.is_empty()
            || kind.traits().contains(TfTraits::NO_CONSTANT_FOLD)
            || !ir.regions(op).is_empty()
            || !ir.is_effect_free(op)
        {
            return None;
        }
        if are_empty {
            return Some(
                results.iter().map(|&r| Dense::from_bytes(ir.ty(r), Vec::new())).collect(),
            );
        }
        if !self.is_worth_computing() {
            return None;
        }
        let inputs: SmallVec<[&Dense; 4]> =
            (0..operands.len()).map(|index| self.constant(index)).collect::<Option<_>>()?;
        compute::run(ir, op, kind, &inputs)
    }

    fn is_worth_computing(self) -> bool {
        let mut is_size_unknown = false;
        let mut bits = |values: &[Value]| {
            let sizes = values.iter().filter_map(|&value| {
                let (ty, width) = (self.ir.ty(value), bit_width(self.ir.ty(value))?);
                is_size_unknown |= ty.static_shape().is_none();
                let size = |bits: u64, &size: &i64| bits.saturating_mul(size as u64);
                Some(ty.static_shape()?.iter().fold(u64::from(width), size))
            });
            sizes.fold(0, u64::saturating_add)
        };
        let (operands, results) = (bits(self.operands), bits(self.results));
        operands <= MAX_OPERAND_BITS
            && (is_size_unknown || results <= SMALL_RESULT_BITS.max(2 * operands))
    }
}
