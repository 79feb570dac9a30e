//! What can be read and written: memory and texels, whole or in part.

use chiaro_front::lanes;
use chiaro_hlsl_decl::{Base, BitRange, Object, Ty};
use chiaro_ir::{Op, Space, Type, Value};
use chiaro_source::{Result, Span};
use smallvec::SmallVec;

use super::Lowerer;
use crate::hir::{Expr, ExprFlags, ExprId, ExprKind, Storage};

#[derive(Clone)]
pub(super) struct Place {
    whole: Whole,
    whole_ty: Ty,
    part: Part,
    pub ty: Ty,
    pub precise: bool,
}

#[derive(Clone, Copy)]
enum Whole {
    Memory(Value),
    Texel { object: Object, texture: Value, coordinate: Value, sample: Value },
}

/// A matrix's lane is 4 times its row, plus its column.
type Lanes = SmallVec<[u8; 16]>;

#[derive(Clone)]
enum Part {
    All,
    Lanes(Lanes),
    /// A vector's lane that is chosen at run time.
    Lane(Value),
    Bits(BitRange),
    /// The first scalars of an aggregate, seen as another type.
    Cast,
}

impl Place {
    pub fn memory(pointer: Value, ty: Ty) -> Place {
        Place { whole: Whole::Memory(pointer), whole_ty: ty, part: Part::All, ty, precise: false }
    }

    pub fn whole_pointer(&self) -> Option<Value> {
        match (self.whole, &self.part) {
            (Whole::Memory(pointer), Part::All) => Some(pointer),
            _ => None,
        }
    }

    /// Narrows it to some of its own lanes.
    fn pick(mut self, lanes: impl Iterator<Item = u8>, ty: Ty) -> Place {
        let columns = self.ty.columns() as u8;
        match &self.part {
            Part::All if !self.ty.is_scalar() => self.part = Part::Lanes(lanes.collect()),
            Part::Lanes(outer) => {
                self.part = Part::Lanes(lanes.map(|lane| outer[usize::from(lane / 4 * columns + lane % 4)]).collect())
            }
            _ => {}
        }
        Place { ty, ..self }
    }
}

/// The lanes of a matrix's first rows and columns.
fn corner(ty: Ty) -> impl Iterator<Item = u8> {
    (0..ty.rows() as u8).flat_map(move |row| (0..ty.columns() as u8).map(move |column| row * 4 + column))
}

