//! Reads constant tensors. Their type comes after their elements, which are kept until then.

use super::Parser;
use super::lexer::{Number, decode_hex};
use super::numbers::is_wide;
use crate::dense::part_type;
use crate::{Attr, AttrWriter, Bytes, Dense, Result, Type, TypeKind};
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
        let literal = self.literal()?;
        self.expect(">")?;
        let end = self.cursor.token_end;
        let ty = self.colon_type()?;
        Ok(match self.elements(&literal, start, as_tensor(ty))? {
            Some(dense) if ty.is_tensor() => dense.into(),
            Some(dense) => Attr::opaque(AttrWriter::render(|w| w.dense(&dense)), Some(ty)),
            None => Attr::opaque(String::from_utf8_lossy(&self.src[start..end]), Some(ty)),
        })
    }

    /// Reads what follows `sparse`, which is checked and then kept as text.
    pub(super) fn sparse(&mut self, start: usize) -> Result<Attr> {
        self.expect("<")?;
        let mut parts = None;
        if self.peek() != Some(b'>') {
            let indices = self.literal()?;
            self.expect(",")?;
            parts = Some((indices, self.literal()?));
        }
        self.expect(">")?;
        let (text, ty) = (self.text_since(start), self.colon_type()?);
        let tensor = as_tensor(ty);
        let shape = tensor.static_shape().ok_or_else(|| self.error_at(start, not_static(ty)))?;
        if let Some((indices, values)) = parts {
            let count = indices.shape.first().copied().unwrap_or(1);
            let table = [count, shape.len() as i64];
            let is_list = shape.len() == 1 && indices.shape.len() == 1;
            let index_type = Type::tensor(if is_list { &table[..1] } else { &table }, Type::I64);
            let indices = self.elements(&indices, start, index_type)?.and_then(|it| it.to_ints());
            let mut bounded = indices.iter().flatten().zip(shape.iter().cycle());
            if bounded.any(|(index, size)| !(0..*size).contains(index)) {
                return Err(self.error_at(start, format!("an index here lies outside `{ty}`")));
            }
            self.elements(&values, start, tensor.with_shape(&[count]))?;
        }
        Ok(Attr::opaque(text, Some(ty)))
    }

    fn literal(&mut self) -> Result<Literal<'a>> {
        let mut literal = Literal::default();
        if self.peek() != Some(b'>') {
            literal.shape = self.dense_item(&mut literal)?;
        }
        Ok(literal)
    }

    /// `literal` as a tensor of type `ty`, or `None` if it is right but its numbers are too wide.
    fn elements(&self, literal: &Literal<'a>, start: usize, ty: Type) -> Result<Option<Dense>> {
        let error = |message: String| self.error_at(start, message);
        let len = ty.element_count().ok_or_else(|| error(not_static(ty)))?;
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
        let (part, bits) = (part_type(element), part_type(element).bit_width());
        let is_one_value = literal.shape.is_empty()
            && (!literal.numbers.is_empty() || (literal.strings.len() == 1 && bits.is_none()));
        // A tensor with no elements remembers the value that it was filled with.
        let stored = if len == 0 && is_one_value { Type::scalar(element) } else { ty };
        let has_right_parts =
            literal.complex_count * 2 == literal.numbers.len() * usize::from(element.is_complex());
        let dense = match (&literal.strings[..], bits) {
            (strings, None) if literal.numbers.is_empty() => {
                Dense::from_strings(stored, strings.iter().map(|string| Bytes::from(&**string)))
            }
            ([], Some(_)) if has_right_parts && is_wide(part) => {
                return self.spell_all(&literal.numbers, part).map(|_| None);
            }
            ([], Some(_)) if has_right_parts => {
                Dense::from_bytes(stored, self.pack(&literal.numbers, part)?)
            }
            ([hex], Some(bits)) if literal.shape.is_empty() => {
                let width = (bits.div_ceil(8).max(1) as usize) << u8::from(element.is_complex());
                let bytes = hex_elements(hex, stored, width, len as usize).map_err(error)?;
                if is_wide(part) {
                    return Ok(None);
                }
                Dense::from_bytes(stored, bytes)
            }
            _ => return Err(error(format!("these elements are not of type `{element}`"))),
        };
        Ok(Some(if stored == ty { dense } else { Dense::filled(ty, &dense) }))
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
                Scalar::Number(number) => self.number_bits(number, start, ty)?,
                Scalar::Bool(value) if ty.bit_width() == Some(1) => value.into(),
                Scalar::Bool(_) => return Err(self.error_at(start, not_boolean(ty))),
            };
            bytes.extend_from_slice(&bits.to_le_bytes()[..width]);
        }
        Ok(bytes)
    }

    /// The usual text of each of `numbers`, whose type `ty` is wide.
    fn spell_all(&self, numbers: &[(Scalar, usize)], ty: Type) -> Result<Vec<String>> {
        let spell = |&(scalar, start): &(Scalar, usize)| match scalar {
            Scalar::Number(number) => self.spell_wide(number, start, ty),
            Scalar::Bool(_) => Err(self.error_at(start, not_boolean(ty))),
        };
        numbers.iter().map(spell).collect()
    }

    /// Reads what follows `array`.
    pub(super) fn dense_array(&mut self, start: usize) -> Result<Attr> {
        self.expect("<")?;
        let element = self.ty()?;
        let is_whole = element.bit_width().is_some_and(|bits| bits == 1 || bits % 8 == 0);
        if element.is_complex() || !is_whole {
            return Err(self.error_at(start, format!("an `array` cannot hold `{element}`")));
        }
        let mut numbers = Vec::new();
        while self.eat(if numbers.is_empty() { ":" } else { "," }) {
            numbers.push(self.scalar()?);
        }
        self.expect(">")?;
        if is_wide(element) {
            let items = self.spell_all(&numbers, element)?.join(", ");
            let colon = if items.is_empty() { "" } else { ": " };
            return Ok(Attr::opaque(format!("array<{element}{colon}{items}>"), None));
        }
        let ty = Type::tensor(&[numbers.len() as i64], element);
        Ok(Attr::DenseArray(Dense::from_bytes(ty, self.pack(&numbers, element)?)))
    }
}

