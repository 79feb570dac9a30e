//! Declares the globals that the host provides: blocks of constants, resources and specialisation constants.

mod mixed;
mod resource;

use chiaro_hlsl_decl::{Annotations, Target, Unit, Variable};
use chiaro_ir::layout::{Layouts, Rules};
use chiaro_ir::resource::{HandleFlags, ResourceRole, StructPlace};
use chiaro_ir::{
    Builder, Context, Global, GlobalId, GlobalKind, HandleClass, HandleType, Member, Resource, Scalar, Shape, Space,
    StructType, Type, Value, Varying,
};
use chiaro_source::{Diagnostic, Result, Span};

use crate::annotations::check_buffer_register;
use crate::attributes::fault;
use crate::{Program, Uniform, qualified, vulkan};
use mixed::Mixed;

/// Where each uniform is kept.
pub struct Uniforms {
    storage: Vec<Storage>,
    /// The global of each `cbuffer` and `tbuffer`, and then that of `$Globals`.
    blocks: Vec<Option<GlobalId>>,
    /// The inputs and outputs that inline SPIR-V declares, which every entry has.
    pub(crate) varyings: Vec<GlobalId>,
}

/// A block, by its index in `Uniforms::blocks`, and a member of it.
#[derive(Clone, Copy)]
struct Slot {
    block: usize,
    member: u32,
}

enum Storage {
    /// A global that points to it.
    Global(GlobalId),
    Member(Slot),
    /// The whole contents of a block.
    Contents(GlobalId),
    /// A value that is not in memory, if it has one.
    Value(Type, Option<Value>),
    /// A struct whose resources are globals of their own, and whose other members are in a block.
    Mixed(Mixed, Option<Slot>),
}

impl Uniforms {
    /// A pointer, in any space, to a value of the uniform's own type.
    pub fn pointer(&self, unit: &mut Unit, b: &mut Builder, uniform: usize) -> Value {
        match &self.storage[uniform] {
            Storage::Global(id) => Value::global(*id),
            Storage::Member(slot) => self.member(b, *slot),
            Storage::Contents(id) => contents(b, *id),
            Storage::Value(ty, value) => {
                let var = b.var(*ty);
                value.inspect(|&value| b.store(var, value));
                var
            }
            Storage::Mixed(mixed, slot) => {
                let data = slot.map(|slot| self.member(b, slot));
                mixed.gather(unit, b, data, None)
            }
        }
    }

    /// As [`Uniforms::pointer`], for one member of a struct. It does not gather the resources of the others.
    pub fn member_pointer(&self, unit: &mut Unit, b: &mut Builder, uniform: usize, member: u32) -> Value {
        if let Storage::Mixed(mixed, slot) = &self.storage[uniform] {
            let data = slot.map(|slot| self.member(b, slot));
            return mixed.gather(unit, b, data, Some(member));
        }
        let whole = self.pointer(unit, b, uniform);
        b.access_at(whole, member)
    }

    fn member(&self, b: &mut Builder, slot: Slot) -> Value {
        let block = contents(b, self.blocks[slot.block].expect("a block with members is declared"));
        b.access_at(block, slot.member)
    }
}

fn contents(b: &mut Builder, block: GlobalId) -> Value {
    let handle = b.load(Value::global(block));
    b.contents(handle)
}

/// One step of declaring.
#[derive(Clone, Copy)]
enum Item {
    Block(usize),
    Uniform(usize),
}

