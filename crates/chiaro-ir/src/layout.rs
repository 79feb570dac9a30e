//! Where the parts of a type lie in a buffer, under each target's rules.

use rustc_hash::FxHashMap;

use crate::{Length, Type, TypeKind, Types};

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
        Scalar,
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
            TypeKind::Matrix(scalar, rows, columns) => {
                let (count, lanes) = if row_major { (rows, columns) } else { (columns, rows) };
                let vector = self.vector(scalar.bytes(), lanes);
                if count == 1 { Layout { stride: vector.size, ..vector } } else { self.array(vector, count) }
            }
            TypeKind::Array(element, length) => {
                let element = self.of(types, element, row_major);
                self.array(element, if let Length::Fixed(count) = length { count } else { 0 })
            }
            TypeKind::Struct(_) => self.of_struct(types, ty).0,
            TypeKind::Address(_) => self.vector(8, 1),
            _ => Layout { size: 0, align: 1, stride: 0 },
        }
    }

    /// The offset of each member of a struct.
    pub fn offsets(&mut self, types: &Types, ty: Type) -> &[u32] {
        &self.of_struct(types, ty).1
    }

    fn pads_to_registers(&self) -> bool {
        matches!(self.rules, Rules::ConstantBuffer | Rules::Std140 | Rules::RelaxedStd140)
    }

    fn vector(&self, bytes: u32, lanes: u32) -> Layout {
        let natural = matches!(self.rules, Rules::ConstantBuffer | Rules::Structured | Rules::Scalar);
        Layout {
            size: bytes * lanes,
            align: if natural { bytes } else { bytes * lanes.next_power_of_two() },
            stride: 0,
        }
    }

    fn array(&self, element: Layout, count: u32) -> Layout {
        let align = if self.pads_to_registers() { element.align.max(REGISTER) } else { element.align };
        let stride = round_up(element.size, align);
        let size = match self.rules {
            Rules::ConstantBuffer if count > 0 => stride.saturating_mul(count - 1).saturating_add(element.size),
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
        let members = types.as_struct(ty).map_or(&[][..], |definition| &definition.members);
        let relaxed = matches!(self.rules, Rules::RelaxedStd140 | Rules::RelaxedStd430);
        let mut align = if self.pads_to_registers() { REGISTER } else { 1 };
        let (mut end, mut offsets) = (0, Vec::with_capacity(members.len()));
        for member in members {
            let layout = self.of(types, member.ty, member.row_major);
            align = align.max(layout.align);
            let mut offset = match member.ty.element() {
                _ if layout.size == 0 && self.rules == Rules::ConstantBuffer => end,
                Some(scalar) if relaxed && member.ty.is_vector() => round_up(end, scalar.bytes()),
                _ => round_up(end, layout.align),
            };
            if (relaxed && member.ty.is_vector() || self.rules == Rules::ConstantBuffer)
                && (offset % REGISTER).saturating_add(layout.size) > REGISTER
            {
                offset = round_up(offset, REGISTER);
            }
            let explicit = match self.rules {
                Rules::ConstantBuffer => member.packed_offset,
                Rules::Structured => None,
                _ => member.vulkan_offset.or(member.packed_offset),
            };
            offset = explicit.unwrap_or(offset);
            offsets.push(offset);
            end = end.max(offset.saturating_add(layout.size));
        }
        let size = if self.rules == Rules::ConstantBuffer { end } else { round_up(end, align) };
        (Layout { size, align, stride: 0 }, offsets)
    }
}
