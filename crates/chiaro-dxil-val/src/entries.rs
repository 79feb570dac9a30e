//! Each stage's state, and its limits.

use std::ops::RangeInclusive;

use chiaro_dxil_module::*;

use crate::Context;

pub fn check(cx: &Context, entry: &Entry) {
    let rules = Rules { cx, entry };
    let since = match entry.kind {
        ShaderKind::Node => 8,
        ShaderKind::Mesh | ShaderKind::Amplification => 5,
        kind => 3 * u32::from(kind.is_ray_tracing()),
    };
    demand!(cx, entry.function, entry.kind != ShaderKind::Library, "an entry must have a stage");
    demand!(cx, entry.function, cx.model_at_least(since), "this stage needs Shader Model 6.{since}");
    entry.wave_size.into_iter().for_each(|size| rules.wave_size(size));
    match entry.kind {
        ShaderKind::Compute => rules.threads([1024, 1024, 64], 1024),
        ShaderKind::Amplification => rules.threads([128; 3], 128),
        ShaderKind::Mesh => rules.mesh(),
        ShaderKind::Node => rules.node(),
        ShaderKind::Geometry => rules.geometry(),
        ShaderKind::Hull => rules.hull(),
        ShaderKind::Domain => rules.patch(),
        _ => {}
    }
}

struct Rules<'a> {
    cx: &'a Context<'a>,
    entry: &'a Entry,
}

