//! Each use of an id: that it is defined, that its definition dominates it, and that its sort can be used there.

use crate::facts::{FIRST_EXTENSION, Facts, Site, Stages, declares_variable};
use crate::flow::Flow;
use crate::{declarations, image, memory, requirements};
use chiaro_spirv_words::op::*;
use chiaro_spirv_words::{IdMap, Instruction, Kind, Set, debug_info, decoration, grammar, storage_class};
use rustc_hash::FxHashSet;

/// Where an instruction is.
pub struct Position<'a> {
    pub index: usize,
    /// Its function, and the index there of its block.
    pub inside: Option<(&'a Flow<'a>, usize)>,
}

pub struct Uses<'a> {
    facts: &'a Facts<'a>,
    forward_pointers: FxHashSet<u32>,
    /// The global variables that each function names.
    pub globals: Vec<Vec<u32>>,
    /// For each global, the stages that use it, and how many functions had been started at its last use.
    users: IdMap<(Stages, u32)>,
}

impl<'a> Uses<'a> {
    pub fn new(facts: &'a Facts<'a>) -> Uses<'a> {
        Uses { facts, forward_pointers: FxHashSet::default(), globals: Vec::new(), users: facts.id_map() }
    }

    pub fn start_function(&mut self) {
        self.globals.push(Vec::new());
    }

    /// The stages whose functions name a global variable or a composite constant.
    pub fn stages_using(&self, id: u32) -> Stages {
        self.users.get(id).0
    }

    /// Checks every operand. Fails if an id is not defined in time.
    #[inline]
    pub fn check(&mut self, at: Site, position: &Position) -> bool {
        let (inst, bound) = (at.inst, at.bound());
        check!(at, inst.result < bound, "%{} is not below the id bound, {bound}", inst.result);
        if inst.result_type != 0 {
            if at.result().id == 0 || at.index_of(inst.result_type) >= Some(position.index) {
                at.faults.basic(|| at.fail("", format_args!("%{} is not an earlier type", inst.result_type)));
                return false;
            }
            let function_type = at.result().op == TypeFunction && at.op != Undef;
            check!(at, !function_type, "a value cannot have a function type");
            if at.is_logical_pointer(at.result()) {
                memory::check_pointer_result(at);
            }
        }
        if at.op == TypeForwardPointer {
            self.forward_pointers.insert(at.arg(0));
        }
        let mut defined = true;
        for operand in at.operands(inst) {
            match operand.kind {
                Kind::IdRef | Kind::IdScope | Kind::IdMemorySemantics => defined &= self.id(at, position, operand.at),
                Kind::LiteralInteger => {}
                kind => requirements::check_enumerant(at, kind, operand.value()),
            }
        }
        defined
    }

    #[inline]
    fn id(&mut self, at: Site, position: &Position, slot: usize) -> bool {
        let id = at.arg(slot);
        let found = at.index_of(id).filter(|&index| index < position.index || self.may_look_ahead(at, slot));
        let Some(index) = found else {
            let when = if at.index_of(id).is_some() { "before this use" } else { "anywhere" };
            at.faults.basic(|| at.fail("", format_args!("%{id} is not defined {when}")));
            return false;
        };
        let def = &self.facts.instructions[index];
        if index < at.globals.len() {
            if position.inside.is_some()
                && matches!(def.opcode, Variable | UntypedVariableKHR | ConstantComposite | SpecConstantComposite)
            {
                self.record_global(at, def);
            }
        } else if let Some((flow, block)) = position.inside {
            check_dominance(at, flow, block, def, index);
        }
        if def.result_type == 0 {
            check_typeless(at, def, slot);
        } else {
            check_value(at, def, slot);
        }
        true
    }

    fn record_global(&mut self, at: Site, def: &Instruction) {
        let started = self.globals.len() as u32;
        let (stages, last) = self.users.slot(def.result);
        *stages |= at.stages;
        if std::mem::replace(last, started) != started && declares_variable(def.opcode) {
            self.globals[started as usize - 1].push(def.result);
        }
    }

    fn may_look_ahead(&self, at: Site, slot: usize) -> bool {
        let id = at.arg(slot);
        match at.op {
            GroupDecorate | GroupMemberDecorate | BranchConditional | Switch => slot > 0,
            Phi | Branch | SelectionMerge | LoopMerge | TypeForwardPointer | ExtInstWithForwardRefsKHR => true,
            ExtInst => {
                let old_debug_info = matches!(
                    at.import_of(at.inst).and_then(|import| import.set),
                    Some(Set::DebugInfo | Set::OpenClDebugInfo)
                );
                let ahead = match at.arg(1) {
                    debug_info::DebugFunction => slot == 11,
                    debug_info::DebugTypeComposite => slot >= 10,
                    _ => false,
                };
                old_debug_info && ahead
            }
            opcode if grammar::declares_type(opcode) => self.forward_pointers.contains(&id),
            opcode => describes(opcode) || (takes_function(opcode) && at.def(id).opcode == Function),
        }
    }
}

