//! Parses what names can be bound to: attributes, results, program parameters, state and constants.

use std::ops::RangeInclusive;

use chiaro_source::{Diagnostic, Result};

use crate::lex::Lexer;
use crate::program::{Bank, Parameter, Port, Program};

pub const TEXTURE_COORDINATES: u32 = 8;
const GENERIC_ATTRIBUTES: u32 = 16;
const DRAW_BUFFERS: u32 = 8;
const LIGHTS: u32 = 8;
const CLIP_PLANES: u32 = 8;
const PROGRAM_MATRICES: u32 = 8;
const ENV_PARAMETERS: u32 = 256;
pub const LOCAL_PARAMETERS: u32 = 4096;

/// What follows `vertex` or `fragment`.
pub fn attribute(lexer: &mut Lexer<'_>, is_fragment: bool) -> Result<Port> {
    let span = lexer.span;
    if let Some(word) = lexer.eat_field(&["weight", "matrixindex"]) {
        return Err(Diagnostic::error(span, format!("`{word}` belongs to vertex blending, which is not supported")));
    }
    let fields = ["position", "color", "fogcoord", "texcoord", "normal", "attrib"];
    Ok(match lexer.field(if is_fragment { &fields[..4] } else { &fields })? {
        "position" => Port::Position,
        "color" => Port::Color { back: false, secondary: is_secondary(lexer) },
        "fogcoord" => Port::FogCoord,
        "texcoord" => Port::TexCoord(lexer.optional_index_below(TEXTURE_COORDINATES)?),
        "normal" => Port::Normal,
        _ => Port::Generic(lexer.index_below(GENERIC_ATTRIBUTES)?),
    })
}

fn is_secondary(lexer: &mut Lexer<'_>) -> bool {
    lexer.eat_field(&["primary", "secondary"]) == Some("secondary")
}

