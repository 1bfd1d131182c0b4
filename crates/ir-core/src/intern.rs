//! What lives as long as the process: each distinct type, attribute name and op name, once.
//!
//! Handles to these are `Copy` and lend `'static` references, so none can ever be freed. They are
//! therefore only what models have in common. What belongs to one model, such as its file name, its
//! node names, its constants and the types of its functions, is counted by reference and goes with it.

use crate::collections::HashSet;
use crate::limits::MAX_INTERNED_BYTES;
use crate::{Diagnostic, Loc, Result};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

static BYTES: AtomicUsize = AtomicUsize::new(0);

/// Returns a copy of `name` that is never freed, the same one each time.
///
/// For attribute and op names, of which there are few; not for node names or other user data.
pub fn intern(name: &str) -> &'static str {
    static NAMES: LazyLock<Mutex<HashSet<&'static str>>> = LazyLock::new(Mutex::default);
    let mut names = lock(&NAMES);
    if let Some(known) = names.get(name) {
        return known;
    }
    count(name.len() + 2 * size_of::<&str>());
    let name: &'static str = Box::leak(name.into());
    names.insert(name);
    name
}

/// About how many bytes the types and names that the process has met take.
pub fn interned_bytes() -> usize {
    BYTES.load(Ordering::Relaxed)
}

/// Fails once [`interned_bytes`] is past [`MAX_INTERNED_BYTES`]. Call it before reading a model.
pub fn check_interned_bytes() -> Result {
    check(interned_bytes())
}

fn check(bytes: usize) -> Result {
    if bytes <= MAX_INTERNED_BYTES {
        return Ok(());
    }
    let limit = MAX_INTERNED_BYTES >> 20;
    let message = format!("the types and names of earlier models fill the limit of {limit} MiB");
    Err(Diagnostic::error(Loc::Unknown, message).help("go on in a new process"))
}

/// Notes that `bytes` more will never be freed.
pub(crate) fn count(bytes: usize) {
    BYTES.fetch_add(bytes, Ordering::Relaxed);
}

/// Locks an intern table. These only grow, so a panic elsewhere leaves them usable.
pub(crate) fn lock<T>(table: &Mutex<T>) -> MutexGuard<'_, T> {
    table.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_process_says_so() {
        assert!(check(MAX_INTERNED_BYTES).is_ok());
        let error = check(MAX_INTERNED_BYTES + 1).unwrap_err();
        assert!(error.message().ends_with("the limit of 1024 MiB"), "{error}");
    }
}
