//! Every DXIL operation through Shader Model 6.8.

use super::{Class, Effect, OpInfo, Slot, Stages, Traits};

macro_rules! operations {
    ($($class:ident $(as $declared:ident)?($($parameter:ident: $slot:ident),*) -> $result:ident, $effect:ident {
        $($op:ident = $code:literal $(: $name:literal)?, $overloads:literal, $since:literal, $($stages:ident)|+, $($traits:ident)|+;)*
    })*) => {
        numbered! { pub enum DxOp { $($($op = $code $(: $name)?,)*)* } }

        #[expect(non_camel_case_types, reason = "classes are spelled as in DXIL")]
        enum ClassId { $($class,)* }

        pub(super) static CLASSES: &[Class] = &[$(Class {
            name: [$(stringify!($declared),)? stringify!($class)][0],
            result: Slot::$result,
            parameters: &[$((stringify!($parameter), Slot::$slot)),*],
            effect: Effect::$effect,
        },)*];

        impl DxOp {
            pub fn info(self) -> &'static OpInfo {
                match self {$($(
                    DxOp::$op => &const { OpInfo {
                        overloads: $overloads,
                        since: $since,
                        stages: Stages::empty()$(.union(Stages::$stages))+,
                        traits: Traits::empty()$(.union(Traits::$traits))+,
                        class: ClassId::$class as u8,
                    } },
                )*)*}
            }
        }
    };
}

