//! Types, global variables and functions' declarations.

use chiaro_dxil_module::*;
use rustc_hash::FxHashSet;

use crate::Context;
use crate::context::Place;

pub fn check(cx: &Context) {
    let Shader { kind, model, validator, .. } = *cx.shader;
    let first = match kind {
        ShaderKind::Mesh | ShaderKind::Amplification => 5,
        ShaderKind::Library => 1,
        _ => 0,
    };
    let is_profile = kind <= ShaderKind::Library || first != 0;
    let known = is_profile && (Version(6, first)..=Version::LATEST_MODEL).contains(&model);
    demand!(
        cx,
        Place::Module,
        known,
        "`{}_{}_{}` is not a shader model that can be validated",
        kind.name(),
        model.0,
        model.1
    );
    let supported = (Version(1, 0)..=Version::LATEST_VALIDATOR).contains(&validator);
    demand!(
        cx,
        Place::Module,
        supported,
        "the validator version {validator} is not from 1.0 to {}",
        Version::LATEST_VALIDATOR
    );
    demand!(cx, Place::Module, !cx.module.native_16bit || cx.model_at_least(2), "16-bit types need Shader Model 6.2");
    globals(cx);
    cx.module.live_functions().filter(|(_, it)| !it.is_dx_op()).for_each(|(id, it)| function(cx, id, it));
}

/// Checks a type that memory holds.
pub fn check_type(cx: &Context, at: Place, ty: Type) {
    let types = &cx.module.types;
    if ty.is_int() || ty.is_float() {
        return;
    }
    let nested = matches!(*types.get(ty), TypeDef::Array { element, .. } if types.without_arrays(element) != element);
    demand!(cx, at, !nested, "an array of arrays must be flattened");
    let (mut seen, mut stack) = (FxHashSet::default(), vec![ty]);
    while let Some(ty) = stack.pop() {
        let def = types.get(ty);
        let allowed = match def {
            TypeDef::Struct { name, .. } if name.starts_with("dx.") => &**name == "dx.types.Handle",
            TypeDef::Struct { .. } | TypeDef::Array { .. } => {
                stack.extend(def.parts().filter(|&part| seen.insert(part)));
                true
            }
            TypeDef::Int(_) | TypeDef::Float(_) => ty.is_int() || ty.is_float(),
            TypeDef::Pointer { .. } => false,
            _ => cx.shader.is_library(),
        };
        demand!(cx, at, allowed, "memory cannot hold the type `{}`", cx.module.spell(ty));
    }
}

fn globals(cx: &Context) {
    let resources: FxHashSet<GlobalId> = cx.shader.resources.iter().flatten().filter_map(|it| it.global).collect();
    let (mut shared, most) = (0u64, if cx.shader.kind == ShaderKind::Mesh { 28 << 10 } else { 32 << 10 });
    for (id, global) in
        cx.module.live_globals().filter(|(id, it)| !resources.contains(id) && !it.name.starts_with("llvm."))
    {
        let (name, at) = (unmangled(&global.name), Place::from(global.loc));
        let (contents, space) =
            (cx.module.types.pointee(global.pointer).unwrap_or_default(), cx.module.types.space(global.pointer));
        let is_static =
            global.linkage == Linkage::Internal && space == Some(AddressSpace::DEFAULT) && global.initializer.is_some();
        let is_shared = space == Some(AddressSpace::GROUP_SHARED);
        let is_helper_flag = cx.shader.is_library() && name == "dx.ishelper";
        if passes!(
            cx,
            at,
            is_static || is_shared || is_helper_flag,
            "`{name}` is not static, group-shared or a resource"
        ) {
            check_type(cx, at, contents);
        }
        demand!(
            cx,
            at,
            global.initializer.is_none_or(|it| cx.module.type_of(it) == contents),
            "the initializer of `{name}` has the wrong type"
        );
        if is_shared {
            let before = std::mem::replace(&mut shared, 0);
            shared = before.saturating_add(group_shared_bytes(cx.module, [id].into_iter()));
            demand!(
                cx,
                at,
                cx.shader.kind.has_thread_groups() || cx.shader.is_library(),
                "this stage has no group-shared memory"
            );
            demand!(
                cx,
                at,
                shared <= most || before > most,
                "group-shared memory comes to {shared} bytes, and the most is {most}"
            );
        }
    }
}

