//! What a caller chooses about the SPIR-V that is written.

/// The first two bytes of a SPIR-V version word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub u8, pub u8);

/// The consumer of a module.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    pub spirv: Version,
    /// The version of Vulkan whose rules hold, if any do.
    pub vulkan: Option<Version>,
}

impl Target {
    /// The names that `-fspv-target-env` takes.
    pub const NAMED: [(&str, Target); 7] = [
        ("vulkan1.0", Target::vulkan(0, 0)),
        ("vulkan1.1", Target::vulkan(1, 3)),
        ("vulkan1.1spirv1.4", Target::vulkan(1, 4)),
        ("vulkan1.2", Target::vulkan(2, 5)),
        ("vulkan1.3", Target::vulkan(3, 6)),
        ("vulkan1.4", Target::vulkan(4, 6)),
        ("universal1.5", Target { spirv: Version(1, 5), vulkan: None }),
    ];

    const fn vulkan(minor: u8, spirv_minor: u8) -> Target {
        Target { spirv: Version(1, spirv_minor), vulkan: Some(Version(1, minor)) }
    }

    pub fn from_name(name: &str) -> Option<Target> {
        Target::NAMED.iter().find(|entry| entry.0 == name).map(|entry| entry.1)
    }
}

impl Default for Target {
    fn default() -> Target {
        Target::NAMED[0].1
    }
}

/// The rules for buffers whose declaration names none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BufferLayout {
    /// std140 and std430, with vectors aligned as their scalars.
    #[default]
    Relaxed,
    /// `-fvk-use-gl-layout`
    OpenGl,
    /// `-fvk-use-dx-layout`
    Direct3D,
    /// `-fvk-use-scalar-layout`
    Scalar,
}

/// A place in a Vulkan pipeline layout.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Slot {
    pub binding: u32,
    pub set: u32,
}

/// `-fvk-{b,s,t,u}-shift AMOUNT SPACE`. Of those that apply to a register, the last wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shift {
    /// In lower case.
    pub letter: char,
    pub amount: u32,
    /// `None` is `all`.
    pub space: Option<u32>,
}

/// `-fvk-bind-register tREGISTER SPACE BINDING SET`
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RegisterBinding {
    /// In lower case.
    pub letter: char,
    pub register: u32,
    pub space: u32,
    pub slot: Slot,
}

/// The default is DXC's, for Vulkan 1.0.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// `-fspv-target-env`
    pub target: Target,
    /// HLSL's shader model, which `OpSource` records.
    pub shader_model: Option<(u8, u8)>,
    /// `-fspv-extension`: the only extensions that may be used, where `KHR` stands for all of Khronos's. With none,
    /// any may.
    pub extensions: Vec<String>,
    pub layout: BufferLayout,
    pub shifts: Vec<Shift>,
    /// `-fvk-auto-shift-bindings`: shifts also apply to resources with no register.
    pub auto_shift: bool,
    /// `-auto-binding-space`: the set of resources that name none.
    pub default_set: u32,
    /// With any of these, every resource needs one.
    pub register_bindings: Vec<RegisterBinding>,
    /// `-fvk-bind-globals`
    pub globals_slot: Option<Slot>,
    /// `-fvk-bind-resource-heap`
    pub resource_heap_slot: Option<Slot>,
    /// `-fvk-bind-sampler-heap`
    pub sampler_heap_slot: Option<Slot>,
    /// `-fvk-bind-counter-heap`
    pub counter_heap_slot: Option<Slot>,
    /// `-fspv-flatten-resource-arrays`: each element of an array of resources has a binding of its own.
    pub flatten_resource_arrays: bool,
    /// `-fspv-preserve-bindings`: unused resources stay.
    pub preserve_bindings: bool,
    /// `-fspv-preserve-interface`: unused inputs stay.
    pub preserve_interface: bool,
    /// `-fspv-reflect`: semantics, resource types and counters are recorded.
    pub reflect: bool,
    /// `-fspv-entrypoint-name`
    pub entry_name: Option<String>,
    /// `-fvk-stage-io-order=alpha`: locations follow the order of semantics, not of declarations.
    pub alphabetical_locations: bool,
    /// `-pack-optimized`: narrow inputs and outputs share locations.
    pub pack_locations: bool,
    /// `-fvk-invert-y`
    pub invert_y: bool,
    /// `-fvk-use-dx-position-w`
    pub direct3d_position_w: bool,
    /// `-fvk-support-nonzero-base-instance`
    pub instance_index_from_zero: bool,
    /// `-fvk-support-nonzero-base-vertex`
    pub vertex_index_from_zero: bool,
    /// `-fspv-enable-maximal-reconvergence`
    pub maximal_reconvergence: bool,
    /// `-fspv-use-vulkan-memory-model`
    pub vulkan_memory_model: bool,
    /// `-fspv-use-unknown-image-format`
    pub unknown_image_format: bool,
    /// `-ffinite-math-only`: `min`, `max` and `clamp` may do anything with NaN.
    pub finite_math: bool,
    /// `-fspv-debug=line`: each instruction has its file, line and column.
    pub lines: bool,
    /// `-fspv-debug=source`: with `lines`, the module holds the text of its source files.
    pub embed_source: bool,
    /// `-fspv-debug=vulkan`: `NonSemantic.Shader.DebugInfo.100` has the lines, and scopes and variables too.
    pub variables: bool,
    /// `-fspv-max-id`
    pub max_id: Option<u32>,
}
