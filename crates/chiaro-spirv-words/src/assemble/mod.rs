//! Text to words, in the syntax of Khronos's `spirv-as`. It checks spelling and the grammar, not validity.

mod ids;
mod lexer;

use crate::grammar::{self, Category, Entry, Import, Kind, OPCODES, Version};
use crate::pattern::Pattern;
use crate::{IdMap, MAGIC, NumberType, op, push_string};
use ids::Ids;
use lexer::{Lexer, Token};
use rustc_hash::FxHashMap;
use std::fmt;

#[derive(Clone, Copy, Debug, Default)]
pub struct AssembleOptions {
    /// Without one, the version is that of a `; Version:` comment at the top of the text, or else the latest.
    pub version: Option<Version>,
    /// `%12` is id 12, and other names fill the gaps.
    pub preserve_numeric_ids: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AssembleError {
    /// Counted from 1, as is the column.
    pub line: usize,
    pub column: usize,
    pub message: String,
}

impl fmt::Display for AssembleError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}: error: {}", self.line, self.column, self.message)
    }
}

impl std::error::Error for AssembleError {}

pub fn assemble(text: &[u8], options: &AssembleOptions) -> Result<Vec<u32>, AssembleError> {
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
    let version = options.version.or_else(|| commented_version(text)).unwrap_or(Version::LATEST);
    let mut assembler = Assembler {
        lexer: Lexer::new(text),
        at: 0,
        version,
        words: Vec::with_capacity(text.len() / 6),
        ids: Ids::new(text, options.preserve_numeric_ids),
        pattern: Pattern::default(),
        opcodes: FxHashMap::default(),
        types: FxHashMap::default(),
        value_types: IdMap::new(text.len() / 32),
        imports: FxHashMap::default(),
        string: Vec::new(),
    };
    assembler.words.extend([MAGIC, version.word(), 0, 0, 0]);
    while !assembler.lexer.current.text.is_empty() {
        if let Err(message) = assembler.instruction() {
            let before = &text[..assembler.at];
            let column = before.iter().rev().take_while(|&&byte| byte != b'\n').count() + 1;
            return Err(AssembleError {
                line: before.iter().filter(|&&byte| byte == b'\n').count() + 1,
                column,
                message,
            });
        }
    }
    assembler.words[3] = assembler.ids.highest + 1;
    Ok(assembler.words)
}

fn commented_version(text: &[u8]) -> Option<Version> {
    let lines = text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
    let mut comments = lines.take_while(|line| matches!(line, [] | [b';', ..]));
    comments.find_map(|line| match line.strip_prefix(b"; Version: 1.")? {
        [minor @ b'0'..=b'9', rest @ ..] if !rest.first().is_some_and(u8::is_ascii_digit) => {
            Some(Version(minor - b'0')).filter(|&version| version <= Version::LATEST)
        }
        _ => None,
    })
}

type Fallible<T = ()> = Result<T, String>;

struct Assembler<'a> {
    lexer: Lexer<'a>,
    /// Where the token being read starts, for errors.
    at: usize,
    version: Version,
    words: Vec<u32>,
    ids: Ids<'a>,
    pattern: Pattern,
    /// The opcodes met so far, by their spelling.
    opcodes: FxHashMap<&'a [u8], &'static Entry>,
    /// Every type, with its meaning for literals if it has one.
    types: FxHashMap<u32, Option<NumberType>>,
    value_types: IdMap<u32>,
    imports: FxHashMap<u32, Import>,
    /// The last string read.
    string: Vec<u8>,
}

