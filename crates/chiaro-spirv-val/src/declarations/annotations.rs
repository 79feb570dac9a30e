//! Decorations: how each is spelled, what it can decorate, and which exclude each other.

use crate::facts::{Class, Decoration, Facts, Holds, Site, Stages, WHOLE, declares_constant, declares_variable};
use crate::report::{name, noun};
use crate::signature::{I32, check_execution_scope, check_id};
use chiaro_spirv_words::decoration::*;
use chiaro_spirv_words::{
    Instruction, Kind, Set, built_in, capability, fp_fast_math_mode, fp_rounding_mode, grammar, memory_model, op,
    opencl, storage_class,
};

/// Decorations that cannot be on the same id or member.
const EXCLUSIVE: [(u32, u32); 7] = [
    (Block, BufferBlock),
    (RowMajor, ColMajor),
    (Restrict, Aliased),
    (RestrictPointer, AliasedPointer),
    (Offset, OffsetIdEXT),
    (ArrayStride, ArrayStrideIdEXT),
    (FPFastMathMode, NoContraction),
];

/// What a decoration can be on.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Target {
    Anything,
    /// Anything but a member.
    Id,
    Member,
    Struct,
    ArrayOrPointerType,
    SpecConstant,
    Variable,
    VariableOrMember,
    /// A variable or a pointer parameter.
    MemoryObject,
    MemoryObjectOrMember,
}

fn target(kind: u32) -> Target {
    match kind {
        SpecId => Target::SpecConstant,
        Block | BufferBlock | GLSLShared | GLSLPacked | CPacked => Target::Struct,
        ArrayStride | ArrayStrideIdEXT => Target::ArrayOrPointerType,
        RowMajor | ColMajor | MatrixStride | OffsetIdEXT => Target::Member,
        NoPerspective | Flat | Patch | Centroid | Sample | Restrict | Volatile | Coherent | NonWritable
        | NonReadable | XfbBuffer | XfbStride | Component | Stream | PerPrimitiveEXT | PerVertexKHR => {
            Target::MemoryObjectOrMember
        }
        Aliased | RestrictPointer | AliasedPointer => Target::MemoryObject,
        Invariant | Location => Target::VariableOrMember,
        Constant | Index | Binding | DescriptorSet | InputAttachmentIndex => Target::Variable,
        Uniform
        | UniformId
        | SaturatedConversion
        | FuncParamAttr..=NoContraction
        | Alignment..=MaxByteOffsetId
        | NoSignedWrap
        | NoUnsignedWrap
        | NonUniform
        | CounterBuffer => Target::Id,
        _ => Target::Anything,
    }
}

pub fn check_member(at: Site, id: u32, member: u32) {
    let ty = at.def(id);
    check!(
        at,
        ty.opcode == op::TypeStruct && (member as usize) < ty.args.len(),
        "%{id} is not a struct with a member {member}"
    );
}

pub fn check_fast_math(at: Site, mask: u32) {
    use fp_fast_math_mode::*;
    let needed = AllowContract | AllowReassoc;
    check!(
        at,
        mask & AllowTransform == 0 || mask & needed == needed,
        "AllowTransform needs AllowContract and AllowReassoc"
    );
}

