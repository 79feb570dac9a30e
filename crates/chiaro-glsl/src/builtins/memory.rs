//! Atomics and barriers.

use chiaro_ir::immediate::{Barrier, Combine};
use chiaro_ir::{Op, Scalar, Space, Stage, Type, Value};
use chiaro_source::Result;
use chiaro_spirv_words::{capability, memory_semantics, op as opcode, scope};

use super::Call;
use super::signature::Lowering::{self, With};
use super::signature::spirv;
use crate::profile::{NEVER, Needs};
use crate::shader::Parser;

const GROUPED: &[Stage] = &[Stage::Compute, Stage::Mesh, Stage::Amplification];
const SCOPED: Needs = Needs::extension("KHR_memory_scope_semantics");

const fn barrier(kind: Barrier) -> Lowering {
    Lowering::Op(Op::Barrier, kind.bits())
}

const fn counter(instruction: u32) -> Lowering {
    Lowering::Spirv([instruction; 4], "$0 1 0 $1", Some(capability::AtomicStorageOps))
}

functions! {
    Needs::version(430, 310).or("ARB_shader_storage_buffer_object ARB_compute_shader") => {
        "atomicAdd": "x: t &t t ..." => With(|p, call| p.atomic("Add", call));
        "atomicMin": "x: t &t t ..." => With(|p, call| p.atomic("Min", call));
        "atomicMax": "x: t &t t ..." => With(|p, call| p.atomic("Max", call));
        "atomicAnd": "n: t &t t ..." => With(|p, call| p.atomic("And", call));
        "atomicOr": "n: t &t t ..." => With(|p, call| p.atomic("Or", call));
        "atomicXor": "n: t &t t ..." => With(|p, call| p.atomic("Xor", call));
        "atomicExchange": "x: t &t t ..." => With(|p, call| p.atomic("Exchange", call));
        "atomicCompSwap": "n: t &t t t ..." => With(|p, call| p.atomic("CompSwap", call));
    }
    Needs::NOTHING => {
        "atomicCounter": "uint &atomic_uint" => spirv(opcode::AtomicLoad, "$0 1 0");
        "atomicCounterIncrement": "uint &atomic_uint" => spirv(opcode::AtomicIIncrement, "$0 1 0");
        "atomicCounterDecrement": "uint &atomic_uint" => With(|p, call| {
            let (old, one) = (p.lower(spirv(opcode::AtomicIDecrement, "$0 1 0"), call)?, p.b.u32(1));
            Ok(p.b.apply(Op::ISub, &[old, one]))
        });
    }
    Needs::version(460, NEVER).or("ARB_shader_atomic_counter_ops") => {
        "atomicCounterAdd" | "atomicCounterAddARB": "uint &atomic_uint uint" => counter(opcode::AtomicIAdd);
        "atomicCounterSubtract" | "atomicCounterSubtractARB": "uint &atomic_uint uint" => counter(opcode::AtomicISub);
        "atomicCounterMin" | "atomicCounterMinARB": "uint &atomic_uint uint" => counter(opcode::AtomicUMin);
        "atomicCounterMax" | "atomicCounterMaxARB": "uint &atomic_uint uint" => counter(opcode::AtomicUMax);
        "atomicCounterAnd" | "atomicCounterAndARB": "uint &atomic_uint uint" => counter(opcode::AtomicAnd);
        "atomicCounterOr" | "atomicCounterOrARB": "uint &atomic_uint uint" => counter(opcode::AtomicOr);
        "atomicCounterXor" | "atomicCounterXorARB": "uint &atomic_uint uint" => counter(opcode::AtomicXor);
        "atomicCounterExchange" | "atomicCounterExchangeARB": "uint &atomic_uint uint" => counter(opcode::AtomicExchange);
        "atomicCounterCompSwap" | "atomicCounterCompSwapARB": "uint &atomic_uint uint uint" =>
            Lowering::Spirv([opcode::AtomicCompareExchange; 4], "$0 1 0 0 $2 $1", Some(capability::AtomicStorageOps));
    }
    Needs::extension("EXT_split_barrier").only(GROUPED) => {
        "controlBarrierArrive": "void" => spirv(opcode::ControlBarrierArriveEXT, "2 2 260"),
            "void #int #int #int #int" => With(|p, call| p.scoped_barrier(opcode::ControlBarrierArriveEXT, call));
        "controlBarrierWait": "void" => spirv(opcode::ControlBarrierWaitEXT, "2 2 258"),
            "void #int #int #int #int" => With(|p, call| p.scoped_barrier(opcode::ControlBarrierWaitEXT, call));
    }
    SCOPED => {
        "atomicLoad": "x: t &t int int int" => With(|p, call| p.atomic("Load", call));
        "atomicStore": "x: void &t t int int int" => With(|p, call| p.atomic("Store", call));
        "controlBarrier": "void #int #int #int #int" => With(|p, call| p.scoped_barrier(opcode::ControlBarrier, call));
        "memoryBarrier": "void #int #int #int" => With(|p, call| p.scoped_barrier(opcode::MemoryBarrier, call));
    }
    Needs::version(420, 310).or("ARB_shader_image_load_store") => {
        "memoryBarrier": "void" => barrier(Barrier::STORAGE.union(Barrier::WORKGROUP).union(Barrier::DEVICE_SCOPE));
        "memoryBarrierBuffer" | "memoryBarrierImage" | "memoryBarrierAtomicCounter": "void" => barrier(Barrier::STORAGE.union(Barrier::DEVICE_SCOPE));
    }
    Needs::NOTHING.only(GROUPED) => {
        "barrier": "void" => barrier(Barrier::WORKGROUP.union(Barrier::SYNC).union(Barrier::GROUP_SCOPE));
        "memoryBarrierShared": "void" => barrier(Barrier::WORKGROUP.union(Barrier::GROUP_SCOPE));
        "groupMemoryBarrier": "void" => barrier(Barrier::STORAGE.union(Barrier::WORKGROUP).union(Barrier::GROUP_SCOPE));
    }
    Needs::NOTHING.only(&[Stage::Hull]) => {
        "barrier": "void" => spirv(opcode::ControlBarrier, "2 4 0");
    }
}

