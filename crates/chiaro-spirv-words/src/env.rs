//! Target environments: a client API and the newest SPIR-V that it takes.

use crate::Version;
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Api {
    /// No rules but SPIR-V's own.
    Universal,
    Vulkan,
    OpenCl,
    OpenClEmbedded,
    OpenGl,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TargetEnv {
    pub api: Api,
    /// The API's major and minor version.
    pub release: (u8, u8),
    pub spirv: Version,
}

/// Each API's releases, with the minor version of SPIR-V that they take.
const RELEASES: [(Api, (u8, u8), u8); 19] = [
    (Api::Vulkan, (1, 0), 0),
    (Api::Vulkan, (1, 1), 3),
    (Api::Vulkan, (1, 1), 4),
    (Api::Vulkan, (1, 2), 5),
    (Api::Vulkan, (1, 3), 6),
    (Api::Vulkan, (1, 4), 6),
    (Api::OpenCl, (1, 2), 0),
    (Api::OpenCl, (2, 0), 0),
    (Api::OpenCl, (2, 1), 0),
    (Api::OpenCl, (2, 2), 2),
    (Api::OpenClEmbedded, (1, 2), 0),
    (Api::OpenClEmbedded, (2, 0), 0),
    (Api::OpenClEmbedded, (2, 1), 0),
    (Api::OpenClEmbedded, (2, 2), 2),
    (Api::OpenGl, (4, 0), 0),
    (Api::OpenGl, (4, 1), 0),
    (Api::OpenGl, (4, 2), 0),
    (Api::OpenGl, (4, 3), 0),
    (Api::OpenGl, (4, 5), 0),
];

impl TargetEnv {
    pub fn universal(spirv: Version) -> TargetEnv {
        TargetEnv { api: Api::Universal, release: (1, spirv.0), spirv }
    }

    pub fn all() -> impl Iterator<Item = TargetEnv> {
        let universal = (0..=Version::LATEST.0).map(|minor| TargetEnv::universal(Version(minor)));
        universal.chain(RELEASES.map(|(api, release, minor)| TargetEnv { api, release, spirv: Version(minor) }))
    }

    /// The environment that `--target-env` calls `name`, such as `vulkan1.2` or `spv1.4`.
    pub fn named(name: &str) -> Option<TargetEnv> {
        TargetEnv::all().find(|env| env.to_string() == name)
    }
}

impl Default for TargetEnv {
    fn default() -> TargetEnv {
        TargetEnv::universal(Version::LATEST)
    }
}

impl fmt::Display for TargetEnv {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (prefix, suffix) = match self.api {
            Api::Universal => ("spv", ""),
            Api::Vulkan if self.spirv == Version(4) => ("vulkan", "spv1.4"),
            Api::Vulkan => ("vulkan", ""),
            Api::OpenCl => ("opencl", ""),
            Api::OpenClEmbedded => ("opencl", "embedded"),
            Api::OpenGl => ("opengl", ""),
        };
        write!(f, "{prefix}{}.{}{suffix}", self.release.0, self.release.1)
    }
}
