//! Compiling on the caller's `IMalloc`, which runs out.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use crate::client::{COMPILER, E_OUTOFMEMORY, LINKER, Library, Object, Pointer, UTILITIES, ours, wide};
use crate::{KERNEL, call, compiled_in_process};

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

/// Fails `work` at each of many allocations. It must say so, leak nothing, and give the right bytes the next time.
fn survives(class: [&str; 2], prepare: impl Fn(&Object), work: impl Fn(&Object) -> Result<Object, i32>) -> Vec<u8> {
    let library = Library::open(ours());
    let attempt = |allowance| {
        let malloc = Malloc::new(usize::MAX);
        let object = library.create_with(malloc.pointer(), class).unwrap();
        prepare(&object);
        malloc.allowance.set(allowance);
        let status = work(&object).err();
        let spent = allowance - malloc.allowance.replace(usize::MAX);
        let output = work(&object).unwrap().output(1).unwrap();
        drop(object);
        assert!(malloc.is_unused(), "at {allowance}");
        (status, spent, output)
    };
    let (status, needed, expected) = attempt(usize::MAX);
    assert!(status.is_none() && needed > 100);
    for allowance in (0..needed).step_by(needed / 40).chain([1, needed - 1]) {
        assert!(attempt(allowance) == (Some(E_OUTOFMEMORY), allowance, expected.clone()), "at {allowance}");
    }
    let empty = Malloc::new(0);
    assert!(library.create_with(empty.pointer(), class).err() == Some(E_OUTOFMEMORY) && empty.is_unused());
    expected
}

#[test]
fn compiling() {
    for flag in ["-O3", "-spirv", "-Zi -Qembed_debug"] {
        let arguments = &format!("-T cs_6_0 -DVALUE=sin(data[1]) {flag} a.hlsl");
        assert!(
            survives(COMPILER, |_| (), |compiler| compiler.compile(KERNEL, arguments))
                == compiled_in_process(KERNEL, arguments)
        );
    }
}

/// Whatever a compile takes from an allocator goes back, so any number of them leave it as it was.
#[test]
fn compiles_keep_nothing() {
    let malloc = Malloc::new(usize::MAX);
    let compiler = Library::open(ours()).create_with(malloc.pointer(), COMPILER).unwrap();
    let held = malloc.blocks.borrow().len();
    for value in 0..50 {
        let flags = ["-O3", "-spirv", "-Zi", "-Zs", "-bogus"][value % 5];
        drop(compiler.compile(KERNEL, &format!("-T cs_6_0 -DVALUE={value} {flags}")).unwrap());
        assert_eq!(malloc.blocks.borrow().len(), held);
    }
}

#[test]
fn linking() {
    let caller = format!("uint value();\n{}", KERNEL.replace("[numthreads", "[shader(\"compute\")] [numthreads"));
    let libraries = [&caller, "export uint value() { return 12345; }"]
        .map(|source| compiled_in_process(source, "-T lib_6_3 -DVALUE=value()"));
    let utilities = Library::open(ours()).create(UTILITIES);
    let [a, b, entry, profile] = ["a", "b", "main", "cs_6_3"].map(wide);
    let names = [a.as_ptr(), b.as_ptr()];
    let register = |linker: &Object| {
        for (name, bytes) in names.iter().zip(&libraries) {
            let blob = Object::made(|out| call!(utilities.0, 6, bytes.as_ptr(), bytes.len(), 0, out => i32)).unwrap();
            assert_eq!(call!(linker.0, 3, *name, blob.0 => i32), 0);
        }
    };
    let link = |linker: &Object| {
        Object::made(|out| call!(linker.0, 4, entry.as_ptr(), profile.as_ptr(), names.as_ptr(), 2, 0, 0, out => i32))
    };
    assert!(chiaro::disassemble(&survives(LINKER, register, link)).unwrap().contains("i32 12345"));
}
