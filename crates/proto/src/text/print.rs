//! Writes the binary format as text, laid out as TensorFlow lays it out.

use crate::Error;
use crate::schema::{FieldDef, Kind, Label, MessageDef};
use crate::wire::{Field, take_field, take_number};
use buffa::encoding::{WireType, varint_len};
use smallvec::SmallVec;
use std::io::{self, Write};

type Result<T = ()> = std::result::Result<T, Error>;
type Fields<'a> = SmallVec<[Field<'a>; 8]>;

/// How much text is held before it is handed to a writer.
const CHUNK: usize = 1 << 17;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Layout {
    /// A field on each line.
    Lines,
    /// Everything on one line.
    Compact,
}

/// The text of `bytes`, which is a `message`.
pub(crate) fn print(bytes: &[u8], message: &MessageDef, layout: Layout) -> Result<String> {
    let mut printer = Printer { text: Vec::new(), out: None, status: Ok(()), layout, depth: 0 };
    printer.message(bytes, message)?;
    if layout == Layout::Compact {
        printer.text.pop();
    }
    Ok(String::from_utf8(printer.text).expect("all that is not ASCII is escaped"))
}

/// Writes the text of `bytes`, a field on each line, and holds little of it.
pub(crate) fn write(bytes: &[u8], message: &MessageDef, out: &mut dyn Write) -> io::Result<()> {
    let (text, layout) = (Vec::new(), Layout::Lines);
    let mut printer = Printer { text, out: Some(out), status: Ok(()), layout, depth: 0 };
    printer.message(bytes, message)?;
    printer.hand_over();
    printer.status
}

struct Printer<'a> {
    text: Vec<u8>,
    out: Option<&'a mut dyn Write>,
    /// The first failure of `out`.
    status: io::Result<()>,
    layout: Layout,
    depth: usize,
}

impl Printer<'_> {
    fn message(&mut self, bytes: &[u8], message: &MessageDef) -> Result {
        let (mut known, mut unknown) = (Fields::new(), Vec::new());
        let mut rest = bytes;
        while !rest.is_empty() {
            let field = take_field(&mut rest)?;
            match message.field(field.number) {
                Some(def) if def.takes(field.wire_type) => known.push(field),
                _ => unknown.push(field),
            }
        }
        if known.len() > 1 && message.has_oneof() {
            drop_replaced_members(&mut known, message);
        }
        known.sort_by_key(|field| field.number);
        for run in known.chunk_by_mut(|a, b| a.number == b.number) {
            self.run(run, message.field(run[0].number).expect("the field is known"))?;
        }
        for field in unknown {
            self.unknown(field)?;
        }
        Ok(())
    }

    /// Writes what a reader would make of all that is given for one field.
    fn run(&mut self, run: &mut [Field<'_>], def: &FieldDef) -> Result {
        let last = run[run.len() - 1];
        match (def.label, def.kind) {
            (Label::Repeated, _) => {
                for &field in &*run {
                    self.field(field, def)?;
                }
            }
            (Label::Map, _) => {
                run.sort_by_key(|&entry| map_key(entry));
                for same in run.chunk_by(|&a, &b| map_key(a) == map_key(b)) {
                    self.field(same[same.len() - 1], def)?;
                }
            }
            (_, Kind::Message(_)) if run.len() > 1 => {
                let merged = Vec::from_iter(run.iter().flat_map(|field| field.payload).copied());
                self.field(Field { payload: &merged, ..last }, def)?;
            }
            (Label::Implicit, _) if is_zero(last) => {}
            _ => self.field(last, def)?,
        }
        Ok(())
    }

    fn field(&mut self, field: Field<'_>, def: &FieldDef) -> Result {
        match def.kind {
            Kind::Message(message) => self.nested(def.name, field.payload, message)?,
            Kind::Str | Kind::Bytes => self.string(def.name, field.payload),
            kind => {
                let mut rest = field.payload;
                while !rest.is_empty() {
                    let bits = take_number(&mut rest, kind.wire_type())?;
                    self.start_line(def.name);
                    self.text.extend_from_slice(b": ");
                    number(&mut self.text, bits, kind);
                    self.end_line();
                }
            }
        }
        Ok(())
    }

    fn unknown(&mut self, field: Field<'_>) -> Result {
        let (name, mut payload) = (field.number.to_string(), field.payload);
        let value = match field.wire_type {
            WireType::LengthDelimited => {
                self.string(&name, payload);
                return Ok(());
            }
            WireType::StartGroup => {
                let end_tag = varint_len(u64::from(field.number) << 3);
                let group = MessageDef { full_name: "group", fields: &[] };
                return self.nested(&name, &payload[..payload.len() - end_tag], &group);
            }
            WireType::Fixed32 => format!("{:#010x}", take_number(&mut payload, field.wire_type)?),
            WireType::Fixed64 => format!("{:#018x}", take_number(&mut payload, field.wire_type)?),
            _ => take_number(&mut payload, field.wire_type)?.to_string(),
        };
        self.start_line(&format!("{name}: {value}"));
        self.end_line();
        Ok(())
    }

    fn nested(&mut self, name: &str, bytes: &[u8], message: &MessageDef) -> Result {
        if self.depth == buffa::RECURSION_LIMIT as usize {
            return Err(Error::TooDeep);
        }
        self.start_line(name);
        self.text.extend_from_slice(b" {");
        self.end_line();
        self.depth += 1;
        self.message(bytes, message)?;
        self.depth -= 1;
        self.start_line("}");
        self.end_line();
        Ok(())
    }

    fn string(&mut self, name: &str, bytes: &[u8]) {
        self.start_line(name);
        self.text.extend_from_slice(b": \"");
        for chunk in bytes.chunks(CHUNK) {
            escape(&mut self.text, chunk);
            if self.text.len() >= CHUNK {
                self.hand_over();
            }
        }
        self.text.push(b'"');
        self.end_line();
    }

    fn start_line(&mut self, start: &str) {
        if self.layout == Layout::Lines {
            self.text.resize(self.text.len() + 2 * self.depth, b' ');
        }
        self.text.extend_from_slice(start.as_bytes());
    }

    fn end_line(&mut self) {
        self.text.push(if self.layout == Layout::Lines { b'\n' } else { b' ' });
        if self.text.len() >= CHUNK {
            self.hand_over();
        }
    }

    fn hand_over(&mut self) {
        if let Some(out) = &mut self.out {
            if self.status.is_ok() {
                self.status = out.write_all(&self.text);
            }
            self.text.clear();
        }
    }
}

