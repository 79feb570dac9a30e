//! Fills `corpus/` from the shaders, listings and manifests under the folders that it is given.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use chiaro::command::Tool;
use chiaro::{Form, Options, Request, Source, Target};
use chiaro_dxil_module::{Container, RootSignature};

const LARGEST: usize = 12_000;
const PROFILES: [&str; 8] = ["cs", "ps", "vs", "gs", "hs", "ds", "ms", "lib"];

fn main() {
    for tool in [Tool::Dxc, Tool::Glslc, Tool::Glslang] {
        for flag in tool.flag_table().split('`').skip(1).step_by(2) {
            let profile = if tool == Tool::Dxc { "-T ps_6_0" } else { "-V" };
            add("command_line", format!("{flag} 1 a.frag").as_bytes());
            add("command_line", format!("{profile} {flag} 1 2 a.frag").as_bytes());
        }
    }
    std::env::args().skip(1).for_each(|folder| visit(Path::new(&folder)));
}

fn visit(path: &Path) {
    if let Ok(entries) = path.read_dir() {
        return entries.flatten().for_each(|entry| visit(&entry.path()));
    }
    let bytes = std::fs::read(path).expect("a readable file");
    let with_flags = |flags: String| [format!("// {flags}\n").as_bytes(), &bytes].concat();
    match path.extension().and_then(|extension| extension.to_str()).unwrap_or_default() {
        "hlsl" if bytes.starts_with(b"// -") => add_shader(Tool::Dxc, &bytes),
        "hlsl" => {
            for target in ["", "-spirv -fspv-target-env=vulkan1.3"] {
                let mut forms = PROFILES.map(|stage| with_flags(format!("-T {stage}_6_8 {target}"))).into_iter();
                let accepted = forms.find(|form| chiaro_fuzz::compile_as(Tool::Dxc, form).is_some());
                add_shader(Tool::Dxc, &accepted.unwrap_or_else(|| with_flags(format!("-T cs_6_8 {target}"))));
            }
        }
        "glsl" if bytes.starts_with(b"// -") => add_shader(Tool::Glslc, &bytes),
        stage @ ("vert" | "frag" | "comp" | "rgen") => {
            add_shader(Tool::Glslc, &with_flags(format!("-fshader-stage={stage} --target-env=vulkan1.3")));
        }
        "hlsli" => add("preprocessor", &bytes),
        "vp" | "fp" => add("arb", &bytes),
        "cir" => add("ir", &bytes),
        "toml" if path.ends_with("shaders.toml") => add("manifest", &bytes),
        "ll" => chiaro::assemble_dxil(&String::from_utf8_lossy(&bytes)).iter().for_each(|it| add_binary(it)),
        "spvasm" => {
            let words = chiaro_spirv_words::assemble(&bytes, &Default::default());
            words.iter().for_each(|words| add_binary(&chiaro_spirv_words::to_bytes(words)));
        }
        _ => {}
    }
}

fn add_shader(tool: Tool, text: &[u8]) {
    add(if tool == Tool::Dxc { "hlsl" } else { "glsl" }, text);
    add("preprocessor", text);
    chiaro_fuzz::compile_as(tool, text).iter().for_each(|binary| add_binary(binary));
    let flags = String::from_utf8_lossy(text.split(|&byte| byte == b'\n').next().unwrap_or_default());
    if let Some(options) = flags.split(' ').find_map(|word| Options::for_profile(word).ok()) {
        let request = Request { target: Target::Dxil, form: Form::UnoptimisedIr };
        let compiled = chiaro::compile(&Source::new("seed.hlsl", text), &[request], &options, &|_: &str| None);
        compiled.outputs.iter().for_each(|ir| add("ir", ir));
    }
}

fn add_binary(binary: &[u8]) {
    let container = Container::parse(binary).ok();
    let [binary_target, text_target] =
        if container.is_some() { ["dxil", "dxil_text"] } else { ["spirv", "spirv_text"] };
    add(binary_target, binary);
    let listing = chiaro::disassemble(binary).unwrap_or_default();
    let code: Vec<&str> = listing.lines().map(str::trim).filter(|line| !line.starts_with(';')).collect();
    add(text_target, code.join("\n").as_bytes());
    if let Some(part) = container.and_then(|container| container.part(b"RTS0")) {
        add("root_signature", part);
        RootSignature::from_bytes(part).iter().for_each(|it| add("root_signature", it.to_string().as_bytes()));
    }
}

fn add(target: &str, input: &[u8]) {
    if input.len() <= LARGEST {
        let (folder, mut hasher) = (Path::new("corpus").join(target), DefaultHasher::new());
        input.hash(&mut hasher);
        std::fs::create_dir_all(&folder).expect("a writable folder");
        std::fs::write(folder.join(format!("{:016x}", hasher.finish())), input).expect("a writable folder");
    }
}
