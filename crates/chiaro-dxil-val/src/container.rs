//! What only a module that has been written can get wrong: its metadata, its flags and the container's parts.

use chiaro_dxil_module::*;
use chiaro_source::{Diagnostics, Result};

use crate::context::Place;
use crate::{Context, check_module};

/// Parts that the module does not determine.
const FREE_PARTS: [&PartName; 6] = [b"DXIL", b"STAT", b"ILDB", b"ILDN", b"PRIV", b"RDEF"];

/// Validates a container, a bare `DXIL` part or bare bitcode, and tells whether it is valid.
/// A container's digest must be right, or else be all zeros.
pub fn validate_container(bytes: &[u8], diagnostics: &mut Diagnostics) -> bool {
    let checked = check(bytes, diagnostics);
    diagnostics.report(checked).unwrap_or(false)
}

fn check(bytes: &[u8], diagnostics: &mut Diagnostics) -> Result<bool> {
    let container = Container::is_container(bytes).then(|| Container::parse(bytes)).transpose()?;
    if let Some(&[(name, part)]) = container.as_ref().map(|container| &container.parts[..])
        && name == *b"RTS0"
    {
        return RootSignature::from_bytes(part).map(|_| true);
    }
    let Program { module, shader } = Program::read_code(bytes, Unknown::Refuse)?;
    let cx = Context::new(&module, &shader);
    metadata(&cx);
    check_module(&cx);
    // What is derived from the code means nothing unless the code is valid.
    if cx.is_clean() {
        unused(&cx);
        let difference = shader.flags ^ module_flags(&shader, &requirements(&module, &shader));
        let unchecked = ShaderFlags::NATIVE_16BIT | ShaderFlags::RASTERIZER_ORDERED | ShaderFlags::LEVEL9_COMPARISON;
        demand!(
            cx,
            Place::Module,
            (difference - unchecked).is_empty(),
            "the shader's flags and its code differ in {difference:?}"
        );
        container.into_iter().for_each(|container| parts(&cx, &container, bytes));
    }
    Ok(cx.finish(diagnostics))
}

fn metadata(cx: &Context) {
    let (metadata, Version(major, minor)) = (&cx.module.metadata, cx.shader.dxil_version());
    for (name, _) in &metadata.named {
        let known = METADATA_NAMES.contains(&&**name) || ["llvm.ident", "llvm.module.flags"].contains(&&**name);
        demand!(cx, Place::Module, known, "`!{name}` is not metadata that DXIL has");
    }
    let number =
        |&md: &Md| if let MdDef::Value(value) = *metadata.get(md) { cx.module.constants.as_int(value) } else { None };
    let stated = metadata.find("dx.version").and_then(|nodes| metadata.operands(*nodes.first()?)).unwrap_or_default();
    let matches = stated.iter().map(number).eq([major, minor].map(|part| Some(part.into())));
    demand!(cx, Place::Module, matches, "this shader model needs DXIL version {major}.{minor}");
}

fn unused(cx: &Context) {
    let used: rustc_hash::FxHashSet<Value> =
        cx.module.bodies().flat_map(|(_, body)| references(cx.module, body)).collect();
    let imports =
        cx.module.live_functions().filter(|(_, it)| it.body.is_none()).map(|(id, it)| (Value::from(id), &it.name));
    let statics = cx
        .module
        .live_globals()
        .filter(|(_, it)| it.linkage == Linkage::Internal)
        .map(|(id, it)| (id.into(), &it.name));
    for (value, name) in imports.chain(statics).filter(|(_, name)| !name.starts_with("llvm.")) {
        demand!(cx, Place::Module, used.contains(&value), "`{}` is declared but not used", unmangled(name));
    }
}

fn parts(cx: &Context, container: &Container, bytes: &[u8]) {
    let (expected, library) = (derived_parts(cx.module, cx.shader), cx.shader.is_library());
    let mut seen = rustc_hash::FxHashSet::default();
    for (name, data) in &container.parts {
        let (title, derived) = (name.escape_ascii(), expected.iter().find(|part| part.0 == *name));
        let belongs = match name {
            b"VERS" => library,
            b"RTS0" => !library,
            b"HASH" => data.len() == 20,
            _ => derived.is_some() || FREE_PARTS.contains(&name),
        };
        demand!(cx, Place::Module, seen.insert(name), "the container has two `{title}` parts");
        demand!(cx, Place::Module, belongs, "this `{title}` part does not belong in the container");
        demand!(
            cx,
            Place::Module,
            derived.is_none_or(|part| agree(name, data, &part.1)),
            "the `{title}` part does not match the module"
        );
    }
    for (name, _) in &expected {
        demand!(cx, Place::Module, seen.contains(name), "the container has no `{}` part", name.escape_ascii());
    }
    demand!(
        cx,
        Place::Module,
        [digest(bytes), [0; 16]].iter().any(|it| bytes[4..20] == *it),
        "the container's digest is wrong"
    );
}

/// A signature's rows have no one order: it depends on the library that the writer sorted them with.
fn agree(name: &PartName, found: &[u8], expected: &[u8]) -> bool {
    fn sorted(part: &[u8]) -> Option<Vec<&[u8]>> {
        let (header, rest) = part.split_at_checked(8)?;
        let (rows, names) = rest.split_at_checked(32 * u32::from_le_bytes(*header.first_chunk()?) as usize)?;
        let mut rows: Vec<&[u8]> = rows.chunks(32).collect();
        rows.sort_unstable();
        rows.extend([header, names]);
        Some(rows)
    }
    found == expected || name.ends_with(b"SG1") && sorted(found) == sorted(expected)
}
