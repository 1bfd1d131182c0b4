//! Hands printed text to a sink, a chunk at a time.

use std::io;

/// Text is handed to the sink in pieces of about this many bytes.
pub(super) const CHUNK: usize = 128 << 10;

/// Takes text off the printer's hands.
pub(super) trait Drain {
    /// Empties `text`, if that is longer than `len` and has somewhere to go.
    fn drain_above(&mut self, text: &mut Vec<u8>, len: usize);

    /// Whether text has been lost, so that writing more is in vain.
    fn has_failed(&self) -> bool;
}

#[derive(Default)]
pub(super) struct Outlet<'a> {
    /// Without one, all the text stays with the printer.
    pub(super) sink: Option<&'a mut dyn io::Write>,
    /// Without a sink, how much text is too much.
    limit: Option<usize>,
    /// The first error, after which text is dropped.
    pub(super) error: Option<io::Error>,
    /// How many bytes have been taken.
    pub(super) taken: usize,
}

impl<'a> Outlet<'a> {
    pub(super) fn new(sink: Option<&'a mut dyn io::Write>) -> Self {
        Outlet { sink, ..Outlet::default() }
    }

    /// An outlet with no sink, which fails once the printer holds more than `limit` bytes.
    pub(super) fn holding_at_most(limit: usize) -> Self {
        Outlet { limit: Some(limit), ..Outlet::default() }
    }
}

impl Drain for Outlet<'_> {
    #[inline]
    fn drain_above(&mut self, text: &mut Vec<u8>, len: usize) {
        if text.len() <= len {
            return;
        }
        match &mut self.sink {
            _ if self.error.is_some() => {}
            Some(sink) => self.error = sink.write_all(text).err(),
            None if self.limit.is_none_or(|limit| text.len() <= limit) => return,
            None => self.error = Some(io::ErrorKind::OutOfMemory.into()),
        }
        self.taken += text.len();
        text.clear();
    }

    fn has_failed(&self) -> bool {
        self.error.is_some()
    }
}
