//! How names, types and constants are written.

use std::fmt::{self, Display, Formatter, Write, from_fn};

use crate::llvm::*;

pub fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"-._".contains(&byte)
}

/// Text for the inside of quotation marks.
pub fn escaped(bytes: &[u8]) -> impl Display {
    from_fn(move |out| {
        bytes.iter().try_for_each(|&byte| match byte {
            b' '..=b'~' if !b"\\\"".contains(&byte) => out.write_char(byte.into()),
            _ => write!(out, "\\{byte:02X}"),
        })
    })
}

/// A name without its sigil, quoted if it needs to be.
pub fn name(text: &str) -> impl Display {
    from_fn(move |out| {
        match text.bytes().all(is_name_byte) && text.starts_with(|first: char| !first.is_ascii_digit()) {
            true => out.write_str(text),
            false => write!(out, "\"{}\"", escaped(text.as_bytes())),
        }
    })
}

pub fn separated<T: Display>(separator: &str, items: impl IntoIterator<Item = T> + Clone) -> impl Display {
    from_fn(move |out| {
        let mut items = items.clone().into_iter().enumerate();
        items.try_for_each(|(index, item)| write!(out, "{}{item}", if index == 0 { "" } else { separator }))
    })
}

pub fn list<T: Display>(items: impl IntoIterator<Item = T> + Clone) -> impl Display {
    separated(", ", items)
}

/// Text that is there only on a condition.
pub fn when<T: Display>(wanted: bool, text: T) -> impl Display {
    from_fn(move |out| if wanted { text.fmt(out) } else { Ok(()) })
}

fn fields<T: Display>(
    out: &mut Formatter,
    items: impl ExactSizeIterator<Item = T> + Clone,
    packed: bool,
) -> fmt::Result {
    let (open, close) = (when(packed, '<'), when(packed, '>'));
    if items.len() == 0 { write!(out, "{open}{{}}{close}") } else { write!(out, "{open}{{ {} }}{close}", list(items)) }
}

pub fn attribute(attribute: &Attribute) -> impl Display {
    from_fn(move |out| match attribute {
        Attribute::Flag(kind) => out.write_str(kind.name()),
        Attribute::Number(AttributeKind::Align, bytes) => write!(out, "align {bytes}"),
        Attribute::Number(kind, value) => write!(out, "{}({value})", kind.name()),
        Attribute::Text(key, value) if value.is_empty() => write!(out, "\"{}\"", escaped(key.as_bytes())),
        Attribute::Text(key, value) => write!(out, "\"{}\"=\"{}\"", escaped(key.as_bytes()), escaped(value.as_bytes())),
    })
}

pub const FLAG_WORDS: [(Flags, &str); 8] = [
    (Flags::FAST, "fast"),
    (Flags::NO_NANS, "nnan"),
    (Flags::NO_INFINITIES, "ninf"),
    (Flags::NO_SIGNED_ZEROS, "nsz"),
    (Flags::ALLOW_RECIPROCAL, "arcp"),
    (Flags::NO_UNSIGNED_WRAP, "nuw"),
    (Flags::NO_SIGNED_WRAP, "nsw"),
    (Flags::EXACT, "exact"),
];

/// Each flag, after a space.
pub fn flags(flags: Flags) -> impl Display {
    from_fn(move |out| match flags.contains(Flags::UNSAFE_ALGEBRA) {
        true => out.write_str(" fast"),
        false => {
            FLAG_WORDS.iter().filter(|word| flags.contains(word.0)).try_for_each(|word| write!(out, " {}", word.1))
        }
    })
}

/// In decimal if seven digits hold it exactly, and otherwise as the bits of a double.
fn float(out: &mut Formatter, value: f64) -> fmt::Result {
    let decimal = format!("{value:.6e}");
    match decimal.split_once('e').filter(|_| decimal.parse() == Ok(value)) {
        Some((digits, exponent)) => write!(out, "{digits}e{:+03}", exponent.parse().unwrap_or(0)),
        None => write!(out, "0x{:X}", value.to_bits()),
    }
}

/// A type, constant, global or function, to be displayed.
#[derive(Clone, Copy)]
pub struct Spelled<'m, T>(&'m Module, T);

impl Module {
    /// A type, as a listing writes it.
    pub fn spell(&self, ty: Type) -> impl Display + Clone {
        Spelled(self, ty)
    }

