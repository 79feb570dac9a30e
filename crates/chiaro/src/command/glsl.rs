//! The flags of glslc and of glslangValidator.

use std::path::Path;

use super::table::{Effect, Flag};
use super::values::*;
use super::{Action, Command, Format};
use crate::glsl::Api;
use crate::source::glsl_stage;
use crate::spirv::Version;
use crate::{Define, Form, Language, Stage, spirv};

pub static GLSLC: &[Flag] = flags! { |c, v|
    "o" "FILE" "Writes the output; `-` is standard output. The default is `a.spv`" => Honoured c.object_file = Some(v[0].into());
    "c" "" "Names each output after its input" => Honoured c.output_for_each_input = true;
    "S" "" "The same, and writes assembly" => Honoured (c.format, c.output_for_each_input) = (Format::Assembly, true);
    "E" "" "Only preprocesses" => Honoured c.form = Form::Preprocessed;
    "mfmt=" "FORMAT" "`bin`, `num` for a list of words, or `c` for that in braces"
        => Honoured c.format = choice(v[0], &[("bin", Format::Binary), ("num", Format::Words), ("c", Format::BracedWords)])?;
    "D" "NAME[=VALUE]" "Defines a macro, which is empty if it has no value" => Honoured c.options.defines.push(define(v[0]));
    "I" "FOLDER" "Searches a folder for includes" => Honoured c.options.include_folders.push(v[0].into());
    "x" "LANGUAGE" "Only `glsl`" => Honoured choice(v[0], &[("glsl", ())])?;
    "fshader-stage=" "STAGE" "The stage, in place of the extension's" => Honoured c.options.glsl.stage = Some(stage(v[0])?);
    "-target-env=" "ENV" "`vulkan1.0` (the default) to `vulkan1.4`, or `opengl`" => Honoured client(c, v[0])?;
    "-target-spv=" "VERSION" "`spv1.0` to `spv1.6`" => Honoured c.spirv_version = Some(spirv_version(v[0].strip_prefix("spv").unwrap_or(v[0]))?);
    "O Os" "" "Optimises" => Honoured c.options.optimise = true;
    "O0" "" "Only the passes that the target needs; the default" => Honoured c.options.optimise = false;
    "fauto-map-locations" "" "Numbers inputs and outputs that have no location" => Honoured c.options.glsl.auto_locations = true;
    "fauto-bind-uniforms" "" "Numbers resources that have no binding" => Honoured c.options.glsl.auto_bindings = true;
    "flower-int64" "" "Computes 64-bit integers with 32-bit ones" => Honoured c.options.glsl.lower_int64 = true;
    "fpreserve-bindings" "" "Keeps unused resources when optimising" => Honoured c.options.spirv.preserve_bindings = true;
    "finvert-y" "" "Negates the position's `y`" => Honoured c.options.spirv.invert_y = true;
    "fnan-clamp" "" "`min`, `max` and `clamp` prefer what is not NaN" => Honoured c.options.glsl_nan_clamp = true;
    "M MM" "" "Only prints the dependencies, as a Make rule" => Honoured c.action = Action::ListDependencies;
    "MD" "" "Also writes that rule, to the output's path with `.d` added" => Honoured c.wants_depfile = true;
    "MF" "FILE" "Writes that rule to a file" => Honoured c.depfile = Some(v[0].into());
    "MT" "TARGET" "The rule's target" => Honoured c.depfile_target = Some(v[0].into());
    "w" "" "Shows no warnings" => Honoured c.options.warnings.silenced = true;
    "Werror" "" "Makes warnings errors" => Honoured c.options.warnings.as_errors = true;
    "h -help" "" "Prints this table" => Honoured c.action = Action::Help;
    "-version" "" "Prints the version" => Honoured c.action = Action::Version;
    "g" "" "Records lines and the source" => Honoured c.spirv_debug("line")?;
    "fentry-point=" "NAME" "Only HLSL has a choice of entry points" => Ignored;
    "flimit= std=" "VALUE" "limits are fixed, and `#version` gives the version" => Refused;
    "flimit-file" "FILE" "limits are fixed" => Refused;
    "fauto-combined-image-sampler fresource-set-binding fcbuffer-binding-base fimage-binding-base fsampler-binding-base
     fssbo-binding-base ftexture-binding-base fuav-binding-base fubo-binding-base" "" "bindings are not rewritten" => Refused;
    "fhlsl-16bit-types fhlsl-functionality1 fhlsl-iomap fhlsl-offsets" "" "compile HLSL with `chiaro dxc`" => Refused;
};

