//! The names that DXIL libraries link by, which are Microsoft's for C++.

use chiaro_hlsl_decl::{Base, FunctionDecl, Modifiers, Object, ObjectKind, TemplateArg, Ty, TyKind, Unit, Variable};
use chiaro_ir::Shape;
use chiaro_ir::resource::HandleFlags;
use chiaro_source::Symbol;

use crate::Uniform;

/// A name or a parameter's type is spelled once, and the first ten of each are then repeated as a digit.
const MOST_REFERENCES: usize = 10;

/// The name that a function is exported or imported by. It starts with the byte 1, which tells LLVM to leave it alone.
pub fn mangle_function(unit: &Unit, decl: &FunctionDecl) -> String {
    let mut mangler = Mangler::new(unit, "\u{1}?");
    mangler.name(unit.names.text(decl.head.name), &decl.template_args);
    match decl.owner.and_then(|owner| unit.types.as_struct(owner)) {
        Some(owner) => {
            mangler.name(unit.names.text(owner.name), &owner.template_args);
            mangler.scopes(&owner.path);
            mangler.text += if decl.head.modifiers.contains(Modifiers::STATIC) { "SA" } else { "QAA" };
        }
        None => {
            mangler.scopes(&decl.namespaces);
            mangler.text += "YA";
        }
    }
    mangler.text += match unit.types.kind(decl.head.ty) {
        TyKind::Void => "",
        TyKind::Array(..) => "$$B",
        _ if decl.head.modifiers.contains(Modifiers::CONST) => "?B",
        TyKind::Scalar(_) => "",
        _ => "?A",
    };
    mangler.ty(decl.head.ty, "");
    mangler.params(&decl.params);
    mangler.text
}

pub fn mangle_uniform(unit: &Unit, uniform: &Uniform) -> String {
    let mut mangler = Mangler::new(unit, "\u{1}?");
    mangler.name(unit.names.text(uniform.variable.name), &[]);
    mangler.scopes(&uniform.namespaces);
    let (prefix, ty) = match unit.types.kind(uniform.variable.ty) {
        TyKind::Array(element, _) => ("3PA", element),
        _ => ("3", uniform.variable.ty),
    };
    mangler.text += prefix;
    mangler.ty(ty, "");
    mangler.text + "A"
}

struct Mangler<'a, 'u> {
    unit: &'a Unit<'u>,
    text: String,
    names: Vec<String>,
}

impl<'a, 'u> Mangler<'a, 'u> {
    fn new(unit: &'a Unit<'u>, prefix: &str) -> Self {
        Mangler { unit, text: prefix.into(), names: Vec::new() }
    }

    fn number(&mut self, number: i64) {
        if number < 0 {
            self.text.push('?');
        }
        match number.unsigned_abs() {
            small @ 1..=10 => self.text += &(small - 1).to_string(),
            other => {
                let hexadecimal = format!("{other:x}");
                let digits = hexadecimal.chars().filter_map(|digit| digit.to_digit(16));
                self.text.extend(digits.map(|digit| char::from(b'A' + digit as u8)).chain(['@']));
            }
        }
    }

    /// A template's instance is one name, with references of its own inside.
    fn name(&mut self, name: &str, args: &[TemplateArg]) {
        let mut spelled = name.to_owned();
        if !args.is_empty() {
            let mut inner = Mangler::new(self.unit, "?$");
            inner.name(name, &[]);
            args.iter().for_each(|&arg| inner.template_arg(arg));
            spelled = inner.text;
        }
        if let Some(index) = self.names.iter().position(|known| *known == spelled) {
            self.text += &index.to_string();
            return;
        }
        self.text += &spelled;
        self.text.push('@');
        if self.names.len() < MOST_REFERENCES {
            self.names.push(spelled);
        }
    }

    fn template_arg(&mut self, arg: TemplateArg) {
        match arg {
            TemplateArg::Type(ty, _) => {
                if matches!(self.unit.types.kind(ty), TyKind::Array(..)) {
                    self.text += "$$B";
                }
                self.ty(ty, "");
            }
            TemplateArg::Int(value) => {
                self.text += "$0";
                self.number(value);
            }
        }
    }

    fn scopes(&mut self, path: &[Symbol]) {
        path.iter().rev().for_each(|&scope| self.name(self.unit.names.text(scope), &[]));
        self.text.push('@');
    }

