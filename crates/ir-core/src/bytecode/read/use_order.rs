//! Puts the uses of values in the order that the file asks for.
//!
//! With no word from the file, the uses of a value run from the last op in the text to the first.
//! Reading ops in order gives just that, except where a value is used before it is defined.

use super::cursor::Cursor;
use crate::{Body, HandleMap, Op, Result, Use, Value};
use std::cmp::Reverse;

/// The values of one body whose uses must be sorted once all of them have been read.
#[derive(Default)]
pub(super) struct UseOrders {
    /// Each value with the uses that move: the place of each in the plain order, and where it goes.
    moves: HandleMap<Value, Vec<(u64, u64)>>,
    values: Vec<Value>,
}

impl UseOrders {
    /// Notes that `value` was used before it was defined.
    pub(super) fn note_early_use(&mut self, value: Value) {
        self.moves_of(value);
    }

    fn moves_of(&mut self, value: Value) -> &mut Vec<(u64, u64)> {
        if !self.moves.contains(value) {
            self.values.push(value);
        }
        self.moves.get_or_default(value)
    }

    /// Reads the orders of some of `values`, which are the results of an op or a block's arguments.
    pub(super) fn read(&mut self, values: &[Value], cursor: &mut Cursor<'_>) -> Result {
        let count = if values.len() > 1 { cursor.count()? } else { 1 };
        for _ in 0..count {
            let index = if values.len() > 1 { cursor.varint()? } else { 0 };
            let moves = self.moves_of(*cursor.item(values, index, "value")?);
            let (numbers, are_pairs) = cursor.flagged()?;
            for next in 0..numbers >> u8::from(are_pairs) {
                let place = cursor.varint()?;
                moves.push((if are_pairs { cursor.varint()? } else { next }, place));
            }
        }
        Ok(())
    }

    pub(super) fn apply(self, ir: &mut Body, at: &Cursor<'_>) -> Result {
        if self.values.is_empty() {
            return Ok(());
        }
        let mut numbers = HandleMap::<Op, usize>::with_capacity(ir.op_count());
        for (number, op) in ir.walk(ir.root()).enumerate() {
            numbers.insert(op, number);
        }
        for &value in &self.values {
            let mut plain: Vec<Use> = ir.uses(value).collect();
            plain.sort_unstable_by_key(|it| Reverse((numbers.get(it.op), it.index)));
            let mut placed: Vec<(u64, Use)> = (0..).zip(plain).collect();
            for &(from, to) in self.moves.get(value).into_iter().flatten() {
                at.item(&placed, from, "use")?;
                placed[from as usize].0 = to;
            }
            placed.sort_unstable_by_key(|it| it.0);
            if (0..).zip(&placed).any(|(place, it)| place != it.0) {
                return Err(at.error("the order of a value's uses does not fit them"));
            }
            for &(_, Use { op, index }) in placed.iter().rev() {
                ir.set_operand(op, index, value);
            }
        }
        Ok(())
    }
}
