//! Descriptors, the handles that lead to them, and the contents of buffers.

use chiaro_ir::layout::Rules;
use chiaro_ir::module::STORAGE_CLASS;
use chiaro_ir::resource::{HandleFlags, ResourceRole};
use chiaro_ir::{
    Flags, GlobalId, GlobalKind, HandleClass, HandleType, Inst, Length, Op, Resource, Shape, Type, TypeKind, Value,
};
use chiaro_spirv_words::{capability, decoration, memory_semantics, op, storage_class};
use rustc_hash::FxHashMap;

use super::bindings::{Owner, Purpose};
use super::code::Operands;
use super::heaps::{buffer_class, viewed_heap};
use super::memory::{Index, Place, Step};
use super::types::Form;
use super::{Id, Writer};
use crate::BufferLayout;

/// A resource, or an array of them on the way to one.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Handle {
    /// `None` for a function's parameter.
    pub owner: Option<Owner>,
    /// Arrays of arrays are one array in SPIR-V.
    index: Index,
    pub non_uniform: bool,
    pub coherent: bool,
    /// The loaded image, sampler or acceleration structure.
    pub id: Id,
    /// Whether it is half of a combined sampler. The texture's `id` is then the sampled image, and the sampler has none.
    pub combined: bool,
    pub format: Option<u32>,
}

#[derive(Default)]
pub(super) struct Descriptors {
    variables: FxHashMap<Key, Descriptor>,
    blocks: FxHashMap<(Type, Form, u32, bool), Id>,
    /// The variables of SPV_EXT_descriptor_heap.
    pub heaps: Vec<Id>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Key {
    owner: Owner,
    purpose: Purpose,
    handle: HandleType,
    /// What a buffer holds. A raw buffer has a variable for each width of word.
    contents: Type,
    /// The element, in an array whose elements are variables of their own.
    element: Option<u32>,
    coherent: bool,
}

#[derive(Clone, Copy)]
struct Descriptor {
    variable: Id,
    /// The type of one descriptor.
    ty: Id,
    class: u32,
    form: Form,
    is_array: bool,
    /// The type that its heap is seen as, if it lies in one.
    view: Option<Id>,
}

pub(super) fn is_buffer(handle: HandleType) -> bool {
    matches!(handle.shape, Shape::RawBuffer | Shape::StructuredBuffer | Shape::Block)
}

impl Writer<'_> {
    pub(super) fn buffer(&mut self, inst: Inst, args: &[Value]) -> u32 {
        match inst.op {
            Op::HeapHandle => {
                let ty = self.handle_type_of(inst.ty);
                let handle = Handle {
                    owner: Some(if ty.shape == Shape::Sampler { Owner::SamplerHeap } else { Owner::ResourceHeap }),
                    index: self.add_scaled(Index::default(), args[0], 1),
                    non_uniform: self.is_non_uniform(args[0]),
                    coherent: inst.flags.contains(Flags::COHERENT),
                    ..Handle::default()
                };
                self.load_handle(handle, ty)
            }
            Op::Contents => {
                let place = self.contents(args[0], Purpose::Main, inst.ty.pointee());
                self.add_place(place)
            }
            Op::BufferLength => self.buffer_length(args[0]),
            Op::BufferStride => {
                let ty = self.handle_type_of(self.type_of(args[0]));
                let (contents, resource) = (self.contents_type(ty), self.resource_of(self.handle(args[0]).owner));
                let (_, form) = self.class_and_form(ty, &resource, Purpose::Main);
                let stride = self.layout(contents, form).map_or(0, |layout| layout.stride);
                self.u32(stride)
            }
            Op::Counter => {
                let place = self.contents(args[0], Purpose::Counter, Type::I32);
                let (pointer, scope) = (self.whole_pointer(&place), self.device_scope());
                let (relaxed, one) = (self.u32(memory_semantics::Relaxed), self.number(Type::I32, 1.0));
                let (int, ty) = (self.ty(Type::I32), self.ty(inst.ty));
                let opcode = if inst.imm == 1 { op::AtomicISub } else { op::AtomicIAdd };
                let old = self.action(opcode, int, Operands(&[pointer, scope, relaxed, one], &[], &[]));
                if inst.imm == 1 { self.op(op::ISub, ty, &[old, one]) } else { self.convert(old, Type::I32, inst.ty) }
            }
            _ => self.unsupported("an address in a raw buffer that is not loaded from or stored to"),
        }
    }

