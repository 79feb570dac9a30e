//! Macro expansion.
//!
//! An expansion is pushed on one stack of pending tokens, and rescanned as they are popped. Only the expansion of
//! arguments recurses.

use std::ops::Range;

use chiaro_source::{Diagnostic, Limit, Result, Span, Symbol};

use crate::macros::{Body, Builtin, MacroId, Part, Role};
use crate::preprocessor::Preprocessor;
use crate::token::{Lexeme, escape};
use crate::{TokenKind, scan};

#[derive(Debug, Default)]
pub struct Expansions {
    /// Tokens to read before the file's, the next one last.
    pending: Vec<Lexeme>,
    /// Each macro being rescanned, with the length of `pending` below its tokens.
    active: Vec<(MacroId, usize)>,
    /// A stack that holds arguments, and bodies while they are substituted.
    scratch: Vec<Lexeme>,
    arguments: Vec<Argument>,
    depth: u64,
    counter: u32,
}

/// Ranges of `Expansions::scratch`.
#[derive(Clone, Debug)]
struct Argument {
    written: Range<usize>,
    expanded: Option<Range<usize>>,
}

impl Expansions {
    /// Whether the next token comes straight from the file.
    #[inline]
    pub fn is_idle(&self) -> bool {
        self.pending.is_empty() && self.active.is_empty()
    }

    /// Makes `lexemes` come next, followed by an end mark at `end`.
    pub fn push_fenced(&mut self, lexemes: &[Lexeme], end: Span) {
        self.pending.push(Lexeme::new(TokenKind::DirectiveEnd, Symbol::EMPTY, end));
        self.pending.extend(lexemes.iter().rev());
    }

    /// Puts back the token that was just read. The end of a file comes again by itself.
    pub fn unread(&mut self, lexeme: Lexeme) {
        if lexeme.kind != TokenKind::End {
            self.pending.push(lexeme);
        }
    }
}

