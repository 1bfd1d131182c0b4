//! The rules of products, convolutions, linear systems and Fourier transforms.

use super::reductions::{static_padding, window_counts};
use super::site::{Checked, Site, Sizes, distinct_axes, merge, require, show, without};
use crate::attrs::{DOT_ALGORITHM, FFT_TYPE, PRECISION, TRANSPOSE};
use crate::code::{Code, Family};
use crate::types::{Quantized, part, shapes_agree, sizes_agree};
use atoll_ir_core::{Attr, DYNAMIC, Type, TypeKind};
use atoll_kernels::matmul::Axes;
use smallvec::smallvec;

pub(super) fn dot(site: Site<'_>) -> Checked {
    check_precision(site)?;
    require!(
        (0..2).all(|index| matches!(site.rank(index), 1 | 2)),
        "takes only vectors and matrices"
    );
    let summed = |axis: usize| Axes { batch: smallvec![], summed: smallvec![axis] };
    site.made(&contracted(site, &[summed(site.rank(0) - 1), summed(0)], &[])?)
}

pub(super) fn dot_general(site: Site<'_>) -> Checked {
    check_precision(site)?;
    let algorithm = site.op.fields("algorithm", &DOT_ALGORITHM);
    if !algorithm.is_empty() {
        let mut precisions = precisions(site).iter().map(|it| PRECISION.case(it));
        require!(
            precisions.all(|it| it == Some("DEFAULT")),
            "has both an `algorithm` and a precision"
        );
        for (key, value) in algorithm.iter() {
            require!(value.as_int().is_none_or(|count| count > 0), "needs a positive `{key}`");
            require!(value.as_type().is_none_or(Type::is_float), "needs a float type as `{key}`");
        }
    }
    site.made(&contracted(site, &site.op.dot_axes(), &[])?)
}

/// Each group of the left operand's ragged dimension meets its own slice of the right operand if
/// that dimension is free, and makes its own slice of the result if it is contracted.
pub(super) fn ragged_dot(site: Site<'_>) -> Checked {
    check_precision(site)?;
    let (axes, [ragged, groups]) = (site.op.dot_axes(), site.op.ragged_axes());
    distinct_axes("lhs_ragged_dimensions", &ragged, site.rank(0))?;
    let (&[ragged], Some(&count)) = (&ragged[..], site.shape(2).last()) else {
        return Err("needs one ragged dimension, and the sizes of its groups".into());
    };
    let mut shape = contracted(site, &axes, &groups)?;
    let is_free = !axes[0].batch.contains(&ragged) && !axes[0].summed.contains(&ragged);
    let sizes = Sizes::from_iter(groups.iter().map(|&axis| site.shape(1)[axis]));
    require!(
        shapes_agree(&sizes, &[count][..usize::from(is_free)]),
        "needs a dimension for the groups of its right operand just when the ragged one is free"
    );
    if axes[0].summed.contains(&ragged) {
        shape.insert(0, count);
    }
    site.made(&shape)
}

/// The batch, then what is left of each operand. `groups` are dimensions of the right one that go.
fn contracted(site: Site<'_>, axes: &[Axes; 2], groups: &[usize]) -> Checked<Sizes> {
    let mut free = Sizes::new();
    for (index, side) in axes.iter().enumerate() {
        let taken = [&side.batch[..], &side.summed, if index == 1 { groups } else { &[] }].concat();
        let is_taken =
            distinct_axes("its batching and contracting dimensions", &taken, site.rank(index))?;
        free.extend(without(site.shape(index), &is_taken));
    }
    let sizes = |index: usize, axes: &[usize]| {
        Sizes::from_iter(axes.iter().map(|&axis| site.shape(index)[axis]))
    };
    let (left, right) = (sizes(0, &axes[0].summed), sizes(1, &axes[1].summed));
    require!(
        shapes_agree(&left, &right),
        "contracts the sizes {} with {}",
        show(&left),
        show(&right)
    );
    let (mut batch, right) = (sizes(0, &axes[0].batch), sizes(1, &axes[1].batch));
    require!(merge(&mut batch, &right), "pairs a batch of {} with {}", show(&batch), show(&right));
    batch.extend(free);
    Ok(batch)
}

fn precisions<'a>(site: Site<'a>) -> &'a [Attr] {
    site.op.attr("precision_config").and_then(Attr::as_array).unwrap_or_default()
}

fn check_precision(site: Site<'_>) -> Checked<()> {
    require!(precisions(site).len() <= 2, "has more precisions than operands");
    Ok(())
}

