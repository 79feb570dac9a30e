//! Builds every permutation of a project's shaders, in parallel.
//!
//! A [`Plan`] lists the jobs. [`build`] answers each in the cheapest way that it can:
//!
//! 1. The last build's state has it, and no file that it looked at has changed.
//! 2. It is preprocessed, and another job of this build has the same tokens and options.
//! 3. The cache has those tokens and options.
//! 4. It is compiled.

mod cache;
mod commands;
mod digest;
mod encoding;
mod farm;
mod index;
mod inputs;
mod manifest;
mod plan;
mod report;
mod run;
mod state;
mod store;
mod worker;

pub use cache::Cache;
pub use farm::{emit_jobs, emit_ninja};
pub use plan::{Plan, Shard};
pub use report::{Message, Report};
pub use run::{Progress, Settings, build};
