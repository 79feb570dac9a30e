//! Which types convert to which, and how well.

use crate::{Base, ObjectKind, Ty, TyKind, TypeTable, Unit, Version};
use chiaro_ir::{HandleClass, Shape};
use chiaro_source::Symbol;

/// How bad an implicit conversion is. The costs of a call's arguments add up, and the lowest sum wins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cost(u64);

impl Cost {
    pub const EXACT: Cost = Cost(0);
    /// Each step outweighs up to 255 of the one before.
    const fn step(level: u32) -> Cost {
        Cost(1 << (8 * level))
    }
    const RESHAPE: Cost = Cost::step(0);
    const SPLAT: Cost = Cost::step(1);
    const WIDEN: Cost = Cost::step(2);
    const PARAMETER_SIGN: Cost = Cost::step(3);
    const ARGUMENT_SIGN: Cost = Cost::step(4);
    const PARAMETER_KIND: Cost = Cost::step(5);
    const ARGUMENT_KIND: Cost = Cost::step(6);
    const TRUNCATE: Cost = Cost::step(7);

    /// As in DXC, each side pays for how far it is from the type in which the two would meet, and the argument's side
    /// pays more. So a call with an `int` and a `float` prefers two `int`s to two `float`s.
    fn between(from: Base, to: Base, common: Base) -> Cost {
        let is_minimum = |base: Base| base.scalar(false).is_min_precision();
        let side = |base: Base, sign, kind| match base {
            _ if base == common => Cost::EXACT,
            _ if base.is_literal() && base.is_float() == common.is_float() && !is_minimum(common) => Cost::EXACT,
            _ if base.is_int() && common.is_int() && base.rank() == common.rank() && !is_minimum(base) => sign,
            _ => kind,
        };
        let same_kind =
            from.is_float() == common.is_float() && (from.is_unsigned() == common.is_unsigned() || !is_minimum(from));
        let widens = same_kind && (1..common.rank()).contains(&from.rank());
        let argument = if widens { Cost::WIDEN } else { side(from, Cost::ARGUMENT_SIGN, Cost::ARGUMENT_KIND) };
        // DXC finds a literal as good for one type as for another. Its own breaks the tie.
        let tie = Cost(u64::from(from.is_literal() && from.concrete() != to));
        argument + side(to, Cost::PARAMETER_SIGN, Cost::PARAMETER_KIND) + tie
    }

    /// Of changing a numeric type's shape, whatever the bases.
    pub fn of_shapes(from: Ty, to: Ty) -> Option<Cost> {
        let is_line = |ty: Ty| ty.rows() == 1 || ty.columns() == 1;
        let same_kind = from.is_matrix() == to.is_matrix() && from.is_scalar() == to.is_scalar();
        match (from.size(), to.size()) {
            _ if same_kind && (from.rows(), from.columns()) == (to.rows(), to.columns()) => Some(Cost::EXACT),
            (1, 1) => Some(Cost::RESHAPE),
            (1, _) => Some(Cost::SPLAT),
            (_, 1) => Some(Cost::TRUNCATE + Cost(u64::from(from.size() - 1))),
            (have, want) if same_kind => (to.rows() <= from.rows() && to.columns() <= from.columns())
                .then(|| Cost::TRUNCATE + Cost(u64::from(have - want))),
            (have, want) if have == want => Some(Cost::RESHAPE),
            (have, want) => (have > want && is_line(from) && is_line(to)).then_some(Cost::TRUNCATE),
        }
    }
}

impl std::ops::Add for Cost {
    type Output = Cost;

    fn add(self, other: Cost) -> Cost {
        Cost(self.0.saturating_add(other.0))
    }
}

