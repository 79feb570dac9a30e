//! ARB programs with known results, run on the interpreter, and programs that must be refused.

mod device;
mod lavapipe;

use chiaro_arb::Options;
use chiaro_ir::{Module, Op, Scalar};
use chiaro_run::{Json, Settings};
use chiaro_source::{Budget, Loc, Result};
use serde_json::json;

fn compile(text: &str, options: Options) -> Result<Module> {
    let module = chiaro_arb::compile(text, Loc(1), &options, &Budget::default())?;
    assert_eq!(chiaro_ir::verify(&module), Ok(()), "{text}");
    Ok(module)
}

fn run(module: Module, inputs: &Json) -> Json {
    let settings = Settings { semantic_names: false, ..Settings::default() };
    chiaro_run::run(module, inputs, &settings, &Budget::default()).unwrap().results
}

fn inputs() -> Json {
    json!({
        "program.env[0]": [1, -2, 0.5, 4],
        "program.env[1]": [1, 3, -0.5, 2],
        "program.env[2]": [9, 9, 9, 9],
        "program.local[7]": [7, 7, 7, 7],
        "state.fog.params": [0.5, 0, 8, 0.125],
        "state.fog.color": [1, 1, 1, 1],
        "state.lightprod[1].front.diffuse": [1, 2, 3, 4],
        "state.matrix.texture[0].inverse.row[2]": [5, 6, 7, 8],
        "vertex.attrib[3]": [1.5, -0.5, 0, 1],
        "fragment.fogcoord": [2, 0, 0, 1],
        "fragment.position": [3.5, 1.5, 0.25, 1],
        "origin.lower_left": [-2, 10, 0, 0],
        "fragment.texcoord[0]": [0.75, 0.25, 0.5, 2],
        "ddx(fragment.texcoord[0])": [0.125, 0, 0, 0],
        "ddy(fragment.texcoord[0])": [0, 0.25, 0, 0],
        "texture[0]": {
            "width": 2, "height": 2, "compare": "less",
            "texels": [[0, 0, 0, 1], [1, 0, 0, 1], [0, 1, 0, 1], [1, 1, 0, 1]], "mips": [[[5, 5, 5, 5]]],
        },
        "size.texture[0]": [2, 2, 0, 0],
    })
}

/// A stage, options, statements that write `r`, and its value. `a` and `b` are the first two of `program.env`.
const RESULTS: &[(&str, &str, &str, [f64; 4])] = &[
    ("vp", "", "MAD r, a.wzyx, -b, 1;", [-3.0, -0.5, 0.0, -1.0]),
    ("vp", "", "MOV r, 0; SUB r.yw, a, b;", [0.0, -5.0, 0.0, 2.0]),
    ("vp", "", "SWZ r, a, -1, 0, -y, +w;", [-1.0, 0.0, 2.0, 4.0]),
    ("vp", "", "DP3 r.x, a, b; DP4 r.y, a, b; DPH r.z, a, b; RSQ r.w, -a.w;", [-5.25, 2.75, -3.25, 0.5]),
    ("vp", "", "DST r, a, b;", [1.0, -6.0, 0.5, 2.0]),
    ("vp", "", "XPD r.xyz, a, b;", [-0.5, 1.0, 5.0, 1.0]),
    ("vp", "", "SGE r.xy, a, b; SLT r.zw, b, a;", [1.0, 0.0, 1.0, 1.0]),
    ("vp", "", "LOG r, -{8}.x;", [3.0, 1.0, 3.0, 1.0]),
    ("vp", "", "EXP r, a.y;", [0.25, 0.0, 0.25, 1.0]),
    ("vp", "", "LIT r, b;", [1.0, 1.0, 9.0, 1.0]),
    ("vp", "", "LIT r, {0.5, 0, 0, 0};", [1.0, 0.5, 1.0, 1.0]),
    ("vp", "", "LIT r, {-1, 0, 0, -2};", [1.0, 0.0, 0.0, 1.0]),
    ("vp", "", "ADD r, state.lightprod[1].diffuse, state.matrix.texture.inverse.row[2];", [6.0, 8.0, 10.0, 12.0]),
    ("vp", "", "ADDRESS i; PARAM t[] = {program.env[1..2]}; ARL i.x, a.w; MOV r, t[i.x - 3];", [9.0; 4]),
    (
        "vp",
        "",
        "ADDRESS i; PARAM t[2] = {1, program.local[7]}; ARL i.x, vertex.attrib[3].y; MOV r, t[i.x+2];",
        [7.0; 4],
    ),
    ("vp", "NV_vertex_program2", "SSG r.xy, a; SEQ r.z, a.x, b.x; SNE r.w, a.x, b.x;", [1.0, -1.0, 1.0, 0.0]),
    ("vp", "NV_vertex_program3", "TXL r, {0, 0, 0, 1}, texture, 2D;", [5.0; 4]),
    ("fp", "", "CMP_SAT r.rgba, a, 0.25, b;", [1.0, 0.25, 0.0, 1.0]),
    ("fp", "", "LRP r, 0.25, a, b;", [1.0, 1.75, -0.25, 2.5]),
    ("fp", "", "TEX r, fragment.texcoord, texture, 2D;", [1.0, 0.0, 0.0, 1.0]),
    ("fp", "", "TXP r, fragment.texcoord, texture, 2D;", [0.0, 0.0, 0.0, 1.0]),
    ("fp", "", "TXB r, fragment.texcoord, texture, 2D;", [5.0; 4]),
    ("fp", "", "TEX r, {0.5, 1.5}, texture[0], RECT;", [0.0, 1.0, 0.0, 1.0]),
    ("fp", "ARB_fragment_program_shadow", "TEX r, fragment.texcoord, texture, SHADOW2D;", [1.0; 4]),
    ("fp", "ARB_fog_linear", "MOV r, 0;", [0.25, 0.25, 0.25, 0.0]),
    ("fp", "ARB_fragment_coord_pixel_center_integer", "MOV r, fragment.position;", [3.0, 8.0, 0.25, 1.0]),
    ("fp", "ARB_fragment_coord_origin_upper_left", "MOV r, fragment.position;", [3.5, 1.5, 0.25, 1.0]),
    ("fp", "NV_fragment_program", "DDX r.x, fragment.texcoord; DDY r.y, fragment.texcoord;", [0.125, -0.25, 0.0, 1.0]),
    ("fp", "NV_fragment_program", "TXD r, 0, 1, 0, texture, 2D;", [5.0; 4]),
    ("fp", "NV_fragment_program2", "DP2 r.x, a, b; SGT r.yz, a, b; SLE r.w, a.x, b.x;", [-5.0, 0.0, 1.0, 1.0]),
];

