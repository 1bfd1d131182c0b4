//! The tokens of the text format: words, quoted strings and punctuation.

use crate::Error;

pub(super) struct Lexer<'a> {
    text: &'a [u8],
    /// At the start of a token, or at the end.
    pos: usize,
}

/// The name of the field that `text` starts with, if it starts like a message.
pub(crate) fn first_field_name(text: &[u8]) -> Option<&[u8]> {
    let mut lexer = Lexer::new(text);
    let name = lexer.peek_word();
    lexer.advance(name.len());
    matches!(lexer.peek(), Some(b'{' | b'<' | b'[' | b':')).then_some(name)
}

impl<'a> Lexer<'a> {
    pub(super) fn new(text: &'a [u8]) -> Self {
        let text = text.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(text);
        let mut lexer = Lexer { text, pos: 0 };
        lexer.advance(0);
        lexer
    }

    pub(super) fn pos(&self) -> usize {
        self.pos
    }

    pub(super) fn peek(&self) -> Option<u8> {
        self.text.get(self.pos).copied()
    }

    /// The name or number that is next.
    pub(super) fn peek_word(&self) -> &'a [u8] {
        let rest = &self.text[self.pos..];
        let is_number = matches!(rest.first(), Some(b'0'..=b'9' | b'.'));
        let is_in_word = |&i: &usize| match rest[i] {
            b'+' | b'-' => is_number && matches!(rest[i - 1], b'e' | b'E'),
            byte => byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'.',
        };
        &rest[..(0..rest.len()).take_while(is_in_word).count()]
    }

    pub(super) fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        if found {
            self.advance(1);
        }
        found
    }

    pub(super) fn expect(&mut self, byte: u8) -> Result<(), Error> {
        if self.eat(byte) {
            Ok(())
        } else {
            Err(self.error(format!("expected `{}`", char::from(byte))))
        }
    }

    /// Moves past `len` bytes, and the spaces and comments after them.
    pub(super) fn advance(&mut self, len: usize) {
        self.pos += len;
        while let Some(byte) = self.peek() {
            self.pos += match byte {
                b' ' | b'\t'..=b'\r' => 1,
                b'#' => memchr::memchr(b'\n', &self.text[self.pos..])
                    .unwrap_or(self.text.len() - self.pos),
                _ => return,
            };
        }
    }

    /// Adds the content of one or more quoted strings in a row to `out`.
    pub(super) fn strings(&mut self, out: &mut Vec<u8>) -> Result<(), Error> {
        if !matches!(self.peek(), Some(b'"' | b'\'')) {
            return Err(self.error("expected a quoted string"));
        }
        while let Some(quote @ (b'"' | b'\'')) = self.peek() {
            self.pos += 1;
            loop {
                let rest = &self.text[self.pos..];
                // In a tensor's content one escape follows another, too closely for a search to pay.
                let run = match rest.first() {
                    Some(b'\\') => Some(0),
                    _ => memchr::memchr3(quote, b'\\', b'\n', rest),
                };
                let Some(run) = run.filter(|&run| rest[run] != b'\n') else {
                    return Err(self.error("this string is not closed on its line"));
                };
                out.extend_from_slice(&rest[..run]);
                self.pos += run + 1;
                if rest[run] == quote {
                    break;
                }
                self.pos += unescape(&rest[run + 1..], out)
                    .ok_or_else(|| self.error("unknown escape in a string"))?;
            }
            self.advance(0);
        }
        Ok(())
    }

    pub(super) fn error(&self, problem: impl Into<String>) -> Error {
        self.error_at(self.pos, problem)
    }

    #[cold]
    pub(super) fn error_at(&self, pos: usize, problem: impl Into<String>) -> Error {
        let before = &self.text[..pos];
        let line = 1 + memchr::memchr_iter(b'\n', before).count();
        let column = pos - memchr::memrchr(b'\n', before).map_or(0, |newline| newline + 1) + 1;
        Error::Syntax { line: line as u32, column: column as u32, problem: problem.into() }
    }
}

/// Adds what the escape at the start of `text` stands for to `out`, and returns its length.
fn unescape(text: &[u8], out: &mut Vec<u8>) -> Option<usize> {
    let (byte, len) = match *text.first()? {
        b'0'..=b'7' => digits(text, 3, 8)?,
        b'x' | b'X' => digits(&text[1..], 2, 16).map(|(byte, len)| (byte, len + 1))?,
        b'u' | b'U' => return unescape_code_point(text, out),
        b'a' => (0x07, 1),
        b'b' => (0x08, 1),
        b't' => (0x09, 1),
        b'n' => (0x0A, 1),
        b'v' => (0x0B, 1),
        b'f' => (0x0C, 1),
        b'r' => (0x0D, 1),
        same @ (b'\\' | b'?' | b'\'' | b'"') => (same.into(), 1),
        _ => return None,
    };
    out.push(byte as u8);
    Some(len)
}

/// `u00e9`, `U0001f600`, or the two halves of a surrogate pair.
fn unescape_code_point(text: &[u8], out: &mut Vec<u8>) -> Option<usize> {
    let exactly = |text: &[u8], count| match digits(text, count, 16)? {
        (value, len) if len == count => Some(value),
        _ => None,
    };
    let mut len = if text[0] == b'u' { 5 } else { 9 };
    let mut point = exactly(&text[1..], len - 1)?;
    if let (0xD800..0xDC00, Some(rest)) = (point, text[len..].strip_prefix(b"\\u"))
        && let Some(low @ 0xDC00..0xE000) = exactly(rest, 4)
    {
        point = 0x10000 + ((point - 0xD800) << 10 | (low - 0xDC00));
        len += 6;
    }
    match (char::from_u32(point), point) {
        (Some(c), _) => out.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes()),
        // Half a pair is no character, but TensorFlow gives it the three bytes that one would have.
        (None, 0xD800..0xE000) => {
            out.extend([0xED, 0x80 | (point >> 6 & 0x3F) as u8, 0x80 | (point & 0x3F) as u8]);
        }
        (None, _) => return None,
    }
    Some(len)
}

/// The number in up to `most` digits at the start of `text`, and how many there are.
fn digits(text: &[u8], most: usize, radix: u32) -> Option<(u32, usize)> {
    let digits = text.iter().take(most).map_while(|&digit| char::from(digit).to_digit(radix));
    let (value, count) =
        digits.fold((0, 0), |(sum, count), digit| (sum * radix + digit, count + 1));
    (count > 0).then_some((value, count))
}
