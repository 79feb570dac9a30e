//! Structured control flow.
//!
//! The structural graph has an edge from each header to its merge block and continue target, besides its branches.
//! One walk down that graph's dominator tree gives each block its innermost construct. Each branch can then be
//! judged by its two ends alone.

use super::Flow;
use super::graph::{Dominators, Graph, Step};
use crate::report::noun;
use chiaro_spirv_words::op::*;
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Sort {
    #[default]
    Function,
    Selection,
    Switch,
    Case,
    Loop,
    Continue,
}

#[derive(Clone, Copy, Default)]
struct Construct {
    sort: Sort,
    /// The block with the merge instruction; a case has its switch's, and a continue construct its loop's.
    header: usize,
    first: usize,
    depth: u32,
    /// The header of the innermost loop, and of the innermost switch inside that.
    in_loop: Option<usize>,
    in_switch: Option<usize>,
    /// The header of the innermost loop whose continue construct this is or is in.
    in_continue: Option<usize>,
}

#[derive(Clone, Copy, Default)]
struct Place {
    merge: Option<usize>,
    continue_target: Option<usize>,
    /// For a loop header, the block that branches back to it, and how many do.
    latch: Option<usize>,
    latches: usize,
    /// The index of the construct around the block, and of the one that it starts if it is a header.
    outer: usize,
    inner: usize,
}

struct Structure<'a> {
    flow: &'a Flow<'a>,
    graph: Graph,
    dominators: Dominators,
    places: Vec<Place>,
    constructs: Vec<Construct>,
    /// The first block of the case that each case falls into.
    fallthroughs: FxHashMap<usize, usize>,
}

pub fn check(flow: &Flow) {
    let place = |block| {
        let merge = flow.merge(block);
        let continue_target =
            merge.filter(|merge| merge.opcode == LoopMerge).and_then(|merge| flow.block(merge.arg(1)));
        Place { merge: merge.and_then(|merge| flow.block(merge.arg(0))), continue_target, ..Place::default() }
    };
    let places: Vec<Place> = (0..flow.blocks.len()).map(place).collect();
    let graph = Graph::new(places.len(), |block, edges| {
        edges.extend(places[block].merge.into_iter().chain(places[block].continue_target));
        edges.extend(flow.successors.edges(block));
    });
    let predecessors = graph.reversed();
    let dominators = Dominators::new(&graph, &predecessors);
    let constructs = vec![Construct::default()];
    let mut structure = Structure { flow, graph, dominators, places, constructs, fallthroughs: FxHashMap::default() };

    let faults = flow.facts.faults.count();
    let order = structure.find_back_edges(&predecessors);
    structure.check_headers();
    if flow.facts.faults.count() == faults {
        structure.nest();
        order.iter().for_each(|&block| structure.check_branches(block));
        order.iter().for_each(|&block| structure.check_case_order(block));
        structure.check_selections(&order);
    }
}