// A class is `name(parameters) -> result, effect`.
// An operation is `variant = opcode[: name], overloads, least shader model 6.x, stages, traits`.
operations! {
    loadInput(inputSigId: I32, rowIndex: I32, colIndex: I8, gsVertexAxis: I32) -> T, None {
        LoadInput = 4, "hfwi", 0, ANY, PLAIN;
    }
    storeOutput(outputSigId: I32, rowIndex: I32, colIndex: I8, value: T) -> Void, Writes {
        StoreOutput = 5, "hfwi", 0, ANY, PLAIN;
    }
    unary(value: T) -> T, None {
        FAbs = 6, "hfd", 0, ANY, PLAIN;
        Saturate = 7, "hfd", 0, ANY, PLAIN;
        Cos = 12, "hf", 0, ANY, PLAIN;
        Sin = 13, "hf", 0, ANY, PLAIN;
        Tan = 14, "hf", 0, ANY, PLAIN;
        Acos = 15, "hf", 0, ANY, PLAIN;
        Asin = 16, "hf", 0, ANY, PLAIN;
        Atan = 17, "hf", 0, ANY, PLAIN;
        Hcos = 18, "hf", 0, ANY, PLAIN;
        Hsin = 19, "hf", 0, ANY, PLAIN;
        Htan = 20, "hf", 0, ANY, PLAIN;
        Exp = 21, "hf", 0, ANY, PLAIN;
        Frc = 22, "hf", 0, ANY, PLAIN;
        Log = 23, "hf", 0, ANY, PLAIN;
        Sqrt = 24, "hf", 0, ANY, PLAIN;
        Rsqrt = 25, "hf", 0, ANY, PLAIN;
        RoundNe = 26: "Round_ne", "hf", 0, ANY, PLAIN;
        RoundNi = 27: "Round_ni", "hf", 0, ANY, PLAIN;
        RoundPi = 28: "Round_pi", "hf", 0, ANY, PLAIN;
        RoundZ = 29: "Round_z", "hf", 0, ANY, PLAIN;
        Bfrev = 30, "wil", 0, ANY, PLAIN;
        DerivCoarseX = 83, "hf", 0, QUADS, GRADIENT;
        DerivCoarseY = 84, "hf", 0, QUADS, GRADIENT;
        DerivFineX = 85, "hf", 0, QUADS, GRADIENT;
        DerivFineY = 86, "hf", 0, QUADS, GRADIENT;
    }
    isSpecialFloat(value: T) -> I1, None {
        IsNaN = 8, "hf", 0, ANY, PLAIN;
        IsInf = 9, "hf", 0, ANY, PLAIN;
        IsFinite = 10, "hf", 0, ANY, PLAIN;
        IsNormal = 11, "hf", 0, ANY, PLAIN;
    }
    unaryBits(value: T) -> I32, None {
        Countbits = 31, "wil", 0, ANY, PLAIN;
        FirstbitLo = 32, "wil", 0, ANY, PLAIN;
        FirstbitHi = 33, "wil", 0, ANY, PLAIN;
        FirstbitSHi = 34, "wil", 0, ANY, PLAIN;
    }
    binary(a: T, b: T) -> T, None {
        FMax = 35, "hfd", 0, ANY, PLAIN;
        FMin = 36, "hfd", 0, ANY, PLAIN;
        IMax = 37, "wil", 0, ANY, PLAIN;
        IMin = 38, "wil", 0, ANY, PLAIN;
        UMax = 39, "wil", 0, ANY, PLAIN;
        UMin = 40, "wil", 0, ANY, PLAIN;
    }
    binaryWithTwoOuts(a: T, b: T) -> TwoI32, None {
        IMul = 41, "i", 0, ANY, PLAIN;
        UMul = 42, "i", 0, ANY, PLAIN;
        UDiv = 43, "i", 0, ANY, PLAIN;
    }
    binaryWithCarryOrBorrow(a: T, b: T) -> WithCarry, None {
        UAddc = 44, "i", 0, ANY, PLAIN;
        USubb = 45, "i", 0, ANY, PLAIN;
    }
    tertiary(a: T, b: T, c: T) -> T, None {
        FMad = 46, "hfd", 0, ANY, PLAIN;
        Fma = 47, "d", 0, ANY, PLAIN;
        IMad = 48, "wil", 0, ANY, PLAIN;
        UMad = 49, "wil", 0, ANY, PLAIN;
        Msad = 50, "il", 0, ANY, PLAIN;
        Ibfe = 51, "il", 0, ANY, PLAIN;
        Ubfe = 52, "il", 0, ANY, PLAIN;
    }
    quaternary(width: T, offset: T, value: T, replacedValue: T) -> T, None { Bfi = 53, "i", 0, ANY, PLAIN; }
    dot2(ax: T, ay: T, bx: T, by: T) -> T, None { Dot2 = 54, "hf", 0, ANY, PLAIN; }
    dot3(ax: T, ay: T, az: T, bx: T, by: T, bz: T) -> T, None { Dot3 = 55, "hf", 0, ANY, PLAIN; }
    dot4(ax: T, ay: T, az: T, aw: T, bx: T, by: T, bz: T, bw: T) -> T, None { Dot4 = 56, "hf", 0, ANY, PLAIN; }
    createHandle(resourceClass: ConstI8, rangeId: ConstI32, index: I32, nonUniformIndex: ConstI1) -> Handle, Reads {
        CreateHandle = 57, "v", 0, ANY, PLAIN;
    }
    cbufferLoad(handle: Handle, byteOffset: I32, alignment: ConstI32) -> T, Reads {
        CBufferLoad = 58, "hfd8wil", 0, ANY, PLAIN;
    }
    cbufferLoadLegacy(handle: Handle, regIndex: I32) -> CBufRet, Reads {
        CBufferLoadLegacy = 59, "hfdwil", 0, ANY, PLAIN;
    }
    sample(srv: Handle, sampler: Handle, coord0: F32, coord1: F32, coord2: F32, coord3: F32, offset0: I32,
            offset1: I32, offset2: I32, clamp: F32) -> ResRet, Reads {
        Sample = 60, "hfwi", 0, QUADS, GRADIENT;
    }
    sampleBias(srv: Handle, sampler: Handle, coord0: F32, coord1: F32, coord2: F32, coord3: F32, offset0: I32,
            offset1: I32, offset2: I32, bias: F32, clamp: F32) -> ResRet, Reads {
        SampleBias = 61, "hfwi", 0, QUADS, GRADIENT;
    }
    sampleLevel(srv: Handle, sampler: Handle, coord0: F32, coord1: F32, coord2: F32, coord3: F32, offset0: I32,
            offset1: I32, offset2: I32, LOD: F32) -> ResRet, Reads {
        SampleLevel = 62, "hfwi", 0, ANY, PLAIN;
    }
    sampleGrad(srv: Handle, sampler: Handle, coord0: F32, coord1: F32, coord2: F32, coord3: F32, offset0: I32,
            offset1: I32, offset2: I32, ddx0: F32, ddx1: F32, ddx2: F32, ddy0: F32, ddy1: F32, ddy2: F32,
            clamp: F32) -> ResRet, Reads {
        SampleGrad = 63, "hfwi", 0, ANY, PLAIN;
    }
    sampleCmp(srv: Handle, sampler: Handle, coord0: F32, coord1: F32, coord2: F32, coord3: F32, offset0: I32,
            offset1: I32, offset2: I32, compareValue: F32, clamp: F32) -> ResRet, Reads {
        SampleCmp = 64, "hf", 0, QUADS, GRADIENT;
    }
    sampleCmpLevelZero(srv: Handle, sampler: Handle, coord0: F32, coord1: F32, coord2: F32, coord3: F32, offset0: I32,
            offset1: I32, offset2: I32, compareValue: F32) -> ResRet, Reads {
        SampleCmpLevelZero = 65, "hf", 0, ANY, PLAIN;
    }
    textureLoad(srv: Handle, mipLevelOrSampleCount: I32, coord0: I32, coord1: I32, coord2: I32, offset0: I32,
            offset1: I32, offset2: I32) -> ResRet, Reads {
        TextureLoad = 66, "hfwi", 0, ANY, PLAIN;
    }
    textureStore(srv: Handle, coord0: I32, coord1: I32, coord2: I32, value0: T, value1: T, value2: T, value3: T,
            mask: I8) -> Void, Writes {
        TextureStore = 67, "hfwi", 0, ANY, PLAIN;
    }
    bufferLoad(srv: Handle, index: I32, wot: I32) -> ResRet, Reads { BufferLoad = 68, "hfwi", 0, ANY, PLAIN; }
    bufferStore(uav: Handle, coord0: I32, coord1: I32, value0: T, value1: T, value2: T, value3: T,
            mask: I8) -> Void, Writes {
        BufferStore = 69, "hfwi", 0, ANY, PLAIN;
    }
    bufferUpdateCounter(uav: Handle, inc: I8) -> I32, Writes { BufferUpdateCounter = 70, "v", 0, ANY, PLAIN; }
    checkAccessFullyMapped(status: I32) -> I1, Reads { CheckAccessFullyMapped = 71, "i", 0, ANY, PLAIN; }
    getDimensions(handle: Handle, mipLevel: I32) -> Dimensions, Reads { GetDimensions = 72, "v", 0, ANY, PLAIN; }
    textureGather(srv: Handle, sampler: Handle, coord0: F32, coord1: F32, coord2: F32, coord3: F32, offset0: I32,
            offset1: I32, channel: I32) -> ResRet, Reads {
        TextureGather = 73, "hfwi", 0, ANY, PLAIN;
    }
    textureGatherCmp(srv: Handle, sampler: Handle, coord0: F32, coord1: F32, coord2: F32, coord3: F32, offset0: I32,
            offset1: I32, channel: I32, compareValue: F32) -> ResRet, Reads {
        TextureGatherCmp = 74, "hfwi", 0, ANY, PLAIN;
    }
    texture2DMSGetSamplePosition(srv: Handle, index: I32) -> SamplePos, Reads {
        Texture2DMSGetSamplePosition = 75, "v", 0, ANY, PLAIN;
    }
    renderTargetGetSamplePosition(index: I32) -> SamplePos, Reads {
        RenderTargetGetSamplePosition = 76, "v", 0, PIXEL, PLAIN;
    }
    renderTargetGetSampleCount() -> I32, Reads { RenderTargetGetSampleCount = 77, "v", 0, PIXEL, PLAIN; }
    atomicBinOp(handle: Handle, atomicOp: I32, offset0: I32, offset1: I32, offset2: I32, newValue: T) -> T, Writes {
        AtomicBinOp = 78, "li", 0, ANY, PLAIN;
    }
    atomicCompareExchange(handle: Handle, offset0: I32, offset1: I32, offset2: I32, compareValue: T,
            newValue: T) -> T, Writes {
        AtomicCompareExchange = 79, "li", 0, ANY, PLAIN;
    }
    barrier(barrierMode: ConstI32) -> Void, Synchronises { Barrier = 80, "v", 0, ANY, PLAIN; }
    calculateLOD(handle: Handle, sampler: Handle, coord0: F32, coord1: F32, coord2: F32, clamped: I1) -> F32, Reads {
        CalculateLOD = 81, "f", 0, QUADS, GRADIENT;
    }
    discard(condition: I1) -> Void, Writes { Discard = 82, "v", 0, PIXEL, PLAIN; }
    evalSnapped(inputSigId: I32, inputRowIndex: I32, inputColIndex: I8, offsetX: I32, offsetY: I32) -> T, None {
        EvalSnapped = 87, "hf", 0, PIXEL, PLAIN;
    }
    evalSampleIndex(inputSigId: I32, inputRowIndex: I32, inputColIndex: I8, sampleIndex: I32) -> T, None {
        EvalSampleIndex = 88, "hf", 0, PIXEL, PLAIN;
    }
    evalCentroid(inputSigId: I32, inputRowIndex: I32, inputColIndex: I8) -> T, None {
        EvalCentroid = 89, "hf", 0, PIXEL, PLAIN;
    }
    sampleIndex() -> I32, None { SampleIndex = 90, "i", 0, PIXEL, PLAIN; }
    coverage() -> I32, None { Coverage = 91, "i", 0, PIXEL, PLAIN; }
    innerCoverage() -> I32, None { InnerCoverage = 92, "i", 0, PIXEL, PLAIN; }
    threadId(component: I32) -> I32, None { ThreadId = 93, "i", 0, GROUPED, PLAIN; }
    groupId(component: I32) -> I32, None { GroupId = 94, "i", 0, GROUPED, PLAIN; }
    threadIdInGroup(component: I32) -> I32, None { ThreadIdInGroup = 95, "i", 0, GROUPED, PLAIN; }
    flattenedThreadIdInGroup() -> I32, None { FlattenedThreadIdInGroup = 96, "i", 0, GROUPED, PLAIN; }
    emitStream(streamId: I8) -> Void, Writes { EmitStream = 97, "v", 0, GEOMETRY, PLAIN; }
    cutStream(streamId: I8) -> Void, Writes { CutStream = 98, "v", 0, GEOMETRY, PLAIN; }
    emitThenCutStream(streamId: I8) -> Void, Writes { EmitThenCutStream = 99, "v", 0, GEOMETRY, PLAIN; }
    gsInstanceID() -> I32, None { GSInstanceID = 100, "i", 0, GEOMETRY, PLAIN; }
    makeDouble(lo: I32, hi: I32) -> F64, None { MakeDouble = 101, "d", 0, ANY, PLAIN; }
    splitDouble(value: F64) -> SplitDouble, None { SplitDouble = 102, "d", 0, ANY, PLAIN; }
    loadOutputControlPoint(inputSigId: I32, row: I32, col: I8, index: I32) -> T, None {
        LoadOutputControlPoint = 103, "hfwi", 0, HULL | DOMAIN, PLAIN;
    }
    loadPatchConstant(inputSigId: I32, row: I32, col: I8) -> T, None {
        LoadPatchConstant = 104, "hfwi", 0, HULL | DOMAIN, PLAIN;
    }
    domainLocation(component: ConstI8) -> F32, None { DomainLocation = 105, "f", 0, DOMAIN, PLAIN; }
    storePatchConstant(outputSigID: I32, row: I32, col: I8, value: T) -> Void, Writes {
        StorePatchConstant = 106, "hfwi", 0, HULL, PLAIN;
    }
    outputControlPointID() -> I32, None { OutputControlPointID = 107, "i", 0, HULL, PLAIN; }
    primitiveID() -> I32, None { PrimitiveID = 108, "i", 0, GEOMETRY | HULL | DOMAIN, PLAIN; }
    cycleCounterLegacy() -> TwoI32, Writes { CycleCounterLegacy = 109, "v", 0, ANY, PLAIN; }
    waveIsFirstLane() -> I1, Writes { WaveIsFirstLane = 110, "v", 0, ANY, WAVE; }
    waveGetLaneIndex() -> I32, Reads { WaveGetLaneIndex = 111, "v", 0, ANY, WAVE; }
    waveGetLaneCount() -> I32, None { WaveGetLaneCount = 112, "v", 0, ANY, WAVE; }
    waveAnyTrue(cond: I1) -> I1, Writes { WaveAnyTrue = 113, "v", 0, ANY, WAVE; }
    waveAllTrue(cond: I1) -> I1, Writes { WaveAllTrue = 114, "v", 0, ANY, WAVE; }
    waveActiveAllEqual(value: T) -> I1, Writes { WaveActiveAllEqual = 115, "hfd18wil", 0, ANY, WAVE; }
    waveActiveBallot(cond: I1) -> FourI32, Writes { WaveActiveBallot = 116, "v", 0, ANY, WAVE; }
    waveReadLaneAt(value: T, lane: I32) -> T, Writes { WaveReadLaneAt = 117, "hfd18wil", 0, ANY, WAVE; }
    waveReadLaneFirst(value: T) -> T, Writes { WaveReadLaneFirst = 118, "hfd18wil", 0, ANY, WAVE; }
    waveActiveOp(value: T, op: ConstI8, sop: ConstI8) -> T, Writes { WaveActiveOp = 119, "hfd18wil", 0, ANY, WAVE; }
    waveActiveBit(value: T, op: ConstI8) -> T, Writes { WaveActiveBit = 120, "8wil", 0, ANY, WAVE; }
    wavePrefixOp(value: T, op: ConstI8, sop: ConstI8) -> T, Writes {
        WavePrefixOp = 121, "hfd8wil", 0, ANY, WAVE;
    }
    wavePrefixBitCount as wavePrefixOp(value: I1) -> I32, Writes { WavePrefixBitCount = 136, "v", 0, ANY, WAVE; }
    quadReadLaneAt(value: T, quadLane: I32) -> T, Writes { QuadReadLaneAt = 122, "hfd18wil", 0, QUADS, WAVE; }
    quadOp(value: T, op: ConstI8) -> T, Writes { QuadOp = 123, "hfd8wil", 0, QUADS, WAVE; }
    bitcastI16toF16(value: I16) -> F16, None { BitcastI16toF16 = 124, "v", 0, ANY, PLAIN; }
    bitcastF16toI16(value: F16) -> I16, None { BitcastF16toI16 = 125, "v", 0, ANY, PLAIN; }
    bitcastI32toF32(value: I32) -> F32, None { BitcastI32toF32 = 126, "v", 0, ANY, PLAIN; }
    bitcastF32toI32(value: F32) -> I32, None { BitcastF32toI32 = 127, "v", 0, ANY, PLAIN; }
    bitcastI64toF64(value: I64) -> F64, None { BitcastI64toF64 = 128, "v", 0, ANY, PLAIN; }
    bitcastF64toI64(value: F64) -> I64, None { BitcastF64toI64 = 129, "v", 0, ANY, PLAIN; }
    legacyF32ToF16(value: F32) -> I32, None { LegacyF32ToF16 = 130, "v", 0, ANY, PLAIN; }
    legacyF16ToF32(value: I32) -> F32, None { LegacyF16ToF32 = 131, "v", 0, ANY, PLAIN; }
    legacyDoubleToFloat(value: F64) -> F32, None { LegacyDoubleToFloat = 132, "v", 0, ANY, PLAIN; }
    legacyDoubleToSInt32(value: F64) -> I32, None { LegacyDoubleToSInt32 = 133, "v", 0, ANY, PLAIN; }
    legacyDoubleToUInt32(value: F64) -> I32, None { LegacyDoubleToUInt32 = 134, "v", 0, ANY, PLAIN; }
    waveAllOp(value: I1) -> I32, Writes { WaveAllBitCount = 135, "v", 0, ANY, WAVE; }
    attributeAtVertex(inputSigId: I32, inputRowIndex: I32, inputColIndex: I8, VertexID: I8) -> T, None {
        AttributeAtVertex = 137, "hfiw", 1, PIXEL, PLAIN;
    }
    viewID() -> I32, None { ViewID = 138, "i", 1, PIXEL | VERTEX | GEOMETRY | HULL | DOMAIN | MESH, PLAIN; }
    rawBufferLoad(srv: Handle, index: I32, elementOffset: I32, mask: ConstI8, alignment: ConstI32) -> ResRet, Reads {
        RawBufferLoad = 139, "hfwidl", 2, ANY, TRANSLATED;
    }
    rawBufferStore(uav: Handle, index: I32, elementOffset: I32, value0: T, value1: T, value2: T, value3: T,
            mask: ConstI8, alignment: ConstI32) -> Void, Writes {
        RawBufferStore = 140, "hfwidl", 2, ANY, TRANSLATED;
    }
    instanceID() -> I32, None { InstanceID = 141, "i", 3, HIT, PLAIN; }
    instanceIndex() -> I32, None { InstanceIndex = 142, "i", 3, HIT, PLAIN; }
    hitKind() -> I32, None { HitKind = 143, "i", 3, HIT, PLAIN; }
    rayFlags() -> I32, None { RayFlags = 144, "i", 3, HIT | MISS, PLAIN; }
    dispatchRaysIndex(col: I8) -> I32, None { DispatchRaysIndex = 145, "i", 3, RAYS, PLAIN; }
    dispatchRaysDimensions(col: I8) -> I32, None { DispatchRaysDimensions = 146, "i", 3, RAYS, PLAIN; }
    worldRayOrigin(col: I8) -> F32, None { WorldRayOrigin = 147, "f", 3, HIT | MISS, PLAIN; }
    worldRayDirection(col: I8) -> F32, None { WorldRayDirection = 148, "f", 3, HIT | MISS, PLAIN; }
    objectRayOrigin(col: I8) -> F32, None { ObjectRayOrigin = 149, "f", 3, HIT, PLAIN; }
    objectRayDirection(col: I8) -> F32, None { ObjectRayDirection = 150, "f", 3, HIT, PLAIN; }
    objectToWorld(row: I32, col: I8) -> F32, None { ObjectToWorld = 151, "f", 3, HIT, PLAIN; }
    worldToObject(row: I32, col: I8) -> F32, None { WorldToObject = 152, "f", 3, HIT, PLAIN; }
    rayTMin() -> F32, None { RayTMin = 153, "f", 3, HIT | MISS, PLAIN; }
    rayTCurrent() -> F32, Reads { RayTCurrent = 154, "f", 3, HIT | MISS, PLAIN; }
    ignoreHit() -> Void, NeverReturns { IgnoreHit = 155, "v", 3, ANY_HIT, PLAIN; }
    acceptHitAndEndSearch() -> Void, NeverReturns { AcceptHitAndEndSearch = 156, "v", 3, ANY_HIT, PLAIN; }
    traceRay(AccelerationStructure: Handle, RayFlags: I32, InstanceInclusionMask: I32,
            RayContributionToHitGroupIndex: I32, MultiplierForGeometryContributionToShaderIndex: I32,
            MissShaderIndex: I32, Origin_X: F32, Origin_Y: F32, Origin_Z: F32, TMin: F32, Direction_X: F32,
            Direction_Y: F32, Direction_Z: F32, TMax: F32, payload: T) -> Void, Writes {
        TraceRay = 157, "u", 3, LIBRARY | RAY_GENERATION | CLOSEST_HIT | MISS, PLAIN;
    }
    reportHit(THit: F32, HitKind: I32, Attributes: T) -> I1, Writes {
        ReportHit = 158, "u", 3, LIBRARY | INTERSECTION, PLAIN;
    }
    callShader(ShaderIndex: I32, Parameter: T) -> Void, Writes {
        CallShader = 159, "u", 3, LIBRARY | RAY_GENERATION | CLOSEST_HIT | MISS | CALLABLE, PLAIN;
    }
    createHandleForLib(Resource: T) -> Handle, Reads { CreateHandleForLib = 160, "o", 3, ANY, TRANSLATED; }
    primitiveIndex() -> I32, None { PrimitiveIndex = 161, "i", 3, HIT, PLAIN; }
    dot2AddHalf(acc: T, ax: F16, ay: F16, bx: F16, by: F16) -> T, None { Dot2AddHalf = 162, "f", 4, ANY, PLAIN; }
    dot4AddPacked(acc: I32, a: I32, b: I32) -> I32, None {
        Dot4AddI8Packed = 163, "i", 4, ANY, PLAIN;
        Dot4AddU8Packed = 164, "i", 4, ANY, PLAIN;
    }
    waveMatch(value: T) -> FourI32, Writes { WaveMatch = 165, "hfd8wil", 5, ANY, WAVE; }
    waveMultiPrefixOp(value: T, mask0: I32, mask1: I32, mask2: I32, mask3: I32, op: ConstI8,
            sop: ConstI8) -> T, Writes {
        WaveMultiPrefixOp = 166, "hfd8wil", 5, ANY, WAVE;
    }
    waveMultiPrefixBitCount(value: I1, mask0: I32, mask1: I32, mask2: I32, mask3: I32) -> I32, Writes {
        WaveMultiPrefixBitCount = 167, "v", 5, ANY, WAVE;
    }
    setMeshOutputCounts(numVertices: I32, numPrimitives: I32) -> Void, Writes {
        SetMeshOutputCounts = 168, "v", 5, MESH, PLAIN;
    }
    emitIndices(PrimitiveIndex: I32, VertexIndex0: I32, VertexIndex1: I32, VertexIndex2: I32) -> Void, Writes {
        EmitIndices = 169, "v", 5, MESH, PLAIN;
    }
    getMeshPayload() -> T, Reads { GetMeshPayload = 170, "u", 5, MESH, PLAIN; }
    storeVertexOutput(outputSigId: I32, rowIndex: I32, colIndex: I8, value: T, vertexIndex: I32) -> Void, Writes {
        StoreVertexOutput = 171, "hfwi", 5, MESH, PLAIN;
    }
    storePrimitiveOutput(outputSigId: I32, rowIndex: I32, colIndex: I8, value: T,
            primitiveIndex: I32) -> Void, Writes {
        StorePrimitiveOutput = 172, "hfwi", 5, MESH, PLAIN;
    }
    dispatchMesh(threadGroupCountX: I32, threadGroupCountY: I32, threadGroupCountZ: I32, payload: T) -> Void, Writes {
        DispatchMesh = 173, "u", 5, AMPLIFICATION, PLAIN;
    }
    writeSamplerFeedback(feedbackTex: Handle, sampledTex: Handle, sampler: Handle, c0: F32, c1: F32, c2: F32, c3: F32,
            clamp: F32) -> Void, Writes {
        WriteSamplerFeedback = 174, "v", 5, PIXEL | LIBRARY, GRADIENT | FEEDBACK;
    }
    writeSamplerFeedbackBias(feedbackTex: Handle, sampledTex: Handle, sampler: Handle, c0: F32, c1: F32, c2: F32,
            c3: F32, bias: F32, clamp: F32) -> Void, Writes {
        WriteSamplerFeedbackBias = 175, "v", 5, PIXEL | LIBRARY, GRADIENT | FEEDBACK;
    }
    writeSamplerFeedbackLevel(feedbackTex: Handle, sampledTex: Handle, sampler: Handle, c0: F32, c1: F32, c2: F32,
            c3: F32, lod: F32) -> Void, Writes {
        WriteSamplerFeedbackLevel = 176, "v", 5, ANY, FEEDBACK;
    }
    writeSamplerFeedbackGrad(feedbackTex: Handle, sampledTex: Handle, sampler: Handle, c0: F32, c1: F32, c2: F32,
            c3: F32, ddx0: F32, ddx1: F32, ddx2: F32, ddy0: F32, ddy1: F32, ddy2: F32, clamp: F32) -> Void, Writes {
        WriteSamplerFeedbackGrad = 177, "v", 5, ANY, FEEDBACK;
    }
    allocateRayQuery(constRayFlags: ConstI32) -> I32, Writes { AllocateRayQuery = 178, "v", 5, ANY, PLAIN; }
    rayQuery_TraceRayInline(rayQueryHandle: I32, accelerationStructure: Handle, rayFlags: I32,
            instanceInclusionMask: I32, origin_X: F32, origin_Y: F32, origin_Z: F32, tMin: F32, direction_X: F32,
            direction_Y: F32, direction_Z: F32, tMax: F32) -> Void, Writes {
        RayQueryTraceRayInline = 179: "RayQuery_TraceRayInline", "v", 5, ANY, PLAIN;
    }
    rayQuery_Proceed(rayQueryHandle: I32) -> I1, Writes {
        RayQueryProceed = 180: "RayQuery_Proceed", "1", 5, ANY, PLAIN;
    }
    rayQuery_Abort(rayQueryHandle: I32) -> Void, Writes { RayQueryAbort = 181: "RayQuery_Abort", "v", 5, ANY, PLAIN; }
    rayQuery_CommitNonOpaqueTriangleHit(rayQueryHandle: I32) -> Void, Writes {
        RayQueryCommitNonOpaqueTriangleHit = 182: "RayQuery_CommitNonOpaqueTriangleHit", "v", 5, ANY, PLAIN;
    }
    rayQuery_CommitProceduralPrimitiveHit(rayQueryHandle: I32, t: F32) -> Void, Writes {
        RayQueryCommitProceduralPrimitiveHit = 183: "RayQuery_CommitProceduralPrimitiveHit", "v", 5, ANY, PLAIN;
    }
    rayQuery_StateScalar(rayQueryHandle: I32) -> T, Reads {
        RayQueryCommittedStatus = 184: "RayQuery_CommittedStatus", "i", 5, ANY, PLAIN;
        RayQueryCandidateType = 185: "RayQuery_CandidateType", "i", 5, ANY, PLAIN;
        RayQueryCandidateProceduralPrimitiveNonOpaque = 190: "RayQuery_CandidateProceduralPrimitiveNonOpaque", "1", 5, ANY, PLAIN;
        RayQueryCandidateTriangleFrontFace = 191: "RayQuery_CandidateTriangleFrontFace", "1", 5, ANY, PLAIN;
        RayQueryCommittedTriangleFrontFace = 192: "RayQuery_CommittedTriangleFrontFace", "1", 5, ANY, PLAIN;
        RayQueryRayFlags = 195: "RayQuery_RayFlags", "i", 5, ANY, PLAIN;
        RayQueryRayTMin = 198: "RayQuery_RayTMin", "f", 5, ANY, PLAIN;
        RayQueryCandidateTriangleRayT = 199: "RayQuery_CandidateTriangleRayT", "f", 5, ANY, PLAIN;
        RayQueryCommittedRayT = 200: "RayQuery_CommittedRayT", "f", 5, ANY, PLAIN;
        RayQueryCandidateInstanceIndex = 201: "RayQuery_CandidateInstanceIndex", "i", 5, ANY, PLAIN;
        RayQueryCandidateInstanceID = 202: "RayQuery_CandidateInstanceID", "i", 5, ANY, PLAIN;
        RayQueryCandidateGeometryIndex = 203: "RayQuery_CandidateGeometryIndex", "i", 5, ANY, PLAIN;
        RayQueryCandidatePrimitiveIndex = 204: "RayQuery_CandidatePrimitiveIndex", "i", 5, ANY, PLAIN;
        RayQueryCommittedInstanceIndex = 207: "RayQuery_CommittedInstanceIndex", "i", 5, ANY, PLAIN;
        RayQueryCommittedInstanceID = 208: "RayQuery_CommittedInstanceID", "i", 5, ANY, PLAIN;
        RayQueryCommittedGeometryIndex = 209: "RayQuery_CommittedGeometryIndex", "i", 5, ANY, PLAIN;
        RayQueryCommittedPrimitiveIndex = 210: "RayQuery_CommittedPrimitiveIndex", "i", 5, ANY, PLAIN;
        RayQueryCandidateInstanceContributionToHitGroupIndex = 214: "RayQuery_CandidateInstanceContributionToHitGroupIndex", "i", 5, ANY, PLAIN;
        RayQueryCommittedInstanceContributionToHitGroupIndex = 215: "RayQuery_CommittedInstanceContributionToHitGroupIndex", "i", 5, ANY, PLAIN;
    }
    rayQuery_StateMatrix(rayQueryHandle: I32, row: I32, col: I8) -> F32, Reads {
        RayQueryCandidateObjectToWorld3x4 = 186: "RayQuery_CandidateObjectToWorld3x4", "f", 5, ANY, PLAIN;
        RayQueryCandidateWorldToObject3x4 = 187: "RayQuery_CandidateWorldToObject3x4", "f", 5, ANY, PLAIN;
        RayQueryCommittedObjectToWorld3x4 = 188: "RayQuery_CommittedObjectToWorld3x4", "f", 5, ANY, PLAIN;
        RayQueryCommittedWorldToObject3x4 = 189: "RayQuery_CommittedWorldToObject3x4", "f", 5, ANY, PLAIN;
    }
    rayQuery_StateVector(rayQueryHandle: I32, component: ConstI8) -> F32, Reads {
        RayQueryCandidateTriangleBarycentrics = 193: "RayQuery_CandidateTriangleBarycentrics", "f", 5, ANY, PLAIN;
        RayQueryCommittedTriangleBarycentrics = 194: "RayQuery_CommittedTriangleBarycentrics", "f", 5, ANY, PLAIN;
        RayQueryWorldRayOrigin = 196: "RayQuery_WorldRayOrigin", "f", 5, ANY, PLAIN;
        RayQueryWorldRayDirection = 197: "RayQuery_WorldRayDirection", "f", 5, ANY, PLAIN;
        RayQueryCandidateObjectRayOrigin = 205: "RayQuery_CandidateObjectRayOrigin", "f", 5, ANY, PLAIN;
        RayQueryCandidateObjectRayDirection = 206: "RayQuery_CandidateObjectRayDirection", "f", 5, ANY, PLAIN;
        RayQueryCommittedObjectRayOrigin = 211: "RayQuery_CommittedObjectRayOrigin", "f", 5, ANY, PLAIN;
        RayQueryCommittedObjectRayDirection = 212: "RayQuery_CommittedObjectRayDirection", "f", 5, ANY, PLAIN;
    }
    geometryIndex() -> I32, None { GeometryIndex = 213, "i", 5, HIT, PLAIN; }
    annotateHandle(res: Handle, props: ResourceProperties) -> Handle, None {
        AnnotateHandle = 216, "v", 6, ANY, TRANSLATED;
    }
    createHandleFromBinding(bind: ResBind, index: I32, nonUniformIndex: ConstI1) -> Handle, None {
        CreateHandleFromBinding = 217, "v", 6, ANY, TRANSLATED;
    }
    createHandleFromHeap(index: I32, samplerHeap: ConstI1, nonUniformIndex: ConstI1) -> Handle, None {
        CreateHandleFromHeap = 218, "v", 6, ANY, PLAIN;
    }
    unpack4x8(unpackMode: I8, pk: I32) -> Four, None { Unpack4x8 = 219, "iw", 6, ANY, PLAIN; }
    pack4x8(packMode: I8, x: T, y: T, z: T, w: T) -> I32, None { Pack4x8 = 220, "iw", 6, ANY, PLAIN; }
    isHelperLane() -> I1, Reads { IsHelperLane = 221, "1", 6, ANY, PLAIN; }
    quadVote(cond: I1, op: ConstI8) -> I1, Writes { QuadVote = 222, "1", 7, QUADS, WAVE | TRANSLATED; }
    textureGatherRaw(srv: Handle, sampler: Handle, coord0: F32, coord1: F32, coord2: F32, coord3: F32, offset0: I32,
            offset1: I32) -> ResRet, Reads {
        TextureGatherRaw = 223, "wil", 7, ANY, PLAIN;
    }
    sampleCmpLevel(srv: Handle, sampler: Handle, coord0: F32, coord1: F32, coord2: F32, coord3: F32, offset0: I32,
            offset1: I32, offset2: I32, compareValue: F32, lod: F32) -> ResRet, Reads {
        SampleCmpLevel = 224, "hf", 7, ANY, PLAIN;
    }
    textureStoreSample(srv: Handle, coord0: I32, coord1: I32, coord2: I32, value0: T, value1: T, value2: T, value3: T,
            mask: ConstI8, sampleIdx: I32) -> Void, Writes {
        TextureStoreSample = 225, "hfwi", 7, ANY, PLAIN;
    }
    allocateNodeOutputRecords(output: NodeHandle, numRecords: I32, perThread: ConstI1) -> NodeRecordHandle, Writes {
        AllocateNodeOutputRecords = 238, "v", 8, NODE, PLAIN;
    }
    getNodeRecordPtr(recordhandle: NodeRecordHandle, arrayIndex: I32) -> T, None {
        GetNodeRecordPtr = 239, "u", 8, NODE, PLAIN;
    }
    incrementOutputCount(output: NodeHandle, count: I32, perThread: ConstI1) -> Void, Writes {
        IncrementOutputCount = 240, "v", 8, NODE, PLAIN;
    }
    outputComplete(output: NodeRecordHandle) -> Void, Writes { OutputComplete = 241, "v", 8, NODE, PLAIN; }
    getInputRecordCount(input: NodeRecordHandle) -> I32, Reads { GetInputRecordCount = 242, "v", 8, NODE, PLAIN; }
    finishedCrossGroupSharing(input: NodeRecordHandle) -> I1, Writes {
        FinishedCrossGroupSharing = 243, "v", 8, NODE, PLAIN;
    }
    barrierByMemoryType(MemoryTypeFlags: ConstI32, SemanticFlags: ConstI32) -> Void, Synchronises {
        BarrierByMemoryType = 244, "v", 8, ANY, TRANSLATED;
    }
    barrierByMemoryHandle(object: Handle, SemanticFlags: ConstI32) -> Void, Synchronises {
        BarrierByMemoryHandle = 245, "v", 8, ANY, PLAIN;
    }
    barrierByNodeRecordHandle(object: NodeRecordHandle, SemanticFlags: ConstI32) -> Void, Synchronises {
        BarrierByNodeRecordHandle = 246, "v", 8, NODE, PLAIN;
    }
    createNodeOutputHandle(MetadataIdx: ConstI32) -> NodeHandle, None {
        CreateNodeOutputHandle = 247, "v", 8, NODE, PLAIN;
    }
    indexNodeHandle(NodeOutputHandle: NodeHandle, ArrayIndex: I32) -> NodeHandle, None {
        IndexNodeHandle = 248, "v", 8, NODE, PLAIN;
    }
    annotateNodeHandle(node: NodeHandle, props: NodeInfo) -> NodeHandle, None {
        AnnotateNodeHandle = 249, "v", 8, NODE, PLAIN;
    }
    createNodeInputRecordHandle(MetadataIdx: ConstI32) -> NodeRecordHandle, None {
        CreateNodeInputRecordHandle = 250, "v", 8, NODE, PLAIN;
    }
    annotateNodeRecordHandle(noderecord: NodeRecordHandle, props: NodeRecordInfo) -> NodeRecordHandle, None {
        AnnotateNodeRecordHandle = 251, "v", 8, NODE, PLAIN;
    }
    nodeOutputIsValid(output: NodeHandle) -> I1, Reads { NodeOutputIsValid = 252, "v", 8, NODE, PLAIN; }
    getRemainingRecursionLevels() -> I32, Reads { GetRemainingRecursionLevels = 253, "v", 8, NODE, PLAIN; }
    sampleCmpGrad(srv: Handle, sampler: Handle, coord0: F32, coord1: F32, coord2: F32, coord3: F32, offset0: I32,
            offset1: I32, offset2: I32, compareValue: F32, ddx0: F32, ddx1: F32, ddx2: F32, ddy0: F32, ddy1: F32,
            ddy2: F32, clamp: F32) -> ResRet, Reads {
        SampleCmpGrad = 254, "hf", 8, ANY, PLAIN;
    }
    sampleCmpBias(srv: Handle, sampler: Handle, coord0: F32, coord1: F32, coord2: F32, coord3: F32, offset0: I32,
            offset1: I32, offset2: I32, compareValue: F32, bias: F32, clamp: F32) -> ResRet, Reads {
        SampleCmpBias = 255, "hf", 8, QUADS, GRADIENT;
    }
    startVertexLocation() -> I32, None { StartVertexLocation = 256, "i", 8, VERTEX, PLAIN; }
    startInstanceLocation() -> I32, None { StartInstanceLocation = 257, "i", 8, VERTEX, PLAIN; }
}
