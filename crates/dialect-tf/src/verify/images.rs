//! The rules of ops that move data between the batch and the spatial dimensions.

use super::check::{Check, agree, dim, ensure};
use atoll_ir_core::{DYNAMIC, Result};

pub(super) fn format_permutation(c: Check<'_>) -> Result {
    let fits = match c.input(0).shape() {
        None => true,
        Some(&[length]) => agree(length, 4) || length == 2,
        Some(&[rows, columns]) => agree(rows, 4) && agree(columns, 2),
        Some(_) => false,
    };
    ensure!(c, fits, "needs 2 or 4 numbers, or 4 pairs, but has `{}`", c.input(0));
    Ok(())
}

/// Checks that operand `index` is a matrix of `rows` pairs.
fn pairs(c: Check<'_>, index: usize, rows: i64) -> Result {
    c.input_rank(index, 2..=2)?;
    let ty = c.input(index);
    let fits = agree(dim(ty, 0), rows) && agree(dim(ty, 1), 2);
    ensure!(
        c,
        fits,
        "needs operand {index} to be `{}`, but it is `{ty}`",
        ty.with_shape(&[rows, 2])
    );
    Ok(())
}

/// The margins in operand `index`, if it is a constant. None may be negative.
fn margins(c: Check<'_>, index: usize) -> Result<Option<Vec<i64>>> {
    let margins = c.ints(index);
    ensure!(
        c,
        margins.iter().flatten().all(|&m| m >= 0),
        "has a negative margin in operand {index}"
    );
    Ok(margins)
}

pub(super) fn batch_to_space(c: Check<'_>) -> Result {
    c.input_rank(0, 4..=4)?;
    c.output_rank(0, 4..=4)?;
    pairs(c, 1, 2)?;
    let (input, output, crops) = (c.input(0), c.output(0), margins(c, 1)?);
    let (block, batch) = (c.int_attr("block_size", 2), dim(input, 0));
    let area = block.saturating_mul(block);
    ensure!(
        c,
        batch == DYNAMIC || batch % area == 0,
        "cannot divide a batch of {batch} into blocks of {area}"
    );
    let mut dims =
        [if batch == DYNAMIC { DYNAMIC } else { batch / area }, DYNAMIC, DYNAMIC, dim(input, 3)];
    for axis in (1..3).filter(|&axis| dim(input, axis) != DYNAMIC && dim(output, axis) != DYNAMIC) {
        let (whole, size) = (dim(input, axis).saturating_mul(block), dim(output, axis));
        ensure!(
            c,
            size <= whole,
            "has size {size} in dimension {axis} of its result, but at most {whole} to crop it from"
        );
        if let Some(&[before, after]) =
            crops.as_ref().and_then(|all| all.get(2 * axis - 2..2 * axis))
        {
            let cropped = before.saturating_add(after);
            ensure!(c, cropped <= whole, "crops {cropped} from a dimension of size {whole}");
            dims[axis] = whole - cropped;
        }
    }
    c.output_shape(0, &dims)
}

pub(super) fn batch_to_space_nd(c: Check<'_>) -> Result {
    c.input_rank(1, 1..=1)?;
    pairs(c, 2, dim(c.input(1), 0))
}

pub(super) fn space_to_batch_nd(c: Check<'_>) -> Result {
    batch_to_space_nd(c)?;
    let spatial = dim(c.input(1), 0).max(dim(c.input(2), 0));
    if spatial != DYNAMIC {
        c.input_rank(0, spatial as usize + 1..)?;
    }
    let (blocks, paddings) = (c.ints(1), margins(c, 2)?);
    ensure!(c, blocks.iter().flatten().all(|&block| block >= 1), "has a block size below 1");
    let Some((blocks, paddings)) = blocks.zip(paddings) else { return Ok(()) };
    for (axis, (&block, pair)) in (1..).zip(blocks.iter().zip(paddings.chunks(2))) {
        let size = dim(c.input(0), axis);
        let padded = pair.iter().fold(size, |size, &margin| size.saturating_add(margin));
        let divides = size == DYNAMIC || padded % block == 0;
        ensure!(
            c,
            divides,
            "cannot divide dimension {axis}, padded to {padded}, into blocks of {block}"
        );
    }
    Ok(())
}
