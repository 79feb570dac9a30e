//! Which warnings are shown, and which of them are errors.

use chiaro_pp::{WarningLevel, WarningPragmas};
use chiaro_source::{Diagnostic, Severity};

use crate::Warnings;

/// The groups that are not plain warnings until a flag or a pragma says otherwise.
const DEFAULT_LEVELS: &[(&str, WarningLevel)] = &[
    ("double-promotion", WarningLevel::Ignored),
    ("hlsl-legacy-literal", WarningLevel::Ignored),
    ("return-type", WarningLevel::Error),
];

impl Warnings {
    /// A diagnostic as it is to be shown, if it is. A pragma outranks the options, but for `silenced`.
    pub(crate) fn apply(&self, diagnostic: &Diagnostic, pragmas: &WarningPragmas) -> Option<Diagnostic> {
        let Severity::Warning(group) = diagnostic.severity else { return Some(diagnostic.clone()) };
        let chosen = self.levels.iter().rev().find(|(name, _)| name == group || name == "everything");
        let default = DEFAULT_LEVELS.iter().find(|row| row.0 == group).map_or(WarningLevel::Warning, |row| row.1);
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
