use chiaro_hlsl::Options;
use chiaro_ir::resource::ResourceRole;
use chiaro_ir::types::ForeignTypeOperand;
use chiaro_ir::{GlobalKind, Module, Resource, Stage};

use crate::compile::{compile, refuses};
use crate::{shader, vulkan};

fn module(declarations: &str, options: &Options) -> Module {
    compile(&format!("{declarations} void main() {{}}"), options)
}

fn resources(declarations: &str, options: &Options) -> Vec<(String, Resource)> {
    let globals = module(declarations, options).cx.globals.into_iter();
    globals
        .filter_map(|global| if let GlobalKind::Resource(it) = global.kind { Some((global.name, it)) } else { None })
        .collect()
}

#[test]
fn each_target_has_its_own_order() {
    let source = "tbuffer T { float t; } cbuffer C { Texture2D inside; float c; } Texture2D plain; float loose;";
    let names = |options| resources(source, &options).into_iter().map(|resource| resource.0).collect::<Vec<_>>();
    assert_eq!(names(shader(Stage::Pixel)), ["$Globals", "C", "plain", "inside", "T"]);
    assert_eq!(names(vulkan(Stage::Pixel)), ["T", "inside", "C", "plain", "$Globals"]);
}

#[test]
fn of_registers_for_several_profiles_each_target_takes_the_one_that_dxc_does() {
    let source = "Texture2D t : register(vs_5_0, t4[1]) : register(ps, t2, space3);";
    let last = resources(source, &shader(Stage::Vertex))[0].1.binding;
    assert_eq!((last.register, last.space), (Some(2), Some(3)));
    assert_eq!(resources(source, &vulkan(Stage::Pixel))[0].1.binding.register, Some(4));
}

const MIXED: &str =
    "struct S { Texture2D a[2]; float x; SamplerState s; Texture2D b; }; S q[2] : register(t10) : register(s4);";

#[test]
fn direct3d_counts_each_class_through_a_struct() {
    let found = resources(MIXED, &shader(Stage::Pixel));
    let registers: Vec<_> = found[1..].iter().map(|(name, it)| (name.as_str(), it.binding.register.unwrap())).collect();
    assert_eq!(registers, [("q.0.a", 10), ("q.0.s", 4), ("q.0.b", 12), ("q.1.a", 13), ("q.1.s", 5), ("q.1.b", 15)]);
}

#[test]
fn vulkan_counts_every_binding_through_a_struct() {
    let places = resources(MIXED, &vulkan(Stage::Pixel)).into_iter().filter_map(|resource| resource.1.in_struct);
    let places: Vec<_> = places.map(|place| (place.offset, place.strides, place.total)).collect();
    assert_eq!(places, [(0, vec![4, 1], 8), (2, vec![4], 8), (3, vec![4], 8)]);
}

#[test]
fn a_block_holds_only_the_data_of_a_struct() {
    let module = module(MIXED, &shader(Stage::Pixel));
    let types = &module.cx.types;
    let block = types.as_handle(module.cx.globals[0].ty.pointee()).unwrap().element;
    let data = types.as_struct(types.innermost(types.part(block, 0))).unwrap();
    assert_eq!(data.members.iter().map(|member| member.name.as_str()).collect::<Vec<_>>(), ["x"]);
}

#[test]
fn push_and_specialisation_constants_leave_the_loose_block_on_vulkan() {
    let source = "struct S { float x; }; [[vk::push_constant]] S s; [[vk::constant_id(7)]] const int n = 3;";
    let roles = |options| resources(source, &options).iter().map(|resource| resource.1.role).collect::<Vec<_>>();
    assert_eq!(roles(vulkan(Stage::Pixel)), [ResourceRole::PushConstants]);
    assert_eq!(roles(shader(Stage::Pixel)), [ResourceRole::LooseUniforms]);
    let globals = module(source, &vulkan(Stage::Pixel)).cx.globals;
    assert!(globals.iter().any(|global| matches!(global.kind, GlobalKind::SpecConstant { id: 7, .. })));
}

#[test]
fn inline_spirv_decorates_statics() {
    let source = "[[vk::ext_storage_class(4), vk::ext_capability(9)]] static float x; void main() { x = 1; }";
    let module = compile(source, &vulkan(Stage::Pixel));
    let decoration = &module.cx.globals[0].decorations[0];
    assert_eq!((decoration.number, &decoration.literals[..]), (chiaro_ir::module::STORAGE_CLASS, &[4][..]));
    assert_eq!(module.capabilities, [9]);
}

#[test]
fn a_call_defines_an_inline_spirv_type() {
    let declarations =
        "[[vk::ext_type_def(0, 21)]] void define([[vk::ext_literal]] int bits, [[vk::ext_literal]] int sign);
        [[vk::ext_instruction(1)]] vk::ext_type<0> undefined(); // to define this type\n";
    let module =
        compile(&format!("{declarations} void main() {{ define(8, 0); undefined(); }}"), &vulkan(Stage::Pixel));
    let (foreign, operands) = &module.cx.types.foreign[0];
    assert_eq!((foreign.opcode, &operands[..]), (21, &[8, 0].map(ForeignTypeOperand::Literal)[..]));
    refuses(&format!("{declarations} void main() {{ undefined(); }}"), &vulkan(Stage::Pixel));
}
