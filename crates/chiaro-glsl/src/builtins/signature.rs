//! The notation of the tables of built-in functions.
//!
//! A signature is a class, a colon, the result and then the parameters: `f: T T t` takes a float scalar or vector and
//! a scalar of its kind. A parameter may start with `>` (an output), `&` (the variable itself) or `#` (a constant),
//! `?` is any type, and `...` takes any further arguments.
//!
//! | Class | Scalars | | Type | Meaning |
//! |---|---|---|---|---|
//! | `f` | floats | | `T`, `V` | the generic scalar in the generic lanes; `V` is never a scalar |
//! | `r` | floats other than `double` | | `t`, `T2`, `T3` | the generic scalar, alone or in that many lanes |
//! | `i`, `u`, `n` | signed, unsigned, any integers | | `B`, `H`, `I`, `U`, `F` | `bool`, `int16_t`, `int`, `uint`, `float` in the generic lanes |
//! | `s` | floats and signed integers | | `M`, `S`, `W` | a matrix, a square one, and the transpose of `M` |
//! | `x`, `a` | any but `bool`, any | | `vec2`, ... | that type |

use chiaro_ir::{Op, Scalar, Type, TypeKind, Value};
use chiaro_source::Result;
use smallvec::SmallVec;

use super::Call;
use crate::check::Expr;
use crate::shader::Parser;
use crate::word;

/// Defines `find`, which gives the overloads of a name.
macro_rules! functions {
    ($($needs:expr => { $($($name:literal)|+: $($signature:literal => $lowering:expr),+;)* })*) => {
        pub fn find(name: &str) -> super::Overloads {
            let mut found = super::Overloads::new();
            $(match name {
                $($($name)|+ => found.extend([$(($needs, super::signature::Overload { signature: $signature, lowering: $lowering })),+]),)*
                _ => {}
            })*
            found
        }
    };
}

#[derive(Clone, Copy)]
pub struct Overload {
    pub signature: &'static str,
    pub lowering: Lowering,
}

