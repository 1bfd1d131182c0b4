//! Reading and editing the attributes of an op.

use super::{Body, Op};
use crate::collections::HashMap;
use crate::{Attr, Bytes, Dict, Key, OpDef};

/// Recent edits of shared dictionaries. Passes stamp one attribute on thousands of ops that share
/// a dictionary; with this they share the result too.
#[derive(Clone, Default)]
pub(super) struct EditMemo(Vec<Option<Edit>>);

#[derive(Clone)]
struct Edit {
    from: Dict,
    key: Key,
    /// `None` removes the key.
    value: Option<Attr>,
    to: Dict,
}

impl EditMemo {
    fn apply(&mut self, from: &Dict, key: Key, value: Option<Attr>, op_count: usize) -> Dict {
        let edit = |value: &Option<Attr>| match value {
            Some(value) => from.with(key, value),
            None => from.without(key),
        };
        if from.is_unique() {
            return edit(&value);
        }
        let size = (op_count / 4).next_power_of_two().min(1024);
        if self.0.len() < size {
            self.0 = vec![None; size];
        }
        let hash = (from.identity() ^ key.len()).wrapping_mul(0x9E37_79B9) >> 12;
        let mask = self.0.len() - 1;
        match &mut self.0[hash & mask] {
            Some(e) if e.from.identity() == from.identity() && e.key == key && e.value == value => {
                e.to.clone()
            }
            slot => {
                slot.insert(Edit { from: from.clone(), key, to: edit(&value), value }).to.clone()
            }
        }
    }
}

impl Body {
    /// All the attributes of `op`, its properties included.
    #[inline]
    pub fn attrs(&self, op: impl Into<Op>) -> &Dict {
        &self.ops[op.into()].attrs
    }

    /// The attribute of `op` called `key`.
    #[inline]
    pub fn attr(&self, op: impl Into<Op>, key: &str) -> Option<&Attr> {
        self.attrs(op).get(key)
    }

    /// Whether `op` has an attribute called `key`.
    #[inline]
    pub fn has_attr(&self, op: impl Into<Op>, key: &str) -> bool {
        self.attrs(op).contains(key)
    }

    /// The attribute called `key`, if it is a boolean.
    #[inline]
    pub fn bool_attr(&self, op: impl Into<Op>, key: &str) -> Option<bool> {
        self.attr(op, key)?.as_bool()
    }

    /// The attribute called `key`, if it is an integer.
    #[inline]
    pub fn int_attr(&self, op: impl Into<Op>, key: &str) -> Option<i64> {
        self.attr(op, key)?.as_int()
    }

    /// The attribute called `key`, if it is a string.
    #[inline]
    pub fn bytes_attr(&self, op: impl Into<Op>, key: &str) -> Option<&Bytes> {
        self.attr(op, key)?.as_bytes()
    }

    /// The attribute called `key`, if it is a string of UTF-8.
    #[inline]
    pub fn str_attr(&self, op: impl Into<Op>, key: &str) -> Option<&str> {
        self.attr(op, key)?.as_str()
    }

    /// The attribute called `key`, if it is an array.
    #[inline]
    pub fn array_attr(&self, op: impl Into<Op>, key: &str) -> Option<&[Attr]> {
        self.attr(op, key)?.as_array()
    }

    /// The name in the attribute called `key`, if it is a plain symbol reference.
    #[inline]
    pub fn symbol_attr(&self, op: impl Into<Op>, key: &str) -> Option<&Bytes> {
        self.attr(op, key)?.as_symbol()
    }

    /// Sets one attribute of `op`.
    pub fn set_attr(&mut self, op: impl Into<Op>, key: Key, value: impl Into<Attr>) {
        self.edit_attr(op.into(), key, Some(value.into()));
    }

    /// Removes one attribute of `op`, and returns it.
    pub fn remove_attr(&mut self, op: impl Into<Op>, key: Key) -> Option<Attr> {
        let op = op.into();
        let old = self.attr(op, key)?.clone();
        self.edit_attr(op, key, None);
        Some(old)
    }

    /// Replaces all the attributes of `op`.
    pub fn set_attrs(&mut self, op: impl Into<Op>, attrs: Dict) {
        let op = op.into();
        if self.attrs(op).identity() != attrs.identity() {
            self.inventory.mark(self.def(op), attrs.marks());
            self.ops[op].attrs = attrs;
            self.touch(op);
        }
    }

    /// Gives each of `ops` the attributes that `edit` makes of its kind and its old ones. Ops that
    /// share those are asked about once, and share the result.
    pub fn map_attrs(&mut self, ops: &[Op], mut edit: impl FnMut(&'static OpDef, &Dict) -> Dict) {
        // Each entry holds on to the old dictionary, so that no other can take its identity.
        let mut known: HashMap<(&'static OpDef, usize), (Dict, Dict)> = HashMap::new();
        for &op in ops {
            let data = &mut self.ops[op];
            let (_, new) = known.entry((data.def, data.attrs.identity())).or_insert_with(|| {
                let new = edit(data.def, &data.attrs);
                self.inventory.mark(data.def, new.marks());
                (data.attrs.clone(), new)
            });
            if new.identity() != data.attrs.identity() {
                data.attrs = new.clone();
                self.touch(op);
            }
        }
    }

    fn edit_attr(&mut self, op: Op, key: Key, value: Option<Attr>) {
        let from = &self.ops[op].attrs;
        if from.get(key) != value.as_ref() {
            let attrs = self.attr_edits.apply(from, key, value, self.ops.len());
            self.inventory.mark(self.def(op), attrs.marks());
            self.ops[op].attrs = attrs;
            self.touch(op);
        }
    }
}
