//! What the version, capabilities, extensions and environment allow.

use crate::facts::{Facts, Site};
use crate::report::{any_of, name, names};
use chiaro_spirv_words::capability::*;
use chiaro_spirv_words::grammar::{self, Category, Entry};
use chiaro_spirv_words::{Api, Kind, Version, built_in, decoration, group_operation, op, read_string};

pub const STORAGE_16_BIT: [u32; 4] =
    [StorageBuffer16BitAccess, UniformAndStorageBuffer16BitAccess, StoragePushConstant16, StorageInputOutput16];

/// Extensions that need a later version than 1.0.
const EXTENSION_VERSIONS: [(&str, u8); 10] = [
    ("SPV_KHR_vulkan_memory_model", 3),
    ("SPV_QCOM_cooperative_matrix_conversion", 3),
    ("SPV_KHR_workgroup_memory_explicit_layout", 4),
    ("SPV_EXT_mesh_shader", 4),
    ("SPV_EXT_shader_invocation_reorder", 4),
    ("SPV_NV_shader_invocation_reorder", 4),
    ("SPV_NV_cluster_acceleration_structure", 4),
    ("SPV_NV_linear_swept_spheres", 4),
    ("SPV_QCOM_image_processing", 4),
    ("SPV_QCOM_image_processing2", 4),
];

pub fn check_header(facts: &Facts) {
    let (at, env, version) = (facts.header(), facts.options.env, facts.version);
    check!(at, version <= env.spirv, "the module is SPIR-V {version}, but {env} takes no later than {}", env.spirv);
    let (bound, most) = (facts.bound(), facts.options.limits.id_bound);
    check!(at, bound <= most, "the id bound, {bound}, is over the limit of {most}");
}

#[inline]
pub fn check_opcode(at: Site) {
    let entry = at.inst.entry();
    let amd_group = (op::GroupIAddNonUniformAMD..=op::GroupSMaxNonUniformAMD).contains(&at.op);
    if !(amd_group && at.has_extension("SPV_AMD_shader_ballot")) {
        check_capabilities(at, entry, "Op");
    }
    // A capability brings its instructions with it, whatever the version.
    if entry.capabilities().is_empty() || entry.last_version().is_some() || at.op == op::TerminateInvocation {
        check_version(at, entry, "Op");
    }
    match at.op {
        op::Capability => check_environment(at, at.arg(0)),
        op::Extension => {
            let extension = read_string(at.args);
            for (name, minor) in EXTENSION_VERSIONS.into_iter().filter(|(name, _)| name.as_bytes() == extension) {
                check!(at, at.since(minor), "{name} needs SPIR-V 1.{minor} or later");
            }
        }
        _ => {}
    }
}

/// Checks an operand that is an enumerant or a mask.
pub fn check_enumerant(at: Site, kind: Kind, value: u32) {
    let entry = match kind.category() {
        Category::BitEnum => {
            let entries = grammar::bits(value).filter_map(|bit| kind.enumerant(bit));
            return entries.for_each(|entry| check_entry(at, entry));
        }
        Category::ValueEnum => kind.enumerant(value),
        _ => None,
    };
    let Some(entry) = entry else { return };
    match (kind, value) {
        // Naming a capability needs none, and these built-ins may be declared by a shader that leaves them alone.
        (Kind::Capability, _) => check_version(at, entry, ""),
        (Kind::BuiltIn, built_in::PointSize | built_in::ClipDistance | built_in::CullDistance) => {}
        (Kind::GroupOperation, ..=group_operation::ExclusiveScan) if at.has_extension("SPV_AMD_shader_ballot") => {}
        (Kind::Decoration, decoration::FPRoundingMode) => {
            let needed = || names(Kind::Capability, &STORAGE_16_BIT);
            vulkan!(at, "", at.has_any(&STORAGE_16_BIT), "FPRoundingMode needs the capability {}", needed());
        }
        _ => check_entry(at, entry),
    }
}

pub fn check_entry(at: Site, entry: &Entry) {
    if check_capabilities(at, entry, "") {
        check_version(at, entry, "");
    }
}

#[inline]
fn check_capabilities(at: Site, entry: &Entry, prefix: &str) -> bool {
    let needed = entry.capabilities();
    let enabled = needed.is_empty() || at.has_any(needed);
    verify!(at, enabled, "{prefix}{} needs the capability {}", entry.name(), names(Kind::Capability, needed))
}

#[inline]
fn check_version(at: Site, entry: &Entry, prefix: &str) {
    if let Some(last) = entry.last_version() {
        check!(at, at.version <= last, "{prefix}{} was removed after SPIR-V {last}", entry.name());
    }
    if entry.version().is_none_or(|first| at.version < first) && !entry.extensions().any(|name| at.has_extension(name))
    {
        let ways = entry.version().map(|first| format!("SPIR-V {first}")).into_iter();
        let ways = any_of(ways.chain(entry.extensions().map(String::from)));
        check!(at, ways.is_empty(), "{prefix}{} needs {ways}", entry.name());
    }
}

fn check_environment(at: Site, capability: u32) {
    let env = at.options.env;
    let Some(entry) = Kind::Capability.enumerant(capability) else { return };
    let allowed = match env.api {
        Api::Universal | Api::OpenGl => true,
        Api::Vulkan => vulkan_has(env.release, entry),
        Api::OpenCl | Api::OpenClEmbedded => opencl_has(at, capability),
    };
    let allowed = allowed || entry.extensions().any(|name| at.has_extension(name));
    check!(
        at,
        allowed,
        "{env} does not have the capability {}, and no declared extension adds it",
        name(Kind::Capability, capability)
    );
}

fn vulkan_has(release: (u8, u8), capability: &Entry) -> bool {
    let core = Version([0, 3, 5, 6][usize::from(release.1.min(3))]);
    match capability.value() {
        Addresses..=Float16Buffer | ImageBasic..=AtomicStorage | ImageRect | SampledRect | GenericPointer => false,
        SubgroupDispatch | NamedBarrier | PipeStorage => false,
        BFloat16TypeKHR | Float8EXT => true,
        ExpectAssumeKHR | FloatControls2 | GroupNonUniformRotateKHR => release >= (1, 4),
        _ => capability.version().is_some_and(|first| first <= core),
    }
}

fn opencl_has(at: Site, capability: u32) -> bool {
    let env = at.options.env;
    match capability {
        Addresses..=Float16Buffer | Int8 | Int16 | Float16 | Float64 | ImageBasic => true,
        Int64 => env.api == Api::OpenCl,
        LiteralSampler | Sampled1D | Image1D | SampledBuffer | ImageBuffer => at.has(ImageBasic),
        ImageReadWrite | DeviceEnqueue | GenericPointer | Groups | Pipes => env.release >= (2, 0),
        SubgroupDispatch | PipeStorage => env.release >= (2, 2),
        _ => false,
    }
}
