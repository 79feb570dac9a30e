//! Resources' declarations and bindings.

use chiaro_dxil_module::{ResourceKind::*, *};

use crate::Context;
use crate::context::Place;

const MAX_STRIDE: u32 = 2048;
const MAX_CONSTANT_BYTES: u32 = 1 << 16;

/// A resource's name, or its register if the name has been stripped.
pub fn title(resource: &Resource) -> String {
    match &*resource.name {
        "" => format!("the resource at {}{}", resource.class.letter(), resource.register),
        name => format!("`{name}`"),
    }
}

pub fn check(cx: &Context) {
    for list in &cx.shader.resources {
        list.iter().for_each(|resource| declaration(cx, resource));
        let mut bound: Vec<&Resource> =
            list.iter().filter(|it| it.register != Resource::UNBOUND || !cx.shader.is_library()).collect();
        bound.sort_by_key(|it| (it.space, it.register));
        for pair in bound.windows(2) {
            let apart = pair[0].space != pair[1].space || pair[0].last_register() < pair[1].register;
            demand!(
                cx,
                pair[0].loc.max(pair[1].loc),
                apart,
                "the registers of {} and {} overlap",
                title(pair[0]),
                title(pair[1])
            );
        }
    }
    let Some(entry) = cx.shader.only_entry().filter(|entry| !entry.root_signature.is_empty()) else { return };
    let root_signature = match RootSignature::from_bytes(&entry.root_signature) {
        Ok(root_signature) => root_signature,
        Err(fault) => return refuse!(cx, Place::Module, "{}", fault.message),
    };
    for resource in cx.shader.resources.iter().flatten() {
        let fault = root_signature.check_binds(entry.kind, resource).err();
        demand!(cx, resource.loc, fault.is_none(), "{} cannot be used: {}", title(resource), fault.unwrap_or_default());
    }
}

fn declaration(cx: &Context, it: &Resource) {
    let (at, types) = (it.loc, &cx.module.types);
    let is_uav = it.class == ResourceClass::Uav;
    let fits_class = match it.kind {
        Invalid => false,
        CBuffer => it.class == ResourceClass::CBuffer,
        Sampler => it.class == ResourceClass::Sampler,
        TextureCube | TextureCubeArray => !is_uav,
        _ => true,
    };
    demand!(cx, at, fits_class, "{} cannot be a {} of the class {}", title(it), it.kind.name(), it.class.name());
    demand!(
        cx,
        at,
        it.samples == 0 || it.kind.is_multisampled(),
        "{} has a sample count but is not multisampled",
        title(it)
    );
    demand!(
        cx,
        at,
        !it.has_counter || it.kind == StructuredBuffer,
        "{} has a counter but is not a structured buffer",
        title(it)
    );
    demand!(
        cx,
        at,
        !(it.has_counter && it.globally_coherent),
        "{} has a counter, so it cannot be `globallycoherent`",
        title(it)
    );
    let may_be_ordered = matches!(cx.shader.kind, ShaderKind::Pixel | ShaderKind::Library);
    demand!(
        cx,
        at,
        !it.rasterizer_ordered || may_be_ordered,
        "{} is rasterizer-ordered, which is only for pixel shaders",
        title(it)
    );
    match it.kind {
        StructuredBuffer => {
            demand!(
                cx,
                at,
                it.bytes.is_multiple_of(4) || cx.module.native_16bit,
                "the stride of {} must be a multiple of 4",
                title(it)
            );
            demand!(
                cx,
                at,
                it.bytes <= MAX_STRIDE,
                "the stride of {} is {}, and the most is {MAX_STRIDE}",
                title(it),
                it.bytes
            );
        }
        CBuffer => {
            let is_struct = matches!(types.get(types.without_arrays(it.ty)), TypeDef::Struct { .. });
            demand!(cx, at, is_struct, "{} must hold a struct", title(it));
            demand!(
                cx,
                at,
                it.bytes <= MAX_CONSTANT_BYTES,
                "{} has {} bytes, and the most is {MAX_CONSTANT_BYTES}",
                title(it),
                it.bytes
            );
        }
        kind if kind.is_typed() => {
            use ComponentType::*;
            let known =
                matches!(it.component, I16 | U16 | I32 | U32 | I64 | U64 | F16 | F32 | F64 | SNormF32 | UNormF32);
            demand!(cx, at, known, "{} cannot hold elements of {}", title(it), it.component.name());
            demand!(
                cx,
                at,
                it.element(types).is_none_or(|ty| cx.size(ty) <= 16),
                "an element of {} must fit in 16 bytes",
                title(it)
            );
        }
        _ => {}
    }
}
