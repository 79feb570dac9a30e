//! A list of spare blocks of each size, for each thread, in front of the system's allocator.
//!
//! Every block is the system's own, so any thread may free it, and the lists can be given back at any time. A thread's
//! next compile takes no lock and finds its pages already mapped.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ptr::null_mut;

const ALIGN: usize = 16;
const LARGEST: usize = 8 << 20;
/// The most that a thread keeps. Past it, the thread gives back all that it has.
const MOST_KEPT: usize = 32 << 20;

/// Sizes go up by the alignment to 128 bytes, and then by four steps to each doubling.
#[inline(always)]
const fn class_of(size: usize) -> usize {
    let last = size - 1;
    let shift = (last | 64).ilog2() as usize - 2;
    (shift - 4) * 4 + (last >> shift)
}

const CLASSES: usize = class_of(LARGEST) + 1;

static SIZES: [u32; CLASSES] = {
    let (mut sizes, mut class) = ([0; CLASSES], 0);
    while class < CLASSES {
        sizes[class] = if class < 4 { (class + 1) << 4 } else { (class % 4 + 5) << (class / 4 + 3) } as u32;
        class += 1;
    }
    sizes
};

#[inline(always)]
fn class_for<const MOST: usize>(size: usize, align: usize) -> Option<usize> {
    let large = || (align <= ALIGN && size.wrapping_sub(1) < MOST).then(|| class_of(size));
    small_class(size, align).or_else(large).filter(|&class| class < CLASSES)
}

/// The class of a block of up to 2 KiB, as most are.
#[inline(always)]
fn small_class(size: usize, align: usize) -> Option<usize> {
    /// The class of each small multiple of the alignment, since some processors are slow to find a number's highest bit.
    static SMALL: [u8; 128] = {
        let (mut classes, mut index) = ([0; _], 0);
        while index < classes.len() {
            classes[index] = class_of((index + 1) * ALIGN) as u8;
            index += 1;
        }
        classes
    };
    // The remainder changes nothing, and saves a check.
    SMALL.get(size.wrapping_sub(1) / ALIGN).filter(|_| align <= ALIGN).map(|&class| usize::from(class) % 32)
}

#[inline(always)]
fn layout_of(class: usize) -> Layout {
    // SAFETY: the alignment is a power of two, and every size is small.
    unsafe { Layout::from_size_align_unchecked(SIZES[class] as usize, ALIGN) }
}

struct Spares {
    /// The first block of each class. A spare block starts with the address of the next.
    heads: [Cell<*mut u8>; CLASSES],
    /// How many more bytes may be kept. There is no room until the `Keeper` exists, or after it is gone.
    room: Cell<usize>,
}

/// Gives the spares back when its thread ends.
struct Keeper;

thread_local! {
    static SPARES: Spares = const { Spares { heads: [const { Cell::new(null_mut()) }; CLASSES], room: Cell::new(0) } };
    static KEEPER: Keeper = const { Keeper };
}

impl Drop for Keeper {
    fn drop(&mut self) {
        SPARES.with(|spares| spares.give_back(0));
    }
}

impl Spares {
    #[inline(always)]
    fn take(&self, class: usize) -> *mut u8 {
        let block = self.heads[class].get();
        if !block.is_null() {
            // SAFETY: `keep` wrote the link.
            let next = unsafe { block.cast::<*mut u8>().read() };
            prefetch(next);
            self.heads[class].set(next);
            self.room.set(self.room.get() + SIZES[class] as usize);
        }
        block
    }

    /// # Safety
    /// `block` is an unused block of this class.
    #[inline(always)]
    unsafe fn keep(&self, block: *mut u8, class: usize) -> bool {
        let Some(room) = self.room.get().checked_sub(SIZES[class] as usize) else { return false };
        self.room.set(room);
        // SAFETY: the smallest block holds a pointer.
        unsafe { block.cast::<*mut u8>().write(self.heads[class].replace(block)) };
        true
    }

