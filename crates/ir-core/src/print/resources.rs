//! Gathers the resources that the printed text names, and writes their bytes after it.

use super::Printer;
use crate::collections::IndexMap;
use crate::resource::Blob;
use crate::{Bytes, Resource, Type};
use std::sync::Arc;

/// The resources met so far, by their printed names.
#[derive(Default)]
pub(super) struct Resources(IndexMap<Bytes, Blob>);

impl Resources {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The name to print for `resource`: its own, unless one from another file has that.
    pub(super) fn name_of(&mut self, resource: &Resource) -> Bytes {
        let (mut name, mut suffix) = (resource.name.clone(), 0);
        loop {
            let blob = self.0.entry(name.clone()).or_insert_with(|| Arc::clone(&resource.blob));
            if *blob == resource.blob {
                return name;
            }
            suffix += 1;
            name = [&resource.name, format!("_{suffix}").as_bytes()].concat().into();
        }
    }
}

impl Printer<'_> {
    pub(super) fn resource_section(&mut self) {
        let Resources(blobs) = std::mem::take(&mut self.resources);
        let mut is_first = true;
        for (name, blob) in &blobs {
            let Some(bytes) = blob.get() else { continue };
            let mut w = self.attrs();
            w.text(if is_first {
                "\n{-#\n  dialect_resources: {\n    builtin: {\n"
            } else {
                ",\n"
            });
            w.text("      ");
            w.word_or_string(name);
            w.text(": ");
            w.hex(bytes, Type::I8);
            is_first = false;
        }
        if !is_first {
            self.text("\n    }\n  }\n#-}\n");
        }
    }
}
