//! What is stored for each op, value, block and region. A graph has three ops, a block and a region
//! for each node, so these are as small as they can be: the usual case is inline, the rest boxed.

use super::handles::{Handle, Raw};
use super::uses::{NO_USE, Span};
use super::{Block, Op, Owner, Region, Value};
use crate::{Dict, Loc, OpDef, Traits, Type};
use smallvec::SmallVec;

#[derive(Clone)]
pub(crate) struct OpData {
    pub def: &'static OpDef,
    pub parent: Option<Block>,
    pub prev: Option<Op>,
    pub next: Option<Op>,
    /// Increases along the block.
    pub order: u64,
    pub operands: Span,
    pub parts: Parts,
    pub attrs: Dict,
    pub loc: Loc,
}

/// The results and the regions of an op.
#[derive(Clone)]
pub(crate) enum Parts {
    Few { results: [Value; 2], used: Used, region: Option<Region> },
    Many(Box<ManyParts>),
}

/// How many of the inline results there are. As an enum it needs no bounds check.
#[derive(Clone, Copy)]
pub(crate) enum Used {
    None,
    One,
    Two,
}

#[derive(Clone)]
pub(crate) struct ManyParts {
    pub results: Vec<Value>,
    pub regions: Vec<Region>,
}

impl Parts {
    /// One result for each of `types`, which `make` makes from its index and that.
    #[inline(always)]
    pub(crate) fn with_results<T: Copy>(
        types: &[T],
        mut make: impl FnMut(usize, T) -> Value,
    ) -> Parts {
        let unused = Value::from_raw(Raw::FILLER);
        let (results, used) = match *types {
            [] => ([unused; 2], Used::None),
            [only] => ([make(0, only), unused], Used::One),
            [first, second] => ([make(0, first), make(1, second)], Used::Two),
            _ => {
                let results = types.iter().enumerate().map(|(i, &ty)| make(i, ty)).collect();
                return Parts::Many(Box::new(ManyParts { results, regions: Vec::new() }));
            }
        };
        Parts::Few { results, used, region: None }
    }

    #[inline(always)]
    pub(crate) fn results(&self) -> &[Value] {
        match self {
            Parts::Few { results, used, .. } => &results[..*used as usize],
            Parts::Many(many) => &many.results,
        }
    }

    #[inline(always)]
    pub(crate) fn regions(&self) -> &[Region] {
        match self {
            Parts::Few { region, .. } => region.as_slice(),
            Parts::Many(many) => &many.regions,
        }
    }

    pub(crate) fn insert_result(&mut self, index: usize, value: Value) {
        match (&mut *self, index) {
            (Parts::Few { results, used: used @ Used::None, .. }, 0) => {
                (results[0], *used) = (value, Used::One);
            }
            (Parts::Few { results, used: used @ Used::One, .. }, 1) => {
                (results[1], *used) = (value, Used::Two);
            }
            _ => self.spill().results.insert(index, value),
        }
    }

    #[inline]
    pub(crate) fn push_region(&mut self, new: Region) {
        match self {
            Parts::Few { region: region @ None, .. } => *region = Some(new),
            _ => self.spill().regions.push(new),
        }
    }

    /// The parts as lists that can change freely.
    pub(crate) fn spill(&mut self) -> &mut ManyParts {
        if let Parts::Few { .. } = self {
            let (results, regions) = (self.results().to_vec(), self.regions().to_vec());
            *self = Parts::Many(Box::new(ManyParts { results, regions }));
        }
        let Parts::Many(many) = self else { unreachable!("the parts were just spilled") };
        many
    }
}

/// Packed, so that with its arena's version it takes three words.
#[derive(Clone, Copy)]
#[repr(C, packed(4))]
pub(super) struct ValueData {
    pub ty: Type,
    owner: Raw,
    /// Its place among the owner's results or arguments, [`IS_ARGUMENT`] and [`IS_CONSTANT`].
    place: u32,
    /// The newest use, as a slot of the operand pool.
    pub first_use: u32,
}

const IS_ARGUMENT: u32 = 1 << 31;
/// Its op has [`Traits::CONSTANT`]. Every fold asks, and the op is seldom in the cache.
const IS_CONSTANT: u32 = 1 << 30;
const FLAGS: u32 = IS_ARGUMENT | IS_CONSTANT;

impl ValueData {
    #[inline]
    pub(super) fn result(ty: Type, op: Op, def: &OpDef, index: usize) -> Self {
        let flag = if def.traits().contains(Traits::CONSTANT) { IS_CONSTANT } else { 0 };
        ValueData { ty, owner: op.raw(), place: index as u32 | flag, first_use: NO_USE }
    }

    #[inline]
    pub(super) fn arg(ty: Type, block: Block, index: usize) -> Self {
        ValueData { ty, owner: block.raw(), place: index as u32 | IS_ARGUMENT, first_use: NO_USE }
    }

    #[inline(always)]
    pub(super) fn is_constant(&self) -> bool {
        self.place & IS_CONSTANT != 0
    }

    #[inline(always)]
    pub(super) fn owner(&self) -> Owner {
        match self.place & IS_ARGUMENT {
            0 => Owner::Op(Op::from_raw(self.owner)),
            _ => Owner::Block(Block::from_raw(self.owner)),
        }
    }

    #[inline]
    pub(super) fn index(&self) -> usize {
        (self.place & !FLAGS) as usize
    }

    pub(super) fn set_index(&mut self, index: usize) {
        self.place = self.place & FLAGS | index as u32;
    }
}

#[derive(Clone, Default)]
pub(super) struct BlockData {
    pub parent: Option<Region>,
    /// The op that holds `parent`.
    pub owner: Option<Op>,
    /// Its place in the parent.
    pub index: u32,
    pub first: Option<Op>,
    pub last: Option<Op>,
    pub args: Option<Box<Args>>,
}

#[derive(Clone, Default)]
pub(super) struct Args {
    pub values: Vec<Value>,
    pub locs: Vec<Loc>,
}

#[derive(Clone, Default)]
pub(super) struct RegionData {
    pub parent: Option<Op>,
    /// Its place in the parent.
    pub index: u32,
    pub blocks: SmallVec<[Block; 1]>,
}

#[cfg(not(debug_assertions))]
const _: () = assert!(size_of::<OpData>() <= 80 && size_of::<ValueData>() <= 20);
