//! What every rule has to hand, and how it reports.

use std::cell::RefCell;
use std::fmt::Arguments;

use chiaro_dxil_module::*;
use chiaro_source::{Diagnostic, Diagnostics, Loc};

/// Faults past this many are not reported.
const MAX_FAULTS: usize = 50;

pub struct Context<'a> {
    pub module: &'a Module,
    pub shader: &'a Shader,
    pub handles: Handles<'a>,
    /// For each function, the entry that it is, or whose patch constant function it is.
    pub owners: Vec<Option<&'a Entry>>,
    faults: RefCell<Vec<Diagnostic>>,
}

/// Where a fault is.
#[derive(Clone, Copy)]
pub enum Place {
    Module,
    Source(Loc),
    Function(FunctionId),
    Inst(FunctionId, Inst),
}

impl From<Loc> for Place {
    fn from(loc: Loc) -> Place {
        Place::Source(loc)
    }
}

impl From<FunctionId> for Place {
    fn from(function: FunctionId) -> Place {
        Place::Function(function)
    }
}

impl<'a> Context<'a> {
    pub fn new(module: &'a Module, shader: &'a Shader) -> Context<'a> {
        let mut owners = vec![None; module.functions.len()];
        for entry in shader.entries.iter().rev() {
            entry.functions().for_each(|function| owners[function.index()] = Some(entry));
        }
        Context { module, shader, handles: Handles::new(module, shader), owners, faults: RefCell::default() }
    }

    pub fn model_at_least(&self, minor: u32) -> bool {
        self.shader.model >= Version(6, minor)
    }

    pub fn size(&self, ty: Type) -> u64 {
        self.module.types.size(ty, self.module.native_16bit)
    }

    pub fn is_clean(&self) -> bool {
        self.faults.borrow().is_empty()
    }

    #[cold]
    pub fn fault(&self, place: Place, message: Arguments) {
        let mut faults = self.faults.borrow_mut();
        if faults.len() == MAX_FAULTS {
            return;
        }
        let (loc, within) = self.locate(place);
        let fault = *Diagnostic::error(loc, format!("{message}{within}"));
        if !faults.contains(&fault) {
            faults.push(fault);
        }
    }

    /// A source position, or else words that say where.
    fn locate(&self, place: Place) -> (Loc, String) {
        let (id, inst) = match place {
            Place::Module => {
                return (self.shader.only_entry().map_or(Loc::default(), |entry| entry.loc), String::new());
            }
            Place::Source(loc) if loc == Loc::default() => return self.locate(Place::Module),
            Place::Source(loc) => return (loc, String::new()),
            Place::Function(id) => (id, None),
            Place::Inst(id, inst) => (id, Some(inst)),
        };
        let (function, owner) = (self.module.function(id), self.owners[id.index()]);
        let at = inst.zip(function.body.as_ref());
        let locs = [at.map(|(inst, body)| body.inst(inst).loc), Some(function.loc), owner.map(|entry| entry.loc)];
        match locs.into_iter().flatten().find(|&loc| loc != Loc::default()) {
            Some(loc) => (loc, String::new()),
            None => {
                let position = at.and_then(|(inst, body)| body.insts().position(|other| other == inst));
                let position = position.map(|position| format!("instruction {} of ", position + 1)).unwrap_or_default();
                (Loc::default(), format!(" (in {position}`{}`)", unmangled(&function.name).escape_debug()))
            }
        }
    }

    /// Hands over the faults, and tells whether there are none.
    pub fn finish(self, diagnostics: &mut Diagnostics) -> bool {
        let clean = self.is_clean();
        self.faults.into_inner().into_iter().for_each(|fault| diagnostics.push(Box::new(fault)));
        clean
    }
}

/// One function's body, with its analyses.
pub struct Code<'a> {
    cx: &'a Context<'a>,
    pub function: FunctionId,
    pub body: &'a Body,
    pub cfg: &'a Cfg,
    pub dominators: Dominators,
    /// The entry whose signatures it may use.
    pub owner: Option<&'a Entry>,
    /// `Library` for a function that any stage may call.
    pub stage: ShaderKind,
    /// Each instruction's block and position there.
    pub positions: Vec<Option<(Block, u32)>>,
}

impl<'a> std::ops::Deref for Code<'a> {
    type Target = Context<'a>;

    fn deref(&self) -> &Context<'a> {
        self.cx
    }
}

impl<'a> Code<'a> {
    pub fn new(cx: &'a Context<'a>, function: FunctionId, body: &'a Body, cfg: &'a Cfg) -> Code<'a> {
        let (owner, mut positions) = (cx.owners[function.index()], vec![None; body.inst_count()]);
        for &block in &body.layout {
            (0..).zip(body.block(block)).for_each(|(position, inst)| positions[inst.index()] = Some((block, position)));
        }
        let stage = owner.map_or(cx.shader.kind, |entry| entry.kind);
        Code { cx, function, body, cfg, dominators: cfg.dominators(), owner, stage, positions }
    }

    pub fn at(&self, inst: Inst) -> Place {
        Place::Inst(self.function, inst)
    }

    #[inline(always)]
    pub fn ty(&self, value: Value) -> Type {
        self.module.type_in(self.body, value)
    }

    #[inline]
    pub fn int(&self, value: Value) -> Option<u64> {
        self.module.constants.as_int(value)
    }

    #[inline]
    pub fn is_undef(&self, value: Value) -> bool {
        self.module.constants.is_undef(value)
    }

    pub fn op_of(&self, value: Value) -> Option<Op> {
        value.as_inst().map(|inst| self.body.inst(inst).op)
    }

    /// Whether every path to the second instruction has passed the first.
    #[inline]
    pub fn precedes(&self, first: Inst, second: Inst) -> bool {
        self.positions[second.index()].is_some_and(|(block, position)| self.is_before(first, block, position))
    }

    /// Whether every path to a position in a block has passed an instruction.
    #[inline(always)]
    pub fn is_before(&self, inst: Inst, block: Block, position: u32) -> bool {
        match self.positions[inst.index()] {
            Some((own, at)) if own == block => at < position || !self.dominators.reaches(block),
            Some((own, _)) => self.dominators.dominates(own, block),
            None => false,
        }
    }
}