    pub(super) fn handle_type_of(&self, ty: Type) -> HandleType {
        let found = self.cx.types.as_handle(self.cx.types.innermost(ty.pointee()));
        found.unwrap_or(HandleType::new(HandleClass::Sampler, Shape::Sampler, Type::VOID))
    }

    fn resource_of(&self, owner: Option<Owner>) -> Resource {
        match owner {
            Some(Owner::Global(global)) if let GlobalKind::Resource(resource) = &self.cx.global(global).kind => {
                resource.clone()
            }
            _ => Resource::default(),
        }
    }

    pub(super) fn handle(&self, value: Value) -> Handle {
        let Some(global) = value.as_global() else {
            let known = value.is_inst().then(|| self.handles.get(self.values[value.index()] as usize)).flatten();
            return known.copied().unwrap_or_default();
        };
        let GlobalKind::Resource(resource) = &self.cx.global(global).kind else { return Handle::default() };
        Handle {
            owner: Some(Owner::Global(global)),
            coherent: resource.coherent,
            combined: resource.combined_sampler,
            format: resource.image_format,
            ..Handle::default()
        }
    }

    fn add_handle(&mut self, handle: Handle) -> u32 {
        self.handles.push(handle);
        self.handles.len() as u32 - 1
    }

    pub(super) fn received_handle(&mut self, id: Id) -> u32 {
        self.add_handle(Handle { id, ..Handle::default() })
    }

    /// An `access` or a `load` on the way from a resource's global to its handle.
    pub(super) fn descriptor_step(&mut self, inst: Inst, args: &[Value]) -> u32 {
        let mut handle = self.handle(args[0]);
        if inst.op == Op::Load {
            return self.load_handle(handle, self.handle_type_of(inst.ty));
        }
        handle.index = self.add_scaled(handle.index, args[1], self.descriptor_count(inst.ty.pointee()).unwrap_or(1));
        handle.non_uniform |= self.is_non_uniform(args[1]);
        self.add_handle(handle)
    }

    fn load_handle(&mut self, mut handle: Handle, ty: HandleType) -> u32 {
        handle.combined |= ty.flags.contains(HandleFlags::COMBINED);
        if !(is_buffer(ty) || handle.combined && ty.shape == Shape::Sampler) {
            let (pointer, loaded) = self.opaque_pointer(handle, ty);
            handle.id = self.shared(op::Load, loaded, &[pointer]);
            if handle.non_uniform {
                self.code.mark(handle.id, decoration::NonUniform);
            }
        }
        self.add_handle(handle)
    }

    /// A pointer to a descriptor, and the descriptor's type.
    pub(super) fn opaque_pointer(&mut self, handle: Handle, ty: HandleType) -> (Id, Id) {
        let contents = self.contents_type(ty);
        let (descriptor, index) = self.descriptor(handle, ty, Purpose::Main, contents);
        let Some(index) = index else { return (descriptor.variable, descriptor.ty) };
        if descriptor.view.is_some() {
            return (self.heap_descriptor(descriptor, index, handle, is_buffer(ty)), descriptor.ty);
        }
        let pointer_type = self.out.pointer_type(descriptor.class, descriptor.ty);
        let pointer = self.shared(op::AccessChain, pointer_type, &[descriptor.variable, index]);
        if handle.non_uniform {
            self.code.mark(pointer, decoration::NonUniform);
        }
        (pointer, descriptor.ty)
    }

