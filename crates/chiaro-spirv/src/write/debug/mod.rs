//! `NonSemantic.Shader.DebugInfo.100`: what is declared outside functions.
//!
//! Writing a function only leaves marks. Once it is known which instructions stay, `weave` turns those into lines,
//! scopes and values, so they keep nothing alive.

mod types;
mod weave;

use chiaro_ir::debug::{DebugInfo, Extents, ScopeKind};
use chiaro_ir::{Global, GlobalId, Shape, Type};
use chiaro_source::{Loc, SourceMap};
use chiaro_spirv_words::{op, shader_debug_info as debug, shader_debug_info_flags as flags};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::lines::pieces;
use super::{Id, Writer};

/// What a compile knows that its IR does not.
#[derive(Clone, Copy)]
pub struct DebugInput<'a> {
    /// Taken from the module. [`Options::variables`](crate::Options::variables) needs it.
    pub info: Option<&'a DebugInfo>,
    pub map: &'a SourceMap,
    /// The command line, without its input and outputs.
    pub arguments: &'a str,
}

pub(super) struct Debugger<'a> {
    info: &'a DebugInfo,
    input: DebugInput<'a>,
    set: Id,
    void: Id,
    unit: Id,
    main_source: Id,
    extents: Extents,
    strings: FxHashMap<&'a str, Id>,
    sources: FxHashMap<&'a str, Id>,
    types: FxHashMap<Type, Id>,
    scopes: Vec<Id>,
    variables: Vec<Id>,
    calls: FxHashMap<Loc, Id>,
    marks: Vec<weave::Mark>,
}

/// Declares debug information into a writer, which lends its debugger meanwhile.
struct Describer<'w, 'a> {
    w: &'w mut Writer<'a>,
    d: &'w mut Debugger<'a>,
}

impl<'a> Writer<'a> {
    pub(super) fn start_debugger(&mut self, info: &'a DebugInfo, input: DebugInput<'a>) {
        if !self.has_version(6) {
            self.out.add_extension("SPV_KHR_non_semantic_info");
        }
        let mut debugger = Debugger {
            info,
            input,
            set: self.out.import("NonSemantic.Shader.DebugInfo.100"),
            void: self.ty(Type::VOID),
            unit: 0,
            main_source: 0,
            extents: Extents::default(),
            strings: FxHashMap::default(),
            sources: FxHashMap::default(),
            types: FxHashMap::default(),
            scopes: vec![0; info.scopes.len()],
            variables: vec![0; info.variables.len()],
            calls: FxHashMap::default(),
            marks: Vec::new(),
        };
        Describer { w: self, d: &mut debugger }.compilation_unit();
        self.debugger = Some(Box::new(debugger));
    }
}

impl Writer<'_> {
    /// Describes each variable that is the whole of a global. A debugger lists only those that are described.
    pub(super) fn describe_globals(&mut self) {
        let Some(mut debugger) = self.debugger.take() else { return };
        let plain = self.variables.iter().filter(|(_, place)| place.indices.is_empty());
        let mut all: Vec<(Id, GlobalId)> =
            plain.map(|(&global, place)| (place.base, global)).chain(self.resource_variables()).collect();
        // A descriptor heap is an untyped variable, which the validator does not take.
        all.retain(|(variable, _)| {
            self.out.classes.contains_key(variable) && !self.descriptors.heaps.contains(variable)
        });
        all.sort_unstable();
        all.dedup_by_key(|entry| entry.0);
        let mut describer = Describer { w: self, d: &mut debugger };
        all.into_iter().for_each(|(variable, global)| describer.global(variable, global));
    }
}

