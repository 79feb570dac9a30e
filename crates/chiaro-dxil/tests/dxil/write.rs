//! Writes each file in `write/`. Its first line is `; model:`, the minor version, and the options to set.

use std::fmt::Write;

use chiaro_dxil::Options;
use chiaro_dxil_module::{Program, Side};
use chiaro_source::{Budget, Diagnostics, Loc};

fn options(source: &str) -> Options {
    let mut words = source.lines().next().and_then(|line| line.strip_prefix("; model:")).unwrap().split_whitespace();
    let mut options = Options { shader_model_minor: words.next().unwrap().parse().unwrap(), ..Options::default() };
    for word in words {
        match word {
            "library" => options.library = true,
            "16-bit" => options.native_16bit = true,
            "reserve" => options.legacy_resource_reservation = true,
            _ => panic!("unknown option {word}"),
        }
    }
    options
}

/// The bindings, the signatures' elements, the variables and the code.
fn summary(container: &[u8]) -> String {
    let (shader, mut text) = (Program::read(container).unwrap().shader, String::new());
    for it in shader.resources.iter().flatten() {
        let place = format!("{}{} space{}", it.class.letter(), it.register as i32, it.space as i32);
        writeln!(text, "; {}: {:?} at {place}, count {}, {} bytes", it.name, it.kind, it.count as i32, it.bytes)
            .unwrap();
    }
    for (entry, &side) in shader.entries.iter().flat_map(|entry| Side::ALL.iter().map(move |side| (entry, side))) {
        for it in entry.signature(side) {
            let shape = format!("{:?} {}x{}", it.component, it.rows, it.columns);
            writeln!(text, "; {side:?} {} {:?}: {shape}, {:?}", it.name, it.indices, it.interpolation).unwrap();
        }
    }
    let mut is_code = false;
    for line in chiaro_dxil_module::disassemble(container).unwrap().lines().filter(|line| !line.is_empty()) {
        is_code |= line.starts_with("define");
        if is_code || line.starts_with('@') {
            writeln!(text, "{}", line.split("  ;").next().unwrap().trim_end().replace("dx.types.", "")).unwrap();
        }
        is_code &= line != "}";
    }
    text
}

#[test]
fn files() {
    insta::glob!("write/*.cir", |path| {
        let (source, budget) = (std::fs::read_to_string(path).unwrap(), Budget::default());
        let line_of = |offset: u32| source[..offset as usize].lines().last().unwrap_or_default().trim().to_owned();
        let module = chiaro_ir::text::parse(&source, Loc(1), &budget).unwrap_or_else(|error| {
            panic!("{}: {}, at `{}`", path.display(), error.message, line_of(error.span.start))
        });
        insta::assert_snapshot!(match chiaro_dxil::write(
            module,
            &options(&source),
            &budget,
            &mut Diagnostics::default()
        ) {
            Ok(container) => summary(&container),
            Err(error) => format!("error: {}\nat: {}", error.message, line_of(error.span.start)),
        });
    });
}