/// Makes the globals of a program's uniforms, in the order in which DXC numbers them for the target.
pub fn declare_uniforms(unit: &mut Unit, cx: &mut Context, program: &Program) -> Uniforms {
    let loose = program.buffers.len();
    let mut members = vec![Vec::new(); loose + 1];
    let mut items = Vec::with_capacity(program.uniforms.len() + loose + 1);
    let mut uniforms = Uniforms { storage: Vec::new(), blocks: vec![None; loose + 1], varyings: Vec::new() };
    let mut data_types = mixed::DataTypes::default();
    for (index, uniform) in program.uniforms.iter().enumerate() {
        let block = uniform.buffer.map_or(loose, |buffer| buffer as usize);
        let slot = Slot { block, member: members[block].len() as u32 };
        let data = if stands_alone(unit, &uniform.variable) {
            None
        } else {
            data_types.of(unit, &mut cx.types, uniform.variable.ty)
        };
        if let Some(ty) = data {
            if slot.block == loose && slot.member == 0 {
                items.push((order(unit, program, Item::Block(loose), index), Item::Block(loose)));
            }
            members[block].push(block_member(unit, cx, program, uniform, ty));
        }
        if data.is_none() || unit.types.has_objects(uniform.variable.ty) {
            items.push((order(unit, program, Item::Uniform(index), index), Item::Uniform(index)));
        }
        uniforms.storage.push(if data.is_some() { Storage::Member(slot) } else { Storage::Value(Type::U32, None) });
    }
    for (block, &(ref buffer, end)) in program.buffers.iter().enumerate() {
        unit.diagnostics.report(check_buffer_register(buffer));
        items.push((order(unit, program, Item::Block(block), end), Item::Block(block)));
    }
    items.sort_by_key(|item| item.0);

    for (_, item) in items {
        match item {
            Item::Block(block) => {
                uniforms.blocks[block] =
                    Some(declare_block(unit, cx, program, block, std::mem::take(&mut members[block])))
            }
            Item::Uniform(index) => {
                let declared = declare_uniform(
                    unit,
                    cx,
                    &program.uniforms[index],
                    &uniforms.storage[index],
                    &mut uniforms.varyings,
                );
                if let Some(storage) = unit.diagnostics.report(declared) {
                    uniforms.storage[index] = storage;
                }
            }
        }
    }
    let checked = check_push_constants(unit, program);
    unit.diagnostics.report(checked);
    uniforms
}

/// The key that sorts an item, which stands just before uniform `position`.
///
/// Vulkan follows the source. Direct3D puts `$Globals` first, and ends with the resources inside structs and buffers,
/// and then the texture buffers. A buffer stands where it ends, and so after those inside it.
fn order(unit: &Unit, program: &Program, item: Item, position: usize) -> (usize, usize, usize) {
    const TEXTURE_BUFFERS: usize = usize::MAX;
    let (group, tie) = match item {
        Item::Block(block) => match program.buffers.get(block) {
            Some((buffer, _)) => (if buffer.is_texture_buffer { TEXTURE_BUFFERS } else { 1 }, buffer.last_token),
            None => (0, usize::MAX - 1),
        },
        Item::Uniform(index) => {
            let uniform = &program.uniforms[index];
            let handle =
                unit.types.as_object(unit.types.innermost(uniform.variable.ty)).and_then(|object| object.kind.handle());
            let group = match (handle, uniform.buffer) {
                (Some((HandleClass::ReadOnly, Shape::Block, _)), _) => TEXTURE_BUFFERS,
                (Some((HandleClass::Constant, ..)), _) | (Some(_), None) => 1,
                (_, buffer) => buffer.map_or(2, |buffer| 3 + buffer as usize),
            };
            (group, usize::MAX)
        }
    };
    (if unit.options.target == Target::Dxil { group } else { 0 }, position, tie)
}

/// Whether an attribute takes a variable out of the block that it would be in.
fn stands_alone(unit: &Unit, variable: &Variable) -> bool {
    let names = ["vk::constant_id", "vk::ext_builtin_input", "vk::ext_builtin_output"];
    resource::role(unit, &variable.annotations) != ResourceRole::Descriptor
        || vulkan::attributes(unit, &variable.annotations)
            .iter()
            .any(|attribute| names.contains(&attribute.name.as_str()))
}

