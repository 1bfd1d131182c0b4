//! What a body holds, by kind of op, so that finding a few ops does not take a walk over all.

use super::handles::Arena;
use super::store::OpData;
use super::{Body, Handle, Op};
use crate::collections::HashMap;
use crate::marks::Marks;
use crate::{Kind, OpDef, View};
use smallvec::SmallVec;

/// A walk is faster than sorting, once more than one op in this many is wanted.
const RARE: usize = 16;

/// How many kinds are found without hashing.
const HINTS: usize = 64;

#[derive(Clone)]
pub(super) struct Inventory {
    buckets: Vec<Bucket>,
    places: HashMap<&'static OpDef, usize>,
    /// By the address of a definition, where its bucket last was.
    hints: [u16; HINTS],
    /// A bit for the hint of each kind that there has been, and the marks of all the buckets. Most
    /// questions are about what is absent, and these answer without a miss in the cache.
    kinds: u64,
    marks: Marks,
}

/// The ops of one kind.
#[derive(Clone)]
struct Bucket {
    def: &'static OpDef,
    /// The live ones, attached or not.
    count: usize,
    /// All of those, among some that are erased, of another kind by now, or listed twice.
    ops: Vec<Op>,
    /// Those of all the attributes that one has ever had.
    marks: Marks,
}

impl Inventory {
    pub(super) fn new() -> Self {
        Inventory {
            buckets: Vec::new(),
            places: HashMap::new(),
            hints: [0; HINTS],
            kinds: 0,
            marks: Marks::NONE,
        }
    }

    /// Notes that `op` is new, or new to its kind.
    #[inline]
    pub(super) fn add(
        &mut self,
        op: Op,
        def: &'static OpDef,
        marks: Marks,
        ops: &Arena<Op, OpData>,
    ) {
        let bucket = self.bucket(def);
        if bucket.ops.len() > 2 * bucket.count + 32 {
            bucket.compact(ops);
        }
        bucket.count += 1;
        bucket.ops.push(op);
        bucket.marks |= marks;
        self.marks |= marks;
    }

    #[inline]
    pub(super) fn remove(&mut self, def: &'static OpDef) {
        self.bucket(def).count -= 1;
    }

    /// Notes that an op of the kind now has attributes with these marks.
    #[inline]
    pub(super) fn mark(&mut self, def: &'static OpDef, marks: Marks) {
        self.bucket(def).marks |= marks;
        self.marks |= marks;
    }

    #[inline(always)]
    fn bucket(&mut self, def: &'static OpDef) -> &mut Bucket {
        let hint = hint(def);
        let mut place = usize::from(self.hints[hint]);
        if self.buckets.get(place).is_none_or(|bucket| bucket.def != def) {
            place = self.place(def);
            self.hints[hint] = place as u16;
        }
        &mut self.buckets[place]
    }

    #[inline(never)]
    fn place(&mut self, def: &'static OpDef) -> usize {
        self.kinds |= 1 << hint(def);
        *self.places.entry(def).or_insert_with(|| {
            self.buckets.push(Bucket { def, count: 0, ops: Vec::new(), marks: Marks::NONE });
            self.buckets.len() - 1
        })
    }

    #[inline]
    fn get(&self, def: &'static OpDef) -> Option<&Bucket> {
        if self.kinds >> hint(def) & 1 == 0 {
            return None;
        }
        self.places.get(def).map(|&place| &self.buckets[place])
    }
}

#[inline(always)]
fn hint(def: &'static OpDef) -> usize {
    (std::ptr::from_ref(def).addr() as u32).wrapping_mul(0x9E37_79B9) as usize >> 26
}

impl Bucket {
    #[cold]
    fn compact(&mut self, ops: &Arena<Op, OpData>) {
        self.ops.retain(|&op| ops.contains(op) && ops[op].def == self.def);
        self.ops.sort_unstable_by_key(|op| op.slot());
        self.ops.dedup();
    }
}

impl Body {
    /// The number of ops of a kind, at any depth. It takes constant time.
    pub fn count(&self, kind: impl Kind) -> usize {
        self.inventory.get(kind.def()).map_or(0, |bucket| bucket.count)
    }

