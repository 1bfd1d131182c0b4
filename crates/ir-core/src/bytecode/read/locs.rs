//! Decodes locations. These nest deepest, so the calls that recur keep their frames small.

use super::entries::Entry;
use crate::bytecode::codes::attr::*;
use crate::{Attr, FileName, Loc, LocKind, Result};

impl Entry<'_, '_> {
    pub(super) fn location(&mut self, code: u64) -> Result<Loc> {
        match code {
            CALL_SITE => self.call_site(),
            NAME => self.name(),
            FUSED | FUSED_WITH_METADATA => self.fused(code == FUSED_WITH_METADATA),
            POSITION => self.position(),
            RANGE => self.range(),
            _ => Ok(Loc::Unknown),
        }
    }

    fn call_site(&mut self) -> Result<Loc> {
        Ok(Loc::call_site(self.loc()?, self.loc()?))
    }

    fn name(&mut self) -> Result<Loc> {
        Ok(Loc::named(self.string_attr()?, self.loc()?))
    }

    #[inline(never)]
    fn fused(&mut self, has_metadata: bool) -> Result<Loc> {
        let parts = self.list(Entry::loc)?;
        let metadata = if has_metadata { Some(self.attr()?) } else { None };
        if parts.len() < 2 {
            return Ok(Loc::fused_with(parts, metadata));
        }
        Ok(LocKind::Fused(parts.into(), metadata).into())
    }

    #[inline(never)]
    fn position(&mut self) -> Result<Loc> {
        Ok(self.file_name()?.at(self.varint()? as u32, self.varint()? as u32))
    }

    /// The end is left out as far as it repeats the start.
    #[inline(never)]
    fn range(&mut self) -> Result<Loc> {
        let file = self.file_name()?;
        let (start, end) = match self.list(|entry| Ok(entry.varint()? as u32))?[..] {
            [] => return Ok(file.at(0, 0)),
            [line] => return Ok(file.at(line, 0)),
            [line, column] => return Ok(file.at(line, column)),
            [line, column, end_column] => ([line, column], [line, end_column]),
            [line, column, end_line, end_column] => ([line, column], [end_line, end_column]),
            _ => return Err(self.error("a range has at most four numbers")),
        };
        Ok(LocKind::Range(file, start, end).into())
    }

    fn file_name(&mut self) -> Result<FileName> {
        let index = self.varint()?;
        self.entries.file_name(index, &self.cursor)
    }

    fn loc(&mut self) -> Result<Loc> {
        match self.attr()? {
            Attr::Loc(loc) => Ok(loc),
            _ => Err(self.error("expected a location")),
        }
    }
}
