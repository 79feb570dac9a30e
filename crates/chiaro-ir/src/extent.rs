//! The size of a type when it is written out. Structs share their members' types, so a few declarations can make one
//! that no walk would finish. A reader checks each struct that it declares, and later code may then walk freely.

use chiaro_source::{Budget, Limit, Result, Span};
use rustc_hash::FxHashMap;

use crate::{Type, TypeKind, Types};

/// The depth and the number of leaves of each aggregate that has been measured. An array counts as one element.
#[derive(Default)]
pub struct Extents(FxHashMap<Type, (u64, u64)>);

impl Extents {
    pub fn check(&mut self, types: &Types, ty: Type, budget: &Budget, at: impl Into<Span>) -> Result<()> {
        let ((depth, leaves), at) = (self.of(types, ty), at.into());
        budget.check(Limit::Nesting, depth, at)?;
        budget.check(Limit::Scalars, leaves, at)
    }

    fn of(&mut self, types: &Types, ty: Type) -> (u64, u64) {
        let parts = match types.kind(ty) {
            TypeKind::Array(..) => 1,
            TypeKind::Struct(_) => types.part_count(ty).unwrap_or(0),
            _ => return (0, 1),
        };
        if let Some(&known) = self.0.get(&ty) {
            return known;
        }
        let inner = (0..parts).map(|index| self.of(types, types.part(ty, index)));
        let (depth, leaves) = inner.fold((0, 0u64), |all, part| (all.0.max(part.0), all.1.saturating_add(part.1)));
        *self.0.entry(ty).or_insert((depth + 1, leaves.max(1)))
    }
}
