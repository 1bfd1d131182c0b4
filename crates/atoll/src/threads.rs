//! The threads that jobs run on.

use std::num::NonZeroUsize;

/// As much as a main thread has, which the limit on nesting is set for.
const STACK: usize = 8 << 20;

/// Sets up rayon's global pool with `count` threads, or one for each core. The caller is one of them.
///
/// All jobs run on the current rayon pool, so this is for programs that have none of their own. It has
/// no effect once there is one. Results never depend on the number of threads.
pub fn start_threads(count: Option<NonZeroUsize>) {
    let pool = rayon::ThreadPoolBuilder::new().stack_size(STACK).use_current_thread();
    // The only errors are that there is a pool already, or that no job will get a thread either.
    let _ = pool.num_threads(count.map_or(0, usize::from)).build_global();
}
