//! Adds debug information to a finished module, once the code that a driver reads has been written.

mod types;
mod variables;

use chiaro_dxil_module::{self as dx, Declared, Location, Md};
use chiaro_ir::debug::{DebugInfo, Extents, Note, ScopeKind};
use chiaro_ir::{Context, Type};
use chiaro_source::{Loc, SourceMap};
use rustc_hash::FxHashMap;

/// What a compile knows that its IR does not.
#[derive(Clone, Copy)]
pub struct DebugInput<'a> {
    /// Taken from the module. The full level needs it.
    pub info: Option<&'a DebugInfo>,
    pub map: &'a SourceMap,
    pub options: &'a dx::DebugOptions<'a>,
}

/// A note, and where it belongs in the LLVM module.
pub(crate) struct Placed {
    pub function: dx::FunctionId,
    pub block: dx::Block,
    /// The instructions of the block that come before it have lower ids than this.
    pub next: usize,
    pub note: Note,
    /// What the note's value became, if that is an instruction.
    pub value: Option<dx::Value>,
}

struct Describer<'a> {
    module: &'a mut dx::Module,
    cx: &'a Context,
    info: &'a DebugInfo,
    map: &'a SourceMap,
    extents: Extents,
    main_file: Md,
    files: FxHashMap<&'a str, Md>,
    types: FxHashMap<Type, Md>,
    /// The node of each scope that has one yet, and its file.
    scopes: Vec<(Md, Md)>,
    /// For code that is not in its scope's file, a block that is.
    guests: FxHashMap<(u32, Md), Md>,
    subprograms: Vec<Md>,
    /// The function that each outermost scope is.
    functions: FxHashMap<u32, dx::FunctionId>,
    calls: FxHashMap<Loc, Md>,
    /// The last site, and its location.
    latest: (Loc, Location),
    variables: variables::Variables,
}

pub(crate) fn describe(module: &mut dx::Module, cx: &Context, info: &DebugInfo, input: DebugInput, notes: &[Placed]) {
    let bodies: Vec<dx::FunctionId> = module.bodies().map(|(id, _)| id).collect();
    let functions = bodies.iter().filter_map(|&id| Some((info.site(module.function(id).loc)?.scope, id))).collect();
    let mut describer = Describer {
        module,
        cx,
        info,
        map: input.map,
        extents: Extents::default(),
        main_file: Md::NULL,
        files: FxHashMap::default(),
        types: FxHashMap::default(),
        scopes: vec![(Md::NULL, Md::NULL); info.scopes.len()],
        guests: FxHashMap::default(),
        subprograms: Vec::new(),
        functions,
        calls: FxHashMap::default(),
        latest: Default::default(),
        variables: variables::Variables::new(info),
    };
    describer.main_file = describer.file(input.options.sources.main_name());
    for id in bodies {
        let own = &notes[notes.partition_point(|it| it.function < id)..notes.partition_point(|it| it.function <= id)];
        describer.function(id, own);
    }
    describer.module.add_compile_unit(describer.main_file, &describer.subprograms);
}

impl<'a> Describer<'a> {
    fn function(&mut self, id: dx::FunctionId, notes: &[Placed]) {
        let Some(mut body) = self.module.function_mut(id).body.take() else { return };
        let start = self.location(self.module.function(id).loc);
        let mut locations = vec![Location::default(); body.inst_count()];
        for inst in body.insts() {
            locations[inst.index()] = match (body.inst(inst).op, self.location(body.inst(inst).loc)) {
                (dx::Op::Phi | dx::Op::Alloca { .. }, _) => continue,
                (_, Location { line: 0, .. }) => start,
                (_, location) => location,
            };
        }
        body.locations = locations;
        self.add_notes(&mut body, notes);
        self.module.function_mut(id).body = Some(body);
    }

    fn file(&mut self, name: &'a str) -> Md {
        *self.files.entry(name).or_insert_with(|| self.module.di_file(name))
    }

    /// The file, line and column of a position in the source.
    fn position(&mut self, loc: Loc) -> (Md, u32, u32) {
        self.map.position(loc).map_or((self.main_file, 0, 0), |at| (self.file(at.file), at.line, at.column))
    }

    fn declared<'n>(&mut self, name: &'n str, loc: Loc) -> Declared<'n> {
        let (file, line, _) = self.position(loc);
        Declared { name, file, line }
    }

    fn scope(&mut self, id: u32) -> (Md, Md) {
        if self.scopes[id as usize].0 == Md::NULL {
            let scope = &self.info.scopes[id as usize];
            let (file, line, column) = self.position(scope.loc);
            let md = match &scope.kind {
                ScopeKind::Function { name, signature } => {
                    let signature: Vec<Md> = signature.iter().map(|&ty| self.ty(ty)).collect();
                    let md = self.module.di_subprogram(
                        Declared { name, file, line },
                        &signature,
                        self.functions.get(&id).copied(),
                    );
                    self.subprograms.push(md);
                    md
                }
                &ScopeKind::Block { parent } => {
                    let parent = self.scope(parent).0;
                    self.module.di_block(parent, file, line, column)
                }
            };
            self.scopes[id as usize] = (md, file);
        }
        self.scopes[id as usize]
    }

    fn location(&mut self, loc: Loc) -> Location {
        if self.latest.0 == loc {
            return self.latest.1;
        }
        let Some(site) = self.info.site(loc) else { return Location::default() };
        let ((mut scope, own_file), (file, line, column)) = (self.scope(site.scope), self.position(site.loc));
        if file != own_file && line != 0 {
            scope = *self
                .guests
                .entry((site.scope, file))
                .or_insert_with(|| self.module.di_block(scope, file, line, column));
        }
        let inlined_at = site.inlined_at.map_or(Md::NULL, |call| self.call(call));
        self.latest = (loc, Location { line, column, scope, inlined_at });
        self.latest.1
    }

    fn call(&mut self, site: Loc) -> Md {
        if let Some(&known) = self.calls.get(&site) {
            return known;
        }
        let location = self.location(site);
        *self.calls.entry(site).or_insert(self.module.di_call(location))
    }
}