    fn record(&mut self, tag: &str, name: &str, args: &[TemplateArg], path: &[Symbol]) {
        self.text += tag;
        self.name(if name.is_empty() { "<unnamed-tag>" } else { name }, args);
        self.scopes(path);
    }

    /// `qualifier` stands before the element of an array.
    fn ty(&mut self, ty: Ty, qualifier: &str) {
        let (types, names) = (&self.unit.types, &*self.unit.names);
        let of = |base| TemplateArg::Type(Ty::scalar(base), Modifiers::empty());
        let count = |count: u32| TemplateArg::Int(count.into());
        match types.kind(ty) {
            TyKind::Void | TyKind::Error => self.text += "X",
            TyKind::String => self.text += "PBD",
            TyKind::Scalar(base) => self.text += scalar(base, self.unit.options.native_16bit),
            TyKind::Vector(base, lanes) => self.record("V", "vector", &[of(base), count(lanes)], &[]),
            TyKind::Matrix(base, rows, columns) => {
                self.record("V", "matrix", &[of(base), count(rows), count(columns)], &[])
            }
            TyKind::Array(..) => {
                let (mut element, mut lengths) = (ty, Vec::new());
                while let TyKind::Array(inner, length) = types.kind(element) {
                    lengths.push(length.unwrap_or(0).into());
                    element = inner;
                }
                self.text.push('Y');
                self.number(lengths.len() as i64);
                lengths.into_iter().for_each(|length| self.number(length));
                self.text += qualifier;
                self.ty(element, "");
            }
            TyKind::Object(object) => self.object(object),
            TyKind::Struct(_) | TyKind::Enum(_) => {
                if let Some(it) = types.as_struct(ty) {
                    self.record(if it.is_class { "V" } else { "U" }, names.text(it.name), &it.template_args, &it.path);
                } else if let Some(it) = types.as_enum(ty) {
                    self.record("W4", names.text(it.name), &[], &it.path);
                }
            }
        }
    }

    fn object(&mut self, object: Object) {
        let kind = object.kind;
        let has_count = kind.is_patch()
            || kind == ObjectKind::RayQuery
            || kind.handle().is_some_and(|(_, shape, flags)| {
                shape == Shape::FeedbackTexture || flags.contains(HandleFlags::MULTISAMPLED)
            });
        let element = (object.element != Ty::VOID).then_some(TemplateArg::Type(object.element, object.modifiers));
        let args: Vec<_> =
            element.into_iter().chain(has_count.then_some(TemplateArg::Int(object.count.into()))).collect();
        let is_struct = args.is_empty() || kind.is_node() || kind.shape() == Some(Shape::Block);
        self.record(if is_struct { "U" } else { "V" }, kind.name(), &args, &[]);
    }

    fn params(&mut self, params: &[Variable]) {
        let mut seen = Vec::new();
        for param in params {
            let written = param.modifiers.contains(Modifiers::OUT);
            let is_array = matches!(self.unit.types.kind(param.ty), TyKind::Array(..));
            let constant = is_array && param.modifiers.contains(Modifiers::CONST);
            let key = (param.ty, written, constant);
            if let Some(index) = seen.iter().position(|&known| known == key) {
                self.text += &index.to_string();
                continue;
            }
            let start = self.text.len();
            if written && self.unit.types.arithmetic(param.ty).is_numeric() {
                self.text += "AIA";
            }
            self.ty(
                param.ty,
                if constant {
                    "$$CB"
                } else if written {
                    "$$CA"
                } else {
                    ""
                },
            );
            if self.text.len() > start + 1 && seen.len() < MOST_REFERENCES {
                seen.push(key);
            }
        }
        self.text += if params.is_empty() { "XZ" } else { "@Z" };
    }
}

fn scalar(base: Base, native_16bit: bool) -> &'static str {
    match base {
        Base::Bool => "_N",
        Base::Min12Int => "$min12i@",
        Base::Min16Int => "$min16i@",
        Base::Min16Uint => "$min16ui@",
        Base::Int16 => "F",
        Base::Uint16 => "G",
        Base::Int | Base::LiteralInt => "H",
        Base::Uint => "I",
        Base::Int8Packed => "$i8_4pk@",
        Base::Uint8Packed => "$ui8_4pk@",
        Base::Int64 => "_J",
        Base::Uint64 => "_K",
        Base::Min10Float => "$min10f@",
        Base::Min16Float => "$min16f@",
        Base::Half if native_16bit => "$f16@",
        Base::Half => "$halff@",
        Base::Float | Base::LiteralFloat => "M",
        Base::Double => "N",
    }
}
