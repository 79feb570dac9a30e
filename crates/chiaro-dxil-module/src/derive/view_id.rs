//! Which outputs depend on the view and on which inputs, through data, memory and control.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Access;
use crate::DxOp;
use crate::llvm::*;
use crate::shader::*;

/// The scalars of a signature are numbered `4 * row + column`.
const SCALARS: usize = 128;

/// What a value depends on: a bit for the view, then one for each input scalar, then one for each patch constant scalar.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Sources<const WORDS: usize>([u64; WORDS]);

const VIEW: usize = 0;
const FIRST_INPUT: usize = 1;
const MOST_WORDS: usize = (FIRST_INPUT + 2 * SCALARS).div_ceil(64);

impl<const WORDS: usize> Default for Sources<WORDS> {
    fn default() -> Self {
        Sources([0; WORDS])
    }
}

impl<const WORDS: usize> Sources<WORDS> {
    /// Whether it grew.
    #[inline]
    fn add(&mut self, other: Self) -> bool {
        let old = *self;
        (0..WORDS).for_each(|word| self.0[word] |= other.0[word]);
        *self != old
    }

    fn set_if(&mut self, bit: usize, holds: bool) {
        if holds {
            self.0[bit / 64] |= 1 << (bit % 64);
        }
    }

    fn has(&self, bit: usize) -> bool {
        self.0[bit / 64] >> (bit % 64) & 1 != 0
    }
}

/// One table of `dx.viewIdState`.
#[derive(Clone, Copy, Debug)]
pub struct Dependence<'a> {
    pub from: Side,
    pub to: Side,
    pub stream: u32,
    pub input_count: u32,
    pub output_count: u32,
    /// A bit for each output that depends on the view. It is empty if the shader does not use the view.
    pub view: &'a [u32],
    /// For each input, the words of a mask of the outputs that depend on it.
    pub masks: &'a [u32],
}

/// The tables that a stage has: from which side to which, and in which stream.
pub(crate) fn table_kinds(stage: ShaderKind) -> impl Iterator<Item = (Side, Side, u32)> {
    let streams =
        (0..if stage == ShaderKind::Geometry { 4 } else { 1 }).map(|stream| (Side::Input, Side::Output, stream));
    streams.chain(match stage {
        ShaderKind::Hull | ShaderKind::Mesh => Some((Side::Input, Side::Patch, 0)),
        ShaderKind::Domain => Some((Side::Patch, Side::Output, 0)),
        _ => None,
    })
}

/// The tables in a shader's ViewID state, or none if it is missing or cut short.
pub fn view_id_tables(shader: &Shader) -> Option<Vec<Dependence<'_>>> {
    let (&inputs, mut rest) = shader.view_id_state.split_first()?;
    let mut found: Vec<Dependence> = Vec::new();
    for (from, to, stream) in table_kinds(shader.kind) {
        let count = *rest.split_off_first()?;
        let (input_count, output_count) =
            if from == Side::Input { (inputs, count) } else { (count, found[0].output_count) };
        if input_count.max(output_count) as usize > SCALARS {
            return None;
        }
        let words = output_count.div_ceil(32) as usize;
        let has_view = from == Side::Input && shader.flags.contains(ShaderFlags::VIEW_ID);
        let view = rest.split_off(..if has_view { words } else { 0 })?;
        let masks = rest.split_off(..words * input_count as usize)?;
        found.push(Dependence { from, to, stream, input_count, output_count, view, masks });
    }
    Some(found)
}

pub(super) fn compute(module: &Module, shader: &Shader) -> Vec<u32> {
    let Some(entry) = shader.only_entry().filter(|entry| entry.kind != ShaderKind::Compute) else { return Vec::new() };
    let uses_view = shader.flags.contains(ShaderFlags::VIEW_ID);
    let count = |side, stream| {
        let elements = entry.signature(side).iter().filter(|element| element.stream == stream);
        let ends = elements.filter_map(|it| it.start.map(|(row, column)| (row, it.rows, column + it.columns)));
        let last =
            ends.map(|(row, rows, end)| 4 * (row as usize + rows as usize).saturating_sub(1) + usize::from(end)).max();
        last.unwrap_or(0).min(SCALARS)
    };
    // One word holds the inputs of most shaders.
    match FIRST_INPUT + count(Side::Input, 0) + count(Side::Patch, 0) {
        ..=64 => state::<1>(module, entry, uses_view, &count),
        _ => state::<MOST_WORDS>(module, entry, uses_view, &count),
    }
}

