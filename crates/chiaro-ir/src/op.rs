//! The table of instructions.
//!
//! An operand in brackets may be [`Value::ABSENT`](crate::Value::ABSENT), and a name that ends in `_list` stands for
//! any number. No operation gives poison or traps: where a result is called unspecified, it is some value of its type.

bitflags::bitflags! {
    /// What a pass must know to move, merge or remove an instruction. With none of the first five, it is pure.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Effects: u16 {
        /// The result can depend on memory or state that changes, unless the first operand is read-only.
        const READS = 1;
        /// It must stay even when its result is unused.
        const WRITES = 1 << 1;
        /// The result depends on which lanes run it: it never leaves its region and is never merged with another's.
        const CONVERGENT = 1 << 2;
        /// Each one is a value of its own, or is part of the function's shape.
        const UNIQUE = 1 << 3;
        /// It ends a region.
        const TERMINATOR = 1 << 4;
        /// Each lane of the result comes from the same lane of the operands that have the result's shape. The builder
        /// splits such an operation on matrices into rows.
        const LANEWISE = 1 << 5;
        /// The first two operands can change places.
        const COMMUTATIVE = 1 << 6;
        /// It is defined by its expansion into other operations, which targets that lack it use.
        const COMPOUND = 1 << 7;
    }
}

/// How the types of operands and result relate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signature {
    /// All are one float type.
    Float,
    /// All are one integer type.
    Int,
    /// All are one integer or boolean type.
    Bits,
    /// The operands are one float type; the result is booleans of that shape.
    FloatTest,
    /// The operands are one integer or boolean type; the result is booleans of that shape.
    IntTest,
    /// The result has the first operand's type; the others are integers of that shape and any width.
    Shift,
    /// Operands and result have one shape, and scalars of their own.
    Convert,
    /// The operands are one float type; the result is its scalar.
    Reduce,
    /// As its description says.
    Special,
}