/// Drops each member of a `oneof` that a later one replaces.
fn drop_replaced_members(fields: &mut Fields<'_>, message: &MessageDef) {
    let oneof = |field: &Field<'_>| match message.field(field.number)?.label {
        Label::Oneof(index) => Some(index),
        _ => None,
    };
    // The `oneof`s of a message are numbered from 0.
    for index in 0..=fields.iter().filter_map(oneof).max().unwrap_or(0) {
        let is_member = |field: &Field<'_>| oneof(field) == Some(index);
        let Some(last) = fields.iter().rfind(|field| is_member(field)).map(|it| it.number) else {
            continue;
        };
        let is_replaced = |field: &Field<'_>| is_member(field) && field.number != last;
        if let Some(end) = fields.iter().rposition(is_replaced) {
            let is_kept = |&(at, field): &(usize, &Field<'_>)| at > end || !is_member(field);
            *fields = fields.iter().enumerate().filter(is_kept).map(|(_, &field)| field).collect();
        }
    }
}

fn is_zero(field: Field<'_>) -> bool {
    match field.wire_type {
        WireType::LengthDelimited => field.payload.is_empty(),
        _ => field.payload.iter().all(|&byte| byte == 0),
    }
}

/// The key of an entry, which is a number or a string.
fn map_key(entry: Field<'_>) -> (u64, &[u8]) {
    let (mut rest, mut key) = (entry.payload, (0, &[][..]));
    while let Ok(mut field) = take_field(&mut rest) {
        match (field.number, field.wire_type) {
            (1, WireType::LengthDelimited) => key = (0, field.payload),
            (1, wire_type) => key.0 = take_number(&mut field.payload, wire_type).unwrap_or(0),
            _ => {}
        }
    }
    key
}

fn number(out: &mut Vec<u8>, bits: u64, kind: Kind) {
    let mut digits = itoa::Buffer::new();
    let text = match kind {
        Kind::Bool if bits == 0 => "false",
        Kind::Bool => "true",
        Kind::Int32 => digits.format(bits as i32),
        Kind::Int64 => digits.format(bits as i64),
        Kind::Uint32 | Kind::Fixed32 => digits.format(bits as u32),
        Kind::Sint64 => digits.format((bits >> 1) as i64 ^ -((bits & 1) as i64)),
        Kind::Enum(values) => match values.iter().find(|&&(number, _)| number == bits as i32) {
            Some((_, name)) => name,
            None => digits.format(bits as i32),
        },
        Kind::Float => {
            let value = f32::from_bits(bits as u32);
            &real(value.into(), [6, 9], |text| text.parse() == Ok(value))
        }
        Kind::Double => {
            let value = f64::from_bits(bits);
            &real(value, [15, 17], |text| text.parse() == Ok(value))
        }
        _ => digits.format(bits),
    };
    out.extend_from_slice(text.as_bytes());
}

fn escape(out: &mut Vec<u8>, bytes: &[u8]) {
    for &byte in bytes {
        match byte {
            b'\n' | b'\r' | b'\t' | b'"' | b'\'' | b'\\' => out.extend(byte.escape_ascii()),
            b' '..=b'~' => out.push(byte),
            _ => out.extend([b'\\', b'0' + (byte >> 6), b'0' + (byte >> 3 & 7), b'0' + (byte & 7)]),
        }
    }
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
