//! SPV_EXT_descriptor_heap. A global that is decorated as a heap is an array that views it, and has no variable.

use chiaro_ir::module::ForeignDecoration;
use chiaro_ir::{HandleClass, HandleType, Length, Type};
use chiaro_spirv_words::{built_in, capability, decoration, op, storage_class};

use super::resources::is_buffer;
use super::{Id, Writer};

const CLASS: u32 = storage_class::UniformConstant;

/// The heap that a global with these decorations views.
pub(super) fn viewed_heap(decorations: &[ForeignDecoration]) -> Option<u32> {
    let heap = *decorations.iter().find(|it| it.number == decoration::BuiltIn)?.literals.first()?;
    matches!(heap, built_in::ResourceHeapEXT | built_in::SamplerHeapEXT).then_some(heap)
}

pub(super) fn buffer_class(handle: HandleType) -> u32 {
    if handle.class == HandleClass::Constant { storage_class::Uniform } else { storage_class::StorageBuffer }
}

impl Writer<'_> {
    pub(super) fn untyped_pointer(&mut self, class: u32) -> Id {
        self.need(capability::UntypedPointersKHR);
        self.out.declare(op::TypeUntypedPointerKHR, 0, &[class])
    }

    pub(super) fn heap_variable(&mut self, heap: u32) -> Id {
        self.need(capability::DescriptorHeapEXT);
        let pointer = self.untyped_pointer(CLASS);
        let (id, is_new) = self.out.declare_tagged(op::UntypedVariableKHR, pointer, &[CLASS], heap);
        if is_new {
            self.out.classes.insert(id, CLASS);
            self.out.name(id, if heap == built_in::SamplerHeapEXT { "sampler_heap" } else { "resource_heap" });
            self.out.decorate(id, decoration::BuiltIn, &[heap]);
            self.descriptors.heaps.push(id);
        }
        id
    }

    /// The type of what a heap holds for a resource.
    pub(super) fn descriptor_type(&mut self, handle: HandleType, format: Option<u32>) -> Id {
        if !is_buffer(handle) {
            return self.handle_type(handle, format);
        }
        self.need(capability::DescriptorHeapEXT);
        if handle.class != HandleClass::Constant && !self.has_version(3) {
            self.need_extension("SPV_KHR_storage_buffer_storage_class");
        }
        self.out.declare(op::TypeBufferEXT, 0, &[buffer_class(handle)])
    }

    /// The array of descriptors that a global views a heap as. Unless it has a stride, they are packed.
    pub(super) fn descriptor_array(&mut self, element: Id, decorations: &[ForeignDecoration]) -> Id {
        let given =
            decorations.iter().find(|it| it.number == decoration::ArrayStrideIdEXT).and_then(|it| it.ids.first());
        let uint = self.ty(Type::U32);
        let stride = match given {
            Some(&stride) => self.constant_operand(stride),
            None => self.out.declare(op::ConstantSizeOfEXT, uint, &[element]),
        };
        let (array, is_new) = self.out.declare_tagged(op::TypeRuntimeArray, 0, &[element], stride);
        if is_new {
            if !self.has_version(2) {
                self.out.add_extension("SPV_GOOGLE_hlsl_functionality1");
            }
            self.out.annotations.push(op::DecorateId, &[&[array, decoration::ArrayStrideIdEXT, stride]]);
        }
        array
    }

    pub(super) fn heap_element(&mut self, heap: Id, array: Id, index: Id) -> Id {
        let pointer = self.untyped_pointer(CLASS);
        self.shared(op::UntypedAccessChainKHR, pointer, &[array, heap, index])
    }

    /// A pointer into a heap that is seen as an array of scalars or addresses.
    pub(super) fn heap_datum(&mut self, heap: Id, ty: Type, index: Id) -> Id {
        let element = self.ty(ty);
        self.compute_with(element);
        let array = self.array_type(element, Length::Runtime, Some(ty.element().map_or(8, |scalar| scalar.bytes())));
        self.heap_element(heap, array, index)
    }
}
