//! The comments that open a listing, which describe the container and the shader's interface.

use chiaro_source::Result;
use rustc_hash::FxHashMap;

use super::spell::{escaped, list, separated, when};
use super::{buffers, print_module};
use crate::container::word_at;
use crate::program::{parts, read_module};
use crate::shader::*;
use crate::{Container, Function, Module, Program, view_id_tables};

/// The listing of a container, a bare `DXIL` part or bare bitcode, in DXC's format.
pub fn disassemble(bytes: &[u8]) -> Result<String> {
    let (container, mut out) = (parts(bytes)?, String::new());
    container_parts(&mut out, &container);
    let mut module = match Program::read(bytes) {
        Ok(Program { module, shader }) => {
            if let Some(entry) = shader.only_entry() {
                container.part(b"PSV0").into_iter().for_each(|_| pipeline(&mut out, &shader, entry));
                elements(&mut out, entry);
            }
            buffers::definitions(&mut out, &module, &shader);
            buffers::bindings(&mut out, &shader);
            view_id(&mut out, &shader);
            subobjects(&mut out, &shader.subobjects);
            module
        }
        // A module whose metadata is wrong is one that most needs looking at.
        Err(fault) => {
            put!(out, "; error: {}\n", fault.message);
            read_module(bytes)?
        }
    };
    if let Some(debug) = container.part(b"ILDB").and_then(|part| read_module(part).ok()) {
        copy_lines(&debug, &mut module);
    }
    // Names from the shader stay inside their comments.
    let comments = out.lines().flat_map(|line| [if line.starts_with(';') { "" } else { "; " }, line, "\n"]);
    Ok(comments.collect::<String>() + &print_module(&module))
}

/// Gives each function the lines of its like in the debug module, if that has the same instructions.
fn copy_lines(debug: &Module, module: &mut Module) {
    let bodies: FxHashMap<_, _> = debug.bodies().map(|(id, body)| (&debug.function(id).name, body)).collect();
    for Function { name, body, .. } in &mut module.functions {
        let Some((body, described)) = body.as_mut().zip(bodies.get(name)) else { continue };
        if body.insts().map(|it| body.inst(it).op).eq(described.insts().map(|it| described.inst(it).op)) {
            body.locations.clone_from(&described.locations);
        }
    }
}

fn container_parts(out: &mut String, container: &Container) {
    let features = container.part(b"SFI0").and_then(<[u8]>::first_chunk).map_or(0, |&bytes| u64::from_le_bytes(bytes));
    if features != 0 {
        out.push_str(";\n; Note: shader requires additional functionality:\n");
        let titles = (0..64).filter_map(|bit| FEATURES.iter().find(|row| row.1 == bit && features >> bit & 1 != 0));
        titles.for_each(|row| put!(out, ";       {}\n", row.2));
        out.push_str(";\n");
    }
    for (name, title) in [(b"ISG1", "Input"), (b"OSG1", "Output"), (b"PSG1", "Patch Constant signature")] {
        container.part(name).and_then(|part| signature(out, title, part));
    }
    if let Some(name) = container.part(b"ILDN").and_then(|part| c_string(part, 4)) {
        put!(out, "; shader debug name: {}\n", escaped(name));
    }
    if let Some((flags, hash)) = container.part(b"HASH").and_then(|part| part.split_at_checked(4)) {
        let digits = separated("", hash.iter().map(|byte| format!("{byte:02x}")));
        put!(out, "; shader hash: {digits}{}\n", when(flags[0] & 1 != 0, " (includes source)"));
    }
}

fn c_string(part: &[u8], offset: usize) -> Option<&[u8]> {
    part.get(offset..)?.split(|&byte| byte == 0).next()
}

/// The letters of the components in a mask, with spaces for the others.
fn components(mask: u32) -> String {
    "xyzw".chars().enumerate().map(|(bit, letter)| if mask >> bit & 1 != 0 { letter } else { ' ' }).collect()
}

fn system_value_name(number: u32) -> &'static str {
    const LOW: [&str; 17] = [
        "NONE", "POS", "CLIPDST", "CULLDST", "RTINDEX", "VPINDEX", "VERTID", "PRIMID", "INSTID", "FFACE", "SAMPLE",
        "QUADEDGE", "QUADINT", "TRIEDGE", "TRIINT", "LINEDET", "LINEDEN",
    ];
    const PIXEL: [&str; 7] = ["TARGET", "DEPTH", "COVERAGE", "DEPTHGE", "DEPTHLE", "STENCILREF", "INNERCOV"];
    let runs: [(u32, &[&str]); 3] = [(0, &LOW), (23, &["BARYCEN", "SHDINGRATE", "CULLPRIM"]), (64, &PIXEL)];
    runs.iter().find_map(|(first, names)| names.get(number.checked_sub(*first)? as usize).copied()).unwrap_or("NONE")
}

