//! Lists the functions that short commands run, so that the linker can put them on few pages.

use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const LIST: &str = "crates/chiaro-cli/function-order.txt";
const HEADING: &str =
    "# Written by `cargo xtask order-functions`. A name that is missing or out of date only costs time.\n";

/// Folders of shaders. An HLSL file's first line may give its flags.
const FOLDERS: &[&str] = &[
    "examples/typical",
    "crates/chiaro-dxil/tests/dxil/programs",
    "crates/chiaro-glsl/tests/run",
    "crates/chiaro-hlsl/tests/run",
    "crates/chiaro-spirv/tests/spirv/programs",
    "crates/chiaro-spirv/tests/spirv/shaders",
];

/// The extensions that each kind of command takes, and its words. `$` is the shader. Later ones read earlier ones' files.
const COMMANDS: &[(&[&str], &str)] = {
    const GLSL: &[&str] = &["vert", "frag", "comp"];
    &[
        (&["hlsl"], "dxc -Fo a.dxil $"),
        (&["hlsl"], "dxc -spirv -Fo a.spv $"),
        (GLSL, "glslc -O -o a.spv $"),
        (GLSL, "glslc -o a.spv $"),
        (GLSL, "spirv-opt -O a.spv -o b.spv"),
        (GLSL, "spirv-val a.spv"),
        (GLSL, "spirv-dis a.spv -o a.spvasm"),
        (GLSL, "spirv-as a.spvasm -o b.spv"),
    ]
};

/// Which kinds of command call a function, a bit for each, and how many runs do not.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
struct Use {
    kinds: u32,
    rarity: i32,
}

pub fn write_list(chiaro: &Path) -> Result<()> {
    let (chiaro, scratch) = (chiaro.canonicalize()?, tempfile::tempdir()?);
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let mut uses = BTreeMap::<String, Use>::new();
    for shader in shaders(&root)? {
        let text = fs::read_to_string(&shader)?;
        let flags = text.lines().next().and_then(|line| line.strip_prefix("// dxc ")).unwrap_or("-T cs_6_0");
        let takes = |extensions: &[&str]| extensions.iter().any(|&it| shader.extension() == Some(it.as_ref()));
        for (kind, (_, words)) in COMMANDS.iter().enumerate().filter(|(_, command)| takes(command.0)) {
            let mut run = Command::new("valgrind");
            run.args(["--tool=callgrind", "--demangle=no", "--callgrind-out-file=calls"]).arg(&chiaro);
            run.args(words.split(' ').map(|word| if word == "$" { shader.as_os_str() } else { word.as_ref() }));
            run.args(flags.split(' ').filter(|_| words.starts_with("dxc"))).current_dir(&scratch);
            // Some test shaders are for one target only.
            if run.output().map_err(|fault| format!("cannot run valgrind: {fault}"))?.status.success() {
                for name in names(&fs::read_to_string(scratch.path().join("calls"))?) {
                    let known = uses.entry(name.to_owned()).or_default();
                    *known = Use { kinds: known.kinds | 1 << kind, rarity: known.rarity - 1 };
                }
            }
        }
    }
    let mut order: Vec<_> = uses.iter().map(|(name, uses)| (uses, name)).collect();
    order.sort();
    let lines: String = order.iter().flat_map(|(_, name)| [name, "\n"]).collect();
    Ok(fs::write(root.join(LIST), HEADING.to_owned() + &lines)?)
}

fn shaders(root: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for folder in FOLDERS {
        for file in fs::read_dir(root.join(folder))? {
            paths.extend(Some(file?.path()).filter(|path| path.is_file()));
        }
    }
    Ok(paths)
}

/// The Rust functions in callgrind's output, each up to the end of its hash.
fn names(calls: &str) -> BTreeSet<&str> {
    let symbols = calls.lines().filter_map(|line| Some(line.split_once("fn=(")?.1.split_once(") ")?.1));
    symbols.filter_map(|symbol| symbol.get(..symbol.rfind("17h")? + "17h0123456789abcdefE".len())).collect()
}
