//! Maps and sets with a fast hasher.
//!
//! The hash containers iterate in an order that changes from run to run. Use the index containers,
//! which keep insertion order, wherever the order can reach the output.

pub use hashbrown::{HashMap, HashSet, hash_map};

/// A map that iterates in insertion order. Make one with `default()`.
pub type IndexMap<K, V> = indexmap::IndexMap<K, V, foldhash::fast::RandomState>;

/// A set that iterates in insertion order. Make one with `default()`.
pub type IndexSet<T> = indexmap::IndexSet<T, foldhash::fast::RandomState>;

/// An [`IndexSet`] of ops, values, blocks or regions. Those that were made together are stored
/// together, which keeps a set of millions as quick as a small one.
pub type HandleSet<H> = indexmap::IndexSet<H, crate::nearby::State>;