fn face(lexer: &mut Lexer<'_>) -> &'static str {
    lexer.eat_field(&["front", "back"]).unwrap_or("front")
}

/// What follows `result`.
pub fn result(lexer: &mut Lexer<'_>, program: &Program) -> Result<Port> {
    let span = lexer.span;
    let fields: &[_] = if program.is_fragment {
        &["color", "depth"]
    } else {
        &["position", "color", "fogcoord", "pointsize", "texcoord"]
    };
    Ok(match lexer.field(fields)? {
        "color" if !program.is_fragment => Port::Color { back: face(lexer) == "back", secondary: is_secondary(lexer) },
        "color" if lexer.token == "[" && !program.options.draw_buffers => {
            return Err(lexer.error("a numbered colour needs `OPTION ARB_draw_buffers`"));
        }
        "color" => Port::Target(lexer.optional_index_below(DRAW_BUFFERS)?),
        "depth" => Port::Depth,
        "position" if program.options.position_invariant => {
            return Err(Diagnostic::error(span, "a position-invariant program cannot write `result.position`"));
        }
        "position" => Port::Position,
        "fogcoord" => Port::FogCoord,
        "pointsize" => Port::PointSize,
        _ => Port::TexCoord(lexer.optional_index_below(TEXTURE_COORDINATES)?),
    })
}

/// One binding, or with `in_array`, a range of them or a whole matrix.
pub fn parameters(lexer: &mut Lexer<'_>, is_fragment: bool, in_array: bool) -> Result<Vec<Parameter>> {
    if lexer.eat("program") {
        let (bank, limit) = match lexer.field(&["env", "local"])? {
            "env" => (Bank::Env, ENV_PARAMETERS),
            _ => (Bank::Local, LOCAL_PARAMETERS),
        };
        return Ok(range(lexer, limit, in_array)?.map(|index| Parameter::Program(bank, index)).collect());
    }
    if !lexer.eat("state") {
        return Ok(vec![Parameter::Constant(constant(lexer)?.map(f32::to_bits))]);
    }
    if lexer.eat_field(&["matrix"]).is_none() {
        return Ok(vec![Parameter::State(state(lexer, is_fragment)?)]);
    }
    let matrix = matrix(lexer)?;
    let rows = match in_array && lexer.token != "." {
        true => 0..=3,
        false => lexer.field(&["row"]).and_then(|_| range(lexer, 4, in_array))?,
    };
    Ok(rows.map(|row| Parameter::State(format!("{matrix}.row[{row}]"))).collect())
}

fn range(lexer: &mut Lexer<'_>, limit: u32, may_be_several: bool) -> Result<RangeInclusive<u32>> {
    lexer.expect("[")?;
    let first = lexer.integer_below(limit)?;
    let last = if may_be_several && lexer.eat("..") { lexer.integer_below(limit)? } else { first };
    if last < first {
        return Err(lexer.error("this range runs backwards"));
    }
    lexer.expect("]").map(|()| first..=last)
}

fn constant(lexer: &mut Lexer<'_>) -> Result<[f32; 4]> {
    if !lexer.eat("{") {
        return Ok([lexer.signed_number()?; 4]);
    }
    let mut lanes = [lexer.signed_number()?, 0.0, 0.0, 1.0];
    for lane in &mut lanes[1..] {
        if lexer.eat(",") {
            *lane = lexer.signed_number()?;
        }
    }
    lexer.expect("}").map(|()| lanes)
}

fn matrix(lexer: &mut Lexer<'_>) -> Result<String> {
    let span = lexer.span;
    let name = lexer.field(&["modelview", "projection", "mvp", "texture", "program", "palette"])?;
    let index = match name {
        "palette" => return Err(Diagnostic::error(span, "matrix palettes are not supported")),
        "modelview" => Some(lexer.optional_index_below(1)?),
        "texture" => Some(lexer.optional_index_below(TEXTURE_COORDINATES)?),
        "program" => Some(lexer.index_below(PROGRAM_MATRICES)?),
        _ => None,
    };
    let index = index.map(|index| format!("[{index}]")).unwrap_or_default();
    let modifier =
        lexer.eat_field(&["inverse", "transpose", "invtrans"]).map(|it| format!(".{it}")).unwrap_or_default();
    Ok(format!("state.matrix.{name}{index}{modifier}"))
}

/// The full name of a vector of state, other than a matrix's row.
fn state(lexer: &mut Lexer<'_>, is_fragment: bool) -> Result<String> {
    let own: &[_] = if is_fragment { &["texenv", "depth"] } else { &["texgen", "clip", "point"] };
    let group = lexer.field(&[&["material", "light", "lightmodel", "lightprod", "fog", "matrix"], own].concat())?;
    let index = match group {
        "light" | "lightprod" => Some(lexer.index_below(LIGHTS)?),
        "texenv" | "texgen" => Some(lexer.optional_index_below(TEXTURE_COORDINATES)?),
        "clip" => Some(lexer.index_below(CLIP_PLANES)?),
        _ => None,
    };
    let fields = match group {
        "material" => vec![face(lexer), lexer.field(&["ambient", "diffuse", "specular", "emission", "shininess"])?],
        "light" => match lexer.field(&["ambient", "diffuse", "specular", "position", "attenuation", "half", "spot"])? {
            "spot" => vec!["spot", lexer.field(&["direction"])?],
            property => vec![property],
        },
        "lightmodel" => match lexer.eat_field(&["ambient"]) {
            Some(ambient) => vec![ambient],
            None => vec![face(lexer), lexer.field(&["scenecolor"])?],
        },
        "lightprod" => vec![face(lexer), lexer.field(&["ambient", "diffuse", "specular"])?],
        "fog" => vec![lexer.field(&["color", "params"])?],
        "texenv" => vec![lexer.field(&["color"])?],
        "depth" => vec![lexer.field(&["range"])?],
        "texgen" => vec![lexer.field(&["eye", "object"])?, lexer.field(&["s", "t", "r", "q"])?],
        "clip" => vec![lexer.field(&["plane"])?],
        _ => vec![lexer.field(&["size", "attenuation"])?],
    };
    Ok(format!("state.{group}{}.{}", index.map(|index| format!("[{index}]")).unwrap_or_default(), fields.join(".")))
}
