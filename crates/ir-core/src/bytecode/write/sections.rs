//! Lays out the sections of a file. Strings and weights go out from where they are.

use super::encoded::Numbers;
use super::format::Format;
use super::tables::{Stored, Tables};
use crate::bytecode::codes::{MAGIC, PADDING, section, since};
use crate::dense::read_bits;
use std::io::{self, Read};

pub(super) fn write(
    tables: &Tables,
    ops: &[u8],
    format: &Format<'_>,
    sink: &mut dyn io::Write,
) -> io::Result<()> {
    let mut out = Output { sink, at: 0 };
    let mut header = MAGIC.to_vec();
    header.varint(format.version);
    header.extend(format.producer.bytes().chain([0]));
    out.bytes(&header)?;

    out.section(section::NAMES, [&names(tables, format.version)[..]])?;
    out.section(section::ENTRY_SIZES, [&entry_sizes(tables)[..]])?;
    let entries = tables.attrs.iter().chain(&tables.types);
    out.section(
        section::ENTRIES,
        entries.flat_map(|it| [&it.content.head[..], it.content.tail()]),
    )?;
    out.section(section::OPS, [ops])?;
    if !tables.resources.is_empty() {
        out.resources(tables)?;
    }

    let mut lengths = Vec::new();
    lengths.count(tables.strings.len());
    for string in tables.strings.iter().rev() {
        lengths.count(string.len() + 1);
    }
    let strings = tables.strings.iter().flat_map(|string| [&string[..], &[0]]);
    out.section(section::STRINGS, [&lengths[..]].into_iter().chain(strings))?;

    if format.version >= since::PROPERTIES {
        let mut all = Vec::new();
        all.count(tables.properties.len());
        for stored in &tables.properties {
            all.count(stored.len());
            all.extend_from_slice(stored);
        }
        out.section(section::PROPERTIES, [&all[..]])?;
    }
    Ok(())
}

fn names(tables: &Tables, version: u64) -> Vec<u8> {
    let mut out = Vec::new();
    let name = |out: &mut Vec<u8>, name: &str, flag: bool, flagged_since: u64| {
        let index = string_index(tables, name.as_bytes());
        if version >= flagged_since { out.flagged(index, flag) } else { out.varint(index) }
    };
    out.count(tables.dialects.len());
    for dialect in &tables.dialects {
        name(&mut out, dialect, false, since::DIALECT_VERSIONS);
    }
    if version >= since::OPTIONAL_ARG_LOCS {
        out.count(tables.op_names.len());
    }
    for (&full, &is_registered) in &tables.op_names {
        let (dialect, short) = full.split_once('.').unwrap_or((full, ""));
        out.count(tables.dialects.get_index_of(dialect).expect("an op's dialect is in the table"));
        out.count(1);
        name(&mut out, short, is_registered, since::PROPERTIES);
    }
    out
}

/// The sizes come in runs of one dialect.
fn entry_sizes(tables: &Tables) -> Vec<u8> {
    let mut out = Vec::new();
    out.count(tables.attrs.len());
    out.count(tables.types.len());
    for table in [&tables.attrs, &tables.types] {
        let entries: Vec<&Stored> = table.iter().collect();
        for run in entries.chunk_by(|a, b| a.dialect == b.dialect) {
            out.varint(run[0].dialect.into());
            out.count(run.len());
            for Stored { content, is_text, .. } in run {
                out.flagged((content.head.len() + content.tail().len()) as u64, !is_text);
            }
        }
    }
    out
}

fn string_index(tables: &Tables, string: &[u8]) -> u64 {
    tables.strings.get_index_of(string).expect("each name is in the table of strings") as u64
}

struct Output<'a> {
    sink: &'a mut dyn io::Write,
    at: usize,
}

impl Output<'_> {
    fn bytes(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.at += bytes.len();
        self.sink.write_all(bytes)
    }

    fn pad(&mut self, alignment: usize) -> io::Result<()> {
        let gap = self.at.next_multiple_of(alignment) - self.at;
        self.at += gap;
        io::copy(&mut io::repeat(PADDING).take(gap as u64), self.sink).map(drop)
    }

    fn section<'p>(
        &mut self,
        kind: u8,
        pieces: impl IntoIterator<Item = &'p [u8], IntoIter: Clone>,
    ) -> io::Result<()> {
        let (mut header, pieces) = (vec![kind], pieces.into_iter());
        header.count(pieces.clone().map(<[u8]>::len).sum());
        self.bytes(&header)?;
        for piece in pieces {
            self.bytes(piece)?;
        }
        Ok(())
    }

    /// The section is aligned as its strictest resource, so that offsets in it tell the padding.
    fn resources(&mut self, tables: &Tables) -> io::Result<()> {
        let (mut sizes, mut blobs, mut len, mut strictest) = (Vec::new(), Vec::new(), 0usize, 1);
        // There is no external group, and one of the first dialect, which is the builtin one.
        for number in [0, 0, tables.resources.len()] {
            sizes.count(number);
        }
        for (name, blob) in &tables.resources {
            let start = len;
            if let Some((alignment, data)) = blob.get().and_then(|blob| blob.split_at_checked(4)) {
                let (mut head, alignment) = (Vec::new(), read_bits(alignment).max(1) as usize);
                head.count(alignment);
                head.count(data.len());
                len = (len + head.len()).next_multiple_of(alignment) + data.len();
                strictest = strictest.max(alignment);
                blobs.push((head, alignment, data));
            }
            sizes.varint(string_index(tables, name));
            sizes.count(len - start);
            sizes.push(0);
        }
        self.section(section::RESOURCE_SIZES, [&sizes[..]])?;

        let mut header = vec![section::RESOURCES | section::IS_ALIGNED];
        header.count(len);
        header.count(strictest);
        self.bytes(&header)?;
        self.pad(strictest)?;
        for (head, alignment, data) in blobs {
            self.bytes(&head)?;
            self.pad(alignment)?;
            self.bytes(data)?;
        }
        Ok(())
    }
}
