//! Vulkan's explicit layout: where memory needs offsets and strides, and what they can be.

use crate::DescriptorLayout;
use crate::facts::{Facts, Form, Holds, Site, Type, WHOLE};
use crate::report::name;
use chiaro_spirv_words::decoration::*;
use chiaro_spirv_words::op::*;
use chiaro_spirv_words::{Kind, capability, storage_class};
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Rules {
    Scalar,
    /// Vulkan's base alignment, as in std430.
    Base,
    /// Arrays, structs and matrices are aligned to 16 bytes, as in std140.
    Extended,
}

/// How a member's matrices are laid out.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Matrices {
    stride: u32,
    row_major: bool,
}

/// A type as it is laid out.
type Key = (u32, Rules, Matrices);

#[derive(Clone, Copy)]
struct Extent {
    size: u64,
    alignment: u64,
}

#[derive(Default)]
pub struct Layouts {
    extents: FxHashMap<Key, Extent>,
    /// What has been checked, with its offset within 16 bytes.
    checked: FxHashSet<(Key, u64)>,
}

impl Layouts {
    /// Checks the type through which an instruction sees memory.
    #[inline]
    pub fn check(&mut self, at: Site) {
        let (pointer, ty) = match at.op {
            Variable | UntypedVariableKHR => (at.result(), at.facts.data_type(at.inst)),
            BufferPointerEXT | ConvertUToPtr | Bitcast => (at.result(), at.pointee(at.result())),
            UntypedAccessChainKHR..=UntypedArrayLengthKHR => (at.operand(1), at.facts.ty(at.arg(0))),
            Load => (at.operand(0), at.result()),
            Store => (at.operand(0), at.operand(1)),
            _ => (at.operand(0), at.pointee(at.operand(0))),
        };
        // A typed pointer into a variable shows no more than the variable did.
        let fresh = matches!(at.op, Variable | BufferPointerEXT | PtrAccessChain)
            || pointer.op != TypePointer
            || pointer.storage() == storage_class::PhysicalStorageBuffer;
        if fresh && at.has(capability::Shader) {
            self.instance(at, pointer, ty);
        }
    }

    fn instance(&mut self, at: Site, pointer: &Type, ty: &Type) {
        use storage_class::*;
        let (storage, options) = (pointer.storage(), at.options);
        let heap = storage == UniformConstant
            && at.has(capability::DescriptorHeapEXT)
            && pointer.op != TypePointer
            && at.op != UntypedVariableKHR;
        let untyped = pointer.op != TypePointer;
        let shared = storage == Workgroup && at.allows_layout(storage) && (untyped || ty.holds.contains(Holds::BLOCK));
        if at.op == UntypedVariableKHR && shared {
            check!(at, at.is_block(ty), "an untyped Workgroup variable must be a Block");
        }
        if !(heap || shared || matches!(storage, Uniform | StorageBuffer | PushConstant | PhysicalStorageBuffer)) {
            let allowed = (at.allows_layout(storage) && storage != Workgroup) || !ty.holds.contains(Holds::LAYOUT);
            return vulkan!(
                at,
                "None-10684",
                allowed,
                "{} storage cannot have offsets, strides or blocks",
                name(Kind::StorageClass, storage)
            );
        }
        // An array of blocks is one of descriptors, not of memory.
        let block = at.innermost(ty);
        let ty = if at.is_block(block) && storage != PhysicalStorageBuffer { block } else { ty };
        let scalar =
            if storage == Workgroup { options.workgroup_scalar_block_layout } else { options.scalar_block_layout };
        let rules = match storage {
            _ if !at.vulkan || options.skip_block_layout => return,
            _ if scalar => Rules::Scalar,
            Uniform if !options.uniform_buffer_standard_layout && !at.decorations.has(ty.id, BufferBlock) => {
                Rules::Extended
            }
            _ => Rules::Base,
        };
        let mut checker = Checker { at, layouts: self, rules };
        checker.check(ty, Matrices::default(), 0);
        if let Some(stride) = at
            .decorations
            .get(pointer.id, ArrayStride)
            .filter(|_| matches!(at.op, PtrAccessChain | UntypedPtrAccessChainKHR))
        {
            checker.check_stride(pointer, ty, stride.into(), Matrices::default());
        }
    }
}

struct Checker<'a, 'b> {
    at: Site<'a>,
    layouts: &'b mut Layouts,
    rules: Rules,
}

impl Checker<'_, '_> {
    /// An offset or stride, given as a literal or by an id. It is `Some(None)` if it is not known until specialisation.
    fn amount(&self, ty: &Type, member: u32, literal: u32, by_id: u32) -> Option<Option<u64>> {
        let decorations = &self.at.decorations;
        let evaluate = |id: u32| match self.at.def(id) {
            size if size.opcode == ConstantSizeOfEXT => {
                descriptor(&self.at, self.at.ty(size.arg(0))).map(|found| found.size.into())
            }
            _ => self.at.integer(id),
        };
        let literal = decorations.member(ty.id, member, literal).map(|value| Some(value.into()));
        literal.or_else(|| decorations.member(ty.id, member, by_id).map(evaluate))
    }

