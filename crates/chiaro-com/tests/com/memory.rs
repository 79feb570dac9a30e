//! Compiling on the caller's `IMalloc`, which runs out.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use crate::client::{COMPILER, E_OUTOFMEMORY, Library, Pointer, ours};

#[repr(C)]
struct Malloc {
    table: &'static [*const (); 6],
    references: Cell<u32>,
    /// How many more allocations succeed.
    allowance: Cell<usize>,
    blocks: RefCell<HashMap<usize, Vec<u8>>>,
}

impl Malloc {
    fn new(allowance: usize) -> Malloc {
        const UNUSED: *const () = std::ptr::null();
        let table = &const {
            [UNUSED, Malloc::add_ref as _, Malloc::release as _, Malloc::alloc as _, UNUSED, Malloc::free as _]
        };
        Malloc { table, references: Cell::new(0), allowance: Cell::new(allowance), blocks: RefCell::default() }
    }

    extern "system" fn add_ref(&self) -> u32 {
        self.references.replace(self.references.get() + 1) + 1
    }

    extern "system" fn release(&self) -> u32 {
        self.references.replace(self.references.get() - 1) - 1
    }

    /// Its blocks have no alignment at all.
    extern "system" fn alloc(&self, size: usize) -> *mut u8 {
        let Some(left) = self.allowance.get().checked_sub(1) else { return std::ptr::null_mut() };
        self.allowance.set(left);
        let mut block = vec![0xcd; size + 1];
        let start = block[1..].as_mut_ptr();
        self.blocks.borrow_mut().insert(start as usize, block);
        start
    }

    extern "system" fn free(&self, start: usize) {
        self.blocks.borrow_mut().remove(&start).expect("the block is this allocator's");
    }

    fn pointer(&self) -> Pointer {
        std::ptr::from_ref(self).cast_mut().cast()
    }

    fn is_unused(&self) -> bool {
        self.references.get() == 0 && self.blocks.borrow().is_empty()
    }
}

#[test]
fn running_out_of_memory_leaks_nothing_and_is_survived() {
    let library = Library::open(ours());
    for arguments in ["-T cs_6_0 -DVALUE=sin(data[1])", "-T cs_6_0 -DVALUE=sin(data[1]) -spirv"] {
        let expected = crate::compiled_in_process(crate::KERNEL, arguments);
        let needed = {
            let malloc = Malloc::new(usize::MAX);
            let output = library
                .create_with(malloc.pointer(), COMPILER)
                .and_then(|compiler| compiler.compile(crate::KERNEL, arguments)?.output(1));
            assert!(output.unwrap() == expected && malloc.is_unused());
            usize::MAX - malloc.allowance.get()
        };
        assert!(needed > 100);
        for allowance in (0..needed).step_by(needed / 50).chain([1, 2, needed - 1]) {
            let malloc = Malloc::new(allowance);
            if let Ok(compiler) =
                library.create_with(malloc.pointer(), COMPILER).inspect_err(|&status| assert_eq!(status, E_OUTOFMEMORY))
            {
                assert_eq!(compiler.compile(crate::KERNEL, arguments).err(), Some(E_OUTOFMEMORY), "at {allowance}");
                malloc.allowance.set(usize::MAX);
                assert!(
                    compiler.compile(crate::KERNEL, arguments).unwrap().output(1).unwrap() == expected,
                    "after {allowance}"
                );
            }
            assert!(malloc.is_unused(), "at {allowance}");
        }
    }
}
