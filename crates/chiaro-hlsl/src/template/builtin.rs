//! The built-in templates that are not objects: `vector`, `matrix`, `std::is_same` and inline SPIR-V's types.

use chiaro_hlsl_decl::{Modifiers, Object, ObjectKind, StructDef, TemplateArg, Ty};
use chiaro_ir::module::Foreign;
use chiaro_ir::types::ForeignTypeOperand;
use chiaro_source::{Result, Span, Symbol};

use crate::reader::Reader;
use crate::scope::{Entity, ScopeId};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum BuiltinTemplate {
    Vector,
    Matrix,
    IsSame,
    IntegralConstant,
    Literal,
    SpirvType,
    SpirvOpaqueType,
    ResultId,
    DefinedType,
}

impl BuiltinTemplate {
    pub fn named(namespace: &str, name: &str) -> Option<BuiltinTemplate> {
        Some(match (namespace, name) {
            ("", "vector") => Self::Vector,
            ("", "matrix") => Self::Matrix,
            ("std", "is_same") => Self::IsSame,
            ("vk", "integral_constant") => Self::IntegralConstant,
            ("vk", "Literal") => Self::Literal,
            ("vk", "SpirvType") => Self::SpirvType,
            ("vk", "SpirvOpaqueType") => Self::SpirvOpaqueType,
            ("vk", "ext_result_id") => Self::ResultId,
            ("vk", "ext_type") => Self::DefinedType,
            _ => return None,
        })
    }
}

impl Reader<'_> {
    pub fn instantiate_builtin(
        &mut self,
        template: BuiltinTemplate,
        name: Symbol,
        args: Vec<TemplateArg>,
        at: Span,
    ) -> Result<Entity> {
        use {BuiltinTemplate as B, TemplateArg::*};
        if matches!(template, B::Vector | B::Matrix) {
            return self.numeric_template(template == B::Matrix, &args, at);
        }
        let key = (template, args);
        if let Some(&ty) = self.templates.builtins.get(&key) {
            return Ok(Entity::Type(ty, Modifiers::empty()));
        }
        let ty = match (template, &key.1[..]) {
            (B::ResultId, &[Type(ty, _)]) => ty,
            (B::DefinedType, &[Int(id)]) => {
                let count = self.lowered.defined_type(&mut self.module.cx, id, at);
                self.unit.types.object(Object { count, ..Object::plain(ObjectKind::Foreign) })
            }
            (B::IsSame, &[Type(a, _), Type(b, _)]) => self.tag(name, &key.1, Some((Ty::BOOL, (a == b).into()))),
            (B::IntegralConstant, &[Type(ty, _), Int(value)]) => self.tag(name, &key.1, Some((ty, value))),
            (B::Literal, &[Type(constant, _)]) if self.tag_args(constant, B::IntegralConstant).is_some() => {
                self.tag(name, &key.1, None)
            }
            (B::SpirvType, &[Int(opcode), Int(size), Int(align), ref operands @ ..]) => {
                self.spirv_type(opcode, Some((size as u32, (align as u32).max(1))), operands, at)?
            }
            (B::SpirvOpaqueType, &[Int(opcode), ref operands @ ..]) => self.spirv_type(opcode, None, operands, at)?,
            _ => bail!(at, "these template arguments do not suit '{}'", self.text(name)),
        };
        self.templates.builtins.insert(key, ty);
        Ok(Entity::Type(ty, Modifiers::empty()))
    }

    /// `vector<T, N>` or `matrix<T, R, C>`.
    fn numeric_template(&mut self, is_matrix: bool, args: &[TemplateArg], at: Span) -> Result<Entity> {
        let (base, modifiers) = match args.first().copied().unwrap_or(TemplateArg::Type(Ty::FLOAT, Modifiers::empty()))
        {
            TemplateArg::Type(ty, modifiers) if let Some(base) = ty.base().filter(|_| ty.is_scalar()) => {
                (base, modifiers)
            }
            TemplateArg::Type(ty, _) => {
                bail!(at, "'{}' cannot be used as a type parameter where a scalar is required", self.describe(ty))
            }
            TemplateArg::Int(_) => bail!(at, "the first template argument must be a type"),
        };
        if args.len() > 2 + usize::from(is_matrix) {
            bail!(at, "too many template arguments");
        }
        let size = |position: usize| match args.get(position) {
            None => Ok(4),
            Some(&TemplateArg::Int(size @ 1..=4)) => Ok(size as u32),
            _ => bail!(at, "invalid value, valid range is between 1 and 4 inclusive"),
        };
        let ty = if is_matrix { Ty::matrix(base, size(1)?, size(2)?) } else { Ty::vector(base, size(1)?) };
        Ok(Entity::Type(ty, modifiers & Modifiers::NORM))
    }

    /// An empty struct that stands for its template arguments, with a constant member `value` if one is given.
    fn tag(&mut self, name: Symbol, args: &[TemplateArg], value: Option<(Ty, i64)>) -> Ty {
        let definition = StructDef { name, template_args: args.to_vec(), complete: true, ..StructDef::default() };
        let ty = self.elsewhere(0, ScopeId::GLOBAL, |this| this.new_struct(definition));
        if let Some((scope, (value_ty, value))) = self.scopes.of_type(ty).zip(value) {
            self.scopes.insert(scope, self.unit.names.intern("value"), Entity::Constant(value_ty, value));
        }
        ty
    }

    /// The arguments of a type, if it is an instance of this template.
    fn tag_args(&self, ty: Ty, template: BuiltinTemplate) -> Option<Vec<TemplateArg>> {
        let args = self.unit.types.as_struct(ty)?.template_args.clone();
        let key = (template, args);
        (self.templates.builtins.get(&key) == Some(&ty)).then_some(key.1)
    }

    fn spirv_type(&mut self, opcode: i64, layout: Option<(u32, u32)>, args: &[TemplateArg], at: Span) -> Result<Ty> {
        let mut operands = Vec::new();
        for &arg in args {
            let TemplateArg::Type(ty, _) = arg else { bail!(at, "an operand of a SPIR-V type must be a type") };
            if let Some(part) = self.incomplete_part(ty).filter(|_| ty != Ty::VOID) {
                bail!(at, "a SPIR-V type cannot refer to the incomplete type '{}'", self.describe(part));
            }
            let literal = self.tag_args(ty, BuiltinTemplate::Literal);
            let inner = match literal.as_deref() {
                Some(&[TemplateArg::Type(inner, _)]) => inner,
                _ => ty,
            };
            let constant = self.tag_args(inner, BuiltinTemplate::IntegralConstant);
            let cx = &mut self.module.cx;
            operands.push(match constant.as_deref() {
                Some(&[_, TemplateArg::Int(value)]) if literal.is_some() => ForeignTypeOperand::Literal(value as u32),
                Some(&[TemplateArg::Type(ty, _), TemplateArg::Int(value)])
                    if self.unit.types.arithmetic(ty).is_scalar() =>
                {
                    let ty = self.unit.ir_type(&mut cx.types, ty);
                    ForeignTypeOperand::Constant(cx.constants.splat_bits(ty, value as u64))
                }
                _ => ForeignTypeOperand::Type(self.unit.ir_type(&mut cx.types, ty)),
            });
        }
        let foreign = &mut self.module.cx.types.foreign;
        foreign.push((Foreign { opcode: opcode as u32, layout, ..Foreign::default() }, operands));
        Ok(self.unit.types.object(Object { count: foreign.len() as u32 - 1, ..Object::plain(ObjectKind::Foreign) }))
    }
}
