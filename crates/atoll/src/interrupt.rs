//! Lets a process end on a signal and leave no temporary file behind.

use std::io;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};

static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);
static CLEANUPS: AtomicUsize = AtomicUsize::new(0);

/// Stops all writing, for the rest of the process. A signal handler may call this.
///
/// Returns whether a job has temporary files. That job soon removes them and returns, and the process
/// should wait for that. Otherwise the process can end at once, and nothing is left behind.
pub fn interrupt() -> bool {
    IS_INTERRUPTED.store(true, SeqCst);
    CLEANUPS.load(SeqCst) > 0
}

pub(crate) fn is_interrupted() -> bool {
    IS_INTERRUPTED.load(SeqCst)
}

/// Fails once [`interrupt`] has been called.
pub(crate) fn check() -> io::Result<()> {
    // Not `ErrorKind::Interrupted`, on which `write_all` tries again.
    if is_interrupted() { Err(io::Error::other("interrupted")) } else { Ok(()) }
}

/// Held for as long as temporary files exist. The holder must look out for an interrupt.
pub(crate) struct Cleanup(());

impl Cleanup {
    pub(crate) fn start() -> io::Result<Cleanup> {
        // Counting before looking means that either this or `interrupt` sees the other.
        CLEANUPS.fetch_add(1, SeqCst);
        let cleanup = Cleanup(());
        check()?;
        Ok(cleanup)
    }
}

impl Drop for Cleanup {
    fn drop(&mut self) {
        CLEANUPS.fetch_sub(1, SeqCst);
    }
}
