//! `ID3D12ShaderReflection`

use std::collections::BTreeMap;
use std::ffi::{CStr, c_char};

use chiaro_dxil_module::{
    self as dx, ComponentType, Counter, Counters, Interpolation, Program, Semantic, ShaderKind, Side,
};
use chiaro_reflect::dxil::Layouts;

use super::bindings::{Binding, Bindings};
use super::buffers::{Buffer, Variable};
use super::{Names, Part, describe, version};
use crate::abi::{E_INVALIDARG, HResult, Out, Utf8Text, guid};
use crate::object::{Class, Interface, This};

/// `D3D12_SHADER_DESC`
#[repr(C)]
#[derive(Clone, Copy, Default)]
struct Description {
    version: u32,
    creator: *const c_char,
    flags: u32,
    buffers: u32,
    bindings: u32,
    inputs: u32,
    outputs: u32,
    instructions: u32,
    /// See [`STATISTICS`].
    statistics: [u32; 18],
    output_topology: u32,
    max_output_vertices: u32,
    input_primitive: u32,
    patch_constants: u32,
    instances: u32,
    control_points: u32,
    tessellator_output: u32,
    partitioning: u32,
    domain: u32,
    more_statistics: [u32; 3],
}

/// The counters that add up to each field from `TempRegisterCount` to `EmitInstructionCount`.
#[rustfmt::skip]
const STATISTICS: [&[Counter]; 18] = {
    use Counter::*;
    [
        &[], &[LocalArrayBytes, StaticArrayBytes, SharedArrayBytes], &[], &[],
        &[Samples], &[Loads], &[Comparisons], &[BiasedSamples], &[GradientSamples],
        &[Floats], &[Ints], &[Uints], &[], &[Branches], &[],
        &[LocalArrayAccesses, StaticArrayAccesses, SharedArrayAccesses], &[Cuts], &[Emits],
    ]
};

/// `D3D12_SIGNATURE_PARAMETER_DESC`
#[repr(C)]
#[derive(Clone, Copy)]
struct Parameter {
    name: *const c_char,
    index: u32,
    register: u32,
    system_value: u32,
    component: u32,
    mask: u8,
    usage: u8,
    stream: u32,
    minimum_precision: u32,
}

pub struct Shader {
    description: Description,
    resources: Bindings,
    signatures: [Vec<Parameter>; 3],
    threads: [u32; 3],
    per_sample: bool,
    requirements: u64,
    _names: Names,
}

impl Shader {
    pub fn new(program: &Program, entry: &dx::Entry, counters: &Counters) -> Result<Shader, String> {
        let (resources, mut names) = (Bindings::new(program, &mut Layouts::new(program), |_| true)?, Names::default());
        let parts = dx::derived_parts(&program.module, &program.shader);
        let signatures =
            [(Side::Input, b"ISG1"), (Side::Output, b"OSG1"), (Side::Patch, b"PSG1")].map(|(side, name)| {
                let part = parts.iter().find(|part| part.0 == *name);
                part.map(|part| parameters(entry, side, &part.1, &mut names)).unwrap_or_default()
            });
        let [inputs, outputs, patch_constants] = signatures.each_ref().map(|signature| signature.len() as u32);
        let mut description = Description {
            version: version(entry.kind, program.shader.model),
            buffers: resources.buffers.len() as u32,
            bindings: resources.bindings.len() as u32,
            inputs,
            outputs,
            patch_constants,
            instructions: counters.get(Counter::Instructions),
            statistics: STATISTICS.map(|sum| sum.iter().map(|&it| counters.get(it)).fold(0, u32::wrapping_add)),
            more_statistics: [Counter::Barriers, Counter::Atomics, Counter::Stores].map(|it| counters.get(it)),
            ..Description::default()
        };
        let (geometry, tessellation) = (entry.geometry, entry.tessellation);
        match entry.kind {
            ShaderKind::Geometry => {
                (description.output_topology, description.max_output_vertices) =
                    (geometry.output as u32, geometry.max_vertices);
                (description.input_primitive, description.instances) = (geometry.input.0, geometry.instances);
            }
            ShaderKind::Hull => {
                description.input_primitive = dx::InputPrimitive::patch(tessellation.input_control_points.min(32)).0;
                (description.control_points, description.domain) =
                    (tessellation.output_control_points, tessellation.domain as u32);
                (description.tessellator_output, description.partitioning) =
                    (tessellation.output as u32, tessellation.partitioning as u32);
            }
            ShaderKind::Domain => {
                (description.control_points, description.domain) =
                    (tessellation.input_control_points, tessellation.domain as u32)
            }
            _ => {}
        }
        let is_per_sample = |input: &dx::Element| {
            input.kind == Semantic::SampleIndex
                || matches!(input.interpolation, Interpolation::Sample | Interpolation::NoPerspectiveSample)
        };
        const EARLY_DEPTH_STENCIL: u64 = 2;
        Ok(Shader {
            description,
            resources,
            signatures,
            threads: if entry.kind.has_thread_groups() { entry.threads } else { [0; 3] },
            per_sample: entry.kind == ShaderKind::Pixel && entry.signature(Side::Input).iter().any(is_per_sample),
            requirements: requirements(&program.shader)
                | if entry.early_depth_stencil { EARLY_DEPTH_STENCIL } else { 0 },
            _names: names,
        })
    }
}