impl Rules<'_> {
    fn require(&self, holds: bool, otherwise: &str) {
        demand!(self.cx, self.entry.function, holds, "{otherwise}");
    }

    fn within(&self, what: &str, value: impl Into<u64>, range: RangeInclusive<u64>) {
        let value = value.into();
        demand!(
            self.cx,
            self.entry.function,
            range.contains(&value),
            "{what} is {value}, and must be from {} to {}",
            range.start(),
            range.end()
        );
    }

    fn scalars(&self, side: Side) -> u64 {
        self.entry.signature(side).iter().map(|element| u64::from(element.rows) * u64::from(element.columns)).sum()
    }

    fn threads(&self, most: [u64; 3], total: u64) {
        for ((what, size), most) in ["width", "height", "depth"].iter().zip(self.entry.threads).zip(most) {
            demand!(
                self.cx,
                self.entry.function,
                (1..=most).contains(&size.into()),
                "the thread group's {what} is {size}, and must be from 1 to {most}"
            );
        }
        let count = self.entry.threads.iter().fold(1, |count: u64, &size| count.saturating_mul(size.into()));
        self.within("the number of threads in a group", count, 0..=total);
    }

    fn wave_size(&self, WaveSize { min, max, preferred }: WaveSize) {
        let is_size = |size: u32| size.is_power_of_two() && (4..=128).contains(&size);
        self.require(
            matches!(self.entry.kind, ShaderKind::Compute | ShaderKind::Node),
            "only compute and node shaders have a wave size",
        );
        self.require(
            self.cx.model_at_least(if max == 0 { 6 } else { 8 }),
            "a wave size needs Shader Model 6.6, and a range of them 6.8",
        );
        self.require(
            is_size(min) && [max, preferred].iter().all(|&it| it == 0 || is_size(it)),
            "a wave size must be a power of 2 from 4 to 128",
        );
        self.require(
            (max == 0 || min <= max) && (preferred == 0 || (min..=max).contains(&preferred)),
            "wave sizes must be in order: least, preferred, greatest",
        );
    }

    fn mesh(&self) {
        let Mesh { max_vertices, max_primitives, .. } = self.entry.mesh;
        self.threads([128; 3], 128);
        self.within("the number of vertices", max_vertices, 0..=256);
        self.within("the number of primitives", max_primitives, 0..=256);
        let rows = [Side::Output, Side::Patch].map(|side| u64::from(rows_used(self.entry.signature(side), 0)));
        self.within("the number of output registers", rows[0] + rows[1], 0..=32);
        let bytes = |side, count: u32| (4 * self.scalars(side)).saturating_mul(u64::from(count).next_multiple_of(32));
        let bytes = bytes(Side::Output, max_vertices).saturating_add(bytes(Side::Patch, max_primitives));
        self.within("the size of the outputs in bytes", bytes, 0..=32 << 10);
        self.within(
            "the size of the payload and outputs in bytes",
            bytes.saturating_add(self.entry.payload_bytes.into()),
            0..=47 << 10,
        );
    }

    fn node(&self) {
        let node = &self.entry.node;
        self.threads([1024, 1024, 64], 1024);
        self.within("the number of a node's inputs", node.inputs.len() as u64, 0..=1);
        let granularity = match node.launch {
            NodeLaunch::Invalid => return self.require(false, "a node must have a launch mode"),
            NodeLaunch::Broadcasting => NodeFlags::DISPATCH_RECORD,
            NodeLaunch::Coalescing => NodeFlags::GROUP_RECORD,
            NodeLaunch::Thread => NodeFlags::THREAD_RECORD,
        };
        let suits = |port: &NodePort| {
            port.flags.contains(NodeFlags::EMPTY_RECORD) || port.flags & NodeFlags::DISPATCH_RECORD == granularity
        };
        self.require(node.inputs.iter().all(suits), "a node's input record does not suit its launch mode");
    }

    fn geometry(&self) {
        let Geometry { input, max_vertices, streams, output, instances } = self.entry.geometry;
        self.within("the number of vertices", max_vertices, 0..=1024);
        self.within("the number of instances", instances, 1..=32);
        self.within(
            "the number of scalars in all the output vertices",
            self.scalars(Side::Output).saturating_mul(max_vertices.into()),
            0..=1024,
        );
        let is_strip = matches!(output, Topology::PointList | Topology::LineStrip | Topology::TriangleStrip);
        self.require(
            is_strip && streams & 15 != 0,
            "a geometry shader must output points, or strips of lines or triangles",
        );
        self.require(input.vertices().is_some() || input.0 == 0, "the geometry shader's input primitive is unknown");
    }

    fn hull(&self) {
        use TessellatorOutput::*;
        let it = self.entry.tessellation;
        self.patch();
        self.within("the number of output control points", it.output_control_points, 1..=32);
        self.require(
            it.input_control_points > 0 || self.scalars(Side::Input) == 0,
            "a hull shader with no input control points can have no inputs",
        );
        self.require(it.partitioning != Partitioning::Undefined, "a hull shader must have a partitioning");
        self.require((1.0..=64.0).contains(&it.max_factor), "the greatest tessellation factor must be from 1 to 64");
        let suits = match it.output {
            Undefined => false,
            Point => true,
            Line => it.domain == Domain::Isoline,
            TriangleClockwise | TriangleCounterClockwise => it.domain != Domain::Isoline,
        };
        self.require(suits, "the output topology does not suit the domain");
    }

    fn patch(&self) {
        let it = self.entry.tessellation;
        self.within("the number of input control points", it.input_control_points, 0..=32);
        let counts = match it.domain {
            Domain::Undefined => return self.require(false, "a tessellation shader must have a domain"),
            Domain::Isoline => [2, 0],
            Domain::Triangle => [3, 1],
            Domain::Quad => [4, 2],
        };
        for (kind, count) in [Semantic::TessFactor, Semantic::InsideTessFactor].into_iter().zip(counts) {
            let element = self.entry.signature(Side::Patch).iter().find(|element| element.kind == kind);
            let fits =
                element.map_or(count == 0 || self.entry.kind == ShaderKind::Domain, |element| element.rows == count);
            let at = element.map_or(self.entry.function.into(), |element| crate::context::Place::from(element.loc));
            demand!(self.cx, at, fits, "the domain `{}` has {count} of `{}`", it.domain.name(), kind.name());
        }
    }
}