    /// A pointer to a descriptor in a heap, or to the buffer that it describes.
    fn heap_descriptor(&mut self, descriptor: Descriptor, index: Id, handle: Handle, is_buffer: bool) -> Id {
        let mut pointer = self.heap_element(descriptor.variable, descriptor.view.unwrap_or(0), index);
        if is_buffer {
            let ty = self.out.pointer_type(descriptor.class, descriptor.ty);
            pointer = self.shared(op::BufferPointerEXT, ty, &[pointer]);
        }
        if handle.coherent && is_buffer && !self.options.vulkan_memory_model {
            self.code.mark(pointer, decoration::Coherent);
        }
        if handle.non_uniform {
            self.code.mark(pointer, decoration::NonUniform);
        }
        pointer
    }

    pub(super) fn is_in_heap(&self, handle: Handle) -> bool {
        matches!(handle.owner, Some(Owner::Global(global)) if viewed_heap(&self.cx.global(global).decorations).is_some())
    }

    /// A pointer to a global's first descriptor, and the pointer's type.
    pub(super) fn first_descriptor(&mut self, global: Value) -> (Id, Id) {
        let (handle, ty) = (self.handle(global), self.handle_type_of(self.type_of(global)));
        let ((pointer, pointee), contents) = (self.opaque_pointer(handle, ty), self.contents_type(ty));
        match self.descriptor(handle, ty, Purpose::Main, contents).0 {
            Descriptor { view: Some(_), class, .. } if !is_buffer(ty) => (pointer, self.untyped_pointer(class)),
            Descriptor { class, .. } => (pointer, self.out.pointer_type(class, pointee)),
        }
    }

    pub(super) fn descriptor_pointer(&mut self, pointer: Value) -> Id {
        self.opaque_pointer(self.handle(pointer), self.handle_type_of(self.type_of(pointer))).0
    }

    /// A resource as an operand: an image, a sampler, an acceleration structure, or a pointer to a buffer.
    pub(super) fn handle_value(&mut self, value: Value) -> Id {
        match (self.handle(value), self.handle_type_of(self.type_of(value))) {
            (handle, ty) if is_buffer(ty) => self.opaque_pointer(handle, ty).0,
            (Handle { id: 0, combined: true, .. }, _) => {
                self.fail("a combined sampler can only sample its own texture")
            }
            (Handle { id: 0, .. }, _) => self.fail("this resource does not lead back to a declaration"),
            (handle, _) => handle.id,
        }
    }

    /// What the IR's `contents` gives for a buffer.
    fn contents_type(&mut self, handle: HandleType) -> Type {
        match handle.shape {
            Shape::RawBuffer => self.cx.types.intern(TypeKind::Array(Type::U32, Length::Runtime)),
            Shape::StructuredBuffer => self.cx.types.intern(TypeKind::Array(handle.element, Length::Runtime)),
            Shape::Block => handle.element,
            _ => Type::VOID,
        }
    }

    fn contents(&mut self, buffer: Value, purpose: Purpose, contents: Type) -> Place {
        let (handle, ty) = (self.handle(buffer), self.handle_type_of(self.type_of(buffer)));
        let (descriptor, index) = self.descriptor(handle, ty, purpose, contents);
        let mut place = self.place(descriptor.variable, descriptor.class, contents, descriptor.form);
        match index {
            Some(index) if descriptor.view.is_some() => {
                place.base = self.heap_descriptor(descriptor, index, handle, true)
            }
            _ => place.indices.extend(index),
        }
        place.indices.extend((ty.shape != Shape::Block).then(|| self.u32(0)));
        let step = if ty.shape == Shape::Block { Step::Block(descriptor.ty) } else { Step::Plain };
        Place { step, non_uniform: handle.non_uniform, coherent: handle.coherent, ..place }
    }

