//! Copies what a link keeps into one module.

use chiaro_source::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Linker, Symbol};
use crate::llvm::*;
use crate::shader::*;
use crate::{DxOp, Program, unmangled};

struct Merger<'a> {
    linker: &'a Linker<'a>,
    importers: Vec<Importer<'a>>,
    module: Module,
    shader: Shader,
    /// The names that a local symbol cannot have.
    taken: FxHashSet<String>,
    declarations: FxHashMap<(&'a str, Type), FunctionId>,
    /// Each with the library that first had it.
    variables: FxHashMap<&'a str, (usize, GlobalId)>,
    resources: FxHashMap<&'a str, (usize, &'a Resource, usize)>,
}

impl Linker<'_> {
    /// The library of the symbols that were reached, and what the constructors are in it.
    pub(super) fn merge(&self, reached: &[Symbol], constructors: &[Symbol]) -> Result<(Program, Vec<FunctionId>)> {
        let mut merger = Merger::new(self);
        merger.add_resources(reached)?;
        let (own, resolved): (Vec<Symbol>, _) = reached.iter().partition(|&&symbol| self.resolve(symbol) == symbol);
        own.iter().try_for_each(|&symbol| merger.declare(symbol))?;
        resolved.into_iter().try_for_each(|symbol| merger.redirect(symbol))?;
        own.into_iter().for_each(|symbol| merger.define(symbol));
        (0..self.libraries.len()).try_for_each(|index| merger.describe(index))?;
        let constructors = constructors.iter().filter_map(|&symbol| merger.copy_of(symbol)?.as_function()).collect();
        Ok((Program { module: merger.module, shader: merger.shader }, constructors))
    }
}

