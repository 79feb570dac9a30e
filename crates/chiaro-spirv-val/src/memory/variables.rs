//! What each storage class can hold, and which stages can use it.

use crate::facts::{Facts, Holds, Site, Stages, Type, declares_constant, declares_variable};
use crate::report::name;
use chiaro_spirv_words::storage_class::*;
use chiaro_spirv_words::{Kind, capability, decoration, dim, linkage_type, op};

#[inline]
pub fn check_storage_stages(at: Site, storage: u32) {
    let (allowed, vuid) = match storage {
        Output if at.vulkan => (!(Stages::COMPUTE | Stages::RAYS), "None-04644"),
        Workgroup if at.vulkan => (Stages::WORKGROUP, "None-04645"),
        TileImageEXT => (Stages::FRAGMENT, "None-08720"),
        RayPayloadKHR => (Stages::TRACING, "RayPayloadKHR-04698"),
        IncomingRayPayloadKHR => (Stages::HIT | Stages::MISS, "IncomingRayPayloadKHR-04699"),
        HitAttributeKHR => (Stages::HIT | Stages::INTERSECTION, "HitAttributeKHR-04701"),
        CallableDataKHR => (Stages::TRACING | Stages::CALLABLE, "CallableDataKHR-04704"),
        IncomingCallableDataKHR => (Stages::CALLABLE, "IncomingCallableDataKHR-04705"),
        ShaderRecordBufferKHR => (Stages::RAYS, "ShaderRecordBufferKHR-07119"),
        TaskPayloadWorkgroupEXT => (Stages::TASK_EXT | Stages::MESH_EXT, ""),
        HitObjectAttributeNV | HitObjectAttributeEXT => (Stages::TRACING, ""),
        _ => return,
    };
    at.only_in(allowed, vuid, format_args!("{} storage", name(Kind::StorageClass, storage)));
}

/// Whether the capabilities let this storage class hold scalars of 8 or 16 bits.
pub fn stores_small(facts: &Facts, storage: u32, width: u32, buffer_block: bool) -> bool {
    use capability::*;
    let [narrow, wide] = match storage {
        StorageBuffer | PhysicalStorageBuffer => [StorageBuffer8BitAccess, StorageBuffer16BitAccess],
        Uniform if buffer_block => [StorageBuffer8BitAccess, StorageBuffer16BitAccess],
        Uniform => [UniformAndStorageBuffer8BitAccess, UniformAndStorageBuffer16BitAccess],
        PushConstant => [StoragePushConstant8, StoragePushConstant16],
        Workgroup => [WorkgroupMemoryExplicitLayout8BitAccessKHR, WorkgroupMemoryExplicitLayout16BitAccessKHR],
        Input | Output => return width == 16 && facts.has(StorageInputOutput16),
        _ => return false,
    };
    facts.has(if width == 8 { narrow } else { wide })
}

pub fn check(at: Site) {
    let (pointer, storage, data) = (at.result(), at.arg(0), at.facts.data_type(at.inst));
    let typed = at.op == op::Variable;
    let wanted = if typed { op::TypePointer } else { op::TypeUntypedPointerKHR };
    require!(at, pointer.op == wanted, "the result type must be a pointer, and untyped only if the variable is");
    check!(at, pointer.storage() == storage, "the variable's storage class must be that of its type");
    check!(at, !matches!(storage, Generic | PhysicalStorageBuffer), "no variable can be in this storage class");
    if let Some(&initialiser) = at.args.get(if typed { 1 } else { 2 }) {
        check_initialiser(at, initialiser, data);
    }
    if data.id == 0 {
        check!(at, !typed && at.args.len() == 1, "the data type is not a type");
        check!(
            at,
            !matches!(storage, Function | Private | Workgroup),
            "a variable in this storage class needs a data type"
        );
        vulkan!(
            at,
            "OpUntypedVariableKHR-11167",
            storage == UniformConstant,
            "only a UniformConstant variable can lack a data type"
        );
        let heap = at.decorations.has(at.inst.result, decoration::BuiltIn);
        return vulkan!(
            at,
            "OpUntypedVariableKHR-11347",
            heap || storage != UniformConstant,
            "only a descriptor heap can lack a data type"
        );
    }
    check_contents(at, storage, data);
    check_pointer_contents(at, storage, at.innermost(data));
    if at.vulkan {
        check_vulkan(at, storage, data);
    }
}

