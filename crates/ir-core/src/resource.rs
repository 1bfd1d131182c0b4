//! Constants whose bytes stand at the end of a file, in its `dialect_resources`.

use crate::{Bytes, Dense, Type};
use std::hash::{Hash, Hasher};
use std::sync::{Arc, OnceLock};

/// The name of the resource that stands for elements that were left out.
pub(crate) const ELIDED: &str = "__elided__";

/// `dense_resource<name> : type`. It shares its bytes, so they go wherever it is copied to.
#[derive(PartialEq, Eq)]
pub struct Resource {
    pub(crate) name: Bytes,
    pub(crate) ty: Type,
    pub(crate) blob: Blob,
}

/// A resource as stored: its alignment in four little-endian bytes, and then its data. A file gives
/// this after the uses, or not at all.
pub(crate) type Blob = Arc<OnceLock<Bytes>>;

impl Resource {
    /// The name that the file gives it.
    pub fn name(&self) -> &Bytes {
        &self.name
    }

    /// The elements, if the file holds them and they are numbers that fill the type.
    pub fn to_dense(&self) -> Option<Dense> {
        let data = self.blob.get()?.get(4..)?;
        let len = usize::try_from(self.ty.element_count()?).ok()?;
        if len.checked_mul(Dense::element_width(self.ty.element())?)? != data.len() {
            return None;
        }
        Some(Dense::from_bytes(self.ty, data.to_vec()))
    }
}

impl Hash for Resource {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.name, self.ty).hash(state);
    }
}
