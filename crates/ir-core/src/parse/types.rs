//! Reads types.

use super::Parser;
use crate::{DYNAMIC, Diagnostic, FloatKind, Result, Sign, Type, TypeKind};
use smallvec::SmallVec;

type Types = SmallVec<[Type; 4]>;

impl Parser<'_> {
    /// Reads a type.
    pub fn ty(&mut self) -> Result<Type> {
        match self.rest().starts_with(b"tensor<") {
            true => self.remembered(|p| &mut p.tensor_types, b'>', Self::any_type),
            false => self.any_type(),
        }
    }

    fn any_type(&mut self) -> Result<Type> {
        self.nested(|p| match p.peek() {
            Some(b'!') => p.dialect_type(),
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

    /// Reads `(inputs) -> results`.
    pub fn signature(&mut self) -> Result<(Types, Types)> {
        let inputs = self.enclosed_types("(", ")")?;
        self.expect("->")?;
        if self.peek() == Some(b'(') {
            return Ok((inputs, self.enclosed_types("(", ")")?));
        }
        Ok((inputs, Types::from_elem(self.ty()?, 1)))
    }

    fn enclosed_types(&mut self, open: &str, close: &str) -> Result<Types> {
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
            _ if self.peek() == Some(b'<') => self.opaque_type(start),
            _ => Err(self.expected("`<`")),
        }
    }

    fn tensor_type(&mut self) -> Result<Type> {
        self.expect("<")?;
        let mut shape: SmallVec<[i64; 8]> = SmallVec::new();
        let is_ranked = !self.eat("*");
        if !is_ranked {
            self.expect("x")?;
        }
        while is_ranked && matches!(self.peek(), Some(b'0'..=b'9' | b'?')) {
            shape.push(self.dimension()?);
            self.expect("x")?;
        }
        let start = self.cursor.pos;
        let element = self.ty()?;
        if matches!(
            element.kind(),
            TypeKind::Tensor { .. } | TypeKind::Function(..) | TypeKind::Tuple(_) | TypeKind::None
        ) {
            return Err(
                self.error_at(start, format!("a tensor cannot have elements of type `{element}`"))
            );
        }
        let encoding =
            if is_ranked && self.eat(",") { Some(self.attr()?.to_string()) } else { None };
        self.expect(">")?;
        let (shape, encoding) = (is_ranked.then_some(&shape[..]), encoding.as_deref());
        Ok(Type::new(TypeKind::Tensor { shape, element, encoding }))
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

    fn dialect_type(&mut self) -> Result<Type> {
        let start = self.cursor.pos;
        let name = self.sigil_name(b'!', "a type")?;
        let has_params = self.is_adjacent() && self.peek() == Some(b'<');
        if !has_params && !name.contains(&b'.') {
            let alias = self.type_aliases.get(name).ok_or_else(|| self.undefined_alias(start))?;
            let target = alias.target;
            return self.count_alias(start, (alias.depth, alias.len), false).map(|()| target);
        }
        self.named_type(start, name, has_params)
    }

    fn named_type(&mut self, start: usize, name: &[u8], has_params: bool) -> Result<Type> {
        let Some(dialect) = self.dialect_of(name).filter(|dialect| !dialect.types.is_empty())
        else {
            return match self.respelled(&format!("!{}", name.escape_ascii())) {
                Some(today) => match today.strip_prefix('!') {
                    Some(name) => self.nested(|p| p.named_type(start, name.as_bytes(), has_params)),
                    None => super::parse_type(&today, self.registry),
                },
                None if has_params => self.opaque_type(start),
                None => Ok(self.type_as_written(start)),
            };
        };
        let Some(def) = dialect.types.iter().find(|def| def.name.as_bytes() == name) else {
            return Err(
                self.error_at(start, format!("there is no type `{}`", self.text_since(start)))
            );
        };
        let params = if has_params { self.enclosed_types("<", ">")? } else { Types::new() };
        if let Some(param) = params.iter().find(|&&param| !(def.accepts_param)(param)) {
            return Err(self.error_at(start, format!("`!{}` cannot hold `{param}`", def.name)));
        }
        Ok(Type::dialect(def.name, &params))
    }

    fn opaque_type(&mut self, start: usize) -> Result<Type> {
        self.skip_angle_brackets()?;
        Ok(self.type_as_written(start))
    }

    fn type_as_written(&self, start: usize) -> Type {
        Type::new(TypeKind::Opaque(&self.text_since(start)))
    }

    pub(super) fn dialect_of(&self, name: &[u8]) -> Option<&'static crate::Dialect> {
        let prefix = name.split(|&byte| byte == b'.').next()?;
        self.registry.dialects().iter().copied().find(|dialect| dialect.name().as_bytes() == prefix)
    }

    pub(super) fn undefined_alias(&self, start: usize) -> Diagnostic {
        self.error_at(start, format!("the alias `{}` is not defined", self.text_since(start)))
    }

    pub(super) fn type_alias_definition(&mut self) -> Result {
        let start = self.cursor.pos;
        let name = self.sigil_name(b'!', "the name of an alias")?;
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
        [b'f' | b'b', ..] => {
            let kind = FloatKind::ALL.into_iter().find(|kind| kind.name().as_bytes() == word);
            return kind.map(|kind| Type::new(TypeKind::Float(kind)));
        }
        _ => return None,
    };
    let width: u32 = str::from_utf8(width).ok()?.parse().ok()?;
    (width < 1 << 24).then(|| Type::new(TypeKind::Int(width, sign)))
}
