//! Lays records out as a flatbuffer. The weights go after it, where they are written straight from
//! the module's constants.

use super::decode::{IDENTIFIER, slot_offset};
use super::record::{Datum, Record};
use crate::schema::Kind;
use bytes::Bytes;
use flatbuffers::{FlatBufferBuilder, UnionWIPOffset, WIPOffset};
use std::io::{self, Write};

/// What the runtime's kernels want of the address of a constant.
const ALIGNMENT: usize = 16;
/// How much of a splat is spelled out at a time.
const PIECE: usize = 1 << 16;

/// A `.tflite` file that is ready to be written. It shares its weights with the module.
pub struct LiteFile {
    flatbuffer: Vec<u8>,
    /// Each with the position of its first byte.
    blobs: Vec<(usize, Blob)>,
    archive: atoll_ir_core::Bytes,
}

/// The content of a buffer: `bytes`, `repeats` times over.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Blob {
    pub(super) bytes: Bytes,
    pub(super) repeats: usize,
}

impl Blob {
    pub(super) fn of(bytes: impl Into<Bytes>) -> Blob {
        Blob { bytes: bytes.into(), repeats: 1 }
    }

    pub(super) fn len(&self) -> usize {
        self.bytes.len().saturating_mul(self.repeats)
    }
}

impl LiteFile {
    /// `model`, then the `blobs` that it refers to, then `archive`.
    pub(super) fn new(
        model: &Record,
        blobs: impl Iterator<Item = Blob>,
        archive: atoll_ir_core::Bytes,
    ) -> LiteFile {
        let mut encoder = Encoder { builder: FlatBufferBuilder::new(), holes: Vec::new() };
        let root = encoder.table(model);
        encoder.builder.finish(root, Some(IDENTIFIER));
        let mut flatbuffer = encoder.builder.finished_data().to_vec();
        let mut end = flatbuffer.len();
        let place = |blob: Blob| {
            let start = (end + 4).next_multiple_of(ALIGNMENT);
            end = start + blob.len();
            (start, blob)
        };
        let blobs = Vec::from_iter(blobs.map(place));
        for Hole { from_end, blob, is_vector } in encoder.holes {
            let (at, start) = (flatbuffer.len() - from_end, blobs[blob].0);
            if is_vector {
                flatbuffer[at..at + 4].copy_from_slice(&((start - 4 - at) as u32).to_le_bytes());
            } else {
                flatbuffer[at..at + 8].copy_from_slice(&(start as u64).to_le_bytes());
            }
        }
        LiteFile { flatbuffer, blobs, archive }
    }

    /// Writes the file.
    pub fn write_to(&self, sink: &mut dyn Write) -> io::Result<()> {
        sink.write_all(&self.flatbuffer)?;
        let mut end = self.flatbuffer.len();
        for (start, blob) in &self.blobs {
            // With its length before it, a blob is a vector of the flatbuffer.
            sink.write_all(&[0; ALIGNMENT][..start - 4 - end])?;
            sink.write_all(&(blob.len() as u32).to_le_bytes())?;
            end = start + blob.len();
            if blob.repeats == 1 {
                sink.write_all(&blob.bytes)?;
                continue;
            }
            let piece = blob.bytes.repeat(blob.repeats.min(PIECE));
            for done in (0..blob.len()).step_by(piece.len().max(1)) {
                sink.write_all(&piece[..piece.len().min(blob.len() - done)])?;
            }
        }
        sink.write_all(&self.archive)
    }
}

struct Encoder {
    builder: FlatBufferBuilder<'static>,
    holes: Vec<Hole>,
}

/// A field that is to say where a blob is: by an offset from itself if it is a vector, and else
/// from the start of the file.
struct Hole {
    from_end: usize,
    blob: usize,
    is_vector: bool,
}

impl Encoder {
    fn table(&mut self, record: &Record) -> WIPOffset<UnionWIPOffset> {
        let fields = record.table.fields.iter().zip(&record.data);
        // A table can only point at what has been built before it.
        let children =
            Vec::from_iter(fields.clone().map(|(field, datum)| self.child(field.kind, datum)));
        let b = &mut self.builder;
        let start = b.start_table();
        for ((field, datum), child) in fields.zip(children) {
            let slot = slot_offset(field.slot);
            if let Some(child) = child {
                b.push_slot_always(slot, child);
            }
            match (field.kind, datum) {
                (Kind::Number(scalar), &Datum::Number(number)) if number != field.default => {
                    match scalar.width() {
                        1 => b.push_slot_always(slot, number as u8),
                        2 => b.push_slot_always(slot, number as u16),
                        4 => b.push_slot_always(slot, number as u32),
                        _ => b.push_slot_always(slot, number),
                    }
                }
                (Kind::Union(tables), Datum::One(inner)) => {
                    let index = tables.iter().position(|table| table.is(inner.table));
                    let tag = index.expect("the table is a member of the union") as u8 + 1;
                    b.push_slot_always(slot_offset(field.slot - 1), tag);
                }
                (kind, &Datum::Blob(blob)) => {
                    let is_vector = matches!(kind, Kind::Vector(_));
                    if is_vector {
                        b.push_slot_always(slot, 0u32)
                    } else {
                        b.push_slot_always(slot, 0u64)
                    }
                    self.holes.push(Hole { from_end: b.unfinished_data().len(), blob, is_vector });
                }
                _ => {}
            }
        }
        b.end_table(start).as_union_value()
    }

    fn child(&mut self, kind: Kind, datum: &Datum) -> Option<WIPOffset<UnionWIPOffset>> {
        Some(match (kind, datum) {
            (Kind::Vector(scalar), Datum::Bytes(bytes)) => {
                let numbers = bytes.chunks_exact(scalar.width()).map(|bytes| scalar.read(bytes));
                let b = &mut self.builder;
                match scalar.width() {
                    1 => b.create_vector(&bytes[..]).as_union_value(),
                    2 => b.create_vector_from_iter(numbers.map(|it| it as u16)).as_union_value(),
                    4 => b.create_vector_from_iter(numbers.map(|it| it as u32)).as_union_value(),
                    _ => b.create_vector_from_iter(numbers).as_union_value(),
                }
            }
            (_, Datum::Bytes(text)) => self.builder.create_byte_string(text).as_union_value(),
            (_, Datum::One(record)) => self.table(record),
            (_, Datum::Many(records)) => {
                let tables = Vec::from_iter(records.iter().map(|record| self.table(record)));
                self.builder.create_vector(&tables).as_union_value()
            }
            _ => return None,
        })
    }
}
