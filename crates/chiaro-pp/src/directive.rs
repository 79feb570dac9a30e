//! The dispatch on a directive's name, conditional groups and `#line`.

use chiaro_source::{Result, Span, Symbol};

use crate::preprocessor::Preprocessor;
use crate::token::{Lexeme, unquote};
use crate::{Dialect, TokenKind, scan};

/// An `#if` whose `#endif` has not been reached.
#[derive(Clone, Copy, Debug)]
pub struct Conditional {
    pub span: Span,
    /// One of its groups has been chosen.
    taken: bool,
    seen_else: bool,
    /// The macro that guards the file, if this conditional turns out to enclose all of it.
    guard: Option<Symbol>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Directive {
    Define,
    Undef,
    Include,
    If,
    Ifdef,
    Ifndef,
    Elif,
    Else,
    Endif,
    Line,
    Error,
    Warning,
    Pragma,
    ForGlsl,
    Unknown,
}

impl Preprocessor<'_> {
    fn classify(&self, name: Lexeme) -> Directive {
        match self.names.text(name.text) {
            "define" => Directive::Define,
            "undef" => Directive::Undef,
            "include" => Directive::Include,
            "if" => Directive::If,
            "ifdef" => Directive::Ifdef,
            "ifndef" => Directive::Ifndef,
            "elif" => Directive::Elif,
            "else" => Directive::Else,
            "endif" => Directive::Endif,
            "line" => Directive::Line,
            "error" => Directive::Error,
            "warning" => Directive::Warning,
            "pragma" => Directive::Pragma,
            "version" | "extension" if self.options.dialect == Dialect::Glsl => Directive::ForGlsl,
            _ => Directive::Unknown,
        }
    }

    /// Obeys the directive that `hash` starts, and stops at the end of a line.
    pub fn directive(&mut self, hash: Lexeme) -> Result<()> {
        let name = self.next_in_line();
        match self.classify(name) {
            Directive::Define => self.define(),
            Directive::Undef => {
                if let Some(undefined) = self.macro_name() {
                    self.macros.set(undefined.text, None);
                    self.end_of_directive(name);
                }
            }
            Directive::Include => return self.include(name),
            kind @ (Directive::If | Directive::Ifdef | Directive::Ifndef) => {
                let (taken, guard) = self.opening_condition(kind, name)?;
                let guard = guard.filter(|_| self.is_first_in_file(hash.span.loc()));
                self.conditionals.push(Conditional { span: name.span, taken, seen_else: false, guard });
                if !taken {
                    self.skip_groups()?;
                }
            }
            kind @ (Directive::Elif | Directive::Else | Directive::Endif) => {
                if !self.next_group(kind, name)? {
                    self.skip_groups()?;
                }
            }
            Directive::Line => {
                let line = self.rest_of_line();
                let line = self.expand_all(&line)?;
                self.renumber(&line, name.span);
            }
            kind @ (Directive::Error | Directive::Warning) => {
                let message = scan::remove_splices(self.lexer.skip_line()).trim().to_owned();
                if kind == Directive::Error {
                    self.error(name.span, message)
                } else {
                    self.warn("#warnings", name.span, message)
                }
            }
            Directive::Pragma => {
                let line = self.rest_of_line();
                self.pragma(&line, name.span)?;
            }
            Directive::ForGlsl => {
                let line = self.rest_of_line();
                if self.names.text(name.text) == "version" {
                    self.set_version(&line);
                }
                self.hand_on(name, &line);
            }
            Directive::Unknown => match name.kind {
                TokenKind::DirectiveEnd => {}
                // The line marker of another preprocessor's output.
                TokenKind::Number => {
                    let line = [name, self.next_in_line()];
                    self.lexer.skip_line();
                    self.renumber(&line[..if line[1].is_end() { 1 } else { 2 }], name.span);
                }
                _ => self.error(name.span, "invalid preprocessing directive"),
            },
        }
        self.lexer.skip_line();
        Ok(())
    }

    /// Gives the parser a directive.
    pub fn hand_on(&mut self, name: Lexeme, line: &[Lexeme]) {
        let mark = |kind| Lexeme::new(kind, Symbol::EMPTY, name.span);
        let (start, end) = ([mark(TokenKind::Directive), name], [mark(TokenKind::DirectiveEnd)]);
        self.out.tokens.extend(start.iter().chain(line).chain(&end).map(|lexeme| lexeme.token()));
    }

