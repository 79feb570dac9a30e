//! Which modifiers can go where.

use chiaro_hlsl_decl::{Modifiers, TemplateArg, Ty, Variable};
use chiaro_hlsl_interface::Site;
use chiaro_ir::HandleClass;
use chiaro_source::{Diagnostic, Result, Span};

use crate::reader::Reader;

/// Pairs of modifiers that contradict each other.
const EXCLUSIVE: &[(Modifiers, Modifiers)] = &[
    (Modifiers::ROW_MAJOR, Modifiers::COLUMN_MAJOR),
    (Modifiers::SNORM, Modifiers::UNORM),
    (Modifiers::STATIC, Modifiers::EXTERN),
    (Modifiers::STATIC, Modifiers::UNIFORM),
    (Modifiers::STATIC, Modifiers::EXPORT),
    (Modifiers::GROUPSHARED, Modifiers::UNIFORM),
    (Modifiers::GROUPSHARED, Modifiers::EXTERN),
    (Modifiers::OUT, Modifiers::UNIFORM),
    (Modifiers::NO_INTERPOLATION, Modifiers::LINEAR),
    (Modifiers::NO_INTERPOLATION, Modifiers::NO_PERSPECTIVE),
    (Modifiers::NO_INTERPOLATION, Modifiers::CENTROID),
    (Modifiers::NO_INTERPOLATION, Modifiers::SAMPLE),
];

/// Modifiers that go with each other, and with any type.
const HARMLESS: Modifiers =
    Modifiers::IN.union(Modifiers::OUT).union(Modifiers::CONST).union(Modifiers::STATIC).union(Modifiers::INLINE);

impl Reader<'_> {
    /// Reports the modifiers of a declaration that its kind, its type or each other rule out.
    #[inline(always)]
    pub fn check_modifiers(&mut self, variable: &Variable, allowed: Modifiers, kind: &str) {
        if !(allowed & HARMLESS).contains(variable.modifiers) {
            self.check_other_modifiers(variable, allowed, kind);
        }
    }

    fn check_other_modifiers(&mut self, variable: &Variable, allowed: Modifiers, kind: &str) {
        let (modifiers, ty, span) =
            (variable.modifiers - Modifiers::BARE_TEMPLATE - Modifiers::DEPENDENT, variable.ty, variable.span);

        let refused = modifiers - allowed;
        let verdict = if refused.is_empty() {
            self.check_type_modifiers(ty, modifiers, span)
        } else {
            Err(Diagnostic::error(span, format!("'{}' is not a valid modifier for a {kind}", refused.keyword())))
        };
        if let Err(error) = verdict {
            self.report(error);
        }
    }

    pub fn check_type_modifiers(&self, ty: Ty, modifiers: Modifiers, at: Span) -> Result<()> {
        if HARMLESS.contains(modifiers) {
            return Ok(());
        }
        if let Some((a, b)) = EXCLUSIVE.iter().find(|&&(a, b)| modifiers.contains(a | b)) {
            bail!(at, "'{}' and '{}' cannot be used together", a.keyword(), b.keyword());
        }
        if [Modifiers::PRIMITIVE, Modifiers::MESH].iter().any(|&group| (modifiers & group).iter().nth(1).is_some()) {
            bail!(at, "a parameter can have only one primitive or mesh modifier");
        }
        let element = self.unit.types.innermost(ty);
        let handle = self.unit.types.as_object(element).and_then(|object| object.kind.handle());
        let mut unfit = Modifiers::empty();
        unfit.set(Modifiers::MAJOR, !element.is_matrix());
        unfit.set(Modifiers::NORM, !element.base().is_some_and(|base| base.is_float()));
        unfit.set(Modifiers::GLOBALLY_COHERENT, !matches!(handle, Some((HandleClass::ReadWrite, ..))));
        if ty != Ty::ERROR && modifiers.intersects(unfit) {
            bail!(
                at,
                "'{}' is not a valid modifier for the type '{}'",
                (modifiers & unfit).keyword(),
                self.describe(ty)
            );
        }
        Ok(())
    }

    pub fn check_annotations(&mut self, site: Site, variable: &Variable) {
        if !variable.annotations.is_empty() {
            chiaro_hlsl_interface::check_annotations(&mut self.unit, site, variable);
        }
    }

    /// A built-in's template argument, with the default order if it is a matrix.
    pub fn ordered(&self, arg: TemplateArg) -> TemplateArg {
        match arg {
            TemplateArg::Type(ty, modifiers) => TemplateArg::Type(ty, self.with_matrix_order(ty, modifiers)),
            other => other,
        }
    }
}
