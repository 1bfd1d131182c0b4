//! The rules of ops that move data between the batch and the spatial dimensions.

use super::check::{Check, Operand, agree, dim, ensure};
use atoll_ir_core::{DYNAMIC, Result};

pub(super) fn format_permutation(c: Check<'_>) -> Result {
    let [input] = c.operands();
    let fits = match input.shape() {
        None => true,
        Some(&[length]) => agree(length, 4) || length == 2,
        Some(&[rows, columns]) => agree(rows, 4) && agree(columns, 2),
        Some(_) => false,
    };
    ensure!(c, fits, "needs 2 or 4 numbers, or 4 pairs, but has `{input}`");
    Ok(())
}

/// Checks that `operand` is a matrix of `rows` pairs.
fn pairs(c: Check<'_>, operand: Operand<'_>, rows: i64) -> Result {
    operand.expect_rank(2)?;
    let Operand { index, ty, .. } = operand;
    let fits = agree(dim(ty, 0), rows) && agree(dim(ty, 1), 2);
    ensure!(
        c,
        fits,
        "needs operand {index} to be `{}`, but it is `{ty}`",
        ty.with_shape(&[rows, 2])
    );
    Ok(())
}

/// The margins in `operand`, if it is a constant. None may be negative.
fn margins(c: Check<'_>, operand: Operand<'_>) -> Result<Option<Vec<i64>>> {
    let (index, margins) = (operand.index, operand.ints());
    ensure!(
        c,
        margins.iter().flatten().all(|&m| m >= 0),
        "has a negative margin in operand {index}"
    );
    Ok(margins)
}

pub(super) fn batch_to_space(c: Check<'_>) -> Result {
    let [input, crops] = c.operands();
    input.expect_rank(4)?;
    c.output_rank(0, 4..=4)?;
    pairs(c, crops, 2)?;
    let (input, output, crops) = (input.ty, c.output(0), margins(c, crops)?);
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
    let [_input, blocks, margins] = c.operands();
    blocks.expect_rank(1)?;
    pairs(c, margins, blocks.dim(0))
}

pub(super) fn space_to_batch_nd(c: Check<'_>) -> Result {
    batch_to_space_nd(c)?;
    let [input, blocks, paddings] = c.operands();
    let spatial = blocks.dim(0).max(paddings.dim(0));
    if spatial != DYNAMIC {
        input.expect_rank_in(spatial as usize + 1..)?;
    }
    let (blocks, paddings) = (blocks.ints(), margins(c, paddings)?);
    ensure!(c, blocks.iter().flatten().all(|&block| block >= 1), "has a block size below 1");
    let Some((blocks, paddings)) = blocks.zip(paddings) else { return Ok(()) };
    for (axis, (&block, pair)) in (1..).zip(blocks.iter().zip(paddings.chunks(2))) {
        let size = input.dim(axis);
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
