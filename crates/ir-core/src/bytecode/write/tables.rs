//! The tables of a file that is being written. Each item gets the next index when it is first added.

use super::encoded::Encoded;
use crate::collections::{HashMap, IndexMap, IndexSet};
use crate::resource::Blob;
use crate::{Attr, Bytes, Key, Type};

/// The strings, attributes and types of a file that is being written.
#[derive(Default)]
pub struct Tables {
    pub(super) strings: IndexSet<Bytes>,
    pub(super) dialects: IndexSet<&'static str>,
    /// Each full name, and whether a dialect defines the op.
    pub(super) op_names: IndexMap<&'static str, bool>,
    pub(super) attrs: IndexSet<Stored>,
    pub(super) types: IndexSet<Stored>,
    pub(super) properties: IndexSet<Vec<u8>>,
    pub(super) resources: IndexMap<Bytes, Blob>,

    pub(super) known_types: HashMap<Type, u64>,
    pub(super) known_keys: HashMap<Key, u64>,
    /// Dictionaries and locations by address. Each is kept, so that nothing else gets its address.
    pub(super) known_shared: HashMap<usize, (u64, Attr)>,
    /// The file of the last position, and the index of its name.
    pub(super) last_file: Option<(String, u64)>,
}

#[derive(PartialEq, Eq, Hash)]
pub(super) struct Stored {
    pub dialect: u32,
    pub is_text: bool,
    /// Tells `distinct` attributes with the same content apart.
    pub identity: u64,
    pub content: Encoded,
}

impl Tables {
    /// The index of `string`.
    pub fn string(&mut self, string: &[u8]) -> u64 {
        let known = self.strings.get_index_of(string);
        known.unwrap_or_else(|| self.strings.insert_full(string.into()).0) as u64
    }

    /// The index of the attribute that `dialect` encodes as `content`.
    pub fn add_attr(&mut self, dialect: &'static str, content: Encoded) -> u64 {
        let stored = self.stored(dialect, content);
        self.attrs.insert_full(stored).0 as u64
    }

    /// The index of the type that `dialect` encodes as `content`.
    pub fn add_type(&mut self, dialect: &'static str, content: Encoded) -> u64 {
        let stored = self.stored(dialect, content);
        self.types.insert_full(stored).0 as u64
    }

    pub(super) fn stored(&mut self, dialect: &'static str, content: Encoded) -> Stored {
        Stored { dialect: self.dialect(dialect), is_text: false, identity: 0, content }
    }

    /// No dialect is asked about an entry that is text, so all are filed under one.
    pub(super) fn text(&mut self, text: &str) -> Stored {
        let head = text.bytes().chain([0]).collect();
        Stored { is_text: true, ..self.stored("builtin", Encoded { head, blob: None }) }
    }

    pub(super) fn dialect(&mut self, name: &'static str) -> u32 {
        if self.dialects.first() == Some(&name) {
            return 0;
        }
        self.string(name.as_bytes());
        self.dialects.insert_full(name).0 as u32
    }

    pub(super) fn op_name(&mut self, name: &'static str, is_registered: bool) -> u64 {
        let (dialect, short) = name.split_once('.').unwrap_or((name, ""));
        self.dialect(dialect);
        self.string(short.as_bytes());
        self.op_names.insert_full(name, is_registered).0 as u64
    }

    /// The index of a resource. One from another file with the same name gets a suffix.
    pub(super) fn resource(&mut self, name: &Bytes, blob: &Blob) -> u64 {
        let (mut unique, mut suffix) = (name.clone(), 0);
        while self.resources.get(&unique).is_some_and(|other| other != blob) {
            suffix += 1;
            unique = [name, format!("_{suffix}").as_bytes()].concat().into();
        }
        self.string(&unique);
        self.resources.insert_full(unique, blob.clone()).0 as u64
    }
}
