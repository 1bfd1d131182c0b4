//! Reads types.

use super::Parser;
use super::affine::{is_identity_map, is_layout, layout_rank};
use crate::{Attr, DYNAMIC, FloatKind, Result, Sign, Type, TypeKind, Types};
use smallvec::SmallVec;

impl Parser<'_> {
    /// Reads a type.
    pub fn ty(&mut self) -> Result<Type> {
        if self.rest().starts_with(b"tensor<") {
            self.remembered(|p| &mut p.tensor_types, b'>', Self::any_type)
        } else {
            self.any_type()
        }
    }

    fn any_type(&mut self) -> Result<Type> {
        self.nested(|p| match p.peek() {
            Some(b'!') => p.bang_type(),
            Some(b'(') => p.signature().map(|(inputs, results)| Type::function(&inputs, &results)),
            _ => p.builtin_type(),
        })
    }

    /// Reads `: type`.
    pub fn colon_type(&mut self) -> Result<Type> {
        self.expect(":")?;
        self.ty()
    }

    /// Reads one or more types with commas between.
    pub fn type_list(&mut self) -> Result<Types> {
        let mut types = Types::new();
        loop {
            types.push(self.ty()?);
            if !self.eat(",") {
                return Ok(types);
            }
        }
    }

    /// Reads `(inputs) -> results`, or an alias of that.
    pub fn signature(&mut self) -> Result<(Types, Types)> {
        if self.peek() == Some(b'!') {
            let start = self.cursor.pos;
            return match self.ty()?.signature() {
                Some((inputs, results)) => Ok((inputs.into(), results.into())),
                None => Err(self.error_at(start, "this is not a function type")),
            };
        }
        let inputs = self.enclosed_types("(", ")")?;
        self.expect("->")?;
        if self.peek() == Some(b'(') {
            return Ok((inputs, self.enclosed_types("(", ")")?));
        }
        Ok((inputs, Types::from_elem(self.ty()?, 1)))
    }

    pub(super) fn enclosed_types(&mut self, open: &str, close: &str) -> Result<Types> {
        let mut types = Types::new();
        self.list(open, close, |p| p.ty().map(|ty| types.push(ty)))?;
        Ok(types)
    }

    fn builtin_type(&mut self) -> Result<Type> {
        let (start, word) = (self.cursor.pos, self.peek_word());
        if let Some(ty) = scalar_type(word) {
            self.advance(word.len());
            return Ok(ty);
        }
        if !matches!(word, b"tensor" | b"complex" | b"tuple" | b"vector" | b"memref") {
            return Err(self.expected("a type"));
        }
        self.advance(word.len());
        match word {
            b"tensor" => self.tensor_type(),
            b"tuple" => Ok(Type::new(TypeKind::Tuple(&self.enclosed_types("<", ">")?))),
            b"complex" => match self.enclosed_types("<", ">")?[..] {
                [part] if part.is_int() || part.is_float() => {
                    Ok(Type::new(TypeKind::Complex(part)))
                }
                _ => Err(self.error_at(start, "a complex type takes one integer or float type")),
            },
            b"vector" => self.vector_type(),
            _ => self.memref_type(),
        }
    }

    fn tensor_type(&mut self) -> Result<Type> {
        let shape = self.shape()?;
        let element = self.element_type("tensor", |kind| !matches!(kind, TypeKind::MemRef(..)))?;
        let encoding = if shape.is_some() && self.eat(",") { Some(self.attr()?) } else { None };
        self.expect(">")?;
        Ok(Type::new(TypeKind::Tensor {
            shape: shape.as_deref(),
            element,
            encoding: encoding.as_ref(),
        }))
    }

    fn vector_type(&mut self) -> Result<Type> {
        self.expect("<")?;
        let (mut shape, mut scalable) = (Vec::new(), Vec::new());
        while matches!(self.peek(), Some(b'0'..=b'9' | b'[')) {
            let is_scalable = self.eat("[");
            let (start, size) = (self.cursor.pos, self.dimension()?);
            if size <= 0 {
                return Err(self.error_at(start, "the sizes of a vector must be positive"));
            }
            if is_scalable {
                self.expect("]")?;
            }
            self.expect("x")?;
            shape.push(size);
            scalable.push(is_scalable);
        }
        let element = self.element_type("vector", |kind| {
            matches!(kind, TypeKind::Int(..) | TypeKind::Float(_) | TypeKind::Index)
        })?;
        self.expect(">")?;
        Ok(Type::new(TypeKind::Vector(&shape, &scalable, element)))
    }

    fn memref_type(&mut self) -> Result<Type> {
        let shape = self.shape()?;
        let element = self.element_type("memref", |_| true)?;
        let (mut layout, mut space) = (None, None);
        while self.eat(",") {
            let (start, attr) = (self.cursor.pos, self.attr()?);
            if space.is_some() {
                return Err(self.error_at(start, "the memory space must come last"));
            }
            match &shape {
                _ if !is_layout(&attr) => space = Some(attr),
                Some(shape) if layout_rank(&attr) != shape.len() => {
                    let message = format!("this layout is not for a rank of {}", shape.len());
                    return Err(self.error_at(start, message));
                }
                Some(shape) => layout = Some(attr).filter(|it| !is_identity_map(it, shape.len())),
                None => return Err(self.error_at(start, "a memref needs a rank to have a layout")),
            }
        }
        self.expect(">")?;
        let space = space.filter(|space| space.as_int() != Some(0));
        let attrs: Vec<Attr> = layout.into_iter().chain(space).collect();
        Ok(Type::new(TypeKind::MemRef(Type::shaped(shape.as_deref(), element), &attrs)))
    }

    /// Reads `<2x?x`, or `<*x` for an unknown rank.
    fn shape(&mut self) -> Result<Option<SmallVec<[i64; 8]>>> {
        self.expect("<")?;
        if self.eat("*") {
            return self.expect("x").map(|()| None);
        }
        let mut shape = SmallVec::new();
        while matches!(self.peek(), Some(b'0'..=b'9' | b'?')) {
            shape.push(self.dimension()?);
            self.expect("x")?;
        }
        Ok(Some(shape))
    }

    fn element_type(&mut self, holder: &str, accepts: fn(&TypeKind<'_>) -> bool) -> Result<Type> {
        let (start, element) = (self.cursor.pos, self.ty()?);
        let is_never_element = matches!(
            element.kind(),
            TypeKind::Tensor { .. } | TypeKind::Function(..) | TypeKind::Tuple(_) | TypeKind::None
        );
        if is_never_element || !accepts(element.kind()) {
            let message = format!("a {holder} cannot have elements of type `{element}`");
            return Err(self.error_at(start, message));
        }
        Ok(element)
    }

    /// Reads a size or `?`.
    pub fn dimension(&mut self) -> Result<i64> {
        if self.eat("?") {
            return Ok(DYNAMIC);
        }
        let start = self.cursor.pos;
        i64::try_from(self.decimal()?)
            .map_err(|_| self.error_at(start, "this dimension is too large"))
    }

    pub(super) fn type_alias_definition(&mut self) -> Result {
        let start = self.cursor.pos;
        let name = self.alias_name(b'!')?;
        let alias = self.alias_target(Self::ty)?;
        match self.type_aliases.insert(name, alias) {
            Some(_) => Err(self.error_at(start, "this alias is already defined")),
            None => Ok(()),
        }
    }
}

fn scalar_type(word: &[u8]) -> Option<Type> {
    let (sign, width) = match word {
        b"f32" => return Some(Type::F32),
        b"i32" => return Some(Type::I32),
        b"i64" => return Some(Type::I64),
        b"index" => return Some(Type::INDEX),
        b"none" => return Some(Type::NONE),
        [b'i', width @ ..] => (Sign::Signless, width),
        [b's', b'i', width @ ..] => (Sign::Signed, width),
        [b'u', b'i', width @ ..] => (Sign::Unsigned, width),
        _ => return Some(Type::new(TypeKind::Float(FloatKind::from_name(word)?))),
    };
    let width: u32 = str::from_utf8(width).ok()?.parse().ok()?;
    (width < 1 << 24).then(|| Type::new(TypeKind::Int(width, sign)))
}