impl Parser<'_, '_, '_> {
    /// An atomic function, named without its `atomic`. Its arguments are a pointer, its values, and perhaps a scope and
    /// pairs of storage and semantics.
    pub(super) fn atomic(&mut self, name: &str, call: &Call<'_>) -> Result<Value> {
        let pointer = self.b.type_of(call.args[0]);
        let (Some(scalar), Some(Space::Storage | Space::Workgroup | Space::Physical | Space::Texel)) =
            (pointer.pointee().element(), pointer.space())
        else {
            bail!(call.at, "an atomic function needs a buffer's member, a shared variable or an image");
        };
        let by_kind = |kinds: [(Combine, u32); 3]| {
            kinds[[scalar.is_float(), scalar.is_signed(), true].iter().position(|&is| is).unwrap_or(2)]
        };
        use {Combine::*, opcode::*};
        let (values, (combine, instruction)) = match name {
            "Add" => (1, by_kind([(Add, AtomicFAddEXT), (Add, AtomicIAdd), (Add, AtomicIAdd)])),
            "Min" => (1, by_kind([(FMin, AtomicFMinEXT), (SMin, AtomicSMin), (UMin, AtomicUMin)])),
            "Max" => (1, by_kind([(FMax, AtomicFMaxEXT), (SMax, AtomicSMax), (UMax, AtomicUMax)])),
            "And" => (1, (And, AtomicAnd)),
            "Or" => (1, (Or, AtomicOr)),
            "Xor" => (1, (Xor, AtomicXor)),
            "Exchange" => (1, (Exchange, AtomicExchange)),
            "CompSwap" => (2, (Exchange, AtomicCompareExchange)),
            "Load" => (0, (Exchange, AtomicLoad)),
            "Store" => (1, (Exchange, AtomicStore)),
            _ => bail!(call.at, "there is no atomic operation '{name}'"),
        };
        let (operands, ordering) = call.args.split_at((1 + values).min(call.args.len()));
        let extension = match (scalar.is_float(), scalar.bits(), name) {
            (true, 16, _) | (true, _, "Min" | "Max") => "EXT_shader_atomic_float2",
            (true, 32, "Exchange") if pointer.space() == Some(Space::Texel) => "",
            (true, ..) => "EXT_shader_atomic_float*",
            (false, 64, _) => "EXT_shader_atomic_int64 NV_shader_atomic_int64 NV_gpu_shader5 EXT_shader_image_int64",
            (false, 32, _) => "",
            _ => bail!(call.at, "there are no atomics on 8-bit or 16-bit integers"),
        };
        if !extension.is_empty() && !self.s.profile.has(SCOPED) {
            self.require(Needs::extension(extension), "an atomic of this type", call.at)?;
        }
        if ordering.is_empty() && operands.len() == 1 + values && !matches!(name, "Load" | "Store") {
            if scalar.is_float() && name != "Exchange" && (name, scalar) != ("Add", Scalar::F32) {
                self.need_atomics(scalar, instruction);
                let reach = match pointer.space() {
                    Some(Space::Workgroup) => scope::Workgroup,
                    _ if self.s.profile.vulkan_memory_model => scope::QueueFamily,
                    _ => scope::Device,
                };
                self.s.interface.uses_device_scope |= reach == scope::Device;
                let all = [operands[0], self.b.u32(reach), self.b.u32(0), operands[1]];
                return Ok(self.spirv(instruction, call.ty, &all, 0));
            }
            let (op, imm) = if values == 2 { (Op::AtomicCompareExchange, 0) } else { (Op::Atomic, combine as u32) };
            return Ok(self.b.op_imm(op, call.ty, operands, imm));
        }
        self.require(SCOPED, "an atomic with a scope", call.at)?;
        if ordering.len() != 1 + 2 * values.max(1) {
            bail!(call.at, "wrong number of arguments for an atomic function");
        }
        self.need_atomics(scalar, instruction);
        let mut all = vec![call.args[0]];
        all.extend(self.ordering(instruction, ordering, 1, call)?);
        all.extend(operands[1..].iter().rev());
        Ok(self.spirv(instruction, call.ty, &all, 0))
    }

    fn need_atomics(&mut self, scalar: Scalar, instruction: u32) {
        use capability::*;
        let by_width = |all: [u32; 3]| Some(all[scalar.bits() as usize / 32]);
        if (instruction, scalar.bits()) == (opcode::AtomicFAddEXT, 16) {
            self.need_extension("SPV_EXT_shader_atomic_float_add");
        }
        let needed = match instruction {
            opcode::AtomicFAddEXT => by_width([AtomicFloat16AddEXT, AtomicFloat32AddEXT, AtomicFloat64AddEXT]),
            opcode::AtomicFMinEXT | opcode::AtomicFMaxEXT => {
                by_width([AtomicFloat16MinMaxEXT, AtomicFloat32MinMaxEXT, AtomicFloat64MinMaxEXT])
            }
            _ => (scalar.is_int() && scalar.bits() == 64).then_some(Int64Atomics),
        };
        needed.into_iter().for_each(|capability| self.need(capability));
    }

    /// SPIR-V's operands for some scopes, followed by pairs of storage and semantics.
    fn ordering(&mut self, instruction: u32, args: &[Value], scopes: usize, call: &Call<'_>) -> Result<Vec<Value>> {
        let numbers =
            args.iter().map(|&arg| self.known_integer(arg).map(|number| number as u32)).collect::<Option<Vec<u32>>>();
        let Some(numbers) = numbers else { bail!(call.at, "scopes and semantics must be constants") };
        let (scopes, pairs) = numbers.split_at(scopes);
        if let Some(fault) = pairs.chunks(2).find_map(|pair| semantics_fault(instruction, pair[0], pair[1])) {
            bail!(call.at, "{fault}");
        }
        if let &[storage, equal, other_storage, unequal] = pairs {
            use memory_semantics::*;
            let acquires = equal & (Acquire | AcquireRelease) != 0;
            if unequal & (Release | AcquireRelease) != 0
                || unequal & Acquire != 0 && !acquires
                || unequal & !equal & MakeVisible != 0
                || other_storage & !storage != 0
                || (equal ^ unequal) & Volatile != 0
            {
                bail!(call.at, "a failed comparison cannot release, or order more than one that holds");
            }
        }
        let semantics: Vec<u32> = pairs.chunks(2).map(|pair| pair.iter().fold(0, |all, bits| all | bits)).collect();
        use memory_semantics::{MakeAvailable, MakeVisible, OutputMemory, Volatile};
        if scopes.contains(&scope::QueueFamily)
            || semantics.iter().any(|bits| bits & (MakeAvailable | MakeVisible | OutputMemory | Volatile) != 0)
        {
            self.need(capability::VulkanMemoryModel);
        }
        self.s.interface.uses_device_scope |= scopes.contains(&scope::Device);
        Ok(scopes.iter().chain(&semantics).map(|&number| self.b.u32(number)).collect())
    }

    fn scoped_barrier(&mut self, instruction: u32, call: &Call<'_>) -> Result<Value> {
        let operands = self.ordering(instruction, call.args, call.args.len() - 2, call)?;
        Ok(self.spirv(instruction, Type::VOID, &operands, 0))
    }
}