fn block_member(unit: &mut Unit, cx: &mut Context, program: &Program, uniform: &Uniform, ty: Type) -> Member {
    let variable = &uniform.variable;
    let mut member = Member { ty, ..unit.ir_member(&mut cx.types, variable) };
    member.decorations = vulkan::decorations(unit, cx, &variable.annotations);
    // DXC takes the single bits of a matrix of booleans for minimum precision.
    member.packs_as_min_precision = ty.is_matrix() && ty.element() == Some(Scalar::Bool) && !unit.options.native_16bit;
    let depth = uniform.buffer.map_or(0, |buffer| program.buffers[buffer as usize].0.depth);
    if let Some(namespaces @ [_, ..]) = uniform.namespaces.get(depth..) {
        member.name = qualified(unit, namespaces, variable.name);
    }
    if uniform.buffer.is_none() {
        let register = resource::register_for(unit, &variable.annotations, 'c').and_then(|register| register.slot);
        member.packed_offset =
            register.filter(|slot| matches!(slot.0, 'c' | 'b' | 'i')).map(|slot| slot.1.saturating_mul(16));
    }
    member
}

fn declare_block(unit: &mut Unit, cx: &mut Context, program: &Program, block: usize, members: Vec<Member>) -> GlobalId {
    let none = Annotations::default();
    let (name, annotations, span, class) = match program.buffers.get(block) {
        Some((buffer, _)) => {
            let class = if buffer.is_texture_buffer { HandleClass::ReadOnly } else { HandleClass::Constant };
            (unit.names.text(buffer.name), &buffer.annotations, buffer.span, class)
        }
        None => ("$Globals", &none, Span::from(members[0].loc), HandleClass::Constant),
    };
    let element = cx.types.new_struct(StructType { name: name.into(), members, ..StructType::default() });
    if block < program.buffers.len() && unit.options.target == Target::Dxil {
        unit.diagnostics.report(check_overlap(cx, element));
    }
    let handle = cx.types.handle(HandleType::new(class, Shape::Block, element));
    let role =
        if block < program.buffers.len() { resource::role(unit, annotations) } else { ResourceRole::LooseUniforms };
    let resource = Resource { binding: resource::binding(unit, annotations, class), role, ..Resource::default() };
    let mut global = Global::new(name, handle.pointer(Space::Handle), GlobalKind::Resource(resource), span.loc());
    global.decorations = vulkan::decorations(unit, cx, annotations);
    cx.add_global(global)
}

/// Refuses variables that `packoffset` puts on top of each other.
fn check_overlap(cx: &Context, block: Type) -> Result<()> {
    let members = cx.types.as_struct(block).map_or(&[][..], |definition| &definition.members);
    let mut placed: Vec<_> = members.iter().filter_map(|member| Some((member.packed_offset?, member))).collect();
    placed.sort_by_key(|&(offset, _)| offset);
    let mut layouts = Layouts::new(Rules::ConstantBuffer);
    for &[(start, first), (next, second)] in placed.array_windows() {
        // A matrix of 16-bit scalars is given more room than it fills.
        let is_narrow = cx.types.innermost(first.ty).element().is_some_and(|scalar| scalar.bytes() < 4);
        let size = layouts.of(&cx.types, first.ty, first.row_major).size;
        if start.saturating_add(if is_narrow { size.min(1) } else { size }) > next {
            let message = format!("'{}' overlaps '{}'", second.name, first.name);
            return Err(Diagnostic::error(first.loc.max(second.loc), message));
        }
    }
    Ok(())
}

