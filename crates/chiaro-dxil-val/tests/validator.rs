//! Each `modules/NAME.ll` is valid. `NAME.faults` lists errors, each above the edits that must cause it.

use chiaro_dxil_module::*;
use chiaro_source::{Diagnostics, Loc};

macro_rules! modules {
    ($($name:literal)*) => {
        [$((
            $name,
            include_str!(concat!("modules/", $name, ".ll")),
            include_str!(concat!("modules/", $name, ".faults")),
        )),*]
    };
}

const MODULES: [(&str, &str, &str); 6] = modules!("pixel" "compute" "geometry" "hull" "mesh" "library");
const PIXEL: &str = MODULES[0].1;

fn errors(bytes: &[u8]) -> String {
    let mut diagnostics = Diagnostics::default();
    let valid = chiaro_dxil_val::validate_container(bytes, &mut diagnostics);
    assert_eq!(valid, !diagnostics.has_errors());
    diagnostics.as_slice().iter().map(|fault| format!("{}\n", fault.message)).collect()
}

fn container(listing: &str) -> Vec<u8> {
    assemble(listing).unwrap().0
}

#[test]
fn valid_modules_pass() {
    for (name, listing, _) in MODULES {
        assert_eq!(errors(&write_bitcode(&parse_module(listing).unwrap())), "", "{name}");
        assert_eq!(errors(&container(listing)), "", "{name}");
    }
}

#[test]
fn each_broken_rule_is_reported() {
    let mut missed = String::new();
    for (name, listing, faults) in MODULES {
        let mut lines = faults.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).peekable();
        while let Some(wanted) = lines.next() {
            let mut text = listing.to_owned();
            while let Some(edit) = lines.next_if(|line| line.starts_with(' ')) {
                let (old, new) = edit.split_once("=>").unwrap();
                assert!(text.contains(old.trim()), "{name} has no `{old}`");
                text = text.replacen(old.trim(), &new.trim().replace("\\n", "\n"), 1);
            }
            let found =
                parse_module(&text).map_or_else(|fault| fault.message, |module| errors(&write_bitcode(&module)));
            if !found.contains(wanted) {
                missed += &format!("{name}: wanted: {wanted}\n  found: {found}\n");
            }
        }
    }
    assert!(missed.is_empty(), "{missed}");
}

#[test]
fn a_fault_has_the_position_of_its_instruction() {
    let Program { mut module, shader } = Program::read(&container(&MODULES[1].1.replace("%7, %5", "%7, 0"))).unwrap();
    let body = module.function_mut(shader.entries[0].function).body.as_mut().unwrap();
    let division = body.insts().find(|&inst| matches!(body.inst(inst).op, Op::Binary(BinaryOp::UDiv, _))).unwrap();
    body.inst_mut(division).loc = Loc(77);
    let mut diagnostics = Diagnostics::default();
    assert!(!chiaro_dxil_val::validate(&module, &shader, &mut diagnostics));
    assert_eq!(diagnostics.as_slice().iter().map(|fault| fault.span.loc()).collect::<Vec<_>>(), [Loc(77)]);
}

#[test]
fn structure_can_be_checked_alone() {
    let check = |old, new| {
        let Program { module, shader } = Program::read(&container(&PIXEL.replace(old, new))).unwrap();
        chiaro_dxil_val::check_structure(&module, &shader).map_err(|fault| fault.message)
    };
    assert_eq!(check("float 2.000000e+00", "float 9.900000e+01"), Ok(()));
    assert!(check("%12 = uitofp", "%12 = zext").unwrap_err().contains("wrong types"));
    assert!(check("(i32 23, ", "(i32 8, ").unwrap_err().contains("is not the declaration"));
}

