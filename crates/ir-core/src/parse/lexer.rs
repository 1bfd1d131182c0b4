//! Tokens: punctuation, keywords, strings and numbers, and the errors that point at them.

use super::Parser;
use crate::limits::MAX_DIGITS;
use crate::{Bytes, Diagnostic, Loc, Result};
use std::borrow::Cow;

#[derive(Clone, Copy)]
pub(super) struct Cursor {
    pub pos: usize,
    /// Where the token before `pos` ended.
    pub token_end: usize,
    pub line: u32,
    pub line_start: usize,
}

/// A number as written.
#[derive(Clone, Copy)]
pub(super) enum Number {
    Int {
        is_negative: bool,
        is_hex: bool,
        magnitude: u64,
    },
    /// An integer beyond 64 bits, by where its digits are.
    Wide {
        is_negative: bool,
        is_hex: bool,
        start: usize,
        len: u16,
    },
    Float(f64),
}

/// A table of the bytes that are letters, digits, beyond ASCII or one of `extra`.
const fn byte_class(extra: &[u8]) -> [bool; 256] {
    let (mut table, mut i) = ([false; 256], 0);
    while i < 256 {
        table[i] = (i as u8).is_ascii_alphanumeric() || i >= 128;
        i += 1;
    }
    i = 0;
    while i < extra.len() {
        table[extra[i] as usize] = true;
        i += 1;
    }
    table
}

static IN_WORD: [bool; 256] = byte_class(b"_$.");
pub(super) static IN_SUFFIX: [bool; 256] = byte_class(b"_$.-");

#[inline]
fn run_length(bytes: &[u8], class: &[bool; 256]) -> usize {
    bytes.iter().position(|&byte| !class[byte as usize]).unwrap_or(bytes.len())
}

fn digits(bytes: &[u8]) -> usize {
    bytes.iter().take_while(|byte| byte.is_ascii_digit()).count()
}

/// The length of the name that `bytes` starts with, after its sigil.
#[inline]
pub(super) fn name_len(bytes: &[u8]) -> usize {
    match bytes.first() {
        Some(b'0'..=b'9') => digits(bytes),
        _ => run_length(bytes, &IN_SUFFIX),
    }
}

fn first_char(bytes: &[u8]) -> Option<char> {
    bytes[..bytes.len().min(4)].utf8_chunks().next()?.valid().chars().next()
}

