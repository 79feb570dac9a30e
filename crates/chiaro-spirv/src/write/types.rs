//! IR types as SPIR-V types. One IR type has a SPIR-V type for each [`Form`] that it is kept in.

use chiaro_ir::layout::{Layout, Rules};
use chiaro_ir::module::ForeignDecoration;
use chiaro_ir::types::ForeignTypeOperand;
use chiaro_ir::{Length, Scalar, Type, TypeKind};
use chiaro_spirv_words::{capability, decoration, op, push_string, storage_class};
use smallvec::SmallVec;

use super::{Id, Writer};

/// How a value is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Form {
    /// In a register, or in memory that only shaders see.
    Logical,
    /// In an input or output, which cannot hold booleans.
    Interface,
    /// In a buffer.
    Laid { rules: Rules, row_major: bool },
    /// As this type of the module that was read.
    Carried(Id),
}

/// The scalar that computes for one of minimum precision.
pub(crate) fn widened(scalar: Scalar) -> Scalar {
    match scalar {
        Scalar::MinI16 => Scalar::I32,
        Scalar::MinU16 => Scalar::U32,
        Scalar::MinF16 => Scalar::F32,
        _ => scalar,
    }
}

/// Whether a matrix is more than one vector.
pub(crate) fn is_two_dimensional(ty: Type) -> bool {
    ty.rows() > 1 && ty.lanes() > 1
}

/// Whether SPIR-V has a matrix type for it.
pub(crate) fn is_native_matrix(ty: Type) -> bool {
    is_two_dimensional(ty) && ty.element().is_some_and(Scalar::is_float)
}

/// The scalar of a type that is known to be numeric.
pub(crate) fn scalar_of(ty: Type) -> Scalar {
    ty.element().unwrap_or(Scalar::U32)
}

/// The capability of each scalar type that has one, by its opcode and width.
const WIDTHS: [(u32, u32, u32); 5] = [
    (op::TypeInt, 8, capability::Int8),
    (op::TypeInt, 16, capability::Int16),
    (op::TypeInt, 64, capability::Int64),
    (op::TypeFloat, 16, capability::Float16),
    (op::TypeFloat, 64, capability::Float64),
];

/// Whether a capability only allows a scalar type. It is declared if the type is used, whatever the source asks for.
pub(super) fn is_for_a_width(number: u32) -> bool {
    WIDTHS.iter().any(|row| row.2 == number)
}

