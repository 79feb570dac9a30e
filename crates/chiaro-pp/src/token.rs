//! What the preprocessor hands to a parser.

use chiaro_source::{Span, Symbol};

/// A token that comes from a macro's body has the span of the outermost macro use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token {
    pub kind: TokenKind,
    /// Whether white space comes before it.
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
