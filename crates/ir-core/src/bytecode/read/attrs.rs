//! Decodes the builtin attributes. The rare ones that a module holds as text go through the parser.

use super::entries::Entry;
use crate::bytecode::codes::attr::*;
use crate::dense::part_type;
use crate::{Attr, Bytes, Dense, Dict, Resource, Result, Sign, SymbolRef, Type, TypeKind};
use num_bigint::{BigInt, BigUint};
use std::fmt::Write;
use std::sync::Arc;

pub(super) fn builtin(entry: &mut Entry<'_, '_>) -> Result<Attr> {
    match entry.varint()? {
        code @ (CALL_SITE..=UNKNOWN_LOC | RANGE) => entry.location(code).map(Attr::Loc),
        ARRAY => entry.list(Entry::attr).map(Attr::array),
        DICT => entry.dict().map(Attr::Dict),
        code => entry.constant(code),
    }
}

impl Entry<'_, '_> {
    #[inline(never)]
    fn constant(&mut self, code: u64) -> Result<Attr> {
        Ok(match code {
            STRING => Attr::Str(self.string()?),
            TYPED_STRING => match (Attr::Str(self.string()?), self.ty()?) {
                (string, ty) if ty == Type::NONE => string,
                (string, ty) => Attr::opaque(string.to_string(), Some(ty)),
            },
            SYMBOL => Attr::symbol(self.string_attr()?),
            NESTED_SYMBOL => {
                let root = self.string_attr()?;
                let nested = self.list(|entry| {
                    let name = entry.attr()?.as_symbol().cloned();
                    name.ok_or_else(|| entry.error("expected a symbol"))
                })?;
                Attr::Symbol(SymbolRef::new(root, nested))
            }
            TYPE => self.ty()?.into(),
            UNIT => Attr::Unit,
            INT | FLOAT => self.number()?,
            RESOURCE => self.resource()?,
            DENSE_ARRAY => self.dense_array()?,
            DENSE => self.dense()?,
            DENSE_STRINGS => self.dense_strings()?,
            SPARSE => {
                let (ty, indices, values) = (self.ty()?, self.literal()?, self.literal()?);
                let parts = if values.is_empty() { values } else { format!("{indices}, {values}") };
                self.parse_attr(&format!("sparse<{parts}> : {ty}"))?
            }
            DISTINCT => {
                let (id, inner) = (self.entries.distinct_count, self.attr()?);
                self.entries.distinct_count += 1;
                Attr::Distinct(id, inner.into())
            }
            _ => return Err(self.unknown("builtin", code)),
        })
    }

    /// A list of names, each with its attribute.
    pub fn dict(&mut self) -> Result<Dict> {
        let entries = self.list(|entry| Ok((entry.key()?, entry.attr()?)))?;
        let (count, dict) = (entries.len(), Dict::from_entries(entries));
        if dict.len() == count { Ok(dict) } else { Err(self.error("a dictionary repeats a name")) }
    }

    /// A string attribute.
    pub fn string_attr(&mut self) -> Result<Bytes> {
        match self.attr()? {
            Attr::Str(string) => Ok(string),
            _ => Err(self.error("expected a string")),
        }
    }

    /// An integer or float type, and a number of that type.
    pub fn number(&mut self) -> Result<Attr> {
        let ty = self.ty()?;
        let bits = match ty.bit_width() {
            Some(..=8) if !ty.is_complex() => u64::from(self.byte()?),
            Some(width @ ..=64) if !ty.is_complex() => {
                self.signed()? as u64 & u64::MAX >> (64 - width)
            }
            Some(width) if !ty.is_complex() => return self.wide_number(ty, width),
            _ => return Err(self.error(format!("a number cannot have the type `{ty}`"))),
        };
        Ok(if ty.is_float() { Attr::Float(bits, ty) } else { Attr::int(bits as i64, ty) })
    }

    fn wide_number(&mut self, ty: Type, width: u32) -> Result<Attr> {
        let words = self.list(Entry::signed)?;
        if words.len() * 16 > crate::limits::MAX_DIGITS {
            return Err(self.error("an integer has more digits than the limit"));
        }
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        let bits = BigUint::from_bytes_le(&bytes);
        if matches!(ty.kind(), TypeKind::Int(_, Sign::Signed)) && bits.bits() == u64::from(width) {
            let value = BigInt::from(bits) - (BigInt::from(1) << width);
            return self.parse_attr(&format!("{value} : {ty}"));
        }
        self.parse_attr(&format!("0x{bits:X} : {ty}"))
    }

