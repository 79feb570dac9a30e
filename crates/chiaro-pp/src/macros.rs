//! The macro table, and `#define`.
//!
//! Most macros in a header are never used, so a body stays text until its first expansion.

use std::ops::{Index, IndexMut, Range};

use chiaro_source::scan::{is_name_byte, skip_while};
use chiaro_source::{Diagnostic, Interner, Loc, Span, Symbol};
use rustc_hash::FxHashMap;

use crate::TokenKind;
use crate::lexer::Lexer;
use crate::preprocessor::Preprocessor;
use crate::token::Lexeme;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MacroId(u32);

/// A macro whose value the preprocessor computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Builtin {
    Number(u32),
    Line,
    File,
    BaseFile,
    Counter,
    IncludeLevel,
    Pragma,
    HasInclude,
    /// A question about clang's features, of which there are none.
    HasFeature,
}

const BUILTINS: &[(&str, Builtin)] = &[
    ("__LINE__", Builtin::Line),
    ("__FILE__", Builtin::File),
    ("__BASE_FILE__", Builtin::BaseFile),
    ("__COUNTER__", Builtin::Counter),
    ("__INCLUDE_LEVEL__", Builtin::IncludeLevel),
    ("_Pragma", Builtin::Pragma),
    ("__has_include", Builtin::HasInclude),
    ("__has_feature", Builtin::HasFeature),
    ("__has_extension", Builtin::HasFeature),
    ("__has_attribute", Builtin::HasFeature),
    ("__has_builtin", Builtin::HasFeature),
];

#[derive(Clone, Debug)]
pub struct Macro {
    /// Its name, where it was defined.
    pub span: Span,
    /// A range of `Macros::parameters`, if it takes arguments.
    pub parameters: Option<Range<u32>>,
    /// Its last parameter takes the remaining arguments.
    pub variadic: bool,
    /// It is being expanded.
    pub active: bool,
    pub body: Body,
}

#[derive(Clone, Debug)]
pub enum Body {
    Builtin(Builtin),
    /// Where its text starts.
    Unread(Loc),
    /// A range of `Macros::parts`.
    Parts(Range<u32>),
}

/// One token of a macro's body.
#[derive(Clone, Copy, Debug)]
pub struct Part {
    pub lexeme: Lexeme,
    pub role: Role,
    /// A `##` comes before it.
    pub pasted: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Itself,
    Argument(u32),
    Stringified(u32),
}

#[derive(Debug, Default)]
pub struct Macros {
    /// The last is never a macro, and stands for all later names.
    by_name: Vec<Option<MacroId>>,
    definitions: Vec<Macro>,
    parameters: Vec<Symbol>,
    pub parts: Vec<Part>,
    /// What `#pragma push_macro` saved.
    pub saved: FxHashMap<Symbol, Vec<Option<MacroId>>>,
    /// The number of each parameter of the macro that is being read.
    parameter_numbers: FxHashMap<Symbol, u32>,
}

impl Macros {
    pub fn new(names: &mut Interner) -> Macros {
        let mut macros = Macros { definitions: Vec::with_capacity(128), ..Macros::default() };
        for &(name, builtin) in BUILTINS {
            macros.add_builtin(names.intern(name), builtin);
        }
        macros
    }

    #[inline]
    pub fn find(&self, name: Symbol) -> Option<MacroId> {
        *self.by_name.get(name.index().min(self.by_name.len().wrapping_sub(1)))?
    }

    pub fn set(&mut self, name: Symbol, id: Option<MacroId>) {
        if self.by_name.len() <= name.index() + 1 {
            self.by_name.resize((name.index() + 2).next_multiple_of(256), None);
        }
        self.by_name[name.index()] = id;
    }

    pub fn add_builtin(&mut self, name: Symbol, builtin: Builtin) -> MacroId {
        let body = Body::Builtin(builtin);
        let id = self.add(Macro { span: Span::default(), parameters: None, variadic: false, active: false, body });
        self.set(name, Some(id));
        id
    }

    fn add(&mut self, definition: Macro) -> MacroId {
        self.definitions.push(definition);
        MacroId(self.definitions.len() as u32 - 1)
    }

    fn parameters(&self, id: MacroId) -> Option<&[Symbol]> {
        self[id].parameters.as_ref().map(|range| &self.parameters[range.start as usize..range.end as usize])
    }
}

impl Index<MacroId> for Macros {
    type Output = Macro;

    fn index(&self, id: MacroId) -> &Macro {
        &self.definitions[id.0 as usize]
    }
}

impl IndexMut<MacroId> for Macros {
    fn index_mut(&mut self, id: MacroId) -> &mut Macro {
        &mut self.definitions[id.0 as usize]
    }
}

