//! Reads the text format into the binary format.

use super::lexer::Lexer;
use crate::Error;
use crate::generated::schema::{ANY, MESSAGES};
use crate::schema::{FieldDef, Kind, Label, MessageDef};
use buffa::encoding::{MAX_FIELD_NUMBER, Tag, WireType, encode_varint, varint_len};

type Result<T = ()> = std::result::Result<T, Error>;

/// What a field that is given by number holds, if that is a group: only other such fields.
static GROUP: MessageDef = MessageDef { full_name: "group", fields: &[] };

/// The binary form of `text`, which is a `message`.
pub(crate) fn parse(text: &[u8], message: &MessageDef) -> Result<Vec<u8>> {
    let mut parser = Parser { lexer: Lexer::new(text), out: Vec::new(), depth: 0 };
    let mut given = Given::default();
    while parser.lexer.peek().is_some() {
        parser.field(message, &mut given)?;
    }
    Ok(parser.out)
}

struct Parser<'a> {
    lexer: Lexer<'a>,
    out: Vec<u8>,
    depth: usize,
}

/// The fields of one message that have a value and cannot take a second, as a bit for each index.
#[derive(Default)]
struct Given(u64);

impl Parser<'_> {
    fn field(&mut self, message: &MessageDef, given: &mut Given) -> Result {
        let name = self.lexer.peek_word();
        match (message.position(name), from_ascii::<u32>(name)) {
            (Some(index), _) => self.named_field(message, index, given)?,
            (None, Some(number @ 1..=MAX_FIELD_NUMBER)) => {
                self.lexer.advance(name.len());
                self.numbered_field(number)?;
            }
            _ if std::ptr::eq(message, &ANY) && self.lexer.peek() == Some(b'[') => {
                self.expanded_any(given)?;
            }
            _ if name.is_empty() => return Err(self.lexer.error("expected the name of a field")),
            _ => {
                let problem = format!("{} has no field `{}`", message.name(), shown(name));
                return Err(self.lexer.error(problem));
            }
        }
        if !self.lexer.eat(b',') {
            self.lexer.eat(b';');
        }
        Ok(())
    }

    fn named_field(&mut self, message: &MessageDef, index: usize, given: &mut Given) -> Result {
        let field = &message.fields[index];
        if let Some(earlier) = given.conflict(message, index) {
            return Err(self.lexer.error(if earlier.number == field.number {
                format!("{} has one `{}`, and this is a second", message.name(), field.name)
            } else {
                format!("`{}` cannot stand beside `{}`", field.name, earlier.name)
            }));
        }
        self.lexer.advance(field.name.len());
        if !self.lexer.eat(b':') && !matches!(field.kind, Kind::Message(_)) {
            return Err(self.lexer.error(format!("expected `:` after `{}`", field.name)));
        }
        if !field.is_repeated() {
            let is_zero = self.value(field)?;
            if !is_zero || field.label != Label::Implicit {
                given.0 |= 1 << index;
            }
        } else if !self.lexer.eat(b'[') {
            self.value(field)?;
        } else if !self.lexer.eat(b']') {
            self.value(field)?;
            while self.lexer.eat(b',') {
                self.value(field)?;
            }
            self.lexer.expect(b']')?;
        }
        Ok(())
    }

    /// A field that the schema lacks, as the printer writes it. Its value shows its wire type.
    fn numbered_field(&mut self, number: u32) -> Result {
        self.lexer.eat(b':');
        let word = self.lexer.peek_word();
        let wire_type = match (self.lexer.peek(), word.strip_prefix(b"0x").map(<[u8]>::len)) {
            (Some(b'"' | b'\''), _) => {
                return self.delimited(number, |it| it.lexer.strings(&mut it.out)).map(drop);
            }
            (Some(b'{' | b'<'), _) => {
                Tag::new(number, WireType::StartGroup).encode(&mut self.out);
                self.message(&GROUP)?;
                Tag::new(number, WireType::EndGroup).encode(&mut self.out);
                return Ok(());
            }
            (_, Some(8)) => WireType::Fixed32,
            (_, Some(16)) => WireType::Fixed64,
            _ => WireType::Varint,
        };
        let bits = magnitude(word).ok_or_else(|| self.lexer.error("expected a value"))?;
        self.lexer.advance(word.len());
        self.put_number(number, wire_type, bits);
        Ok(())
    }

    /// `[type.googleapis.com/tensorflow.AssetFileDef] { ... }`
    fn expanded_any(&mut self, given: &mut Given) -> Result {
        let start = self.lexer.pos();
        if std::mem::replace(&mut given.0, u64::MAX) != 0 {
            return Err(self.lexer.error("an Any holds one message, and this is a second"));
        }
        self.lexer.expect(b'[')?;
        let host = self.lexer.peek_word();
        self.lexer.advance(host.len());
        self.lexer.expect(b'/')?;
        let name = self.lexer.peek_word();
        self.lexer.advance(name.len());
        self.lexer.expect(b']')?;
        self.lexer.eat(b':');
        let Some(held) = MESSAGES.iter().find(|message| message.full_name.as_bytes() == name)
        else {
            let problem = format!(
                "the fields of `{}` are not known; save the file in the binary format",
                shown(name)
            );
            return Err(self.lexer.error_at(start, problem));
        };
        self.delimited(1, |it| {
            it.out.extend([host, b"/", name].concat());
            Ok(())
        })?;
        self.delimited(2, |it| it.message(held)).map(drop)
    }

    /// Reads one value of `field`, and returns whether it is zero or empty.
    fn value(&mut self, field: &FieldDef) -> Result<bool> {
        let start = self.lexer.pos();
        let len = match field.kind {
            Kind::Message(message) => self.delimited(field.number, |it| it.message(message))?,
            Kind::Str | Kind::Bytes => {
                self.delimited(field.number, |it| it.lexer.strings(&mut it.out))?
            }
            _ => return self.number(field),
        };
        if matches!(field.kind, Kind::Str)
            && str::from_utf8(&self.out[self.out.len() - len..]).is_err()
        {
            return Err(self.lexer.error_at(start, format!("`{}` must be UTF-8", field.name)));
        }
        Ok(len == 0)
    }

    fn number(&mut self, field: &FieldDef) -> Result<bool> {
        let start = self.lexer.pos();
        let is_negative = self.lexer.eat(b'-');
        let word = self.lexer.peek_word();
        let Some(bits) = scalar(field.kind, is_negative, word) else {
            let sign = if is_negative { "-" } else { "" };
            let problem = match word {
                [] => format!("expected {} for `{}`", describe(field.kind), field.name),
                _ => format!(
                    "`{sign}{}` is no value for `{}`, which takes {}",
                    shown(word),
                    field.name,
                    describe(field.kind)
                ),
            };
            return Err(self.lexer.error_at(start, problem));
        };
        self.lexer.advance(word.len());
        self.put_number(field.number, field.kind.wire_type(), bits);
        Ok(bits == 0)
    }

    fn message(&mut self, message: &MessageDef) -> Result {
        if self.depth == buffa::RECURSION_LIMIT as usize {
            return Err(self.lexer.error(Error::TooDeep.to_string()));
        }
        let close = if self.lexer.eat(b'<') {
            b'>'
        } else {
            self.lexer.expect(b'{')?;
            b'}'
        };
        let mut given = Given::default();
        self.depth += 1;
        while !self.lexer.eat(close) {
            if self.lexer.peek().is_none() {
                return Err(self
                    .lexer
                    .error(format!("the text ends inside this {}", message.name())));
            }
            self.field(message, &mut given)?;
        }
        self.depth -= 1;
        Ok(())
    }

    fn put_number(&mut self, number: u32, wire_type: WireType, bits: u64) {
        Tag::new(number, wire_type).encode(&mut self.out);
        match wire_type {
            WireType::Fixed32 => self.out.extend((bits as u32).to_le_bytes()),
            WireType::Fixed64 => self.out.extend(bits.to_le_bytes()),
            _ => encode_varint(bits, &mut self.out),
        }
    }

    /// Adds a field that holds what `fill` adds, and returns the length of that.
    fn delimited(&mut self, number: u32, fill: impl FnOnce(&mut Self) -> Result) -> Result<usize> {
        Tag::new(number, WireType::LengthDelimited).encode(&mut self.out);
        // One byte is kept for the length, which is enough for most fields.
        let at = self.out.len();
        self.out.push(0);
        fill(self)?;
        let (end, len) = (self.out.len(), self.out.len() - at - 1);
        let width = varint_len(len as u64);
        if width > 1 {
            self.out.resize(end + width - 1, 0);
            self.out.copy_within(at + 1..end, at + width);
        }
        encode_varint(len as u64, &mut &mut self.out[at..]);
        Ok(len)
    }
}

