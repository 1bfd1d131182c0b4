//! Decodes the builtin types. Vectors and memrefs go through the parser, which knows their rules.

use super::entries::Entry;
use crate::bytecode::codes::ty::*;
use crate::{Attr, DYNAMIC, FloatKind, Result, Sign, Type, TypeKind};

pub(super) fn builtin(entry: &mut Entry<'_, '_>) -> Result<Type> {
    Ok(match entry.varint()? {
        INT => {
            let both = entry.varint()?;
            let sign = [Sign::Signless, Sign::Signed, Sign::Unsigned].get(both as usize & 3);
            match (both >> 2, sign) {
                (width @ ..0x100_0000, Some(&sign)) => Type::new(TypeKind::Int(width as u32, sign)),
                _ => return Err(entry.error("there is no such integer type")),
            }
        }
        INDEX => Type::INDEX,
        FUNCTION => entry.function_type()?,
        BF16 => Type::BF16,
        F16 => Type::F16,
        F32 => Type::F32,
        F64 => Type::F64,
        F80 => Type::new(TypeKind::Float(FloatKind::F80)),
        F128 => Type::new(TypeKind::Float(FloatKind::F128)),
        COMPLEX => entry.complex_type()?,
        NONE => Type::NONE,
        TENSOR => entry.tensor_type(None)?,
        ENCODED_TENSOR => {
            let encoding = entry.attr()?;
            entry.tensor_type(Some(&encoding))?
        }
        UNRANKED_TENSOR => Type::unranked(entry.element_type()?),
        TUPLE => entry.tuple_type()?,
        code @ (MEMREF | MEMREF_IN_SPACE | UNRANKED_MEMREF | UNRANKED_MEMREF_IN_SPACE) => {
            entry.memref_type(code)?
        }
        VECTOR => entry.vector_type(&[])?,
        SCALABLE_VECTOR => {
            let scalable = entry.list(Entry::byte)?;
            entry.vector_type(&scalable)?
        }
        code => return Err(entry.unknown("builtin", code)),
    })
}

impl Entry<'_, '_> {
    /// A list of inputs and one of results.
    pub fn function_type(&mut self) -> Result<Type> {
        Ok(Type::function(&self.list(Entry::ty)?, &self.list(Entry::ty)?))
    }

    /// A list of types.
    pub fn tuple_type(&mut self) -> Result<Type> {
        Ok(Type::new(TypeKind::Tuple(&self.list(Entry::ty)?)))
    }

    /// The type of both parts.
    pub fn complex_type(&mut self) -> Result<Type> {
        match self.ty()? {
            part if part.is_int() || part.is_float() => Ok(Type::new(TypeKind::Complex(part))),
            part => Err(self.error(format!("a complex number cannot have parts of type `{part}`"))),
        }
    }

    /// A shape and the type of the elements.
    pub fn tensor_type(&mut self, encoding: Option<&Attr>) -> Result<Type> {
        let (shape, element) = (self.shape()?, self.element_type()?);
        Ok(Type::new(TypeKind::Tensor { shape: Some(&shape), element, encoding }))
    }

    /// A type that the elements of a tensor can have.
    pub fn element_type(&mut self) -> Result<Type> {
        use TypeKind::{Function, MemRef, Tensor, Tuple};
        let ty = self.ty()?;
        if ty == Type::NONE
            || matches!(ty.kind(), Tensor { .. } | Function(..) | Tuple(_) | MemRef(..))
        {
            return Err(self.error(format!("a tensor cannot have elements of type `{ty}`")));
        }
        Ok(ty)
    }

    #[inline(never)]
    fn memref_type(&mut self, code: u64) -> Result<Type> {
        let has_space = matches!(code, MEMREF_IN_SPACE | UNRANKED_MEMREF_IN_SPACE);
        let space = if has_space { format!(", {}", self.attr()?) } else { String::new() };
        let inside = if matches!(code, MEMREF | MEMREF_IN_SPACE) {
            format!("{}{}, {}", sizes(&self.shape()?, &[]), self.ty()?, self.attr()?)
        } else {
            format!("*x{}", self.ty()?)
        };
        self.parse_type(&format!("memref<{inside}{space}>"))
    }

    #[inline(never)]
    fn vector_type(&mut self, scalable: &[u8]) -> Result<Type> {
        let text = format!("vector<{}{}>", sizes(&self.shape()?, scalable), self.ty()?);
        self.parse_type(&text)
    }
}

/// `2x?x[4]x`.
fn sizes(shape: &[i64], scalable: &[u8]) -> String {
    let size = |(i, &size): (usize, &i64)| match scalable.get(i) {
        _ if size == DYNAMIC => "?x".to_owned(),
        Some(1..) => format!("[{size}]x"),
        _ => format!("{size}x"),
    };
    shape.iter().enumerate().map(size).collect()
}
