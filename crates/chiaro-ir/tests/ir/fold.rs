//! Known values of operations on constants, and known forms of a few that are not.

use chiaro_ir::{Op, text};

use crate::{parse, rebuild, returned};

/// Each case is `TYPE = INSTRUCTION => CONSTANT`, with `?` for what must not fold.
const CASES: &str = "
    i32 = sdiv -7, 2 => -3
    i32 = srem -7, 2 => -1
    i32 = sdiv -2147483648, -1 => -2147483648
    u32 = udiv 1u, 0u => ?
    u16 = shl u16(1), 17u => u16(2)
    i64 = sshr i64(-8), u8(1) => i64(-4)
    i32 = smul_high -2, 3 => -1
    u32 = shighest_bit -256 => 7u
    u32 = lowest_bit u64(0) => 4294967295u
    u8 = reverse_bits u8(1) => u8(128)
    i32x3 = ssign i32x3(-9, 0, 4) => i32x3(-1, 0, 1)
    i32x2 = sbit_extract i32x2(240, 112), 4u, 4u => i32x2(-1, 7)
    u32 = ubit_extract 7u, 0u, 32u => 7u
    u32 = ubit_extract 7u, 1u, 0u => 0u
    u32 = bit_insert 255u, 18u, 2u, 4u => 203u
    u32 = msad u32(0x01000a05), u32(0x03090507), 100u => 109u
    i32 = dot4_add_packed<1> u32(0xff02), u32(0x0304), 1 => 6
    u32 = pack_bytes<2> i32x4(-200, 200, 1, -1) => u32(0xff017f80)
    i16x4 = unpack_bytes<1> u32(0xff017f80) => i16x4(-128, 127, 1, -1)
    u32x2 = repack f64(1.0) => u32x2(0, 0x3ff00000)
    u32 = repack u16x2(1, 2) => u32(0x20001)
    i32x3 = ftos f32x3(1e20, -1.9, 0x7fc00000) => i32x3(2147483647, -1, 0)
    u32 = ftou -1.5 => 0u
    u32 = f32_to_f16_bits 1.5 => u32(0x3e00)
    u32 = f32_to_f16_bits 1.0009 => ?
    f16 = fadd f16(2048.0), f16(1.0) => f16(2048.0)
    f32 = sqrt -1.0 => f32(0x7fc00000)
    f32 = fmin f32(0x7fc00000), 2.0 => 2.0
    f32x2 = round_even f32x2(2.5, -3.5) => f32x2(2.0, -4.0)
    f32 = fmul 1e-30, 1e-10 => 1e-40
    f32 = pow 10.0, 3.0 => 1000.0
    f32 = fmod_trunc -7.0, 2.0 => -1.0
    f32 = fmod_floor -7.0, 2.0 => 1.0
    f32x3 = atan2 f32x3(0.0, -1.0, 1.0), f32x3(-1.0, 0.0, 1.0) => f32x3(3.1415927, -1.5707964, 0.7853982)
    f32 = smooth_step 0.0, 4.0, 1.0 => 0.15625
    f64 = length f64x2(3.0, 4.0) => f64(5.0)
    f16x1 = normalize f16x1(-4.0) => f16x1(-1.0)
    f32x3 = cross f32x3(1.0, 2.0, 3.0), f32x3(4.0, 5.0, 6.0) => f32x3(-3.0, 6.0, -3.0)
    f32x2 = reflect f32x2(1.0, -1.0), f32x2(0.0, 1.0) => f32x2(1.0)
    f32x2 = refract f32x2(1.0, 0.0), f32x2(0.0, 1.0), 2.0 => f32x2(0.0)
    f32x2 = face_forward f32x2(1.0, 2.0), f32x2(1.0), f32x2(1.0) => f32x2(-1.0, -2.0)
    i32x3 = mat_mul i32x2(1, 10), i32x2x3((1, 2, 3), (4, 5, 6)) => i32x3(41, 52, 63)
    i32x2 = mat_mul i32x2x3((1, 2, 3), (4, 5, 6)), i32x3(1, 10, 100) => i32x2(321, 654)
    i32x3x2 = transpose i32x2x3((1, 2, 3), (4, 5, 6)) => i32x3x2((1, 4), (2, 5), (3, 6))
    f32 = determinant f32x3x3((2.0, 0.0, 1.0), (1.0, 3.0, 2.0), (1.0, 1.0, 4.0)) => 18.0
    f32x2x2 = inverse f32x2x2((1.0, 2.0), (3.0, 4.0)) => f32x2x2((-2.0, 1.0), (1.5, -0.5))
    boolx2x2 = slt i32x2x2((1, 2), (3, 4)), i32x2x2((3), (3)) => boolx2x2((true), (false))
    i32x2 = select boolx2(true, false), i32x2(1, 2), i32x2(3, 4) => i32x2(1, 4)
    bool = any boolx3(false, true, false) => true";