    #[cold]
    fn give_back(&self, room: usize) {
        for class in 0..CLASSES {
            while let Some(block) = std::ptr::NonNull::new(self.take(class)) {
                // SAFETY: the system gave it with this layout.
                unsafe { System.dealloc(block.as_ptr(), layout_of(class)) };
            }
        }
        self.room.set(room);
    }
}

/// A global allocator, which leaves blocks of more than `MOST` bytes to the system. Unless it has been told otherwise,
/// the system unmaps those, and their pages must be faulted in again. But it can grow, split and join them.
pub struct Recycler<const MOST: usize = LARGEST>;

/// The work of the `GlobalAlloc` methods, with their contracts, for an allocator that wraps this one. None may be inlined
/// into code that uses the block: the optimiser takes it to be exactly as large as was asked, and these reach past that.
impl<const MOST: usize> Recycler<MOST> {
    /// # Safety
    /// As [`GlobalAlloc::alloc`].
    #[inline(always)]
    pub unsafe fn take(layout: Layout) -> *mut u8 {
        let spare = small_class(layout.size(), layout.align()).and_then(take_spare);
        // SAFETY: the caller's promises.
        spare.unwrap_or_else(|| unsafe { take_any::<MOST>(layout) })
    }

    /// # Safety
    /// As [`GlobalAlloc::dealloc`].
    #[inline(always)]
    pub unsafe fn give(block: *mut u8, layout: Layout) {
        // SAFETY: the caller's promises.
        unsafe {
            if !small_class(layout.size(), layout.align()).is_some_and(|class| keep_spare(block, class)) {
                give_any::<MOST>(block, layout);
            }
        }
    }

    /// # Safety
    /// As [`GlobalAlloc::realloc`].
    #[inline(always)]
    pub unsafe fn resize(block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller promises that the new layout is valid.
        unsafe {
            match [layout.size(), size].map(|size| class_for::<MOST>(size, layout.align())) {
                [None, None] => System.realloc(block, layout, size),
                [old, new] if old == new => block,
                _ => {
                    let moved = Self::take(Layout::from_size_align_unchecked(size, layout.align()));
                    if !moved.is_null() {
                        moved.copy_from_nonoverlapping(block, size.min(layout.size()));
                        Self::give(block, layout);
                    }
                    moved
                }
            }
        }
    }
}

// SAFETY: a block that has a class is always taken from and given to the system with that class's layout, which is
// large enough and aligned enough. It is in at most one list, and only while it is unused.
unsafe impl<const MOST: usize> GlobalAlloc for Recycler<MOST> {
    #[inline(never)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises.
        unsafe { Self::take(layout) }
    }

    #[inline(never)]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's promises.
        unsafe { Self::give(block, layout) }
    }

    #[inline(never)]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises.
        unsafe {
            if class_for::<MOST>(layout.size(), layout.align()).is_none() {
                return System.alloc_zeroed(layout);
            }
            let block = self.alloc(layout);
            if !block.is_null() {
                block.write_bytes(0, layout.size());
            }
            block
        }
    }

    #[inline(never)]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller's promises.
        unsafe { Self::resize(block, layout, size) }
    }
}

/// The layout that the system is asked for.
fn rounded<const MOST: usize>(layout: Layout) -> Layout {
    class_for::<MOST>(layout.size(), layout.align()).map_or(layout, layout_of)
}

#[inline(always)]
fn take_spare(class: usize) -> Option<*mut u8> {
    Some(SPARES.with(|spares| spares.take(class))).filter(|spare| !spare.is_null())
}

/// # Safety
/// As [`Spares::keep`].
#[inline(always)]
unsafe fn keep_spare(block: *mut u8, class: usize) -> bool {
    // SAFETY: the caller's promise.
    SPARES.with(|spares| unsafe { spares.keep(block, class) })
}

