//! The bytes of a file, copied into memory or, if there are many, mapped.

use memmap2::{Mmap, MmapOptions};
use std::fs::File;
use std::io::{self, Read};

/// The size from which a file is mapped, in bytes.
const LARGE: u64 = 1 << 20;

pub enum Content {
    Copied(Vec<u8>),
    Mapped(Mmap),
}

impl Content {
    /// Copying a large file takes a tenth of the time of compiling it, and mapping it next to none.
    pub fn of(mut file: File, len: u64) -> io::Result<Content> {
        // SAFETY: the mapping is only read. It is sound unless another process writes the file
        // during the run, which every compiler that maps its input assumes. Our own output
        // replaces a file and never writes into one.
        #[allow(unsafe_code)]
        let mapped = (len >= LARGE).then(|| unsafe { MmapOptions::new().populate().map(&file) });
        if let Some(Ok(mapped)) = mapped {
            return Ok(Content::Mapped(mapped));
        }
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).map(|_| Content::Copied(bytes))
    }
}

impl std::ops::Deref for Content {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Content::Copied(bytes) => bytes,
            Content::Mapped(bytes) => bytes,
        }
    }
}
