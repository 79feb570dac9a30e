//! The methods of objects, one file a family.

mod buffers;
mod nodes;
mod ray_query;
mod streams;
mod textures;

use chiaro_hlsl_decl::{Object, ObjectKind};

use crate::Intrinsic;

type Table = fn(&str) -> Option<Intrinsic>;

pub fn find(object: Object, name: &str) -> Option<Intrinsic> {
    tables(object.kind).iter().find_map(|table| table(name))
}

fn tables(kind: ObjectKind) -> &'static [Table] {
    use ObjectKind::*;
    use textures::{comparing, gathering, loading, measuring, sampling};
    match kind {
        Texture1D | Texture1DArray => &[sampling, loading, measuring, comparing],
        Texture2D | Texture2DArray => &[sampling, loading, measuring, comparing, gathering],
        Texture3D => &[sampling, loading, measuring],
        TextureCube | TextureCubeArray => &[sampling, measuring, comparing, gathering],
        Texture2DMS | Texture2DMSArray | RWTexture2DMS | RWTexture2DMSArray => {
            &[loading, measuring, textures::multisampled]
        }
        Buffer | RWBuffer | RasterizerOrderedBuffer => &[loading, measuring],
        RWTexture1D | RWTexture1DArray | RWTexture2D | RWTexture2DArray | RWTexture3D => &[loading, measuring],
        RasterizerOrderedTexture1D | RasterizerOrderedTexture1DArray | RasterizerOrderedTexture3D => {
            &[loading, measuring]
        }
        RasterizerOrderedTexture2D | RasterizerOrderedTexture2DArray => &[loading, measuring],
        FeedbackTexture2D | FeedbackTexture2DArray => &[textures::feedback, measuring],
        SubpassInput | SubpassInputMS => &[textures::subpass],
        ByteAddressBuffer => &[buffers::raw_reading],
        RWByteAddressBuffer | RasterizerOrderedByteAddressBuffer => &[buffers::raw_reading, buffers::raw_writing],
        StructuredBuffer => &[buffers::structured, buffers::loading],
        RWStructuredBuffer | RasterizerOrderedStructuredBuffer => {
            &[buffers::structured, buffers::loading, buffers::counting]
        }
        AppendStructuredBuffer => &[buffers::structured, buffers::appending],
        ConsumeStructuredBuffer => &[buffers::structured, buffers::consuming],
        PointStream | LineStream | TriangleStream => &[streams::find],
        RayQuery => &[ray_query::find],
        DispatchNodeInputRecord | ThreadNodeInputRecord | RWThreadNodeInputRecord => &[nodes::one_record],
        RWDispatchNodeInputRecord => &[nodes::one_record, nodes::sharing],
        GroupNodeInputRecords | RWGroupNodeInputRecords => &[nodes::records, nodes::counting],
        EmptyNodeInput => &[nodes::counting],
        GroupNodeOutputRecords | ThreadNodeOutputRecords => &[nodes::records, nodes::completing],
        NodeOutput => &[nodes::output, nodes::allocating],
        EmptyNodeOutput => &[nodes::output, nodes::incrementing],
        _ => &[],
    }
}
