//! Parses a module's statements. They may refer to later ones, so each kind has a pass of its own.

use chiaro_source::Result;
use rustc_hash::FxHashMap;

use super::lex::{Cursor, Kind};
use crate::llvm::*;

pub(super) struct Parser<'t> {
    pub at: Cursor<'t>,
    pub module: Module,
    pub structs: FxHashMap<&'t str, NamedStruct>,
    pub symbols: FxHashMap<&'t str, Value>,
    /// Where each group's attributes start.
    groups: FxHashMap<&'t str, usize>,
    nodes: FxHashMap<&'t str, Md>,
    depth: u32,
}

#[derive(Clone, Copy)]
pub(super) enum NamedStruct {
    StartsAt(usize),
    Parsed(Type),
}

/// What is left of a statement once every name is known.
enum Rest<'t> {
    Initializer(GlobalId),
    Body(FunctionId, Vec<Option<&'t str>>),
}

/// Parses LLVM 3.7's assembly language, as far as DXIL uses it. It checks types, but not DXIL's rules.
pub fn parse_module(listing: &str) -> Result<Module> {
    let mut parser = Parser {
        at: Cursor::new(listing)?,
        module: Module::default(),
        structs: FxHashMap::default(),
        symbols: FxHashMap::default(),
        groups: FxHashMap::default(),
        nodes: FxHashMap::default(),
        depth: 0,
    };
    let (symbols, metadata) = parser.survey()?;
    let mut rests = Vec::new();
    for start in symbols {
        parser.at.position = start;
        let rest = if parser.at.peek().kind == Kind::Plain { parser.function()? } else { parser.global()? };
        rests.extend(rest.map(|rest| (rest, parser.at.position)));
    }
    for (rest, start) in rests {
        parser.at.position = start;
        match rest {
            Rest::Initializer(id) => parser.initializer(id)?,
            Rest::Body(id, names) => parser.body(id, &names)?,
        }
    }
    for start in metadata {
        parser.at.position = start;
        parser.metadata_statement()?;
    }
    Ok(parser.module)
}

impl<'t> Parser<'t> {
    /// Notes what has a name, and gives where the symbols and the metadata start.
    fn survey(&mut self) -> Result<(Vec<usize>, Vec<usize>)> {
        let (mut symbols, mut metadata) = (Vec::new(), Vec::new());
        loop {
            let (first, start) = (self.at.peek(), self.at.position);
            let is_new = match (first.kind, first.text) {
                (Kind::End, _) => return Ok((symbols, metadata)),
                (Kind::Sigil(b'%'), name) => self.structs.insert(name, NamedStruct::StartsAt(start + 1)).is_none(),
                (Kind::Plain, "attributes") => self.groups.insert(self.at.ahead(1).text, start + 2).is_none(),
                (Kind::Sigil(b'@'), _) | (Kind::Plain, "define" | "declare") => {
                    symbols.push(start);
                    true
                }
                (Kind::Sigil(b'!'), name) => {
                    metadata.push(start);
                    self.nodes.insert(name, self.module.metadata.reserve()).is_none()
                }
                _ => {
                    self.target()?;
                    continue;
                }
            };
            if !is_new {
                fail!("line {}: `{}` is defined twice", first.line, first.text);
            }
            self.at.skip_statement();
        }
    }

    fn target(&mut self) -> Result<()> {
        if self.at.eat("target triple =") {
            return self.at.require(Kind::Quoted, Module::TRIPLE, |text| (text == Module::TRIPLE).then_some(()));
        }
        if !self.at.eat("target datalayout =") {
            return self.at.expected("a type, a global, a function, attributes or metadata");
        }
        let layout = self.at.require(Kind::Quoted, "a data layout", Some)?;
        self.module.set_data_layout(layout).or_else(|fault| self.at.fault(&fault.message))
    }