impl<'a> Parser<'a> {
    #[inline]
    pub(super) fn rest(&self) -> &'a [u8] {
        &self.src[self.cursor.pos..]
    }

    /// The first byte of the next token.
    #[inline]
    pub fn peek(&self) -> Option<u8> {
        self.src.get(self.cursor.pos).copied()
    }

    /// Moves past a token of `len` bytes, and the spaces and comments after it.
    #[inline(always)]
    pub(super) fn advance(&mut self, len: usize) {
        let end = self.cursor.pos + len;
        self.cursor.token_end = end;
        // Between most tokens there is one space or none.
        let pos = end + usize::from(self.src.get(end) == Some(&b' '));
        self.cursor.pos = pos;
        if self.src.get(pos).is_some_and(|&byte| byte <= b' ' || byte == b'/') {
            self.skip_space();
        }
    }

    #[inline(never)]
    fn skip_space(&mut self) {
        let mut pos = self.cursor.pos;
        while let Some(&byte) = self.src.get(pos) {
            match byte {
                b' ' | b'\t' | b'\r' => pos += 1,
                b'\n' => {
                    pos += 1;
                    (self.cursor.line, self.cursor.line_start) = (self.cursor.line + 1, pos);
                    if let Some(&head) = self.src[pos..].first_chunk() {
                        let indent = u64::from_le_bytes(head) ^ u64::from_le_bytes([b' '; 8]);
                        pos += indent.trailing_zeros() as usize / 8;
                    }
                }
                b'/' if self.src.get(pos + 1) == Some(&b'/') => {
                    pos += line_len(&self.src[pos..]);
                }
                _ => break,
            }
        }
        self.cursor.pos = pos;
    }

    /// [`Parser::advance`] over text that may hold line breaks.
    pub(super) fn advance_over_lines(&mut self, len: usize) {
        for offset in memchr::memchr_iter(b'\n', &self.rest()[..len]) {
            self.cursor.line += 1;
            self.cursor.line_start = self.cursor.pos + offset + 1;
        }
        self.advance(len);
    }

    /// Whether the next token follows the last with no space between.
    pub(super) fn is_adjacent(&self) -> bool {
        self.cursor.pos == self.cursor.token_end
    }

    /// Whether a line break lies between the last token and the next.
    pub(super) fn is_on_new_line(&self) -> bool {
        self.cursor.token_end < self.cursor.line_start
    }

    /// Takes `punctuation` if it is next.
    #[inline(always)]
    pub fn eat(&mut self, punctuation: &str) -> bool {
        let found = self.rest().starts_with(punctuation.as_bytes());
        if found {
            self.advance(punctuation.len());
        }
        found
    }

    /// Takes `punctuation`, which must be next.
    #[inline(always)]
    pub fn expect(&mut self, punctuation: &str) -> Result {
        if self.eat(punctuation) { Ok(()) } else { Err(self.expected_token(punctuation)) }
    }

    /// The bare word that is next, or nothing.
    #[inline]
    pub(super) fn peek_word(&self) -> &'a [u8] {
        let rest = self.rest();
        match rest.first() {
            Some(first) if first.is_ascii_alphabetic() || *first == b'_' => {
                &rest[..run_length(rest, &IN_WORD)]
            }
            _ => &[],
        }
    }

    /// Takes the word `keyword` if it is next.
    #[inline]
    pub fn eat_keyword(&mut self, keyword: &str) -> bool {
        self.ends_word(keyword.len()) && self.eat(keyword)
    }

    /// Whether a word cannot go on `len` bytes from here.
    #[inline(always)]
    pub(super) fn ends_word(&self, len: usize) -> bool {
        self.src.get(self.cursor.pos + len).is_none_or(|&byte| !IN_WORD[usize::from(byte)])
    }

    /// Reads a bare word, such as the name of an enumerator.
    pub fn keyword(&mut self) -> Result<&'a str> {
        match str::from_utf8(self.peek_word()) {
            Ok("") | Err(_) => Err(self.expected("a name")),
            Ok(word) => {
                self.advance(word.len());
                Ok(word)
            }
        }
    }

    /// Takes the word `keyword`, which must be next.
    pub fn expect_keyword(&mut self, keyword: &str) -> Result {
        if self.eat_keyword(keyword) { Ok(()) } else { Err(self.expected_token(keyword)) }
    }

    /// Takes a name that starts with `sigil`, and returns it without the sigil.
    #[inline]
    pub(super) fn sigil_name(&mut self, sigil: u8, what: &str) -> Result<&'a [u8]> {
        let name = match self.rest() {
            [first, rest @ ..] if *first == sigil => &rest[..name_len(rest)],
            _ => &[],
        };
        if name.is_empty() {
            return Err(self.expected(what));
        }
        self.advance(1 + name.len());
        Ok(name)
    }

    /// Reads `@name`, `@"name"`, or an alias of either.
    pub fn symbol_name(&mut self) -> Result<Bytes> {
        if self.peek() == Some(b'#') {
            return self.aliased("a symbol", |attr| attr.as_symbol().cloned());
        }
        if self.rest().starts_with(b"@\"") {
            self.cursor.pos += 1;
            return self.string();
        }
        Ok(self.sigil_name(b'@', "a symbol such as `@main`")?.into())
    }

    /// Reads a quoted string.
    pub fn string(&mut self) -> Result<Bytes> {
        Ok(self.string_bytes()?.as_ref().into())
    }

    pub(super) fn string_bytes(&mut self) -> Result<Cow<'a, [u8]>> {
        let [b'"', text @ ..] = self.rest() else { return Err(self.expected("a quoted string")) };
        let (mut unescaped, mut done) = (Vec::new(), 0);
        loop {
            let run = match text.get(done) {
                Some(b'\\') => Some(0),
                _ => memchr::memchr3(b'"', b'\\', b'\n', &text[done..]),
            };
            let Some(end) = run.map(|run| done + run).filter(|&end| text[end] != b'\n') else {
                return Err(self.error("this string is not closed on its line"));
            };
            if text[end] == b'"' && done == 0 {
                self.advance(end + 2);
                return Ok(Cow::Borrowed(&text[..end]));
            }
            unescaped.extend_from_slice(&text[done..end]);
            let (byte, len) = match text[end..] {
                [b'"', ..] => {
                    self.advance(end + 2);
                    return Ok(Cow::Owned(unescaped));
                }
                [_, byte @ (b'"' | b'\\'), ..] => (byte, 2),
                [_, b'n', ..] => (b'\n', 2),
                [_, b't', ..] => (b'\t', 2),
                [_, high, low, ..] if let Some(byte) = hex_byte(high, low) => (byte, 3),
                _ => {
                    let error =
                        self.error_at(self.cursor.pos + 1 + end, "unknown escape in a string");
                    return Err(error.help(r#"the escapes are \\, \", \n, \t and two hex digits"#));
                }
            };
            unescaped.push(byte);
            done = end + len;
        }
    }

    /// Reads an integer that fits an `i64`.
    pub fn integer(&mut self) -> Result<i64> {
        let start = self.cursor.pos;
        let value = match self.number()? {
            Number::Int { is_negative, magnitude, .. } => {
                let magnitude = i128::from(magnitude);
                i64::try_from(if is_negative { -magnitude } else { magnitude }).ok()
            }
            Number::Wide { .. } | Number::Float(_) => None,
        };
        value.ok_or_else(|| self.error_at(start, "expected an integer that fits 64 bits"))
    }

    /// Reads a number, with or without a point, as the nearest `f64`.
    pub fn float(&mut self) -> Result<f64> {
        let start = self.cursor.pos;
        match self.number()? {
            Number::Float(value) => Ok(value),
            Number::Int { is_hex: true, is_negative: false, magnitude } => {
                Ok(f64::from_bits(magnitude))
            }
            Number::Int { is_hex: false, is_negative, magnitude } => {
                Ok(if is_negative { -(magnitude as f64) } else { magnitude as f64 })
            }
            _ => Err(self.error_at(start, "expected a float")),
        }
    }

    pub(super) fn number(&mut self) -> Result<Number> {
        let is_negative = self.eat("-");
        let rest = self.rest();
        if let [b'0', b'x', hex @ ..] = rest
            && hex.first().is_some_and(u8::is_ascii_hexdigit)
        {
            let len = hex.iter().take_while(|byte| byte.is_ascii_hexdigit()).count();
            self.cursor.pos += 2;
            return self.integer_digits(is_negative, true, len);
        }
        let mut len = digits(rest);
        if len == 0 {
            return Err(self.expected("a number"));
        }
        if rest.get(len) != Some(&b'.') {
            return self.integer_digits(is_negative, false, len);
        }
        len += 1 + digits(&rest[len + 1..]);
        len += match &rest[len..] {
            [b'e' | b'E', b'+' | b'-', tail @ ..] if digits(tail) > 0 => 2 + digits(tail),
            [b'e' | b'E', tail @ ..] if digits(tail) > 0 => 1 + digits(tail),
            _ => 0,
        };
        let value: Option<f64> =
            str::from_utf8(&rest[..len]).ok().and_then(|text| text.parse().ok());
        let value = value.ok_or_else(|| self.expected("a number"))?;
        self.advance(len);
        Ok(Number::Float(if is_negative { -value } else { value }))
    }

    /// Takes the decimal digits that are next, and nothing more.
    pub(super) fn decimal(&mut self) -> Result<u64> {
        let len = digits(self.rest());
        if len == 0 {
            return Err(self.expected("a number"));
        }
        let value = magnitude(&self.rest()[..len], 10);
        let value = value.ok_or_else(|| self.error("this number does not fit 64 bits"))?;
        self.advance(len);
        Ok(value)
    }

    #[inline]
    fn integer_digits(&mut self, is_negative: bool, is_hex: bool, len: usize) -> Result<Number> {
        let number = match magnitude(&self.rest()[..len], if is_hex { 16 } else { 10 }) {
            Some(magnitude) => Number::Int { is_negative, is_hex, magnitude },
            None if len <= MAX_DIGITS => {
                Number::Wide { is_negative, is_hex, start: self.cursor.pos, len: len as u16 }
            }
            None => {
                let message = format!("this number has more digits than the limit of {MAX_DIGITS}");
                return Err(self.error(message));
            }
        };
        self.advance(len);
        Ok(number)
    }

    /// Takes `<...>` with whatever balanced text is inside.
    pub(super) fn skip_angle_brackets(&mut self) -> Result {
        let len = group_len(self.rest()).ok_or_else(|| self.error("this `<` is never closed"))?;
        self.advance_over_lines(len);
        Ok(())
    }

    /// Reads `<...>` with whatever nests in it, and gives that text.
    pub fn angle_brackets(&mut self) -> Result<Cow<'a, str>> {
        if self.peek() != Some(b'<') {
            return Err(self.expected("`<`"));
        }
        let start = self.cursor.pos;
        self.skip_angle_brackets().map(|()| self.text_since(start))
    }

    /// The text from `start` to the end of the last token.
    pub(super) fn text_since(&self, start: usize) -> Cow<'a, str> {
        String::from_utf8_lossy(&self.src[start..self.cursor.token_end])
    }

    /// Reads `open item, item close`, with any number of items.
    #[inline]
    pub fn list(
        &mut self,
        open: &str,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Result,
    ) -> Result {
        self.expect(open)?;
        if self.eat(close) {
            return Ok(());
        }
        loop {
            item(self)?;
            if !self.eat(",") {
                return if self.eat(close) {
                    Ok(())
                } else {
                    Err(self.expected(&format!("`,` or `{close}`")))
                };
            }
        }
    }

    /// The location of the next token.
    #[inline]
    pub fn here(&self) -> Loc {
        self.file.at(self.cursor.line, self.column())
    }

    #[inline]
    pub(super) fn column(&self) -> u32 {
        (self.cursor.pos - self.cursor.line_start + 1) as u32
    }

    /// An error at the next token.
    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(self.here(), message)
    }

    /// The location of a byte. This counts lines from the start, so it is for errors alone.
    #[cold]
    pub(super) fn loc_at(&self, offset: usize) -> Loc {
        let before = &self.src[..offset];
        let line = self.first_line + memchr::memchr_iter(b'\n', before).count() as u32;
        let line_start = memchr::memrchr(b'\n', before).map_or(0, |newline| newline + 1);
        self.file.at(line, (offset - line_start + 1) as u32)
    }

    pub(super) fn error_at(&self, offset: usize, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(self.loc_at(offset), message)
    }

    /// An error that says `what` should come next.
    #[cold]
    pub fn expected(&self, what: &str) -> Diagnostic {
        let word = self.peek_word();
        let token = if word.is_empty() { &self.rest()[..self.rest().len().min(1)] } else { word };
        let message = match token {
            [] => format!("expected {what}, but the text ends"),
            [128..=255, ..] if let Some(c) = first_char(self.rest()) => {
                format!("expected {what}, found `{}` (U+{:04X})", c.escape_debug(), u32::from(c))
            }
            _ => {
                format!("expected {what}, found `{}`", token[..token.len().min(40)].escape_ascii())
            }
        };
        // What is missing belongs at the end of its line, not at the start of the next.
        if self.is_on_new_line() && self.cursor.token_end > 0 {
            return self.error_at(self.cursor.token_end, message);
        }
        self.error(message)
    }

    #[cold]
    fn expected_token(&self, token: &str) -> Diagnostic {
        self.expected(&format!("`{token}`"))
    }
}

