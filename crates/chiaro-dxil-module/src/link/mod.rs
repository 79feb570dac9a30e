//! Joins libraries into one, resolving their functions, globals and resources by name.

mod exports;
mod merge;

use chiaro_source::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::llvm::*;
use crate::shader::*;
use crate::{Program, unmangled};
use exports::Exports;

/// What a link is to give.
#[derive(Clone, Copy, Debug)]
pub enum LinkTarget<'a> {
    /// One entry point and all that it calls, which must be defined.
    Shader { entry: &'a str, kind: ShaderKind },
    /// `exports` are the values of `-exports`. With none, everything that the libraries export is kept.
    Library { exports: &'a [String], shaders_only: bool },
}

/// A function or global of one of the libraries, or a constant that may lead to one.
type Symbol = (usize, Value);

struct Linker<'a> {
    names: Vec<&'a str>,
    libraries: Vec<&'a Program>,
    definitions: FxHashMap<&'a str, (usize, FunctionId)>,
}

/// Links named libraries. The result is a library for either target, and none of its calls is inlined.
pub fn link(libraries: &[(&str, Program)], target: LinkTarget) -> Result<Program> {
    let linker = Linker::new(libraries)?;
    match target {
        LinkTarget::Shader { entry, kind } => linker.shader(entry, kind),
        LinkTarget::Library { exports, shaders_only } => linker.library(Exports::new(exports), shaders_only),
    }
}

impl<'a> Linker<'a> {
    fn new(libraries: &'a [(&str, Program)]) -> Result<Linker<'a>> {
        let Some((first_name, first)) = libraries.first() else { fail!("there is no library to link") };
        let mut definitions = FxHashMap::default();
        for (index, (name, Program { module, shader })) in libraries.iter().enumerate() {
            if !shader.is_library() {
                fail!("'{name}' is a shader, not a library");
            }
            if module.native_16bit != first.module.native_16bit {
                fail!("only one of '{first_name}' and '{name}' was compiled with -enable-16bit-types");
            }
            for (id, function) in module.live_functions().filter(|(_, it)| it.body.is_some() && !it.linkage.is_local())
            {
                let (other, known) = *definitions.entry(&*function.name).or_insert((index, id));
                if (other, known) == (index, id) || function.linkage != Linkage::External {
                    continue;
                }
                if libraries[other].1.module.function(known).linkage == Linkage::External {
                    fail!("`{}` is defined in both '{}' and '{name}'", unmangled(&function.name), libraries[other].0);
                }
                definitions.insert(&function.name, (index, id));
            }
        }
        let (names, libraries) = libraries.iter().map(|(name, program)| (*name, program)).unzip();
        Ok(Linker { names, libraries, definitions })
    }

    fn shader(&self, name: &str, kind: ShaderKind) -> Result<Program> {
        let entries = self.libraries.iter().enumerate();
        let mut entries = entries.flat_map(|(index, it)| it.shader.entries.iter().map(move |entry| (index, entry)));
        let Some((home, entry)) = entries.find(|(_, entry)| unmangled(&entry.name) == name) else {
            fail!("no library has a shader named `{name}`");
        };
        if entry.kind != kind {
            fail!("`{name}` is a {} shader, but the profile is for {}", entry.kind.name(), kind.name());
        }
        // An entry has already initialised the statics of its own library.
        let (reached, constructors) = self.reach(entry.functions().map(|id| (home, id.into())).collect(), Some(home));
        for &(index, id) in reached.iter().filter(|&&symbol| self.resolve(symbol) == symbol) {
            let function = id.as_function().map(|id| self.libraries[index].module.function(id));
            if let Some(function) = function.filter(|it| it.body.is_none() && !it.is_intrinsic()) {
                fail!("'{}' calls `{}`, which no library defines", self.names[index], unmangled(&function.name));
            }
        }
        let (Program { mut module, mut shader }, constructors) = self.merge(&reached, &constructors)?;
        shader.entries.retain(|it| it.name == entry.name);
        shader.subobjects.clear();
        for function in module.functions.iter_mut().filter(|function| function.body.is_some()) {
            function.linkage = Linkage::Internal;
        }
        for &id in &constructors {
            module.function_mut(id).name.insert_str(0, "linked");
        }
        for id in shader.entries.iter().flat_map(Entry::functions) {
            let Some(body) = &mut module.function_mut(id).body else { continue };
            let call = |&id: &FunctionId| body.add_inst(Op::Call, Type::VOID, &[id.into()], Default::default());
            let calls: Vec<Inst> = constructors.iter().map(call).collect();
            body.blocks[body.layout[0].index()].splice(0..0, calls);
        }
        Ok(Program { module, shader })
    }

    fn library(&self, mut exports: Exports, shaders_only: bool) -> Result<Program> {
        let (mut roots, mut public_names) = (Vec::new(), FxHashMap::default());
        for (&name, &(index, id)) in &self.definitions {
            let is_shader = self.libraries[index].shader.entry_of(id).is_some();
            let names = if shaders_only && !is_shader { Vec::new() } else { exports.names_of(name) };
            roots.extend((!names.is_empty()).then_some((index, id.into())));
            public_names.insert(name, names);
        }
        exports.check_all_met()?;
        let (reached, constructors) = self.reach(roots, None);
        let (mut program, constructors) = self.merge(&reached, &constructors)?;
        exports::apply(&mut program, &public_names)?;
        program.module.list_constructors(&constructors);
        Ok(program)
    }

    /// The definition of a function, if it has one.
    fn resolve(&self, (index, value): Symbol) -> Symbol {
        let function = value.as_function().map(|id| self.libraries[index].module.function(id));
        let definition = function.filter(|it| !it.linkage.is_local()).and_then(|it| self.definitions.get(&*it.name));
        definition.map_or((index, value), |&(index, id)| (index, id.into()))
    }

    /// The functions and globals that the roots lead to, in order, and the constructors of their libraries.
    fn reach(&self, mut stack: Vec<Symbol>, initialised: Option<usize>) -> (Vec<Symbol>, Vec<Symbol>) {
        let (mut seen, mut constructors) = (FxHashSet::default(), Vec::new());
        let mut started: FxHashSet<usize> = initialised.into_iter().collect();
        while let Some(symbol @ (index, value)) = stack.pop() {
            if !value.is_constant() || !seen.insert(symbol) {
                continue;
            }
            let Program { module, shader } = self.libraries[index];
            let mut next = Vec::new();
            if started.insert(index) {
                next.extend(module.constructors().map(Value::from));
                constructors.extend(next.iter().map(|&value| (index, value)));
            }
            match value.kind() {
                ValueKind::Constant(id) => next.extend(module.constants.get(id).1.operands()),
                ValueKind::Global(id) => next.extend(module.global(id).initializer),
                ValueKind::Function(_) if self.resolve(symbol) != symbol => stack.push(self.resolve(symbol)),
                ValueKind::Function(id) => {
                    next.extend(shader.entry_of(id).into_iter().flat_map(Entry::functions).map(Value::from));
                    let body = module.function(id).body.iter();
                    next.extend(body.flat_map(|body| body.insts().flat_map(|inst| body.operands(inst))));
                }
                _ => {}
            }
            stack.extend(next.into_iter().map(|value| (index, value)));
        }
        let mut reached: Vec<Symbol> = seen.into_iter().filter(|symbol| symbol.1.as_constant().is_none()).collect();
        reached.sort_unstable();
        constructors.sort_by_key(|symbol| symbol.0);
        (reached, constructors)
    }
}
