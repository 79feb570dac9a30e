//! Compiles a shader from memory, and prints its diagnostics as data and its bindings.

use chiaro::{Options, Position, Request, Source};

const SHADER: &str = "
Texture2D image : register(t0, space1);
SamplerState smooth : register(s1, space1);
float3 main(float2 uv : TEXCOORD) : SV_Target { return image.Sample(smooth, uv); }
";

fn main() -> Result<(), String> {
    let no_headers = |_: &str| None;
    let compiled = chiaro::compile(
        &Source::new("blit.hlsl", SHADER),
        &[Request::DXIL],
        &Options::for_profile("ps_6_0")?,
        &no_headers,
    );
    for diagnostic in &compiled.diagnostics {
        if let Some(Position { file, line, .. }) = compiled.sources.position(diagnostic.span.loc()) {
            println!("{:?} on line {line} of {file}: {}", diagnostic.severity, diagnostic.message);
        }
    }
    for resource in chiaro::reflect(compiled.outputs.first().ok_or("it does not compile")?)?.resources {
        println!("{}: {:?} at {:?}", resource.name, resource.kind, resource.binding);
    }
    Ok(())
}
