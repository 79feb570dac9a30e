//! Values and memory. Both are lists of cells: one for each scalar or handle, with aggregates laid out flat.

use chiaro_ir::eval::{self, Lanes};
use chiaro_ir::layout::{Layouts, Rules};
use chiaro_ir::{Context, Denormals, GlobalId, Length, Op, Scalar, Type, TypeKind};
use rustc_hash::FxHashMap;
use smallvec::smallvec;

use crate::Step;

/// How many cells each type takes.
#[derive(Default)]
pub struct Sizes {
    /// For an aggregate, where each member or the second element starts, and then its size.
    aggregates: FxHashMap<Type, Vec<usize>>,
    /// The values of the specialisation constants that are integers.
    pub lengths: FxHashMap<GlobalId, u32>,
}

impl Sizes {
    pub fn measure(&mut self, cx: &Context, ty: Type) -> usize {
        if cx.types.is_aggregate(ty) && !self.aggregates.contains_key(&ty) {
            let mut offsets = vec![0_usize];
            if let Some(definition) = cx.types.as_struct(ty) {
                for member in &definition.members {
                    offsets.push(offsets[offsets.len() - 1].saturating_add(self.measure(cx, member.ty)));
                }
            } else {
                let element = self.measure(cx, cx.types.part(ty, 0));
                offsets.push(element.saturating_mul(self.count(cx, ty).unwrap_or(0) as usize));
            }
            self.aggregates.insert(ty, offsets);
        }
        self.of(ty)
    }

    /// Of a type that has been measured. A runtime array takes none.
    pub fn of(&self, ty: Type) -> usize {
        match ty.is_numeric() {
            true => (ty.rows() * ty.lanes()) as usize,
            false => self.aggregates.get(&ty).map_or(1, |offsets| offsets[offsets.len() - 1]),
        }
    }

    /// How many parts a type has, unless it is a runtime array.
    pub fn count(&self, cx: &Context, ty: Type) -> Option<u32> {
        match cx.types.kind(ty) {
            TypeKind::Array(_, Length::Specialised(id)) => self.lengths.get(&id).copied(),
            _ => cx.types.part_count(ty),
        }
    }

    /// The cells that a part takes within its whole.
    pub fn part(&self, cx: &Context, ty: Type, index: u32) -> std::ops::Range<usize> {
        let size = self.of(cx.types.part(ty, index));
        let start = match cx.types.as_struct(ty) {
            Some(_) => self.aggregates[&ty][index as usize],
            None => size.saturating_mul(index as usize),
        };
        start..start.saturating_add(size)
    }
}

/// A bad index is only a fault once the pointer is used, so the pointer remembers it.
#[derive(Clone, Copy)]
pub enum Pointer {
    Into {
        block: usize,
        offset: usize,
    },
    /// `lane_stride` is the bytes between a vector's lanes if they are not adjacent, and otherwise 0.
    Raw {
        block: usize,
        byte: usize,
        row_major: bool,
        lane_stride: usize,
    },
    /// An element of a resource's declaration.
    Resource {
        global: usize,
        element: usize,
    },
    Stray {
        index: u32,
        count: usize,
    },
}

impl Pointer {
    pub fn encode(self) -> Lanes {
        let words = match self {
            Pointer::Into { block, offset } => [0, block, offset, 0],
            Pointer::Raw { block, byte, row_major, lane_stride } => {
                [1 + usize::from(row_major), block, byte, lane_stride]
            }
            Pointer::Resource { global, element } => [3, global, element, 0],
            Pointer::Stray { index, count } => [4, index as usize, count, 0],
        };
        words.map(|word| word as u64).into()
    }

    pub fn decode(cells: &[u64]) -> Step<Pointer> {
        let &[kind, a, b, c] = cells else { return Err("this pointer is undefined".into()) };
        let [a, b, lane_stride] = [a, b, c].map(|word| word as usize);
        Ok(match kind {
            0 => Pointer::Into { block: a, offset: b },
            1 | 2 => Pointer::Raw { block: a, byte: b, row_major: kind == 2, lane_stride },
            3 => Pointer::Resource { global: a, element: b },
            _ => Pointer::Stray { index: a as u32, count: b },
        })
    }
}

pub struct Memory<'a> {
    cx: &'a Context,
    pub sizes: Sizes,
    /// The cells of a raw buffer hold 32 bits each, and pointers into it count bytes.
    pub blocks: Vec<Vec<u64>>,
    pub layouts: Layouts,
}

