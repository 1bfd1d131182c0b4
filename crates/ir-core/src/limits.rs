//! Bounds on input, set far above real use. Past one, the input is refused with an error.

/// How deep regions, types, attributes and locations may nest, all counted together.
pub const MAX_NESTING: usize = 256;

/// How many results one op may have.
pub const MAX_RESULTS: usize = 1 << 24;
