//! Runs the Rust examples of the manual.
#![doc = include_str!("../docs/extending.md")]
