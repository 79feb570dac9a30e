//! DXIL's operations: which reader each goes to, and those on numbers, waves and rays.

use chiaro_dxil_module::{self as dx, DxOp, Inst, Stages, Traits};
use chiaro_ir::immediate::{Barrier, Combine, Derivative, RayQueryField};
use chiaro_ir::{Builtin, Op, Scalar, Shape, Type, Value};
use chiaro_opt::Values;
use chiaro_source::Result;

use super::function::Reader;
use super::refuse;
use crate::native::{
    Native, WAVE_PREFIXES, WAVE_PREFIXES_WITH_MASK, derivative, operation_for, query_getters, system_value_reader,
};

impl Reader<'_, '_> {
    pub(super) fn operation(&mut self, inst: Inst, op: DxOp) -> Result<()> {
        use DxOp::*;
        let args = self.body.arguments(inst);
        let value = match op {
            CreateHandleFromHeap | CreateHandleForLib | AnnotateHandle if self.unit.resources.are_tokens => {
                return self.make_token(inst, op);
            }
            CreateHandle
            | CreateHandleFromBinding
            | CreateHandleFromHeap
            | CreateHandleForLib
            | AnnotateHandle
            | AllocateRayQuery
            | GetMeshPayload => return Ok(()),
            _ if op.info().stages == Stages::NODE && op != GetRemainingRecursionLevels => {
                return self.on_node(inst, op);
            }
            _ if op.parameter("sampler").is_some() => return self.sampled(inst, op),
            CBufferLoadLegacy | BufferLoad | RawBufferLoad | TextureLoad | BufferStore | RawBufferStore
            | TextureStore | TextureStoreSample | GetDimensions => return self.on_resource(inst, op),
            AtomicBinOp | AtomicCompareExchange => self.atomic(inst, op)?,
            _ if op.class().parameters.first().is_some_and(|first| first.0.to_ascii_lowercase().ends_with("sigid")) => {
                return self.on_element(inst, op);
            }
            EmitIndices => return self.emit_indices(args),
            _ if op.parameter("rayQueryHandle").is_some() => self.on_query(inst, op)?,
            _ => match Builtin::ALL.iter().find(|&&it| system_value_reader(it).is_some_and(|reader| reader.0 == op)) {
                Some(&builtin) => self.system_value(builtin, args)?,
                None if op.class().result == dx::Slot::Void => return self.effect(op, args),
                None if op.info().traits.contains(Traits::WAVE) => self.wave(op, args)?,
                None => self.function_of(inst, op, args)?,
            },
        };
        if self.b.type_of(value).is_vector() {
            let fields = self.b.scalars(value);
            return self.define_fields(inst, &fields);
        }
        self.define(inst, value);
        Ok(())
    }

    fn on_resource(&mut self, inst: Inst, op: DxOp) -> Result<()> {
        let (handle, view) = self.handle(self.body.arguments(inst)[0])?;
        let is_typed = !matches!(view.handle.shape, Shape::RawBuffer | Shape::StructuredBuffer | Shape::Block);
        match (op.class().result, is_typed) {
            (dx::Slot::Dimensions, _) => self.dimensions(inst, handle, view.handle),
            (dx::Slot::Void, true) => self.texel_store(inst, op, handle, view.handle),
            (_, true) => self.texel_load(inst, op, handle, view.handle),
            _ if matches!(op, DxOp::TextureLoad | DxOp::TextureStore | DxOp::TextureStoreSample) => {
                refuse("a texel of a buffer")
            }
            (dx::Slot::Void, _) => self.store_buffer(inst, op, handle, view),
            _ => self.load_buffer(inst, op, handle, view),
        }
    }

