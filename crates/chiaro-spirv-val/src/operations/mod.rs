//! What signatures cannot say about the instructions that compute. These rules run once the signature fits.

mod arithmetic;
mod composites;
mod conversions;
mod cooperative;
mod graphs;
mod groups;
mod stages;
mod tensors;

pub use composites::{check_constituents, logically_match, part};
pub use graphs::check as check_graphs;

use crate::facts::Site;

#[inline]
pub fn check(at: Site) {
    arithmetic::check(at);
    composites::check(at);
    conversions::check(at);
    groups::check(at);
    stages::check(at);
    if at.op >= chiaro_spirv_words::op::TypeTensorARM {
        cooperative::check(at);
        tensors::check(at);
    }
}
