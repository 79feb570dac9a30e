//! Which signature elements, constants and globals the code uses.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Handles;
use crate::DxOp;
use crate::llvm::*;
use crate::shader::*;

/// A load or store of one component of a signature.
#[derive(Clone, Copy, Debug)]
pub struct Access {
    pub side: Side,
    pub id: Value,
    pub row: Value,
    pub column: Value,
    pub is_store: bool,
}

impl Access {
    /// The access that an operation makes in a stage, if it makes one.
    #[inline]
    pub fn of(op: DxOp, arguments: &[Value], stage: ShaderKind) -> Option<Access> {
        use DxOp::*;
        let (side, is_store) = match op {
            LoadInput | EvalSnapped | EvalSampleIndex | EvalCentroid | AttributeAtVertex => (Side::Input, false),
            LoadOutputControlPoint if stage == ShaderKind::Hull => (Side::Output, false),
            LoadOutputControlPoint => (Side::Input, false),
            LoadPatchConstant => (Side::Patch, false),
            StoreOutput | StoreVertexOutput => (Side::Output, true),
            StorePatchConstant | StorePrimitiveOutput => (Side::Patch, true),
            _ => return None,
        };
        let &[id, row, column] = arguments.first_chunk()?;
        Some(Access { side, id, row, column, is_store })
    }
}

pub(super) fn mark_elements(module: &Module, shader: &mut Shader) {
    for entry in shader.entries.iter_mut().filter(|entry| entry.signatures.iter().any(|it| !it.is_empty())) {
        entry.signatures.iter_mut().flatten().for_each(|it| (it.usage_mask, it.dynamic_mask) = (0, 0));
        for body in entry.functions().filter_map(|function| module.function(function).body.as_ref()) {
            body.unordered().filter_map(|inst| body.as_dx(inst)).for_each(|(op, arguments)| {
                let Some(access) = Access::of(op, arguments, entry.kind) else { return };
                let [id, column] = [access.id, access.column].map(|value| module.constants.as_int(value));
                let element = id.and_then(|id| entry.signatures[access.side as usize].get_mut(id as usize));
                let reads_back = entry.kind == ShaderKind::Hull && access.side != Side::Input && !access.is_store;
                if let (Some(element), Some(column @ 0..4), false) = (element, column, reads_back) {
                    element.usage_mask |= 1 << column;
                    element.dynamic_mask |= u8::from(module.constants.as_int(access.row).is_none()) << column;
                }
            });
        }
    }
}

/// Marks the targets of 64-bit atomics, and the members of constant buffers that are read.
pub(super) fn mark_resources(module: &Module, shader: &mut Shader) {
    let handles = Handles::new(module, shader);
    // For each read of a constant buffer: its id, and the offset if that is a constant.
    let (mut atomics, mut reads) = (Vec::new(), Vec::new());
    for (_, body) in module.bodies() {
        body.unordered()
            .filter(|&inst| {
                matches!(body.inst(inst).op, Op::ExtractValue | Op::Dx(DxOp::AtomicBinOp | DxOp::AtomicCompareExchange))
            })
            .for_each(|inst| {
                let (operands, ty) = (body.operands(inst), body.inst(inst).ty);
                let resource = |handle| handles.trace(body, handle).resource;
                match body.inst(inst).op {
                    Op::Dx(DxOp::AtomicBinOp | DxOp::AtomicCompareExchange) if ty == Type::I64 => {
                        atomics.extend(resource(operands[2]));
                    }
                    Op::ExtractValue
                        if let Some((DxOp::CBufferLoadLegacy, &[handle, row])) = body.as_dx(operands[0]) =>
                    {
                        let ValueKind::Index(lane) = operands[1].kind() else { return };
                        let within = u64::from(lane) * module.types.size(ty, module.native_16bit);
                        let offset = module.constants.as_int(row).map(|row| row * 16 + within);
                        reads.extend(resource(handle).map(|(_, id)| (id, offset)));
                    }
                    _ => {}
                }
            });
    }
    atomics.into_iter().for_each(|(class, id)| shader.resources[class as usize][id].atomic64 = true);

    reads.sort_unstable();
    let mut annotations: FxHashMap<Type, &mut StructAnnotation> =
        shader.structs.iter_mut().map(|it| (it.0, &mut it.1)).collect();
    for reads in reads.chunk_by(|a, b| a.0 == b.0) {
        let Some(buffer) = shader.resources[ResourceClass::CBuffer as usize].get(reads[0].0) else { continue };
        let ty = module.types.without_arrays(buffer.ty);
        let Some(annotation) = annotations.get_mut(&ty) else { continue };
        let mut offsets: Vec<(u32, usize)> =
            annotation.fields.iter().enumerate().filter_map(|(index, field)| Some((field.offset?, index))).collect();
        offsets.sort_unstable();
        for offset in reads.iter().filter_map(|read| read.1) {
            let before = offsets.partition_point(|entry| u64::from(entry.0) <= offset);
            offsets[..before].last().into_iter().for_each(|entry| annotation.fields[entry.1].used = true);
        }
        // A row that is not a constant may be in any member that has several.
        for (field, &ty) in annotation.fields.iter_mut().zip(module.types.fields(ty)).filter(|_| reads[0].1.is_none()) {
            field.used |= matches!(module.types.get(ty), TypeDef::Array { .. } | TypeDef::Struct { .. });
        }
    }
}

/// The globals and functions that a body names, directly or inside constants.
pub fn references(module: &Module, body: &Body) -> FxHashSet<Value> {
    let is_compound =
        |value: &Value| module.constants.of(*value).is_none_or(|constant| !constant.operands().is_empty());
    let operands = body.all_operands().iter().copied();
    let mut stack: Vec<Value> = operands.filter(|operand| operand.is_constant()).filter(is_compound).collect();
    let mut found = FxHashSet::default();
    while let Some(value) = stack.pop() {
        if found.insert(value) {
            stack.extend(module.constants.of(value).map_or(&[][..], Constant::operands));
        }
    }
    found.retain(|value| value.as_constant().is_none());
    found
}

/// The bytes of group-shared memory among some globals.
pub fn group_shared_bytes(module: &Module, globals: impl Iterator<Item = GlobalId>) -> u64 {
    let sizes = globals.filter_map(|id| match *module.types.get(module.global(id).pointer) {
        TypeDef::Pointer { pointee, space: AddressSpace::GROUP_SHARED } => {
            Some(module.types.size(pointee, module.native_16bit))
        }
        _ => None,
    });
    sizes.fold(0, u64::saturating_add)
}
