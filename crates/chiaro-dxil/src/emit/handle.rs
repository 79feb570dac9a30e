//! Handles, in the form that each shader model has.

use chiaro_dxil_module::{self as dx, BinaryOp, DxOp, Slot, Version};
use chiaro_ir::resource::HandleFlags;
use chiaro_ir::{Flags, GlobalId, GlobalKind, HandleType, Shape, Value};

use super::Emitter;
use crate::entry::node_flags;
use crate::target::Target;

const VOID: dx::Type = dx::Type::VOID;

impl Emitter<'_, '_> {
    fn annotates(&self) -> bool {
        self.unit.shader.model >= Version(6, 6)
    }

    pub(super) fn handle(&mut self, value: Value) -> dx::Value {
        let (inst, args) = (self.func.inst(value), self.func.args(value));
        if Target::of(inst) == Some(Target::Handle) {
            return match args[1].is_constant() {
                true => self.hoist((args[0], args[1]), |this| this.bound_handle(args)),
                false => self.bound_handle(args),
            };
        }
        let pointer = self.pointer(args[0]);
        match (self.cx.types.as_handle(inst.ty), pointer) {
            (Some(handle), Some(pointer)) => self.handle_in_memory(value, handle, pointer),
            (None, Some(pointer)) => {
                let handle = self.value(args[1]);
                self.store_handle(pointer, handle)
            }
            (_, None) => {
                let ty = self.b.module.slot_type(Slot::Handle, VOID);
                self.b.module.undef(ty)
            }
        }
    }

    /// The handle for a resource, an index and whether that is non-uniform.
    fn bound_handle(&mut self, args: &[Value]) -> dx::Value {
        let (class, id) = self.unit.ranges[&args[0].as_global().expect("a handle leads back to a resource")];
        let resource = &self.unit.shader.resources(class)[id as usize];
        let (properties, binding, variable) =
            (resource.properties(&self.b.module.types), resource.binding(), resource.global);
        let is_non_uniform = args[1].is_inst() && self.cx.constants.bits(args[2]) == Some(1);
        let (index, non_uniform) = (self.value(args[1]), self.b.module.i1(is_non_uniform));
        let handle = if let Some(variable) = variable {
            let (mut pointer, module) = (variable.into(), &mut *self.b.module);
            let contents = module.types.pointee(module.type_of(pointer)).unwrap_or(VOID);
            if module.types.without_arrays(contents) != contents {
                let zero = module.i32(0);
                pointer = self.b.element_pointer(pointer, &[zero, index], true);
            }
            if is_non_uniform && !pointer.is_constant() {
                self.b.mark_non_uniform(pointer);
            }
            self.library_handle(pointer)
        } else {
            let first = self.b.module.i32(binding[0]);
            let register = match self.b.module.constants.as_int(index) {
                Some(index) => self.b.module.i32(binding[0].wrapping_add(index as u32)),
                None if binding[0] == 0 => index,
                None => self.b.binary(BinaryOp::Add, dx::Flags::empty(), index, first),
            };
            if self.annotates() {
                let binding = self.b.module.slot_constant(Slot::ResBind, &binding);
                self.b.dx(DxOp::CreateHandleFromBinding, VOID, &[binding, register, non_uniform])
            } else {
                let (class, id) = (self.b.module.i8(class as u8), self.b.module.i32(id));
                self.b.dx(DxOp::CreateHandle, VOID, &[class, id, register, non_uniform])
            }
        };
        self.annotate(handle, properties)
    }

    fn library_handle(&mut self, pointer: dx::Value) -> dx::Value {
        let resource = self.b.load(pointer, 4);
        self.b.dx(DxOp::CreateHandleForLib, self.b.type_of(resource), &[resource])
    }

    fn annotate(&mut self, handle: dx::Value, properties: [u32; 2]) -> dx::Value {
        if !self.annotates() {
            return handle;
        }
        let properties = self.b.module.slot_constant(Slot::ResourceProperties, &properties);
        self.b.dx(DxOp::AnnotateHandle, VOID, &[handle, properties])
    }

    /// The handle of a resource that a library function is given.
    pub(super) fn handle_in_memory(&mut self, value: Value, handle: HandleType, pointer: dx::Value) -> dx::Value {
        let bare = match handle.shape {
            Shape::NodeOutput | Shape::NodeOutputArray | Shape::NodeRecords => self.b.load(pointer, 4),
            _ => self.library_handle(pointer),
        };
        self.annotate_new_handle(value, handle, bare)
    }

    /// Stores the resource that a handle was made from.
    pub(super) fn store_handle(&mut self, pointer: dx::Value, mut resource: dx::Value) -> dx::Value {
        while let Some((DxOp::AnnotateHandle | DxOp::CreateHandleForLib, &[inner, ..])) = self.b.body.as_dx(resource) {
            resource = inner;
        }
        self.b.store(pointer, resource, 4)
    }

    /// Annotates a handle that has no declaration behind it.
    pub(super) fn annotate_new_handle(&mut self, value: Value, handle: HandleType, bare: dx::Value) -> dx::Value {
        if matches!(handle.shape, Shape::NodeOutput | Shape::NodeOutputArray | Shape::NodeRecords) {
            return self.annotate_node(handle, false, bare);
        }
        let resource = dx::Resource {
            globally_coherent: self.func.inst(value).flags.contains(Flags::COHERENT),
            has_counter: self.counted.contains(&value),
            ..self.unit.types.describe(self.b.module, handle, "")
        };
        self.annotate(bare, resource.properties(&self.b.module.types))
    }

    fn annotate_node(&mut self, handle: HandleType, is_coherent: bool, bare: dx::Value) -> dx::Value {
        let (op, slot) = match handle.shape {
            Shape::NodeRecords => (DxOp::AnnotateNodeRecordHandle, Slot::NodeRecordInfo),
            _ => (DxOp::AnnotateNodeHandle, Slot::NodeInfo),
        };
        let size = self.unit.types.structured_layouts.of(&self.cx.types, handle.element, false).size;
        let info = self.b.module.slot_constant(slot, &[node_flags(self.cx, handle, is_coherent).bits(), size]);
        self.b.dx(op, VOID, &[bare, info])
    }

    pub(super) fn node_port(&mut self, id: GlobalId) -> dx::Value {
        let port_of = |id: GlobalId| match &self.cx.global(id).kind {
            GlobalKind::NodePort(port) => Some((port, self.cx.types.as_handle(self.cx.global(id).ty)?)),
            _ => None,
        };
        let (port, handle) = port_of(id).expect("the global is a node's port");
        let is_input = |handle: HandleType| handle.flags.contains(HandleFlags::NODE_INPUT);
        let earlier = self.role.iter().flat_map(|role| &role.entry.interface).take_while(|&&other| other != id);
        let position =
            earlier.filter_map(|&other| port_of(other)).filter(|other| is_input(other.1) == is_input(handle));
        let position = self.b.module.i32(position.count() as u32);
        let op = if is_input(handle) { DxOp::CreateNodeInputRecordHandle } else { DxOp::CreateNodeOutputHandle };
        let bare = self.b.dx(op, VOID, &[position]);
        self.annotate_node(handle, port.coherent, bare)
    }
}