fn check_initialiser(at: Site, id: u32, data: &Type) {
    let (def, storage) = (at.def(id), at.arg(0));
    let global = declares_variable(def.opcode) && def.arg(0) != Function;
    check!(at, global || declares_constant(def.opcode), "the initialiser must be a constant or a global variable");
    check!(at, at.value(id).is(data), "the initialiser must be a %{}", data.id);
    check!(
        at,
        !matches!(
            storage,
            Input | PushConstant | TaskPayloadWorkgroupEXT | HitObjectAttributeNV | HitObjectAttributeEXT
        ),
        "this storage class cannot be initialised"
    );
    check!(at, at.linkage(at.inst.result) != Some(linkage_type::Import), "an imported variable cannot be initialised");
    vulkan!(
        at,
        "OpVariable-04651",
        matches!(storage, Output | Private | Function | Workgroup),
        "Vulkan cannot initialise this storage class"
    );
    vulkan!(
        at,
        "OpVariable-04734",
        storage != Workgroup || def.opcode == op::ConstantNull,
        "Workgroup storage can only be initialised to null"
    );
}

fn check_contents(at: Site, storage: u32, data: &Type) {
    let (holds, private) = (data.holds, matches!(storage, Function | Private));
    if holds.contains(Holds::BOOL) {
        let built_in = at.decorations.has(at.inst.result, decoration::BuiltIn)
            || at.decorations.anywhere(at.innermost(data).id, decoration::BuiltIn);
        match storage {
            Input | Output => {
                check!(at, vuid = "Input-07290", built_in, "only a built-in input or output can hold a Boolean")
            }
            Uniform | PushConstant | StorageBuffer | AtomicCounter | Image | ShaderRecordBufferKHR | TileImageEXT => {
                at.fail("", format_args!("storage that is visible outside the shader cannot hold a Boolean"));
            }
            _ => {}
        }
    }
    check!(
        at,
        private || !holds.contains(Holds::COOPERATIVE_MATRIX),
        "cooperative matrices can only be in Function or Private storage"
    );
    let cooperative = holds.contains(Holds::ID_VECTOR) && !at.has(capability::LongVectorEXT);
    check!(at, private || !cooperative, "cooperative vectors can only be in Function or Private storage");
    check!(
        at,
        private || !holds.contains(Holds::SUB_BYTE_FLOAT),
        "4- and 6-bit floats can only be in Function or Private storage"
    );

    // What counts for a pointer variable is the memory that it points to.
    let (storage, data) = if data.op == op::TypePointer { (data.storage(), at.pointee(data)) } else { (storage, data) };
    let buffer_block = at.decorations.has(at.unarrayed(data).id, decoration::BufferBlock);
    for (width, small) in [(8, Holds::INT8), (16, Holds::INT16 | Holds::FLOAT16)] {
        let allowed =
            !data.holds.intersects(small & at.storage_only) || stores_small(&at, storage, width, buffer_block);
        check!(
            at,
            allowed,
            "no declared capability lets {} storage hold {width}-bit types",
            name(Kind::StorageClass, storage)
        );
    }
}

fn check_pointer_contents(at: Site, storage: u32, held: &Type) {
    if at.is_logical_pointer(held) && !at.relaxed_pointers() {
        check!(
            at,
            at.allows_variable_pointer(held.storage()),
            "a variable can hold a logical pointer only if a variable pointers capability covers it"
        );
        check!(
            at,
            matches!(storage, Function | Private),
            "only Function and Private variables can hold logical pointers"
        );
    }
}