    fn buffer_length(&mut self, buffer: Value) -> Id {
        let handle = self.handle_type_of(self.type_of(buffer));
        let members = if handle.shape == Shape::Block { self.cx.types.part_count(handle.element) } else { None };
        let (pointer, ty) = (self.handle_value(buffer), self.ty(Type::U32));
        let length =
            self.op_with(op::ArrayLength, ty, Operands(&[pointer], &[members.unwrap_or(1).saturating_sub(1)], &[]));
        if handle.shape != Shape::RawBuffer {
            return length;
        }
        let word = self.u32(4);
        self.op(op::IMul, ty, &[length, word])
    }

    /// The variable that holds a descriptor, and the index into it.
    fn descriptor(
        &mut self,
        handle: Handle,
        ty: HandleType,
        purpose: Purpose,
        contents: Type,
    ) -> (Descriptor, Option<Id>) {
        let owner = handle.owner.unwrap_or_else(|| {
            self.fail("this resource does not lead back to a declaration");
            Owner::ResourceHeap
        });
        let element = self.is_split(owner, purpose).then_some(handle.index.constant);
        if element.is_some() && handle.index.dynamic != 0 {
            self.fail("each of these resources has a binding of its own, so the index must be a constant");
        }
        let key = Key { owner, purpose, handle: ty, contents, element, coherent: handle.coherent };
        let descriptor = self.descriptors.variables.get(&key).copied().unwrap_or_else(|| self.declare_descriptor(key));
        if handle.non_uniform && descriptor.is_array {
            self.need(capability::ShaderNonUniform);
            self.need(non_uniform_capability(ty));
        }
        (descriptor, descriptor.is_array.then(|| self.index_id(handle.index)))
    }

    /// Whether each element of an array is a variable of its own.
    fn is_split(&self, owner: Owner, purpose: Purpose) -> bool {
        let Owner::Global(global) = owner else { return false };
        let declared = self.cx.global(global);
        let in_struct = matches!(&declared.kind, GlobalKind::Resource(resource) if resource.in_struct.is_some());
        (in_struct || self.options.flatten_resource_arrays)
            && purpose == Purpose::Main
            && self.descriptor_count(declared.ty.pointee()).is_some()
    }

    /// Declares every descriptor of a resource, used or not.
    pub(super) fn preserve_resource(&mut self, global: GlobalId) {
        let (mut handle, ty) = (self.handle(Value::global(global)), self.cx.global(global).ty.pointee());
        let (handle_type, owner) = (self.handle_type_of(ty), Owner::Global(global));
        let count = self.descriptor_count(ty).filter(|_| self.is_split(owner, Purpose::Main)).unwrap_or(1);
        let contents = self.contents_type(handle_type);
        if handle.combined && handle_type.shape == Shape::Sampler || self.cx.types.part_count(contents) == Some(0) {
            return;
        }
        for element in 0..count {
            handle.index.constant = element;
            self.descriptor(handle, handle_type, Purpose::Main, contents);
        }
        if handle_type.flags.intersects(HandleFlags::APPEND | HandleFlags::CONSUME) {
            self.descriptor(handle, handle_type, Purpose::Counter, Type::I32);
        }
    }

    /// The variables of all descriptors so far, in order of declaration.
    pub(super) fn descriptor_variables(&self) -> Vec<Id> {
        let mut variables: Vec<Id> = self.descriptors.variables.values().map(|it| it.variable).collect();
        variables.sort_unstable();
        variables
    }

    /// The variables of the resources themselves, and the global that each is for.
    pub(super) fn resource_variables(&self) -> impl Iterator<Item = (Id, GlobalId)> {
        self.descriptors.variables.iter().filter_map(|(key, descriptor)| match (key.owner, key.purpose) {
            (Owner::Global(global), Purpose::Main) => Some((descriptor.variable, global)),
            _ => None,
        })
    }