/// Whether an instruction only says something about the ids that it names.
fn describes(opcode: u32) -> bool {
    matches!(
        opcode,
        Name | MemberName | EntryPoint | ExecutionMode | ExecutionModeId | Decorate..=GroupMemberDecorate | DecorateId
            | DecorateString | MemberDecorateString | MemberDecorateIdEXT | GraphEntryPointARM
            | ConditionalExtensionINTEL..=ConditionalCapabilityINTEL
    )
}

/// Whether an instruction describes the code, and is no part of its meaning.
fn is_remark(facts: &Facts, inst: &Instruction) -> bool {
    let debug_info = |set| matches!(set, Some(Set::DebugInfo | Set::OpenClDebugInfo));
    describes(inst.opcode) || facts.import_of(inst).is_some_and(|import| import.non_semantic || debug_info(import.set))
}

fn takes_function(opcode: u32) -> bool {
    matches!(
        opcode,
        FunctionCall | EnqueueKernel
            ..=GetKernelPreferredWorkGroupSizeMultiple
                | GetKernelLocalSizeForSubgroupCount
                | GetKernelMaxNumSubgroups
                | CooperativeMatrixReduceEXT
                | CooperativeMatrixLoadTensorNV
                | CooperativeMatrixPerElementOpEXT
                | ConstantFunctionPointerINTEL
                | TaskSequenceCreateALTERA
    )
}

/// Whether this word of an operation's operands is a type.
fn takes_type(at: Site, slot: usize) -> bool {
    match at.op {
        SpecConstantOp => slot > 0 && takes_type(at.wrapped(0), slot - 1),
        Function | UntypedVariableKHR => slot == 1,
        CooperativeMatrixLengthKHR
        | CooperativeMatrixLengthNV
        | UntypedAccessChainKHR
        | UntypedInBoundsAccessChainKHR
        | UntypedPtrAccessChainKHR
        | UntypedInBoundsPtrAccessChainKHR
        | UntypedArrayLengthKHR
        | ConstantSizeOfEXT
        | UntypedImageTexelPointerEXT
        | AbortKHR
        | AsmINTEL
        | IsNodePayloadValidAMDX
        | UntypedVariableLengthArrayINTEL
        | SizeOf => slot == 0,
        TypeForwardPointer | TypeStructContinuedINTEL => true,
        opcode => grammar::declares_type(opcode),
    }
}

#[inline]
fn check_dominance(at: Site, flow: &Flow, block: usize, def: &Instruction, index: usize) {
    let id = def.result;
    if !flow.function.range.contains(&index) {
        let shared = def.opcode == Function || at.function_of(id).is_none();
        return check!(at, shared, "%{id} belongs to another function");
    }
    let Some(current) = flow.blocks.get(block) else { return };
    if def.opcode == SampledImage && at.op != Phi && !is_remark(&at, at.inst) {
        check!(at, index > current.start, "the sampled image %{id} must be made in the block that uses it");
    }
    if index < current.start && def.opcode != Label && at.op != Phi {
        check!(at, flow.is_available(index, block), "the definition of %{id} does not dominate this use");
    }
}

