//! The values of a model's variables, which a pass cannot read for itself.

use atoll_ir_core::{Attr, Result};
use std::sync::Arc;

type Lookup = dyn Fn(&str) -> Result<Option<Attr>> + Send + Sync;

/// Gives a pass the stored value of a variable, by the name under which it is shared.
#[derive(Clone)]
pub struct StoredValues(pub(super) Arc<Lookup>);

impl StoredValues {
    /// `lookup` gives a tensor, or `None` for a variable that has no stored value.
    pub fn new(lookup: impl Fn(&str) -> Result<Option<Attr>> + Send + Sync + 'static) -> Self {
        StoredValues(Arc::new(lookup))
    }
}

impl std::fmt::Debug for StoredValues {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("StoredValues")
    }
}
