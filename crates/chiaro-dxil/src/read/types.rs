//! Types, constants and variables. Integers are unsigned unless an annotation says otherwise.

use chiaro_dxil_module::{self as dx, AddressSpace, ComponentType, FieldAnnotation, Orientation, TypeDef};
use chiaro_ir::layout::{Layouts, Rules};
use chiaro_ir::{Context, Global, GlobalKind, Member, Norm, Scalar, Space, StructType, Type, Types, Value};
use chiaro_source::{Limit, Loc, Result};

use super::token::{HANDLE, TOKEN};
use super::{Unit, refuse};
use crate::types::component;

impl Unit<'_> {
    /// The scalar and the range of a signature element or a texel.
    pub(super) fn component(&self, wanted: ComponentType) -> Option<(Scalar, Norm)> {
        let exists = |scalar: &&Scalar| scalar.bits() != 16 || scalar.is_min_precision() != self.llvm.native_16bit;
        let with_norms = |&scalar| Norm::ALL.iter().map(move |&norm| (scalar, norm));
        let mut all = Scalar::ALL.iter().filter(exists).flat_map(with_norms);
        all.find(|&(scalar, norm)| wanted != ComponentType::Invalid && component(scalar, norm) == wanted)
    }

    pub(super) fn scalar(&self, ty: dx::Type) -> Option<Scalar> {
        let is_native = self.llvm.native_16bit;
        Some(match ty {
            dx::Type::I1 => Scalar::Bool,
            dx::Type::I8 => Scalar::U8,
            dx::Type::I16 if is_native => Scalar::U16,
            dx::Type::I16 => Scalar::MinU16,
            dx::Type::I32 => Scalar::U32,
            dx::Type::I64 => Scalar::U64,
            dx::Type::F16 if is_native => Scalar::F16,
            dx::Type::F16 => Scalar::MinF16,
            dx::Type::F32 => Scalar::F32,
            dx::Type::F64 => Scalar::F64,
            _ => return None,
        })
    }

    /// The type of a value or of memory. A matrix class is the vector of its scalars, in memory order.
    pub(super) fn ty(&mut self, cx: &mut Context, ty: dx::Type) -> Result<Type> {
        if let Some(known) = self.scalar(ty).map(Type::scalar).or_else(|| self.types.get(&ty).copied()) {
            return Ok(known);
        }
        let types = &self.llvm.types;
        self.budget.check(Limit::Nesting, types.depth(ty).into(), Loc::default())?;
        self.budget.check(Limit::Scalars, types.size(ty, false) / 8, Loc::default())?;
        let converted = match types.get(ty) {
            TypeDef::Void => Type::VOID,
            &TypeDef::Vector { element, length: length @ 1..=16 } => match self.scalar(element) {
                Some(scalar) => Type::vector(scalar, length),
                None => return refuse("a vector of pointers"),
            },
            &TypeDef::Array { element, length } => {
                let element = self.ty(cx, element)?;
                cx.types.array(element, length as u32)
            }
            TypeDef::Struct { name, fields, .. } if name.starts_with("class.matrix.") && fields.len() == 1 => {
                let rows = self.ty(cx, fields[0])?;
                let (row, count) = (cx.types.innermost(rows), cx.types.part_count(rows).unwrap_or(0));
                match (row.element(), count * row.lanes()) {
                    (Some(scalar), lanes @ 1..=16) => Type::vector(scalar, lanes),
                    _ => return refuse("a matrix of an unknown shape"),
                }
            }
            TypeDef::Struct { name, .. } if **name == *HANDLE => TOKEN,
            TypeDef::Struct { name, .. } if name.starts_with("dx.types.") => {
                return refuse("a node's handle in memory");
            }
            TypeDef::Struct { .. } => self.structure(cx, ty, |unit, cx, field, _| unit.ty(cx, field))?,
            _ => return refuse("a pointer that is kept as a value"),
        };
        self.types.insert(ty, converted);
        Ok(converted)
    }

    /// The type of a number that crosses a call. A matrix keeps its shape there.
    pub(super) fn passed(&mut self, cx: &mut Context, ty: dx::Type) -> Result<Type> {
        let (converted, types) = (self.ty(cx, ty)?, &self.llvm.types);
        let rows = types.member(ty, 0).and_then(|rows| types.length(rows)).filter(|rows| (1..=4).contains(rows));
        Ok(match (converted.element(), rows) {
            (Some(scalar), Some(rows)) => Type::matrix(scalar, rows as u32, converted.lanes() / rows as u32),
            _ => converted,
        })
    }

    fn structure(
        &mut self,
        cx: &mut Context,
        ty: dx::Type,
        mut convert: impl FnMut(&mut Self, &mut Context, dx::Type, &FieldAnnotation) -> Result<Type>,
    ) -> Result<Type> {
        let (annotations, unknown) =
            (self.shader.struct_annotation(ty).map_or(&[][..], |it| &it.fields), FieldAnnotation::default());
        let masks = self.shader.payloads.iter().find(|payload| payload.0 == ty).map(|payload| &payload.1);
        let mut members = Vec::new();
        for (index, &field) in self.llvm.types.fields(ty).iter().enumerate() {
            let annotation = annotations.get(index).unwrap_or(&unknown);
            members.push(Member {
                name: if annotation.name.is_empty() { format!("field{index}") } else { annotation.name.clone() },
                ty: convert(self, cx, field, annotation)?,
                row_major: annotation.matrix.is_some_and(|matrix| matrix.orientation == Orientation::RowMajor),
                payload_access: masks.and_then(|masks| masks.get(index)).map_or(0, |&mask| mask as u16),
                ..Member::default()
            });
        }
        let name = self.llvm.types.get(ty).name().unwrap_or("unnamed");
        let name = ["hostlayout.", "struct.", "class."]
            .iter()
            .fold(name, |name, prefix| name.strip_prefix(prefix).unwrap_or(name));
        Ok(cx.types.new_struct(StructType {
            name: name.into(),
            members,
            is_ray_payload: masks.is_some(),
            ..StructType::default()
        }))
    }

    /// The type that the source gave part of a buffer, if the code moves its scalars whole and, in a constant buffer, if
    /// annotations give its offsets.
    pub(super) fn declared(
        &mut self,
        cx: &mut Context,
        ty: dx::Type,
        field: &FieldAnnotation,
        in_registers: bool,
    ) -> Result<Type> {
        let types = &self.llvm.types;
        self.budget.check(Limit::Nesting, types.depth(ty).into(), Loc::default())?;
        self.budget.spend(Limit::Memory, 1024, Loc::default())?;
        let is_signed = matches!(field.component, ComponentType::I16 | ComponentType::I32 | ComponentType::I64);
        let scalar = self
            .scalar(types.scalar(types.without_arrays(ty)))
            .map(|it| if is_signed && it.is_int() { it.signed() } else { it });
        // Before Shader Model 6.3, a 64-bit scalar of a structured buffer is moved as two words.
        let is_moved_whole =
            |scalar: &Scalar| scalar.bits() < 64 || in_registers || self.shader.model >= dx::Version(6, 3);
        let scalar =
            scalar.filter(|scalar| scalar.bytes() * 8 == scalar.bits() && scalar.bits() > 8).filter(is_moved_whole);
        match (types.get(ty), scalar, field.matrix) {
            (
                &TypeDef::Array { element, .. },
                Some(scalar),
                Some(dx::Matrix { rows: rows @ 1..=4, columns: columns @ 1..=4, .. }),
            ) if types.without_arrays(element) == element => Ok(Type::matrix(scalar, rows, columns)),
            (&TypeDef::Array { element, length: length @ 1..=0xFFFF }, ..) => {
                let element = self.declared(cx, element, field, in_registers)?;
                Ok(cx.types.array(element, length as u32))
            }
            (&TypeDef::Vector { length: length @ 1..=4, .. }, Some(scalar), _) => Ok(Type::vector(scalar, length)),
            (TypeDef::Int(_) | TypeDef::Float(_), Some(scalar), _) => Ok(Type::scalar(scalar)),
            (TypeDef::Struct { fields, .. }, ..) if !fields.is_empty() => {
                let converted =
                    self.structure(cx, ty, |unit, cx, ty, field| unit.declared(cx, ty, field, in_registers))?;
                let members = cx.types.as_struct_mut(converted).into_iter().flat_map(|it| &mut it.members);
                for (index, member) in members.enumerate().filter(|_| in_registers) {
                    member.packed_offset =
                        self.shader.struct_annotation(ty).and_then(|it| it.fields.get(index)?.offset);
                    if member.packed_offset.is_none() {
                        return refuse("a buffer with no reflection");
                    }
                }
                if in_registers && interleaves(&cx.types, converted) {
                    refuse("members in the gaps of others")
                } else {
                    Ok(converted)
                }
            }
            _ => refuse("a buffer of other scalars"),
        }
    }

    pub(super) fn constant(&mut self, cx: &mut Context, value: dx::Value) -> Result<Value> {
        let ty = self.ty(cx, self.llvm.type_of(value))?;
        Ok(match (self.llvm.constants.of(value), ty.element()) {
            (Some(&(dx::Constant::Int(bits) | dx::Constant::Float(bits))), Some(scalar)) => {
                cx.constants.scalar(scalar, bits)
            }
            (Some(dx::Constant::Undef), _) => cx.constants.undef(ty),
            (Some(dx::Constant::Null), _) => cx.zero(ty),
            (Some(dx::Constant::Aggregate(members)), _) if cx.types.part_count(ty) == Some(members.len() as u32) => {
                let parts: Vec<_> = members.iter().map(|&member| self.constant(cx, member)).collect::<Result<_>>()?;
                cx.constants.composite(ty, &parts)
            }
            _ => return refuse("a constant expression that is not an address"),
        })
    }

    pub(super) fn variable(&mut self, cx: &mut Context, id: dx::GlobalId) -> Result<Value> {
        if let Some(&known) = self.variables.get(&id) {
            return Ok(known);
        }
        let (global, types) = (self.llvm.global(id), &self.llvm.types);
        let space = match types.space(global.pointer) {
            Some(AddressSpace::GROUP_SHARED) => Space::Workgroup,
            _ if global.initializer.is_none() => return refuse("a variable that is defined elsewhere"),
            _ if global.constant => Space::Constant,
            _ => Space::Private,
        };
        let ty = self.ty(cx, types.pointee(global.pointer).unwrap_or_default())?;
        let initial =
            global.initializer.filter(|_| space != Space::Workgroup).map(|it| self.constant(cx, it)).transpose()?;
        let variable = Global::new(&global.name, ty.pointer(space), GlobalKind::Variable(initial), Loc::default());
        let variable = Value::global(cx.add_global(variable));
        self.variables.insert(id, variable);
        Ok(variable)
    }
}

/// Whether a member of a constant buffer starts before an earlier one has ended.
fn interleaves(types: &Types, ty: Type) -> bool {
    let mut layouts = Layouts::new(Rules::ConstantBuffer);
    let extent =
        |member: &Member| (member.packed_offset.unwrap_or(0), layouts.of(types, member.ty, member.row_major).size);
    let mut extents: Vec<_> = types.as_struct(ty).into_iter().flat_map(|it| &it.members).map(extent).collect();
    extents.sort_unstable();
    extents.array_windows().any(|[first, next]| next.0 - first.0 < first.1)
}
