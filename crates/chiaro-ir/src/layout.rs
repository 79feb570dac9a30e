//! Where the parts of a type lie in a buffer, under each target's rules.

use rustc_hash::FxHashMap;

use crate::resource::HandleFlags;
use crate::{Length, Member, Scalar, Type, TypeKind, Types};

named_enum! {
    pub enum Rules {
        /// Direct3D's constant buffers: 16-byte registers, whose tails later members may fill.
        ConstantBuffer,
        /// Direct3D's structured and raw buffers: every scalar at its natural alignment, as in C.
        Structured,
        Std140,
        Std430,
        /// Like `Std140`, but a vector is aligned as its scalar unless it would straddle 16 bytes.
        RelaxedStd140,
        RelaxedStd430,
        /// Every scalar at its natural alignment, with no padding at the end of a struct.
        Scalar,
        /// `ConstantBuffer` with Vulkan's explicit offsets, and with minimum precision packed as full precision.
        VulkanConstantBuffer,
        /// `Structured` with Vulkan's explicit offsets.
        VulkanStructured,
        /// `Scalar` as glslang has it, with no padding after an array's last element either.
        PackedScalar,
    }
}

impl Rules {
    /// Whether later members may fill the last register of an array, a matrix or a struct.
    pub fn packs_registers(self) -> bool {
        matches!(self, Rules::ConstantBuffer | Rules::VulkanConstantBuffer)
    }

    fn pads_to_registers(self) -> bool {
        self.packs_registers() || matches!(self, Rules::Std140 | Rules::RelaxedStd140)
    }

    fn aligns_vectors(self) -> bool {
        matches!(self, Rules::Std140 | Rules::Std430 | Rules::RelaxedStd140 | Rules::RelaxedStd430)
    }
}

const REGISTER: u32 = 16;

/// Sizes saturate at `u32::MAX`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    pub size: u32,
    pub align: u32,
    /// Between an array's elements or a matrix's contiguous vectors; otherwise 0.
    pub stride: u32,
}

/// Lays out types under one set of rules, and remembers the structs.
#[derive(Clone, Debug)]
pub struct Layouts {
    rules: Rules,
    structs: FxHashMap<Type, (Layout, Vec<u32>)>,
}

fn round_up(size: u32, align: u32) -> u32 {
    size.checked_next_multiple_of(align).unwrap_or(u32::MAX)
}

impl Layouts {
    pub fn new(rules: Rules) -> Layouts {
        Layouts { rules, structs: FxHashMap::default() }
    }

    /// `row_major` is that of the member or buffer that holds the type. Handles take no room.
    pub fn of(&mut self, types: &Types, ty: Type, row_major: bool) -> Layout {
        match types.kind(ty) {
            TypeKind::Scalar(scalar) => self.vector(scalar.bytes(), 1),
            TypeKind::Vector(scalar, lanes) => self.vector(scalar.bytes(), lanes),
            TypeKind::Matrix(scalar, rows, columns) if self.rules.aligns_vectors() && is_one_vector(ty) => {
                self.vector(scalar.bytes(), rows * columns)
            }
            TypeKind::Matrix(scalar, rows, columns) => {
                let (count, lanes) = if row_major { (rows, columns) } else { (columns, rows) };
                let mut vector = self.vector(scalar.bytes(), lanes);
                // DXC packs a 16-bit matrix's lanes tightly, but leaves the room of 32-bit ones.
                if self.rules == Rules::ConstantBuffer {
                    vector.size = vector.size.max(4 * lanes);
                }
                if count == 1 { Layout { stride: vector.size, ..vector } } else { self.array(vector, count) }
            }
            TypeKind::Array(element, length) => {
                let element = self.of(types, element, row_major);
                let count = match length {
                    Length::Fixed(count) => count,
                    Length::Specialised(id) => types.default_lengths.get(&id).copied().unwrap_or(0),
                    Length::Runtime => 0,
                };
                self.array(element, count)
            }
            TypeKind::Struct(_) => self.of_struct(types, ty).0,
            TypeKind::Address(_) => self.vector(8, 1),
            TypeKind::Foreign(index) if let Some((size, align)) = types.foreign[index as usize].0.layout => {
                Layout { size, align: align.max(1), stride: 0 }
            }
            TypeKind::Foreign(index) if let Some((element, lanes)) = foreign_vector(types, index) => {
                let bytes = self.of(types, element, row_major).size;
                self.vector(bytes, lanes)
            }
            _ => Layout { size: 0, align: 1, stride: 0 },
        }
    }

    /// The offset of each member of a struct.
    pub fn offsets(&mut self, types: &Types, ty: Type) -> &[u32] {
        &self.of_struct(types, ty).1
    }

    fn vector(&self, bytes: u32, lanes: u32) -> Layout {
        let align = if self.rules.aligns_vectors() { bytes * lanes.next_power_of_two().min(4) } else { bytes };
        Layout { size: bytes * lanes, align, stride: 0 }
    }

    fn array(&self, element: Layout, count: u32) -> Layout {
        let align = if self.rules.pads_to_registers() { element.align.max(REGISTER) } else { element.align };
        if element.size == 0 && self.rules.pads_to_registers() && self.rules != Rules::ConstantBuffer {
            return Layout { size: align.saturating_mul(count), align, stride: align };
        }
        let stride = round_up(element.size, align);
        let size = match count {
            1.. if self.rules.packs_registers() || self.rules == Rules::PackedScalar => {
                stride.saturating_mul(count - 1).saturating_add(element.size)
            }
            _ => stride.saturating_mul(count),
        };
        Layout { size, align, stride }
    }

