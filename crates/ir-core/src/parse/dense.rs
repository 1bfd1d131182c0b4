//! Reads constant tensors. Their type comes after their elements, which are kept until then.

use super::Parser;
use super::attrs::number_bits;
use super::lexer::{Number, hex_byte};
use crate::dense::part_type;
use crate::{Attr, Bytes, Dense, Result, Type};
use std::borrow::Cow;

/// The elements of a tensor as written.
#[derive(Default)]
struct Literal<'a> {
    /// Each number and where it is. A complex element has two.
    numbers: Vec<(Scalar, usize)>,
    strings: Vec<Cow<'a, [u8]>>,
    complex_count: usize,
    /// Empty when there are no brackets.
    shape: Vec<i64>,
}

#[derive(Clone, Copy)]
enum Scalar {
    Number(Number),
    Bool(bool),
}

impl<'a> Parser<'a> {
    /// Reads what follows `dense`.
    pub(super) fn dense(&mut self, start: usize) -> Result<Attr> {
        self.expect("<")?;
        let mut literal = Literal::default();
        if self.peek() != Some(b'>') {
            literal.shape = self.dense_item(&mut literal)?;
        }
        self.expect(">")?;
        let end = self.cursor.token_end;
        let ty = self.colon_type()?;
        if ty.text().starts_with("vector<") {
            return Ok(Attr::opaque(String::from_utf8_lossy(&self.src[start..end]), Some(ty)));
        }
        let error = |message: String| self.error_at(start, message);
        let Some(len) = ty.element_count() else {
            return Err(error(format!(
                "a constant needs a tensor type with a static shape, not `{ty}`"
            )));
        };
        if !literal.shape.is_empty() && Some(&literal.shape[..]) != ty.shape() {
            return Err(error(format!(
                "the elements have shape {:?}, but the type is `{ty}`",
                literal.shape
            )));
        }
        if literal.numbers.is_empty() && literal.strings.is_empty() && len != 0 {
            return Err(error(format!("a `{ty}` needs elements")));
        }
        let element = ty.element();
        let is_one_value = literal.shape.is_empty()
            && (!literal.numbers.is_empty()
                || (literal.strings.len() == 1 && Dense::element_width(element).is_none()));
        let (declared, ty) =
            (ty, if len == 0 && is_one_value { Type::scalar(element) } else { ty });
        let finish = |dense: Dense| {
            if ty == declared { dense } else { Dense::filled(declared, &dense) }.into()
        };
        let Some(width) = Dense::element_width(element) else {
            if !literal.numbers.is_empty() || element.bit_width().is_some() {
                return Err(error(format!(
                    "numbers of type `{element}` are not supported in a constant"
                )));
            }
            return Ok(finish(Dense::from_strings(
                ty,
                literal.strings.iter().map(|s| Bytes::from(&**s)),
            )));
        };
        let bytes = match &literal.strings[..] {
            [] if literal.complex_count * 2
                == literal.numbers.len() * usize::from(element.is_complex()) =>
            {
                self.pack(&literal.numbers, part_type(element))?
            }
            [hex] if literal.shape.is_empty() => {
                hex_elements(hex, ty, width, len as usize).map_err(error)?
            }
            _ => return Err(error(format!("these elements are not of type `{element}`"))),
        };
        Ok(finish(Dense::from_bytes(ty, bytes)))
    }

    /// Reads an element or a list of items, and returns its shape.
    fn dense_item(&mut self, literal: &mut Literal<'a>) -> Result<Vec<i64>> {
        match self.peek() {
            Some(b'[') => return self.nested(|p| p.dense_list(literal)),
            Some(b'"') => literal.strings.push(self.string_bytes()?),
            Some(b'(') => {
                self.advance(1);
                literal.numbers.push(self.scalar()?);
                self.expect(",")?;
                literal.numbers.push(self.scalar()?);
                self.expect(")")?;
                literal.complex_count += 1;
            }
            _ => literal.numbers.push(self.scalar()?),
        }
        Ok(Vec::new())
    }

    fn dense_list(&mut self, literal: &mut Literal<'a>) -> Result<Vec<i64>> {
        let mut shape = vec![0];
        self.list("[", "]", |p| {
            let start = p.cursor.pos;
            let inner = p.dense_item(literal)?;
            if shape[0] == 0 {
                shape.extend(inner);
            } else if shape[1..] != inner {
                return Err(
                    p.error_at(start, "this item's shape differs from that of those before it")
                );
            }
            shape[0] += 1;
            Ok(())
        })?;
        Ok(shape)
    }

    fn scalar(&mut self) -> Result<(Scalar, usize)> {
        let start = self.cursor.pos;
        let scalar = match self.peek() {
            Some(b't') if self.eat_keyword("true") => Scalar::Bool(true),
            Some(b'f') if self.eat_keyword("false") => Scalar::Bool(false),
            _ => Scalar::Number(self.number()?),
        };
        Ok((scalar, start))
    }

    fn pack(&self, numbers: &[(Scalar, usize)], ty: Type) -> Result<Vec<u8>> {
        let width = Dense::element_width(ty).unwrap_or(8);
        let mut bytes = Vec::with_capacity(numbers.len() * width);
        for &(scalar, start) in numbers {
            let bits = match scalar {
                Scalar::Number(number) => number_bits(number, ty),
                Scalar::Bool(value) if ty == Type::I1 => Ok(value.into()),
                Scalar::Bool(_) => Err(format!("a boolean cannot have the type `{ty}`")),
            };
            bytes.extend_from_slice(
                &bits.map_err(|why| self.error_at(start, why))?.to_le_bytes()[..width],
            );
        }
        Ok(bytes)
    }

    /// Reads what follows `array`.
    pub(super) fn dense_array(&mut self, start: usize) -> Result<Attr> {
        self.expect("<")?;
        let element = self.ty()?;
        if element.is_complex() || Dense::element_width(element).is_none() {
            return Err(self.error_at(start, format!("an `array` cannot hold `{element}`")));
        }
        let mut numbers = Vec::new();
        while self.eat(if numbers.is_empty() { ":" } else { "," }) {
            numbers.push(self.scalar()?);
        }
        self.expect(">")?;
        let ty = Type::tensor(&[numbers.len() as i64], element);
        Ok(Attr::DenseArray(Dense::from_bytes(ty, self.pack(&numbers, element)?)))
    }
}

/// Decodes `"0x..."`, the raw bytes of one element or of all `len`.
fn hex_elements(
    text: &[u8],
    ty: Type,
    width: usize,
    len: usize,
) -> std::result::Result<Vec<u8>, String> {
    let digits = text.strip_prefix(b"0x").filter(|digits| digits.len() % 2 == 0);
    let decode =
        |digits: &[u8]| digits.chunks_exact(2).map(|pair| hex_byte(pair[0], pair[1])).collect();
    let bytes: Vec<u8> =
        digits.and_then(decode).ok_or("expected `0x` and pairs of hex digits in this string")?;
    match bytes[..] {
        // Booleans are packed eight to a byte.
        [byte @ (0 | 0xFF)] if ty.element() == Type::I1 => Ok(vec![byte & 1]),
        _ if ty.element() == Type::I1 && bytes.len() == len.div_ceil(8) => {
            Ok((0..len).map(|i| bytes[i / 8] >> (i % 8) & 1).collect())
        }
        _ if ty.element() != Type::I1
            && [Some(width), len.checked_mul(width)].contains(&Some(bytes.len())) =>
        {
            Ok(bytes)
        }
        _ => Err(format!("{} bytes do not make a `{ty}`", bytes.len())),
    }
}
