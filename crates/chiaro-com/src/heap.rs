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

/// The layout of a block with its header, and where the block starts in it.
fn with_header(layout: Layout) -> Option<(Layout, usize)> {
    Layout::new::<Header>().extend(layout).ok()
}

/// # Safety
/// `block` has room for a header before it.
unsafe fn header(block: *mut u8) -> *mut Header {
    // SAFETY: the caller's promise.
    unsafe { block.cast::<Header>().sub(1) }
}

// None of these may be inlined: LLVM knows where a Rust allocation starts, and takes a header before it as undefined.
// SAFETY: each block is aligned and sized as asked, and goes back to where its header says that it came from.
unsafe impl GlobalAlloc for Forwarder {
    #[inline(never)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let Some((whole, offset)) = with_header(layout) else { return std::ptr::null_mut() };
        let scope = SCOPE.get();
        // SAFETY: slot 3 is IMalloc::Alloc, which promises no alignment. `cancel` is cleared before its flag goes.
        unsafe {
            if let Some(malloc) = scope.malloc.filter(|_| !scope.ran_out) {
                let start = invoke!(borrow(malloc), 3, (whole.size() + whole.align() => usize) -> *mut u8);
                if !start.is_null() {
                    let block = start.add(start.addr().next_multiple_of(whole.align()) - start.addr() + offset);
                    header(block).write(Header { malloc: Some(malloc), start });
                    return block;
                }
                SCOPE.set(Scope { ran_out: true, ..scope });
                scope.cancel.as_ref().inspect(|flag| flag.store(true, Ordering::Relaxed));
            }
            let start = Recycler.alloc(whole);
            if start.is_null() {
                return start;
            }
            header(start.add(offset)).write(Header { malloc: None, start });
            start.add(offset)
        }
    }

    #[inline(never)]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: `alloc` wrote the header, for this layout.
        unsafe {
            match header(block).read() {
                Header { malloc: Some(malloc), start } => free(&borrow(malloc), start.cast()),
                Header { malloc: None, start } => Recycler.dealloc(start, with_header(layout).unwrap_unchecked().0),
            }
        }
    }

    #[inline(never)]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as in `alloc` and `dealloc`. The caller promises that the new layout is valid.
        unsafe {
            let wanted = Layout::from_size_align_unchecked(size, layout.align());
            if let (Header { malloc: None, start }, None) = (header(block).read(), SCOPE.get().malloc)
                && let (Some((old, offset)), Some((new, _))) = (with_header(layout), with_header(wanted))
            {
                let start = Recycler.realloc(start, old, new.size());
                if start.is_null() {
                    return start;
                }
                header(start.add(offset)).write(Header { malloc: None, start });
                return start.add(offset);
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