    /// Whether there is any op of a kind. It takes constant time.
    pub fn contains(&self, kind: impl Kind) -> bool {
        self.count(kind) > 0
    }

    /// The kinds of which there is any op, in no fixed order.
    pub fn kinds(&self) -> impl Iterator<Item = &'static OpDef> {
        self.buckets_with(Marks::NONE).map(|bucket| bucket.def)
    }

    /// False if no op has the attribute `key`; true proves nothing. It looks at no op.
    pub fn may_have_attr(&self, key: &str) -> bool {
        self.may_have(Marks::key(key))
    }

    /// False if no op refers to a symbol; true proves nothing. It looks at no op.
    pub fn may_name_symbols(&self) -> bool {
        self.may_have(Marks::SYMBOLS)
    }

    /// False if no op has attributes with `marks`.
    pub(crate) fn may_have(&self, marks: Marks) -> bool {
        self.buckets_with(marks).next().is_some()
    }

    /// Whether any op has the attribute `key` with a value that `accept` takes.
    pub fn any_attr(&self, key: &str, accept: impl Fn(&crate::Attr) -> bool) -> bool {
        let mut ops = self.listed(self.buckets_with(Marks::key(key)));
        ops.any(|op| self.attr(op, key).is_some_and(&accept))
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
        self.find_with(Marks::key(key), &|op| self.has_attr(op, key))
    }

    /// The ops under the root whose attributes refer to a symbol, inner ones first.
    pub fn symbol_users(&self) -> Vec<Op> {
        self.find_with(Marks::SYMBOLS, &|op| self.attrs(op).marks().has(Marks::SYMBOLS))
    }

    fn buckets_with(&self, marks: Marks) -> impl Iterator<Item = &Bucket> {
        let Inventory { buckets, marks: all, .. } = &self.inventory;
        let buckets = if all.has(marks) { &buckets[..] } else { &[] };
        buckets.iter().filter(move |bucket| bucket.count > 0 && bucket.marks.has(marks))
    }

    fn listed<'a>(&'a self, buckets: impl Iterator<Item = &'a Bucket>) -> impl Iterator<Item = Op> {
        buckets.flat_map(|bucket| &bucket.ops).copied().filter(|&op| self.is_live(op))
    }

    fn find_with(&self, marks: Marks, is_wanted: &dyn Fn(Op) -> bool) -> Vec<Op> {
        let buckets: SmallVec<[_; 16]> = self.buckets_with(marks).collect();
        self.find(&buckets, &|op| op != self.root() && is_wanted(op))
    }

    fn find_all(&self, defs: &[&'static OpDef]) -> Vec<Op> {
        let buckets = defs.iter().filter_map(|&def| self.inventory.get(def));
        let buckets: SmallVec<[_; 16]> = buckets.filter(|bucket| bucket.count > 0).collect();
        self.find(&buckets, &|op| buckets.iter().any(|bucket| bucket.def == self.def(op)))
    }

    /// The ops that `is_wanted`, all of which are in `buckets`, in post-order.
    fn find(&self, buckets: &[&Bucket], is_wanted: &dyn Fn(Op) -> bool) -> Vec<Op> {
        if buckets.is_empty() {
            return Vec::new();
        }
        let many = self.op_count() / RARE;
        let wanted = self.listed(buckets.iter().copied()).filter(|&op| is_wanted(op));
        let wanted: Vec<Op> = wanted.take(many + 2).collect();
        if wanted.len() > many + 1 {
            let count = buckets.iter().map(|bucket| bucket.count).sum();
            return self.walk_post(self.root()).filter(|&op| is_wanted(op)).take(count).collect();
        }
        let mut paths: Vec<_> =
            wanted.into_iter().filter_map(|op| Some((self.path_to(op)?, op))).collect();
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
    pub(super) fn is_indexed(&self, op: Op) -> bool {
        let bucket = self.inventory.get(self.def(op));
        bucket.is_some_and(|bucket| bucket.marks.has(self.attrs(op).marks()))
    }
}