fn signature(out: &mut String, title: &str, part: &[u8]) -> Option<()> {
    put!(out, ";\n; {title} signature:\n;\n; Name                 Index   Mask Register SysValue  Format   Used\n");
    out.push_str("; -------------------- ----- ------ -------- -------- ------- ------\n");
    let rows = part.get(word_at(part, 4)? as usize..)?.chunks_exact(32).take(word_at(part, 0)? as usize);
    let rows: Vec<[u32; 7]> = rows.map(|row| std::array::from_fn(|at| word_at(row, 4 * at).unwrap_or(0))).collect();
    let has_streams = rows.iter().any(|row| row[0] != 0);
    for &[stream, name, index, system_value, component, register, masks] in &rows {
        let name =
            format!("{}{}", when(has_streams, format_args!("m{stream}:")), escaped(c_string(part, name as usize)?));
        let formats = ["unknown", "uint", "int", "float", "uint16", "int16", "fp16", "uint64", "int64", "double"];
        let (format, meaning) =
            (formats.get(component as usize).unwrap_or(&formats[0]), system_value_name(system_value));
        let used = (if title == "Input" { masks } else { !masks }) >> 8 & 0xff;
        let special = match meaning {
            "DEPTH" => "oDepth",
            "DEPTHGE" => "oDepthGE",
            "DEPTHLE" => "oDepthLE",
            "COVERAGE" => "oMask",
            "STENCILREF" => "   oStencilRef",
            "PRIMID" => "primID",
            _ => "special",
        };
        let (mask, register, used) = match register {
            u32::MAX => ("N/A".into(), special.into(), if used != 0 { "YES" } else { "NO" }.into()),
            _ => (components(masks), register.to_string(), components(used)),
        };
        put!(out, "; {name:20} {index:5}{mask:>7} {register:>8}{meaning:>9}{format:>8}{used:>7}\n");
    }
    out.push_str(if rows.is_empty() { "; no parameters\n" } else { ";\n" });
    Some(())
}

fn pipeline(out: &mut String, shader: &Shader, entry: &Entry) {
    put!(out, ";\n; Pipeline Runtime Information: \n;\n; {:?} Shader\n", entry.kind);
    let mut line = |key: &str, value: &dyn std::fmt::Display| put!(out, "; {key}={value}\n");
    let Entry { tessellation, geometry, .. } = entry;
    if matches!(entry.kind, ShaderKind::Hull | ShaderKind::Domain) {
        line("InputControlPointCount", &tessellation.input_control_points);
    }
    match entry.kind {
        ShaderKind::Hull => {
            line("OutputControlPointCount", &tessellation.output_control_points);
            line("Domain", &tessellation.domain.name());
            line("OutputPrimitive", &tessellation.output.name());
        }
        ShaderKind::Geometry => {
            let names = ["invalid", "point", "line", "triangle", "invalid", "invalid", "lineadj", "triangleadj"];
            let patch = || format!("patch{}", geometry.input.0 - 7);
            line("InputPrimitive", &names.get(geometry.input.0 as usize).map_or_else(patch, |&name| name.into()));
            line("OutputTopology", &geometry.output.name());
            line("OutputStreamMask", &geometry.streams.max(1));
        }
        ShaderKind::Pixel => {
            line("DepthOutput", &u8::from(entry.writes_depth()));
            line("SampleFrequency", &u8::from(entry.runs_per_sample()));
        }
        ShaderKind::Mesh if shader.validator_at_least(1) => line("MeshOutputTopology", &entry.mesh.output.name()),
        _ => {}
    }
    if matches!(entry.kind, ShaderKind::Vertex | ShaderKind::Domain | ShaderKind::Geometry) {
        line("OutputPositionPresent", &u8::from(entry.writes_position()));
    }
    if entry.kind.has_thread_groups() && shader.validator_at_least(6) {
        line("NumThreads", &format_args!("({})", separated(",", entry.threads)));
    }
    entry.wave_size.filter(|size| size.max <= size.min).into_iter().for_each(|size| line("WaveSize", &size.min));
    out.push_str(";\n");
}

fn elements(out: &mut String, entry: &Entry) {
    let titles = match entry.kind {
        ShaderKind::Mesh => ["Input", "Vertex Output", "Primitive Output"],
        _ => ["Input", "Output", "Patch Constant"],
    };
    for (title, signature) in titles.iter().zip(&entry.signatures).filter(|(_, signature)| !signature.is_empty()) {
        put!(out, ";\n; {title} signature:\n;\n; Name                 Index             InterpMode DynIdx\n");
        out.push_str("; -------------------- ----- ---------------------- ------\n");
        for it in signature {
            let (index, dynamic) =
                (it.indices.first().unwrap_or(&0), components(it.dynamic_mask.into()).replace(' ', ""));
            put!(out, "; {:20} {index:5} {:>22}   {dynamic:>4}\n", it.name, it.interpolation.name());
        }
    }
}

