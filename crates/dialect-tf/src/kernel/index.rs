//! Ops that take or give indices: gathers, scatters, segments and searches.

use super::call::Recipe::{self, Many, OfOne, OfTwo, One};
use super::call::{Call, axis_of, size_in, zero_like};
use atoll_kernels::reduce::Reduction;
use atoll_kernels::{Binary, DType, Result, Tensor, Unary};
use atoll_kernels::{elementwise, ensure, generate, index, layout, search, shape};

pub(super) fn find(name: &str) -> Option<Recipe> {
    Some(match name {
        "Gather" => OfTwo(|x, indices| index::gather(x, indices, 0, 0)),
        "GatherV2" => One(gather),
        "GatherNd" => OfTwo(index::gather_nd),
        "DynamicPartition" => {
            Many(|c| index::partition(c.input(0)?, c.input(1)?, c.result_count()))
        }
        "DynamicStitch" | "ParallelDynamicStitch" => One(|c| {
            let (indices, parts) = c.inputs.split_at(c.inputs.len() / 2);
            index::stitch(indices, parts)
        }),
        "OneHot" => One(one_hot),

        "ScatterNd" => One(|c| {
            let [indices, updates, shape] = c.take()?;
            let zeros = Tensor::zeros(updates.dtype(), &shape.to_shape()?)?;
            index::scatter_nd(&zeros, indices, updates, Some(Binary::Add))
        }),
        "ScatterNdNonAliasingAdd" | "TensorScatterAdd" => One(|c| scatter_nd(c, Some(Binary::Add))),
        "TensorScatterSub" => One(|c| scatter_nd(c, Some(Binary::Sub))),
        "TensorScatterMax" => One(|c| scatter_nd(c, Some(Binary::Maximum))),
        "TensorScatterMin" => One(|c| scatter_nd(c, Some(Binary::Minimum))),
        "TensorScatterUpdate" => One(|c| scatter_nd(c, None)),
        "InplaceAdd" => One(|c| scatter_rows(c, Some(Binary::Add))),
        "InplaceSub" => One(|c| scatter_rows(c, Some(Binary::Sub))),
        "InplaceUpdate" => One(|c| scatter_rows(c, None)),
        "SparseToDense" => One(sparse_to_dense),

        "SegmentSumV2" | "UnsortedSegmentSum" => One(|c| unsorted(c, Reduction::Sum)),
        "SegmentProdV2" | "UnsortedSegmentProd" => One(|c| unsorted(c, Reduction::Prod)),
        "SegmentMaxV2" | "UnsortedSegmentMax" => One(|c| unsorted(c, Reduction::Max)),
        "SegmentMinV2" | "UnsortedSegmentMin" => One(|c| unsorted(c, Reduction::Min)),
        "SegmentSum" => OfTwo(|x, ids| sorted(x, ids, None, Reduction::Sum)),
        "SegmentMean" => OfTwo(|x, ids| sorted(x, ids, None, Reduction::Mean)),
        "SegmentProd" => OfTwo(|x, ids| sorted(x, ids, None, Reduction::Prod)),
        "SegmentMax" => OfTwo(|x, ids| sorted(x, ids, None, Reduction::Max)),
        "SegmentMin" => OfTwo(|x, ids| sorted(x, ids, None, Reduction::Min)),
        "SparseSegmentMean"
        | "SparseSegmentMeanWithNumSegments"
        | "SparseSegmentSqrtN"
        | "SparseSegmentSqrtNWithNumSegments"
        | "SparseSegmentSum"
        | "SparseSegmentSumWithNumSegments" => One(sparse_segments),
        "SparseSegmentMeanGrad" | "SparseSegmentSqrtNGrad" | "SparseSegmentSumGrad" => {
            One(sparse_segments_gradient)
        }
        "Bincount" | "DenseBincount" => One(bincount),

        "Where" => OfOne(search::nonzero),
        "Unique" => Many(|c| Ok(search::unique(c.only()?)?.into())),
        "UniqueWithCounts" => Many(|c| {
            let [values, classes] = search::unique(c.only()?)?;
            let counts = counts(&classes, values.len())?;
            Ok(vec![values, classes, counts])
        }),
        "ListDiff" => Many(|c| Ok(search::difference(c.input(0)?, c.input(1)?)?.into())),
        "TopK" => Many(|c| Ok(search::sort(c.only()?, c.size("k")?, true)?.into())),
        "TopKV2" => Many(|c| Ok(search::sort(c.input(0)?, size_in(c.input(1)?)?, true)?.into())),
        "NthElement" => One(|c| {
            let (x, n) = (c.input(0)?, size_in(c.input(1)?)?);
            let [first, _] = search::sort(x, n + 1, c.flag("reverse"))?;
            index::gather(&first, &Tensor::scalar(n as i64), x.rank() - 1, 0)
        }),
        "LowerBound" => OfTwo(|sorted, values| search::search_sorted(sorted, values, false)),
        "UpperBound" => OfTwo(|sorted, values| search::search_sorted(sorted, values, true)),
        "Bucketize" => One(bucketize),
        _ => return None,
    })
}

