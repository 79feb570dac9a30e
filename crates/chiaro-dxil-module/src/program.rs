//! A module and its description, gathered from the parts of a container.

use chiaro_source::Result;
use rustc_hash::FxHashMap;

use crate::llvm::*;
use crate::metadata::{Audience, write_metadata};
use crate::shader::*;
use crate::{Container, Counters, Unknown, program_bitcode, read_bitcode, read_subobjects};

#[derive(Clone, Debug)]
pub struct Program {
    pub module: Module,
    pub shader: Shader,
}

impl Program {
    /// Reads a container, a bare `DXIL` part or bare bitcode, with the names and annotations of any `STAT` part.
    pub fn read(bytes: &[u8]) -> Result<Program> {
        let mut program = Program::read_code(bytes, Unknown::Ignore)?;
        if let Some(part) = parts(bytes)?.part(b"STAT") {
            let module = read_bitcode(program_bitcode(part)?)?;
            program.add_reflection(&module, Shader::read(&module, Unknown::Ignore)?);
        }
        Ok(program)
    }

    /// Reads only what a driver sees.
    pub fn read_code(bytes: &[u8], unknown: Unknown) -> Result<Program> {
        let (container, module) = (parts(bytes)?, read_module(bytes)?);
        let mut shader = Shader::read(&module, unknown)?;
        shader.subobjects = container.part(b"RDAT").map(read_subobjects).transpose()?.unwrap_or_default();
        if let (Some(part), false) = (container.part(b"RTS0"), shader.is_library()) {
            shader.entries[0].root_signature = part.to_vec();
        }
        Ok(Program { module, shader })
    }

    /// The module with all its metadata, names and annotations among it.
    pub fn to_bitcode(&mut self) -> Vec<u8> {
        self.module.metadata.named = write_metadata(&mut self.module, &self.shader, Audience::Debugger);
        crate::write_bitcode(&self.module)
    }

    /// The counts of instructions in a container's reflection part, or zeros.
    pub fn recorded_counters(container: &[u8]) -> Result<Counters> {
        let Some(part) = parts(container)?.part(b"STAT") else { return Ok(Counters::default()) };
        Ok(Counters::recorded(&read_bitcode(program_bitcode(part)?)?))
    }

    fn add_reflection(&mut self, source: &Module, reflection: Shader) {
        let Program { module, shader } = self;
        let mut importer = Importer::new(source);
        for (own, described) in shader.resources.iter_mut().zip(reflection.resources) {
            for (resource, described) in own.iter_mut().zip(described) {
                (resource.name, resource.ty) = (described.name, importer.ty(module, described.ty));
            }
        }
        shader.structs = reflection.structs;
        shader.import_structs(&mut importer, module);
        let by_name: FxHashMap<&str, FunctionId> = module.live_functions().map(|(id, it)| (&*it.name, id)).collect();
        let own_id = |id| by_name.get(&*source.function(id).name).copied();
        shader.functions = reflection.functions.into_iter().filter_map(|(id, it)| Some((own_id(id)?, it))).collect();
        for described in reflection.entries.into_iter().filter(|entry| !entry.root_signature.is_empty()) {
            let own = shader.entries.iter_mut().find(|entry| entry.name == described.name);
            own.into_iter().for_each(|entry| entry.root_signature.clone_from(&described.root_signature));
        }
    }
}

impl Shader {
    /// Moves the struct annotations from the importer's source to another module.
    pub(crate) fn import_structs(&mut self, importer: &mut Importer, target: &mut Module) {
        for (ty, annotation) in &mut self.structs {
            *ty = importer.ty(target, *ty);
            for argument in &mut annotation.template_arguments {
                if let TemplateArgument::Type(ty) = argument {
                    *ty = importer.ty(target, *ty);
                }
            }
        }
    }
}

/// A container's parts. Anything else has none.
pub(crate) fn parts(bytes: &[u8]) -> Result<Container<'_>> {
    if Container::is_container(bytes) { Container::parse(bytes) } else { Ok(Container::default()) }
}

/// The module in a container, a bare `DXIL` part or bare bitcode.
pub(crate) fn read_module(bytes: &[u8]) -> Result<Module> {
    read_bitcode(match parts(bytes)?.part(b"DXIL") {
        Some(part) => program_bitcode(part)?,
        None if Container::is_container(bytes) => fail!("the container has no DXIL part"),
        None => program_bitcode(bytes).unwrap_or(bytes),
    })
}
