//! Functions of whole vectors and matrices.

use chiaro_hlsl_decl::{Base, Ty};
use chiaro_ir::{Op, Value};
use chiaro_source::Result;

use crate::emit::Emit;
use crate::resolve::Request;
use crate::signature::Class::{Any, Numeric, Real};
use crate::signature::Lowering::With;
use crate::signature::*;

intrinsics! {
    pub fn find {
        cross: pure(Real, lanes(3), &[lanes(3), lanes(3)], op(Op::Cross));
        determinant: pure(Real, SCALAR, &[T], op(Op::Determinant)).typed(square);
        distance: pure(Real, SCALAR, &[T, T], op(Op::Distance)).on_vectors();
        dot: pure(Numeric, SCALAR, &[T, T], With(dot)).on_vectors();
        dst: pure(Numeric, lanes(4), &[lanes(4), lanes(4)], With(distance_vector));
        faceforward: pure(Real, T, &[T, T, T], op(Op::FaceForward)).on_vectors();
        length: pure(Real, SCALAR, &[T], op(Op::Length)).on_vectors();
        lit: pure(Real, lanes(4), &[SCALAR, SCALAR, SCALAR], With(lighting));
        mul: pure(Numeric, SCALAR, &[SCALAR, SCALAR], With(multiply)).typed(product);
        normalize: pure(Real, T, &[T], op(Op::Normalize)).on_vectors();
        reflect: pure(Real, T, &[T, T], op(Op::Reflect)).on_vectors();
        refract: pure(Real, T, &[T, T, SCALAR], op(Op::Refract)).on_vectors();
        transpose: pure(Any, T, &[T], op(Op::Transpose)).typed(transposed);
    }
}

/// The first argument's type as a matrix. A scalar counts as one with a single cell.
fn matrix_argument(request: &Request, types: &Types) -> Result<(Base, u32, u32)> {
    match types[1].base() {
        Some(base) if !types[1].is_vector() => Ok((base, types[1].rows(), types[1].columns())),
        _ => Err(request.wrong_argument(0, "a matrix")),
    }
}

fn square(request: &mut Request, types: &mut Types) -> Result<()> {
    let (base, rows, columns) = matrix_argument(request, types)?;
    types[1] = Ty::matrix(base, rows.min(columns), rows.min(columns));
    Ok(())
}

fn transposed(request: &mut Request, types: &mut Types) -> Result<()> {
    let (base, rows, columns) = matrix_argument(request, types)?;
    (types[0], types[1]) = (Ty::matrix(base, columns, rows), Ty::matrix(base, rows, columns));
    Ok(())
}

/// Where the inner dimensions differ, the longer is cut.
fn product(request: &mut Request, types: &mut Types) -> Result<()> {
    let base = types[0].base().unwrap_or(Base::Float);
    let [a, b] = [0, 1].map(|index| request.arithmetic(index).with_base(base));
    let inner = a.columns().min(if b.is_matrix() { b.rows() } else { b.columns() });
    let line = Ty::vector(base, inner);
    let (left, right) = (Ty::matrix(base, a.rows(), inner), Ty::matrix(base, inner, b.columns()));
    types.copy_from_slice(&match (a.is_matrix(), b.is_matrix()) {
        _ if a.is_scalar() => [b, b, b],
        _ if b.is_scalar() => [a, a, a],
        (false, false) => [Ty::scalar(base), line, line],
        (false, true) => [Ty::vector(base, b.columns()), line, right],
        (true, false) => [Ty::vector(base, a.rows()), left, line],
        (true, true) => [Ty::matrix(base, a.rows(), b.columns()), left, right],
    });
    // A scalar stays one, which tells this product from that of two matrices.
    for (ty, given) in types[1..].iter_mut().zip([a, b]).filter(|pair| pair.1.is_scalar()) {
        *ty = given;
    }
    Ok(())
}

fn times(e: &mut Emit, a: Value, b: Value) -> Value {
    e.b.apply(e.by_kind(0, [Op::FMul, Op::IMul, Op::IMul]), &[a, b])
}

fn multiply(e: &mut Emit) -> Value {
    let types = [e.arg_type(0), e.arg_type(1)];
    if types.iter().any(|ty| ty.is_scalar()) {
        let [a, b] =
            [0, 1].map(|index| if types[index].is_scalar() { e.b.splat(e.ty, e.args[index]) } else { e.args[index] });
        return times(e, a, b);
    }
    if types.iter().all(|ty| ty.is_vector()) { dot(e) } else { e.direct(Op::MatMul, 0) }
}

fn dot(e: &mut Emit) -> Value {
    if e.arg_type(0).lanes() == 1 {
        let product = times(e, e.args[0], e.args[1]);
        return e.b.scalars(product)[0];
    }
    e.direct(e.by_kind(0, [Op::Dot, Op::IDot, Op::IDot]), 0)
}

fn distance_vector(e: &mut Emit) -> Value {
    let [a, b] = [0, 1].map(|index| e.b.scalars(e.args[index]));
    let parts = [e.b.number(e.ty.numeric_part(), 1.0), times(e, a[1], b[1]), a[2], b[3]];
    e.b.assemble(e.ty, &parts)
}

/// The ambient, diffuse and specular coefficients, and 1.
fn lighting(e: &mut Emit) -> Value {
    let [zero, one] = [0.0, 1.0].map(|number| e.b.number(e.ty.numeric_part(), number));
    let [unlit, no_highlight] = [0, 1].map(|index| e.b.apply(Op::FLt, &[e.args[index], zero]));
    let diffuse = e.b.select(unlit, zero, e.args[0]);
    let dark = e.b.apply(Op::Or, &[unlit, no_highlight]);
    let highlight = e.b.apply(Op::Pow, &e.args[1..]);
    let specular = e.b.select(dark, zero, highlight);
    e.b.assemble(e.ty, &[one, diffuse, specular, one])
}