/// Whether a type holds a resource or handle, by the names that HLSL's have.
fn holds_object(types: &Types, ty: Type) -> bool {
    const OBJECTS: &str = "Buffer< StructuredBuffer< ByteAddressBuffer Texture1D Texture2D Texture3D TextureCube \
        AppendStructuredBuffer< ConsumeStructuredBuffer< ConstantBuffer< TextureBuffer< FeedbackTexture2D \
        RaytracingAccelerationStructure SamplerState SamplerComparisonState";
    let (mut seen, mut stack) = (FxHashSet::default(), vec![ty]);
    while let Some(ty) = stack.pop() {
        let name = types.get(ty).name().unwrap_or_default();
        let bare = ["class.", "struct.", "RW", "RasterizerOrdered"]
            .iter()
            .fold(name, |name, it| name.strip_prefix(it).unwrap_or(name));
        let is_object = |object: &str| bare == object || bare.starts_with(object) && bare.contains('<');
        if name == "dx.types.Handle" || !bare.is_empty() && OBJECTS.split_whitespace().any(is_object) {
            return true;
        }
        stack.extend(types.get(ty).parts().filter(|&part| seen.insert(part)));
    }
    false
}

fn function(cx: &Context, id: FunctionId, function: &Function) {
    let (types, name, library) = (&cx.module.types, unmangled(&function.name), cx.shader.is_library());
    if function.body.is_none() && name.starts_with("llvm.lifetime.") && cx.model_at_least(6) {
        return;
    }
    demand!(cx, id, function.body.is_some() || library && !name.starts_with("llvm."), "`{name}` is not defined");
    demand!(
        cx,
        id,
        !holds_object(types, function.ty),
        "`{name}` cannot take or return a resource unless it is inlined"
    );
    let (result, parameters) = types.signature(function.ty).unwrap_or_default();
    let is_struct = |ty: &Type| {
        matches!(types.get(types.without_arrays(types.pointee(*ty).unwrap_or(*ty))), TypeDef::Struct { .. })
    };
    demand!(cx, id, library || !parameters.iter().any(is_struct), "`{name}` cannot take a struct unless it is inlined");
    for attribute in cx.module.attributes.in_slot(function.attributes, Attribute::FUNCTION).filter(|_| !library) {
        let Attribute::Text(key, value) = attribute else { continue };
        let known = matches!(
            (&**key, &**value),
            ("fp32-denorm-mode", "any" | "preserve" | "ftz") | ("waveops-include-helper-lanes", _)
        );
        demand!(cx, id, known, "`{key}={value}` is not an attribute that DXIL has");
    }

    let Some(entry) = cx.owners[id.index()] else { return };
    let sizes = match entry.kind {
        ShaderKind::AnyHit | ShaderKind::ClosestHit => &[entry.payload_bytes, entry.attribute_bytes][..],
        ShaderKind::Miss | ShaderKind::Callable => &[entry.payload_bytes][..],
        _ => &[],
    };
    let fits = result == Type::VOID && parameters.len() == sizes.len() && parameters.iter().all(is_struct);
    demand!(cx, id, function.body.is_some(), "the entry `{name}` has no body");
    demand!(cx, id, fits, "the entry `{name}` must return nothing and take {} structs", sizes.len());
    for (&parameter, &declared) in parameters.iter().zip(sizes) {
        let size = cx.size(types.pointee(parameter).unwrap_or(parameter));
        demand!(
            cx,
            id,
            size <= declared.into(),
            "a parameter of `{name}` has {size} bytes, but {declared} are declared"
        );
    }
}
