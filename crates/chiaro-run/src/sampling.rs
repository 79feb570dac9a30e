//! Filtering, addressing and comparison.

use chiaro_ir::constant::{float_from_bits, number_to_bits, sign_extend};
use chiaro_ir::eval::Lanes;
use chiaro_ir::{Op, Scalar, Shape};
use smallvec::smallvec;

use crate::execute::Task;
use crate::machine::Machine;
use crate::resources::Object;
use crate::texture::{Level, integers, with_status};
use crate::{Json, Step};

#[derive(Clone, Copy)]
enum Wrap {
    Repeat,
    Clamp,
    Mirror,
}

/// Whether a reference passes against a texel.
type Comparison = fn(&f64, &f64) -> bool;

/// What a sampler leaves out comes from the texture, and then from the defaults.
#[derive(Clone, Copy, Default)]
pub struct SamplerState {
    is_linear: Option<bool>,
    wrap: Option<Wrap>,
    comparison: Option<Comparison>,
}

impl SamplerState {
    pub fn read(json: &Json) -> Step<SamplerState> {
        fn choice<T: Copy>(json: &Json, key: &str, choices: &[(&str, T)]) -> Step<Option<T>> {
            let names = || choices.iter().map(|choice| choice.0).collect::<Vec<_>>().join(", ");
            let find = |found: &Json| choices.iter().find(|choice| *found == choice.0).map(|choice| choice.1);
            json.get(key)
                .map(|found| find(found).ok_or_else(|| format!("`{key}` must be one of {}", names())))
                .transpose()
        }
        let comparisons: [(&str, Comparison); 6] = [
            ("less", f64::lt),
            ("lequal", f64::le),
            ("greater", f64::gt),
            ("gequal", f64::ge),
            ("equal", f64::eq),
            ("notequal", f64::ne),
        ];
        Ok(SamplerState {
            is_linear: choice(json, "filter", &[("nearest", false), ("linear", true)])?,
            wrap: choice(json, "wrap", &[("repeat", Wrap::Repeat), ("clamp", Wrap::Clamp), ("mirror", Wrap::Mirror)])?,
            comparison: choice(json, "compare", &comparisons)?,
        })
    }
}

/// One thread's use of a texture.
struct Lookup<'a> {
    machine: &'a Machine<'a>,
    texture: &'a Object,
    is_linear: bool,
    wrap: Wrap,
    comparison: Option<(Comparison, f64)>,
    /// From 0 to 1 across the texture, in its first `axes` lanes.
    point: [f64; 3],
    axes: usize,
    layer: i64,
}

fn floats(cells: &[u64], scalar: Option<Scalar>) -> [f64; 4] {
    std::array::from_fn(|at| cells.get(at).zip(scalar).map_or(0.0, |(&bits, scalar)| float_from_bits(scalar, bits)))
}

/// The face that a direction points at.
fn cube_face(direction: [f64; 4]) -> usize {
    let axis = (0..3).max_by(|&a, &b| direction[a].abs().total_cmp(&direction[b].abs())).unwrap_or(0);
    2 * axis + usize::from(direction[axis] < 0.0)
}

/// Where a direction meets the plane of a face.
fn on_face(face: usize, [x, y, z, _]: [f64; 4]) -> [f64; 3] {
    let (u, v, major) = [(-z, -y, x), (z, -y, -x), (x, z, y), (x, -z, -y), (x, -y, z), (-x, -y, -z)][face];
    [0.5 * u / major + 0.5, 0.5 * v / major + 0.5, 0.0]
}

impl Machine<'_> {
    /// `sample`, `sample_level`, `gather` or `texture_lod`. `slopes` are the coordinate's derivatives, if they count.
    pub fn sample(&self, task: &Task<'_>, slopes: Option<[Lanes; 2]>) -> Step<Lanes> {
        let (op, texture) = (task.inst.op, self.object(&task.args[0])?);
        let position = |name: &str| op.operands().iter().position(|it| it.trim_matches(['[', ']']) == name);
        let given = |name| position(name).filter(|&at| !task.args[at].is_empty());
        let numbers = |name| given(name).map(|at| floats(&task.args[at], task.types[at].element()));
        let state = given("sampler").map_or(Ok(texture), |at| self.object(&task.args[at]))?.sampler;
        let (base, shape) = (texture.level(0)?, texture.handle.shape);

        let coordinate = numbers("coordinate").unwrap_or_default();
        let face = (shape == Shape::TextureCube).then(|| cube_face(coordinate));
        let place = |at: [f64; 4]| match face {
            Some(face) => on_face(face, at),
            None if shape == Shape::TextureRect => {
                [at[0] / f64::from(base.size[0]), at[1] / f64::from(base.size[1]), 0.0]
            }
            None => [at[0], at[1], at[2]],
        };
        let (dimensions, faces) = (texture.handle.dimensions() as usize, face.map_or(1, |_| 6));
        let layer = if texture.is_arrayed() { libm::rint(coordinate[dimensions]) as i64 } else { 0 };
        let comparison = state.comparison.or(texture.sampler.comparison).unwrap_or(f64::le);
        let lookup = Lookup {
            machine: self,
            texture,
            is_linear: state.is_linear.or(texture.sampler.is_linear) == Some(true),
            wrap: face.map(|_| Wrap::Clamp).or(state.wrap).or(texture.sampler.wrap).unwrap_or(Wrap::Clamp),
            comparison: numbers("compare").map(|reference| (comparison, reference[0])),
            point: place(coordinate),
            axes: face.map_or(dimensions, |_| 2),
            layer: layer.clamp(0, i64::from(base.size[2]) / faces - 1) * faces + face.unwrap_or(0) as i64,
        };
        let offset = |name| given(name).map(|at| integers(task, at));
        let encode = |channels: [f64; 4]| {
            let scalar =
                self.cx.types.as_struct(task.inst.ty).map_or(task.inst.ty, |tuple| tuple.members[0].ty).element();
            let lanes = channels.iter().map(|&number| number_to_bits(scalar.unwrap_or(Scalar::F32), number));
            with_status(
                lanes.take(if op != Op::Gather && lookup.comparison.is_some() { 1 } else { 4 }).collect(),
                task.inst.ty,
            )
        };
        if op == Op::Gather {
            let offsets = ["offset", "offset1", "offset2", "offset3"].map(offset);
            return lookup.gather(base, task.inst.imm as usize, offsets).map(encode);
        }

        let slopes = slopes.map(|both| both.map(|slope| floats(&slope, task.types[2].element())));
        let footprint = |slope: [f64; 4]| {
            let moved = place(std::array::from_fn(|at| coordinate[at] + slope[at]));
            let step = |axis: usize| (moved[axis] - lookup.point[axis]) * f64::from(base.size[axis]);
            libm::sqrt((0..lookup.axes).map(|axis| step(axis) * step(axis)).sum())
        };
        let slopes = slopes.or(numbers("ddx").zip(numbers("ddy")).map(Into::into));
        let lod = slopes.map_or(0.0, |[x, y]| libm::log2(footprint(x).max(footprint(y))));
        let lod = lod + numbers("lod").or(numbers("bias")).map_or(0.0, |it| it[0]);
        let clamped = lod.max(numbers("clamp").map_or(0.0, |it| it[0])).max(0.0).min((texture.levels.len() - 1) as f64);
        if op == Op::TextureLod {
            return Ok(smallvec![number_to_bits(Scalar::F32, if task.inst.imm == 1 { clamped } else { lod })]);
        }
        lookup.between_levels(clamped, offset("offset").unwrap_or_default()).map(encode)
    }
}

