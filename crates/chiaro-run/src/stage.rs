//! A whole run: the globals, the threads' inputs, the groups and the results.

use chiaro_ir::eval::{self, Lanes};
use chiaro_ir::{Builtin, Denormals, Global, GlobalId, GlobalKind, Op, Scalar, Space, Stage, Type, Value};
use chiaro_source::{Diagnostic, Result};
use chiaro_spirv_words::decoration::BuiltIn;
use rustc_hash::FxHashMap;
use serde_json::Map;

use crate::machine::{Home, Machine, Thread};
use crate::{Json, Step, at};

const MAX_THREADS: u64 = 1024;

impl Machine<'_> {
    fn group_size(&self) -> [u32; 3] {
        match self.entry.stage {
            Stage::Pixel => [4, 1, 1],
            _ => self.entry.workgroup_size.unwrap_or([1; 3]),
        }
    }

    pub fn place_globals(&mut self, specialised: &FxHashMap<GlobalId, Value>) -> Result<()> {
        let refuse = |message: String| Err(Diagnostic::error(self.entry.loc, message));
        if !matches!(self.entry.stage, Stage::Vertex | Stage::Pixel | Stage::Compute) {
            let stage = self.entry.stage.name();
            return refuse(format!("the {stage} stage cannot be run: only vertex, pixel and compute shaders can"));
        }
        let threads = self.group_size().iter().fold(1_u64, |threads, &size| threads.saturating_mul(size.into()));
        if !(1..=MAX_THREADS).contains(&threads) {
            return refuse(format!("a group must have from 1 to {MAX_THREADS} threads"));
        }
        self.threads = vec![Thread::default(); threads as usize];
        for (global, id) in self.cx.globals.iter().zip((0..).map(GlobalId)) {
            let (size, first) = (self.memory.sizes.of(global.ty.pointee()), self.memory.blocks.len());
            let (home, blocks) = match (specialised.get(&id), global.ty.space()) {
                (Some(&constant), _) => (Home::Constant(constant), 0),
                (_, None | Some(Space::Handle)) => (Home::Resource, 0),
                (_, Some(Space::Private | Space::Input | Space::Output)) => (Home::EachThread(first), threads),
                _ => (Home::Shared(first), 1),
            };
            at(global.loc, (0..blocks).try_for_each(|_| self.allocate(size).map(|_| ())))?;
            self.homes.push(home);
        }
        self.bind_declared_resources()
    }

    pub fn dispatch(mut self) -> Result<Json> {
        let [width, height, depth] = if self.entry.stage == Stage::Compute { self.settings.groups } else { [1; 3] };
        for z in 0..depth {
            for y in 0..height {
                for x in 0..width {
                    self.run_group([x, y, z])?;
                }
            }
        }
        Ok(self.results())
    }

    fn run_group(&mut self, group: [u32; 3]) -> Result<()> {
        (self.group, self.turns) = (group, 0);
        for (index, thread) in self.threads.iter_mut().enumerate() {
            *thread = Thread { is_helper: self.entry.stage == Stage::Pixel && index > 0, has_ended: false };
        }
        for (index, global) in self.cx.globals.iter().enumerate() {
            let blocks = match self.homes[index] {
                Home::Shared(block) => block..block + 1,
                Home::EachThread(first) => first..first + self.threads.len(),
                Home::Resource | Home::Constant(_) => continue,
            };
            for (thread, block) in blocks.enumerate() {
                self.memory.blocks[block] = at(global.loc, self.first_value(global, thread))?.into_vec();
            }
        }
        let callers = (0..self.threads.len()).map(|thread| (thread, Vec::new())).collect();
        self.call(self.module.function(self.entry.function), callers).map(|_| ())
    }

    fn name_of(&self, global: &Global) -> String {
        match &global.kind {
            GlobalKind::Varying(varying) if self.settings.semantic_names && !varying.semantic.is_empty() => {
                let index = varying.semantic_indices.first().filter(|&&index| varying.index_written || index > 0);
                format!("{}{}", varying.semantic, index.map(u32::to_string).unwrap_or_default())
            }
            _ => global.name.clone(),
        }
    }

    fn first_value(&self, global: &Global, thread: usize) -> Step<Lanes> {
        let ty = global.ty.pointee();
        let mut cells = match &global.kind {
            GlobalKind::Variable(Some(initial)) => self.constants[initial.index()].clone(),
            GlobalKind::Varying(varying) if let Some(builtin) = varying.builtin => {
                self.system_value(builtin, thread, ty)
            }
            GlobalKind::Varying(varying)
                if let Some(number) =
                    varying.decorations.iter().find(|it| it.number == BuiltIn).and_then(|it| it.literals.first())
                    && let Some(mask) = self.lane_mask(*number, thread).filter(|_| ty.lanes() == 4) =>
            {
                mask
            }
            _ => Lanes::from_elem(0, self.memory.sizes.of(ty)),
        };
        if global.ty.space() != Some(Space::Input) {
            return Ok(cells);
        }
        let name = self.name_of(global);
        self.codec().gather(self.inputs, &name, ty, &mut cells)?;
        let scalar =
            self.cx.types.innermost(ty).element().filter(|it| it.is_float() && self.entry.stage == Stage::Pixel);
        // The other three fragments of the quad are one step to the right, down, or both.
        for (axis, function) in ["ddx", "ddy"].into_iter().enumerate().filter(|(axis, _)| thread >> axis & 1 == 1) {
            let Some(scalar) = scalar else { break };
            let mut slope = Lanes::from_elem(0, cells.len());
            if matches!(&global.kind, GlobalKind::Varying(it) if it.builtin == Some(Builtin::Position)) {
                slope
                    .iter_mut()
                    .skip(axis)
                    .take(1)
                    .for_each(|lane| *lane = chiaro_ir::constant::float_to_bits(scalar, 1.0));
            }
            self.codec().gather(self.inputs, &format!("{function}({name})"), ty, &mut slope)?;
            for (cell, change) in cells.iter_mut().zip(slope) {
                *cell = eval::lane(Op::FAdd, scalar, scalar, [*cell, change, 0], 0, Denormals::Any).unwrap_or(*cell);
            }
        }
        Ok(cells)
    }

    /// What the dispatch says about a thread. Other system values are zero unless they are among the inputs.
    pub fn system_value(&self, builtin: Builtin, thread: usize, ty: Type) -> Lanes {
        let (size, index, wave) = (self.group_size(), thread as u32, self.wave_size as u32);
        let local = [index % size[0], index / size[0] % size[1], index / size[0] / size[1]];
        let lanes = match builtin {
            Builtin::DispatchThreadId => {
                [0, 1, 2].map(|at| self.group[at].wrapping_mul(size[at]).wrapping_add(local[at]))
            }
            Builtin::GroupThreadId => local,
            Builtin::GroupId => self.group,
            Builtin::GroupCount => self.settings.groups,
            Builtin::GroupIndex => [index; 3],
            Builtin::WaveLaneIndex => [index % wave; 3],
            Builtin::WaveLaneCount => [wave; 3],
            Builtin::WaveIndex => [index / wave; 3],
            Builtin::WaveCount => [(self.threads.len() as u32).div_ceil(wave); 3],
            Builtin::HelperLane => [self.threads[thread].is_helper.into(); 3],
            Builtin::SampleCount => [1; 3],
            _ => [0; 3],
        };
        let scalar = ty.element().unwrap_or(Scalar::U32);
        let cell =
            |at| chiaro_ir::constant::number_to_bits(scalar, lanes.get(at).map_or(0.0, |&lane: &u32| lane.into()));
        (0..self.memory.sizes.of(ty)).map(cell).collect()
    }

    fn results(&self) -> Json {
        let mut results = Map::new();
        let is_killed = self.threads[0].is_helper;
        for &id in self.entry.interface.iter().filter(|_| !is_killed) {
            let global = self.cx.global(id);
            if let (Some(Space::Output), Home::EachThread(block)) = (global.ty.space(), self.homes[id.0 as usize]) {
                results
                    .insert(self.name_of(global), self.codec().write(global.ty.pointee(), &self.memory.blocks[block]));
            }
        }
        results.extend(self.objects.iter().filter_map(|object| self.written_resource(object)));
        results.extend((self.entry.stage == Stage::Pixel).then(|| ("killed".into(), is_killed.into())));
        results.extend((!self.printed.is_empty()).then(|| ("printed".into(), self.printed.clone().into())));
        results.into()
    }
}