    fn matrices(&self, ty: &Type, member: u32) -> Matrices {
        let find = |kind: u32| self.at.decorations.member(ty.id, member, kind);
        Matrices { stride: find(MatrixStride).unwrap_or(0), row_major: find(RowMajor).is_some() }
    }

    fn vector_alignment(&self, ty: &Type, count: u32) -> u64 {
        let components = if self.rules == Rules::Scalar { 1 } else { count.clamp(1, 4).next_power_of_two() };
        u64::from(ty.width / 8).max(1) * u64::from(components)
    }

    fn aggregate_alignment(&self, alignment: u64) -> u64 {
        if self.rules == Rules::Extended { alignment.next_multiple_of(16) } else { alignment }
    }

    fn extent(&mut self, ty: &Type, matrices: Matrices) -> Extent {
        let (at, key) = (self.at, (ty.id, self.rules, matrices));
        if let Some(&known) = self.layouts.extents.get(&key) {
            return known;
        }
        let (bytes, stride) = (u64::from(ty.width / 8), u64::from(matrices.stride));
        let extent = match ty.op {
            TypeStruct => at.members(at.facts.ty(ty.id)).fold(
                Extent { size: 0, alignment: self.aggregate_alignment(1) },
                |whole, (index, member)| {
                    let part = self.extent(member, self.matrices(ty, index));
                    let offset = self.amount(ty, index, Offset, OffsetIdEXT).flatten().unwrap_or(0);
                    Extent {
                        size: whole.size.max(offset.saturating_add(part.size)),
                        alignment: whole.alignment.max(part.alignment),
                    }
                },
            ),
            TypeArray | TypeRuntimeArray => {
                let element = self.extent(at.element(ty), matrices);
                let stride = self.amount(ty, WHOLE, ArrayStride, ArrayStrideIdEXT).flatten().unwrap_or(0);
                let size = at
                    .length(ty)
                    .map_or(0, |length| length.saturating_sub(1).saturating_mul(stride).saturating_add(element.size));
                Extent { size, alignment: self.aggregate_alignment(element.alignment) }
            }
            TypeMatrix => {
                let (rows, columns) = (at.element(ty).count, ty.count);
                let (size, count) = match matrices.row_major {
                    true => (
                        u64::from(rows.saturating_sub(1))
                            .saturating_mul(stride)
                            .saturating_add(u64::from(columns) * bytes),
                        columns,
                    ),
                    false => (u64::from(columns) * stride, rows),
                };
                Extent { size, alignment: self.aggregate_alignment(self.vector_alignment(ty, count)) }
            }
            _ => match descriptor(&at, ty) {
                Some(DescriptorLayout { size, alignment }) => {
                    Extent { size: size.into(), alignment: alignment.max(1).into() }
                }
                None => Extent { size: u64::from(ty.count) * bytes, alignment: self.vector_alignment(ty, ty.count) },
            },
        };
        self.layouts.extents.insert(key, extent);
        extent
    }

    /// Checks an array or a struct that starts at `offset`.
    fn check(&mut self, ty: &Type, matrices: Matrices, offset: u64) {
        let (at, offset) = (self.at, offset % 16);
        if !(ty.is_array() || ty.op == TypeStruct)
            || !self.layouts.checked.insert(((ty.id, self.rules, matrices), offset))
        {
            return;
        }
        if ty.op == TypeStruct {
            return self.check_members(ty, offset);
        }
        let element = at.element(ty);
        let stride = self.amount(ty, WHOLE, ArrayStride, ArrayStrideIdEXT);
        check!(
            at,
            stride.is_some() || element.holds.intersects(Holds::BLOCK | Holds::DESCRIPTOR),
            "the array %{} needs an ArrayStride",
            ty.id
        );
        if let Some(stride) = stride.flatten() {
            self.check_stride(ty, element, stride, matrices);
        }
        for index in 0..at.length(ty).unwrap_or(1).clamp(1, 16) {
            self.check(element, matrices, offset + index * (stride.flatten().unwrap_or(0) % 16));
        }
    }

    fn check_stride(&mut self, ty: &Type, element: &Type, stride: u64, matrices: Matrices) {
        let (at, rules, id) = (self.at, self.rules, ty.id);
        require!(at, stride != 0, "the stride of %{id} cannot be 0");
        let Extent { size, alignment } = self.extent(element, matrices);
        let alignment = self.aggregate_alignment(alignment);
        let vuid = descriptor_vuid(&at, element);
        check!(
            at,
            vuid = vuid,
            stride.is_multiple_of(alignment),
            "under {rules:?} layout, the stride of %{id} must be a multiple of {alignment}"
        );
        check!(at, stride >= size, "the stride of %{id} is less than the {size} bytes of its element");
    }

