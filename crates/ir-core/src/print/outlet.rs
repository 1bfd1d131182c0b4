//! Hands printed text to a sink, a chunk at a time.

use std::io;

/// Text is handed to the sink in pieces of about this many bytes.
pub(super) const CHUNK: usize = 128 << 10;

/// Takes text off the printer's hands.
pub(super) trait Drain {
    /// Empties `text`, if that is longer than `len` and has somewhere to go.
    fn drain_above(&mut self, text: &mut Vec<u8>, len: usize);
}

#[derive(Default)]
pub(super) struct Outlet<'a> {
    /// Without one, all the text stays with the printer.
    pub sink: Option<&'a mut dyn io::Write>,
    /// The sink's first error, after which text is dropped.
    pub error: Option<io::Error>,
    /// How many bytes have been taken.
    pub taken: usize,
}

impl Drain for Outlet<'_> {
    #[inline]
    fn drain_above(&mut self, text: &mut Vec<u8>, len: usize) {
        if text.len() > len
            && let Some(sink) = &mut self.sink
        {
            if self.error.is_none() {
                self.error = sink.write_all(text).err();
            }
            self.taken += text.len();
            text.clear();
        }
    }
}
