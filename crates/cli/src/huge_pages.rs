//! Asks for the heap in huge pages. A module's memory is written once and freed at exit, so with
//! small pages a quarter of a run goes to page faults.

/// The smallest input whose module fills a good part of a huge page, in bytes.
const SMALLEST_INPUT: usize = 40 << 10;

/// Prepares the heap for the module of an input of `len` bytes. Only speed depends on it.
pub fn prepare_for(len: usize) {
    static DONE: std::sync::Once = std::sync::Once::new();
    if len >= SMALLEST_INPUT {
        DONE.call_once(|| reserve(len.saturating_mul(32).clamp(64 << 20, u32::MAX as usize)));
    }
}

/// Grows the heap by `room` bytes, which cost only addresses until they are used.
#[cfg(all(target_os = "linux", target_env = "gnu", target_pointer_width = "64"))]
#[allow(unsafe_code)]
fn reserve(room: usize) {
    const HUGE_PAGE: usize = 2 << 20;
    // SAFETY: these settings and this advice change where memory comes from, not what it holds.
    // The block is ours, and nothing reads or writes it.
    unsafe {
        libc::mallopt(libc::M_MMAP_MAX, 0);
        libc::mallopt(libc::M_TRIM_THRESHOLD, -1);
        let block = libc::malloc(room);
        if !block.is_null() {
            let gap = block.addr().next_multiple_of(HUGE_PAGE) - block.addr();
            libc::madvise(block.wrapping_byte_add(gap), room - HUGE_PAGE, libc::MADV_HUGEPAGE);
            // Keeping the part before the first huge page makes the next block start there.
            std::hint::black_box(libc::realloc(block, gap.max(1)));
        }
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu", target_pointer_width = "64")))]
fn reserve(_room: usize) {}
