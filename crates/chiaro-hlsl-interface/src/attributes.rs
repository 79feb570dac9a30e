//! The attributes that declarations can carry, and how to read their arguments.

use chiaro_hlsl_decl::{Annotations, Attribute, AttributeArg, Target, Unit};
use chiaro_ir::Stage;
use chiaro_ir::entry::{Domain, NodeLaunch, Partitioning, TessellatorOutput, WaveSize};
use chiaro_source::{Diagnostic, Result};

use crate::Site::{self, *};
use crate::vulkan;

pub const STAGES: &[(&str, Stage)] = &[
    ("pixel", Stage::Pixel),
    ("vertex", Stage::Vertex),
    ("geometry", Stage::Geometry),
    ("hull", Stage::Hull),
    ("domain", Stage::Domain),
    ("compute", Stage::Compute),
    ("raygeneration", Stage::RayGeneration),
    ("intersection", Stage::Intersection),
    ("anyhit", Stage::AnyHit),
    ("closesthit", Stage::ClosestHit),
    ("miss", Stage::Miss),
    ("callable", Stage::Callable),
    ("mesh", Stage::Mesh),
    ("amplification", Stage::Amplification),
    ("node", Stage::Node),
];

pub const DOMAINS: &[(&str, Domain)] =
    &[("tri", Domain::Triangle), ("quad", Domain::Quad), ("isoline", Domain::Isoline)];

pub const PARTITIONINGS: &[(&str, Partitioning)] = &[
    ("integer", Partitioning::Integer),
    ("pow2", Partitioning::Pow2),
    ("fractional_even", Partitioning::FractionalEven),
    ("fractional_odd", Partitioning::FractionalOdd),
];

/// A mesh shader's `triangle` has no winding.
pub const TOPOLOGIES: &[(&str, Option<TessellatorOutput>)] = &[
    ("point", Some(TessellatorOutput::Point)),
    ("line", Some(TessellatorOutput::Line)),
    ("triangle", None),
    ("triangle_cw", Some(TessellatorOutput::TriangleClockwise)),
    ("triangle_ccw", Some(TessellatorOutput::TriangleCounterClockwise)),
];

pub const LAUNCHES: &[(&str, NodeLaunch)] = &[
    ("broadcasting", NodeLaunch::Broadcasting),
    ("coalescing", NodeLaunch::Coalescing),
    ("thread", NodeLaunch::Thread),
];

pub fn stage_name(stage: Stage) -> &'static str {
    STAGES[stage as usize].0
}

pub trait Arguments {
    fn int(&self, index: usize) -> Option<u32>;
    fn string(&self, index: usize) -> Option<&str>;
    /// The first three arguments.
    fn triple(&self) -> Option<[u32; 3]>;
    /// What the first argument, a string, stands for.
    fn choice<T: Copy>(&self, choices: &[(&str, T)]) -> Result<T>;
}

impl Arguments for Attribute {
    fn int(&self, index: usize) -> Option<u32> {
        match *self.args.get(index)? {
            AttributeArg::Int(value) => Some(value as u32),
            AttributeArg::Float(value) => Some(value as u32),
            _ => None,
        }
    }

    fn string(&self, index: usize) -> Option<&str> {
        match self.args.get(index)? {
            AttributeArg::String(text) => Some(text),
            _ => None,
        }
    }

    fn triple(&self) -> Option<[u32; 3]> {
        Some([self.int(0)?, self.int(1)?, self.int(2)?])
    }

    fn choice<T: Copy>(&self, choices: &[(&str, T)]) -> Result<T> {
        let text = self.string(0).unwrap_or("");
        let any_case = self.name == "vk::image_format";
        choices
            .iter()
            .find(|choice| choice.0 == text || any_case && choice.0.eq_ignore_ascii_case(text))
            .map(|choice| choice.1)
            .ok_or_else(|| {
                let names: Vec<&str> = choices.iter().map(|choice| choice.0).collect();
                fault(self, &format!("must have one of these values: {}", names.join(", ")))
            })
    }
}

/// The first argument of the attribute with this name.
pub fn number(annotations: &Annotations, name: &str) -> Option<u32> {
    annotations.attribute(name)?.int(0)
}

#[cold]
pub fn fault(attribute: &Attribute, message: &str) -> Box<Diagnostic> {
    Diagnostic::error(attribute.span, format!("attribute '{}' {message}", attribute.name))
}

