//! Sets of execution models.

use crate::report::any_of;
use chiaro_spirv_words::Kind;
use std::fmt;

bitflags::bitflags! {
    /// The entry points that reach a function: their execution models, and the modes that limit what it may do.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Stages: u32 {
        // In the order of the grammar's ExecutionModel.
        const VERTEX = 1;
        const CONTROL = 1 << 1;
        const EVALUATION = 1 << 2;
        const GEOMETRY = 1 << 3;
        const FRAGMENT = 1 << 4;
        const COMPUTE = 1 << 5;
        const KERNEL = 1 << 6;
        const TASK_NV = 1 << 7;
        const MESH_NV = 1 << 8;
        const RAY_GENERATION = 1 << 9;
        const INTERSECTION = 1 << 10;
        const ANY_HIT = 1 << 11;
        const CLOSEST_HIT = 1 << 12;
        const MISS = 1 << 13;
        const CALLABLE = 1 << 14;
        const TASK_EXT = 1 << 15;
        const MESH_EXT = 1 << 16;

        /// A workgroup stage with no derivative group mode.
        const NO_DERIVATIVES = 1 << 27;
        const NO_INTERLOCK = 1 << 28;
        const NO_DEPTH_REPLACING = 1 << 29;
        const MAXIMALLY_RECONVERGES = 1 << 30;
        const FAST_MATH_DEFAULT = 1 << 31;
    }
}

impl Stages {
    pub const MODELS: Stages = Stages::from_bits_retain((1 << 27) - 1);
    pub const TESSELLATION: Stages = Stages::CONTROL.union(Stages::EVALUATION);
    pub const TASK: Stages = Stages::TASK_NV.union(Stages::TASK_EXT);
    pub const MESH: Stages = Stages::MESH_NV.union(Stages::MESH_EXT);
    /// The shader stages that run in workgroups.
    pub const WORKGROUP: Stages = Stages::COMPUTE.union(Stages::TASK).union(Stages::MESH);
    pub const HIT: Stages = Stages::ANY_HIT.union(Stages::CLOSEST_HIT);
    /// The stages that can trace a ray.
    pub const TRACING: Stages = Stages::RAY_GENERATION.union(Stages::CLOSEST_HIT).union(Stages::MISS);
    pub const RAYS: Stages = Stages::TRACING.union(Stages::HIT).union(Stages::INTERSECTION).union(Stages::CALLABLE);

    pub fn of(model: u32) -> Stages {
        let index = Kind::ExecutionModel.table().entries().iter().position(|entry| entry.value() == model);
        Stages::from_bits_retain(index.map_or(0, |index| 1 << index))
    }
}

impl fmt::Display for Stages {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let models = Kind::ExecutionModel.table().entries().iter();
        f.write_str(&any_of(models.filter(|model| self.contains(Stages::of(model.value()))).map(|model| model.name())))
    }
}