impl Given {
    /// The field that was given earlier and leaves no room for the one at `index`.
    fn conflict(&self, message: &MessageDef, index: usize) -> Option<&'static FieldDef> {
        let (fields, mut earlier) = (message.fields, self.0);
        if earlier & 1 << index != 0 {
            return Some(&fields[index]);
        }
        while matches!(fields[index].label, Label::Oneof(_)) && earlier != 0 {
            let other = &fields[earlier.trailing_zeros() as usize];
            if other.label == fields[index].label {
                return Some(other);
            }
            earlier &= earlier - 1;
        }
        None
    }
}

/// The bits that the wire has for `word`, if that is a value of `kind`.
fn scalar(kind: Kind, is_negative: bool, word: &[u8]) -> Option<u64> {
    let integer = || Some(i128::from(magnitude(word)?) * if is_negative { -1 } else { 1 });
    let int32 = || i32::try_from(integer()?).ok();
    let int64 = || i64::try_from(integer()?).ok();
    let signed_real = || real(word).map(|value| if is_negative { -value } else { value });
    Some(match kind {
        Kind::Int32 => int32()? as u64,
        Kind::Int64 => int64()? as u64,
        Kind::Sint64 => int64().map(|value| (value << 1) ^ (value >> 63))? as u64,
        Kind::Float => (signed_real()? as f32).to_bits().into(),
        Kind::Double => signed_real()?.to_bits(),
        Kind::Enum(values) => match values.iter().find(|(_, name)| name.as_bytes() == word) {
            Some(&(number, _)) if !is_negative => number as u64,
            _ => int32()? as u64,
        },
        _ if is_negative => return None,
        Kind::Uint32 | Kind::Fixed32 => u32::try_from(magnitude(word)?).ok()?.into(),
        Kind::Uint64 | Kind::Fixed64 => magnitude(word)?,
        Kind::Bool => match word {
            b"true" | b"True" | b"t" => 1,
            b"false" | b"False" | b"f" => 0,
            _ => magnitude(word).filter(|&value| value <= 1)?,
        },
        Kind::Str | Kind::Bytes | Kind::Message(_) => return None,
    })
}

