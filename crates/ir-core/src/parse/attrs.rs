//! Reads attributes and dictionaries of them.

use super::Parser;
use super::lexer::Number;
use crate::{Attr, Dict, Key, Result, Sign, SymbolRef, Type, TypeKind, intern};
use std::borrow::Cow;

impl Parser<'_> {
    /// Reads an attribute.
    pub fn attr(&mut self) -> Result<Attr> {
        self.nested(|p| match p.peek() {
            Some(b'"') => p.string_attr(),
            Some(b'-' | b'0'..=b'9') => p.number_attr(),
            Some(b'[') => {
                let mut items = Vec::new();
                p.list("[", "]", |p| p.attr().map(|item| items.push(item)))?;
                Ok(Attr::Array(items.into()))
            }
            Some(b'{') => p.dict().map(Attr::Dict),
            Some(b'@') => p.symbol_attr(),
            Some(b'#') => p.hash_attr(),
            Some(b'!' | b'(') => p.ty().map(Attr::Type),
            _ => p.word_attr(),
        })
    }

    fn word_attr(&mut self) -> Result<Attr> {
        let (start, word) = (self.cursor.pos, self.peek_word());
        let read: fn(&mut Self, usize) -> Result<Attr> = match word {
            b"true" => |_, _| Ok(Attr::Bool(true)),
            b"false" => |_, _| Ok(Attr::Bool(false)),
            b"unit" => |_, _| Ok(Attr::Unit),
            b"dense" => Self::dense,
            b"array" => Self::dense_array,
            b"opaque" => Self::older_opaque,
            b"loc" => |p, _| p.enclosed_loc().map(Attr::Loc),
            b"dense_resource" | b"sparse" | b"affine_map" | b"affine_set" | b"strided" => {
                Self::opaque_attr
            }
            [] => return Err(self.expected("an attribute")),
            _ => return self.ty().map(Attr::Type),
        };
        self.advance(word.len());
        read(self, start)
    }

    fn string_attr(&mut self) -> Result<Attr> {
        let string = Attr::Str(self.string()?);
        Ok(match self.trailing_type()? {
            Some(ty) if ty != Type::NONE => Attr::opaque(string.to_string(), Some(ty)),
            _ => string,
        })
    }

    fn trailing_type(&mut self) -> Result<Option<Type>> {
        if self.eat(":") { self.ty().map(Some) } else { Ok(None) }
    }

    fn number_attr(&mut self) -> Result<Attr> {
        let start = self.cursor.pos;
        let number = self.number()?;
        let default = if matches!(number, Number::Float(_)) { Type::F64 } else { Type::I64 };
        let ty = self.trailing_type()?.unwrap_or(default);
        let bits = number_bits(number, ty).map_err(|message| self.error_at(start, message))?;
        Ok(if ty.is_float() { Attr::Float(bits, ty) } else { Attr::int(bits as i64, ty) })
    }

    fn symbol_attr(&mut self) -> Result<Attr> {
        let (root, mut nested) = (self.symbol_name()?, Vec::new());
        while self.eat("::") {
            nested.push(self.symbol_name()?);
        }
        Ok(Attr::Symbol(SymbolRef::new(root, nested)))
    }

    /// Reads an alias, or an attribute of a dialect.
    pub(super) fn hash_attr(&mut self) -> Result<Attr> {
        let start = self.cursor.pos;
        let name = self.sigil_name(b'#', "an attribute")?;
        let has_params = self.is_adjacent() && self.peek() == Some(b'<');
        if !has_params && !name.contains(&b'.') {
            if !self.attr_aliases.contains_key(name) {
                let fault = self.read_loc_aliases_ahead();
                if let Some(fault) = fault.filter(|_| !self.attr_aliases.contains_key(name)) {
                    return Err(fault);
                }
            }
            let alias = self.attr_aliases.get(name).ok_or_else(|| self.undefined_alias(start))?;
            let target = alias.target.clone();
            self.count_alias(start, (alias.depth, alias.len), matches!(target, Attr::Loc(_)))?;
            return Ok(target);
        }
        let find = |name: &[u8]| {
            self.dialect_of(name)?.attrs.iter().copied().find(|def| def.name.as_bytes() == name)
        };
        let older = || find(self.respelled(&self.text_since(start))?.strip_prefix('#')?.as_bytes());
        match find(name).or_else(older) {
            Some(def) => Ok(Attr::dialect(def, (def.parse)(self)?)),
            None => self.opaque_attr(start),
        }
    }

    fn opaque_attr(&mut self, start: usize) -> Result<Attr> {
        if self.peek() == Some(b'<') {
            self.skip_angle_brackets()?;
        }
        Ok(Attr::opaque(self.text_since(start), self.trailing_type()?))
    }

    /// Reads `{name = value, ...}` if it is next.
    #[inline]
    pub fn optional_dict(&mut self) -> Result<Dict> {
        if self.peek() == Some(b'{') { self.dict() } else { Ok(Dict::EMPTY) }
    }

    /// Reads `{name = value, ...}`.
    pub fn dict(&mut self) -> Result<Dict> {
        self.remembered(|p| &mut p.dicts, b'}', Self::entries)
    }

    fn entries(&mut self) -> Result<Dict> {
        let (start, mut entries) = (self.cursor.pos, Vec::new());
        self.list("{", "}", |p| {
            entries.push((p.key()?, if p.eat("=") { p.attr()? } else { Attr::Unit }));
            Ok(())
        })?;
        entries.sort_by_key(|entry| entry.0);
        if let Some(pair) = entries.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            return Err(
                self.error_at(start, format!("the attribute `{}` is given twice", pair[0].0))
            );
        }
        Ok(Dict::from_sorted(entries))
    }

    fn key(&mut self) -> Result<Key> {
        let (start, word) = (self.cursor.pos, self.peek_word());
        let name = match self.peek() {
            Some(b'"') => self.string_bytes()?,
            _ if word.is_empty() => return Err(self.expected("the name of an attribute")),
            _ => {
                self.advance(word.len());
                Cow::Borrowed(word)
            }
        };
        if let Some(key) = self.keys.get(&*name) {
            return Ok(key);
        }
        let text = str::from_utf8(&name).ok().filter(|text| !text.is_empty());
        let key = intern(text.ok_or_else(|| {
            self.error_at(start, "an attribute's name must be UTF-8, and not empty")
        })?);
        self.note_key(key);
        self.keys.insert(key.as_bytes(), key);
        Ok(key)
    }

    pub(super) fn attr_alias_definition(&mut self) -> Result {
        let start = self.cursor.pos;
        if let Some(&end) = self.read_ahead.as_ref().and_then(|ends| ends.get(&start)) {
            self.cursor = end;
            return Ok(());
        }
        let name = self.sigil_name(b'#', "the name of an alias")?;
        let alias = self.alias_target(Self::attr)?;
        match self.attr_aliases.insert(name, alias) {
            Some(_) => Err(self.error_at(start, "this alias is already defined")),
            None => Ok(()),
        }
    }
}

