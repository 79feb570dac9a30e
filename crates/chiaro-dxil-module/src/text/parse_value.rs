//! Parses types and constants.

use chiaro_source::Result;

use super::lex::{Kind, unescape};
use super::parse::{NamedStruct, Parser};
use super::spell::FLAG_WORDS;
use crate::llvm::*;

const MOST_BITS: u32 = 64;

fn plain_type(word: &str) -> Option<TypeDef> {
    Some(match word {
        "void" => TypeDef::Void,
        "label" => TypeDef::Label,
        "half" => TypeDef::Float(16),
        "float" => TypeDef::Float(32),
        "double" => TypeDef::Float(64),
        _ => TypeDef::Int(word.strip_prefix('i')?.parse().ok().filter(|bits| (1..=MOST_BITS).contains(bits))?),
    })
}

fn integer_bits(word: &str, width: u32) -> Option<u64> {
    let value: i128 =
        if width == 1 { word.parse::<bool>().map(i128::from).or(word.parse()).ok()? } else { word.parse().ok()? };
    (-(1 << (width - 1))..1 << width).contains(&value).then_some(value as u64)
}

/// Hexadecimal digits are a double's bits, or after `0xH` a half's. A decimal is rounded to the type.
fn float_bits(word: &str, width: u32) -> Option<u64> {
    if let (Some(digits), 16) = (word.strip_prefix("0xH"), width) {
        return u16::from_str_radix(digits, 16).ok().map(u64::from);
    }
    let value = match word.strip_prefix("0x") {
        Some(digits) => f64::from_bits(u64::from_str_radix(digits, 16).ok()?),
        None => word.parse().ok().filter(|_| word.contains('.'))?,
    };
    Some(match width {
        16 => half::f16::from_f64(value).to_bits().into(),
        32 => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    })
}

