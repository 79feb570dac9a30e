//! Operations that make handles and use resources.

use chiaro_dxil_module::{ResourceKind::*, *};

use crate::Code;
use crate::context::Place;
use crate::reach::Summary;

/// What must be checked once all of a function's calls are known.
#[derive(Default)]
pub struct State {
    /// For each change of a counter: its UAV, whether it goes up, and where.
    counters: Vec<(usize, bool, Place)>,
    has_dimensions: bool,
}

impl State {
    pub fn finish(self, code: &Code, summary: &mut Summary) {
        summary.counters = self.counters;
        for inst in code
            .body
            .insts()
            .take_while(|_| self.has_dimensions)
            .filter(|&inst| code.body.inst(inst).op == Op::ExtractValue)
        {
            let &[from, index] = code.body.operands(inst) else { continue };
            if let (Some((DxOp::GetDimensions, &[handle, _])), ValueKind::Index(index)) =
                (code.body.as_dx(from), index.kind())
            {
                let kind = code.handles.trace(code.body, handle).properties.kind();
                let defined = match kind {
                    Texture1D => index == 0 || index == 3,
                    Texture1DArray | Texture2D | Texture2DMS | TextureCube => index != 2,
                    _ => kind.is_texture() || index == 0,
                };
                demand!(code, code.at(inst), defined, "`GetDimensions` has no component {index} for a {}", kind.name());
            }
        }
    }
}

/// How many coordinates a texture takes without and with its layer, and how many offsets.
fn shape(kind: ResourceKind) -> (usize, usize, usize) {
    match kind {
        Texture1D => (1, 1, 1),
        Texture1DArray => (1, 2, 1),
        Texture2D | Texture2DMS => (2, 2, 2),
        Texture2DArray | Texture2DMSArray => (2, 3, 2),
        Texture3D => (3, 3, 3),
        TextureCube => (3, 3, 0),
        TextureCubeArray => (3, 4, 0),
        _ => (0, 0, 0),
    }
}

struct Call<'a> {
    code: &'a Code<'a>,
    at: Place,
    op: DxOp,
    arguments: &'a [Value],
    /// That of the first argument.
    resource: Properties,
}

pub fn check(code: &Code, inst: Inst, op: DxOp, arguments: &[Value], state: &mut State) {
    use DxOp::*;
    let at = code.at(inst);
    match op {
        CreateHandle => return create_handle(code, at, arguments),
        CreateHandleForLib => {
            return demand!(code, at, code.shader.is_library(), "`CreateHandleForLib` is only for libraries");
        }
        AnnotateHandle => {
            let kind = code.handles.trace(code.body, inst.into()).properties.kind();
            return demand!(code, at, kind != Invalid, "a handle is annotated with no valid kind of resource");
        }
        CheckAccessFullyMapped => {
            let source = arguments[0].as_inst().filter(|&it| code.body.inst(it).op == Op::ExtractValue);
            let is_status = source.is_some_and(|it| code.body.operands(it)[1] == Value::index(4));
            return demand!(code, at, is_status, "`CheckAccessFullyMapped` takes the status of a resource operation");
        }
        _ => {}
    }
    let mut first = None;
    for (_, &handle) in op.class().parameters.iter().zip(arguments).filter(|(parameter, _)| parameter.1 == Slot::Handle)
    {
        let traced = code.handles.trace(code.body, handle);
        let known = traced.properties.kind() != Invalid;
        if !passes!(code, at, known, "a handle must come straight from the operation that creates or annotates it") {
            return;
        }
        first.get_or_insert(traced);
    }
    let Some(handle) = first else { return };
    let call = Call { code, at, op, arguments, resource: handle.properties };
    match op {
        Sample | SampleBias | SampleLevel | SampleGrad => call.sample(false),
        SampleCmp | SampleCmpLevel | SampleCmpLevelZero | SampleCmpBias | SampleCmpGrad => call.sample(true),
        TextureGather | TextureGatherCmp => call.gather(),
        CalculateLOD => call.level_of_detail(),
        TextureLoad => call.texture_load(),
        TextureStore | TextureStoreSample => {
            call.takes(
                call.resource.kind().is_texture() && !matches!(call.resource.kind(), TextureCube | TextureCubeArray),
            );
            call.store(4);
        }
        BufferLoad | RawBufferLoad | BufferStore | RawBufferStore => call.buffer(inst),
        CBufferLoad | CBufferLoadLegacy => call.constants(),
        GetDimensions => {
            let is_buffer = matches!(call.resource.kind(), TypedBuffer | RawBuffer | StructuredBuffer | TBuffer);
            call.takes(is_buffer || call.resource.kind().is_texture());
            demand!(code, at, !is_buffer || code.is_undef(arguments[1]), "a buffer has no mip levels");
            state.has_dimensions = true;
        }
        AtomicBinOp | AtomicCompareExchange => {
            call.writes();
            demand!(
                code,
                at,
                code.body.inst(inst).ty != Type::I64 || code.model_at_least(6),
                "64-bit atomics need Shader Model 6.6"
            );
        }
        BufferUpdateCounter => {
            let counts = call.resource.kind() == StructuredBuffer && call.resource.compares_or_counts();
            demand!(code, at, call.writes() && counts, "`BufferUpdateCounter` needs a structured UAV with a counter");
            demand!(code, at, arguments[1].is_constant(), "the `inc` of `BufferUpdateCounter` must be a constant");
            state.counters.extend(handle.resource.map(|(_, id)| (id, code.int(arguments[1]) == Some(1), at)));
        }
        TraceRay | RayQueryTraceRayInline => _ = call.takes(call.resource.kind() == AccelerationStructure),
        _ => {}
    }
}

