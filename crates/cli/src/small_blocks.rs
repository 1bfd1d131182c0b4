//! The binary's allocator: free lists for small blocks, in front of the system's allocator.
//!
//! Most blocks are tiny and brief. Here one costs a dozen instructions and no header, where the
//! system's costs over a hundred. The allocators that do more are written in C.

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ptr::null_mut;

/// The sizes of small blocks are multiples of this, and so are their addresses.
const STEP: usize = 16;
const CLASSES: usize = 32;
/// Small blocks are cut from pieces of this size, which are never given back.
const SLAB: Layout = Layout::new::<[u128; 2048]>();

pub struct SmallBlocks;

struct Lists {
    /// For each size, a free block. Its first word points to the next.
    free: [Cell<*mut u8>; CLASSES],
    /// The unused end of the newest slab, and its length.
    rest: Cell<(*mut u8, usize)>,
}

thread_local! {
    // With no destructor and a constant start, this can be used at any time and never allocates.
    static LISTS: Lists = const {
        Lists { free: [const { Cell::new(null_mut()) }; CLASSES], rest: Cell::new((null_mut(), 0)) }
    };
}

#[inline(always)]
fn class_of(size: usize, align: usize) -> Option<usize> {
    Some(size.wrapping_sub(1) / STEP).filter(|&class| class < CLASSES && align <= STEP)
}

impl Lists {
    #[inline(always)]
    fn take(&self, class: usize) -> *mut u8 {
        let block = self.free[class].get();
        if block.is_null() {
            return self.cut(STEP * (class + 1));
        }
        // SAFETY: only `dealloc` puts a block on a list, and it writes this word.
        self.free[class].set(unsafe { block.cast::<*mut u8>().read() });
        block
    }

    #[inline(never)]
    fn cut(&self, size: usize) -> *mut u8 {
        let (mut block, mut len) = self.rest.get();
        if len < size {
            let slab = SLAB.align_to(STEP).unwrap_or(SLAB);
            // SAFETY: a slab is not empty.
            (block, len) = (unsafe { System.alloc(slab) }, slab.size());
        }
        if !block.is_null() {
            self.rest.set((block.wrapping_add(size), len - size));
        }
        block
    }
}

// SAFETY: a layout is either small or the system's, the same way each time. A small block is aligned,
// large enough, and on at most one list. Slabs outlive their threads, so any thread may reuse a block.
unsafe impl GlobalAlloc for SmallBlocks {
    #[inline(never)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        match class_of(layout.size(), layout.align()) {
            Some(class) => LISTS.with(|lists| lists.take(class)),
            // SAFETY: the caller's promise.
            None => unsafe { System.alloc(layout) },
        }
    }

    #[inline(never)]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        match class_of(layout.size(), layout.align()) {
            // SAFETY: the block is ours again, and has room for an aligned word.
            Some(class) => LISTS.with(|lists| unsafe {
                block.cast::<*mut u8>().write(lists.free[class].replace(block));
            }),
            // SAFETY: the caller's promise.
            None => unsafe { System.dealloc(block, layout) },
        }
    }

    #[inline(never)]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller promises a live block of `layout`, and a size that suits its alignment.
        unsafe {
            match (class_of(layout.size(), layout.align()), class_of(size, layout.align())) {
                (None, None) => System.realloc(block, layout, size),
                (old, new) if old == new => block,
                _ => {
                    let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
                    if !moved.is_null() {
                        moved.copy_from_nonoverlapping(block, size.min(layout.size()));
                        self.dealloc(block, layout);
                    }
                    moved
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    /// The tests of the binary run on this allocator too.
    #[test]
    fn blocks_keep_their_contents_across_sizes_and_threads() {
        let grow = |len: usize| {
            let mut list = Vec::new();
            for index in 0..len {
                list.reserve_exact(1);
                list.push((index + len) as u8);
            }
            list
        };
        let mut lists =
            std::thread::spawn(move || Vec::from_iter((0..700).map(grow))).join().unwrap();
        for (len, list) in lists.iter_mut().enumerate().step_by(2) {
            *list = grow(len);
        }
        for (len, list) in lists.iter_mut().enumerate() {
            list.truncate(len / 2);
            list.shrink_to_fit();
            assert!(list.iter().copied().eq((len..len + len / 2).map(|byte| byte as u8)));
        }
        let wide = Box::new(0_u128);
        assert!((&raw const *wide).is_aligned());
    }
}