/// `count` gives how many scalars a stream of a signature spans.
fn state<const WORDS: usize>(
    module: &Module,
    entry: &Entry,
    uses_view: bool,
    count: &dyn Fn(Side, u32) -> usize,
) -> Vec<u32> {
    let (inputs, patch) = (count(Side::Input, 0), count(Side::Patch, 0));
    let mut flow = Flow::<WORDS> { module, entry, uses_view, inputs, patch, outputs: FxHashMap::default() };
    if uses_view || inputs + patch > 0 {
        entry
            .functions()
            .filter_map(|function| module.function(function).body.as_ref())
            .for_each(|body| flow.run(body));
    }

    let mut state = vec![count(Side::Input, 0) as u32];
    for (from, to, stream) in table_kinds(entry.kind) {
        let (inputs, outputs) = (count(from, 0), count(to, stream));
        state.push(if from == Side::Input { outputs } else { inputs } as u32);
        let (words, has_view, start) = (outputs.div_ceil(32), uses_view && from == Side::Input, state.len());
        state.resize(start + words * (usize::from(has_view) + inputs), 0);
        for output in 0..outputs {
            let Some(sources) = flow.outputs.get(&(to, stream, output)) else { continue };
            let first = FIRST_INPUT + if from == Side::Input { 0 } else { flow.inputs };
            let rows = has_view.then_some(VIEW).into_iter().chain(first..first + inputs).map(|bit| sources.has(bit));
            rows.enumerate()
                .for_each(|(row, set)| state[start + row * words + output / 32] |= u32::from(set) << (output % 32));
        }
    }
    state
}

struct Flow<'a, const WORDS: usize> {
    module: &'a Module,
    entry: &'a Entry,
    uses_view: bool,
    /// How many scalars the signatures span.
    inputs: usize,
    patch: usize,
    /// By side, stream and scalar.
    outputs: FxHashMap<(Side, u32, usize), Sources<WORDS>>,
}

/// What each variable holds. Callees, and pointers that lead to no one variable, use `None`.
#[derive(Default)]
struct Memory<const WORDS: usize> {
    variables: FxHashMap<Option<Value>, Sources<WORDS>>,
    all: Sources<WORDS>,
}

impl<const WORDS: usize> Memory<WORDS> {
    fn read(&self, variable: Option<Value>) -> Sources<WORDS> {
        let mut sources = if variable.is_none() { self.all } else { Sources::default() };
        for held in [variable, None].iter().filter_map(|key| self.variables.get(key)) {
            sources.add(*held);
        }
        sources
    }

    fn write(&mut self, variable: Option<Value>, sources: Sources<WORDS>) -> bool {
        self.all.add(sources);
        self.variables.entry(variable).or_default().add(sources)
    }
}

/// What decides that a phi takes one of its values.
enum Choice {
    Reaching(Block),
    /// The way that a block's branch goes.
    Leaving(Block),
}

/// A choice for each of a phi's edges. Branches whose every path brings the same value make no difference.
fn choices(operands: &[Value], block: Block, dominators: &Dominators) -> SmallVec<[Choice; 4]> {
    let edges = || operands.as_chunks().0.iter().filter_map(|&[value, from]| Some((value, from.as_block()?)));
    if let [a, _, b, _] = operands
        && a != b
    {
        return edges().map(|(_, from)| Choice::Leaving(from)).collect();
    }
    let top = dominators.parent(block);
    let upwards = |from| std::iter::successors(Some(from), |&it| dominators.parent(it).filter(|_| Some(it) != top));
    // The one value that the edges under a block bring, if there is only one.
    let mut brought: FxHashMap<Block, Option<Value>> = FxHashMap::default();
    for (value, from) in edges() {
        for above in upwards(from) {
            match brought.get(&above) {
                None => brought.insert(above, Some(value)),
                Some(&Some(other)) if other != value => brought.insert(above, None),
                _ => break,
            };
        }
    }
    let highest = |value, from| upwards(from).take_while(|above| brought.get(above) == Some(&Some(value))).last();
    edges().map(|(value, from)| highest(value, from).map_or(Choice::Leaving(from), Choice::Reaching)).collect()
}

