//! What an identifier means before any declaration: a keyword, a modifier or the name of a numeric type.

use chiaro_hlsl_decl::{Base, Modifiers, Options, Ty, Version};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Word {
    Name,
    Keyword(Keyword),
    /// A modifier where a type follows, and otherwise a name.
    Modifier(Modifiers),
    /// A name that a declaration may hide.
    Numeric(Ty),
    /// Not an identifier: a number that has been read, with its index among the values of those.
    Number(u32),
}

macro_rules! keywords {
    ($($name:ident $($spelling:literal)|+;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Keyword { $($name,)* }

        fn keyword(text: &str) -> Option<Keyword> {
            match text {
                $($($spelling)|+ => Some(Keyword::$name),)*
                _ => None,
            }
        }
    };
}

keywords! {
    Break "break"; Case "case"; Cbuffer "cbuffer"; Class "class"; Continue "continue"; Default "default";
    Discard "discard"; Do "do"; Else "else"; Enum "enum"; False "false"; For "for"; If "if"; Interface "interface";
    Namespace "namespace"; Operator "operator"; Return "return"; Sizeof "sizeof"; Struct "struct"; Switch "switch";
    StaticAssert "_Static_assert"; Tbuffer "tbuffer"; Template "template"; This "this"; True "true";
    Typename "typename"; Unsigned "unsigned"; Using "using"; Void "void"; While "while"; Decltype "__decltype";
    SamplerState "sampler_state";
    Effect "technique" | "technique10" | "technique11" | "Technique";
    Reserved "auto" | "catch" | "char" | "const_cast" | "delete" | "dynamic_cast" | "explicit" | "friend" | "goto"
        | "long" | "mutable" | "new" | "private" | "protected" | "public" | "reinterpret_cast" | "short" | "signed"
        | "static_cast" | "throw" | "try" | "union" | "virtual" | "asm" | "typeid" | "__typeof" | "__alignof";
}

/// The scalar names. A longer name comes before any name that starts it.
const SCALARS: &[(&str, Base)] = &[
    ("float16_t", Base::Half),
    ("float32_t", Base::Float),
    ("float64_t", Base::Double),
    ("float", Base::Float),
    ("uint8_t4_packed", Base::Uint8Packed),
    ("uint16_t", Base::Uint16),
    ("uint32_t", Base::Uint),
    ("uint64_t", Base::Uint64),
    ("uint", Base::Uint),
    ("int8_t4_packed", Base::Int8Packed),
    ("int16_t", Base::Int16),
    ("int32_t", Base::Int),
    ("int64_t", Base::Int64),
    ("int", Base::Int),
    ("bool", Base::Bool),
    ("half", Base::Half),
    ("double", Base::Double),
    ("dword", Base::Uint),
    ("min16float", Base::Min16Float),
    ("min10float", Base::Min10Float),
    ("min16int", Base::Min16Int),
    ("min12int", Base::Min12Int),
    ("min16uint", Base::Min16Uint),
];

pub fn classify(text: &str, options: &Options) -> Word {
    let candidates = || {
        (keyword(text).map(Word::Keyword))
            .or_else(|| Modifiers::from_keyword(text).map(Word::Modifier))
            .or_else(|| numeric(text, options).map(Word::Numeric))
    };
    match text.as_bytes().first() {
        Some(b'a'..=b'z' | b'_' | b'T') => candidates().unwrap_or(Word::Name),
        _ => Word::Name,
    }
}

fn numeric(text: &str, options: &Options) -> Option<Ty> {
    if !matches!(text.as_bytes()[0], b'f' | b'u' | b'i' | b'b' | b'h' | b'd' | b'm') {
        return None;
    }
    let (name, base, shape) = SCALARS.iter().find_map(|&(name, base)| Some((name, base, text.strip_prefix(name)?)))?;
    let base = match base {
        _ if name.ends_with("16_t") && !options.native_16bit => return None,
        _ if (name.ends_with("32_t") || name == "float64_t") && options.version < Version::V2018 => return None,
        other => other,
    };
    match *shape.as_bytes() {
        [] => Some(Ty::scalar(base)),
        [lanes @ b'1'..=b'4'] => Some(Ty::vector(base, (lanes - b'0').into())),
        [rows @ b'1'..=b'4', b'x', columns @ b'1'..=b'4'] => {
            Some(Ty::matrix(base, (rows - b'0').into(), (columns - b'0').into()))
        }
        _ => None,
    }
}
