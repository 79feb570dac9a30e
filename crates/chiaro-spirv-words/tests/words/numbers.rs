//! Literals.

use chiaro_spirv_words::assemble;

use crate::{listing, words};

/// How a literal of some type is written back, if it is one.
fn respelled(ty: &str, literal: &str) -> Option<String> {
    let words =
        assemble(format!("%t = OpType{ty}\n%c = OpConstant %t {literal}").as_bytes(), &Default::default()).ok()?;
    listing(&words).split_whitespace().next_back().map(String::from)
}

#[test]
fn spellings() {
    for (ty, literal, expected) in [
        ("Int 8 1", "0xff", Some("-1")),
        ("Int 8 1", "-128", Some("-128")),
        ("Int 8 1", "128", None),
        ("Int 16 0", "-0", None),
        ("Int 32 0", "010", Some("8")),
        ("Int 32 0", "0x", None),
        ("Int 64 0", "18446744073709551615", Some("18446744073709551615")),
        ("Int 64 0", "18446744073709551616", None),
        ("Int 128 0", "!1 !2 !3 !4", Some("!0x00000004")),
        ("Float 32", "0.1", Some("0.100000001")),
        ("Float 32", "-0", Some("-0")),
        ("Float 32", "1e9", Some("1e+09")),
        ("Float 32", "0.00001", Some("9.99999975e-06")),
        ("Float 32", "1e-40", Some("0x1.16c2p-133")),
        ("Float 32", "0x1.8p128", Some("0x1.8p+128")),
        ("Float 32", "0x1.ffffffp0", Some("1.99999988")),
        ("Float 32", "1e39", None),
        ("Float 32", "inf", None),
        ("Float 64", "0.1", Some("0.10000000000000001")),
        ("Float 16", "1.3", Some("0x1.4ccp+0")),
        ("Float 16", "1e5", None),
        ("Float 8 Float8E4M3EXT", "448", Some("0x1.cp+8")),
        ("Float 8 Float8E4M3EXT", "470", None),
        ("Float 8 Float8UnsignedE8M0EXT", "3", None),
        ("Float 8 MXInt8EXT", "-2", Some("-0x1p+1")),
    ] {
        assert_eq!(respelled(ty, literal).as_deref(), expected, "{literal} as {ty}");
    }
}

#[test]
fn floats_survive_their_text() {
    let small = [
        "8 Float8E4M3EXT",
        "8 Float8E5M2EXT",
        "8 Float8UnsignedE8M0EXT",
        "8 MXInt8EXT",
        "6 Float6E2M3EXT",
        "6 Float6E3M2EXT",
    ];
    for ty in small.into_iter().chain(["4 Float4E2M1EXT", "16", "16 BFloat16KHR", "32", "64"]) {
        let width: u32 = ty.split(' ').next().unwrap().parse().unwrap();
        let mut text = format!("%t = OpTypeFloat {ty}\n");
        // An odd multiplier visits every small pattern, and scatters over the large ones.
        for index in 0..(1u64 << width.min(10)) {
            let bits = index.wrapping_mul(0x9e37_79b9_7f4a_7c15) & u64::MAX >> (64 - width);
            let high = if width == 64 { format!("!{}", bits >> 32) } else { String::new() };
            text += &format!("%c{index} = OpConstant %t !{} {high}\n", bits as u32);
        }
        let original = words(&text);
        assert_eq!(words(&listing(&original)), original, "{ty}");
    }
}