    fn declare_descriptor(&mut self, key: Key) -> Descriptor {
        let resource = self.resource_of(Some(key.owner));
        let (mut name, declared, decorations) = match key.owner {
            Owner::Global(global) => {
                let global = self.cx.global(global);
                (global.name.clone(), Some(global.ty.pointee()), global.decorations.clone())
            }
            Owner::ResourceHeap => ("ResourceDescriptorHeap".to_owned(), None, Vec::new()),
            Owner::SamplerHeap => ("SamplerDescriptorHeap".to_owned(), None, Vec::new()),
        };
        let (mut class, form) = self.class_and_form(key.handle, &resource, key.purpose);
        let heap = viewed_heap(&decorations);
        let (chosen, decorations): (Vec<_>, Vec<_>) =
            decorations.into_iter().partition(|it| it.number == STORAGE_CLASS);
        class = chosen.first().and_then(|it| it.literals.first()).copied().unwrap_or(class);
        if heap.is_some() && is_buffer(key.handle) {
            class = buffer_class(key.handle);
        }
        let ty = if is_buffer(key.handle) {
            self.block_type(key, class, form, &name)
        } else {
            let combined = if resource.combined_sampler { HandleFlags::COMBINED } else { HandleFlags::empty() };
            self.handle_type(HandleType { flags: key.handle.flags | combined, ..key.handle }, resource.image_format)
        };
        if let Some(heap) = heap {
            let element = self.descriptor_type(key.handle, resource.image_format);
            let (variable, view) = (self.heap_variable(heap), Some(self.descriptor_array(element, &decorations)));
            let descriptor = Descriptor { variable, ty, class, form, is_array: true, view };
            self.descriptors.variables.insert(key, descriptor);
            return descriptor;
        }
        let length = match declared.map(|ty| (self.cx.types.kind(ty), self.descriptor_count(ty))) {
            _ if key.element.is_some() => None,
            Some((TypeKind::Array(..), Some(count))) => Some(Length::Fixed(count)),
            Some((TypeKind::Array(_, length), None)) => Some(length),
            Some(_) => None,
            None => Some(Length::Runtime),
        };
        if length == Some(Length::Runtime) {
            self.need(capability::RuntimeDescriptorArray);
        }
        let whole = length.map_or(ty, |length| self.array_type(ty, length, None));
        let mut offset = resource.in_struct.as_ref().filter(|_| key.purpose == Purpose::Main).map_or(0, |it| it.offset);
        if let (Some(element), Some(declared)) = (key.element, declared) {
            offset += self.element_offset(&resource, declared, element, &mut name);
        }
        if key.purpose == Purpose::Counter {
            name.insert_str(0, "counter.var.");
        }
        let variable = self.out.variable(class, whole, None, &name);
        let descriptor = Descriptor { variable, ty, class, form, is_array: length.is_some(), view: None };
        self.descriptors.variables.insert(key, descriptor);

        if !matches!(class, storage_class::PushConstant | storage_class::ShaderRecordBufferKHR) {
            let slot = self.slot(key.owner, key.purpose);
            self.out.decorate(variable, decoration::DescriptorSet, &[slot.set]);
            self.out.decorate(variable, decoration::Binding, &[slot.binding.wrapping_add(offset)]);
        }
        match key.purpose {
            Purpose::Main => {
                self.decorate_descriptor(variable, key, &resource);
                decorations.iter().for_each(|it| self.decorate_foreign(variable, None, it));
            }
            Purpose::Counter if self.options.reflect => {
                let handle = Handle { owner: Some(key.owner), coherent: key.coherent, ..Handle::default() };
                let contents = self.contents_type(key.handle);
                let buffer = self.descriptor(handle, key.handle, Purpose::Main, contents).0.variable;
                self.out.add_extension("SPV_GOOGLE_hlsl_functionality1");
                self.out.annotations.push(op::DecorateId, &[&[buffer, decoration::CounterBuffer, variable]]);
            }
            Purpose::Counter => {}
        }
        descriptor
    }

