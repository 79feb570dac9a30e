//! Types as text.

use chiaro_source::{Interner, Symbol};

use crate::{TemplateArg, Ty, TyKind, TypeTable, Unit};

impl Unit<'_> {
    /// A type as a message spells it.
    pub fn describe(&self, ty: Ty) -> String {
        self.types.spell(self.names, ty, false)
    }
}

impl TypeTable {
    /// `canonical` gives `vector<float, 4>` for `float4`, as the names of template instances have it.
    pub fn spell(&self, names: &Interner, ty: Ty, canonical: bool) -> String {
        let scalar = |base: crate::Base| match base {
            crate::Base::Uint if canonical => "unsigned int",
            _ => base.name(),
        };
        let qualified = |path: &[Symbol], name: Symbol| {
            let name = if name == Symbol::EMPTY { "anon" } else { names.text(name) };
            path.iter().map(|&part| names.text(part)).chain([name]).collect::<Vec<_>>().join("::")
        };
        let with_args = |name: String, args: &[TemplateArg]| {
            let spell = |arg: &TemplateArg| match *arg {
                TemplateArg::Type(ty, _) => self.spell(names, ty, canonical),
                TemplateArg::Int(value) => value.to_string(),
            };
            let list = args.iter().map(spell).collect::<Vec<_>>().join(", ");
            let gap = if list.ends_with('>') { " " } else { "" };
            if args.is_empty() { name } else { format!("{name}<{list}{gap}>") }
        };
        match self.kind(ty) {
            TyKind::Void => "void".into(),
            TyKind::Error => "<error>".into(),
            TyKind::String => "string".into(),
            TyKind::Scalar(base) => scalar(base).into(),
            TyKind::Vector(base, lanes) if canonical => format!("vector<{}, {lanes}>", scalar(base)),
            TyKind::Vector(base, lanes) => format!("{}{lanes}", base.name()),
            TyKind::Matrix(base, rows, columns) if canonical => format!("matrix<{}, {rows}, {columns}>", scalar(base)),
            TyKind::Matrix(base, rows, columns) => format!("{}{rows}x{columns}", base.name()),
            TyKind::Array(..) => {
                let (mut element, mut lengths) = (ty, String::new());
                while let TyKind::Array(inner, length) = self.kind(element) {
                    lengths += &length.map_or("[]".into(), |length| format!("[{length}]"));
                    element = inner;
                }
                self.spell(names, element, canonical) + &lengths
            }
            TyKind::Struct(_) => self
                .as_struct(ty)
                .map_or_else(String::new, |it| with_args(qualified(&it.path, it.name), &it.template_args)),
            TyKind::Enum(_) => self.as_enum(ty).map_or_else(String::new, |it| qualified(&it.path, it.name)),
            TyKind::Object(object) => {
                let element =
                    (object.element != Ty::VOID).then_some(TemplateArg::Type(object.element, object.modifiers));
                let count = (object.count != 0).then_some(TemplateArg::Int(object.count.into()));
                with_args(object.kind.name().into(), &element.into_iter().chain(count).collect::<Vec<_>>())
            }
        }
    }
}