impl Writer<'_> {
    /// The type of a value.
    #[inline]
    pub(super) fn ty(&mut self, ty: Type) -> Id {
        self.type_in(ty, Form::Logical)
    }

    /// The IR type whose shape SPIR-V really uses for a numeric type.
    pub(super) fn physical(&mut self, ty: Type, form: Form) -> Type {
        let scalar = match ty.element() {
            _ if matches!(form, Form::Carried(_)) => return ty,

            None => return ty,
            Some(Scalar::Bool) if form != Form::Logical => Scalar::U32,
            Some(scalar) => widened(scalar),
        };
        if !ty.is_matrix() {
            return Type::lanes_of(scalar, ty.lanes());
        }
        if is_native_matrix(ty) {
            return ty.with_element(scalar);
        }
        let (count, lanes) = match form {
            Form::Laid { row_major: false, .. } => (ty.lanes(), ty.rows()),
            _ => (ty.rows(), ty.lanes()),
        };
        let spread = count > 1 && matches!(form, Form::Laid { rules, .. } if rules.packs_registers());
        if spread || is_two_dimensional(ty) {
            self.cx.types.array(Type::lanes_of(scalar, lanes), count)
        } else {
            Type::lanes_of(scalar, count * lanes)
        }
    }

    pub(super) fn type_in(&mut self, ty: Type, form: Form) -> Id {
        if let Form::Carried(id) = form {
            return id;
        }
        if let Some(&id) = self.types.get(&(ty, form)) {
            return id;
        }
        let physical = self.physical(ty, form);
        self.open_types += 1;
        let id = match form {
            _ if physical != ty => self.type_in(physical, form),
            Form::Laid { rules, row_major: true } if self.cx.types.as_struct(ty).is_some() => {
                self.type_in(ty, Form::Laid { rules, row_major: false })
            }
            _ => self.declare_type(ty, form),
        };
        self.types.insert((ty, form), id);
        self.inherit_narrow(id, physical, form);
        if self.open_types == 1 {
            self.finish_addresses();
        }
        self.open_types -= 1;
        id
    }

    fn declare_type(&mut self, ty: Type, form: Form) -> Id {
        match self.cx.types.kind(ty) {
            TypeKind::Void => self.out.declare(op::TypeVoid, 0, &[]),
            TypeKind::Scalar(scalar) => self.scalar_type(scalar),
            TypeKind::Vector(_, 5..) if !self.asked_capabilities.contains(&capability::LongVectorEXT) => {
                self.unsupported("a vector of more than four components")
            }
            TypeKind::Vector(_, count) | TypeKind::Matrix(_, count, _) => {
                let part = self.ty(ty.numeric_part());
                self.out.declare(if ty.is_matrix() { op::TypeMatrix } else { op::TypeVector }, 0, &[part, count])
            }
            TypeKind::Pointer(pointee, _) => {
                let pointee = self.ty(pointee);
                self.compute_with(pointee);
                self.out.pointer_type(storage_class::Function, pointee)
            }
            TypeKind::Array(element, length) => {
                let element = self.type_in(element, form);
                let of_blocks = self.cx.types.as_struct(self.cx.types.innermost(ty)).is_some_and(|it| it.is_block);
                let stride = self.layout(ty, form).filter(|_| !of_blocks).map(|layout| layout.stride.max(layout.align));
                self.array_type(element, length, stride)
            }
            TypeKind::Struct(_) => {
                let id = self.struct_type(ty, form, None);
                if form != Form::Logical && self.cx.types.as_struct(ty).is_some_and(|definition| definition.is_block) {
                    self.out.decorate(id, decoration::Block, &[]);
                }
                id
            }
            TypeKind::Handle(handle) => self.handle_type(handle, None),
            TypeKind::RayQuery(_) => {
                self.need(capability::RayQueryKHR);
                self.out.declare(op::TypeRayQueryKHR, 0, &[])
            }
            TypeKind::Address(_) if form != Form::Logical => self.ty(ty),
            TypeKind::Address(pointee) => self.address_type(pointee),
            TypeKind::Foreign(index) => {
                let (foreign, operands) = self.cx.types.foreign[index as usize].clone();
                let word = |operand| match operand {
                    ForeignTypeOperand::Type(ty) => {
                        let id = self.type_in(ty, form);
                        self.compute_with(id);
                        id
                    }
                    ForeignTypeOperand::Constant(value) => self.value(value),
                    ForeignTypeOperand::Literal(word) => word,
                };
                let words: Vec<u32> = operands.into_iter().map(word).collect();
                let width = WIDTHS.iter().find(|row| row.0 == foreign.opcode && words.first() == Some(&row.1));
                if let Some(&(.., number)) = width.filter(|row| self.asked_capabilities.contains(&row.2)) {
                    self.need(number);
                }
                self.out.declare(foreign.opcode, 0, &words)
            }
        }
    }

    fn scalar_type(&mut self, scalar: Scalar) -> Id {
        let id = match scalar {
            Scalar::Bool => self.out.declare(op::TypeBool, 0, &[]),
            _ if scalar.is_float() => self.out.declare(op::TypeFloat, 0, &[scalar.bits()]),
            _ => self.out.declare(op::TypeInt, 0, &[scalar.bits(), scalar.is_signed().into()]),
        };
        match (scalar.is_float(), scalar.bits()) {
            (false, 8) => _ = self.narrow.insert(id, capability::Int8),
            (false, 16) => _ = self.narrow.insert(id, capability::Int16),
            (true, 16) => _ = self.narrow.insert(id, capability::Float16),
            (false, 64) => self.need(capability::Int64),
            (true, 64) => self.need(capability::Float64),
            _ => {}
        }
        id
    }

    pub(super) fn array_type(&mut self, element: Id, length: Length, stride: Option<u32>) -> Id {
        let length = match length {
            Length::Fixed(0) => Some(self.unsupported("an array of no elements")),
            Length::Fixed(count) => Some(self.u32(count)),
            Length::Specialised(global) => Some(self.spec_constant(global)),
            Length::Runtime => None,
        };
        let tag = stride.unwrap_or(0);
        let (id, is_new) = match length {
            Some(length) => self.out.declare_tagged(op::TypeArray, 0, &[element, length], tag),
            None => self.out.declare_tagged(op::TypeRuntimeArray, 0, &[element], tag),
        };
        if let (true, Some(stride)) = (is_new, stride) {
            self.out.decorate(id, decoration::ArrayStride, &[stride]);
        }
        id
    }

    /// A new SPIR-V struct, under its own name unless another is given.
    pub(super) fn struct_type(&mut self, ty: Type, form: Form, name: Option<&str>) -> Id {
        let count = self.cx.types.part_count(ty).unwrap_or(0);
        let member_type = |index| {
            let form = self.member_form(ty, index, form);
            self.type_in(self.cx.types.part(ty, index), form)
        };
        let members: SmallVec<[Id; 8]> = (0..count).map(member_type).collect();
        let id = self.out.declare_unique(op::TypeStruct, 0, &members);
        let Some(definition) = self.cx.types.as_struct(ty) else { return id };
        self.out.name(id, name.unwrap_or(&definition.name));
        let mut foreign = Vec::new();
        for (index, member) in (0..).zip(&definition.members) {
            if !member.name.is_empty() {
                self.out.names.push_text(op::MemberName, &[id, index], &member.name, &[]);
            }
            foreign.extend(member.decorations.iter().map(|it| (index, it.clone())));
        }
        if let Form::Laid { rules, .. } = form {
            self.check_offsets(ty, rules);
        }
        for index in 0..count {
            let offset = match form {
                Form::Laid { rules, .. } => self.layouts[rules as usize].offsets(&self.cx.types, ty)[index as usize],
                _ => 0,
            };
            let form = self.member_form(ty, index, form);
            self.decorate_layout(id, index, self.cx.types.part(ty, index), form, offset);
        }
        foreign.iter().for_each(|(index, it)| self.decorate_foreign(id, Some(*index), it));
        id
    }

    /// Refuses members whose stated offsets make them overlap.
    fn check_offsets(&mut self, ty: Type, rules: Rules) {
        let (types, layouts) = (&self.cx.types, &mut self.layouts[rules as usize]);
        let members = types.as_struct(ty).map_or(&[][..], |definition| &definition.members);
        if members.iter().all(|member| member.packed_offset.or(member.vulkan_offset).is_none()) {
            return;
        }
        let mut placed: Vec<(u32, usize)> = layouts.offsets(types, ty).iter().copied().zip(0..).collect();
        placed.sort_unstable();
        let overlap = placed.array_windows().find(|&&[(start, index), (next, _)]| {
            start.saturating_add(layouts.of(types, members[index].ty, members[index].row_major).size) > next
        });
        if let Some(&[(_, first), (_, second)]) = overlap {
            self.loc = members[second].loc;
            self.fail(format!("`{}` overlaps `{}`", members[second].name, members[first].name));
        }
    }

    /// A struct whose one member has this type.
    pub(super) fn wrapper_type(&mut self, ty: Type, form: Form, name: &str) -> Id {
        let member = self.type_in(ty, form);
        let id = self.out.declare_unique(op::TypeStruct, 0, &[member]);
        self.out.name(id, name);
        self.decorate_layout(id, 0, ty, form, 0);
        id
    }

    fn decorate_layout(&mut self, id: Id, index: u32, ty: Type, form: Form, offset: u32) {
        let leaf = self.cx.types.innermost(ty);
        if leaf.element().is_some_and(Scalar::is_min_precision) {
            self.out.decorate_member(id, index, decoration::RelaxedPrecision, &[]);
        }
        let Form::Laid { row_major, .. } = form else { return };
        if offset == u32::MAX {
            self.unsupported("a buffer of 4 GiB or more");
        }
        self.out.decorate_member(id, index, decoration::Offset, &[offset]);
        if let Some(layout) = self.layout(leaf, form).filter(|_| is_native_matrix(leaf)) {
            self.out.decorate_member(id, index, decoration::MatrixStride, &[layout.stride]);
            // The IR's rows are SPIR-V's columns.
            let order = if row_major { decoration::ColMajor } else { decoration::RowMajor };
            self.out.decorate_member(id, index, order, &[]);
        }
    }

    /// The form of a part of an aggregate.
    pub(super) fn member_form(&self, ty: Type, index: u32, form: Form) -> Form {
        match (form, self.cx.types.as_struct(ty)) {
            (Form::Carried(id), _) if let Some(carried) = self.carried => Form::Carried(carried.part_type(id, index)),
            (Form::Laid { rules, .. }, Some(it)) => {
                Form::Laid { rules, row_major: it.members[index as usize].row_major }
            }
            _ => form,
        }
    }

    pub(super) fn layout(&mut self, ty: Type, form: Form) -> Option<Layout> {
        let Form::Laid { rules, row_major } = form else { return None };
        Some(self.layouts[rules as usize].of(&self.cx.types, ty, row_major))
    }

    pub(super) fn decorate_foreign(&mut self, id: Id, member: Option<u32>, foreign: &ForeignDecoration) {
        let operands = self.foreign_operands(foreign);
        let opcode = match (member, foreign.ids.is_empty(), foreign.strings.is_empty()) {
            (None, false, _) => op::DecorateId,
            (None, _, false) if foreign.literals.is_empty() => op::DecorateString,
            (None, ..) => op::Decorate,
            (Some(_), _, false) => op::MemberDecorateString,
            (Some(_), ..) => op::MemberDecorate,
        };
        if matches!(opcode, op::DecorateString | op::MemberDecorateString) && !self.has_version(4) {
            self.out.add_extension("SPV_GOOGLE_decorate_string");
        }
        self.out.annotations.push(opcode, &[&[id], member.as_slice(), &operands]);
    }

    /// The number of a decoration or execution mode, and what follows it.
    pub(super) fn foreign_operands(&mut self, foreign: &ForeignDecoration) -> Vec<u32> {
        let mut words = vec![foreign.number];
        foreign.strings.iter().for_each(|text| push_string(&mut words, text.as_bytes()));
        words.extend(&foreign.literals);
        words.extend(foreign.ids.iter().map(|&value| self.value(value)));
        words
    }
}