    pub(super) fn spell_constant(&self, value: Value) -> Spelled<'_, Value> {
        Spelled(self, value)
    }

    pub(super) fn spell_typed(&self, value: Value) -> impl Display {
        from_fn(move |out| write!(out, "{} {}", Spelled(self, self.type_of(value)), Spelled(self, value)))
    }

    /// What a named struct stands for.
    pub(super) fn spell_fields(&self, ty: Type) -> impl Display {
        from_fn(move |out| match self.types.get(ty) {
            TypeDef::Struct { fields: types, packed, .. } => {
                fields(out, types.iter().map(|&it| Spelled(self, it)), *packed)
            }
            _ => out.write_str("opaque"),
        })
    }
}

impl Display for Spelled<'_, Type> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let (Spelled(module, ty), part) = (*self, |ty: &Type| Spelled(self.0, *ty));
        match module.types.get(ty) {
            def if def.name().is_some() => write!(out, "%{}", name(def.name().unwrap_or_default())),
            TypeDef::Void => out.write_str("void"),
            TypeDef::Label => out.write_str("label"),
            TypeDef::Metadata => out.write_str("metadata"),
            TypeDef::Int(bits) => write!(out, "i{bits}"),
            TypeDef::Float(16) => out.write_str("half"),
            TypeDef::Float(32) => out.write_str("float"),
            TypeDef::Float(_) => out.write_str("double"),
            TypeDef::Pointer { pointee, space: AddressSpace::DEFAULT } => write!(out, "{}*", part(pointee)),
            TypeDef::Pointer { pointee, space } => write!(out, "{} addrspace({})*", part(pointee), space.0),
            TypeDef::Array { element, length } => write!(out, "[{length} x {}]", part(element)),
            TypeDef::Vector { element, length } => write!(out, "<{length} x {}>", part(element)),
            TypeDef::Function { result, parameters } => {
                write!(out, "{} ({})", part(result), list(parameters.iter().map(part)))
            }
            TypeDef::Struct { .. } | TypeDef::Opaque { .. } => module.spell_fields(ty).fmt(out),
        }
    }
}

impl Display for Spelled<'_, Value> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let Spelled(module, value) = *self;
        let (ty, constant) = match value.kind() {
            ValueKind::Constant(id) => module.constants.get(id),
            ValueKind::Global(id) => return write!(out, "@{}", name(&module.global(id).name)),
            ValueKind::Function(id) => return write!(out, "@{}", name(&module.function(id).name)),
            _ => return out.write_str("<badref>"),
        };
        let operands = constant.operands().iter().map(|&operand| module.spell_typed(operand));
        match (constant, module.types.get(*ty)) {
            (Constant::Undef, _) => out.write_str("undef"),
            (Constant::Null, TypeDef::Pointer { .. }) => out.write_str("null"),
            (Constant::Null, _) => out.write_str("zeroinitializer"),
            (Constant::Int(bit), TypeDef::Int(1)) => write!(out, "{}", *bit != 0),
            (Constant::Int(_), _) => write!(out, "{}", module.as_signed(value).unwrap_or(0)),
            (Constant::Float(bits), TypeDef::Float(16)) => write!(out, "0xH{bits:04X}"),
            (Constant::Float(_), _) => float(out, module.as_float(value).unwrap_or(0.0)),
            (Constant::Aggregate(_), TypeDef::Struct { packed, .. }) => fields(out, operands, *packed),
            (Constant::Aggregate(_), TypeDef::Vector { .. }) => write!(out, "<{}>", list(operands)),
            (Constant::Aggregate(members), _) => {
                let byte = |&member| module.constants.as_int(member).filter(|_| module.type_of(member) == Type::I8);
                match members.iter().map(|member| byte(member).map(|it| it as u8)).collect::<Option<Vec<u8>>>() {
                    Some(bytes) => write!(out, "c\"{}\"", escaped(&bytes)),
                    None => write!(out, "[{}]", list(operands)),
                }
            }
            (Constant::Expression(Op::Cast(op), _), _) => {
                write!(out, "{} ({} to {})", op.name(), list(operands), module.spell(*ty))
            }
            (Constant::Expression(Op::Binary(op, _), _), _) => write!(out, "{} ({})", op.name(), list(operands)),
            (Constant::Expression(op, values), _) => {
                let in_bounds = when(*op == Op::GetElementPtr { in_bounds: true }, " inbounds");
                let pointee = module.types.pointee(module.type_of(values[0])).unwrap_or_default();
                write!(out, "getelementptr{in_bounds} ({}, {})", module.spell(pointee), list(operands))
            }
        }
    }
}
