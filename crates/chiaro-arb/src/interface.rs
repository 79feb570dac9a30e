//! Where a host finds a program's inputs, results, parameters and textures.

use std::collections::BTreeMap;

use chiaro_ir::resource::HandleFlags;
use chiaro_ir::varying::VaryingFlags;
use chiaro_ir::*;
use chiaro_source::Loc;

use crate::Options;
use crate::bindings::TEXTURE_COORDINATES;
use crate::program::{Bank, Parameter, Place, Port, Program, Target, Texture};

pub const VECTOR: Type = Type::vector(Scalar::F32, 4);

/// The constant buffers, by register and binding. Textures take the bindings after them.
const BLOCKS: [&str; 3] = ["program.env", "program.local", "state"];
const STATE: usize = 2;

impl Port {
    /// The generic vertex attribute that it aliases.
    pub fn attribute_location(self) -> u32 {
        match self {
            Port::Normal => 2,
            Port::Color { secondary, .. } => 3 + u32::from(secondary),
            Port::FogCoord => 5,
            Port::TexCoord(unit) => 8 + unit,
            Port::Generic(index) => index,
            _ => 0,
        }
    }

    /// Between the stages, or among the render targets.
    fn location(self) -> Option<u32> {
        Some(match self {
            Port::Color { back: false, secondary } => secondary.into(),
            Port::FogCoord => 2,
            Port::TexCoord(unit) => 3 + unit,
            Port::Color { back: true, secondary } => 3 + TEXTURE_COORDINATES + u32::from(secondary),
            Port::Target(index) => index,
            _ => return None,
        })
    }

    fn name(self, is_output: bool) -> String {
        match self {
            Port::Position => "position".into(),
            Port::Color { back, secondary } => {
                let face = if is_output { [".front", ".back"][usize::from(back)] } else { "" };
                format!("color{face}.{}", ["primary", "secondary"][usize::from(secondary)])
            }
            Port::FogCoord => "fogcoord".into(),
            Port::TexCoord(unit) => format!("texcoord[{unit}]"),
            Port::Normal => "normal".into(),
            Port::Generic(index) => format!("attrib[{index}]"),
            Port::PointSize => "pointsize".into(),
            Port::Target(index) => format!("color[{index}]"),
            Port::Depth => "depth".into(),
        }
    }

    /// The one lane that counts, in a result that is a scalar.
    pub fn only_lane(self) -> Option<u32> {
        match self {
            Port::PointSize => Some(0),
            Port::Depth => Some(2),
            _ => None,
        }
    }

    /// What both stages declare on Direct3D, which links them by the order of their signatures.
    pub fn shared() -> impl Iterator<Item = Port> {
        let [primary, secondary] = [false, true].map(|secondary| Port::Color { back: false, secondary });
        [Port::Position, primary, secondary, Port::FogCoord]
            .into_iter()
            .chain((0..TEXTURE_COORDINATES).map(Port::TexCoord))
    }
}

/// Declares each global when it is first used.
pub struct Interface<'a> {
    program: &'a Program,
    options: &'a Options,
    /// By whether it is an output.
    varyings: BTreeMap<(bool, Port), GlobalId>,
    /// Each block's global and struct.
    blocks: [Option<(GlobalId, Type)>; 3],
    /// How many elements of `program.env` and `program.local` the program can read.
    bank_lengths: [u32; 2],
    state_members: BTreeMap<String, u32>,
    textures: BTreeMap<u32, [GlobalId; 2]>,
}