pub(super) fn convolution(site: Site<'_>) -> Checked {
    check_precision(site)?;
    let is_quantized = |ty: Type| Quantized::of(ty).is_some();
    require!(
        is_quantized(site.element(0)) == is_quantized(site.op.result_type(0).element())
            && (is_quantized(site.element(1)) || !is_quantized(site.element(0))),
        "needs a quantized result just when its input is quantized, and then a quantized kernel"
    );
    // The narrowest numbers come in pairs that differ in range.
    let is_narrow = |ty: Type| is_quantized(ty) || ty.is_float() && ty.bit_width() <= Some(8);
    let may_differ = is_narrow(site.element(0)) && is_narrow(site.element(1));
    if !may_differ && site.op.family() != Family::Mhlo {
        site.same_elements(0, 1)?;
    }
    let (axes, rank) = (site.op.conv_axes(), site.rank(0));
    require!(
        site.rank(1) == rank,
        "has an input of rank {rank}, but a kernel of rank {}",
        site.rank(1)
    );
    for order in [&axes.input, &axes.kernel, &axes.output] {
        distinct_axes("dimension_numbers", order, rank)?;
        require!(
            order.len() == rank && rank >= 2,
            "names {} dimensions of tensors of rank {rank}",
            order.len()
        );
    }
    let input = Sizes::from_iter(axes.input.iter().map(|&axis| site.shape(0)[axis]));
    let kernel = Sizes::from_iter(axes.kernel.iter().map(|&axis| site.shape(1)[axis]));

    let [features, batches] =
        ["feature_group_count", "batch_group_count"].map(|key| site.op.int(key));
    require!(
        features.min(batches) == 1,
        "needs one group count of 1, and another that is positive"
    );
    let share = |size: i64, groups: i64, what: &str| -> Checked<i64> {
        require!(
            size == DYNAMIC || size % groups == 0,
            "cannot divide {size} {what} into {groups} groups"
        );
        Ok(if size == DYNAMIC { DYNAMIC } else { size / groups })
    };
    let depth = share(input[1], features, "input features")?;
    require!(
        sizes_agree(depth, kernel[0]),
        "has {depth} input feature(s) in a group, but a kernel for {}",
        kernel[0]
    );
    share(kernel[1], features.max(batches), "output features")?;

    let padding = if site.op.code == Code::DynamicConv {
        require!(site.shape(2) == [rank as i64 - 2, 2], "needs padding of shape [{}, 2]", rank - 2);
        (site.known)(2)
    } else {
        Some(static_padding(site, rank - 2)?)
    };
    let mut sizes: Sizes = smallvec![share(input[0], batches, "examples")?, kernel[1]];
    sizes.extend(window_counts(site, &input[2..], &kernel[2..], padding.as_deref())?);
    let mut shape = sizes.clone();
    for (&axis, size) in axes.output.iter().zip(sizes) {
        shape[axis] = size;
    }
    site.made(&shape)
}

/// The size of the square matrices in the first operand.
fn square_size(site: Site<'_>) -> Checked<i64> {
    match *site.shape(0) {
        [.., rows, columns] if sizes_agree(rows, columns) => Ok(rows.max(columns)),
        _ => Err(format!("needs square matrices, not a `{}`", site.operands[0])),
    }
}

pub(super) fn cholesky(site: Site<'_>) -> Checked {
    square_size(site).map(|_| site.operands.into())
}

pub(super) fn triangular_solve(site: Site<'_>) -> Checked {
    site.same_elements(0, 1)?;
    require!(
        site.op.case("transpose_a", &TRANSPOSE) != "TRANSPOSE_INVALID",
        "has an invalid `transpose_a`"
    );
    let (size, rank) = (square_size(site)?, site.rank(0));
    let mut shape = Sizes::from_slice(site.shape(0));
    shape[rank - 2..].fill(DYNAMIC);
    shape[if site.op.flag("left_side") { rank - 2 } else { rank - 1 }] = size;
    require!(
        merge(&mut shape, site.shape(1)),
        "has right-hand sides of type `{}`, but needs the shape {}",
        site.operands[1],
        show(&shape)
    );
    site.moved(&shape)
}

pub(super) fn fft(site: Site<'_>) -> Checked {
    let (kind, lengths) = (site.op.case("fft_type", &FFT_TYPE), site.op.ints("fft_length"));
    let (element, mut shape) = (site.element(0), Sizes::from_slice(site.shape(0)));
    require!(
        (1..=shape.len().min(3)).contains(&lengths.len()),
        "cannot transform {} dimension(s) of a `{}`",
        lengths.len(),
        site.operands[0]
    );
    require!(lengths.iter().all(|&length| length >= 0), "has a negative `fft_length`");
    require!(element.is_complex() == (kind != "RFFT"), "cannot take `{element}` for an `{kind}`");
    // The spectrum of real numbers is symmetric, so only half of its last dimension is kept.
    let mut halved = lengths.clone();
    if let Some(last @ 1..) = halved.last_mut() {
        *last = *last / 2 + 1;
    }
    let (from, to, element) = match kind {
        "RFFT" => (lengths, halved, Type::new(TypeKind::Complex(element))),
        "IRFFT" => (halved, lengths, part(element)),
        _ => return Ok(site.operands.into()),
    };
    let first = shape.len() - from.len();
    require!(shapes_agree(&shape[first..], &from), "needs its operand's shape to end in {from:?}");
    shape[first..].copy_from_slice(&to);
    Ok(smallvec![Type::tensor(&shape, element)])
}