impl<'a> Describer<'_, 'a> {
    fn global(&mut self, variable: Id, global: GlobalId) {
        let Global { name, ty, loc, .. } = self.w.cx.global(global).clone();
        let block = self.w.cx.types.as_handle(ty.pointee()).filter(|handle| handle.shape == Shape::Block);
        let (name, ty) = (self.new_string(&name), self.ty(block.map_or(ty.pointee(), |block| block.element)));
        let ([source, line, column], [defined]) = (self.position(loc), self.numbers([flags::FlagIsDefinition]));
        self.declare(
            debug::DebugGlobalVariable,
            &[name, ty, source, line, column, self.d.unit, name, variable, defined],
        );
    }

    fn compilation_unit(&mut self) {
        for (name, text) in self.d.input.map.files() {
            let mut head = (debug::DebugSource, Some(self.string(name)));
            for piece in pieces(text).filter(|_| self.w.options.embed_source) {
                let operands: SmallVec<[Id; 2]> = head.1.into_iter().chain([self.new_string(piece)]).collect();
                let id = self.declare(head.0, &operands);
                self.d.sources.entry(name).or_insert(id);
                head = (debug::DebugSourceContinued, None);
            }
        }
        self.d.main_source = self.source(self.d.input.map.files().next().map_or("", |file| file.0));
        let [version, dwarf_version, language] = self.numbers([1, 4, self.w.language()[0]]);
        self.d.unit =
            self.declare(debug::DebugCompilationUnit, &[version, dwarf_version, self.d.main_source, language]);
    }

    fn declare(&mut self, instruction: u32, operands: &[Id]) -> Id {
        let id = self.w.out.new_id();
        self.w.out.declarations.push(op::ExtInst, &[&[self.d.void, id, self.d.set, instruction], operands]);
        id
    }

    /// The one instruction of its kind that has no operands.
    fn only(&mut self, instruction: u32) -> Id {
        self.w.out.declare(op::ExtInst, self.d.void, &[self.d.set, instruction])
    }

    fn numbers<const N: usize>(&mut self, numbers: [u32; N]) -> [Id; N] {
        numbers.map(|number| self.w.u32(number))
    }

    /// A string, which is cut off where no instruction could hold it.
    fn new_string(&mut self, text: &str) -> Id {
        let id = self.w.out.new_id();
        self.w.out.strings.push_text(op::String, &[id], pieces(text).next().unwrap_or_default(), &[]);
        id
    }

    fn string(&mut self, text: &'a str) -> Id {
        if let Some(&known) = self.d.strings.get(text) {
            return known;
        }
        let id = self.new_string(text);
        *self.d.strings.entry(text).or_insert(id)
    }

    fn source(&mut self, name: &'a str) -> Id {
        if let Some(&known) = self.d.sources.get(name) {
            return known;
        }
        let file = self.string(name);
        let id = self.declare(debug::DebugSource, &[file]);
        *self.d.sources.entry(name).or_insert(id)
    }

    /// The source, line and column of a position.
    fn position(&mut self, loc: Loc) -> [Id; 3] {
        let position = self.d.input.map.position(loc);
        let [line, column] = self.numbers(position.map_or([0, 0], |at| [at.line, at.column]));
        [position.map_or(self.d.main_source, |at| self.source(at.file)), line, column]
    }

    fn scope(&mut self, id: u32) -> Id {
        if self.d.scopes[id as usize] == 0 {
            let scope = &self.d.info.scopes[id as usize];
            let [source, line, column] = self.position(scope.loc);
            self.d.scopes[id as usize] = match &scope.kind {
                ScopeKind::Function { name, signature } => {
                    let (name, [public]) = (self.string(name), self.numbers([flags::FlagIsPublic]));
                    let operands: Vec<Id> =
                        std::iter::once(public).chain(signature.iter().map(|&ty| self.ty(ty))).collect();
                    let ty = self.declare(debug::DebugTypeFunction, &operands);
                    self.declare(
                        debug::DebugFunction,
                        &[name, ty, source, line, column, self.d.unit, name, public, line],
                    )
                }
                &ScopeKind::Block { parent } => {
                    let parent = self.scope(parent);
                    self.declare(debug::DebugLexicalBlock, &[source, line, column, parent])
                }
            };
        }
        self.d.scopes[id as usize]
    }

    /// The scope of a site, and the call that it was inlined at if there is one.
    fn scope_operands(&mut self, scope: u32, inlined_at: Option<Loc>) -> SmallVec<[Id; 2]> {
        std::iter::once(self.scope(scope)).chain(inlined_at.and_then(|call| self.call(call))).collect()
    }

    fn call(&mut self, loc: Loc) -> Option<Id> {
        if let Some(&known) = self.d.calls.get(&loc) {
            return Some(known);
        }
        let site = self.d.info.site(loc)?;
        let (line, outer) = (self.position(site.loc)[1], self.scope_operands(site.scope, site.inlined_at));
        let id = self.declare(debug::DebugInlinedAt, &[&[line], &outer[..]].concat());
        Some(*self.d.calls.entry(loc).or_insert(id))
    }

    fn variable(&mut self, id: u32) -> Id {
        if self.d.variables[id as usize] == 0 {
            let variable = &self.d.info.variables[id as usize];
            let (name, ty, scope) = (self.string(&variable.name), self.ty(variable.ty), self.scope(variable.scope));
            let ([source, line, column], [local, place]) =
                (self.position(variable.loc), self.numbers([flags::FlagIsLocal, variable.parameter]));
            let operands = [name, ty, source, line, column, scope, local, place];
            self.d.variables[id as usize] =
                self.declare(debug::DebugLocalVariable, &operands[..7 + usize::from(variable.parameter != 0)]);
        }
        self.d.variables[id as usize]
    }

    /// Says that a function is an entry point.
    fn entry_point(&mut self, function: Id) {
        let compiler = self.string(concat!("chiaro ", env!("CARGO_PKG_VERSION")));
        let arguments = self.string(self.d.input.arguments);
        self.declare(debug::DebugEntryPoint, &[function, self.d.unit, compiler, arguments]);
    }
}