    /// An operation that gives a number, or a struct of them as a vector.
    fn function_of(&mut self, inst: Inst, op: DxOp, sources: &[dx::Value]) -> Result<Value> {
        use DxOp::*;
        let pair = Type::vector(Scalar::F32, 2);
        if let BufferUpdateCounter | Texture2DMSGetSamplePosition = op {
            let (handle, operand) = (self.handle(sources[0])?.0, self.value(sources[1])?);
            let is_decrement = self.b.cx.constants.bits(operand) != Some(1);
            return Ok(match op {
                BufferUpdateCounter => self.b.op_imm(Op::Counter, Type::U32, &[handle], is_decrement.into()),
                _ => self.b.op(Op::SamplePosition, pair, &[handle, operand]),
            });
        }
        if op == ReportHit {
            let args = [self.value(sources[0])?, self.value(sources[1])?, self.pointer(sources[2])?];
            return Ok(self.b.op(Op::ReportHit, Type::BOOL, &args));
        }
        let ty = self.unit.scalar(self.body.inst(inst).ty).map_or(Type::U32, Type::scalar);
        let (args, words) = (self.values(sources)?, Type::vector(Scalar::U32, 2));
        if let Some(native) = operation_for(Native::Call(op)) {
            return Ok(self.b.op(native, ty, &args));
        }
        let halves = |this: &mut Self, from: usize| {
            let (first, second) = sources[from..].split_at((sources.len() - from) / 2);
            Result::Ok([this.vector_of(first)?, this.vector_of(second)?])
        };
        let (op, imm, args): (Op, u32, Values) = match op {
            _ if op.info().traits.contains(Traits::GRADIENT) => {
                let kind = Derivative::ALL.iter().rfind(|&&kind| derivative(kind) == op);
                (Op::Derivative, kind.map_or(0, |&kind| kind as u32), args)
            }
            Dot2 | Dot3 | Dot4 => (Op::Dot, 0, halves(self, 0)?.into_iter().collect()),
            Dot2AddHalf => (Op::Dot2Add, 0, halves(self, 1)?.into_iter().chain([args[0]]).collect()),
            Dot4AddI8Packed | Dot4AddU8Packed => {
                (Op::Dot4AddPacked, (op == Dot4AddI8Packed).into(), [args[1], args[2], args[0]][..].into())
            }
            Msad => (Op::Msad, 0, args),
            Ubfe | Ibfe => {
                (if op == Ubfe { Op::UBitExtract } else { Op::SBitExtract }, 0, [args[2], args[1], args[0]][..].into())
            }
            Bfi => (Op::BitInsert, 0, [args[3], args[2], args[1], args[0]][..].into()),
            Pack4x8 => (Op::PackBytes, self.number(sources[0])?, [self.vector_of(&sources[1..])?][..].into()),
            CheckAccessFullyMapped => (Op::IsResident, 0, args),
            Unpack4x8 => {
                return Ok(self.b.op_imm(
                    Op::UnpackBytes,
                    Type::vector(self.overload(inst, op)?, 4),
                    &args[1..],
                    self.number(sources[0])?,
                ));
            }
            SplitDouble => return Ok(self.b.op(Op::Repack, words, &args)),
            RenderTargetGetSamplePosition => return Ok(self.b.op(Op::SamplePosition, pair, &[Value::ABSENT, args[0]])),
            IMul | UMul | DxOp::UDiv => {
                let ops = match op {
                    IMul => [Op::SMulHigh, Op::IMul],
                    UMul => [Op::UMulHigh, Op::IMul],
                    _ => [Op::UDiv, Op::URem],
                };
                let fields = ops.map(|op| self.b.apply(op, &args));
                return Ok(self.b.assemble(words, &fields));
            }
            UAddc | USubb => {
                let result = self.b.apply(if op == UAddc { Op::IAdd } else { Op::ISub }, &args);
                let carry = self.b.apply(Op::ULt, &if op == UAddc { [result, args[0]] } else { [args[0], args[1]] });
                return self.define_fields(inst, &[result, carry]).map(|()| result);
            }
            FirstbitHi | FirstbitSHi => {
                let b = &mut self.b;
                let position = b.op(if op == FirstbitHi { Op::UHighestBit } else { Op::SHighestBit }, ty, &args);
                let (top, none) = (b.u32(b.type_of(args[0]).element().map_or(32, Scalar::bits) - 1), b.u32(u32::MAX));
                let (from_top, is_none) = (b.apply(Op::ISub, &[top, position]), b.apply(Op::IEq, &[position, none]));
                return Ok(b.select(is_none, none, from_top));
            }
            _ => return refuse(&format!("the operation {}", op.name())),
        };
        Ok(self.b.op_imm(op, ty, &args, imm))
    }

