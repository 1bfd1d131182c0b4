//! Sums of products, in Einstein's notation.

use crate::builder::{build, collect};
use crate::matmul::{Axes, contract};
use crate::reduce::{Reduction, reduce};
use crate::shape::{self, Shape};
use crate::view::View;
use crate::{Result, Tensor, bail, ensure};

/// A letter, or an axis of an ellipsis: [`ELLIPSIS`] plus its distance from the ellipsis's end.
type Label = usize;
const ELLIPSIS: Label = 256;

/// Computes an equation such as `...ij,...jk->...ik` for one or two operands.
pub fn einsum(equation: &str, operands: &[Tensor]) -> Result<Tensor> {
    let Some((inputs, output)) = equation.split_once("->") else {
        bail!("the equation `{equation}` has no `->`");
    };
    let count = operands.len();
    let fits = inputs.split(',').count() == count && count <= 2;
    ensure!(fits, "the equation `{equation}` cannot be computed for {count} operands");
    let mut terms = Vec::new();
    for (text, x) in inputs.split(',').zip(operands) {
        x.dtype().expect(operands[0].dtype())?;
        let labels = parse(text, x.rank().saturating_sub(parse(text, 0).len()));
        x.expect_rank(labels.len())?;
        terms.push(Term::diagonal(x, &labels)?);
    }
    let unnamed = |term: &Term| term.labels.iter().filter(|&&label| label >= ELLIPSIS).count();
    let unnamed = terms.iter().map(unnamed).max().unwrap_or(0);
    ensure!(unnamed == 0 || output.contains("..."), "the result of `{equation}` needs an ellipsis");
    let output = parse(output, unnamed);
    match &terms[..] {
        [a, b] => multiply(a, b, &output)?.arranged(&output),
        _ => terms[0].keeping(&[&output])?.arranged(&output),
    }
}

fn parse(text: &str, unnamed: usize) -> Shape {
    let letters = |text: &str| text.bytes().map(Label::from).collect::<Shape>();
    let Some((before, after)) = text.split_once("...") else { return letters(text) };
    let ellipsis: Shape = (ELLIPSIS..ELLIPSIS + unnamed).rev().collect();
    shape::join(&[&letters(before), &ellipsis, &letters(after)])
}

fn multiply(a: &Term, b: &Term, output: &[Label]) -> Result<Term> {
    let (a, b) = (a.keeping(&[output, &b.labels])?, b.keeping(&[output, &a.labels])?);
    let (mut left, mut right) = (Axes::default(), Axes::default());
    let (mut batch, mut free) = (Shape::new(), Shape::new());
    for (axis, &label) in a.labels.iter().enumerate() {
        let Some(other) = b.axis(label) else {
            free.push(label);
            continue;
        };
        let sizes = [a.tensor.shape()[axis], b.tensor.shape()[other]];
        ensure!(label >= ELLIPSIS || sizes[0] == sizes[1], "one letter has the sizes {sizes:?}");
        if output.contains(&label) {
            batch.push(label);
            left.batch.push(axis);
            right.batch.push(other);
        } else {
            left.summed.push(axis);
            right.summed.push(other);
        }
    }
    free.extend(b.labels.iter().copied().filter(|&label| a.axis(label).is_none()));
    let tensor = contract(&a.tensor, &b.tensor, [&left, &right], a.tensor.dtype())?;
    Ok(Term { tensor, labels: shape::join(&[&batch, &free]) })
}

/// A tensor with a different label on each axis.
struct Term {
    tensor: Tensor,
    labels: Shape,
}

impl Term {
    /// The elements of `x` whose indices agree wherever the labels do.
    fn diagonal(x: &Tensor, labels: &[Label]) -> Result<Term> {
        let (mut distinct, mut sizes) = (Shape::new(), Shape::new());
        for (label, &size) in labels.iter().zip(x.shape()) {
            match distinct.iter().position(|other| other == label) {
                Some(at) => {
                    ensure!(sizes[at] == size, "one letter has the sizes {:?}", [sizes[at], size])
                }
                None => {
                    distinct.push(*label);
                    sizes.push(size);
                }
            }
        }
        let view = view_by(&distinct, &sizes, labels, x.shape());
        Ok(Term { tensor: collect(x, &view, &sizes)?, labels: distinct })
    }

    fn axis(&self, label: Label) -> Option<usize> {
        self.labels.iter().position(|&own| own == label)
    }

    /// Sums over the axes whose labels are in none of these lists.
    fn keeping(&self, lists: &[&[Label]]) -> Result<Term> {
        let is_kept = |&axis: &usize| lists.iter().any(|list| list.contains(&self.labels[axis]));
        let (kept, summed): (Shape, Shape) = (0..self.labels.len()).partition(is_kept);
        let tensor = reduce(Reduction::Sum, &self.tensor, &summed, false)?;
        Ok(Term { tensor, labels: shape::pick(&self.labels, &kept) })
    }

    /// The tensor with these labels. One that is repeated makes a diagonal, with zeros around it.
    fn arranged(&self, output: &[Label]) -> Result<Tensor> {
        let order: Option<Shape> = output.iter().map(|&label| self.axis(label)).collect();
        let Some(order) = order else { bail!("a letter of the result is in no operand") };
        let x = &self.tensor;
        if order.len() == x.rank() {
            return crate::layout::transpose(x, &order);
        }
        let shape = shape::pick(x.shape(), &order);
        build(&[x, &Tensor::zeros(x.dtype(), &[])?], &shape, &mut |builder| {
            builder.paste(&view_by(&self.labels, x.shape(), output, &shape), x);
        })
    }
}

/// A loop for each of the `distinct` labels, which moves along all the axes that have it.
fn view_by(distinct: &[Label], sizes: &[usize], labels: &[Label], shape: &[usize]) -> View {
    let mut axes = Vec::from_iter(sizes.iter().map(|&size| (size, 0_isize)));
    for (label, stride) in labels.iter().zip(shape::strides(shape)) {
        if let Some(at) = distinct.iter().position(|other| other == label) {
            axes[at].1 = axes[at].1.wrapping_add(stride);
        }
    }
    View::new(0, &axes)
}
