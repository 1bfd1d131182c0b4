//! The ops that every module may use: `builtin`, `func`, `cf`, and a little of `arith` and `tensor`.

pub mod arith;
pub mod builtin;
pub mod cf;
pub mod func;
pub mod tensor;

use crate::{Dialect, Key};

/// The name that an op defines as a symbol.
pub const SYM_NAME: Key = "sym_name";
/// Who may refer to a symbol.
pub const SYM_VISIBILITY: Key = "sym_visibility";
/// What a constant op returns.
pub const VALUE: Key = "value";
/// How many operands are in each of an op's groups.
pub const OPERAND_SEGMENT_SIZES: Key = "operandSegmentSizes";
/// How many results are in each of an op's groups.
pub const RESULT_SEGMENT_SIZES: Key = "resultSegmentSizes";
/// Holds what an unregistered op had inside `<...>`.
pub const UNKNOWN_PROPERTIES: Key = "<properties>";

pub(crate) static DIALECTS: [&Dialect; 5] =
    [&builtin::DIALECT, &func::DIALECT, &arith::DIALECT, &cf::DIALECT, &tensor::DIALECT];

/// What most of these files import.
mod prelude {
    pub(super) use crate::{
        AlwaysInline, Attr, Body, Builder, Count, Dialect, Dict, Effects, Fold, Hooks, Key, NewOp,
        OperandTypes, Parser, Printer, Result, Traits, Type, Value, View, dict, op,
    };
    pub(super) use std::borrow::Cow;
}
