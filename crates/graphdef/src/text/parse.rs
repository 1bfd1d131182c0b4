//! Reads the text format into the binary format.

use super::MAX_DEPTH;
use super::schema::{self, Definition, FieldDef, FieldKind};
use atoll_dialect_tf::wire::{Field, Payload, Writer};
use atoll_ir_core::{Diagnostic, Loc, Result};

/// Encodes `text`, which is a `message` such as `GraphDef` from the file called `file`.
pub(crate) fn parse(text: &[u8], message: &str, file: &str) -> Result<Vec<u8>> {
    let (mut parser, mut out) = (Parser { text, pos: 0, file, string: Vec::new() }, Writer::new());
    parser.advance(0);
    while parser.peek().is_some() {
        parser.field(schema::named(message), &mut out, 0)?;
    }
    Ok(out.finish())
}

struct Parser<'a> {
    text: &'a [u8],
    /// At the start of a token, or at the end.
    pos: usize,
    file: &'a str,
    /// The string being read; kept for its memory.
    string: Vec<u8>,
}

impl<'a> Parser<'a> {
    fn field(&mut self, message: &Definition, out: &mut Writer, depth: usize) -> Result {
        let name = self.peek_word();
        let unknown;
        let field = match (message.field_named(name), number::<u32>(name)) {
            (Some(field), _) => field,
            (None, Some(number @ 1..0x2000_0000)) => {
                unknown = self.unknown_field(number, name.len());
                &unknown
            }
            _ if name.is_empty() => return Err(self.error("expected the name of a field")),
            _ => {
                return Err(self.error(format!(
                    "a {} has no field `{}`",
                    message.name,
                    name.escape_ascii()
                )));
            }
        };
        self.advance(name.len());
        if !self.eat(b':') && !matches!(field.kind, FieldKind::Message(_)) {
            return Err(self.error(format!("expected `:` after `{}`", field.name)));
        }
        if !(field.is_repeated && self.eat(b'[')) {
            self.value(field, out, depth)?;
        } else if !self.eat(b']') {
            self.value(field, out, depth)?;
            while self.eat(b',') {
                self.value(field, out, depth)?;
            }
            self.expect(b']')?;
        }
        let _ = self.eat(b',') || self.eat(b';');
        Ok(())
    }

    /// A field that is given by its number, whose kind shows in how its value is written.
    fn unknown_field(&self, number: u32, name_len: usize) -> FieldDef {
        let rest = &self.text[self.pos + name_len..];
        let value = rest.strip_prefix(b":").unwrap_or(rest).trim_ascii_start();
        let hex_digits = value
            .strip_prefix(b"0x")
            .map(|hex| hex.iter().take_while(|c| c.is_ascii_hexdigit()).count());
        let kind = match (value.first(), hex_digits) {
            (Some(b'"'), _) => FieldKind::String,
            (_, Some(16)) => FieldKind::Fixed64,
            (_, Some(8)) => FieldKind::Float,
            _ => FieldKind::Uint,
        };
        FieldDef { number, name: "a numbered field", kind, is_repeated: false, keeps_zero: true }
    }

    fn value(&mut self, field: &FieldDef, out: &mut Writer, depth: usize) -> Result {
        match field.kind {
            FieldKind::Message(index) => out.message(field.number, |out| {
                self.message(schema::definition(index), out, depth + 1)
            }),
            FieldKind::String => self.strings().map(|()| out.bytes(field.number, &self.string)),
            kind => {
                let is_negative = self.eat(b'-');
                let word = self.peek_word();
                let value = scalar(kind, is_negative, word).ok_or_else(|| {
                    self.error(format!(
                        "`{}` is no value for `{}`",
                        word[..word.len().min(40)].escape_ascii(),
                        field.name
                    ))
                })?;
                self.advance(word.len());
                out.field(Field { number: field.number, value });
                Ok(())
            }
        }
    }

    fn message(&mut self, message: &Definition, out: &mut Writer, depth: usize) -> Result {
        if depth > MAX_DEPTH {
            return Err(self.error(format!("messages nest deeper than the limit of {MAX_DEPTH}")));
        }
        let close = if self.eat(b'<') { b'>' } else { self.expect(b'{').map(|()| b'}')? };
        while !self.eat(close) {
            if self.peek().is_none() {
                return Err(self.error(format!("the text ends inside a {}", message.name)));
            }
            self.field(message, out, depth)?;
        }
        Ok(())
    }

    /// Reads one or more quoted strings in a row into `self.string`.
    fn strings(&mut self) -> Result {
        self.string.clear();
        if !matches!(self.peek(), Some(b'"' | b'\'')) {
            return Err(self.error("expected a quoted string"));
        }
        while let Some(quote @ (b'"' | b'\'')) = self.peek() {
            self.pos += 1;
            loop {
                let rest = &self.text[self.pos..];
                let run = if rest.first() == Some(&b'\\') {
                    Some(0)
                } else {
                    memchr::memchr3(quote, b'\\', b'\n', rest)
                };
                let run = run
                    .filter(|&run| rest[run] != b'\n')
                    .ok_or_else(|| self.error("this string is not closed on its line"))?;
                self.string.extend_from_slice(&rest[..run]);
                self.pos += run + 1;
                if rest[run] == quote {
                    break;
                }
                self.pos += unescape(&rest[run + 1..], &mut self.string)
                    .ok_or_else(|| self.error("unknown escape in a string"))?;
            }
            self.advance(0);
        }
        Ok(())
    }