/// Declares a uniform that is not wholly a member of a block. `data` says where the part that is has gone.
fn declare_uniform(
    unit: &mut Unit,
    cx: &mut Context,
    uniform: &Uniform,
    data: &Storage,
    varyings: &mut Vec<GlobalId>,
) -> Result<Storage> {
    let variable = &uniform.variable;
    let (annotations, loc) = (&variable.annotations, variable.span.loc());
    let ty = unit.ir_type(&mut cx.types, variable.ty);
    let name = unit.names.text(variable.name);
    if let Some(id) = vulkan::number(unit, annotations, "vk::constant_id") {
        let default = uniform.default.ok_or_else(|| {
            Diagnostic::error(variable.span, "a specialisation constant needs a constant initialiser")
        })?;
        let global = cx.add_global(Global::new(name, ty, GlobalKind::SpecConstant { id, default }, loc));
        return Ok(Storage::Value(ty, Some(Value::global(global))));
    }
    for (attribute, space) in [("vk::ext_builtin_input", Space::Input), ("vk::ext_builtin_output", Space::Output)] {
        if let Some(attribute) = vulkan::attribute(unit, annotations, attribute) {
            let loc = attribute.span.loc();
            let varying = Varying {
                location: vulkan::location(unit, annotations),
                decorations: vulkan::decorations(unit, cx, annotations),
                loc,
                ..Varying::default()
            };
            return declare_foreign_builtin(
                cx,
                Global::new(name, ty.pointer(space), GlobalKind::Varying(varying), loc),
                varyings,
            );
        }
    }
    let role = resource::role(unit, annotations);
    if role != ResourceRole::Descriptor && unit.types.as_struct(variable.ty).is_some() {
        let handle =
            HandleType { flags: HandleFlags::VIEW, ..HandleType::new(HandleClass::Constant, Shape::Block, ty) };
        let kind = GlobalKind::Resource(Resource { role, ..Resource::default() });
        let ty = cx.types.handle(handle).pointer(Space::Handle);
        return Ok(Storage::Contents(cx.add_global(Global::new(name, ty, kind, loc))));
    }
    let innermost = unit.types.innermost(variable.ty);
    if unit.types.as_struct(innermost).is_some() {
        let slot = if let Storage::Member(slot) = data { Some(*slot) } else { None };
        return Ok(Storage::Mixed(Mixed::declare(unit, cx, variable)?, slot));
    }
    if unit.types.as_object(innermost).is_none() {
        return Ok(Storage::Value(ty, uniform.default));
    }
    let mut global = resource::global(unit, cx, variable, variable, variable.ty)?;
    global.link_name = (unit.options.profile == chiaro_hlsl_decl::Profile::Library)
        .then(|| crate::mangle::mangle_uniform(unit, uniform));
    if let (GlobalKind::Resource(resource), Some(_), Target::Dxil) =
        (&mut global.kind, uniform.buffer, unit.options.target)
    {
        resource.in_struct = Some(StructPlace::default());
    }
    Ok(Storage::Global(cx.add_global(global)))
}

/// Two variables that name one built-in share its global.
fn declare_foreign_builtin(cx: &mut Context, global: Global, varyings: &mut Vec<GlobalId>) -> Result<Storage> {
    let decorations = |global: &Global| match &global.kind {
        GlobalKind::Varying(varying) => varying.decorations.clone(),
        _ => Vec::new(),
    };
    let id = match varyings.iter().find(|&&id| decorations(cx.global(id)) == decorations(&global)) {
        Some(&id) if cx.global(id).ty == global.ty => id,
        Some(_) => {
            return Err(Diagnostic::error(
                global.loc,
                "this built-in is already declared with another type or direction",
            ));
        }
        None => {
            varyings.push(cx.add_global(global));
            varyings[varyings.len() - 1]
        }
    };
    Ok(Storage::Global(id))
}

fn check_push_constants(unit: &Unit, program: &Program) -> Result<()> {
    let pushed = program
        .uniforms
        .iter()
        .map(|uniform| vulkan::attribute(unit, &uniform.variable.annotations, "vk::push_constant"));
    match pushed.flatten().nth(1) {
        Some(second) => Err(fault(second, "can only be used once")),
        None => Ok(()),
    }
}