    /// How far an element's binding is from its array's. The element's indices are added to `name`.
    fn element_offset(&mut self, resource: &Resource, mut ty: Type, mut element: u32, name: &mut String) -> u32 {
        if self.descriptor_count(ty).is_some_and(|count| element >= count) {
            self.fail(format!("the index {element} is past the end of `{name}`"));
            return 0;
        }
        let mut strides = resource.in_struct.iter().flat_map(|place| &place.strides);
        let mut offset = 0;
        while let TypeKind::Array(inner, _) = self.cx.types.kind(ty) {
            let size = self.descriptor_count(inner).unwrap_or(1).max(1);
            name.push_str(&format!("[{}]", element / size));
            offset += element / size * strides.next().unwrap_or(&size);
            (ty, element) = (inner, element % size);
        }
        offset
    }

    fn decorate_descriptor(&mut self, variable: Id, key: Key, resource: &Resource) {
        if let Some(index) = resource.binding.input_attachment {
            self.out.decorate(variable, decoration::InputAttachmentIndex, &[index]);
        }
        if key.coherent && !self.options.vulkan_memory_model {
            self.out.decorate(variable, decoration::Coherent, &[]);
        }
        if !is_buffer(key.handle) && key.handle.element.element().is_some_and(|scalar| scalar.is_min_precision()) {
            self.out.decorate(variable, decoration::RelaxedPrecision, &[]);
        }
        if self.options.reflect && resource.role == ResourceRole::Descriptor && key.handle.shape != Shape::Sampler {
            let mut text = user_type(key.handle, key.coherent);
            if !resource.type_arguments.is_empty() {
                text = format!("{text}:<{}>", resource.type_arguments);
            }
            self.out.add_extension("SPV_GOOGLE_user_type");
            self.decorate_text(variable, decoration::UserTypeGOOGLE, &text);
        }
    }

    pub(super) fn decorate_text(&mut self, id: Id, decoration: u32, text: &str) {
        if !self.has_version(4) {
            self.out.add_extension("SPV_GOOGLE_hlsl_functionality1");
        }
        self.out.annotations.push_text(op::DecorateString, &[id, decoration], text, &[]);
    }

    pub(super) fn storage_rules(&self) -> Rules {
        match self.options.layout {
            BufferLayout::Relaxed => Rules::RelaxedStd430,
            BufferLayout::OpenGl => Rules::Std430,
            BufferLayout::Direct3D => Rules::VulkanStructured,
            BufferLayout::Scalar => Rules::Scalar,
        }
    }

    fn class_and_form(&self, handle: HandleType, resource: &Resource, purpose: Purpose) -> (u32, Form) {
        let storage = if self.has_version(3) { storage_class::StorageBuffer } else { storage_class::Uniform };
        let is_uniform = handle.class == HandleClass::Constant;
        let (class, rules) = match (resource.role, self.options.layout) {
            _ if !is_buffer(handle) => return (storage_class::UniformConstant, Form::Logical),
            (ResourceRole::PushConstants, _) => (storage_class::PushConstant, self.storage_rules()),
            (ResourceRole::ShaderRecord, _) => (storage_class::ShaderRecordBufferKHR, self.storage_rules()),
            (_, BufferLayout::Direct3D) if handle.shape == Shape::Block && handle.class != HandleClass::ReadWrite => {
                (if is_uniform { storage_class::Uniform } else { storage }, Rules::VulkanConstantBuffer)
            }
            (_, BufferLayout::Relaxed) if is_uniform => (storage_class::Uniform, Rules::RelaxedStd140),
            (_, BufferLayout::OpenGl) if is_uniform => (storage_class::Uniform, Rules::Std140),
            _ => (if is_uniform { storage_class::Uniform } else { storage }, self.storage_rules()),
        };
        let row_major = purpose == Purpose::Main && handle.flags.contains(HandleFlags::ROW_MAJOR);
        (class, Form::Laid { rules: resource.layout.unwrap_or(rules), row_major })
    }