impl<'a> Merger<'a> {
    fn new(linker: &'a Linker<'a>) -> Merger<'a> {
        let model = linker.libraries.iter().map(|library| library.shader.model).max().unwrap_or_default();
        let validator = if model == Version::OFFLINE_MODEL { Version::UNVALIDATED } else { Version::LATEST_VALIDATOR };
        let mut taken = FxHashSet::default();
        for Program { module, .. } in &linker.libraries {
            let functions = module.live_functions().map(|(_, it)| (&it.name, it.linkage));
            let symbols = module.live_globals().map(|(_, it)| (&it.name, it.linkage)).chain(functions);
            taken.extend(symbols.filter(|symbol| !symbol.1.is_local()).map(|symbol| symbol.0.clone()));
        }
        Merger {
            linker,
            importers: linker.libraries.iter().map(|library| Importer::new(&library.module)).collect(),
            module: Module::new(linker.libraries[0].module.native_16bit),
            shader: Shader::new(ShaderKind::Library, model, validator),
            taken,
            declarations: FxHashMap::default(),
            variables: FxHashMap::default(),
            resources: FxHashMap::default(),
        }
    }

    fn copy_of(&self, (index, value): Symbol) -> Option<Value> {
        self.importers[index].symbols.get(&value).copied()
    }

    fn name_for(&mut self, name: &str, linkage: Linkage) -> String {
        let mut unique = name.to_owned();
        while linkage.is_local() && !self.taken.insert(unique.clone()) {
            unique = format!("{name}.{}{}", self.taken.len(), &unique[name.len()..]);
        }
        unique
    }

    fn conflict(&self, name: &str, first: usize, second: usize) -> Result<()> {
        let (first, second) = (self.linker.names[first], self.linker.names[second]);
        fail!("`{}` is declared differently in '{first}' and '{second}'", unmangled(name))
    }

    fn add_resources(&mut self, reached: &[Symbol]) -> Result<()> {
        for (index, library) in self.linker.libraries.iter().enumerate() {
            for resource in library.shader.resources.iter().flatten() {
                let is_reached = |&id: &GlobalId| reached.binary_search(&(index, id.into())).is_ok();
                let Some(global) = resource.global.filter(is_reached) else { continue };
                let Some(&(first, known, id)) = self.resources.get(&*resource.name) else {
                    let (copy, ty) =
                        (self.add_global(index, global), self.importers[index].ty(&mut self.module, resource.ty));
                    let id = self.shader.add_resource(Resource { ty, global: Some(copy), ..resource.clone() });
                    self.resources.insert(&resource.name, (index, resource, id as usize));
                    continue;
                };
                let alike = essence(self.linker.libraries[first], known) == essence(library, resource);
                let kept = &mut self.shader.resources[known.class as usize][id];
                let fits = |kept: u32, new| kept == new || kept.max(new) == Resource::UNBOUND;
                if !alike || !fits(kept.space, resource.space) || !fits(kept.register, resource.register) {
                    return self.conflict(&resource.name, first, index);
                }
                (kept.space, kept.register) = (kept.space.min(resource.space), kept.register.min(resource.register));
                kept.has_counter |= resource.has_counter;
                kept.globally_coherent |= resource.globally_coherent;
                self.importers[index].symbols.extend(kept.global.map(|copy| (Value::from(global), Value::from(copy))));
            }
        }
        Ok(())
    }

    fn add_global(&mut self, index: usize, id: GlobalId) -> GlobalId {
        let source = self.linker.libraries[index].module.global(id);
        let name = self.name_for(&source.name, source.linkage);
        let (importer, copy) = (&mut self.importers[index], GlobalId(self.module.globals.len() as u32));
        let pointer = importer.ty(&mut self.module, source.pointer);
        self.module.globals.push(Global { name, pointer, initializer: None, ..source.clone() });
        importer.symbols.insert(id.into(), copy.into());
        copy
    }

    fn declare(&mut self, symbol @ (index, value): Symbol) -> Result<()> {
        let source = &self.linker.libraries[index].module;
        let copy: Value = match value.kind() {
            ValueKind::Global(id) if self.copy_of(symbol).is_none() => {
                let global = source.global(id);
                let known = self.variables.get(&*global.name).filter(|_| !global.linkage.is_local());
                let Some(&(first, copy)) = known else {
                    let copy = self.add_global(index, id);
                    self.variables.extend((!global.linkage.is_local()).then_some((&*global.name, (index, copy))));
                    return Ok(());
                };
                if self.importers[index].ty(&mut self.module, global.pointer) != self.module.global(copy).pointer {
                    return self.conflict(&global.name, first, index);
                }
                copy.into()
            }
            ValueKind::Function(id) => {
                let function = source.function(id);
                let name = self.name_for(&function.name, function.linkage);
                let (importer, module) = (&mut self.importers[index], &mut self.module);
                let (ty, attributes) =
                    (importer.ty(module, function.ty), importer.attributes(module, function.attributes));
                let known = self.declarations.get(&(&*function.name, ty)).filter(|_| function.body.is_none());
                let copy = known.copied().unwrap_or_else(|| module.add_function(name, ty, attributes));
                self.declarations.extend(function.body.is_none().then_some(((&*function.name, ty), copy)));
                let added = self.module.function_mut(copy);
                (added.linkage, added.fast_call) = (function.linkage, function.fast_call);
                copy.into()
            }
            _ => return Ok(()),
        };
        self.importers[index].symbols.insert(value, copy);
        Ok(())
    }

    /// Makes a declaration stand for its definition.
    fn redirect(&mut self, symbol @ (index, value): Symbol) -> Result<()> {
        let (source, definition) = (&self.linker.libraries[index].module, self.linker.resolve(symbol));
        let (Some(id), Some(copy)) = (value.as_function(), self.copy_of(definition)) else { return Ok(()) };
        if self.importers[index].ty(&mut self.module, source.type_of(value)) != self.module.type_of(copy) {
            return self.conflict(&source.function(id).name, index, definition.0);
        }
        self.importers[index].symbols.insert(value, copy);
        Ok(())
    }

    fn define(&mut self, symbol @ (index, value): Symbol) {
        let (source, copy) = (&self.linker.libraries[index].module, self.copy_of(symbol).map(Value::kind));
        let (importer, module) = (&mut self.importers[index], &mut self.module);
        match (value.kind(), copy) {
            (ValueKind::Global(id), Some(ValueKind::Global(copy))) if module.global(copy).initializer.is_none() => {
                module.global_mut(copy).initializer =
                    source.global(id).initializer.map(|it| importer.value(module, it));
            }
            (ValueKind::Function(id), Some(ValueKind::Function(copy))) => {
                let mut body = source.function(id).body.as_ref().map(|body| importer.body(module, body));
                body.iter_mut().for_each(|body| retype_resource_loads(module, body));
                module.function_mut(copy).body = body;
            }
            _ => {}
        }
    }

    /// Takes over what a library's metadata says of the things that are kept.
    fn describe(&mut self, index: usize) -> Result<()> {
        let mut source = self.linker.libraries[index].shader.clone();
        let copy = |id: FunctionId| self.copy_of((index, id.into()))?.as_function();
        let moved = |mut entry: Entry| {
            entry.function = copy(entry.function)?;
            entry.tessellation.patch_function = entry.tessellation.patch_function.and_then(copy);
            Some(entry)
        };
        let entries: Vec<Entry> = source.entries.drain(..).filter_map(moved).collect();
        let functions: Vec<_> = source.functions.drain(..).filter_map(|(id, it)| Some((copy(id)?, it))).collect();
        let (importer, module, shader) = (&mut self.importers[index], &mut self.module, &mut self.shader);
        source.import_structs(importer, module);
        source.payloads.iter_mut().for_each(|(ty, _)| *ty = importer.ty(module, *ty));
        shader.entries.extend(entries);
        add_new(&mut shader.functions, functions);
        add_new(&mut shader.structs, source.structs);
        add_new(&mut shader.payloads, source.payloads);
        for subobject in source.subobjects {
            match shader.subobjects.iter().find(|known| known.name == subobject.name) {
                Some(known) if *known == subobject => {}
                Some(_) => fail!("two libraries define the subobject `{}` differently", subobject.name),
                None => shader.subobjects.push(subobject),
            }
        }
        Ok(())
    }
}

