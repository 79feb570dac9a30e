//! The counts of instructions that the reflection part records.

use crate::llvm::*;

numbered! {
    pub enum Counter {
        LocalArrayBytes = 0: "array_local_bytes", LocalArrayAccesses = 1: "array_local_ldst",
        StaticArrayBytes = 2: "array_static_bytes", StaticArrayAccesses = 3: "array_static_ldst",
        SharedArrayBytes = 4: "array_tgsm_bytes", SharedArrayAccesses = 5: "array_tgsm_ldst",
        Atomics = 6: "atomic", Barriers = 7: "barrier", Branches = 8: "branches", Floats = 9: "floats",
        Cuts = 10: "gs_cut", Emits = 11: "gs_emit", Instructions = 12: "insts", Ints = 13: "ints",
        InputLoads = 14: "sig_ld", OutputStores = 15: "sig_st", BiasedSamples = 16: "tex_bias",
        Comparisons = 17: "tex_cmp", GradientSamples = 18: "tex_grad", Loads = 19: "tex_load",
        Samples = 20: "tex_norm", Stores = 21: "tex_store", Uints = 22: "uints",
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counters([u32; Counter::ALL.len()]);

impl Counters {
    pub const METADATA: &str = "dx.counters";

    pub fn get(&self, counter: Counter) -> u32 {
        self.0[counter as usize]
    }

    fn add(&mut self, counter: Counter, amount: u64) {
        self.0[counter as usize] = self.0[counter as usize].wrapping_add(amount as u32);
    }

    /// Counts a module's code.
    pub fn of(module: &Module) -> Counters {
        let (mut counts, none) = (Counters::default(), Body::default());
        for (id, _) in module.live_globals() {
            counts.add_array(module, &none, id.into());
        }
        for (_, body) in module.bodies() {
            body.layout.iter().for_each(|&block| counts.add(Counter::Instructions, body.block(block).len() as u64));
            body.unordered().for_each(|inst| counts.add_instruction(module, body, inst));
        }
        counts
    }

    fn add_array(&mut self, module: &Module, body: &Body, variable: Value) {
        if let Some((ty, [bytes, _])) = array_behind(module, body, variable) {
            self.add(bytes, module.types.size(ty, module.native_16bit));
        }
    }

    #[inline]
    fn add_instruction(&mut self, module: &Module, body: &Body, inst: Inst) {
        use BinaryOp::*;
        let counter = match body.inst(inst).op {
            Op::Binary(op, _) if op.is_float() => Counter::Floats,
            Op::Binary(Add | Sub | Mul | SDiv | SRem | AShr, _) | Op::Cast(CastOp::Trunc | CastOp::SExt) => {
                Counter::Ints
            }
            Op::Binary(..) | Op::Cast(CastOp::ZExt) => Counter::Uints,
            Op::Cast(op) if (CastOp::FpToUi..=CastOp::FpExt).contains(&op) => Counter::Floats,
            Op::Compare(predicate, _) if predicate.is_float() => Counter::Floats,
            Op::Compare(..) => Counter::Ints,
            Op::Atomic(_) | Op::CompareExchange => Counter::Atomics,
            Op::Br if body.operands(inst).len() > 1 => Counter::Branches,
            Op::Alloca { .. } => return self.add_array(module, body, inst.into()),
            Op::Load { .. } | Op::Store { .. }
                if let Some((_, it)) = array_behind(module, body, body.operands(inst)[0]) =>
            {
                it[1]
            }
            Op::Dx(op) => return counters_of(op as u32).iter().for_each(|&counter| self.add(counter, 1)),
            _ => return,
        };
        self.add(counter, 1);
    }

    /// Those that a module's metadata records.
    pub fn recorded(module: &Module) -> Counters {
        let (metadata, mut counts) = (&module.metadata, Counters::default());
        let pairs = metadata.find(Counters::METADATA).and_then(|nodes| metadata.operands(*nodes.first()?));
        for &[name, count] in pairs.unwrap_or_default().as_chunks().0 {
            if let (MdDef::String(name), &MdDef::Value(count)) = (metadata.get(name), metadata.get(count))
                && let Some((counter, count)) = Counter::from_name(name).zip(module.constants.as_int(count))
            {
                counts.add(counter, count);
            }
        }
        counts
    }

    /// The node that records those that are not zero.
    pub(crate) fn node(&self, module: &mut Module) -> Md {
        let counted = Counter::ALL.iter().zip(self.0).filter(|(_, count)| *count != 0);
        let pairs: Vec<Md> =
            counted.flat_map(|(it, count)| [module.metadata.string(it.name()), module.md_i32(count)]).collect();
        module.metadata.node(&pairs)
    }
}

/// What a DXIL operation counts as, by its number.
fn counters_of(op: u32) -> &'static [Counter] {
    use Counter::*;
    match op {
        4 | 103 | 104 => &[InputLoads],
        5 | 106 | 171 | 172 => &[OutputStores],
        6..=29 | 35 | 36 | 47 | 54..=56 | 162 => &[Floats],
        37 | 38 | 41 | 48 | 51 | 163 => &[Ints],
        30..=34 | 39 | 40 | 42..=45 | 49 | 50 | 52 | 53 | 164 => &[Uints],
        60 | 62 | 73 | 223 => &[Samples],
        61 => &[BiasedSamples],
        63 => &[GradientSamples],
        64 | 65 | 74 | 224 | 254 | 255 => &[Comparisons],
        66 | 68 | 139 => &[Loads],
        67 | 69 | 140 | 174..=177 | 225 => &[Stores],
        70 | 78 | 79 => &[Atomics],
        80 | 244..=246 => &[Barriers],
        97 => &[Emits],
        98 => &[Cuts],
        99 => &[Emits, Cuts],
        _ => &[],
    }
}

/// The array that a pointer is into, if it is one that can change, and the counters of its bytes and of its accesses.
fn array_behind(module: &Module, body: &Body, mut pointer: Value) -> Option<(Type, [Counter; 2])> {
    use Counter::*;
    let is_step = |op| matches!(op, Op::GetElementPtr { .. } | Op::Cast(CastOp::BitCast | CastOp::AddrSpaceCast));
    // Code that has not been validated may define a pointer by itself.
    for _ in 0..MAX_DEPTH {
        pointer = match (pointer.as_inst(), module.constants.of(pointer)) {
            (Some(inst), _) if is_step(body.inst(inst).op) => body.operands(inst)[0],
            (_, Some(Constant::Expression(op, operands))) if is_step(*op) => operands[0],
            _ => break,
        };
    }
    let pointer_type = module.type_in(body, pointer);
    let counters = match (pointer.kind(), module.types.space(pointer_type)?) {
        (ValueKind::Inst(inst), _) if matches!(body.inst(inst).op, Op::Alloca { .. }) => {
            [LocalArrayBytes, LocalArrayAccesses]
        }
        (ValueKind::Global(_), AddressSpace::GROUP_SHARED) => [SharedArrayBytes, SharedArrayAccesses],
        (ValueKind::Global(id), _) if !module.global(id).constant && module.global(id).linkage == Linkage::Internal => {
            [StaticArrayBytes, StaticArrayAccesses]
        }
        _ => return None,
    };
    let ty = module.types.pointee(pointer_type)?;
    matches!(module.types.get(ty), TypeDef::Array { .. }).then_some((ty, counters))
}