    /// Parses something that may hold another of its kind.
    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_DEPTH {
            return self.at.fault(format_args!("this nests more than {MAX_DEPTH} deep, or holds itself"));
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    pub fn list<T>(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while self.at.continues(items.len(), close)? {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn define(&mut self, name: &'t str, value: Value) -> Result<()> {
        self.symbols.insert(name, value).map_or(Ok(()), |_| self.at.fault(format_args!("`@{name}` is defined twice")))
    }

    fn global(&mut self) -> Result<Option<Rest<'t>>> {
        let name = self.at.require(Kind::Sigil(b'@'), "a global", Some)?;
        self.at.expect("=")?;
        let (linkage, unnamed_addr) = (self.at.word(Linkage::from_name), self.at.eat("unnamed_addr"));
        let (space, constant) = (self.address_space()?, self.at.eat("constant"));
        if !constant {
            self.at.expect("global")?;
        }
        let contents = self.ty()?;
        let id = self.module.add_global(self.at.text(name)?, contents, space);
        self.define(name, id.into())?;
        let global = self.module.global_mut(id);
        (global.linkage, global.unnamed_addr, global.constant) = (linkage.unwrap_or_default(), unnamed_addr, constant);
        if linkage != Some(Linkage::External) {
            return Ok(Some(Rest::Initializer(id)));
        }
        self.module.global_mut(id).align = self.alignment()?.into();
        Ok(None)
    }

    fn initializer(&mut self, id: GlobalId) -> Result<()> {
        let contents = self.module.types.pointee(self.module.global(id).pointer).unwrap_or_default();
        self.module.global_mut(id).initializer = Some(self.constant(contents)?);
        self.module.global_mut(id).align = self.alignment()?.into();
        Ok(())
    }

    pub fn alignment(&mut self) -> Result<u16> {
        let read = |text: &str| text.parse().ok().filter(|bytes: &u16| bytes.is_power_of_two());
        if self.at.eat(", align") { self.at.require(Kind::Plain, "a power of two", read) } else { Ok(0) }
    }

    fn function(&mut self) -> Result<Option<Rest<'t>>> {
        let is_defined = self.at.take(Kind::Plain) == Some("define");
        let (linkage, fast_call) = (self.at.word(Linkage::from_name).unwrap_or_default(), self.at.eat("fastcc"));
        let (mut attributes, mut parameters) = (Vec::new(), Vec::new());
        self.attributes(0, &mut attributes)?;
        let (result, name) = (self.ty()?, self.at.require(Kind::Sigil(b'@'), "a function's name", Some)?);
        self.at.expect("(")?;
        let names = self.list(")", |this| {
            parameters.push(this.ty()?);
            this.attributes(parameters.len() as u32, &mut attributes)?;
            Ok(this.at.take(Kind::Sigil(b'%')))
        })?;
        self.attributes(Attribute::FUNCTION, &mut attributes)?;
        let (ty, attributes) =
            (self.module.types.function(result, &parameters), self.module.attributes.intern(attributes));
        let id = self.module.add_function(self.at.text(name)?, ty, attributes);
        self.define(name, id.into())?;
        (self.module.function_mut(id).linkage, self.module.function_mut(id).fast_call) = (linkage, fast_call);
        Ok(is_defined.then_some(Rest::Body(id, names)))
    }

    /// Any attributes that come next. A function's may be a group's number.
    pub fn attributes(&mut self, slot: u32, list: &mut Vec<(u32, Attribute)>) -> Result<()> {
        self.plain_attributes(slot, list)?;
        let Some(number) = self.at.take(Kind::Sigil(b'#')) else { return Ok(()) };
        let Some(&start) = self.groups.get(number) else {
            return self.at.fault(format_args!("`#{number}` is not defined"));
        };
        let resume = std::mem::replace(&mut self.at.position, start);
        self.at.expect("= {")?;
        self.plain_attributes(slot, list)?;
        self.at.expect("}")?;
        self.at.position = resume;
        Ok(())
    }

    fn plain_attributes(&mut self, slot: u32, list: &mut Vec<(u32, Attribute)>) -> Result<()> {
        loop {
            let attribute = if let Some(key) = self.at.take(Kind::Quoted) {
                let value = if self.at.eat("=") { self.at.require(Kind::Quoted, "a quoted value", Some)? } else { "" };
                Attribute::Text(self.at.text(key)?.into(), self.at.text(value)?.into())
            } else {
                match self.at.word(AttributeKind::from_name) {
                    None => return Ok(()),
                    Some(kind @ AttributeKind::Align) => Attribute::Number(kind, self.at.number()?),
                    Some(kind) if self.at.eat("(") => {
                        let number = self.at.number()?;
                        self.at.expect(")").map(|()| Attribute::Number(kind, number))?
                    }
                    Some(kind) => Attribute::Flag(kind),
                }
            };
            list.push((slot, attribute));
        }
    }

    fn metadata_statement(&mut self) -> Result<()> {
        let name = self.at.require(Kind::Sigil(b'!'), "metadata", Some)?;
        self.at.expect("=")?;
        let is_distinct = self.at.eat("distinct");
        if self.at.peek().kind == Kind::Sigil(b'!') && self.at.peek().text.starts_with("DI") {
            return self.at.fault("debug information is not supported");
        }
        self.at.expect("! {")?;
        if !is_number(name) {
            let nodes = self.list("}", Self::node)?;
            self.module.metadata.named.push((self.at.text(name)?, nodes));
            return Ok(());
        }
        let operands = self.list("}", Self::metadata)?.into();
        let def = if is_distinct { MdDef::Distinct(operands) } else { MdDef::Node(operands) };
        self.module.metadata.define(self.nodes[name], def);
        Ok(())
    }

    pub fn node(&mut self) -> Result<Md> {
        if self.at.eat("! {") {
            let operands = self.nested(|this| this.list("}", Self::metadata))?;
            return Ok(self.module.metadata.node(&operands));
        }
        let read = |name| self.nodes.get(name).copied().filter(|_| is_number(name));
        self.at.require(Kind::Sigil(b'!'), "a node that is defined", read)
    }

    fn metadata(&mut self) -> Result<Md> {
        if let Some(text) = self.at.take(Kind::MetadataString) {
            return Ok(self.module.metadata.string(&self.at.text(text)?));
        }
        match (self.at.peek().kind, self.at.peek().text) {
            (Kind::Sigil(b'!'), _) | (Kind::Plain, "!") => self.node(),
            _ if self.at.eat("null") => Ok(Md::NULL),
            _ => self.typed_constant().map(|value| self.module.metadata.value(value)),
        }
    }
}

pub(super) fn is_number(name: &str) -> bool {
    name.bytes().all(|byte| byte.is_ascii_digit())
}
