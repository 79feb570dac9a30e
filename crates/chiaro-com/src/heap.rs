//! The global allocator, which forwards to the `IMalloc` of the object that this thread is running a method of.
//!
//! Rust aborts when an allocation fails. So when the `IMalloc` refuses, the block is borrowed from the system and the
//! compile is cancelled: it unwinds by its ordinary errors, and the method returns `E_OUTOFMEMORY`.

use std::alloc::{GlobalAlloc, Layout};
use std::cell::Cell;
use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::ptr::{NonNull, null};
use std::sync::atomic::{AtomicBool, Ordering};

use chiaro_heap::Recycler;

use crate::abi::{Com, E_OUTOFMEMORY, Slot, Status, invoke};

/// An `IMalloc` that outlives what was allocated from it, because every object keeps a reference to its own.
type Malloc = Option<NonNull<*const Slot>>;

#[derive(Clone, Copy)]
struct Scope {
    malloc: Malloc,
    ran_out: bool,
    /// The flag to set when it does.
    cancel: *const AtomicBool,
}

thread_local! {
    static SCOPE: Cell<Scope> = const { Cell::new(Scope { malloc: None, ran_out: false, cancel: null() }) };
}

struct Restore(Scope);

impl Drop for Restore {
    fn drop(&mut self) {
        SCOPE.set(self.0);
    }
}

/// Runs `work` with its allocations going to `malloc`, or to the system.
pub fn with_malloc<T>(malloc: Option<&Com>, work: impl FnOnce() -> T) -> T {
    let malloc = malloc.and_then(|malloc| NonNull::new(malloc.as_ptr().cast()));
    if malloc.is_some() && !ANY_MALLOC.load(Ordering::Relaxed) {
        ANY_MALLOC.store(true, Ordering::Relaxed);
    }
    let _restore = Restore(SCOPE.replace(Scope { malloc, ran_out: false, cancel: null() }));
    work()
}

/// Runs `work`, and sets `flag` if memory has run out or runs out meanwhile.
pub fn cancelling<T>(flag: &AtomicBool, work: impl FnOnce() -> T) -> T {
    struct Forget;
    impl Drop for Forget {
        fn drop(&mut self) {
            SCOPE.set(Scope { cancel: null(), ..SCOPE.get() });
        }
    }
    flag.store(check().is_err(), Ordering::Relaxed);
    SCOPE.set(Scope { cancel: flag, ..SCOPE.get() });
    let _forget = Forget;
    work()
}

/// Fails once the `IMalloc` has refused.
pub fn check() -> Status {
    if SCOPE.get().ran_out { Err(E_OUTOFMEMORY) } else { Ok(()) }
}

/// The `IMalloc` in use.
pub fn current() -> Option<Com> {
    SCOPE.get().malloc.map(|malloc| Com::clone(&borrow(malloc)))
}

fn borrow(malloc: NonNull<*const Slot>) -> ManuallyDrop<Com> {
    // SAFETY: see `Malloc`. The reference is never released.
    ManuallyDrop::new(unsafe { Com::from_raw(malloc) })
}

/// # Safety
/// `malloc` is the `IMalloc` that `block` came from.
pub unsafe fn free(malloc: &Com, block: *mut c_void) {
    // SAFETY: this is IMalloc::Free.
    unsafe { invoke!(malloc, 5, (block => *mut c_void) -> ()) }
}

/// What comes before each block.
#[repr(C, align(16))]
struct Header {
    malloc: Malloc,
    start: *mut u8,
}

struct Forwarder;

#[global_allocator]
static ALLOCATOR: Forwarder = Forwarder;

/// Whether any `IMalloc` has been given. Until one is, allocating need not look at the scope or at a header.
static ANY_MALLOC: AtomicBool = AtomicBool::new(false);

/// The layout of a block with its header, and where the block starts in it.
#[inline(always)]
fn with_header(layout: Layout) -> Option<(Layout, usize)> {
    let at = |offset: usize| Some((Layout::from_size_align(layout.size() + offset, offset).ok()?, offset));
    if layout.align() <= size_of::<Header>() {
        at(size_of::<Header>())
    } else {
        std::hint::cold_path();
        at(layout.align())
    }
}

/// # Safety
/// `block` has room for a header before it.
unsafe fn header(block: *mut u8) -> *mut Header {
    // SAFETY: the caller's promise.
    unsafe { block.cast::<Header>().sub(1) }
}

