//! Constructors, initialiser lists and flat casts, which all pour scalars from some values into another.

use chiaro_hlsl_decl::{BitRange, Ty, TyKind};
use chiaro_ir::{Op, Space, Value};
use chiaro_source::{Limit, Result};
use smallvec::SmallVec;

use super::Lowerer;
use crate::hir::{ExprFlags, ExprId, ExprKind};

/// A value that is not in memory yet.
#[derive(Clone)]
pub(super) enum Assembly {
    /// An operand, or a constant of any type.
    Whole(Value),
    /// The members or elements of an aggregate.
    Parts(Vec<Assembly>),
}

/// What is left to pour: operands or constants, the next one last.
struct Source {
    items: Vec<(Value, Ty)>,
    /// Whether its one scalar is never used up.
    repeats: bool,
    /// Whether a bit-field gives the whole integer that holds it, as it does in a cast to a type that has none.
    unpacks: bool,
}

impl Lowerer<'_, '_, '_> {
    /// The constant that an expression of any type folds to.
    pub(super) fn folded(&mut self, expr: ExprId) -> Result<Option<Value>> {
        Ok(match self.assembled(expr)? {
            Assembly::Whole(value) if value.is_constant() => Some(value),
            _ => None,
        })
    }

    /// Evaluates an expression, keeping an aggregate out of memory if it can.
    pub(super) fn assembled(&mut self, expr: ExprId) -> Result<Assembly> {
        let hir = self.hir;
        let ty = hir[expr].ty;
        match hir[expr].kind {
            ExprKind::Init(list) if hir.exprs(list).is_empty() && self.unit.types.leaves(ty) > 0 => {
                Ok(Assembly::Parts(Vec::new()))
            }
            ExprKind::Init(list) => {
                let mut items = Vec::with_capacity(hir.exprs(list).len());
                let may_change = hir[expr].flags.contains(ExprFlags::ASSIGNS);
                for &item in hir.exprs(list) {
                    let own = hir[item].ty;
                    items.push(match self.item(item)? {
                        operand if may_change && self.is_aggregate(own) => (self.copied(operand, own), own),
                        operand => (operand, own),
                    });
                }
                items.reverse();
                self.b.loc = hir[expr].span.loc();
                self.pour(&mut Source { items, repeats: false, unpacks: false }, ty)
            }
            _ if !self.is_aggregate(ty) || !hir[expr].flags.contains(ExprFlags::CONSTANT) => {
                self.operand(expr).map(Assembly::Whole)
            }
            ExprKind::Convert(source) => {
                let operand = self.item(source)?;
                self.flat_cast(operand, hir[source].ty, ty)
            }
            _ => {
                let operand = self.operand(expr)?;
                self.flat_cast(operand, ty, ty)
            }
        }
    }

    /// An operand, or a constant.
    fn item(&mut self, expr: ExprId) -> Result<Value> {
        Ok(match self.assembled(expr)? {
            Assembly::Whole(value) => value,
            parts => self.materialise(parts, self.hir[expr].ty),
        })
    }

    pub(super) fn flat_cast(&mut self, operand: Value, from: Ty, to: Ty) -> Result<Assembly> {
        let repeats = !self.is_aggregate(from) && from.size() == 1;
        if repeats && self.b.cx.constants.uniform_bits(operand) == Some(0) {
            let ty = self.ir_type(to);
            return Ok(Assembly::Whole(self.b.cx.zero(ty)));
        }
        let unpacks = !self.unit.types.has_bit_fields(to);
        self.pour(&mut Source { items: vec![(operand, from)], repeats, unpacks }, to)
    }

    /// An aggregate whose first scalars are replaced by those of a smaller operand.
    pub(super) fn overlaid(&mut self, old: Value, ty: Ty, new: Value, new_ty: Ty) -> Result<Value> {
        let mut source = Source { items: vec![(old, ty)], repeats: false, unpacks: false };
        self.pour(&mut source, new_ty)?;
        source.items.push((new, new_ty));
        self.pour(&mut source, ty).map(|assembly| self.materialise(assembly, ty))
    }

    /// The operand for an assembly.
    pub(super) fn materialise(&mut self, assembly: Assembly, ty: Ty) -> Value {
        match assembly {
            Assembly::Whole(value) if !self.is_aggregate(ty) => value,
            _ => {
                let variable = self.temporary(ty);
                self.store_assembly(variable, assembly);
                variable
            }
        }
    }

    pub(super) fn store_assembly(&mut self, target: Value, assembly: Assembly) {
        match assembly {
            Assembly::Whole(source) if self.b.type_of(source).is_pointer() => {
                self.b.op(Op::Copy, chiaro_ir::Type::VOID, &[target, source]);
            }
            Assembly::Whole(value) => self.b.store(target, value),
            Assembly::Parts(parts) => {
                for (index, part) in (0..).zip(parts) {
                    let member = self.b.access_at(target, index);
                    self.store_assembly(member, part);
                }
            }
        }
    }

    /// Takes a value of a type from a source.
    fn pour(&mut self, source: &mut Source, ty: Ty) -> Result<Assembly> {
        self.unit.budget.check(Limit::Instructions, self.b.func.insts.len() as u64, self.b.loc)?;
        if !self.is_aggregate(ty) {
            return self.pour_value(source, ty).map(Assembly::Whole);
        }
        let lowered = self.ir_type(ty);
        if self.unit.types.leaves(ty) == 0 {
            return Ok(Assembly::Whole(self.b.cx.zero(lowered)));
        }
        // Memory that holds constants is taken apart, so that the result is a constant too.
        let is_whole = |this: &Self, &(operand, own): &(Value, Ty)| {
            own == ty && this.b.type_of(operand).space() != Some(Space::Constant)
        };
        if let Some((operand, _)) = source.items.pop_if(|item| is_whole(self, item)) {
            return Ok(Assembly::Whole(operand));
        }
        let parts = match self.unit.types.kind(ty) {
            TyKind::Array(element, length) if source.repeats => {
                vec![self.pour(source, element)?; length.unwrap_or(0) as usize]
            }
            TyKind::Array(element, length) => {
                (0..length.unwrap_or(0)).map(|_| self.pour(source, element)).collect::<Result<_>>()?
            }
            _ => self.pour_struct(source, ty)?,
        };
        let constant = |part: &Assembly| match *part {
            Assembly::Whole(value) if value.is_constant() => Some(value),
            _ => None,
        };
        Ok(match parts.iter().map(constant).collect::<Option<Vec<_>>>() {
            Some(constants) => Assembly::Whole(self.b.cx.constants.composite(lowered, &constants)),
            None => Assembly::Parts(parts),
        })
    }

    fn pour_struct(&mut self, source: &mut Source, ty: Ty) -> Result<Vec<Assembly>> {
        let mut parts = Vec::new();
        for (member, slot, bits) in self.members(ty) {
            let Some(bits) = bits else {
                parts.push(self.pour(source, member)?);
                continue;
            };
            let field = self.pour_value(source, if source.repeats { member.holder() } else { member })?;
            if bits.width == 0 {
                continue;
            }
            // A scalar that is cast to a struct goes into each integer that holds bit-fields, not into each field.
            if source.repeats {
                parts.extend((slot as usize == parts.len()).then_some(Assembly::Whole(field)));
                continue;
            }
            if slot as usize == parts.len() {
                let holder = self.ir_type(member.holder());
                parts.push(Assembly::Whole(self.b.cx.zero(holder)));
            }
            if let Some(&Assembly::Whole(holder)) = parts.last() {
                parts[slot as usize] = Assembly::Whole(self.with_bits(holder, bits, field));
            }
        }
        Ok(parts)
    }

    /// The type, slot and bits of a struct's base and fields.
    fn members(&self, ty: Ty) -> Vec<(Ty, u32, Option<BitRange>)> {
        let Some(definition) = self.unit.types.as_struct(ty) else { return Vec::new() };
        let fields = definition.fields.iter().map(|field| (field.variable.ty, field.slot, field.bits));
        definition.base.map(|base| (base, 0, None)).into_iter().chain(fields).collect()
    }

    /// Takes a numeric value or an object from a source.
    fn pour_value(&mut self, source: &mut Source, ty: Ty) -> Result<Value> {
        let target = self.ir_type(ty);
        let mut pieces = SmallVec::<[Value; 4]>::new();
        let mut wanted = ty.size();
        while wanted > 0 {
            let Some((operand, own)) = (if source.repeats { source.items.last().copied() } else { source.items.pop() })
            else {
                bail!(self.b.loc, "too few elements to make a '{}'", self.unit.describe(ty));
            };
            let is_same_shape = (own.rows(), own.columns()) == (ty.rows(), ty.columns()) && pieces.is_empty();
            if !self.is_aggregate(own) && (source.repeats || is_same_shape) {
                let Some(converted) = self.convert_whole(operand, own, ty) else {
                    if own == Ty::ERROR || ty == Ty::ERROR {
                        return Err(chiaro_front::already_reported());
                    }
                    let (from, to) = (self.unit.describe(own), self.unit.describe(ty));
                    bail!(self.b.loc, "cannot convert from '{from}' to '{to}'");
                };
                return Ok(converted);
            }
            // A vector takes whole vectors that fit.
            let fits = own.size() == 1 || own.is_vector() && ty.is_vector() && own.size() <= wanted;
            if self.is_aggregate(own) || !fits {
                self.take_apart(operand, own, source);
                continue;
            }
            let scalar = target.element().unwrap_or(chiaro_ir::Scalar::U32);
            pieces.push(self.convert_numeric(operand, chiaro_ir::Type::lanes_of(scalar, own.size())));
            wanted -= own.size();
        }
        Ok(self.b.assemble(target, &pieces))
    }

    /// Puts the parts of an item back in a source.
    fn take_apart(&mut self, whole: Value, ty: Ty, source: &mut Source) {
        let first = source.items.len();
        let part = |this: &mut Self, index, ty| match this.b.type_of(whole).is_pointer() {
            true => {
                let pointer = this.b.access_at(whole, index);
                this.load_operand(pointer, ty)
            }
            false => this.b.extract(whole, index),
        };
        match self.unit.types.kind(ty) {
            _ if self.unit.types.leaves(ty) == 0 => {}
            TyKind::Vector(base, _) | TyKind::Matrix(base, ..) => {
                source.items.extend(self.b.scalars(whole).into_iter().map(|scalar| (scalar, Ty::scalar(base))));
            }
            TyKind::Array(element, length) => {
                source.items.extend((0..length.unwrap_or(0)).map(|index| (part(self, index, element), element)))
            }
            _ => {
                for (member, slot, bits) in self.members(ty) {
                    let value = match bits {
                        None => part(self, slot, member),
                        Some(BitRange { width: 0, .. }) => self.undefined(member),
                        Some(_) if source.unpacks => {
                            let (holder, ty) = (part(self, slot, member), self.ir_type(member.holder()));
                            source.items.push((self.convert_numeric(holder, ty), member.holder()));
                            continue;
                        }
                        Some(bits) => {
                            let holder = part(self, slot, member);
                            self.bits_of(holder, bits, member)
                        }
                    };
                    source.items.push((value, member));
                }
            }
        }
        source.items[first..].reverse();
    }
}