#[inline]
fn magnitude(digits: &[u8], radix: u32) -> Option<u64> {
    digits.iter().try_fold(0, |value: u64, &digit| {
        value.checked_mul(radix.into())?.checked_add(char::from(digit).to_digit(radix)?.into())
    })
}

/// The length of the first line of `text`, which a lone carriage return also ends.
pub(super) fn line_len(text: &[u8]) -> usize {
    memchr::memchr2(b'\n', b'\r', text).unwrap_or(text.len())
}

/// The length of the quoted string that `text` starts with, or of all of it if that is not closed.
pub(super) fn string_len(text: &[u8]) -> usize {
    let mut len = 1;
    while let Some(run) = text.get(len..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
        if text[len + run] == b'"' {
            return len + run + 1;
        }
        len += run + 2;
    }
    text.len()
}

/// The length of the bracket that `text` starts with, up to its partner.
pub(super) fn group_len(text: &[u8]) -> Option<usize> {
    let (mut depth, mut len) = (0usize, 0);
    loop {
        match text.get(len)? {
            b'<' | b'(' | b'[' | b'{' => depth += 1,
            b'>' | b')' | b']' | b'}' if depth <= 1 => return Some(len + 1),
            b'>' | b')' | b']' | b'}' => depth -= 1,
            b'-' if text.get(len + 1) == Some(&b'>') => len += 1,
            b'"' => len += string_len(&text[len..]) - 1,
            _ => {}
        }
        len += 1;
    }
}

/// The bytes that `0x` and pairs of hex digits stand for.
pub(super) fn decode_hex(text: &[u8]) -> Option<Vec<u8>> {
    text.starts_with(b"0x").then(|| const_hex::decode(text).ok())?
}

#[inline]
fn hex_byte(high: u8, low: u8) -> Option<u8> {
    Some((char::from(high).to_digit(16)? << 4 | char::from(low).to_digit(16)?) as u8)
}