/// The block in one that the system has given, if it has.
///
/// # Safety
/// `start` is null, or has the layout that [`with_header`] gave with `offset`.
#[inline(always)]
unsafe fn own_block(start: *mut u8, offset: usize) -> *mut u8 {
    if start.is_null() {
        return start;
    }
    // SAFETY: the caller's promise.
    unsafe {
        header(start.add(offset)).write(Header { malloc: None, start });
        start.add(offset)
    }
}

/// A block from the scope's `IMalloc`, unless there is none or it refuses.
#[cold]
fn foreign_block(whole: Layout, offset: usize) -> Option<*mut u8> {
    let scope = SCOPE.get();
    let malloc = scope.malloc.filter(|_| !scope.ran_out)?;
    // SAFETY: slot 3 is IMalloc::Alloc, which promises no alignment. `cancel` is cleared before its flag goes.
    unsafe {
        let start = invoke!(borrow(malloc), 3, (whole.size() + whole.align() => usize) -> *mut u8);
        if start.is_null() {
            SCOPE.set(Scope { ran_out: true, ..scope });
            scope.cancel.as_ref().inspect(|flag| flag.store(true, Ordering::Relaxed));
            return None;
        }
        let block = start.add(start.addr().next_multiple_of(whole.align()) - start.addr() + offset);
        header(block).write(Header { malloc: Some(malloc), start });
        Some(block)
    }
}

/// The layout of a block with its header, if the block is small, is aligned as most are and cannot be an `IMalloc`'s.
#[inline(always)]
fn usual(layout: Layout) -> Option<Layout> {
    let is_usual =
        layout.size() <= 1024 && layout.align() <= size_of::<Header>() && !ANY_MALLOC.load(Ordering::Relaxed);
    is_usual.then(|| Some(with_header(layout)?.0))?
}

#[inline(never)]
fn any_block(layout: Layout) -> *mut u8 {
    let Some((whole, offset)) = with_header(layout) else { return std::ptr::null_mut() };
    let foreign = ANY_MALLOC.load(Ordering::Relaxed).then(|| foreign_block(whole, offset)).flatten();
    // SAFETY: the layout has room for the header.
    foreign.unwrap_or_else(|| unsafe { own_block(<Recycler>::take(whole), offset) })
}

/// # Safety
/// As [`GlobalAlloc::dealloc`].
#[inline(never)]
unsafe fn free_any(block: *mut u8, layout: Layout) {
    // SAFETY: `alloc` wrote the header, for this layout.
    unsafe {
        if ANY_MALLOC.load(Ordering::Relaxed)
            && let Header { malloc: Some(malloc), start } = header(block).read()
        {
            return free(&borrow(malloc), start.cast());
        }
        let (whole, offset) = with_header(layout).unwrap_unchecked();
        <Recycler>::give(block.sub(offset), whole);
    }
}

// None of these may be inlined: LLVM knows where a Rust allocation starts, and takes a header before it as undefined.
// SAFETY: each block is aligned and sized as asked, and goes back to where its header says that it came from. A thread
// that holds a block of an `IMalloc` has synchronised with the one that took it, and so sees `ANY_MALLOC` set.
unsafe impl GlobalAlloc for Forwarder {
    #[inline(never)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        match usual(layout) {
            // SAFETY: the layout has room for the header.
            Some(whole) => unsafe { own_block(<Recycler>::take(whole), size_of::<Header>()) },
            None => any_block(layout),
        }
    }

    #[inline(never)]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: `alloc` wrote the header, for this layout.
        unsafe {
            match usual(layout) {
                Some(whole) => <Recycler>::give(block.sub(size_of::<Header>()), whole),
                None => free_any(block, layout),
            }
        }
    }

    #[inline(never)]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as in `alloc` and `dealloc`. The caller promises that the new layout is valid.
        unsafe {
            let wanted = Layout::from_size_align_unchecked(size, layout.align());
            let is_foreign = || header(block).read().malloc.or(SCOPE.get().malloc).is_some();
            if !(ANY_MALLOC.load(Ordering::Relaxed) && is_foreign())
                && let (Some((old, offset)), Some((new, _))) = (with_header(layout), with_header(wanted))
            {
                return own_block(<Recycler>::resize(block.sub(offset), old, new.size()), offset);
            }
            let moved = self.alloc(wanted);
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, size.min(layout.size()));
                self.dealloc(block, layout);
            }
            moved
        }
    }
}
