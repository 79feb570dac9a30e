//! The signatures of GLSL.std.450.

use super::want::*;
use crate::facts::Form;
use chiaro_spirv_words::glsl::*;

pub fn of_glsl(number: u32) -> &'static [Want] {
    match number {
        Radians..=Log2 => row![FLOATS.bits(16 | 32), SAME, SAME],
        SAbs | SSign | UMin | SMin | UMax | SMax | UClamp | SClamp | FindILsb => {
            row![INTS, INTS.sized(), INTS.sized(), INTS.sized()]
        }
        FindSMsb | FindUMsb => row![INTS.bits(32), INTS.sized()],
        Determinant => row![FLOAT, FLOAT.only(Form::MATRIX).alike()],
        MatrixInverse => row![FLOAT.only(Form::MATRIX), SAME],
        Modf => row![FLOATS, SAME, SAME.pointer(Space::Any)],
        Frexp => row![FLOATS, SAME, INTS.bits(16 | 32).shaped().pointer(Space::Any)],
        ModfStruct | FrexpStruct => row![opaque(chiaro_spirv_words::op::TypeStruct), FLOATS],
        Ldexp => row![FLOATS, SAME, INTS.shaped()],
        PackSnorm4x8 | PackUnorm4x8 => row![I32, F32.vector(4)],
        PackSnorm2x16..=PackHalf2x16 => row![I32, F32.vector(2)],
        PackDouble2x32 => row![FLOAT.bits(64), I32.vector(2)],
        UnpackSnorm2x16..=UnpackHalf2x16 => row![F32.vector(2), I32],
        UnpackSnorm4x8 | UnpackUnorm4x8 => row![F32.vector(4), I32],
        UnpackDouble2x32 => row![I32.vector(2), FLOAT.bits(64)],
        Length | Distance => row![FLOAT, FLOATS.alike(), ANY.like(0, Like::SCALAR.union(Like::SHAPE))],
        Cross => row![FLOAT.vector(3), SAME, SAME],
        Refract => row![FLOATS, SAME, SAME, FLOAT],
        InterpolateAtCentroid | InterpolateAtSample => row![FLOATS.bits(16 | 32), SKIP, I32],
        InterpolateAtOffset => row![FLOATS.bits(16 | 32), SKIP, FLOAT.bits(16 | 32).vector(2)],
        _ => row![FLOATS, SAME, SAME, SAME],
    }
}
