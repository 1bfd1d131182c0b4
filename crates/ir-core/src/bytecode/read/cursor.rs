//! Reads numbers and runs of bytes from a part of the file.

use crate::bytecode::codes::section::IS_ALIGNED;
use crate::{Diagnostic, Loc, Result};

#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    /// The file from its start to the end of the part, so that `at` is an offset in the file.
    bytes: &'a [u8],
    pub at: usize,
    name: &'a str,
}

impl<'a> Cursor<'a> {
    pub(super) fn new(bytes: &'a [u8], name: &'a str) -> Self {
        Cursor { bytes, at: 0, name }
    }

    /// A cursor over a range that lies in this one's part.
    #[inline]
    pub(super) fn within(&self, start: usize, end: usize) -> Self {
        Cursor { bytes: &self.bytes[..end], at: start, name: self.name }
    }

    #[inline]
    pub(super) fn rest(&self) -> &'a [u8] {
        &self.bytes[self.at..]
    }

    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.at == self.bytes.len()
    }

    #[inline(always)]
    pub(super) fn byte(&mut self) -> Result<u8> {
        let Some(&byte) = self.bytes.get(self.at) else { return Err(self.cut_short()) };
        self.at += 1;
        Ok(byte)
    }

    #[inline]
    pub(super) fn take(&mut self, len: usize) -> Result<&'a [u8]> {
        let Some(taken) = self.rest().get(..len) else { return Err(self.cut_short()) };
        self.at += len;
        Ok(taken)
    }

    /// Takes `len` bytes as a part of their own.
    pub(super) fn part(&mut self, len: u64) -> Result<Cursor<'a>> {
        let start = self.at;
        self.take(usize::try_from(len).unwrap_or(usize::MAX))?;
        Ok(self.within(start, self.at))
    }

    /// Takes a length, and a part that long.
    pub(super) fn sized_part(&mut self) -> Result<Cursor<'a>> {
        let len = self.varint()?;
        self.part(len)
    }

    /// A number whose first byte has a trailing zero for each further byte.
    #[inline(always)]
    pub(super) fn varint(&mut self) -> Result<u64> {
        if let Some(&word) = self.rest().first_chunk::<8>()
            && word[0] != 0
        {
            let len = word[0].trailing_zeros() + 1;
            self.at += len as usize;
            return Ok(u64::from_le_bytes(word) << (64 - 8 * len) >> (64 - 7 * len));
        }
        self.varint_by_bytes()
    }

    #[inline(never)]
    fn varint_by_bytes(&mut self) -> Result<u64> {
        let first = self.byte()?;
        let more = first.trailing_zeros();
        let high = crate::dense::read_bits(self.take(more as usize)?);
        Ok(if first == 0 { high } else { (high << 8 | u64::from(first)) >> (more + 1) })
    }

    /// A number, and the flag in its lowest bit.
    #[inline(always)]
    pub(super) fn flagged(&mut self) -> Result<(u64, bool)> {
        self.varint().map(|both| (both >> 1, both & 1 != 0))
    }

    /// How many items follow.
    #[inline(always)]
    pub(super) fn count(&mut self) -> Result<usize> {
        let count = self.varint()?;
        self.room_for(count)
    }

    /// `count`, if that many items of one byte would fit in what is left.
    #[inline(always)]
    pub(super) fn room_for(&self, count: u64) -> Result<usize> {
        if count <= self.rest().len() as u64 { Ok(count as usize) } else { Err(self.cut_short()) }
    }

    /// Reads an index into `items`, each of which is a `what`.
    #[inline(always)]
    pub(super) fn one_of<'t, T>(&mut self, items: &'t [T], what: &str) -> Result<&'t T> {
        let index = self.varint()?;
        self.item(items, index, what)
    }

    #[inline(always)]
    pub(super) fn item<'t, T>(&self, items: &'t [T], index: u64, what: &str) -> Result<&'t T> {
        match usize::try_from(index).ok().and_then(|index| items.get(index)) {
            Some(item) => Ok(item),
            None => Err(self.missing(what, index)),
        }
    }

    /// Takes bytes up to a zero, and the zero.
    pub(super) fn until_zero(&mut self) -> Result<&'a [u8]> {
        let len = memchr::memchr(0, self.rest()).ok_or_else(|| self.cut_short())?;
        Ok(&self.take(len + 1)?[..len])
    }

    /// Skips the padding before data that has this alignment in the file.
    pub(super) fn align(&mut self, alignment: u64) -> Result {
        if !alignment.is_power_of_two() || alignment > u64::from(u32::MAX) {
            return Err(self.error(format!("{alignment} is no alignment")));
        }
        self.take(self.at.wrapping_neg() % alignment as usize).map(drop)
    }

    /// Takes a section, and returns its kind and its content.
    pub(super) fn section(&mut self) -> Result<(u8, Cursor<'a>)> {
        let (kind, len) = (self.byte()?, self.varint()?);
        if kind & IS_ALIGNED != 0 {
            let alignment = self.varint()?;
            self.align(alignment)?;
        }
        Ok((kind & !IS_ALIGNED, self.part(len)?))
    }

    /// Fails unless all of the part, which holds `what`, has been read.
    #[inline]
    pub(super) fn expect_end(&self, what: &str) -> Result {
        if self.is_empty() { Ok(()) } else { Err(self.error(format!("bytes follow {what}"))) }
    }

    /// The file as a whole.
    pub(super) fn loc(&self) -> Loc {
        Loc::file(self.name, 0, 0)
    }

    #[cold]
    pub(super) fn error(&self, problem: impl std::fmt::Display) -> Diagnostic {
        Diagnostic::error(self.loc(), format!("at byte {} of the bytecode: {problem}", self.at))
    }

    #[cold]
    pub(super) fn missing(&self, what: &str, index: u64) -> Diagnostic {
        self.error(format!("there is no {what} {index}"))
    }

    #[cold]
    fn cut_short(&self) -> Diagnostic {
        self.error("the data ends too soon").help("the file is cut short or damaged")
    }
}