    fn block_type(&mut self, key: Key, class: u32, form: Form, name: &str) -> Id {
        let Key { handle, contents, purpose, .. } = key;
        let is_storage = handle.class != HandleClass::Constant;
        let marker =
            if is_storage && class == storage_class::Uniform { decoration::BufferBlock } else { decoration::Block };
        let read_only = handle.class == HandleClass::ReadOnly;
        self.need_narrow_storage(contents, if is_storage { storage_class::StorageBuffer } else { class });
        if let Some(&id) = self.descriptors.blocks.get(&(contents, form, marker, read_only)) {
            return id;
        }
        let (id, members) = match (purpose, handle.shape) {
            (Purpose::Counter, _) => (self.wrapper_type(contents, form, "type.ACSBuffer.counter"), 1),
            (_, Shape::Block) if self.cx.types.as_struct(contents).is_some() => {
                let name = format!("type.{name}");
                (self.struct_type(contents, form, Some(&name)), self.cx.types.part_count(contents).unwrap_or(0))
            }
            (_, Shape::Block) => return self.unsupported("a constant buffer that is not a struct"),
            _ => (self.wrapper_type(contents, form, &format!("type.{name}")), 1),
        };
        self.out.decorate(id, marker, &[]);
        if read_only {
            (0..members).for_each(|member| self.out.decorate_member(id, member, decoration::NonWritable, &[]));
        }
        self.descriptors.blocks.insert((contents, form, marker, read_only), id);
        id
    }
}

fn non_uniform_capability(handle: HandleType) -> u32 {
    match (handle.shape, handle.class) {
        (Shape::Block, HandleClass::Constant) => capability::UniformBufferArrayNonUniformIndexing,
        _ if is_buffer(handle) => capability::StorageBufferArrayNonUniformIndexing,
        (Shape::SubpassInput, _) => capability::InputAttachmentArrayNonUniformIndexing,
        (Shape::AccelerationStructure, _) => capability::ShaderNonUniform,
        (Shape::TypedBuffer, HandleClass::ReadWrite) => capability::StorageTexelBufferArrayNonUniformIndexing,
        (Shape::TypedBuffer, _) => capability::UniformTexelBufferArrayNonUniformIndexing,
        (_, HandleClass::ReadWrite) => capability::StorageImageArrayNonUniformIndexing,
        _ => capability::SampledImageArrayNonUniformIndexing,
    }
}

/// The HLSL name of a resource's type, in lower case.
fn user_type(handle: HandleType, coherent: bool) -> String {
    let has = |flag| handle.flags.contains(flag);
    let access = match handle.class {
        _ if has(HandleFlags::APPEND) => "append",
        _ if has(HandleFlags::CONSUME) => "consume",
        _ if has(HandleFlags::RASTERIZER_ORDERED) => "rasterizerordered",
        HandleClass::ReadWrite => "rw",
        _ => "",
    };
    let shape = match (handle.shape, handle.class == HandleClass::Constant, has(HandleFlags::VIEW)) {
        (Shape::Block, true, true) => "ConstantBuffer",
        (Shape::Block, true, false) => "cbuffer",
        (Shape::Block, false, true) => "TextureBuffer",
        (Shape::Block, false, false) => "tbuffer",
        (Shape::TypedBuffer, ..) => "Buffer",
        (Shape::RawBuffer, ..) => "ByteAddressBuffer",
        (Shape::AccelerationStructure, ..) => "RaytracingAccelerationStructure",
        (shape, ..) => shape.name(),
    };
    let when = |condition, text| if condition { text } else { "" };
    let (samples, layers) = (when(has(HandleFlags::MULTISAMPLED), "MS"), when(has(HandleFlags::ARRAYED), "Array"));
    [when(coherent, "globallycoherent "), access, shape, samples, layers].concat().to_ascii_lowercase()
}
