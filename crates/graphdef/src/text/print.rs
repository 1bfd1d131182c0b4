//! Writes the binary format as text, as protobuf's own printer does.

use super::MAX_DEPTH;
use super::schema::{self, Definition, FieldDef, FieldKind};
use atoll_dialect_tf::wire::{Field, Malformed, Payload, fields};
use smallvec::SmallVec;
use std::io::Write;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Layout {
    /// A field on each line.
    Lines,
    /// Everything on one line.
    Compact,
}

/// The text of `bytes`, which is a `message` such as `GraphDef`.
pub(crate) fn print(bytes: &[u8], message: &str, layout: Layout) -> Result<Vec<u8>, Malformed> {
    let mut printer = Printer { out: Vec::with_capacity(4 * bytes.len()), layout, depth: 0 };
    printer.message(bytes, schema::named(message))?;
    if layout == Layout::Compact {
        printer.out.pop();
    }
    Ok(printer.out)
}

struct Printer {
    out: Vec<u8>,
    layout: Layout,
    depth: usize,
}

impl Printer {
    fn message(&mut self, bytes: &[u8], message: &Definition) -> Result<(), Malformed> {
        let mut all = fields(bytes).collect::<Result<SmallVec<[Field<'_>; 12]>, _>>()?;
        all.sort_by_key(|field| field.number);
        for run in all.chunk_by_mut(|a, b| a.number == b.number) {
            let Some(def) = message.field_numbered(run[0].number) else {
                run.iter().for_each(|&field| self.unknown(field));
                continue;
            };
            if matches!(def.kind, FieldKind::Message(index) if schema::definition(index).is_map_entry)
            {
                run.sort_by_key(|&entry| map_key(entry));
            }
            for &field in &*run {
                let is_zero = matches!(
                    field.value,
                    Payload::Varint(0)
                        | Payload::Fixed32(0)
                        | Payload::Fixed64(0)
                        | Payload::Bytes([])
                );
                if !is_zero || def.keeps_zero || message.is_map_entry {
                    self.field(field, def)?;
                }
            }
        }
        Ok(())
    }

    fn field(&mut self, field: Field<'_>, def: &FieldDef) -> Result<(), Malformed> {
        let mut raw = Vec::new();
        match def.kind {
            FieldKind::Message(_) if self.depth >= MAX_DEPTH => return Err(Malformed),
            FieldKind::Message(index) => {
                self.line(def.name, |out| out.write_all(b" {"));
                self.depth += 1;
                self.message(field.bytes()?, schema::definition(index))?;
                self.depth -= 1;
                self.line("}", |_| Ok(()));
            }
            FieldKind::String => {
                field.bytes().map(|bytes| self.line(def.name, |out| string(out, bytes)))?
            }
            FieldKind::Float => {
                field.extend_fixed(4, &mut raw)?;
                for value in raw.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)) {
                    let text = real(value.into(), [6, 9], |text| text.parse() == Ok(value));
                    self.line(def.name, |out| write!(out, ": {text}"));
                }
            }
            FieldKind::Double | FieldKind::Fixed64 => {
                field.extend_fixed(8, &mut raw)?;
                for bits in raw.as_chunks().0.iter().map(|&bytes| u64::from_le_bytes(bytes)) {
                    let value = f64::from_bits(bits);
                    let text = if def.kind == FieldKind::Double {
                        real(value, [15, 17], |text| text.parse() == Ok(value))
                    } else {
                        bits.to_string()
                    };
                    self.line(def.name, |out| write!(out, ": {text}"));
                }
            }
            kind => field.ints().try_for_each(|value| {
                value.map(|value| self.line(def.name, |out| integer(out, value, kind)))
            })?,
        }
        Ok(())
    }

    fn unknown(&mut self, field: Field<'_>) {
        self.line(&field.number.to_string(), |out| match field.value {
            Payload::Varint(value) => write!(out, ": {value}"),
            Payload::Fixed32(bits) => write!(out, ": {bits:#010x}"),
            Payload::Fixed64(bits) => write!(out, ": {bits:#018x}"),
            Payload::Bytes(bytes) => string(out, bytes),
        });
    }

    fn line(&mut self, name: &str, rest: impl FnOnce(&mut Vec<u8>) -> std::io::Result<()>) {
        if self.layout == Layout::Lines {
            self.out.resize(self.out.len() + 2 * self.depth, b' ');
        }
        self.out.extend_from_slice(name.as_bytes());
        rest(&mut self.out).expect("memory takes any write");
        self.out.push(if self.layout == Layout::Lines { b'\n' } else { b' ' });
    }
}

fn map_key(entry: Field<'_>) -> (i64, &[u8]) {
    let key = fields(entry.bytes().unwrap_or_default()).flatten().find(|field| field.number == 1);
    key.map_or((0, &[]), |key| (key.int().unwrap_or(0), key.bytes().unwrap_or_default()))
}

fn integer(out: &mut Vec<u8>, value: i64, kind: FieldKind) -> std::io::Result<()> {
    let mut digits = itoa::Buffer::new();
    let text = match kind {
        FieldKind::Bool if value == 0 => "false",
        FieldKind::Bool => "true",
        FieldKind::Uint => digits.format(value as u64),
        FieldKind::Sint => digits.format((value as u64 >> 1) as i64 ^ -(value & 1)),
        FieldKind::Enum(index) => {
            let named = u32::try_from(value)
                .ok()
                .and_then(|number| schema::definition(index).field_numbered(number));
            named.map_or_else(|| digits.format(value), |named| named.name)
        }
        _ => digits.format(value),
    };
    out.write_all(b": ").and(out.write_all(text.as_bytes()))
}

fn string(out: &mut Vec<u8>, bytes: &[u8]) -> std::io::Result<()> {
    out.extend_from_slice(b": \"");
    for &byte in bytes {
        match byte {
            b'\n' | b'\r' | b'\t' | b'"' | b'\'' | b'\\' => out.extend(byte.escape_ascii()),
            b' '..=b'~' => out.push(byte),
            _ => out.extend([b'\\', b'0' + (byte >> 6), b'0' + (byte >> 3 & 7), b'0' + (byte & 7)]),
        }
    }
    out.write_all(b"\"")
}

/// `value` as C's `%g` writes it, with the first of `precisions` that reads back the same.
fn real(value: f64, precisions: [usize; 2], reads_back: impl Fn(&str) -> bool) -> String {
    if !value.is_finite() {
        return value.to_string().to_lowercase();
    }
    let [short, long] = precisions.map(|precision| {
        let scientific = format!("{value:.*e}", precision - 1);
        let (digits, exponent) = scientific.split_once('e').unwrap_or((&scientific, "0"));
        let exponent: i32 = exponent.parse().unwrap_or(0);
        let trim = |digits: &str| {
            if digits.contains('.') {
                digits.trim_end_matches('0').trim_end_matches('.')
            } else {
                digits
            }
            .to_owned()
        };
        if (-4..precision as i32).contains(&exponent) {
            trim(&format!("{value:.*}", (precision as i32 - 1 - exponent) as usize))
        } else {
            format!("{}e{exponent:+03}", trim(digits))
        }
    });
    if reads_back(&short) { short } else { long }
}
