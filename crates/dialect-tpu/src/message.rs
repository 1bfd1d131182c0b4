//! What the crate's protocol buffers share: the order of fields, and the text format.

use atoll_dialect_tf::wire::{Field, Payload, Writer, fields};
use std::fmt::Write;

/// The fields of `written` and the encoded `others` together, in the order of their numbers.
pub(crate) fn merge(written: Writer, others: &[u8]) -> Vec<u8> {
    if others.is_empty() {
        return written.finish();
    }
    let mut all: Vec<_> = fields(written.as_bytes()).chain(fields(others)).flatten().collect();
    all.sort_by_key(|field| field.number);
    let mut merged = Writer::new();
    all.into_iter().for_each(|field| merged.field(field));
    merged.finish()
}

/// The number, name and format of each field of a message.
pub(crate) struct Schema(pub &'static [(u32, &'static str, Format)]);

pub(crate) enum Format {
    Signed,
    Unsigned,
    Bool,
    Text,
    /// The name of each value from 0.
    Enum(&'static [&'static str]),
    Message(&'static Schema),
}

impl Schema {
    /// Adds the text format of `message` to `out`. Unknown fields come last, by number.
    pub(crate) fn write_text(&self, message: &[u8], indent: usize, out: &mut String) {
        let find = |field: Field<'_>| self.0.iter().find(|entry| entry.0 == field.number);
        for field in fields(message).flatten() {
            if let Some((_, name, format)) = find(field) {
                write_field(field, name, format, indent, out);
            }
        }
        for field in fields(message).flatten().filter(|&field| find(field).is_none()) {
            let is_bytes = matches!(field.value, Payload::Bytes(_));
            let format = if is_bytes { Format::Text } else { Format::Unsigned };
            write_field(field, &field.number.to_string(), &format, indent, out);
        }
    }
}

fn write_field(field: Field<'_>, name: &str, format: &Format, indent: usize, out: &mut String) {
    // Writing to a string cannot fail.
    match (format, field.value) {
        (Format::Message(schema), Payload::Bytes(message)) => {
            _ = writeln!(out, "{:indent$}{name} {{", "");
            schema.write_text(message, indent + 2, out);
            _ = writeln!(out, "{:indent$}}}", "");
        }
        (Format::Text, Payload::Bytes(text)) => {
            _ = writeln!(out, "{:indent$}{name}: \"{}\"", "", text.escape_ascii());
        }
        _ => {
            for int in field.ints().flatten() {
                _ = write!(out, "{:indent$}{name}: ", "");
                _ = match format {
                    Format::Bool => writeln!(out, "{}", int != 0),
                    Format::Unsigned => writeln!(out, "{}", int as u64),
                    Format::Enum(names) if (int as usize) < names.len() => {
                        writeln!(out, "{}", names[int as usize])
                    }
                    _ => writeln!(out, "{int}"),
                };
            }
        }
    }
}
