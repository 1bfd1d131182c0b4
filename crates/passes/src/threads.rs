//! Shares the reading of one large function between two threads.

use atoll_ir_core::Body;

/// In a smaller function, waking a thread costs more than it saves.
const MIN_VALUES: usize = 10_000;

/// Runs two jobs that read `ir`, at the same time if it is large.
pub(crate) fn side_by_side<A: Send, B: Send>(
    ir: &Body,
    first: impl FnOnce() -> A + Send,
    second: impl FnOnce() -> B + Send,
) -> (A, B) {
    if ir.value_count() < MIN_VALUES { (first(), second()) } else { rayon::join(first, second) }
}