    /// A shaped type, and the bytes of all its elements or of one that fills it.
    pub fn dense(&mut self) -> Result<Attr> {
        let (ty, bytes) = (self.ty()?, self.blob()?);
        let element = ty.element();
        let (true, Some(width)) = (ty.is_tensor(), Dense::element_width(element)) else {
            let mut hex = String::with_capacity(2 * bytes.len());
            for byte in &bytes {
                let _ = write!(hex, "{byte:02X}");
            }
            return self.parse_attr(&format!("dense<\"0x{hex}\"> : {ty}"));
        };
        let len = self.element_count(ty)?;
        let is_bit = element.bit_width() == Some(1);
        let bytes = match bytes[..] {
            [byte @ (0 | 0xFF)] if is_bit => vec![byte & 1].into(),
            _ if is_bit && bytes.len() == len.div_ceil(8) => {
                (0..len).map(|i| bytes[i / 8] >> (i % 8) & 1).collect()
            }
            _ if is_bit => bytes.iter().map(|byte| byte & 1).collect(),
            _ => bytes,
        };
        if len == 0 && bytes.len() == width {
            return Ok(Dense::filled(ty, &Dense::from_shared(Type::scalar(element), bytes)).into());
        }
        if bytes.len() != width && Some(bytes.len()) != len.checked_mul(width) {
            return Err(self.error(format!("{} bytes do not make a `{ty}`", bytes.len())));
        }
        Ok(Dense::from_shared(ty, bytes).into())
    }

    fn dense_strings(&mut self) -> Result<Attr> {
        let (ty, is_splat) = (self.ty()?, self.varint()? != 0);
        let len = self.element_count(ty)?;
        if part_type(ty.element()).bit_width().is_some() {
            return Err(self.error(format!("a `{ty}` cannot hold strings")));
        }
        let stored = if is_splat { 1 } else { self.cursor.room_for(len as u64)? };
        let strings: Vec<Bytes> = (0..stored).map(|_| self.string()).collect::<Result<_>>()?;
        if len == 0 && is_splat {
            let filler = Dense::from_strings(Type::scalar(ty.element()), strings);
            return Ok(Dense::filled(ty, &filler).into());
        }
        Ok(Dense::from_strings(ty, strings).into())
    }

    fn element_count(&self, ty: Type) -> Result<usize> {
        let count = ty.element_count().and_then(|count| usize::try_from(count).ok());
        count.ok_or_else(|| self.error(format!("a constant needs a static shape, not `{ty}`")))
    }

    fn dense_array(&mut self) -> Result<Attr> {
        let (element, len, bytes) = (self.ty()?, self.varint()?, self.blob()?);
        let is_whole = element.bit_width().is_some_and(|bits| bits == 1 || bits % 8 == 0);
        match Dense::element_width(element) {
            Some(width)
                if is_whole
                    && !element.is_complex()
                    && len.checked_mul(width as u64) == Some(bytes.len() as u64) =>
            {
                // These are small, and should not keep the file alive.
                let ty = Type::tensor(&[len as i64], element);
                Ok(Attr::DenseArray(Dense::from_bytes(ty, bytes.to_vec())))
            }
            _ => Err(self.error(format!("this is no array of {len} `{element}`"))),
        }
    }

    fn resource(&mut self) -> Result<Attr> {
        let ty = self.ty()?;
        if !matches!(
            ty.kind(),
            TypeKind::Tensor { .. } | TypeKind::Vector(..) | TypeKind::MemRef(..)
        ) {
            return Err(self.error(format!("a resource needs a shaped type, not `{ty}`")));
        }
        let (name, blob) = self.cursor.one_of(&self.entries.file.resources, "resource")?.clone();
        Ok(Attr::Resource(Arc::new(Resource { name, ty, blob })))
    }

    /// What stands between the angle brackets of a dense attribute.
    fn literal(&mut self) -> Result<String> {
        let text = self.attr()?.to_string();
        let inside = text.strip_prefix("dense<").and_then(|rest| rest.rsplit_once("> : "));
        Ok(inside.ok_or_else(|| self.error("expected a tensor"))?.0.to_owned())
    }
}
