//! Gets the bytes of the input, and refuses what is no model.

pub(crate) mod dumps;
pub(crate) mod foreign;
pub(crate) mod read;
pub(crate) mod source;
