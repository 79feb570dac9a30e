//! Implicit conversions, casts, constructors and initialisers.

use chiaro_front::already_reported;
use chiaro_hlsl_decl::{Base, Modifiers, ObjectKind, Ty, TyKind};
use chiaro_ir::Shape;
use chiaro_source::{Result, Span};
use smallvec::SmallVec;

use crate::hir::{Expr, ExprFlags, ExprId, ExprKind, List};
use crate::reader::Reader;

pub enum Initialiser {
    Value(ExprId),
    /// The items of braces and of any braces inside them.
    List(Vec<ExprId>, Span),
}

/// A number as a literal of one of the commonest types, if it is in that one's ordinary range.
fn retyped(number: ExprKind, to: Ty) -> Option<ExprKind> {
    match (number, to) {
        (ExprKind::Int(..=0x7FFF_FFFF), Ty::INT | Ty::UINT) => Some(number),
        (ExprKind::Int(value @ ..=0xFF_FFFF), Ty::FLOAT) => Some(ExprKind::Float(value as f64)),
        (ExprKind::Float(value), Ty::FLOAT) if (value as f32).is_normal() || value == 0.0 => Some(number),
        _ => None,
    }
}

impl Reader<'_> {
    /// Converts a value implicitly.
    #[inline]
    pub fn convert(&mut self, value: ExprId, to: Ty) -> Result<ExprId> {
        if self.hir[value].ty == to { Ok(value) } else { self.change_type(value, to) }
    }

    #[inline(never)]
    fn change_type(&mut self, value: ExprId, to: Ty) -> Result<ExprId> {
        let Expr { ty: from, span, .. } = self.hir[value];
        if !self.unit.converts(from, to) {
            bail!(span, "cannot convert from '{}' to '{}'", self.describe(from), self.describe(to));
        }
        if from.is_numeric() && to.is_numeric() && to.size() < from.size() {
            self.warn("conversion", span, "implicit truncation of vector type");
        }
        self.converted(value, to, span)
    }

    /// Converts a value for a variable with these modifiers, which decide whether a heap's resource is coherent.
    #[inline(always)]
    pub fn convert_for(&mut self, value: ExprId, to: Ty, coherent: bool) -> Result<ExprId> {
        let converted = self.convert(value, to)?;
        Ok(self.flagged(converted, if coherent { ExprFlags::COHERENT } else { ExprFlags::empty() }))
    }

    /// A conversion that is known to be allowed.
    pub fn converted(&mut self, mut value: ExprId, to: Ty, at: Span) -> Result<ExprId> {
        if to == Ty::ERROR {
            return Err(already_reported());
        }
        if self.hir[value].ty.is_literal() {
            if let Some(kind) = retyped(self.hir[value].kind, to) {
                return self.derived(kind, to, &[value], at);
            }
            self.settle_literal(value, self.unit.types.arithmetic(to).base());
        } else if !to.is_numeric() && self.unit.types.as_object(to).is_none() {
            value = self.through_view(value)?;
        }
        let from = self.hir[value].ty;
        if from == to {
            return Ok(value);
        }
        if !from.is_numeric() && to != Ty::UINT && self.unit.types.as_enum(from).is_some_and(|it| it.is_held_signed) {
            value = self.derived(ExprKind::Convert(value), Ty::UINT, &[value], at)?;
        }
        match (!to.is_numeric()).then(|| self.unit.types.distance_to_base(from, to)).flatten() {
            Some(steps) => self.base_part(value, steps),
            None => self.derived(ExprKind::Convert(value), to, &[value], at),
        }
    }

    /// The base class some steps above a struct.
    #[inline(always)]
    pub fn base_part(&mut self, mut value: ExprId, steps: u32) -> Result<ExprId> {
        for _ in 0..steps {
            let base = self.unit.types.as_struct(self.hir[value].ty).and_then(|it| it.base).unwrap_or(Ty::ERROR);
            value = self.part(ExprKind::Field(value, 0), base, &[value], self.hir[value].span)?;
        }
        Ok(value)
    }

    /// Gives a literal expression that is not constant, such as `c ? 1 : 2`, the base that it is wanted in, so that
    /// nothing is computed in 64 bits at run time. A constant keeps its precision until it is converted.
    #[inline(always)]
    pub fn settle_literal(&mut self, value: ExprId, wanted: Option<Base>) {
        let Expr { ty, flags, .. } = self.hir[value];
        if let Some(own) = ty.base().filter(|own| own.is_literal() && !flags.contains(ExprFlags::CONSTANT)) {
            self.change_base(value, own, wanted);
        }
    }

    #[cold]
    fn change_base(&mut self, value: ExprId, own: Base, wanted: Option<Base>) {
        let is_choice = matches!(self.hir[value].kind, ExprKind::Conditional { .. });
        let fits = |base: &Base| (is_choice || base.is_float() == own.is_float()) && base.rank() > 0;
        // A division or a shift of a negative literal must stay signed.
        let signed = |base: Base| match base {
            Base::Uint64 => Base::Int64,
            _ if base.is_unsigned() => Base::Int,
            _ => base,
        };
        let base = wanted.filter(fits).map_or(own.concrete(), |base| if is_choice { base } else { signed(base) });
        self.hir[value].kind = match self.hir[value].kind {
            ExprKind::Conditional { condition, if_true, if_false, lazy } => {
                let (if_true, if_false) = (self.rebased(if_true, base), self.rebased(if_false, base));
                ExprKind::Conditional { condition, if_true, if_false, lazy }
            }
            ExprKind::Binary(op, left, right) => {
                ExprKind::Binary(op, self.rebased(left, base), self.rebased(right, base))
            }
            ExprKind::Unary(op, operand) => ExprKind::Unary(op, self.rebased(operand, base)),
            ExprKind::Swizzle(whole, lanes) => ExprKind::Swizzle(self.rebased(whole, base), lanes),
            ExprKind::Index(whole, index) => ExprKind::Index(self.rebased(whole, base), index),
            ExprKind::Comma(first, last) => ExprKind::Comma(first, self.rebased(last, base)),
            ExprKind::Convert(operand) => {
                self.settle_literal(operand, Some(base));
                ExprKind::Convert(operand)
            }
            other => other,
        };
        self.hir[value].ty = self.hir[value].ty.with_base(base);
    }

    /// A literal operand with another base.
    fn rebased(&mut self, value: ExprId, base: Base) -> ExprId {
        let Expr { ty, span, .. } = self.hir[value];
        if ty.is_literal() { self.converted(value, ty.with_base(base), span).unwrap_or(value) } else { value }
    }

    /// The struct inside a `ConstantBuffer` or a `TextureBuffer`. Any other value gives itself.
    #[inline(always)]
    pub fn through_view(&mut self, value: ExprId) -> Result<ExprId> {
        match self.unit.types.as_object(self.hir[value].ty).filter(|object| object.kind.shape() == Some(Shape::Block)) {
            Some(view) => self.contents(value, view.element),
            None => Ok(value),
        }
    }

    fn contents(&mut self, view: ExprId, element: Ty) -> Result<ExprId> {
        let contents = self.derived(ExprKind::Contents(view), element, &[view], self.hir[view].span)?;
        Ok(self.flagged(contents, ExprFlags::PLACE | ExprFlags::READ_ONLY))
    }

    /// A condition, as one `bool`.
    pub fn truth(&mut self, value: ExprId) -> Result<ExprId> {
        let Expr { ty, span, .. } = self.hir[value];
        if ty.is_numeric() && ty.size() > 1 {
            bail!(span, "a condition must be a scalar, not '{}'", self.describe(ty));
        }
        self.convert(value, Ty::BOOL)
    }

    /// What a `switch` selects by, as an integer.
    pub fn selector(&mut self, value: ExprId) -> Result<ExprId> {
        let Expr { ty, span, .. } = self.hir[value];
        let number = self.unit.types.arithmetic(ty);
        match number.base().filter(|_| number.size() == 1) {
            Some(base) if base.is_int() && base.rank() >= 32 => self.converted(value, Ty::scalar(base), span),
            Some(_) => self.converted(value, Ty::INT, span),
            None => bail!(span, "a switch needs an integer, not '{}'", self.describe(ty)),
        }
    }

    pub fn cast(&mut self, value: ExprId, to: Ty, modifiers: Modifiers, at: Span) -> Result<ExprId> {
        let from = self.hir[value].ty;
        let is_incomplete = to != Ty::VOID && self.is_incomplete(to);
        self.check_size(to, at)?;
        if is_incomplete || !self.unit.can_cast(from, to) {
            bail!(at, "cannot convert from '{}' to '{}'", self.describe(from), self.describe(to));
        }
        // Dropping lanes leaves a place.
        let cast = if from.is_vector()
            && !to.is_matrix()
            && to.base() == from.base()
            && to.size() < from.size()
            && to.is_vector() == (to.size() > 1)
        {
            self.part(ExprKind::Swizzle(value, [0, 1, 2, 3]), to, &[value], at)?
        } else {
            self.converted(value, to, at)?
        };
        let is_place = self.hir[value].flags & (ExprFlags::PLACE | ExprFlags::READ_ONLY);
        let is_corner = from.is_matrix() && to.is_matrix() && from.base() == to.base() && to.size() < from.size();
        let is_flat = matches!(self.hir[cast].kind, ExprKind::Convert(source) if source == value && self.unit.types.is_aggregate(from) && self.unit.types.is_aggregate(to));
        let is_whole = !matches!(self.hir[value].kind, ExprKind::Convert(_));
        let keeps_place = is_corner || is_flat && is_whole && !self.hir[value].flags.contains(ExprFlags::CONSTANT);
        let coherent = modifiers.contains(Modifiers::GLOBALLY_COHERENT);
        self.flagged(cast, if keeps_place { is_place } else { ExprFlags::empty() });
        Ok(self.flagged(cast, if coherent { ExprFlags::COHERENT } else { ExprFlags::empty() }))
    }

    /// `T(args)`.
    pub fn construct(&mut self, ty: Ty, args: &[ExprId], at: Span) -> Result<ExprId> {
        match *args {
            [only] if !ty.is_numeric() || ty.is_scalar() => self.cast(only, ty, Modifiers::empty(), at),
            [] if self.unit.types.as_object(ty).is_some_and(|object| object.kind == ObjectKind::RayQuery) => {
                let query = self.derived(ExprKind::Init(List::default()), ty, &[], at)?;
                Ok(self.flagged(query, ExprFlags::EFFECTS))
            }
            _ if !ty.is_numeric() => {
                bail!(at, "constructors exist only for numeric types, not for '{}'", self.describe(ty))
            }
            _ => self.list(ty, args, at),
        }
    }

    /// The first value of a variable. If its type is an array with no length, the result's type has one.
    pub fn initialise(&mut self, ty: Ty, initialiser: Initialiser) -> Result<ExprId> {
        match (initialiser, self.unit.types.kind(ty)) {
            (_, TyKind::Error) => Err(already_reported()),
            (Initialiser::Value(value), TyKind::Array(element, None)) if matches!(self.unit.types.kind(self.hir[value].ty), TyKind::Array(own, Some(_)) if own == element) => {
                Ok(value)
            }
            (Initialiser::Value(value), _) => self.convert(value, ty),
            (Initialiser::List(items, at), _) => self.list(ty, &items, at),
        }
    }

    fn list(&mut self, mut ty: Ty, items: &[ExprId], at: Span) -> Result<ExprId> {
        let mut settled = SmallVec::<[ExprId; 8]>::with_capacity(items.len());
        let (mut given, mut has_objects) = (0_u64, self.unit.types.has_objects(ty));
        let base = self.unit.types.innermost(ty).base();
        for &item in items {
            let item = if has_objects { item } else { self.through_view(item)? };
            self.settle_literal(item, base);
            let Expr { ty: own, span, .. } = self.hir[item];
            if own == Ty::VOID {
                bail!(span, "a void value cannot initialise '{}'", self.describe(ty));
            }
            given = given.saturating_add(self.unit.types.leaves(own));
            has_objects |= self.unit.types.has_objects(own);
            settled.push(item);
        }
        if let TyKind::Array(element, None) = self.unit.types.kind(ty) {
            let length = given.div_ceil(self.unit.types.leaves(element).max(1)).clamp(1, u32::MAX.into());
            ty = self.unit.types.array(element, Some(length as u32));
        }
        self.check_size(ty, at)?;
        let wanted = self.unit.types.leaves(ty);
        if given != wanted {
            let amount = if given < wanted { "few" } else { "many" };
            bail!(at, "too {amount} elements to initialise '{}' (expected {wanted}, have {given})", self.describe(ty));
        }
        if has_objects {
            let types = &self.unit.types;
            let sources = settled.iter().flat_map(|&item| types.leaf_types(self.hir[item].ty));
            if let Some((from, to)) =
                sources.zip(types.leaf_types(ty)).find(|&(from, to)| self.unit.implicit_cost(from, to).is_none())
            {
                bail!(at, "cannot convert from '{}' to '{}'", self.describe(from), self.describe(to));
            }
        }
        let list = self.hir.add_exprs(&settled);
        self.derived(ExprKind::Init(list), ty, &settled, at)
    }

    /// `ResourceDescriptorHeap[index]`, which is only an index until it is converted.
    pub fn heap_element(&mut self, kind: ObjectKind, index: ExprId, at: Span) -> Result<ExprId> {
        let index = self.convert(index, Ty::UINT)?;
        let ty = self.unit.types.object(chiaro_hlsl_decl::Object::plain(kind));
        let element = self.derived(ExprKind::Convert(index), ty, &[index], at)?;
        self.hir[element].flags -= ExprFlags::CONSTANT;
        Ok(element)
    }
}
