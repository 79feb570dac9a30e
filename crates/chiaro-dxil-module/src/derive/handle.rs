//! Traces handles back to their resources.

use rustc_hash::FxHashMap;

use crate::DxOp;
use crate::llvm::*;
use crate::shader::*;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Handle {
    /// Its kind is `Invalid` if nothing is known.
    pub properties: Properties,
    /// The class and range id of its declaration. One from a heap has none.
    pub resource: Option<(ResourceClass, usize)>,
    /// Whether a library loads it from an element of an array.
    pub from_library_array: bool,
}

pub struct Handles<'a> {
    module: &'a Module,
    shader: &'a Shader,
    by_global: FxHashMap<GlobalId, (ResourceClass, usize)>,
    by_binding: FxHashMap<[u32; 4], usize>,
}

impl<'a> Handles<'a> {
    pub fn new(module: &'a Module, shader: &'a Shader) -> Handles<'a> {
        let (mut by_global, mut by_binding) = (FxHashMap::default(), FxHashMap::default());
        for (id, resource) in shader.resources.iter().flat_map(|list| list.iter().enumerate()) {
            by_global.extend(resource.global.map(|global| (global, (resource.class, id))));
            if shader.model >= Version(6, 6) {
                by_binding.entry(resource.binding()).or_insert(id);
            }
        }
        Handles { module, shader, by_global, by_binding }
    }

    /// What is known of a handle from the calls that make it.
    pub fn trace(&self, body: &Body, handle: Value) -> Handle {
        let constants = &self.module.constants;
        let Some((DxOp::AnnotateHandle, &[inner, annotation])) = body.as_dx(handle) else {
            return self.origin(body, handle).unwrap_or_default();
        };
        let properties = Properties([0, 1].map(|index| constants.member_int(annotation, index).unwrap_or(0) as u32));
        Handle { properties, ..self.origin(body, inner).unwrap_or_default() }
    }

    fn origin(&self, body: &Body, handle: Value) -> Option<Handle> {
        let (constants, mut from_library_array) = (&self.module.constants, false);
        let (class, id) = match body.as_dx(handle)? {
            (DxOp::CreateHandle, &[class, id, ..]) => {
                (ResourceClass::from_number(constants.as_int(class)?)?, constants.as_int(id)? as usize)
            }
            (DxOp::CreateHandleFromBinding, &[binding, ..]) => {
                let binding = [0, 1, 2, 3].map(|index| constants.member_int(binding, index).unwrap_or(0) as u32);
                (ResourceClass::from_number(binding[3].into())?, *self.by_binding.get(&binding)?)
            }
            (DxOp::CreateHandleForLib, &[loaded]) => {
                let load = loaded.as_inst().filter(|&inst| matches!(body.inst(inst).op, Op::Load { .. }))?;
                let pointer = body.operands(load)[0];
                from_library_array = pointer.as_global().is_none();
                *self.by_global.get(&self.module.base_of(body, pointer).as_global()?)?
            }
            _ => return None,
        };
        let properties = Properties(self.shader.resources(class).get(id)?.properties(&self.module.types));
        Some(Handle { properties, resource: Some((class, id)), from_library_array })
    }
}

impl Module {
    /// What a pointer is derived from, through `getelementptr` and casts.
    pub fn base_of(&self, body: &Body, mut pointer: Value) -> Value {
        // Code that is never reached may define a pointer by itself.
        for _ in 0..body.inst_count() + self.constants.count() {
            let (op, operands) = match (pointer.as_inst(), self.constants.of(pointer)) {
                (Some(inst), _) => (body.inst(inst).op, body.operands(inst)),
                (_, Some(Constant::Expression(op, operands))) => (*op, &operands[..]),
                _ => break,
            };
            match op {
                Op::GetElementPtr { .. } | Op::Cast(CastOp::BitCast | CastOp::AddrSpaceCast) => pointer = operands[0],
                _ => break,
            }
        }
        pointer
    }
}
