//! Which warnings are shown, and which of them are errors.

use chiaro_pp::{WarningLevel, WarningPragmas};
use chiaro_source::{Diagnostic, Severity};

use crate::Warnings;

/// Groups that are silent until they are asked for.
const OFF_BY_DEFAULT: &[&str] = &["double-promotion", "hlsl-legacy-literal"];

impl Warnings {
    /// A diagnostic as it is to be shown, if it is. A pragma outranks the options, but for `silenced`.
    pub(crate) fn apply(&self, diagnostic: &Diagnostic, pragmas: &WarningPragmas) -> Option<Diagnostic> {
        let Severity::Warning(group) = diagnostic.severity else { return Some(diagnostic.clone()) };
        let chosen = self.levels.iter().rev().find(|(name, _)| name == group || name == "everything");
        let default = if OFF_BY_DEFAULT.contains(&group) { WarningLevel::Ignored } else { WarningLevel::Warning };
        let level = pragmas.level(group, diagnostic.span.loc()).or(chosen.map(|chosen| chosen.1)).unwrap_or(default);
        match level {
            WarningLevel::Ignored => None,
            WarningLevel::Warning if self.silenced => None,
            WarningLevel::Warning if !self.as_errors || group == "#pragma-messages" => Some(diagnostic.clone()),
            _ => {
                let message = format!("{} [-Werror,-W{group}]", diagnostic.message);
                Some(Diagnostic { severity: Severity::Error, message, ..diagnostic.clone() })
            }
        }
    }
}
