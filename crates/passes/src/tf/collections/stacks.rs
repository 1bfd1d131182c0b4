//! A stack becomes two local variables: a buffer and a length.
//!
//! ```text
//! %s = "tf.StackV2"(%max)              buffer = zeros;  length = 0
//! "tf.StackPushV2"(%s, %x)       =>    buffer[length] = %x;  length += 1
//! %y = "tf.StackPopV2"(%s)             length -= 1;  %y = buffer[length]
//! ```

use super::{Collection, Family, Mode, Site, users, walk};
use crate::prelude::*;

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
        Tf::StackV2 => create(site),
        Tf::StackPushV2 => push(site),
        Tf::StackPopV2 => pop(site),
        Tf::StackCloseV2 => site.parts::<1, 0>().and_then(|_| site.finish(&[])),
        _ => Ok(()),
    }
}

fn create(site: &mut Site<'_>) -> Result {
    let ([capacity], [handle]) = site.parts()?;
    let pushed = users::of(site, [(None, handle)]).into_iter().find_map(|(ir, op)| {
        let ty = ir.ty(*ir.operands(op).get(1)?);
        (ir.is(op, Tf::StackPushV2) && ty.static_shape().is_some()).then_some(ty)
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

fn push(site: &mut Site<'_>) -> Result {
    let ([stack, element], [_]) = site.parts()?;
    let length = site.collection(stack)?.length();
    let mut e = site.emit();
    let (buffer, top) = (e.read(stack), e.read(length));
    let buffer = e.set(buffer, top, element);
    e.write(stack, buffer);
    let top = e.step(Tf::AddV2, top);
    e.write(length, top);
    site.finish(&[element])
}

fn pop(site: &mut Site<'_>) -> Result {
    let ([stack], [_]) = site.parts()?;
    let length = site.collection(stack)?.length();
    let mut e = site.emit();
    let (buffer, top) = (e.read(stack), e.read(length));
    let top = e.step(Tf::Sub, top);
    let element = e.get(buffer, top);
    e.write(length, top);
    site.finish(&[element])
}
