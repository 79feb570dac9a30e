//! What a [`Shader`] says that follows from the module's code.

mod counters;
mod handle;
mod pack;
mod requirements;
mod usage;
mod view_id;

use chiaro_source::Result;

pub use counters::{Counter, Counters};
pub use handle::{Handle, Handles};
pub use pack::{Grid, Misfit, Packing};
pub use requirements::{Requirements, barrier_mode, module_flags, requirements};
pub use usage::{Access, group_shared_bytes, references};
pub(crate) use view_id::table_kinds;
pub use view_id::{Dependence, view_id_tables};

use crate::llvm::{Module, Value};
use crate::shader::*;

/// Makes a module ready to validate and write: takes out what is unused, packs the signatures, and fills in the
/// shader's derived fields. It fails if a signature does not fit.
pub fn finish(module: &mut Module, shader: &mut Shader, packing: Packing) -> Result<()> {
    for entry in &mut shader.entries {
        for &side in Side::ALL {
            let point = SigPoint::of(entry.kind, side);
            point.map_or(Ok(()), |point| {
                pack::pack(&mut entry.signatures[side as usize], point, packing, module.native_16bit)
            })?;
        }
    }
    for body in module.functions.iter_mut().filter_map(|function| function.body.as_mut()) {
        body.remove_dead_code();
    }
    let entries = shader.entries.iter().flat_map(Entry::functions).map(Value::from);
    let resources = shader.resources.iter().flatten().filter_map(|resource| resource.global.map(Value::from));
    let roots: Vec<Value> = entries.chain(resources).chain(module.constructor_table().map(Value::from)).collect();
    module.erase_unused(roots);

    usage::mark_elements(module, shader);
    usage::mark_resources(module, shader);
    shader.flags = module_flags(shader, &requirements(module, shader));
    shader.view_id_state = view_id::compute(module, shader);
    Ok(())
}