/// Where an attribute may stand, and its arguments: `i` is an integer, `f` any number, `s` a string, `n` a name and `_`
/// anything. Those after `?` may be left out, and `*` repeats the last.
fn definition(name: &str) -> Option<(&'static [Site], &'static str)> {
    const FUNCTION: &[Site] = &[Function];
    const VARYING: &[Site] = &[Function, Parameter, Field];
    const BOUND: &[Site] = &[Global, BufferMember, Buffer];
    const VARIABLE: &[Site] = &[Global, BufferMember];
    const ANYWHERE: &[Site] = &[Global, BufferMember, Buffer, Local, Parameter, Field, Function, Struct];
    Some(match name {
        "numthreads" | "nodedispatchgrid" | "nodemaxdispatchgrid" => (FUNCTION, "iii"),
        "shader" | "domain" | "partitioning" | "outputtopology" | "patchconstantfunc" => (FUNCTION, "s"),
        "rootsignature" | "nodelaunch" => (FUNCTION, "s"),
        "outputcontrolpoints" | "maxvertexcount" | "instance" => (FUNCTION, "i"),
        "nodelocalrootargumentstableindex" | "nodemaxrecursiondepth" => (FUNCTION, "i"),
        "earlydepthstencil" | "waveopsincludehelperlanes" | "nodeisprogramentry" => (FUNCTION, ""),
        "noinline" | "wavesensitive" => (FUNCTION, ""),
        "maxtessfactor" => (FUNCTION, "f"),
        "wavesize" => (FUNCTION, "i?ii"),
        "clipplanes" => (FUNCTION, "_?_____"),
        "experimental" => (FUNCTION, "ss"),
        "nodeshareinputof" => (FUNCTION, "s?i"),
        "nodeid" => (&[Function, Parameter], "s?i"),
        "maxrecords" | "nodearraysize" => (&[Parameter], "i"),
        "maxrecordssharedwith" => (&[Parameter], "n"),
        "allowsparsenodes" | "unboundedsparsenodes" => (&[Parameter], ""),
        "raypayload" | "nodetrackrwinputsharing" => (&[Struct], ""),

        "vk::binding" => (BOUND, "i?i"),
        "vk::counter_binding" | "vk::input_attachment_index" | "vk::constant_id" => (VARIABLE, "i"),
        "vk::combinedimagesampler" | "vk::push_constant" => (VARIABLE, ""),
        "vk::shader_record_nv" | "vk::shader_record_ext" => (BOUND, ""),
        "vk::image_format" => (&[Global, BufferMember, Local, Parameter, Field, Function], "s"),
        "vk::offset" => (&[Global, BufferMember, Field], "i"),
        "vk::location" | "vk::index" => (VARYING, "i"),
        "vk::builtin" => (VARYING, "s"),
        "vk::post_depth_coverage" => (FUNCTION, ""),
        "vk::spvexecutionmode" => (FUNCTION, "i"),
        "vk::ext_builtin_input" | "vk::ext_builtin_output" => (&[Global], "i"),
        "vk::ext_instruction" => (FUNCTION, "i?s"),
        "vk::ext_type_def" => (FUNCTION, "ii"),
        "vk::ext_literal" | "vk::ext_reference" => (&[Parameter], ""),
        "vk::ext_capability" => (ANYWHERE, "i"),
        "vk::ext_storage_class" => (&[Global, Local, Parameter, Function], "i"),
        "vk::ext_extension" => (ANYWHERE, "s"),
        "vk::ext_decorate" | "vk::ext_decorate_id" => (ANYWHERE, "i?f*"),
        "vk::ext_decorate_string" => (ANYWHERE, "is*"),
        _ if vulkan::execution_mode(name).is_some() => (FUNCTION, ""),
        _ => return None,
    })
}

/// Checks one attribute by itself. What is only ignored comes back as a warning.
pub fn check(unit: &Unit, site: Site, attribute: &Attribute) -> Result<()> {
    let (name, span) = (&attribute.name, attribute.span);
    let Some((sites, arguments)) = definition(name) else {
        return Err(Diagnostic::warning("unknown-attributes", span, format!("unknown attribute '{name}' ignored")));
    };
    let is_vulkan = name.starts_with("vk::");
    if is_vulkan && unit.options.target != Target::Spirv {
        return Err(Diagnostic::warning(
            "ignored-attributes",
            span,
            format!("attribute '{name}' ignored: it is for Vulkan"),
        ));
    }
    if !sites.contains(&site) {
        let error = fault(attribute, "does not apply to this kind of declaration");
        return Err(if is_vulkan || sites == [Function] {
            error
        } else {
            Diagnostic::warning("ignored-attributes", span, error.message)
        });
    }
    check_arguments(attribute, arguments)?;
    check_values(unit, attribute)
}

