mod container;
mod link;
mod packing;
mod root_signature;
mod text;

use chiaro_dxil_module::*;

fn program(listing: &str) -> Program {
    let module = parse_module(listing).unwrap();
    Program { shader: Shader::read(&module, Unknown::Refuse).unwrap(), module }
}
