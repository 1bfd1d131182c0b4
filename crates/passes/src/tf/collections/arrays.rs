//! A tensor array becomes a local variable that holds a buffer, and so does each of its gradients.
//!
//! ```text
//! %a, %flow = "tf.TensorArrayV3"(%size)                buffer = zeros
//! "tf.TensorArrayWriteV3"(%a, %i, %x, %flow)     =>    buffer[%i] = %x
//! %y = "tf.TensorArrayReadV3"(%a, %j, %flow)           %y = buffer[%j]
//! ```

use super::buffer::{capacity, element_shape, stored};
use super::{Collection, Companion, Family, Mode, Site, users, walk};
use crate::prelude::*;
use atoll_dialect_tf::attrs;
use atoll_dialect_tf::ops::{
    AssignVariable, TensorArrayConcatV3, TensorArrayGatherV3, TensorArrayGradV3, TensorArrayReadV3,
    TensorArrayScatterV3, TensorArraySizeV3, TensorArraySplitV3, TensorArrayV3, TensorArrayWriteV3,
};

/// `--tf-tensor-array-ops-decomposition`.
pub static TENSOR_ARRAY_DECOMPOSITION: Pass = Pass::per_module(
    "tf-tensor-array-ops-decomposition",
    "Replaces each tensor array with a local variable that holds a buffer.",
    |module, _| walk::run(module, &ARRAYS),
);

static ARRAYS: Family = Family {
    noun: "tensor array",
    suffix: "_tensorarray_decomposed",
    is_value: false,
    hides_callees: true,
    skips_nested_identities: true,
    rewrite,
    companions: used_gradients,
};

/// A scatter takes a dozen ops for each index.
const MAX_SCATTERED: i64 = 1 << 16;

fn rewrite(site: &mut Site<'_>, kind: Tf) -> Result {
    match kind {
        Tf::TensorArrayV3 => create(site, site.view()),
        Tf::TensorArrayReadV3 => read(site, site.view()),
        Tf::TensorArrayWriteV3 => write(site, site.view()),
        Tf::TensorArrayConcatV3 => concat(site, site.view()),
        Tf::TensorArraySplitV3 => split(site, site.view()),
        Tf::TensorArrayGatherV3 => gather(site, site.view()),
        Tf::TensorArrayScatterV3 => scatter(site, site.view()),
        Tf::TensorArraySizeV3 => size(site, site.view()),
        Tf::TensorArrayGradV3 => open_gradient(site, site.view()),
        Tf::TensorArrayCloseV3 => site.finish(&[]),
        _ => Ok(()),
    }
}

fn buffer_type(site: &Site<'_>, array: Value) -> Result<Type> {
    site.collection(array).map(|_| stored(site.ir, array))
}

fn create(site: &mut Site<'_>, op: TensorArrayV3) -> Result {
    let (size, handle, flow) = (op.size(site.ir), op.handle(site.ir), op.flow(site.ir));
    if op.dynamic_size(site.ir) {
        return Err(site
            .error("may grow, which a buffer cannot")
            .help("set `dynamic_size` to false"));
    }
    let shape = static_shape(op.element_shape(site.ir)).or_else(|| {
        let users = users::of(site, [(None, handle)]);
        users.into_iter().find_map(|(ir, op)| shape_in_use(ir, op))
    });
    let element = shape.zip(op.dtype(site.ir).and_then(Attr::as_type));
    let (shape, element) = element.ok_or_else(|| site.unknown_elements())?;
    let ty = site.buffer_type(size, Type::tensor(&shape, element))?;
    let has_flow = site.ir.has_uses(flow);
    let mut e = site.emit();
    let zeros = e.zeros(ty);
    let array = e.variable(ty);
    e.write(array, zeros);
    // The variable orders the accesses now, so any number will do for the flow.
    let flow = has_flow.then(|| e.constant(Dense::scalar(Type::F32, 0)));
    site.known.insert(array, Collection::default());
    site.finish(&[&[array], flow.as_slice()].concat())
}

fn static_shape(declared: Option<&Attr>) -> Option<Vec<i64>> {
    let sizes = attrs::as_shape(declared?)??;
    sizes.iter().all(|&size| size >= 0).then_some(sizes)
}

/// The shape of an element, if `op` tells it.
fn shape_in_use(ir: &Body, op: Op) -> Option<Vec<i64>> {
    let of_rows = |rows: Value| Some(ir.ty(rows).static_shape()?.get(1..)?.to_vec());
    if let Some(write) = ir.cast::<TensorArrayWriteV3>(op) {
        return Some(ir.ty(write.value(ir)).static_shape()?.to_vec());
    }
    if let Some(scatter) = ir.cast::<TensorArrayScatterV3>(op) {
        return of_rows(scatter.value(ir));
    }
    let gather = ir.cast::<TensorArrayGatherV3>(op)?;
    of_rows(gather.value(ir)).or_else(|| static_shape(gather.element_shape(ir)))
}

fn read(site: &mut Site<'_>, op: TensorArrayReadV3) -> Result {
    let (array, index) = (op.handle(site.ir), op.index(site.ir));
    site.collection(array)?;
    let mut e = site.emit();
    let (buffer, index) = (e.read(array), e.reshape(index, &[1]));
    let element = e.get(buffer, index);
    site.finish(&[element])
}