impl Preprocessor<'_> {
    /// The next token, after obeying any directives before it. It stays in the current file.
    #[inline]
    pub fn next_unexpanded(&mut self) -> Result<Lexeme> {
        while let Some(&(id, below)) = self.expansions.active.last()
            && self.expansions.pending.len() <= below
        {
            self.macros[id].active = false;
            self.expansions.active.pop();
        }
        match self.expansions.pending.pop() {
            Some(lexeme) => Ok(lexeme),
            None => self.next_from_file(),
        }
    }

    fn next_from_file(&mut self) -> Result<Lexeme> {
        loop {
            let lexeme = self.lexer.next(self.names);
            if lexeme.kind != TokenKind::Directive {
                return Ok(lexeme);
            }
            self.directive(lexeme)?;
        }
    }

    pub fn next_expanded(&mut self) -> Result<Lexeme> {
        loop {
            let lexeme = self.next_unexpanded()?;
            if let Some(lexeme) = self.expand(lexeme)? {
                return Ok(lexeme);
            }
        }
    }

    pub fn expand_all(&mut self, lexemes: &[Lexeme]) -> Result<Vec<Lexeme>> {
        self.expansions.push_fenced(lexemes, self.lexer.loc().into());
        let mut expanded = Vec::new();
        loop {
            match self.next_expanded()? {
                lexeme if lexeme.is_end() => return Ok(expanded),
                lexeme => expanded.push(lexeme),
            }
        }
    }

    /// Starts the expansion of `name`, or returns the finished token that it stands for.
    pub fn expand(&mut self, name: Lexeme) -> Result<Option<Lexeme>> {
        let Some(id) = self.lookup(name.text).filter(|_| !name.painted) else { return Ok(Some(name)) };
        let definition = &self.macros[id];
        if definition.active {
            return Ok(Some(Lexeme { painted: true, ..name }));
        }
        if let Body::Builtin(builtin) = definition.body {
            return self.nested(name.span, |this| this.builtin(builtin, name));
        }
        let takes_arguments = definition.parameters.is_some();
        if takes_arguments && !self.parenthesis_follows() {
            return Ok(Some(name));
        }
        let (scratch, first) = (self.expansions.scratch.len(), self.expansions.arguments.len());
        if !takes_arguments {
            self.substitute(id, name, first)?;
        } else if let Some(close) = self.nested(name.span, |this| this.read_arguments(id, name))? {
            // A use that a macro's body began and the file ended has no span that covers it.
            let span = if name.span.end <= close.start { name.span.to(close) } else { name.span };
            self.nested(span, |this| this.expand_arguments(id, first))?;
            self.substitute(id, Lexeme { span, ..name }, first)?;
        }
        self.expansions.scratch.truncate(scratch);
        self.expansions.arguments.truncate(first);
        Ok(None)
    }

    /// Runs a step that may recurse.
    pub fn nested<T>(&mut self, at: Span, step: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.budget.check(Limit::Nesting, self.expansions.depth + 1, at)?;
        self.expansions.depth += 1;
        let result = step(self);
        self.expansions.depth -= 1;
        result
    }

    pub fn is_nested(&self) -> bool {
        self.expansions.depth > 0
    }

    fn parenthesis_follows(&mut self) -> bool {
        match self.expansions.pending.last() {
            Some(next) => next.kind == TokenKind::OpenParen,
            None => self.lexer.peek() == Some(b'('),
        }
    }

    /// Pushes one `Argument` for each parameter and returns the span of the `)`, unless the use is faulty.
    fn read_arguments(&mut self, id: MacroId, name: Lexeme) -> Result<Option<Span>> {
        let wanted = self.macros[id].parameters.as_ref().map_or(0, Range::len);
        let variadic = self.macros[id].variadic;
        let (first, base) = (self.expansions.arguments.len(), self.expansions.scratch.len());
        self.next_unexpanded()?;
        let (mut start, mut depth) = (base, 0u32);
        let close = loop {
            let mut lexeme = self.next_unexpanded()?;
            let Expansions { scratch, arguments, .. } = &mut self.expansions;
            let takes_the_rest = variadic && arguments.len() - first + 1 == wanted;
            match lexeme.kind {
                TokenKind::End | TokenKind::DirectiveEnd => {
                    self.expansions.unread(lexeme);
                    self.error(name.span, "unterminated function-like macro invocation");
                    return Ok(None);
                }
                TokenKind::CloseParen if depth == 0 => {
                    arguments.push(Argument { written: start..scratch.len(), expanded: None });
                    break lexeme.span;
                }
                TokenKind::Comma if depth == 0 && !takes_the_rest => {
                    arguments.push(Argument { written: start..scratch.len(), expanded: None });
                    start = scratch.len();
                    continue;
                }
                TokenKind::OpenParen => depth += 1,
                TokenKind::CloseParen => depth -= 1,
                TokenKind::Word => {
                    lexeme.painted |= self.macros.find(lexeme.text).is_some_and(|id| self.macros[id].active)
                }
                _ => {}
            }
            scratch.push(lexeme);
        };
        let Expansions { scratch, arguments, .. } = &mut self.expansions;
        self.budget.spend(Limit::MacroTokens, (scratch.len() - base + arguments.len() - first) as u64, name.span)?;
        if variadic && arguments.len() - first + 1 == wanted {
            arguments.push(Argument { written: 0..0, expanded: None });
        }
        let given = arguments.len() - first;
        if given == wanted || (wanted == 0 && given == 1 && scratch.len() == base) {
            return Ok(Some(close));
        }
        let amount = if given < wanted { "few" } else { "many" };
        let message = format!("too {amount} arguments provided to function-like macro invocation");
        let note = format!("macro '{}' defined here", self.names.text(name.text));
        self.diagnostics.push(Diagnostic::error(close, message).note(self.macros[id].span, note));
        Ok(None)
    }

    /// Whether the part at `index` of a body stands for an argument as it was written.
    fn is_operand_of_paste(&self, index: usize, body: &Range<usize>) -> bool {
        let parts = &self.macros.parts;
        !self.options.legacy_macro_expansion
            && (parts[index].pasted || (index + 1 < body.end && parts[index + 1].pasted))
    }

    /// Expands each argument that the body uses in expanded form.
    fn expand_arguments(&mut self, id: MacroId, first: usize) -> Result<()> {
        let body = self.body(id);
        for index in body.clone() {
            let Role::Argument(number) = self.macros.parts[index].role else { continue };
            let Argument { written, expanded } = self.expansions.arguments[first + number as usize].clone();
            if expanded.is_none() && !self.is_operand_of_paste(index, &body) {
                self.expansions.arguments[first + number as usize].expanded = Some(self.expand_argument(written)?);
            }
        }
        Ok(())
    }

    fn expand_argument(&mut self, written: Range<usize>) -> Result<Range<usize>> {
        let Expansions { scratch, pending, .. } = &mut self.expansions;
        if scratch[written.clone()].iter().all(|lexeme| self.macros.find(lexeme.text).is_none()) {
            return Ok(written);
        }
        pending.push(Lexeme::new(TokenKind::DirectiveEnd, Symbol::EMPTY, scratch[written.end - 1].span));
        pending.extend(scratch[written].iter().rev());
        let start = scratch.len();
        loop {
            match self.next_expanded()? {
                lexeme if lexeme.is_end() => return Ok(start..self.expansions.scratch.len()),
                lexeme => self.expansions.scratch.push(lexeme),
            }
        }
    }

    /// Makes a macro's body, with the arguments from `first` in it, the next tokens to be read.
    fn substitute(&mut self, id: MacroId, name: Lexeme, first: usize) -> Result<()> {
        let body = self.body(id);
        let base = self.expansions.scratch.len();
        self.budget.spend(Limit::MacroTokens, body.len() as u64 + 1, name.span)?;
        // Where the operands of the current chain of `##` start.
        let mut chain = base;
        let mut spaced = name.spaced;
        for index in body.clone() {
            let Part { lexeme, role, pasted } = self.macros.parts[index];
            let start = self.expansions.scratch.len();
            let mut joins = pasted && start > chain;
            spaced |= lexeme.spaced && !pasted;
            match role {
                Role::Itself => self.expansions.scratch.push(Lexeme { span: name.span, ..lexeme }),
                Role::Stringified(number) => {
                    let string =
                        self.stringify(self.expansions.arguments[first + number as usize].written.clone(), name.span)?;
                    self.expansions.scratch.push(string);
                }
                Role::Argument(number) => {
                    let Argument { written, expanded } = self.expansions.arguments[first + number as usize].clone();
                    let tokens = expanded.filter(|_| !self.is_operand_of_paste(index, &body)).unwrap_or(written);
                    self.budget.spend(Limit::MacroTokens, tokens.len() as u64, name.span)?;
                    let Expansions { scratch, arguments, .. } = &mut self.expansions;
                    let is_the_rest = self.macros[id].variadic && first + number as usize + 1 == arguments.len();
                    // In `, ## __VA_ARGS__` nothing is pasted, and the comma goes if no argument follows.
                    if joins && is_the_rest && scratch[start - 1].kind == TokenKind::Comma {
                        joins = false;
                        scratch.truncate(start - usize::from(tokens.is_empty()));
                    }
                    scratch.extend_from_within(tokens);
                }
            }
            if !pasted {
                chain = start;
            }
            if let Some(added) = self.expansions.scratch.get_mut(start) {
                added.spaced = std::mem::take(&mut spaced);
                if joins {
                    self.paste(start - 1, name.span)?;
                }
            }
        }
        let Expansions { scratch, pending, active, .. } = &mut self.expansions;
        if scratch.len() > base {
            self.macros[id].active = true;
            active.push((id, pending.len()));
            pending.extend(scratch.drain(base..).rev());
        } else if let Some(next) = pending.last_mut() {
            next.spaced |= spaced;
        }
        Ok(())
    }

    /// Joins the token at `left` of the scratch stack to the one after it.
    fn paste(&mut self, left: usize, at: Span) -> Result<()> {
        let scratch = &mut self.expansions.scratch;
        let text = [scratch[left].spelling(self.names), scratch[left + 1].spelling(self.names)].concat();
        self.budget.spend(Limit::MacroTokens, text.len() as u64 / 16, at)?;
        let (kind, end) = scan::token::<false>(&text, 0);
        if end < text.len() || kind == TokenKind::Stray {
            self.error(at, format!("pasting formed '{text}', an invalid preprocessing token"));
            return Ok(());
        }
        let symbol = if kind.spelling().is_empty() { self.names.intern(&text) } else { Symbol::EMPTY };
        scratch[left] = Lexeme { spaced: scratch[left].spaced, ..Lexeme::new(kind, symbol, at) };
        scratch.remove(left + 1);
        Ok(())
    }

    fn stringify(&mut self, tokens: Range<usize>, at: Span) -> Result<Lexeme> {
        let mut text = String::from('"');
        for (index, lexeme) in self.expansions.scratch[tokens].iter().enumerate() {
            if lexeme.spaced && index > 0 {
                text.push(' ');
            }
            let spelling = lexeme.spelling(self.names);
            self.budget.spend(Limit::MacroTokens, 1 + spelling.len() as u64 / 16, at)?;
            match lexeme.kind {
                TokenKind::String | TokenKind::Char => escape(spelling, &mut text),
                _ => text += spelling,
            }
        }
        text.push('"');
        Ok(Lexeme::new(TokenKind::String, self.names.intern(&text), at))
    }

    fn builtin(&mut self, builtin: Builtin, name: Lexeme) -> Result<Option<Lexeme>> {
        let string = |text: &str| {
            let mut literal = String::from('"');
            escape(text, &mut literal);
            (TokenKind::String, literal + "\"")
        };
        let number = |value: u32| (TokenKind::Number, value.to_string());
        let position = self.sources.position(self.lexer.loc());
        let (kind, text) = match builtin {
            Builtin::Number(value) => number(value),
            Builtin::Line => number(position.map_or(0, |position| position.line)),
            Builtin::File => string(position.map_or("", |position| position.file)),
            Builtin::BaseFile => string(self.headers.main_path()),
            Builtin::IncludeLevel => number(self.frames.len() as u32 - 1),
            Builtin::Counter => {
                self.expansions.counter += 1;
                number(self.expansions.counter - 1)
            }
            Builtin::Pragma | Builtin::HasInclude | Builtin::HasFeature => {
                // A pragma in an argument takes effect where the body puts it.
                if builtin == Builtin::Pragma && self.expansions.depth > 1 {
                    return Ok(Some(name));
                }
                let Some(operand) = self.operand(name)? else { return Ok(None) };
                match builtin {
                    Builtin::Pragma => return self.pragma_operator(&operand, name.span).map(|()| None),
                    Builtin::HasInclude => number(self.has_include(&operand, name.span)?.into()),
                    _ => number(0),
                }
            }
        };
        Ok(Some(Lexeme { spaced: name.spaced, ..Lexeme::new(kind, self.names.intern(&text), name.span) }))
    }

    /// The unexpanded tokens in the parentheses after a built-in operator.
    fn operand(&mut self, name: Lexeme) -> Result<Option<Vec<Lexeme>>> {
        let (mut operand, mut depth) = (Vec::new(), 0u32);
        loop {
            let lexeme = self.next_unexpanded()?;
            match lexeme.kind {
                TokenKind::OpenParen => depth += 1,
                _ if depth == 0 || lexeme.is_end() => {
                    self.expansions.unread(lexeme);
                    self.error(name.span, format!("'{}' needs an operand in parentheses", self.names.text(name.text)));
                    return Ok(None);
                }
                TokenKind::CloseParen if depth == 1 => return Ok(Some(operand.split_off(1))),
                TokenKind::CloseParen => depth -= 1,
                _ => {}
            }
            self.budget.spend(Limit::MacroTokens, 1, name.span)?;
            operand.push(lexeme);
        }
    }
}
