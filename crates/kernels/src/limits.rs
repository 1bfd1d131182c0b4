//! Bounds on what one kernel may spend. Splats let small operands ask for any amount of work.

use crate::{Result, ensure};
use std::cell::Cell;

/// What a kernel may spend. One that would spend more gives an error before it starts.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The size of a result, or of any list that is made on the way.
    pub bytes: u64,
    /// The turns of the innermost loop.
    pub steps: u64,
    /// Keeps to the calling thread, and to instructions that round alike on every processor.
    pub is_portable: bool,
}

thread_local! {
    static CURRENT: Cell<Limits> = const { Cell::new(Limits::DEFAULT) };
}

impl Limits {
    /// What holds outside [`Limits::apply`].
    pub const DEFAULT: Limits = Limits { bytes: 1 << 32, steps: 1 << 44, is_portable: false };

    /// Calls `work`, with these limits on each kernel that it runs on this thread.
    pub fn apply<R>(self, work: impl FnOnce() -> R) -> R {
        struct Restore(Limits);
        impl Drop for Restore {
            fn drop(&mut self) {
                CURRENT.set(self.0);
            }
        }
        let _restore = Restore(CURRENT.replace(self));
        work()
    }
}

pub(crate) fn is_portable() -> bool {
    CURRENT.get().is_portable
}

/// Refuses a loop nest with these bounds if it would take too long.
pub(crate) fn check_steps(bounds: &[usize]) -> Result<()> {
    let limit = CURRENT.get().steps;
    let steps = bounds.iter().fold(1_u64, |all, &bound| all.saturating_mul(bound.max(1) as u64));
    ensure!(steps <= limit, "the result would take more than {limit} steps to compute");
    Ok(())
}

/// Refuses `len` items of `width` bytes if they would take too much memory.
pub(crate) fn check_size(len: usize, width: usize) -> Result<()> {
    let limit = CURRENT.get().bytes;
    let size = (len as u64).saturating_mul(width as u64);
    ensure!(size <= limit, "{len} elements would take more than {limit} bytes");
    Ok(())
}