    fn of_struct(&mut self, types: &Types, ty: Type) -> &(Layout, Vec<u32>) {
        if !self.structs.contains_key(&ty) {
            let laid_out = self.place_members(types, ty);
            self.structs.insert(ty, laid_out);
        }
        &self.structs[&ty]
    }

    fn place_members(&mut self, types: &Types, ty: Type) -> (Layout, Vec<u32>) {
        let rules = self.rules;
        let members = types.as_struct(ty).map_or(&[][..], |definition| &definition.members);
        let layouts: Vec<Layout> = members.iter().map(|member| self.of(types, member.ty, member.row_major)).collect();
        let packed = |member: &Member| member.packed_offset.filter(|_| rules != Rules::Structured);
        let separates_precisions =
            rules == Rules::ConstantBuffer && members.iter().any(is_min_precision) && is_buffer_scope(types, ty);

        // Members that name a register keep it, and the others follow the last of those.
        let packed_ends =
            members.iter().zip(&layouts).map(|(member, it)| Some(packed(member)?.saturating_add(it.size)));
        let mut next = packed_ends.flatten().max().unwrap_or(0);
        let (mut end, mut in_min_precision) = (next, false);
        let mut offsets = Vec::with_capacity(members.len());
        for (member, &layout) in members.iter().zip(&layouts) {
            let vulkan = member.vulkan_offset.filter(|_| !matches!(rules, Rules::ConstantBuffer | Rules::Structured));
            if let (None, Some(offset)) = (vulkan, packed(member)) {
                offsets.push(offset);
                continue;
            }
            let sets_precision = separates_precisions && layout.size > 0 && types.innermost(member.ty) == member.ty;
            if sets_precision && in_min_precision != is_min_precision(member) {
                in_min_precision = !in_min_precision;
                next = round_up(next, REGISTER);
            }
            let offset = match vulkan {
                None if rules == Rules::ConstantBuffer && member.ty.is_matrix() => {
                    place_matrix(member, next, || is_buffer_scope(types, ty))
                }
                // An empty struct starts a register in a struct, but not among a buffer's own variables.
                None if rules == Rules::ConstantBuffer
                    && layout.size == 0
                    && types.as_struct(types.innermost(member.ty)).is_some()
                    && !is_buffer_scope(types, ty) =>
                {
                    round_up(next, REGISTER)
                }
                _ => vulkan.unwrap_or_else(|| self.first_fit(member.ty, layout, next)),
            };
            offsets.push(offset);
            next = offset.saturating_add(layout.size);
            end = end.max(next);
        }

        let least_align = if rules.pads_to_registers() && !members.is_empty() { REGISTER } else { 1 };
        let align = layouts.iter().fold(least_align, |align, layout| align.max(layout.align));
        let size = if rules.packs_registers() || matches!(rules, Rules::Scalar | Rules::PackedScalar) {
            end
        } else {
            round_up(end, align)
        };
        (Layout { size, align, stride: 0 }, offsets)
    }

    /// The first offset from `next` on that a member may have.
    fn first_fit(&self, ty: Type, layout: Layout, next: u32) -> u32 {
        let within_register = |align| {
            let offset = round_up(next, align);
            if (offset % REGISTER).saturating_add(layout.size) > REGISTER { round_up(offset, REGISTER) } else { offset }
        };
        match (self.rules, ty.element()) {
            (Rules::ConstantBuffer, _) if layout.size == 0 => next,
            (Rules::ConstantBuffer | Rules::VulkanConstantBuffer, _) => within_register(layout.align),
            (Rules::RelaxedStd140 | Rules::RelaxedStd430, Some(scalar))
                if is_one_vector(ty) && layout.align <= REGISTER =>
            {
                within_register(scalar.bytes())
            }
            _ => round_up(next, layout.align),
        }
    }
}

/// The offset of a matrix in one of Direct3D's constant buffers.
fn place_matrix(member: &Member, next: u32, is_variable: impl FnOnce() -> bool) -> u32 {
    let (ty, bytes) = (member.ty, member.ty.element().map_or(4, Scalar::bytes));
    let vectors = if member.row_major != member.aligns_transposed { ty.rows() } else { ty.lanes() };
    // DXC does not align a buffer's own matrices for their scalar, and finds them the room of 32-bit lanes.
    let is_plain = bytes >= 4 && next.is_multiple_of(bytes) || !is_variable();
    let (offset, lane) = if is_plain { (round_up(next, bytes), bytes) } else { (next, bytes.max(4)) };
    let fits = vectors == 1 && offset % REGISTER + lane * ty.rows() * ty.lanes() <= REGISTER;
    if fits { offset } else { round_up(offset, REGISTER) }
}

/// The element and the length of a vector of foreign scalars.
fn foreign_vector(types: &Types, index: u32) -> Option<(Type, u32)> {
    use crate::types::ForeignTypeOperand::{Literal, Type};
    const OP_TYPE_VECTOR: u32 = 23;
    let (foreign, operands) = &types.foreign[index as usize];
    let (OP_TYPE_VECTOR, &[Type(element), Literal(lanes)]) = (foreign.opcode, &operands[..]) else { return None };
    Some((element, lanes.min(1024)))
}

fn is_one_vector(numeric: Type) -> bool {
    numeric.rows() == 1 || numeric.lanes() == 1
}

fn is_min_precision(member: &Member) -> bool {
    member.packs_as_min_precision || member.ty.element().is_some_and(Scalar::is_min_precision)
}

/// Whether a struct lists the variables of a `cbuffer`. Those alone start a new register where precision changes.
fn is_buffer_scope(types: &Types, ty: Type) -> bool {
    let mut handles = types.interned().filter_map(|interned| types.as_handle(interned));
    handles.any(|it| it.shape == crate::Shape::Block && it.element == ty && !it.flags.contains(HandleFlags::VIEW))
}
