//! `#version`, `#extension` and `#pragma`: which GLSL a shader is written in.

use chiaro_ir::Stage;
use chiaro_pp::{Token, TokenKind};
use chiaro_source::{Diagnostic, Diagnostics, Interner, Result, Span};

use crate::{Api, Options};

#[derive(Clone)]
pub struct Profile {
    pub version: u32,
    pub is_es: bool,
    pub stage: Stage,
    pub api: Api,
    /// `#pragma STDGL invariant(all)`
    pub all_invariant: bool,
    /// `#pragma use_vulkan_memory_model`
    pub vulkan_memory_model: bool,
    /// Whether ray tracing is by NVIDIA's extension alone.
    pub nvidia_rays: bool,
    /// Those that are on at the cursor, without their `GL_`.
    extensions: Vec<&'static str>,
    /// The directives that the cursor has not passed, the first last.
    changes: Vec<Change>,
    /// Those that are on anywhere.
    ever: Vec<&'static str>,
}

/// An extension, or `all`, that is turned on or off before a token.
#[derive(Clone)]
struct Change {
    token: usize,
    name: &'static str,
    is_on: bool,
}

/// When something may be used.
#[derive(Clone, Copy)]
pub struct Needs {
    pub desktop: u32,
    pub es: u32,
    /// Any one of these makes up for the version. A name that ends in `*` stands for all that start so.
    pub extensions: &'static str,
    pub stages: &'static [Stage],
}

/// No version has it.
pub const NEVER: u32 = u32::MAX;

impl Needs {
    pub const NOTHING: Needs = Needs::version(0, 0);

    pub const fn version(desktop: u32, es: u32) -> Needs {
        Needs { desktop, es, extensions: "", stages: Stage::ALL }
    }

    pub const fn extension(extensions: &'static str) -> Needs {
        Needs::version(NEVER, NEVER).or(extensions)
    }

    pub const fn or(self, extensions: &'static str) -> Needs {
        Needs { extensions, ..self }
    }

    pub const fn only(self, stages: &'static [Stage]) -> Needs {
        Needs { stages, ..self }
    }
}

/// Extensions that turn others on and off with them.
const IMPLIED: [(&str, &str); 7] = [
    (
        "ANDROID_extension_pack_es31a",
        "KHR_blend_equation_advanced OES_sample_variables OES_shader_image_atomic \
         OES_shader_multisample_interpolation OES_texture_storage_multisample_2d_array EXT_geometry_shader \
         EXT_gpu_shader5 EXT_primitive_bounding_box EXT_shader_io_blocks EXT_tessellation_shader EXT_texture_buffer \
         EXT_texture_cube_map_array",
    ),
    ("NV_integer_cooperative_matrix", "NV_cooperative_matrix"),
    ("NV_cooperative_matrix2", "KHR_cooperative_matrix"),
    ("NV_gpu_shader5", "ARB_gpu_shader5 ARB_gpu_shader_fp64 EXT_shader_explicit_arithmetic_types"),
    crate::alias::ADOPTED[0],
    crate::alias::ADOPTED[1],
    crate::alias::ADOPTED[2],
];

impl Profile {
    /// Obeys the directives that stand before a token. Gives whether there were any.
    #[inline]
    pub fn follow(&mut self, token: usize) -> bool {
        let count = self.changes.len();
        while let Some(Change { name, is_on, .. }) = self.changes.pop_if(|change| change.token <= token) {
            self.extensions.retain(|&it| it != name && name != "all");
            self.extensions.extend(is_on.then_some(name));
        }
        self.changes.len() < count
    }

    /// Turns on every extension that is on anywhere, for what concerns the whole shader.
    pub fn forget_lines(&mut self) {
        self.extensions.clone_from(&self.ever);
    }

    pub fn ever_enables(&self, names: &str) -> bool {
        names.split(' ').any(|name| self.ever.contains(&name))
    }

    /// Whether any of some extensions is enabled.
    pub fn enables(&self, names: &str) -> bool {
        let is_on = |name: &str| match name.strip_suffix('*') {
            Some(prefix) => self.extensions.iter().any(|enabled| enabled.starts_with(prefix)),
            None => self.extensions.contains(&name),
        };
        names.split_ascii_whitespace().any(is_on)
    }