impl<'a> Assembler<'a> {
    #[inline]
    fn next(&mut self) -> Token<'a> {
        self.at = self.lexer.current.at;
        self.lexer.next()
    }

    #[inline(always)]
    fn expect(&mut self, text: &str) -> Fallible {
        let token = self.next();
        if token.text == text.as_bytes() { Ok(()) } else { Err(expected(&format!("'{text}'"), token)) }
    }

    fn instruction(&mut self) -> Fallible {
        let first = self.next();
        let (result, name) = match first.text {
            [b'!', ..] => return self.raw_word(first).and_then(|()| self.raw_operands()),
            b"OpUnknown" => return self.unknown_instruction(),
            [b'%', ..] => {
                self.expect("=")?;
                (Some(first), self.next())
            }
            _ => (None, first),
        };
        let entry = self.opcode(name)?;
        match (entry.has_result(), result) {
            (true, None) => return Err(format!("Op{} has a result: write '%name =' before it", entry.name())),
            (false, Some(_)) => return Err(format!("Op{} has no result to name", entry.name())),
            _ => {}
        }
        let start = self.words.len();
        self.words.push(entry.value());
        self.operands(entry, start, result)?;
        self.at = first.at;
        let count = u16::try_from(self.words.len() - start).map_err(|_| "an instruction is limited to 65535 words")?;
        self.words[start] |= u32::from(count) << 16;
        self.record(entry, start)
    }

    fn opcode(&mut self, name: Token<'a>) -> Fallible<&'static Entry> {
        if let Some(entry) = self.opcodes.get(name.text) {
            return Ok(entry);
        }
        let entry = name.text.strip_prefix(b"Op").and_then(|name| OPCODES.by_name(name));
        let entry = entry.ok_or_else(|| expected("an opcode", name))?;
        let in_core = entry.version().is_some_and(|first| first <= self.version)
            && entry.last_version().is_none_or(|last| self.version <= last);
        if !in_core && entry.capabilities().is_empty() && entry.extensions().len() == 0 {
            return Err(format!("Op{} is not in SPIR-V {}", entry.name(), self.version));
        }
        self.opcodes.insert(name.text, entry);
        Ok(entry)
    }

    fn operands(&mut self, entry: &Entry, start: usize, mut result: Option<Token<'a>>) -> Fallible {
        self.pattern.start(entry.operands());
        loop {
            let required = self.pattern.required();
            if required != Some(Kind::IdResult) && self.lexer.at_boundary() {
                return required.map_or(Ok(()), |kind| Err(format!("Op{} lacks an operand: {kind:?}", entry.name())));
            }
            let Some(kind) = self.pattern.take() else { return Ok(()) };
            let token = if kind == Kind::IdResult { result.take() } else { None }.unwrap_or_else(|| self.next());
            if token.text.starts_with(b"!") {
                // A raw word puts the grammar aside, except that the result keeps its place.
                self.raw_word(token)?;
                result.into_iter().try_for_each(|result| self.id(result))?;
                return self.raw_operands();
            }
            match kind {
                Kind::IdRef | Kind::IdResult | Kind::IdResultType | Kind::IdScope | Kind::IdMemorySemantics => {
                    self.id(token)?;
                }
                _ => self.literal(kind, token, start)?,
            }
        }
    }

    #[inline(always)]
    fn id(&mut self, token: Token<'a>) -> Fallible {
        self.words.push(self.ids.get(token.text)?);
        Ok(())
    }

    fn number(&mut self, ty: NumberType, text: &[u8]) -> Fallible {
        ty.push(ty.parse(text)?, &mut self.words);
        Ok(())
    }

    fn string(&mut self, token: Token) -> Fallible {
        lexer::unquote(token.text, &mut self.string).ok_or_else(|| expected("a quoted string", token))?;
        push_string(&mut self.words, &self.string);
        Ok(())
    }

    /// Reads an operand that is not an id, of the instruction that starts at word `start`.
    fn literal(&mut self, kind: Kind, token: Token, start: usize) -> Fallible {
        let opcode = self.words[start];
        let value = match kind {
            Kind::LiteralInteger => return self.number(NumberType::U32, token.text),
            Kind::LiteralFloat => return self.number(NumberType::F32, token.text),
            Kind::LiteralContextDependentNumber => return self.number(self.literal_type(start)?, token.text),
            Kind::LiteralString => {
                self.string(token)?;
                return if opcode == op::ExtInstImport { self.import(self.words[start + 1], token) } else { Ok(()) };
            }
            Kind::LiteralExtInstInteger => {
                let import = *self.imports.get(&self.words[start + 3]).ok_or("the set is not an earlier import")?;
                let entry = import.set.and_then(|set| set.table().by_name(token.text));
                self.pattern.follow_extended(import, entry);
                match entry {
                    Some(entry) => entry.value(),
                    None if import.non_semantic => return self.number(NumberType::U32, token.text),
                    None => return Err(expected("an instruction of the imported set", token)),
                }
            }
            Kind::LiteralSpecConstantOpInteger => {
                let operation = OPCODES.by_name(token.text).filter(|entry| self.pattern.follow_operation(entry));
                operation.ok_or_else(|| expected("an operation on constants, without 'Op'", token))?.value()
            }
            _ => {
                let mask = kind.category() == Category::BitEnum;
                let mut names = token.text.split(|&byte| mask && byte == b'|');
                let value = names.try_fold(0, |value, name| Some(value | kind.table().by_name(name)?.value()));
                let value = value.filter(|&value| self.pattern.follow_enumerant(kind, value).is_ok());
                value.ok_or_else(|| expected(&format!("a name of kind {kind:?}"), token))?
            }
        };
        self.words.push(value);
        Ok(())
    }

    fn import(&mut self, id: u32, name: Token) -> Fallible {
        let import = Import::named(&self.string).ok_or_else(|| expected("an extended instruction set", name))?;
        self.imports.insert(id, import).map_or(Ok(()), |_| Err("the import's id is already defined".into()))
    }

    fn literal_type(&self, start: usize) -> Fallible<NumberType> {
        let number_type = |id: u32| self.types.get(&id).copied().flatten();
        let first = self.words[start + 1];
        if self.words[start] != op::Switch {
            return Ok(number_type(first).ok_or("a constant's type must be an earlier integer or float type")?);
        }
        let ty = number_type(self.value_types.get(first)).filter(|ty| matches!(ty, NumberType::Int { .. }));
        Ok(ty.ok_or("a switch's selector must be an earlier integer value")?)
    }

    /// Notes the types that later literals may need.
    fn record(&mut self, entry: &Entry, start: usize) -> Fallible {
        let opcode = entry.value();
        let defined = match &self.words[start + 1..] {
            &[ty, id, ..] if entry.has_result_type() => std::mem::replace(self.value_types.slot(id), ty) != 0,
            [id, args @ ..] if grammar::declares_type(opcode) => {
                let number = NumberType::declared_by(opcode, args).filter(|ty| ty.fits_encoding());
                if number.is_none() && matches!(opcode, op::TypeInt | op::TypeFloat) {
                    return Err(format!("Op{} has the wrong operands, or a width its encoding lacks", entry.name()));
                }
                self.types.insert(*id, number).is_some()
            }
            _ => false,
        };
        if defined { Err("the result is already defined".into()) } else { Ok(()) }
    }

    /// `!integer`
    fn raw_word(&mut self, token: Token) -> Fallible {
        self.number(NumberType::U32, &token.text[1..])
    }

    fn raw_operands(&mut self) -> Fallible {
        while !self.lexer.at_boundary() {
            self.raw_operand()?;
        }
        Ok(())
    }

    /// An operand whose spelling alone says what it is.
    fn raw_operand(&mut self) -> Fallible {
        let token = self.next();
        match token.text {
            [b'!', ..] => self.raw_word(token),
            [b'%', ..] => self.id(token),
            [b'"', ..] => self.string(token),
            text if text.contains(&b'.') => self.number(NumberType::F32, text),
            [b'-', ..] => self.number(NumberType::I32, token.text),
            text => self.number(NumberType::U32, text),
        }
    }

    /// `OpUnknown(opcode, word count) operands`
    fn unknown_instruction(&mut self) -> Fallible {
        let half_word = NumberType::Int { width: 16, signed: false };
        self.expect("(")?;
        let opcode = half_word.parse(self.next().text)?;
        self.expect(",")?;
        let count = half_word.parse(self.next().text)?;
        self.expect(")")?;
        let end = self.words.len() + count as usize;
        self.words.push((count << 16 | opcode) as u32);
        while self.words.len() < end && !self.lexer.at_boundary() {
            self.raw_operand()?;
        }
        if self.words.len() == end { Ok(()) } else { Err(format!("OpUnknown does not have the {count} words it says")) }
    }
}

#[cold]
fn expected(what: &str, found: Token) -> String {
    match found.text {
        [] => format!("expected {what}, but the text ends"),
        text => format!("expected {what}, but found '{}'", text[..text.len().min(80)].escape_ascii()),
    }
}