/// Arrays are indexed by the first argument's kind: float, signed, unsigned, boolean.
#[derive(Clone, Copy)]
pub enum Lowering {
    Op(Op, u32),
    ByKind([Op; 3]),
    /// An opcode, its operands, and a capability that its grammar leaves open.
    Spirv([u32; 4], &'static str, Option<u32>),
    Extended(&'static str, [u32; 3]),
    Ray(u32, super::rays::Located),
    With(fn(&mut Parser<'_, '_, '_>, &Call<'_>) -> Result<Value>),
}

pub const fn op(op: Op) -> Lowering {
    Lowering::Op(op, 0)
}

pub const fn spirv(opcode: u32, operands: &'static str) -> Lowering {
    Lowering::Spirv([opcode; 4], operands, None)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Passing {
    Value,
    Constant,
    Output,
    Reference,
}

/// An overload with its generic type chosen.
pub struct Fit {
    pub result: Type,
    pub params: SmallVec<[(Type, Passing); 4]>,
    pub cost: u32,
}

fn admits(class: &str, scalar: Scalar) -> bool {
    !scalar.is_min_precision()
        && match class {
            "f" => scalar.is_float(),
            "r" => scalar.is_float() && scalar != Scalar::F64,
            "i" => scalar.is_signed(),
            "u" => scalar.is_int() && !scalar.is_signed(),
            "n" => scalar.is_int(),
            "s" => scalar.is_float() || scalar.is_signed(),
            "x" => scalar != Scalar::Bool,
            "a" => true,
            _ => scalar == Scalar::F32,
        }
}

fn split_passing(word: &str) -> (&str, Passing) {
    let marks = [('>', Passing::Output), ('&', Passing::Reference), ('#', Passing::Constant)];
    marks
        .into_iter()
        .find_map(|(mark, passing)| Some((word.strip_prefix(mark)?, passing)))
        .unwrap_or((word, Passing::Value))
}

impl Parser<'_, '_, '_> {
    pub(super) fn fit(&mut self, overload: &Overload, args: &[(Expr, Expr)]) -> Option<Fit> {
        let (class, types) = overload.signature.split_once(':').unwrap_or(("", overload.signature));
        let mut words: SmallVec<[&str; 8]> = types.split_ascii_whitespace().collect();
        let is_variadic = words.last() == Some(&"...");
        words.truncate(words.len() - usize::from(is_variadic));
        let params =
            words.get(1..).filter(|params| params.len() == args.len() || is_variadic && params.len() < args.len())?;
        let generic = |letters: &'static str| {
            params.iter().zip(args).filter(move |(word, _)| {
                let name = split_passing(word).0;
                name.len() <= 2 && name.starts_with(|letter| letters.contains(letter))
            })
        };
        let shape = generic("TVBIUFMS").next().map_or(Type::F32, |(_, arg)| arg.0.ty);
        // Only a type that an argument has, or one that all of GLSL has, is chosen by conversion.
        let is_given = |scalar: &Scalar| generic("TVMSt").any(|(_, arg)| arg.0.ty.element() == Some(*scalar));
        let is_plain = |scalar: &Scalar| matches!(scalar, Scalar::I32 | Scalar::U32 | Scalar::F32 | Scalar::F64);
        let scalars = Scalar::ALL
            .iter()
            .copied()
            .filter(|&scalar| admits(class, scalar) && (is_given(&scalar) || is_plain(&scalar)));
        let scalars: SmallVec<[Scalar; 6]> = scalars.collect();
        scalars
            .into_iter()
            .filter_map(|scalar| self.fit_with(words[0], params, shape, scalar, args))
            .min_by_key(|fit| fit.cost)
    }

    fn fit_with(
        &mut self,
        result: &str,
        params: &[&str],
        shape: Type,
        scalar: Scalar,
        args: &[(Expr, Expr)],
    ) -> Option<Fit> {
        let mut fit = Fit { result: self.pattern(result, shape, scalar)?, params: SmallVec::new(), cost: 0 };
        for (word, (arg, _)) in params.iter().zip(args) {
            let (name, passing) = split_passing(word);
            let is_hit_object = name == "hitObject"
                && matches!(self.b.cx.types.kind(arg.ty), TypeKind::Foreign(_))
                && self.is_object(arg.ty);
            let ty = if is_hit_object || name == "?" { arg.ty } else { self.pattern(name, shape, scalar)? };
            fit.cost += match passing {
                Passing::Output => self.cost(ty, arg.ty)?,
                Passing::Reference => (arg.ty == ty).then_some(0)?,
                _ => self.cost(arg.ty, ty)?,
            };
            fit.params.push((ty, passing));
        }
        Some(fit)
    }

    fn pattern(&mut self, name: &str, shape: Type, scalar: Scalar) -> Option<Type> {
        let lanes = |scalar| (shape.is_scalar() || shape.is_vector()).then(|| shape.with_element(scalar));
        match name {
            "T" => lanes(scalar),
            "V" => lanes(scalar).filter(|ty| ty.is_vector()),
            "t" => Some(Type::scalar(scalar)),
            "T2" => Some(Type::vector(scalar, 2)),
            "T3" => Some(Type::vector(scalar, 3)),
            "B" => lanes(Scalar::Bool),
            "I" => lanes(Scalar::I32),
            "H" => lanes(Scalar::I16),
            "U" => lanes(Scalar::U32),
            "F" => lanes(Scalar::F32),
            "M" => shape.is_matrix().then(|| shape.with_element(scalar)),
            "S" => (shape.is_matrix() && shape.rows() == shape.lanes()).then(|| shape.with_element(scalar)),
            "W" => shape.is_matrix().then(|| Type::matrix(scalar, shape.lanes(), shape.rows())),
            _ if let Some(element) = name.strip_suffix("[3]").or(name.strip_suffix("[2]")) => self
                .pattern(element, shape, scalar)
                .map(|it| self.b.cx.types.array(it, 2 + u32::from(name.contains("[3")))),
            _ => {
                let (kind, needs) = word::numeric(name).or_else(|| word::opaque(name, self.s.profile.api))?;
                (!matches!(kind, TypeKind::Foreign(_)) || self.s.profile.has(needs))
                    .then(|| self.b.cx.types.intern(kind))
            }
        }
    }
}
