//! Root signatures: HLSL's notation for them, their rules, and their serialised form.

mod check;
mod parse;
mod print;

use chiaro_source::{Diagnostic, Loc, Result};

use crate::container::{PartBytes, word_at};
use crate::shader::ResourceClass;

numbered! {
    #[derive(Default)]
    pub enum RootSignatureVersion { V1_0 = 1: "rootsig_1_0", #[default] V1_1 = 2: "rootsig_1_1" }
}

/// What declares a root signature: a shader's attribute, or one of the two kinds of subobject.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RootSignatureUse {
    Shader,
    Global,
    Local,
}

numbered! {
    pub enum Visibility { All = 0, Vertex = 1, Hull = 2, Domain = 3, Geometry = 4, Pixel = 5, Amplification = 6, Mesh = 7 }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct RootSignature {
    version: RootSignatureVersion,
    flags: u32,
    parameters: Vec<(Visibility, Parameter)>,
    samplers: Vec<(Visibility, StaticSampler)>,
}

const LOCAL: u32 = 0x80;
/// A count with no limit, and an offset that follows the range before.
const UNBOUNDED: u32 = u32::MAX;

#[derive(Clone, Debug, PartialEq)]
enum Parameter {
    Table(Vec<Range>),
    /// One constant buffer's register, and how many 32-bit values it holds.
    Constants(Range, u32),
    Descriptor(Range),
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Range {
    class: ResourceClass,
    count: u32,
    register: u32,
    space: u32,
    flags: u32,
    offset: u32,
}

impl Range {
    fn one(class: ResourceClass, register: u32, space: u32) -> Range {
        Range { class, count: 1, register, space, flags: 0, offset: UNBOUNDED }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct StaticSampler {
    /// The filter, three address modes, bias, anisotropy, comparison, border, and least and greatest levels of detail.
    state: [u32; 10],
    range: Range,
}

/// The classes of root descriptors, whose parameter types count from 2.
const DESCRIPTOR_CLASSES: [ResourceClass; 3] = [ResourceClass::CBuffer, ResourceClass::Srv, ResourceClass::Uav];

impl RootSignature {
    /// Reads HLSL's notation and checks the result. Errors are placed at `loc`.
    pub fn parse(
        text: &str,
        version: RootSignatureVersion,
        usage: RootSignatureUse,
        loc: Loc,
    ) -> Result<RootSignature> {
        let checked = parse::parse(text, version, usage).and_then(|parsed| parsed.check().map(|()| parsed));
        checked.map_err(|message| Diagnostic::error(loc, format!("root signature: {message}")))
    }

    /// The form that the `RTS0` part and `D3D12CreateRootSignature` take.
    pub fn to_bytes(&self) -> Vec<u8> {
        let has_flags = self.version == RootSignatureVersion::V1_1;
        let first_payload = 24 + 12 * self.parameters.len();
        let (mut headers, mut payloads) = (Vec::new(), Vec::new());
        for (visibility, parameter) in &self.parameters {
            let offset = (first_payload + payloads.len()) as u32;
            let kind = match parameter {
                Parameter::Table(ranges) => {
                    payloads.words(&[ranges.len() as u32, offset + 8]);
                    for range in ranges {
                        payloads.words(&[range.class as u32, range.count, range.register, range.space]);
                        payloads.words(&[range.flags, range.offset][usize::from(!has_flags)..]);
                    }
                    0
                }
                Parameter::Constants(range, count) => {
                    payloads.words(&[range.register, range.space, *count]);
                    1
                }
                Parameter::Descriptor(range) => {
                    payloads.words(&[range.register, range.space, range.flags][..2 + usize::from(has_flags)]);
                    2 + DESCRIPTOR_CLASSES.iter().take_while(|&&class| class != range.class).count() as u32
                }
            };
            headers.extend([kind, *visibility as u32, offset]);
        }
        let (mut bytes, samplers_at) = (Vec::new(), (first_payload + payloads.len()) as u32);
        let [parameters, samplers] = [self.parameters.len() as u32, self.samplers.len() as u32];
        bytes.words(&[self.version as u32, parameters, 24, samplers, samplers_at, self.flags]);
        bytes.words(&headers);
        bytes.extend(payloads);
        for (visibility, sampler) in &self.samplers {
            bytes.words(&sampler.state);
            bytes.words(&[sampler.range.register, sampler.range.space, *visibility as u32]);
        }
        bytes
    }

    /// Reads the serialised form and checks the result.
    pub fn from_bytes(bytes: &[u8]) -> Result<RootSignature> {
        let Some(read) = RootSignature::read(bytes) else { fail!("the root signature is corrupt") };
        read.check().map_err(|message| crate::error(format!("root signature: {message}")))?;
        Ok(read)
    }

    fn read(bytes: &[u8]) -> Option<RootSignature> {
        let word = |offset: u32, index: u32| word_at(bytes, offset as usize + 4 * index as usize);
        let version = RootSignatureVersion::from_number(word(0, 0)?.into())?;
        let has_flags = u32::from(version == RootSignatureVersion::V1_1);
        // Tables may share their ranges, but not so much that a small part takes long to read.
        let mut ranges_left = bytes.len() as u32;
        let mut parameter = |index: u32| {
            let header = word(0, 2)?.checked_add(index.checked_mul(12)?)?;
            let at = word(header, 2)?;
            let range = |index: u32| {
                let at = word(at, 1)?.checked_add(index.checked_mul(20 + 4 * has_flags)?)?;
                let one = Range::one(ResourceClass::from_number(word(at, 0)?.into())?, word(at, 2)?, word(at, 3)?);
                Some(Range {
                    count: word(at, 1)?,
                    flags: word(at, 4)? * has_flags,
                    offset: word(at, 4 + has_flags)?,
                    ..one
                })
            };
            let parameter = match word(header, 0)? {
                0 => {
                    ranges_left = ranges_left.checked_sub(word(at, 0)?)?;
                    Parameter::Table((0..word(at, 0)?).map(range).collect::<Option<_>>()?)
                }
                1 => Parameter::Constants(Range::one(ResourceClass::CBuffer, word(at, 0)?, word(at, 1)?), word(at, 2)?),
                kind => {
                    let one = Range::one(*DESCRIPTOR_CLASSES.get(kind as usize - 2)?, word(at, 0)?, word(at, 1)?);
                    Parameter::Descriptor(Range { flags: word(at, 2 * has_flags)? * has_flags, ..one })
                }
            };
            Some((Visibility::from_number(word(header, 1)?.into())?, parameter))
        };
        let sampler = |index: u32| {
            let at = word(0, 4)?.checked_add(index.checked_mul(52)?)?;
            let visibility = Visibility::from_number(word(at, 12)?.into())?;
            let state = std::array::from_fn(|index| word(at, index as u32).unwrap_or(0));
            Some((
                visibility,
                StaticSampler { state, range: Range::one(ResourceClass::Sampler, word(at, 10)?, word(at, 11)?) },
            ))
        };
        Some(RootSignature {
            version,
            flags: word(0, 5)?,
            parameters: (0..word(0, 1)?).map(&mut parameter).collect::<Option<_>>()?,
            samplers: (0..word(0, 3)?).map(sampler).collect::<Option<_>>()?,
        })
    }
}
