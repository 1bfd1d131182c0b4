//! The text format. Text is turned into the binary format and back by the generated tables, so the
//! message types know one format alone.

mod lexer;
mod parse;
mod print;

pub(crate) use lexer::first_field_name;
pub(crate) use parse::parse;
pub(crate) use print::{Layout, print, write};
