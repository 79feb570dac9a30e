//! The IR type of each HLSL type.

use chiaro_ir::resource::HandleFlags;
use chiaro_ir::types::BitField;
use chiaro_ir::{HandleType, Length, Member, Norm, Scalar, Shape, StructType, Type, TypeKind, Types};

use crate::{AttributeArg, Base, Modifiers, Object, ObjectKind, Ty, TyKind, TypeTable, Unit, Variable};

impl TypeTable {
    pub fn scalar(&self, base: Base) -> Scalar {
        base.scalar(self.native_16bit)
    }
}

impl Modifiers {
    pub fn norm(self) -> Norm {
        match self & Modifiers::NORM {
            Modifiers::SNORM => Norm::Signed,
            Modifiers::UNORM => Norm::Unsigned,
            _ => Norm::None,
        }
    }
}

/// The stages of a payload access qualifier, in the order of the IR's bits.
const PAYLOAD_STAGES: [&str; 4] = ["caller", "closesthit", "miss", "anyhit"];

impl Unit<'_> {
    #[inline]
    pub fn ir_type(&mut self, ir: &mut Types, ty: Ty) -> Type {
        match ty.base() {
            Some(base) => {
                let (rows, columns) = ty.written_shape();
                Type::matrix(self.types.scalar(base), rows, columns)
            }
            None if ty == Ty::VOID || ty == Ty::ERROR => Type::VOID,
            None => self.interned_ir_type(ir, ty),
        }
    }

    #[inline(never)]
    fn interned_ir_type(&mut self, ir: &mut Types, ty: Ty) -> Type {
        if let Some(&known) = self.types.in_ir.get(&ty) {
            return known;
        }
        let lowered = match self.types.kind(ty) {
            TyKind::Array(element, length) => {
                let element = self.ir_type(ir, element);
                ir.intern(TypeKind::Array(element, length.map_or(Length::Runtime, Length::Fixed)))
            }
            TyKind::Struct(_) => self.ir_struct(ir, ty),
            TyKind::Object(object) => self.ir_object(ir, object),
            // A string is its index in the module's strings.
            TyKind::String => Type::U32,
            _ => self.ir_type(ir, self.types.arithmetic(ty)),
        };
        self.types.in_ir.insert(ty, lowered);
        lowered
    }

    fn ir_object(&mut self, ir: &mut Types, object: Object) -> Type {
        let element = self.ir_type(ir, object.element);
        let Some((class, shape, mut flags)) = object.kind.handle() else {
            return match object.kind {
                ObjectKind::InputPatch | ObjectKind::OutputPatch => ir.array(element, object.count),
                ObjectKind::RayQuery => ir.intern(TypeKind::RayQuery(object.count)),
                ObjectKind::Foreign => ir.intern(TypeKind::Foreign(object.count)),
                _ => Type::U32,
            };
        };
        let has_texels = shape <= Shape::TypedBuffer;
        let first_leaf = (has_texels && !element.is_scalar() && !element.is_vector())
            .then(|| self.types.leaf_types(object.element).next()?.base())
            .flatten();
        let element = first_leaf
            .map_or(element, |base| Type::lanes_of(self.types.scalar(base), self.types.leaves(object.element) as u32));
        flags.set(HandleFlags::ROW_MAJOR, object.modifiers.contains(Modifiers::ROW_MAJOR));
        flags.set(HandleFlags::REGION_FEEDBACK, shape == Shape::FeedbackTexture && object.count == 1);
        let samples = if flags.contains(HandleFlags::MULTISAMPLED) { object.count as u8 } else { 0 };
        ir.handle(HandleType { class, shape, element, norm: object.modifiers.norm(), samples, flags })
    }

    fn ir_struct(&mut self, ir: &mut Types, ty: Ty) -> Type {
        let definition = self.types.as_struct(ty).cloned().unwrap_or_default();
        let mut members = Vec::with_capacity(definition.fields.len() + 1);
        members.extend(definition.base.map(|base| {
            let name = self.types.as_struct(base).map_or("", |it| self.names.text(it.name)).to_owned();
            Member { name, ty: self.ir_type(ir, base), ..Member::default() }
        }));
        for field in definition.fields.iter().filter(|field| field.bits.is_none_or(|bits| bits.width > 0)) {
            let mut member = self.ir_member(ir, &field.variable);
            // In a struct, DXC aligns a matrix by the default order and not by its own.
            member.aligns_transposed = member.ty.is_matrix() && member.row_major != self.options.row_major;
            let bit_field = field.bits.zip(member.ty.element()).map(|(bits, scalar)| BitField {
                name: member.name.clone(),
                scalar,
                offset: bits.offset,
                width: bits.width,
            });
            if field.slot as usize == members.len() {
                let ty = if field.bits.is_some() { self.ir_type(ir, field.variable.ty.holder()) } else { member.ty };
                members.push(Member { ty, ..member });
            }
            members[field.slot as usize].bit_fields.extend(bit_field);
        }
        let has = |name: &str| definition.attributes.iter().any(|attribute| attribute.name == name);
        ir.new_struct(StructType {
            name: self.types.spell(self.names, ty, true),
            members,
            has_base: definition.base.is_some(),
            is_class: definition.is_class,
            is_ray_payload: has("raypayload"),
            tracks_sharing: has("nodetrackrwinputsharing"),
            ..Default::default()
        })
    }

    /// A variable as a member of a struct or of a block.
    pub fn ir_member(&mut self, ir: &mut Types, variable: &Variable) -> Member {
        let annotations = &variable.annotations;
        let vulkan_offset = match annotations.attribute("vk::offset").map(|attribute| &attribute.args[..]) {
            Some(&[AttributeArg::Int(offset)]) => Some(offset as u32),
            _ => None,
        };
        let mut payload_access = 0;
        for access in &annotations.payload_access {
            let positions = access
                .stages
                .iter()
                .filter_map(|&stage| PAYLOAD_STAGES.iter().position(|&it| it == self.names.text(stage)));
            payload_access =
                positions.fold(payload_access, |bits, stage| bits | 1 << (4 * stage + usize::from(access.write)));
        }
        Member {
            name: self.names.text(variable.name).into(),
            ty: self.ir_type(ir, variable.ty),
            row_major: variable.modifiers.contains(Modifiers::ROW_MAJOR),
            norm: variable.modifiers.norm(),
            precise: variable.modifiers.contains(Modifiers::PRECISE),
            packed_offset: annotations.pack_offset.map(|(offset, _)| offset),
            vulkan_offset,
            semantic: annotations.semantic.map(|semantic| self.names.text(semantic.text).into()),
            payload_access,
            loc: variable.span.loc(),
            ..Member::default()
        }
    }
}
