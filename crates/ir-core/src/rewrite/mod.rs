//! Rewrites that work on any dialect through its hooks.

mod blocks;
mod constants;
mod cse;
mod dce;
mod greedy;

pub use cse::eliminate_common_subexpressions;
pub use dce::eliminate_dead_code;
pub use greedy::{Greedy, canonicalize, canonicalize_module, fold, prepare_module};
