//! The lists that all subgraphs share, and refer to by number.

use crate::attrs::External;
use crate::file::encode::Blob;
use crate::file::record::Record;
use crate::schema;
use atoll_ir_core::Bytes;
use atoll_ir_core::collections::{IndexMap, IndexSet};

/// The greatest number that the older field for a builtin holds.
const MAX_OLD_CODE: usize = 127;

#[derive(Default)]
pub(super) struct Tables {
    /// Equal constants share one.
    pub(super) blobs: IndexSet<Blob>,
    /// A builtin, its name if it is custom, and a version.
    opcodes: IndexSet<(usize, Option<Bytes>, i64)>,
    /// By their ids.
    externals: IndexMap<i64, External>,
}

impl Tables {
    /// The number of the buffer that holds `blob`. The first is always empty.
    pub(super) fn buffer(&mut self, blob: Blob) -> usize {
        if blob.len() == 0 { 0 } else { self.blobs.insert_full(blob).0 + 1 }
    }

    pub(super) fn opcode(&mut self, builtin: usize, custom: Option<Bytes>, version: i64) -> usize {
        self.opcodes.insert_full((builtin, custom, version)).0
    }

    /// The id of `external`, which is `wanted` unless another has that.
    pub(super) fn external(&mut self, external: External, wanted: Option<i64>) -> i64 {
        let mut id = wanted.unwrap_or(self.externals.len() as i64 + 1);
        while self.externals.get(&id).is_some_and(|other| *other != external) {
            id += 1;
        }
        self.externals.insert(id, external);
        id
    }

    /// Gives `model` all but the buffers.
    pub(super) fn write(&self, model: &mut Record) {
        let mut opcodes = Vec::new();
        for (builtin, custom, version) in &self.opcodes {
            let mut opcode = Record::new(&schema::OPERATOR_CODE).with("builtin_code", *builtin);
            if let Some(name) = custom {
                opcode.set("custom_code", &name[..]);
            }
            opcodes.push(
                opcode
                    .with("deprecated_builtin_code", MAX_OLD_CODE.min(*builtin))
                    .with("version", *version),
            );
        }
        model.set("operator_codes", opcodes);
        if self.externals.is_empty() {
            return;
        }
        let (mut groups, mut buffers) = (IndexSet::default(), Vec::new());
        for (&id, it) in &self.externals {
            let buffer = Record::new(&schema::EXTERNAL_BUFFER)
                .with("id", id)
                .with("group", groups.insert_full(&it.group).0);
            buffers.push(
                buffer
                    .with("offset", it.offset)
                    .with("length", it.length)
                    .with("packing", &it.packing[..]),
            );
        }
        let groups = groups
            .into_iter()
            .map(|name| Record::new(&schema::EXTERNAL_BUFFER_GROUP).with("name", &name[..]));
        model.set("external_buffer_groups", Vec::from_iter(groups));
        model.set("external_buffers", buffers);
    }
}