fn gather(call: &Call<'_>) -> Result<Tensor> {
    let ([x, indices, axis], batch) = (call.take()?, call.int("batch_dims")?);
    let batch = shape::axis(batch, indices.rank() + usize::from(batch >= 0))?;
    index::gather(x, indices, axis_of(x, axis)?, batch)
}

fn one_hot(call: &Call<'_>) -> Result<Tensor> {
    let ([indices, depth, on, off], axis) = (call.take()?, call.int("axis")?);
    ensure!(axis >= -1, "the only axis that may be negative is -1");
    generate::one_hot(indices, shape::axis(axis, indices.rank() + 1)?, size_in(depth)?, [on, off])
}

fn scatter_nd(call: &Call<'_>, combine: Option<Binary>) -> Result<Tensor> {
    let [x, indices, updates] = call.take()?;
    index::scatter_nd(x, indices, updates, combine)
}

/// These indices wrap around.
fn scatter_rows(call: &Call<'_>, combine: Option<Binary>) -> Result<Tensor> {
    let [x, indices, updates] = call.take()?;
    let rows = indices.constant(x.shape()[shape::axis(0, x.rank())?] as f64)?;
    index::scatter(x, &indices.binary(Binary::FloorMod, &rows)?, updates, combine)
}

fn sparse_to_dense(call: &Call<'_>) -> Result<Tensor> {
    let [indices, shape, values, default] = call.take()?;
    let points =
        if indices.rank() < 2 { indices.reshape(&[indices.len(), 1])? } else { indices.clone() };
    let ([count, rank], shape) = (points.dims()?, shape.to_shape()?);
    shape::expect(points.shape(), &[count, shape.len()])?;
    if call.flag("validate_indices") {
        let is_ordered = points.to_ints()?.chunks(rank.max(1)).is_sorted_by(|a, b| a < b);
        ensure!(is_ordered, "the indices are repeated or out of order");
    }
    default.expect_rank(0)?;
    let values = if values.rank() == 0 { values.splat(&[count])? } else { values.clone() };
    index::scatter_nd(&default.splat(&shape)?, &points, &values, None)
}

fn unsorted(call: &Call<'_>, reduction: Reduction) -> Result<Tensor> {
    let [x, ids, count] = call.take()?;
    segments(x, ids, size_in(count)?, reduction)
}

fn segments(x: &Tensor, ids: &Tensor, count: usize, reduction: Reduction) -> Result<Tensor> {
    index::segments(x, ids, count, (&reduction.finite_identity(x.dtype())?, reduction.function()))
}

/// How often each id occurs.
fn counts(ids: &Tensor, count: usize) -> Result<Tensor> {
    segments(&Tensor::scalar(1_i64).splat(ids.shape())?, ids, count, Reduction::Sum)
}

/// [`counts`], in a shape that broadcasts over the rows of `x`.
fn row_counts(ids: &Tensor, x: &Tensor) -> Result<Tensor> {
    let mut shape = shape::Shape::from_elem(1, x.rank().max(1));
    shape[0] = x.shape()[shape::axis(0, x.rank())?];
    counts(ids, shape[0])?.reshape(&shape)
}