impl<'a> Memory<'a> {
    pub fn new(cx: &'a Context, sizes: Sizes) -> Memory<'a> {
        Memory { cx, sizes, blocks: Vec::new(), layouts: Layouts::new(Rules::Structured) }
    }

    pub fn add(&mut self, cells: Vec<u64>) -> usize {
        self.blocks.push(cells);
        self.blocks.len() - 1
    }

    /// A pointer to a part of the `whole` that `base` points to.
    pub fn access(&mut self, base: Pointer, whole: Type, index: u32) -> Pointer {
        let (cx, part) = (self.cx, self.cx.types.part(whole, index));
        let count = match (self.sizes.count(cx, whole), base) {
            (Some(count), _) => count as usize,
            (None, Pointer::Into { block, offset }) => {
                self.blocks[block].len().saturating_sub(offset) / self.sizes.of(part).max(1)
            }
            (None, _) => usize::MAX,
        };
        let start = self.sizes.part(cx, whole, index).start;
        match base {
            Pointer::Stray { .. } => base,
            _ if index as usize >= count => Pointer::Stray { index, count },
            Pointer::Into { block, offset } => Pointer::Into { block, offset: offset + start },
            Pointer::Resource { global, element } => {
                Pointer::Resource { global, element: element.saturating_add(start) }
            }
            Pointer::Raw { block, byte, mut row_major, lane_stride } => {
                let layout = self.layouts.of(&cx.types, whole, row_major);
                let (stride, scalar) = (layout.stride as usize, whole.element().map_or(0, Scalar::bytes) as usize);
                let (step, lane_stride) = match cx.types.kind(whole) {
                    TypeKind::Vector(..) => (lane_stride.max(scalar), 0),
                    TypeKind::Matrix(_, rows, _) if !row_major => (scalar, scalar * rows as usize),
                    _ => (stride, 0),
                };
                let mut offset = step.saturating_mul(index as usize);
                if let Some(definition) = cx.types.as_struct(whole) {
                    offset = self.layouts.offsets(&cx.types, whole)[index as usize] as usize;
                    row_major = definition.members[index as usize].row_major;
                }
                Pointer::Raw { block, byte: byte.saturating_add(offset), row_major, lane_stride }
            }
        }
    }

    pub fn load(&mut self, pointer: Pointer, ty: Type) -> Step<Lanes> {
        let mut value: Lanes = smallvec![0; self.sizes.of(ty)];
        self.transfer(pointer, ty, &mut value, false).map(|()| value)
    }

    pub fn store(&mut self, pointer: Pointer, ty: Type, mut value: Lanes) -> Step {
        self.transfer(pointer, ty, &mut value, true)
    }

    fn transfer(&mut self, pointer: Pointer, ty: Type, value: &mut [u64], is_store: bool) -> Step {
        match (pointer, ty.element().filter(|_| ty.is_scalar())) {
            (Pointer::Stray { index, count }, _) => return Err(out_of_bounds(index, count)),
            (Pointer::Resource { .. }, _) => return Err("only one handle at a time can be read".into()),
            (Pointer::Into { block, offset }, _) => {
                let cells = self.blocks.get_mut(block).and_then(|it| it.get_mut(offset..offset + value.len()));
                let cells = cells.ok_or("this access is out of bounds")?;
                if is_store { cells.copy_from_slice(value) } else { value.copy_from_slice(cells) }
            }
            (Pointer::Raw { block, byte, .. }, Some(scalar)) => {
                transfer_bytes(&mut self.blocks[block], byte, scalar, &mut value[0], is_store)?;
            }
            (Pointer::Raw { .. }, None) => {
                for index in 0..self.sizes.count(self.cx, ty).unwrap_or(0) {
                    let (part, cells) = (self.access(pointer, ty, index), self.sizes.part(self.cx, ty, index));
                    self.transfer(part, self.cx.types.part(ty, index), &mut value[cells], is_store)?;
                }
            }
        }
        Ok(())
    }
}

pub fn out_of_bounds(index: u32, count: usize) -> String {
    format!("index {} is out of bounds for a length of {count}", index as i32)
}

fn transfer_bytes(words: &mut [u64], start: usize, scalar: Scalar, value: &mut u64, is_store: bool) -> Step {
    let (bytes, length) = (scalar.bytes() as usize, words.len() * 4);
    if start.saturating_add(bytes) > length {
        return Err(format!("{bytes} bytes at offset {start} are out of bounds for a buffer of {length}"));
    }
    if !start.is_multiple_of(bytes.min(4)) {
        return Err(format!("offset {start} is not a multiple of {}", bytes.min(4)));
    }
    // A minimum-precision number takes 32 bits in memory.
    let (wide, widen) = match scalar {
        Scalar::MinF16 => (Scalar::F32, Op::FConvert),
        Scalar::MinI16 => (Scalar::I32, Op::SConvert),
        _ => (scalar, Op::Bitcast),
    };
    let convert = |to, from, bits| eval::lane(widen, to, from, [bits, 0, 0], 0, Denormals::Any).unwrap_or(bits);
    let (written, mut read) = (convert(wide, scalar, *value), 0);
    for at in 0..bytes {
        let (word, shift) = (&mut words[(start + at) / 4], (start + at) % 4 * 8);
        if is_store {
            *word = *word & !(0xFF << shift) | (written >> (8 * at) & 0xFF) << shift;
        }
        read |= (*word >> shift & 0xFF) << (8 * at);
    }
    *value = if scalar == Scalar::Bool { u64::from(read != 0) } else { convert(scalar, wide, read) };
    Ok(())
}