pub static GLSLANG: &[Flag] = flags! { |c, v|
    "V V100" "" "Compiles for Vulkan" => Honoured c.has_client = true;
    "G G100" "" "Compiles for OpenGL" => Honoured client(c, "opengl")?;
    "-target-env -client" "ENV" "`vulkan1.0` to `vulkan1.4`, `opengl`, or `spirv1.0` to `spirv1.6`" => Honoured match v[0].strip_prefix("spirv") {
        Some(version) => c.spirv_version = Some(spirv_version(version)?),
        None => client(c, v[0])?,
    };
    "o" "FILE" "Writes the output; the default is the stage's name with `.spv`" => Honoured c.object_file = Some(v[0].into());
    "x" "" "Writes a list of words" => Honoured c.format = Format::Words;
    "-vn -variable-name" "NAME" "Writes a C array of words" => Honoured c.format = Format::WordArray(identifier(v[0])?.into());
    "E" "" "Only preprocesses" => Honoured c.form = Form::Preprocessed;
    "S" "STAGE" "The stage, in place of the extension's" => Honoured c.options.glsl.stage = Some(stage(v[0])?);
    "e -entry-point" "NAME" "Renames the entry point" => Honoured c.options.glsl.entry_name = Some(v[0].into());
    "-source-entrypoint -sep" "NAME" "Only `main`" => Honoured choice(v[0], &[("main", ())])?;
    "D*" "NAME[=VALUE]" "Defines a macro, which is empty if it has no value" => Honoured match v[0] {
        "" => return Err("compile HLSL with `chiaro dxc`".into()),
        text => c.options.defines.push(define(text)),
    };
    "-define-macro" "NAME[=VALUE]" "The same" => Honoured c.options.defines.push(define(v[0]));
    "I*" "FOLDER" "Searches a folder for includes" => Honoured c.options.include_folders.push(v[0].into());
    "O Os" "" "Optimises" => Honoured c.options.optimise = true;
    "Od" "" "Only the passes that the target needs; the default" => Honoured c.options.optimise = false;
    "-auto-map-locations -aml" "" "Numbers inputs and outputs that have no location" => Honoured c.options.glsl.auto_locations = true;
    "-auto-map-bindings -auto-map-binding -amb" "" "Numbers resources that have no binding" => Honoured c.options.glsl.auto_bindings = true;
    "-invert-y -iy" "" "Negates the position's `y`" => Honoured c.options.spirv.invert_y = true;
    "-nan-clamp" "" "`min`, `max` and `clamp` prefer what is not NaN" => Honoured c.options.glsl_nan_clamp = true;
    "-depfile" "FILE" "Writes the dependencies, as a Make rule" => Honoured c.depfile = Some(v[0].into());
    "w -suppress-warnings" "" "Shows no warnings" => Honoured c.options.warnings.silenced = true;
    "h -help" "" "Prints this table" => Honoured c.action = Action::Help;
    "v -version" "" "Prints the version" => Honoured c.action = Action::Version;
    "g" "" "Records lines and the source" => Honoured c.spirv_debug("line")?;
    "gV" "" "Records lines, scopes and variables" => Honoured c.spirv_debug("vulkan")?;
    "gVS" "" "The same, and the source" => Honoured c.spirv_debug("vulkan-with-source")?;
    "g0 l t C -quiet -enhanced-msgs -error-column" "" "Concern messages, threads, and what is not written" => Ignored;
};

fn define(text: &str) -> Define {
    if text.contains('=') { Define::parse(text) } else { Define { name: text.into(), value: String::new() } }
}

fn stage(name: &str) -> Parsed<Stage> {
    use Stage::*;
    let long = [
        ("vertex", Vertex),
        ("fragment", Pixel),
        ("tesscontrol", Hull),
        ("tesseval", Domain),
        ("geometry", Geometry),
        ("compute", Compute),
    ];
    glsl_stage(name).map_or_else(|| choice(name, &long), Ok)
}

fn client(command: &mut Command, name: &str) -> Parsed<()> {
    let opengl = spirv::Target { spirv: Version(1, 0), vulkan: None };
    (command.options.glsl.api, command.options.spirv.target) = match name {
        "opengl" | "opengl4.5" | "opengl100" => (Api::OpenGl, opengl),
        "vulkan" | "vulkan100" => (Api::Vulkan, spirv::Target::default()),
        _ => (Api::Vulkan, environment(name)?),
    };
    command.has_client = true;
    Ok(())
}

fn spirv_version(text: &str) -> Parsed<Version> {
    match text.strip_prefix("1.").map(str::parse) {
        Some(Ok(minor @ 0..=6)) => Ok(Version(1, minor)),
        _ => Err(format!("expected a SPIR-V version from 1.0 to 1.6, found '{text}'")),
    }
}

impl Command {
    /// Settles what depends on several flags of glslc, or else of glslangValidator, once the input is known.
    pub(super) fn reconcile_glsl(&mut self, is_glslc: bool) -> Parsed<()> {
        let (Some(input), Action::Compile | Action::ListDependencies) = (&self.input, self.action) else {
            return Ok(());
        };
        if input.ends_with(".hlsl") {
            return Err("compile HLSL with `chiaro dxc`".into());
        }
        if !is_glslc && !self.has_client && self.form == Form::Binary {
            return Err("only compiling to SPIR-V is supported: give -V or -G".into());
        }
        let target = &mut self.options.spirv.target;
        target.spirv = self.spirv_version.unwrap_or(target.spirv);
        let stage = self.options.glsl.stage.or_else(|| Language::glsl_stage_of(input));
        let name = Path::new(input).file_name().unwrap_or_default().to_string_lossy();
        let default = match (is_glslc, self.output_for_each_input || self.action == Action::ListDependencies) {
            _ if self.form == Form::Preprocessed && self.action == Action::Compile => "-".to_owned(),
            (true, true) => format!(
                "{}.{}",
                name.trim_end_matches(".glsl"),
                if self.format == Format::Assembly { "spvasm" } else { "spv" }
            ),
            (true, false) => "a.spv".to_owned(),
            (false, _) => format!(
                "{}.spv",
                crate::source::GLSL_STAGES.iter().find(|row| Some(row.1) == stage).map_or("a", |row| row.0)
            ),
        };
        if self.action == Action::ListDependencies {
            self.depfile = self.depfile.take().or(self.object_file.take());
        }
        let output = self.object_file.get_or_insert(default);
        if self.wants_depfile && self.depfile.is_none() {
            self.depfile = Some(format!("{output}.d"));
        }
        Ok(())
    }
}
