//! How a debugger counts within a variable: by scalars, and by bits with each scalar at its own alignment.

use rustc_hash::FxHashMap;

use crate::{Scalar, Type, Types};

/// A size, or the start of a part.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Extent {
    pub scalars: u32,
    pub bits: u32,
    pub align: u32,
}

/// Remembers, for each aggregate, where each member starts and then its size.
#[derive(Clone, Debug, Default)]
pub struct Extents(FxHashMap<Type, Vec<Extent>>);

impl Extent {
    fn times(self, count: u32) -> Extent {
        Extent { scalars: self.scalars.saturating_mul(count), bits: self.bits.saturating_mul(count), ..self }
    }

    fn aligned(self, align: u32) -> Extent {
        Extent {
            bits: self.bits.checked_next_multiple_of(align).unwrap_or(u32::MAX),
            align: self.align.max(align),
            ..self
        }
    }
}

impl Extents {
    /// Anything that is neither numeric nor an aggregate counts as one 32-bit scalar.
    pub fn size(&mut self, types: &Types, ty: Type) -> Extent {
        if types.is_aggregate(ty) {
            return self.table(types, ty).last().copied().unwrap_or_default();
        }
        let bits = ty.element().filter(|&scalar| scalar != Scalar::Bool).map_or(32, Scalar::bits);
        Extent { scalars: 1, bits, align: bits }.times(ty.rows() * ty.lanes())
    }

    /// Where a lane, row, element or member starts.
    pub fn start(&mut self, types: &Types, ty: Type, part: u32) -> Extent {
        match types.as_struct(ty) {
            Some(_) => self.table(types, ty)[part as usize],
            None => self.size(types, types.part(ty, 0)).times(part),
        }
    }

    /// The lane, row, element or member that holds a scalar, unless the type has no parts.
    pub fn part_at(&mut self, types: &Types, ty: Type, scalar: u32) -> Option<u32> {
        let count = types.part_count(ty)?;
        let part = match types.as_struct(ty) {
            Some(_) => self.table(types, ty).partition_point(|start| start.scalars <= scalar) as u32 - 1,
            None => scalar.checked_div(self.size(types, types.part(ty, 0)).scalars)?,
        };
        (part < count).then_some(part)
    }

    /// The first bit of a scalar, and its type.
    pub fn scalar_at(&mut self, types: &Types, mut ty: Type, mut scalar: u32) -> (u32, Type) {
        let mut bit = 0u32;
        while let Some(part) = self.part_at(types, ty, scalar) {
            let start = self.start(types, ty, part);
            (bit, scalar, ty) = (bit.saturating_add(start.bits), scalar - start.scalars, types.part(ty, part));
        }
        (bit, ty)
    }

    fn table(&mut self, types: &Types, ty: Type) -> &[Extent] {
        if !self.0.contains_key(&ty) {
            let (mut table, mut end) = (Vec::new(), Extent { align: 8, ..Extent::default() });
            match types.as_struct(ty) {
                Some(definition) => {
                    for member in &definition.members {
                        let size = self.size(types, member.ty);
                        end = end.aligned(size.align);
                        table.push(end);
                        (end.scalars, end.bits) =
                            (end.scalars.saturating_add(size.scalars), end.bits.saturating_add(size.bits));
                    }
                }
                None => end = self.start(types, ty, types.part_count(ty).unwrap_or(0)),
            }
            table.push(end.aligned(end.align));
            self.0.insert(ty, table);
        }
        &self.0[&ty]
    }
}

impl Scalar {
    /// Its name in HLSL, which GLSL shares where it has one.
    pub fn source_name(self) -> &'static str {
        [
            "bool",
            "int8_t",
            "uint8_t",
            "int16_t",
            "uint16_t",
            "int",
            "uint",
            "int64_t",
            "uint64_t",
            "min16int",
            "min16uint",
            "half",
            "float",
            "double",
            "min16float",
        ][self as usize]
    }
}
