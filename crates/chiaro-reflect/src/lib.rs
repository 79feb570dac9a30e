//! What a compiled shader asks of the pipeline, in the same terms for DXIL and SPIR-V.

pub mod dxil;
mod json;
mod model;
mod spirv;

pub use model::*;

/// Reads a DXIL container or a SPIR-V module.
pub fn reflect(binary: &[u8]) -> Result<Reflection, String> {
    if chiaro_dxil_module::Container::is_container(binary) { dxil::reflect(binary) } else { spirv::reflect(binary) }
}

/// Bounds a tree of types, which a module can make exponentially larger than itself.
#[derive(Default)]
struct Allowance {
    depth: u32,
    types: u32,
}

impl Allowance {
    const MOST_DEPTH: u32 = 128;
    const MOST_TYPES: u32 = 1 << 20;

    fn enter(&mut self) -> Result<(), String> {
        (self.depth, self.types) = (self.depth + 1, self.types + 1);
        match *self {
            Allowance { depth, .. } if depth > Self::MOST_DEPTH => {
                Err(format!("more than {} levels of types", Self::MOST_DEPTH))
            }
            Allowance { types, .. } if types > Self::MOST_TYPES => {
                Err(format!("more than {} members in buffers", Self::MOST_TYPES))
            }
            _ => Ok(()),
        }
    }

    fn leave(&mut self) {
        self.depth -= 1;
    }
}
