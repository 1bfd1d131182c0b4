//! The jobs that take a SavedModel as a whole.

pub(crate) mod compile;
pub(crate) mod folder;
pub(crate) mod import;
pub(crate) mod loading;
pub(crate) mod names;