    /// The vector of some operands, defined or not.
    pub(super) fn vector_of(&mut self, lanes: &[dx::Value]) -> Result<Value> {
        let lanes = self.values(lanes)?;
        let scalar = self.b.type_of(lanes[0]).element().unwrap_or(Scalar::U32);
        Ok(self.b.assemble(Type::lanes_of(scalar, lanes.len() as u32), &lanes))
    }

    fn effect(&mut self, op: DxOp, sources: &[dx::Value]) -> Result<()> {
        use DxOp::*;
        let mut args = Values::new();
        let (op, imm) = match op {
            IgnoreHit | AcceptHitAndEndSearch => {
                self.b.terminate(if op == IgnoreHit { Op::IgnoreHit } else { Op::AcceptHitAndEndSearch }, &[]);
                return Ok(());
            }
            EmitThenCutStream => {
                return self.effect(EmitStream, sources).and_then(|()| self.effect(CutStream, sources));
            }
            EmitStream => (Op::EmitVertex, self.number(sources[0])?),
            CutStream => (Op::EndPrimitive, self.number(sources[0])?),
            DxOp::Barrier | BarrierByMemoryType | BarrierByMemoryHandle => {
                args.push(if op == BarrierByMemoryHandle { self.handle(sources[0])?.0 } else { Value::ABSENT });
                let bits = match (op, self.number(sources[sources.len() - 1])?) {
                    (DxOp::Barrier, mode) => legacy_barrier(mode).bits(),
                    (BarrierByMemoryType, semantics) => self.number(sources[0])? & 15 | semantics << 4,
                    (_, semantics) => semantics << 4,
                };
                (Op::Barrier, bits)
            }
            Discard | SetMeshOutputCounts => {
                args = self.values(sources)?;
                (if op == Discard { Op::Discard } else { Op::SetMeshOutputCounts }, 0)
            }
            TraceRay | CallShader | DispatchMesh => {
                let (values, data) = (&sources[..sources.len() - 1], sources[sources.len() - 1]);
                args = if op == TraceRay { self.ray(values)? } else { self.values(values)? };
                args.push(self.pointer(data)?);
                let op = match op {
                    TraceRay => Op::TraceRay,
                    CallShader => Op::CallShader,
                    _ => Op::DispatchMesh,
                };
                (op, 0)
            }
            _ => return refuse(&format!("the operation {}", op.name())),
        };
        self.b.op_imm(op, Type::VOID, &args, imm);
        Ok(())
    }

    /// A scene, some numbers, and a ray's origin, least distance, direction and greatest distance.
    fn ray(&mut self, sources: &[dx::Value]) -> Result<Values> {
        let (numbers, ray) = sources[1..].split_at(sources.len() - 9);
        let mut args = self.values(numbers)?;
        args.insert(0, self.handle(sources[0])?.0);
        for half in ray.chunks(4) {
            args.extend([self.vector_of(&half[..3])?, self.value(half[3])?]);
        }
        Ok(args)
    }

    fn on_query(&mut self, inst: Inst, op: DxOp) -> Result<Value> {
        let sources = self.body.arguments(inst);
        let (query, ty) = (self.query(sources[0])?, self.unit.ty(self.b.cx, self.body.inst(inst).ty)?);
        let mut args =
            if op == DxOp::RayQueryTraceRayInline { self.ray(&sources[1..])? } else { self.values(&sources[1..])? };
        args.insert(0, query);
        let op = match op {
            DxOp::RayQueryTraceRayInline => Op::RayQueryStart,
            DxOp::RayQueryProceed => Op::RayQueryProceed,
            DxOp::RayQueryAbort => Op::RayQueryAbort,
            DxOp::RayQueryCommitNonOpaqueTriangleHit => Op::RayQueryCommitTriangle,
            DxOp::RayQueryCommitProceduralPrimitiveHit => Op::RayQueryCommitProcedural,
            _ => {
                let mut getters = RayQueryField::ALL.iter().flat_map(|&field| query_getters(field));
                let imm = getters.position(|getter| getter == op).unwrap_or(0) as u32;
                let lanes = if RayQueryField::from_imm(imm / 2) == RayQueryField::TriangleBarycentrics { 2 } else { 3 };
                let whole = self.b.op_imm(Op::RayQueryGet, indexed_type(ty, lanes, args.len() - 1), &[query], imm);
                return Ok(self.indexed(whole, &args[1..]));
            }
        };
        Ok(self.b.op(op, ty, &args))
    }

