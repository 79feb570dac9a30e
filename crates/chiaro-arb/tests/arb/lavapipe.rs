//! The programs' SPIR-V, bound as docs/arb.md says, gives the interpreter's values on Mesa's Vulkan driver.

use chiaro_arb::Options;
use chiaro_ir::resource::HandleFlags;
use chiaro_ir::{GlobalKind, Module, Shape};
use chiaro_run::Json;
use chiaro_source::{Budget, Diagnostics};
use serde_json::json;

use crate::device::{Descriptor, Device, Stage};
use crate::{RESULTS, compile, inputs, program, run};

/// Puts a point on the only pixel, and hands on what the fragment programs read.
const DRAW: &str = "MOV result.position, {0, 0, 0.25, 1}; MOV result.pointsize, 1;
    MOV result.texcoord, {0.75, 0.25, 0.5, 2}; MOV result.fogcoord, {2, 0, 0, 1};";

fn floats(json: &Json) -> Vec<f32> {
    match json {
        Json::Array(items) => items.iter().flat_map(floats).collect(),
        Json::Null => vec![0.0; 4],
        number => vec![number.as_f64().unwrap() as f32],
    }
}

fn stage(mut module: Module, inputs: &Json) -> Stage {
    let (types, mut descriptors) = (&module.cx.types, Vec::new());
    for global in &module.cx.globals {
        let (GlobalKind::Resource(resource), Some(handle)) = (&global.kind, types.as_handle(global.ty.pointee()))
        else {
            continue;
        };
        let member = |member: &chiaro_ir::Member| match types.is_aggregate(member.ty) {
            true => (0..types.part_count(member.ty).unwrap()).map(|at| format!("{}[{at}]", member.name)).collect(),
            false => vec![member.name.clone()],
        };
        let descriptor = match handle.shape {
            Shape::Block => {
                let names = types.as_struct(handle.element).unwrap().members.iter().flat_map(member);
                Descriptor::Uniforms(names.flat_map(|name| floats(&inputs[name])).collect())
            }
            Shape::Sampler => {
                let texels = [floats(&inputs["texture[0]"]["texels"]), floats(&inputs["texture[0]"]["mips"])].concat();
                Descriptor::Texture { texels, is_shadow: handle.flags.contains(HandleFlags::COMPARISON) }
            }
            _ => continue,
        };
        descriptors.push((resource.binding.vulkan_binding.unwrap(), descriptor));
    }
    let (budget, diagnostics) = (Budget::default(), &mut Diagnostics::default());
    let options = chiaro_opt::Options { whole_aggregates: true, ..Default::default() };
    chiaro_opt::optimise(&mut module, &options, &budget, diagnostics).unwrap();
    Stage { words: chiaro_spirv::write(module, &Default::default(), &budget, diagnostics).unwrap(), descriptors }
}

#[test]
#[ignore = "needs lavapipe"]
fn the_driver_agrees_with_the_interpreter() {
    let (device, mut inputs) = (Device::open(), inputs());
    inputs["fragment.position"] = json!([0.5, 0.5, 0.25, 1]);
    inputs.as_object_mut().unwrap().retain(|key, _| !key.starts_with("dd"));
    for &(kind, option, statements, _) in RESULTS {
        for floats_only in [false, true] {
            let (texts, tested, result) = match kind {
                "vp" => {
                    let vertex = program("vp", option, &format!("{statements} {DRAW}"));
                    ([vertex, program("fp", "", "MOV r, fragment.color;")], 0, "result.color.front.primary")
                }
                _ => ([program("vp", "", DRAW), program("fp", option, statements)], 1, "result.color[0]"),
            };
            let modules = texts.map(|text| compile(&text, Options { floats_only, ..Options::default() }).unwrap());
            let expected = floats(&run(modules[tested].clone(), &inputs)[result]);
            let actual =
                device.draw(&modules.map(|module| stage(module, &inputs)), &floats(&inputs["vertex.attrib[3]"]));
            let is_close = actual.iter().zip(&expected).all(|(actual, expected)| (actual - expected).abs() < 1e-3);
            assert!(is_close, "{statements}: {actual:?}, not {expected:?}");
        }
    }
}
