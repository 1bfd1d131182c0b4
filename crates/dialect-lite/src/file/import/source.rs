//! A decoded file, and what all its subgraphs look up in it.

use crate::file::hlo;
use crate::file::metadata::{self, CONTROL_EDGES, Edges, PLACEMENT, Stretch};
use crate::file::record::{Outcome, Record, lookup};
use crate::schema::BUILTIN_OPERATOR;
use crate::table::Tfl;
use atoll_dialect_stablehlo::Code;
use atoll_ir_core::collections::{HashSet, IndexMap};
use bytes::Bytes;

pub(super) struct Source<'a> {
    pub(super) file: &'a Bytes,
    pub(super) model: &'a Record,
    /// See [`Reading::Literal`](super::Reading::Literal).
    pub(super) is_literal: bool,
    pub(super) metadata: IndexMap<String, Bytes>,
    pub(super) opcodes: Vec<Opcode>,
    /// The name of each subgraph's function.
    pub(super) names: Vec<atoll_ir_core::Bytes>,
    /// These two are by subgraph, and may end early.
    pub(super) edges: Vec<Edges>,
    pub(super) placement: Vec<Vec<Stretch>>,
}

pub(super) struct Opcode {
    pub(super) name: String,
    pub(super) version: i64,
    pub(super) meaning: Meaning,
}

pub(super) enum Meaning {
    Table(Tfl),
    Hlo(Code),
    Custom(atoll_ir_core::Bytes),
    If,
    While,
    CallOnce,
    Unknown,
}

/// Whether `offset` is a place after the flatbuffer. Writers put 1 where they have none yet.
pub(super) fn is_outside(offset: i64) -> bool {
    offset as u64 > 1
}

impl<'a> Source<'a> {
    pub(super) fn new(file: &'a Bytes, model: &'a Record, is_literal: bool) -> Outcome<Source<'a>> {
        let mut source = Source {
            file,
            model,
            is_literal,
            metadata: IndexMap::default(),
            opcodes: model.many("operator_codes").iter().map(opcode).collect(),
            names: function_names(model),
            edges: Vec::new(),
            placement: Vec::new(),
        };
        for entry in model.many("metadata") {
            let name = entry.text("name").to_str_lossy().into_owned();
            let content = source
                .buffer(entry.int("buffer"))
                .map_err(|fault| format!("metadata {name:?}: {fault}"))?;
            source.metadata.entry(name).or_insert(content);
        }
        if let Some(bytes) = source.metadata.get(CONTROL_EDGES) {
            source.edges = metadata::read_edges(bytes)?;
        }
        if !is_literal && let Some(bytes) = source.metadata.get(PLACEMENT) {
            source.placement = metadata::read_placement(bytes)?;
        }
        Ok(source)
    }

    pub(super) fn subgraphs(&self) -> &'a [Record] {
        self.model.many("subgraphs")
    }

    /// `index`, if there is such a subgraph.
    pub(super) fn subgraph_index(&self, index: i64) -> Outcome<usize> {
        lookup(self.subgraphs(), index, "subgraph").map(|_| index as usize)
    }

    /// The content of a buffer. Number 0 is empty, whether the file has it or not.
    pub(super) fn buffer(&self, index: i64) -> Outcome<Bytes> {
        match lookup(self.model.many("buffers"), index, "buffer") {
            Err(_) if index == 0 => Ok(Bytes::new()),
            buffer => self.content(buffer?, ["data", "offset", "size"]),
        }
    }

    /// Bytes that `record` has in a vector, or else by their offset and size in the file.
    pub(super) fn content(
        &self,
        record: &Record,
        [vector, offset, size]: [&str; 3],
    ) -> Outcome<Bytes> {
        if !is_outside(record.int(offset)) {
            return Ok(record.bytes(vector));
        }
        let (start, size) = (record.int(offset) as usize, record.int(size) as usize);
        match start.checked_add(size) {
            Some(end) if end <= self.file.len() => Ok(self.file.slice(start..end)),
            _ => Err(format!(
                "its {size} bytes from byte {start} reach past the end of the file, which may be cut short"
            )),
        }
    }
}

fn opcode(record: &Record) -> Opcode {
    // The older field has one byte, and holds 127 for every number above that.
    let number = record.int("builtin_code").max(record.int("deprecated_builtin_code"));
    let name = lookup(&BUILTIN_OPERATOR, number, "builtin")
        .map_or_else(|_| format!("builtin {number}"), |&it| it.into());
    let is_it = |kind: &Tfl| kind.row().code == Some(number as usize) && *kind != Tfl::BasicLstm;
    let meaning = match (&*name, Tfl::ALL.iter().copied().find(is_it)) {
        (_, Some(kind)) => Meaning::Table(kind),
        ("CUSTOM", _) => Meaning::Custom(record.text("custom_code")),
        ("IF", _) => Meaning::If,
        ("WHILE", _) => Meaning::While,
        ("CALL_ONCE", _) => Meaning::CallOnce,
        (name, _) => hlo::code_of(name).map_or(Meaning::Unknown, Meaning::Hlo),
    };
    Opcode { name, version: record.int("version"), meaning }
}

/// The first is `main`, unless several subgraphs have signatures.
fn function_names(model: &Record) -> Vec<atoll_ir_core::Bytes> {
    let entries: HashSet<i64> =
        model.many("signature_defs").iter().map(|it| it.int("subgraph_index")).collect();
    let (mut names, mut taken) = (Vec::new(), HashSet::new());
    for (index, subgraph) in model.many("subgraphs").iter().enumerate() {
        let mut name = match subgraph.text("name") {
            _ if index == 0 && entries.len() <= 1 => "main".into(),
            name if name.is_empty() => format!("fn_{index}").into(),
            name => name,
        };
        while !taken.insert(name.clone()) {
            name = [&name[..], format!("_{index}").as_bytes()].concat().into();
        }
        names.push(name);
    }
    names
}
