//! Where an HLSL program meets the pipeline: attributes, semantics, bindings, entry points and libraries.
//!
//! The front end calls [`check_annotations`] on each declaration, then [`declare_uniforms`], then [`build`], and only
//! then lowers the functions that those reached.

mod annotations;
mod attributes;
mod entry;
mod library;
mod mangle;
mod semantics;
mod signature;
mod subobjects;
mod uniforms;
mod vulkan;

use chiaro_hlsl_decl::{AttributeArg, Buffer, FunctionDecl, Profile, Unit, Variable};
use chiaro_ir::{Builder, Context, Function, FunctionId, Module, Value};
use chiaro_source::Symbol;

pub use annotations::check_annotations;
pub use mangle::mangle_function;
pub use uniforms::{Uniforms, declare_uniforms};
pub use vulkan::{decorations, is_reference, require};

/// What kind of declaration carries an annotation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Site {
    Global,
    BufferMember,
    Buffer,
    Local,
    Parameter,
    Field,
    Function,
    Struct,
}

/// A global that the host provides.
#[derive(Clone, Debug)]
pub struct Uniform {
    pub variable: Variable,
    pub namespaces: Vec<Symbol>,
    /// Its index in [`Program::buffers`], if it is declared in one.
    pub buffer: Option<u32>,
    /// Its constant initialiser.
    pub default: Option<Value>,
}

pub struct Program<'a> {
    /// In source order.
    pub uniforms: &'a [Uniform],
    /// Each with the number of uniforms that come before its end.
    pub buffers: &'a [(Buffer, usize)],
    pub functions: &'a [FunctionDecl],
    pub has_body: &'a [bool],
    /// The methods that are defined outside their struct, and the explicit specialisations of templates.
    pub defined_apart: &'a [usize],
    /// Each with its flattened initialiser.
    pub subobjects: &'a [(Variable, Vec<AttributeArg>)],
}

impl Program<'_> {
    /// The functions that have bodies and are neither methods nor instances of templates.
    fn definitions(&self) -> impl DoubleEndedIterator<Item = (usize, &FunctionDecl)> {
        let functions = self.functions.iter().enumerate();
        functions.filter(|(index, decl)| self.has_body[*index] && decl.owner.is_none() && decl.template_args.is_empty())
    }
}

/// What entry points need from the lowering of function bodies.
pub trait Bodies {
    fn initialise_statics(&mut self, unit: &mut Unit, b: &mut Builder);

    /// Calls `program.functions[function]`, and gives a pointer to its result, or an absent value for void.
    ///
    /// Each argument points to a place of its parameter's type. The call copies it in and out, except that it passes
    /// `Output`, `Payload` and `Workgroup` places by reference.
    fn call(&mut self, unit: &mut Unit, b: &mut Builder, function: usize, args: &[Value]) -> Value;

    fn add_function(&mut self, function: Function) -> FunctionId;

    fn export(&mut self, unit: &mut Unit, cx: &mut Context, function: usize, link_name: String);
}

/// Builds the entry point, or a library's entry points, exports and subobjects. Errors go to `unit.diagnostics`.
pub fn build(unit: &mut Unit, module: &mut Module, program: &Program, uniforms: &Uniforms, bodies: &mut dyn Bodies) {
    for uniform in program.uniforms {
        require(unit, &uniform.variable.annotations, &mut module.capabilities, &mut module.extensions);
    }
    let mut linker = Linker { unit, module, program, uniforms, bodies };
    let built = match linker.unit.options.profile {
        Profile::Library => linker.build_library(),
        Profile::Shader(stage) => linker.build_shader(Some(stage)),
        Profile::Inferred => linker.build_shader(None),
    };
    linker.unit.diagnostics.report(built);
}

/// What [`build`] works with.
struct Linker<'a, 'u> {
    unit: &'a mut Unit<'u>,
    module: &'a mut Module,
    program: &'a Program<'a>,
    uniforms: &'a Uniforms,
    bodies: &'a mut dyn Bodies,
}

/// A name with the namespaces around it.
fn qualified(unit: &Unit, namespaces: &[Symbol], name: Symbol) -> String {
    namespaces.iter().chain([&name]).map(|&part| unit.names.text(part)).collect::<Vec<_>>().join("::")
}