fn program(stage: &str, option: &str, statements: &str) -> String {
    let option = if option.is_empty() { String::new() } else { format!("OPTION {option};") };
    let names = "PARAM a = program.env[0]; PARAM b = program.env[1]; OUTPUT r = result.color;";
    format!("!!ARB{stage}1.0 {option} {names} # comment\n{statements}\nEND\n")
}

#[test]
fn programs_give_known_results_in_every_mode() {
    for &(stage, option, statements, expected) in RESULTS {
        for (direct3d, floats_only) in [(false, false), (true, false), (false, true)] {
            let module = compile(&program(stage, option, statements), Options { direct3d, floats_only }).unwrap();
            let is_float = |inst: &chiaro_ir::Inst| inst.ty.element().is_none_or(Scalar::is_float);
            assert!(!floats_only || module.functions[0].insts.iter().all(is_float), "{statements}");
            let name = if stage == "vp" { "result.color.front.primary" } else { "result.color[0]" };
            assert_eq!(run(module, &inputs())[name], json!(expected), "{statements}");
        }
    }
}

#[test]
fn any_negative_lane_kills() {
    for (operand, killed) in [("a", true), ("a.xzwx", false)] {
        for floats_only in [false, true] {
            let text = program("fp", "", &format!("KIL {operand};"));
            let module = compile(&text, Options { floats_only, ..Options::default() }).unwrap();
            assert_eq!(run(module, &inputs())["killed"], killed);
        }
    }
}

#[test]
fn an_invariant_position_is_precise() {
    let module = compile(&program("vp", "ARB_position_invariant", ""), Options::default()).unwrap();
    let mut dots = module.functions[0].insts.iter().filter(|inst| inst.op == Op::Dot);
    assert!(dots.all(|inst| inst.flags == chiaro_ir::Flags::PRECISE));
    let inputs = json!({"vertex.position": [1, 2, 3, 1], "state.matrix.mvp.row[1]": [1, 1, 1, 1]});
    assert_eq!(run(module, &inputs), json!({"result.position": [0.0, 7.0, 0.0, 0.0]}));
}

#[test]
fn faults_are_named_at_their_place() {
    let cases = [
        ("vp", "", "MOV r.yx, a;", "yx", "expected a write mask"),
        ("vp", "", "MOV r, a.rgba;", "rgba", "expected a swizzle"),
        ("vp", "", "RCP r, a;", ";", "expected one lane"),
        ("vp", "", "MOV a, b;", "a", "expected a temporary or a result"),
        ("vp", "", "MOV r, r;", "r", "a result cannot be read"),
        ("vp", "", "TEMP b;", "b", "`b` is already declared"),
        ("fp", "", "TEMP MOV_SAT;", "MOV_SAT", "`MOV_SAT` is a reserved word"),
        ("vp", "", "ADD r, vertex.normal, vertex.attrib[2];", "vertex", "`vertex.attrib[2]` and the attribute"),
        ("vp", "", "PARAM t[3] = {state.matrix.mvp};", "3", "this array of 3 is given 4"),
        ("vp", "", "MOV r, program.env[256];", "256", "expected an integer below 256"),
        ("vp", "", "MOV r, vertex.weight;", ".", "`weight` belongs to vertex blending"),
        ("vp", "ARB_position_invariant", "MOV result.position, a;", ".", "a position-invariant program"),
        ("fp", "", "TEX r, a, texture, 2D; TEX r, a, texture[0], 3D;", "3D", "texture unit 0 already"),
        ("fp", "", "DDX r, a;", "DDX", "`DDX` needs an NV option"),
        ("fp", "NV_fragment_program", "PK2H r, a;", "PK2H", "`PK2H` is not one of the supported"),
        ("fp", "NV_fragment_program", "MOV r, |a|;", "|", "absolute-value operands"),
        ("fp", "NV_fragment_program", "MOV r (GT), a;", "(", "condition codes"),
    ];
    for (stage, option, statements, token, message) in cases {
        let text = program(stage, option, statements);
        let error = compile(&text, Options::default()).expect_err(statements);
        assert!(error.message.starts_with(message), "{statements}: {}", error.message);
        assert_eq!(&text[error.span.start as usize - 1..error.span.end as usize - 1], token);
    }
}

#[test]
fn every_truncation_is_an_error() {
    let text =
        program("vp", "", "ADDRESS i; PARAM t[] = {{1.e-1, .5}, state.matrix.mvp.row[1..2]}; MOV r.x, -t[i.x-1].y;");
    assert!(compile(&text, Options::default()).is_ok());
    assert!((0..text.len() - 1).all(|length| compile(&text[..length], Options::default()).is_err()));
}
