//! The families of shape functions. An op has one rule for each result; its last rule also covers
//! any further results.

use super::Node;
use super::dims::{self, MAX_RANK};
use super::refine::{can_refine, refine, refine_shape};
use crate::types::Dims;
use atoll_ir_core::{DYNAMIC, Key, Type};

pub(super) const SCALAR: Rule = Rule::Sizes(&[]);
pub(super) const VECTOR: Rule = Rule::Sizes(&[Size::Any]);
pub(super) const MATRIX: Rule = Rule::Sizes(&[Size::Any, Size::Any]);

#[derive(Clone, Copy)]
pub(super) enum Rule {
    /// Nothing is known.
    Unknown,
    /// Not the rule of a result, but a condition for the rules that follow.
    Only(fn(&Node<'_>) -> bool),
    /// The shape of this operand.
    Like(usize),
    /// The shape that these operands share.
    Merged(&'static [usize]),
    /// A fixed number of dimensions.
    Sizes(&'static [Size]),
    /// The shape that this operand holds.
    ShapeIn(usize),
    /// The shape in this attribute.
    ShapeAttr(Key),
    /// This attribute lists the shape of each result.
    ShapesAttr(Key),
    /// A function of the op.
    With(fn(&Node<'_>) -> Option<Dims>),
    /// A function of the op and the index of the result.
    Indexed(fn(&Node<'_>, usize) -> Option<Dims>),
    /// A function that gives the shapes of all the results at once.
    Jointly(fn(&Node<'_>) -> Option<Vec<Dims>>),
    /// A function that gives a whole type, which for a handle says what it holds.
    Typed(fn(&Node<'_>) -> Option<Type>),
}

/// Where the size of one dimension comes from.
#[derive(Clone, Copy)]
pub(super) enum Size {
    Any,
    Is(i64),
    /// The size that these dimensions share, each given as an operand and an axis.
    Of(&'static [(usize, i64)]),
    /// The value of this scalar operand.
    In(usize),
    /// The value of this attribute.
    Named(Key),
}

/// Refines `results`, the declared types of the results of `node`.
pub(super) fn apply(rules: &[Rule], node: &Node<'_>, results: &mut [Type]) {
    let rules = match rules {
        [Rule::Only(holds), ..] if !holds(node) => return,
        [Rule::Only(_), rest @ ..] => rest,
        _ => rules,
    };
    if let [Rule::Jointly(shapes)] = rules {
        let shapes = shapes(node).filter(|shapes| shapes.len() == results.len());
        for (result, shape) in results.iter_mut().zip(shapes.unwrap_or_default()) {
            *result = with_dims(*result, Some(&shape));
        }
        return;
    }
    let mut start = 0;
    for (position, rule) in rules.iter().enumerate().take(results.len()) {
        let end = if position + 1 == rules.len() { results.len() } else { start + 1 };
        if results[start..end].iter().any(|&result| can_refine(result)) {
            rule.apply(node, start, &mut results[start..end]);
        }
        start = end;
    }
}

fn with_dims(declared: Type, shape: Option<&[i64]>) -> Type {
    let is_sound = |shape: &&[i64]| shape.len() <= MAX_RANK && shape.iter().all(|&s| s >= DYNAMIC);
    shape.filter(is_sound).map_or(declared, |shape| refine_shape(declared, shape))
}

impl Rule {
    /// Refines `results`, of which the first has the index `start`.
    fn apply(self, node: &Node<'_>, start: usize, results: &mut [Type]) {
        let mut each = |shape: &dyn Fn(usize) -> Option<Dims>| {
            for (index, result) in (start..).zip(results.iter_mut()) {
                *result = with_dims(*result, shape(index).as_deref());
            }
        };
        let shape = match self {
            Rule::Unknown | Rule::Only(_) | Rule::Jointly(_) => None,
            Rule::Like(operand) => node.dims(operand),
            Rule::Merged(operands) => node.merged(operands.iter().copied()),
            Rule::Sizes(sizes) => sizes.iter().map(|size| size.of(node)).collect(),
            Rule::ShapeIn(operand) => node.shape_in(operand),
            Rule::ShapeAttr(key) => node.shape_attr(key),
            Rule::With(shape) => shape(node),
            Rule::ShapesAttr(key) => return each(&|index| node.listed_shape(key, index)),
            Rule::Indexed(shape) => return each(&|index| shape(node, index)),
            Rule::Typed(ty) => {
                let Some(ty) = ty(node) else { return };
                for result in results {
                    *result = refine(*result, ty);
                }
                return;
            }
        };
        for result in results.iter_mut() {
            *result = with_dims(*result, shape.as_deref());
        }
    }
}

impl Size {
    fn of(self, node: &Node<'_>) -> Option<i64> {
        match self {
            Size::Any => Some(DYNAMIC),
            Size::Is(size) => Some(size),
            Size::Of(places) => {
                let mut sizes = places.iter().map(|&(operand, axis)| node.size(operand, axis));
                sizes.try_fold(DYNAMIC, dims::merge)
            }
            Size::In(operand) => Some(node.size_in(operand)),
            Size::Named(key) => node.int(key),
        }
    }
}

/// The names of some ops, with spaces between, and the rules for their results.
pub(super) type Row = (&'static str, &'static [Rule]);
