//! A Rust value as a COM object: its tables of methods, its reference count, and `IUnknown`.

use std::ffi::c_ulong;
use std::marker::PhantomData;
use std::ops::Deref;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU32, Ordering};

use crate::abi::{Com, E_NOINTERFACE, E_UNEXPECTED, Guid, HResult, IUNKNOWN, Out, S_OK, Slot, Status};
use crate::heap;

pub trait Class: Sized + 'static {
    /// The first is also its `IUnknown`.
    const INTERFACES: &'static [Interface];

    /// Whether this object has one of its class's interfaces.
    fn offers(&self, _interface: &Guid) -> bool {
        true
    }
}

/// One table of methods, and each interface that is a prefix of it.
pub struct Interface {
    pub ids: &'static [Guid],
    pub table: &'static [Slot],
}

/// An [`Interface`] of `Self`, from ids and from the methods that follow those of `IUnknown`.
macro_rules! interface {
    ([$($id:expr),*], $($method:expr),* $(,)?) => {
        $crate::object::Interface {
            ids: &[$($id),*],
            table: &[
                $crate::object::query_interface::<Self> as _,
                $crate::object::add_ref::<Self> as _,
                $crate::object::release::<Self> as _,
                $($method as _),*
            ],
        }
    };
}

const MOST_INTERFACES: usize = 4;

/// What an interface pointer points to.
#[repr(C)]
struct Face<T> {
    table: *const Slot,
    object: *mut Object<T>,
}

struct Object<T> {
    faces: [Face<T>; MOST_INTERFACES],
    references: AtomicU32,
    malloc: Option<Com>,
    value: T,
}

/// Makes an object, on the heap that is in use.
pub fn new<T: Class>(value: T) -> Com {
    const { assert!(T::INTERFACES.len() <= MOST_INTERFACES) };
    let object = Box::into_raw(Box::<Object<T>>::new_uninit()).cast::<Object<T>>();
    let table =
        |index| T::INTERFACES.get(index).map_or(std::ptr::null(), |interface: &Interface| interface.table.as_ptr());
    let faces = std::array::from_fn(|index| Face { table: table(index), object });
    // SAFETY: the box has room for the object, and the one reference goes to the result.
    unsafe {
        object.write(Object { faces, references: AtomicU32::new(1), malloc: heap::current(), value });
        Com::from_raw(NonNull::from(&(*object).faces[0]).cast())
    }
}

/// The first parameter of a method of `T`.
#[repr(transparent)]
pub struct This<T>(NonNull<Face<T>>, PhantomData<T>);

impl<T> This<T> {
    fn pointer(&self) -> *mut Object<T> {
        // SAFETY: only `T`'s tables lead to its methods, and the caller holds a reference.
        unsafe { self.0.as_ref().object }
    }

    fn object(&self) -> &Object<T> {
        // SAFETY: as above.
        unsafe { &*self.pointer() }
    }

    /// Runs the body of a method.
    pub fn call(&self, body: impl FnOnce() -> Status) -> HResult {
        call(self.object().malloc.as_ref(), body)
    }
}

impl<T> Deref for This<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.object().value
    }
}

/// Runs `body` on a heap, and lets no panic out.
pub fn call(malloc: Option<&Com>, body: impl FnOnce() -> Status) -> HResult {
    heap::with_malloc(malloc, || {
        catch_unwind(AssertUnwindSafe(body)).unwrap_or(Err(E_UNEXPECTED)).err().unwrap_or(S_OK)
    })
}

pub extern "system" fn query_interface<T: Class>(this: This<T>, id: Option<&Guid>, out: Out<Option<Com>>) -> HResult {
    this.call(|| {
        out.fill(|| {
            let id = id.filter(|id| this.offers(id)).ok_or(E_NOINTERFACE)?;
            let index = T::INTERFACES
                .iter()
                .position(|interface| *id == IUNKNOWN || interface.ids.contains(id))
                .ok_or(E_NOINTERFACE)?;
            this.object().references.fetch_add(1, Ordering::Relaxed);
            // SAFETY: the reference that was just added goes to the result.
            Ok(unsafe { Com::from_raw(NonNull::from(&this.object().faces[index]).cast()) })
        })
    })
}

pub extern "system" fn add_ref<T>(this: This<T>) -> c_ulong {
    (this.object().references.fetch_add(1, Ordering::Relaxed) + 1) as c_ulong
}

pub extern "system" fn release<T>(this: This<T>) -> c_ulong {
    let left = this.object().references.fetch_sub(1, Ordering::AcqRel) - 1;
    if left == 0 {
        // SAFETY: `new` boxed it, and this was the last reference.
        let mut object = unsafe { Box::from_raw(this.pointer()) };
        // The allocator must outlive the memory that came from it.
        let malloc = object.malloc.take();
        drop(object);
        drop(malloc);
    }
    left as c_ulong
}