fn check_arguments(attribute: &Attribute, pattern: &str) -> Result<()> {
    let kinds: smallvec::SmallVec<[u8; 8]> = pattern.bytes().filter(|kind| !matches!(kind, b'?' | b'*')).collect();
    let least = pattern.find('?').unwrap_or(kinds.len());
    if attribute.args.len() < least {
        return Err(fault(attribute, &format!("has too few arguments: it needs {least}")));
    }
    if attribute.args.len() > kinds.len() && !pattern.ends_with('*') {
        return Err(fault(attribute, &format!("has too many arguments: it takes {}", kinds.len())));
    }
    for (index, arg) in attribute.args.iter().enumerate() {
        let expected = match (kinds[index.min(kinds.len() - 1)], arg) {
            (b'i', AttributeArg::Int(value)) if u32::try_from(*value).is_ok() || *value == -1 => continue,
            (b'i', AttributeArg::Float(value)) if *value >= 0.0 && value.fract() == 0.0 => continue,
            (b'f', AttributeArg::Int(_) | AttributeArg::Float(_)) => continue,
            (b's', AttributeArg::String(_)) | (b'n', AttributeArg::Name(_)) | (b'_', _) => continue,
            (b'i', _) => "a constant unsigned integer",
            (b'f', _) => "a constant number",
            (b's', _) => "a string",
            _ => "a name",
        };
        return Err(fault(attribute, &format!("needs {expected} as argument {}", index + 1)));
    }
    Ok(())
}

fn check_values(unit: &Unit, attribute: &Attribute) -> Result<()> {
    match attribute.name.as_str() {
        "shader" => attribute.choice(STAGES).map(drop),
        "domain" => attribute.choice(DOMAINS).map(drop),
        "partitioning" => attribute.choice(PARTITIONINGS).map(drop),
        "outputtopology" => attribute.choice(TOPOLOGIES).map(drop),
        "nodelaunch" => attribute.choice(LAUNCHES).map(drop),
        "vk::builtin" => attribute.choice(vulkan::BUILTINS).map(drop),
        "vk::image_format" => attribute.choice(vulkan::IMAGE_FORMATS).map(drop),
        "wavesize" => wave_size(unit, attribute).map(drop),
        "nodedispatchgrid" | "nodemaxdispatchgrid" => check_grid(attribute),
        "outputcontrolpoints" if !matches!(attribute.int(0), Some(1..=32)) => {
            Err(fault(attribute, "needs 1 to 32 control points"))
        }
        "nodemaxrecursiondepth" if attribute.int(0) > Some(32) => Err(fault(attribute, "allows at most 32 levels")),
        _ => Ok(()),
    }
}

fn check_grid(attribute: &Attribute) -> Result<()> {
    let grid = attribute.triple().unwrap_or([1; 3]);
    if grid.iter().any(|size| !(1..=0xFFFF).contains(size)) {
        return Err(fault(attribute, "needs sizes from 1 to 65,535"));
    }
    if grid.into_iter().map(u64::from).product::<u64>() >= 1 << 24 {
        return Err(fault(attribute, "allows at most 16,777,215 groups in all"));
    }
    Ok(())
}

pub fn wave_size(unit: &Unit, attribute: &Attribute) -> Result<WaveSize> {
    let [min, max, preferred] = [0, 1, 2].map(|index| attribute.int(index));
    if [min, max, preferred].into_iter().flatten().any(|size| !(4..=128).contains(&size) || !size.is_power_of_two()) {
        return Err(fault(attribute, "needs powers of two from 4 to 128"));
    }
    let min = min.unwrap_or(4);
    let Some(max) = max else { return Ok(WaveSize { min, max, preferred }) };
    if max <= min || preferred.is_some_and(|size| !(min..=max).contains(&size)) {
        return Err(fault(attribute, "needs a minimum, a higher maximum, and a preferred size between them"));
    }
    if unit.options.shader_model < 8 {
        return Err(fault(attribute, "needs Shader Model 6.8 to give a range"));
    }
    Ok(WaveSize { min, max: Some(max), preferred })
}
