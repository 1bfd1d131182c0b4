//! Asks for the heap in huge pages. A module's memory is written once and freed at exit, so with
//! small pages a quarter of a run goes to page faults.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use system::{fetch, reserve, use_small_pages};

const HUGE_PAGE: usize = 2 << 20;
/// The smallest input whose module fills a good part of a huge page, in bytes.
const SMALLEST_INPUT: usize = 40 << 10;

/// The most input that pages are fetched ahead for, in bytes.
const MAX_FETCH: usize = 256 << 20;

/// Clearing a huge page takes a fifth of this. A page that takes longer had to be pieced together, or
/// got from a virtual machine's host, and then small pages that were freed lately are cheaper.
const SLOW_FETCH: Duration = Duration::from_micros(800);
/// How much of the heap then goes into small pages, in bytes. Few more are likely to be at hand.
const SMALL_ROOM: usize = 64 << 20;
/// Whether a fetch has been slow.
static IS_SLOW: AtomicBool = AtomicBool::new(false);

/// The address of the heap's first huge page, if it has any.
static START: OnceLock<Option<usize>> = OnceLock::new();

/// Prepares the heap for the module of an input of `len` bytes. Only speed depends on it.
pub fn prepare_for(len: usize) {
    if len >= SMALLEST_INPUT {
        START.get_or_init(|| reserve(len.saturating_mul(32).clamp(64 << 20, u32::MAX as usize)));
    }
}

/// Has a thread fetch the pages that reading `len` bytes of MLIR is about to need. The kernel
/// clears each, and a virtual machine may first have to get it from its host.
pub fn fetch_for_reading(len: usize) {
    // The first page is in use already.
    fetch_on_thread(HUGE_PAGE..room_for_reading(len));
}

/// The same for importing a graph. Its nodes are held beside their ops, and its constants are not.
pub fn fetch_for_importing(len: usize) {
    let len = len.min(MAX_FETCH);
    fetch_on_thread(HUGE_PAGE..(9 * len).min(len + (32 << 20)));
}

/// The same for the passes, within the memory that letting go of the input has freed.
pub fn fetch_for_passes(len: usize) {
    let start = room_for_reading(len);
    fetch_on_thread(start..start + len.min(MAX_FETCH) / 4 * 3);
}

fn room_for_reading(len: usize) -> usize {
    let len = len.min(MAX_FETCH);
    (4 * len).min(len + (12 << 20))
}

fn fetch_on_thread(bytes: Range<usize>) {
    let pages = bytes.start / HUGE_PAGE..bytes.end / HUGE_PAGE;
    if let Some(&Some(start)) = START.get().filter(|_| pages.len() > 1) {
        // A new thread often shares its parent's core, and one that is woken usually gets an idle one.
        let (started, start_is_seen) = std::sync::mpsc::sync_channel(0);
        let work = move || {
            started.send(()).ok();
            for page in pages.map(|page| start + page * HUGE_PAGE) {
                if fetch(page) > SLOW_FETCH && !IS_SLOW.swap(true, Ordering::Relaxed) {
                    use_small_pages(page + HUGE_PAGE, SMALL_ROOM);
                }
            }
        };
        // Without the thread, nothing but time is lost.
        std::thread::Builder::new().spawn(work).ok();
        start_is_seen.recv().ok();
    }
}

#[cfg(all(target_os = "linux", target_env = "gnu", target_pointer_width = "64"))]
#[allow(unsafe_code)]
mod system {
    use super::{Duration, HUGE_PAGE};

    /// Grows the heap by `room` bytes, which cost only addresses until they are used.
    pub fn reserve(room: usize) -> Option<usize> {
        // SAFETY: these settings and this advice change where memory comes from, not what it holds.
        // The block is ours, and nothing reads or writes it.
        unsafe {
            libc::mallopt(libc::M_MMAP_MAX, 0);
            libc::mallopt(libc::M_TRIM_THRESHOLD, -1);
            // Other threads would get heaps of their own, in small pages.
            libc::mallopt(libc::M_ARENA_MAX, 1);
            let block = libc::malloc(room);
            if block.is_null() {
                return None;
            }
            let start = block.addr().next_multiple_of(HUGE_PAGE);
            let gap = start - block.addr();
            libc::madvise(block.wrapping_byte_add(gap), room - HUGE_PAGE, libc::MADV_HUGEPAGE);
            // Keeping the part before the first huge page makes the next block start there.
            std::hint::black_box(libc::realloc(block, gap.max(1)));
            Some(start)
        }
    }

    /// Gets the memory behind `page`, and returns the processor time that this took.
    pub fn fetch(page: usize) -> Duration {
        let now = || {
            let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
            // SAFETY: this only writes `time`.
            unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
            Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
        };
        let (page, start) = (std::ptr::without_provenance_mut(page), now());
        // SAFETY: this advice neither reads nor changes what the page holds.
        unsafe { libc::madvise(page, HUGE_PAGE, libc::MADV_POPULATE_WRITE) };
        now() - start
    }

    pub fn use_small_pages(start: usize, len: usize) {
        // SAFETY: this advice neither reads nor changes what the pages hold.
        unsafe {
            libc::madvise(std::ptr::without_provenance_mut(start), len, libc::MADV_NOHUGEPAGE)
        };
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu", target_pointer_width = "64")))]
mod system {
    pub fn reserve(_room: usize) -> Option<usize> {
        None
    }

    pub fn fetch(_page: usize) -> super::Duration {
        super::Duration::ZERO
    }

    pub fn use_small_pages(_start: usize, _len: usize) {}
}
