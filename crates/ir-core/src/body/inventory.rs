//! What a body holds, by kind of op, so that finding a few ops does not take a walk over all.

use super::{Body, Op};
use crate::collections::HashMap;
use crate::{Attr, Dict, Kind, OpDef, View};
use smallvec::SmallVec;

/// A walk is faster than sorting, once more than one op in this many is wanted.
const RARE: usize = 16;

#[derive(Clone, Default)]
pub(super) struct Inventory(HashMap<&'static OpDef, Stock>);

/// The ops of one kind.
#[derive(Clone, Default)]
struct Stock {
    /// The live ones, attached or not.
    count: usize,
    /// All of those, among some that are erased, of another kind by now, or listed twice.
    ops: Vec<Op>,
    /// A bit for each attribute name that one has ever had, and [`SYMBOLS`].
    keys: u128,
}

/// Stands for any attribute that refers to a symbol.
const SYMBOLS: u128 = 1 << 127;

#[inline]
fn key_bit(key: &str) -> u128 {
    let byte = |index: usize| key.as_bytes().get(index).map_or(0, |&byte| usize::from(byte));
    1 << ((key.len() * 29 + byte(key.len() / 2) * 7 + byte(key.len().wrapping_sub(1))) % 127)
}

#[inline]
pub(super) fn entry_bits(key: &str, value: &Attr) -> u128 {
    let mut bits = key_bit(key);
    if matches!(value, Attr::Symbol(_) | Attr::Array(_) | Attr::Dict(_) | Attr::Dialect(_)) {
        value.for_each_symbol(&mut |_| bits |= SYMBOLS);
    }
    bits
}

#[inline]
pub(super) fn dict_bits(attrs: &Dict) -> u128 {
    attrs.iter().fold(0, |bits, (key, value)| bits | entry_bits(key, value))
}

impl Body {
    /// Notes that `op` is new, or new to its kind.
    #[inline]
    pub(super) fn add_to_stock(&mut self, op: Op) {
        let data = &self.ops[op];
        let stock = self.inventory.0.entry(data.def).or_default();
        if stock.ops.len() > 2 * stock.count + 32 {
            stock.ops.retain(|&op| self.ops.contains(op) && self.ops[op].def == data.def);
            stock.ops.sort_unstable_by_key(|&op| crate::Handle::slot(op));
            stock.ops.dedup();
        }
        stock.count += 1;
        stock.ops.push(op);
        stock.keys |= dict_bits(&data.attrs);
    }

    #[inline]
    pub(super) fn take_from_stock(&mut self, def: &'static OpDef) {
        self.inventory.0.entry(def).or_default().count -= 1;
    }

    #[inline]
    pub(super) fn note_attrs(&mut self, op: Op, bits: u128) {
        self.inventory.0.entry(self.ops[op].def).or_default().keys |= bits;
    }

    /// The number of ops of a kind, at any depth. It takes constant time.
    pub fn count(&self, kind: impl Kind) -> usize {
        self.inventory.0.get(kind.def()).map_or(0, |stock| stock.count)
    }

    /// Whether there is any op of a kind. It takes constant time.
    pub fn contains(&self, kind: impl Kind) -> bool {
        self.count(kind) > 0
    }

    /// The kinds of which there is any op, in no fixed order.
    pub fn kinds(&self) -> impl Iterator<Item = &'static OpDef> {
        self.kinds_with(0)
    }

    /// False if no op has the attribute `key`; true proves nothing. It looks at no op.
    pub fn may_have_attr(&self, key: &str) -> bool {
        self.kinds_with(key_bit(key)).next().is_some()
    }

    /// The ops of kind `T`, inner ones first. The list stays as it is while the body changes.
    pub fn snapshot<T: View>(&self) -> Vec<T> {
        self.find_all(&[T::DEF]).into_iter().map(T::assume).collect()
    }

    /// The ops of any of `kinds`, inner ones first.
    pub fn snapshot_of<K: Kind>(&self, kinds: &[K]) -> Vec<Op> {
        self.find_all(&kinds.iter().map(|kind| kind.def()).collect::<SmallVec<[_; 16]>>())
    }

    /// The ops under the root that have the attribute `key`, inner ones first.
    pub fn snapshot_with_attr(&self, key: &str) -> Vec<Op> {
        self.find_with(key_bit(key), |op| self.has_attr(op, key))
    }

    /// The ops under the root whose attributes refer to a symbol, inner ones first.
    pub fn symbol_users(&self) -> Vec<Op> {
        self.find_with(SYMBOLS, |op| dict_bits(self.attrs(op)) & SYMBOLS != 0)
    }

    fn kinds_with(&self, bits: u128) -> impl Iterator<Item = &'static OpDef> {
        let stocks = self.inventory.0.iter();
        stocks.filter(move |(_, s)| s.count > 0 && s.keys & bits == bits).map(|(def, _)| *def)
    }

    fn find_with(&self, bits: u128, is_wanted: impl Fn(Op) -> bool) -> Vec<Op> {
        let defs: SmallVec<[_; 16]> = self.kinds_with(bits).collect();
        self.find(&defs, |op| op != self.root() && is_wanted(op))
    }

    fn find_all(&self, defs: &[&'static OpDef]) -> Vec<Op> {
        let defs: SmallVec<[_; 16]> = defs.iter().copied().filter(|&d| self.contains(d)).collect();
        self.find(&defs, |op| defs.contains(&self.def(op)))
    }

    /// The ops that `is_wanted`, all of which are of one of the kinds `defs`, in post-order.
    fn find(&self, defs: &[&'static OpDef], is_wanted: impl Fn(Op) -> bool) -> Vec<Op> {
        let count: usize = defs.iter().map(|&def| self.count(def)).sum();
        if count > self.op_count() / RARE {
            return self.walk_post(self.root()).filter(|&op| is_wanted(op)).take(count).collect();
        }
        let listed = defs.iter().flat_map(|def| &self.inventory.0[def].ops).copied();
        let wanted = listed.filter(|&op| self.is_live(op) && is_wanted(op));
        let mut paths: Vec<_> = wanted.filter_map(|op| Some((self.path_to(op)?, op))).collect();
        paths.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        paths.dedup_by_key(|path| path.1);
        paths.into_iter().map(|(_, op)| op).collect()
    }

    /// A key that sorts ops in post-order, unless `op` is not under the root.
    fn path_to(&self, mut op: Op) -> Option<SmallVec<[(u32, u32, u64); 4]>> {
        let mut path = smallvec::smallvec![(u32::MAX, 0, 0)];
        while op != self.root() {
            let block = &self.blocks[self.parent_block(op)?];
            let place = (self.regions[block.parent?].index, block.index, self.order_key(op));
            SmallVec::push(&mut path, place);
            op = block.owner?;
        }
        path.reverse();
        Some(path)
    }

    /// Whether the inventory knows all that it should of `op`.
    pub(super) fn is_in_stock(&self, op: Op) -> bool {
        let bits = dict_bits(self.attrs(op));
        self.inventory.0.get(self.def(op)).is_some_and(|stock| stock.keys & bits == bits)
    }
}