/// The tensor with the shape and the elements of a vector or a memref. Other types stay.
pub(super) fn as_tensor(ty: Type) -> Type {
    match *ty.kind() {
        TypeKind::Vector(shape, _, element) => Type::tensor(shape, element),
        TypeKind::MemRef(tensor, _) => tensor,
        _ => ty,
    }
}

fn not_static(ty: Type) -> String {
    format!("a constant needs a tensor type with a static shape, not `{ty}`")
}

fn not_boolean(ty: Type) -> String {
    format!("a boolean cannot have the type `{ty}`")
}

/// Decodes `"0x..."`, the raw bytes of one element or of all `len`.
fn hex_elements(
    text: &[u8],
    ty: Type,
    width: usize,
    len: usize,
) -> std::result::Result<Vec<u8>, String> {
    let bytes = decode_hex(text).ok_or("expected `0x` and pairs of hex digits in this string")?;
    let is_bit = ty.element().bit_width() == Some(1);
    match bytes[..] {
        // Booleans are packed eight to a byte.
        [byte @ (0 | 0xFF)] if is_bit => Ok(vec![byte & 1]),
        _ if is_bit && bytes.len() == len.div_ceil(8) => {
            Ok((0..len).map(|i| bytes[i / 8] >> (i % 8) & 1).collect())
        }
        _ if !is_bit && [Some(width), len.checked_mul(width)].contains(&Some(bytes.len())) => {
            Ok(bytes)
        }
        _ => Err(format!("{} bytes do not make a `{ty}`", bytes.len())),
    }
}
