//! Chooses the order of an image's dimensions for each op, and cancels the transposes between ops.

mod assign;
mod formats;
mod move_transposes;

pub use assign::ASSIGN_LAYOUTS;
pub(crate) use assign::FORCED_FORMAT;
pub use move_transposes::MOVE_TRANSPOSES;