impl<const WORDS: usize> Flow<'_, WORDS> {
    /// Pushes sources forward until nothing grows, going round each loop until it settles. Memory takes another pass.
    fn run(&mut self, body: &Body) {
        let cfg = Cfg::new(body);
        let (dominators, post_dominators) = (cfg.dominators(), cfg.post_dominators());
        let mut values = vec![Sources::default(); body.inst_count() + 1];
        let (mut control, mut memory) = (vec![Sources::default(); body.blocks.len() + 1], Memory::default());
        let order: Vec<Block> = dominators.order.iter().copied().filter(|&block| block != cfg.exit).collect();
        // For each block, its position and how often anything had grown when it was last entered.
        let (mut entered, mut growths) = (vec![(usize::MAX, 0); control.len()], 0);
        let mut again = true;
        while std::mem::take(&mut again) {
            let mut next = 0;
            while let Some(&block) = order.get(next) {
                entered[block.index()] = (next, growths);
                let mut sources = Sources::default();
                for &inst in body.block(block) {
                    sources = control[block.index()];
                    for operand in body.operands(inst) {
                        sources.add(values[operand.inst_index_or(body.inst_count())]);
                    }
                    if body.inst(inst).op == Op::Phi {
                        for choice in choices(body.operands(inst), block, &dominators) {
                            sources.add(match choice {
                                Choice::Reaching(block) => control[block.index()],
                                Choice::Leaving(block) => {
                                    body.block(block).last().map_or(sources, |it| values[it.index()])
                                }
                            });
                        }
                    }
                    again |= self.effects(body, inst, &mut sources, &mut memory);
                    growths += u64::from(values[inst.index()].add(sources));
                }
                // A branch controls the blocks from each target up to the one where they all meet.
                let meeting = post_dominators.parent(block);
                for &target in cfg.successors(block) {
                    let path = std::iter::successors(Some(target), |&block| post_dominators.parent(block));
                    path.take_while(|&block| Some(block) != meeting)
                        .for_each(|it| growths += u64::from(control[it.index()].add(sources)));
                }
                let heads = cfg.successors(block).iter().map(|target| entered[target.index()]);
                let unsettled = heads.filter(|&(position, seen)| position <= next && seen != growths);
                next = unsettled.map(|head| head.0).min().unwrap_or(next + 1);
            }
        }
    }

    /// Applies what an instruction does beyond combining its operands, and tells whether memory grew.
    #[inline(always)]
    fn effects(&mut self, body: &Body, inst: Inst, sources: &mut Sources<WORDS>, memory: &mut Memory<WORDS>) -> bool {
        let variable = || {
            let base = self.module.base_of(body, body.operands(inst)[0]);
            base.as_inst().is_none_or(|inst| !matches!(body.inst(inst).op, Op::Phi | Op::Select)).then_some(base)
        };
        match body.inst(inst).op {
            Op::Load { .. } => _ = sources.add(memory.read(variable())),
            Op::Store { .. } => return memory.write(variable(), *sources),
            op @ (Op::Atomic(_) | Op::CompareExchange | Op::Call) => {
                let variable = if op == Op::Call { None } else { variable() };
                sources.add(memory.read(variable));
                sources.set_if(VIEW, op == Op::Call && self.uses_view);
                return memory.write(variable, *sources);
            }
            Op::Dx(DxOp::ViewID) => sources.set_if(VIEW, true),
            // DXC's tables leave out inputs that are only read by interpolating them again.
            Op::Dx(DxOp::EvalSnapped | DxOp::EvalSampleIndex | DxOp::EvalCentroid | DxOp::AttributeAtVertex) => {}
            Op::Dx(op) => _ = self.access(op, body.arguments(inst), sources),
            _ => {}
        }
        false
    }

    #[inline(never)]
    fn access(&mut self, op: DxOp, arguments: &[Value], sources: &mut Sources<WORDS>) -> Option<()> {
        let (access, constants) = (Access::of(op, arguments, self.entry.kind)?, &self.module.constants);
        let element = self.entry.signature(access.side).get(constants.as_int(access.id)? as usize)?;
        let ((first_row, first_column), column) = (element.start?, constants.as_int(access.column)?);
        let rows = constants.as_int(access.row).map_or(0..u64::from(element.rows), |row| row..row + 1);
        let scalars = rows.map(|row| (4 * (u64::from(first_row) + row) + u64::from(first_column) + column) as usize);
        for scalar in scalars.take_while(|&scalar| scalar < SCALARS) {
            let key = (access.side, element.stream, scalar);
            match access.side {
                _ if access.is_store => _ = self.outputs.entry(key).or_default().add(*sources),
                Side::Input => sources.set_if(FIRST_INPUT + scalar, scalar < self.inputs),
                Side::Patch if self.entry.kind == ShaderKind::Domain => {
                    sources.set_if(FIRST_INPUT + self.inputs + scalar, scalar < self.patch)
                }
                _ => _ = sources.add(self.outputs.get(&key).copied().unwrap_or_default()),
            }
        }
        Some(())
    }
}
