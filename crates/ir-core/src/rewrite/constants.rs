//! Keeps one of each constant, at the top of its function.

use crate::collections::{HashMap, HashSet};
use crate::ops::VALUE;
use crate::{Attr, Block, Body, Loc, Op, Position, Traits, Type};

/// The constants met so far in one sweep.
#[derive(Default)]
pub(super) struct ConstantPool {
    known: HashMap<(Block, &'static str, Attr, Type), Op>,
    hoisted: HashSet<Op>,
}

impl ConstantPool {
    /// Replaces `op` with an equal constant met earlier, or else hoists it.
    pub(super) fn add(&mut self, ir: &mut Body, op: Op) {
        let (Some(value), Some(home)) = (ir.attr(op, VALUE), home_block(ir, op)) else { return };
        let key = (home, ir.def(op).dialect(), value.clone(), ir.ty(ir.result(op, 0)));
        let first = *self.known.entry(key).or_insert(op);
        if first != op {
            // A constant that stands for several belongs to none of their places.
            ir.replace_with_op(op, first);
            ir.set_loc(first, Loc::Unknown);
            return;
        }
        let is_in_place = ir.parent_block(op) == Some(home)
            && ir.prev_op(op).is_none_or(|prev| self.hoisted.contains(&prev));
        if !is_in_place {
            ir.move_to(op, Position::Start(home));
            ir.set_loc(op, Loc::Unknown);
        }
        self.hoisted.insert(op);
    }
}

/// The entry block of the innermost region around `op` that constants may not leave.
fn home_block(ir: &Body, mut op: Op) -> Option<Block> {
    const BARRIERS: Traits =
        Traits::ISOLATED.union(Traits::KEEPS_CONSTANTS).union(Traits::UNREGISTERED);
    loop {
        let region = ir.parent_region(op)?;
        op = ir.region_owner(region)?;
        if op == ir.root() || ir.def(op).traits().intersects(BARRIERS) {
            return Some(ir.blocks(region)[0]);
        }
    }
}
