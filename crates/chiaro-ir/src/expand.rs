//! The definition of each compound operation, in operations that are not compound.

use std::f64::consts::{FRAC_PI_2, LN_2, LOG2_E, PI};

use smallvec::SmallVec;

use crate::{Builder, Op, Scalar, Type, Value};

type Scalars = SmallVec<[Value; 16]>;

/// Builds nested operations whose types follow from their operands. A number in brackets has the type given first.
macro_rules! build {
    ($b:ident, $ty:expr, (Select $($arg:tt)+)) => {{
        let [condition, if_true, if_false] = [$(build!($b, $ty, $arg)),+];
        $b.select(condition, if_true, if_false)
    }};
    ($b:ident, $ty:expr, ($op:ident $($arg:tt)+)) => {{
        let args = [$(build!($b, $ty, $arg)),+];
        $b.apply(Op::$op, &args)
    }};
    ($b:ident, $ty:expr, [$number:expr]) => { $b.number($ty, f64::from($number)) };
    ($b:ident, $ty:expr, $value:ident) => { $value };
}

/// Builds a compound operation from simpler ones. `dot` becomes a chain of multiplications, for types that a target
/// has none for. Any other operation is built as it is.
pub fn expand(b: &mut Builder<'_>, op: Op, ty: Type, args: &[Value], imm: u32) -> Value {
    let [x, y, z, w] = std::array::from_fn(|index| args.get(index).copied().unwrap_or(Value::ABSENT));
    match op {
        Op::SMod => {
            let rest = build!(b, ty, (SRem x y));
            build!(b, ty, (Select (And (SLt (Xor rest y) [0]) (INe rest [0])) (IAdd rest y) rest))
        }
        Op::SAbs => build!(b, ty, (SMax x (INeg x))),
        Op::SSign => build!(b, ty, (SMin (SMax x [-1]) [1])),
        Op::SClamp => build!(b, ty, (SMin (SMax x y) z)),
        Op::UClamp => build!(b, ty, (UMin (UMax x y) z)),
        Op::UBitExtract => bit_extract(b, Op::UShr, x, y, z),
        Op::SBitExtract => bit_extract(b, Op::SShr, x, y, z),
        Op::BitInsert => {
            let (ones, start) = (b.number(ty, -1.0), b.u32(0));
            let field = bit_extract(b, Op::UShr, ones, start, w);
            let offset = spread(b, ty, z);
            build!(b, ty, (Or (And x (Not (Shl field offset))) (Shl (And y field) offset)))
        }
        Op::Any | Op::All => {
            let lanes = b.scalars(x);
            let join = if op == Op::Any { Op::Or } else { Op::And };
            lanes[1..].iter().fold(lanes[0], |joined, &lane| b.apply(join, &[joined, lane]))
        }
        Op::Msad => (0..4).fold(z, |sum, index| {
            let [reference, source] = [x, y].map(|packed| build!(b, ty, (And (UShr packed [8 * index]) [255])));
            let distance = build!(b, ty, (ISub (UMax reference source) (UMin reference source)));
            build!(b, ty, (IAdd sum (Select (IEq reference [0]) [0] distance)))
        }),
        Op::FModTrunc => {
            let quotient = build!(b, ty, (FDiv x y));
            let fraction = build!(b, ty, (Fract (FAbs quotient)));
            build!(b, ty, (FMul (Select (FLe [0] quotient) fraction (FNeg fraction)) y))
        }
        Op::FModFloor => build!(b, ty, (FSub x (FMul y (Floor (FDiv x y))))),
        Op::FSign => build!(b, ty, (Select (FLt [0] x) [1] (Select (FLt x [0]) [-1] [0]))),
        Op::FClamp => build!(b, ty, (FMin (FMax x y) z)),
        Op::Exp => build!(b, ty, (Exp2 (FMul x [LOG2_E]))),
        Op::Log => build!(b, ty, (FMul (Log2 x) [LN_2])),
        Op::Pow if y == b.number(ty, 2.0) => build!(b, ty, (FMul x x)),
        Op::Pow => build!(b, ty, (Exp2 (FMul (Log2 x) y))),
        Op::Atan2 => {
            let (angle, below) = (build!(b, ty, (Atan (FDiv x y))), build!(b, ty, (FLt x [0])));
            let turned = build!(b, ty, (Select (FLt y [0]) (FAdd angle (Select below [-PI] [PI])) angle));
            build!(b, ty, (Select (FEq y [0]) (Select below [-FRAC_PI_2] [FRAC_PI_2]) turned))
        }
        Op::Asinh => {
            let size = build!(b, ty, (FMul (Log2 (FAdd (FAbs x) (Sqrt (FMad x x [1])))) [LN_2]));
            build!(b, ty, (Select (FLt x [0]) (FNeg size) size))
        }
        Op::Acosh => build!(b, ty, (FMul (Log2 (FAdd x (Sqrt (FMad x x [-1])))) [LN_2])),
        Op::Atanh => build!(b, ty, (FMul (Log2 (FDiv (FAdd x [1]) (FSub [1] x))) [LN_2 / 2.0])),
        Op::Lerp => build!(b, ty, (FAdd (FMul (FSub y x) z) x)),
        Op::Step => build!(b, ty, (Select (FLt y x) [0] [1])),
        Op::SmoothStep => {
            let t = build!(b, ty, (Saturate (FDiv (FSub z x) (FSub y x))));
            build!(b, ty, (FMul (FMul t t) (FSub [3] (FMul t [2]))))
        }
        Op::Dot | Op::IDot => sum_of_lane_products(b, x, y),
        Op::Length => length(b, x),
        Op::Distance => {
            let difference = build!(b, ty, (FSub x y));
            length(b, difference)
        }
        Op::Normalize => {
            let square = dot(b, x, x);
            let scale = build!(b, ty, (Rsqrt square));
            scaled(b, x, scale)
        }
        Op::Cross => {
            let (p, q) = (b.scalars(x), b.scalars(y));
            let lanes = [(1, 2), (2, 0), (0, 1)].map(|(i, j)| determinant(b, &[p[i], p[j], q[i], q[j]]));
            b.assemble(ty, &lanes)
        }
        Op::Reflect => {
            let cosine = dot(b, x, y);
            let twice = build!(b, ty.numeric_part(), (FMul cosine [2]));
            let along = scaled(b, y, twice);
            build!(b, ty, (FSub x along))
        }
        Op::Refract => {
            let (scalar, cosine) = (ty.numeric_part(), dot(b, x, y));
            let k = build!(b, scalar, (FSub [1] (FMul (FMul z z) (FSub [1] (FMul cosine cosine)))));
            let (bend, passes) = (build!(b, scalar, (FAdd (FMul cosine z) (Sqrt k))), build!(b, scalar, (FLe [0] k)));
            let (straight, along) = (scaled(b, x, z), scaled(b, y, bend));
            build!(b, ty, (Select passes (FSub straight along) [0]))
        }
        Op::FaceForward => {
            let cosine = dot(b, y, z);
            build!(b, ty.numeric_part(), (Select (FLt cosine [0]) x (FNeg x)))
        }
        Op::MatMul => {
            let (left, right, inner) = (b.scalars(x), b.scalars(y), b.type_of(x).lanes() as usize);
            let columns = right.len() / inner;
            let mut products = Scalars::new();
            for row in left.chunks(inner) {
                for column in 0..columns {
                    products.push(sum_of_products(b, row.iter().zip(right[column..].iter().step_by(columns))));
                }
            }
            b.assemble(ty, &products)
        }
        Op::Transpose => {
            let (scalars, rows, columns) = (b.scalars(x), ty.rows() as usize, ty.lanes() as usize);
            let flipped: Scalars = (0..rows * columns).map(|at| scalars[at % columns * rows + at / columns]).collect();
            b.assemble(ty, &flipped)
        }
        Op::Determinant => {
            let scalars = b.scalars(x);
            determinant(b, &scalars)
        }
        Op::Inverse => inverse(b, ty, x),
        _ => b.op_imm(op, ty, args, imm),
    }
}

