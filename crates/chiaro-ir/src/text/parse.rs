//! Parses a module's declarations, types and values.

use std::fmt::Display;

use chiaro_source::{Budget, Diagnostic, Limit, Loc, Result};
use rustc_hash::FxHashMap;

use super::fields::{Field, read_record};
use super::lex::{self, Token, name_in, unquote};
use super::{HEADER, VERSION};
use crate::constant::float_to_bits;
use crate::*;

pub(super) struct Parser<'a> {
    tokens: Vec<Token<'a>>,
    next: usize,
    depth: u64,
    pub budget: &'a Budget,
    pub cx: Context,
    types: FxHashMap<&'a str, Type>,
    globals: FxHashMap<&'a str, u32>,
    functions: FxHashMap<&'a str, u32>,
    /// The values and open constructs of the function being parsed.
    pub locals: FxHashMap<&'a str, Value>,
}

impl<'a> Parser<'a> {
    /// Numbers the globals, functions and structs, which can be mentioned before they are declared.
    pub fn new(text: &'a str, start: Loc, budget: &'a Budget) -> Result<Parser<'a>> {
        let tokens = lex::tokens(text, start)?;
        let (mut cx, mut types) = (Context::default(), FxHashMap::default());
        let [mut globals, mut functions] = [FxHashMap::default(), FxHashMap::default()];
        for (at, pair) in tokens.windows(2).enumerate() {
            let name = pair[1].text;
            let is_repeated = match (pair[0].text, name.chars().next()) {
                ("global", Some('@')) => globals.insert(name, globals.len() as u32).is_some(),
                ("fn", Some('@')) => functions.insert(name, functions.len() as u32).is_some(),
                ("type", Some('#')) if tokens.get(at + 3).is_some_and(|token| token.text == "struct") => {
                    types.insert(name, cx.types.new_struct(StructType::default())).is_some()
                }
                _ => false,
            };
            if is_repeated {
                return Err(declared_twice(pair[1]));
            }
        }
        Ok(Parser { tokens, next: 0, depth: 0, budget, cx, types, globals, functions, locals: FxHashMap::default() })
    }

    pub fn peek(&self) -> Token<'a> {
        self.tokens[self.next]
    }

    pub fn at(&self, text: &str) -> bool {
        self.peek().text == text
    }

    pub fn eat(&mut self, text: &str) -> bool {
        self.try_word(|found| (found == text).then_some(())).is_some()
    }

    pub fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(format_args!("`{text}`"))) }
    }

    pub fn expected(&self, what: impl Display) -> Box<Diagnostic> {
        let token = self.peek();
        let found = if token.text.is_empty() { "the end of the text".into() } else { format!("`{}`", token.text) };
        Diagnostic::error(token.span(), format!("expected {what}, found {found}"))
    }

    /// The error for what has just been read.
    pub fn expected_before(&self, what: impl Display) -> Box<Diagnostic> {
        Diagnostic::error(self.tokens[self.next.saturating_sub(1)].span(), format!("expected {what}"))
    }

    /// Takes the next token if `read` makes something of it.
    pub fn try_word<T>(&mut self, read: impl FnOnce(&'a str) -> Option<T>) -> Option<T> {
        let value = Some(self.peek().text).filter(|text| !text.is_empty()).and_then(read)?;
        self.next += 1;
        Some(value)
    }

    pub fn word<T>(&mut self, what: impl Display, read: impl FnOnce(&'a str) -> Option<T>) -> Result<T> {
        self.try_word(read).ok_or_else(|| self.expected(what))
    }

    pub fn name(&mut self, sigil: char) -> Result<Token<'a>> {
        let token = self.peek();
        self.word(format_args!("a name that starts with `{sigil}`"), |text| text.starts_with(sigil).then_some(token))
    }

    pub fn list<T>(&mut self, open: &str, close: &str, mut read: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.expect(open)?;
        let mut items = Vec::new();
        while !self.eat(close) {
            items.push(self.nested(&mut read)?);
            if !self.at(close) {
                self.expect(",")?;
            }
        }
        Ok(items)
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.depth += 1;
        self.budget.check(Limit::Nesting, self.depth, self.peek().span())?;
        let value = read(self);
        self.depth -= 1;
        value
    }

    pub fn module(mut self) -> Result<Module> {
        self.expect(HEADER)?;
        self.word(format_args!("version {VERSION}"), |text| (text.parse() == Ok(VERSION)).then_some(()))?;
        let mut module = Module::default();
        while !self.at("") {
            if self.eat("type") {
                self.type_declaration()?;
            } else if self.eat("global") {
                self.global()?;
            } else if self.eat("entry") {
                module.entries.push(Entry::read(&mut self)?);
            } else if self.eat("fn") {
                module.functions.push(self.function()?);
            } else if self.eat("module") {
                read_record!(self, true, subobjects, root_signature, capabilities, extensions);
                module = Module { subobjects, root_signature, capabilities, extensions, ..module };
            } else {
                return Err(self.expected("`type`, `global`, `entry`, `fn` or `module`"));
            }
        }
        Ok(Module { cx: self.cx, ..module })
    }

    fn type_declaration(&mut self) -> Result<()> {
        let name = self.name('#')?;
        self.expect("=")?;
        if !self.eat("struct") {
            let ty = self.ty()?;
            return self.types.insert(name.text, ty).map_or(Ok(()), |_| Err(declared_twice(name)));
        }
        let members = self.list("{", "}", Self::member)?;
        read_record!(self, self.eat("with"), has_base, is_class, is_ray_payload, tracks_sharing, is_block, layout);
        let definition = self.cx.types.as_struct_mut(self.types[name.text]).expect("structs are made beforehand");
        *definition = StructType {
            name: name_in(name.text),
            members,
            has_base,
            is_class,
            is_ray_payload,
            tracks_sharing,
            is_block,
            layout,
        };
        Ok(())
    }

    fn member(&mut self) -> Result<Member> {
        let loc = self.peek().loc;
        let name = self.word("a member", |text| unquote(text).or_else(|| Some(text.into())))?;
        self.expect(":")?;
        let ty = self.stored_type()?;
        read_record! {
            self, self.eat("with"), row_major, norm, precise, packed_offset, vulkan_offset, bit_fields, semantic,
            payload_access, decorations, aligns_transposed, packs_as_min_precision
        };
        Ok(Member {
            name,
            ty,
            packs_as_min_precision,
            aligns_transposed,
            row_major,
            norm,
            precise,
            packed_offset,
            vulkan_offset,
            bit_fields,
            semantic,
            payload_access,
            decorations,
            loc,
        })
    }

    /// A type within another.
    fn stored_type(&mut self) -> Result<Type> {
        let ty = self.nested(Self::ty)?;
        if ty.is_pointer() { Err(self.expected_before("a type that is not a pointer")) } else { Ok(ty) }
    }

    pub fn ty(&mut self) -> Result<Type> {
        self.budget.check(Limit::Instantiations, self.cx.types.interned().len() as u64, self.peek().span())?;
        let kind = if self.eat("&") {
            let space = Space::read(self)?;
            TypeKind::Pointer(self.stored_type()?, space)
        } else if self.eat("[") {
            let element = self.stored_type()?;
            let length = match self.eat(",") {
                true if self.peek().text.starts_with('@') => Length::Specialised(self.global_id()?),
                true => Length::Fixed(u32::read(self)?),
                false => Length::Runtime,
            };
            self.expect("]")?;
            TypeKind::Array(element, length)
        } else if self.at("(") {
            let members = self.list("(", ")", Self::stored_type)?;
            return Ok(self.cx.types.tuple(&members));
        } else if self.eat("handle") {
            TypeKind::Handle(HandleType::read(self)?)
        } else if self.eat("ray_query") {
            TypeKind::RayQuery(u32::read(self)?)
        } else if self.eat("address") {
            TypeKind::Address(self.stored_type()?)
        } else if self.eat("foreign") {
            let foreign = (Field::read(self)?, Field::read(self)?);
            self.cx.types.foreign.push(foreign);
            TypeKind::Foreign(self.cx.types.foreign.len() as u32 - 1)
        } else {
            let declared = self.types.get(self.peek().text).copied();
            return self.word("a type", |text| declared.or_else(|| simple_type(text)));
        };
        Ok(self.cx.types.intern(kind))
    }

    pub fn global_id(&mut self) -> Result<GlobalId> {
        let id = self.globals.get(self.peek().text).copied();
        self.word("a global", |_| id.map(GlobalId))
    }

    pub fn function_id(&mut self) -> Result<FunctionId> {
        let id = self.functions.get(self.peek().text).copied();
        self.word("a function", |_| id.map(FunctionId))
    }

    pub fn value(&mut self) -> Result<Value> {
        let text = self.peek().text;
        let (scalar, digits) = match text.as_bytes() {
            [b'%', ..] => {
                let local = self.locals.get(text).copied();
                return self.word("a value that is defined above", |_| local);
            }
            [b'@', ..] => return self.global_id().map(Value::global),
            b"_" => return self.expect("_").map(|()| Value::ABSENT),
            b"true" | b"false" => (Scalar::Bool, text),
            [b'0'..=b'9', .., b'u'] => (Scalar::U32, &text[..text.len() - 1]),
            [b'0'..=b'9' | b'-', ..] if text.contains(['.', 'e']) => (Scalar::F32, text),
            [b'0'..=b'9' | b'-', ..] => (Scalar::I32, text),
            _ => {
                let ty = self.ty()?;
                return self.bracketed_constant(ty);
            }
        };
        let bits = self.word("a number", |_| scalar_bits(scalar, digits))?;
        Ok(self.cx.constants.scalar(scalar, bits))
    }

    /// The parts of a composite, one lane for a whole vector, or anything that `constant` reads.
    fn bracketed_constant(&mut self, ty: Type) -> Result<Value> {
        let ahead = |distance: usize| self.tokens.get(self.next + distance).map_or("", |token| token.text);
        let Some(count) =
            self.cx.types.part_count(ty).filter(|_| !matches!((ahead(1), ahead(2)), ("undef" | "zero", ")")))
        else {
            self.expect("(")?;
            let constant = self.nested(|parser| parser.constant(ty))?;
            return self.expect(")").map(|()| constant);
        };
        let mut indices = 0..count;
        let mut parts = self.list("(", ")", |parser| {
            let index = indices.next().ok_or_else(|| parser.expected("`)`"))?;
            parser.constant(parser.cx.types.part(ty, index))
        })?;
        if let (true, &[lane]) = (ty.is_vector(), &parts[..]) {
            parts.resize(count as usize, lane);
        }
        if parts.len() != count as usize {
            return Err(self.expected_before(format_args!("{count} parts")));
        }
        Ok(self.cx.constants.composite(ty, &parts))
    }

    fn constant(&mut self, ty: Type) -> Result<Value> {
        match ty.element() {
            _ if self.eat("undef") => Ok(self.cx.constants.undef(ty)),
            _ if self.eat("zero") => Ok(self.cx.zero(ty)),
            Some(scalar) if ty.is_scalar() => {
                let bits = self.word("a number of this type", |text| scalar_bits(scalar, text))?;
                Ok(self.cx.constants.scalar(scalar, bits))
            }
            _ => self.bracketed_constant(ty),
        }
    }

    fn global(&mut self) -> Result<()> {
        let name = self.name('@')?;
        self.expect(":")?;
        let ty = self.ty()?;
        let kind = if self.eat("resource") {
            GlobalKind::Resource(Field::read(self)?)
        } else if self.eat("varying") {
            GlobalKind::Varying(Field::read(self)?)
        } else if self.eat("varyings") {
            GlobalKind::Varyings(Field::read(self)?)
        } else if self.eat("node_port") {
            GlobalKind::NodePort(Field::read(self)?)
        } else if self.eat("spec_constant") {
            let id = u32::read(self)?;
            self.expect("=")?;
            GlobalKind::SpecConstant { id, default: self.value()? }
        } else if self.eat("spec_expression") {
            let op = self.op()?;
            let imm = self.immediate(op)?.0;
            GlobalKind::SpecExpression { op, imm, args: self.operands(op)? }
        } else {
            GlobalKind::Variable(self.eat("=").then(|| self.value()).transpose()?)
        };
        read_record!(self, self.eat("with"), link_name, decorations);
        self.cx.add_global(Global { name: name_in(name.text), ty, kind, link_name, decorations, loc: name.loc });
        Ok(())
    }
}

