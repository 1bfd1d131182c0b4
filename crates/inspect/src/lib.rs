//! Shows what the bridge did to a module and why.
//!
//! - [`explain`] reports on each cluster, or follows one op through the passes.
//! - [`view`] draws a module after each pass.
//! - [`reduce`] shrinks a module while it keeps some property.

pub mod explain;
mod flow;
pub mod reduce;
mod text;
pub mod view;