/// `D3D_SHADER_REQUIRES_*`, which are the container's feature bits but for the second.
pub fn requirements(shader: &dx::Shader) -> u64 {
    shader.flags.features() & !2
}

/// The rows of a signature part, in the order of their declarations and with the habits of DXC's reflection.
fn parameters(entry: &dx::Entry, side: Side, part: &[u8], names: &mut Names) -> Vec<Parameter> {
    let words: Vec<u32> = part.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
    let text = |offset: u32| CStr::from_bytes_until_nul(&part[offset as usize..]).unwrap_or_default().to_bytes();
    let rows = words[2..].as_chunks::<8>().0.iter().take(words[0] as usize);
    let rows: BTreeMap<_, _> = rows.map(|row| ((row[0], text(row[1]), row[2]), row)).collect();
    let mut parameters = Vec::new();
    for element in entry.signature(side) {
        let name = names.add(&if element.kind == Semantic::Arbitrary {
            element.name.clone()
        } else {
            element.name.to_ascii_uppercase()
        });
        for row in
            element.indices.iter().filter_map(|&index| rows.get(&(element.stream, element.name.as_bytes(), index)))
        {
            let [stream, _, index, system_value, component, register, masks, _] = **row;
            let [mask, usage, ..] = masks.to_le_bytes();
            let (component, minimum_precision) = match element.component {
                ComponentType::U16 => (1, 5),
                ComponentType::I16 => (2, 4),
                ComponentType::F16 => (3, 1),
                _ => (component, 0),
            };
            // Patch constants are described as outputs, even where they are read.
            let usage = if side == Side::Patch && entry.kind == ShaderKind::Domain { !usage & 0xf } else { usage };
            const LINE_DETAIL: u32 = 15;
            let system_value = if system_value == LINE_DETAIL + 1 { LINE_DETAIL } else { system_value };
            parameters.push(Parameter {
                name,
                index,
                register,
                system_value,
                component,
                mask,
                usage,
                stream,
                minimum_precision,
            });
        }
    }
    parameters
}

impl Class for Shader {
    const INTERFACES: &[Interface] = &[interface!(
        [guid("5a58797d-a72c-478d-8ba2-efc6b0efe88e")],
        description,
        buffer_by_index,
        buffer_by_name,
        binding_by_index,
        parameter::<0>,
        parameter::<1>,
        parameter::<2>,
        variable_by_name,
        binding_by_name,
        uncounted,
        uncounted,
        uncounted,
        uncounted,
        input_primitive,
        is_per_sample,
        uncounted,
        minimum_feature_level,
        thread_group_size,
        required_features,
    )];
}

extern "system" fn description(this: This<Shader>, out: Out<Description>) -> HResult {
    describe(Some(&this.description), out, E_INVALIDARG)
}

extern "system" fn buffer_by_index(this: This<Shader>, index: u32) -> *const Part<Buffer> {
    this.resources.buffer_by_index(index)
}

extern "system" fn buffer_by_name(this: This<Shader>, name: Utf8Text) -> *const Part<Buffer> {
    this.resources.buffer_by_name(name)
}

extern "system" fn binding_by_index(this: This<Shader>, index: u32, out: Out<Binding>) -> HResult {
    this.resources.binding_by_index(index, out)
}

extern "system" fn parameter<const SIDE: usize>(this: This<Shader>, index: u32, out: Out<Parameter>) -> HResult {
    describe(this.signatures[SIDE].get(index as usize), out, E_INVALIDARG)
}

extern "system" fn variable_by_name(this: This<Shader>, name: Utf8Text) -> *const Part<Variable> {
    this.resources.variable_by_name(name)
}

extern "system" fn binding_by_name(this: This<Shader>, name: Utf8Text, out: Out<Binding>) -> HResult {
    this.resources.binding_by_name(name, out)
}

/// The counts of things that only Direct3D 11's bytecode has.
extern "system" fn uncounted(_: This<Shader>) -> u32 {
    0
}

extern "system" fn input_primitive(this: This<Shader>) -> u32 {
    if this.description.version >> 16 == ShaderKind::Geometry as u32 { this.description.input_primitive } else { 0 }
}

extern "system" fn is_per_sample(this: This<Shader>) -> i32 {
    this.per_sample.into()
}

extern "system" fn minimum_feature_level(this: This<Shader>, out: Out<u32>) -> HResult {
    const LEVEL_12_0: u32 = 0xc000;
    this.call(|| out.set(LEVEL_12_0))
}

extern "system" fn thread_group_size(this: This<Shader>, x: Out<u32>, y: Out<u32>, z: Out<u32>) -> u32 {
    [x, y, z].iter().zip(this.threads).for_each(|(out, size)| out.offer(size));
    this.threads.into_iter().fold(1, u32::wrapping_mul)
}

extern "system" fn required_features(this: This<Shader>) -> u64 {
    this.requirements
}