fn write(site: &mut Site<'_>, op: TensorArrayWriteV3) -> Result {
    let (array, index) = (op.handle(site.ir), op.index(site.ir));
    let (element, flow) = (op.value(site.ir), op.flow_in(site.ir));
    let mode = site.collection(array)?.mode;
    let mut e = site.emit();
    let (buffer, index) = (e.read(array), e.reshape(index, &[1]));
    let old = (mode == Mode::Accumulating).then(|| e.row(buffer, index));
    let row = e.make_row(buffer, element);
    let row = old.map_or(row, |old| e.add(row, old));
    let buffer = e.set_row(buffer, index, row);
    e.write(array, buffer);
    site.finish(&[flow])
}

fn concat(site: &mut Site<'_>, op: TensorArrayConcatV3) -> Result {
    let array = op.handle(site.ir);
    let ty = buffer_type(site, array)?;
    let Some((&length, rest)) = element_shape(ty).split_first() else {
        return Err(site.error("cannot join scalars").help("gather them instead"));
    };
    let joined = [&[capacity(ty) * length], rest].concat();
    site.checked(ty.with_shape(&joined))?;
    let mut e = site.emit();
    let buffer = e.read(array);
    let joined = e.reshape(buffer, &joined);
    let lengths = e.constant(Dense::from_ints(Type::tensor(&[capacity(ty)], Type::I64), [length]));
    site.finish(&[joined, lengths])
}

fn split(site: &mut Site<'_>, op: TensorArraySplitV3) -> Result {
    let (array, joined, flow) = (op.handle(site.ir), op.value(site.ir), op.flow_in(site.ir));
    let ty = buffer_type(site, array)?;
    let mut e = site.emit();
    let (elements, buffer) = (e.reshape(joined, ty.shape().unwrap_or_default()), e.read(array));
    let buffer = e.add(buffer, elements);
    e.write(array, buffer);
    site.finish(&[flow])
}

fn gather(site: &mut Site<'_>, op: TensorArrayGatherV3) -> Result {
    let (array, indices) = (op.handle(site.ir), op.indices(site.ir));
    site.collection(array)?;
    let mut e = site.emit();
    let buffer = e.read(array);
    let elements = e.gather(buffer, indices);
    site.finish(&[elements])
}

fn scatter(site: &mut Site<'_>, op: TensorArrayScatterV3) -> Result {
    let (array, indices) = (op.handle(site.ir), op.indices(site.ir));
    let (elements, flow) = (op.value(site.ir), op.flow_in(site.ir));
    site.collection(array)?;
    if !matches!(site.ir.ty(indices).shape(), Some([0..=MAX_SCATTERED])) {
        return Err(site.error(format!("needs a known number of indices, at most {MAX_SCATTERED}")));
    }
    let mut e = site.emit();
    let buffer = e.read(array);
    let buffer = e.scatter_add(buffer, indices, elements);
    e.write(array, buffer);
    site.finish(&[flow])
}

fn size(site: &mut Site<'_>, op: TensorArraySizeV3) -> Result {
    let size = capacity(buffer_type(site, op.handle(site.ir))?);
    let size = site.emit().scalar(size);
    site.finish(&[size])
}

fn open_gradient(site: &mut Site<'_>, op: TensorArrayGradV3) -> Result {
    let (array, flow) = (op.handle(site.ir), op.flow_in(site.ir));
    site.collection(array)?;
    let gradient = gradient(site, array, &source(site.ir, op));
    site.finish(&[gradient, flow])
}

/// The name that tells the gradients of one array apart.
fn source(ir: &Body, op: TensorArrayGradV3) -> Bytes {
    op.source(ir).cloned().unwrap_or_default()
}

/// The gradients that `funcs` ask for of `array`, which is their argument at `index`.
fn used_gradients(
    site: &mut Site<'_>,
    array: Value,
    index: usize,
    funcs: &[Func],
) -> Vec<Companion> {
    let users = users::of(site, users::args(site, funcs, index));
    let sources: IndexSet<Bytes> =
        users.into_iter().filter_map(|(ir, op)| Some(source(ir, ir.cast(op)?))).collect();
    sources.into_iter().map(|source| (source.clone(), gradient(site, array, &source))).collect()
}

/// The variable for one gradient of `array`, made on first use.
fn gradient(site: &mut Site<'_>, array: Value, source: &Bytes) -> Value {
    let made = site.known[&array].companions.iter().find(|(name, _)| name == source);
    let gradient = match made {
        Some(&(_, gradient)) => gradient,
        None => {
            let ty = stored(site.ir, array);
            let mut e = site.emit();
            let (gradient, zeros) = (e.variable(ty), e.zeros(ty));
            e.write(gradient, zeros);
            site.known.entry(array).or_default().companions.push((source.clone(), gradient));
            gradient
        }
    };
    bring_into_scope(site.ir, gradient, site.op);
    site.known.entry(gradient).or_default().mode = Mode::Accumulating;
    gradient
}

/// Moves a gradient that was made inside an earlier region, with the ops that clear it, out to
/// where `user` sees it.
fn bring_into_scope(ir: &mut Body, gradient: Value, user: Op) {
    let Some(first) = ir.defining_op(gradient) else { return };
    let is_seen = |op: Op| ir.parent_block(op).is_some_and(|b| ir.ancestor_in(b, user).is_some());
    let anchor = std::iter::once(first).chain(ir.ancestors(first)).find(|&op| is_seen(op));
    let Some(anchor) = anchor.filter(|&anchor| anchor != first) else { return };
    let mut next = Some(first);
    while let Some(op) = next {
        next = if ir.isa::<AssignVariable>(op) { None } else { ir.next_op(op) };
        ir.move_before(op, anchor);
    }
}