fn mix(near: [f64; 4], far: [f64; 4], weight: f64) -> [f64; 4] {
    std::array::from_fn(|at| near[at] + (far[at] - near[at]) * weight)
}

impl Lookup<'_> {
    fn fetch(&self, level: Level, mut place: [i64; 3]) -> Step<[f64; 4]> {
        for (at, size) in place.iter_mut().zip(level.size.map(i64::from)).take(self.axes) {
            *at = match self.wrap {
                Wrap::Repeat => at.rem_euclid(size),
                Wrap::Clamp => (*at).clamp(0, size - 1),
                Wrap::Mirror => at.rem_euclid(2 * size).min(2 * size - 1 - at.rem_euclid(2 * size)),
            };
        }
        let scalar = self.texture.scalar();
        let texel = self.machine.texel(self.texture, level, place)?.map(|bits| match scalar {
            _ if scalar.is_float() => float_from_bits(scalar, bits),
            _ if scalar.is_signed() => sign_extend(scalar, bits) as f64,
            _ => bits as f64,
        });
        Ok(self.comparison.map_or(texel, |(passes, reference)| [u8::from(passes(&reference, &texel[0])).into(); 4]))
    }

    /// The texel at the point once it is moved back by `shift` texels, and how far past that texel it lies.
    fn corner(&self, level: Level, shift: f64, offset: [i64; 3]) -> ([i64; 3], [f64; 3]) {
        let (mut place, mut weights) = ([0, 0, self.layer], [0.0; 3]);
        for axis in 0..self.axes {
            let exact = self.point[axis] * f64::from(level.size[axis]) - shift;
            let whole = libm::floor(exact);
            (place[axis], weights[axis]) = (i64::from(whole as i32) + i64::from(offset[axis] as i32), exact - whole);
        }
        (place, weights)
    }

    /// Blends along the first `axes` axes.
    fn blend(&self, level: Level, place: [i64; 3], weights: [f64; 3], axes: usize) -> Step<[f64; 4]> {
        let Some(axis) = axes.checked_sub(1) else { return self.fetch(level, place) };
        let mut next = place;
        next[axis] += 1;
        let near = self.blend(level, place, weights, axis)?;
        Ok(if weights[axis] > 0.0 { mix(near, self.blend(level, next, weights, axis)?, weights[axis]) } else { near })
    }

    fn between_levels(&self, lod: f64, offset: [i64; 3]) -> Step<[f64; 4]> {
        let in_level = |index: f64| {
            let level = self.texture.level(index as u64)?;
            let (place, weights) = self.corner(level, if self.is_linear { 0.5 } else { 0.0 }, offset);
            self.blend(level, place, weights, if self.is_linear { self.axes } else { 0 })
        };
        match lod - libm::floor(lod) {
            fraction if self.is_linear && fraction > 0.0 => Ok(mix(in_level(lod)?, in_level(lod + 1.0)?, fraction)),
            _ => in_level(libm::ceil(lod - 0.5)),
        }
    }

    /// With an offset for each texel, each is the first of its own footprint.
    fn gather(&self, level: Level, channel: usize, offsets: [Option<[i64; 3]>; 4]) -> Step<[f64; 4]> {
        let mut channels = [0.0; 4];
        for (at, step) in [[0, 1], [1, 1], [1, 0], [0, 0]].into_iter().enumerate() {
            let [dx, dy] = if offsets[1].is_some() { [0, 0] } else { step };
            let ([x, y, layer], _) = self.corner(level, 0.5, offsets[at].or(offsets[0]).unwrap_or_default());
            channels[at] = self.fetch(level, [x + dx, y + dy, layer])?[channel];
        }
        Ok(channels)
    }
}