fn check_typeless(at: Site, def: &Instruction, slot: usize) {
    let (id, remark) = (def.result, || is_remark(&at, at.inst));
    match def.opcode {
        Label => check!(at, (Phi..=Switch).contains(&at.op) || remark(), "the label %{id} is not a value"),
        String | ExtInstImport => check!(
            at,
            at.inst.is_extended() || matches!(at.op, Source | Line) || remark() || at.op >= FIRST_EXTENSION,
            "%{id} is not a value"
        ),
        DecorationGroup => {
            let allowed =
                matches!(at.op, Name | Decorate | DecorateId | DecorateString) || (at.inst.is_extended() && remark());
            let applied = matches!(at.op, GroupDecorate | GroupMemberDecorate) && slot == 0;
            check!(at, allowed || applied, "the decoration group %{id} can only be named, decorated or applied");
        }
        TypeFunction => {
            let pointer = at.op == TypePointer && at.has(chiaro_spirv_words::capability::FunctionPointersINTEL);
            check!(
                at,
                matches!(at.op, Function | AsmINTEL) || pointer || remark(),
                "only OpFunction can use the function type %{id}"
            );
        }
        opcode if grammar::declares_type(opcode) => {
            check!(at, takes_type(at, slot) || remark(), "the type %{id} is not a value")
        }
        _ => {}
    }
}

#[inline]
fn check_value(at: Site, def: &Instruction, slot: usize) {
    let (id, ty, remark) = (def.result, at.facts.ty(def.result_type), || is_remark(&at, at.inst));
    match def.opcode {
        Function => return check!(at, takes_function(at.op) || remark(), "the function %{id} is not a value"),
        ExtInst | ExtInstWithForwardRefsKHR => {
            let non_semantic = at.import_of(def).is_some_and(|import| import.non_semantic);
            check!(at, !non_semantic || remark(), "%{id} is non-semantic, so only other such instructions can use it");
        }
        SpecConstantOp if at.stages.contains(Stages::FAST_MATH_DEFAULT) => {
            let old = at.decorations.on(id).iter().any(declarations::is_old_fast_math);
            check!(at, !old, "%{id} has NoContraction or Fast, which an entry point with FPFastMathDefault cannot use");
        }
        SampledImage if !remark() => image::check_sampled_image_use(at, id),
        FConvert if at.decorations.has(id, decoration::FPRoundingMode) && !remark() => check_rounded_use(at, id, slot),
        _ => {}
    }
    if ty.is_pointer() {
        if at.stages.intersects(Stages::MODELS) {
            memory::check_storage_stages(at, ty.storage());
        }
        if at.is_logical_pointer(ty) && !remark() {
            memory::check_pointer_operand(at, id, ty);
        }
    } else if ty.holds.intersects(at.storage_only) {
        let allowed = matches!(at.op, CopyObject | Store | FConvert | UConvert | SConvert) || remark();
        check!(at, allowed, "without the capability for its 8- or 16-bit type, %{id} can only be stored or converted");
    } else if matches!(ty.op, TypeImage | TypeSampledImage) && !remark() {
        image::check_processing_use(at, id);
    }
}

/// A shader can only round explicitly on the way to 16-bit memory.
fn check_rounded_use(at: Site, id: u32, slot: usize) {
    use storage_class::*;
    if !at.has(chiaro_spirv_words::capability::Shader) || at.op == FConvert {
        return;
    }
    let pointer = at.operand(0);
    let external =
        matches!(pointer.storage(), StorageBuffer | PhysicalStorageBuffer | Uniform | PushConstant | Input | Output);
    let stored = at.op == Store && slot == 1 && at.value(id).width == 16 && external;
    check!(at, stored, "%{id} has a rounding mode, so it can only be stored as 16 bits, in a buffer or an interface");
}