impl Structure<'_> {
    fn label(&self, block: usize) -> u32 {
        self.flow.blocks[block].label
    }

    /// Returns the reachable blocks, each before those that it branches forward to.
    fn find_back_edges(&mut self, predecessors: &Graph) -> Vec<usize> {
        let (flow, blocks) = (self.flow, 0..self.places.len());
        let roots = blocks.clone().filter(|&block| predecessors.edges(block).is_empty()).chain(blocks);
        let mut order = Vec::with_capacity(self.places.len());
        self.graph.search(roots, |step| match step {
            Step::Back { from, to } if flow.predecessors.edges(to).binary_search(&from).is_ok() => {
                let header = &mut self.places[to];
                let label = flow.blocks[to].label;
                check!(
                    flow.at_terminator(from),
                    header.continue_target.is_some(),
                    "this branches back to %{label}, which is no loop header"
                );
                (header.latch, header.latches) = (Some(from), header.latches + 1);
            }
            Step::Leave(block) if self.dominators.reaches(block) => order.push(block),
            _ => {}
        });
        order.reverse();
        order
    }

    fn check_headers(&self) {
        for &header in &self.dominators.order {
            let Some(at) = self.flow.merge(header).map(|merge| self.flow.facts.at(merge)) else { continue };
            let Place { merge, continue_target, latch, latches, .. } = self.places[header];
            let leads = |block: usize| self.dominators.parent(block) == Some(header);
            check!(at, merge.is_some_and(leads), "a header must strictly dominate its merge block, structurally");
            if let Some(target) = continue_target {
                check!(
                    at,
                    target == header || leads(target),
                    "a loop header must structurally dominate its continue target"
                );
                check!(at, latches == 1, "a loop needs exactly one back edge, but this has {latches}");
                let continues = latch.is_none_or(|latch| self.dominators.dominates(target, latch));
                check!(at, continues, "a continue target must structurally dominate its loop's back edge");
            }
            if self.flow.terminator(header).opcode == Switch {
                for &case in self.flow.successors.edges(header) {
                    check!(at, leads(case), "a switch must structurally dominate its case, %{}", self.label(case));
                }
            }
        }
    }

    /// Adds a construct inside the one with index `around`.
    fn open(&mut self, sort: Sort, header: usize, first: usize, around: usize) -> usize {
        let mut construct = Construct { sort, header, first, ..self.constructs[around] };
        match sort {
            Sort::Loop | Sort::Continue => (construct.in_loop, construct.in_switch) = (Some(header), None),
            Sort::Switch => construct.in_switch = Some(header),
            _ => {}
        }
        construct.in_continue = if sort == Sort::Continue { Some(header) } else { construct.in_continue };
        construct.depth += u32::from(sort != Sort::Case);
        self.constructs.push(construct);
        self.constructs.len() - 1
    }

    fn nest(&mut self) {
        let most = self.flow.facts.options.limits.control_flow_depth;
        for index in 0..self.dominators.order.len() {
            let block = self.dominators.order[index];
            let outer = match self.dominators.parent(block).map(|parent| (parent, self.places[parent])) {
                None => 0,
                Some((_, above)) if above.merge == Some(block) => above.outer,
                Some((parent, above)) if above.continue_target == Some(block) => {
                    self.open(Sort::Continue, parent, block, above.outer)
                }
                Some((parent, above)) if self.is_case(parent, block) => {
                    self.open(Sort::Case, parent, block, above.inner)
                }
                Some((_, above)) => above.inner,
            };
            let place = self.places[block];
            let sort = match place.continue_target {
                Some(target) if target == block => Sort::Continue,
                Some(_) => Sort::Loop,
                None if self.flow.terminator(block).opcode == Switch => Sort::Switch,
                None => Sort::Selection,
            };
            let inner = if place.merge.is_some() { self.open(sort, block, block, outer) } else { outer };
            self.places[block] = Place { outer, inner, ..place };
            let depth = self.constructs[outer].depth;
            check!(
                self.flow.at_label(block),
                depth != most.saturating_add(1),
                "control flow nests over the limit of {most}"
            );
        }
    }

    fn is_case(&self, header: usize, block: usize) -> bool {
        self.flow.terminator(header).opcode == Switch
            && self.places[header].merge.is_some()
            && self.flow.predecessors.edges(block).binary_search(&header).is_ok()
    }

    fn check_branches(&mut self, block: usize) {
        let (at, inner) = (self.flow.at_terminator(block), self.places[block].inner);
        let construct = self.constructs[inner];
        let continuing = construct.in_continue.map(|header| self.places[header]);
        let is_latch = continuing.is_some_and(|header| header.latch == Some(block));
        let leaves = self.graph.edges(block).is_empty()
            || continuing.is_some_and(|header| self.graph.edges(block).iter().any(|&to| Some(to) == header.merge));
        check!(
            at,
            continuing.is_none() || is_latch || !leaves,
            "only its back-edge block can leave a continue construct"
        );

        let merge_of = |header: Option<usize>| header.and_then(|header| self.places[header].merge);
        for &target in self.flow.successors.edges(block) {
            let entered = self.constructs[self.places[target].outer];
            let into_case = entered.sort == Sort::Case && entered.first == target && entered.header == construct.header;
            let stays = self.places[target].outer == inner;
            let merges = merge_of(Some(construct.header)) == Some(target);
            let breaks = merge_of(construct.in_loop) == Some(target);
            let continues = construct.in_loop != construct.in_continue
                && construct.in_loop.is_some_and(|header| self.places[header].continue_target == Some(target));
            let allowed = match construct.sort {
                Sort::Function => stays,
                Sort::Continue if is_latch => merges || target == construct.header,
                Sort::Continue => stays || merges,
                Sort::Selection => {
                    stays || merges || breaks || continues || merge_of(construct.in_switch) == Some(target)
                }
                Sort::Loop | Sort::Switch | Sort::Case => stays || merges || breaks || continues || into_case,
            };
            let (label, sort) = (self.label(target), construct.sort);
            check!(at, allowed, "the branch to %{label}, from {} construct, is unstructured", noun(sort));
            if into_case && sort == Sort::Case {
                let earlier = self.fallthroughs.insert(construct.first, target);
                check!(at, earlier.is_none_or(|earlier| earlier == target), "a case can fall into only one other");
            }
        }
    }

    /// A case that falls into another must come just before it. The default has no place of its own in that order.
    fn check_case_order(&self, header: usize) {
        let at = self.flow.at_terminator(header);
        if at.op != Switch || self.fallthroughs.is_empty() {
            return;
        }
        let falls = |case: &usize| self.fallthroughs.get(case).copied();
        let mut entered = FxHashSet::default();
        for target in self
            .flow
            .successors
            .edges(header)
            .iter()
            .filter(|&&case| self.places[header].merge != Some(case))
            .filter_map(falls)
        {
            check!(at, entered.insert(target), "several cases fall into %{}", self.label(target));
        }
        let mut cases: Vec<usize> = self.flow.targets(header).filter_map(|label| self.flow.block(label)).collect();
        let default = cases.remove(0);
        let unplaced = (!cases.contains(&default)).then_some(default);
        cases.dedup();
        for (index, case) in cases.iter().enumerate().filter(|&(_, &case)| self.places[header].merge != Some(case)) {
            let Some(next) =
                falls(case).and_then(|next| if Some(next) == unplaced { falls(&next) } else { Some(next) })
            else {
                continue;
            };
            let (from, to) = (self.label(*case), self.label(next));
            check!(
                at,
                cases.get(index + 1) == Some(&next),
                "%{from} falls into %{to}, so it must be listed just before it"
            );
        }
    }

    /// A branch needs a merge instruction unless all its targets but one are exits that are already known.
    fn check_selections(&self, order: &[usize]) {
        let mut known = vec![false; self.places.len()];
        for &block in order {
            let (at, place) = (self.flow.at_terminator(block), self.places[block]);
            place.merge.into_iter().chain(place.continue_target).for_each(|exit| known[exit] = true);
            known[block] |= place.continue_target.is_some();
            if matches!(at.op, BranchConditional | Switch) {
                let new = self
                    .flow
                    .successors
                    .edges(block)
                    .iter()
                    .filter(|&&to| !std::mem::replace(&mut known[to], true))
                    .count();
                let declared = place.merge.is_some() && place.continue_target.is_none();
                check!(at, declared || (at.op != Switch && new < 2), "this selection needs an OpSelectionMerge");
            }
        }
    }
}