macro_rules! ops {
    (@operand [$name:ident]) => { concat!("[", stringify!($name), "]") };
    (@operand $name:ident) => { stringify!($name) };
    ($($(#[$doc:meta])* $op:ident $name:literal ($($operand:tt),*) $signature:ident $($effect:ident)|*;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(u8)]
        pub enum Op { $($(#[$doc])* $op,)* }

        impl Op {
            pub const ALL: &'static [Op] = &[$(Op::$op,)*];

            pub fn name(self) -> &'static str {
                match self { $(Op::$op => $name,)* }
            }

            /// The names of its operands, as the table spells them.
            pub const fn operands(self) -> &'static [&'static str] {
                match self { $(Op::$op => &[$(ops!(@operand $operand)),*],)* }
            }

            #[inline]
            pub fn signature(self) -> Signature {
                static TABLE: [Signature; Op::ALL.len()] = [$(Signature::$signature,)*];
                TABLE[self as usize]
            }

            #[inline]
            pub fn effects(self) -> Effects {
                static TABLE: [Effects; Op::ALL.len()] = [$(Effects::empty()$(.union(Effects::$effect))*,)*];
                TABLE[self as usize]
            }
        }
    };
}

impl Op {
    /// Whether it is the head of a construct.
    #[inline]
    pub fn is_construct(self) -> bool {
        matches!(self, Op::If | Op::Switch | Op::Loop | Op::Scope)
    }

    /// Whether it is part of a function's shape: a construct, a marker or a terminator.
    #[inline]
    pub fn is_structure(self) -> bool {
        self <= Op::AcceptHitAndEndSearch
    }

    #[inline]
    pub fn is_terminator(self) -> bool {
        self.effects().contains(Effects::TERMINATOR)
    }

    /// Whether it has any number of operands.
    pub fn takes_list(self) -> bool {
        matches!(self.operands(), [name] if name.ends_with("_list"))
    }

    /// Whether it is a pure function of numbers: one of the table's integer, float and conversion sections.
    #[inline]
    pub fn is_arithmetic(self) -> bool {
        (Op::IAdd as u8..=Op::DoubleWord as u8).contains(&(self as u8))
    }

    #[inline]
    pub fn is_lanewise(self) -> bool {
        self.effects().contains(Effects::LANEWISE)
    }
}

ops! {
    // Structure. The immediate of a construct's head is the index of its `end`.
    Nop "nop" () Special UNIQUE;
    If "if" (condition) Special UNIQUE;
    Switch "switch" (selector) Special UNIQUE;
    /// Its operands are the first values of its `param`s.
    Loop "loop" (initial_list) Special UNIQUE;
    /// Runs once.
    Scope "scope" () Special UNIQUE;
    /// Opens a region. Its operands are a switch's case constants, or the `n` of a loop's `[unroll(n)]`. The immediate
    /// is the index of the next `arm`, or of the `end`.
    Arm "arm" (constant_list) Special UNIQUE;
    /// The immediate is the index of the head.
    End "end" () Special UNIQUE;
    /// A parameter of the function or of a loop. The immediate is its position.
    Param "param" () Special UNIQUE;
    /// A result of the construct that has just ended. The immediate is its position.
    Result "result" () Special UNIQUE;
    /// The immediate is the index of the construct's head.
    Exit "exit" (value_list) Special TERMINATOR;
    /// The immediate is the index of the loop's head.
    Continue "continue" (value_list) Special TERMINATOR;
    /// With one operand, or none in a void function.
    Return "return" (value_list) Special TERMINATOR;
    Unreachable "unreachable" () Special TERMINATOR;
    /// Ends the invocation and drops its pixel.
    Kill "kill" () Special TERMINATOR | WRITES;
    IgnoreHit "ignore_hit" () Special TERMINATOR | READS | WRITES;
    AcceptHitAndEndSearch "accept_hit_and_end_search" () Special TERMINATOR | READS | WRITES;
    /// The immediate is the function.
    Call "call" (argument_list) Special READS | WRITES | CONVERGENT;
    /// The immediate indexes [`Context::foreign`](crate::Context::foreign).
    Foreign "foreign" (operand_list) Special READS | WRITES | CONVERGENT;
    /// An instruction that a writer has selected, as are the next three. The writer says what its immediate and
    /// operands mean.
    Target "target" (operand_list) Special;
    TargetConvergent "target_convergent" (operand_list) Special CONVERGENT;
    TargetRead "target_read" (operand_list) Special READS | CONVERGENT;
    TargetWrite "target_write" (operand_list) Special READS | WRITES | CONVERGENT;

    // Memory.
    /// A pointer to a new local variable, which is undefined each time this runs. With the `PRECISE` flag, whatever is
    /// stored in it is precise.
    Var "var" () Special UNIQUE;
    /// A pointer to a lane, row, element or member. The index is any 32-bit integer, and a constant for a member.
    Access "access" (pointer, index) Special;
    /// The immediate is the alignment of a `Physical` access, and otherwise 0; so for `store`.
    Load "load" (pointer) Special READS;
    /// The tuple of a numeric value in a buffer and its residency status.
    LoadWithStatus "load_with_status" (pointer) Special READS;
    Store "store" (pointer, value) Special WRITES;
    /// Between two places of one type, which are the same or do not overlap.
    Copy "copy" (target, source) Special READS | WRITES;
    /// Gives the old value. The immediate is a [`Combine`](crate::immediate::Combine).
    Atomic "atomic" (pointer, value) Special READS | WRITES;
    /// Compares bits, and gives the old value.
    AtomicCompareExchange "atomic_compare_exchange" (pointer, expected, value) Special READS | WRITES;
    /// The immediate is a [`Barrier`](crate::immediate::Barrier). With a handle, it orders only that handle's memory.
    Barrier "barrier" ([handle]) Special READS | WRITES | CONVERGENT;
    /// The `Physical` pointer for a `u64` or an `Address`.
    Dereference "dereference" (address) Special;

    // Composites.
    /// A vector from scalars and vectors laid end to end, or any other composite from its parts.
    Construct "construct" (part_list) Special;
    /// A vector with one scalar in every lane.
    Splat "splat" (scalar) Special;
    /// The lane, row, element or member that the immediate names.
    Extract "extract" (composite) Special;
    /// The composite with the part that the immediate names replaced.
    Insert "insert" (composite, part) Special;
    /// A lane, or a matrix's row. Out of range, it is unspecified.
    ExtractDynamic "extract_dynamic" (composite, index) Special;
    InsertDynamic "insert_dynamic" (composite, part, index) Special;
    /// Up to four lanes of two vectors laid end to end; see [`pack_lanes`](crate::immediate::pack_lanes).
    Shuffle "shuffle" (first, [second]) Special;
    /// The condition is a scalar, or has the result's shape.
    Select "select" (condition, if_true, if_false) Special LANEWISE;
    /// Its operand, whose whole computation is precise.
    Precise "precise" (value) Special;

    // Integers and booleans. Arithmetic wraps.
    IAdd "iadd" (a, b) Int LANEWISE | COMMUTATIVE;
    ISub "isub" (a, b) Int LANEWISE;
    IMul "imul" (a, b) Int LANEWISE | COMMUTATIVE;
    /// Rounds toward zero. A zero divisor gives an unspecified value, as in the next three.
    SDiv "sdiv" (a, b) Int LANEWISE;
    UDiv "udiv" (a, b) Int LANEWISE;
    /// Has the sign of `a`.
    SRem "srem" (a, b) Int LANEWISE;
    URem "urem" (a, b) Int LANEWISE;
    /// The remainder that has the sign of `b`.
    SMod "smod" (a, b) Int LANEWISE | COMPOUND;
    INeg "ineg" (a) Int LANEWISE;
    SAbs "sabs" (a) Int LANEWISE | COMPOUND;
    SSign "ssign" (a) Int LANEWISE | COMPOUND;
    SMin "smin" (a, b) Int LANEWISE | COMMUTATIVE;
    SMax "smax" (a, b) Int LANEWISE | COMMUTATIVE;
    UMin "umin" (a, b) Int LANEWISE | COMMUTATIVE;
    UMax "umax" (a, b) Int LANEWISE | COMMUTATIVE;
    SClamp "sclamp" (a, low, high) Int LANEWISE | COMPOUND;
    UClamp "uclamp" (a, low, high) Int LANEWISE | COMPOUND;
    SMad "smad" (a, b, c) Int LANEWISE | COMMUTATIVE;
    UMad "umad" (a, b, c) Int LANEWISE | COMMUTATIVE;
    /// The high half of the full product, as in the next.
    SMulHigh "smul_high" (a, b) Int LANEWISE | COMMUTATIVE;
    UMulHigh "umul_high" (a, b) Int LANEWISE | COMMUTATIVE;
    And "and" (a, b) Bits LANEWISE | COMMUTATIVE;
    Or "or" (a, b) Bits LANEWISE | COMMUTATIVE;
    Xor "xor" (a, b) Bits LANEWISE | COMMUTATIVE;
    Not "not" (a) Bits LANEWISE;
    /// The count is taken modulo the width of `a`, as in the next two.
    Shl "shl" (a, count) Shift LANEWISE;
    UShr "ushr" (a, count) Shift LANEWISE;
    SShr "sshr" (a, count) Shift LANEWISE;
    ReverseBits "reverse_bits" (a) Int LANEWISE;
    /// Gives 32-bit integers, as do the next three.
    CountBits "count_bits" (a) Convert LANEWISE;
    /// The position of the lowest set bit, or all ones.
    LowestBit "lowest_bit" (a) Convert LANEWISE;
    /// The position, from bit 0, of the highest set bit, or all ones.
    UHighestBit "uhighest_bit" (a) Convert LANEWISE;
    /// The position, from bit 0, of the highest bit that differs from the sign, or all ones.
    SHighestBit "shighest_bit" (a) Convert LANEWISE;
    /// `offset` and `width` are 32-bit scalars, as in the next two.
    UBitExtract "ubit_extract" (a, offset, width) Special LANEWISE | COMPOUND;
    SBitExtract "sbit_extract" (a, offset, width) Special LANEWISE | COMPOUND;
    BitInsert "bit_insert" (a, field, offset, width) Special LANEWISE | COMPOUND;
    IEq "ieq" (a, b) IntTest LANEWISE | COMMUTATIVE;
    INe "ine" (a, b) IntTest LANEWISE | COMMUTATIVE;
    SLt "slt" (a, b) IntTest LANEWISE;
    SLe "sle" (a, b) IntTest LANEWISE;
    ULt "ult" (a, b) IntTest LANEWISE;
    ULe "ule" (a, b) IntTest LANEWISE;
    /// Whether any lane of a boolean vector is true.
    Any "any" (a) Special COMPOUND;
    All "all" (a) Special COMPOUND;
    /// The dot product of two integer vectors.
    IDot "idot" (a, b) Special COMMUTATIVE | COMPOUND;
    /// `sum` plus the dot product of the four bytes in two `u32`s. The bytes are signed if the immediate is 1.
    Dot4AddPacked "dot4_add_packed" (a, b, sum) Special;
    /// `sum` plus the masked sum of absolute differences of the four bytes in two `u32`s.
    Msad "msad" (reference, source, sum) Int LANEWISE | COMPOUND;
    /// A `u32` of four lanes' low bytes. The immediate is 0 to truncate, 1 to clamp to 0..=255, 2 to -128..=127.
    PackBytes "pack_bytes" (lanes) Special;
    /// The four bytes of a `u32`, extended with their sign if the immediate is 1.
    UnpackBytes "unpack_bytes" (packed) Special;

    // Floats.
    FAdd "fadd" (a, b) Float LANEWISE | COMMUTATIVE;
    FSub "fsub" (a, b) Float LANEWISE;
    FMul "fmul" (a, b) Float LANEWISE | COMMUTATIVE;
    FDiv "fdiv" (a, b) Float LANEWISE;
    /// Has the sign of `a`: HLSL's `%`.
    FRem "frem" (a, b) Float LANEWISE;
    /// HLSL's `fmod`: the fraction of `|a / b|`, with the quotient's sign, times `b`.
    FModTrunc "fmod_trunc" (a, b) Float LANEWISE | COMPOUND;
    /// Has the sign of `b`: GLSL's `mod`.
    FModFloor "fmod_floor" (a, b) Float LANEWISE | COMPOUND;
    FNeg "fneg" (a) Float LANEWISE;
    FAbs "fabs" (a) Float LANEWISE;
    FSign "fsign" (a) Float LANEWISE | COMPOUND;
    /// If one operand is NaN, gives the other, as does the next.
    FMin "fmin" (a, b) Float LANEWISE | COMMUTATIVE;
    FMax "fmax" (a, b) Float LANEWISE | COMMUTATIVE;
    FClamp "fclamp" (a, low, high) Float LANEWISE | COMPOUND;
    /// Clamps to 0..=1. NaN gives 0.
    Saturate "saturate" (a) Float LANEWISE;
    /// `a * b + c`, fused or not.
    FMad "fmad" (a, b, c) Float LANEWISE | COMMUTATIVE;
    /// `a * b + c`, rounded once.
    Fma "fma" (a, b, c) Float LANEWISE | COMMUTATIVE;
    Floor "floor" (a) Float LANEWISE;
    Ceil "ceil" (a) Float LANEWISE;
    Trunc "trunc" (a) Float LANEWISE;
    RoundEven "round_even" (a) Float LANEWISE;
    /// `a - floor(a)`.
    Fract "fract" (a) Float LANEWISE;
    Sqrt "sqrt" (a) Float LANEWISE;
    Rsqrt "rsqrt" (a) Float LANEWISE;
    Exp2 "exp2" (a) Float LANEWISE;
    Log2 "log2" (a) Float LANEWISE;
    Exp "exp" (a) Float LANEWISE | COMPOUND;
    Log "log" (a) Float LANEWISE | COMPOUND;
    Pow "pow" (a, b) Float LANEWISE | COMPOUND;
    Sin "sin" (a) Float LANEWISE;
    Cos "cos" (a) Float LANEWISE;
    Tan "tan" (a) Float LANEWISE;
    Asin "asin" (a) Float LANEWISE;
    Acos "acos" (a) Float LANEWISE;
    Atan "atan" (a) Float LANEWISE;
    Atan2 "atan2" (y, x) Float LANEWISE | COMPOUND;
    Sinh "sinh" (a) Float LANEWISE;
    Cosh "cosh" (a) Float LANEWISE;
    Tanh "tanh" (a) Float LANEWISE;
    Asinh "asinh" (a) Float LANEWISE | COMPOUND;
    Acosh "acosh" (a) Float LANEWISE | COMPOUND;
    Atanh "atanh" (a) Float LANEWISE | COMPOUND;
    Lerp "lerp" (a, b, t) Float LANEWISE | COMPOUND;
    Step "step" (edge, a) Float LANEWISE | COMPOUND;
    SmoothStep "smooth_step" (low, high, a) Float LANEWISE | COMPOUND;
    /// False if either is NaN, like `flt` and `fle`.
    FEq "feq" (a, b) FloatTest LANEWISE | COMMUTATIVE;
    /// True if either is NaN.
    FNe "fne" (a, b) FloatTest LANEWISE | COMMUTATIVE;
    FLt "flt" (a, b) FloatTest LANEWISE;
    FLe "fle" (a, b) FloatTest LANEWISE;
    IsNan "is_nan" (a) FloatTest LANEWISE;
    IsInf "is_inf" (a) FloatTest LANEWISE;
    IsFinite "is_finite" (a) FloatTest LANEWISE;
    /// Of two vectors of 2 to 4 lanes.
    Dot "dot" (a, b) Reduce COMMUTATIVE;
    /// `sum`, an `f32`, plus the dot product of two pairs of halves.
    Dot2Add "dot2_add" (a, b, sum) Special;
    Length "length" (a) Reduce COMPOUND;
    Distance "distance" (a, b) Reduce COMPOUND;
    Normalize "normalize" (a) Float COMPOUND;
    Cross "cross" (a, b) Float COMPOUND;
    Reflect "reflect" (incident, normal) Float COMPOUND;
    /// `eta` is a scalar.
    Refract "refract" (incident, normal, eta) Special COMPOUND;
    FaceForward "face_forward" (normal, incident, reference) Float COMPOUND;
    /// Matrix by matrix, row vector by matrix, or matrix by column vector, of floats or integers.
    MatMul "mat_mul" (a, b) Special COMPOUND;
    Transpose "transpose" (a) Special COMPOUND;
    Determinant "determinant" (a) Reduce COMPOUND;
    Inverse "inverse" (a) Float COMPOUND;

    // Conversions.
    /// Between integers of two widths, extending with the sign.
    SConvert "sconvert" (a) Convert LANEWISE;
    /// Between integers of two widths, extending with zeros.
    UConvert "uconvert" (a) Convert LANEWISE;
    FConvert "fconvert" (a) Convert LANEWISE;
    /// Rounds toward zero and clamps; NaN gives 0. So does the next.
    FToS "ftos" (a) Convert LANEWISE;
    FToU "ftou" (a) Convert LANEWISE;
    SToF "stof" (a) Convert LANEWISE;
    UToF "utof" (a) Convert LANEWISE;
    /// Between scalars of one width, integers of either sign among them; or between `u64` and an `Address`.
    Bitcast "bitcast" (a) Convert LANEWISE;
    /// Between types of one total width and different numbers of lanes, lowest bits first.
    Repack "repack" (a) Special;
    /// An `f32` as the bits of a half in the low end of a `u32`.
    F32ToF16Bits "f32_to_f16_bits" (a) Convert LANEWISE;
    F16BitsToF32 "f16_bits_to_f32" (a) Convert LANEWISE;
    /// An `f64` from two `u32`s.
    MakeDouble "make_double" (low, high) Convert LANEWISE;
    /// The low `u32` of an `f64`, or the high one if the immediate is 1.
    DoubleWord "double_word" (a) Convert LANEWISE;

    // Handles and buffers.
    /// Its operand, an index that may differ between lanes when it selects a resource.
    NonUniform "non_uniform" (index) Special;
    /// A handle from the resource heap, or from the sampler heap if the result is a sampler.
    HeapHandle "heap_handle" (index) Special;
    /// A pointer to the contents of a block or a structured buffer.
    Contents "contents" (buffer) Special;
    /// A pointer to a value of any type at a byte offset in a raw buffer, laid out as in a structured buffer. Its
    /// matrices have contiguous rows if the immediate is 1.
    RawAddress "raw_address" (buffer, offset) Special;
    /// A `u32`: the bytes of a raw buffer, or the elements of a structured buffer or of a block's last member.
    BufferLength "buffer_length" (buffer) Special;
    /// The bytes between a structured buffer's elements, which depends on the target's layout.
    BufferStride "buffer_stride" (buffer) Special;
    /// Adds 1 to a buffer's counter and gives the old `u32`; if the immediate is 1, takes 1 and gives the new.
    Counter "counter" (buffer) Special READS | WRITES;

    // Textures. A coordinate ends with the array layer. A read gives four lanes of the texel's scalar, or one scalar
    // if it samples with `compare`; a result that is a tuple has the residency status second. A combined texture has
    // no sampler operand.
    Sample "sample" (texture, [sampler], coordinate, [compare], [bias], [offset], [clamp]) Special CONVERGENT;
    /// Has `lod` or both gradients.
    SampleLevel "sample_level" (texture, [sampler], coordinate, [compare], [lod], [ddx], [ddy], [offset], [clamp]) Special;
    /// Has no offset, one, or one for each texel. The immediate is the channel.
    Gather "gather" (texture, [sampler], coordinate, [compare], [offset], [offset1], [offset2], [offset3]) Special;
    /// The bits of four texels.
    GatherRaw "gather_raw" (texture, sampler, coordinate, [offset]) Special;
    /// From a texture, a typed buffer or, with no coordinate, a subpass input.
    TexelLoad "texel_load" (texture, [coordinate], [lod_or_sample], [offset]) Special READS;
    /// The value has the texture's element type.
    TexelStore "texel_store" (texture, coordinate, [sample], value) Special WRITES;
    TexelAddress "texel_address" (texture, coordinate, [sample]) Special;
    /// `u32`s: the width, height and depth that the shape has, then the layers of an array.
    TextureSize "texture_size" (texture, [lod]) Special;
    TextureLevels "texture_levels" (texture) Special;
    TextureSamples "texture_samples" (texture) Special;
    /// The level of detail, an `f32`: clamped if the immediate is 1.
    TextureLod "texture_lod" (texture, [sampler], coordinate) Special CONVERGENT;
    /// Two `f32`s, for a texture or else for the render target.
    SamplePosition "sample_position" ([texture], sample) Special;
    WriteFeedback "write_feedback" (feedback, texture, sampler, coordinate, [bias], [lod], [ddx], [ddy], [clamp]) Special WRITES | CONVERGENT;
    /// Whether a residency status says that every texel was mapped.
    IsResident "is_resident" (status) Special;

    // Stages.
    /// The immediate is a [`Builtin`](crate::Builtin) that never changes in an invocation.
    SystemValue "system_value" () Special;
    /// The immediate is a [`Builtin`](crate::Builtin) that can change: `HelperLane` or `RayCurrent`.
    SystemState "system_state" () Special READS;
    /// Drops the pixel if the condition holds. The lane may go on as a helper.
    Discard "discard" (condition) Special WRITES;
    /// The immediate is a [`Derivative`](crate::immediate::Derivative).
    Derivative "derivative" (a) Float LANEWISE | CONVERGENT;
    /// The operand is a pixel shader's input, as loaded, or lanes of one; legalisation traces it to its source. So for
    /// the next three.
    EvaluateAtCentroid "evaluate_at_centroid" (input) Special;
    EvaluateAtSample "evaluate_at_sample" (input, sample) Special;
    /// The offset is two `i32`s in sixteenths of a pixel, or two `f32`s in pixels.
    EvaluateAtOffset "evaluate_at_offset" (input, offset) Special;
    InputAtVertex "input_at_vertex" (input, vertex) Special;
    /// Reads the outputs of the stream that the immediate names, and leaves them undefined.
    EmitVertex "emit_vertex" () Special READS | WRITES;
    EndPrimitive "end_primitive" () Special WRITES;
    SetMeshOutputCounts "set_mesh_output_counts" (vertices, primitives) Special WRITES | CONVERGENT;
    /// The payload is a pointer.
    DispatchMesh "dispatch_mesh" (x, y, z, [payload]) Special READS | WRITES | CONVERGENT;
    /// The immediate indexes [`Context::strings`](crate::Context::strings).
    Printf "printf" (value_list) Special WRITES;
    /// A `u64` time: the device's if the immediate is 1, and otherwise the wave's.
    ReadClock "read_clock" () Special READS | WRITES;

    // Waves. A mask is four `u32`s.
    WaveIsFirstLane "wave_is_first_lane" () Special CONVERGENT | READS;
    WaveAny "wave_any" (condition) Special CONVERGENT | READS;
    WaveAll "wave_all" (condition) Special CONVERGENT | READS;
    WaveAllEqual "wave_all_equal" (a) Convert LANEWISE | CONVERGENT | READS;
    WaveBallot "wave_ballot" (condition) Special CONVERGENT | READS;
    /// How many active lanes hold true; only those below this one if the immediate is 1.
    WaveCountBits "wave_count_bits" (condition, [mask]) Special CONVERGENT | READS;
    WaveReadFirst "wave_read_first" (a) Special LANEWISE | CONVERGENT | READS;
    WaveReadLane "wave_read_lane" (a, lane) Special LANEWISE | CONVERGENT | READS;
    /// The immediate is a [`Combine`](crate::immediate::Combine), as in the next.
    WaveReduce "wave_reduce" (a) Special LANEWISE | CONVERGENT | READS;
    /// Over the active lanes below this one, within the mask if there is one. The mask is never split into lanes.
    WavePrefix "wave_prefix" (a, [mask]) Special CONVERGENT | READS;
    /// The mask of the lanes that hold the same value.
    WaveMatch "wave_match" (a) Special CONVERGENT | READS;
    QuadReadLane "quad_read_lane" (a, lane) Special LANEWISE | CONVERGENT;
    /// The immediate is a [`QuadDirection`](crate::immediate::QuadDirection).
    QuadReadAcross "quad_read_across" (a) Special LANEWISE | CONVERGENT;
    QuadAny "quad_any" (condition) Special CONVERGENT;
    QuadAll "quad_all" (condition) Special CONVERGENT;

    // Ray tracing. Payloads, attributes, callable data and queries are pointers to whole variables.
    TraceRay "trace_ray" (scene, flags, mask, hit_offset, hit_stride, miss, origin, min, direction, max, payload) Special READS | WRITES;
    ReportHit "report_hit" (distance, kind, attributes) Special READS | WRITES;
    CallShader "call_shader" (index, data) Special READS | WRITES;
    RayQueryStart "ray_query_start" (query, scene, flags, mask, origin, min, direction, max) Special WRITES;
    RayQueryProceed "ray_query_proceed" (query) Special READS | WRITES;
    RayQueryAbort "ray_query_abort" (query) Special WRITES;
    RayQueryCommitTriangle "ray_query_commit_triangle" (query) Special WRITES;
    RayQueryCommitProcedural "ray_query_commit_procedural" (query, distance) Special WRITES;
    /// The immediate is twice a [`RayQueryField`](crate::immediate::RayQueryField), plus 1 for the committed hit.
    RayQueryGet "ray_query_get" (query) Special READS;

    // Work graphs.
    NodeOutputAt "node_output_at" (outputs, index) Special;
    NodeOutputIsValid "node_output_is_valid" (output) Special;
    /// A handle of output records: a thread's or the group's, as its type says.
    NodeAllocate "node_allocate" (output, count) Special READS | WRITES | CONVERGENT;
    /// Adds empty records: for each thread if the immediate is 1, and otherwise for the group.
    NodeIncrement "node_increment" (output, count) Special WRITES | CONVERGENT;
    /// A pointer to one record.
    NodeRecord "node_record" (records, index) Special;
    NodeRecordCount "node_record_count" (records) Special;
    NodeComplete "node_complete" (records) Special READS | WRITES | CONVERGENT;
    NodeFinishedSharing "node_finished_sharing" (records) Special READS | WRITES | CONVERGENT;
}