/// Why an instruction cannot order these kinds of storage in this way.
fn semantics_fault(instruction: u32, storage: u32, semantics: u32) -> Option<&'static str> {
    use memory_semantics::*;
    let order = semantics & (Acquire | Release | AcquireRelease);
    let (acquires, releases) = (order & (Acquire | AcquireRelease) != 0, order & (Release | AcquireRelease) != 0);
    let is_split = matches!(instruction, opcode::ControlBarrierArriveEXT | opcode::ControlBarrierWaitEXT);
    let is_barrier = is_split || matches!(instruction, opcode::ControlBarrier | opcode::MemoryBarrier);
    let faults = [
        (semantics & !(order | MakeAvailable | MakeVisible | Volatile) != 0, "these are not memory semantics"),
        (
            storage & !(UniformMemory | WorkgroupMemory | ImageMemory | OutputMemory) != 0,
            "these are not storage semantics",
        ),
        (order.count_ones() > 1, "only one of acquire, release and both can be given"),
        (order != 0 && storage == 0, "acquiring or releasing needs storage semantics"),
        (order == 0 && storage != 0, "storage semantics need acquiring or releasing"),
        (order == 0 && instruction == opcode::MemoryBarrier, "a memory barrier must acquire or release"),
        (
            acquires && matches!(instruction, opcode::AtomicStore | opcode::ControlBarrierArriveEXT),
            "this cannot acquire",
        ),
        (releases && matches!(instruction, opcode::AtomicLoad | opcode::ControlBarrierWaitEXT), "this cannot release"),
        (semantics & MakeAvailable != 0 && !releases, "making writes available needs releasing"),
        (semantics & MakeVisible != 0 && !acquires, "making writes visible needs acquiring"),
        (semantics & Volatile != 0 && is_barrier, "a barrier cannot be volatile"),
    ];
    faults.into_iter().find(|fault| fault.0).map(|fault| fault.1)
}
