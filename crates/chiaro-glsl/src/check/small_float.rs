//! `bfloat16` and the floats of 8 bits or fewer. They can be stored, converted and reinterpreted, and little else.

use chiaro_ir::constant::float_from_bits;
use chiaro_ir::module::{Foreign, ForeignDecoration};
use chiaro_ir::types::ForeignTypeOperand::Literal;
use chiaro_ir::{Scalar, Type, Value};
use chiaro_source::{Result, Span};
use chiaro_spirv_words::{NumberType, capability as can, decoration, fp_encoding as encoding, op};

use super::{Expr, Extent};
use crate::profile::Needs;
use crate::shader::Parser;

pub struct SmallFloat {
    /// Its scalar's name without `_t`.
    pub name: &'static str,
    /// What its vectors' names start with, and its literals end with.
    pub prefix: &'static str,
    pub extension: &'static str,
    pub bits: u32,
    encoding: u32,
    capability: u32,
    /// The capability for cooperative matrices of it.
    pub in_matrices: Option<u32>,
}

const fn row([name, prefix, extension]: [&'static str; 3], bits: u32, encoding: u32, capability: u32) -> SmallFloat {
    let in_matrices = match capability {
        can::BFloat16TypeKHR => Some(can::BFloat16CooperativeMatrixKHR),
        can::Float8EXT => Some(can::Float8CooperativeMatrixEXT),
        _ => None,
    };
    SmallFloat { name, prefix, extension, bits, encoding, capability, in_matrices }
}

pub static SMALL_FLOATS: [SmallFloat; 8] = [
    row(["bfloat16", "bf16", "EXT_bfloat16"], 16, encoding::BFloat16KHR, can::BFloat16TypeKHR),
    row(["floate5m2", "fe5m2", "EXT_float_e5m2"], 8, encoding::Float8E5M2EXT, can::Float8EXT),
    row(["floate4m3", "fe4m3", "EXT_float_e4m3"], 8, encoding::Float8E4M3EXT, can::Float8EXT),
    row(["floate3m2", "fe3m2", "EXT_float_e3m2"], 6, encoding::Float6E3M2EXT, can::Float6EXT),
    row(["floate2m3", "fe2m3", "EXT_float_e2m3"], 6, encoding::Float6E2M3EXT, can::Float6EXT),
    row(["floate2m1", "fe2m1", "EXT_float_e2m1"], 4, encoding::Float4E2M1EXT, can::Float4EXT),
    row(["floatue8m0", "fue8m0", "EXT_float_ue8m0"], 8, encoding::Float8UnsignedE8M0EXT, can::Float8UnsignedE8M0EXT),
    row(["floatmxint8", "fmxint8", "EXT_float_mxint8"], 8, encoding::MXInt8EXT, can::MXInt8EXT),
];

impl SmallFloat {
    /// The scalar or the vector that a word names.
    pub fn named(text: &str) -> Option<(&'static SmallFloat, Extent)> {
        SMALL_FLOATS.iter().find_map(|small| match text.strip_prefix(small.prefix).map(str::as_bytes) {
            Some(&[b'v', b'e', b'c', lanes @ b'2'..=b'4']) => Some((small, Extent::Lanes((lanes - b'0').into()))),
            _ => (text.strip_suffix("_t") == Some(small.name)).then_some((small, Extent::Scalar)),
        })
    }

    fn integer(&self, is_signed: bool) -> Type {
        let unsigned = if self.bits == 16 { Scalar::U16 } else { Scalar::U8 };
        Type::scalar(if is_signed { unsigned.signed() } else { unsigned })
    }
}

impl Parser<'_, '_, '_> {
    pub fn small_float(&self, ty: Type) -> Option<&'static SmallFloat> {
        let (op::TypeFloat, &[_, Literal(encoding)]) = self.as_foreign(ty)? else { return None };
        SMALL_FLOATS.iter().find(|small| small.encoding == encoding)
    }

    pub fn small_type(&mut self, small: &SmallFloat, extent: Extent) -> Type {
        self.need(small.capability);
        let bytes = small.bits.div_ceil(8);
        let head = Foreign { opcode: op::TypeFloat, layout: Some((bytes, bytes)), ..Foreign::default() };
        let scalar = self.laid_foreign_type(head, vec![Literal(small.bits), Literal(small.encoding)]);
        self.with_parts(scalar, extent)
    }

    /// The value of a scalar constant of any type.
    pub(super) fn known_number(&self, value: Value) -> Option<f64> {
        match self.b.type_of(value).element() {
            Some(scalar) if scalar.is_float() => Some(float_from_bits(scalar, self.b.cx.constants.bits(value)?)),
            Some(Scalar::U64) => Some(self.b.cx.constants.bits(value)? as f64),
            Some(_) => Some(self.known_integer(value)? as f64),
            None => self.s.interface.small_constants.get(&value).copied(),
        }
    }

    /// A scalar constant of any type.
    pub fn number_of(&mut self, ty: Type, number: f64) -> Value {
        let Some((value, kept)) = self.small_constant(op::Constant, ty, number) else {
            return self.b.number(ty, number);
        };
        self.s.interface.small_constants.insert(value, kept);
        value
    }

    fn small_constant(&mut self, opcode: u32, ty: Type, number: f64) -> Option<(Value, f64)> {
        let small = self.small_float(ty)?;
        let (bits, kept) = NumberType::Float { width: small.bits, encoding: Some(small.encoding) }.narrow(number)?;
        let bits = self.b.u32(bits as u32);
        Some((self.foreign_constant(opcode, ty, &[bits], 1), kept))
    }

    /// Gives nothing unless the default is a constant small float.
    pub fn small_spec_constant(&mut self, name: &str, id: u32, default: Value) -> Option<Value> {
        let (constant, _) =
            self.small_constant(op::SpecConstant, self.b.type_of(default), self.known_number(default)?)?;
        let global = &mut self.b.cx.globals[constant.index()];
        global.name = name.into();
        global.decorations.push(ForeignDecoration {
            number: decoration::SpecId,
            literals: vec![id],
            ..Default::default()
        });
        Some(constant)
    }

    /// Calls one of these types' functions, if that is what the name is.
    pub fn small_function(&mut self, name: &str, args: &[(Expr, Expr)], at: Span) -> Result<Option<Value>> {
        let Some(first) = args.first().and_then(|arg| self.parts(arg.0.ty)) else { return Ok(None) };
        match (name, args, self.small_float(first.element)) {
            ("dot", [a, b], Some(small))
                if small.bits == 16 && matches!(first.extent, Extent::Scalar | Extent::Lanes(2..)) =>
            {
                let mut operands = [self.operand(&a.1)?, self.converted(&b.1, a.1.ty)?];
                if first.extent == Extent::Scalar {
                    let (pair, zero) = (self.small_type(small, Extent::Lanes(2)), self.number_of(first.element, 0.0));
                    operands = operands.map(|it| self.gathered(pair, &[it, zero]));
                }
                self.need(can::BFloat16DotProductKHR);
                return Ok(Some(self.spirv(op::Dot, first.element, &operands, 0)));
            }
            ("saturatedConvertEXT", [(target, _), (_, source)], Some(small)) if small.capability == can::Float8EXT => {
                let Some(from) = self
                    .parts(source.ty)
                    .filter(|from| from.element != Type::BOOL && from.element != first.element)
                    .filter(|&from| from.extent == first.extent || self.changes_use(from, first))
                else {
                    bail!(at, "'{name}' converts from other numbers of the same shape");
                };
                let opcode = from.by_kind([op::FConvert, op::ConvertSToF, op::ConvertUToF]);
                let (value, decoration) =
                    (self.operand(source)?, Some(decoration::SaturatedToLargestFloat8NormalConversionEXT));
                let result = self.foreign(Foreign { opcode, decoration, ..Foreign::default() }, target.ty, &[value]);
                return self.assign(target, &Expr::value(target.ty, result, at), at).map(|_| Some(Value::ABSENT));
            }
            _ => {}
        }
        let Some(stem) = name.strip_suffix("EXT").map(str::to_ascii_lowercase) else { return Ok(None) };
        let Some(small) = SMALL_FLOATS.iter().find(|it| stem.contains(it.name) || stem.ends_with(it.prefix)) else {
            return Ok(None);
        };
        self.require(Needs::extension(small.extension), name, at)?;
        let (own, stem) = (self.small_type(small, first.extent), stem.replace(small.name, "_"));
        let stem = stem.trim_end_matches(small.prefix);
        let integers = |this: &mut Self, is_signed| this.with_parts(small.integer(is_signed), first.extent);
        let (from, to) = match (stem, args, small.bits >= 8) {
            ("_bitstoint" | "_bitstouint", [_], true) => (own, integers(self, stem == "_bitstoint")),
            ("intbitsto_" | "uintbitsto_", [_], true) => (integers(self, stem == "intbitsto_"), own),
            ("bitcastextract", [bytes, offset], false) => {
                let ty = integers(self, false);
                let operands = [self.converted(&bytes.1, ty)?, self.converted(&offset.1, Type::U32)?];
                return Ok(Some(self.spirv(op::BitcastExtractEXT, own, &operands, 0)));
            }
            (_, [_], false) if let Some((direction @ ("" | "un"), count)) = stem.split_once("packfloat") => {
                let packed = match (count, small.bits) {
                    ("2x", 4) => (2, Type::scalar(Scalar::U8)),
                    ("4x", 4) => (4, Type::scalar(Scalar::U16)),
                    ("8x", 4) => (8, Type::U32),
                    ("4x", 6) => (4, Type::vector(Scalar::U8, 3)),
                    ("8x", 6) => (8, Type::vector(Scalar::U16, 3)),
                    ("16x", bits) => (16, Type::vector(Scalar::U32, bits / 2)),
                    _ => return Ok(None),
                };
                if packed.0 > 4 {
                    self.need(can::LongVectorEXT);
                }
                let lanes = self.small_type(small, Extent::Lanes(packed.0));
                if direction.is_empty() { (lanes, packed.1) } else { (packed.1, lanes) }
            }
            _ => return Ok(None),
        };
        let value = self.converted(&args[0].1, from)?;
        Ok(Some(self.spirv(op::Bitcast, to, &[value], 0)))
    }
}
