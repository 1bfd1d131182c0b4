//! Runs two pieces of work at once.

use std::sync::Barrier;
use std::thread;

/// As much as a main thread has, which the limit on nesting is set for.
const STACK: usize = 8 << 20;

/// Runs `here` on this thread and `beside` on another, or afterwards if no thread is to be had.
pub(crate) fn join<A, B: Send>(here: impl FnOnce() -> A, beside: impl Fn() -> B + Sync) -> (A, B) {
    // Linux often starts a thread on its parent's core, and moves one of the two only milliseconds
    // later. A thread that is woken usually gets an idle core, so one waits for the other.
    let started = Barrier::new(2);
    thread::scope(|scope| {
        let other = thread::Builder::new().stack_size(STACK).spawn_scoped(scope, || {
            started.wait();
            beside()
        });
        if other.is_ok() {
            started.wait();
        }
        let first = here();
        match other.map(thread::ScopedJoinHandle::join) {
            Ok(second) => (first, second.unwrap_or_else(|panic| std::panic::resume_unwind(panic))),
            Err(_) => (first, beside()),
        }
    })
}
