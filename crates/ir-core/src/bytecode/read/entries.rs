//! Decodes each attribute and type when it is first used, and keeps it.

use super::cursor::Cursor;
use super::file::{File, Span};
use crate::bytecode::codes::{UNKNOWN_SIZE, attr};
use crate::collections::HashMap;
use crate::limits::{MAX_ALIAS_EXPANSION, MAX_NESTING};
use crate::{Attr, Bytes, DYNAMIC, Diagnostic, FileName, Key, Loc, Registry, Result, Type};

/// Call stacks make long chains of locations, so as in text, these may nest four times as deep.
const LEVEL: usize = 4;
const MAX_DEPTH: usize = LEVEL * (MAX_NESTING + 4);

/// How a dialect reads its attributes and its types.
pub type Decoders =
    (fn(&mut Entry<'_, '_>) -> Result<Attr>, fn(&mut Entry<'_, '_>) -> Result<Type>);

/// The attributes and the types of a file.
pub(super) struct Entries<'a> {
    pub file: &'a File<'a>,
    pub registry: &'a Registry,
    /// For each dialect of the file.
    decoders: Vec<Option<Decoders>>,
    builtin: Option<u32>,
    /// For each attribute of the file, 0 or its place in `attrs`, counted from 1. Most entries are
    /// positions that one op uses, and those are not kept.
    places: Vec<u32>,
    attrs: Vec<(Attr, Extent)>,
    types: Vec<Option<(Type, Extent)>>,
    keys: Vec<Option<Key>>,
    file_names: HashMap<u64, FileName>,
    /// How deep the entries that are being decoded nest.
    depth: usize,
    /// The bytes that all entries but locations stand for, without their strings and weights.
    expanded: usize,
    pub distinct_count: u64,
}

/// How large an entry is with all that it refers to written out.
#[derive(Clone, Copy, Default)]
struct Extent {
    depth: usize,
    structure: usize,
    payload: usize,
}

/// An attribute or a type that is being decoded. Each method reads its next part.
pub struct Entry<'e, 'a> {
    pub(super) entries: &'e mut Entries<'a>,
    pub(super) cursor: Cursor<'a>,
    extent: Extent,
}

impl<'a> Entries<'a> {
    pub(super) fn new(
        file: &'a File<'a>,
        registry: &'a Registry,
        decoders_of: impl Fn(&str) -> Option<Decoders>,
    ) -> Self {
        Entries {
            file,
            registry,
            decoders: file.dialects.iter().map(|name| decoders_of(name)).collect(),
            builtin: file.dialects.iter().position(|&name| name == "builtin").map(|at| at as u32),
            places: vec![0; file.attrs.len()],
            attrs: Vec::new(),
            types: vec![None; file.types.len()],
            keys: Vec::new(),
            file_names: HashMap::new(),
            depth: 0,
            expanded: 0,
            distinct_count: 0,
        }
    }

    /// The attribute at `index`, which `user` has just read.
    #[inline]
    pub(super) fn attr(&mut self, index: u64, user: &Cursor<'_>) -> Result<&Attr> {
        let place = self.place(index, user)?;
        Ok(&self.attrs[place].0)
    }

    #[inline(always)]
    pub(super) fn ty(&mut self, index: u64, user: &Cursor<'_>) -> Result<Type> {
        match user.item(&self.types, index, "type")? {
            Some((ty, _)) => Ok(*ty),
            None => self.decode_type(index as usize),
        }
    }

    #[inline]
    pub(super) fn loc(&mut self, index: u64, user: &Cursor<'_>) -> Result<Loc> {
        let span = *user.item(&self.file.attrs, index, "attribute")?;
        // The cursor is left open at the end, which makes its numbers faster to read.
        let mut cursor = self.file.whole;
        cursor.at = span.start;
        if !span.is_text && Some(span.dialect) == self.builtin && cursor.varint()? == attr::POSITION
        {
            let (file, line, column) = (cursor.varint()?, cursor.varint()?, cursor.varint()?);
            if cursor.at == span.end {
                return Ok(self.file_name(file, &cursor)?.at(line as u32, column as u32));
            }
        }
        match self.attr(index, user)? {
            Attr::Loc(loc) => Ok(loc.clone()),
            _ => Err(user.error(format!("attribute {index} is not a location"))),
        }
    }

    #[inline]
    pub(super) fn file_name(&mut self, index: u64, user: &Cursor<'_>) -> Result<FileName> {
        if let Some(known) = self.file_names.get(&index) {
            return Ok(known.clone());
        }
        let name = self.attr(index, user)?.as_bytes();
        let name = name.ok_or_else(|| user.error("the name of a file is not a string"))?;
        let name = FileName::new(&name.to_str_lossy());
        self.file_names.insert(index, name.clone());
        Ok(name)
    }