/// A scalar in every lane of `shape`, whatever that type's own scalar.
fn spread(b: &mut Builder<'_>, shape: Type, scalar: Value) -> Value {
    let ty = b.type_of(scalar).element().map_or(shape, |element| shape.with_element(element));
    b.splat(ty, scalar)
}

fn scaled(b: &mut Builder<'_>, vector: Value, scale: Value) -> Value {
    let scale = spread(b, b.type_of(vector), scale);
    b.apply(Op::FMul, &[vector, scale])
}

/// Moves the field to the top, then down to the bottom with `shift`.
fn bit_extract(b: &mut Builder<'_>, shift: Op, value: Value, offset: Value, width: Value) -> Value {
    let ty = b.type_of(value);
    let [offset, width] = [offset, width].map(|count| b.convert(count, Scalar::U32));
    let down = build!(b, Type::U32, (ISub [ty.element().map_or(0, Scalar::bits)] width));
    let (up, empty) = (build!(b, Type::U32, (ISub down offset)), build!(b, Type::U32, (IEq width [0])));
    let [up, down] = [up, down].map(|count| spread(b, ty, count));
    let top = build!(b, ty, (Shl value up));
    let field = b.apply(shift, &[top, down]);
    build!(b, ty, (Select empty [0] field))
}

fn dot(b: &mut Builder<'_>, x: Value, y: Value) -> Value {
    let ty = b.type_of(x);
    if (2..=4).contains(&ty.lanes()) && ty.element() != Some(Scalar::F64) {
        return b.apply(Op::Dot, &[x, y]);
    }
    sum_of_lane_products(b, x, y)
}