    pub fn has(&self, needs: Needs) -> bool {
        needs.stages.contains(&self.stage)
            && (self.version >= if self.is_es { needs.es } else { needs.desktop } || self.enables(needs.extensions))
    }

    pub fn require(&self, needs: Needs, what: &str, at: Span) -> Result<()> {
        match needs.extensions.split_ascii_whitespace().next() {
            _ if self.has(needs) => Ok(()),
            _ if !needs.stages.contains(&self.stage) => bail!(at, "'{what}' cannot be used in this stage"),
            Some(extension) => bail!(at, "'{what}' needs the extension GL_{}", extension.trim_end_matches('*')),
            None => bail!(at, "'{what}' is not in this version of GLSL"),
        }
    }
}

const STAGE_NAMES: [(&str, Stage); 6] = [
    ("vertex", Stage::Vertex),
    ("fragment", Stage::Pixel),
    ("tesscontrol", Stage::Hull),
    ("tesseval", Stage::Domain),
    ("geometry", Stage::Geometry),
    ("compute", Stage::Compute),
];

/// The tokens without their directives, and what those said.
pub fn read_directives(
    tokens: &[Token],
    names: &Interner,
    options: &Options,
    diagnostics: &mut Diagnostics,
) -> Result<(Vec<Token>, Profile)> {
    let mut profile = Profile {
        version: 0,
        is_es: false,
        stage: Stage::Vertex,
        api: options.api,
        all_invariant: false,
        vulkan_memory_model: false,
        nvidia_rays: false,
        extensions: Vec::new(),
        changes: Vec::new(),
        ever: Vec::new(),
    };
    let mut pieces = tokens.split(|token| token.kind == TokenKind::Directive);
    let (mut kept, mut stage) = (pieces.next().unwrap_or_default().to_vec(), options.stage);
    let mut version_at = tokens[0].span;
    for (position, piece) in pieces.enumerate() {
        let end = piece.iter().position(|token| token.kind == TokenKind::DirectiveEnd).unwrap_or(piece.len());
        let words: Vec<&str> = piece[..end].iter().map(|token| names.text(token.text)).collect();
        let at = piece[0].span;
        match words[..] {
            ["version", ..] if position > 0 || !kept.is_empty() => bail!(at, "#version must come first"),
            ["version", ref rest @ ..] => (version_at, (profile.version, profile.is_es)) = (at, version(rest, at)?),
            ["extension", name, _, behaviour] => {
                let verdict = profile.extension(name, behaviour, kept.len(), at);
                diagnostics.report(verdict);
            }
            ["extension", ..] => bail!(at, "expected `#extension name : behaviour`"),
            ["pragma", "shader_stage", _, name, _] => match STAGE_NAMES.iter().find(|it| it.0 == name) {
                Some(&(_, named)) => stage = stage.or(Some(named)),
                None => bail!(at, "unknown stage '{name}'"),
            },
            ["pragma", "STDGL", "invariant", _, "all", _] => profile.all_invariant = true,
            ["pragma", "use_vulkan_memory_model"] => profile.vulkan_memory_model = true,
            _ => {}
        }
        kept.extend(piece.iter().skip(end + 1));
    }
    let Some(stage) = stage else {
        bail!(version_at, "the stage is not known: name it, or use a file extension such as .frag")
    };
    profile.stage = stage;
    profile.changes.reverse();
    profile.follow(0);
    let least = if options.api == Api::Vulkan { 140 } else { 330 };
    if !profile.has(Needs::version(least, 310)) {
        bail!(version_at, "a shader needs #version {least} or later, or 310 es or later");
    }
    let stage_needs = match stage {
        Stage::Compute => Needs::version(420, 310),
        Stage::Geometry | Stage::Hull | Stage::Domain => Needs::version(150, 310),
        Stage::Mesh | Stage::Amplification => Needs::version(450, 320),
        Stage::Vertex | Stage::Pixel => Needs::NOTHING,
        _ => Needs::version(460, NEVER),
    };
    profile.require(stage_needs, "this stage", version_at)?;
    Ok((kept, profile))
}

