//! Matches a call against an intrinsic's signatures.

use std::borrow::Cow;

use chiaro_hlsl_decl::{Base, Object, ObjectKind, TemplateArg, Ty, Unit};
use chiaro_ir::{HandleClass, Shape};
use chiaro_source::{Diagnostic, Result, Span};
use smallvec::SmallVec;

use crate::signature::{Class, OWN, Overload, Param, Pattern, Role, Shapes, Types};
use crate::texel::Texture;
use crate::{Argument, Call, Gives, Intrinsic, Passing, declarations};

/// A call that is being resolved.
pub struct Request<'a, 'u> {
    pub unit: &'a mut Unit<'u>,
    pub callee: Intrinsic,
    pub object: Ty,
    pub template_arg: Option<TemplateArg>,
    pub args: &'a [Argument],
    pub at: Span,
}

/// Chooses the first overload of `callee` that takes these arguments.
pub fn resolve(
    unit: &mut Unit,
    callee: Intrinsic,
    object: Option<Ty>,
    template_args: &[TemplateArg],
    args: &[Argument],
    at: Span,
) -> Result<Call> {
    let (name, overloads) = *callee.0;
    if let Some(arg) = template_args.first() {
        let is_template = |it: &Overload| {
            it.result == Pattern::Template || it.params.iter().any(|param| param.pattern == Pattern::Template)
        };
        if !overloads.iter().any(is_template) {
            return Err(Diagnostic::error(at, format!("'{name}' takes no template arguments")));
        }
        if template_args.len() > 1 || matches!(arg, TemplateArg::Int(_)) {
            return Err(Diagnostic::error(at, format!("'{name}' takes one type as its template argument")));
        }
    }
    let object = object.unwrap_or(Ty::VOID);
    let mut request = Request { unit, callee, object, template_arg: template_args.first().copied(), args, at };
    let mut first_error = None;
    for overload in overloads {
        let Some(params) = request.params_of(overload) else { continue };
        match request.instantiate(overload, params) {
            Ok(call) => return Ok(call),
            Err(error) => first_error = first_error.or(Some(error)),
        }
    }
    let plural = if args.len() == 1 { "" } else { "s" };
    Err(first_error.unwrap_or_else(|| request.mismatch(&format!("no overload takes {} argument{plural}", args.len()))))
}

impl Request<'_, '_> {
    #[cold]
    pub fn mismatch(&self, reason: &str) -> Box<Diagnostic> {
        let member = if self.object == Ty::VOID { "" } else { "member " };
        Diagnostic::error(
            self.at,
            format!("no matching {member}function for call to '{}': {reason}", self.callee.name()),
        )
    }

    #[cold]
    pub fn wrong_argument(&self, index: usize, expected: &str) -> Box<Diagnostic> {
        let found = self.unit.describe(self.args[index].ty);
        self.mismatch(&format!("argument {} must be {expected}, not '{found}'", index + 1))
    }

    pub fn object(&self) -> Object {
        self.unit.types.as_object(self.object).unwrap_or(Object::plain(ObjectKind::Buffer))
    }

    /// An argument's type, with an enum as its underlying type.
    pub fn arithmetic(&self, index: usize) -> Ty {
        self.unit.types.arithmetic(self.args[index].ty)
    }