pub(super) fn declared_twice(name: Token<'_>) -> Box<Diagnostic> {
    Diagnostic::error(name.span(), format!("`{}` is declared twice", name.text))
}

/// `void`, or a type such as `f32`, `f32x4` or `f32x3x4`.
fn simple_type(text: &str) -> Option<Type> {
    let mut pieces = text.split('x');
    let name = pieces.next()?;
    let Some(&scalar) = Scalar::ALL.iter().find(|scalar| scalar.name().eq_ignore_ascii_case(name)) else {
        return (text == "void").then_some(Type::VOID);
    };
    match pieces.map(|count| count.parse().ok()).collect::<Option<Vec<u32>>>()?[..] {
        [] => Some(Type::scalar(scalar)),
        [lanes @ 1..=1024] => Some(Type::vector(scalar, lanes)),
        [rows @ 1..=4, columns @ 1..=4] => Some(Type::matrix(scalar, rows, columns)),
        _ => None,
    }
}

/// A number in decimal, or its bits in hexadecimal.
fn scalar_bits(scalar: Scalar, text: &str) -> Option<u64> {
    let mask = eval::mask(scalar);
    if let Some(digits) = text.strip_prefix("0x") {
        return u64::from_str_radix(digits, 16).ok().filter(|&bits| bits <= mask);
    }
    match scalar {
        Scalar::Bool => text.parse::<bool>().ok().map(u64::from),
        Scalar::F64 => text.parse().ok().map(f64::to_bits),
        _ if scalar.is_float() => text.parse::<f32>().ok().map(|number| float_to_bits(scalar, number.into())),
        _ if scalar.is_signed() => {
            text.parse::<i64>().ok().filter(|n| (n ^ n >> 63) as u64 <= mask >> 1).map(|n| n as u64)
        }
        _ => text.parse().ok().filter(|&bits| bits <= mask),
    }
}
