//! Memory operands.

use crate::facts::{Site, Type};
use crate::signature::check_memory_scope;
use chiaro_spirv_words::memory_access::*;
use chiaro_spirv_words::{grammar, storage_class};

/// The bits that have a parameter.
const PARAMETERS: u32 = Aligned | MakePointerAvailable | MakePointerVisible | AliasScopeINTELMask | NoAliasINTELMask;

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    Write,
    /// The one operand of a copy.
    Both,
}

/// How many of these words are the first memory operand.
pub fn length(words: &[u32]) -> usize {
    words.first().map_or(0, |mask| 1 + (mask & PARAMETERS).count_ones() as usize).min(words.len())
}

/// `words` start with the operand, if there is one. `data` is the type that is moved.
#[inline]
pub fn check(at: Site, words: &[u32], pointer: &Type, data: &Type, access: Access) {
    use storage_class::*;
    let (mask, storage) = (words.first().copied().unwrap_or(0), pointer.storage());
    let aligned = storage != PhysicalStorageBuffer || mask & Aligned != 0;
    check!(at, vuid = "PhysicalStorageBuffer64-04708", aligned, "access to a physical storage buffer must be Aligned");
    if mask == 0 {
        return;
    }
    check!(at, mask & MakePointerAvailable == 0 || access != Access::Read, "a read cannot have MakePointerAvailable");
    check!(at, mask & MakePointerVisible == 0 || access != Access::Write, "a write cannot have MakePointerVisible");
    if mask & NonPrivatePointer == 0 {
        check!(
            at,
            mask & (MakePointerAvailable | MakePointerVisible) == 0,
            "making a pointer available or visible needs NonPrivatePointer"
        );
    } else {
        let shared = matches!(
            storage,
            Uniform
                | Workgroup
                | CrossWorkgroup
                | Generic
                | Image
                | StorageBuffer
                | PhysicalStorageBuffer
                | TaskPayloadWorkgroupEXT
                | NodePayloadAMDX
        );
        check!(at, shared, "NonPrivatePointer needs storage that invocations share");
    }
    for (bit, &value) in grammar::bits(mask & PARAMETERS).zip(&words[1..]) {
        match bit {
            Aligned => {
                check!(at, value.is_power_of_two(), "the alignment must be a power of 2");
                let enough = storage != PhysicalStorageBuffer || value >= data.largest_scalar;
                check!(
                    at,
                    vuid = "PhysicalStorageBuffer64-06314",
                    enough,
                    "the alignment must be at least {}, that of the largest scalar",
                    data.largest_scalar
                );
            }
            MakePointerAvailable | MakePointerVisible => check_memory_scope(at, value),
            _ => {}
        }
    }
}
