//! Makes a signal that ends the process wait until the temporary files are gone.

use signal_hook::consts::signal::*;
use signal_hook::low_level::{emulate_default_handler, register};
use std::ffi::c_int;
use std::sync::atomic::{AtomicI32, Ordering};

#[cfg(unix)]
const SIGNALS: &[c_int] =
    &[SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ];
#[cfg(not(unix))]
const SIGNALS: &[c_int] = &[SIGINT, SIGTERM];

static CAUGHT: AtomicI32 = AtomicI32::new(0);

#[allow(unsafe_code)]
pub(crate) fn catch() {
    for &signal in SIGNALS {
        // SAFETY: no handler of ours is set yet, and the new one only uses atomics and raises a signal.
        unsafe {
            // What the caller ignores, as `nohup` does, stays ignored.
            if libc::signal(signal, libc::SIG_IGN) != libc::SIG_IGN {
                register(signal, move || handle(signal)).expect("the signal can be caught");
            }
        }
    }
}

fn handle(signal: c_int) {
    CAUGHT.store(signal, Ordering::SeqCst);
    if !atoll::interrupt() {
        raise_caught();
    }
}

/// Ends the process as the signal that was caught would have.
pub(crate) fn raise_caught() {
    let _ = emulate_default_handler(CAUGHT.load(Ordering::SeqCst));
}
