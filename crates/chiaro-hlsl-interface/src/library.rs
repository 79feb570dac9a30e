//! Which functions a library offers, and under what names.

use chiaro_hlsl_decl::{DefaultLinkage, FunctionDecl, Modifiers, Target};
use chiaro_ir::Stage;
use chiaro_source::{Diagnostic, Result, Span};
use rustc_hash::FxHashSet;

use crate::entry::{declared_stage, implied_stage, is_ray_stage, patch_function};
use crate::{Linker, mangle_function, subobjects};

/// One item of `-exports`: `name`, or `new,another=name`.
struct Request<'a> {
    target: &'a str,
    names: &'a str,
    met: bool,
}

fn requests(exports: &[String]) -> Vec<Request<'_>> {
    let items = exports.iter().flat_map(|list| list.split(';')).filter(|item| !item.is_empty());
    items
        .map(|item| item.split_once('=').unwrap_or((item, item)))
        .map(|(names, target)| Request { target, names, met: false })
        .collect()
}

/// A mangled name without the byte that marks it, or the escape that stands for that byte on a command line.
fn unmarked(name: &str) -> &str {
    name.strip_prefix("\\01").or(name.strip_prefix('\u{1}')).unwrap_or(name)
}

impl Linker<'_, '_> {
    pub fn build_library(&mut self) -> Result<()> {
        let (options, program) = (self.unit.options, self.program);
        let mut requests = requests(&options.exports);
        let by_request = !requests.is_empty();
        let stage_of =
            |decl| declared_stage(decl).or_else(|| implied_stage(decl).filter(|_| options.target == Target::Dxil));
        let hulls = program.definitions().filter(|(_, decl)| stage_of(decl) == Some(Stage::Hull));
        let patch_functions: Vec<usize> =
            hulls.filter_map(|(_, hull)| patch_function(self.unit, program, hull).ok()).collect();
        let apart =
            program.defined_apart.iter().filter(|&&index| program.has_body[index] && options.target == Target::Dxil);
        for (index, decl) in program.definitions().chain(apart.map(|&index| (index, &program.functions[index]))) {
            let stage =
                stage_of(decl).filter(|_| !decl.head.modifiers.contains(Modifiers::STATIC) && decl.owner.is_none());
            if stage.is_none() && (options.export_shaders_only || !self.is_exported(decl, by_request)) {
                continue;
            }
            // A shader that `-exports` names can be called too. A patch constant function comes with its hull shader.
            let is_callable = match stage {
                Some(stage) => {
                    by_request && !options.export_shaders_only && !is_ray_stage(stage) && stage != Stage::Node
                }
                None => !patch_functions.contains(&index),
            };
            for name in self.public_names(decl, &mut requests) {
                if is_callable {
                    let link_name =
                        if options.target == Target::Dxil { self.renamed_link_name(decl, &name) } else { name.clone() };
                    self.bodies.export(self.unit, &mut self.module.cx, index, link_name);
                }
                if let Some(stage) = stage {
                    let built = self.build_entry(index, stage, name);
                    self.unit.diagnostics.report(built);
                }
            }
        }
        let mut names = FxHashSet::default();
        if let Some(twin) =
            self.module.entries.iter().find(|entry| !names.insert(entry.link_name.as_ref().unwrap_or(&entry.name)))
        {
            return Err(Diagnostic::error(twin.loc, format!("there is already a shader named '{}'", twin.name)));
        }
        for (variable, values) in program.subobjects {
            let subobject = subobjects::read(self.unit, variable, values);
            self.module.subobjects.extend(self.unit.diagnostics.report(subobject));
        }
        match requests.iter().find(|request| !request.met) {
            Some(request) => Err(Diagnostic::error(
                Span::default(),
                format!("could not find target for export: '{}'", request.target),
            )),
            None => Ok(()),
        }
    }

    fn is_exported(&self, decl: &FunctionDecl, by_request: bool) -> bool {
        let (options, mut modifiers) = (self.unit.options, decl.head.modifiers);
        // A static method has no object, but others can still call it.
        modifiers.set(Modifiers::STATIC, modifiers.contains(Modifiers::STATIC) && decl.owner.is_none());
        let linked_offline = options.target == Target::Dxil && matches!(options.shader_model, 1 | 2 | 15);
        let by_default =
            options.default_linkage.map_or(linked_offline || by_request, |linkage| linkage == DefaultLinkage::External);
        modifiers.contains(Modifiers::EXPORT)
            || by_default && !modifiers.intersects(Modifiers::STATIC | Modifiers::INLINE)
    }

    /// The names that a function is offered under. With no requests, that is its own.
    fn public_names(&self, decl: &FunctionDecl, requests: &mut [Request]) -> Vec<String> {
        let own = self.unit.names.text(decl.head.name);
        if requests.is_empty() {
            return vec![own.into()];
        }
        let mangled = mangle_function(self.unit, decl);
        let mut names = Vec::new();
        for request in requests.iter_mut().filter(|it| it.target == own || unmarked(it.target) == unmarked(&mangled)) {
            request.met = true;
            names.extend(
                request.names.split(',').map(|name| if name == request.target { own } else { name }.to_owned()),
            );
        }
        names.sort();
        names.dedup();
        names
    }
}