    /// Warns if anything is left on the line, and skips it.
    pub fn end_of_directive(&mut self, name: Lexeme) {
        let extra = self.next_in_line();
        if !extra.is_end() {
            let message = format!("extra tokens at end of #{} directive", self.names.text(name.text));
            self.warn("extra-tokens", extra.span, message);
            self.lexer.skip_line();
        }
    }

    /// The value of an `#if`, `#ifdef` or `#ifndef`, and the macro whose absence is all that it tests.
    fn opening_condition(&mut self, kind: Directive, name: Lexeme) -> Result<(bool, Option<Symbol>)> {
        if kind == Directive::If {
            let line = self.rest_of_line();
            let guard = match line[..] {
                [not, defined, tested] | [not, defined, Lexeme { kind: TokenKind::OpenParen, .. }, tested, _]
                    if not.kind == TokenKind::Bang && self.names.text(defined.text) == "defined" =>
                {
                    Some(tested.text)
                }
                _ => None,
            };
            return Ok((self.condition(&line)?, guard));
        }
        let Some(tested) = self.macro_name() else { return Ok((false, None)) };
        self.end_of_directive(name);
        let defined = self.lookup(tested.text).is_some();
        Ok(if kind == Directive::Ifdef { (defined, None) } else { (!defined, Some(tested.text)) })
    }

    /// Obeys an `#elif`, `#else` or `#endif`, and says whether the text after it is read.
    fn next_group(&mut self, kind: Directive, name: Lexeme) -> Result<bool> {
        let open = self.open_conditionals().last().copied();
        let Some(Conditional { span, taken, seen_else, guard }) = open else {
            self.error(name.span, format!("#{} without #if", self.names.text(name.text)));
            return Ok(true);
        };
        self.conditionals.pop();
        if kind != Directive::Elif {
            self.end_of_directive(name);
        }
        if kind == Directive::Endif {
            if let Some(guard) = guard
                && self.lexer.peek().is_none()
            {
                self.current_header().guard = Some(guard);
            }
            return Ok(true);
        }
        if seen_else {
            self.error(name.span, format!("#{} after #else", self.names.text(name.text)));
        }
        let chosen = !taken
            && (kind == Directive::Else || {
                let line = self.rest_of_line();
                self.condition(&line)?
            });
        let seen_else = seen_else || kind == Directive::Else;
        self.conditionals.push(Conditional { span, taken: taken || chosen, seen_else, guard: None });
        Ok(chosen)
    }

    /// Skips to the next group of the innermost conditional that is read, or past its `#endif`.
    fn skip_groups(&mut self) -> Result<()> {
        let mut depth = 0u32;
        while self.lexer.skip_to_directive() {
            let name = self.next_in_line();
            match self.classify(name) {
                Directive::If | Directive::Ifdef | Directive::Ifndef => depth += 1,
                Directive::Endif if depth > 0 => depth -= 1,
                kind @ (Directive::Elif | Directive::Else | Directive::Endif)
                    if depth == 0 && self.next_group(kind, name)? =>
                {
                    break;
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Obeys the operands of `#line`.
    fn renumber(&mut self, line: &[Lexeme], at: Span) {
        let Some(number) = line.first().and_then(|number| number.spelling(self.names).parse().ok()) else {
            return self.error(
                line.first().map_or(at, |first| first.span),
                "#line directive requires a positive integer argument",
            );
        };
        let file = match line.get(1) {
            Some(file) if file.kind == TokenKind::String => Some(unquote(file.spelling(self.names))),
            Some(source)
                if self.options.dialect == Dialect::Glsl
                    && let Ok(source) = source.spelling(self.names).parse() =>
            {
                self.define_number("__FILE__", source);
                None
            }
            Some(other) => return self.error(other.span, "invalid filename for #line directive"),
            None => None,
        };

        self.sources.renumber(
            self.lexer.loc(),
            u32::saturating_add(number, self.line_names_itself.into()),
            file.as_deref(),
        );
    }
}
