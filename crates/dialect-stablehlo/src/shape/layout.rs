//! The rules of the ops that only move elements, by a pattern that does not depend on data.

use super::site::{Checked, Site, Sizes, distinct_axes, merge, require, show, size};
use crate::code::Code;
use crate::types::sizes_agree;
use atoll_ir_core::{DYNAMIC, Type};
use smallvec::smallvec;

pub(super) fn broadcast(site: Site<'_>) -> Checked {
    let sizes = site.op.ints("broadcast_sizes");
    require!(sizes.iter().all(|&size| size >= 0), "has a negative size in `broadcast_sizes`");
    site.moved(&[&sizes, site.shape(0)].concat())
}

pub(super) fn broadcast_in_dim(site: Site<'_>) -> Checked {
    const KEY: &str = "broadcast_dimensions";
    let mut shape = match site.op.code {
        Code::DynamicBroadcastInDim => site.spelled_shape(1)?,
        _ => site.declared().into(),
    };
    site.list(KEY, site.rank(0))?;
    let axes = site.op.axes(KEY);
    distinct_axes(KEY, &axes, shape.len())?;
    for (&axis, &own) in axes.iter().zip(site.shape(0)) {
        let fits = own == 1 || merge(&mut shape[axis..=axis], &[own]);
        require!(fits, "cannot broadcast a size of {own} to {}", shape[axis]);
    }
    let hints = ["known_expanding_dimensions", "known_nonexpanding_dimensions"];
    let hinted = hints.map(|key| site.op.axes(key)).concat();
    distinct_axes("known_*expanding_dimensions", &hinted, site.rank(0))?;
    site.moved(&shape)
}

pub(super) fn concatenate(site: Site<'_>) -> Checked {
    let axis = site.axis("dimension", site.rank(0))?;
    let (mut shape, mut total) = (Sizes::from_elem(DYNAMIC, site.rank(0)), Some(0));
    for (index, ty) in site.operands.iter().enumerate() {
        site.same_elements(0, index)?;
        shape[axis] = DYNAMIC;
        require!(
            merge(&mut shape, site.shape(index)),
            "has operand {index} of type `{ty}`, but needs the shape {}",
            show(&shape)
        );
        total = if shape[axis] == DYNAMIC {
            None
        } else {
            total.map(|it| it + i128::from(shape[axis]))
        };
    }
    shape[axis] = total.map_or(Ok(DYNAMIC), size)?;
    site.moved(&shape)
}

pub(super) fn iota(site: Site<'_>) -> Checked {
    site.axis("iota_dimension", site.declared().len())?;
    match site.op.code {
        Code::DynamicIota => site.made(&site.spelled_shape(0)?),
        _ => site.made(site.declared()),
    }
}

/// Three lists with a number for each dimension. A static op has them as the attributes `keys`,
/// and a dynamic one as its operands from `first` on, which may not be known.
fn three_lists(site: Site<'_>, keys: [&str; 3], first: usize) -> Checked<Option<[Vec<i64>; 3]>> {
    let rank = site.rank(0);
    let list = |index: usize| match site.op.code {
        Code::Pad | Code::Slice => site.list(keys[index], rank).map(Some),
        _ => {
            site.same_elements(first, first + index).and_then(|()| site.vector(first + index, rank))
        }
    };
    Ok(match (list(0)?, list(1)?, list(2)?) {
        (Some(a), Some(b), Some(c)) => Some([a, b, c]),
        _ => None,
    })
}

pub(super) fn pad(site: Site<'_>) -> Checked {
    site.same_elements(0, 1)?;
    let mut shape = Sizes::from_elem(DYNAMIC, site.rank(0));
    let keys = ["edge_padding_low", "edge_padding_high", "interior_padding"];
    if let Some([low, high, interior]) = three_lists(site, keys, 2)? {
        for (axis, &own) in site.shape(0).iter().enumerate() {
            require!(interior[axis] >= 0, "has negative interior padding");
            if own != DYNAMIC {
                let [own, low, high, gap] =
                    [own, low[axis], high[axis], interior[axis]].map(i128::from);
                shape[axis] = size(own + low + high + (own - 1).max(0) * gap)?;
            }
        }
    }
    site.moved(&shape)
}

pub(super) fn slice(site: Site<'_>) -> Checked {
    let mut shape = Sizes::from_elem(DYNAMIC, site.rank(0));
    if let Some([starts, limits, strides]) =
        three_lists(site, ["start_indices", "limit_indices", "strides"], 1)?
    {
        for (axis, &own) in site.shape(0).iter().enumerate() {
            let (start, limit, stride) = (starts[axis], limits[axis], strides[axis]);
            require!(stride > 0, "has a stride of {stride}");
            require!(
                (0..=limit).contains(&start) && (own == DYNAMIC || limit <= own),
                "cannot take {start}:{limit} of dimension {axis} of a `{}`",
                site.operands[0]
            );
            shape[axis] = ((limit - start) as u64).div_ceil(stride as u64) as i64;
        }
    }
    site.moved(&shape)
}

pub(super) fn reshape(site: Site<'_>) -> Checked {
    let shape = match site.op.code {
        Code::DynamicReshape => site.spelled_shape(1)?,
        _ => site.declared().into(),
    };
    let types = site.moved(&shape)?;
    let (from, to) = (site.operands[0], types[0]);
    let [own, wanted] = [from, to].map(|ty| ty.element_count().unwrap_or(DYNAMIC));
    require!(
        sizes_agree(own, wanted),
        "cannot make a `{to}` of the {own} element(s) of a `{from}`"
    );
    Ok(types)
}

pub(super) fn reverse(site: Site<'_>) -> Checked {
    distinct_axes("dimensions", &site.op.axes("dimensions"), site.rank(0))?;
    Ok(site.operands.into())
}

pub(super) fn transpose(site: Site<'_>) -> Checked {
    site.list("permutation", site.rank(0))?;
    let order = site.op.axes("permutation");
    distinct_axes("permutation", &order, site.rank(0))?;
    site.moved(&Sizes::from_iter(order.iter().map(|&axis| site.shape(0)[axis])))
}

pub(super) fn dimension_size(site: Site<'_>) -> Checked {
    let axis = site.axis("dimension", site.rank(0))?;
    if site.op.code == Code::GetDimensionSize {
        return Ok(smallvec![Type::scalar(Type::I32)]);
    }
    require!(site.element(1) == Type::I32, "needs its size as an `i32`");
    let mut shape = Sizes::from_slice(site.shape(0));
    shape[axis] = DYNAMIC;
    site.moved(&shape)
}