fn view_id(out: &mut String, shader: &Shader) {
    let Some(mut tables) = view_id_tables(shader) else { return };
    let (streams, meshes) = (shader.kind == ShaderKind::Geometry, shader.kind == ShaderKind::Mesh);
    put!(out, ";\n; ViewId state:\n;\n; Number of inputs: {}, outputs", tables[0].input_count);
    match &tables[..] {
        all if streams => put!(out, " per stream: {{ {} }}\n", list(all.iter().map(|table| table.output_count))),
        [first, patch] => {
            let count = if patch.to == Side::Patch { patch.output_count } else { patch.input_count };
            put!(
                out,
                ": {}, {}: {count}\n",
                first.output_count,
                if meshes { "primitive outputs" } else { "patchconst" }
            );
        }
        all => put!(out, ": {}\n", all[0].output_count),
    }
    tables.retain(|table| !streams || table.output_count > 0);
    let title = |table: &crate::Dependence| match table.to {
        Side::Patch => if meshes { "Primitive Outputs" } else { "PCOutputs" }.into(),
        _ => format!("Outputs{}", when(streams, format_args!(" for Stream {}", table.stream))),
    };
    let has = |words: &[u32], bit: u32| words.get(bit as usize / 32).is_some_and(|word| word >> (bit % 32) & 1 != 0);
    for table in tables.iter().filter(|table| table.from == Side::Input) {
        put!(
            out,
            "; {} dependent on ViewId: {{ {} }}\n",
            title(table),
            list((0..table.output_count).filter(|&it| has(table.view, it)))
        );
    }
    for table in &tables {
        put!(
            out,
            "; {}Inputs contributing to computation of {}:\n",
            when(table.from == Side::Patch, "PC"),
            title(table)
        );
        for output in 0..table.output_count {
            let stride = table.output_count.next_multiple_of(32);
            let inputs: Vec<u32> =
                (0..table.input_count).filter(|input| has(table.masks, input * stride + output)).collect();
            put!(
                out,
                "{}",
                when(
                    !inputs.is_empty(),
                    format_args!(";   output {output} depends on inputs: {{ {} }}\n", list(&inputs))
                )
            );
        }
    }
    out.push_str(";\n");
}

fn flag_names(flags: u32, prefix: &str, names: &[(u32, &str)]) -> String {
    let set = names.iter().filter(|name| flags & name.0 != 0).map(|name| format!("{prefix}{}", name.1));
    if flags == 0 { "0".into() } else { separated(" | ", set).to_string() }
}

fn subobjects(out: &mut String, subobjects: &[Subobject]) {
    const STATE_FLAGS: &[(u32, &str)] = &[
        (1, "LOCAL_DEPENDENCIES_ON_EXTERNAL_DEFINITIONS"),
        (2, "EXTERNAL_DEPENDENCIES_ON_LOCAL_DEFINITIONS"),
        (4, "STATE_OBJECT_ADDITIONS"),
    ];
    const PIPELINE_FLAGS: &[(u32, &str)] = &[(0x100, "TRIANGLES"), (0x200, "PROCEDURAL_PRIMITIVES")];
    if subobjects.is_empty() {
        return;
    }
    out.push_str(";\n; Subobjects:\n;\n");
    for Subobject { name, kind } in subobjects {
        let (title, text) = match kind {
            SubobjectKind::StateObjectConfig { flags } => {
                ("StateObjectConfig", flag_names(*flags, "STATE_OBJECT_FLAG_ALLOW_", STATE_FLAGS))
            }
            SubobjectKind::GlobalRootSignature(bytes) => ("GlobalRootSignature", format!("<{} bytes>", bytes.len())),
            SubobjectKind::LocalRootSignature(bytes) => ("LocalRootSignature", format!("<{} bytes>", bytes.len())),
            SubobjectKind::Association { subobject, exports } => {
                let exports = list(exports.iter().map(|export| format!("\"{export}\"")));
                ("SubobjectToExportsAssociation", format!("\"{subobject}\", {{ {exports} }} "))
            }
            SubobjectKind::ShaderConfig { max_payload_bytes: payload, max_attribute_bytes: attributes } => (
                "RaytracingShaderConfig",
                format!("MaxPayloadSizeInBytes = {payload}, MaxAttributeSizeInBytes = {attributes}"),
            ),
            SubobjectKind::PipelineConfig { max_recursion_depth: depth, flags: None } => {
                ("RaytracingPipelineConfig", format!("MaxTraceRecursionDepth = {depth}"))
            }
            SubobjectKind::PipelineConfig { max_recursion_depth: depth, flags: Some(flags) } => {
                let flags = flag_names(*flags, "RAYTRACING_PIPELINE_FLAG_SKIP_", PIPELINE_FLAGS);
                ("RaytracingPipelineConfig1", format!("MaxTraceRecursionDepth = {depth}, Flags = {flags}"))
            }
            SubobjectKind::HitGroup { procedural, any_hit, closest_hit, intersection } => {
                let kind = if *procedural { "ProceduralPrimitive" } else { "Triangle" };
                let shaders = format!(
                    "Anyhit = \"{any_hit}\", Closesthit = \"{closest_hit}\", Intersection = \"{intersection}\""
                );
                ("HitGroup", format!("HitGroupType = {kind}, {shaders}"))
            }
        };
        put!(out, ";  {title} {name} = {{ {text} }};\n");
    }
    out.push_str(";\n");
}
