//! The flags that ask for debug information, and where they send it.

use super::Command;
use crate::{DebugLevel, Target};

#[derive(Clone, Debug, Default)]
pub(super) struct DebugFlags {
    /// `-Zi`
    pub full: bool,
    /// `-Zs`
    pub sources_only: bool,
    /// `-Qembed_debug`
    pub embed: bool,
    /// `-Qstrip_debug`
    pub strip: bool,
    /// `-Qpdb_in_private`
    pub in_private: bool,
    /// `-Zsb`
    pub named: bool,
    /// Whether `-fspv-debug=` has said what SPIR-V gets.
    pub has_spirv_kind: bool,
    /// Whether the caller takes the PDB even if no file is named.
    pub is_returned: bool,
}

impl Command {
    /// Obeys `-fspv-debug=KIND`.
    pub(super) fn spirv_debug(&mut self, kind: &str) -> Result<(), String> {
        match kind.trim_end_matches("-with-source") {
            "file" | "source" | "line" | "tool" => self.options.spirv.lines = true,
            "rich" | "vulkan" => self.options.spirv.variables = true,
            _ => return Err(format!("'{kind}' is not a kind of debug information")),
        }
        self.options.spirv.embed_source |= kind == "line" || kind.ends_with("source");
        self.debug.has_spirv_kind = true;
        Ok(())
    }

    /// Makes [`Command::split`] give the PDB, as DXC's library does. The object then keeps its debug information only
    /// with `-Qembed_debug`, or with `embeds` unless `-Qstrip_debug` is given.
    pub fn return_pdb(&mut self, embeds: bool) {
        self.debug.is_returned = true;
        self.debug.embed |= embeds && !self.debug.strip;
        self.settle_debug();
    }

    /// Whether the object keeps its `ILDB` part. It does when nothing else would, as with `dxc -Zi` alone.
    pub(super) fn embeds_debug(&self) -> bool {
        self.debug.embed || !self.debug.strip && !self.wants_pdb()
    }

    pub(super) fn wants_pdb(&self) -> bool {
        self.debug_file.is_some() || self.debug.in_private || self.debug.is_returned
    }

    /// Asks the compile for what some output will take.
    pub(super) fn settle_debug(&mut self) {
        let DebugFlags { full, sources_only, named, has_spirv_kind, .. } = self.debug;
        if full && !has_spirv_kind {
            (self.options.spirv.lines, self.options.spirv.embed_source) = (true, true);
        }
        self.options.debug.level = match () {
            () if full && (self.wants_pdb() || self.embeds_debug()) => DebugLevel::Full,
            () if sources_only && self.wants_pdb() => DebugLevel::Sources,
            () if full || sources_only || named || self.options.debug.hash_sources => DebugLevel::Name,
            () => DebugLevel::None,
        };
        if self.options.records_sources(Target::Dxil) || self.options.spirv.variables {
            self.options.debug.arguments.clone_from(&self.code_flags);
        }
    }

    /// Warns of flags that will have no effect.
    pub(super) fn check_debug(&mut self) {
        let is_asked = self.debug.full || self.debug.sources_only;
        if self.debug_file.is_some() && self.target == Target::Spirv {
            self.notice("debug-info", "-Fd: SPIR-V keeps its debug information in the module".into());
        } else if is_asked && self.action == super::Action::Link {
            self.notice("debug-info", "linking drops the libraries' lines and variables".into());
        } else if !is_asked
            && !self.debug.has_spirv_kind
            && (self.debug.embed || self.wants_pdb())
            && self.action != super::Action::Disassemble
        {
            self.notice("debug-info", "no debug information was written, because -Zi was not given".into());
        }
    }
}
