//! Writes a root signature in HLSL's notation, which parses back to the same.

use std::fmt::{self, Display, Formatter};

use super::parse::*;
use super::*;

fn name(names: Names, number: u32) -> &'static str {
    names.iter().find(|row| row.1 == number).map_or(names[0].0, |row| row.0)
}

fn flags(names: Names, flags: u32) -> String {
    let set: Vec<&str> = names.iter().filter(|row| flags & row.1 != 0).map(|row| row.0).collect();
    if set.is_empty() { "0".into() } else { set.join(" | ") }
}

fn binding(out: &mut Formatter, keyword: &str, range: &Range) -> fmt::Result {
    write!(out, "{keyword}({}{}, space = {}", range.class.letter(), range.register, range.space)?;
    if range.flags != 0 { write!(out, ", flags = {}", flags(RANGE_FLAGS, range.flags)) } else { Ok(()) }
}

fn close(out: &mut Formatter, visibility: Visibility) -> fmt::Result {
    write!(out, "visibility = SHADER_VISIBILITY_{})", visibility.name().to_uppercase())
}

impl RootSignature {
    pub fn version(&self) -> RootSignatureVersion {
        self.version
    }
}

impl Display for RootSignature {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "RootFlags({})", flags(ROOT_FLAGS, self.flags))?;
        for (visibility, parameter) in &self.parameters {
            out.write_str(", ")?;
            match parameter {
                Parameter::Constants(range, count) => {
                    binding(out, "RootConstants", range)?;
                    write!(out, ", num32BitConstants = {count}, ")?;
                }
                Parameter::Descriptor(range) => {
                    binding(out, CLASSES[range.class as usize], range)?;
                    out.write_str(", ")?;
                }
                Parameter::Table(ranges) => {
                    out.write_str("DescriptorTable(")?;
                    for range in ranges {
                        binding(out, CLASSES[range.class as usize], range)?;
                        write!(out, ", numDescriptors = {}, offset = {}), ", range.count, range.offset)?;
                    }
                }
            }
            close(out, *visibility)?;
        }
        for (visibility, sampler) in &self.samplers {
            let [filter, u, v, w, bias, anisotropy, comparison, border, min_lod, max_lod] = sampler.state;
            binding(out, ", StaticSampler", &sampler.range)?;
            write!(out, ", filter = {}{}", name(REDUCTIONS, filter & 0x180), name(FILTERS, filter & !0x180))?;
            for (axis, mode) in [('U', u), ('V', v), ('W', w)] {
                write!(out, ", address{axis} = TEXTURE_ADDRESS_{}", name(ADDRESS_MODES, mode))?;
            }
            for (key, bits) in [("mipLODBias", bias), ("minLOD", min_lod), ("maxLOD", max_lod)] {
                write!(out, ", {key} = {:?}", f64::from(f32::from_bits(bits)))?;
            }
            write!(
                out,
                ", maxAnisotropy = {anisotropy}, comparisonFunc = COMPARISON_{}",
                name(COMPARISONS, comparison)
            )?;
            write!(out, ", borderColor = STATIC_BORDER_COLOR_{}, ", name(BORDERS, border))?;
            close(out, *visibility)?;
        }
        Ok(())
    }
}