impl Unit<'_> {
    /// The base in which two values meet. A `half` that is really a `float` stays `half` only with a literal or a `bool`.
    #[inline(always)]
    pub fn common_base(&self, a: Base, b: Base) -> Base {
        match a.common(b) {
            // HLSL 202x writes a literal as a `half`, which is then what it meets a narrower float in.
            Base::Half if self.options.version >= Version::V202x && a.is_float() && b.is_float() => Base::Half,
            Base::Half if !self.options.native_16bit && a != b && a.rank().min(b.rank()) > 0 => Base::Float,
            common => common,
        }
    }

    /// Whether one type converts to another without a cast.
    #[inline]
    pub fn converts(&self, from: Ty, to: Ty) -> bool {
        match from.is_numeric() & to.is_numeric() {
            true => {
                from.is_scalar()
                    || from.with_base(Base::Bool) == to.with_base(Base::Bool)
                    || Cost::of_shapes(from, to).is_some()
            }
            false => self.implicit_cost(from, to).is_some(),
        }
    }

    /// The cost of converting without a cast, if that is allowed.
    #[inline]
    pub fn implicit_cost(&self, from: Ty, to: Ty) -> Option<Cost> {
        if from == to { Some(Cost::EXACT) } else { self.cost_of_change(from, to) }
    }

    #[inline(never)]
    fn cost_of_change(&self, from: Ty, to: Ty) -> Option<Cost> {
        if from == Ty::ERROR || to == Ty::ERROR {
            return Some(Cost::EXACT);
        }
        if let (Some(source), Some(target)) = (from.base(), to.base()) {
            return Some(Cost::of_shapes(from, to)? + Cost::between(source, target, self.common_base(source, target)));
        }
        let types = &self.types;
        let is_named = |ty| types.as_struct(ty).is_some_and(|it| it.name != Symbol::EMPTY);
        match (types.kind(from), types.kind(to)) {
            (TyKind::Enum(_), _) if to.is_numeric() && types.as_enum(from).is_some_and(|it| !it.scoped) => {
                Some(self.implicit_cost(types.promoted(from), to)? + Cost::WIDEN)
            }
            (TyKind::Struct(_), TyKind::Struct(_)) if let Some(steps) = types.distance_to_base(from, to) => {
                Some(Cost::WIDEN + Cost(steps.into()))
            }
            (TyKind::Object(source), TyKind::Object(target)) => {
                let heap = match target.kind.handle() {
                    Some((HandleClass::Sampler, ..)) => Some(ObjectKind::HeapSampler),
                    Some(_) if !target.kind.is_node() => Some(ObjectKind::HeapResource),
                    _ => None,
                };
                let requalified =
                    (source.kind, source.element, source.count) == (target.kind, target.element, target.count);
                (Some(source.kind) == heap || requalified).then_some(Cost::RESHAPE)
            }
            (TyKind::Object(source), TyKind::Struct(_)) if source.kind.shape() == Some(Shape::Block) => {
                Some(self.implicit_cost(source.element, to)? + Cost::RESHAPE)
            }
            (TyKind::Array(source, have), TyKind::Array(target, want))
                if source == target && have.and(want).is_none() =>
            {
                Some(Cost::RESHAPE)
            }

            (TyKind::Array(..) | TyKind::Struct(_), TyKind::Array(..) | TyKind::Struct(_))
                if (self.options.version < Version::V2021 || !is_named(from) || !is_named(to))
                    && types.same_leaves(from, to) =>
            {
                Some(Cost::PARAMETER_KIND)
            }
            _ => None,
        }
    }

    /// Whether a cast can convert between two types.
    pub fn can_cast(&self, from: Ty, to: Ty) -> bool {
        let types = &self.types;
        let (source, target) = (types.arithmetic(from), types.arithmetic(to));
        if to == Ty::VOID || self.implicit_cost(source, target).is_some() {
            return true;
        }
        if let Some(block) = types.as_object(source).filter(|object| object.kind.shape() == Some(Shape::Block)) {
            return self.can_cast(block.element, to);
        }
        let flat = |ty: Ty| ty.is_numeric() || matches!(types.kind(ty), TyKind::Array(_, Some(_)) | TyKind::Struct(_));
        if !flat(source) || !flat(target) || source.is_numeric() && target.is_numeric() {
            return false;
        }
        if source.is_numeric() && source.size() == 1 {
            return !types.has_objects(target);
        }
        let objects_match = || {
            let pairs = types.leaf_types(source).zip(types.leaf_types(target));
            pairs.into_iter().all(|(from, to)| from == to || from.is_numeric() && to.is_numeric())
        };
        types.leaves(source) >= types.leaves(target)
            && (!types.has_objects(source) && !types.has_objects(target) || objects_match())
    }
}

impl TypeTable {
    /// The scalar and object types in a type, in order. Enums count as their underlying types.
    pub fn leaf_types(&self, ty: Ty) -> impl Iterator<Item = Ty> {
        // Each entry is a type and how many times it is still to be visited.
        let mut pending = vec![(ty, 1)];
        std::iter::from_fn(move || {
            loop {
                let (ty, count) = pending.pop()?;
                if count == 0 || self.leaves(ty) == 0 {
                    continue;
                }
                pending.push((ty, count - 1));
                match (self.kind(ty), self.as_struct(ty)) {
                    (_, Some(definition)) => {
                        pending.extend(definition.fields.iter().rev().map(|field| (field.variable.ty, 1)));
                        pending.extend(definition.base.map(|base| (base, 1)));
                    }
                    (TyKind::Array(element, length), _) => pending.push((element, length.unwrap_or(0))),
                    (TyKind::Vector(base, _) | TyKind::Matrix(base, ..), _) => {
                        pending.push((Ty::scalar(base), ty.size()))
                    }
                    _ => return Some(self.arithmetic(ty)),
                }
            }
        })
    }

    /// Whether two types hold the same scalars in the same order.
    fn same_leaves(&self, a: Ty, b: Ty) -> bool {
        self.leaves(a) == self.leaves(b) && self.leaf_types(a).eq(self.leaf_types(b))
    }
}
