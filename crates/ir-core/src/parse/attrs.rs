//! Reads attributes and dictionaries of them.

use super::Parser;
use crate::{Attr, Dict, FunctionType, Key, Result, SymbolRef, Type, intern};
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
            Some(b'!') => p.ty().map(Attr::from),
            Some(b'(') => {
                let (inputs, results) = p.signature()?;
                Ok(FunctionType::new(&inputs, &results).into())
            }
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
            b"dense_resource" => Self::dense_resource,
            b"sparse" => Self::sparse,
            b"affine_map" => Self::affine_map,
            b"affine_set" => Self::affine_set,
            b"strided" => Self::strided,
            b"distinct" => Self::distinct,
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

    pub(super) fn trailing_type(&mut self) -> Result<Option<Type>> {
        if self.eat(":") { self.ty().map(Some) } else { Ok(None) }
    }

    fn distinct(&mut self, start: usize) -> Result<Attr> {
        self.expect("[")?;
        let id = self.decimal()?;
        self.expect("]")?;
        self.expect("<")?;
        let inner = if self.peek() == Some(b'>') { Attr::Unit } else { self.attr()? };
        self.expect(">")?;
        let first = self.distinct.entry(id).or_insert_with(|| inner.clone());
        if *first != inner {
            let message = format!("`distinct[{id}]` already holds `{first}`");
            return Err(self.error_at(start, message));
        }
        Ok(Attr::Distinct(id, inner.into()))
    }

    fn symbol_attr(&mut self) -> Result<Attr> {
        let (root, mut nested) = (self.symbol_name()?, Vec::new());
        while self.eat("::") {
            nested.push(self.symbol_name()?);
        }
        Ok(Attr::Symbol(SymbolRef::new(root, nested)))
    }

    /// Reads an alias that must stand for `what`, which `read` takes out of it.
    pub(super) fn aliased<T>(&mut self, what: &str, read: fn(&Attr) -> Option<T>) -> Result<T> {
        let start = self.cursor.pos;
        read(&self.attr()?).ok_or_else(|| self.error_at(start, format!("this is not {what}")))
    }

    /// Reads `{name = value, ...}` if it is next.
    #[inline]
    pub fn optional_dict(&mut self) -> Result<Dict> {
        if self.peek() == Some(b'{') { self.dict() } else { Ok(Dict::EMPTY) }
    }

    /// Reads `{name = value, ...}`, or an alias of that.
    pub fn dict(&mut self) -> Result<Dict> {
        if self.peek() == Some(b'#') {
            return self.aliased("a dictionary", |attr| attr.as_dict().cloned());
        }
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
        if let Some(&end) = self.read_ahead.ends.get(&start) {
            self.cursor = end;
            return Ok(());
        }
        let name = self.alias_name(b'#')?;
        let alias = self.alias_target(Self::attr)?;
        match self.attr_aliases.insert(name, alias) {
            Some(_) => Err(self.error_at(start, "this alias is already defined")),
            None => Ok(()),
        }
    }
}