fn create_handle(code: &Code, at: Place, arguments: &[Value]) {
    demand!(
        code,
        at,
        !code.shader.is_library() && !code.model_at_least(6),
        "`CreateHandle` is only for shaders before Shader Model 6.6"
    );
    let class = code.int(arguments[0]).and_then(ResourceClass::from_number);
    let resource = class.and_then(|class| code.shader.resources(class).get(code.int(arguments[1])? as usize));
    let Some(resource) = resource else { return refuse!(code, at, "`CreateHandle` names no declared resource") };
    let in_range = match code.int(arguments[2]) {
        Some(register) => (resource.register..=resource.last_register()).contains(&(register as u32)),
        None => code.module.types.without_arrays(resource.ty) != resource.ty,
    };
    demand!(code, at, in_range, "the index is outside the registers of {}", crate::resources::title(resource));
}

impl Call<'_> {
    fn takes(&self, fits: bool) -> bool {
        passes!(self.code, self.at, fits, "`{}` does not take a {}", self.op.name(), self.resource.kind().name())
    }

    fn writes(&self) -> bool {
        passes!(self.code, self.at, self.resource.class() == ResourceClass::Uav, "`{}` needs a UAV", self.op.name())
    }

    /// Checks that a texture is sampled, with the sampler that the second argument gives. `None` allows either mode.
    fn samples(&self, compares: Option<bool>) -> bool {
        let (sampler, name) = (self.code.handles.trace(self.code.body, self.arguments[1]).properties, self.op.name());
        let fits =
            sampler.kind() == ResourceKind::Sampler && compares.is_none_or(|it| it == sampler.compares_or_counts());
        let wanted = if compares == Some(true) { "SamplerComparisonState" } else { "SamplerState" };
        demand!(self.code, self.at, fits, "`{name}` needs a {wanted}");
        let kind = self.resource.kind();
        passes!(self.code, self.at, self.resource.class() == ResourceClass::Srv, "`{name}` needs a read-only texture")
            && self.takes(kind.is_texture() && !kind.is_multisampled())
    }

    /// Checks that exactly the first `count` of some arguments are given.
    fn given(&self, what: &str, values: &[Value], count: usize) {
        let exact = values.iter().enumerate().all(|(index, &value)| self.code.is_undef(value) == (index >= count));
        demand!(
            self.code,
            self.at,
            exact,
            "`{}` on a {} needs {count} initialized {what}",
            self.op.name(),
            self.resource.kind().name()
        );
    }

    fn offsets(&self, offsets: &[Value], limited: bool) {
        let (code, count) = (self.code, shape(self.resource.kind()).2);
        let absent = code.is_undef(offsets[0]) && offsets[count..].iter().all(|&it| code.is_undef(it));
        if !absent {
            self.given("offsets", offsets, count.max(limited.into()));
        }
        let is_small =
            |&it: &Value| code.is_undef(it) || code.module.as_signed(it).is_some_and(|it| (-8..8).contains(&it));
        let allowed = !limited || code.model_at_least(7) || offsets.iter().all(is_small);
        demand!(code, self.at, allowed, "before Shader Model 6.7, a texture's offsets must be constants from -8 to 7");
    }

    fn sample(&self, compares: bool) {
        let (code, kind, component) = (self.code, self.resource.kind(), self.resource.component());
        if !self.samples(Some(compares)) || !self.takes(!compares || kind != Texture3D) {
            return;
        }
        let filters = match component.llvm_type() {
            Type::F16 | Type::F32 => true,
            ty => [Type::I16, Type::I32].contains(&ty) && !compares && code.model_at_least(7),
        };
        demand!(code, self.at, filters, "a texture of {} cannot be sampled", component.name());
        self.given("coordinates", &self.arguments[2..6], shape(kind).1);
        self.offsets(&self.arguments[6..9], true);
        let bias = self.op.parameter("bias").and_then(|at| code.module.as_float(self.arguments[at]));
        demand!(
            code,
            self.at,
            bias.is_none_or(|bias| !(bias < -16.0 || bias as f32 > 15.99)),
            "a constant bias must be from -16 to 15.99"
        );
    }

    fn gather(&self) {
        let kind = self.resource.kind();
        if self.samples(Some(self.op == DxOp::TextureGatherCmp))
            && self.takes(!matches!(kind, Texture1D | Texture1DArray | Texture3D))
        {
            self.given("coordinates", &self.arguments[2..6], shape(kind).1);
            self.offsets(&self.arguments[6..8], false);
        }
    }

    fn level_of_detail(&self) {
        if self.samples((!self.code.model_at_least(8)).then_some(false)) {
            self.given("coordinates", &self.arguments[2..5], shape(self.resource.kind()).0);
        }
    }

    fn texture_load(&self) {
        let (code, kind, has_level) = (self.code, self.resource.kind(), !self.code.is_undef(self.arguments[1]));
        if !self.takes(kind.is_texture() && !matches!(kind, TextureCube | TextureCubeArray)) {
            return;
        }
        demand!(
            code,
            self.at,
            has_level || !kind.is_multisampled(),
            "a load from a multisampled texture needs a sample index"
        );
        if self.resource.class() == ResourceClass::Uav {
            let plain =
                self.arguments[5..8].iter().all(|&it| code.is_undef(it)) && (!has_level || kind.is_multisampled());
            demand!(code, self.at, plain, "a load from a UAV takes no mip level or offsets");
        }
        self.offsets(&self.arguments[5..8], true);
    }

    /// Checks the four values from this argument on, and the mask after them.
    fn store(&self, first: usize) {
        let (code, mask) = (self.code, self.code.int(self.arguments[first + 4]));
        let values =
            (0..4).filter(|lane| !code.is_undef(self.arguments[first + lane])).map(|lane| 1 << lane).sum::<u64>();
        let masks: &[u64] = if self.resource.kind().is_typed() { &[15] } else { &[1, 3, 7, 15] };
        let Some(mask) = mask.filter(|mask| masks.contains(mask)) else {
            return refuse!(
                code,
                self.at,
                "a store's mask must be a constant with no gaps, and complete for a typed UAV"
            );
        };
        self.writes();
        demand!(code, self.at, mask & !values == 0, "an uninitialized value is stored to a UAV");
        demand!(code, self.at, values & !mask == 0, "a store has a value outside its mask");
    }

    fn buffer(&self, inst: Inst) {
        let (code, kind, raw) =
            (self.code, self.resource.kind(), matches!(self.op, DxOp::RawBufferLoad | DxOp::RawBufferStore));
        if !self.takes(matches!(kind, RawBuffer | StructuredBuffer) || !raw && matches!(kind, TypedBuffer | TBuffer)) {
            return;
        }
        let has_offset = !code.is_undef(self.arguments[2]);
        demand!(
            code,
            self.at,
            has_offset == (kind == StructuredBuffer),
            "a structured buffer, and no other, takes an offset within its element"
        );
        let overload =
            code.body.operands(inst)[0].as_function().and_then(|callee| code.module.overload_of(self.op, callee));
        demand!(
            code,
            self.at,
            code.model_at_least(3) || overload.is_none_or(|ty| code.size(ty) < 8),
            "64-bit buffer access needs Shader Model 6.3"
        );
        if matches!(self.op, DxOp::BufferStore | DxOp::RawBufferStore) {
            self.store(3);
        }
    }

    fn constants(&self) {
        let (size, scale) = (u64::from(self.resource.bytes()), if self.op == DxOp::CBufferLoad { 1 } else { 16 });
        let inside =
            self.code.module.as_signed(self.arguments[1]).is_none_or(|index| size == 0 || index * scale < size as i64);
        if self.takes(self.resource.kind() == CBuffer) {
            demand!(self.code, self.at, inside, "a constant index is past the end of the constant buffer");
        }
    }
}
