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
use atoll_ir_core::Key;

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

const ELEMENT_SHAPE: Key = "element_shape";
/// Tells the gradients of one array apart.
const SOURCE: Key = "source";
/// A scatter takes a dozen ops for each index.
const MAX_SCATTERED: i64 = 1 << 16;

fn rewrite(site: &mut Site<'_>, kind: Tf) -> Result {
    match kind {
        Tf::TensorArrayV3 => create(site),
        Tf::TensorArrayReadV3 => read(site),
        Tf::TensorArrayWriteV3 => write(site),
        Tf::TensorArrayConcatV3 => concat(site),
        Tf::TensorArraySplitV3 => split(site),
        Tf::TensorArrayGatherV3 => gather(site),
        Tf::TensorArrayScatterV3 => scatter(site),
        Tf::TensorArraySizeV3 => {
            let ([array, _], [_]) = site.parts()?;
            let size = capacity(buffer_type(site, array)?);
            let size = site.emit().scalar(size);
            site.finish(&[size])
        }
        Tf::TensorArrayGradV3 => {
            let ([array, flow], [_, _]) = site.parts()?;
            site.collection(array)?;
            let gradient = gradient(site, array, &source(site.ir, site.op));
            site.finish(&[gradient, flow])
        }
        Tf::TensorArrayCloseV3 => site.parts::<1, 0>().and_then(|_| site.finish(&[])),
        _ => Ok(()),
    }
}

fn buffer_type(site: &Site<'_>, array: Value) -> Result<Type> {
    site.collection(array).map(|_| stored(site.ir, array))
}

fn create(site: &mut Site<'_>) -> Result {
    let ([size], [handle, flow]) = site.parts()?;
    if site.ir.bool_attr(site.op, "dynamic_size") == Some(true) {
        return Err(site
            .error("may grow, which a buffer cannot")
            .help("set `dynamic_size` to false"));
    }
    let shape = declared_shape(site.ir, site.op).or_else(|| {
        let users = users::of(site, [(None, handle)]);
        users.into_iter().find_map(|(ir, op)| shape_in_use(ir, op))
    });
    let element = shape.zip(site.ir.attr(site.op, "dtype").and_then(Attr::as_type));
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

fn declared_shape(ir: &Body, op: Op) -> Option<Vec<i64>> {
    let sizes = attrs::as_shape(ir.attr(op, ELEMENT_SHAPE)?)??;
    sizes.iter().all(|&size| size >= 0).then_some(sizes)
}

/// The shape of an element, if `op` tells it.
fn shape_in_use(ir: &Body, op: Op) -> Option<Vec<i64>> {
    let of_rows = |&rows: &Value| Some(ir.ty(rows).static_shape()?.get(1..)?.to_vec());
    match Tf::of(ir, op)? {
        Tf::TensorArrayWriteV3 => Some(ir.ty(*ir.operands(op).get(2)?).static_shape()?.to_vec()),
        Tf::TensorArrayScatterV3 => of_rows(ir.operands(op).get(2)?),
        Tf::TensorArrayGatherV3 => {
            of_rows(ir.results(op).first()?).or_else(|| declared_shape(ir, op))
        }
        _ => None,
    }
}

fn read(site: &mut Site<'_>) -> Result {
    let ([array, index, _], [_]) = site.parts()?;
    site.collection(array)?;
    let mut e = site.emit();
    let (buffer, index) = (e.read(array), e.reshape(index, &[1]));
    let element = e.get(buffer, index);
    site.finish(&[element])
}

fn write(site: &mut Site<'_>) -> Result {
    let ([array, index, element, flow], [_]) = site.parts()?;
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

fn concat(site: &mut Site<'_>) -> Result {
    let ([array, _], [_, _]) = site.parts()?;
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

fn split(site: &mut Site<'_>) -> Result {
    let ([array, joined, _, flow], [_]) = site.parts()?;
    let ty = buffer_type(site, array)?;
    let mut e = site.emit();
    let (elements, buffer) = (e.reshape(joined, ty.shape().unwrap_or_default()), e.read(array));
    let buffer = e.add(buffer, elements);
    e.write(array, buffer);
    site.finish(&[flow])
}

fn gather(site: &mut Site<'_>) -> Result {
    let ([array, indices, _], [_]) = site.parts()?;
    site.collection(array)?;
    let mut e = site.emit();
    let buffer = e.read(array);
    let elements = e.gather(buffer, indices);
    site.finish(&[elements])
}

fn scatter(site: &mut Site<'_>) -> Result {
    let ([array, indices, elements, flow], [_]) = site.parts()?;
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

fn source(ir: &Body, op: Op) -> Bytes {
    ir.bytes_attr(op, SOURCE).cloned().unwrap_or_else(|| "".into())
}

/// The gradients that `funcs` ask for of `array`, which is their argument at `index`.
fn used_gradients(
    site: &mut Site<'_>,
    array: Value,
    index: usize,
    funcs: &[Func],
) -> Vec<Companion> {
    let users = users::of(site, users::args(site, funcs, index));
    let asking = users.into_iter().filter(|&(ir, op)| ir.is(op, Tf::TensorArrayGradV3));
    let sources: IndexSet<Bytes> = asking.map(|(ir, op)| source(ir, op)).collect();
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
        next = ir.next_op(op).filter(|_| !ir.is(op, Tf::AssignVariableOp));
        ir.move_before(op, anchor);
    }
}
