//! DXC's flags.

use super::Action;
use super::table::{Effect, Flag};
use super::values::*;
use crate::hlsl::{DefaultLinkage, Denormals};
use crate::spirv::BufferLayout;
use crate::{Define, Form, Target};

pub static FLAGS: &[Flag] = flags! { |c, v|
    "T" "PROFILE" "Stage and shader model: `ps_6_0` to `cs_6_8`, `lib_6_3`, `lib_6_x`, `rootsig_1_1`"
        => Honoured profile(c, v[0])?;
    "E" "NAME" "Entry point; the default is `main`" => Honoured c.options.hlsl.entry = v[0].into();
    "D" "NAME[=VALUE]" "Defines a macro" => Honoured c.options.defines.push(Define::parse(v[0]));
    "I" "FOLDER" "Searches a folder for includes" => Honoured c.options.include_folders.push(v[0].into());
    "HV" "YEAR" "HLSL 2016, 2017, 2018, 2021 (the default) or 202x" => Honoured c.options.hlsl.version = language_version(v[0])?;
    "spirv" "" "Writes SPIR-V" => Honoured c.target = Target::Spirv;
    "help ? help-hidden" "" "Prints this table" => Honoured c.action = Action::Help;
    "version" "" "Prints the version" => Honoured c.action = Action::Version;

    "Fo" "FILE" "Writes the output" => Honoured c.object_file = Some(v[0].into());
    "Fc" "FILE" "Writes the disassembly" => Honoured c.listing_file = Some(v[0].into());
    "Fh" "FILE" "Writes the output as a C array" => Honoured c.header_file = Some(v[0].into());
    "Vn" "NAME" "Names that array; the default is `g_` and the entry point" => Honoured c.variable_name = Some(identifier(v[0])?.into());
    "Fe" "FILE" "Writes errors and warnings to a file" => Honoured c.messages_file = Some(v[0].into());
    "Fre" "FILE" "Writes the reflection, even if it is stripped from the output" => Honoured c.reflection_file = Some(v[0].into());
    "Frs" "FILE" "Writes the root signature, likewise" => Honoured c.root_signature_file = Some(v[0].into());
    "Fsh" "FILE" "Writes the shader's hash" => Honoured c.hash_file = Some(v[0].into());
    "P" "" "Only preprocesses" => Honoured c.form = Form::Preprocessed;
    "Fi" "FILE" "Where `-P` writes; the default is the input with `.i`" => Honoured c.preprocessed_file = Some(v[0].into());
    "M" "" "Only prints the dependencies, as a Make rule" => Honoured c.action = Action::ListDependencies;
    "MD" "" "Also writes that rule, to the input's path with `.d`" => Honoured c.wants_depfile = true;
    "MF" "FILE" "Also writes that rule, to a file" => Honoured c.depfile = Some(v[0].into());
    "H Vi" "" "Lists the included files" => Honoured c.show_includes = true;
    "fcgl" "" "Prints chiaro's IR before any pass" => Honoured c.form = Form::UnoptimisedIr;
    "link" "" "Links the input, which is libraries separated by `;`" => Honoured c.action = Action::Link;
    "dumpbin" "" "Disassembles the input" => Honoured c.action = Action::Disassemble;

    "Od" "" "Only the passes that the target needs" => Honoured optimisation(c, false, true);
    "O0" "" "The same, unrecorded in the output" => Honoured optimisation(c, false, false);
    "O1 O2 O3" "" "Optimises; the default" => Honoured optimisation(c, true, false);
    "Gis" "" "Strict IEEE arithmetic" => Honoured c.options.ieee_strict = true;
    "ffinite-math-only" "" "Assumes that no value is NaN or infinite" => Honoured c.options.spirv.finite_math = true;
    "denorm" "MODE" "32-bit denormals: `any`, `preserve` or `ftz`" => Honoured c.options.hlsl.denormals =
        choice(v[0], &[("any", Denormals::Any), ("preserve", Denormals::Preserve), ("ftz", Denormals::Flush)])?;

    "WX" "" "Makes warnings errors" => Honoured c.options.warnings.as_errors = true;
    "no-warnings" "" "Shows no warnings" => Honoured c.options.warnings.silenced = true;
    "W*" "NAME" "`-WNAME`, `-Wno-NAME`, `-Werror`, `-Werror=NAME`" => Honoured warning(&mut c.options.warnings, v[0]);

    "enable-16bit-types" "" "Makes `half` 16 bits, and adds `int16_t` and its kin" => Honoured c.options.hlsl.native_16bit = true;
    "Zpr" "" "Matrices are row-major" => Honoured c.options.hlsl.row_major = true;
    "Zpc" "" "Matrices are column-major; the default" => Honoured c.options.hlsl.row_major = false;
    "Gec" "" "Accepts Direct3D 9 habits, in HLSL 2016" => Honoured c.options.hlsl.backward_compatible = true;
    "flegacy-macro-expansion" "" "Expands the operands of `##`" => Honoured c.options.legacy_macro_expansion = true;
    "default-linkage" "LINKAGE" "Of a library's functions: `internal` or `external`" => Honoured c.options.hlsl.default_linkage =
        Some(choice(v[0], &[("internal", DefaultLinkage::Internal), ("external", DefaultLinkage::External)])?);
    "exports" "LIST" "What a library exports, and by which names" => Honoured c.options.hlsl.exports.push(v[0].into());
    "export-shaders-only" "" "A library exports only shaders" => Honoured c.options.hlsl.export_shaders_only = true;
    "enable-payload-qualifiers" "" "Ray payloads have access qualifiers" => Honoured c.options.hlsl.payload_qualifiers = Some(true);
    "disable-payload-qualifiers" "" "They have none" => Honoured c.options.hlsl.payload_qualifiers = Some(false);

    "auto-binding-space" "SPACE" "The space or set of resources that name none" => Honoured {
        c.options.spirv.default_set = number(v[0])?;
        c.options.dxil.auto_binding_space = Some(c.options.spirv.default_set)
    };
    "pack-optimized" "" "Packs signatures as tightly as possible"
        => Honoured (c.options.dxil.pack_optimized, c.options.spirv.pack_locations) = (true, true);
    "pack-prefix-stable" "" "Packs signatures in order; the default"
        => Honoured (c.options.dxil.pack_optimized, c.options.spirv.pack_locations) = (false, false);
    "all-resources-bound" "" "Every resource is bound" => Honoured c.options.dxil.all_resources_bound = true;
    "res-may-alias" "" "Resources may alias" => Honoured c.options.dxil.resources_may_alias = true;
    "flegacy-resource-reservation" "" "Unused resources keep their registers" => Honoured c.options.dxil.legacy_resource_reservation = true;
    "rootsig-define" "MACRO" "Takes the root signature from a macro" => Honoured c.options.root_signature_macro = Some(v[0].into());
    "force-rootsig-ver" "VERSION" "`rootsig_1_0` or `rootsig_1_1`"
        => Honoured c.options.dxil.root_signature_1_0 = choice(v[0], &[("rootsig_1_0", true), ("rootsig_1_1", false)])?;
    "validator-version" "MAJOR.MINOR" "The validator to write for; `0.0` is none"
        => Honoured c.options.dxil.validator_version = Some(validator_version(v[0])?);
    "Vd" "" "Neither validates nor signs" => Honoured c.options.dxil.skip_validation = true;
    "Qstrip_reflect" "" "Leaves out reflection" => Honoured c.stripped.push(*b"STAT");
    "Qstrip_rootsignature" "" "Leaves out the root signature" => Honoured c.stripped.push(*b"RTS0");

    "fspv-target-env=" "ENV" "`vulkan1.0` (the default) to `vulkan1.4`, `vulkan1.1spirv1.4`, `universal1.5`"
        => Honoured c.options.spirv.target = environment(v[0])?;
    "fspv-extension=" "NAME" "Allows only the named extensions" => Honoured c.options.spirv.extensions.push(v[0].into());
    "fspv-entrypoint-name=" "NAME" "Renames the entry point" => Honoured c.options.spirv.entry_name = Some(v[0].into());
    "fspv-reflect" "" "Records semantics, resource types and counters" => Honoured c.options.spirv.reflect = true;
    "fspv-preserve-bindings" "" "Keeps unused resources" => Honoured c.options.spirv.preserve_bindings = true;
    "fspv-preserve-interface" "" "Keeps unused inputs" => Honoured c.options.spirv.preserve_interface = true;
    "fspv-flatten-resource-arrays" "" "Binds each element of an array apart" => Honoured c.options.spirv.flatten_resource_arrays = true;
    "fspv-enable-maximal-reconvergence" "" "Asks for maximal reconvergence" => Honoured c.options.spirv.maximal_reconvergence = true;
    "fspv-use-vulkan-memory-model" "" "Uses Vulkan's memory model" => Honoured c.options.spirv.vulkan_memory_model = true;
    "fspv-use-unknown-image-format" "" "Infers no image formats" => Honoured c.options.spirv.unknown_image_format = true;
    "fspv-max-id" "NUMBER" "The highest id allowed" => Honoured c.options.spirv.max_id = Some(number(v[0])?);
    "fspv-use-legacy-buffer-matrix-order" "" "Matrices in raw buffers are row-major"
        => Honoured c.options.hlsl.legacy_buffer_matrix_order = true;
    "fvk-use-gl-layout" "" "Lays out buffers as std140 and std430" => Honoured layout(c, BufferLayout::OpenGl)?;
    "fvk-use-dx-layout" "" "Lays out buffers as Direct3D does" => Honoured layout(c, BufferLayout::Direct3D)?;
    "fvk-use-scalar-layout" "" "Aligns members as their scalars" => Honoured layout(c, BufferLayout::Scalar)?;
    "fvk-b-shift" "AMOUNT SPACE" "Shifts the bindings of `b` registers in a space, or in `all`" => Honoured shift(c, 'b', v)?;
    "fvk-s-shift" "AMOUNT SPACE" "The same for `s` registers" => Honoured shift(c, 's', v)?;
    "fvk-t-shift" "AMOUNT SPACE" "The same for `t` registers" => Honoured shift(c, 't', v)?;
    "fvk-u-shift" "AMOUNT SPACE" "The same for `u` registers" => Honoured shift(c, 'u', v)?;
    "fvk-auto-shift-bindings" "" "Also shifts resources with no register" => Honoured c.options.spirv.auto_shift = true;
    "fvk-bind-register vkbr" "REGISTER SPACE BINDING SET" "Places one register"
        => Honoured c.options.spirv.register_bindings.push(register_binding(v)?);
    "fvk-bind-globals" "BINDING SET" "Places `$Globals`" => Honoured c.options.spirv.globals_slot = Some(slot(v)?);
    "fvk-bind-resource-heap" "BINDING SET" "Places the resource heap" => Honoured c.options.spirv.resource_heap_slot = Some(slot(v)?);
    "fvk-bind-sampler-heap" "BINDING SET" "Places the sampler heap" => Honoured c.options.spirv.sampler_heap_slot = Some(slot(v)?);
    "fvk-bind-counter-heap" "BINDING SET" "Places the heap's counters" => Honoured c.options.spirv.counter_heap_slot = Some(slot(v)?);
    "fvk-stage-io-order=" "ORDER" "Numbers locations in `decl` or `alpha` order"
        => Honoured c.options.spirv.alphabetical_locations = choice(v[0], &[("decl", false), ("alpha", true)])?;
    "fvk-invert-y" "" "Negates the position's `y`" => Honoured c.options.spirv.invert_y = true;
    "fvk-use-dx-position-w" "" "Inverts a pixel position's `w`" => Honoured c.options.spirv.direct3d_position_w = true;
    "fvk-support-nonzero-base-instance" "" "`SV_InstanceID` starts at 0" => Honoured c.options.spirv.instance_index_from_zero = true;
    "fvk-support-nonzero-base-vertex" "" "`SV_VertexID` starts at 0" => Honoured c.options.spirv.vertex_index_from_zero = true;

    "Zi" "" "Writes [debug information](debug.md): sources, lines, scopes and variables; in SPIR-V, sources and lines" => Honoured c.debug.full = true;
    "Zs" "" "Writes a PDB of only the sources and the flags" => Honoured c.debug.sources_only = true;
    "Fd" "FILE" "Writes the PDB; in a folder, if FILE ends in a slash, under the shader's hash" => Honoured c.debug_file = Some(v[0].into());
    "Qembed_debug" "" "Keeps debug information in the output, as `-Zi` does when it has nowhere else to go" => Honoured c.debug.embed = true;
    "Qstrip_debug" "" "Leaves it out, unless `-Qembed_debug` is given" => Honoured c.debug.strip = true;
    "Qpdb_in_private" "" "Puts the PDB in the output's private part" => Honoured c.debug.in_private = true;
    "Qstrip_priv" "" "Leaves out the private part" => Honoured c.stripped.push(*b"PRIV");
    "Zsb" "" "The shader's hash depends on its code alone; the default" => Honoured (c.debug.named, c.options.debug.hash_sources) = (true, false);
    "Zss" "" "It depends on the sources and the flags too" => Honoured c.options.debug.hash_sources = true;
    "fspv-debug=" "KIND" "`line` or `source` for lines and sources in SPIR-V; `vulkan-with-source` or `rich-with-source` adds scopes and variables; `file`, `tool`, `vulkan` and `rich` leave out the text" => Honoured c.spirv_debug(v[0])?;

    "nologo Qunused-arguments all-warnings fdiagnostics-show-option fno-diagnostics-show-option fdiagnostics-color
     fdisable-loc-tracking Cc Lx Ni No" "" "The look of messages and listings" => Ignored;
    "fdiagnostics-color= fdiagnostics-format= fdiagnostics-show-category= ferror-limit=" "VALUE" "The look of messages" => Ignored;
    "encoding" "NAME" "Text is always written as UTF-8" => Ignored;
    "Qsource_in_debug_module Qstrip_reflect_from_dxil" "" "Ask for what is always done" => Ignored;
    "Ges" "" "Deprecated syntax is accepted with or without it" => Ignored;
    "Gfa Gfp" "" "Hints for or against branching" => Ignored;
    "no-legacy-cbuf-layout not_use_legacy_cbuf_load" "" "DXC ignores them too" => Ignored;
    "enable-lifetime-markers disable-lifetime-markers force-zero-store-lifetimes fnew-inlining-behavior
     disable-exception-handling fspv-reduce-load-size fspv-fix-func-call-arguments
     fvk-allow-rwstructuredbuffer-arrays" "" "Tune DXC's own passes" => Ignored;
    "opt-enable opt-disable memdep-block-scan-limit select-validator" "VALUE" "Tune DXC's own passes" => Ignored;
    "opt-select" "PASS VARIANT" "Tunes DXC's own passes" => Ignored;
    "Oconfig= fconstexpr-depth= fconstexpr-steps= fconstexpr-backtrace-limit=" "VALUE" "Tune DXC's own passes" => Ignored;
    "funsafe-math-optimizations fassociative-math fno-honor-nans fno-honor-infinities" "" "Allow what is allowed already" => Ignored;

    "fno-finite-math-only fhonor-nans fhonor-infinities fsigned-zeros fno-associative-math fno-reciprocal-math
     fno-unsafe-math-optimizations" "" "use `-Gis` or `precise` for strict arithmetic" => Refused;
    "extractrootsignature recompile Qkeep_reflect_in_dxil" "" "containers are not edited" => Refused;
    "setrootsignature verifyrootsignature setprivate getprivate" "FILE" "containers are not edited" => Refused;
    "precise-output import-binding-table binding-table-define ignore-semdef override-semdef" "VALUE" "DXC's vendor extensions are not supported" => Refused;
    "ignore-line-directives ignore-opt-semdefs preserve-intermediate-values" "" "it has no equivalent" => Refused;
    "ast-dump ast-dump-implicit Odump print-before-all print-after-all fspv-print-all ftime-report ftime-trace verify"
        "" "it shows DXC's internals" => Refused;
    "print-before print-after external external-fn" "VALUE" "it concerns DXC's internals" => Refused;
};
