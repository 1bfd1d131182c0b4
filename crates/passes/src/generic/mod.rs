//! Passes that work on any dialect.

mod canonicalize;
mod cse;
mod inline;
mod report;
mod strip_debuginfo;
mod symbol_dce;
mod symbol_privatize;

crate::passes! {
    canonicalize: CANONICALIZE;
    cse: CSE;
    inline: INLINE;
    report: PRINT, PRINT_OP_STATS;
    strip_debuginfo: STRIP_DEBUGINFO;
    symbol_dce: SYMBOL_DCE;
    symbol_privatize: SYMBOL_PRIVATIZE;
}