    fn peek(&self) -> Option<u8> {
        self.text.get(self.pos).copied()
    }

    /// The name or number that is next.
    fn peek_word(&self) -> &'a [u8] {
        let rest = &self.text[self.pos..];
        let is_number = matches!(rest.first(), Some(b'0'..=b'9' | b'.'));
        let is_in_word = |&i: &usize| match rest[i] {
            b'+' | b'-' => is_number && matches!(rest[i - 1], b'e' | b'E'),
            byte => byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'.',
        };
        &rest[..(0..rest.len()).take_while(is_in_word).count()]
    }

    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        if found {
            self.advance(1);
        }
        found
    }

    fn expect(&mut self, byte: u8) -> Result {
        if self.eat(byte) {
            Ok(())
        } else {
            Err(self.error(format!("expected `{}`", char::from(byte))))
        }
    }

    /// Moves past `len` bytes, and the spaces and comments after them.
    fn advance(&mut self, len: usize) {
        self.pos += len;
        while let Some(byte) = self.peek() {
            self.pos += match byte {
                b'#' => memchr::memchr(b'\n', &self.text[self.pos..])
                    .unwrap_or(self.text.len() - self.pos),
                _ if byte.is_ascii_whitespace() => 1,
                _ => return,
            };
        }
    }

    #[cold]
    fn error(&self, message: impl Into<String>) -> Diagnostic {
        let before = &self.text[..self.pos];
        let line = 1 + memchr::memchr_iter(b'\n', before).count();
        let column = self.pos - memchr::memrchr(b'\n', before).map_or(0, |newline| newline + 1) + 1;
        Diagnostic::error(Loc::file(self.file, line as u32, column as u32), message)
    }
}

fn number<T: std::str::FromStr>(word: &[u8]) -> Option<T> {
    str::from_utf8(word).ok()?.parse().ok()
}

fn scalar(kind: FieldKind, is_negative: bool, word: &[u8]) -> Option<Payload<'static>> {
    let magnitude = || match word {
        [b'0', b'x' | b'X', digits @ ..] => {
            u64::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
        }
        [b'0', digits @ ..] if !digits.is_empty() => {
            u64::from_str_radix(str::from_utf8(digits).ok()?, 8).ok()
        }
        _ => number(word),
    };
    let signed = || i64::try_from(i128::from(magnitude()?) * if is_negative { -1 } else { 1 }).ok();
    let real = || {
        let value: f64 = number(word)
            .or_else(|| number(word.strip_suffix(b"f").or(word.strip_suffix(b"F"))?))?;
        Some(if is_negative { -value } else { value })
    };
    Some(match (kind, word) {
        (FieldKind::Int, _) => Payload::Varint(signed()? as u64),
        (FieldKind::Sint, _) => {
            Payload::Varint(signed().map(|value| (value << 1) ^ (value >> 63))? as u64)
        }
        (FieldKind::Float, [b'0', b'x', ..]) => Payload::Fixed32(magnitude()?.try_into().ok()?),
        (FieldKind::Float, _) => Payload::Fixed32((real()? as f32).to_bits()),
        (FieldKind::Double, _) => Payload::Fixed64(real()?.to_bits()),
        (FieldKind::Enum(index), _) => {
            let named =
                schema::definition(index).field_named(word).map(|value| i64::from(value.number));
            Payload::Varint(named.or_else(signed)? as u64)
        }
        _ if is_negative => return None,
        (FieldKind::Uint, _) => Payload::Varint(magnitude()?),
        (FieldKind::Fixed64, _) => Payload::Fixed64(magnitude()?),
        (FieldKind::Bool, b"true" | b"True" | b"t" | b"1") => Payload::Varint(1),
        (FieldKind::Bool, b"false" | b"False" | b"f" | b"0") => Payload::Varint(0),
        _ => return None,
    })
}

/// Adds what the escape at the start of `text` stands for to `out`, and returns its length.
fn unescape(text: &[u8], out: &mut Vec<u8>) -> Option<usize> {
    let digits = |skip: usize, most: usize, radix: u32| {
        let digits =
            text[skip..].iter().take(most).map_while(|&digit| char::from(digit).to_digit(radix));
        let (value, count) =
            digits.fold((0, 0), |(value, count), digit| (value * radix + digit, count + 1));
        (count > 0).then_some((value, skip + count))
    };
    let (byte, len) = match *text.first()? {
        b'0'..=b'7' => digits(0, 3, 8)?,
        b'x' | b'X' => digits(1, 2, 16)?,
        letter @ (b'u' | b'U') => {
            let (point, len) = digits(1, if letter == b'u' { 4 } else { 8 }, 16)?;
            out.extend_from_slice(char::from_u32(point)?.encode_utf8(&mut [0; 4]).as_bytes());
            return Some(len);
        }
        letter => (
            b"\x07\x08\x0C\n\r\t\x0B\\?'\""
                [b"abfnrtv\\?'\"".iter().position(|&known| known == letter)?]
            .into(),
            1,
        ),
    };
    out.push(byte as u8);
    Some(len)
}
