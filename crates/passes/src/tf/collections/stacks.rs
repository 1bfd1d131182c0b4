//! A stack becomes two local variables: a buffer and a length.
//!
//! ```text
//! %s = "tf.StackV2"(%max)              buffer = zeros;  length = 0
//! "tf.StackPushV2"(%s, %x)       =>    buffer[length] = %x;  length += 1
//! %y = "tf.StackPopV2"(%s)             length -= 1;  %y = buffer[length]
//! ```

use super::{Collection, Family, Mode, Site, users, walk};
use crate::prelude::*;
use atoll_dialect_tf::ops::{StackPopV2, StackPushV2, StackV2};

/// `--tf-stack-ops-decomposition`.
pub static STACK_DECOMPOSITION: Pass = Pass::per_module(
    "tf-stack-ops-decomposition",
    "Replaces each stack with local variables for a buffer and a length.",
    |module, _| walk::run(module, &STACKS),
);

static STACKS: Family = Family {
    noun: "stack",
    suffix: "_stack_decomposed",
    is_value: false,
    hides_callees: false,
    skips_nested_identities: false,
    rewrite,
    companions: Site::all_companions,
};

fn rewrite(site: &mut Site<'_>, kind: Tf) -> Result {
    match kind {
        Tf::StackV2 => create(site, site.view()),
        Tf::StackPushV2 => push(site, site.view()),
        Tf::StackPopV2 => pop(site, site.view()),
        Tf::StackCloseV2 => site.finish(&[]),
        _ => Ok(()),
    }
}

fn create(site: &mut Site<'_>, op: StackV2) -> Result {
    let (capacity, handle) = (op.max_size(site.ir), op.handle(site.ir));
    let pushed = users::of(site, [(None, handle)]).into_iter().find_map(|(ir, op)| {
        let ty = ir.ty(ir.cast::<StackPushV2>(op)?.elem(ir));
        ty.static_shape().is_some().then_some(ty)
    });
    let ty = site.buffer_type(capacity, pushed.ok_or_else(|| site.unknown_elements())?)?;
    let mut e = site.emit();
    let zeros = e.zeros(ty);
    let (stack, length) = (e.variable(ty), e.variable(Type::tensor(&[1], Type::I32)));
    let empty = e.vector(&[0]);
    e.write(length, empty);
    e.write(stack, zeros);
    site.known.insert(stack, Collection::with_length(length, Mode::Plain));
    site.finish(&[stack])
}

fn push(site: &mut Site<'_>, op: StackPushV2) -> Result {
    let (stack, element) = (op.handle(site.ir), op.elem(site.ir));
    let length = site.collection(stack)?.length();
    let mut e = site.emit();
    let (buffer, top) = (e.read(stack), e.read(length));
    let buffer = e.set(buffer, top, element);
    e.write(stack, buffer);
    let top = e.increment(top);
    e.write(length, top);
    site.finish(&[element])
}

fn pop(site: &mut Site<'_>, op: StackPopV2) -> Result {
    let stack = op.handle(site.ir);
    let length = site.collection(stack)?.length();
    let mut e = site.emit();
    let (buffer, top) = (e.read(stack), e.read(length));
    let top = e.decrement(top);
    let element = e.get(buffer, top);
    e.write(length, top);
    site.finish(&[element])
}
