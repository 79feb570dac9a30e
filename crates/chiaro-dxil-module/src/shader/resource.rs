//! Resource declarations.

use chiaro_source::Loc;

use super::ComponentType;
use crate::llvm::{GlobalId, Type, TypeDef, Types};

numbered! {
    #[derive(Default)]
    pub enum ResourceClass { #[default] Srv = 0: "SRV", Uav = 1: "UAV", CBuffer = 2, Sampler = 3 }
}

impl ResourceClass {
    /// The letter of its registers.
    pub fn letter(self) -> char {
        ['t', 'u', 'b', 's'][self as usize]
    }
}

numbered! {
    #[derive(Default)]
    pub enum ResourceKind {
        #[default] Invalid = 0, Texture1D = 1, Texture2D = 2, Texture2DMS = 3, Texture3D = 4, TextureCube = 5,
        Texture1DArray = 6, Texture2DArray = 7, Texture2DMSArray = 8, TextureCubeArray = 9, TypedBuffer = 10,
        RawBuffer = 11, StructuredBuffer = 12, CBuffer = 13, Sampler = 14, TBuffer = 15,
        AccelerationStructure = 16: "RTAccelerationStructure", FeedbackTexture2D = 17, FeedbackTexture2DArray = 18,
    }
}

impl ResourceKind {
    pub fn is_texture(self) -> bool {
        (ResourceKind::Texture1D..=ResourceKind::TextureCubeArray).contains(&self)
    }

    /// Whether its elements have a format.
    pub fn is_typed(self) -> bool {
        self.is_texture() || self == ResourceKind::TypedBuffer
    }

    pub fn is_multisampled(self) -> bool {
        matches!(self, ResourceKind::Texture2DMS | ResourceKind::Texture2DMSArray)
    }

    pub fn is_feedback(self) -> bool {
        matches!(self, ResourceKind::FeedbackTexture2D | ResourceKind::FeedbackTexture2DArray)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Resource {
    pub name: String,
    /// A texture buffer is an `Srv`.
    pub class: ResourceClass,
    pub kind: ResourceKind,
    /// Its HLSL type, or an array of that: a constant buffer's struct, or a struct such as
    /// `class.Texture2D<vector<float, 4> >` whose first field is the element. The validator reads the element from it.
    pub ty: Type,
    /// The variable that a library loads it from.
    pub global: Option<GlobalId>,
    /// This and the register are [`Resource::UNBOUND`] where a library leaves them open.
    pub space: u32,
    pub register: u32,
    /// [`Resource::UNBOUND`] for an array of no stated length.
    pub count: u32,
    /// The format of a typed resource's elements, as declared. A texture buffer's is `U32`.
    pub component: ComponentType,
    pub samples: u32,
    /// A structured buffer's stride, or a constant buffer's size.
    pub bytes: u32,
    /// The base 2 logarithm of a structured buffer's alignment. Only `annotateHandle` records it.
    pub align_log2: u32,
    /// Whether a feedback texture records the regions used, not the lowest mip.
    pub region_feedback: bool,
    pub globally_coherent: bool,
    pub has_counter: bool,
    pub rasterizer_ordered: bool,
    /// Whether a sampler compares.
    pub comparison: bool,
    /// Derived: whether it is the target of a 64-bit atomic.
    pub atomic64: bool,
    pub loc: Loc,
}

impl Resource {
    pub const UNBOUND: u32 = u32::MAX;

    pub fn last_register(&self) -> u32 {
        if self.count == Resource::UNBOUND { u32::MAX } else { self.register.wrapping_add(self.count).wrapping_sub(1) }
    }

    /// The fields of the `ResBind` that `createHandleFromBinding` takes.
    pub fn binding(&self) -> [u32; 4] {
        [self.register, self.last_register(), self.space, self.class as u32]
    }

    /// The type of a texture's or buffer's element.
    pub fn element(&self, types: &Types) -> Option<Type> {
        types.member(types.without_arrays(self.ty), 0)
    }

    /// The fields of the `ResourceProperties` that `annotateHandle` takes.
    pub fn properties(&self, types: &Types) -> [u32; 2] {
        let bit = |set: bool, place: u32| u32::from(set) << place;
        let structured = self.kind == ResourceKind::StructuredBuffer;
        let basic = self.kind as u32
            | if structured { self.align_log2 << 8 } else { 0 }
            | bit(self.class == ResourceClass::Uav, 12)
            | bit(self.rasterizer_ordered, 13)
            | bit(self.globally_coherent, 14)
            | bit(self.has_counter || self.comparison, 15);
        let detail = if self.kind.is_typed() {
            let lanes = self.element(types).map_or(0, |element| scalar_count(types, element));
            self.component as u32 | u32::from(lanes as u8) << 8 | (self.samples & 0xff) << 16
        } else if structured || self.kind == ResourceKind::CBuffer {
            self.bytes
        } else {
            self.region_feedback.into()
        };
        [basic, detail]
    }
}

/// The scalars in a texel, counted no further than a byte holds.
fn scalar_count(types: &Types, ty: Type) -> u64 {
    match types.get(ty) {
        _ if types.size(ty, false) > 1024 => 255,
        _ if types.size(ty, false) == 0 => 0,
        TypeDef::Array { element, length } => length * scalar_count(types, *element),
        TypeDef::Vector { length, .. } => (*length).into(),
        TypeDef::Struct { fields, .. } => fields.iter().map(|&field| scalar_count(types, field)).sum(),
        _ => 1,
    }
}

/// What [`Resource::properties`] packs, which is all that code knows of a handle.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Properties(pub [u32; 2]);

impl Properties {
    pub fn kind(self) -> ResourceKind {
        ResourceKind::from_number((self.0[0] & 0xff).into()).unwrap_or_default()
    }

    pub fn class(self) -> ResourceClass {
        match self.kind() {
            ResourceKind::CBuffer => ResourceClass::CBuffer,
            ResourceKind::Sampler => ResourceClass::Sampler,
            _ if self.0[0] >> 12 & 1 != 0 => ResourceClass::Uav,
            _ => ResourceClass::Srv,
        }
    }

    pub fn rasterizer_ordered(self) -> bool {
        self.0[0] >> 13 & 1 != 0
    }

    pub fn globally_coherent(self) -> bool {
        self.0[0] >> 14 & 1 != 0
    }

    /// Whether a sampler compares, or a buffer has a counter.
    pub fn compares_or_counts(self) -> bool {
        self.0[0] >> 15 & 1 != 0
    }

    /// The format of a typed resource.
    pub fn component(self) -> ComponentType {
        ComponentType::from_number((self.0[1] & 0xff).into()).filter(|_| self.kind().is_typed()).unwrap_or_default()
    }

    /// The lanes of a typed resource's element.
    pub fn lanes(self) -> u32 {
        if self.kind().is_typed() { self.0[1] >> 8 & 0xff } else { 0 }
    }

    /// A structured buffer's stride, or a constant buffer's size.
    pub fn bytes(self) -> u32 {
        self.0[1]
    }
}