fn check_vulkan(at: Site, storage: u32, data: &Type) {
    let (holds, element) = (data.holds, at.unarrayed(data));
    let is = |ty: &Type, kind: u32| at.decorations.has(ty.id, kind);
    match storage {
        UniformConstant => {
            let handle = element.op != op::TypeStruct && !element.is_array() && holds.contains(Holds::DESCRIPTOR);
            let heap = at.decorations.has(at.inst.result, decoration::BuiltIn);
            vulkan!(
                at,
                "UniformConstant-04655",
                handle || heap,
                "a UniformConstant variable holds a handle, or an array of them"
            );
        }
        PushConstant => {
            vulkan!(at, "PushConstant-06808", data.op == op::TypeStruct, "a push constant must be a struct");
            vulkan!(at, "PushConstant-06675", is(element, decoration::Block), "a push constant must be a Block");
        }
        Uniform | StorageBuffer => {
            require!(
                at,
                vuid = "Uniform-06807",
                element.op == op::TypeStruct,
                "a buffer must be a struct, or an array of them"
            );
            vulkan!(
                at,
                "Uniform-06676",
                storage != Uniform || at.is_block(element),
                "a uniform buffer must be a Block or BufferBlock"
            );
            vulkan!(
                at,
                "PushConstant-06675",
                storage == Uniform || is(element, decoration::Block),
                "a storage buffer must be a Block"
            );
        }
        Input | Output => {
            vulkan!(
                at,
                "OpTypeFloat-10370",
                !holds.contains(Holds::BFLOAT16),
                "inputs and outputs cannot hold bfloat16"
            );
            vulkan!(
                at,
                "OpTypeFloat-10823",
                !holds.intersects(Holds::FLOAT8 | Holds::MICROSCALING),
                "inputs and outputs cannot hold floats of 8 bits or fewer"
            );
            vulkan!(
                at,
                "Input-09557",
                !holds.contains(Holds::PHYSICAL_POINTER),
                "inputs and outputs cannot hold physical pointers"
            );
        }
        TileAttachmentQCOM if element.op == op::TypeImage => {
            vulkan!(at, "OpTypeImage-10693", element.arg(1) == dim::Dim2D, "a tile attachment must be 2D");
        }
        TileImageEXT => {
            let tile = element.op == op::TypeImage && element.arg(1) == dim::TileImageDataEXT;
            vulkan!(at, "None-08724", tile, "TileImageEXT storage holds only tile images");
            vulkan!(
                at,
                "TileImageEXT-08723",
                at.decorations.has(at.inst.result, decoration::Location),
                "a tile image needs a Location"
            );
        }
        _ => {}
    }
    let invariant = at.decorations.has(at.inst.result, decoration::Invariant)
        || at.decorations.anywhere(data.id, decoration::Invariant);
    vulkan!(
        at,
        "Invariant-04677",
        !invariant || matches!(storage, Input | Output),
        "only inputs and outputs can be Invariant"
    );

    let buffer = matches!(storage, Uniform | StorageBuffer | PushConstant | ShaderRecordBufferKHR);
    let roomy = buffer || matches!(storage, Function | Private | Workgroup);
    vulkan!(
        at,
        "Type-12297",
        roomy || !holds.contains(Holds::LONG_VECTOR),
        "this storage class cannot hold vectors of over 4 components"
    );
    let laid_out = buffer || (storage == Workgroup && holds.contains(Holds::BLOCK));
    vulkan!(
        at,
        "Function-12294",
        !laid_out || !holds.contains(Holds::SPECIALISED_VECTOR),
        "a vector in a block cannot have a specialised size"
    );

    let allowed = match data.op {
        op::TypeRuntimeArray => {
            at.has(capability::RuntimeDescriptorArray) && matches!(storage, Uniform | StorageBuffer | UniformConstant)
        }
        op::TypeStruct if holds.contains(Holds::RUNTIME_ARRAY) => match storage {
            StorageBuffer => is(data, decoration::Block),
            Uniform => at.is_block(data),
            _ => storage == ShaderRecordBufferKHR,
        },
        _ => true,
    };
    vulkan!(
        at,
        "OpTypeRuntimeArray-04680",
        allowed,
        "a runtime array must end a buffer's block or, with RuntimeDescriptorArray, be of descriptors"
    );
}
