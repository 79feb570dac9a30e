//! The rules of the DXIL specification, grouped by subject.
//!
//! [`validate`] checks a module as it is about to be written, and [`validate_container`] what has been.

/// Reports a fault at a place.
macro_rules! refuse {
    ($cx:expr, $place:expr, $($message:tt)*) => { $cx.fault($place.into(), format_args!($($message)*)) };
}

/// Reports a fault unless a condition holds. The message is built only then.
macro_rules! demand {
    ($cx:expr, $place:expr, $holds:expr, $($message:tt)*) => {{
        passes!($cx, $place, $holds, $($message)*);
    }};
}

/// `demand!`, giving the condition.
macro_rules! passes {
    ($cx:expr, $place:expr, $holds:expr, $($message:tt)*) => {{
        let holds: bool = $holds;
        if !holds {
            refuse!($cx, $place, $($message)*);
        }
        holds
    }};
}

mod access;
mod container;
mod context;
mod declarations;
mod entries;
mod flow;
mod instructions;
mod operations;
mod reach;
mod resources;
mod signature_access;
mod signatures;
mod structure;

use chiaro_dxil_module::{Cfg, Module, Shader};
use chiaro_source::{Diagnostics, Result};

pub use container::validate_container;
use context::{Code, Context};

/// Reports each broken rule at the source position of its instruction or declaration, and tells whether there is none.
/// The shader's derived fields are taken on trust.
pub fn validate(module: &Module, shader: &Shader, diagnostics: &mut Diagnostics) -> bool {
    let cx = Context::new(module, shader);
    check_module(&cx);
    cx.finish(diagnostics)
}

/// Checks only what code that walks a module relies on: operands' types, definitions before uses, and the
/// declarations of operations. Libraries that are only for linking pass this too.
pub fn check_structure(module: &Module, shader: &Shader) -> Result<()> {
    let (cx, mut faults) = (Context::new(module, shader), Diagnostics::default());
    for (function, body) in module.bodies() {
        let cfg = Cfg::new(body);
        let code = Code::new(&cx, function, body, &cfg);
        structure::check(&code);
        operations::check_declarations(&code);
    }
    cx.finish(&mut faults);
    faults.as_slice().first().map_or(Ok(()), |fault| Err(Box::new(fault.clone())))
}

fn check_module(cx: &Context) {
    declarations::check(cx);
    resources::check(cx);
    for entry in &cx.shader.entries {
        entries::check(cx, entry);
        signatures::check(cx, entry);
    }
    let mut summaries: Vec<reach::Summary> = cx.module.functions.iter().map(|_| reach::Summary::default()).collect();
    for (function, body) in cx.module.bodies() {
        let cfg = Cfg::new(body);
        let code = Code::new(cx, function, body, &cfg);
        // The other rules rely on operands having their types.
        if structure::check(&code) {
            flow::check(&code);

            summaries[function.index()] = operations::check(&code);
        }
    }
    reach::check(cx, &summaries);
}
