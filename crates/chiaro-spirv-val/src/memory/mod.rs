//! Variables, pointers, and the instructions that read and write through them.

mod access;
mod chains;
mod layout;
mod logical;
mod variables;

pub use access::{Access, check as check_access};
pub use logical::{
    check_operand as check_pointer_operand, check_result as check_pointer_result, check_variable_pointers,
};
pub use variables::check_storage_stages;

use crate::facts::{Form, Holds, Site, Stages, Type};
use chiaro_spirv_words::op::*;
use chiaro_spirv_words::{built_in, capability, decoration, memory_access, storage_class};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct Memory {
    /// The variable behind each pointer into uniform storage.
    roots: FxHashMap<u32, u32>,
    layouts: layout::Layouts,
}

impl Memory {
    #[inline]
    pub fn check(&mut self, at: Site) {
        match at.op {
            Variable | UntypedVariableKHR => variables::check(at),
            Load => self.load(at),
            Store => self.store(at),
            CopyMemory | CopyMemorySized => copy(at),
            AccessChain..=PtrAccessChain | InBoundsPtrAccessChain => {
                self.derive(at, at.arg(0));
                chains::check(at, at.pointee(at.operand(0)), 0);
            }
            UntypedAccessChainKHR
            | UntypedInBoundsAccessChainKHR
            | UntypedPtrAccessChainKHR
            | UntypedInBoundsPtrAccessChainKHR => {
                self.derive(at, at.arg(1));
                chains::check(at, at.facts.ty(at.arg(0)), 1);
            }
            ConvertUToPtr | Bitcast if at.result().op == TypePointer => {}
            CopyObject => return self.derive(at, at.arg(0)),
            RawAccessChainNV => return chains::check_raw(at),
            ArrayLength => chains::check_array_length(at, at.pointee(at.operand(0)), 0),
            UntypedArrayLengthKHR => chains::check_array_length(at, at.ty(at.arg(0)), 1),
            PtrEqual..=PtrDiff => return chains::check_comparison(at),
            BufferPointerEXT => {
                let buffer = matches!(at.result().storage(), storage_class::Uniform | storage_class::StorageBuffer);
                check!(at, buffer, "the result must point into Uniform or StorageBuffer");
                check!(
                    at,
                    self.heap(at, at.arg(0)) == Some(built_in::ResourceHeapEXT),
                    "the buffer must be in the resource heap"
                );
            }
            LifetimeStart | LifetimeStop => {
                check!(
                    at,
                    at.operand(0).storage() == storage_class::Function,
                    "the pointer must be in Function storage"
                );
                return check!(
                    at,
                    at.arg(1) == 0 || at.has(capability::Addresses),
                    "a size needs the capability Addresses"
                );
            }
            PredicatedLoadINTEL | PredicatedStoreINTEL => {
                return check!(at, at.arg(3) & memory_access::Volatile == 0, "a predicated access cannot be Volatile");
            }
            _ => return,
        }
        self.layouts.check(at);
    }

    fn derive(&mut self, at: Site, base: u32) {
        if matches!(at.result().storage(), storage_class::Uniform | storage_class::UniformConstant) {
            self.roots.insert(at.inst.result, self.root(base));
        }
    }

    fn root(&self, pointer: u32) -> u32 {
        self.roots.get(&pointer).copied().unwrap_or(pointer)
    }

    /// The built-in of the descriptor heap that a pointer is into.
    fn heap(&self, at: Site, pointer: u32) -> Option<u32> {
        at.decorations.get(self.root(pointer), decoration::BuiltIn)
    }

    fn load(&self, at: Site) {
        let result = at.result();
        let sized = !result.holds.contains(Holds::RUNTIME_ARRAY) || at.options.before_hlsl_legalization;
        check!(at, sized, "a runtime array cannot be loaded");
        if at.vulkan && at.operand(0).storage() == storage_class::Output {
            at.only_in(!Stages::MESH_EXT, "MeshEXT-07107", "a load of an output");
        }
        check_small_transfer(at, result);
        check_access(at, at.args_from(1), at.operand(0), result, Access::Read);
        if at.vulkan && at.has(capability::DescriptorHeapEXT) {
            let (heap, vuid) = match result.op {
                TypeSampler => (built_in::SamplerHeapEXT, "Result-11336"),
                TypeImage => (built_in::ResourceHeapEXT, "Result-11337"),
                TypeAccelerationStructureKHR => (built_in::ResourceHeapEXT, "Result-11339"),
                _ => return,
            };
            let root = at.def(self.root(at.arg(0)));
            let bound = root.opcode != UntypedVariableKHR || at.decorations.has(root.result, decoration::Binding);
            vulkan!(
                at,
                vuid,
                bound || self.heap(at, at.arg(0)) == Some(heap),
                "a descriptor with no binding must come from the heap for its sort"
            );
        }
    }