fn folded(attributes: &str, ty: &str, instruction: &str, expected: &str) -> Option<bool> {
    let operand = if expected == "?" { "%r" } else { expected };
    let text = format!(
        "fn @f() -> {ty} {attributes} {{ %r: {ty} = {instruction}\n return %r }}
         fn @g(%r: {ty}) -> {ty} {{ return {operand} }}"
    );
    let mut module = parse(&text).ok()?;
    let result = returned(&rebuild(&mut module.cx, &module.functions[0], None, false));
    Some(if expected == "?" { !result.is_constant() } else { result == returned(&module.functions[1]) })
}

#[test]
fn constants_fold_to_known_values() {
    for case in CASES.trim().lines() {
        let (ty, rest) = case.split_once(" = ").unwrap();
        let (instruction, expected) = rest.split_once(" => ").unwrap();
        assert_eq!(folded("", ty, instruction, expected), Some(true), "{case}");
    }
}

#[test]
fn a_function_that_flushes_denormals_folds_them_to_zero() {
    assert_eq!(folded("with {denormals: Flush}", "f32", "fmul 1e-30, 1e-10", "0.0"), Some(true));
}

#[test]
fn expansions_hold_no_compound_operation() {
    let mut module = parse("fn @f(%m: f32x4x4, %v: f32x3, %i: i32x2) { }").unwrap();
    let source = module.functions[0].without_body();
    let mut b = chiaro_ir::Builder::new(&mut module.cx, source);
    let is_compound = |op: &Op| op.effects().contains(chiaro_ir::Effects::COMPOUND);
    for op in Op::ALL.iter().copied().filter(is_compound) {
        let param = match op.signature() {
            _ if op == Op::Inverse => 0,
            chiaro_ir::Signature::Float => 1,
            chiaro_ir::Signature::Int => 2,
            _ => continue,
        };
        let args = vec![chiaro_ir::Value::inst(param); op.operands().len()];
        let ty = b.type_of(args[0]);
        let value = chiaro_ir::expand(&mut b, op, ty, &args, 0);
        assert_eq!(b.type_of(value), ty);
    }
    let function = b.finish();
    chiaro_ir::verify_function(&module, &function).unwrap();
    assert!(!function.insts.iter().any(|inst| is_compound(&inst.op)));
}

#[test]
fn precise_instructions_keep_their_form_and_constant_globals_are_read() {
    let mut module = parse(
        "global @table: &Constant [f32x2, 2] = [f32x2, 2]((1.0), (2.0, 3.0))
        fn @f(%x: f32) -> f32x3 {
            %row = access @table, 1
            %lane = access %row, 1u
            %three = load %lane
            %a = PRECISE fadd %x, %three
            %b = fadd %a, 1.0
            %c = fadd 1.0, %b
            %d = PRECISE fmul %c, 0.0
            %e = fdiv %x, 0.0
            %r: f32x3 = construct %c, %d, %e
            return %r
        }",
    )
    .unwrap();
    let function = rebuild(&mut module.cx, &module.functions[0], None, true);
    insta::assert_snapshot!(text::print_function(&module.cx, &function), @r"
    fn @f(%x: f32) -> f32x3 {
        %0: &Constant f32x2 = access @table, 1u
        %1: &Constant f32 = access %0, 1u
        %2: f32 = PRECISE fadd %x, 3.0
        %3: f32 = fadd %2, 1.0
        %4: f32 = fadd %2, 2.0
        %5: f32 = PRECISE fmul %4, 0.0
        %6: f32 = fdiv %x, 0.0
        %7: f32x3 = construct %4, %5, %6
        return %7
    }
    ");
}

#[test]
fn minimum_precision_gets_no_constant_that_depends_on_its_width() {
    let mut module = parse(
        "fn @f(%x: minu16) -> minu16 {
            %a = isub %x, minu16(1)
            %b = xor %a, minu16(65535)
            return %b
        }",
    )
    .unwrap();
    let function = rebuild(&mut module.cx, &module.functions[0], None, true);
    assert_eq!(text::print_function(&module.cx, &function), text::print_function(&module.cx, &module.functions[0]));
}

#[test]
fn casts_between_addresses_merge() {
    let mut module = parse(
        "fn @f(%x: address f32) -> address u32 {
            %a: u64 = bitcast %x
            %b: address u32 = bitcast %a
            return %b
        }",
    )
    .unwrap();
    let function = rebuild(&mut module.cx, &module.functions[0], None, false);
    assert_eq!(function.args(returned(&function)), [chiaro_ir::Value::inst(0)]);
}
