//! Parses and checks options, declarations and instructions.

use chiaro_source::{Budget, Diagnostic, Limit, Loc, Result, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::bindings::{self, LOCAL_PARAMETERS};
use crate::lex::Lexer;
use crate::opcodes::Opcode;
use crate::program::*;

const TEXTURE_UNITS: u32 = 32;
const MAX_ARRAY_LENGTH: u32 = LOCAL_PARAMETERS;

#[derive(Clone)]
enum Symbol {
    Place(Place),
    Address(usize),
    Array(usize),
}

struct Parser<'a> {
    lexer: Lexer<'a>,
    budget: &'a Budget,
    program: Program,
    symbols: FxHashMap<&'a str, Symbol>,
    /// The vertex attribute at each location.
    attributes: FxHashMap<u32, Port>,
    textures: FxHashMap<u32, Texture>,
    relative_arrays: FxHashSet<usize>,
    relative_bindings: FxHashSet<Parameter>,
}

pub fn parse(text: &str, start: Loc, budget: &Budget) -> Result<Program> {
    let headers = ["!!ARBvp1.0", "!!ARBfp1.0"];
    let Some(stage) = headers.iter().position(|header| text.starts_with(header)) else {
        return Err(Diagnostic::error(start, "an ARB program starts with `!!ARBvp1.0` or `!!ARBfp1.0`"));
    };
    let length = headers[stage].len();
    let mut parser = Parser {
        lexer: Lexer::new(&text[length..], Loc(start.0 + length as u32)),
        budget,
        program: Program { is_fragment: stage == 1, loc: start, ..Program::default() },
        symbols: FxHashMap::default(),
        attributes: FxHashMap::default(),
        textures: FxHashMap::default(),
        relative_arrays: FxHashSet::default(),
        relative_bindings: FxHashSet::default(),
    };
    while parser.lexer.eat("OPTION") {
        parser.option()?;
        parser.lexer.expect(";")?;
    }
    while !parser.lexer.eat("END") {
        parser.statement().and_then(|()| parser.lexer.expect(";")).map_err(|error| parser.name_nv_feature(error))?;
    }
    match parser.lexer.token {
        "" | "\0" => Ok(parser.program),
        _ => Err(parser.lexer.expected("nothing after `END`")),
    }
}

impl<'a> Parser<'a> {
    fn option(&mut self) -> Result<()> {
        let (span, name) = (self.lexer.span, self.lexer.advance());
        let options = &mut self.program.options;
        fn choose<T: PartialEq + Copy>(slot: &mut Option<T>, choice: T, span: Span) -> Result<()> {
            match slot.replace(choice) {
                Some(earlier) if earlier != choice => {
                    Err(Diagnostic::error(span, "this contradicts an earlier option"))
                }
                _ => Ok(()),
            }
        }
        match (self.program.is_fragment, name) {
            (false, "ARB_position_invariant") => options.position_invariant = true,
            (true, "ARB_fog_linear") => choose(&mut options.fog, Fog::Linear, span)?,
            (true, "ARB_fog_exp") => choose(&mut options.fog, Fog::Exp, span)?,
            (true, "ARB_fog_exp2") => choose(&mut options.fog, Fog::Exp2, span)?,
            (true, "ARB_precision_hint_fastest") => choose(&mut options.nicest, false, span)?,
            (true, "ARB_precision_hint_nicest") => choose(&mut options.nicest, true, span)?,
            (true, "ARB_draw_buffers" | "ATI_draw_buffers") => options.draw_buffers = true,
            (true, "ARB_fragment_program_shadow") => options.shadow = true,
            (true, "ARB_fragment_coord_origin_upper_left") => options.origin_upper_left = true,
            (true, "ARB_fragment_coord_pixel_center_integer") => options.integer_centres = true,
            (true, "NV_fragment_program") | (false, "NV_vertex_program2") => options.nv_level = options.nv_level.max(1),
            (true, "NV_fragment_program2") | (false, "NV_vertex_program3") => options.nv_level = 2,
            _ => return Err(Diagnostic::error(span, format!("`{name}` is not an option of this kind of program"))),
        }
        Ok(())
    }