fn version(words: &[&str], at: Span) -> Result<(u32, bool)> {
    match (words.first().and_then(|number| number.parse().ok()), words.get(1..).unwrap_or_default()) {
        (Some(number @ (300 | 310 | 320)), ["es"]) | (Some(number @ 100), []) => Ok((number, true)),
        (Some(number @ (110 | 120 | 130 | 140)), []) => Ok((number, false)),
        (Some(number @ (150 | 330 | 400 | 410 | 420 | 430 | 440 | 450 | 460)), [] | ["core"]) => Ok((number, false)),
        (_, ["compatibility"]) => bail!(at, "the compatibility profile is not supported"),
        _ => bail!(at, "unknown version of GLSL"),
    }
}

impl Profile {
    fn extension(&mut self, name: &str, behaviour: &str, token: usize, at: Span) -> Result<()> {
        match (known_extension(name), behaviour) {
            (_, "require" | "enable") if name == "all" => bail!(at, "'all' can only be warned of or disabled"),
            (_, "disable") if name == "all" => self.changes.push(Change { token, name: "all", is_on: false }),
            (_, "warn") if name == "all" => {
                extensions().filter(|it| !it.starts_with("NV")).for_each(|it| self.change(token, it, true))
            }
            (Some(known), "require" | "enable" | "warn" | "disable") => {
                match known {
                    "NV_ray_tracing" => self.nvidia_rays |= !self.ever_enables("EXT_ray_tracing"),
                    "EXT_ray_tracing" => self.nvidia_rays = false,
                    _ => {}
                }
                let implied = IMPLIED.iter().filter(|it| it.0 == known).flat_map(|it| it.1.split_ascii_whitespace());
                implied.chain([known]).for_each(|name| self.change(token, name, behaviour != "disable"));
            }
            (None, "require") => bail!(at, "the extension {name} is not supported"),
            (None, "enable") => {
                return Err(Diagnostic::warning("extension", at, format!("the extension {name} is not supported")));
            }

            (_, "warn" | "disable") => {}
            _ => bail!(at, "unknown behaviour '{behaviour}'"),
        }
        Ok(())
    }

    fn change(&mut self, token: usize, name: &'static str, is_on: bool) {
        self.changes.push(Change { token, name, is_on });
        if is_on && !self.ever.contains(&name) {
            self.ever.push(name);
        }
    }
}

fn extensions() -> impl Iterator<Item = &'static str> {
    include_str!("extensions.txt").split_ascii_whitespace()
}

fn known_extension(name: &str) -> Option<&'static str> {
    let name = name.strip_prefix("GL_")?;
    extensions().find(|&known| known == name)
}

/// Whether a name is that of a supported extension, and so a macro.
pub fn is_known_extension(name: &str) -> bool {
    known_extension(name).is_some()
}

/// The macro that is defined in a stage.
pub fn stage_macro(stage: Stage) -> Option<&'static str> {
    Some(match stage {
        Stage::Vertex => "GL_VERTEX_SHADER",
        Stage::Pixel => "GL_FRAGMENT_SHADER",
        Stage::Hull => "GL_TESSELLATION_CONTROL_SHADER",
        Stage::Domain => "GL_TESSELLATION_EVALUATION_SHADER",
        Stage::Geometry => "GL_GEOMETRY_SHADER",
        Stage::Compute => "GL_COMPUTE_SHADER",
        Stage::RayGeneration => "GL_RAY_GENERATION_SHADER_EXT",
        Stage::Intersection => "GL_INTERSECTION_SHADER_EXT",
        Stage::AnyHit => "GL_ANY_HIT_SHADER_EXT",
        Stage::ClosestHit => "GL_CLOSEST_HIT_SHADER_EXT",
        Stage::Miss => "GL_MISS_SHADER_EXT",
        Stage::Callable => "GL_CALLABLE_SHADER_EXT",
        Stage::Mesh => "GL_MESH_SHADER_EXT",
        Stage::Amplification => "GL_TASK_SHADER_EXT",
        Stage::Node => return None,
    })
}
