//! Bounds on input, set far above real use. Past one, the input is refused with an error.

/// How deep regions, types, attributes and locations may nest, all counted together.
pub const MAX_NESTING: usize = 256;

/// How many results one op may have.
pub const MAX_RESULTS: usize = 1 << 24;

/// How many ops, and how many values, one function may have.
pub const MAX_OPS: usize = 1 << 25;

/// How many bytes of text the aliases of a small file may stand for: the uses of types and
/// attributes all together, and each location alone. A larger file gets 64 times its size on top.
pub const MAX_ALIAS_EXPANSION: usize = 1 << 26;

/// How many digits an integer may have.
pub const MAX_DIGITS: usize = 10_000;

/// How many bytes the distinct types and names of all the models of one process may take.
pub const MAX_INTERNED_BYTES: usize = 1 << 30;
