//! What the preprocessor hands to a parser.

use chiaro_source::{Interner, Span, Symbol};

/// A token that comes from a macro's body has the span of the outermost macro use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token {
    pub kind: TokenKind,
    /// Whether white space comes before it. It is for printing: a parser must not depend on it.
    pub spaced: bool,
    /// The spelling of a token that is not punctuation, with its quotes and escapes.
    pub text: Symbol,
    pub span: Span,
}

const _: () = assert!(size_of::<Token>() == 16);

macro_rules! token_kinds {
    ($($name:ident $spelling:literal)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum TokenKind {
            /// An identifier or a keyword: the parser tells them apart.
            Word,
            /// A C preprocessing number, such as `1`, `0x1Fu`, `1.e-3f`, `1.xxx` or `1.#INF`.
            Number,
            String,
            Char,
            /// A directive that is the parser's business, such as `#pragma pack_matrix`. The tokens after the `#`
            /// follow, up to a `DirectiveEnd`.
            Directive,
            DirectiveEnd,
            /// A character that starts no token.
            Stray,
            /// The last token of every compile.
            End,
            $($name,)*
        }

        impl TokenKind {
            pub(crate) const PUNCTUATION: &[(TokenKind, &str)] = &[$((TokenKind::$name, $spelling),)*];

            /// The spelling of punctuation, and nothing for other kinds.
            pub fn spelling(self) -> &'static str {
                match self {
                    $(TokenKind::$name => $spelling,)*
                    _ => "",
                }
            }
        }
    };
}

token_kinds! {
    OpenParen "(" CloseParen ")" OpenBracket "[" CloseBracket "]" OpenBrace "{" CloseBrace "}"
    Comma "," Semicolon ";" Colon ":" ColonColon "::" Question "?" Dot "." Ellipsis "..." Arrow "->"
    Plus "+" Minus "-" Star "*" Slash "/" Percent "%" Amp "&" Pipe "|" Caret "^" Tilde "~" Bang "!"
    PlusPlus "++" MinusMinus "--" AmpAmp "&&" PipePipe "||" CaretCaret "^^" Shl "<<" Shr ">>"
    Less "<" Greater ">" LessEq "<=" GreaterEq ">=" EqEq "==" BangEq "!="
    Eq "=" PlusEq "+=" MinusEq "-=" StarEq "*=" SlashEq "/=" PercentEq "%="
    AmpEq "&=" PipeEq "|=" CaretEq "^=" ShlEq "<<=" ShrEq ">>=" Hash "#" HashHash "##"
}

impl Token {
    pub fn spelling(self, names: &Interner) -> &str {
        if self.text == Symbol::EMPTY { self.kind.spelling() } else { names.text(self.text) }
    }
}

/// A token on its way through the preprocessor.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Lexeme {
    pub kind: TokenKind,
    pub spaced: bool,
    /// It named a macro inside that macro's own expansion, so it is never expanded.
    pub painted: bool,
    pub text: Symbol,
    pub span: Span,
}

impl Lexeme {
    #[inline]
    pub fn new(kind: TokenKind, text: Symbol, span: Span) -> Lexeme {
        Lexeme { kind, spaced: false, painted: false, text, span }
    }

    #[inline]
    pub fn token(self) -> Token {
        Token { kind: self.kind, spaced: self.spaced, text: self.text, span: self.span }
    }

    pub fn spelling(self, names: &Interner) -> &str {
        self.token().spelling(names)
    }

    /// Whether it marks the end of a file, a directive or a macro argument.
    #[inline]
    pub fn is_end(self) -> bool {
        matches!(self.kind, TokenKind::End | TokenKind::DirectiveEnd)
    }
}

/// Appends `text` as it would be written inside a string literal.
pub(crate) fn escape(text: &str, out: &mut String) {
    for c in text.chars() {
        match c {
            '\\' | '"' => out.extend(['\\', c]),
            '\n' => out.push_str("\\n"),
            '\r' => out.push_str("\\r"),
            _ => out.push(c),
        }
    }
}

/// What a string literal says.
pub(crate) fn unquote(literal: &str) -> String {
    let mut chars = literal[1..literal.len() - 1].chars();
    let mut text = String::new();
    while let Some(c) = chars.next() {
        text.push(if c == '\\' { chars.next().map_or(c, escaped) } else { c });
    }
    text
}

/// The character that a backslash and `c` stand for.
pub(crate) fn escaped(c: char) -> char {
    match c {
        'a' => '\x07',
        'b' => '\x08',
        'f' => '\x0c',
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'v' => '\x0b',
        _ => c,
    }
}