#[inline(never)]
unsafe fn take_any<const MOST: usize>(layout: Layout) -> *mut u8 {
    let spare = class_for::<MOST>(layout.size(), layout.align()).and_then(take_spare);
    // SAFETY: the caller's promises, and no class has size zero.
    spare.unwrap_or_else(|| unsafe { System.alloc(rounded::<MOST>(layout)) })
}

#[inline(never)]
unsafe fn give_any<const MOST: usize>(block: *mut u8, layout: Layout) {
    // SAFETY: the caller's promises.
    unsafe {
        if !class_for::<MOST>(layout.size(), layout.align()).is_some_and(|class| keep_spare(block, class)) {
            to_system::<MOST>(block, layout);
        }
    }
}

#[cold]
unsafe fn to_system<const MOST: usize>(block: *mut u8, layout: Layout) {
    // SAFETY: the caller's promises.
    unsafe { System.dealloc(block, rounded::<MOST>(layout)) };
    if class_for::<MOST>(layout.size(), layout.align()).is_some() && KEEPER.try_with(|_| ()).is_ok() {
        SPARES.with(|spares| spares.give_back(MOST_KEPT));
    }
}

/// Starts to fetch a block that will be used soon.
#[inline(always)]
fn prefetch(_block: *const u8) {
    // SAFETY: any address may be prefetched.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_block.cast());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[global_allocator]
    static ALLOCATOR: Recycler = Recycler;

    #[test]
    fn each_size_gets_the_smallest_class_that_holds_it() {
        for size in (1..5000).chain(SIZES.iter().flat_map(|&size| [size - 1, size, size + 1].map(|it| it as usize))) {
            assert_eq!(class_for::<LARGEST>(size, 1), SIZES.iter().position(|&holds| holds as usize >= size), "{size}");
        }
        assert_eq!(class_for::<LARGEST>(8, 32), None);
    }

    #[test]
    fn contents_survive_crossing_a_lower_limit() {
        let (allocator, layout) = (Recycler::<4096>, |size| Layout::from_size_align(size, 1).unwrap());
        // SAFETY: the block has the size that each call gives, and its first 100 bytes are written first.
        unsafe {
            let mut block = allocator.alloc(layout(100));
            block.write_bytes(7, 100);
            for [old, new] in [[100, 4096], [4096, 4097], [4097, 1 << 20], [1 << 20, 3000]] {
                block = allocator.realloc(block, layout(old), new);
                assert_eq!(std::slice::from_raw_parts(block, 100), [7; 100]);
            }
            allocator.dealloc(block, layout(3000));
        }
    }

    #[test]
    fn contents_survive_growing_shrinking_and_a_change_of_thread() {
        let mut numbers = std::thread::spawn(|| (0..3 << 20).filter(|_| true).collect::<Vec<u32>>()).join().unwrap();
        while !numbers.is_empty() {
            assert!(numbers.iter().copied().eq(0..numbers.len() as u32));
            numbers.truncate(numbers.len() / 3);
            numbers.shrink_to_fit();
        }
    }

    #[test]
    fn a_spare_block_is_reused_and_zeroed() {
        drop(vec![1u8; 1]);
        let sevens = vec![7u8; 3000];
        let address = sevens.as_ptr().addr();
        drop(sevens);
        let zeros = vec![0u8; 3001];
        assert_eq!(zeros.as_ptr().addr(), address);
        assert!(zeros.iter().all(|&byte| byte == 0));
    }

    #[test]
    fn a_thread_keeps_no_more_than_its_limit() {
        drop((0..20).map(|_| Vec::<u8>::with_capacity(LARGEST)).collect::<Vec<_>>());
        let kept = std::iter::from_fn(|| std::ptr::NonNull::new(SPARES.with(|spares| spares.take(CLASSES - 1))));
        assert!(kept.count() * LARGEST <= MOST_KEPT);
    }
}
