//! Remembers types and dictionaries by their text. Real modules repeat a few hundred of them tens
//! of thousands of times, so this saves reading them, and makes their users share them.

use super::Parser;
use crate::Result;
use crate::collections::HashMap;

/// The longest text worth remembering, in bytes.
const MAX_TEXT: usize = 512;

pub(super) struct Memo<'a, T> {
    known: HashMap<&'a [u8], T>,
    /// Lists mostly repeat the item before.
    last: Option<(&'a [u8], T)>,
}

impl<T> Default for Memo<'_, T> {
    fn default() -> Self {
        Memo { known: HashMap::new(), last: None }
    }
}

impl<'a> Parser<'a> {
    /// Reads what `read` does, which ends in the bracket `close`.
    ///
    /// The end is guessed: the first run of `close`. A wrong guess only misses, since a text is
    /// remembered only if reading took exactly that much.
    #[inline]
    pub(super) fn remembered<T: Clone>(
        &mut self,
        memo: impl Fn(&mut Self) -> &mut Memo<'a, T>,
        close: u8,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let rest = self.rest();
        if let Some((text, item)) = &memo(self).last
            && rest.starts_with(text)
        {
            let (len, item) = (text.len(), item.clone());
            self.advance(len);
            return Ok(item);
        }
        let window = &rest[..rest.len().min(MAX_TEXT)];
        let Some(first) = memchr::memchr(close, window) else { return read(self) };
        let run = window[first..].iter().take_while(|&&byte| byte == close).count();
        let text = &window[..first + run];
        if let Some(item) = memo(self).known.get(text).cloned() {
            memo(self).last = Some((text, item.clone()));
            self.advance(text.len());
            return Ok(item);
        }
        let (start, line, expanded) = (self.cursor.pos, self.cursor.line, self.expanded);
        let item = read(self)?;
        // Line breaks and aliases must be counted at each use.
        if self.cursor.token_end == start + text.len()
            && (self.cursor.line == line || !text.contains(&b'\n'))
            && self.expanded == expanded
        {
            memo(self).known.insert(text, item.clone());
        }
        Ok(item)
    }
}
