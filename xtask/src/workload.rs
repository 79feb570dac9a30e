//! Everyday commands on the project's own shaders, for the chores that need to see what code runs.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{fs, io};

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
        (GLSL, "spirv-opt -O --scalar-block-layout a.spv -o b.spv"),
        (GLSL, "spirv-val a.spv"),
        (GLSL, "spirv-dis a.spv -o a.spvasm"),
        (GLSL, "spirv-as a.spvasm -o b.spv"),
    ]
};

/// One command. They must run in order, in one scratch folder. Some fail, since some shaders are for one target only.
pub struct Run {
    /// Its row of `COMMANDS`.
    pub kind: usize,
    pub arguments: Vec<OsString>,
}

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

pub fn runs() -> io::Result<Vec<Run>> {
    let (mut shaders, mut runs) = (Vec::new(), Vec::new());
    for folder in FOLDERS {
        for file in fs::read_dir(repository().join(folder))? {
            shaders.extend(Some(file?.path()).filter(|path| path.is_file()));
        }
    }
    for shader in shaders {
        let text = fs::read_to_string(&shader)?;
        let flags = text.lines().next().and_then(|line| line.strip_prefix("// dxc ")).unwrap_or("-T cs_6_0");
        let takes = |extensions: &[&str]| extensions.iter().any(|&it| shader.extension() == Some(it.as_ref()));
        for (kind, (_, words)) in COMMANDS.iter().enumerate().filter(|(_, command)| takes(command.0)) {
            let words = words.split(' ').chain(flags.split(' ').filter(|_| words.starts_with("dxc")));
            let arguments = words.map(|word| if word == "$" { shader.clone().into() } else { word.into() }).collect();
            runs.push(Run { kind, arguments });
        }
    }
    Ok(runs)
}
