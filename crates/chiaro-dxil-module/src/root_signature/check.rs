//! The rules that a root signature keeps, alone and with a shader.

use super::*;
use crate::shader::{Resource, ResourceKind, ShaderKind};

type Checked = std::result::Result<(), String>;

const DESCRIPTORS_VOLATILE: u32 = 1;
const DATA_STATIC: u32 = 8;
const DATA_FLAGS: u32 = 0xe;
const RANGE_FLAGS: u32 = 0x1000f;
const ROOT_FLAGS: u32 = 0x8000_0fff;
const FIRST_RESERVED_SPACE: u32 = 0xffff_fff0;

fn demand(holds: bool, otherwise: &str) -> Checked {
    if holds { Ok(()) } else { Err(otherwise.into()) }
}

impl Range {
    fn last(self) -> u32 {
        if self.count == UNBOUNDED { u32::MAX } else { self.register.saturating_add(self.count.saturating_sub(1)) }
    }

    fn check_flags(self, allowed: u32) -> Checked {
        let data = self.flags & DATA_FLAGS;
        demand(self.flags & !allowed == 0, "a descriptor has an unknown flag")?;
        demand(data == 0 || self.class != ResourceClass::Sampler, "a range of samplers cannot have a `DATA_` flag")?;
        demand(data.count_ones() <= 1, "a descriptor can have only one `DATA_` flag")?;
        let clash = DATA_STATIC | DESCRIPTORS_VOLATILE;
        demand(self.flags & clash != clash, "`DATA_STATIC` cannot be combined with `DESCRIPTORS_VOLATILE`")
    }
}

fn check_table(ranges: &[Range]) -> Checked {
    let samplers = ranges.iter().filter(|range| range.class == ResourceClass::Sampler).count();
    demand(samplers == 0 || samplers == ranges.len(), "a table cannot mix samplers with other descriptors")?;
    let mut next = 0;
    for range in ranges {
        range.check_flags(RANGE_FLAGS)?;
        demand(range.count != 0, "`numDescriptors` cannot be 0")?;
        let offset = if range.offset == UNBOUNDED { next } else { u64::from(range.offset) };
        demand(offset < 1 << 32, "a range after an unbounded one needs an `offset`")?;
        let fits = |start: u64| range.count == UNBOUNDED || start + u64::from(range.count) <= 1 << 32;
        demand(fits(range.register.into()) && fits(offset), "a range runs past the last register or offset")?;
        next = if range.count == UNBOUNDED { 1 << 32 } else { offset + u64::from(range.count) };
    }
    Ok(())
}

fn check_sampler(sampler: &StaticSampler) -> Checked {
    let [filter, u, v, w, bias, anisotropy, comparison, _, min_lod, max_lod] = sampler.state;
    demand(parse::FILTERS.iter().any(|known| known.1 == filter & !0x180), "a sampler has an unknown filter")?;
    demand([u, v, w].iter().all(|mode| (1..=5).contains(mode)), "a sampler has an unknown address mode")?;
    demand(filter & 0x180 != 0x80 || (1..=8).contains(&comparison), "a sampler has an unknown comparison")?;
    demand((-16.0..=15.99).contains(&f32::from_bits(bias)), "`mipLODBias` must be from -16 to 15.99")?;
    demand(anisotropy <= 16, "`maxAnisotropy` must be at most 16")?;
    demand([min_lod, max_lod].iter().all(|&lod| !f32::from_bits(lod).is_nan()), "a level of detail is not a number")
}

impl RootSignature {
    /// Every range of registers, with who sees it and whether it is a root descriptor.
    fn ranges(&self) -> impl Iterator<Item = (Visibility, Range, bool)> {
        let parameters = self.parameters.iter().flat_map(|(visibility, parameter)| {
            let ranges = match parameter {
                Parameter::Table(ranges) => ranges,
                Parameter::Constants(range, _) | Parameter::Descriptor(range) => std::slice::from_ref(range),
            };
            ranges.iter().map(move |&range| (*visibility, range, matches!(parameter, Parameter::Descriptor(_))))
        });
        parameters.chain(self.samplers.iter().map(|(visibility, sampler)| (*visibility, sampler.range, false)))
    }

    pub(super) fn check(&self) -> Checked {
        demand(self.flags & !ROOT_FLAGS == 0, "it has an unknown flag")?;
        for (_, parameter) in &self.parameters {
            match parameter {
                Parameter::Table(ranges) => check_table(ranges)?,
                Parameter::Constants(range, _) | Parameter::Descriptor(range) => range.check_flags(DATA_FLAGS)?,
            }
        }
        self.samplers.iter().try_for_each(|(_, sampler)| check_sampler(sampler))?;

        let mut ranges: Vec<_> = self.ranges().collect();
        ranges.sort_by_key(|(_, range, _)| (range.class, range.space, range.register));
        for group in ranges.chunk_by(|a, b| (a.1.class, a.1.space) == (b.1.class, b.1.space)) {
            demand(group[0].1.space < FIRST_RESERVED_SPACE, "spaces from 0xfffffff0 are reserved for the system")?;
            let mut ends = [None; Visibility::ALL.len()];
            for &(visibility, range, _) in group {
                let shares = |other: Visibility| other == visibility || other.min(visibility) == Visibility::All;
                if Visibility::ALL.iter().any(|&other| shares(other) && ends[other as usize] >= Some(range.register)) {
                    return Err(format!(
                        "{}{} in space {} is bound twice",
                        range.class.letter(),
                        range.register,
                        range.space
                    ));
                }
                ends[visibility as usize] = Some(range.last());
            }
        }
        Ok(())
    }

    /// Fails unless a stage can reach a resource through this root signature.
    pub fn check_binds(&self, stage: ShaderKind, resource: &Resource) -> Checked {
        let (seen_by, denial) = match stage {
            ShaderKind::Vertex => (Visibility::Vertex, 2),
            ShaderKind::Hull => (Visibility::Hull, 4),
            ShaderKind::Domain => (Visibility::Domain, 8),
            ShaderKind::Geometry => (Visibility::Geometry, 0x10),
            ShaderKind::Pixel => (Visibility::Pixel, 0x20),
            ShaderKind::Amplification => (Visibility::Amplification, 0x100),
            ShaderKind::Mesh => (Visibility::Mesh, 0x200),
            _ => (Visibility::All, 0),
        };
        demand(self.flags & denial == 0, "the root signature denies this stage access")?;
        let last = if resource.last_register() == u32::MAX { resource.register } else { resource.last_register() };
        let covering = self.ranges().find(|&(visibility, range, _)| {
            [Visibility::All, seen_by].contains(&visibility)
                && (range.class, range.space) == (resource.class, resource.space)
                && (range.register <= resource.register && last <= range.last())
        });
        let (_, _, is_root_descriptor) = covering.ok_or("the root signature does not bind all its registers")?;
        use ResourceKind::*;
        let is_plain = matches!(resource.kind, CBuffer | RawBuffer | StructuredBuffer | AccelerationStructure);
        demand(
            !is_root_descriptor || is_plain && !resource.has_counter,
            "a root descriptor cannot bind a typed resource or a counter",
        )
    }
}
