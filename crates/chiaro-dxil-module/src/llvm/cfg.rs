//! A body's edges, and dominance over them.

use super::{Block, Body};

/// Lists of blocks, one for each block, in one allocation.
#[derive(Clone, Debug)]
struct Edges {
    starts: Vec<u32>,
    targets: Vec<Block>,
}

impl Edges {
    fn new(count: usize, edges: impl Iterator<Item = (Block, Block)> + Clone) -> Edges {
        let mut starts = vec![0u32; count + 2];
        edges.clone().for_each(|(from, _)| starts[from.index() + 2] += 1);
        (2..starts.len()).for_each(|index| starts[index] += starts[index - 1]);
        let mut targets = vec![Block(0); starts[count + 1] as usize];
        for (from, to) in edges {
            targets[starts[from.index() + 1] as usize] = to;
            starts[from.index() + 1] += 1;
        }
        Edges { starts, targets }
    }

    fn of(&self, block: Block) -> &[Block] {
        &self.targets[self.starts[block.index()] as usize..self.starts[block.index() + 1] as usize]
    }

    fn count(&self) -> usize {
        self.starts.len() - 2
    }

    /// The blocks that `root` reaches, each after all those that a depth-first walk finds through it.
    fn post_order(&self, root: Block) -> Vec<Block> {
        let (mut seen, mut order, mut stack) = (vec![false; self.count()], Vec::new(), vec![(root, 0)]);
        seen[root.index()] = true;
        while let Some((block, next)) = stack.pop() {
            let Some(&target) = self.of(block).get(next) else {
                order.push(block);
                continue;
            };
            stack.push((block, next + 1));
            if !std::mem::replace(&mut seen[target.index()], true) {
                stack.push((target, 0));
            }
        }
        order
    }
}

/// The control-flow graph, with one more block than the body: an exit that follows every block with no successor.
#[derive(Clone, Debug)]
pub struct Cfg {
    pub entry: Block,
    pub exit: Block,
    successors: Edges,
    predecessors: Edges,
}

impl Cfg {
    pub fn new(body: &Body) -> Cfg {
        let exit = Block(body.blocks.len() as u32);
        let mut edges = Vec::with_capacity(2 * body.layout.len());
        for &block in &body.layout {
            let before = edges.len();
            edges.extend(body.successors(block).map(|to| (block, to)));
            if edges.len() == before {
                edges.push((block, exit));
            }
        }
        Cfg {
            entry: body.layout.first().copied().unwrap_or(exit),
            exit,
            successors: Edges::new(exit.index() + 1, edges.iter().copied()),
            predecessors: Edges::new(exit.index() + 1, edges.iter().map(|&(from, to)| (to, from))),
        }
    }

    /// One for each edge.
    pub fn successors(&self, block: Block) -> &[Block] {
        self.successors.of(block)
    }

    /// One for each edge, in the order of the layout.
    pub fn predecessors(&self, block: Block) -> &[Block] {
        self.predecessors.of(block)
    }

    pub fn dominators(&self) -> Dominators {
        Dominators::new(self.entry, &self.successors, &self.predecessors)
    }

    pub fn post_dominators(&self) -> Dominators {
        Dominators::new(self.exit, &self.predecessors, &self.successors)
    }
}

#[derive(Clone, Debug)]
pub struct Dominators {
    /// The blocks that the root reaches, in reverse post-order.
    pub order: Vec<Block>,
    parents: Vec<Option<Block>>,
    /// The place of each block in a pre-order walk of the tree, and the size of its subtree: 0 if it is unreached.
    spans: Vec<(u32, u32)>,
}

impl Dominators {
    /// Cooper, Harvey and Kennedy's iteration.
    fn new(root: Block, forward: &Edges, backward: &Edges) -> Dominators {
        let mut order = forward.post_order(root);
        order.reverse();
        let mut ranks = vec![0; forward.count()];
        order.iter().enumerate().for_each(|(rank, block)| ranks[block.index()] = rank);
        let mut parents = vec![None; forward.count()];
        parents[root.index()] = Some(root);
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in &order[1..] {
                let meet = |mut a: Block, mut b: Block| {
                    while a != b {
                        let later = if ranks[a.index()] > ranks[b.index()] { &mut a } else { &mut b };
                        *later = parents[later.index()].unwrap_or(root);
                    }
                    a
                };
                // Later predecessors first: a chain of exits to one block then climbs one step for each.
                let known = backward.of(block).iter().rev().copied().filter(|from| parents[from.index()].is_some());
                let parent = known.reduce(meet);
                changed |= std::mem::replace(&mut parents[block.index()], parent) != parent;
            }
        }
        parents[root.index()] = None;

        let mut spans = vec![(0, 0); forward.count()];
        for &block in order.iter().rev() {
            spans[block.index()].1 += 1;
            if let Some(parent) = parents[block.index()] {
                spans[parent.index()].1 += spans[block.index()].1;
            }
        }
        let mut used = vec![1; forward.count()];
        for &block in &order {
            if let Some(parent) = parents[block.index()] {
                spans[block.index()].0 = spans[parent.index()].0 + used[parent.index()];
                used[parent.index()] += spans[block.index()].1;
            }
        }
        Dominators { order, parents, spans }
    }

    /// The immediate dominator.
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.parents[block.index()]
    }

    pub fn reaches(&self, block: Block) -> bool {
        self.spans[block.index()].1 != 0
    }

    /// A block dominates itself, and every block dominates one that is unreached.
    pub fn dominates(&self, a: Block, b: Block) -> bool {
        let (start, size) = self.spans[a.index()];
        !self.reaches(b) || (start..start + size).contains(&self.spans[b.index()].0)
    }
}