/// The bits of `number` as a `ty`, or why it is no such number.
pub(super) fn number_bits(number: Number, ty: Type) -> std::result::Result<u64, String> {
    match (number, *ty.kind()) {
        (Number::Float(value), TypeKind::Float(kind)) => Ok(kind.encode(value)),
        (Number::Hex { is_negative: false, magnitude }, TypeKind::Float(kind))
            if magnitude.checked_shr(kind.bit_width()).unwrap_or(0) == 0 =>
        {
            Ok(magnitude)
        }
        (_, TypeKind::Float(_)) => {
            Err(format!("an `{ty}` is written with a point, or as its bits in hex"))
        }
        (
            Number::Decimal { is_negative, magnitude } | Number::Hex { is_negative, magnitude },
            TypeKind::Int(..) | TypeKind::Index,
        ) => {
            let width = ty.bit_width().unwrap_or(64).min(64);
            let half = (1u128 << width) / 2;
            let limit = match *ty.kind() {
                TypeKind::Int(_, Sign::Unsigned) if is_negative => 0,
                _ if is_negative => half + 1,
                TypeKind::Int(65.., _) | TypeKind::Int(_, Sign::Signed) | TypeKind::Index => half,
                _ => 1 << width,
            };
            if u128::from(magnitude) >= limit {
                return Err(format!("this number is out of range for `{ty}`"));
            }
            let value = if is_negative { magnitude.wrapping_neg() } else { magnitude };
            Ok(crate::dense::int_bits(value as i64, ty))
        }
        _ => Err(format!("this number cannot have the type `{ty}`")),
    }
}