    /// The part of a vector or a matrix that operands of any width name.
    pub(super) fn indexed(&mut self, whole: Value, indices: &[Value]) -> Value {
        indices.iter().fold(whole, |whole, &index| {
            let index = self.b.convert(index, Scalar::U32);
            self.b.op(Op::ExtractDynamic, self.b.type_of(whole).numeric_part(), &[whole, index])
        })
    }

    fn wave(&mut self, op: DxOp, sources: &[dx::Value]) -> Result<Value> {
        use DxOp::*;
        let mut args = self.values(sources)?;
        let (own, mask) =
            (args.first().map_or(Type::BOOL, |&first| self.b.type_of(first)), Type::vector(Scalar::U32, 4));
        let constant = |name| op.parameter(name).map_or(Ok(0), |position| self.number(sources[position]));
        let (code, is_unsigned) = (constant("op")?, constant("sop")? == 1);
        let combine = |known: &[Combine]| {
            known.get(code as usize).map_or_else(|| refuse("an unknown wave operation"), |&it| Ok(it as u32))
        };
        let (least, most) = match own.element() {
            Some(scalar) if scalar.is_float() => (Combine::FMin, Combine::FMax),
            _ if is_unsigned => (Combine::UMin, Combine::UMax),
            _ => (Combine::SMin, Combine::SMax),
        };
        let (native, ty, imm) = match op {
            WaveIsFirstLane => (Op::WaveIsFirstLane, Type::BOOL, 0),
            WaveAnyTrue => (Op::WaveAny, Type::BOOL, 0),
            WaveAllTrue => (Op::WaveAll, Type::BOOL, 0),
            WaveActiveAllEqual => (Op::WaveAllEqual, Type::BOOL, 0),
            WaveActiveBallot => (Op::WaveBallot, mask, 0),
            WaveMatch => (Op::WaveMatch, mask, 0),
            WaveReadLaneAt => (Op::WaveReadLane, own, 0),
            WaveReadLaneFirst => (Op::WaveReadFirst, own, 0),
            QuadReadLaneAt => (Op::QuadReadLane, own, 0),
            QuadOp => (Op::QuadReadAcross, own, code),
            QuadVote => (if code == 0 { Op::QuadAny } else { Op::QuadAll }, Type::BOOL, 0),
            WaveActiveOp => (Op::WaveReduce, own, combine(&[Combine::Add, Combine::Mul, least, most])?),
            WaveActiveBit => (Op::WaveReduce, own, combine(&[Combine::And, Combine::Or, Combine::Xor])?),
            WavePrefixOp => (Op::WavePrefix, own, combine(WAVE_PREFIXES)?),
            WaveMultiPrefixOp => (Op::WavePrefix, own, combine(WAVE_PREFIXES_WITH_MASK)?),
            _ => (Op::WaveCountBits, Type::U32, (op != WaveAllBitCount).into()),
        };
        if matches!(native, Op::WavePrefix | Op::WaveCountBits) {
            args.insert(
                1,
                if op.parameter("mask0").is_some() { self.vector_of(&sources[1..5])? } else { Value::ABSENT },
            );
        }
        Ok(self.b.op_imm(native, ty, &args[..native.operands().len()], imm))
    }
}

/// The type that an operation with no index, a lane, or a row and a column reads one scalar of.
pub fn indexed_type(scalar: Type, lanes: u32, indices: usize) -> Type {
    match (scalar.element(), indices) {
        (Some(scalar), 1) => Type::vector(scalar, lanes),
        (Some(scalar), 2) => Type::matrix(scalar, 3, 4),
        _ => scalar,
    }
}

fn legacy_barrier(mode: u32) -> Barrier {
    let meanings = [
        Barrier::SYNC,
        Barrier::STORAGE | Barrier::DEVICE_SCOPE,
        Barrier::STORAGE | Barrier::GROUP_SCOPE,
        Barrier::WORKGROUP | Barrier::GROUP_SCOPE,
    ];
    meanings.into_iter().zip(0..).filter(|&(_, bit)| mode >> bit & 1 != 0).map(|entry| entry.0).collect()
}