impl Preprocessor<'_> {
    pub fn define(&mut self) {
        let Some(name) = self.macro_name() else { return };
        if self.names.text(name.text) == "defined" {
            return self.error(name.span, "'defined' cannot be used as a macro name");
        }
        let (mut parameters, mut variadic) = (None, false);
        if self.lexer.touches_parenthesis() {
            let start = self.macros.parameters.len() as u32;
            let Some(takes_the_rest) = self.parameter_list() else { return };
            (parameters, variadic) = (Some(start..self.macros.parameters.len() as u32), takes_the_rest);
        }
        let body = Body::Unread(self.lexer.loc());
        let id = self.macros.add(Macro { span: name.span, parameters, variadic, active: false, body });
        // Only `#` and `##` can make a body faulty.
        if self.lexer.skip_line().contains('#') {
            self.body(id);
        }
        if let Some(earlier) = self.macros.find(name.text)
            && !self.same_definition(earlier, id)
        {
            let message = format!("'{}' macro redefined", self.names.text(name.text));
            let warning = Diagnostic::warning("macro-redefined", name.span, message);
            self.diagnostics.push(match self.macros[earlier].body {
                Body::Builtin(_) => warning,
                _ => warning.note(self.macros[earlier].span, "previous definition is here"),
            });
        }
        self.macros.set(name.text, Some(id));
    }

    /// Defines the macros of `Options::predefined`, which the lexer is at the start of, without reading them as directives.
    pub fn predefine(&mut self) {
        const START: usize = "#define ".len();
        let (text, base, mut line) = (self.options.predefined, self.lexer.loc().0, 0);
        while line < text.len() {
            let end = skip_while(text.as_bytes(), line + START, is_name_byte);
            let span = Span { start: base + (line + START) as u32, end: base + end as u32 };
            let body = Body::Unread(Loc(span.end));
            let id = self.macros.add(Macro { span, parameters: None, variadic: false, active: false, body });
            self.macros.set(self.names.intern_part(text, line + START..end), Some(id));
            line = skip_while(text.as_bytes(), end, |byte| byte != b'\n') + 1;
        }
        self.lexer.skip_bytes(text.len());
    }

    /// Reads the name that a directive is about.
    pub fn macro_name(&mut self) -> Option<Lexeme> {
        let name = self.next_in_line();
        match name.kind {
            TokenKind::Word => return Some(name),
            TokenKind::DirectiveEnd => self.error(name.span, "macro name missing"),
            _ => self.error(name.span, "macro name must be an identifier"),
        }
        None
    }

    /// Reads from `(` to `)`, and says whether the list is variadic.
    fn parameter_list(&mut self) -> Option<bool> {
        self.next_in_line();
        self.macros.parameter_numbers.clear();
        let mut next = self.next_in_line();
        if next.kind == TokenKind::CloseParen {
            return Some(false);
        }
        loop {
            let (name, mut after) = match next.kind {
                TokenKind::Word => (next.text, self.next_in_line()),
                TokenKind::Ellipsis => (self.names.intern("__VA_ARGS__"), next),
                _ => {
                    self.error(next.span, "expected the name of a macro parameter");
                    return None;
                }
            };
            if self.macros.parameter_numbers.insert(name, 0).is_some() {
                self.error(next.span, format!("duplicate macro parameter name '{}'", self.names.text(name)));
                return None;
            }
            self.macros.parameters.push(name);
            let variadic = after.kind == TokenKind::Ellipsis;
            if variadic {
                after = self.next_in_line();
            }
            match after.kind {
                TokenKind::CloseParen => return Some(variadic),
                TokenKind::Comma if !variadic => next = self.next_in_line(),
                _ => {
                    self.error(after.span, "missing ')' in macro parameter list");
                    return None;
                }
            }
        }
    }

    /// Where a macro's body is in `Macros::parts`.
    #[inline]
    pub fn body(&mut self, id: MacroId) -> Range<usize> {
        match &self.macros[id].body {
            Body::Parts(range) => range.start as usize..range.end as usize,
            Body::Builtin(_) => 0..0,
            &Body::Unread(start) => self.read_body(id, start),
        }
    }

    fn read_body(&mut self, id: MacroId, text: Loc) -> Range<usize> {
        let inclusion = self.sources.inclusion(text).expect("a macro is defined in a file");
        let mut lexer = Lexer::resume(inclusion, text);
        let mut numbers = std::mem::take(&mut self.macros.parameter_numbers);
        numbers.clear();
        numbers.extend(self.macros.parameters(id).unwrap_or_default().iter().copied().zip(0..));
        let start = self.macros.parts.len();
        let mut paste: Option<Span> = None;
        loop {
            let lexeme = lexer.next_in_line(self.names);
            let role = match lexeme.kind {
                TokenKind::DirectiveEnd => break,
                TokenKind::HashHash => {
                    if self.macros.parts.len() == start {
                        self.error(lexeme.span, "'##' cannot appear at start of macro expansion");
                    }
                    paste = Some(lexeme.span);
                    continue;
                }
                TokenKind::Hash if self.macros[id].parameters.is_some() => {
                    let Some(&number) = numbers.get(&lexer.next_in_line(self.names).text) else {
                        self.error(lexeme.span, "'#' is not followed by a macro parameter");
                        continue;
                    };
                    Role::Stringified(number)
                }
                _ => numbers.get(&lexeme.text).map_or(Role::Itself, |&number| Role::Argument(number)),
            };
            let first = self.macros.parts.len() == start;
            let lexeme = Lexeme { spaced: lexeme.spaced && !first, ..lexeme };
            self.macros.parts.push(Part { lexeme, role, pasted: paste.take().is_some() });
        }
        if let Some(at) = paste {
            self.error(at, "'##' cannot appear at end of macro expansion");
        }
        self.macros.parameter_numbers = numbers;
        let end = self.macros.parts.len();
        self.macros[id].body = Body::Parts(start as u32..end as u32);
        start..end
    }

    fn same_definition(&mut self, earlier: MacroId, later: MacroId) -> bool {
        let bodies = [self.body(earlier), self.body(later)];
        let macros = &self.macros;
        let [first, second] = bodies.map(|body| {
            macros.parts[body]
                .iter()
                .map(|Part { lexeme, role, pasted }| (lexeme.kind, lexeme.text, lexeme.spaced, role, pasted))
        });
        !matches!(macros[earlier].body, Body::Builtin(_))
            && macros.parameters(earlier) == macros.parameters(later)
            && first.eq(second)
    }
}
