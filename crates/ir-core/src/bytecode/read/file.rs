//! Finds the sections of a file and the items of its tables, without decoding any.

use super::cursor::Cursor;
use crate::Result;
use crate::bytecode::codes::{MAGIC, section, since};
use crate::resource::Blob;

pub(super) struct File<'a> {
    pub bytes: &'a bytes::Bytes,
    pub whole: Cursor<'a>,
    pub version: u64,
    pub strings: Vec<&'a [u8]>,
    pub dialects: Vec<&'a str>,
    pub op_names: Vec<OpName<'a>>,
    pub attrs: Vec<Span>,
    pub types: Vec<Span>,
    pub properties: Vec<Cursor<'a>>,
    /// The name and the bytes of each resource of the builtin dialect.
    pub resources: Vec<(crate::Bytes, Blob)>,
    pub ops: Cursor<'a>,
}

pub(super) struct OpName<'a> {
    pub dialect: &'a str,
    /// Without the dialect's.
    pub name: &'a [u8],
    /// Whether the writer knew the op, and so stored its properties without their names.
    pub was_registered: bool,
}

/// Where an attribute or a type is.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub start: usize,
    pub end: usize,
    pub dialect: u32,
    pub is_text: bool,
}

/// Reads the version and the producer.
pub(super) fn header<'a>(cursor: &mut Cursor<'a>) -> Result<(u64, &'a [u8])> {
    if !cursor.rest().starts_with(MAGIC) {
        return Err(cursor.error("it does not start as MLIR bytecode does"));
    }
    cursor.take(MAGIC.len())?;
    Ok((cursor.varint()?, cursor.until_zero()?))
}

impl<'a> File<'a> {
    pub(super) fn read(bytes: &'a bytes::Bytes, name: &'a str) -> Result<File<'a>> {
        let whole = Cursor::new(bytes, name);
        let mut cursor = whole;
        let (version, _) = header(&mut cursor)?;
        if version > since::NEWEST {
            let newest = since::NEWEST;
            let error =
                whole.error(format!("its version is {version}, and the newest known is {newest}"));
            return Err(error.help("write it as text, or with `--emit-bytecode-version=6`"));
        }
        let mut sections = [None; section::COUNT];
        while !cursor.is_empty() {
            let start = cursor;
            let (kind, content) = cursor.section()?;
            match sections.get_mut(usize::from(kind)) {
                Some(slot @ None) => *slot = Some(content),
                Some(_) => return Err(start.error(format!("section {kind} comes twice"))),
                None => return Err(start.missing("kind of section", kind.into())),
            }
        }
        let optional = |kind: u8| sections[usize::from(kind)];
        let required = |kind: u8| {
            let error = || cursor.error(format!("section {kind} is missing"));
            optional(kind).ok_or_else(|| error().help("the file is cut short or damaged"))
        };

