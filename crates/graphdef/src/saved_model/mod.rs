//! What only a SavedModel has: a graph of objects, their functions, and the steps that load it.

mod exports;
pub(crate) mod loading;
mod methods;
pub(crate) mod objects;
mod repair;
pub(crate) mod structure;

pub use loading::Loading;
pub use methods::Methods;
