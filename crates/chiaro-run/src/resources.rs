//! Binds handles to the inputs, and runs the instructions on buffers.

use chiaro_ir::eval::Lanes;
use chiaro_ir::resource::HandleFlags;
use chiaro_ir::{GlobalKind, HandleClass, HandleType, Inst, Length, Op, Shape, Type, TypeKind};
use chiaro_source::Result;
use serde_json::json;
use smallvec::smallvec;

use crate::execute::{Task, unsupported};
use crate::machine::Machine;
use crate::memory::Pointer;
use crate::sampling::SamplerState;
use crate::texture::Level;
use crate::{Json, Step, at};

/// What a handle names.
pub struct Object {
    pub name: String,
    pub handle: HandleType,
    /// A texture's mip levels. A buffer has one, whose width counts its elements.
    pub levels: Vec<Level>,
    pub sampler: SamplerState,
    /// A structured buffer's counter, once it has been given or used.
    counter: Option<u32>,
}

pub fn integer_field(json: &Json, key: &str) -> Step<Option<u32>> {
    let integer = |found: &Json| found.as_u64()?.try_into().ok();
    json.get(key).map(|found| integer(found).ok_or_else(|| format!("`{key}` must be an unsigned integer"))).transpose()
}

pub fn refuse_other_fields(json: &Json, known: &[&str]) -> Step {
    let other = json.as_object().and_then(|fields| fields.keys().find(|key| !known.contains(&key.as_str())));
    other.map_or(Ok(()), |key| Err(format!("`{key}` is not one of {}", known.join(", "))))
}

impl<'a> Machine<'a> {
    /// Binds what is not in an array, so that it is checked and shown even if nothing uses it.
    pub fn bind_declared_resources(&mut self) -> Result<()> {
        for (index, global) in self.cx.globals.iter().enumerate() {
            if matches!(global.kind, GlobalKind::Resource(_)) && self.cx.types.as_handle(global.ty.pointee()).is_some()
            {
                at(global.loc, self.resource_handle(index, 0))?;
            }
        }
        Ok(())
    }

    pub fn resource_handle(&mut self, global: usize, element: usize) -> Step<u64> {
        let global = &self.cx.globals[global];
        let (mut name, mut ty, mut rest) = (global.name.clone(), global.ty.pointee(), element);
        while self.cx.types.is_aggregate(ty) {
            ty = self.cx.types.part(ty, 0);
            let size = self.memory.sizes.of(ty).max(1);
            (name, rest) = (format!("{name}[{}]", rest / size), rest % size);
        }
        self.handle_named(name, ty)
    }

    fn handle_named(&mut self, name: String, ty: Type) -> Step<u64> {
        let handle = self.cx.types.as_handle(ty).ok_or("this is not a handle")?;
        if let Some(&known) = self.handles.get(&name) {
            let is_same = self.objects[known as usize - 1].handle == handle;
            return if is_same { Ok(known) } else { Err(format!("`{name}` is used with two types")) };
        }
        let mut object =
            Object { name: name.clone(), handle, levels: Vec::new(), sampler: SamplerState::default(), counter: None };
        let named = |fault| format!("in the input `{name}`: {fault}");
        match (handle.shape, self.inputs.get(&name)) {
            (Shape::Block, _) => object.levels.push(self.bind_block(&name, handle)?),
            (Shape::RawBuffer | Shape::StructuredBuffer | Shape::TypedBuffer, json) => {
                let json = json.unwrap_or(&Json::Null);
                object.levels.push(self.bind_buffer(json, element_of(handle)).map_err(named)?);
                object.counter = integer_field(json, "counter").map_err(named)?;
            }
            (_, None) => {}
            (shape, Some(json)) => {
                object.sampler = SamplerState::read(json).map_err(named)?;
                if shape != Shape::Sampler {
                    object.levels = self.bind_texture(json, handle).map_err(named)?;
                }
            }
        }
        self.objects.push(object);
        self.handles.insert(name, self.objects.len() as u64);
        Ok(self.objects.len() as u64)
    }

    /// The members of a block that is a scope are named by themselves.
    fn bind_block(&mut self, name: &str, handle: HandleType) -> Step<Level> {
        let ty = handle.element;
        let block = self.allocate(self.memory.sizes.of(ty))?;
        let mut cells = std::mem::take(&mut self.memory.blocks[block]);
        self.codec().gather(self.inputs, name, ty, &mut cells)?;
        let scope = self.cx.types.as_struct(ty).filter(|_| !handle.flags.contains(HandleFlags::VIEW));
        for (member, index) in scope.iter().flat_map(|definition| &definition.members).zip(0..) {
            let cells = &mut cells[self.memory.sizes.part(self.cx, ty, index)];
            self.codec().gather(self.inputs, &member.name, member.ty, cells)?;
        }
        let mut length = 0;
        if let Some((member, element)) = self.tail_of(ty) {
            let given = [&format!("{name}.{member}"), member].into_iter().find_map(|key| self.inputs.get(key));
            let json = given.or_else(|| self.inputs.get(name)?.get(member)).unwrap_or(&Json::Null);
            let tail =
                self.bind_buffer(json, element).map_err(|fault| format!("in the input `{name}.{member}`: {fault}"))?;
            cells.append(&mut self.memory.blocks[tail.block]);
            length = tail.size[0];
        }
        self.memory.blocks[block] = cells;
        Ok(Level { block, size: [length, 1, 1] })
    }