impl<'a> Interface<'a> {
    pub fn new(program: &'a Program, options: &'a Options) -> Interface<'a> {
        let direct = program.instructions.iter().flat_map(|it| &it.sources).filter_map(|source| match &source.place {
            Place::Parameter(parameter) => Some(parameter),
            _ => None,
        });
        let mut bank_lengths = [0; 2];
        for parameter in direct.chain(program.arrays.iter().flatten()) {
            if let &Parameter::Program(bank, index) = parameter {
                bank_lengths[bank as usize] = bank_lengths[bank as usize].max(index + 1);
            }
        }
        let (varyings, state_members, textures) = Default::default();
        Interface { program, options, varyings, blocks: [None; 3], bank_lengths, state_members, textures }
    }

    /// The entry point's inputs and outputs, in signature order.
    pub fn signature(&self) -> Vec<GlobalId> {
        let mut varyings: Vec<_> = self.varyings.iter().collect();
        varyings.sort_by_key(|&(&(is_output, port), _)| {
            (is_output, port != Port::Position, port.location().unwrap_or(u32::MAX))
        });
        varyings.into_iter().map(|(_, &id)| id).collect()
    }

    /// The name that the program has read attribute 0 by.
    pub fn vertex_position(&self) -> Port {
        if self.varyings.contains_key(&(false, Port::Generic(0))) { Port::Generic(0) } else { Port::Position }
    }

    /// A pointer to an input or an output.
    pub fn varying(&mut self, b: &mut Builder<'_>, port: Port, is_output: bool) -> Value {
        let is_attribute = !is_output && !self.program.is_fragment;
        let declare = || {
            let (semantic, index, builtin) = match port {
                _ if is_attribute => ("ATTRIB", port.attribute_location(), None),
                Port::Position => ("SV_Position", 0, Some(Builtin::Position)),
                Port::Color { back, secondary } => ("COLOR", 2 * u32::from(back) + u32::from(secondary), None),
                Port::TexCoord(unit) => ("TEXCOORD", unit, None),
                Port::PointSize => ("PSIZE", 0, Some(Builtin::PointSize).filter(|_| !self.options.direct3d)),
                Port::Target(index) => ("SV_Target", index, Some(Builtin::Target)),
                Port::Depth => ("SV_Depth", 0, Some(Builtin::Depth)),
                _ => ("FOG", 0, None),
            };
            let is_invariant = is_output && port == Port::Position && self.program.options.position_invariant;
            let varying = Varying {
                semantic: semantic.into(),
                semantic_indices: vec![index],
                index_written: true,
                builtin,
                flags: if is_invariant { VaryingFlags::INVARIANT } else { VaryingFlags::empty() },
                location: if is_attribute { Some(index) } else { port.location() },
                loc: b.loc,
                ..Varying::default()
            };
            let (prefix, space) = match is_output {
                true => ("result", Space::Output),
                false => (if is_attribute { "vertex" } else { "fragment" }, Space::Input),
            };
            let ty = port.only_lane().map_or(VECTOR, |_| Type::F32).pointer(space);
            let name = format!("{prefix}.{}", port.name(is_output));
            b.cx.add_global(Global::new(name, ty, GlobalKind::Varying(varying), b.loc))
        };
        Value::global(*self.varyings.entry((is_output, port)).or_insert_with(declare))
    }

    /// A block's handle and struct. Its members are added as they are needed.
    fn block(&mut self, b: &mut Builder<'_>, index: usize) -> (Value, Type) {
        let (global, ty) = *self.blocks[index].get_or_insert_with(|| {
            let name = BLOCKS[index].replace('.', "_");
            let ty = b.cx.types.new_struct(StructType { name: name.clone(), ..StructType::default() });
            let handle = HandleType::new(HandleClass::Constant, Shape::Block, ty);
            (declare_resource(b, name, handle, [self.program.is_fragment.into(), index as u32, index as u32]), ty)
        });
        let handle = b.load(Value::global(global));
        (b.contents(handle), ty)
    }

    /// A pointer to the array `program.env` or `program.local`.
    pub fn bank(&mut self, b: &mut Builder<'_>, bank: Bank) -> Value {
        let is_new = self.blocks[bank as usize].is_none();
        let (contents, block) = self.block(b, bank as usize);
        if is_new {
            let array = b.cx.types.array(VECTOR, self.bank_lengths[bank as usize]);
            add_member(b.cx, block, BLOCKS[bank as usize], array, b.loc);
        }
        b.access_at(contents, 0)
    }

    pub fn state(&mut self, b: &mut Builder<'_>, name: &str) -> Value {
        let (contents, block) = self.block(b, STATE);
        let member =
            self.state_members.entry(name.into()).or_insert_with(|| add_member(b.cx, block, name, VECTOR, b.loc));
        let pointer = b.access_at(contents, *member);
        b.load(pointer)
    }

    /// The handles of a unit's texture and sampler.
    pub fn texture(&mut self, b: &mut Builder<'_>, texture: Texture) -> [Value; 2] {
        let Texture { unit, target, shadow } = texture;
        let globals = self.textures.entry(unit).or_insert_with(|| {
            let shape = match target {
                Target::Line => Shape::Texture1D,
                Target::Plane | Target::Rectangle => Shape::Texture2D,
                Target::Volume => Shape::Texture3D,
                Target::Cube => Shape::TextureCube,
            };
            let image = HandleType::new(HandleClass::ReadOnly, shape, VECTOR);
            let mut sampler = HandleType::new(HandleClass::Sampler, Shape::Sampler, Type::VOID);
            sampler.flags.set(HandleFlags::COMPARISON, shadow);
            let place = [self.program.is_fragment.into(), unit, BLOCKS.len() as u32 + unit];
            [("texture", image), ("sampler", sampler)]
                .map(|(name, handle)| declare_resource(b, format!("{name}[{unit}]"), handle, place))
        });
        globals.map(|global| b.load(Value::global(global)))
    }
}

fn add_member(cx: &mut Context, block: Type, name: &str, ty: Type, loc: Loc) -> u32 {
    let members = &mut cx.types.as_struct_mut(block).expect("a block holds a struct").members;
    members.push(Member { name: name.into(), ty, loc, ..Member::default() });
    members.len() as u32 - 1
}

/// `place` is the register space or descriptor set, the register, and the binding.
fn declare_resource(b: &mut Builder<'_>, name: String, handle: HandleType, place: [u32; 3]) -> GlobalId {
    let [space, register, vulkan_binding] = place.map(Some);
    let binding = Binding { space, register, vulkan_set: space, vulkan_binding, ..Binding::default() };
    let resource = Resource { binding, combined_sampler: handle.shape != Shape::Block, ..Resource::default() };
    let ty = b.cx.types.handle(handle).pointer(Space::Handle);
    b.cx.add_global(Global::new(name, ty, GlobalKind::Resource(resource), b.loc))
}
