//! Making ops at a place in a block.

use crate::{Block, Body, Dict, Kind, Loc, Op, Position, Type, Value, ValueMap};
use std::ops::{Deref, DerefMut};

/// Adds ops one after another at a place in a block. It also acts as the [`Body`] itself.
///
/// New ops take the location of the op that the builder was made from, unless
/// [`Builder::located`] says otherwise.
pub struct Builder<'a> {
    ir: &'a mut Body,
    /// `Before` or `End`, which stay right as ops are added.
    position: Position,
    loc: Loc,
}

impl Body {
    /// A builder that adds ops just before `op`.
    pub fn before(&mut self, op: impl Into<Op>) -> Builder<'_> {
        self.at(Position::Before(op.into()))
    }

    /// A builder that adds ops just after `op`.
    pub fn after(&mut self, op: impl Into<Op>) -> Builder<'_> {
        self.at(Position::After(op.into()))
    }

    /// A builder that adds ops at the start of `block`, with the location of the block's op.
    pub fn at_start(&mut self, block: Block) -> Builder<'_> {
        self.at(Position::Start(block))
    }

    /// A builder that adds ops at the end of `block`, with the location of the block's op.
    pub fn at_end(&mut self, block: Block) -> Builder<'_> {
        self.at(Position::End(block))
    }

    /// A builder that adds ops at `position`.
    pub fn at(&mut self, position: Position) -> Builder<'_> {
        let source = match position {
            Position::Before(op) | Position::After(op) => Some(op),
            Position::Start(block) | Position::End(block) => self.block_owner(block),
        };
        let loc = source.map_or(Loc::Unknown, |op| self.loc(op).clone());
        let (block, _, next) = self.neighbours(position);
        Builder { position: next.map_or(Position::End(block), Position::Before), loc, ir: self }
    }
}

impl Builder<'_> {
    /// The same builder, giving new ops the location `loc`.
    pub fn located(mut self, loc: Loc) -> Self {
        self.loc = loc;
        self
    }

    /// The same builder, giving new ops the location of `op`.
    pub fn located_as(mut self, op: impl Into<Op>) -> Self {
        self.loc = self.ir.loc(op).clone();
        self
    }

    /// Gives new ops the location `loc` from now on.
    pub fn set_location(&mut self, loc: Loc) {
        self.loc = loc;
    }

    /// The location that new ops get.
    pub fn location(&self) -> &Loc {
        &self.loc
    }

    /// Where the next op goes.
    pub fn position(&self) -> Position {
        self.position
    }

    /// Adds an op. Give it regions with [`Body::add_body`].
    pub fn op(&mut self, kind: impl Kind, operands: &[Value], results: &[Type], attrs: Dict) -> Op {
        let op = self.ir.create_op(kind.def(), operands, results, attrs, self.loc.clone());
        self.insert(op)
    }

    /// Adds an op with one result, and returns the result.
    pub fn value(&mut self, kind: impl Kind, operands: &[Value], ty: Type, attrs: Dict) -> Value {
        let op = self.op(kind, operands, &[ty], attrs);
        self.ir.result(op, 0)
    }

    /// Moves `op` here.
    pub fn insert(&mut self, op: impl Into<Op>) -> Op {
        let op = op.into();
        match self.position {
            // The anchor itself is already in place; what follows goes after it.
            Position::Before(anchor) if anchor == op => self.position = self.ir.after(op).position,
            position => self.ir.move_to(op, position),
        }
        op
    }

    /// Adds a copy of `op`. See [`Body::clone_op`].
    pub fn copy(&mut self, op: impl Into<Op>, map: &mut ValueMap) -> Op {
        let copy = self.ir.clone_op(op, map);
        self.insert(copy)
    }

    /// Adds a copy of an op of another body. See [`Body::import_op`].
    pub fn import(&mut self, from: &Body, op: impl Into<Op>, map: &mut ValueMap) -> Op {
        let copy = self.ir.import_op(from, op, map);
        self.insert(copy)
    }
}

impl Deref for Builder<'_> {
    type Target = Body;

    #[inline]
    fn deref(&self) -> &Body {
        self.ir
    }
}

impl DerefMut for Builder<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Body {
        self.ir
    }
}
