//! The `PSV0` part, by which the runtime checks a pipeline without reading bitcode.

use super::PartBytes;
use super::signature::component_number;
use crate::llvm::Module;
use crate::shader::*;
use crate::{group_shared_bytes, view_id_tables};

/// The order in which `PSV0` and `RDAT` list resources.
pub(crate) const CLASS_ORDER: [ResourceClass; 4] =
    [ResourceClass::CBuffer, ResourceClass::Sampler, ResourceClass::Srv, ResourceClass::Uav];

/// The size of the runtime information in each version of the part.
const INFO_BYTES: [usize; 4] = [24, 36, 48, 52];
const ELEMENT_BYTES: u32 = 16;

pub(super) fn write(module: &Module, shader: &Shader, entry: &Entry) -> Vec<u8> {
    let version = [1, 6, 8].into_iter().filter(|&minor| shader.validator_at_least(minor)).count();
    let mut tables = Tables { text: vec![0], indices: Vec::new(), elements: Vec::new() };
    entry.signatures.iter().flatten().for_each(|element| tables.add(element, shader));
    let name = if version >= 3 { tables.add_text(&entry.name) } else { 0 };

    let mut bytes = Vec::with_capacity(512);
    bytes.words(&[INFO_BYTES[version] as u32]);
    runtime_info(&mut bytes, module, shader, entry);
    bytes.words(&[name]);
    bytes.truncate(4 + INFO_BYTES[version]);

    let count: usize = shader.resources.iter().map(Vec::len).sum();
    let words = if version >= 2 { 6 } else { 4 };
    bytes.words(&[count as u32, 4 * words as u32][..if count > 0 { 2 } else { 1 }]);
    for it in CLASS_ORDER.iter().flat_map(|&class| shader.resources(class)) {
        bytes.words(
            &[resource_type(it), it.space, it.register, it.last_register(), it.kind as u32, it.atomic64.into()]
                [..words],
        );
    }
    if version == 0 {
        return bytes;
    }
    tables.text.pad();
    bytes.words(&[tables.text.len() as u32]);
    bytes.extend(tables.text);
    bytes.words(&[tables.indices.len() as u32]);
    bytes.words(&tables.indices);
    if !tables.elements.is_empty() {
        bytes.words(&[ELEMENT_BYTES]);
        bytes.extend(tables.elements);
    }
    dependence(&mut bytes, shader, entry);
    bytes
}

fn runtime_info(bytes: &mut Vec<u8>, module: &Module, shader: &Shader, entry: &Entry) {
    let position = entry.writes_position().into();
    let Entry { tessellation, geometry, mesh, .. } = entry;
    bytes.words(&match entry.kind {
        ShaderKind::Vertex => [position, 0, 0, 0],
        ShaderKind::Hull => {
            let Tessellation { input_control_points, output_control_points, domain, output, .. } = *tessellation;
            [input_control_points, output_control_points, domain as u32, output as u32]
        }
        ShaderKind::Domain => [tessellation.input_control_points, position, tessellation.domain as u32, 0],
        ShaderKind::Geometry => [geometry.input.0, geometry.output as u32, geometry.streams.max(1), position],
        ShaderKind::Pixel => [u32::from(entry.writes_depth()) | u32::from(entry.runs_per_sample()) << 8, 0, 0, 0],
        ShaderKind::Mesh => {
            let shared = group_shared_bytes(module, module.live_globals().map(|(id, _)| id));
            [shared as u32, 0, entry.payload_bytes, mesh.max_vertices & 0xffff | mesh.max_primitives << 16]
        }
        ShaderKind::Amplification => [entry.payload_bytes, 0, 0, 0],
        _ => [0; 4],
    });
    let wave_size = entry.wave_size.filter(|_| entry.kind == ShaderKind::Compute);
    bytes.words(&wave_size.map_or([0, u32::MAX], |size| [size.min, size.max.max(size.min)]));

    let rows = |side, stream| rows_used(entry.signature(side), stream) as u8;
    bytes.extend([entry.kind as u8, shader.flags.contains(ShaderFlags::VIEW_ID).into()]);
    bytes.extend(match entry.kind {
        ShaderKind::Geometry => (geometry.max_vertices as u16).to_le_bytes(),
        ShaderKind::Mesh => [rows(Side::Patch, 0), mesh.output as u8],
        _ => [rows(Side::Patch, 0), 0],
    });
    bytes.extend(entry.signatures.each_ref().map(|signature| signature.len() as u8));
    bytes.push(rows(Side::Input, 0));
    bytes.extend([0, 1, 2, 3].map(|stream| rows(Side::Output, stream)));
    bytes.words(&if entry.kind.has_thread_groups() { entry.threads } else { [0; 3] });
}

fn resource_type(resource: &Resource) -> u32 {
    let layout = match resource.kind {
        ResourceKind::RawBuffer | ResourceKind::AccelerationStructure => 1,
        ResourceKind::StructuredBuffer => 2 + u32::from(resource.has_counter),
        _ => 0,
    };
    match resource.class {
        ResourceClass::Sampler => 1,
        ResourceClass::CBuffer => 2,
        ResourceClass::Srv => 3 + layout,
        ResourceClass::Uav => 6 + layout,
    }
}

/// The ViewID state, with all the view's masks first, and each table filled out to whole rows.
fn dependence(bytes: &mut Vec<u8>, shader: &Shader, entry: &Entry) {
    let tables = view_id_tables(shader).unwrap_or_default();
    let rows = |side, stream| rows_used(entry.signature(side), stream) as u8 as usize;
    let (mut views, mut masks) = (Vec::new(), Vec::new());
    for (index, (from, to, stream)) in crate::derive::table_kinds(entry.kind).enumerate() {
        let (words, table) = (rows(to, stream).div_ceil(8), tables.get(index));
        let fill = |out: &mut Vec<u32>, given: Option<&[u32]>, length: usize| {
            out.extend(given.unwrap_or_default().iter().copied().chain(std::iter::repeat(0)).take(length));
        };
        if from == Side::Input && shader.flags.contains(ShaderFlags::VIEW_ID) {
            fill(&mut views, table.map(|table| table.view), words);
        }
        fill(&mut masks, table.map(|table| table.masks), 4 * rows(from, 0) * words);
    }
    bytes.words(&views);
    bytes.words(&masks);
}

/// Signature elements, and the names and semantic indices that they point into.
struct Tables {
    text: Vec<u8>,
    indices: Vec<u32>,
    elements: Vec<u8>,
}

impl Tables {
    fn add_text(&mut self, text: &str) -> u32 {
        self.text.extend(text.bytes().chain([0]));
        (self.text.len() - text.len() - 1) as u32
    }

    fn add(&mut self, element: &Element, shader: &Shader) {
        let named = element.kind == Semantic::Arbitrary && !element.name.is_empty();
        let name = if named { self.add_text(&element.name) } else { 0 };
        let known = self.indices.windows(element.indices.len().max(1)).position(|run| run == element.indices);
        let indices = known.unwrap_or(self.indices.len());
        self.indices.extend(element.indices.iter().filter(|_| known.is_none()));
        self.elements.words(&[name, indices as u32]);
        self.elements.extend([
            element.rows as u8,
            element.start.map_or(0, |start| start.0 as u8),
            element.columns & 0xf | element.start.map_or(0, |start| 0x40 | start.1 << 4),
            element.kind as u8,
            component_number(element.component, shader),
            element.interpolation as u8,
            element.dynamic_mask & 0xf | (element.stream as u8 & 3) << 4,
            0,
        ]);
    }
}