/// Segments whose ids do not fall. Without a count, the last id gives it.
fn sorted(x: &Tensor, ids: &Tensor, count: Option<usize>, reduction: Reduction) -> Result<Tensor> {
    ids.expect_rank(1)?;
    let all = shape::from_ints(&ids.to_ints()?)?;
    ensure!(all.is_sorted(), "the ids of the segments are out of order");
    let count = count.unwrap_or(all.last().map_or(0, |last| last + 1));
    let totals = segments(&x.cast(x.dtype().accumulator())?, ids, count, reduction)?;
    let counts = row_counts(ids, &totals)?;
    match reduction {
        Reduction::Mean => totals.div(&at_least_one(&counts)?.cast(totals.dtype())?),
        Reduction::Max | Reduction::Min => {
            elementwise::select(&counts.cast(DType::Bool)?, &totals, &zero_like(&totals)?)
        }
        _ => Ok(totals),
    }
}

fn at_least_one(counts: &Tensor) -> Result<Tensor> {
    counts.binary(Binary::Maximum, &Tensor::scalar(1_i64))
}

/// The rows of `x`, one for each segment, divided as the op's name says.
fn normalized(call: &Call<'_>, x: &Tensor, ids: &Tensor) -> Result<Tensor> {
    let x = x.cast(x.dtype().accumulator())?;
    let counts = at_least_one(&row_counts(ids, &x)?)?.cast(x.dtype())?;
    match call.name() {
        name if name.contains("Mean") => x.div(&counts),
        name if name.contains("SqrtN") => x.div(&counts.unary(Unary::Sqrt)?),
        _ => Ok(x),
    }
}

fn sparse_segments(call: &Call<'_>) -> Result<Tensor> {
    let (rows, ids) = (index::gather(call.input(0)?, call.input(1)?, 0, 0)?, call.input(2)?);
    let count = call.inputs.get(3).map(size_in).transpose()?;
    normalized(call, &sorted(&rows, ids, count, Reduction::Sum)?, ids)
}

fn sparse_segments_gradient(call: &Call<'_>) -> Result<Tensor> {
    let [dy, indices, ids, count] = call.take()?;
    let rows = index::gather(&normalized(call, dy, ids)?, ids, 0, 0)?;
    segments(&rows, indices, size_in(count)?, Reduction::Sum)
}

fn bincount(call: &Call<'_>) -> Result<Tensor> {
    let [values, size, weights] = call.take()?;
    let (size, is_binary) = (size_in(size)?, call.flag("binary_output"));
    let is_batched = call.name() == "DenseBincount" && values.rank() == 2;
    let rows = if is_batched { values.shape()[0] } else { 1 };
    let (shape, row_len) = ([rows, size], values.len() / rows.max(1));
    let count = shape::count(&shape)?;
    let mut ids = values.to_ints()?;
    for (at, id) in ids.iter_mut().enumerate() {
        ensure!(*id >= 0, "{id} is negative, so it has no bin");
        *id = if (*id as usize) < size { *id + (at / row_len * size) as i64 } else { -1 };
    }
    let weights = if weights.is_empty() || is_binary {
        weights.constant(1.0)?.splat(&[ids.len()])?
    } else {
        weights.reshape(&[ids.len()])?
    };
    let combine = if is_binary { Binary::Maximum } else { Binary::Add };
    let bins =
        index::segments(&weights, &Tensor::vector(ids), count, (&zero_like(&weights)?, combine))?;
    bins.reshape(&shape[usize::from(!is_batched)..])
}

fn bucketize(call: &Call<'_>) -> Result<Tensor> {
    let edges: Vec<f64> =
        call.read("boundaries", |all| all.as_array()?.iter().map(|x| x.as_float()).collect())?;
    ensure!(edges.is_sorted(), "the boundaries are out of order");
    let (x, edges) = (call.only()?, layout::expand_dims(&Tensor::vector(edges), 0)?);
    search::search_sorted(&edges, &x.cast(DType::F64)?.reshape(&[1, x.len()])?, true)?
        .reshape(x.shape())
}
