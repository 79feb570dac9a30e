//! Whole arrays and structs, which have another SPIR-V type in each form that they are kept in.

use chiaro_ir::{Type, TypeKind};
use chiaro_spirv_words::op;
use rustc_hash::{FxHashMap, FxHashSet};

use super::types::Form;
use super::{Id, Writer};

#[derive(Default)]
pub(super) struct Aggregates {
    /// The parts that a value or a constant was made from.
    pub parts: FxHashMap<Id, Vec<Id>>,
    /// The constants whose parts are known at every depth.
    pub constants: FxHashSet<Id>,
    /// The value that another is a copy of, and that value's type.
    origins: FxHashMap<Id, (Id, Id)>,
    alike: FxHashMap<(Type, Form), bool>,
}

impl Writer<'_> {
    /// Whether a type has the same numbers, in the same shapes, in a form as it has as a value.
    pub(super) fn is_alike(&mut self, ty: Type, form: Form) -> bool {
        if self.type_in(ty, form) == self.ty(ty) {
            return true;
        }
        if let Some(&known) = self.aggregates.alike.get(&(ty, form)) {
            return known;
        }
        let count = match (self.cx.types.kind(ty), self.cx.types.part_count(ty)) {
            (TypeKind::Array(..), count) => count.map(|_| 1),
            (TypeKind::Struct(_), count) => count,
            _ => None,
        };
        let mut is_part_alike = |index| self.is_alike(self.cx.types.part(ty, index), self.member_form(ty, index, form));
        let is_alike = count.is_some_and(|count| (0..count).all(&mut is_part_alike));
        self.aggregates.alike.insert((ty, form), is_alike);
        is_alike
    }

    /// A value in one form as a value in another. The type must be alike in both.
    pub(super) fn recast(&mut self, id: Id, ty: Type, from: Form, to: Form) -> Id {
        if !self.cx.types.is_aggregate(ty) {
            return id;
        }
        let (given, wanted) = (self.type_in(ty, from), self.type_in(ty, to));
        let origin = self.aggregates.origins.get(&id).copied().unwrap_or((id, given));
        if given == wanted || origin.1 == wanted {
            return if given == wanted { id } else { origin.0 };
        }
        let (known, is_constant) = (self.aggregates.parts.get(&id).cloned(), self.aggregates.constants.contains(&id));
        let result = if self.has_version(4) && !is_constant && (known.is_none() || origin.0 != id) {
            self.op(op::CopyLogical, wanted, &[origin.0])
        } else {
            let count = self.cx.types.part_count(ty).unwrap_or(0);
            let recast_part = |index| {
                let (part, [from, to]) =
                    (self.cx.types.part(ty, index), [from, to].map(|form| self.member_form(ty, index, form)));
                let value = known.as_ref().map(|parts| parts[index as usize]).unwrap_or_else(|| {
                    let given = self.type_in(part, from);
                    self.extract(given, id, index)
                });
                self.recast(value, part, from, to)
            };
            let parts: Vec<Id> = (0..count).map(recast_part).collect();
            let result = if is_constant {
                self.out.declare(op::ConstantComposite, wanted, &parts)
            } else {
                self.op(op::CompositeConstruct, wanted, &parts)
            };
            self.aggregates.constants.extend(is_constant.then_some(result));
            self.aggregates.parts.insert(result, parts);
            result
        };
        self.aggregates.origins.insert(result, origin);
        result
    }
}