    /// The parameter that each argument meets, if the overload takes so many.
    fn params_of(&self, overload: &Overload) -> Option<Cow<'static, [Param]>> {
        let texture = || Texture::of(self.object().kind);
        let exists = |param: &&Param| match param.role {
            Role::Offset => texture().takes_offsets,
            Role::Sample => texture().multisampled,
            _ => true,
        };
        let (required, optional) = overload.params.split_at(overload.params.len() - usize::from(overload.optional));
        match overload.params.get(..self.args.len()) {
            Some(first) if first.len() >= required.len() && first.iter().all(|param| exists(&param)) => {
                Some(first.into())
            }
            _ if self.args.len() < required.iter().filter(exists).count() => None,
            None if !overload.variadic => None,
            _ => {
                let rest = overload.variadic.then_some(&OWN).into_iter().cycle();
                let params = required.iter().chain(optional).filter(exists).chain(rest).take(self.args.len());
                Some(params.copied().collect::<Vec<_>>())
                    .filter(|params| params.len() == self.args.len())
                    .map(Cow::from)
            }
        }
    }

    fn instantiate(&mut self, overload: &'static Overload, declared: Cow<'static, [Param]>) -> Result<Call> {
        let (mut params, mut result, mut sized_by_value) = (SmallVec::new(), Ty::ERROR, false);
        if self.args.iter().any(|arg| arg.ty == Ty::ERROR) {
            self.args.iter().zip(&*declared).for_each(|(arg, param)| params.push((arg.ty, param.passing)));
        } else {
            let mut generic = self.deduce(overload, &declared)?;
            if generic.base() == Some(Base::LiteralInt) && overload.class == Class::BitPattern {
                (generic, sized_by_value) = (generic.with_base(Base::Int64), true);
            } else if !overload.foldable
                || !self.args.iter().all(|arg| arg.ty.is_literal())
                || overload.class == Class::Width32
            {
                generic = generic.concrete();
            }
            let mut types = Types::new();
            types.push(self.substitute(overload.result, generic, None)?);
            for (index, param) in declared.iter().enumerate() {
                types.push(self.substitute(param.pattern, generic, Some(index))?);
            }
            if let Some(typing) = overload.typing {
                typing(self, &mut types)?;
            }
            result = types[0];
            for (index, (param, &ty)) in declared.iter().zip(&types[1..]).enumerate() {
                let is_copied =
                    param.passing == Passing::Place && param.pattern == Pattern::Record && !self.args[index].is_place;
                let passing = if is_copied { Passing::In } else { param.passing };
                self.check_argument(index, ty, passing)?;
                params.push((ty, passing));
            }
        }
        let gives =
            match (overload.result == Pattern::Element && result != Ty::ERROR).then(|| self.object().kind.handle()) {
                Some(Some((HandleClass::ReadWrite, Shape::NodeRecords, _))) => Gives::Place,
                Some(Some((_, Shape::NodeRecords, _))) => Gives::ReadOnlyPlace,
                _ => Gives::Value,
            };
        let Request { object, template_arg, at, .. } = *self;
        let foldable = overload.foldable;
        Ok(Call { params, result, gives, foldable, overload, declared, object, template_arg, sized_by_value, at })
    }

    fn check_argument(&self, index: usize, ty: Ty, passing: Passing) -> Result<()> {
        let arg = self.args[index];
        if passing != Passing::In && !arg.is_place {
            return Err(self.mismatch(&format!("argument {} must be something that can be assigned to", index + 1)));
        }
        let (from, to) = if passing == Passing::Out { (ty, arg.ty) } else { (arg.ty, ty) };
        match from == to || self.unit.converts(from, to) {
            true => Ok(()),
            false => Err(self.wrong_argument(index, &format!("'{}'", self.unit.describe(ty)))),
        }
    }

    /// The generic type: the common base of the arguments that share it, in the largest shape that all can fill.
    fn deduce(&self, overload: &Overload, params: &[Param]) -> Result<Ty> {
        let (mut base, mut shape) = (None::<(Base, usize)>, Ty::FLOAT);
        for (index, param) in params.iter().enumerate() {
            if !matches!(param.pattern, Pattern::Generic | Pattern::Shaped(_) | Pattern::Lanes(_)) {
                continue;
            }
            let ty = self.arithmetic(index);
            let own = ty.base().ok_or_else(|| self.wrong_argument(index, "a scalar, vector or matrix"))?;
            if !matches!(param.pattern, Pattern::Shaped(_)) {
                base = Some(base.map_or((own, index), |(known, first)| (self.unit.common_base(known, own), first)));
            }
            if matches!(param.pattern, Pattern::Lanes(_)) || ty.is_scalar() {
                continue;
            }
            if ty.is_matrix() && overload.shapes == Shapes::Vectors {
                return Err(self.wrong_argument(index, "a scalar or vector"));
            }
            let columns = shape.columns().min(ty.columns());
            shape = match (shape.is_matrix(), ty.is_matrix()) {
                _ if shape.is_scalar() => ty,
                (true, true) => Ty::matrix(own, shape.rows().min(ty.rows()), columns),
                (false, false) => Ty::vector(own, columns),
                _ => return Err(self.mismatch("a vector and a matrix have no common shape")),
            };
        }
        let Some((base, first)) = base else { return Ok(shape) };
        let expected = match overload.class {
            Class::Double => "of type 'double'",
            Class::Unsigned => "an unsigned integer of 32 or 64 bits",
            Class::Width16 => "16 bits wide",
            _ => "32 bits wide",
        };
        let admitted = overload.class.admit(base, self.unit.options.native_16bit);
        Ok(shape.with_base(admitted.ok_or_else(|| self.wrong_argument(first, expected))?))
    }

    /// The type that a pattern stands for: a parameter's, or with no index the result's.
    #[inline(always)]
    fn substitute(&mut self, pattern: Pattern, generic: Ty, index: Option<usize>) -> Result<Ty> {
        if pattern == Pattern::Generic { Ok(generic) } else { self.type_of(pattern, generic, index) }
    }

    fn type_of(&mut self, pattern: Pattern, generic: Ty, index: Option<usize>) -> Result<Ty> {
        let own = index.map_or(Ty::VOID, |index| self.args[index].ty);
        let texture = || Texture::of(self.object().kind);
        let wrong = |expected| Err(self.wrong_argument(index.unwrap_or(0), expected));
        Ok(match pattern {
            Pattern::Is(ty) => ty,
            Pattern::Generic => generic,
            Pattern::Shaped(base) => generic.with_base(base),
            Pattern::Lanes(lanes) => Ty::lanes_of(generic.base().unwrap_or(Base::Float), lanes),
            Pattern::Own => own.concrete(),
            Pattern::Record if self.unit.types.as_struct(own).is_some() && !self.unit.types.has_objects(own) => own,
            Pattern::Record => return wrong("a struct of numeric values"),
            Pattern::RayDesc if declarations::is_ray_desc(self.unit, own) => own,
            Pattern::RayDesc => return wrong("'RayDesc'"),
            Pattern::AnySampler | Pattern::Object(_) => {
                let given = self.unit.types.as_object(own).map(|object| object.kind);
                let kind = match pattern {
                    Pattern::Object(kind) => kind,
                    _ if given == Some(ObjectKind::SamplerComparisonState) => ObjectKind::SamplerComparisonState,
                    _ => ObjectKind::SamplerState,
                };
                if given == Some(kind) { own } else { self.unit.types.object(Object::plain(kind)) }
            }
            Pattern::Template => self.template_type(own)?,
            Pattern::Element => self.object().element,
            Pattern::FourTexels => Ty::vector(crate::texel::base_of(self.unit, self.object().element), 4),
            Pattern::Coordinate => Ty::lanes_of(Base::Float, texture().coordinates),
            Pattern::Location => {
                let base = own.base().filter(|&base| base == Base::Uint).unwrap_or(Base::Int);
                Ty::lanes_of(base, texture().coordinates + u32::from(texture().has_mips))
            }
            Pattern::PerDimension(base) => Ty::lanes_of(base, texture().dimensions),
        })
    }

    fn template_type(&self, own: Ty) -> Result<Ty> {
        let types = &self.unit.types;
        let ty = match self.template_arg {
            Some(TemplateArg::Type(ty, _)) => ty,
            _ if own == Ty::VOID => Ty::UINT,
            _ => own.concrete(),
        };
        let incomplete = types.as_struct(types.innermost(ty)).is_some_and(|definition| !definition.complete);
        if ty == Ty::VOID || types.has_objects(ty) || incomplete {
            let (name, ty) = (self.callee.name(), self.unit.describe(ty));
            return Err(Diagnostic::error(self.at, format!("'{name}' moves numeric values only, not '{ty}'")));
        }
        Ok(ty)
    }
}