    /// Under an NV option, explains an error at syntax that the option adds.
    fn name_nv_feature(&self, error: Box<Diagnostic>) -> Box<Diagnostic> {
        let mut ahead = self.lexer;
        let feature = match (ahead.advance(), ahead.token) {
            _ if self.program.options.nv_level == 0 => return error,
            ("|", _) => "absolute-value operands",
            ("(", _) | ("EQ" | "NE" | "LT" | "LE" | "GT" | "GE" | "TR" | "FL", _) => "condition codes",
            (_, ":") => "labels",
            ("SHORT" | "LONG", _) => "precision modifiers",
            _ => return error,
        };
        self.lexer.error(format!("{feature} of the NV options are not supported"))
    }

    fn opcode(&self, nv_level: u8) -> Option<(Opcode, bool)> {
        Opcode::find(self.lexer.token, self.program.is_fragment, nv_level)
    }

    fn stage_word(&self) -> &'static str {
        if self.program.is_fragment { "fragment" } else { "vertex" }
    }

    fn statement(&mut self) -> Result<()> {
        let nv_level = self.program.options.nv_level;
        if let Some((opcode, saturate)) = self.opcode(nv_level) {
            return self.instruction(opcode, saturate);
        }
        match self.lexer.token {
            "TEMP" => self.registers(|index| Symbol::Place(Place::Register(index))),
            "ADDRESS" if !self.program.is_fragment => self.registers(Symbol::Address),
            "PARAM" | "ATTRIB" | "OUTPUT" | "ALIAS" => self.declaration(),
            "OPTION" => Err(self.lexer.error("options go before every statement")),
            word if self.opcode(2).is_some() => Err(self.lexer.error(format!("`{word}` needs an NV option"))),
            word if nv_level > 0 && self.lexer.at_word() => {
                Err(self.lexer.error(format!("`{word}` is not one of the supported instructions of the NV options")))
            }
            _ => Err(self.lexer.expected(format_args!("`END`, a declaration or a {} instruction", self.stage_word()))),
        }
    }

    fn registers(&mut self, symbol: fn(usize) -> Symbol) -> Result<()> {
        self.lexer.advance();
        loop {
            let name = self.new_name()?;
            self.symbols.insert(name, symbol(self.program.registers));
            self.program.registers += 1;
            if !self.lexer.eat(",") {
                return Ok(());
            }
        }
    }

    fn new_name(&mut self) -> Result<&'a str> {
        let name = self.lexer.token;
        let keywords = ["ALIAS", "ATTRIB", "END", "OPTION", "OUTPUT", "PARAM", "TEMP", "program", "result", "state"];
        let own = [self.stage_word(), if self.program.is_fragment { "texture" } else { "ADDRESS" }];
        if !self.lexer.at_word() {
            Err(self.lexer.expected("a name"))
        } else if keywords.contains(&name)
            || own.contains(&name)
            || self.opcode(self.program.options.nv_level).is_some()
        {
            Err(self.lexer.error(format!("`{name}` is a reserved word")))
        } else if self.symbols.contains_key(name) {
            Err(self.lexer.error(format!("`{name}` is already declared")))
        } else {
            Ok(self.lexer.advance())
        }
    }

    fn symbol(&mut self) -> Result<Symbol> {
        let symbol =
            self.symbols.get(self.lexer.token).cloned().ok_or_else(|| self.lexer.expected("a declared name"))?;
        self.lexer.advance();
        Ok(symbol)
    }

    fn declaration(&mut self) -> Result<()> {
        let (keyword, name) = (self.lexer.advance(), self.new_name()?);
        let symbol = if keyword == "PARAM" && self.lexer.eat("[") {
            self.array()?
        } else {
            self.lexer.expect("=")?;
            match keyword {
                "PARAM" => Symbol::Place(self.parameter()?),
                "ATTRIB" => Symbol::Place(self.attribute()?),
                "OUTPUT" => Symbol::Place(self.result()?),
                _ => self.symbol()?,
            }
        };
        self.symbols.insert(name, symbol);
        Ok(())
    }

    fn array(&mut self) -> Result<Symbol> {
        let span = self.lexer.span;
        let length = (self.lexer.token != "]").then(|| self.lexer.integer_below(MAX_ARRAY_LENGTH + 1)).transpose()?;
        ["]", "=", "{"].iter().try_for_each(|mark| self.lexer.expect(mark))?;
        let mut elements = Vec::new();
        while elements.is_empty() || self.lexer.eat(",") {
            elements.extend(bindings::parameters(&mut self.lexer, self.program.is_fragment, true)?);
            if elements.len() > MAX_ARRAY_LENGTH as usize {
                return Err(self.lexer.error(format!("an array has at most {MAX_ARRAY_LENGTH} elements")));
            }
        }
        self.lexer.expect("}")?;
        if let Some(length) = length.filter(|&length| length as usize != elements.len()) {
            return Err(Diagnostic::error(span, format!("this array of {length} is given {}", elements.len())));
        }
        self.budget.spend(Limit::Memory, size_of_val(&elements[..]) as u64, span)?;
        self.program.arrays.push(elements);
        Ok(Symbol::Array(self.program.arrays.len() - 1))
    }

    fn parameter(&mut self) -> Result<Place> {
        Ok(Place::Parameter(bindings::parameters(&mut self.lexer, self.program.is_fragment, false)?.swap_remove(0)))
    }

    fn attribute(&mut self) -> Result<Place> {
        let span = self.lexer.span;
        self.lexer.expect(self.stage_word())?;
        let port = bindings::attribute(&mut self.lexer, self.program.is_fragment)?;
        let location = port.attribute_location();
        if self.attributes.insert(location, port).is_some_and(|other| other != port) {
            let message = format!("`vertex.attrib[{location}]` and the attribute that it aliases are both bound");
            return Err(Diagnostic::error(span, message));
        }
        Ok(Place::Input(port))
    }

    fn result(&mut self) -> Result<Place> {
        self.lexer.expect("result")?;
        bindings::result(&mut self.lexer, &self.program).map(Place::Output)
    }

    fn instruction(&mut self, opcode: Opcode, saturate: bool) -> Result<()> {
        let loc = self.lexer.span.loc();
        self.budget.spend(Limit::Memory, 4 * size_of::<Source>() as u64, loc)?;
        self.lexer.advance();
        let mut it = Instruction { opcode, saturate, destination: None, sources: Vec::new(), texture: None, loc };
        for (position, kind) in opcode.operands().char_indices() {
            if position > 0 {
                self.lexer.expect(",")?;
            }
            match kind {
                'd' => it.destination = Some(self.destination()?),
                'a' => it.destination = Some((Place::Register(self.address()?), [true; 4])),
                't' => it.texture = Some(self.texture()?),
                'x' => it.sources.push(self.extended_swizzle()?),
                _ => it.sources.push(self.source(kind == 's')?),
            }
        }
        self.program.instructions.push(it);
        Ok(())
    }

    /// An address register's only lane.
    fn address(&mut self) -> Result<usize> {
        let wrong = self.lexer;
        let Symbol::Address(register) = self.symbol()? else { return Err(wrong.expected("an address register")) };
        self.lexer.field(&["x"]).map(|_| register)
    }

    /// The lanes that some letters name, all from one of the program's alphabets.
    fn lanes(&self, letters: &str) -> Option<Vec<u8>> {
        let mut alphabets = ["xyzw", "rgba"].into_iter().take(1 + usize::from(self.program.is_fragment));
        alphabets.find_map(|alphabet| letters.chars().map(|it| Some(alphabet.find(it)? as u8)).collect())
    }

    fn suffix(&mut self, what: &str, is_valid: impl Fn(&[u8]) -> bool) -> Result<Vec<u8>> {
        let lanes = self.lexer.eat(".").then(|| self.lanes(self.lexer.token)).flatten();
        let lanes =
            lanes.filter(|lanes| !lanes.is_empty() && is_valid(lanes)).ok_or_else(|| self.lexer.expected(what))?;
        self.lexer.advance();
        Ok(lanes)
    }

    fn destination(&mut self) -> Result<(Place, [bool; 4])> {
        let wrong = self.lexer;
        let place = match self.symbols.get(wrong.token) {
            Some(Symbol::Place(place @ (Place::Register(_) | Place::Output(_)))) => {
                self.lexer.advance();
                place.clone()
            }
            _ if wrong.token == "result" => self.result()?,
            _ => return Err(wrong.expected("a temporary or a result")),
        };
        if self.lexer.token != "." {
            return Ok((place, [true; 4]));
        }
        let lanes = self.suffix("a write mask, with its lanes in order", |lanes| lanes.is_sorted_by(|a, b| a < b))?;
        Ok((place, [0, 1, 2, 3].map(|lane| lanes.contains(&lane))))
    }

    fn source(&mut self, is_scalar: bool) -> Result<Source> {
        let (negated, place) = ([self.lexer.eat_sign(); 4], self.readable()?);
        let lanes = match self.lexer.token {
            _ if is_scalar => self.suffix("one lane, such as `.x`", |lanes| lanes.len() == 1)?,
            "." => self.suffix("a swizzle of one or four lanes", |lanes| matches!(lanes.len(), 1 | 4))?,
            _ => vec![0, 1, 2, 3],
        };
        Ok(Source { place, swizzle: std::array::from_fn(|at| lanes[at % lanes.len()]), negated })
    }

    fn extended_swizzle(&mut self) -> Result<Source> {
        let mut source = Source { place: self.readable()?, swizzle: [0; 4], negated: [false; 4] };
        let mut letters = String::new();
        for at in 0..4 {
            self.lexer.expect(",")?;
            source.negated[at] = self.lexer.eat_sign();
            let lane = match self.lexer.token {
                "0" => Some(4),
                "1" => Some(5),
                letter => {
                    letters += letter;
                    self.lanes(&letters).filter(|_| letter.len() == 1).and_then(|mut lanes| lanes.pop())
                }
            };
            source.swizzle[at] = lane.ok_or_else(|| self.lexer.expected("0, 1 or a lane"))?;
            self.lexer.advance();
        }
        Ok(source)
    }

    fn readable(&mut self) -> Result<Place> {
        let wrong = self.lexer;
        if wrong.token == self.stage_word() {
            return self.attribute();
        }
        if matches!(wrong.token, "state" | "program" | "{") || wrong.at_number() {
            return self.parameter();
        }
        match (wrong.token != "result").then(|| self.symbol()).transpose()? {
            None | Some(Symbol::Place(Place::Output(_))) => Err(wrong.error("a result cannot be read")),
            Some(Symbol::Address(_)) => Err(wrong.error("an address register can only index an array")),
            Some(Symbol::Place(place)) => Ok(place),
            Some(Symbol::Array(array)) => self.element(array),
        }
    }

    fn element(&mut self, array: usize) -> Result<Place> {
        self.lexer.expect("[")?;
        let place = if self.lexer.at_word() {
            self.claim_for_relative_addressing(array)?;
            let address = self.address()?;
            let sign = if self.lexer.eat("-") { -1 } else { i32::from(self.lexer.eat("+")) };
            let offset = if sign == 0 { 0 } else { sign * self.lexer.integer_below(MAX_ARRAY_LENGTH)? as i32 };
            Place::Relative { array, address, offset }
        } else {
            let elements = &self.program.arrays[array];
            Place::Parameter(elements[self.lexer.integer_below(elements.len() as u32)? as usize].clone())
        };
        self.lexer.expect("]").map(|()| place)
    }

    fn claim_for_relative_addressing(&mut self, array: usize) -> Result<()> {
        let mut bindings = self.program.arrays[array].iter().filter(|it| !matches!(it, Parameter::Constant(_)));
        if self.relative_arrays.insert(array) && !bindings.all(|it| self.relative_bindings.insert(it.clone())) {
            return Err(self.lexer.error("a binding appears twice in arrays that address registers index"));
        }
        Ok(())
    }

    fn texture(&mut self) -> Result<Texture> {
        self.lexer.expect("texture")?;
        let unit = self.lexer.optional_index_below(TEXTURE_UNITS)?;
        self.lexer.expect(",")?;
        let shadowed = self.lexer.token.strip_prefix("SHADOW");
        let target = match shadowed.unwrap_or(self.lexer.token) {
            "1D" => Target::Line,
            "2D" => Target::Plane,
            "RECT" => Target::Rectangle,
            "3D" if shadowed.is_none() => Target::Volume,
            "CUBE" if shadowed.is_none() => Target::Cube,
            _ => return Err(self.lexer.expected("a texture target")),
        };
        let texture = Texture { unit, target, shadow: shadowed.is_some() };
        if texture.shadow && !self.program.options.shadow {
            return Err(self.lexer.error("a shadow target needs `OPTION ARB_fragment_program_shadow`"));
        }
        if self.textures.insert(unit, texture).is_some_and(|earlier| earlier != texture) {
            return Err(self.lexer.error(format!("texture unit {unit} already has another target")));
        }
        self.lexer.advance();
        Ok(texture)
    }
}
