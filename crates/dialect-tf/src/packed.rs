//! Generated data that holds indices where pointers would need relocating at start-up.

/// Strings, one after another.
pub(crate) struct Strings {
    /// Where each starts, and then where the last ends.
    pub starts: &'static [u32],
    pub text: &'static str,
}

/// Lists of numbers, one after another.
pub(crate) struct Lists {
    /// Where each starts, and then where the last ends.
    pub starts: &'static [u16],
    pub items: &'static [u16],
}

impl Strings {
    #[inline]
    pub fn get(&self, index: u16) -> &'static str {
        let index = usize::from(index);
        &self.text[self.starts[index] as usize..self.starts[index + 1] as usize]
    }
}

impl Lists {
    #[inline]
    pub fn get(&self, index: u16) -> &'static [u16] {
        let index = usize::from(index);
        &self.items[self.starts[index].into()..self.starts[index + 1].into()]
    }
}
