//! The texels of textures and typed buffers, by their integer coordinates.

use chiaro_ir::constant::{number_to_bits, sign_extend};
use chiaro_ir::eval::Lanes;
use chiaro_ir::resource::HandleFlags;
use chiaro_ir::{HandleType, Op, Scalar, Shape, Type};
use smallvec::smallvec;

use crate::execute::Task;
use crate::machine::Machine;
use crate::memory::Pointer;
use crate::resources::{Object, integer_field, refuse_other_fields};
use crate::{Json, Step};

#[derive(Clone, Copy)]
pub struct Level {
    pub block: usize,
    /// Width, height, and depth or layers. A cube's faces are six layers.
    pub size: [u32; 3],
}

impl Object {
    pub fn level(&self, index: u64) -> Step<Level> {
        self.levels.get(index as usize).copied().ok_or_else(|| match self.levels.len() {
            0 => format!("the inputs have no `{}`", self.name),
            count => format!("level {index} is out of bounds for `{}`, which has {count}", self.name),
        })
    }

    pub fn is_arrayed(&self) -> bool {
        self.handle.flags.contains(HandleFlags::ARRAYED)
    }

    /// The first cell of a texel.
    pub fn locate(&self, level: Level, place: [i64; 3]) -> Step<usize> {
        let [width, height, _] = level.size.map(i64::from);
        if place.iter().zip(level.size).any(|(&at, size)| !(0..size.into()).contains(&at)) {
            return Err(format!(
                "texel {place:?} is out of bounds for `{}`, whose size is {:?}",
                self.name, level.size
            ));
        }
        Ok(((place[2] * height + place[1]) * width + place[0]) as usize * self.channels())
    }

    fn channels(&self) -> usize {
        (self.handle.element.rows() * self.handle.element.lanes()) as usize
    }

    pub fn scalar(&self) -> Scalar {
        self.handle.element.element().unwrap_or(Scalar::F32)
    }
}

/// The lanes of an operand of integers; zeros if it is absent.
pub fn integers(task: &Task<'_>, operand: usize) -> [i64; 3] {
    let scalar = task.types[operand].element().unwrap_or(Scalar::I32);
    std::array::from_fn(|at| task.args[operand].get(at).map_or(0, |&bits| sign_extend(scalar, bits)))
}

/// Fits a read's lanes to its result, which may be a tuple that ends with the residency status.
pub fn with_status(mut lanes: Lanes, ty: Type) -> Lanes {
    if ty.is_numeric() {
        lanes.truncate(ty.lanes() as usize);
    } else {
        lanes.push(1);
    }
    lanes
}

impl Machine<'_> {
    pub fn bind_texture(&mut self, json: &Json, handle: HandleType) -> Step<Vec<Level>> {
        if handle.flags.contains(HandleFlags::MULTISAMPLED) || !handle.element.is_numeric() {
            return Err("the interpreter has no textures of this kind".into());
        }
        refuse_other_fields(json, &["width", "height", "depth", "texels", "mips", "filter", "wrap", "compare"])?;
        let faces = if handle.shape == Shape::TextureCube { 6 } else { 1 };
        let width = integer_field(json, "width")?.ok_or("a texture needs a `width`")?;
        let mut size =
            [width, integer_field(json, "height")?.unwrap_or(1), integer_field(json, "depth")?.unwrap_or(faces)];
        if size.contains(&0) || !size[2].is_multiple_of(faces) {
            return Err(format!("a texture of this kind cannot have the size {size:?}"));
        }
        let mips =
            json.get("mips").map_or(Ok(&[][..]), |it| it.as_array().map(Vec::as_slice).ok_or("`mips` is a list"))?;
        let mut levels = Vec::new();
        for texels in std::iter::once(&json["texels"]).chain(mips) {
            levels.push(self.bind_level(texels, handle.element, size)?);
            size[..if handle.shape == Shape::Texture3D { 3 } else { 2 }]
                .iter_mut()
                .for_each(|side| *side = (*side / 2).max(1));
        }
        Ok(levels)
    }

    /// Four channels. Those that the texture lacks are 0, but for an alpha of 1.
    pub fn texel(&self, object: &Object, level: Level, place: [i64; 3]) -> Step<[u64; 4]> {
        let mut texel = [0, 0, 0, number_to_bits(object.scalar(), 1.0)];
        let cells = &self.memory.blocks[level.block][object.locate(level, place)?..][..object.channels()];
        texel.iter_mut().zip(cells).for_each(|(channel, &cell)| *channel = cell);
        Ok(texel)
    }

    pub fn texel_operation(&mut self, task: &Task<'_>) -> Step<Lanes> {
        let (op, object) = (task.inst.op, self.object(&task.args[0])?);
        let mut place = integers(task, 1);
        if object.is_arrayed() && object.handle.dimensions() == 1 {
            place.swap(1, 2);
        }
        if op == Op::TexelLoad {
            place.iter_mut().zip(integers(task, 3)).for_each(|(at, offset)| *at += offset);
            let level = object.level(task.args[2].first().copied().unwrap_or(0))?;
            return Ok(with_status(self.texel(object, level, place)?.into(), task.inst.ty));
        }
        let (level, element) = (object.level(0)?, object.handle.element);
        if op == Op::TexelStore && self.threads[task.thread].is_helper {
            return Ok(Lanes::new());
        }
        let pointer = Pointer::Into { block: level.block, offset: object.locate(level, place)? };
        match op {
            Op::TexelStore => self.memory.store(pointer, element, task.args[3].clone()).map(|()| Lanes::new()),
            _ => Ok(pointer.encode()),
        }
    }

    pub fn texture_query(&self, task: &Task<'_>) -> Step<Lanes> {
        let object = self.object(&task.args[0])?;
        if task.inst.op == Op::TextureLevels {
            return object.level(0).map(|_| smallvec![object.levels.len() as u64]);
        }
        let size = object.level(task.args[1].first().copied().unwrap_or(0))?.size.map(u64::from);
        let (sides, layers) = match object.handle.shape {
            Shape::TextureCube => (2, size[2] / 6),
            _ => (object.handle.dimensions() as usize, size[2]),
        };
        let lanes = size[..sides].iter().copied().chain(std::iter::repeat(layers));
        Ok(lanes.take(task.inst.ty.lanes() as usize).collect())
    }
}