fn add_new<K: Copy + Eq + std::hash::Hash, V>(list: &mut Vec<(K, V)>, more: Vec<(K, V)>) {
    let mut keys: FxHashSet<K> = list.iter().map(|entry| entry.0).collect();
    list.extend(more.into_iter().filter(|entry| keys.insert(entry.0)));
}

/// What two declarations of one resource must agree on.
fn essence<'a>(library: &'a Program, it: &Resource) -> impl PartialEq + use<'a> {
    let block = library.module.types.without_arrays(it.ty);
    let members = library.shader.struct_annotation(block).filter(|_| it.kind == ResourceKind::CBuffer);
    let members: Vec<_> = members.iter().flat_map(|it| &it.fields).map(|it| (&it.name, it.offset)).collect();
    (it.class, it.kind, it.count, it.bytes, it.component, it.comparison, it.rasterizer_ordered, members)
}

/// Libraries of different shader models or compilers give one resource's variable different types. This makes the
/// way from the variable to its handle agree with the type that was kept.
fn retype_resource_loads(module: &mut Module, body: &mut Body) {
    for inst in body.insts().collect::<Vec<_>>() {
        let Some((DxOp::CreateHandleForLib, &[loaded])) = body.as_dx(inst) else { continue };
        let Some(load) = loaded.as_inst().filter(|&it| matches!(body.inst(it).op, Op::Load { .. })) else { continue };
        let pointer = body.operands(load)[0];
        let contents =
            module.base_of(body, pointer).as_global().and_then(|id| module.types.pointee(module.global(id).pointer));
        let Some(ty) = contents.map(|it| module.types.without_arrays(it)) else { continue };
        let callee =
            module.types.signature(module.types.pointee(module.type_of(body.operands(inst)[0])).unwrap_or_default());
        if callee.is_some_and(|(_, parameters)| parameters.last() == Some(&ty)) {
            continue;
        }
        let pointer_type = module.types.pointer(ty, AddressSpace::DEFAULT);
        if let Some(element) = pointer.as_inst() {
            body.inst_mut(element).ty = pointer_type;
        } else if let Some(Constant::Expression(op, operands)) = module.constants.of(pointer).cloned() {
            body.operands_mut(load)[0] = module.expression(op, pointer_type, &operands);
        }
        body.inst_mut(load).ty = ty;
        body.operands_mut(inst)[0] = module.declare(DxOp::CreateHandleForLib, ty).into();
    }
}