    /// The name and the element of a block's last member, if that is an array with no length.
    fn tail_of(&self, block: Type) -> Option<(&'a str, Type)> {
        let last = self.cx.types.as_struct(block)?.members.last()?;
        let TypeKind::Array(element, Length::Runtime) = self.cx.types.kind(last.ty) else { return None };
        Some((&last.name, element))
    }

    fn bind_buffer(&mut self, json: &Json, element: Type) -> Step<Level> {
        refuse_other_fields(json, &["length", "elements", "counter"])?;
        let elements = if json.is_object() { &json["elements"] } else { json };
        let length = integer_field(json, "length")?.unwrap_or(elements.as_array().map_or(0, Vec::len) as u32);
        self.bind_level(elements, element, [length, 1, 1])
    }

    /// Elements that the list lacks are zero.
    pub fn bind_level(&mut self, elements: &Json, element: Type, size: [u32; 3]) -> Step<Level> {
        let elements = match elements {
            Json::Null => &[][..],
            Json::Array(elements) => elements,
            other => return Err(format!("expected a list of elements, found {other}")),
        };
        let count = size.iter().fold(1_usize, |count, &side| count.saturating_mul(side as usize));
        if elements.len() > count {
            return Err(format!("there are {} elements, and room for {count}", elements.len()));
        }
        let stride = self.memory.sizes.of(element).max(1);
        let block = self.allocate(count.saturating_mul(stride))?;
        let mut cells = std::mem::take(&mut self.memory.blocks[block]);
        elements
            .iter()
            .zip(cells.chunks_mut(stride))
            .try_for_each(|(json, cells)| self.codec().read(json, element, cells))?;
        self.memory.blocks[block] = cells;
        Ok(Level { block, size })
    }

    /// The contents of a resource that the shader can write, in the form that gives them as an input.
    pub fn written_resource(&self, object: &Object) -> Option<(String, Json)> {
        let level = object.levels.first().filter(|_| object.handle.class == HandleClass::ReadWrite)?;
        let (element, cells) = (element_of(object.handle), &self.memory.blocks[level.block]);
        let list = |element, cells: &[u64]| -> Vec<Json> {
            cells.chunks(self.memory.sizes.of(element).max(1)).map(|cells| self.codec().write(element, cells)).collect()
        };
        if object.handle.shape == Shape::Block {
            let mut json = self.codec().write(element, cells);
            if let Some((member, each)) = self.tail_of(element) {
                json[member] = list(each, &cells[self.memory.sizes.of(element)..]).into();
            }
            return Some((object.name.clone(), json));
        }
        let elements = list(element, cells);
        let [width, height, depth] = level.size;
        let json = match (object.handle.shape, object.counter) {
            (_, Some(counter)) => json!({"elements": elements, "counter": counter}),
            (Shape::RawBuffer | Shape::StructuredBuffer | Shape::TypedBuffer, _) => elements.into(),
            _ => json!({"width": width, "height": height, "depth": depth, "texels": elements}),
        };
        Some((object.name.clone(), json))
    }

    pub fn object(&self, handle: &[u64]) -> Step<&Object> {
        let index = handle.first().and_then(|handle| (*handle as usize).checked_sub(1));
        index.and_then(|index| self.objects.get(index)).ok_or_else(|| "this handle names no resource".into())
    }

    pub fn buffer_operation(&mut self, task: &Task<'_>) -> Step<Lanes> {
        let (Inst { op, ty, imm, .. }, args) = (task.inst, task.args);
        if op == Op::HeapHandle {
            let is_sampler = self.cx.types.as_handle(ty).is_some_and(|handle| handle.shape == Shape::Sampler);
            let heap = if is_sampler { "SamplerDescriptorHeap" } else { "ResourceDescriptorHeap" };
            return Ok(smallvec![self.handle_named(format!("{heap}[{}]", args[0][0]), ty)?]);
        }
        let object = self.object(&args[0])?;
        let (handle, Level { block, size: [length, ..] }) = (object.handle, object.level(0)?);
        let number = match op {
            Op::Contents => return Ok(Pointer::Into { block, offset: 0 }.encode()),
            Op::RawAddress => {
                return Ok(
                    Pointer::Raw { block, byte: args[1][0] as usize, row_major: imm == 1, lane_stride: 0 }.encode()
                );
            }
            Op::BufferLength if handle.shape == Shape::RawBuffer => length.wrapping_mul(4),
            Op::BufferLength => length,
            Op::BufferStride => {
                self.memory
                    .layouts
                    .of(&self.cx.types, handle.element, handle.flags.contains(HandleFlags::ROW_MAJOR))
                    .size
            }
            Op::Counter => {
                let step = u32::from(!self.threads[task.thread].is_helper);
                let counter = self.objects[args[0][0] as usize - 1].counter.get_or_insert(0);
                let old = *counter;
                *counter = if imm == 1 { old.wrapping_sub(step) } else { old.wrapping_add(step) };
                if imm == 1 { *counter } else { old }
            }
            _ => return Err(unsupported(op)),
        };
        Ok(smallvec![number.into()])
    }
}

fn element_of(handle: HandleType) -> Type {
    if handle.shape == Shape::RawBuffer { Type::U32 } else { handle.element }
}