pub fn check_instruction(at: Site) {
    if matches!(at.op, op::GroupDecorate | op::GroupMemberDecorate) {
        check!(at, at.def(at.arg(0)).opcode == op::DecorationGroup, "%{} is not a decoration group", at.arg(0));
        let mut targets = at.args_from(1).to_vec();
        if at.op == op::GroupMemberDecorate {
            return targets.chunks(2).for_each(|pair| check_member(at, pair[0], pair[1]));
        }
        targets.sort_unstable();
        return check!(at, targets.windows(2).all(|pair| pair[0] != pair[1]), "a target is listed twice");
    }
    let Some(found) = Decoration::of(at.inst) else { return };
    if found.member != WHOLE || !matches!(at.op, op::Decorate | op::DecorateId | op::DecorateString) {
        check_member(at, found.target, found.member);
    }
    let by_id = matches!(at.op, op::DecorateId | op::MemberDecorateIdEXT);
    check!(
        at,
        by_id == (at.ids(at.inst).count() > 1),
        "exactly the decorations whose operands are ids take OpDecorateId"
    );
    check!(
        at,
        at.op != op::MemberDecorateIdEXT || found.kind == OffsetIdEXT,
        "this instruction can only give OffsetIdEXT"
    );
    if by_id {
        check!(
            at,
            at.def(found.target).opcode != op::DecorationGroup,
            "a group cannot have a decoration whose operands are ids"
        );
        for &id in found.parameters.iter().filter(|_| found.kind != CounterBuffer) {
            check!(at, at.index_of(id) < at.index_of(found.target), "%{id} must be defined before the target");
        }
    }
    match found.kind {
        FPFastMathMode => check_fast_math(at, found.value()),
        GLSLShared | GLSLPacked => vulkan!(at, "GLSLShared-04669", false, "Vulkan has no GLSLShared or GLSLPacked"),
        UniformId => check_execution_scope(at, found.value()),
        ArrayStrideIdEXT | OffsetIdEXT => {
            check_id(at, found.value(), &I32.constant());
            check!(at, found.kind == OffsetIdEXT || at.integer(found.value()) != Some(0), "a stride cannot be 0");
        }
        FPRoundingMode => {
            let nearest_or_zero = matches!(found.value(), fp_rounding_mode::RTE | fp_rounding_mode::RTZ);
            vulkan!(at, "FPRoundingMode-04675", nearest_or_zero, "the rounding mode must be RTE or RTZ");
        }
        Coherent | Volatile => check!(
            at,
            at.memory_model != memory_model::Vulkan,
            "the Vulkan memory model has no Coherent or Volatile decorations"
        ),
        _ => {}
    }
}

/// Checks each decoration against its target, after groups have been spread.
pub fn check_all(facts: &Facts) {
    let mut previous = None;
    for found in &facts.decorations.all {
        let (at, def) = (facts.at(found.inst), facts.def(found.target));
        let (id, kind) = (found.target, name(Kind::Decoration, found.kind));
        let direct = matches!(at.op, op::Decorate | op::MemberDecorate | op::DecorateId | op::MemberDecorateIdEXT)
            && at.arg(0) == id;
        if direct && !matches!(found.kind, UserSemantic | FuncParamAttr | UserTypeGOOGLE..) {
            let key = Some((id, found.member, found.kind));
            check!(at, std::mem::replace(&mut previous, key) != key, "%{id} already has {kind} here");
        }
        for (_, other) in EXCLUSIVE.iter().filter(|pair| pair.0 == found.kind) {
            let alone = facts.decorations.member(id, found.member, *other).is_none();
            check!(at, alone, "%{id} cannot have both {kind} and {}", name(Kind::Decoration, *other));
        }
        let wanted = target(found.kind);
        if def.opcode != op::DecorationGroup
            && verify!(at, !direct || fits(facts, wanted, found, def), "the target of {kind} must be {}", noun(wanted))
        {
            check_meaning(at, found, def);
            if declares_variable(def.opcode) {
                check_storage(at, found, def.arg(0));
            }
        }
    }
}

fn fits(facts: &Facts, wanted: Target, found: &Decoration, def: &Instruction) -> bool {
    let (member, variable) = (found.member != WHOLE, declares_variable(def.opcode));
    let declares =
        variable || matches!(def.opcode, op::FunctionParameter | op::RawAccessChainNV | op::BufferPointerEXT);
    let object = declares && facts.ty(def.result_type).is_pointer();
    match wanted {
        Target::Anything => true,
        Target::Member | Target::VariableOrMember | Target::MemoryObjectOrMember if member => true,
        _ if member => false,
        Target::Id => true,
        Target::Member => false,
        Target::Struct => def.opcode == op::TypeStruct,
        Target::ArrayOrPointerType => {
            matches!(
                def.opcode,
                op::TypeArray
                    | op::TypeRuntimeArray
                    | op::TypePointer
                    | op::TypeUntypedPointerKHR
                    | op::TypeNodePayloadArrayAMDX
            )
        }
        Target::SpecConstant => matches!(
            def.opcode,
            op::SpecConstantTrue..=op::SpecConstant | op::SpecConstantDataKHR | op::SpecConstantStringAMDX
        ),
        Target::Variable | Target::VariableOrMember => variable,
        Target::MemoryObject | Target::MemoryObjectOrMember => object,
    }
}

