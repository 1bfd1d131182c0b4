//! Advancing the state of a random number generator, which is a counter followed by a key.

use super::formula::Formula;
use crate::prelude::*;
use atoll_dialect_tf::ops::{Pack, Pad, RngReadAndSkip, constant_tensor};

/// The op returns the old state padded to the size of the largest.
const LARGEST_STATE: i64 = 3;
/// How far the counter moves for each number that is skipped.
const STRIDE: i64 = 256;

pub(super) fn read_and_skip(ir: &mut Body, op: RngReadAndSkip) -> Option<()> {
    let (variable, algorithm, count) = (op.resource(ir), op.alg(ir), op.delta(ir));
    let algorithm = constant_tensor(ir, algorithm).filter(|dense| dense.len() == 1)?;
    let size = match algorithm.int(0)? {
        1 | 3 => 3, // Philox, which is also the automatic choice.
        2 => 2,     // ThreeFry.
        _ => return None,
    };
    let state = Type::tensor(&[size], Type::I64);
    let padded = Type::tensor(&[LARGEST_STATE], Type::I64);
    if types::subtypes(ir.ty(variable)) != [state] || ir.ty(op.value(ir)) != padded {
        return None;
    }

    let f = Formula::before(ir, op.op(), Type::U64);
    let old = f.term(variable).read();
    let mut words = old.unpack(size as usize);
    let distance = f.term(count) * f.number(STRIDE);
    let carries = (size == 3).then(|| (f.number(0), f.number(1)));
    let low = words[0].cast(Type::U64);
    let sum = low + distance;
    words[0] = sum.cast(Type::I64);
    if let Some((zero, one)) = carries {
        let carry = sum.less(low).select(one, zero);
        words[1] = (words[1].cast(Type::U64) + carry).cast(Type::I64);
    }
    let words: Vec<Value> = words.iter().map(|word| word.value).collect();
    f.term(variable).write(f.build(|b| Pack::build(b, &words, state).set_axis(b, 0).output(b)));
    let padding = Dense::from_ints(Type::tensor(&[1, 2], Type::I64), [0, LARGEST_STATE - size]);
    let padding = f.constant(padding);
    let returned = f.build(|b| Pad::build(b, old.value, padding.value, padded).output(b)).value;
    ir.replace_op(op, &[returned]);
    Some(())
}