    fn check_members(&mut self, ty: &Type, base: u64) {
        let (at, rules, id) = (self.at, self.rules, ty.id);
        let mut placed = Vec::with_capacity(ty.args.len());
        for (index, member) in at.members(at.facts.ty(id)) {
            let offset = self.amount(ty, index, Offset, OffsetIdEXT);
            check!(at, offset.is_some(), "member {index} of %{id} needs an Offset");
            if at.innermost(member).form == Form::MATRIX {
                let has = |kind: u32| at.decorations.member(id, index, kind).is_some();
                check!(
                    at,
                    has(MatrixStride) && (has(RowMajor) || has(ColMajor)),
                    "member {index} of %{id} needs a MatrixStride, and RowMajor or ColMajor"
                );
            }
            self.check(member, self.matrices(ty, index), base + offset.flatten().unwrap_or(0) % 16);
            placed.extend(offset.flatten().map(|offset| (offset, index, member)));
        }
        placed.sort_by_key(|&(offset, ..)| offset);
        let relaxed = rules != Rules::Scalar && (at.options.relax_block_layout || at.options.env.release >= (1, 1));
        let mut free = 0;
        for (place, &(offset, index, member)) in placed.iter().enumerate() {
            let matrices = self.matrices(ty, index);
            let Extent { size, mut alignment } = self.extent(member, matrices);
            if relaxed && member.is_vector() {
                let start = (base + offset % 16) % 16;
                check!(
                    at,
                    start == 0 || start + size <= 16,
                    "member {index} of %{id} is a vector that straddles 16 bytes"
                );
                alignment = self.vector_alignment(member, 1);
            }
            let vuid = descriptor_vuid(&at, member);
            check!(
                at,
                vuid = vuid,
                offset.is_multiple_of(alignment),
                "under {rules:?} layout, member {index} of %{id} must be aligned to {alignment}"
            );
            check!(
                at,
                offset >= free,
                "under {rules:?} layout, member {index} of %{id} overlaps the one before, which ends at {free}"
            );
            let strided =
                at.innermost(member).form != Form::MATRIX || u64::from(matrices.stride).is_multiple_of(alignment);
            check!(
                at,
                strided,
                "under {rules:?} layout, the MatrixStride of member {index} of %{id} must be a multiple of {alignment}"
            );
            let matrix = at.innermost(member);
            let each = if matrices.row_major { matrix.count } else { at.element(matrix).count };
            let apart = matrix.form != Form::MATRIX
                || u64::from(matrices.stride) >= u64::from(each) * u64::from(matrix.width / 8);
            check!(at, apart, "the MatrixStride of member {index} of %{id} makes its vectors overlap");
            let last = member.op != TypeRuntimeArray || place + 1 == placed.len();
            vulkan!(at, "OpTypeRuntimeArray-04680", last, "the runtime array of %{id} must have the highest offset");
            let padded = rules != Rules::Scalar && (member.is_array() || member.op == TypeStruct);
            free = offset
                .saturating_add(size)
                .checked_next_multiple_of(if padded { alignment } else { 1 })
                .unwrap_or(u64::MAX);
        }
    }
}

fn descriptor(facts: &Facts, ty: &Type) -> Option<DescriptorLayout> {
    match ty.op {
        TypeImage | TypeSampler | TypeSampledImage if facts.handle_bits != 0 => {
            Some(DescriptorLayout { size: facts.handle_bits / 8, alignment: facts.handle_bits / 8 })
        }
        TypeSampler => facts.options.sampler_descriptor,
        TypeImage | TypeSampledImage => facts.options.image_descriptor,
        TypeBufferEXT | TypeAccelerationStructureKHR => facts.options.buffer_descriptor,
        TypeTensorARM => facts.options.tensor_descriptor,
        _ => None,
    }
}

/// The rule that gives a descriptor its alignment.
fn descriptor_vuid(facts: &Facts, ty: &Type) -> &'static str {
    match facts.innermost(ty).op {
        TypeSampler => "RuntimeSpirv-samplerDescriptorAlignment-11476",
        TypeImage | TypeSampledImage => "RuntimeSpirv-imageDescriptorAlignment-11477",
        TypeBufferEXT => "RuntimeSpirv-bufferDescriptorAlignment-11478",
        TypeAccelerationStructureKHR => "RuntimeSpirv-bufferDescriptorAlignment-11479",
        TypeTensorARM => "RuntimeSpirv-tensorDescriptorAlignment-11480",
        _ => "",
    }
}

/// Whether two structs have the same members, and no offsets that disagree.
pub fn interchangeable(facts: &Facts, a: &Type, b: &Type) -> bool {
    let (mut pending, mut seen) = (vec![(a.id, b.id)], FxHashSet::default());
    while let Some((a, b)) = pending.pop() {
        if a == b || !seen.insert((a, b)) {
            continue;
        }
        let (a, b) = (facts.ty(a), facts.ty(b));
        let offset = |ty: &Type, member: u32| facts.decorations.member(ty.id, member, Offset);
        let agree =
            (0..a.args.len() as u32).all(|member| offset(a, member).zip(offset(b, member)).is_none_or(|(a, b)| a == b));
        if a.op != TypeStruct || b.op != TypeStruct || a.args.len() != b.args.len() || !agree {
            return false;
        }
        pending.extend(a.args.iter().copied().zip(b.args.iter().copied()));
    }
    true
}
