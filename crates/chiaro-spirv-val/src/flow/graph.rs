//! Directed graphs whose root is node 0, and their dominators.

const NONE: usize = usize::MAX;

/// Each node's edges, in order and without repeats.
#[derive(Default)]
pub struct Graph {
    starts: Vec<usize>,
    edges: Vec<usize>,
}

impl Graph {
    pub fn new(nodes: usize, mut add_edges: impl FnMut(usize, &mut Vec<usize>)) -> Graph {
        let mut graph = Graph { starts: Vec::with_capacity(nodes + 1), edges: Vec::with_capacity(2 * nodes) };
        let (mut found, mut last_source) = (Vec::new(), vec![NONE; nodes]);
        for node in 0..nodes {
            graph.starts.push(graph.edges.len());
            add_edges(node, &mut found);
            graph
                .edges
                .extend(found.drain(..).filter(|&target| std::mem::replace(&mut last_source[target], node) != node));
        }
        graph.starts.push(graph.edges.len());
        graph
    }

    pub fn nodes(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn edges(&self, node: usize) -> &[usize] {
        &self.edges[self.starts[node]..self.starts[node + 1]]
    }

    /// The graph of predecessors. Each node's are in increasing order.
    pub fn reversed(&self) -> Graph {
        let mut starts = vec![0; self.starts.len()];
        self.edges.iter().for_each(|&target| starts[target] += 1);
        (1..starts.len()).for_each(|node| starts[node] += starts[node - 1]);
        let mut edges = vec![0; self.edges.len()];
        for source in (0..self.nodes()).rev() {
            for &target in self.edges(source) {
                starts[target] -= 1;
                edges[starts[target]] = source;
            }
        }
        Graph { starts, edges }
    }

    /// Searches depth first from each root in turn, telling `visit` of every step.
    pub fn search(&self, roots: impl IntoIterator<Item = usize>, mut visit: impl FnMut(Step)) {
        #[derive(Clone, Copy, PartialEq)]
        enum State {
            New,
            Open,
            Done,
        }
        let (mut states, mut stack) = (vec![State::New; self.nodes()], Vec::new());
        for root in roots {
            let mut next = Some(root);
            loop {
                let from = stack.last().map_or(root, |&(node, _)| node);
                match next.map(|node| (node, states[node])) {
                    Some((node, State::New)) => {
                        states[node] = State::Open;
                        stack.push((node, self.edges(node).iter()));
                        visit(Step::Enter { node, from });
                    }
                    Some((to, State::Open)) => visit(Step::Back { from, to }),
                    Some((_, State::Done)) => {}
                    None => {
                        stack.pop();
                        states[from] = State::Done;
                        visit(Step::Leave(from));
                    }
                }
                let Some((_, edges)) = stack.last_mut() else { break };
                next = edges.next().copied();
            }
        }
    }
}

pub enum Step {
    /// A root is entered from itself.
    Enter {
        node: usize,
        from: usize,
    },
    /// An edge to a node that has not been left yet.
    Back {
        from: usize,
        to: usize,
    },
    Leave(usize),
}

/// The dominator tree of the nodes that the root reaches.
#[derive(Default)]
pub struct Dominators {
    /// Those nodes, each after its dominators.
    pub order: Vec<usize>,
    parents: Vec<usize>,
    /// Each subtree, as a range of places in a walk of the tree.
    spans: Vec<(usize, usize)>,
}

impl Dominators {
    /// By the semi-dominator and nearest common ancestor method. Until the end, nodes go by their place in `order`.
    pub fn new(successors: &Graph, predecessors: &Graph) -> Dominators {
        let nodes = successors.nodes();
        let (mut order, mut places, mut idom) =
            (Vec::with_capacity(nodes), vec![NONE; nodes], Vec::with_capacity(nodes));
        successors.search((nodes > 0).then_some(0), |step| {
            if let Step::Enter { node, from } = step {
                places[node] = order.len();
                order.push(node);
                idom.push(places[from]);
            }
        });
        let mut ancestors = idom.clone();
        let mut semi: Vec<usize> = (0..order.len()).collect();
        let (mut lowest, mut path) = (semi.clone(), Vec::new());
        for place in (1..order.len()).rev() {
            for source in
                predecessors.edges(order[place]).iter().map(|&node| places[node]).filter(|&source| source != NONE)
            {
                let mut top = source;
                while top > place && ancestors[top] > place {
                    path.push(top);
                    top = ancestors[top];
                }
                while let Some(below) = path.pop() {
                    lowest[below] = lowest[below].min(lowest[top]);
                    ancestors[below] = ancestors[top];
                    top = below;
                }
                semi[place] = semi[place].min(lowest[source]);
            }
            lowest[place] = semi[place];
        }
        for place in 1..order.len() {
            while idom[place] > semi[place] {
                idom[place] = idom[idom[place]];
            }
        }

        let mut sizes = vec![1; order.len()];
        (1..order.len()).rev().for_each(|place| sizes[idom[place]] += sizes[place]);
        let (mut parents, mut spans, mut free) = (vec![NONE; nodes], vec![(NONE, NONE); nodes], vec![0; order.len()]);
        for (place, &node) in order.iter().enumerate() {
            let start = free[idom[place]];
            free[idom[place]] += sizes[place];
            free[place] = start + 1;
            spans[node] = (start, start + sizes[place]);
            parents[node] = if place == 0 { NONE } else { order[idom[place]] };
        }
        Dominators { order, parents, spans }
    }

    pub fn reaches(&self, node: usize) -> bool {
        self.spans[node].0 != NONE
    }

    /// The immediate dominator.
    pub fn parent(&self, node: usize) -> Option<usize> {
        Some(self.parents[node]).filter(|&parent| parent != NONE)
    }

    pub fn dominates(&self, above: usize, below: usize) -> bool {
        (self.spans[above].0..self.spans[above].1).contains(&self.spans[below].0)
    }
}