    fn store(&self, at: Site) {
        use storage_class::*;
        let (pointer, object) = (at.operand(0), at.operand(1));
        let pointee = at.pointee(pointer);
        check!(at, object.id != 0 && object.op != TypeVoid, "the object must be a value, and not void");
        let alike = || at.options.relax_struct_store && layout::interchangeable(&at, pointee, object);
        check!(at, pointer.op != TypePointer || pointee.is(object) || alike(), "the object must be a %{}", pointee.id);
        match pointer.storage() {
            UniformConstant | Input | PushConstant | ShaderRecordBufferKHR => {
                at.fail("", format_args!("the pointer is into read-only storage"))
            }
            HitAttributeKHR => at.only_in(!Stages::HIT, "HitAttributeKHR-04703", "a store to a hit attribute"),
            Uniform => {
                let root = at.def(self.root(at.arg(0)));
                let block = root.opcode == Variable
                    && at.decorations.has(at.unarrayed(at.data_type(root)).id, decoration::Block);
                vulkan!(at, "Uniform-06925", !block, "a uniform block cannot be stored to");
            }
            _ => {}
        }
        let opaque = at.innermost(object).op != TypeStruct && object.holds.contains(Holds::DESCRIPTOR);
        let allowed = !opaque || at.options.before_hlsl_legalization || at.has(capability::BindlessTextureNV);
        vulkan!(at, "OpTypeImage-06924", allowed, "images, samplers and acceleration structures cannot be stored");
        check_small_transfer(at, object);
        check_access(at, at.args_from(2), pointer, object, Access::Write);
    }
}

#[inline]
fn check_small_transfer(at: Site, ty: &Type) {
    let simple = ty.form.intersects(Form::SCALAR | Form::VECTOR | Form::MATRIX);
    check!(
        at,
        simple || !ty.holds.intersects(at.storage_only),
        "without their capability, 8- and 16-bit types cannot move in aggregates"
    );
}

fn copy(at: Site) {
    let (target, source) = (at.operand(0), at.operand(1));
    let (to, from) = (at.pointee(target), at.pointee(source));
    let data = if to.id == 0 { from } else { to };
    if at.op == CopyMemory {
        check!(at, data.id != 0 && data.op != TypeVoid, "the copy needs a pointer to a type, and not to void");
        check!(at, from.id == 0 || from.is(data), "both pointers must point to the same type");
    } else {
        check_copy_size(at, target.storage(), source.storage());
    }
    check!(
        at,
        !data.holds.intersects(at.storage_only),
        "without their capability, 8- and 16-bit types cannot be copied"
    );
    let first = at.args_from(if at.op == CopyMemory { 2 } else { 3 });
    let second = &first[access::length(first)..];
    if second.is_empty() {
        check_access(at, first, target, data, Access::Both);
        check_access(at, first, source, data, Access::Both);
    } else {
        check!(at, at.since(4), "a second memory operand needs SPIR-V 1.4");
        check_access(at, first, target, data, Access::Write);
        check_access(at, second, source, data, Access::Read);
    }
}

fn check_copy_size(at: Site, target: u32, source: u32) {
    require!(at, at.operand(2).op == TypeInt, "the size must be an integer");
    let Some(size) = at.signed_integer(at.arg(2)) else { return };
    check!(at, size > 0, "the size must be positive");
    let addressable =
        |width: u32| [target, source].iter().all(|&storage| variables::stores_small(&at, storage, width, false));
    let unit = if !at.has(capability::Shader) || addressable(8) {
        1
    } else if addressable(16) {
        2
    } else {
        4
    };
    check!(at, size % unit == 0, "with these storage classes and capabilities, the size must be a multiple of {unit}");
}
