//! Passes that work on any dialect.

mod canonicalize;
mod cse;
mod inline;
mod symbol_dce;

crate::passes! {
    canonicalize: CANONICALIZE;
    cse: CSE;
    inline: INLINE;
    symbol_dce: SYMBOL_DCE;
}