impl Parser<'_> {
    pub fn address_space(&mut self) -> Result<AddressSpace> {
        if !self.at.eat("addrspace (") {
            return Ok(AddressSpace::DEFAULT);
        }
        let number: u16 = self.at.number()?;
        self.at.expect(")").map(|()| AddressSpace(number.into()))
    }

    pub fn ty(&mut self) -> Result<Type> {
        let mut ty = self.nested(Self::type_without_suffixes)?;
        while self.module.types.depth(ty) <= MAX_DEPTH {
            let space = self.address_space()?;
            ty = if self.at.eat("*") {
                self.module.types.pointer(ty, space)
            } else if space != AddressSpace::DEFAULT {
                return self.at.expected("`*`");
            } else if self.at.eat("(") {
                let parameters = self.nested(|this| this.list(")", Self::ty))?;
                self.module.types.function(ty, &parameters)
            } else {
                return Ok(ty);
            };
        }
        self.at.fault(format_args!("a type nests more than {MAX_DEPTH} deep"))
    }

    fn type_without_suffixes(&mut self) -> Result<Type> {
        if let Some(name) = self.at.take(Kind::Sigil(b'%')) {
            return self.named_struct(name);
        }
        let def = if let Some(def) = self.struct_type("")? {
            def
        } else if self.at.eat("[") {
            let (length, (), element, ()) = (self.at.number()?, self.at.expect("x")?, self.ty()?, self.at.expect("]")?);
            TypeDef::Array { element, length }
        } else if self.at.eat("<") {
            let (length, (), element, ()) = (self.at.number()?, self.at.expect("x")?, self.ty()?, self.at.expect(">")?);
            TypeDef::Vector { element, length }
        } else {
            self.at.require(Kind::Plain, "a type", plain_type)?
        };
        Ok(self.module.types.intern(def))
    }

    fn struct_type(&mut self, name: &str) -> Result<Option<TypeDef>> {
        let packed = self.at.eat("< {");
        if !packed && !self.at.eat("{") {
            return Ok(None);
        }
        let fields = self.list(if packed { "} >" } else { "}" }, Self::ty)?.into();
        Ok(Some(TypeDef::Struct { name: name.into(), fields, packed }))
    }

    fn named_struct(&mut self, name: &str) -> Result<Type> {
        let start = match self.structs.get(name) {
            Some(&NamedStruct::Parsed(ty)) => return Ok(ty),
            Some(&NamedStruct::StartsAt(start)) => start,
            None => return self.at.fault(format_args!("the type `%{name}` is not defined")),
        };
        let (text, resume) = (self.at.text(name)?, std::mem::replace(&mut self.at.position, start));
        self.at.expect("= type")?;
        let def = match self.struct_type(&text)? {
            Some(def) => def,
            None => self.at.expect("opaque").map(|()| TypeDef::Opaque { name: text.into() })?,
        };
        let ty = self.module.types.intern(def);
        self.structs.get_mut(name).into_iter().for_each(|entry| *entry = NamedStruct::Parsed(ty));
        self.at.position = resume;
        Ok(ty)
    }

    pub fn check_type(&self, found: Type, wanted: Type) -> Result<()> {
        let (spelled, other) = (self.module.spell(found), self.module.spell(wanted));
        if found == wanted {
            Ok(())
        } else {
            self.at.fault(format_args!("expected the type `{other}`, not `{spelled}`"))
        }
    }

    pub fn flags(&mut self) -> Flags {
        let read = |word| FLAG_WORDS.iter().find(|row| row.1 == word).map(|row| row.0);
        std::iter::from_fn(|| self.at.word(read)).collect()
    }

    /// The type of `getelementptr`, given the type that it states and its pointer's.
    pub fn element_pointer_type(&mut self, stated: Type, pointer: Type, indices: &[Value]) -> Result<Type> {
        let Some(ty) = self.module.element_pointer_type(pointer, indices) else {
            return self.at.fault("the indices do not fit the pointer's type");
        };
        self.check_type(stated, self.module.types.pointee(pointer).unwrap_or_default()).map(|()| ty)
    }

    pub fn typed_constant(&mut self) -> Result<Value> {
        let ty = self.ty()?;
        self.constant(ty)
    }

    pub fn constant(&mut self, ty: Type) -> Result<Value> {
        let value = self.nested(|this| this.unchecked_constant(ty))?;
        self.check_type(self.module.type_of(value), ty).map(|()| value)
    }

    fn unchecked_constant(&mut self, ty: Type) -> Result<Value> {
        if let Some(name) = self.at.take(Kind::Sigil(b'@')) {
            let symbol = self.symbols.get(name).copied();
            return symbol.map_or_else(|| self.at.fault(format_args!("`@{name}` is not defined")), Ok);
        }
        let bits = match *self.module.types.get(ty) {
            TypeDef::Int(width) => self.at.word(|word| integer_bits(word, width)),
            TypeDef::Float(width) => self.at.word(|word| float_bits(word, width)),
            TypeDef::Void | TypeDef::Label | TypeDef::Function { .. } => {
                return self.at.fault("this type has no constants");
            }
            TypeDef::Pointer { .. } if self.at.eat("null") => return Ok(self.module.zero(ty)),
            _ => None,
        };
        let brackets = [("< {", "} >"), ("<", ">"), ("{", "}"), ("[", "]")];
        let members = if let Some(bits) = bits {
            return Ok(self.module.scalar(ty, bits));
        } else if self.at.eat("undef") {
            return Ok(self.module.undef(ty));
        } else if self.at.eat("zeroinitializer") {
            return Ok(self.module.zero(ty));
        } else if self.at.eat("c") {
            let bytes = unescape(self.at.require(Kind::Quoted, "a quoted text", Some)?);
            bytes.into_iter().map(|byte| self.module.i8(byte)).collect()
        } else if let Some((_, close)) = brackets.into_iter().find(|pair| self.at.eat(pair.0)) {
            self.list(close, Self::typed_constant)?
        } else {
            return self.expression(ty);
        };
        let aggregate = self.module.checked_aggregate(ty, &members);
        aggregate.map_or_else(|| self.at.fault(format_args!("the members do not fit `{}`", self.module.spell(ty))), Ok)
    }

    fn expression(&mut self, ty: Type) -> Result<Value> {
        if let Some(op) = self.at.word(CastOp::from_name) {
            let ((), operand, ()) = (self.at.expect("(")?, self.typed_constant()?, self.at.expect("to")?);
            let result = self.ty()?;
            return self.at.expect(")").map(|()| self.module.expression(Op::Cast(op), result, &[operand]));
        }
        if let Some(op) = self.at.word(BinaryOp::from_name) {
            let (_, (), a, ()) = (self.flags(), self.at.expect("(")?, self.typed_constant()?, self.at.expect(",")?);
            let (b, ()) = (self.typed_constant()?, self.at.expect(")")?);
            self.check_type(self.module.type_of(b), self.module.type_of(a))?;
            return Ok(self.module.expression(Op::Binary(op, Flags::empty()), self.module.type_of(a), &[a, b]));
        }
        if !self.at.eat("getelementptr") {
            return self.at.expected(&format!("a value of the type `{}`", self.module.spell(ty)));
        }
        let (in_bounds, (), stated) = (self.at.eat("inbounds"), self.at.expect("(")?, self.ty()?);
        self.at.expect(",")?;
        let operands = self.list(")", Self::typed_constant)?;
        let Some((&pointer, indices)) = operands.split_first() else { return self.at.fault("a pointer is missing") };
        let result = self.element_pointer_type(stated, self.module.type_of(pointer), indices)?;
        Ok(self.module.expression(Op::GetElementPtr { in_bounds }, result, &operands))
    }
}