        let mut file = File {
            bytes,
            whole,
            version,
            strings: strings(required(section::STRINGS)?)?,
            dialects: Vec::new(),
            op_names: Vec::new(),
            attrs: Vec::new(),
            types: Vec::new(),
            properties: Vec::new(),
            resources: Vec::new(),
            ops: required(section::OPS)?,
        };
        file.read_names(required(section::NAMES)?)?;
        file.find_entries(required(section::ENTRY_SIZES)?, required(section::ENTRIES)?)?;
        if let Some(mut all) = optional(section::PROPERTIES).filter(|all| !all.is_empty()) {
            file.properties = (0..all.count()?).map(|_| all.sized_part()).collect::<Result<_>>()?;
        }
        if let Some(sizes) = optional(section::RESOURCE_SIZES) {
            file.read_resources(sizes, required(section::RESOURCES)?)?;
        }
        Ok(file)
    }

    fn read_names(&mut self, mut names: Cursor<'a>) -> Result {
        for _ in 0..names.count()? {
            let (name, has_version) = self.name(&mut names, since::DIALECT_VERSIONS)?;
            let name =
                str::from_utf8(name).map_err(|_| names.error("a dialect's name is not UTF-8"))?;
            self.dialects.push(name);
            if has_version && names.section()?.0 != section::DIALECT_VERSION {
                return Err(names.error(format!("the version of `{name}` is missing")));
            }
        }
        if self.version >= since::OPTIONAL_ARG_LOCS {
            self.op_names.reserve(names.count()?);
        }
        while !names.is_empty() {
            let dialect = *names.one_of(&self.dialects, "dialect")?;
            for _ in 0..names.count()? {
                let (name, was_registered) = self.name(&mut names, since::PROPERTIES)?;
                self.op_names.push(OpName { dialect, name, was_registered });
            }
        }
        Ok(())
    }

    /// Reads a string, which has a flag from version `flagged_since` on.
    fn name(&self, cursor: &mut Cursor<'a>, flagged_since: u64) -> Result<(&'a [u8], bool)> {
        let (index, flag) = if self.version >= flagged_since {
            cursor.flagged()?
        } else {
            (cursor.varint()?, false)
        };
        Ok((*cursor.item(&self.strings, index, "string")?, flag))
    }

    fn find_entries(&mut self, mut sizes: Cursor<'a>, mut entries: Cursor<'a>) -> Result {
        let (attrs, types) = (sizes.count()?, sizes.count()?);
        let mut spans = Vec::with_capacity(attrs + types);
        while !sizes.is_empty() {
            let dialect = sizes.varint()?;
            sizes.item(&self.dialects, dialect, "dialect")?;
            for _ in 0..sizes.count()? {
                let (len, is_encoded) = sizes.flagged()?;
                let start = entries.part(len)?.at;
                let (end, dialect) = (entries.at, dialect as u32);
                spans.push(Span { start, end, dialect, is_text: !is_encoded });
            }
        }
        if spans.len() != attrs + types {
            let (stated, found) = (attrs + types, spans.len());
            return Err(
                sizes.error(format!("there are {found} attributes and types, not {stated}"))
            );
        }
        self.types = spans.split_off(attrs);
        self.attrs = spans;
        Ok(())
    }

    fn read_resources(&mut self, mut sizes: Cursor<'a>, mut data: Cursor<'a>) -> Result {
        // The external groups come first. They are notes of the writer, and no part of the IR.
        let mut external = sizes.count()?;
        while !sizes.is_empty() {
            let owner = sizes.varint()?;
            let is_external = external > 0;
            external = external.saturating_sub(1);
            if !is_external && *sizes.item(&self.dialects, owner, "dialect")? != "builtin" {
                return Err(sizes.error("only the builtin dialect has resources"));
            }
            for _ in 0..sizes.count()? {
                let name = *sizes.one_of(&self.strings, "string")?;
                let content = data.part(sizes.varint()?)?;
                let is_blob = sizes.byte()? == 0;
                if !is_external {
                    self.resources.push((name.into(), blob(content, is_blob)?));
                }
            }
        }
        Ok(())
    }
}

/// The lengths come first, last string first. Each string ends in a zero.
fn strings(mut table: Cursor<'_>) -> Result<Vec<&[u8]>> {
    let count = table.count()?;
    let lengths: Vec<usize> = (0..count).map(|_| table.count()).collect::<Result<_>>()?;
    let mut strings = Vec::with_capacity(count);
    for &len in lengths.iter().rev() {
        strings.push(&table.take(len)?[..len.saturating_sub(1)]);
    }
    table.expect_end("the last string")?;
    Ok(strings)
}

/// A resource with no content is named but not given.
fn blob(mut content: Cursor<'_>, is_blob: bool) -> Result<Blob> {
    if content.is_empty() {
        return Ok(Blob::default());
    }
    if !is_blob {
        return Err(content.error("a resource of the builtin dialect must be bytes"));
    }
    let (alignment, len) = (content.varint()?, content.varint()?);
    content.align(alignment)?;
    let stored = [&(alignment as u32).to_le_bytes(), content.part(len)?.rest()].concat();
    Ok(Blob::new(crate::Bytes::from(stored).into()))
}