fn check_meaning(at: Site, found: &Decoration, def: &Instruction) {
    let (whole, ty) = (found.member == WHOLE, at.ty(def.result_type));
    match found.kind {
        BuiltIn if whole => {
            let tiled = at.has(capability::TileShadingQCOM) && declares_variable(def.opcode);
            let sized = found.value() == built_in::WorkgroupSize && at.has(capability::Shader) && !tiled;
            let fits = if sized { declares_constant(def.opcode) } else { declares_variable(def.opcode) };
            check!(
                at,
                vuid = if sized { "WorkgroupSize-WorkgroupSize-04426" } else { "" },
                fits,
                "a built-in is a variable, a member or, for a shader's WorkgroupSize, a constant"
            );
        }
        UTFEncodedKHR if whole => {
            let (text, letter) = (at.ty(found.target), at.element(at.ty(found.target)));
            check!(
                at,
                text.is_array() && letter.op == op::TypeInt && letter.width == 8,
                "only an array of 8-bit integers can be text"
            );
        }
        RelaxedPrecision if whole => {
            check!(at, !grammar::declares_type(def.opcode), "a type cannot have RelaxedPrecision")
        }
        Uniform | UniformId => check!(at, ty.id != 0 && ty.op != op::TypeVoid, "only a value can be uniform"),
        NoSignedWrap | NoUnsignedWrap => {
            let wraps = matches!(
                def.opcode,
                op::IAdd
                    | op::ISub
                    | op::IMul
                    | op::ShiftLeftLogical
                    | op::SNegate
                    | op::ExtInst
                    | op::ExtInstWithForwardRefsKHR
            );
            check!(at, wraps, "only integer arithmetic that can wrap can promise not to");
        }
        FPRoundingMode => check_rounding(at, def),
        NoContraction | FPFastMathMode => {
            let defaults = at
                .function_of(found.target)
                .is_some_and(|index| at.functions[index].stages.contains(Stages::FAST_MATH_DEFAULT));
            check!(
                at,
                !(defaults && is_old_fast_math(found)),
                "an entry point with FPFastMathDefault cannot use NoContraction or Fast"
            );
        }
        NonWritable | NonReadable if whole => check_access_limit(at, found.kind, def),
        Component => check_component(at, found, def),
        ArrayStrideIdEXT | OffsetIdEXT => {
            check!(
                at,
                at.ty(found.target).holds.contains(Holds::DESCRIPTOR),
                "only a type that holds descriptors is laid out by ids"
            );
        }
        CooperativeMatrixTransposeEXT => {
            let converts = matches!(def.opcode, op::ConvertFToU..=op::FConvert | op::CooperativeMatrixConvertUseEXT);
            check!(at, converts && ty.is_cooperative(), "only a conversion of a cooperative matrix can transpose");
        }
        _ => {}
    }
}

/// Whether the decoration is of the sort that `FPFastMathDefault` replaces.
pub fn is_old_fast_math(found: &Decoration) -> bool {
    found.kind == NoContraction || (found.kind == FPFastMathMode && found.value() & fp_fast_math_mode::Fast != 0)
}

fn check_rounding(at: Site, def: &Instruction) {
    let root = at.import_of(def).is_some_and(|import| import.set == Some(Set::OpenCl)) && def.arg(1) == opencl::sqrt;
    let allowed = match def.opcode {
        op::FConvert => true,
        _ if at.has(capability::Shader) => false,
        opcode if opcode == op::FDiv || root => at.has(capability::RoundedDivideSqrtINTEL),
        opcode => matches!(opcode, op::ConvertFToU..=op::ConvertUToF),
    };
    check!(at, allowed, "this instruction cannot have a rounding mode");
}

