//! Khronos's JSON grammars, read into one shape: tables of named, numbered entries.

use serde_json::Value;
use std::path::Path;

/// Extended instruction sets: the grammar's file, the variant of `Set`, and the module of constants.
const SETS: &[(&str, &str, &str)] = &[
    ("glsl.std.450", "Glsl", "glsl"),
    ("opencl.std.100", "OpenCl", "opencl"),
    ("debuginfo", "DebugInfo", "debug_info"),
    ("opencl.debuginfo.100", "OpenClDebugInfo", "opencl_debug_info"),
    ("nonsemantic.shader.debuginfo", "ShaderDebugInfo", "shader_debug_info"),
    ("nonsemantic.clspvreflection", "ClspvReflection", "clspv_reflection"),
    ("nonsemantic.vkspreflection", "VkspReflection", "vksp_reflection"),
    ("nonsemantic.graph.debuginfo", "GraphDebugInfo", "graph_debug_info"),
    ("nonsemantic.debugprintf", "DebugPrintf", "debug_printf"),
    ("spv-amd-gcn-shader", "AmdGcnShader", "amd_gcn_shader"),
    ("spv-amd-shader-ballot", "AmdShaderBallot", "amd_shader_ballot"),
    ("spv-amd-shader-explicit-vertex-parameter", "AmdExplicitVertexParameter", "amd_explicit_vertex_parameter"),
    ("spv-amd-shader-trinary-minmax", "AmdTrinaryMinMax", "amd_trinary_minmax"),
    ("tosa.001000.1", "Tosa", "tosa"),
    ("arm.motion-engine.100", "ArmMotionEngine", "arm_motion_engine"),
    ("arm.experimental-ml-operations", "ArmMlOperations", "arm_ml_operations"),
];

#[derive(Default)]
pub struct Grammar {
    /// The copyright and licence lines of every file read.
    pub notice: Vec<String>,
    pub opcodes: Table,
    pub kinds: Vec<Table>,
    pub sets: Vec<Table>,
    /// The tools that a module's header can name.
    pub generators: Table,
}

#[derive(Default)]
pub struct Table {
    pub variant: String,
    pub module: String,
    pub category: String,
    pub entries: Vec<Entry>,
}

#[derive(Default)]
pub struct Entry {
    pub value: u32,
    /// The name, then its aliases.
    pub names: Vec<String>,
    /// Each operand's kind and quantifier.
    pub operands: Vec<(String, String)>,
    pub capabilities: Vec<String>,
    pub extensions: Vec<String>,
    pub version: Option<String>,
    pub last_version: Option<String>,
}

impl Grammar {
    pub fn read(folder: &Path) -> Result<Grammar, String> {
        let mut grammar = Grammar::default();
        let core = load(&folder.join("spirv.core.grammar.json"))?;
        grammar.opcodes = grammar.add(&core, "", "op")?;
        for name in grammar.opcodes.entries.iter_mut().flat_map(|entry| &mut entry.names) {
            *name = name.strip_prefix("Op").unwrap_or(name).to_owned();
        }
        for (file, variant, module) in SETS {
            let set = grammar.add(&load(&folder.join(format!("extinst.{file}.grammar.json")))?, variant, module)?;
            grammar.sets.push(set);
        }
        grammar.generators = generators(&read(&folder.join("../spir-v.xml"))?);
        Ok(grammar)
    }

    /// Adds a file's operand kinds, and returns its instructions. A set's own kinds are prefixed with its name.
    fn add(&mut self, file: &Value, variant: &str, module: &str) -> Result<Table, String> {
        for line in strings(&file["copyright"]) {
            if !line.is_empty() && !self.notice.contains(&line) {
                self.notice.push(line);
            }
        }
        let own: Vec<&str> = items(&file["operand_kinds"]).filter_map(|kind| kind["kind"].as_str()).collect();
        let qualify = |kind: &str| match kind.trim_start_matches("DebugInfo").trim_start_matches("Debug") {
            short if own.contains(&kind) => format!("{variant}{short}"),
            _ => kind.to_owned(),
        };
        for (name, kind) in own.iter().zip(items(&file["operand_kinds"])) {
            let variant = qualify(name);
            let entries = entries(&kind["enumerants"], &qualify)?;
            self.kinds.push(Table {
                module: snake_case(&variant),
                variant,
                category: text(&kind["category"]),
                entries,
            });
        }
        let entries = entries(&file["instructions"], &qualify)?;
        Ok(Table { variant: variant.into(), module: module.into(), category: "ValueEnum".into(), entries })
    }
}

fn read(path: &Path) -> Result<String, String> {
    std::fs::read_to_string(path).map_err(|error| format!("{}: {error}", path.display()))
}

fn load(path: &Path) -> Result<Value, String> {
    serde_json::from_str(&read(path)?).map_err(|error| format!("{}: {error}", path.display()))
}

/// The registry's `<id value= vendor= tool=>` elements.
fn generators(registry: &str) -> Table {
    let entries = registry.split("<id ").skip(1).filter_map(|rest| {
        let element = rest.split('>').next()?;
        let attribute = |name: &str| element.split_once(&format!("{name}=\""))?.1.split('"').next();
        let name: Vec<&str> = ["vendor", "tool"].into_iter().filter_map(attribute).collect();
        Some(Entry { value: attribute("value")?.parse().ok()?, names: vec![name.join(" ")], ..Entry::default() })
    });
    Table { category: "ValueEnum".into(), entries: entries.collect(), ..Table::default() }
}

/// Instructions or enumerants, in order of value.
fn entries(list: &Value, qualify: &dyn Fn(&str) -> String) -> Result<Vec<Entry>, String> {
    let mut entries = Vec::new();
    for item in items(list) {
        let either = |a: &str, b: &str| if item[a].is_null() { &item[b] } else { &item[a] };
        let name = text(either("opname", "enumerant"));
        entries.push(Entry {
            value: number(either("opcode", "value")).ok_or_else(|| format!("{name} has no value"))?,
            names: [name].into_iter().chain(strings(&item["aliases"])).collect(),
            operands: items(either("operands", "parameters"))
                .map(|operand| (qualify(&text(&operand["kind"])), text(&operand["quantifier"])))
                .collect(),
            capabilities: strings(&item["capabilities"]),
            extensions: strings(&item["extensions"]),
            version: item["version"].as_str().map(String::from),
            last_version: item["lastVersion"].as_str().map(String::from),
        });
    }
    entries.sort_by_key(|entry| entry.value);
    Ok(entries)
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn strings(list: &Value) -> Vec<String> {
    items(list).map(text).collect()
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

fn number(value: &Value) -> Option<u32> {
    match value.as_str() {
        Some(text) => text.strip_prefix("0x").map_or(text.parse(), |hex| u32::from_str_radix(hex, 16)).ok(),
        None => value.as_u64()?.try_into().ok(),
    }
}

fn snake_case(name: &str) -> String {
    let mut snake = String::new();
    for letter in name.replace("FP", "Fp").replace("OpenCl", "Opencl").chars() {
        if letter.is_uppercase() && !snake.is_empty() {
            snake.push('_');
        }
        snake.push(letter.to_ascii_lowercase());
    }
    snake
}
