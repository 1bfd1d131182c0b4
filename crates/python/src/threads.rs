//! The threads that jobs run on.

use pyo3::PyResult;
use pyo3::exceptions::PyOSError;
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::sync::{Mutex, PoisonError};

/// As much as a main thread has, which the limit on nesting is set for. Python's threads may have less.
const STACK: usize = 8 << 20;

/// The pool of this process. A child of `fork` has none of its parent's threads, and gets its own.
pub(crate) fn pool() -> PyResult<&'static ThreadPool> {
    static POOL: Mutex<Option<(u32, &'static ThreadPool)>> = Mutex::new(None);
    let mut known = POOL.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((process, pool)) = *known
        && process == std::process::id()
    {
        return Ok(pool);
    }
    let pool = ThreadPoolBuilder::new().stack_size(STACK).build();
    let pool = Box::leak(Box::new(pool.map_err(|error| PyOSError::new_err(error.to_string()))?));
    *known = Some((std::process::id(), pool));
    Ok(pool)
}
