//! The result types of `tf` ops, from what is known of their operands.
