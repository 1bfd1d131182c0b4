//! Shows what the bridge did to a module and why.
//!
//! - [`view`] draws a module after each pass.
//! - [`reduce`] shrinks a module while it keeps some property.

mod flow;
pub mod reduce;
mod text;
pub mod view;
