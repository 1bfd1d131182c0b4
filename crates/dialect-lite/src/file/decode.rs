//! Verifies a whole flatbuffer against the schema, and makes records of it. No byte is read before
//! the verifier has passed it, so nothing here is `unsafe`.

use super::record::{Datum, Outcome, Record};
use crate::schema::{self, Field, Kind, Table};
use bytes::Bytes;
use flatbuffers::{InvalidFlatbuffer, TableVerifier, Verifier, VerifierOptions};

pub(super) const IDENTIFIER: &str = "TFL3";
/// How many times its own size a file may be once all that it shares is spelled out.
const MAX_SHARING: usize = 64;

/// Whether `bytes` start as a `.tflite` file does.
pub fn is_tflite(bytes: &[u8]) -> bool {
    // No text has the zero that ends the offset before the identifier.
    bytes.get(4..8) == Some(IDENTIFIER.as_bytes()) && bytes[..4].contains(&0)
}

pub(super) struct Decoded {
    pub(super) model: Record,
    /// A table with a field that is newer than the schema.
    pub(super) newer: Option<&'static str>,
}

pub(super) fn decode(file: &Bytes) -> Outcome<Decoded> {
    if !is_tflite(file) {
        return Err(format!(
            "this is no TFLite model, which has `{IDENTIFIER}` after its first four bytes"
        ));
    }
    let options = VerifierOptions {
        max_tables: file.len() / 4,
        max_apparent_size: file.len().saturating_mul(MAX_SHARING),
        ..VerifierOptions::default()
    };
    let (mut verifier, mut decoder) =
        (Verifier::new(&options, file), Decoder { file, newer: None });
    match decoder.table(&mut verifier, 0, &schema::MODEL) {
        Ok(model) => Ok(Decoded { model, newer: decoder.newer }),
        Err(Damage { mut path, what }) => {
            path.push("model".into());
            path.reverse();
            Err(format!("this TFLite model is damaged or cut short: `{}` {what}", path.join(".")))
        }
    }
}

struct Decoder<'a> {
    file: &'a Bytes,
    newer: Option<&'static str>,
}

struct Damage {
    /// The fields that lead to it, innermost first.
    path: Vec<String>,
    what: String,
}

impl From<InvalidFlatbuffer> for Damage {
    fn from(error: InvalidFlatbuffer) -> Damage {
        let what = match error {
            InvalidFlatbuffer::Unaligned { position, .. } => {
                format!("is not aligned, at byte {position}")
            }
            InvalidFlatbuffer::RangeOutOfBounds { range, .. } => {
                format!("reaches byte {}, past the end of the file", range.end)
            }
            InvalidFlatbuffer::SignedOffsetOutOfBounds { position, .. } => {
                format!("points out of the file, at byte {position}")
            }
            _ => "refers to far more than the file can hold".into(),
        };
        Damage { path: Vec::new(), what }
    }
}

impl Damage {
    fn within(mut self, step: impl ToString) -> Damage {
        self.path.push(step.to_string());
        self
    }
}

impl Decoder<'_> {
    /// The table that the offset at `at` points to. The schema has no cycle, so this recursion is
    /// shallow.
    fn table(
        &mut self,
        v: &mut Verifier<'_, '_>,
        at: usize,
        table: &'static Table,
    ) -> Result<Record, Damage> {
        let start = follow(v, at)?;
        let mut fields = v.visit_table(start)?;
        let mut data = Vec::with_capacity(table.fields.len());
        for field in table.fields {
            data.push(self.field(&mut fields, field).map_err(|damage| damage.within(field.name))?);
        }
        let known = table.fields.last().map_or(0, |field| field.slot + 1);
        for slot in known..known + 4 {
            if fields.deref(slot_offset(slot))?.is_some() {
                self.newer = Some(table.name);
            }
        }
        fields.finish();
        Ok(Record { table, data })
    }

    fn field(
        &mut self,
        fields: &mut TableVerifier<'_, '_, '_>,
        field: &Field,
    ) -> Result<Datum, Damage> {
        let Some(at) = fields.deref(slot_offset(field.slot))? else { return Ok(Datum::Absent) };
        Ok(match field.kind {
            Kind::Number(scalar) => {
                fields.verifier().range_in_buffer(at, scalar.width())?;
                Datum::Number(scalar.read(&self.file[at..at + scalar.width()]))
            }
            Kind::Vector(scalar) => {
                Datum::Bytes(self.file.slice(vector(fields.verifier(), at, scalar.width())?))
            }
            Kind::Text => Datum::Bytes(self.file.slice(vector(fields.verifier(), at, 1)?)),
            Kind::One(table) => self.table(fields.verifier(), at, table)?.into(),
            Kind::Many(table) => {
                let mut records = Vec::new();
                for (index, at) in vector(fields.verifier(), at, 4)?.step_by(4).enumerate() {
                    let record = self.table(fields.verifier(), at, table);
                    records.push(record.map_err(|damage| damage.within(index))?);
                }
                records.into()
            }
            Kind::Union(tables) => {
                let Some(tag) = fields.deref(slot_offset(field.slot - 1))? else {
                    return Ok(Datum::Absent);
                };
                let Some(index) = fields.verifier().get_u8(tag)?.checked_sub(1) else {
                    return Ok(Datum::Absent);
                };
                let Some(table) = tables.get(usize::from(index)) else {
                    return Err(Damage {
                        path: Vec::new(),
                        what: format!("is of the unknown kind {}", index + 1),
                    });
                };
                self.table(fields.verifier(), at, table)?.into()
            }
        })
    }
}

/// Where a table's list of fields says where the one in `slot` is.
pub(super) fn slot_offset(slot: u16) -> u16 {
    flatbuffers::field_index_to_field_offset(slot)
}

fn follow(v: &mut Verifier<'_, '_>, at: usize) -> Result<usize, InvalidFlatbuffer> {
    Ok(at.saturating_add(v.get_uoffset(at)? as usize))
}

/// The bytes of the vector that the offset at `at` points to. Older writers did not align them.
fn vector(
    v: &mut Verifier<'_, '_>,
    at: usize,
    width: usize,
) -> Result<std::ops::Range<usize>, InvalidFlatbuffer> {
    let header = follow(v, at)?;
    let size = (v.get_uoffset(header)? as usize).saturating_mul(width);
    v.range_in_buffer(header + 4, size)?;
    Ok(header + 4..header + 4 + size)
}