    #[inline]
    fn place(&mut self, index: u64, user: &Cursor<'_>) -> Result<usize> {
        match *user.item(&self.places, index, "attribute")? {
            0 => self.decode_attr(index as usize),
            place => Ok(place as usize - 1),
        }
    }

    #[inline(never)]
    fn decode_attr(&mut self, index: usize) -> Result<usize> {
        let span = self.file.attrs[index];
        let decode = if span.is_text { attr_from_text } else { self.decoders_for(span)?.0 };
        let (attr, extent) = self.decode(span, decode)?;
        if !matches!(attr, Attr::Loc(_)) {
            self.count(span, extent)?;
        }
        self.attrs.push((attr, extent));
        self.places[index] = self.attrs.len() as u32;
        Ok(self.attrs.len() - 1)
    }

    #[inline(never)]
    fn decode_type(&mut self, index: usize) -> Result<Type> {
        let span = self.file.types[index];
        let decode = if span.is_text { type_from_text } else { self.decoders_for(span)?.1 };
        let (ty, extent) = self.decode(span, decode)?;
        // A type keeps its text, with every string and weight in it.
        self.count(span, Extent { structure: extent.structure + extent.payload, ..extent })?;
        self.types[index] = Some((ty, extent));
        Ok(ty)
    }

    fn decoders_for(&self, span: Span) -> Result<Decoders> {
        self.decoders[span.dialect as usize].ok_or_else(|| {
            let dialect = self.file.dialects[span.dialect as usize];
            let problem = format!("`{dialect}` has an encoding of its own, which is not known");
            self.cursor(span).error(problem).help("write the module as text")
        })
    }

    /// An entry that refers to itself ends at the limit of nesting, too.
    fn decode<T>(
        &mut self,
        span: Span,
        decode: fn(&mut Entry<'_, '_>) -> Result<T>,
    ) -> Result<(T, Extent)> {
        let (cursor, outer) = (self.cursor(span), self.depth);
        let is_loc = !span.is_text
            && Some(span.dialect) == self.builtin
            && cursor.rest().first().is_some_and(|&first| is_nested_loc(u64::from(first >> 1)));
        let level = if is_loc { 1 } else { LEVEL };
        self.depth += level;
        if self.depth > MAX_DEPTH {
            return Err(too_deep(&cursor));
        }
        let extent = Extent { structure: cursor.rest().len(), ..Extent::default() };
        let mut entry = Entry { entries: self, cursor, extent };
        let item = decode(&mut entry)?;
        entry.cursor.expect_end("an attribute or a type")?;
        let extent = Extent { depth: entry.extent.depth + level, ..entry.extent };
        self.depth = outer;
        if extent.depth > MAX_DEPTH {
            return Err(too_deep(&cursor));
        }
        Ok((item, extent))
    }

    fn count(&mut self, span: Span, extent: Extent) -> Result {
        self.expanded += extent.structure;
        self.check_expansion(self.expanded, &self.cursor(span))
    }

    #[inline]
    fn check_expansion(&self, bytes: usize, cursor: &Cursor<'_>) -> Result {
        let limit = self.file.bytes.len().saturating_mul(64).saturating_add(MAX_ALIAS_EXPANSION);
        if bytes <= limit {
            return Ok(());
        }
        let limit = limit >> 20;
        Err(cursor.error(format!("shared entries stand for more than the limit of {limit} MiB")))
    }

    #[inline]
    fn cursor(&self, span: Span) -> Cursor<'a> {
        self.file.whole.within(span.start, span.end)
    }
}

fn is_nested_loc(code: u64) -> bool {
    matches!(code, attr::CALL_SITE | attr::NAME | attr::FUSED | attr::FUSED_WITH_METADATA)
}

#[cold]
fn too_deep(cursor: &Cursor<'_>) -> Diagnostic {
    cursor.error(format!("nesting is deeper than the limit of {MAX_NESTING}"))
}

fn attr_from_text(entry: &mut Entry<'_, '_>) -> Result<Attr> {
    let text = String::from_utf8_lossy(entry.cursor.until_zero()?);
    entry.parse_attr(&text)
}

fn type_from_text(entry: &mut Entry<'_, '_>) -> Result<Type> {
    let text = String::from_utf8_lossy(entry.cursor.until_zero()?);
    entry.parse_type(&text)
}

impl Entry<'_, '_> {
    /// A number without a sign.
    #[inline]
    pub fn varint(&mut self) -> Result<u64> {
        self.cursor.varint()
    }

    /// A number whose sign is its lowest bit.
    pub fn signed(&mut self) -> Result<i64> {
        self.varint().map(|bits| (bits >> 1) as i64 ^ -((bits & 1) as i64))
    }