impl Lowerer<'_, '_, '_> {
    pub(super) fn space_of(&self, place: &Place) -> Option<Space> {
        self.b.type_of(place.whole_pointer()?).space()
    }

    /// Whether an expression is a plain pointer's target, and not one that will become an SSA value.
    pub(super) fn is_in_memory(&self, expr: ExprId) -> bool {
        match self.hir[expr].kind {
            ExprKind::Field(..) => true,
            ExprKind::Index(whole, _) => self.is_aggregate(self.hir[whole].ty) || self.is_in_memory(whole),
            ExprKind::Global(global) => self.hir[global].storage != Storage::Constant,
            ExprKind::Intrinsic { .. } => self.hir[expr].flags.contains(ExprFlags::PLACE),
            _ => false,
        }
    }

    /// Evaluates an expression to a place. A value that has none is put in a new variable.
    pub(super) fn place(&mut self, expr: ExprId) -> Result<Place> {
        let Expr { kind, ty, flags, span, .. } = self.hir[expr];
        let is_place = flags.contains(ExprFlags::PLACE);
        let place = match kind {
            ExprKind::Local(local) if self.has_memory(local) => Place::memory(self.local(local), ty),
            ExprKind::Global(global) if self.is_aggregate(ty) || self.is_in_memory(expr) => {
                Place::memory(self.global(global)?, ty)
            }
            ExprKind::This => Place::memory(self.this, ty),
            ExprKind::Field(whole, slot) => Place::memory(self.member(whole, slot)?, ty),
            ExprKind::BitField(whole, bits) => Place { part: Part::Bits(bits), ..self.place(whole)? },
            ExprKind::Swizzle(whole, lanes) if is_place => {
                self.place(whole)?.pick(lanes.into_iter().take(ty.size() as usize), ty)
            }
            ExprKind::Convert(whole) if is_place && self.is_aggregate(ty) => {
                Place { part: Part::Cast, ty, ..self.place(whole)? }
            }
            ExprKind::Convert(whole) if is_place => self.place(whole)?.pick(corner(ty), ty),
            ExprKind::Index(whole, index) => {
                let (whole, index) = (self.place(whole)?, self.value(index)?);
                self.b.loc = span.loc();
                self.element(whole, index, ty)?
            }
            ExprKind::Contents(buffer) => {
                let buffer = self.value(buffer)?;
                Place::memory(self.b.contents(buffer), ty)
            }
            ExprKind::Texel { texture, coordinate, lod_or_sample }
                if let Some(object) = self.unit.types.as_object(self.hir[texture].ty) =>
            {
                let (texture, sample) =
                    (self.value(texture)?, lod_or_sample.map_or(Ok(Value::ABSENT), |it| self.value(it))?);
                let whole = Whole::Texel { object, texture, coordinate: self.value(coordinate)?, sample };
                Place { whole, ..Place::memory(Value::ABSENT, ty) }
            }
            ExprKind::Assign(..) | ExprKind::Update { gives_old: false, .. } => self.assignment(expr)?.0,
            ExprKind::Intrinsic { call, object, args } if is_place => {
                Place::memory(self.intrinsic(&self.hir[call], object, self.hir.exprs(args), span)?, ty)
            }
            _ => {
                let operand = self.computed(expr)?;
                Place::memory(if self.is_aggregate(ty) { operand } else { self.copied(operand, ty) }, ty)
            }
        };
        Ok(Place { precise: flags.contains(ExprFlags::PRECISE), ..place })
    }

    fn element(&mut self, whole: Place, index: Value, ty: Ty) -> Result<Place> {
        if let Some(pointer) = whole.whole_pointer() {
            return Ok(Place::memory(self.b.access(pointer, index), ty));
        }
        let count = if whole.ty.is_matrix() { whole.ty.rows() } else { whole.ty.columns() };
        let known = self.b.cx.constants.bits(index).map(|it| it.min(u64::from(count) - 1) as u8);
        match (known, &whole.part) {
            _ if self.is_aggregate(whole.ty) => {
                Ok(Place::memory(self.read(&whole).map(|pointer| self.b.access(pointer, index))?, ty))
            }
            (Some(row), _) if whole.ty.is_matrix() => Ok(whole.pick(corner(ty).map(|column| row * 4 + column), ty)),
            (Some(lane), _) => Ok(whole.pick([lane].into_iter(), ty)),
            // Only a corner of a matrix is a matrix.
            _ if whole.ty.is_matrix()
                && let Whole::Memory(matrix) = whole.whole =>
            {
                let row = Ty::vector(ty.base().unwrap_or(Base::Float), whole.whole_ty.columns());
                Ok(Place::memory(self.b.access(matrix, index), row).pick(corner(ty), ty))
            }
            (None, Part::Lanes(lanes)) => {
                let lane = lanes::at_index(self.b, lanes, index);
                let (Whole::Memory(matrix), true) = (whole.whole, whole.whole_ty.is_matrix()) else {
                    return Ok(Place { part: Part::Lane(lane), ty, ..whole });
                };
                let four = self.b.u32(4);
                let position = [Op::UDiv, Op::URem].map(|op| self.b.apply(op, &[lane, four]));
                Ok(Place::memory(position.into_iter().fold(matrix, |pointer, index| self.b.access(pointer, index)), ty))
            }
            (None, _) => Ok(Place { part: Part::Lane(index), ty, ..whole }),
        }
    }

    /// The pointer that an atomic operation needs.
    pub(super) fn pointer_to(&mut self, place: &Place, at: Span) -> Result<Value> {
        match (place.whole, &place.part) {
            (Whole::Memory(pointer), Part::All) => Ok(pointer),
            (Whole::Memory(pointer), Part::Lanes(lanes)) if lanes.len() == 1 => {
                Ok(lanes::pointer(self.b, pointer, lanes[0]))
            }
            (Whole::Memory(pointer), &Part::Lane(index)) => Ok(self.b.access(pointer, index)),
            (Whole::Texel { texture, coordinate, sample, .. }, _)
                if place.whole_ty.is_numeric() && place.whole_ty.size() == 1 =>
            {
                let texel = self.ir_type(place.ty).element().map_or(Type::VOID, Type::scalar);
                Ok(self.b.op(Op::TexelAddress, texel.pointer(Space::Texel), &[texture, coordinate, sample]))
            }
            _ => bail!(at, "an atomic operation needs a whole scalar, not part of a texel or a bit-field"),
        }
    }

    pub(super) fn load_operand(&mut self, pointer: Value, ty: Ty) -> Value {
        if self.is_aggregate(ty) { pointer } else { self.b.load(pointer) }
    }

    pub(super) fn store_operand(&mut self, pointer: Value, operand: Value, ty: Ty) {
        if self.is_aggregate(ty) && self.b.type_of(operand).is_pointer() {
            self.b.op(Op::Copy, Type::VOID, &[pointer, operand]);
        } else {
            self.b.store(pointer, operand);
        }
    }

    fn read_whole(&mut self, place: &Place) -> Value {
        match place.whole {
            Whole::Memory(pointer) => self.load_operand(pointer, place.whole_ty),
            Whole::Texel { object, texture, coordinate, sample } => {
                chiaro_hlsl_builtins::load_texel(self.unit, self.b, object, texture, coordinate, sample)
            }
        }
    }

    /// A place's operand.
    pub(super) fn read(&mut self, place: &Place) -> Result<Value> {
        let (whole, ty) = (self.read_whole(place), self.ir_type(place.ty));
        Ok(match &place.part {
            Part::All => whole,
            Part::Lanes(lanes) => lanes::pick(self.b, whole, lanes, ty),
            &Part::Lane(index) => self.b.op(Op::ExtractDynamic, ty, &[whole, index]),
            &Part::Bits(bits) => self.bits_of(whole, bits, place.ty),
            Part::Cast => self.convert(whole, place.whole_ty, place.ty)?,
        })
    }

    /// A bit-field of the integer that holds it.
    pub(super) fn bits_of(&mut self, holder: Value, bits: BitRange, ty: Ty) -> Value {
        let is_unsigned = self.unit.types.as_enum(ty).is_some_and(|it| it.is_either_sign || it.is_held_signed);
        let (held, result) = (self.ir_type(ty.holder()), self.ir_type(ty));
        let Some(scalar) = held.element() else { return holder };
        let (offset, width) = (self.b.u32(bits.offset), self.b.u32(bits.width));
        let holder = self.b.convert(holder, scalar);
        let field = self.b.op(
            if scalar.is_signed() && !is_unsigned { Op::SBitExtract } else { Op::UBitExtract },
            held,
            &[holder, offset, width],
        );
        self.convert_numeric(field, result)
    }

    /// The integer that holds a bit-field, with that field replaced.
    pub(super) fn with_bits(&mut self, holder: Value, bits: BitRange, field: Value) -> Value {
        let ty = self.b.type_of(holder);
        let Some(scalar) = ty.element().filter(|scalar| scalar.is_int()) else { return field };
        let (field, offset, width) = (self.b.convert(field, scalar), self.b.u32(bits.offset), self.b.u32(bits.width));
        self.b.op(Op::BitInsert, ty, &[holder, field, offset, width])
    }

    pub(super) fn precise(&mut self, value: Value) -> Value {
        let ty = self.b.type_of(value);
        if ty.is_numeric() { self.b.op(Op::Precise, ty, &[value]) } else { value }
    }

    /// Writes a place, and gives what it then holds, which a bit-field may have cut.
    pub(super) fn assign(&mut self, place: &Place, operand: Value) -> Result<Value> {
        self.write(place, operand)?;
        if matches!(place.part, Part::Bits(_)) { self.read(place) } else { Ok(operand) }
    }

    pub(super) fn write(&mut self, place: &Place, operand: Value) -> Result<()> {
        let operand = if place.precise { self.precise(operand) } else { operand };
        let whole = match (&place.part, place.whole) {
            (Part::All, _) => operand,
            (&Part::Lane(index), Whole::Memory(pointer)) => {
                let lane = self.b.access(pointer, index);
                self.b.store(lane, operand);
                return Ok(());
            }
            (Part::Lanes(picked), Whole::Memory(pointer)) => {
                lanes::store(self.b, pointer, picked, operand);
                return Ok(());
            }
            (part, _) => {
                let old = self.read_whole(place);
                match part {
                    Part::Cast => self.overlaid(old, place.whole_ty, operand, place.ty)?,
                    _ => self.merged(old, part, operand),
                }
            }
        };
        match place.whole {
            Whole::Memory(pointer) => self.store_operand(pointer, whole, place.whole_ty),
            Whole::Texel { object, texture, coordinate, sample } => {
                chiaro_hlsl_builtins::store_texel(self.unit, self.b, object, texture, coordinate, sample, whole);
            }
        }
        Ok(())
    }

    /// A vector or an integer with one part replaced.
    fn merged(&mut self, old: Value, part: &Part, new: Value) -> Value {
        let ty = self.b.type_of(old);
        match part {
            Part::All | Part::Cast => new,
            &Part::Lane(index) => self.b.op(Op::InsertDynamic, ty, &[old, new, index]),
            &Part::Bits(bits) => self.with_bits(old, bits, new),
            Part::Lanes(picked) => lanes::replace(self.b, old, picked, new),
        }
    }
}
