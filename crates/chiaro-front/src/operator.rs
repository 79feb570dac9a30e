//! Binary operators: their tokens, their precedence and their instructions.

use chiaro_ir::{Builder, Op, Scalar, Value};
use chiaro_pp::TokenKind;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    Less,
    LessEq,
    Greater,
    GreaterEq,
    Equal,
    NotEqual,
    LogicalAnd,
    LogicalOr,
    LogicalXor,
}

impl BinaryOp {
    pub fn is_comparison(self) -> bool {
        use BinaryOp::*;
        matches!(self, Less | LessEq | Greater | GreaterEq | Equal | NotEqual)
    }

    pub fn is_shift(self) -> bool {
        matches!(self, BinaryOp::Shl | BinaryOp::Shr)
    }

    /// A binary operator and its precedence.
    pub fn of_token(kind: TokenKind) -> Option<(BinaryOp, u8)> {
        use {BinaryOp as Op, TokenKind as T};
        Some(match kind {
            T::PipePipe => (Op::LogicalOr, 1),
            T::CaretCaret => (Op::LogicalXor, 2),
            T::AmpAmp => (Op::LogicalAnd, 3),
            T::Pipe => (Op::Or, 4),
            T::Caret => (Op::Xor, 5),
            T::Amp => (Op::And, 6),
            T::EqEq => (Op::Equal, 7),
            T::BangEq => (Op::NotEqual, 7),
            T::Less => (Op::Less, 8),
            T::LessEq => (Op::LessEq, 8),
            T::Greater => (Op::Greater, 8),
            T::GreaterEq => (Op::GreaterEq, 8),
            T::Shl => (Op::Shl, 9),
            T::Shr => (Op::Shr, 9),
            T::Plus => (Op::Add, 10),
            T::Minus => (Op::Sub, 10),
            T::Star => (Op::Mul, 11),
            T::Slash => (Op::Div, 11),
            T::Percent => (Op::Rem, 11),
            _ => return None,
        })
    }

    /// The operator of `+=` and its kin.
    pub fn of_assignment(kind: TokenKind) -> Option<BinaryOp> {
        use {BinaryOp as Op, TokenKind as T};
        Some(match kind {
            T::PlusEq => Op::Add,
            T::MinusEq => Op::Sub,
            T::StarEq => Op::Mul,
            T::SlashEq => Op::Div,
            T::PercentEq => Op::Rem,
            T::AmpEq => Op::And,
            T::PipeEq => Op::Or,
            T::CaretEq => Op::Xor,
            T::ShlEq => Op::Shl,
            T::ShrEq => Op::Shr,
            _ => return None,
        })
    }

    /// Applies it lane by lane to operands of one type, or to a value and a shift count of its shape.
    pub fn build(self, b: &mut Builder<'_>, left: Value, right: Value) -> Value {
        let scalar = b.type_of(left).element().unwrap_or(Scalar::Bool);
        let ([float, signed, unsigned], swaps) = instruction(self);
        let op = match scalar {
            _ if scalar.is_float() => float,
            _ if scalar.is_signed() => signed,
            _ => unsigned,
        };
        b.apply(op, &if swaps { [right, left] } else { [left, right] })
    }
}

/// An operator's instruction for floats, signed integers and unsigned integers, and whether it swaps its operands.
fn instruction(op: BinaryOp) -> ([Op; 3], bool) {
    use BinaryOp as B;
    let ops = match op {
        B::Add => [Op::FAdd, Op::IAdd, Op::IAdd],
        B::Sub => [Op::FSub, Op::ISub, Op::ISub],
        B::Mul => [Op::FMul, Op::IMul, Op::IMul],
        B::Div => [Op::FDiv, Op::SDiv, Op::UDiv],
        B::Rem => [Op::FRem, Op::SRem, Op::URem],
        B::And | B::LogicalAnd => [Op::And; 3],
        B::Or | B::LogicalOr => [Op::Or; 3],
        B::Xor | B::LogicalXor => [Op::Xor; 3],
        B::Shl => [Op::Shl; 3],
        B::Shr => [Op::SShr, Op::SShr, Op::UShr],
        B::Less | B::Greater => [Op::FLt, Op::SLt, Op::ULt],
        B::LessEq | B::GreaterEq => [Op::FLe, Op::SLe, Op::ULe],
        B::Equal => [Op::FEq, Op::IEq, Op::IEq],
        B::NotEqual => [Op::FNe, Op::INe, Op::INe],
    };
    (ops, matches!(op, B::Greater | B::GreaterEq))
}
