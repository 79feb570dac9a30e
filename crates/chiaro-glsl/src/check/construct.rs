//! Constructors and initialiser lists.

use chiaro_ir::resource::HandleFlags;
use chiaro_ir::{HandleType, Length, Op, Scalar, Shape, Type, TypeKind, Value};
use chiaro_source::{Result, Span};

use super::{Expr, Form};
use crate::shader::Parser;
use crate::word::Qualifier;

const ADDRESS_PAIR: Type = Type::vector(Scalar::U32, 2);

impl Parser<'_, '_, '_> {
    /// `T(args)`
    pub fn construct(&mut self, ty: Type, args: &[Expr], at: Span) -> Result<Expr> {
        self.b.loc = at.loc();
        let is_address = |ty| matches!(ty, Type::U64 | ADDRESS_PAIR) || self.referent(ty).is_some();
        let value = match (self.b.cx.types.kind(ty), args) {
            (TypeKind::Array(..) | TypeKind::Struct(_), _) => return self.compose(ty, args, at),
            _ if args.iter().map(|arg| arg.ty).chain([ty]).any(|ty| self.carried(ty).is_some()) => {
                self.construct_carried(ty, args, at)?
            }
            (TypeKind::Handle(handle), [texture, sampler]) => return self.combine(ty, handle, texture, sampler),
            (_, [only]) if is_address(ty) && is_address(only.ty) && !(ty.is_numeric() && only.ty.is_numeric()) => {
                self.readdress(only, ty)?
            }
            (TypeKind::Handle(handle), [only])
                if handle.shape == Shape::AccelerationStructure && is_address(only.ty) =>
            {
                let address = self.operand(only)?;
                self.spirv(chiaro_spirv_words::op::ConvertUToAccelerationStructureKHR, ty, &[address], 0)
            }
            (_, [_, ..]) if ty.is_numeric() && args.iter().all(|arg| arg.ty.is_numeric()) => {
                self.numeric(ty, args, at)?
            }
            _ => bail!(at, "'{}' cannot be constructed from these arguments", self.describe(ty)),
        };
        Ok(Expr::value(ty, value, at))
    }

    /// Converts between buffer references, `uint64_t` and `uvec2`.
    fn readdress(&mut self, from: &Expr, to: Type) -> Result<Value> {
        let value = self.operand(from)?;
        Ok(match (from.ty, to) {
            _ if from.ty == to => value,
            (ADDRESS_PAIR, _) | (_, ADDRESS_PAIR) => self.spirv(chiaro_spirv_words::op::Bitcast, to, &[value], 0),
            _ => self.b.op(Op::Bitcast, to, &[value]),
        })
    }

    fn combine(&mut self, ty: Type, combined: HandleType, texture: &Expr, sampler: &Expr) -> Result<Expr> {
        let plain = HandleType { flags: combined.flags - HandleFlags::COMBINED - HandleFlags::COMPARISON, ..combined };
        let types = &self.b.cx.types;
        let is_sampler = types.as_handle(sampler.ty).is_some_and(|it| it.shape == Shape::Sampler);
        if !combined.flags.contains(HandleFlags::COMBINED) || types.as_handle(texture.ty) != Some(plain) || !is_sampler
        {
            bail!(texture.span, "a sampler is constructed from a texture of its own kind, and a 'sampler'");
        }
        Ok(Expr {
            ty,
            form: Form::Combined(self.operand(texture)?, self.operand(sampler)?),
            marks: Qualifier::CONST,
            span: texture.span,
        })
    }

    fn numeric(&mut self, ty: Type, args: &[Expr], at: Span) -> Result<Value> {
        let (scalar, size) = (ty.element().unwrap_or(Scalar::F32), (ty.rows() * ty.lanes()) as usize);
        let mut values = Vec::with_capacity(args.len());
        for arg in args {
            let value = self.operand(arg)?;
            values.push(self.b.convert(value, scalar));
        }
        match (&values[..], args[0].ty) {
            (&[only], own) if own.with_element(scalar) == ty => return Ok(only),
            (&[only], own) if ty.is_matrix() && !own.is_vector() => return Ok(self.matrix_from(ty, only)),
            (&[only], own) if own.is_scalar() => return Ok(self.b.splat(ty, only)),
            _ => {}
        }
        let mut scalars = Vec::with_capacity(size);
        for (arg, value) in args.iter().zip(values) {
            if scalars.len() >= size || ty.is_matrix() && arg.ty.is_matrix() {
                bail!(arg.span, "too many arguments for '{}'", self.describe(ty));
            }
            scalars.extend(self.b.scalars(value));
        }
        match scalars.get(..size) {
            Some(scalars) => Ok(self.b.assemble(ty, scalars)),
            None => bail!(at, "too few components for '{}'", self.describe(ty)),
        }
    }

    /// A matrix with a scalar on its diagonal, or with another in the corner of the identity.
    fn matrix_from(&mut self, ty: Type, source: Value) -> Value {
        let (own, element) = (self.b.type_of(source), ty.numeric_part().numeric_part());
        let given = self.b.scalars(source);
        let (zero, one) = (self.b.number(element, 0.0), self.b.number(element, 1.0));
        let places = (0..ty.rows()).flat_map(|column| (0..ty.lanes()).map(move |row| (column, row)));
        let scalars: Vec<Value> = places
            .map(|(column, row)| match own.is_matrix() {
                true if column < own.rows() && row < own.lanes() => given[(column * own.lanes() + row) as usize],
                _ if column != row => zero,
                true => one,
                false => source,
            })
            .collect();
        self.b.assemble(ty, &scalars)
    }

    /// A composite from one item for each of its parts.
    pub fn compose(&mut self, mut ty: Type, items: &[Expr], at: Span) -> Result<Expr> {
        if let Some(parts) = self.carried(ty).filter(|&parts| self.fixed_count(parts) == Some(items.len() as u32)) {
            let elements = items.iter().map(|item| self.converted(item, parts.element)).collect::<Result<Vec<_>>>()?;
            return Ok(Expr::value(ty, self.gathered(ty, &elements), at));
        }
        if let (TypeKind::Array(element, length), Some(first)) = (self.b.cx.types.kind(ty), items.first()) {
            let element = self.sized_like(element, first.ty);
            let length = if length == Length::Runtime { Length::Fixed(items.len() as u32) } else { length };
            ty = self.b.cx.types.intern(TypeKind::Array(element, length));
        }
        if self.b.cx.types.part_count(ty) != Some(items.len() as u32) || self.holds_handles(ty) {
            bail!(at, "'{}' cannot be made of {} values", self.describe(ty), items.len());
        }
        let mut parts = Vec::with_capacity(items.len());
        for (index, item) in (0..).zip(items) {
            parts.push(self.converted(item, self.b.cx.types.part(ty, index))?);
        }
        if ty.is_numeric() {
            return Ok(Expr::value(ty, self.b.op(Op::Construct, ty, &parts), at));
        }
        if parts.iter().all(|&part| part.is_constant() && !self.b.type_of(part).is_pointer()) {
            return Ok(Expr::value(ty, self.b.cx.constants.composite(ty, &parts), at));
        }
        let variable = self.b.var(ty);
        for (index, part) in (0..).zip(parts) {
            let target = self.b.access_at(variable, index);
            self.store(target, part);
        }
        Ok(Expr { marks: Qualifier::CONST, ..Expr::memory(ty, variable, at) })
    }
}
