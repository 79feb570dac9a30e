//! Inputs and outputs that share a location.

use std::ops::Range;

use chiaro_ir::{Stage, Type};
use chiaro_source::Result;

use super::assign::locations;
use crate::Api;
use crate::parse::Declared;
use crate::shader::Parser;
use crate::word::Qualifier as Q;

/// What one input or output takes.
pub struct Claim {
    locations: Range<u32>,
    components: Range<u32>,
    /// Whether it is an output, and its blend index. Only claims that agree on these can meet.
    side: (bool, u32),
    is_tile_image: bool,
    /// What those that share a location must agree on: whether it is a float, its width, and its interpolation.
    kind: (Option<(bool, u32)>, Q),
}

impl Parser<'_, '_, '_> {
    /// `ty` is without any array of vertices.
    pub(super) fn claim_locations(&mut self, declared: &Declared, ty: Type) -> Result<()> {
        let (flags, layout, at) = (declared.qualifiers.flags, &declared.qualifiers.layout, declared.name.span);
        let Some(first) = layout.value("location").filter(|_| !self.s.interface.lengths.is_on_trial()) else {
            return Ok(());
        };
        let inner = self.b.cx.types.innermost(ty);
        let width = inner.element().map_or(4, |scalar| inner.lanes() * scalar.bits().div_ceil(32));
        let component = layout.value("component");
        if component.is_some_and(|start| start.saturating_add(width) > 4 || !inner.is_numeric() || inner.is_matrix()) {
            bail!(at, "this type does not fit from that component on");
        }
        let start = component.unwrap_or(0);
        let claim = Claim {
            locations: first..first.saturating_add(locations(&self.b.cx.types, ty)),
            components: start..start + width.min(4),
            is_tile_image: flags.contains(Q::TILE_IMAGE),
            side: (flags.intersects(Q::OUT | Q::TILE_IMAGE), layout.value("index").unwrap_or(0)),
            kind: (
                inner.element().map(|scalar| (scalar.is_float(), scalar.bits())),
                flags & (Q::FLAT | Q::NO_PERSPECTIVE | Q::CENTROID | Q::SAMPLE | Q::PATCH),
            ),
        };
        let may_alias = self.s.profile.api == Api::OpenGl && self.s.profile.stage == Stage::Vertex && !claim.side.0;
        let meet = |a: &Range<u32>, b: &Range<u32>| a.start < b.end && b.start < a.end;
        let is_neighbour = |other: &&Claim| other.side == claim.side && meet(&other.locations, &claim.locations);
        for other in self.s.interface.claims.iter().filter(is_neighbour).filter(|_| !may_alias) {
            if meet(&other.components, &claim.components) && other.is_tile_image == claim.is_tile_image {
                bail!(at, "location {first} is already in use");
            } else if other.kind != claim.kind {
                bail!(at, "what shares location {first} must have one basic type and one interpolation");
            }
        }
        self.within(chiaro_source::Limit::Chain, self.s.interface.claims.len() as u64)?;
        self.s.interface.claims.push(claim);
        Ok(())
    }
}
