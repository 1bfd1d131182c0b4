//! Reads `dense_resource<...>`, and the section `{-# ... #-}` that holds the bytes.

use super::Parser;
use super::lexer::decode_hex;
use crate::resource::Resource;
use crate::{Attr, Bytes, Result};
use std::sync::Arc;

impl Parser<'_> {
    /// Reads what follows `dense_resource`.
    pub(super) fn dense_resource(&mut self, _start: usize) -> Result<Attr> {
        self.expect("<")?;
        let name = self.resource_key()?;
        self.expect(">")?;
        self.resource_named(name)
    }

    /// Reads the type of a constant whose elements are in the resource `name`.
    pub(super) fn resource_named(&mut self, name: Bytes) -> Result<Attr> {
        self.expect(":")?;
        let (start, ty) = (self.cursor.pos, self.ty()?);
        if !super::dense::as_tensor(ty).is_tensor() {
            return Err(self.error_at(start, format!("a resource needs a shaped type, not `{ty}`")));
        }
        let blob = Arc::clone(self.blobs.entry(name.clone()).or_default());
        Ok(Attr::Resource(Arc::new(Resource { name, ty, blob })))
    }

    pub(super) fn file_metadata(&mut self) -> Result {
        self.list("{-#", "#-}", |p| {
            // External resources are notes of the tool that wrote the file, and no part of the IR.
            let is_external = p.eat_keyword("external_resources");
            if !is_external {
                p.expect_keyword("dialect_resources")?;
            }
            p.expect(":")?;
            p.list("{", "}", |p| p.resource_group(is_external))
        })
    }

    fn resource_group(&mut self, is_external: bool) -> Result {
        let (start, owner) = (self.cursor.pos, self.resource_key()?);
        if !is_external && owner != *"builtin" {
            return Err(self.error_at(start, format!("the dialect `{owner}` has no resources")));
        }
        self.expect(":")?;
        self.list("{", "}", |p| {
            let name = p.resource_key()?;
            p.expect(":")?;
            if is_external { p.attr().map(drop) } else { p.blob(name) }
        })
    }

    fn blob(&mut self, name: Bytes) -> Result {
        let start = self.cursor.pos;
        let bytes = decode_hex(&self.string_bytes()?).unwrap_or_default();
        let alignment = bytes.first_chunk().map(|&head| u32::from_le_bytes(head));
        if !alignment.is_some_and(|alignment| alignment == 0 || alignment.is_power_of_two()) {
            let error = self.error_at(start, format!("the resource `{name}` is malformed"));
            return Err(error.help("it is `0x`, a power of two in four bytes, and then the data"));
        }
        match self.blobs.entry(name.clone()).or_default().set(bytes.into()) {
            Ok(()) => Ok(()),
            Err(_) => Err(self.error_at(start, format!("the resource `{name}` is given twice"))),
        }
    }

    fn resource_key(&mut self) -> Result<Bytes> {
        if self.peek() == Some(b'"') { self.string() } else { Ok(self.keyword()?.into()) }
    }
}