fn check_access_limit(at: Site, kind: u32, def: &Instruction) {
    let pointer = at.ty(def.result_type);
    let data = at.unarrayed(if declares_variable(def.opcode) { at.data_type(def) } else { at.pointee(pointer) });
    let allowed = match pointer.storage() {
        _ if def.opcode == op::RawAccessChainNV || at.options.before_hlsl_legalization => true,
        storage if def.opcode == op::BufferPointerEXT => storage != storage_class::Uniform || kind != NonWritable,
        storage_class::Function | storage_class::Private
            if kind == NonWritable && at.since(4) && declares_variable(def.opcode) =>
        {
            true
        }
        _ if pointer.op != op::TypePointer => true,
        storage_class::Uniform | storage_class::StorageBuffer => at.is_block(data),
        storage => {
            (data.op == op::TypeImage && data.arg(5) != 1)
                || (data.op == op::TypeTensorARM && storage == storage_class::UniformConstant)
        }
    };
    check!(
        at,
        allowed,
        "only a storage image, a buffer, a tensor or, from SPIR-V 1.4, a private variable can limit its access"
    );
}

fn check_component(at: Site, found: &Decoration, def: &Instruction) {
    let pointer = at.ty(def.result_type);
    let data = if found.member == WHOLE {
        let interface = matches!(pointer.storage(), storage_class::Input | storage_class::Output);
        check!(at, interface || def.opcode == op::FunctionParameter, "only inputs and outputs have components");
        at.pointee(pointer)
    } else {
        at.ty(def.arg(found.member as usize))
    };
    let (ty, first) = (at.innermost(data), found.value());
    if at.vulkan {
        require!(
            at,
            vuid = "Component-10583",
            ty.is_scalar_or_vector(Class::NUMBER),
            "only numbers and their vectors have components"
        );
        require!(at, vuid = "Component-04920", first <= 3, "the last component is 3");
        let (vuid, each) = if ty.width == 64 { ("Component-04922", 2) } else { ("Component-04921", 1) };
        vulkan!(
            at,
            "Component-07703",
            each == 1 || ty.count <= 2,
            "a 64-bit vector with a component has at most 2 elements"
        );
        vulkan!(at, "Component-04923", first % each == 0, "a 64-bit value starts at component 0 or 2");
        vulkan!(at, vuid, ty.count <= (4 - first) / each, "the value runs past component 3");
    }
}

fn check_storage(at: Site, found: &Decoration, storage: u32) {
    use storage_class::{Input, Output, StorageBuffer, TileAttachmentQCOM, TileImageEXT, UniformConstant};
    let interface = matches!(storage, Input | Output);
    let rays = matches!(
        storage,
        storage_class::CallableDataKHR
            ..=storage_class::ShaderRecordBufferKHR
                | storage_class::HitObjectAttributeNV
                | storage_class::HitObjectAttributeEXT
    );
    let (vuid, allowed) = match found.kind {
        Component if storage == TileAttachmentQCOM => ("TileAttachmentQCOM-10696", false),
        Location | Component => ("Location-06672", interface || rays || storage == TileImageEXT),
        BuiltIn if matches!(found.value(), built_in::ResourceHeapEXT | built_in::SamplerHeapEXT) => {
            ("", storage == UniformConstant)
        }
        Index => ("", storage == Output),
        Binding | DescriptorSet => (
            "DescriptorSet-06491",
            matches!(storage, StorageBuffer | storage_class::Uniform | UniformConstant | TileAttachmentQCOM),
        ),
        InputAttachmentIndex => ("InputAttachmentIndex-06678", storage == UniformConstant),
        Flat | NoPerspective | Centroid | Sample => ("Flat-04670", interface),
        PerVertexKHR => ("PerVertexKHR-06777", storage == Input),
        _ => return,
    };
    vulkan!(
        at,
        vuid,
        allowed,
        "{} cannot be on a variable in {}",
        name(Kind::Decoration, found.kind),
        name(Kind::StorageClass, storage)
    );
    if matches!(found.kind, Location | Component) {
        let built_in = at.decorations.has(found.target, BuiltIn)
            || at.decorations.anywhere(at.innermost(at.data_type(at.def(found.target))).id, BuiltIn);
        vulkan!(at, "Location-04915", !built_in, "a built-in has no location or component");
    }
}
