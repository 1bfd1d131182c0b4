//! How an op's properties are stored: one after another in order of name, with no names.

use crate::Key;

/// How one property is stored. See [`Dialect::with_property_layout`](crate::Dialect::with_property_layout).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Property {
    /// Every op of the kind has it.
    Required,
    /// It may be left out, as may one that has a default.
    Optional,
    /// It holds the sizes of this many groups of operands or of results.
    Sizes(usize),
}

impl Property {
    /// [`Property::Required`] or [`Property::Optional`].
    pub const fn required_if(is_required: bool) -> Property {
        if is_required { Property::Required } else { Property::Optional }
    }
}

/// `keys` with what `layout` says of each, in the order of the file. Packed sizes come last.
pub(super) fn in_stored_order(
    keys: &[Key],
    packs_sizes: bool,
    layout: impl Fn(Key) -> Property,
) -> Vec<(Key, Property)> {
    let mut all: Vec<_> = keys.iter().map(|&key| (key, layout(key))).collect();
    all.sort_by_key(|&(key, how)| (packs_sizes && matches!(how, Property::Sizes(_)), key));
    all
}