fn length(b: &mut Builder<'_>, vector: Value) -> Value {
    let (op, operand) = match b.type_of(vector).lanes() {
        1 => (Op::FAbs, b.scalars(vector)[0]),
        _ => (Op::Sqrt, dot(b, vector, vector)),
    };
    b.apply(op, &[operand])
}

fn sum_of_lane_products(b: &mut Builder<'_>, x: Value, y: Value) -> Value {
    let (left, right) = (b.scalars(x), b.scalars(y));
    sum_of_products(b, left.iter().zip(&right))
}

fn sum_of_products<'a>(b: &mut Builder<'_>, mut pairs: impl Iterator<Item = (&'a Value, &'a Value)>) -> Value {
    let (&x, &y) = pairs.next().expect("a vector has a lane");
    let (mul, mad) = match b.type_of(x).element() {
        Some(scalar) if scalar.is_float() => (Op::FMul, Op::FMad),
        Some(scalar) if scalar.is_signed() => (Op::IMul, Op::SMad),
        _ => (Op::IMul, Op::UMad),
    };
    let first = b.apply(mul, &[x, y]);
    pairs.fold(first, |sum, (&x, &y)| b.apply(mad, &[x, y, sum]))
}

/// A square matrix without one row and one column.
fn minor(matrix: &[Value], row: usize, column: usize) -> Scalars {
    let size = matrix.len().isqrt();
    (0..matrix.len()).filter(|at| at / size != row && at % size != column).map(|at| matrix[at]).collect()
}

/// Along the first row. The builder shares the minors that repeat.
fn determinant(b: &mut Builder<'_>, matrix: &[Value]) -> Value {
    if let &[only] = matrix {
        return only;
    }
    let mut sum = Value::ABSENT;
    for column in 0..matrix.len().isqrt() {
        let rest = determinant(b, &minor(matrix, 0, column));
        let term = b.apply(Op::FMul, &[matrix[column], rest]);
        sum = if column == 0 { term } else { b.apply([Op::FAdd, Op::FSub][column % 2], &[sum, term]) };
    }
    sum
}

fn inverse(b: &mut Builder<'_>, ty: Type, matrix: Value) -> Value {
    let (scalars, size) = (b.scalars(matrix), ty.rows() as usize);
    let whole = determinant(b, &scalars);
    let scale = build!(b, b.type_of(whole), (FDiv [1] whole));
    if size == 1 {
        return b.assemble(ty, &[scale]);
    }
    let scales = [scale, b.apply(Op::FNeg, &[scale])];
    let entry = |at: usize| {
        let (row, column) = (at / size, at % size);
        let cofactor = determinant(b, &minor(&scalars, column, row));
        b.apply(Op::FMul, &[cofactor, scales[(row + column) % 2]])
    };
    let entries: Scalars = (0..size * size).map(entry).collect();
    b.assemble(ty, &entries)
}