/// A decimal, octal or hexadecimal integer with no sign.
fn magnitude(word: &[u8]) -> Option<u64> {
    let (digits, radix) = match word {
        [b'0', b'x' | b'X', digits @ ..] => (digits, 16),
        [b'0', _, ..] => (word, 8),
        _ => (word, 10),
    };
    u64::from_str_radix(str::from_utf8(digits).ok()?, radix).ok()
}

/// A decimal number with no sign, `inf` or `nan`.
fn real(word: &[u8]) -> Option<f64> {
    match word {
        [b'0', b'0'..=b'9', ..] => None,
        [b'0'..=b'9' | b'.', .., b'f' | b'F'] => from_ascii(&word[..word.len() - 1]),
        _ => from_ascii(word),
    }
}

fn from_ascii<T: std::str::FromStr>(word: &[u8]) -> Option<T> {
    str::from_utf8(word).ok()?.parse().ok()
}

fn describe(kind: Kind) -> String {
    match kind {
        Kind::Int32 => "an integer of 32 bits".into(),
        Kind::Int64 | Kind::Sint64 => "an integer of 64 bits".into(),
        Kind::Uint32 | Kind::Fixed32 => "an unsigned integer of 32 bits".into(),
        Kind::Uint64 | Kind::Fixed64 => "an unsigned integer of 64 bits".into(),
        Kind::Bool => "`true` or `false`".into(),
        Kind::Enum([_, (_, name), ..] | [(_, name)]) => format!("a name such as `{name}`"),
        _ => "a decimal number".into(),
    }
}

/// As much of a word as an error has room for.
fn shown(word: &[u8]) -> std::slice::EscapeAscii<'_> {
    word[..word.len().min(80)].escape_ascii()
}
