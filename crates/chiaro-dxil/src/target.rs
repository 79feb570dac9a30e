//! What the immediate of a `target` instruction names, between selection and emission.

use chiaro_dxil_module::{DxOp, Effect, Traits};
use chiaro_ir::{Inst, Op};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// A DXIL operation, with the operands that follow its opcode.
    Dx(DxOp),
    /// `(resource, index, is_non_uniform)`: a handle, whose form depends on the shader model and on the bindings.
    Handle,
    /// `(pointer)`: the handle of a resource that is in memory, in a library.
    LoadHandle,
    /// `(pointer, handle)`.
    StoreHandle,
    /// `(root, index...)`: a pointer into memory that keeps its declared type.
    Member,
    /// `(lane...)`: a vector that is stored, or a vector or a matrix that crosses a call.
    Vector,
    /// `(count)`: the bits that a shift reads. As an `and`, the builder would take it for redundant.
    ShiftCount,
    /// `(read)`: the residency status of a read.
    Status,
}

const OWN: [Target; 7] = {
    use Target::*;
    [Handle, LoadHandle, StoreHandle, Member, Vector, ShiftCount, Status]
};

/// The immediate of the first of `OWN`.
const FIRST_OWN: u32 = 1 << 16;

impl Target {
    pub fn encode(self) -> u32 {
        match self {
            Target::Dx(op) => op as u32,
            _ => FIRST_OWN + OWN.iter().take_while(|&&own| own != self).count() as u32,
        }
    }

    pub fn of(inst: &Inst) -> Option<Target> {
        if !matches!(inst.op, Op::Target | Op::TargetConvergent | Op::TargetRead | Op::TargetWrite) {
            return None;
        }
        match inst.imm.checked_sub(FIRST_OWN) {
            Some(index) => Some(OWN[index as usize]),
            None => DxOp::from_number(inst.imm.into()).map(Target::Dx),
        }
    }
}

/// The IR operation that has the effects of a DXIL one, where they do not depend on its operands.
pub fn carrier(op: DxOp) -> Op {
    let traits = op.info().traits;
    match op.class().effect {
        _ if matches!(op, DxOp::WaveGetLaneCount) => Op::Target,
        _ if matches!(op, DxOp::IsHelperLane | DxOp::RayTCurrent) || traits.contains(Traits::WAVE) => Op::TargetRead,
        Effect::None | Effect::Reads if traits.contains(Traits::GRADIENT) => Op::TargetConvergent,
        Effect::None | Effect::Reads => Op::Target,
        _ => Op::TargetWrite,
    }
}
