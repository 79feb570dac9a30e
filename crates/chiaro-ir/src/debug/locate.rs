//! Gives each position its scope.

use std::cmp::Reverse;

use chiaro_source::{Loc, Span};
use rustc_hash::FxHashMap;

use super::{DebugInfo, Scope, ScopeKind, Site};
use crate::{Function, Module, Op};

/// Turns each position in the functions of a module, as a reader made it, into a site.
///
/// A front end that described its source has wrapped each entry's function, which is the last one that the wrapper
/// calls. The two share a scope, so that the source's function is the outermost.
pub fn locate(module: &mut Module) {
    let has_wrappers = module.cx.debug.is_some();
    let debug = module.cx.debug.get_or_insert_default();
    debug.scopes = module.functions.iter().map(function_scope).collect();
    let mut roots: Vec<u32> = (0..module.functions.len() as u32).collect();
    for entry in module.entries.iter().filter(|_| has_wrappers) {
        for wrapper in entry.tessellation.iter().filter_map(|it| it.patch_function).chain([entry.function]) {
            let last_call = module.functions[wrapper.0 as usize].insts.iter().rfind(|inst| inst.op == Op::Call);
            roots[wrapper.0 as usize] = last_call.map_or(wrapper.0, |call| call.imm);
        }
    }
    let blocks = nest(std::mem::take(&mut debug.blocks));
    let mut locator = Locator { debug, blocks, scopes: FxHashMap::default(), latest: None };
    for (func, root) in module.functions.iter_mut().zip(roots) {
        locator.latest = None;
        let site = Site { loc: func.loc, scope: root, inlined_at: None };
        func.loc = locator.debug.add_site(site);
        func.insts.iter_mut().for_each(|inst| inst.loc = locator.site(root, inst.loc));
        for note in &mut func.notes {
            locator.debug.variables[note.variable as usize].scope = locator.scope_at(root, note.site);
            note.site = locator.site(root, note.site);
        }
    }
}

fn function_scope(func: &Function) -> Scope {
    let returns_in_memory = func.params.first().is_some_and(|first| first.name.is_empty() && first.ty.is_pointer());
    let params = func.params.iter().map(|param| param.ty.pointee());
    let signature = (!returns_in_memory).then_some(func.result).into_iter().chain(params).collect();
    Scope { loc: func.loc, kind: ScopeKind::Function { name: func.name.clone(), signature } }
}

/// The blocks in order, each with the one around it.
fn nest(mut spans: Vec<Span>) -> Vec<(Span, Option<usize>)> {
    spans.sort_unstable_by_key(|span| (span.start, Reverse(span.end)));
    spans.dedup_by_key(|span| span.start);
    let mut blocks = Vec::with_capacity(spans.len());
    for span in spans {
        blocks.push((span, around(&blocks, blocks.len().checked_sub(1), Loc(span.start))));
    }
    blocks
}

/// The innermost block that holds a position, from one that starts before it outwards.
fn around(blocks: &[(Span, Option<usize>)], first: Option<usize>, loc: Loc) -> Option<usize> {
    std::iter::successors(first, |&block| blocks[block].1).find(|&block| loc.0 < blocks[block].0.end)
}

struct Locator<'a> {
    debug: &'a mut DebugInfo,
    blocks: Vec<(Span, Option<usize>)>,
    /// The scope of each block in each function, since the instances of a template share their text.
    scopes: FxHashMap<(u32, usize), u32>,
    /// The last position, and its site.
    latest: Option<(Loc, Loc)>,
}

impl Locator<'_> {
    fn site(&mut self, root: u32, loc: Loc) -> Loc {
        if let Some((_, site)) = self.latest.filter(|latest| latest.0 == loc) {
            return site;
        }
        let scope = self.scope_at(root, loc);
        let site = self.debug.add_site(Site { loc, scope, inlined_at: None });
        self.latest = Some((loc, site));
        site
    }

    fn scope_at(&mut self, root: u32, loc: Loc) -> u32 {
        let last_before = self.blocks.partition_point(|block| block.0.start <= loc.0).checked_sub(1);
        around(&self.blocks, last_before, loc).map_or(root, |block| self.scope_of(root, block))
    }

    /// An outermost block is a function's body.
    fn scope_of(&mut self, root: u32, block: usize) -> u32 {
        let (span, Some(outer)) = self.blocks[block] else { return root };
        if let Some(&known) = self.scopes.get(&(root, block)) {
            return known;
        }
        let kind = ScopeKind::Block { parent: self.scope_of(root, outer) };
        self.debug.scopes.push(Scope { loc: span.loc(), kind });
        *self.scopes.entry((root, block)).or_insert(self.debug.scopes.len() as u32 - 1)
    }
}