#[test]
fn parts_must_match_the_module() {
    let bytes = container(PIXEL);
    let with = |edit: fn(&mut Container)| {
        let mut container = Container::parse(&bytes).unwrap();
        edit(&mut container);
        errors(&container.to_bytes())
    };
    assert_eq!(with(|it| it.parts[0].1 = &[1; 8]), "the `SFI0` part does not match the module\n");
    assert_eq!(with(|it| it.parts.retain(|part| part.0 != *b"PSV0")), "the container has no `PSV0` part\n");
    assert_eq!(with(|it| it.parts.push(it.parts[1])), "the container has two `ISG1` parts\n");
    assert_eq!(with(|it| it.parts.push((*b"ODD0", &[]))), "this `ODD0` part does not belong in the container\n");
}

#[test]
fn a_digest_must_be_right() {
    let mut bytes = container(PIXEL);
    sign(&mut bytes);
    assert_eq!(errors(&bytes), "");
    bytes[4] ^= 1;
    assert_eq!(errors(&bytes), "the container's digest is wrong\n");
}

#[test]
fn a_root_signature_must_bind_every_resource() {
    let with = |text| {
        let Program { mut module, mut shader } = Program::read(&container(PIXEL)).unwrap();
        let parsed = RootSignature::parse(text, Default::default(), RootSignatureUse::Shader, Loc::default());
        shader.entries[0].root_signature = parsed.unwrap().to_bytes();
        errors(&write_container(&mut module, &shader, &ContainerOptions::default()))
    };
    assert_eq!(with("CBV(b0), DescriptorTable(SRV(t0)), StaticSampler(s0)"), "");
    assert!(with("DescriptorTable(SRV(t0)), StaticSampler(s0)").starts_with("the resource at b0 cannot be used"));
    assert!(with("CBV(b0), SRV(t0), StaticSampler(s0)").starts_with("the resource at t0 cannot be used"));
}

/// A xorshift generator of numbers below a limit.
fn random(mut state: u64) -> impl FnMut(usize) -> usize {
    move |limit| {
        state ^= state << 13;
        state ^= state >> 7;
        state ^= state << 17;
        state as usize % limit
    }
}

/// Gives the input to everything that reads a binary, and tells whether it is valid.
fn survives(bytes: &[u8]) -> bool {
    let valid = errors(bytes).is_empty();
    assert!(disassemble(bytes).is_ok() || !valid);
    if let Ok(program) = Program::read(bytes) {
        assert!(chiaro_dxil_val::check_structure(&program.module, &program.shader).is_ok() || !valid);
        let linked = link(&[("a", program)], LinkTarget::Library { exports: &[], shaders_only: false });
        linked.into_iter().for_each(|mut it| _ = write_container(&mut it.module, &it.shader, &Default::default()));
    }
    valid
}

fn rounds() -> usize {
    std::env::var("CHIARO_FUZZ_ROUNDS").map_or(80, |count| count.parse().unwrap())
}

#[test]
fn corrupt_containers_get_errors() {
    let mut below = random(1);
    for (name, listing, _) in MODULES {
        let whole = container(listing);
        assert!((0..whole.len()).step_by(41).all(|length| !survives(&whole[..length])), "{name}");
        let is_refused = |_: &usize| {
            let mut bytes = whole.clone();
            (0..=below(2)).for_each(|_| bytes[below(whole.len())] ^= 1 << below(8));
            !survives(&bytes)
        };
        assert!((0..rounds()).filter(is_refused).count() > rounds() / 4, "{name}");
    }
}

#[test]
fn corrupt_listings_get_errors() {
    let mut below = random(2);
    for (name, listing, _) in MODULES {
        let words: Vec<&str> = listing.split_inclusive([' ', '\n', ',', '(', ')', '{', '}']).collect();
        let is_refused = |_: &usize| {
            let (mut changed, at) = (words.clone(), below(words.len()));
            // A word that starts and ends alike is the likeliest to parse.
            let ends = |word: &str| (word.starts_with(|it: char| it.is_ascii_digit()), word.chars().last());
            let alike: Vec<&str> = words.iter().copied().filter(|word| ends(word) == ends(words[at])).collect();
            changed[at] = alike[below(alike.len())];
            !assemble(&changed.concat()).is_ok_and(|(bytes, _)| survives(&bytes))
        };
        assert!((0..rounds()).filter(is_refused).count() > rounds() / 4, "{name}");
    }
}