    /// One byte.
    pub fn byte(&mut self) -> Result<u8> {
        self.cursor.byte()
    }

    /// An `f64`.
    pub fn float(&mut self) -> Result<f64> {
        self.signed().map(|bits| f64::from_bits(bits as u64))
    }

    /// A count, and that many items.
    pub fn list<T>(&mut self, mut read: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let count = self.cursor.count()?;
        let mut items = Vec::with_capacity(count);
        for _ in 0..count {
            items.push(read(self)?);
        }
        Ok(items)
    }

    /// A list of sizes, each of which may be [`DYNAMIC`].
    pub fn shape(&mut self) -> Result<Vec<i64>> {
        self.list(|entry| match entry.signed()? {
            UNKNOWN_SIZE => Ok(DYNAMIC),
            size @ 0.. => Ok(size),
            size => Err(entry.error(format!("{size} is not the size of a dimension"))),
        })
    }

    /// A string of the file's table.
    pub fn string(&mut self) -> Result<Bytes> {
        let string = *self.cursor.one_of(&self.entries.file.strings, "string")?;
        // It is copied, so it counts against the file as a whole.
        self.entries.expanded += string.len();
        self.entries.check_expansion(self.entries.expanded, &self.cursor)?;
        self.extent.payload += string.len();
        Ok(string.into())
    }

    /// A length and that many bytes, as a slice of the file.
    pub(super) fn blob(&mut self) -> Result<bytes::Bytes> {
        let range = self.cursor.sized_part()?.at..self.cursor.at;
        self.extent.structure -= range.len();
        self.extent.payload += range.len();
        Ok(self.entries.file.bytes.slice(range))
    }

    /// Another attribute.
    pub fn attr(&mut self) -> Result<Attr> {
        let place = self.attr_place()?;
        Ok(self.entries.attrs[place].0.clone())
    }

    /// An attribute that may be left out.
    pub fn optional_attr(&mut self) -> Result<Option<Attr>> {
        let (index, true) = self.cursor.flagged()? else { return Ok(None) };
        let place = self.entries.place(index, &self.cursor)?;
        self.include(self.entries.attrs[place].1)?;
        Ok(Some(self.entries.attrs[place].0.clone()))
    }

    /// A string attribute, as the name of another attribute.
    pub fn key(&mut self) -> Result<Key> {
        let place = self.attr_place()?;
        if let Some(Some(key)) = self.entries.keys.get(place) {
            return Ok(key);
        }
        let text = self.entries.attrs[place].0.as_str().filter(|text| !text.is_empty());
        let text =
            text.ok_or_else(|| self.error("an attribute's name must be UTF-8, and not empty"))?;
        let (key, keys) = (crate::intern(text), &mut self.entries.keys);
        keys.resize(keys.len().max(place + 1), None);
        keys[place] = Some(key);
        Ok(key)
    }

    fn attr_place(&mut self) -> Result<usize> {
        let index = self.varint()?;
        let place = self.entries.place(index, &self.cursor)?;
        self.include(self.entries.attrs[place].1)?;
        Ok(place)
    }

    /// Another type.
    pub fn ty(&mut self) -> Result<Type> {
        let index = self.varint()?;
        let ty = self.entries.ty(index, &self.cursor)?;
        self.include(self.entries.types[index as usize].map_or_else(Extent::default, |it| it.1))?;
        Ok(ty)
    }

    fn include(&mut self, part: Extent) -> Result {
        let own = &mut self.extent;
        own.depth = own.depth.max(part.depth);
        own.structure += part.structure;
        own.payload += part.payload;
        self.entries.check_expansion(own.structure + own.payload, &self.cursor)
    }

    /// The attribute that `text` spells. Nothing is read.
    pub fn parse_attr(&self, text: &str) -> Result<Attr> {
        crate::parse_attr(text, self.entries.registry).map_err(|error| self.in_text(text, &error))
    }

    /// The type that `text` spells. Nothing is read.
    pub fn parse_type(&self, text: &str) -> Result<Type> {
        crate::parse_type(text, self.entries.registry).map_err(|error| self.in_text(text, &error))
    }

    fn in_text(&self, text: &str, error: &Diagnostic) -> Diagnostic {
        let start = text[..text.floor_char_boundary(60)].escape_debug();
        self.error(format!("in `{start}`, {}", error.message()))
    }

    /// An error at this point of the file.
    pub fn error(&self, problem: impl std::fmt::Display) -> Diagnostic {
        self.cursor.error(problem)
    }

    /// The error for an entry that starts with a `code` that `dialect` does not have.
    pub fn unknown(&self, dialect: &str, code: u64) -> Diagnostic {
        self.error(format!("`{dialect}` has no such attribute or type as its number {code}"))
    }
}
